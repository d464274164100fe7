"""Whether a change makes a known mistake again, and is not just moving, rewriting or retiring the same lines."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from gitevolve.classify.fingerprints import Spot, is_distinctive, spot_of, traced_files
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
WORD = r"[^\W\d]\w{2,}"


class Site(NamedTuple):
    """An edit of the change under inspection."""

    spot: Spot
    edit: Edit
    file_deleted: bool


class Repeat(NamedTuple):
    mistake: Mistake
    path: str
    line: int
    # How much of the mistake is there again, in weighted lines.
    weight: float
    # Whether the change is the mistake's lines and no others.
    exact: bool


class Inspection:
    def __init__(self, index: Index, change: Change, config: Config) -> None:
        self.index, self.change = index, change
        self.sites: dict[str, list[Site]] = {}
        self.files: dict[str, dict[int, str]] = {}
        product, tests = traced_files(change, config)
        for file in product + tests:
            found = ((spot_of(edit, file.path, MAX_FILE_LINES, wraps=True), edit) for edit in file.edits)
            self.sites[file.path] = [Site(spot, edit, file.status == "D") for spot, edit in found if spot]
            self.files[file.path] = names_of(index, file.path, file.old_path)

    def repeats(self) -> list[Repeat]:
        """The weightiest first."""
        shares: dict[int, float] = defaultdict(float)
        for path, sites in self.sites.items():
            lines = [line for site in sites for line in (*site.spot.removed, *site.spot.added)]
            lines += [wrap[0] for site in sites for wrap in site.spot.wraps]
            for mistake, share in mistakes_sharing(self.index, self.files[path], lines).items():
                shares[mistake] += share
        likeliest = sorted(shares, key=lambda number: (shares[number], number), reverse=True)[:MAX_CANDIDATES]
        found = (self._repeat_of(read_mistake(self.index, number)) for number in likeliest if shares[number] >= 0.2)
        return sorted(filter(None, found), key=lambda repeat: -repeat.weight)

    def _repeat_of(self, mistake: Mistake) -> Repeat | None:
        hosts: list[tuple[Spot, list[Site]]] = []
        total = matched = 0.0
        for spot in mistake.spots:
            spot, sites = self._unwrapped(spot)
            gone, come = _net(spot)
            sites = [site for site in sites if _overlaps(spot, site.spot)]
            total += _weight(gone) + _weight(come)
            if sites:
                hosts.append((spot, sites))
                matched += _weight(gone & _union(_net(site.spot)[0] for site in sites))
                matched += _weight(come & _union(_net(site.spot)[1] for site in sites))
        if not hosts or matched < COVERAGE * total or not self._is_meant(mistake, hosts):
            return None
        first = hosts[0][1][0]
        return Repeat(mistake, first.spot.path, max(first.edit.new_line, 1), matched, self._is_exactly(mistake))

    def _is_exactly(self, mistake: Mistake) -> bool:
        ours = [site.spot for sites in self.sites.values() for site in sites]
        return sorted((s.removed, s.added) for s in ours) == sorted((s.removed, s.added) for s in mistake.spots)

    def _unwrapped(self, spot: Spot) -> tuple[Spot, list[Site]]:
        """The spot and this change's edits of its file, with a statement on one line wherever they wrap it apart."""
        sites = [site for path, names in self.files.items() if spot.path in names.values() for site in self.sites[path]]
        theirs = {*spot.removed, *spot.added, *(wrap[0] for wrap in spot.wraps)}
        sites = [site._replace(spot=_joined(site.spot, theirs)) for site in sites]
        return _joined(spot, {line for site in sites for line in (*site.spot.removed, *site.spot.added)}), sites

    def _is_meant(self, mistake: Mistake, hosts: list[tuple[Spot, list[Site]]]) -> bool:
        removed = _union(_net(spot)[0] for spot, _ in hosts)
        added = _union(_net(spot)[1] for spot, _ in hosts)
        sites = list({id(site.edit): site for _, found in hosts for site in found}.values())
        if mistake.type == UNDOES_FIX and any(site.file_deleted for site in sites):
            return False
        everywhere = [site.spot for found in self.sites.values() for site in found]
        others = [
            site for found in self.sites.values() for site in found if all(site.edit is not s.edit for s in sites)
        ]
        gone, come = removed - added, added - removed
        if not gone and not come:
            return all(any(_anchored(spot, site.spot) for site in found) for spot, found in hosts)
        # A line that leaves one place and turns up in another has only moved.
        gone -= _union(set(spot.added) for spot in everywhere) & {line for line in gone if is_distinctive(line)}
        come -= _union(set(spot.removed) for spot in everywhere) & {line for line in come if is_distinctive(line)}
        gone &= _union(set(site.spot.removed) for site in sites)
        come &= _union(set(site.spot.added) for site in sites)
        if _weight(gone | come) < 0.5 * _weight(removed ^ added):
            return False
        in_place = any(_anchored(spot, site.spot) for spot, found in hosts for site in found)
        if gone and come:
            return in_place or _weight(gone | come) >= 2
        if come:
            brought = _union(_net(site.spot)[1] for site in sites)
            return (in_place and _weight(added & brought) >= PURITY * _weight(brought)) or _weight(come) >= 3
        taken = _union(_net(site.spot)[0] for site in sites)
        if _weight(removed & taken) < PURITY * _weight(taken) or not (in_place or _weight(gone) >= 1):
            return False
        return not self._lives_on(sites, others) and not self._is_retired(sites, others)

    def _lives_on(self, sites: list[Site], others: list[Site]) -> bool:
        """The removed lines were rewritten, in place or elsewhere."""
        words = _words(line for site in sites for line in site.edit.removed)
        here = _words(line for site in sites for line in site.edit.added if site.spot.added)
        elsewhere = max((len(words & _words(site.edit.added)) for site in others), default=0)
        return len(words & here) >= 0.3 * len(words) > 0 or elsewhere >= max(2, 0.7 * len(words))

    def _is_retired(self, sites: list[Site], others: list[Site]) -> bool:
        """The lines went with a feature: a name in them is removed elsewhere too, and is left nowhere in sight."""
        words = _words(line for site in sites for line in site.edit.removed)
        removed_too = words & _words(line for site in others for line in site.edit.removed)
        return any(len(word) >= 6 for word in removed_too - self._surviving_words)

    @cached_property
    def _surviving_words(self) -> set[str]:
        edits = (site.edit for sites in self.sites.values() for site in sites)
        return _words(line for edit in edits for line in (*edit.before, *edit.added, *edit.after, edit.heading))


def _net(spot: Spot) -> tuple[set[int], set[int]]:
    """What goes and what comes. An edit that only reorders its lines does both with all of them."""
    removed, added = set(spot.removed), set(spot.added)
    return (removed - added, added - removed) if removed != added else (removed, added)


def _overlaps(known: Spot, ours: Spot) -> bool:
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
    sides = [spot.removed, spot.added]
    for whole, *parts in spot.wraps:
        if whole in wanted:
            sides = [list(_replaced(side, parts, whole)) for side in sides]
    return spot._replace(removed=sides[0], added=sides[1]) if spot.wraps else spot


def _replaced(lines: list[int], parts: list[int], whole: int) -> Iterator[int]:
    position = 0
    while position < len(lines):
        found = bool(parts) and lines[position : position + len(parts)] == parts
        yield whole if found else lines[position]
        position += len(parts) if found else 1


def _weight(lines: Iterable[int]) -> float:
    return sum(1 if is_distinctive(line) else COMMON_LINE_WEIGHT for line in lines)


def _union(sets: Iterable[set[int]]) -> set[int]:
    return set().union(*sets)


def _words(lines: Iterable[str]) -> set[str]:
    return set(re.findall(WORD, "\n".join(lines)))
