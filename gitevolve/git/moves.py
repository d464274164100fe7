"""Lines that move between the read and the unread part of a change.

Seen from one end, a move looks like a fix that is taken out, or like new text that breaks a rule.
"""

import os
from collections import Counter

from gitevolve.git.change import Change, Edit, FileChange, Limits
from gitevolve.git.listing import blobs_of
from gitevolve.git.objects import read_blobs
from gitevolve.git.repo import Repo

# A shorter line, such as `return 0`, may turn up anywhere by chance.
MIN_LINE_LENGTH = 10
# The search costs by the line, so files of very short lines count for more than their size.
BYTES_A_LINE = 20


def without_moved_edits(repo: Repo, change: Change, sizes: dict[str, int], limits: Limits) -> Change:
    """Return the change without the edits whose lines go to, or come from, the part that was not read."""
    wanted: set[bytes] = set()
    for file in change.files:
        wanted.update(_telling_lines(file.removed), _telling_lines(file.added))
    if not wanted:
        return change
    balance = _count_unread_lines(repo, _files_to_search(change, sizes, limits), wanted, limits)
    arriving = {line for line, count in balance.items() if count > 0}
    leaving = {line for line, count in balance.items() if count < 0}
    files = change.files
    # An edit that is left out is unread too, and may be the other end of a further move.
    while arriving or leaving:
        files, left_out = _leave_out(files, arriving, leaving)
        arriving = {line for edit in left_out for line in _telling_lines(edit.added)}
        leaving = {line for edit in left_out for line in _telling_lines(edit.removed)}
    return change._replace(files=files)


def _files_to_search(change: Change, sizes: dict[str, int], limits: Limits) -> list[FileChange]:
    """Return the unread files that fit the limits: those of a type that was read first, and then the smallest."""

    def weigh(file: FileChange) -> int:
        return sum(sizes.get(blob, 0) for blob in blobs_of(file))

    def rank(file: FileChange) -> tuple[bool, bool, int]:
        return not file.edits, os.path.splitext(file.path)[1] not in types_read, weigh(file)

    types_read = {os.path.splitext(file.path)[1] for file in change.files if file.edits}
    unread = [file for file in change.files if file.truncated and not file.submodule]
    chosen = []
    room = limits.total_bytes
    for file in sorted(unread, key=rank):
        if weigh(file) <= room:
            room -= weigh(file)
            chosen.append(file)
    return chosen


def _count_unread_lines(repo: Repo, files: list[FileChange], wanted: set[bytes], limits: Limits) -> Counter[bytes]:
    """Return how many more of each wanted line the unread edits of these files leave than they found."""
    blobs = list({blob for file in files for blob in blobs_of(file)})
    contents = dict(zip(blobs, read_blobs(repo, blobs, lenient=True), strict=True))
    balance: Counter[bytes] = Counter()
    room = limits.total_bytes // BYTES_A_LINE
    for file in files:
        old = contents.get(file.old_blob) or b""
        new = contents.get(file.new_blob) or b""
        length = old.count(b"\n") + new.count(b"\n")
        if length > room:
            continue
        room -= length
        balance.update(line for line in map(bytes.strip, new.split(b"\n")) if line in wanted)
        balance.subtract(line for line in map(bytes.strip, old.split(b"\n")) if line in wanted)
        # The file's edits that were read explain a part of the difference.
        balance.subtract(_telling_lines(file.added))
        balance.update(_telling_lines(file.removed))
    return balance


def _leave_out(
    files: list[FileChange], arriving: set[bytes], leaving: set[bytes]
) -> tuple[list[FileChange], list[Edit]]:
    """Return the files without the edits that remove an arriving line or add a leaving one, and those edits."""
    remaining = []
    left_out = []
    for file in files:
        kept = []
        for edit in file.edits:
            if arriving.isdisjoint(_telling_lines(edit.removed)) and leaving.isdisjoint(_telling_lines(edit.added)):
                kept.append(edit)
            else:
                left_out.append(edit)
        if len(kept) < len(file.edits):
            file = file._replace(edits=kept, truncated=True)
        remaining.append(file)
    return remaining, left_out


def _telling_lines(lines: list[str]) -> list[bytes]:
    stripped = (line.encode().strip() for line in lines)
    return [line for line in stripped if len(line) >= MIN_LINE_LENGTH]
