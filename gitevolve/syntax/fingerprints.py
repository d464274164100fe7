"""Lines of code as small numbers that survive reformatting, and a change as its edits in these numbers.

Memory stores these numbers, so the same lines must give the same numbers in every release.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

from gitevolve.core.config import Config
from gitevolve.git.change import Change, Edit, FileChange
from gitevolve.syntax.comments import is_comment
from gitevolve.syntax.languages import BLOCKS, syntax_of
from gitevolve.syntax.paths import path_class

# Shorter than this, once folded, a line such as `return 0` or `break` could be anywhere.
DISTINCT_LENGTH = 12
MAX_WRAPPED_LINES = 12
MAX_WRAPS = 8
FAULTLESS_CLASSES = ("docs", "lock", "generated")


class HashedEdit(NamedTuple):
    """One edit in fingerprints. `before` and `after` are the unchanged lines around it, nearest first."""

    path: str
    removed: list[int]
    added: list[int]
    before: list[int]
    after: list[int]
    # Each statement that spans lines: the fingerprint that it would have on one line, then those of its lines.
    wraps: Sequence[Sequence[int]] = ()

    def inverse(self) -> "HashedEdit":
        return HashedEdit(self.path, self.added, self.removed, self.before, self.after, self.wraps)


def fingerprints(lines: list[str], path: str) -> list[int]:
    """Return a number for each line of code, blind to spacing, quote style, braces and a closing comma or semicolon.

    Comments and lines of mere punctuation have none.
    """
    comment_starts = _comment_starts(path)
    found = []
    for line in lines:
        folded = "".join(line.split()).replace("'", '"').strip("{},;\\")
        if not folded.strip("()[]{},;"):
            continue
        if folded[0] in comment_starts and is_comment(line, path):
            continue
        found.append(_hash_text(folded, len(folded) >= DISTINCT_LENGTH))
    return found


def is_distinctive(fingerprint: int) -> bool:
    """Tell whether a fingerprint's line is long enough to be recognised on its own."""
    return bool(fingerprint & 1)


def only_reorders(edits: list[HashedEdit]) -> bool:
    """Tell whether lines merely change places within their files."""
    removed = sorted((edit.path, line) for edit in edits for line in edit.removed)
    added = sorted((edit.path, line) for edit in edits for line in edit.added)
    return removed == added


def select_code_files(change: Change, config: Config) -> list[FileChange]:
    """Return the files whose lines can carry a fault."""
    return [file for file in change.files if file.edits and path_class(file.path, config) not in FAULTLESS_CLASSES]


def hash_edits(files: list[FileChange], max_lines: int, guarded: bool = False) -> list[HashedEdit]:
    """Return each edit of code in fingerprints, until they hold `max_lines` lines."""
    found: list[HashedEdit] = []
    lines_left = max_lines
    for file in files:
        for edit in file.edits:
            if lines_left <= 0:
                return found
            hashed = hash_edit(edit, file.path, lines_left, guarded)
            if hashed:
                lines_left -= len(hashed.removed) + len(hashed.added)
                found.append(hashed)
    return found


def hash_edit(edit: Edit, path: str, max_lines: int, guarded: bool) -> HashedEdit | None:
    """Return an edit in fingerprints, or None if only comments or layout changed.

    `guarded` adds what only the guard and the search for a cause need: context, wrapping and fine detail.
    """
    old_lines = edit.removed[:max_lines]
    new_lines = edit.added[:max_lines]
    removed = fingerprints(old_lines, path)
    added = fingerprints(new_lines, path)
    if not guarded:
        return HashedEdit(path, removed, added, [], []) if removed != added else None

    wraps = _find_wraps(old_lines, path) + _find_wraps(new_lines, path)
    is_only_rewrapped = 0 < len(wraps) <= MAX_WRAPS and join_wrapped(removed, wraps) == join_wrapped(added, wraps)
    if is_only_rewrapped:
        wraps = []
    if is_only_rewrapped or removed == added:
        removed = _hash_details(old_lines, path)
        added = _hash_details(new_lines, path)
    if removed == added:
        return None
    before, after = _hash_context(edit, path)
    return HashedEdit(path, removed, added, before, after, wraps)


def hash_comment_edit(edit: Edit, path: str) -> HashedEdit | None:
    """Return an edit of comments alone, with all their words as one number a side. None if they were only rewrapped."""
    removed = _hash_words(edit.removed)
    added = _hash_words(edit.added)
    if removed == added:
        return None
    before, after = _hash_context(edit, path)
    return HashedEdit(path, removed, added, before, after)


def hash_statement_edit(hashed: HashedEdit, edit: Edit) -> HashedEdit | None:
    """Return an edit inside a statement that spans lines as it would be if the statement stood on one."""
    is_inside_statement = edit.before and edit.before[-1].endswith(("(", "[", ","))
    if not is_inside_statement or len(hashed.removed) + len(hashed.added) > MAX_WRAPS:
        return None
    for start in range(len(edit.before)):
        head = edit.before[start:]
        old_wraps = _find_wraps(head + edit.removed + edit.after, hashed.path)
        new_wraps = _find_wraps(head + edit.added + edit.after, hashed.path)
        if not old_wraps or not new_wraps:
            continue
        old_statement = old_wraps[0][0]
        new_statement = new_wraps[0][0]
        if old_statement != new_statement:
            return HashedEdit(hashed.path, [old_statement], [new_statement], hashed.before, hashed.after)
    return None


def list_joined_statements(lines: list[str], path: str) -> list[int]:
    """Return the fingerprint that each statement which spans lines would have on one."""
    return [wrap[0] for wrap in _find_wraps(lines, path)]


def join_wrapped(lines: list[int], wraps: Iterable[Sequence[int]]) -> list[int]:
    """Return the fingerprints as they would be with each of these statements on one line."""
    for whole, *parts in wraps:
        for start in range(len(lines)):
            end = start + len(parts)
            if parts and lines[start:end] == parts:
                lines = [*lines[:start], whole, *lines[end:]]
                break
    return lines


@lru_cache(maxsize=1024)
def _comment_starts(path: str) -> str:
    """Return the characters that a comment's line can start with, which spare most lines the whole test."""
    syntax = syntax_of(path)
    return "*" + "".join(mark[0] for mark in (*syntax.line, *syntax.block))


def _hash_text(text: str, is_distinct: bool) -> int:
    """Return a checksum whose lowest bit says whether the text is distinctive."""
    return crc32(text.encode()) & ~1 | is_distinct


def _hash_context(edit: Edit, path: str) -> tuple[list[int], list[int]]:
    """Return the fingerprints above and below an edit, nearest first."""
    return fingerprints(edit.before[::-1], path), fingerprints(edit.after, path)


def _hash_words(lines: list[str]) -> list[int]:
    letters = "".join(filter(str.isalnum, "".join(lines)))
    return [_hash_text(letters, is_distinct=True)] if letters else []


def _hash_details(lines: list[str], path: str) -> list[int]:
    """Return one number for what fingerprints miss and a program does not: a brace, a space in a string, a dedent."""
    code = [line for line in lines if line.strip() and not is_comment(line, path)]
    if not code:
        return []
    pieces = "\n".join(code).replace("'", '"').split('"')
    # Every other piece is outside a string, where spacing means nothing.
    pieces[::2] = ["".join(piece.split()) for piece in pieces[::2]]
    indents = []
    if syntax_of(path).layout == BLOCKS:
        indents = [len(line) - len(line.lstrip()) for line in code]
    return [_hash_text(f"{pieces}{indents}", sum(map(len, pieces)) >= DISTINCT_LENGTH)]


def _find_wraps(lines: list[str], path: str) -> list[list[int]]:
    """Return each statement whose brackets span lines, in the form of `HashedEdit.wraps`."""
    found = []
    start = 0
    depth = 0
    for end, line in enumerate(lines, 1):
        depth += line.count("(") + line.count("[") - line.count(")") - line.count("]")
        if depth == 0 and end - start > 1:
            statement = lines[start:end]
            one_line = "".join("".join(statement).split()).replace(",)", ")").replace(",]", "]")
            whole = fingerprints([one_line], path)
            if whole:
                found.append(whole + fingerprints(statement, path))
        if depth <= 0 or end - start >= MAX_WRAPPED_LINES:
            start = end
            depth = 0
    return found
