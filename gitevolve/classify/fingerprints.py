"""Lines of code as small numbers that survive reformatting, and a change as the spots where they differ."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

from gitevolve.classify.comments import is_comment, syntax_of
from gitevolve.classify.paths import path_class
from gitevolve.core.config import Config
from gitevolve.git.change import Change, Edit, FileChange

# Shorter than this, once folded, a line such as `return 0` or `break` could be anywhere.
DISTINCT_LENGTH = 12
MAX_WRAPPED_LINES = 12
MAX_WRAPS = 8
UNTRACED_CLASSES = ("docs", "lock", "generated")


class Spot(NamedTuple):
    """One edit in fingerprints. `before` and `after` are the unchanged lines around it, nearest first."""

    path: str
    removed: list[int]
    added: list[int]
    before: list[int]
    after: list[int]
    # Each statement that spans lines: the fingerprint that it would have on one line, then those of its lines.
    wraps: Sequence[Sequence[int]] = ()

    def inverse(self) -> "Spot":
        return Spot(self.path, self.added, self.removed, self.before, self.after, self.wraps)


def fingerprints(lines: list[str], path: str) -> list[int]:
    """Blind to spacing, quote style, braces and a closing comma or semicolon. Comments and punctuation have none."""
    comment_starts, found = _comment_starts(path), []
    for line in lines:
        folded = "".join(line.split()).replace("'", '"').strip("{},;\\")
        if folded.strip("()[]{},;") and not (folded[0] in comment_starts and is_comment(line, path)):
            found.append(crc32(folded.encode()) & ~1 | (len(folded) >= DISTINCT_LENGTH))
    return found


@lru_cache(maxsize=1024)
def _comment_starts(path: str) -> str:
    syntax = syntax_of(path)
    return "*" + "".join(mark[0] for mark in (*syntax.line, *syntax.block))


def is_distinctive(fingerprint: int) -> bool:
    return bool(fingerprint & 1)


def only_reorders(spots: list[Spot]) -> bool:
    """Whether lines merely change places within their files."""
    removed = sorted((spot.path, line) for spot in spots for line in spot.removed)
    return removed == sorted((spot.path, line) for spot in spots for line in spot.added)


def traced_files(change: Change, config: Config) -> list[FileChange]:
    """The files whose lines can carry a fault."""
    return [file for file in change.files if file.edits and path_class(file.path, config) not in UNTRACED_CLASSES]


def spots(files: list[FileChange], max_lines: int, guarded: bool = False) -> list[Spot]:
    found = []
    for file in files:
        for edit in file.edits:
            if max_lines > 0 and (spot := spot_of(edit, file.path, max_lines, guarded)):
                max_lines -= len(spot.removed) + len(spot.added)
                found.append(spot)
    return found


def spot_of(edit: Edit, path: str, max_lines: int, guarded: bool) -> Spot | None:
    """None if only comments or layout changed. `guarded` adds what only the guard and the search for a cause need."""
    old, new = edit.removed[:max_lines], edit.added[:max_lines]
    removed, added = fingerprints(old, path), fingerprints(new, path)
    wraps = _wraps(old, path) + _wraps(new, path) if guarded else []
    if 0 < len(wraps) <= MAX_WRAPS and joined(removed, wraps) == joined(added, wraps):
        removed, added, wraps = joined(removed, wraps), joined(added, wraps), []
    if removed == added and guarded:
        removed, added = _in_detail(old, path), _in_detail(new, path)
    if removed == added:
        return None
    if not guarded:
        return Spot(path, removed, added, [], [])
    return Spot(path, removed, added, fingerprints(edit.before[::-1], path), fingerprints(edit.after, path), wraps)


def comment_spot(edit: Edit, path: str) -> Spot | None:
    """For an edit of comments alone: all their words as one number on each side. None if they were only rewrapped."""
    texts = ("".join(filter(str.isalnum, "".join(lines))) for lines in (edit.removed, edit.added))
    removed, added = ([crc32(text.encode()) | 1] if text else [] for text in texts)
    before, after = fingerprints(edit.before[::-1], path), fingerprints(edit.after, path)
    return Spot(path, removed, added, before, after) if removed != added else None


def statement_spot(spot: Spot, edit: Edit) -> Spot | None:
    """For an edit inside a statement that spans lines: as it would be if the statement stood on one."""
    if not (edit.before and edit.before[-1].endswith(("(", "[", ","))) or len(spot.removed + spot.added) > MAX_WRAPS:
        return None
    for start in range(len(edit.before)):
        head = edit.before[start:]
        old, new = (_wraps(head + lines + edit.after, spot.path)[:1] for lines in (edit.removed, edit.added))
        if old and new and old[0][0] != new[0][0]:
            return Spot(spot.path, old[0][:1], new[0][:1], spot.before, spot.after)
    return None


def joined(lines: list[int], wraps: Iterable[Sequence[int]]) -> list[int]:
    """With these statements each on one line."""
    for whole, *parts in wraps:
        start = next((n for n in range(len(lines)) if parts and lines[n : n + len(parts)] == parts), None)
        lines = lines if start is None else [*lines[:start], whole, *lines[start + len(parts) :]]
    return lines


def _in_detail(lines: list[str], path: str) -> list[int]:
    """One number for what fingerprints are blind to and a program is not: a brace, a space in a string, a dedent."""
    code = [line for line in lines if not is_comment(line, path) and line.strip()]
    pieces = "\n".join(code).replace("'", '"').split('"')
    pieces[::2] = ["".join(piece.split()) for piece in pieces[::2]]
    depth = [len(line) - len(line.lstrip()) for line in code] if syntax_of(path).layout == "python" else []
    is_distinct = sum(map(len, pieces)) >= DISTINCT_LENGTH
    return [crc32(f"{pieces}{depth}".encode()) & ~1 | is_distinct] if code else []


def _wraps(lines: list[str], path: str) -> list[list[int]]:
    found, start, depth = [], 0, 0
    for end, line in enumerate(lines, 1):
        depth += line.count("(") + line.count("[") - line.count(")") - line.count("]")
        if depth == 0 and end - start > 1:
            text = "".join("".join(lines[start:end]).split()).replace(",)", ")").replace(",]", "]")
            found += [[whole, *fingerprints(lines[start:end], path)] for whole in fingerprints([text], path)]
        if depth <= 0 or end - start >= MAX_WRAPPED_LINES:
            start, depth = end, 0
    return found
