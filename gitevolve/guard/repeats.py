"""Which precedents a change goes back on.

A precedent is stored as the edits that would go back on it. A change does so when:

1. the index finds a fair share of the precedent's lines among the change's;
2. the change removes and adds the same lines (same_lines.py), or puts them in the same order (same_order.py);
3. for a fix, its lines do not go merely as a part of other work (excuses.py).
"""

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from gitevolve.core.config import Config
from gitevolve.git.change import Change, FileChange
from gitevolve.guard.excuses import is_rework
from gitevolve.guard.same_lines import find_same_lines, match_edit
from gitevolve.guard.same_order import find_same_order, moved_share
from gitevolve.guard.sites import Finding, Site, net
from gitevolve.memory.index.database import Index
from gitevolve.memory.index.lines import UNDOES_FIX, Precedent, mistakes_sharing, names_of, read_mistake
from gitevolve.syntax.fingerprints import HashedEdit, comment_spot, is_distinctive, spot_of, traced_files

# Only so many precedents are compared, and only those with this share of their lines in the change.
MAX_CANDIDATES = 60
LEAST_SHARE = 0.2
# Past this share of moved lines, what a fix adds and removes is beside its point.
MOSTLY_MOVED = 0.3
# So many of a fix's lines do not go as a side effect of other work.
UNMISTAKABLE = 40


class Repeat(NamedTuple):
    mistake: Precedent
    path: str
    line: int
    # How much of the mistake is there again, in weighted lines.
    weight: float
    # Whether the change is the mistake's lines and no others.
    exact: bool


class Inspection:
    """A change, read once so that it can be compared with many precedents."""

    def __init__(self, index: Index, change: Change, config: Config) -> None:
        self.index = index
        # Every edit, by its file's path.
        self.by_path: dict[str, list[Site]] = {}
        # For each path, all the names that the file has had, by their numbers in the index.
        self.names: dict[str, dict[int, str]] = {}
        # Edits of code. Those of comments alone count only against a fix of the very same comments.
        self.sites: list[Site] = []
        for file in traced_files(change, config):
            self._read_file(file)

    def repeats(self) -> list[Repeat]:
        """Returns the precedents that the change goes back on, the weightiest first."""
        repeats = []
        for mistake in self._find_candidates():
            finding = self._compare(mistake)
            if finding and not self._is_excused(mistake, finding):
                first = finding.sites[0]
                repeats.append(Repeat(mistake, first.spot.path, first.line, finding.weight, self._is_exactly(mistake)))
        return sorted(repeats, key=lambda repeat: repeat.weight, reverse=True)

    def _read_file(self, file: FileChange) -> None:
        self.names[file.path] = names_of(self.index, file.path, file.old_path)
        self.by_path[file.path] = []
        for edit in file.edits:
            # Whoever read the change has bounded it already, if it may be bounded at all.
            all_lines = len(edit.removed) + len(edit.added)
            code_spot = spot_of(edit, file.path, all_lines, guarded=True)
            spot = code_spot or comment_spot(edit, file.path)
            if not spot:
                continue
            site = Site(spot, edit, file_deleted=file.status == "D")
            self.by_path[file.path].append(site)
            if code_spot:
                self.sites.append(site)

    def _find_candidates(self) -> list[Precedent]:
        """Returns the precedents with the largest share of their lines in the change; of equals, the newest."""
        shares: dict[int, float] = defaultdict(float)
        for path, sites in self.by_path.items():
            # A file that the index has never seen needs no query.
            if not self.names[path]:
                continue
            lines = [line for site in sites for line in site.lines]
            for number, share in mistakes_sharing(self.index, self.names[path], lines).items():
                shares[number] += share
        numbers = [number for number, share in shares.items() if share >= LEAST_SHARE]
        numbers.sort(key=lambda number: (shares[number], number), reverse=True)
        return [read_mistake(self.index, number) for number in numbers[:MAX_CANDIDATES]]

    def _compare(self, mistake: Precedent) -> Finding | None:
        """Looks for the precedent by its lines and, if it moved some, by their order."""
        matches = [match_edit(spot, self._sites_in(spot.path)) for spot in mistake.spots]
        by_lines = find_same_lines(matches, self.sites, self._moved_lines)
        moved = moved_share(mistake.spots)
        if not moved:
            return by_lines
        # Any large change moves a few lines, so what it removes and adds speaks first.
        if by_lines and by_lines.weight >= UNMISTAKABLE:
            return by_lines
        by_order = find_same_order(mistake.spots, self._code_sites_in_files_of(mistake))
        if by_order or moved >= MOSTLY_MOVED:
            return by_order
        return by_lines

    def _is_excused(self, mistake: Precedent, finding: Finding) -> bool:
        """Says whether a fix's lines go with their file, or in passing. A repeated failure has no such excuse."""
        if mistake.type != UNDOES_FIX:
            return False
        if finding.sites[0].file_deleted:
            return True
        if finding.weight >= UNMISTAKABLE:
            return False
        others = [site for site in self.sites if site not in finding.sites]
        return is_rework(finding.sites, others, finding.weight)

    def _is_exactly(self, mistake: Precedent) -> bool:
        """Says whether the change has the precedent's edits and no others."""
        return _sorted_edits([site.spot for site in self.sites]) == _sorted_edits(mistake.spots)

    def _sites_in(self, known_path: str) -> list[Site]:
        """Returns the edits of the file that has, or once had, this path."""
        sites = []
        for path, names in self.names.items():
            if known_path in names.values():
                sites += self.by_path[path]
        return sites

    def _code_sites_in_files_of(self, mistake: Precedent) -> list[Site]:
        known_paths = {spot.path for spot in mistake.spots}
        return [site for site in self.sites if known_paths.intersection(self.names[site.spot.path].values())]

    @cached_property
    def _moved_lines(self) -> set[int]:
        """The distinctive lines that leave one edit and turn up in another."""
        gone: set[int] = set()
        come: set[int] = set()
        for site in self.sites:
            result = net([site.spot])
            gone |= result.gone
            come |= result.come
        return {line for line in gone & come if is_distinctive(line)}


def _sorted_edits(spots: list[HashedEdit]) -> list[tuple[list[int], list[int]]]:
    return sorted((spot.removed, spot.added) for spot in spots)
