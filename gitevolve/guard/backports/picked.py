"""Which commits of one line of history another line has picked."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence, Set

from gitevolve.guard.backports.patches import Patch
from gitevolve.guard.backports.pick_names import Catalogue, find_picked_ids, find_title, have_same_body

# The share of a commit's lines that another must have to hold it, and of its context to be in the same place.
SAME_LINES = 0.7
SAME_PLACE = 0.5
# An original is worth comparing with a pick that has this share of its lines.
SOME_LINES = SAME_LINES / 2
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
    """The possible originals, indexed by their names and by their lines."""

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
        originals = self._find_named(pick)
        if not originals:
            originals = self._find_likeliest(pick, sharing_lines)
        return originals + _find_squashed(pick, originals, sharing_lines)

    def _find_named(self, pick: Patch) -> list[Patch]:
        """Return the originals that a pick's message names: by their ids or, failing that, by their pull requests."""
        picked_ids = find_picked_ids(pick.commit.message)
        by_id = self._catalogue.find_ids(picked_ids)
        if by_id:
            return self._list_patches(by_id)
        requested = self._list_patches(self._catalogue.find_requested(pick.commit))
        return [original for original in requested if _change_same_file(pick, original)]

    def _find_likeliest(self, pick: Patch, sharing_lines: list[Patch]) -> list[Patch]:
        """Return at most one original, since the same lines or title may belong to two fixes."""
        alike = self._list_patches(self._catalogue.find_alike(pick.commit))
        candidates = alike + sharing_lines
        possible = [original for original in candidates if _may_be_copy(pick, original)]
        if not possible:
            return []
        likeliest = max(possible, key=lambda original: _measure_likeness(pick, original))
        return [likeliest]

    def _find_sharing_lines(self, pick: Patch) -> list[Patch]:
        """Return the originals of whose lines the pick has a fair share."""
        shared_counts: Counter[str] = Counter()
        for line in pick.added | pick.removed:
            writers = self._by_line.get(line, [])
            if len(writers) <= MAX_WRITERS:
                shared_counts.update(writers)

        sharing = []
        for sha in sorted(shared_counts):
            original = self._patches[sha]
            own_lines = original.added or original.removed
            if shared_counts[sha] >= SOME_LINES * len(own_lines):
                sharing.append(original)
        return sharing

    def _list_patches(self, shas: Iterable[str]) -> list[Patch]:
        return [self._patches[sha] for sha in shas]


def _find_squashed(pick: Patch, originals: list[Patch], candidates: list[Patch]) -> list[Patch]:
    """Return the candidates that are in those of a pick's lines which its originals do not account for."""
    added = set(pick.added)
    removed = set(pick.removed)
    for original in originals:
        added -= original.added
        removed -= original.removed

    squashed = []
    for candidate in candidates:
        if _holds(added, removed, candidate) and _is_same_place(pick, candidate):
            squashed.append(candidate)
    return squashed


def _may_be_copy(pick: Patch, original: Patch) -> bool:
    """Tell whether two signs agree, out of the message, the authorship, the lines and their place."""
    title = find_title(original.commit.message)
    has_same_title = title == find_title(pick.commit.message)
    has_same_lines = _holds(pick.added, pick.removed, original)
    has_same_words = _measure_share(original.new_words, pick.new_words) >= SAME_WORDS
    has_same_file = _change_same_file(pick, original)
    has_same_authorship = _have_same_authorship(pick, original)

    # A long title needs little to bear it out.
    if has_same_title and len(title) >= DISTINCT_TITLE_LENGTH:
        return has_same_file or has_same_authorship
    if not has_same_file:
        return False

    # A short title needs the code to agree.
    if has_same_title:
        return has_same_lines or has_same_words or _is_same_place(pick, original)

    # The pick was given a new title.
    shares_context = not pick.context.isdisjoint(original.context)
    if has_same_authorship and has_same_words and shares_context:
        return True
    if has_same_lines and _is_same_place(pick, original):
        return True
    return have_same_body(pick.commit, original.commit)


def _measure_likeness(pick: Patch, original: Patch) -> float:
    """Return a score from 0 to 5: up to a point each for the context, the lines both ways, the title and the author."""
    pick_lines = pick.added | pick.removed
    original_lines = original.added | original.removed
    likeness = _measure_share(original.context, pick.context)
    likeness += _measure_share(original_lines, pick_lines)
    likeness += _measure_share(pick_lines, original_lines)
    if find_title(pick.commit.message) == find_title(original.commit.message):
        likeness += 1
    if _have_same_authorship(pick, original):
        likeness += 1
    return likeness


def _holds(added: Set[int], removed: Set[int], original: Patch) -> bool:
    """Tell whether these lines include most of those that a commit adds or, if it adds none, removes."""
    if original.added:
        return _measure_share(original.added, added) >= SAME_LINES
    return _measure_share(original.removed, removed) >= SAME_LINES


def _is_same_place(pick: Patch, original: Patch) -> bool:
    """Tell whether most of the lines around the original's edits are in or around the pick's."""
    if not original.context:
        return _share_file_name(pick, original)
    if not _change_same_file(pick, original):
        return False
    around = pick.context | pick.added | pick.removed
    return _measure_share(original.context, around) > SAME_PLACE


def _change_same_file(pick: Patch, original: Patch) -> bool:
    """Tell whether two commits change the same file, be it under another name."""
    if _share_file_name(pick, original):
        return True
    if not _holds(pick.added, pick.removed, original):
        return False
    return _measure_share(original.context, pick.context) > SAME_PLACE


def _share_file_name(pick: Patch, original: Patch) -> bool:
    return not pick.file_names.isdisjoint(original.file_names)


def _have_same_authorship(pick: Patch, original: Patch) -> bool:
    """Tell whether the author and the author's date are the same, as `git cherry-pick` leaves them."""
    if pick.commit.author != original.commit.author:
        return False
    return pick.commit.author_time == original.commit.author_time


def _measure_share(wanted: Set[object], found: Set[object]) -> float:
    """Return the share of `wanted` that is in `found`, or 0 if nothing is wanted."""
    if not wanted:
        return 0
    return len(wanted & found) / len(wanted)
