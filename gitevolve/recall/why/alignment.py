"""Which old lines became which new ones. Tokens are compared, so layout, wrapping and quote style do not count."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

# Formatters add and drop quotes, braces, commas, semicolons and backslashes.
TOKEN = re.compile(r"""\w+|[^\w\s'"`{},;\\]""")
WORD = re.compile(r"\w")
MAX_LINE_LENGTH = 1_000
# Longer runs are first cut at the lines that they have in common.
MAX_UNCUT_LINES = 60
# In characters: equal lines that weigh less could be equal by chance.
MIN_ANCHOR_WEIGHT = 20
# Comparing tokens takes quadratic time at worst.
MAX_TOKENS = 8_000
# A line descends from an old one if this share of it was there before, or this share of the old one is left.
MIN_NEW_SHARE = 0.5
MIN_OLD_SHARE = 0.7

Tokens = list[str]


class Descent(NamedTuple):
    """Where a new line comes from."""

    # Positions among the old lines.
    sources: list[int]
    is_changed: bool
    # How many of its characters were there before, and what share of it they are.
    weight: int
    share: float


def split_tokens(line: str) -> Tokens:
    return TOKEN.findall(line, 0, MAX_LINE_LENGTH)


def has_words(line: str) -> bool:
    """Return False for a line that is blank or mere punctuation."""
    return bool(WORD.search(line))


def weigh_tokens(tokens: Tokens) -> int:
    return sum(map(len, tokens))


def align_lines(old_lines: Sequence[str], new_lines: Sequence[str], wanted: Collection[int]) -> dict[int, Descent]:
    """Return the descent of each wanted new line that has one. Lines are named by their positions."""
    if not old_lines:
        return {}
    old = list(map(split_tokens, old_lines))
    new = list(map(split_tokens, new_lines))
    descents = {}
    old_start = 0
    new_start = 0
    for old_anchor, new_anchor, length in _find_anchors(old, new):
        old_gap = range(old_start, old_anchor)
        new_gap = range(new_start, new_anchor)
        if any(position in wanted for position in new_gap):
            descents.update(_align_tokens(old, old_gap, new, new_gap))
        for step in range(length):
            weight = weigh_tokens(new[new_anchor + step])
            descents[new_anchor + step] = Descent([old_anchor + step], is_changed=False, weight=weight, share=1)
        old_start = old_anchor + length
        new_start = new_anchor + length
    return {position: descent for position, descent in descents.items() if position in wanted}


def _find_anchors(old: list[Tokens], new: list[Tokens]) -> list[tuple[int, int, int]]:
    """Return each run of equal lines as its two starts and its length. The last is an empty one at the end."""
    anchors = []
    if max(len(old), len(new)) > MAX_UNCUT_LINES:
        matcher = SequenceMatcher(None, list(map(tuple, old)), list(map(tuple, new)))
        for old_start, new_start, length in matcher.get_matching_blocks():
            weight = sum(map(weigh_tokens, new[new_start : new_start + length]))
            if weight >= MIN_ANCHOR_WEIGHT:
                anchors.append((old_start, new_start, length))
    return [*anchors, (len(old), len(new), 0)]


def _align_tokens(old: list[Tokens], old_gap: range, new: list[Tokens], new_gap: range) -> dict[int, Descent]:
    old_tokens, old_owners = _flatten(old, old_gap)
    new_tokens, new_owners = _flatten(new, new_gap)
    if old_tokens == new_tokens:
        operations: Sequence[tuple[str, int, int, int, int]] = [("equal", 0, len(old_tokens), 0, len(new_tokens))]
    elif max(len(old_tokens), len(new_tokens)) > MAX_TOKENS:
        return {}
    else:
        operations = SequenceMatcher(None, old_tokens, new_tokens).get_opcodes()

    # For each new line, how many characters it has from each old line.
    inherited: dict[int, Counter[int]] = defaultdict(Counter)
    changed = set()
    for operation, old_start, old_end, new_start, new_end in operations:
        if operation == "equal":
            for old_place, new_place in zip(range(old_start, old_end), range(new_start, new_end), strict=True):
                inherited[new_owners[new_place]][old_owners[old_place]] += len(new_tokens[new_place])
        elif operation != "delete":
            changed.update(new_owners[new_start:new_end])
        # Deleted tokens change the line that has the rest of theirs.
        elif old_start > 0 and old_owners[old_start - 1] == old_owners[old_start]:
            changed.add(new_owners[new_start - 1])
        elif old_end < len(old_owners) and old_owners[old_end] == old_owners[old_end - 1]:
            changed.add(new_owners[new_start])

    descents = {}
    for position, weights in inherited.items():
        descent = _judge_descent(weights, old, new[position], is_changed=position in changed)
        if descent:
            descents[position] = descent
    return descents


def _flatten(lines: list[Tokens], positions: range) -> tuple[Tokens, list[int]]:
    """Return the tokens of some lines, and for each token the position of its line."""
    tokens = []
    owners = []
    for position in positions:
        tokens += lines[position]
        owners += [position] * len(lines[position])
    return tokens, owners


def _judge_descent(weights: Counter[int], old: list[Tokens], line: Tokens, is_changed: bool) -> Descent | None:
    """Return a line's descent, given what it has from each old line. None if that is too little to mean anything."""
    wordy = [source for source, _ in weights.most_common() if has_words("".join(old[source]))]
    if not wordy:
        return None
    survivors = [source for source in wordy if weights[source] >= MIN_OLD_SHARE * weigh_tokens(old[source])]
    sources = sorted({wordy[0], *survivors})
    weight = weights.total()
    share = weight / weigh_tokens(line)
    if share < MIN_NEW_SHARE and not survivors:
        return None
    return Descent(sources, is_changed, weight, share)
