"""Following lines back through one diff: past the edits above them, through their own, and through moves."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from gitevolve.recall.why.alignment import Descent, align_lines, has_words, split_tokens, weigh_tokens
from gitevolve.recall.why.file_history import Hunk

# To move or indent this few lines is a change of behaviour. More are a reorganisation.
SMALL_EDIT = 5
# Unlike lines that take each other's place are one line rewritten, up to this many.
MAX_REPLACED = 3
# In characters, as for `git blame -C`: how much code must be alike to count as moved. Less will do for a short hunk.
MOVED_WEIGHT = 40
SHORT_MOVED_WEIGHT = 20
# A whole line that stays in its file needs less.
MIN_MOVED_LINE_WEIGHT = 8
MIN_MOVED_SHARE = 0.75
NEIGHBOURS = 2
MAX_CANDIDATES = 5
SHINGLE_TOKENS = 4
# A run of tokens that is in more removals than this says nothing of any.
MAX_HOLDERS = 50


class Effect(StrEnum):
    """What a commit did to a line."""

    ADDED = "added"
    # It reverted the commit that had removed it.
    RESTORED = "restored"
    CHANGED = "changed"
    MOVED = "moved"
    # It took out lines from between two others.
    CUT = "cut"


class Source(NamedTuple):
    """What a line was before a diff."""

    path: str
    lines: list[int]
    # None if it was left alone, reformatted, or moved with all that is around it.
    effect: Effect | None


class Removal(NamedTuple):
    """Lines that a diff took out of a file, perhaps to put them elsewhere."""

    path: str
    hunk: Hunk


class Pool:
    """The removals of one diff, indexed when they are first searched."""

    def __init__(self, removals: Sequence[Removal]) -> None:
        self._removals = removals

    def rank(self, lines: list[str], own: Hunk) -> list[Removal]:
        """Return the few removals that have most in common with some lines of the hunk `own`, without that hunk."""
        overlaps: Counter[int] = Counter()
        for shingle in _list_shingles(lines):
            overlaps.update(self._holders.get(shingle, [])[:MAX_HOLDERS])
        # A long run may have been gathered from many places.
        count = MAX_CANDIDATES + len(lines) // 10
        best = sorted(overlaps, key=lambda number: (-overlaps[number], number))[:count]
        return [self._removals[number] for number in best if self._removals[number].hunk is not own]

    @cached_property
    def lone_lines(self) -> dict[str, int]:
        """The old number of each line that is removed once and added once, by its text without indentation."""
        removed = defaultdict(list)
        added: Counter[str] = Counter()
        for _, hunk in self._removals:
            added.update(text.strip() for text in hunk.added)
            for number, text in enumerate(hunk.removed, hunk.old_start):
                removed[text.strip()].append(number)
        return {text: numbers[0] for text, numbers in removed.items() if len(numbers) == added[text] == 1}

    @cached_property
    def _holders(self) -> dict[tuple[str, ...], list[int]]:
        holders = defaultdict(list)
        for number, removal in enumerate(self._removals):
            for shingle in _list_shingles(removal.hunk.removed):
                holders[shingle].append(number)
        return holders


class NewLines(NamedTuple):
    """Some of the lines that a hunk adds, for which no source is known yet."""

    hunk: Hunk
    numbers: list[int]


class Followed(NamedTuple):
    sources: dict[int, Source]
    new: list[NewLines]


def follow_lines(old_path: str, hunks: list[Hunk], lines: Iterable[int]) -> Followed:
    """Return what some lines of a file were before these hunks."""
    starts = [hunk.new_start for hunk in hunks]
    sources = {}
    inside = defaultdict(list)
    for line in lines:
        number = bisect_right(starts, line) - 1
        if number < 0:
            sources[line] = Source(old_path, [line], None)
            continue
        hunk = hunks[number]
        distance = line - hunk.new_start - len(hunk.added)
        if distance < 0:
            inside[number].append(line)
        else:
            sources[line] = Source(old_path, [hunk.old_start + len(hunk.removed) + distance], None)

    pool = Pool([Removal(old_path, hunk) for hunk in hunks])
    new = []
    for number, own_lines in inside.items():
        sources.update(_follow_edit(old_path, pool, hunks[number], own_lines))
        unexplained = [line for line in own_lines if line not in sources]
        if unexplained:
            new.append(NewLines(hunks[number], unexplained))
    return Followed(sources, new)


def find_cuts(hunks: list[Hunk], lines: Collection[int]) -> list[int]:
    """Return those of the lines below which code was taken out for good, with another of the lines after it."""
    cuts = []
    for hunk in hunks:
        if len(hunk.removed) <= len(hunk.added) or any(map(has_words, hunk.added)):
            continue
        end = hunk.new_start + len(hunk.added)
        above = [line for line in range(hunk.new_start - NEIGHBOURS - 1, hunk.new_start) if line in lines]
        below = [line for line in range(end, end + NEIGHBOURS + 1) if line in lines]
        if above and below and any(map(has_words, hunk.removed)):
            cuts.append(above[-1])
    return cuts


def find_moved(hunk: Hunk, lines: Collection[int], pool: Pool) -> dict[int, Source]:
    """Return the sources of those of a hunk's new lines that were moved here from one of the removals."""
    first = max(min(lines) - hunk.new_start - NEIGHBOURS, 0)
    window = hunk.added[first : max(lines) - hunk.new_start + NEIGHBOURS + 1]
    needed = SHORT_MOVED_WEIGHT if len(hunk.added) <= SMALL_EDIT else MOVED_WEIGHT
    best: dict[int, tuple[float, Source]] = {}
    for removal in pool.rank(window, hunk):
        descents = align_lines(removal.hunk.removed, window, range(len(window)))
        for position, descent in descents.items():
            line = hunk.new_start + first + position
            evidence = _weigh_evidence(descents, position)
            if line not in lines or evidence < needed:
                continue
            if line not in best or evidence > best[line][0]:
                best[line] = (evidence, _make_moved_source(removal, descent, hunk))
    return {line: source for line, (_, source) in best.items()}


def _follow_edit(path: str, pool: Pool, hunk: Hunk, lines: list[int]) -> dict[int, Source]:
    """Return the sources of lines that a hunk adds. An equal line anywhere in the file beats a like one in place."""
    positions = {line - hunk.new_start for line in lines}
    in_place = {}
    for position, descent in align_lines(hunk.removed, hunk.added, positions).items():
        old_lines = [hunk.old_start + source for source in descent.sources]
        in_place[hunk.new_start + position] = Source(path, old_lines, _judge_effect(hunk, position, descent))

    doubtful = {line for line in lines if line not in in_place or in_place[line].effect == Effect.CHANGED}
    if not doubtful:
        return in_place
    moved = _find_equal_lines(path, pool, hunk, doubtful)
    for line, source in find_moved(hunk, doubtful, pool).items():
        if source.effect != Effect.CHANGED or (line not in in_place and line not in moved):
            moved[line] = source

    sources = in_place | moved
    if len(hunk.removed) == len(hunk.added) <= MAX_REPLACED:
        for line in doubtful - sources.keys():
            sources[line] = Source(path, [hunk.old_start + line - hunk.new_start], Effect.CHANGED)
    return sources


def _judge_effect(hunk: Hunk, position: int, descent: Descent) -> Effect | None:
    if descent.is_changed:
        return Effect.CHANGED
    old = hunk.removed[descent.sources[0]]
    new = hunk.added[position]
    # Git reports a mere change of indentation only where that has a meaning.
    is_indented = old.strip() == new.strip() and old.rstrip() != new.rstrip()
    if is_indented and len(hunk.removed) <= SMALL_EDIT:
        return Effect.MOVED
    return None


def _find_equal_lines(path: str, pool: Pool, hunk: Hunk, lines: Collection[int]) -> dict[int, Source]:
    """Return the sources of lines that a file's diff removes once and adds once."""
    effect = Effect.MOVED if len(hunk.added) <= SMALL_EDIT else None
    sources = {}
    for line in lines:
        text = hunk.added[line - hunk.new_start].strip()
        is_distinctive = weigh_tokens(split_tokens(text)) >= MIN_MOVED_LINE_WEIGHT
        if is_distinctive and text in pool.lone_lines:
            sources[line] = Source(path, [pool.lone_lines[text]], effect)
    return sources


def _list_shingles(lines: list[str]) -> set[tuple[str, ...]]:
    """Return every run of a few tokens in some lines."""
    tokens = []
    for line in lines:
        tokens += split_tokens(line)
    return set(zip(*(tokens[start:] for start in range(SHINGLE_TOKENS)), strict=False))


def _weigh_evidence(descents: dict[int, Descent], position: int) -> float:
    """Return how much of the code around a line came along with it. A line that was changed counts half."""
    origin = descents[position].sources[0]
    evidence = 0.0
    for nearby in range(position - NEIGHBOURS, position + NEIGHBOURS + 1):
        descent = descents.get(nearby)
        if not descent or descent.share < MIN_MOVED_SHARE or abs(descent.sources[0] - origin) > 3 * NEIGHBOURS:
            continue
        evidence += descent.weight / 2 if descent.is_changed else descent.weight
    return evidence


def _make_moved_source(removal: Removal, descent: Descent, hunk: Hunk) -> Source:
    effect = None
    if descent.is_changed:
        effect = Effect.CHANGED
    elif len(hunk.added) <= SMALL_EDIT:
        effect = Effect.MOVED
    return Source(removal.path, [removal.hunk.old_start + source for source in descent.sources], effect)
