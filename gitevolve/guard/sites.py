"""The edits of a change under inspection, and how their lines are counted."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from gitevolve.git.change import Edit
from gitevolve.syntax.fingerprints import HashedEdit, fingerprints, is_distinctive, statement_spot

# A distinctive line weighs 1. A short one, such as `break`, could be anywhere.
COMMON_LINE_WEIGHT = 0.4
# An added line that keeps this share of a removed line's words is that line, retouched.
RETOUCH_SHARE = 0.7
# In a longer edit, lines that look alike are no sign that one is the other's new form.
MAX_RETOUCHED_LINES = 8
WORD = r"[^\W\d]\w{2,}"
KEYWORDS = frozenset(("return", "else", "for", "while", "not", "and", "None", "NULL", "null", "nil", "self", "this"))


class Site:
    """One edit of the change, both as text and in fingerprints."""

    def __init__(self, spot: HashedEdit, edit: Edit, file_deleted: bool) -> None:
        self.spot = spot
        self.edit = edit
        self.file_deleted = file_deleted
        # For an edit inside a statement that spans lines: the edit as if the statement stood on one.
        self.statement = statement_spot(spot, edit)

    @property
    def lines(self) -> list[int]:
        """The fingerprints of the changed lines, under any wrapping."""
        lines = lines_of(self.spot)
        if self.statement:
            lines += lines_of(self.statement)
        return lines

    @cached_property
    def old_text(self) -> list[str]:
        """The removed lines that really go, and are not just reformatted."""
        return self._lines_other_than(self.edit.removed, set(self.spot.added))

    @cached_property
    def new_text(self) -> list[str]:
        """The added lines that are really new."""
        return self._lines_other_than(self.edit.added, set(self.spot.removed))

    @cached_property
    def old_words(self) -> set[str]:
        return words_in(self.old_text)

    @cached_property
    def new_words(self) -> set[str]:
        return words_in(self.new_text)

    @property
    def line(self) -> int:
        """The number of the first line that differs. An edit that also reformats may begin well above it."""
        old_lines = iter(self.spot.removed)
        for number, text in enumerate(self.edit.added, self.edit.new_line):
            for fingerprint in fingerprints([text], self.spot.path):
                if fingerprint != next(old_lines, None):
                    return number
        last_line = self.edit.new_line
        if self.edit.added:
            last_line += len(self.edit.added) - 1
        # Git gives line 0 for a removal at the top of a file.
        return max(last_line, 1)

    def is_within(self, distance: int, other: "Site") -> bool:
        """Says whether the two edits begin at most `distance` lines apart in one file."""
        if self.spot.path != other.spot.path:
            return False
        return abs(self.edit.old_line - other.edit.old_line) <= distance

    def without_retouches(self, gone: set[int]) -> "Site":
        """Returns the edit without lines that it only retouches, which git puts in one hunk with the `gone` ones."""
        if len(self.old_text) + len(self.new_text) > MAX_RETOUCHED_LINES:
            return self
        path = self.spot.path
        removed, added = list(self.old_text), list(self.new_text)
        for old in self.old_text:
            if gone.intersection(fingerprints([old], path)):
                continue
            new = _find_new_form(old, added)
            if new:
                removed.remove(old)
                added.remove(new)
        if removed == self.old_text:
            return self
        spot = self.spot._replace(removed=fingerprints(removed, path), added=fingerprints(added, path))
        return Site(spot, self.edit._replace(removed=removed, added=added), self.file_deleted)

    def _lines_other_than(self, lines: list[str], kept: set[int]) -> list[str]:
        return [line for line in lines if not kept.issuperset(fingerprints([line], self.spot.path))]


class Finding(NamedTuple):
    """The edits that go back on a precedent, and how much of it they hold, in weighted lines."""

    sites: list[Site]
    weight: float


class Net(NamedTuple):
    """What some edits come to: the lines that there are fewer of afterwards, and those that there are more of."""

    gone: set[int]
    come: set[int]

    @property
    def lines(self) -> set[int]:
        return self.gone | self.come

    def shared_with(self, other: "Net") -> "Net":
        return Net(self.gone & other.gone, self.come & other.come)


def net(spots: list[HashedEdit]) -> Net:
    """Returns what these edits come to together."""
    removed = Counter(line for spot in spots for line in spot.removed)
    added = Counter(line for spot in spots for line in spot.added)
    return Net(set(removed - added), set(added - removed))


def weight(lines: Iterable[int]) -> float:
    """Counts lines, a common one for less than a distinctive one."""
    return sum(1 if is_distinctive(line) else COMMON_LINE_WEIGHT for line in lines)


def lines_of(spot: HashedEdit) -> list[int]:
    """Returns an edit's changed lines, and each of its wrapped statements as one line."""
    statements = [wrap[0] for wrap in spot.wraps]
    return [*spot.removed, *spot.added, *statements]


def words_in(lines: Iterable[str]) -> set[str]:
    """Returns the names and words of three characters or more, without the commonest keywords."""
    return set(re.findall(WORD, "\n".join(lines))) - KEYWORDS


def _find_new_form(old: str, added: list[str]) -> str | None:
    """Returns the first added line that keeps most of the words of `old`."""
    words = words_in([old])
    if not words:
        return None
    for line in added:
        if len(words & words_in([line])) >= RETOUCH_SHARE * len(words):
            return line
    return None
