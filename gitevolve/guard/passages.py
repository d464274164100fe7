"""A change as passages: edits that lie close together, read as the statements that go and those that come."""

from collections import Counter
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from gitevolve.git.change import Edit, FileChange
from gitevolve.syntax.dead_code import blank_quoted_code, drop_dead_statements
from gitevolve.syntax.languages import syntax_of
from gitevolve.syntax.statements import Statement, read_statements


class Side(NamedTuple):
    """A passage before or after the change."""

    statements: list[Statement]
    # The positions of its removed or added lines, among all its lines.
    changed: set[int]


class Passage:
    """Neighbouring edits of one file, with the unchanged lines between and around them."""

    def __init__(self, path: str, edits: list[Edit]) -> None:
        self.path = path
        self.edits = edits

    @cached_property
    def old(self) -> list[Statement]:
        """The statements that can run before the change."""
        return drop_dead_statements(self._old_side.statements)

    @cached_property
    def new(self) -> list[Statement]:
        return drop_dead_statements(self.written)

    @property
    def written(self) -> list[Statement]:
        """The statements after the change, with those that cannot run."""
        return self._new_side.statements

    @cached_property
    def gone(self) -> list[Statement]:
        """The old statements that the new side lacks."""
        return _subtract(self.old, self.new, self._old_side.changed)

    @cached_property
    def come(self) -> list[Statement]:
        """The new statements that the old side lacks. A wrapped statement that only loses a line is one."""
        return _subtract(self.new, self.old, self._new_side.changed)

    @cached_property
    def newly_guarded(self) -> list[Statement]:
        """The statements that stand first in a block with a new heading."""
        come = set(self.come)
        return [below for above, below in pairwise(self.new) if above in come and below.indent > above.indent]

    @cached_property
    def old_words(self) -> set[str]:
        return collect_words(self.old)

    @cached_property
    def come_words(self) -> set[str]:
        return collect_words(self.come)

    @cached_property
    def growth(self) -> Counter[str]:
        """How many more statements have each word after the change; below zero for fewer."""
        counts = Counter(word for statement in self.come for word in statement.words)
        counts.subtract(word for statement in self.gone for word in statement.words)
        return counts

    @cached_property
    def gone_variables(self) -> set[str]:
        """The variables whose assignments go, as when they are inlined."""
        return {statement.target for statement in self.gone}

    @cached_property
    def parts(self) -> list["Passage"]:
        """The passage, and then each of its edits alone."""
        if len(self.edits) == 1:
            return [self]
        return [self, *(Passage(self.path, [edit]) for edit in self.edits)]

    def inverse(self) -> "Passage":
        return Passage(self.path, [edit.inverse() for edit in self.edits])

    def find_line(self, statement: Statement) -> int:
        """Return the line of the new file where an old statement was."""
        first = self.edits[0]
        old_line = first.old_line - len(first.before) + statement.start
        above = [edit for edit in self.edits if edit.old_line < old_line + len(statement.lines)]
        edit = above[-1] if above else first
        offset = min(old_line - edit.old_line, len(edit.added) - 1)
        return max(edit.new_line + max(offset, 0), 1)

    @cached_property
    def _old_side(self) -> Side:
        return self._read([edit.removed for edit in self.edits])

    @cached_property
    def _new_side(self) -> Side:
        return self._read([edit.added for edit in self.edits])

    def _read(self, lines_by_edit: list[list[str]]) -> Side:
        lines = list(self.edits[0].before)
        changed: set[int] = set()
        for number, edit in enumerate(self.edits):
            if number:
                lines += _list_lines_between(self.edits[number - 1], edit)
            start = len(lines)
            lines += lines_by_edit[number]
            changed.update(range(start, len(lines)))
        lines += self.edits[-1].after
        syntax = syntax_of(self.path)
        return Side(read_statements(blank_quoted_code(lines, syntax), syntax), changed)


def cut_passages(file: FileChange, max_gap: int | None = None) -> list[Passage]:
    """Return a file's passages. Edits share one if all the lines between them are known, and at most `max_gap`."""
    groups: list[list[Edit]] = []
    for edit in file.edits:
        if groups and _are_neighbours(groups[-1][-1], edit, max_gap):
            groups[-1].append(edit)
        else:
            groups.append([edit])
    return [Passage(file.path, edits) for edits in groups]


def collect_words(statements: list[Statement]) -> set[str]:
    return {word for statement in statements for word in statement.words}


def _are_neighbours(first: Edit, second: Edit, max_gap: int | None) -> bool:
    gap = _measure_gap(first, second)
    if max_gap is not None and gap > max_gap:
        return False
    return gap <= len(first.after) + len(second.before)


def _measure_gap(first: Edit, second: Edit) -> int:
    return second.old_line - first.old_line - len(first.removed)


def _list_lines_between(first: Edit, second: Edit) -> list[str]:
    gap = _measure_gap(first, second)
    missing = gap - len(first.after)
    if missing <= 0:
        return first.after[:gap]
    return first.after + second.before[-missing:]


def _subtract(statements: list[Statement], others: list[Statement], changed: set[int]) -> list[Statement]:
    """Return the statements that `others` lack. Of equal ones, those on changed lines are taken to differ."""
    surplus = Counter(statement.tokens for statement in statements)
    surplus.subtract(other.tokens for other in others)
    left = []
    for statement in sorted(statements, key=lambda statement: changed.isdisjoint(statement.positions)):
        if surplus[statement.tokens] > 0:
            surplus[statement.tokens] -= 1
            left.append(statement)
    return sorted(left, key=lambda statement: statement.start)
