"""Reading an edit in its context, of which a diff shows only three lines on each side."""

from itertools import pairwise
from keyword import iskeyword

from gitevolve.git.change import Edit
from gitevolve.syntax.comments import continues_block
from gitevolve.syntax.languages import BLOCKS, C_BLOCK, LUA_BLOCK, Syntax

DOCSTRING_MARKS = (":param ", ":return", ":raises ", "Args:", "Returns:", "Raises:", ">>> ", "-----", ".. ", "``")
BEFORE_A_STRING = ("=", "(", "[", ",", "+", "%", "\\", "return")
STATEMENT_WORDS = ("return", "raise", "if", "for", "while", "with", "def", "import", "yield", "await", "assert")
DEFINITION_STARTS = ("def ", "async def ", "class ")
QUERY_WORDS = ("select", "insert", "delete", "update", "from", "where")
PROSE_WORDS = 5


def join_near_edits(edits: list[Edit]) -> list[Edit]:
    """Return the edits, with those whose contexts meet as one: a comment may open in one and close in the next."""
    joined: list[Edit] = []
    for edit in edits:
        between = _find_lines_between(joined[-1], edit) if joined else []
        if not between:
            joined.append(edit)
            continue
        previous = joined[-1]
        removed = previous.removed + between + edit.removed
        added = previous.added + between + edit.added
        joined[-1] = previous._replace(removed=removed, added=added, after=edit.after)
    return joined


def guess_opening(lines: list[str], edit: Edit, syntax: Syntax) -> str:
    """Return the opening of the comment or string that the lines seem to start within, or ""."""
    is_top_of_file = edit.new_line <= len(edit.before) + 1
    if is_top_of_file:
        return ""
    if syntax.layout == BLOCKS:
        return _guess_open_string(lines, edit.heading)
    if syntax.block and _start_in_block_comment(lines, syntax):
        return syntax.block[0] + " "
    return ""


def _find_lines_between(first: Edit, second: Edit) -> list[str]:
    """Return the unchanged lines between two edits if their contexts show all of them, and else none."""
    gap = second.old_line - first.old_line - len(first.removed)
    overlap = len(first.after) + len(second.before) - gap
    if gap <= 0 or overlap < 0:
        return []
    return (first.after + second.before[overlap:])[:gap]


def _start_in_block_comment(lines: list[str], syntax: Syntax) -> bool:
    opener, closer = syntax.block
    for line in lines:
        if opener in line or line.lstrip().startswith(syntax.line):
            return False
        if line.rstrip().endswith(closer):
            # Lua's closer also ends `a[b[1]]`.
            return syntax.block != LUA_BLOCK or line.strip() in ("]]", "--]]")
    return syntax.block == C_BLOCK and all(continues_block(line) for line in lines if line.strip())


def _guess_open_string(lines: list[str], heading: str) -> str:
    """Return what opens the Python string that the lines start within, or "".

    The quotes look the same at both ends, so the text around the first of them has to tell.
    """
    filled = [line for line in lines if line.strip()]
    for number, line in enumerate(filled):
        quote = '"""' if '"""' in line else "'''"
        if quote not in line:
            continue
        before, _, after = (part.strip() for part in line.partition(quote))
        if _opens_string(before, after, filled[:number], filled[number + 1 :]):
            return ""
        if not after and _reads_as_docstring(filled[: number + 1], heading):
            return quote
        # An assigned string is code, as a docstring is not.
        return f"_ = {quote}"
    if _reads_as_docstring(filled, heading) and not any(map(_is_statement, filled)):
        return '"""'
    return ""


def _opens_string(before: str, after: str, above: list[str], below: list[str]) -> bool:
    """Tell whether triple quotes open a string, from the text on their line and the lines around it."""
    before_prefix = before.rstrip("rRbBfFuU").rstrip()
    if before_prefix:
        return before_prefix.endswith(BEFORE_A_STRING) or before_prefix.startswith("#") or after[:1].isalnum()
    if after:
        return not after.startswith((")", ",", ".", "%", "]"))
    if not above:
        return bool(below) and _is_prose(below[0].strip())
    previous = above[-1].strip()
    return previous.endswith(("(", "[", "\\", "):")) or previous.startswith((*DEFINITION_STARTS, ") ->"))


def _is_statement(line: str) -> bool:
    first, second = [*line.split(), "", ""][:2]
    is_assignment_or_call = second == "=" or "(" in first[1:]
    return is_assignment_or_call or (first in STATEMENT_WORDS and not _is_prose(line.strip()))


def _reads_as_docstring(lines: list[str], heading: str) -> bool:
    are_indented = all(line[:1].isspace() for line in lines)
    if not heading.startswith(DEFINITION_STARTS) or not are_indented:
        return False
    return any(text.startswith(DOCSTRING_MARKS) or _is_prose(text) for text in map(str.strip, lines))


def _is_prose(text: str) -> bool:
    """Tell whether text starts with plain words in a row, as no statement does. A query's keyword is not one."""
    words = text.split()[:PROSE_WORDS]
    if len(words) < PROSE_WORDS or words[0].lower() in QUERY_WORDS:
        return False
    if not all(word.rstrip(".,").isalpha() and not word[1:2].isupper() for word in words):
        return False
    # In Python two names never stand side by side.
    return any(first.isalpha() and not iskeyword(first) and not iskeyword(second) for first, second in pairwise(words))
