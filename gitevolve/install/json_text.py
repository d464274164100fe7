"""Editing JSON as text, so that a settings file keeps its layout, its key order and its comments."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

# The keys and positions that lead from the top of a document to a value.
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
    """Return the text with spaces for its comments, so that every position stays what it was."""
    return STRING_OR_COMMENT.sub(_blank_comment, text)


def with_entry(text: str, place: Place, key: str | None, value: Any) -> str:
    """Return the text with a last member in the object at `place` or, with no key, a last element in the array."""
    plain = without_comments(text)
    container = _find_span(plain, place)
    closing_bracket = container.end - 1
    # After any comment that ends the container, which speaks of the entries before it.
    position = len(text[:closing_bracket].rstrip())
    label = "" if key is None else f"{json.dumps(key)}: "
    step = _find_indent_step(plain)

    siblings = _list_children(plain, container)
    if not siblings:
        indent = _read_indent(text, container.start)
        entry = _lay_out_entry(label, value, indent + step, step)
        return f"{text[:position]}{entry}\n{indent}{text[closing_bracket:]}"

    _, last = siblings[-1]
    is_on_one_line = "\n" not in text[container.value : container.end]
    if is_on_one_line:
        entry = f" {label}{json.dumps(value)}"
    else:
        entry = _lay_out_entry(label, value, _read_indent(text, last.start), step)
    comments = text[last.end : position]
    return f"{text[: last.end]},{comments}{entry}{text[position:]}"


def without_entry(text: str, place: Place) -> str:
    """Return the text without the member or element at `place`, the space before it, and one comma."""
    plain = without_comments(text)
    span = _find_span(plain, place)
    start = len(text[: span.start].rstrip())
    follows_comment = plain[start - 1] == " "
    ends_its_line = re.match(r",?[ \t]*\r?\n", text[span.end :])
    if follows_comment and not ends_its_line:
        # That space holds the line end that closes the comment.
        start = span.start

    # The nearest characters on each side that are neither space nor comment.
    previous = len(plain[: span.start].rstrip()) - 1
    following = len(plain) - len(plain[span.end :].lstrip())
    if plain[following] == ",":
        return text[:start] + text[span.end : following] + text[following + 1 :]
    if plain[previous] == ",":
        return text[:previous] + text[previous + 1 : start] + text[span.end :]
    return text[:start] + text[span.end :]


def is_hollow(text: str, place: Place) -> bool:
    """Return whether the object or array at `place` holds nothing, not even a comment."""
    span = _find_span(without_comments(text), place)
    inside = text[span.value + 1 : span.end - 1]
    return not inside.strip()


def _blank_comment(found: re.Match[str]) -> str:
    """Return a string as it is, and a comment as spaces with its line ends kept."""
    if found[0].startswith('"'):
        return found[0]
    return re.sub(".", " ", found[0])


def _lay_out_entry(label: str, value: Any, indent: str, step: str) -> str:
    """Return an entry that starts on a new line, with all its lines indented."""
    entry = f"\n{label}{json.dumps(value, indent=step)}"
    return entry.replace("\n", f"\n{indent}")


def _find_span(plain: str, place: Place) -> Span:
    start = len(plain) - len(plain.lstrip())
    span = Span(start=start, value=start, end=len(plain.rstrip()))
    for step in place:
        # Of two members with one name the last counts, as it does for every client.
        children = dict(_list_children(plain, span))
        span = children[step]
    return span


def _list_children(plain: str, container: Span) -> list[tuple[str | int, Span]]:
    """Return the key or number, and the span, of each entry in an object or an array."""
    is_object = plain[container.value] == "{"
    closing_bracket = container.end - 1
    children: list[tuple[str | int, Span]] = []
    start = _skip_separator(plain, container.value + 1)
    while start < closing_bracket:
        if is_object:
            key, key_end = DECODER.raw_decode(plain, start)
            value_start = _skip_separator(plain, key_end)
        else:
            key = len(children)
            value_start = start
        _, end = DECODER.raw_decode(plain, value_start)
        children.append((key, Span(start, value_start, end)))
        start = _skip_separator(plain, end)
    return children


def _skip_separator(plain: str, position: int) -> int:
    found = SEPARATOR.match(plain, position)
    return found.end() if found else position


def _read_indent(text: str, position: int) -> str:
    """Return the indentation of the line that holds a position."""
    line_start = text.rfind("\n", 0, position) + 1
    line = text[line_start:position]
    return line.removesuffix(line.lstrip(" \t"))


def _find_indent_step(plain: str) -> str:
    """Return the indentation of the file's first indented key; two spaces if it has none."""
    first = re.search(r'\n([ \t]+)"', plain)
    return first[1] if first else "  "
