"""Whether a change can alter what the project does."""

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


class Significance(NamedTuple):
    # The foremost path class that really changed; empty if none did.
    live: str
    # What else the change was seen to hold: documentation, comments, formatting, lockfiles, generated files.
    inert: list[str]
    reason: str


def files_by_class(change: Change, config: Config) -> dict[str, list[FileChange]]:
    by_class: dict[str, list[FileChange]] = {}
    for file in change.files:
        by_class.setdefault(_file_class(file, config), []).append(file)
    return by_class


def judge(by_class: dict[str, list[FileChange]]) -> Significance:
    bound = BOUND if any(file.truncated for files in by_class.values() for file in files) else ""
    inert = [label for name, label in INERT_CLASSES.items() if name in by_class]
    for live, label in LIVE_CLASSES.items():
        for file in by_class.get(live, []):
            if not (found := _inert_edits(file, live)):
                return Significance(live, inert, f"changes {label} in {file.path}{bound}")
            inert += [what for what in found if what not in inert]
    return Significance("", inert, f"{' and '.join(inert)} only{bound}" if inert else "empty change")


def _file_class(file: FileChange, config: Config) -> str:
    """Its path's class, unless its header says that a tool wrote it, or it was moved out of a class that matters."""
    name = path_class(file.path, config)
    if name in INERT_CLASSES:
        earlier = path_class(file.old_path, config)
        return "build" if file.submodule else name if earlier in INERT_CLASSES else earlier
    return "generated" if _has_generated_header(file) else name


def _has_generated_header(file: FileChange) -> bool:
    if not file.edits or (edit := file.edits[0]).new_line > len(edit.before) + 1:
        return False
    for line in [*edit.before, *edit.added[:HEADER_LINES], *edit.after][:HEADER_LINES]:
        text = line.lower()
        if "generated" in text and text.lstrip().startswith(("#", "//", "/*", "*", "<!--", "--")):
            return "@generated" in text or "do not edit" in text
    return False


def _inert_edits(file: FileChange, live: str) -> list[str]:
    """Which of comments and formatting are all that changed; nothing if more did, or may have."""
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
