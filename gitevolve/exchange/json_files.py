"""The objects in a JSON or JSONL file, each with the line that it starts on."""

import json
import re
from collections.abc import Iterator
from typing import Any

from gitevolve.exchange.records import Problem, Record

# Keys under which Evolver, GEP bundles and the Hub wrap their lists.
LISTS = ("genes", "capsules", "failed_capsules", "events", "assets")
BRACE_OR_NEWLINE = r'"(?:[^"\\]++|\\.)*+"|[{}\n]'
OBJECT_ON_A_LINE = r"(?m)^\{.*\}[ \t]*$"
UNDECODED = r"[\udc80-\udcff]"


class Placed(dict[str, Any]):
    line = 0


def read_json(file: str, text: str) -> Iterator[Record | Problem]:
    """In JSONL a damaged line costs only itself."""
    if re.search(OBJECT_ON_A_LINE, text) and _is_json_lines(text):
        for number, line in enumerate(text.split("\n"), 1):
            if line.strip():
                yield from _read_document(file, line.strip(), number)
    elif text.strip():
        yield from _read_document(file, text, 1)


def undecoded(file: str, text: str, first_line: int) -> Problem | None:
    found = re.search(UNDECODED, text)
    return found and Problem(file, first_line + text.count("\n", 0, found.start()), "not UTF-8 (save it as UTF-8)")


def _is_json_lines(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return True
    return "\n" not in text.strip()


def _read_document(file: str, text: str, first_line: int) -> list[Record | Problem]:
    if problem := undecoded(file, text, first_line):
        return [problem]
    try:
        document = _parse(text, first_line)
    except json.JSONDecodeError as error:
        fault = re.sub("(?: starting)? at$", "", error.msg.lower())
        return [Problem(file, first_line + error.lineno - 1, f"not valid JSON ({fault})")]
    except (ValueError, RecursionError):
        return [Problem(file, first_line, "nested too deeply, or with too long a number")]
    raw = "" if "\n" in text else text
    return [
        Record(item, file, getattr(item, "line", first_line), raw if item is document else "")
        if isinstance(item, dict)
        else Problem(file, first_line, "not a JSON object")
        for item in _unwrapped(document)
    ]


def _parse(text: str, first_line: int) -> Any:
    if "\n" not in text:
        return json.loads(text)
    starts = _opening_lines(text, first_line)

    def placed(pairs: list[tuple[str, Any]]) -> Placed:
        item = Placed(pairs)
        item.line = next(starts)
        return item

    return json.loads(text, object_pairs_hook=placed)


def _opening_lines(text: str, line: int) -> Iterator[int]:
    """Of every object, in the order that they close, which is the order in which the parser makes them."""
    opened = []
    for token in re.finditer(BRACE_OR_NEWLINE, text):
        if token[0] == "\n":
            line += 1
        elif token[0] == "{":
            opened.append(line)
        elif token[0] == "}":
            yield opened.pop()


def _unwrapped(document: Any) -> list[Any]:
    if isinstance(document, dict) and "type" not in document:
        lists = [document[key] for key in LISTS if isinstance(document.get(key), list)]
        return [item for items in lists for item in items] if lists else [document]
    return document if isinstance(document, list) else [document]
