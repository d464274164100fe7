"""Finding text among the lines of code that a change adds."""

from collections.abc import Iterable

from gitevolve.git.change import Edit, FileChange
from gitevolve.syntax.comments import is_comment
from gitevolve.syntax.edit_reader import guess_opening
from gitevolve.syntax.languages import syntax_of
from gitevolve.syntax.tokens import uncommented_lines


def find_added_text(files: Iterable[FileChange], texts: Iterable[str]) -> str:
    """Return where one of the texts is first new in the code, as file:line, or nothing. Comments are not code."""
    for file in files:
        added = "\n".join(file.added)
        present = [text for text in texts if text and text in added]
        if not present:
            continue
        line_number = _find_in_file(file, present)
        if line_number is not None:
            return f"{file.path}:{line_number}"
    return ""


def _find_in_file(file: FileChange, texts: list[str]) -> int | None:
    """Return the number of the first new line of code that has one of the texts."""
    # A line that only moved, or was indented, says nothing new.
    moved = set(map(str.strip, file.removed))
    for edit in file.edits:
        offsets = _find_offsets(edit, texts, moved, file.path)
        if not offsets:
            continue
        # Only now are the lines read as code, which costs far more than a search.
        code = _read_added_code(edit, max(offsets) + 1, file.path)
        for offset in sorted(offsets):
            if any(_starts_word(text, code[offset]) for text in texts):
                return edit.new_line + offset
    return None


def _find_offsets(edit: Edit, texts: list[str], moved: set[str], path: str) -> set[int]:
    """Return the positions among an edit's added lines of those that may hold one of the texts as code."""
    offsets = set()
    for text in texts:
        for offset, line in enumerate(edit.added):
            if text in line and line.strip() not in moved and not is_comment(line, path):
                offsets.add(offset)
    return offsets


def _read_added_code(edit: Edit, count: int, path: str) -> list[str]:
    """Return an edit's first `count` added lines, without their comments."""
    syntax = syntax_of(path)
    opening = guess_opening(edit.before + edit.added + edit.after, edit, syntax)
    source = opening + "\n".join(edit.before + edit.added[:count])
    return uncommented_lines(source, syntax)[len(edit.before) :]


def _starts_word(text: str, line: str) -> bool:
    """Return whether a text starts a word in a line: `eval(` does in `x = eval(y)`, but not in `retrieval(y)`."""
    for head in line.split(text)[:-1]:
        continues_word = head[-1:].isalnum() and text[0].isalnum()
        if not continues_word:
            return True
    return False
