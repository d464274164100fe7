"""Which precedents a change goes back on.

A precedent is stored as the edits that would go back on it. A change does so when:

1. the index finds a fair share of the precedent's lines among the change's;
2. the change removes and adds the same lines (same_lines.py), or puts them in the same order (same_order.py);
3. for a fix, its lines do not go merely as a part of other work (excuses.py).
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from gitevolve.core.config import Config
from gitevolve.git.change import Change, FileChange
from gitevolve.guard.inspected_edit import Finding, InspectedEdit, compute_net
from gitevolve.memory.index.database import Index
from gitevolve.memory.index.places import find_names
from gitevolve.memory.index.precedents import UNDOES_FIX, Precedent, find_precedent_shares, read_precedent
from gitevolve.syntax.fingerprints import HashedEdit, hash_comment_edit, hash_edit, is_distinctive, select_code_files
from gitevolve.syntax.paths import path_class

# Only so many precedents are compared, and only those with this share of their lines in the change.
MAX_CANDIDATES = 60
LEAST_SHARE = 0.2
# Past this share of moved lines, what a fix adds and removes is beside its point.
MOSTLY_MOVED = 0.3
# So many of a fix's lines do not go as a side effect of other work.
UNMISTAKABLE = 40


class Repeat(NamedTuple):
    precedent: Precedent
    path: str
    line: int
    # How much of the precedent is there again, in weighted lines.
    weight: float
    # Whether the change is the precedent's lines and no others.
    exact: bool
    # Whether the faulty code is back in one place, and the rest of the fix may stand.
    in_part: bool = False


class Inspection:
    """A change, read once so that it can be compared with many precedents."""

    def __init__(self, index: Index, change: Change, config: Config) -> None:
        self.index = index
        # Every edit, by its file's path.
        self.by_path: dict[str, list[InspectedEdit]] = {}
        # For each path, all the names that the file has had, by their numbers in the index.
        self.names: dict[str, dict[int, str]] = {}
        # Edits of code. Those of comments alone count only against a fix of the very same comments.
        self.code_edits: list[InspectedEdit] = []
        for file in select_code_files(change, config):
            self._read_file(file, in_test=path_class(file.path, config) == "test")

    def find_repeats(self) -> list[Repeat]:
        """Return the precedents that the change goes back on, the weightiest first."""
        repeats = []
        for precedent in self._find_candidates():
            finding = self._compare(precedent)
            if not finding or self._is_excused(precedent, finding):
                continue
            first = finding.edits[0]
            is_exact = self._is_exactly(precedent)
            repeats.append(Repeat(precedent, first.path, first.line, finding.weight, is_exact))
        return sorted(repeats, key=lambda repeat: repeat.weight, reverse=True)

    def _read_file(self, file: FileChange, in_test: bool) -> None:
        self.names[file.path] = find_names(self.index, file.path, file.old_path)
        self.by_path[file.path] = []
        for text in file.edits:
            # Whoever read the change has bounded it already, if it may be bounded at all.
            all_lines = len(text.removed) + len(text.added)
            code = hash_edit(text, file.path, all_lines, guarded=True)
            hashed = code or hash_comment_edit(text, file.path)
            if not hashed:
                continue
            edit = InspectedEdit(hashed, text, file_deleted=file.status == "D", in_test=in_test)
            self.by_path[file.path].append(edit)
            if code:
                self.code_edits.append(edit)

    def _find_candidates(self) -> list[Precedent]:
        """Return the precedents with the largest share of their lines in the change; of equals, the newest."""
        shares: dict[int, float] = defaultdict(float)
        for path, edits in self.by_path.items():
            # A file that the index has never seen needs no query.
            if not self.names[path]:
                continue
            lines = [line for edit in edits for line in edit.lines]
            for number, share in find_precedent_shares(self.index, self.names[path], lines).items():
                shares[number] += share
        numbers = [number for number, share in shares.items() if share >= LEAST_SHARE]
        numbers.sort(key=lambda number: (shares[number], number), reverse=True)
        return [read_precedent(self.index, number) for number in numbers[:MAX_CANDIDATES]]

    def _compare(self, precedent: Precedent) -> Finding | None:
        """Look for the precedent by its lines and, if it moved some, by their order."""
        # Most commits have no candidate, and need not pay for these imports.
        from gitevolve.guard.same_lines import find_same_lines, match_edit
        from gitevolve.guard.same_order import find_same_order, measure_moved_share

        matches = [match_edit(known, self._list_edits_in(known.path)) for known in precedent.edits]
        by_lines = find_same_lines(matches, self.code_edits, self._moved_lines)
        moved = measure_moved_share(precedent.edits)
        if not moved:
            return by_lines
        # Any large change moves a few lines, so what it removes and adds speaks first.
        if by_lines and by_lines.weight >= UNMISTAKABLE:
            return by_lines
        by_order = find_same_order(precedent.edits, self._list_code_edits_in_files_of(precedent))
        if by_order or moved >= MOSTLY_MOVED:
            return by_order
        return by_lines

    def _is_excused(self, precedent: Precedent, finding: Finding) -> bool:
        """Return whether a fix's lines go with their file, or in passing. A repeated failure has no such excuse."""
        from gitevolve.guard.excuses import is_rework

        if precedent.type != UNDOES_FIX:
            return False
        if finding.edits[0].file_deleted:
            return True
        if finding.weight >= UNMISTAKABLE:
            return False
        others = [edit for edit in self.code_edits if edit not in finding.edits]
        return is_rework(finding.edits, others, finding.weight)

    def _is_exactly(self, precedent: Precedent) -> bool:
        """Return whether the change has the precedent's edits and no others."""
        return _sort_edits([edit.hashed for edit in self.code_edits]) == _sort_edits(precedent.edits)

    def _list_edits_in(self, known_path: str) -> list[InspectedEdit]:
        """Return the edits of the file that has, or once had, this path."""
        edits = []
        for path, names in self.names.items():
            if known_path in names.values():
                edits += self.by_path[path]
        return edits

    def _list_code_edits_in_files_of(self, precedent: Precedent) -> list[InspectedEdit]:
        known_paths = {known.path for known in precedent.edits}
        edits = []
        for edit in self.code_edits:
            names = self.names[edit.path].values()
            if not known_paths.isdisjoint(names):
                edits.append(edit)
        return edits

    @cached_property
    def _moved_lines(self) -> set[int]:
        """The distinctive lines that leave one edit and turn up in another."""
        gone: set[int] = set()
        come: set[int] = set()
        for edit in self.code_edits:
            result = compute_net([edit.hashed])
            gone |= result.gone
            come |= result.come
        return {line for line in gone & come if is_distinctive(line)}


def _sort_edits(edits: Sequence[HashedEdit]) -> list[tuple[list[int], list[int]]]:
    return sorted((edit.removed, edit.added) for edit in edits)
