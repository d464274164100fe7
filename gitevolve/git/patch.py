"""From the output of `--raw -z --patch` to a Change."""

import re

from gitevolve.git.change import MAX_CHANGE_LINES, MAX_FILE_LINES, MAX_LINE_LENGTH, Change, Edit, FileChange

CONTEXT_LINES = 3
# Every line of a hunk starts with its sign, so no content can pass for a header or end a run early.
HUNK_HEADER = re.compile(r"\n@@ -(\d+)\S* \+(\d+)\S* @@(.*)")
CHANGED_RUN = re.compile(r"(?=\n[-+])((?:\n-.*)*+)((?:\n\+.*)*+)")


def parse_change(output: bytes, complete: bool = True) -> Change:
    """`complete` is false when the patch was cut off. Paths come from the raw part, where git quotes nothing."""
    entries, patch = _raw_entries(output)
    sections = (b"\n" + patch).split(b"\ndiff --git ")[1:]
    room, position, files = MAX_CHANGE_LINES, 0, []
    for path, old_path, status, *modes_and_blobs in entries:
        # A file that turns into a symlink is written as a deletion and an addition.
        span = 2 if status == "T" else 1
        own, position = sections[position : position + span], position + span
        hunks, whole = b"".join(map(_hunks, own)), complete or position < len(sections)
        binary = not hunks and any(b"\nBinary files " in section for section in own)
        allowed, length = min(room, MAX_FILE_LINES), hunks.count(b"\n")
        edits = _edits(b"\n".join(hunks.split(b"\n", allowed + 1)[:-1]) if length > allowed else hunks)
        room -= min(allowed, length)
        old_mode, new_mode, old_blob, new_blob = modes_and_blobs
        rest = (binary, length > allowed or not whole, hunks if whole and not binary else None)
        files.append(FileChange(path, old_path, status, edits, old_mode, new_mode, old_blob, new_blob, *rest))
    return Change(files)


def _raw_entries(output: bytes) -> tuple[list[list[str]], bytes]:
    entries, start = [], 0
    while output.startswith(b":", start):
        end = output.index(b"\0", start)
        *modes_and_blobs, status = output[start + 1 : end].decode().split()
        paths = []
        for _ in range(2 if status[0] in "RC" else 1):
            start, end = end + 1, output.index(b"\0", end + 1)
            paths.append(output[start:end].decode(errors="backslashreplace"))
        start = end + 1
        entries.append([paths[-1], paths[0], status[0], *modes_and_blobs])
    return entries, output[start + 1 :]


def _hunks(section: bytes) -> bytes:
    """With a newline before each line and none at the end."""
    start = section.find(b"\n@@ -")
    return b"" if start < 0 else section[start:].removesuffix(b"\n")


def _edits(hunks: bytes) -> list[Edit]:
    """Whole runs of lines are cut at once, which takes half the time of a library that visits each line."""
    # Lines end at LF alone: a lone CR or a form feed is content.
    text = hunks.decode(errors="backslashreplace").replace("\n\\ No newline at end of file", "")
    if "\r" in text:
        text = text.replace("\r\n", "\n").removesuffix("\r")
    headers, edits = HUNK_HEADER.split(text), []
    for old_start, new_start, heading, body in zip(*(headers[field::4] for field in range(1, 5)), strict=True):
        first, *runs = CHANGED_RUN.split(body)
        old_line, new_line, unchanged = int(old_start), int(new_start), _lines(first, " ")
        for start in range(0, len(runs), 3):
            removed, added, following = map(_lines, runs[start : start + 3], "-+ ")
            old_line, new_line = old_line + len(unchanged), new_line + len(unchanged)
            around = (unchanged[-CONTEXT_LINES:], following[:CONTEXT_LINES])
            edits.append(Edit(old_line, new_line, removed, added, *around, heading.strip()))
            old_line, new_line, unchanged = old_line + len(removed), new_line + len(added), following
    return edits


def _lines(run: str, sign: str) -> list[str]:
    lines = run.split(f"\n{sign}")[1:]
    is_short = len(run) <= MAX_LINE_LENGTH or max(map(len, lines), default=0) <= MAX_LINE_LENGTH
    return lines if is_short else [line[:MAX_LINE_LENGTH] for line in lines]
