"""Editing JSON as text, so that a settings file keeps its layout, its key order and its comments."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

Place = Sequence[str | int]
# Strings come first, so that the slashes of a URL start no comment. Each part may be unclosed, so none is read twice.
STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]++|\\.?)*+"?|//[^\r\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
SEPARATOR = re.compile(r"[\s,:]*")
DECODER = json.JSONDecoder()


class Span(NamedTuple):
    """A member or an element: where it starts, where its value starts, and where it ends."""

    start: int
    value: int
    end: int


def without_comments(text: str) -> str:
    """Comments become spaces, so every position stays what it was."""
    return STRING_OR_COMMENT.sub(lambda found: re.sub(".", " ", found[0]) if found[0][0] == "/" else found[0], text)


def with_entry(text: str, place: Place, key: str | None, value: Any) -> str:
    """With a last member in the object at `place`; or with no key, a last element in the array there."""
    plain = without_comments(text)
    container = _span(plain, place)
    siblings = [span for _, span in _children(plain, container)]
    # After any comment that ends the container, which speaks of the entries before it.
    at = len(text[: container.end - 1].rstrip())
    label = "" if key is None else f"{json.dumps(key)}: "
    outer, step = _indent_at(text, container.start), _indent_step(plain)
    if siblings and "\n" not in text[container.value : container.end]:
        entry = f" {label}{json.dumps(value)}"
    else:
        inner = _indent_at(text, siblings[-1].start) if siblings else outer + step
        entry = f"\n{label}{json.dumps(value, indent=step)}".replace("\n", f"\n{inner}")
    if not siblings:
        return f"{text[:at]}{entry}\n{outer}{text[container.end - 1 :]}"
    return f"{text[: siblings[-1].end]},{text[siblings[-1].end : at]}{entry}{text[at:]}"


def without_entry(text: str, place: Place) -> str:
    """Without the member or element at `place`, the space before it, and one comma."""
    plain = without_comments(text)
    span = _span(plain, place)
    start = len(text[: span.start].rstrip())
    if plain[start - 1] == " " and not re.match(r",?[ \t]*\r?\n", text[span.end :]):
        # That space holds the line end that closes a comment.
        start = span.start
    before, after = len(plain[: span.start].rstrip()) - 1, len(plain) - len(plain[span.end :].lstrip())
    if plain[after] == ",":
        return text[:start] + text[span.end : after] + text[after + 1 :]
    if plain[before] == ",":
        return text[:before] + text[before + 1 : start] + text[span.end :]
    return text[:start] + text[span.end :]


def is_hollow(text: str, place: Place) -> bool:
    """Whether the object or array at `place` holds nothing, not even a comment."""
    span = _span(without_comments(text), place)
    return not text[span.value + 1 : span.end - 1].strip()


def _span(plain: str, place: Place) -> Span:
    start = len(plain) - len(plain.lstrip())
    span = Span(start, start, len(plain.rstrip()))
    for step in place:
        # Of two members with one name the last counts, as it does for every client.
        span = dict(_children(plain, span))[step]
    return span


def _children(plain: str, container: Span) -> list[tuple[str | int, Span]]:
    children: list[tuple[str | int, Span]] = []
    position = container.value + 1
    while (start := _past_separator(plain, position)) < container.end - 1:
        key, value = len(children), start
        if plain[container.value] == "{":
            key, position = DECODER.raw_decode(plain, start)
            value = _past_separator(plain, position)
        _, position = DECODER.raw_decode(plain, value)
        children.append((key, Span(start, value, position)))
    return children


def _past_separator(plain: str, position: int) -> int:
    found = SEPARATOR.match(plain, position)
    return found.end() if found else position


def _indent_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _indent_step(plain: str) -> str:
    first = re.search(r'\n([ \t]+)"', plain)
    return first[1] if first else "  "
