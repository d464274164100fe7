"""The innocent reasons for which a change may take out a fix's lines.

Throughout, `sites` are the edits that take the lines out, and `others` are the change's other edits of code.
"""

from collections import Counter

from gitevolve.guard.sites import Site, net, weight, words_in

# Code is being taken apart if, within this many lines, more goes than so many times the fix's lines and a margin.
REWORK_DISTANCE = 40
REWORK_FACTOR = 3
REWORK_MARGIN = 8
# A name that this many other edits drop as well is being renamed or retired.
SWEEP_EDITS = 4
# The share of the removed words that makes new lines a rewrite: in the same edit, near it, and anywhere else.
REWRITE_SHARE_HERE = 0.3
REWRITE_SHARE_NEAR = 0.5
REWRITE_SHARE_FAR = 0.7
NEAR_DISTANCE = 12
# One word in common with another edit is chance.
MIN_REWRITE_WORDS = 2
# A shorter name, such as `count`, is used for many things.
MIN_RETIRED_NAME_LENGTH = 6
IMPORTS = ("#include", "import ", "from ", "use ", "using ", "require ")


def is_rework(sites: list[Site], others: list[Site], matched: float) -> bool:
    """Says whether the edits are a small part of wider work. `matched` is the weight of the fix's lines in them."""
    return _is_taken_apart(sites, others, matched) or _is_part_of_sweep(sites, others)


def is_removal_explained(sites: list[Site], others: list[Site]) -> bool:
    """Says whether the removed lines were rewritten, or what they served is leaving the code."""
    words = _old_words(sites)
    if _is_rewritten_here(words, sites) or _is_rewritten_elsewhere(words, sites[0], others):
        return True
    if _removes_only_imports(sites):
        return _is_import_unneeded(sites[0], others)
    return _is_name_retired(words, sites, others)


def _is_taken_apart(sites: list[Site], others: list[Site], matched: float) -> bool:
    """Says whether far more of the code around goes than the fix's own lines."""
    spots = [site.spot for site in sites]
    for other in others:
        if any(other.is_within(REWORK_DISTANCE, site) for site in sites):
            spots.append(other.spot)
    return weight(net(spots).gone) > REWORK_FACTOR * matched + REWORK_MARGIN


def _is_part_of_sweep(sites: list[Site], others: list[Site]) -> bool:
    """Says whether a name that these edits drop is leaving many places at once."""
    dropped: set[str] = set()
    for site in sites:
        dropped |= site.old_words - site.new_words
    edits_dropping: Counter[str] = Counter()
    for other in others:
        edits_dropping.update(dropped & (other.old_words - other.new_words))
    swept = {word for word, count in edits_dropping.items() if count >= SWEEP_EDITS}
    is_replacement = all(site.spot.added for site in sites)
    if swept and not is_replacement:
        # Lines that are only deleted are excused only by a name that goes altogether.
        swept -= _words_still_in_sight(sites + others)
    return bool(swept)


def _is_rewritten_here(words: set[str], sites: list[Site]) -> bool:
    """Says whether the same edits add lines with the removed words."""
    kept: set[str] = set()
    for site in sites:
        kept |= words & site.new_words
    return bool(kept) and len(kept) >= REWRITE_SHARE_HERE * len(words)


def _is_rewritten_elsewhere(words: set[str], first: Site, others: list[Site]) -> bool:
    """Says whether another edit adds lines with the removed words. The further away, the more it takes."""
    for other in others:
        share = REWRITE_SHARE_NEAR if other.is_within(NEAR_DISTANCE, first) else REWRITE_SHARE_FAR
        kept = len(words & other.new_words)
        if kept >= MIN_REWRITE_WORDS and kept >= share * len(words):
            return True
    return False


def _removes_only_imports(sites: list[Site]) -> bool:
    removed = [line.lstrip() for site in sites for line in site.edit.removed]
    return all(line.startswith(IMPORTS) for line in removed if line)


def _is_import_unneeded(first: Site, others: list[Site]) -> bool:
    """Says whether other code leaves the import's file, or the same import leaves other files."""
    for other in others:
        if other.spot.path == first.spot.path and other.spot.removed:
            return True
        if set(first.spot.removed) & set(other.spot.removed):
            return True
    return False


def _is_name_retired(words: set[str], sites: list[Site], others: list[Site]) -> bool:
    """Says whether one of the removed names leaves another place too, and is nowhere to be seen afterwards."""
    leaving = words & _old_words(others)
    retired = leaving - _words_still_in_sight(sites + others)
    return any(len(word) >= MIN_RETIRED_NAME_LENGTH for word in retired)


def _old_words(sites: list[Site]) -> set[str]:
    return {word for site in sites for word in site.old_words}


def _words_still_in_sight(sites: list[Site]) -> set[str]:
    """Returns the words that the diff shows to be in the code after the change."""
    lines: list[str] = []
    for site in sites:
        lines += [site.edit.heading, *site.edit.before, *site.edit.added, *site.edit.after]
    return words_in(lines)
