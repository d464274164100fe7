"""Whether a change can alter what the project does."""

from itertools import chain
from typing import NamedTuple

from gitevolve.core.config import Config
from gitevolve.git.change import (
    MAX_CHANGE_LINES,
    MAX_FILE_LINES,
    MAX_LINE_LENGTH,
    MAX_PATCH_BYTES,
    Change,
    Edit,
    FileChange,
)
from gitevolve.syntax.edit_reader import guess_opening, join_near_edits
from gitevolve.syntax.languages import UNKNOWN, Syntax, suffix, syntax_of
from gitevolve.syntax.paths import is_fixture, path_class
from gitevolve.syntax.tokens import read_source

INERT_CLASSES = {"docs": "documentation", "lock": "lockfiles", "generated": "generated files"}
# In the order in which a reason looks for its example.
LIVE_CLASSES = {"code": "code", "test": "tests", "build": "the build", "ci": "CI"}
SPACE_IS_DATA = ("patch", "diff", "tsv")
BOUND = (
    f"; large diff, read in part (at most {MAX_FILE_LINES:,} lines a file, {MAX_CHANGE_LINES:,} lines "
    f"and {MAX_PATCH_BYTES >> 20} MiB in all)"
)
HEADER_LINES = 5
HEADER_STARTS = ("#", "//", "/*", "*", "<!--", "--")

# A change's files, by path class.
FilesByClass = dict[str, list[FileChange]]


class Significance(NamedTuple):
    # The foremost path class that really changed; empty if none did.
    live: str
    # What else the change was seen to hold: documentation, comments, formatting, lockfiles, generated files.
    inert: list[str]
    reason: str


def group_by_class(change: Change, config: Config) -> FilesByClass:
    by_class: FilesByClass = {}
    for file in change.files:
        by_class.setdefault(_find_class(file, config), []).append(file)
    return by_class


def judge_significance(by_class: FilesByClass) -> Significance:
    """Look for the first file whose change is more than comments and formatting."""
    caveat = BOUND if _is_truncated(by_class) else ""
    inert = [label for name, label in INERT_CLASSES.items() if name in by_class]
    for live, label in LIVE_CLASSES.items():
        for file in by_class.get(live, []):
            found = _find_inert_edits(file, live)
            if not found:
                return Significance(live, inert, f"changes {label} in {file.path}{caveat}")
            inert += [what for what in found if what not in inert]
    if not inert:
        return Significance("", inert, "empty change")
    return Significance("", inert, f"{' and '.join(inert)} only{caveat}")


def _is_truncated(by_class: FilesByClass) -> bool:
    return any(file.truncated for file in chain.from_iterable(by_class.values()))


def _find_class(file: FileChange, config: Config) -> str:
    """Return a file's class: its path's, unless a tool wrote it or it was moved out of a class that matters."""
    name = path_class(file.path, config)
    if name not in INERT_CLASSES:
        return "generated" if _has_generated_header(file) else name
    if file.submodule:
        return "build"
    old_name = path_class(file.old_path, config)
    if old_name not in INERT_CLASSES:
        return old_name
    return name


def _has_generated_header(file: FileChange) -> bool:
    if not file.edits:
        return False
    edit = file.edits[0]
    shows_first_line = edit.new_line <= len(edit.before) + 1
    if not shows_first_line:
        return False
    lines = edit.before + edit.added[:HEADER_LINES] + edit.after
    for line in lines[:HEADER_LINES]:
        text = line.lower()
        if "generated" in text and text.lstrip().startswith(HEADER_STARTS):
            return "@generated" in text or "do not edit" in text
    return False


def _find_inert_edits(file: FileChange, live: str) -> list[str]:
    """Return which of comments and formatting are all that changed; nothing if more did, or may have."""
    if file.status != "M" or file.old_mode != file.new_mode or file.truncated or file.submodule:
        return []
    syntax = syntax_of(file.path)
    if live == "test" and (syntax is UNKNOWN or is_fixture(file.path)):
        return []
    if suffix(file.path) in SPACE_IS_DATA:
        return []
    found = set()
    for edit in join_near_edits(file.edits):
        what = _judge_edit(edit, syntax)
        if not what:
            return []
        found.add(what)
    return sorted(found)


def _judge_edit(edit: Edit, syntax: Syntax) -> str:
    """Return "comments" or "formatting" if that is all that an edit changes, and else ""."""
    old_lines = edit.before + edit.removed + edit.after
    new_lines = edit.before + edit.added + edit.after
    # The rest of an overlong line was not read.
    if max(map(len, old_lines + new_lines), default=0) >= MAX_LINE_LENGTH:
        return ""
    old = read_source(guess_opening(old_lines, edit, syntax) + "\n".join(old_lines), syntax)
    new = read_source(guess_opening(new_lines, edit, syntax) + "\n".join(new_lines), syntax)
    if old.code != new.code:
        return ""
    return "formatting" if old.comments == new.comments else "comments"
