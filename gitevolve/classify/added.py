"""Finding text among the lines of code that a change adds."""

from collections.abc import Iterable, Iterator

from gitevolve.git.change import Edit, FileChange
from gitevolve.syntax.comments import is_comment
from gitevolve.syntax.edit_reader import guess_opening
from gitevolve.syntax.languages import syntax_of
from gitevolve.syntax.tokens import uncommented_lines


def first_added(files: Iterable[FileChange], texts: Iterable[str]) -> str:
    """Where one of the texts is new in the code, as file:line, or nothing. Comments are not code."""
    for file in files:
        added = "\n".join(file.added)
        if present := [text for text in texts if text and text in added]:
            for number in _lines_with(file, present):
                return f"{file.path}:{number}"
    return ""


def _lines_with(file: FileChange, texts: list[str]) -> Iterator[int]:
    # A line that only moved, or was indented, says nothing new.
    moved = set(map(str.strip, file.removed))
    for edit in file.edits:
        offsets = {
            offset
            for text in texts
            for offset, line in enumerate(edit.added)
            if text in line and line.strip() not in moved and not is_comment(line, file.path)
        }
        if offsets:
            code = _added_code(edit, max(offsets) + 1, file.path)
            yield from (
                edit.new_line + n for n in sorted(offsets) if any(_starts_word(text, code[n]) for text in texts)
            )


def _added_code(edit: Edit, count: int, path: str) -> list[str]:
    syntax = syntax_of(path)
    opening = guess_opening(edit.before + edit.added + edit.after, edit, syntax)
    return uncommented_lines(opening + "\n".join(edit.before + edit.added[:count]), syntax)[len(edit.before) :]


def _starts_word(text: str, line: str) -> bool:
    """`eval(` is in `x = eval(y)`, but not in `retrieval(y)`."""
    heads = line.split(text)[:-1]
    return any(not (head[-1:].isalnum() and text[0].isalnum()) for head in heads)
