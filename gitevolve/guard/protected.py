"""Whether the code that a fix protected goes with it, in which case nothing is lost."""

from gitevolve.guard.passages import Passage
from gitevolve.guard.survival import Arrivals, find_counterpart
from gitevolve.syntax.conditions import EMPTINESS
from gitevolve.syntax.statements import Statement, Tokens, find_callees


def is_deleted_with_protected(statement: Statement, passage: Passage, fixed: set[Tokens], arrivals: Arrivals) -> bool:
    """Return whether a fix's statement goes with the code that it was there for. `fixed` are all its statements."""
    # Code that is switched off is still there, and so is not deleted.
    switched_off = {other.tokens for other in set(passage.written).difference(passage.new)}

    def is_deleted(other: Statement) -> bool:
        if other not in passage.gone or other.tokens in switched_off or find_counterpart(other, passage):
            return False
        if any(arrivals.is_renamed(other.tokens, new.tokens, passage) for new in passage.come):
            return False
        return not arrivals.find_statement(other, passage)

    position = passage.old.index(statement)
    for heading in _list_enclosing(passage.old[:position], statement):
        if not heading.words or not is_deleted(heading):
            continue
        if heading.tokens not in fixed:
            return True
        if heading.is_definition:
            # A helper of the fix goes with its callers, and what they lose is judged there.
            return any(arrivals.count_places_leaving(name) > 1 for name in find_callees(heading.tokens)[:1])
        return is_deleted_with_protected(heading, passage, fixed, arrivals)

    below = _list_until_definition(passage.old[position + 1 :], fixed)
    above = _list_until_definition(passage.old[:position][::-1], fixed)
    subject = statement.words - EMPTINESS
    for others in (below, above):
        users = [other for other in others if other.words & subject]
        if users:
            return all(map(is_deleted, users))
    neighbours = below[:1] + above[:1]
    block = [other for other in below[:1] if other.indent > statement.indent]
    return bool(neighbours) and all(map(is_deleted, block or neighbours))


def _list_enclosing(above: list[Statement], statement: Statement) -> list[Statement]:
    """Return the headings of the blocks that hold a statement, the innermost first."""
    headings = []
    indent = statement.indent
    for other in reversed(above):
        if other.indent < indent:
            headings.append(other)
            indent = other.indent
    return headings


def _list_until_definition(statements: list[Statement], fixed: set[Tokens]) -> list[Statement]:
    """Return the first statements, up to a function's heading, that are not the fix's own."""
    found = []
    for statement in statements:
        if statement.is_definition:
            break
        if statement.words - EMPTINESS and statement.tokens not in fixed:
            found.append(statement)
    return found
