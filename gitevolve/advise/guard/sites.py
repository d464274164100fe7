"""The edits of a change under inspection, and the reasons for which one may take back a fix's lines innocently."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property

from gitevolve.classify.fingerprints import Spot, fingerprints, is_distinctive, statement_spot
from gitevolve.git.change import Edit

COMMON_LINE_WEIGHT = 0.4
NEAR_LINES = 12
REWORK_LINES = 40
# A name that this many other edits drop as well is being renamed or retired.
SWEEP_EDITS = 4
# In a longer edit, lines that look alike are no sign that one is the other's new form.
MAX_RETOUCHED_LINES = 8
IMPORTS = ("#include", "import ", "from ", "use ", "using ", "require ")
KEYWORDS = frozenset(("return", "else", "for", "while", "not", "and", "None", "NULL", "null", "nil", "self", "this"))


class Site:
    def __init__(self, spot: Spot, edit: Edit, file_deleted: bool) -> None:
        self.spot, self.edit, self.file_deleted = spot, edit, file_deleted
        self.statement = statement_spot(spot, edit)

    @property
    def lines(self) -> list[int]:
        """Under any wrapping."""
        whole = self.statement.removed + self.statement.added if self.statement else []
        return [*self.spot.removed, *self.spot.added, *(wrap[0] for wrap in self.spot.wraps), *whole]

    def apart_from_retouches(self, gone: set[int]) -> "Site":
        """Without the neighbours of the `gone` lines that were only edited, which git puts in the same hunk."""
        path = self.spot.path
        removed = self._other_than(self.edit.removed, set(self.spot.added))
        added = self._other_than(self.edit.added, set(self.spot.removed))
        before = list(removed)
        for old in before if len(removed + added) <= MAX_RETOUCHED_LINES else []:
            words = _words([old]) if gone.isdisjoint(fingerprints([old], path)) else set()
            if new := next((line for line in added if len(words & _words([line])) >= 0.7 * len(words) > 0), None):
                removed.remove(old)
                added.remove(new)
        if removed == before:
            return self
        spot = self.spot._replace(removed=fingerprints(removed, path), added=fingerprints(added, path))
        return Site(spot, self.edit._replace(removed=removed, added=added), self.file_deleted)

    @cached_property
    def old_words(self) -> set[str]:
        """Of the lines that really go, not of those that are only reformatted."""
        return _words(self._other_than(self.edit.removed, set(self.spot.added)))

    @cached_property
    def new_words(self) -> set[str]:
        return _words(self._other_than(self.edit.added, set(self.spot.removed)))

    @property
    def line(self) -> int:
        """An edit that also reformats may begin well above the line that matters."""
        old = iter(self.spot.removed)
        for number, line in enumerate(self.edit.added, self.edit.new_line):
            if any(found != next(old, None) for found in fingerprints([line], self.spot.path)):
                return number
        return max(self.edit.new_line + max(len(self.edit.added) - 1, 0), 1)

    def is_within(self, lines: int, other: "Site") -> bool:
        return self.spot.path == other.spot.path and abs(self.edit.old_line - other.edit.old_line) <= lines

    def _other_than(self, lines: list[str], kept: set[int]) -> list[str]:
        return [line for line in lines if not kept.issuperset(fingerprints([line], self.spot.path))]


def net(*spots: Spot) -> tuple[set[int], set[int]]:
    """The lines that there are fewer of afterwards, and those that there are more of."""
    removed = Counter(line for spot in spots for line in spot.removed)
    added = Counter(line for spot in spots for line in spot.added)
    return set(removed - added), set(added - removed)


def weight(lines: Iterable[int]) -> float:
    return sum(1 if is_distinctive(line) else COMMON_LINE_WEIGHT for line in lines)


def is_rework(sites: list[Site], others: list[Site], matched: float) -> bool:
    """The code around them is being taken apart, or a name in them is leaving many places at once."""
    around = [other for other in others if any(other.is_within(REWORK_LINES, site) for site in sites)]
    if weight(net(*(site.spot for site in sites + around))[0]) > 3 * matched + 8:
        return True
    dropped = set().union(*(site.old_words - site.new_words for site in sites))
    also_dropped = Counter(word for other in others for word in dropped & (other.old_words - other.new_words))
    in_sight = _in_sight(sites + others) if also_dropped else set()
    replaced = dropped if all(site.spot.added for site in sites) else dropped - in_sight
    return any(also_dropped[word] >= SWEEP_EDITS for word in replaced)


def goes_for_a_reason(sites: list[Site], others: list[Site]) -> bool:
    """Of removed lines: they were rewritten, here or elsewhere, or what they served is leaving the code."""
    words, first = set().union(*(site.old_words for site in sites)), sites[0]
    if len(words & set().union(*(site.new_words for site in sites))) >= 0.3 * len(words) > 0:
        return True
    for other in others:
        if len(words & other.new_words) >= max(2, (0.5 if other.is_within(NEAR_LINES, first) else 0.7) * len(words)):
            return True
    if all(line.lstrip().startswith(IMPORTS) for site in sites for line in site.edit.removed if line.strip()):
        in_file = [other for other in others if other.spot.path == first.spot.path and other.spot.removed]
        return bool(in_file) or any(set(first.spot.removed) & set(other.spot.removed) for other in others)
    leaving = words & set().union(*(site.old_words for site in others))
    return any(len(word) >= 6 for word in leaving - _in_sight(sites + others))


def _in_sight(sites: list[Site]) -> set[str]:
    edits = (site.edit for site in sites)
    return _words(line for edit in edits for line in (*edit.before, *edit.added, *edit.after, edit.heading))


def _words(lines: Iterable[str]) -> set[str]:
    return set(re.findall(r"[^\W\d]\w{2,}", "\n".join(lines))) - KEYWORDS
