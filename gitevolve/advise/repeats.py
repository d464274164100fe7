"""Whether a change makes a known mistake again, and is not just moving, rewriting or retiring the same lines."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from gitevolve.classify.fingerprints import Spot, fingerprints, is_distinctive, only_reorders, spot_of, traced_files
from gitevolve.core.config import Config
from gitevolve.git.change import MAX_FILE_LINES, Change, Edit
from gitevolve.memory.index import Index
from gitevolve.memory.lines import UNDOES_FIX, Mistake, mistakes_sharing, names_of, read_mistake

# The share of a mistake's lines that must be there again.
COVERAGE = 0.75
# The share of an edit that must be the mistake's, where the mistake only adds lines or only removes them.
PURITY = 0.6
COMMON_LINE_WEIGHT = 0.4
MAX_CANDIDATES = 60
LEAST_SHARE = 0.2
WORD = r"[^\W\d]\w{2,}"


class Site(NamedTuple):
    """An edit of the change under inspection."""

    spot: Spot
    edit: Edit
    file_deleted: bool

    def words(self, added: bool) -> set[str]:
        """In the lines that really come or go, not in those that are only reformatted."""
        lines, other_side = (self.edit.added, self.spot.removed) if added else (self.edit.removed, self.spot.added)
        return _words(line for line in lines if not set(fingerprints([line], self.spot.path)) <= set(other_side))


class Repeat(NamedTuple):
    mistake: Mistake
    path: str
    line: int
    # How much of the mistake is there again, in weighted lines.
    weight: float
    # Whether the change is the mistake's lines and no others.
    exact: bool


# A spot of a mistake, and the edits that make it again.
Match = tuple[Spot, list[Site]]


class Inspection:
    def __init__(self, index: Index, change: Change, config: Config) -> None:
        self.index = index
        self.by_path: dict[str, list[Site]] = {}
        self.names: dict[str, dict[int, str]] = {}
        for file in traced_files(change, config):
            found = ((spot_of(edit, file.path, MAX_FILE_LINES, wraps=True), edit) for edit in file.edits)
            self.by_path[file.path] = [Site(spot, edit, file.status == "D") for spot, edit in found if spot]
            self.names[file.path] = names_of(index, file.path, file.old_path)
        self.sites = [site for sites in self.by_path.values() for site in sites]

    def repeats(self) -> list[Repeat]:
        """The weightiest first."""
        shares: dict[int, float] = defaultdict(float)
        for path, sites in self.by_path.items():
            lines = [line for site in sites for line in (*site.spot.removed, *site.spot.added)]
            lines += [wrap[0] for site in sites for wrap in site.spot.wraps]
            for mistake, share in mistakes_sharing(self.index, self.names[path], lines).items():
                shares[mistake] += share
        likeliest = sorted(shares, key=lambda number: (shares[number], number), reverse=True)[:MAX_CANDIDATES]
        mistakes = (read_mistake(self.index, number) for number in likeliest if shares[number] >= LEAST_SHARE)
        return sorted(filter(None, map(self._repeat_of, mistakes)), key=lambda repeat: -repeat.weight)

    def _repeat_of(self, mistake: Mistake) -> Repeat | None:
        weight, sites = self._reordering(mistake) if only_reorders(mistake.spots) else self._editing(mistake)
        if not sites or (mistake.type == UNDOES_FIX and any(site.file_deleted for site in sites)):
            return None
        ours, theirs = ([site.spot for site in self.sites], mistake.spots)
        exact = sorted((s.removed, s.added) for s in ours) == sorted((s.removed, s.added) for s in theirs)
        return Repeat(mistake, sites[0].spot.path, _first_difference(sites[0]), weight, exact)

    def _reordering(self, mistake: Mistake) -> tuple[float, list[Site]]:
        """The same lines end up next to each other, whichever of them the diff calls moved."""
        sites = [site for path in dict.fromkeys(spot.path for spot in mistake.spots) for site in self._sites_in(path)]
        theirs, ours = _new_neighbours(mistake.spots), _new_neighbours([site.spot for site in sites])
        shared = theirs & ours
        involved = [site for site in sites if {*site.spot.removed, *site.spot.added} & set().union(*shared)]
        return len(shared), involved if shared and len(shared) >= COVERAGE * len(theirs) else []

    def _editing(self, mistake: Mistake) -> tuple[float, list[Site]]:
        matches: list[Match] = []
        total = matched = 0.0
        for spot, nearby in map(self._unwrapped, mistake.spots):
            gone, come = _net(spot)
            total += _weight(gone) + _weight(come)
            if sites := [site for site in nearby if _overlaps(spot, site.spot)]:
                matches.append((spot, sites))
                our_gone, our_come = _nets(site.spot for site in sites)
                matched += _weight(gone & our_gone) + _weight(come & our_come)
        sites = list({id(site.edit): site for _, found in matches for site in found}.values())
        return matched, sites if sites and matched >= COVERAGE * total and self._is_meant(matches, sites) else []

    def _sites_in(self, path: str) -> list[Site]:
        return [site for ours, names in self.names.items() if path in names.values() for site in self.by_path[ours]]

    def _unwrapped(self, spot: Spot) -> Match:
        """The spot and this change's edits of its file, with a statement on one line wherever they wrap it apart."""
        theirs = {*spot.removed, *spot.added, *(wrap[0] for wrap in spot.wraps)}
        sites = [site._replace(spot=_joined(site.spot, theirs)) for site in self._sites_in(spot.path)]
        return _joined(spot, {line for site in sites for line in (*site.spot.removed, *site.spot.added)}), sites

    def _is_meant(self, matches: list[Match], sites: list[Site]) -> bool:
        removed, added = _nets(spot for spot, _ in matches)
        taken, brought = _nets(site.spot for site in sites)
        gone, come = (removed - added) & taken, (added - removed) & brought
        # A line that leaves one place and turns up in another has only moved.
        gone, come = gone - self._moved, come - self._moved
        if not gone | come or _weight(gone | come) < 0.5 * _weight(removed ^ added):
            return False
        in_place = any(_anchored(spot, site.spot) for spot, found in matches for site in found)
        if gone and come:
            return in_place or _weight(gone | come) >= 2
        if come:
            return (in_place and _weight(added & brought) >= PURITY * _weight(brought)) or _weight(come) >= 3
        is_alone = _weight(removed & taken) >= PURITY * _weight(taken) and (in_place or _weight(gone) >= 1)
        return is_alone and not self._goes_for_a_reason(sites)

    def _goes_for_a_reason(self, sites: list[Site]) -> bool:
        """The lines were rewritten, here or elsewhere; or a name in them is leaving the code, as a feature does."""
        others = [site for site in self.sites if all(site.edit is not own.edit for own in sites)]
        words = set().union(*(site.words(added=False) for site in sites))
        here = set().union(*(site.words(added=True) for site in sites))
        elsewhere = max((len(words & site.words(added=True)) for site in others), default=0)
        if len(words & here) >= 0.3 * len(words) > 0 or elsewhere >= max(2, 0.7 * len(words)):
            return True
        leaving = words & set().union(*(site.words(added=False) for site in others))
        in_sight = (
            line for _, edit, _ in self.sites for line in (*edit.before, *edit.added, *edit.after, edit.heading)
        )
        return any(len(word) >= 6 for word in leaving - _words(in_sight))

    @cached_property
    def _moved(self) -> set[int]:
        gone, come = _nets(site.spot for site in self.sites)
        return {line for line in gone & come if is_distinctive(line)}


def _net(spot: Spot) -> tuple[set[int], set[int]]:
    """The lines that it has fewer of afterwards, and those that it has more of."""
    balance: dict[int, int] = defaultdict(int)
    for lines, step in ((spot.removed, -1), (spot.added, 1)):
        for line in lines:
            balance[line] += step
    return {line for line, count in balance.items() if count < 0}, {
        line for line, count in balance.items() if count > 0
    }


def _nets(spots: Iterable[Spot]) -> tuple[set[int], set[int]]:
    nets = list(map(_net, spots))
    return set().union(*(gone for gone, _ in nets)), set().union(*(come for _, come in nets))


def _new_neighbours(spots: list[Spot]) -> set[tuple[int, int]]:
    old = {pair for spot in spots for pair in pairwise(spot.before[:1] + spot.removed + spot.after[:1])}
    return {pair for spot in spots for pair in pairwise(spot.before[:1] + spot.added + spot.after[:1])} - old


def _first_difference(site: Site) -> int:
    """An edit that also reformats may begin well above the line that matters."""
    path, old = site.spot.path, iter(site.spot.removed)
    for number, line in enumerate(site.edit.added, site.edit.new_line):
        if any(found != next(old, None) for found in fingerprints([line], path)):
            return number
    return max(site.edit.new_line + max(len(site.edit.added) - 1, 0), 1)


def _overlaps(known: Spot, ours: Spot) -> bool:
    if {*known.removed, *known.added}.isdisjoint(ours.removed + ours.added):
        return False
    (gone, come), (our_gone, our_come) = _net(known), _net(ours)
    shared = (gone & our_gone) | (come & our_come)
    return bool(shared) and (_weight(shared) >= 1 or shared == gone | come or _anchored(known, ours))


def _anchored(known: Spot, ours: Spot) -> bool:
    """The same lines stand next to both."""
    if not (known.before or known.after):
        return not (ours.before or ours.after)
    around, ours_around = {*known.before, *known.after}, {*ours.before, *ours.after, *ours.removed}
    return _weight(around & ours_around) >= min(1, _weight(around))


def _joined(spot: Spot, wanted: set[int]) -> Spot:
    for whole, *parts in spot.wraps:
        if whole in wanted:
            removed, added = (list(_replaced(side, parts, whole)) for side in (spot.removed, spot.added))
            spot = spot._replace(removed=removed, added=added)
    return spot


def _replaced(lines: list[int], parts: list[int], whole: int) -> Iterator[int]:
    position = 0
    while position < len(lines):
        found = bool(parts) and lines[position : position + len(parts)] == parts
        yield whole if found else lines[position]
        position += len(parts) if found else 1


def _weight(lines: Iterable[int]) -> float:
    return sum(1 if is_distinctive(line) else COMMON_LINE_WEIGHT for line in lines)


def _words(lines: Iterable[str]) -> set[str]:
    return set(re.findall(WORD, "\n".join(lines)))
