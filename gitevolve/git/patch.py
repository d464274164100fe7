"""From the output of `--raw -z --patch` to a Change."""

import re
from io import StringIO

from unidiff.patch import Hunk, PatchSet

from gitevolve.git.change import MAX_CHANGE_LINES, MAX_FILE_LINES, MAX_LINE_LENGTH, Change, Edit, FileChange

CONTEXT_LINES = 3


def parse_change(output: bytes, complete: bool = True) -> Change:
    """`complete` is false when the patch was cut off. Paths come from the raw part, where git quotes nothing."""
    files, patch = _raw_entries(output)
    sections = (b"\n" + patch).split(b"\ndiff --git ")[1:]
    room, position, parsed = MAX_CHANGE_LINES, 0, []
    for file in files:
        # A file that turns into a symlink is written as a deletion and an addition.
        span = 2 if file.status == "T" else 1
        own, position = sections[position : position + span], position + span
        hunks = b"".join(map(_hunks, own))
        whole = complete or position < len(sections)
        if not hunks:
            binary = any(b"\nBinary files " in section for section in own)
            parsed.append(
                file._replace(binary=binary, truncated=not whole, hunks=b"" if whole and not binary else None)
            )
            continue
        allowed, length = min(room, MAX_FILE_LINES), hunks.count(b"\n")
        truncated = length > allowed or not whole
        edits = _edits(_first_lines(hunks, min(allowed, length - 1)) if truncated else hunks)
        room -= min(allowed, length)
        parsed.append(file._replace(edits=edits, truncated=truncated, hunks=hunks if whole else None))
    return Change(parsed)


def _raw_entries(output: bytes) -> tuple[list[FileChange], bytes]:
    files, start = [], 0
    while output.startswith(b":", start):
        end = output.index(b"\0", start)
        old_mode, new_mode, old_blob, new_blob, status = output[start + 1 : end].decode().split()
        paths = []
        for _ in range(2 if status[0] in "RC" else 1):
            start, end = end + 1, output.index(b"\0", end + 1)
            paths.append(output[start:end].decode(errors="backslashreplace"))
        start = end + 1
        files.append(FileChange(paths[-1], paths[0], status[0], [], old_mode, new_mode, old_blob, new_blob))
    return files, output[start + 1 :]


def _hunks(section: bytes) -> bytes:
    start = section.find(b"\n@@ -")
    return b"" if start < 0 else section[start + 1 :].removesuffix(b"\n") + b"\n"


def _first_lines(hunks: bytes, count: int) -> bytes:
    """The start of a patch, with its last hunk's header corrected so that it still parses."""
    lines = hunks.split(b"\n", count)[:count]
    if len(lines) < 2:
        return b""
    last = max(number for number, line in enumerate(lines) if line.startswith(b"@@"))
    signs = [line[:1] for line in lines[last + 1 :]]
    if not signs:
        return b"\n".join([*lines[:last], b""])
    sizes = (signs.count(b" ") + signs.count(b"-"), signs.count(b" ") + signs.count(b"+"))
    lines[last] = re.sub(rb"^@@ -(\d+)\S* \+(\d+)\S*", rb"@@ -\1,%d +\2,%d" % sizes, lines[last])
    return b"\n".join([*lines, b""])


def _edits(hunks: bytes) -> list[Edit]:
    # Lines end at LF alone: a lone CR or a form feed is content.
    text = StringIO("--- a\n+++ b\n" + hunks.decode(errors="backslashreplace"), newline="\n")
    return [edit for file in PatchSet(text) for hunk in file for edit in _runs(hunk)]


def _runs(hunk: Hunk) -> list[Edit]:
    edits: list[Edit] = []
    unchanged: list[str] = []
    current, old_line, new_line = None, hunk.source_start, hunk.target_start
    for line in hunk:
        sign, text = line.line_type, line.value[:MAX_LINE_LENGTH].rstrip("\r\n")
        if sign == " ":
            if edits and len(unchanged) < CONTEXT_LINES:
                edits[-1].after.append(text)
            unchanged.append(text)
            current, old_line, new_line = None, old_line + 1, new_line + 1
        elif sign in ("+", "-"):
            if current is None:
                current = Edit(old_line, new_line, [], [], unchanged[-CONTEXT_LINES:], [], hunk.section_header.strip())
                edits.append(current)
                unchanged = []
            if sign == "+":
                current.added.append(text)
                new_line += 1
            else:
                current.removed.append(text)
                old_line += 1
    return edits
