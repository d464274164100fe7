"""The objects in a JSON or JSONL file, each with the line that it starts on."""

import json
import re
from collections.abc import Iterator
from typing import Any

from gitevolve.exchange.records import ForeignRecord, ImportProblem

# Keys under which Evolver, GEP bundles and the Hub wrap their lists.
LIST_KEYS = ("genes", "capsules", "failed_capsules", "events", "assets")
# Strings are matched too, so that the braces inside them are passed over.
BRACE_OR_NEWLINE = r'"(?:[^"\\]++|\\.)*+"|[{}\n]'
OBJECT_ON_A_LINE = r"(?m)^\{.*\}[ \t]*$"
UNDECODED_BYTE = r"[\udc80-\udcff]"


class PlacedObject(dict[str, Any]):
    """A JSON object that knows the line of its opening brace."""

    line = 0


def read_json(file: str, text: str) -> Iterator[ForeignRecord | ImportProblem]:
    """Yield a file's records and problems. In JSONL a damaged line costs only itself."""
    if _is_json_lines(text):
        for number, line in enumerate(text.split("\n"), 1):
            if line.strip():
                yield from _read_document(file, line.strip(), number)
    elif text.strip():
        yield from _read_document(file, text, first_line=1)


def find_encoding_problem(file: str, text: str, first_line: int) -> ImportProblem | None:
    """Return a problem at the first byte that was not UTF-8, if there was one."""
    match = re.search(UNDECODED_BYTE, text)
    if not match:
        return None
    line = first_line + text.count("\n", 0, match.start())
    return ImportProblem(file, line, "not UTF-8 (save it as UTF-8)")


def find_line(value: object, default: int) -> int:
    """Return the line that a parsed object starts on. Only those of a document of several lines know it."""
    return value.line if isinstance(value, PlacedObject) else default


def _is_json_lines(text: str) -> bool:
    if not re.search(OBJECT_ON_A_LINE, text):
        return False
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return True
    return "\n" not in text.strip()


def _read_document(file: str, text: str, first_line: int) -> Iterator[ForeignRecord | ImportProblem]:
    problem = find_encoding_problem(file, text, first_line)
    if problem:
        yield problem
        return
    try:
        document = _parse_document(text, first_line)
    except json.JSONDecodeError as error:
        fault = re.sub("(?: starting)? at$", "", error.msg.lower())
        yield ImportProblem(file, first_line + error.lineno - 1, f"not valid JSON ({fault})")
        return
    except (ValueError, RecursionError):
        yield ImportProblem(file, first_line, "nested too deeply, or with too long a number")
        return

    for item in _unwrap_lists(document):
        if not isinstance(item, dict):
            yield ImportProblem(file, first_line, "not a JSON object")
        elif item is document and "\n" not in text:
            yield ForeignRecord(item, file, first_line, raw=text)
        else:
            yield ForeignRecord(item, file, find_line(item, first_line))


def _parse_document(text: str, first_line: int) -> Any:
    if "\n" not in text:
        return json.loads(text)
    opening_lines = _find_opening_lines(text, first_line)

    def place_object(pairs: list[tuple[str, Any]]) -> PlacedObject:
        placed = PlacedObject(pairs)
        placed.line = next(opening_lines)
        return placed

    return json.loads(text, object_pairs_hook=place_object)


def _find_opening_lines(text: str, line: int) -> Iterator[int]:
    """Yield the line where each object opens, in the order that they close, which is how the parser makes them."""
    still_open = []
    for match in re.finditer(BRACE_OR_NEWLINE, text):
        token = match[0]
        if token == "\n":
            line += 1
        elif token == "{":
            still_open.append(line)
        elif token == "}":
            yield still_open.pop()


def _unwrap_lists(document: Any) -> list[Any]:
    """Return the items of a list or of an object that only wraps lists, or else the document itself."""
    if isinstance(document, list):
        return document
    if not isinstance(document, dict) or "type" in document:
        return [document]
    list_keys = [key for key in LIST_KEYS if isinstance(document.get(key), list)]
    if not list_keys:
        return [document]
    items = []
    for key in list_keys:
        items += document[key]
    return items
