"""Whether the code that a fix protected goes with it, in which case nothing is lost."""

from gitevolve.guard.losses import EMPTINESS
from gitevolve.guard.passages import Passage
from gitevolve.guard.survival import Arrivals, find_counterpart
from gitevolve.syntax.statements import Statement, Tokens


def is_deleted_with_protected(statement: Statement, passage: Passage, fixed: set[Tokens], arrivals: Arrivals) -> bool:
    """Return whether a fix's statement goes with the code that it was there for. `fixed` are all its statements."""

    def is_deleted(other: Statement) -> bool:
        if other not in passage.gone or find_counterpart(other, passage.come):
            return False
        if any(arrivals.is_renamed(other.tokens, new.tokens, passage) for new in passage.come):
            return False
        return not arrivals.find_statement(other, passage)

    position = passage.old.index(statement)
    for heading in _list_enclosing(passage.old[:position], statement):
        is_structure = heading.is_definition or (heading.words and heading.tokens not in fixed)
        if is_structure and is_deleted(heading):
            return True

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
