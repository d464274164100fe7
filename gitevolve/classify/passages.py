"""Edits with their context, as stretches of the file that can be read from top to bottom."""

from collections.abc import Iterator
from keyword import iskeyword
from typing import NamedTuple

from gitevolve.classify.comments import C_BLOCK, Syntax, continues_block
from gitevolve.git.change import Edit

DOCSTRING_MARKS = (":param ", ":return", ":raises ", "Args:", "Returns:", "Raises:", ">>> ", "-----", ".. ", "``")
BEFORE_A_STRING = ("=", "(", "[", ",", "+", "%", "\\", "return")
STATEMENT_WORDS = ("return", "raise", "if", "for", "while", "with", "def", "import", "yield", "await", "assert")
PROSE_WORDS = 5


class Passage(NamedTuple):
    old: list[str]
    new: list[str]
    # The first edit in it.
    edit: Edit


def passages(edits: list[Edit]) -> Iterator[Passage]:
    """Edits whose contexts meet are joined, because a comment may open in one and close in the next."""
    current = None
    for previous, edit in zip([None, *edits], edits, strict=False):
        if current and previous:
            gap = edit.old_line - previous.old_line - len(previous.removed)
            between = previous.after + edit.before[len(edit.before) + len(previous.after) - gap :]
            if 0 < gap <= len(previous.after) + len(edit.before):
                current.old.extend(between[:gap] + edit.removed)
                current.new.extend(between[:gap] + edit.added)
                continue
            yield _ended(current, previous)
        current = Passage(edit.before + edit.removed, edit.before + edit.added, edit)
    if current:
        yield _ended(current, edits[-1])


def lead_in(lines: list[str], edit: Edit, syntax: Syntax) -> str:
    """The opening of the comment or string that the lines seem to start within, or nothing."""
    if edit.new_line <= len(edit.before) + 1:
        return ""
    if syntax.layout == "python":
        return _open_string(lines, edit.heading)
    return syntax.block[0] + " " if syntax.block and _within_block(lines, syntax) else ""


def _ended(passage: Passage, last: Edit) -> Passage:
    return Passage(passage.old + last.after, passage.new + last.after, passage.edit)


def _within_block(lines: list[str], syntax: Syntax) -> bool:
    opener, closer = syntax.block
    for line in lines:
        if opener in line or line.lstrip().startswith(syntax.line):
            return False
        if line.rstrip().endswith(closer):
            return syntax.block != ("--[[", "]]") or line.strip() in ("]]", "--]]")
    return syntax.block == C_BLOCK and all(continues_block(line) for line in lines if line.strip())


def _open_string(lines: list[str], heading: str) -> str:
    """Python's quotes look the same at both ends, so the text around them has to tell."""
    filled = [line for line in lines if line.strip()]
    for number, line in enumerate(filled):
        if quote := next((quote for quote in ('"""', "'''") if quote in line), ""):
            before, _, after = (part.strip() for part in line.partition(quote))
            if _opens_string(before, after, filled[:number], filled[number + 1 :]):
                return ""
            return quote if not after and _reads_as_docstring(filled[: number + 1], heading) else f"_ = {quote}"
    return '"""' if _reads_as_docstring(filled, heading) and not any(map(_is_statement, filled)) else ""


def _opens_string(before: str, after: str, above: list[str], below: list[str]) -> bool:
    if before := before.rstrip("rRbBfFuU").rstrip():
        return before.endswith(BEFORE_A_STRING) or before.startswith("#") or after[:1].isalnum()
    if after:
        return not after.startswith((")", ",", ".", "%", "]"))
    if not above:
        return bool(below) and _is_prose(below[0].strip())
    previous = above[-1].strip()
    return previous.endswith(("(", "[", "\\", "):")) or previous.startswith(("def ", "async def ", "class ", ") ->"))


def _is_statement(line: str) -> bool:
    first, second, *_ = *line.split()[:2], "", ""
    return second == "=" or "(" in first[1:] or (first in STATEMENT_WORDS and not _is_prose(line.strip()))


def _reads_as_docstring(lines: list[str], heading: str) -> bool:
    if not heading.startswith(("def ", "async def ", "class ")) or not all(line[:1].isspace() for line in lines):
        return False
    return any(text.startswith(DOCSTRING_MARKS) or _is_prose(text) for text in map(str.strip, lines))


def _is_prose(text: str) -> bool:
    """Plain words in a row, which no statement has, and no keyword of a query."""
    first = text.split()[:PROSE_WORDS]
    if len(first) < PROSE_WORDS or first[0].lower() in ("select", "insert", "delete", "update", "from", "where"):
        return False
    names = [not iskeyword(word) for word in first]
    plain = all(word.rstrip(".,").isalpha() and not word[1:2].isupper() for word in first)
    return plain and any(names[n] and names[n + 1] and first[n].isalpha() for n in range(PROSE_WORDS - 1))
