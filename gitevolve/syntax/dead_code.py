"""Code that is still written and can no longer run: under `if False`, after a `return`, or in a long string."""

from gitevolve.syntax.conditions import is_never_true
from gitevolve.syntax.languages import BLOCKS, Syntax
from gitevolve.syntax.statements import Statement

ENDING = ("return", "throw", "raise")
LABELS = ("case", "default", "#", "else", "end")


def drop_dead_statements(statements: list[Statement]) -> list[Statement]:
    """Return the statements that can run."""
    alive = []
    # Statements are dead while they are indented at least this far.
    dead_indent = None
    is_compiled_out = False
    for statement in statements:
        if is_compiled_out:
            is_compiled_out = statement.tokens[:2] not in (("#", "endif"), ("#", "else"), ("#", "elif"))
            continue
        if dead_indent is not None and statement.indent >= dead_indent and not _is_label(statement):
            continue
        alive.append(statement)
        dead_indent = None
        if is_never_true(statement.tokens):
            is_compiled_out = statement.tokens[0] == "#"
            dead_indent = statement.indent + 1
        elif _ends_block(statement):
            dead_indent = statement.indent
    return alive


def blank_quoted_code(lines: list[str], syntax: Syntax) -> list[str]:
    """Return the lines with those blank that stand between two lone triple quotes, as Python comments code out."""
    if syntax.layout != BLOCKS:
        return lines
    quotes = [number for number, line in enumerate(lines) if line.count('"""') + line.count("'''") == 1]
    # Any other number of quotes may start inside a string.
    if len(quotes) != 2 or not all(lines[number].strip() in syntax.long_quotes for number in quotes):
        return lines
    first, last = quotes
    if any(line.lstrip().startswith(("def ", "class ")) for line in lines[first:last]):
        return lines
    return lines[:first] + [""] * (last + 1 - first) + lines[last + 1 :]


def _ends_block(statement: Statement) -> bool:
    """Return whether nothing runs after the statement. A `return` that has its own condition does not count."""
    tokens = statement.tokens
    goes_on = statement.lines[-1].rstrip().endswith(("{", ",", "`", '"""'))
    is_whole = tokens.count("(") == tokens.count(")") and not goes_on
    return tokens[0] in ENDING and is_whole and "if" not in tokens and "unless" not in tokens


def _is_label(statement: Statement) -> bool:
    """Return whether a jump can reach the statement."""
    is_goto_label = len(statement.tokens) == 1 and statement.lines[0].rstrip().endswith(":")
    return statement.tokens[0] in LABELS or (is_goto_label and statement.tokens[0] != "try")
