"""Whether a change makes a known mistake again."""

from collections import defaultdict
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from gitevolve.advise.guard.sites import Site, goes_for_a_reason, is_rework, net, weight
from gitevolve.classify.fingerprints import Spot, comment_spot, is_distinctive, joined, spot_of, traced_files
from gitevolve.core.config import Config
from gitevolve.git.change import MAX_FILE_LINES, Change
from gitevolve.memory.index import Index
from gitevolve.memory.lines import MAX_MISTAKE_LINES, UNDOES_FIX, Mistake, mistakes_sharing, names_of, read_mistake

# The share of a mistake's lines that must be there again.
COVERAGE = 0.75
# The share of an edit that must be the mistake's, where the mistake only adds lines or only removes them.
PURITY = 0.6
# The share of a mistake that some of its files must hold, to count without the others.
PART = 0.3
# Past this share of moved lines, what a fix adds and removes is beside its point.
MOSTLY_MOVED = 0.3
# So many of a fix's lines do not go as a side effect of other work.
UNMISTAKABLE = 40
MAX_CANDIDATES = 60
LEAST_SHARE = 0.2


class Repeat(NamedTuple):
    mistake: Mistake
    path: str
    line: int
    # How much of the mistake is there again, in weighted lines.
    weight: float
    # Whether the change is the mistake's lines and no others.
    exact: bool


class Match(NamedTuple):
    """A spot of a mistake, and the edits that share its lines, each with its lines wrapped as the other has them."""

    spot: Spot
    edits: dict[Site, Spot]


class Inspection:
    def __init__(self, index: Index, change: Change, config: Config) -> None:
        self.index = index
        self.by_path: dict[str, list[Site]] = {}
        self.names: dict[str, dict[int, str]] = {}
        # Edits of code. Those of comments alone count only against a fix of the very same comments.
        self.sites: list[Site] = []
        for file in traced_files(change, config):
            self.by_path[file.path], self.names[file.path] = [], names_of(index, file.path, file.old_path)
            for edit in file.edits:
                in_code = spot_of(edit, file.path, MAX_FILE_LINES, guarded=True)
                if spot := in_code or comment_spot(edit, file.path):
                    self.by_path[file.path].append(site := Site(spot, edit, file.status == "D"))
                    self.sites += [site] if in_code else []

    def repeats(self) -> list[Repeat]:
        """The weightiest first."""
        shares: dict[int, float] = defaultdict(float)
        for path in filter(self.names.get, self.by_path):
            lines = [line for site in self.by_path[path] for line in site.lines]
            for mistake, share in mistakes_sharing(self.index, self.names[path], lines).items():
                shares[mistake] += share
        likeliest = sorted(shares, key=lambda number: (shares[number], number), reverse=True)[:MAX_CANDIDATES]
        mistakes = (read_mistake(self.index, number) for number in likeliest if shares[number] >= LEAST_SHARE)
        return sorted(filter(None, map(self._repeat_of, mistakes)), key=lambda repeat: -repeat.weight)

    def _repeat_of(self, mistake: Mistake) -> Repeat | None:
        moved = _moved_share(mistake.spots)
        matched, sites = self._editing(mistake)
        # Any large change moves a few lines, so its edits speak first.
        if moved and not (sites and matched >= UNMISTAKABLE):
            moving = self._moving(mistake)
            matched, sites = moving if moving[1] or moved >= MOSTLY_MOVED else (matched, sites)
        if not sites:
            return None
        is_in_passing = matched < UNMISTAKABLE and is_rework(sites, self._besides(sites), matched)
        if mistake.type == UNDOES_FIX and (sites[0].file_deleted or is_in_passing):
            return None
        ours, theirs = ([site.spot for site in self.sites], mistake.spots)
        exact = sorted((s.removed, s.added) for s in ours) == sorted((s.removed, s.added) for s in theirs)
        return Repeat(mistake, sites[0].spot.path, sites[0].line, matched, exact)

    def _moving(self, mistake: Mistake) -> tuple[float, list[Site]]:
        """The same lines end up next to each other, whichever of them the diff calls moved."""
        paths = {spot.path for spot in mistake.spots}
        sites = [site for site in self.sites if paths.intersection(self.names[site.spot.path].values())]
        theirs = _new_neighbours(mistake.spots)
        shared = theirs & _new_neighbours([site.spot for site in sites])
        involved = [site for site in sites if shared & _new_neighbours([site.spot])]
        ours = _new_neighbours([site.spot for site in involved])
        enough = max(min(2, len(theirs)), COVERAGE * len(theirs), PURITY * len(ours))
        return len(shared), involved if len(shared) >= enough else []

    def _editing(self, mistake: Mistake) -> tuple[float, list[Site]]:
        matches = list(map(self._match, mistake.spots))
        edits = {site: spot for match in matches for site, spot in match.edits.items()}
        if not edits:
            return 0, []
        # Git may cut the same change into other hunks, so the lines are counted together.
        removed, added = net(*(match.spot for match in matches))
        taken, brought = net(*edits.values())
        # A line that leaves one place and turns up in another has only moved.
        gone, come = (removed & taken) - self._moved, (added & brought) - self._moved
        matched, wanted = weight((removed & taken) | (added & brought)), weight(removed | added)
        if gone and come and matched >= PART * wanted and len(edits) == len(self.sites):
            # Putting old lines back, and nothing else, is no accident even if the fix's other files stay as they are.
            files = {match.spot.path for match in matches if match.edits}
            wanted = weight(set().union(*net(*(match.spot for match in matches if match.spot.path in files))))
        if matched < COVERAGE * wanted or weight(gone | come) <= 0.5 * matched:
            return 0, []
        if gone and come:
            is_meant = _in_place(matches) or weight(gone | come) >= 3
        elif come:
            is_meant = (_in_place(matches) and weight(come) >= PURITY * weight(brought)) or weight(come) >= 3
        else:
            is_meant = self._only_takes_out(matches, edits, gone)
        return matched, list(edits) if is_meant else []

    def _only_takes_out(self, matches: list[Match], edits: dict[Site, Spot], gone: set[int]) -> bool:
        """Whether the removal of these lines is the point of the edits, and not a part of something else."""
        pairs = [(match.spot, spot) for match in matches for spot in match.edits.values()]
        if all(_takes_surroundings(known, ours) for known, ours in pairs):
            return False
        # Only the start of a very large mistake is kept, so the rest of its lines would pass for other work.
        if sum(len(match.spot.removed) for match in matches) >= MAX_MISTAKE_LINES // 2:
            return any(known.before[:1] == ours.before[:1] for known, ours in pairs)
        sites = [site.apart_from_retouches(gone) for site in edits]
        taken = net(*(edits.get(site, site.spot) for site in sites))[0]
        is_alone = weight(gone) >= PURITY * weight(taken) and (_in_place(matches) or weight(gone) >= 1)
        return is_alone and not goes_for_a_reason(sites, self._besides(list(edits)))

    def _match(self, spot: Spot) -> Match:
        theirs = {*spot.removed, *spot.added, *(wrap[0] for wrap in spot.wraps)}
        ours = {site: _wrapped_like(site, theirs) for site in self._sites_in(spot.path)}
        spot = _joined(spot, {line for own in ours.values() for line in (*own.removed, *own.added)})
        return Match(spot, {site: own for site, own in ours.items() if _overlaps(spot, own)})

    def _sites_in(self, path: str) -> list[Site]:
        return [site for ours, names in self.names.items() if path in names.values() for site in self.by_path[ours]]

    def _besides(self, sites: list[Site]) -> list[Site]:
        return [site for site in self.sites if site not in sites]

    @cached_property
    def _moved(self) -> set[int]:
        nets = [net(site.spot) for site in self.sites]
        gone, come = (set().union(*(one[side] for one in nets)) for side in (0, 1))
        return {line for line in gone & come if is_distinctive(line)}


def _moved_share(spots: list[Spot]) -> float:
    """Of a change's lines, those that it both removes and adds."""
    removed, added = {line for spot in spots for line in spot.removed}, {line for spot in spots for line in spot.added}
    return weight(removed & added) / (weight(removed | added) or 1)


def _new_neighbours(spots: list[Spot]) -> set[tuple[int, int]]:
    old = {pair for spot in spots for pair in pairwise(spot.before[:1] + spot.removed + spot.after[:1])}
    return {pair for spot in spots for pair in pairwise(spot.before[:1] + spot.added + spot.after[:1])} - old


def _overlaps(known: Spot, ours: Spot) -> bool:
    if {*known.removed, *known.added}.isdisjoint(ours.removed + ours.added):
        return False
    (gone, come), (our_gone, our_come) = net(known), net(ours)
    shared = (gone & our_gone) | (come & our_come)
    return bool(shared) and (weight(shared) >= 1 or shared == gone | come or _anchored(known, ours))


def _in_place(matches: list[Match]) -> bool:
    return any(_anchored(match.spot, spot) for match in matches for spot in match.edits.values())


def _takes_surroundings(known: Spot, ours: Spot) -> bool:
    """The lines on both sides go too, as when a short function is deleted."""
    neighbours = {*known.before[:1], *known.after[:1]}
    return len(neighbours) == 2 and not ours.added and neighbours <= set(ours.removed) - set(known.removed)


def _anchored(known: Spot, ours: Spot) -> bool:
    """The same lines stand next to both."""
    if not (known.before or known.after):
        return not (ours.before or ours.after)
    around, ours_around = {*known.before, *known.after}, {*ours.before, *ours.after, *ours.removed}
    return weight(around & ours_around) >= min(1, weight(around))


def _wrapped_like(site: Site, theirs: set[int]) -> Spot:
    whole = site.statement
    return whole if whole and theirs.issuperset(whole.removed + whole.added) else _joined(site.spot, theirs)


def _joined(spot: Spot, wanted: set[int]) -> Spot:
    wraps = [wrap for wrap in spot.wraps if wrap[0] in wanted]
    return spot._replace(removed=joined(spot.removed, wraps), added=joined(spot.added, wraps)) if wraps else spot
