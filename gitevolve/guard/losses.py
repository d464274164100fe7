"""What a passage takes out or weakens, whoever put it in.

The same reading serves a fix: what it put in is what taking it back would lose.
"""

from itertools import pairwise

from gitevolve.core.text import word_set
from gitevolve.guard.passages import Passage, collect_words
from gitevolve.guard.survival import Arrivals, find_counterpart, list_clauses
from gitevolve.syntax.conditions import EMPTINESS, NEGATIONS, find_clauses, find_handlers, find_subject
from gitevolve.syntax.statements import (
    Statement,
    Tokens,
    find_callees,
    find_qualifiers_of,
    find_token_words,
    is_literal,
    is_name,
)

CONDITION = "condition"
HANDLER = "handler"
BOUND = "bound"
CALL = "call"
ARGUMENT = "argument"
STATEMENT = "statement"
# The gravest first.
KINDS = (CONDITION, HANDLER, BOUND, CALL, ARGUMENT, STATEMENT)

EXITS = word_set("return raise throw break continue goto")
DECLARING = word_set("const let var val auto type export")
SEARCHING = word_set("some any find findIndex indexOf includes contains has")
# These name a type in an annotation or a conversion, and protect nothing.
TYPE_NAMES = word_set("str int float bool bytes object Any Optional Union Tuple List Dict string number boolean void")
BROADEST_ERRORS = ("Exception", "BaseException", "Throwable", "StandardError")
# One of these in the place of the other, with nothing else changed, is no rewording.
OPPOSED = (
    *({"<", "<="}, {">", ">="}, {"<", ">"}, {"<=", ">="}, {"==", "!="}, {"===", "!=="}),
    *({"==", "<="}, {"==", ">="}, {"&&", "||"}, {"and", "or"}, {"+", "-"}),
    *({"true", "false"}, {"True", "False"}),
)
NO_LIMIT = ("None", "null", "nil", "undefined", "Infinity")
NUMBER_SUFFIXES = "uUlLn"
TURNED_ROUND = ("!=", "!==", "true", "True")
OFFSETS = (("+", "1"), ("-", "1"))


class Loss:
    """One thing that a passage takes out or weakens."""

    def __init__(self, kind: str, code: Tokens, statement: Statement, is_replaced: bool = False) -> None:
        self.kind = kind
        # The clause, the function's name, the argument or the whole statement.
        self.code = code
        self.statement = statement
        # Whether something else stands in its place, which may do the same.
        self.is_replaced = is_replaced
        # Whether the rest of its statement stays.
        self.is_partial = False
        # For a bound, the tokens that are altered.
        self.before: Tokens = ()


def find_losses(passage: Passage, arrivals: Arrivals) -> list[Loss]:
    """Return what leaves a passage and arrives nowhere."""
    pairs = _pair_statements(passage, arrivals)
    losses = _find_lost_clauses(passage, arrivals) + _find_lost_handlers(passage, arrivals)
    for statement, counterpart in pairs.items():
        if statement.is_import or statement.is_definition:
            continue
        if counterpart:
            losses += _compare_forms(statement, counterpart, passage, arrivals)
        elif not arrivals.find_statement(statement, passage):
            losses += _describe_removed(statement, passage, arrivals)
    for loss in losses:
        loss.is_partial = pairs.get(loss.statement) is not None
    return losses


def _pair_statements(passage: Passage, arrivals: Arrivals) -> dict[Statement, Statement | None]:
    """Return the new form of each statement that goes, without those that are only renamed."""
    unpaired = list(passage.come)
    changed = []
    for statement in passage.gone:
        renamed = [other for other in unpaired if arrivals.is_renamed(statement.tokens, other.tokens, passage)]
        if renamed:
            unpaired.remove(renamed[0])
        else:
            changed.append(statement)
    return {statement: find_counterpart(statement, passage) for statement in changed}


def _find_lost_clauses(passage: Passage, arrivals: Arrivals) -> list[Loss]:
    unclaimed = list_clauses(passage.come)
    leaving = [(clause, statement) for statement in passage.gone for clause in find_clauses(statement.tokens)]
    leaving = [(clause, statement) for clause, statement in leaving if clause not in unclaimed]
    had = set(list_clauses(passage.gone))
    unclaimed = [clause for clause in unclaimed if clause not in had]
    changed = []
    for clause, statement in leaving:
        renamed = [other for other in unclaimed if arrivals.is_renamed(clause, other, passage)]
        if renamed:
            unclaimed.remove(renamed[0])
        elif not _is_moved(clause, statement, passage, arrivals):
            changed.append((clause, statement))

    losses = []
    for clause, statement in changed:
        rewording = _find_rewording(clause, unclaimed, passage, arrivals)
        if rewording is None:
            is_reworded = _is_absorbed(clause, passage) or _is_iterated_anew(clause, statement, passage)
            if not is_reworded and not any(map(arrivals.is_reworked, find_callees(clause))):
                losses.append(Loss(CONDITION, clause, statement))
            continue
        dropped = _find_dropped_words(clause, rewording, passage, arrivals) - EMPTINESS
        # A test of the same thing against the same text, by another method, is the same test.
        is_other_method = any(map(is_literal, clause)) and dropped <= set(find_callees(clause))
        # `any((a, b))` may be spelled out as its parts.
        if dropped - {"any", "all"} and not is_other_method:
            is_replaced = bool(find_token_words(rewording) - find_token_words(clause))
            losses.append(Loss(CONDITION, clause, statement, is_replaced))
    return losses


def _is_moved(clause: Tokens, statement: Statement, passage: Passage, arrivals: Arrivals) -> bool:
    if arrivals.find_clause(clause, passage) or arrivals.is_result_tested_elsewhere(clause, passage):
        return True
    return arrivals.is_test_moved(statement, passage)


def _find_dropped_words(old: Tokens, new: Tokens, passage: Passage, arrivals: Arrivals) -> set[str]:
    """Return the words that code loses in its new form, and that went to no variable or helper."""
    kept = find_token_words(new)
    missing = find_token_words(old) - kept - find_qualifiers_of(old, kept) - passage.gone_variables
    hoisted = _find_definitions(kept, [statement for statement in passage.come if statement.tokens != new])
    dropped = {word for word in missing - hoisted if passage.growth[word] < 0}
    dropped = {word for word in dropped if not arrivals.is_gained_elsewhere(word, passage)}
    return dropped - {name for name in find_callees(old) if name in dropped and arrivals.is_reworked(name)}


def _find_rewording(clause: Tokens, unclaimed: list[Tokens], passage: Passage, arrivals: Arrivals) -> Tokens | None:
    """Return the new clause that tests the same thing, directly or through a variable."""
    subject = find_subject(clause)
    subject |= _find_definitions(subject, passage.gone + arrivals.statements)
    best = None
    most_shared = 0
    for other in unclaimed:
        other_subject = find_subject(other)
        other_subject |= _find_definitions(other_subject, passage.come)
        shared = len(subject & other_subject)
        if shared > most_shared:
            best, most_shared = other, shared
    return best


def _find_definitions(names: set[str], statements: list[Statement]) -> set[str]:
    """Return the words of the statements that assign to one of these names."""
    assigning = [statement for statement in statements if statement.target in names]
    return collect_words(assigning) - EMPTINESS


def _is_absorbed(clause: Tokens, passage: Passage) -> bool:
    """Return whether a new call or `case` does the testing now, as `min(size, limit)` does for `size > limit`."""
    subject = find_subject(clause)
    for statement in passage.come:
        is_new_form = statement.tokens[0] == "case" or not passage.old_words.issuperset(find_callees(statement.tokens))
        if is_new_form and len(subject) > 1 and subject <= statement.words:
            return True
        if statement.tokens[0] == "case" and statement.words & subject:
            return True
    return False


def _is_iterated_anew(clause: Tokens, statement: Statement, passage: Passage) -> bool:
    """Return whether a clause only drove a loop or a search, which a `for` or a call such as `includes` does now."""
    if statement.tokens[0] == "while" and find_clauses(statement.tokens) == [clause]:
        has_new_loop = any(other.tokens[0] == "for" for other in passage.come)
        return has_new_loop and not find_subject(clause).isdisjoint(passage.come_words)
    counterpart = find_counterpart(statement, passage)
    if counterpart is None or SEARCHING.isdisjoint(statement.words - counterpart.words):
        return False
    is_searched = not SEARCHING.isdisjoint(counterpart.words - statement.words)
    return is_searched and set(filter(is_literal, clause)) <= counterpart.words


def _find_lost_handlers(passage: Passage, arrivals: Arrivals) -> list[Loss]:
    remaining = [handler for statement in passage.come for handler in find_handlers(statement.tokens)]
    leaving = [(handler, statement) for statement in passage.gone for handler in find_handlers(statement.tokens)]
    had = [handler for handler, _ in leaving]
    new = [handler for handler in remaining if handler not in had]
    catches_all = any(len(handler) == 1 or handler[1] in BROADEST_ERRORS for handler in new)
    losses = []
    for handler, statement in leaving:
        is_kept = any(handler[1:] == other[1:] for other in remaining)
        if is_kept or catches_all or arrivals.has_new_handler(passage):
            continue
        # A `with` block cleans up as `finally` does.
        if handler == ("finally",) and any(other.tokens[0] in ("with", "using") for other in passage.come):
            continue
        losses.append(Loss(HANDLER, handler, statement, is_replaced=bool(new)))
    return losses


def _compare_forms(old: Statement, new: Statement, passage: Passage, arrivals: Arrivals) -> list[Loss]:
    """Return what a statement loses in its new form, apart from its clauses."""
    if _is_later_branch(old, passage):
        return []
    new_tokens = _restore_names(old.tokens, new.tokens, arrivals)
    if _is_bound_changed(old.tokens, new_tokens, is_alone=len(passage.gone) == len(passage.come) == 1):
        altered = Loss(BOUND, old.tokens, old)
        altered.before = _trim_shared_ends(old.tokens, new_tokens)[0]
        return [altered]
    tested = {token for clause in find_clauses(old.tokens) + find_handlers(old.tokens) for token in clause}
    dropped = _find_dropped_words(old.tokens, new.tokens, passage, arrivals) - tested - TYPE_NAMES
    if not dropped or find_handlers(old.tokens):
        return []
    is_replaced = bool(new.words - old.words) or new.tokens[0] == "del"
    callees = [name for name in find_callees(old.tokens) if name in dropped]
    if callees:
        return [Loss(CALL, (name,), old, is_replaced) for name in callees]
    # One named argument does not stand in for another.
    named = [name for name, sign in pairwise(old.tokens) if name in dropped and sign in ("=", ":")]
    if named and old.tokens[0] != named[0] and "(" in old.tokens[: old.tokens.index(named[0])]:
        return [Loss(ARGUMENT, (name,), old) for name in named]
    # A message or a pattern that is written anew most often still does its job.
    if is_replaced:
        dropped = {word for word in dropped if is_name(word) or word[0].isdigit()}
    return [Loss(ARGUMENT, (word,), old, is_replaced) for word in dict.fromkeys(old.tokens) if word in dropped]


def _is_later_branch(old: Statement, passage: Passage) -> bool:
    """Return whether an `if` stays as an `elif`, behind a new branch."""
    as_later = (("elif", *old.tokens[1:]), ("else", *old.tokens))
    return old.tokens[0] == "if" and any(other.tokens in as_later for other in passage.come)


def _restore_names(old: Tokens, new: Tokens, arrivals: Arrivals) -> Tokens:
    """Return a statement's new form with the old names in the place of those that the change brings."""
    if len(old) != len(new):
        return new
    restored = []
    for before, after in zip(old, new, strict=True):
        restored.append(before if after in arrivals.new_names and is_name(before) else after)
    return tuple(restored)


def _trim_shared_ends(old: Tokens, new: Tokens) -> tuple[Tokens, Tokens]:
    """Return the middle parts in which two statements differ."""
    while old and new and old[0] == new[0]:
        old, new = old[1:], new[1:]
    while old and new and old[-1] == new[-1]:
        old, new = old[:-1], new[:-1]
    return old, new


def _is_bound_changed(old: Tokens, new: Tokens, is_alone: bool) -> bool:
    """Return whether all that changes is one operator, limit or offset.

    A test may be turned round with its branches swapped, so that counts only if the statement changes alone.
    """
    before, after = _trim_shared_ends(old, new)
    changed = before + after
    if changed in OFFSETS:
        return bool(before or find_clauses(old))
    if before == ("await",) and not after:
        return old[0] != "return"
    if len(changed) == 1:
        return is_alone and changed[0] in NEGATIONS
    if len(before) != 1 or len(after) != 1:
        return False
    if before[0][0].isdigit() and after[0][0].isdigit():
        return before[0].rstrip(NUMBER_SUFFIXES) != after[0].rstrip(NUMBER_SUFFIXES)
    is_limit_lifted = before[0][0].isdigit() and after[0] in NO_LIMIT
    return is_limit_lifted or (set(changed) in OPPOSED and (is_alone or set(changed).isdisjoint(TURNED_ROUND)))


def _describe_removed(statement: Statement, passage: Passage, arrivals: Arrivals) -> list[Loss]:
    """Return what goes with a statement that has no new form, apart from its clauses."""
    tokens = statement.tokens
    if find_handlers(tokens):
        return []
    tested = {token for clause in find_clauses(tokens) for token in clause}
    is_replaced = bool((passage.come_words - passage.old_words) and statement.words & passage.come_words)
    callees = [name for name in find_callees(tokens) if name not in tested]
    if callees:
        dropped = [name for name in callees if name not in arrivals.words and not arrivals.is_reworked(name)]
        return [Loss(CALL, (name,), statement, is_replaced) for name in dropped]
    is_declaration = tokens[0] in DECLARING or (statement.target and statement.target != tokens[0])
    if tested or is_declaration:
        return []
    if tokens[0] in EXITS:
        # Turning a test round does away with its early return.
        is_exit_moved = any(not EXITS.isdisjoint(other.tokens) for other in passage.come)
        is_restructured = is_exit_moved or list_clauses(passage.gone + passage.come)
        return [] if is_restructured else [Loss(STATEMENT, tokens, statement)]
    value = statement.words - EMPTINESS - {statement.target}
    is_retired = statement.target and passage.growth[statement.target] < -1
    if is_retired or (value and value <= arrivals.words) or statement.words <= arrivals.words:
        return []
    if statement.lines[-1].rstrip().endswith(","):
        # Outside any function, a lone name is most often one of those imported.
        is_imported = len(tokens) == 1 and is_name(tokens[0]) and not passage.edits[0].heading
        # An entry of a list that is spelled anew shares no word with its old form.
        is_respelled = is_literal(tokens[0]) and any(is_literal(other.tokens[0]) for other in passage.come)
        return [] if is_imported or is_respelled else [Loss(ARGUMENT, tokens, statement, is_replaced)]
    return [Loss(STATEMENT, tokens, statement, is_replaced)] if "=" in tokens else []
