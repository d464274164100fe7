"""Which commits of one line of history another line has picked."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence, Set

from gitevolve.guard.backports.names import Catalogue, find_picked_ids, find_title, have_same_body
from gitevolve.guard.backports.patches import Patch

# The share of a commit's lines that another must have to hold it, and of its context to be in the same place.
SAME_LINES = 0.7
SAME_PLACE = 0.5
# The share of its new words that a pick keeps through a conflict.
SAME_WORDS = 0.5
# A shorter title, such as "Fix a crash on exit", is written more than once.
DISTINCT_TITLE_LENGTH = 30
# A line that more commits than this write, such as `return None`, points to none of them.
MAX_WRITERS = 50


def match_copies(picks: Iterable[Patch], originals: Sequence[Patch]) -> dict[str, list[str]]:
    """Return the picks that carry each original. An original that none carries is left out."""
    matcher = _Matcher(originals)
    copies: dict[str, list[str]] = {}
    for pick in picks:
        for original in matcher.find_originals(pick):
            copies.setdefault(original.sha, []).append(pick.sha)
    return copies


class _Matcher:
    def __init__(self, originals: Sequence[Patch]) -> None:
        self._patches = {patch.sha: patch for patch in originals}
        self._catalogue = Catalogue(patch.commit for patch in originals)
        self._by_line: dict[int, list[str]] = defaultdict(list)
        for patch in originals:
            for line in patch.added or patch.removed:
                self._by_line[line].append(patch.sha)

    def find_originals(self, pick: Patch) -> list[Patch]:
        """Return the commit that a pick was made from, and any others that were squashed into it."""
        sharing_lines = self._find_sharing_lines(pick)
        originals = self._find_named(pick) or self._find_likeliest(pick, sharing_lines)
        added = pick.added.difference(*(original.added for original in originals))
        removed = pick.removed.difference(*(original.removed for original in originals))
        squashed = [other for other in sharing_lines if _holds(added, removed, other) and _is_same_place(pick, other)]
        return originals + squashed

    def _find_named(self, pick: Patch) -> list[Patch]:
        by_id = self._catalogue.find_ids(find_picked_ids(pick.commit.message))
        if by_id:
            return [self._patches[sha] for sha in by_id]
        requested = [self._patches[sha] for sha in self._catalogue.find_requested(pick.commit)]
        return [other for other in requested if _share_ground(pick, other)]

    def _find_likeliest(self, pick: Patch, sharing_lines: list[Patch]) -> list[Patch]:
        """Return at most one original, since the same lines or title may belong to two fixes."""
        alike = [self._patches[sha] for sha in self._catalogue.find_alike(pick.commit)]
        possible = [other for other in alike + sharing_lines if _may_be_copy(pick, other)]
        if not possible:
            return []
        return [max(possible, key=lambda other: _measure_likeness(pick, other))]

    def _find_sharing_lines(self, pick: Patch) -> list[Patch]:
        counts: Counter[str] = Counter()
        for line in pick.added | pick.removed:
            writers = self._by_line.get(line, [])
            if len(writers) <= MAX_WRITERS:
                counts.update(writers)
        sharing = [self._patches[sha] for sha in sorted(counts)]
        return [other for other in sharing if counts[other.sha] >= SAME_LINES / 2 * len(other.added or other.removed)]


def _may_be_copy(pick: Patch, original: Patch) -> bool:
    """Tell whether two signs agree, out of the message, the authorship, the lines and their place."""
    title = find_title(original.commit.message)
    has_same_title = title == find_title(pick.commit.message)
    has_same_lines = _holds(pick.added, pick.removed, original)
    has_same_words = _measure_share(original.new_words, pick.new_words) >= SAME_WORDS
    if has_same_title and len(title) >= DISTINCT_TITLE_LENGTH:
        return _share_ground(pick, original) or _have_same_authorship(pick, original)
    if not _share_ground(pick, original):
        return False
    if has_same_title:
        return has_same_lines or has_same_words or _is_same_place(pick, original)
    if _have_same_authorship(pick, original) and has_same_words and pick.context & original.context:
        return True
    return (has_same_lines and _is_same_place(pick, original)) or have_same_body(pick.commit, original.commit)


def _measure_likeness(pick: Patch, original: Patch) -> float:
    likeness = _measure_share(original.context, pick.context)
    likeness += _measure_share(original.added | original.removed, pick.added | pick.removed)
    likeness += _measure_share(pick.added | pick.removed, original.added | original.removed)
    likeness += find_title(pick.commit.message) == find_title(original.commit.message)
    likeness += _have_same_authorship(pick, original)
    return likeness


def _holds(added: Set[int], removed: Set[int], original: Patch) -> bool:
    """Tell whether these lines include most of those that a commit adds or, if it adds none, removes."""
    if original.added:
        return _measure_share(original.added, added) >= SAME_LINES
    return _measure_share(original.removed, removed) >= SAME_LINES


def _is_same_place(pick: Patch, original: Patch) -> bool:
    if not original.context:
        return bool(pick.file_names & original.file_names)
    around = pick.context | pick.added | pick.removed
    return _share_ground(pick, original) and _measure_share(original.context, around) > SAME_PLACE


def _share_ground(pick: Patch, original: Patch) -> bool:
    """Tell whether two commits change the same file, be it under another name."""
    if pick.file_names & original.file_names:
        return True
    return _holds(pick.added, pick.removed, original) and _measure_share(original.context, pick.context) > SAME_PLACE


def _have_same_authorship(pick: Patch, original: Patch) -> bool:
    return (pick.commit.author, pick.commit.author_time) == (original.commit.author, original.commit.author_time)


def _measure_share(wanted: Set[object], found: Set[object]) -> float:
    return len(wanted & found) / len(wanted) if wanted else 0
