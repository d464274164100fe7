"""The files around a change's edits, which show what a diff's three lines of context cannot."""

import re
from typing import NamedTuple

from gitevolve.git.blob_reader import ReadLines
from gitevolve.git.change import Edit, FileChange
from gitevolve.syntax.definitions import Outline, measure_depth

# For one lesson. The edits of further files are read from the diff alone.
MAX_FILES_READ = 10
# In C every function starts at the margin, where git finds a hunk's heading.
C_FUNCTION_HEADING = re.compile(r"[\w *]++\([^;]*+$")


class Site(NamedTuple):
    """Where an edit stands in its file, as the change leaves it."""

    outline: Outline
    # The index of the edit's first added line, or of the line after those that it removed.
    start: int
    # If not, the outline has only the edit, its context and git's heading.
    is_whole_file: bool

    def list_headers(self, removed_line: str) -> list[int]:
        """Return the lines that open the blocks around a line that the edit removed, the innermost first."""
        return self.outline.climb(self.start, measure_depth(removed_line))


class Sources:
    """Reads each file of one change at most once, and only when it is asked for."""

    def __init__(self, read_lines: ReadLines | None = None) -> None:
        self._read_lines = read_lines
        self._outlines: dict[str, Outline | None] = {}

    def locate(self, file: FileChange, edit: Edit) -> Site:
        outline = None if _heading_names_place(file, edit) else self._read_outline(file)
        start = edit.new_line - 1
        end = start + len(edit.added)
        if outline and 0 <= start <= end <= len(outline.lines):
            return Site(outline, start, is_whole_file=True)
        above = [edit.heading, *edit.before]
        lines = [*above, *edit.added, *edit.after]
        return Site(Outline(lines, file.path), len(above), is_whole_file=False)

    def _read_outline(self, file: FileChange) -> Outline | None:
        has_blob = bool(file.new_blob.strip("0")) and not file.submodule
        if self._read_lines and has_blob and file.path not in self._outlines and len(self._outlines) < MAX_FILES_READ:
            lines = self._read_lines(file.new_blob)
            self._outlines[file.path] = Outline(lines, file.path) if lines else None
        return self._outlines.get(file.path)


def _heading_names_place(file: FileChange, edit: Edit) -> bool:
    """Tell whether git's heading is surely the function that an edit is in, which saves reading the file."""
    if not file.path.endswith(".c") or not C_FUNCTION_HEADING.match(edit.heading):
        return False
    if any(line.endswith("\\") for line in edit.before):
        # The body of a macro, which git takes for no heading.
        return False
    for earlier in file.edits:
        if earlier is edit:
            break
        # All the edits of a hunk have its heading, though another function may start between them.
        lines = earlier.before + earlier.added + earlier.after
        if earlier.heading == edit.heading and any(line[:1].strip() for line in lines):
            return False
    return True
