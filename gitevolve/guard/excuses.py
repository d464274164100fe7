"""The innocent reasons for which a change may take out a fix's lines.

Throughout, `edits` are the edits that take the lines out, and `others` are the change's other edits of code.
"""

from collections import Counter

from gitevolve.guard.inspected_edit import InspectedEdit, compute_net, find_words, weigh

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


def is_rework(edits: list[InspectedEdit], others: list[InspectedEdit], matched: float) -> bool:
    """Return whether the edits are a small part of wider work. `matched` is the weight of the fix's lines in them."""
    return _is_taken_apart(edits, others, matched) or _is_part_of_sweep(edits, _leave_out_tests(edits, others))


def is_removal_explained(edits: list[InspectedEdit], others: list[InspectedEdit]) -> bool:
    """Return whether the removed lines were rewritten, or what they served is leaving the code."""
    words = _collect_old_words(edits)
    if _is_rewritten_here(words, edits) or _is_rewritten_elsewhere(words, edits[0], others):
        return True
    if _removes_only_imports(edits):
        return _is_import_unneeded(edits[0], others)
    return _is_name_retired(words, edits, _leave_out_tests(edits, others))


def _leave_out_tests(edits: list[InspectedEdit], others: list[InspectedEdit]) -> list[InspectedEdit]:
    """Return the other edits that can excuse these. Whoever undoes a fix takes out its tests and their pages too."""
    return [other for other in others if other.in_test == edits[0].in_test and not other.path.endswith(".html")]


def _is_taken_apart(edits: list[InspectedEdit], others: list[InspectedEdit], matched: float) -> bool:
    """Return whether far more of the code around goes than the fix's own lines."""
    around = [edit.hashed for edit in edits]
    for other in others:
        if any(other.is_within(REWORK_DISTANCE, edit) for edit in edits):
            around.append(other.hashed)
    return weigh(compute_net(around).gone) > REWORK_FACTOR * matched + REWORK_MARGIN


def _is_part_of_sweep(edits: list[InspectedEdit], others: list[InspectedEdit]) -> bool:
    """Return whether a name that these edits drop is leaving many places at once."""
    dropped: set[str] = set()
    for edit in edits:
        dropped |= edit.old_words - edit.new_words
    edits_dropping: Counter[str] = Counter()
    for other in others:
        edits_dropping.update(dropped & (other.old_words - other.new_words))
    swept = {word for word, count in edits_dropping.items() if count >= SWEEP_EDITS}
    is_replacement = all(edit.hashed.added for edit in edits)
    if swept and not is_replacement:
        # Lines that are only deleted are excused only by a name that goes altogether.
        swept -= _find_surviving_words(edits + others)
    return bool(swept)


def _is_rewritten_here(words: set[str], edits: list[InspectedEdit]) -> bool:
    """Return whether the same edits add lines with the removed words."""
    kept: set[str] = set()
    for edit in edits:
        kept |= words & edit.new_words
    return bool(kept) and len(kept) >= REWRITE_SHARE_HERE * len(words)


def _is_rewritten_elsewhere(words: set[str], first: InspectedEdit, others: list[InspectedEdit]) -> bool:
    """Return whether another edit adds lines with the removed words. The further away, the more it takes."""
    for other in others:
        share = REWRITE_SHARE_NEAR if other.is_within(NEAR_DISTANCE, first) else REWRITE_SHARE_FAR
        kept = len(words & other.new_words)
        if kept >= MIN_REWRITE_WORDS and kept >= share * len(words):
            return True
    return False


def _removes_only_imports(edits: list[InspectedEdit]) -> bool:
    removed = [line.lstrip() for edit in edits for line in edit.text.removed]
    return all(line.startswith(IMPORTS) for line in removed if line)


def _is_import_unneeded(first: InspectedEdit, others: list[InspectedEdit]) -> bool:
    """Return whether other code leaves the import's file, or the same import leaves other files."""
    for other in others:
        if other.path == first.path and other.hashed.removed:
            return True
        if set(first.hashed.removed) & set(other.hashed.removed):
            return True
    return False


def _is_name_retired(words: set[str], edits: list[InspectedEdit], others: list[InspectedEdit]) -> bool:
    """Return whether one of the removed names leaves another place too, and is nowhere to be seen afterwards."""
    leaving = words & _collect_old_words(others)
    retired = leaving - _find_surviving_words(edits + others)
    return any(len(word) >= MIN_RETIRED_NAME_LENGTH for word in retired)


def _collect_old_words(edits: list[InspectedEdit]) -> set[str]:
    return {word for edit in edits for word in edit.old_words}


def _find_surviving_words(edits: list[InspectedEdit]) -> set[str]:
    """Return the words that the diff shows to be in the code after the change."""
    lines: list[str] = []
    for edit in edits:
        lines += [edit.text.heading, *edit.text.before, *edit.text.added, *edit.text.after]
    return find_words(lines)
