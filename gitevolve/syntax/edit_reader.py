"""Reading an edit in its context, of which a diff shows only three lines on each side."""

from itertools import pairwise
from keyword import iskeyword

from gitevolve.git.change import Edit
from gitevolve.syntax.comments import continues_block
from gitevolve.syntax.languages import BLOCKS, C_BLOCK, LUA_BLOCK, Syntax

DOCSTRING_MARKS = (":param ", ":return", ":raises ", "Args:", "Returns:", "Raises:", ">>> ", "-----", ".. ", "``")
BEFORE_A_STRING = ("=", "(", "[", ",", "+", "%", "\\", "return")
AFTER_A_STRING = (")", ",", ".", "%", "]")
STRING_PREFIX_LETTERS = "rRbBfFuU"
# How the line above ends, when quotes on a line of their own open a string.
ABOVE_A_STRING = ("(", "[", "\\", "):")
STATEMENT_WORDS = ("return", "raise", "if", "for", "while", "with", "def", "import", "yield", "await", "assert")
DEFINITION_STARTS = ("def ", "async def ", "class ")
QUERY_WORDS = ("select", "insert", "delete", "update", "from", "where")
PROSE_WORDS = 5


def join_near_edits(edits: list[Edit]) -> list[Edit]:
    """Return the edits, with those whose contexts meet as one: a comment may open in one and close in the next."""
    joined: list[Edit] = []
    for edit in edits:
        between = []
        if joined:
            between = _find_lines_between(joined[-1], edit)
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
    shown = first.after + second.before[overlap:]
    return shown[:gap]


def _start_in_block_comment(lines: list[str], syntax: Syntax) -> bool:
    """Tell whether a block comment closes in the lines before any opens, or all of them look like its middle."""
    opener, closer = syntax.block
    for line in lines:
        if opener in line or line.lstrip().startswith(syntax.line):
            return False
        if not line.rstrip().endswith(closer):
            continue
        if syntax.block == LUA_BLOCK:
            # Lua's closer also ends `a[b[1]]`.
            return line.strip() in ("]]", "--]]")
        return True
    if syntax.block != C_BLOCK:
        return False
    return all(continues_block(line) for line in lines if line.strip())


def _guess_open_string(lines: list[str], heading: str) -> str:
    """Return what opens the Python string that the lines start within, or "".

    The quotes look the same at both ends, so the text around the first of them has to tell.
    """
    filled = [line for line in lines if line.strip()]
    for number, line in enumerate(filled):
        quote = '"""' if '"""' in line else "'''"
        if quote not in line:
            continue
        before, _, after = line.partition(quote)
        above = filled[:number]
        below = filled[number + 1 :]
        if _opens_string(before.strip(), after.strip(), above, below):
            return ""
        ends_line = not after.strip()
        if ends_line and _reads_as_docstring([*above, line], heading):
            return quote
        # An assigned string is code, as a docstring is not.
        return f"_ = {quote}"
    if _reads_as_docstring(filled, heading) and not any(map(_is_statement, filled)):
        return '"""'
    return ""


def _opens_string(before: str, after: str, above: list[str], below: list[str]) -> bool:
    """Tell whether triple quotes open a string, from the text on their line and the lines around it."""
    text_before = before.rstrip(STRING_PREFIX_LETTERS).rstrip()
    if text_before:
        expects_string = text_before.endswith(BEFORE_A_STRING)
        is_comment = text_before.startswith("#")
        is_followed_by_word = after[:1].isalnum()
        return expects_string or is_comment or is_followed_by_word
    if after:
        return not after.startswith(AFTER_A_STRING)

    # The quotes have the line to themselves.
    if above:
        previous = above[-1].strip()
        is_signature = previous.startswith((*DEFINITION_STARTS, ") ->"))
        return is_signature or previous.endswith(ABOVE_A_STRING)
    if below:
        return _is_prose(below[0].strip())
    return False


def _is_statement(line: str) -> bool:
    """Tell whether a line starts as an assignment, a call, or a statement with a keyword."""
    words = line.split()
    if not words:
        return False
    first_word = words[0]
    is_assignment = words[1:2] == ["="]
    is_call = "(" in first_word[1:]
    if is_assignment or is_call:
        return True
    return first_word in STATEMENT_WORDS and not _is_prose(line.strip())


def _reads_as_docstring(lines: list[str], heading: str) -> bool:
    """Tell whether the lines are indented under a definition, and any has prose or a docstring's markup."""
    are_indented = all(line[:1].isspace() for line in lines)
    if not heading.startswith(DEFINITION_STARTS) or not are_indented:
        return False
    for line in lines:
        text = line.strip()
        if text.startswith(DOCSTRING_MARKS) or _is_prose(text):
            return True
    return False


def _is_prose(text: str) -> bool:
    """Tell whether text starts with plain words in a row, as no statement does. A query's keyword is not one."""
    words = text.split()[:PROSE_WORDS]
    if len(words) < PROSE_WORDS:
        return False
    if words[0].lower() in QUERY_WORDS:
        return False
    if not all(map(_is_plain_word, words)):
        return False
    # In Python two names never stand side by side.
    for first, second in pairwise(words):
        is_name = first.isalpha() and not iskeyword(first)
        if is_name and not iskeyword(second):
            return True
    return False


def _is_plain_word(word: str) -> bool:
    """Tell whether a word is only letters, bar a full stop or a comma, and is not in capitals."""
    is_in_capitals = word[1:2].isupper()
    return word.rstrip(".,").isalpha() and not is_in_capitals
