"""Whether the code that a fix replaced comes back, in one place and perhaps under other names."""

from gitevolve.guard.passages import Passage, collect_words
from gitevolve.guard.survival import Arrivals, differs_in_variables
from gitevolve.syntax.statements import Statement, Tokens

# The share of the faulty code that must come back, and of the fix's code that must go, counted in tokens.
COVERAGE = 0.75
# An edit of fewer tokens, such as `return 1` to `return 0`, could be the same by chance.
MIN_TOKENS = 6
# In a passage that changes this many times more than the fix did there, the old lines come back in passing.
REWORK_FACTOR = 3
REWORK_MARGIN = 40
SWEEP_LINES = 4


def find_comeback(undoing: Passage, passage: Passage, arrivals: Arrivals) -> Statement | None:
    """Return a statement of the fix that `passage` replaces as `undoing`, the fix taken back, would."""
    faulty = [statement for statement in undoing.come if _does_work(statement)]
    repair = [statement for statement in undoing.gone if _does_work(statement)]
    if not repair or not faulty or _count_tokens(faulty + repair) < MIN_TOKENS:
        return None
    leaving = {statement.tokens: statement for statement in passage.gone}
    undone = [leaving[statement.tokens] for statement in repair if statement.tokens in leaving]
    if _count_tokens(undone) < COVERAGE * _count_tokens(repair):
        return None
    brought = collect_words(repair) - collect_words(faulty)
    only_took_away = collect_words(repair) < collect_words(faulty)
    back = [statement for statement in faulty if _comes_back(statement.tokens, passage, repair, only_took_away)]
    if _count_tokens(back) < COVERAGE * _count_tokens(faulty):
        return None
    if _count_tokens(passage.gone) > REWORK_FACTOR * _count_tokens(repair) + REWORK_MARGIN:
        return None
    # What the fix brought may now be done above the old line, or in a helper.
    if brought and brought <= arrivals.words | passage.gone_variables:
        return None
    # A name that leaves many other places too is being renamed or retired.
    if brought and all(arrivals.count_places_leaving(word) >= len(repair) + SWEEP_LINES for word in brought):
        return None
    # A fix that only did away with a variable mended nothing there.
    taken_away = collect_words(faulty) - collect_words(repair)
    if not brought and taken_away and taken_away <= {statement.target for statement in faulty}:
        return None
    return undone[0]


def _does_work(statement: Statement) -> bool:
    """Return whether a statement is more than an import, or the declaration of a type or of a parameter's type."""
    tokens = statement.tokens
    is_typed_name = len(tokens) == 3 and tokens[1] == ":" and tokens[2][0].isupper() and not tokens[2].isupper()
    return not (statement.is_import or is_typed_name or "interface" in tokens[:2] or tokens[0] == "extends")


def _comes_back(faulty: Tokens, passage: Passage, repair: list[Statement], only_took_away: bool) -> bool:
    for statement in passage.come:
        if statement.tokens == faulty:
            return True
        if not differs_in_variables(faulty, statement.tokens):
            continue
        # If the fix only changed a name, a third name is as much the fix's code as the fault's.
        if any(differs_in_variables(other.tokens, statement.tokens) for other in repair):
            continue
        # If it only took an argument away, a new one in that place is the old one only if their names agree.
        pairs = zip(faulty, statement.tokens, strict=True)
        if not only_took_away or all(old in new or new in old for old, new in pairs):
            return True
    return False


def _count_tokens(statements: list[Statement]) -> int:
    return sum(len(statement.tokens) for statement in statements)
