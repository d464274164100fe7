"""Which fixes a change weakens, found by comparing tokens.

1. The index names the fixes that have lines at the change's edits (nearby_fixes.py).
2. The edits are read as statements (passages.py), to see what they take out (losses.py) that does not live on
   elsewhere (survival.py).
3. The fixes' own diffs are read in the same way, to see whether they put that in, and whether the code that they
   replaced comes back (comebacks.py).
"""

from collections import Counter
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from gitevolve.git.change import Change
from gitevolve.git.file_changes import read_file_changes
from gitevolve.git.repo import Repo
from gitevolve.guard.comebacks import find_comeback
from gitevolve.guard.losses import BOUND, CONDITION, KINDS, STATEMENT, Loss, find_losses
from gitevolve.guard.nearby_fixes import FixedFile, rank_fixes
from gitevolve.guard.passages import Passage, cut_passages
from gitevolve.guard.protected import is_deleted_with_protected
from gitevolve.guard.survival import Arrivals, find_counterpart, list_clauses
from gitevolve.syntax.conditions import TESTING
from gitevolve.syntax.fingerprints import fingerprints, list_joined_statements, select_code_files
from gitevolve.syntax.paths import path_class
from gitevolve.syntax.statements import Statement, Tokens

# The kind of a weakening that brings the faulty code back.
COMEBACK = "comeback"
MAX_FIXES = 12
# A fix's edits that are further apart can be taken back one without the other.
HUNK_GAP = 2
# A longer edit replaces a file or a table, and comparing its statements with each other would take too long.
MAX_PASSAGE_LINES = 600
# Of a very large change only so many old lines are compared, those of the shortest passages first.
MAX_COMPARED_LINES = 1_500
# A file that gains more lines is data, and no place that code moves to.
MAX_ARRIVING_LINES = 5_000
# How many statements on each side tell one place from another.
NEIGHBOURS = 3
# With so many words, a statement is known without its neighbours.
TELLING_WORDS = 4
# An edit of at most so many statements has no other purpose than what it does to each.
POINTED_STATEMENTS = 2
SWEEP_LINES = 3
MAX_QUOTED_TOKENS = 12


class Weakening(NamedTuple):
    """Something of a fix that a change takes out."""

    key: str
    # COMEBACK, or one of the kinds of loss.
    kind: str
    code: Tokens
    is_replaced: bool
    path: str
    line: int
    # The old lines that held it.
    lines: list[str]


class Fix:
    """What a fix did to the files that the change edits."""

    def __init__(self, key: str, change: Change) -> None:
        self.key = key
        self.undoing: list[Passage] = []
        for file in change.files:
            self.undoing += [passage.inverse() for passage in cut_passages(file, HUNK_GAP)]
        self._arrivals = Arrivals(self.undoing)
        self._additions: dict[Passage, list[Loss]] = {}

    @cached_property
    def statements(self) -> set[Tokens]:
        """The statements that it wrote."""
        return {statement.tokens for passage in self.undoing for statement in passage.gone}

    def list_additions(self, undoing: Passage) -> list[Loss]:
        """Return what it put in at one place."""
        if undoing not in self._additions:
            self._additions[undoing] = find_losses(undoing, self._arrivals) if _is_short(undoing) else []
        return self._additions[undoing]


def find_weakenings(repo: Repo, change: Change, fixed_files: list[FixedFile]) -> list[Weakening]:
    """Return what the change takes from each of the fixes that have lines in these files, the gravest first."""
    passages = {fixed.file.path: cut_passages(fixed.file) for fixed in fixed_files}
    arrivals = Arrivals(_list_product_passages(repo, change, passages))

    losses: dict[Passage, list[Loss]] = {}
    weights: Counter[str] = Counter()
    fix_lines = {fixed.file.path: fixed.fix_lines for fixed in fixed_files}
    for passage in _choose_passages(fixed_files, passages):
        losses[passage] = find_losses(passage, arrivals)
        weights += rank_fixes(fix_lines[passage.path], _hash_suspects(passage, losses[passage]))
    if not weights:
        return []

    keys = [key for key, _ in weights.most_common(MAX_FIXES)]
    names = {fixed.file.path: fixed.names for fixed in fixed_files}
    all_names = {name for passage in losses for name in names[passage.path]}
    weakenings = []
    for key, fix_change in read_file_changes(repo, keys, all_names).items():
        fix = Fix(key, fix_change)
        for passage, lost in losses.items():
            places = [undoing for undoing in fix.undoing if undoing.path in names[passage.path]]
            weakenings += _compare(fix, places, passage, lost, arrivals)
    return sorted(weakenings, key=_rank_weakening)


def _rank_weakening(weakening: Weakening) -> tuple[int, bool, bool]:
    """Return what sorts the gravest first. Of a condition's clauses, a lone name says the least."""
    return (COMEBACK, *KINDS).index(weakening.kind), weakening.is_replaced, len(weakening.code) == 1


def _choose_passages(fixed_files: list[FixedFile], passages: dict[str, list[Passage]]) -> list[Passage]:
    """Return the passages that hold lines of a fix, as many as there is time to compare."""
    near_fixes = []
    for fixed in fixed_files:
        for passage in filter(_is_short, passages[fixed.file.path]):
            if rank_fixes(fixed.fix_lines, _hash_passage(passage)):
                near_fixes.append(passage)
    chosen = set()
    room = MAX_COMPARED_LINES
    for passage in sorted(near_fixes, key=_count_old_lines):
        room -= _count_old_lines(passage)
        if room >= 0:
            chosen.add(passage)
    return [passage for passage in near_fixes if passage in chosen]


def _list_product_passages(repo: Repo, change: Change, known: dict[str, list[Passage]]) -> list[Passage]:
    """Return the passages in which code may live on. A test that makes the same call does not keep it alive."""
    passages = []
    for file in select_code_files(change, repo.config):
        if file.path in known:
            passages += known[file.path]
        elif path_class(file.path, repo.config) != "test" and len(file.added) <= MAX_ARRIVING_LINES:
            passages += cut_passages(file)
    return passages


def _is_short(passage: Passage) -> bool:
    return _count_old_lines(passage) <= MAX_PASSAGE_LINES


def _count_old_lines(passage: Passage) -> int:
    return sum(len(edit.removed) for edit in passage.edits)


def _hash_passage(passage: Passage) -> set[int]:
    lines = [line for edit in passage.edits for line in edit.before + edit.removed + edit.after]
    return {*fingerprints(lines, passage.path), *list_joined_statements(lines, passage.path)}


def _hash_suspects(passage: Passage, losses: list[Loss]) -> set[int]:
    """Return the fingerprints of the lines that go, and of those around a loss, whose own may have been retouched."""
    statements = list(passage.gone)
    for loss in losses:
        statements += _list_neighbours(loss.statement, passage)
    lines = [line for statement in statements for line in statement.lines]
    return {*fingerprints(lines, passage.path), *list_joined_statements(lines, passage.path)}


def _compare(
    fix: Fix, places: list[Passage], passage: Passage, losses: list[Loss], arrivals: Arrivals
) -> list[Weakening]:
    """Return what one passage takes from a fix, whose edits of the same file are `places`."""

    def describe(kind: str, code: Tokens, is_replaced: bool, statement: Statement) -> Weakening:
        line = passage.find_line(statement)
        return Weakening(fix.key, kind, code, is_replaced, passage.path, line, statement.lines)

    weakenings = []
    for undoing in places:
        for part in undoing.parts:
            replaced = find_comeback(part, passage, arrivals)
            if replaced and any(_is_same_place(own, part, replaced, passage) for own in part.gone):
                weakenings.append(describe(COMEBACK, replaced.tokens, True, replaced))
        for loss in losses:
            if not _was_put_in(loss, passage, fix, undoing):
                continue
            if loss.is_replaced and _is_swept(loss, arrivals):
                continue
            is_whole = not loss.is_partial
            if is_whole and is_deleted_with_protected(loss.statement, passage, fix.statements, arrivals):
                continue
            weakenings.append(describe(loss.kind, _quote_loss(loss), loss.is_replaced, loss.statement))
    return weakenings


def _quote_loss(loss: Loss) -> Tokens:
    """Return the code to show: of a long statement whose bound is altered, only the item that holds it."""
    if not loss.before or len(loss.code) <= MAX_QUOTED_TOKENS:
        return loss.code
    items = [tuple(item) for is_gap, item in groupby(loss.code, lambda token: token in (",", ";")) if not is_gap]
    return next((item for item in reversed(items) if _holds(item, loss.before)), loss.code)


def _is_swept(loss: Loss, arrivals: Arrivals) -> bool:
    """Return whether a name is replaced in many places at once, as when an interface changes."""
    return len(loss.code) == 1 and arrivals.count_places_leaving(loss.code[0]) >= SWEEP_LINES


def _was_put_in(loss: Loss, passage: Passage, fix: Fix, undoing: Passage) -> bool:
    """Return whether the fix put in, at the place that `undoing` takes back, the very thing that is lost."""
    written = [own for own in undoing.gone if _holds(own.tokens, loss.code)]
    written = [own for own in written if _is_same_place(own, undoing, loss.statement, passage)]
    if not written:
        return False
    additions = [addition for addition in fix.list_additions(undoing) if addition.statement in written]
    same = [addition for addition in additions if addition.code == loss.code and addition.is_partial]
    if loss.is_replaced:
        # Other code in its place may do the same, unless choosing just this was all that the fix did here.
        is_pointed = max(len(undoing.gone), len(passage.gone)) <= POINTED_STATEMENTS
        return is_pointed and any(addition.is_replaced or loss.kind != CONDITION for addition in same)
    before = find_counterpart(written[0], undoing)
    if before is None:
        return bool(additions) or loss.kind == STATEMENT or _is_new_clause(loss, undoing)
    if loss.kind == BOUND:
        is_older = bool(loss.before) and _holds(before.tokens, loss.before)
        return any(addition.kind == BOUND or not is_older for addition in additions)
    if loss.is_partial:
        return bool(same) or _is_new_clause(loss, undoing)
    # The fix mended a statement that was there, and all of it goes. Only a test is missed by the code that stays.
    is_test = not TESTING.isdisjoint(loss.statement.tokens[:2])
    return is_test and (_is_new_clause(loss, undoing) or (loss.kind == CONDITION and before.tokens[0] in TESTING))


def _is_new_clause(loss: Loss, undoing: Passage) -> bool:
    return loss.kind == CONDITION and loss.code not in list_clauses(undoing.come)


def _holds(tokens: Tokens, code: Tokens) -> bool:
    """Return whether all of some code's tokens are among a statement's."""
    return set(code) <= set(tokens)


def _is_same_place(own: Statement, undoing: Passage, statement: Statement, passage: Passage) -> bool:
    """Return whether a fix's statement is the one in the change, and not another that looks like it."""
    is_equal = own.tokens == statement.tokens
    if is_equal and len(own.words) >= TELLING_WORDS:
        return True
    function = _find_function(own, undoing)
    is_in_sight = any(other.tokens == function for other in passage.old)
    if is_in_sight and function != _find_function(statement, passage):
        return False
    around_fix = {other.tokens for other in _list_neighbours(own, undoing) if other.words}
    around_change = {other.tokens for other in _list_neighbours(statement, passage) if other.words}
    shared = len(around_fix & around_change)
    heading = undoing.edits[0].heading
    is_same_function = bool(heading) and heading == passage.edits[0].heading
    evidence = shared + is_same_function + (is_equal and len(own.words) > 1)
    return evidence >= min(2, len(around_fix) + 1)


def _find_function(statement: Statement, passage: Passage) -> Tokens:
    """Return the heading of the function that holds a statement, if it is in sight."""
    above = passage.old[: passage.old.index(statement)]
    headings = [other for other in above if other.is_definition and other.indent < statement.indent]
    return headings[-1].tokens if headings else ()


def _list_neighbours(statement: Statement, passage: Passage) -> list[Statement]:
    position = passage.old.index(statement)
    above = passage.old[max(position - NEIGHBOURS, 0) : position]
    return above + passage.old[position + 1 : position + 1 + NEIGHBOURS]
