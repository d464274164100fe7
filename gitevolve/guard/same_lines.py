"""Finding a precedent by its lines: the change removes and adds the lines that going back on it would.

Throughout, a `known` edit is the precedent's, and an `own` edit is the change's.
"""

from typing import NamedTuple

from gitevolve.guard.excuses import is_removal_explained
from gitevolve.guard.inspected_edit import Finding, InspectedEdit, Net, compute_net, list_lines, weigh
from gitevolve.syntax.fingerprints import HashedEdit, join_wrapped

# The share of a precedent's lines that must be there again.
COVERAGE = 0.75
# The share of a precedent that some of its files must hold, to count without the others.
PART = 0.3
# More than this share of the shared lines must really go or come, and not just move.
UNMOVED_SHARE = 0.5
# The share of the edits that must be the precedent's, where it only adds lines or only removes them.
PURITY = 0.6
# This weight of new lines is known again anywhere in the file. Less counts only in the same place.
TELLING_WEIGHT = 3
# One distinctive line, or three common ones. Less could be anywhere.
DISTINCT_WEIGHT = 1


class Match(NamedTuple):
    """A known edit, and the change's edits that share its lines. Each side is wrapped as the other has it."""

    known: HashedEdit
    own: dict[InspectedEdit, HashedEdit]


def match_edit(known: HashedEdit, edits: list[InspectedEdit]) -> Match:
    """Pair a known edit with those of `edits` that share its lines."""
    known_lines = set(list_lines(known))
    rewrapped = {edit: _wrap_like(edit, known_lines) for edit in edits}
    own_lines = {line for own in rewrapped.values() for line in own.removed + own.added}
    known = _join_statements(known, own_lines)
    overlapping = {edit: own for edit, own in rewrapped.items() if _overlaps(known, own)}
    return Match(known, overlapping)


def find_same_lines(matches: list[Match], code_edits: list[InspectedEdit], moved: set[int]) -> Finding | None:
    """Return the edits that hold enough of a precedent's lines, unless they may hold them by chance.

    There is a match for each edit of the precedent. `code_edits` are all the change's edits of code, and `moved` the
    lines that leave one of them and turn up in another.
    """
    rewrapped: dict[InspectedEdit, HashedEdit] = {}
    for match in matches:
        rewrapped.update(match.own)
    # Git may cut the same change into other hunks, so the lines are counted together.
    wanted = compute_net([match.known for match in matches])
    done = compute_net(list(rewrapped.values()))
    shared = wanted.shared_with(done)
    matched = weigh(shared.lines)
    unmoved = Net(shared.gone - moved, shared.come - moved)

    # Putting old lines back, and nothing else, is no accident even if the fix's other files stay as they are.
    is_replacement = bool(unmoved.gone and unmoved.come)
    does_nothing_else = len(rewrapped) == len(code_edits)
    if is_replacement and does_nothing_else and matched >= PART * weigh(wanted.lines):
        wanted = _compute_net_in_matched_files(matches)

    if matched < COVERAGE * weigh(wanted.lines):
        return None
    if weigh(unmoved.lines) <= UNMOVED_SHARE * matched:
        return None

    if is_replacement:
        is_meant = _is_in_place(matches) or weigh(unmoved.lines) >= TELLING_WEIGHT
    elif unmoved.come:
        is_meant = _is_addition_meant(matches, unmoved.come, done.come)
    else:
        is_meant = _is_removal_meant(matches, rewrapped, unmoved.gone, code_edits)
    return Finding(list(rewrapped), matched) if is_meant else None


def _compute_net_in_matched_files(matches: list[Match]) -> Net:
    """Return the precedent's lines in those files where the change shares some."""
    paths = {match.known.path for match in matches if match.own}
    return compute_net([match.known for match in matches if match.known.path in paths])


def _is_addition_meant(matches: list[Match], come: set[int], all_added: set[int]) -> bool:
    """Return whether the lines that `come` are many, or else are most of what is added in the same place."""
    if weigh(come) >= TELLING_WEIGHT:
        return True
    return _is_in_place(matches) and weigh(come) >= PURITY * weigh(all_added)


def _is_removal_meant(
    matches: list[Match], rewrapped: dict[InspectedEdit, HashedEdit], gone: set[int], code_edits: list[InspectedEdit]
) -> bool:
    """Return whether removing the `gone` lines is the point of the edits, and not a part of something else."""
    pairs = _list_pairs(matches)
    if all(_takes_surroundings(known, own) for known, own in pairs):
        return False
    # Only the start of a very large precedent is kept, so the rest of its lines would pass for other work.
    if _may_be_cut(matches):
        return any(known.before[:1] == own.before[:1] for known, own in pairs)

    edits = [edit.without_retouches(gone) for edit in rewrapped]
    all_removed = compute_net([rewrapped.get(edit, edit.hashed) for edit in edits]).gone
    if weigh(gone) < PURITY * weigh(all_removed):
        return False
    if weigh(gone) < DISTINCT_WEIGHT and not _is_in_place(matches):
        return False
    others = [edit for edit in code_edits if edit not in rewrapped]
    return not is_removal_explained(edits, others)


def _may_be_cut(matches: list[Match]) -> bool:
    """Return whether a precedent removes so many lines that it may have been cut short when it was stored."""
    # A commit that matches no precedent does not pay for importing the events.
    from gitevolve.memory.events.stored_edits import MAX_STORED_LINES

    removed = sum(len(match.known.removed) for match in matches)
    return removed >= MAX_STORED_LINES // 2


def _overlaps(known: HashedEdit, own: HashedEdit) -> bool:
    """Return whether two edits remove or add the same lines, beyond a common line that could be any other."""
    # Most pairs have nothing in common, and this is much cheaper than what follows.
    if set(known.removed + known.added).isdisjoint(own.removed + own.added):
        return False
    wanted = compute_net([known])
    shared = wanted.shared_with(compute_net([own])).lines
    if not shared:
        return False
    return weigh(shared) >= DISTINCT_WEIGHT or shared == wanted.lines or _has_same_neighbours(known, own)


def _list_pairs(matches: list[Match]) -> list[tuple[HashedEdit, HashedEdit]]:
    return [(match.known, own) for match in matches for own in match.own.values()]


def _is_in_place(matches: list[Match]) -> bool:
    """Return whether any of the edits stands where the precedent's did."""
    return any(_has_same_neighbours(known, own) for known, own in _list_pairs(matches))


def _has_same_neighbours(known: HashedEdit, own: HashedEdit) -> bool:
    """Return whether the same lines stand around both edits, or none around either."""
    around_known = {*known.before, *known.after}
    around_own = {*own.before, *own.after}
    if not around_known:
        return not around_own
    # An edit that is a little wider has removed the line that stood beside the known one.
    shared = around_known & (around_own | set(own.removed))
    return shared == around_known or weigh(shared) >= DISTINCT_WEIGHT


def _takes_surroundings(known: HashedEdit, own: HashedEdit) -> bool:
    """Return whether the lines on both sides go too, as when a short function is deleted."""
    neighbours = {*known.before[:1], *known.after[:1]}
    has_both_sides = len(neighbours) == 2
    also_removed = set(own.removed) - set(known.removed)
    return has_both_sides and not own.added and neighbours <= also_removed


def _wrap_like(edit: InspectedEdit, known_lines: set[int]) -> HashedEdit:
    """Return the edit with each statement on one line that the precedent knows as one line."""
    statement = edit.statement
    if statement and known_lines.issuperset(statement.removed + statement.added):
        return statement
    return _join_statements(edit.hashed, known_lines)


def _join_statements(edit: HashedEdit, wanted: set[int]) -> HashedEdit:
    """Return the edit with each wrapped statement on one line, if that line is among the `wanted`."""
    wraps = [wrap for wrap in edit.wraps if wrap[0] in wanted]
    if not wraps:
        return edit
    return edit._replace(removed=join_wrapped(edit.removed, wraps), added=join_wrapped(edit.added, wraps))
