"""Asking git for a patch, and turning its output into a Change."""

import re
from pathlib import Path
from typing import NamedTuple

from gitevolve.git.change import MAX_CHANGE_LINES, MAX_FILE_LINES, MAX_LINE_LENGTH, Change, Edit, FileChange, Limits
from gitevolve.git.listing import Entry, parse_listing

CONTEXT_LINES = 3
# A definition in a language with braces: shallow, and not a statement that merely has the same shape.
BRACES_HEADING = (
    "!^[ \t]*(if|for|while|switch|catch|else|do|try|return|new|throw|await)[ (]\n"
    "^((export|function|class|const|let|var|interface|enum|async|public|func|def)[ \t].*)$\n"
    "^[ \t]{1,4}([A-Za-z_][^=;(.]*\\([^;]*(\\{|\\(|,))[ \t]*$"
)
# Git's own Python pattern takes any depth, and so picks up the examples in docstrings.
PYTHON_HEADING = "^[ \t]{0,4}((class|(async +)?def) .*)$"
SETTINGS = (
    *("-c", f"diff.gitevolve-python.xfuncname={PYTHON_HEADING}"),
    *("-c", f"core.attributesFile={Path(__file__).with_name('headings.attributes')}"),
    *("-c", f"diff.gitevolve-braces.xfuncname={BRACES_HEADING}"),
    *("-c", "diff.suppressBlankEmpty=false"),
    # Over a long history git would otherwise keep whole packs mapped.
    *("-c", "core.packedGitLimit=128m", "-c", "core.packedGitWindowSize=16m"),
)
# Only plumbing commands take these: the user's colour, prefix and external diff settings do not reach them.
LISTING_FORMAT = ("-r", "-z", "--raw", "--no-abbrev", "--ignore-submodules=none")
FORMAT = (*LISTING_FORMAT, "--patch", f"-U{CONTEXT_LINES}", "-M")
# The end of the last path, and one more NUL before the patch.
END_OF_LISTING = b"\0\0"

# Every line of a hunk starts with its sign, so no content can pass for a header or end a run early.
HUNK_HEADER = re.compile(r"\n@@ -(\d+)\S* \+(\d+)\S* @@(.*)")
CHANGED_RUN = re.compile(r"(?=\n[-+])((?:\n-.*)*+)((?:\n\+.*)*+)")
NO_NEWLINE_MARK = "\n\\ No newline at end of file"
# Against the limit on lines, this many bytes count as a line: what reads the edits pays by the character.
BYTES_A_LINE = 60


class FilePatch(NamedTuple):
    entry: Entry
    # With a newline before each line and none at the end.
    hunks: bytes
    binary: bool
    # Whether git's output for this file was read to its end.
    complete: bool


def parse_change(output: bytes, complete: bool = True, limits: Limits | None = None) -> Change:
    """Return the change in git's output for FORMAT. `complete` is false when the output was cut off."""
    # Paths come from the listing, where git quotes nothing.
    listing, separator, patch = output.partition(END_OF_LISTING)
    entries = parse_listing(listing + separator[:1])
    patches = _split_by_file(entries, patch, complete)
    if limits:
        allowances = _share_lines(patches, limits.file_lines, limits.lines)
    else:
        allowances = _share_lines(patches, MAX_FILE_LINES, MAX_CHANGE_LINES)
    return Change([_read_file(patch, allowed) for patch, allowed in zip(patches, allowances, strict=True)])


def _split_by_file(entries: list[Entry], patch: bytes, complete: bool) -> list[FilePatch]:
    sections = (b"\n" + patch).split(b"\ndiff --git ")[1:]
    patches = []
    end = 0
    for entry in entries:
        start = end
        # A file that turns into a symlink is written as a deletion and an addition.
        end += 2 if entry.status == "T" else 1
        own = sections[start:end]
        hunks = b"".join(map(_cut_off_header, own))
        binary = not hunks and any(b"\nBinary files " in section for section in own)
        patches.append(FilePatch(entry, hunks, binary, complete or end < len(sections)))
    return patches


def _cut_off_header(section: bytes) -> bytes:
    start = section.find(b"\n@@ -")
    if start < 0:
        return b""
    return section[start:].removesuffix(b"\n")


def _share_lines(patches: list[FilePatch], file_lines: int, room: float) -> list[int]:
    """Return how many lines of each patch to read. Short ones are served first, so that long ones hide nothing."""
    lengths = [patch.hunks.count(b"\n") for patch in patches]
    allowances = [0] * len(patches)
    for number in sorted(range(len(patches)), key=lambda number: len(patches[number].hunks)):
        average_length = len(patches[number].hunks) // max(lengths[number], 1)
        cost_of_a_line = max(1, min(average_length, MAX_LINE_LENGTH) / BYTES_A_LINE)
        allowances[number] = min(lengths[number], file_lines, max(int(room / cost_of_a_line), 0))
        room -= allowances[number] * cost_of_a_line
    return allowances


def _read_file(patch: FilePatch, allowed_lines: int) -> FileChange:
    truncated = not patch.complete or patch.hunks.count(b"\n") > allowed_lines
    whole_hunks = patch.hunks if patch.complete and not patch.binary else None
    file = patch.entry.without_lines(patch.binary, truncated, whole_hunks)
    hunks = _keep_whole_edits(patch, allowed_lines) if truncated else patch.hunks
    file.edits.extend(parse_edits(hunks))
    return file


def _keep_whole_edits(patch: FilePatch, allowed_lines: int) -> bytes:
    """Return the start of a patch. Half an edit would read as lines that were only removed."""
    if patch.entry.status == "T":
        return b""
    # The last piece is the rest of the patch, or a line that may itself be cut.
    lines = patch.hunks.split(b"\n", allowed_lines + 1)[:-1]
    # A file that is added or deleted has only one side, so its first lines mislead nobody.
    if patch.entry.status not in "AD":
        while lines and lines[-1].startswith((b"-", b"+", b"\\")):
            lines.pop()
    return b"\n".join(lines)


def parse_edits(hunks: bytes) -> list[Edit]:
    """Return the edits in a file's hunks, which have a newline before each line and none at the end."""
    # Lines end at LF alone: a lone CR or a form feed is content.
    text = hunks.decode(errors="backslashreplace").replace(NO_NEWLINE_MARK, "")
    if "\r" in text:
        text = text.replace("\r\n", "\n").removesuffix("\r")
    pieces = HUNK_HEADER.split(text)
    edits = []
    for start in range(1, len(pieces), 4):
        old_line, new_line, heading, body = pieces[start : start + 4]
        edits += _parse_hunk(int(old_line), int(new_line), heading.strip(), body)
    return edits


def _parse_hunk(old_line: int, new_line: int, heading: str, body: str) -> list[Edit]:
    """Whole runs of lines are cut at once, which takes half the time of a library that visits each line."""
    first, *runs = CHANGED_RUN.split(body)
    before = _split_run(first, " ")
    edits = []
    for start in range(0, len(runs), 3):
        removed = _split_run(runs[start], "-")
        added = _split_run(runs[start + 1], "+")
        after = _split_run(runs[start + 2], " ")
        old_line += len(before)
        new_line += len(before)
        edits.append(Edit(old_line, new_line, removed, added, before[-CONTEXT_LINES:], after[:CONTEXT_LINES], heading))
        old_line += len(removed)
        new_line += len(added)
        before = after
    return edits


def _split_run(run: str, sign: str) -> list[str]:
    """Return the lines of a run without their sign, each cut to MAX_LINE_LENGTH."""
    lines = run.split(f"\n{sign}")[1:]
    if len(run) <= MAX_LINE_LENGTH or max(map(len, lines), default=0) <= MAX_LINE_LENGTH:
        return lines
    return [line[:MAX_LINE_LENGTH] for line in lines]
