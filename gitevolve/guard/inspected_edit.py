"""The edits of a change under inspection, and how their lines are counted."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from gitevolve.git.change import Edit
from gitevolve.syntax.fingerprints import HashedEdit, fingerprints, hash_statement_edit, is_distinctive

# A distinctive line weighs 1. A short one, such as `break`, could be anywhere.
COMMON_LINE_WEIGHT = 0.4
# An added line that keeps this share of a removed line's words is that line, retouched.
RETOUCH_SHARE = 0.7
# In a longer edit, lines that look alike are no sign that one is the other's new form.
MAX_RETOUCHED_LINES = 8
WORD = r"[^\W\d]\w{2,}"
KEYWORDS = frozenset(("return", "else", "for", "while", "not", "and", "None", "NULL", "null", "nil", "self", "this"))


class InspectedEdit:
    """One edit of the change, both as text and in fingerprints."""

    def __init__(self, hashed: HashedEdit, text: Edit, file_deleted: bool, in_test: bool = False) -> None:
        self.path = hashed.path
        self.hashed = hashed
        self.text = text
        self.file_deleted = file_deleted
        self.in_test = in_test
        # For an edit inside a statement that spans lines: the edit as if the statement stood on one.
        self.statement = hash_statement_edit(hashed, text)

    @property
    def lines(self) -> list[int]:
        """The fingerprints of the changed lines, under any wrapping."""
        lines = list_lines(self.hashed)
        if self.statement:
            lines += list_lines(self.statement)
        return lines

    @cached_property
    def old_text(self) -> list[str]:
        """The removed lines that really go, and are not just reformatted."""
        return self._lines_other_than(self.text.removed, set(self.hashed.added))

    @cached_property
    def new_text(self) -> list[str]:
        """The added lines that are really new."""
        return self._lines_other_than(self.text.added, set(self.hashed.removed))

    @cached_property
    def old_words(self) -> set[str]:
        return find_words(self.old_text)

    @cached_property
    def new_words(self) -> set[str]:
        return find_words(self.new_text)

    @property
    def line(self) -> int:
        """The number of the first line that differs. An edit that also reformats may begin well above it."""
        old_lines = iter(self.hashed.removed)
        for number, line in enumerate(self.text.added, self.text.new_line):
            for fingerprint in fingerprints([line], self.path):
                if fingerprint != next(old_lines, None):
                    return number
        last_line = self.text.new_line
        if self.text.added:
            last_line += len(self.text.added) - 1
        # Git gives line 0 for a removal at the top of a file.
        return max(last_line, 1)

    def is_within(self, distance: int, other: "InspectedEdit") -> bool:
        """Return whether the two edits begin at most `distance` lines apart in one file."""
        if self.path != other.path:
            return False
        return abs(self.text.old_line - other.text.old_line) <= distance

    def without_retouches(self, gone: set[int]) -> "InspectedEdit":
        """Return the edit without lines that it only retouches, which git puts in one hunk with the `gone` ones."""
        if len(self.old_text) + len(self.new_text) > MAX_RETOUCHED_LINES:
            return self
        removed, added = list(self.old_text), list(self.new_text)
        for old in self.old_text:
            if gone.intersection(fingerprints([old], self.path)):
                continue
            new = _find_new_form(old, added)
            if new:
                removed.remove(old)
                added.remove(new)
        if removed == self.old_text:
            return self
        hashed = self.hashed._replace(removed=fingerprints(removed, self.path), added=fingerprints(added, self.path))
        return InspectedEdit(hashed, self.text._replace(removed=removed, added=added), self.file_deleted, self.in_test)

    def _lines_other_than(self, lines: list[str], kept: set[int]) -> list[str]:
        return [line for line in lines if not kept.issuperset(fingerprints([line], self.path))]


class Finding(NamedTuple):
    """The edits that go back on a precedent, and how much of it they hold, in weighted lines."""

    edits: list[InspectedEdit]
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


def compute_net(edits: list[HashedEdit]) -> Net:
    """Return what these edits come to together."""
    removed = Counter(line for edit in edits for line in edit.removed)
    added = Counter(line for edit in edits for line in edit.added)
    return Net(set(removed - added), set(added - removed))


def weigh(lines: Iterable[int]) -> float:
    """Count lines, a common one for less than a distinctive one."""
    return sum(1 if is_distinctive(line) else COMMON_LINE_WEIGHT for line in lines)


def list_lines(edit: HashedEdit) -> list[int]:
    """Return an edit's changed lines, and each of its wrapped statements as one line."""
    statements = [wrap[0] for wrap in edit.wraps]
    return [*edit.removed, *edit.added, *statements]


def find_words(lines: Iterable[str]) -> set[str]:
    """Return the names and words of three characters or more, without the commonest keywords."""
    return set(re.findall(WORD, "\n".join(lines))) - KEYWORDS


def _find_new_form(old: str, added: list[str]) -> str | None:
    """Return the first added line that keeps most of the words of `old`."""
    words = find_words([old])
    if not words:
        return None
    for line in added:
        if len(words & find_words([line])) >= RETOUCH_SHARE * len(words):
            return line
    return None
