"""The net change of several patches, worked out from their hunks alone: they need not apply."""

from difflib import SequenceMatcher

from gitevolve.git.change import Edit, FileChange
from gitevolve.git.patch import CONTEXT_LINES

# A file's model has an entry for each line down to its last hunk.
MAX_MODEL_LINES = 200_000
# A line's text or, for a line that no hunk shows, its number in the original file.
Line = str | int


class _Mismatch(Exception):
    """A patch does not follow on from those before it."""


def combine_files(files: list[FileChange]) -> list[FileChange]:
    """Return one change for each file, from the changes that successive patches make to it under any name."""
    finished: list[list[FileChange]] = []
    by_path: dict[str, list[FileChange]] = {}
    for file in files:
        steps = by_path.pop(file.old_path, [])
        if file.path in by_path:
            finished.append(by_path[file.path])
        by_path[file.path] = [*steps, file]

    combined = []
    for steps in [*finished, *by_path.values()]:
        is_temporary = steps[0].status == "A" and steps[-1].status == "D"
        if not is_temporary:
            combined.append(_combine_steps(steps))
    return combined


def _combine_steps(steps: list[FileChange]) -> FileChange:
    first, last = steps[0], steps[-1]
    if len(steps) == 1:
        return first
    try:
        edits = _compute_net_edits(steps)
    except _Mismatch:
        # Independent patches of the same file: each of their edits counts.
        edits = [edit for step in steps for edit in step.edits]

    if first.status == "A":
        return last._replace(old_path=last.path, status="A", edits=edits)
    if last.status == "D":
        return last._replace(old_path=first.old_path, edits=edits)
    status = "M" if first.old_path == last.path else "R"
    return last._replace(old_path=first.old_path, status=status, edits=edits)


def _compute_net_edits(steps: list[FileChange]) -> list[Edit]:
    """Apply the steps to a model of the file, and compare the result with what they have shown of the original."""
    original: list[Line] = []
    current: list[Line] = []
    for step in steps:
        # Show all of a step's lines before any of them moves.
        for edit in step.edits:
            shown = [*edit.before, *edit.removed, *edit.after]
            _reveal(original, current, _find_start(edit) - len(edit.before), shown)
        for edit in reversed(step.edits):
            start = _find_start(edit)
            current[start : start + len(edit.removed)] = edit.added

    edits = []
    for kind, old_start, old_end, new_start, new_end in SequenceMatcher(None, original, current).get_opcodes():
        if kind == "equal":
            continue
        removed = _keep_text(original[old_start:old_end])
        added = _keep_text(current[new_start:new_end])
        before = _keep_text(original[max(old_start - CONTEXT_LINES, 0) : old_start])
        after = _keep_text(original[old_end : old_end + CONTEXT_LINES])
        edits.append(Edit(old_start + 1, new_start + 1, removed, added, before, after))
    return edits


def _find_start(edit: Edit) -> int:
    """Return the position of an edit in the old file, from 0."""
    # A hunk with no old lines at all gives the number of the line above it.
    has_old_lines = edit.before or edit.removed or edit.after
    return edit.old_line - 1 if has_old_lines else edit.old_line


def _reveal(original: list[Line], current: list[Line], start: int, shown: list[str]) -> None:
    """Enter in both versions the text that a hunk shows from position `start` of the current one."""
    end = start + len(shown)
    if start < 0 or end > MAX_MODEL_LINES:
        raise _Mismatch
    unseen = range(len(original), len(original) + end - len(current))
    original.extend(unseen)
    current.extend(unseen)
    for position, text in enumerate(shown, start):
        line = current[position]
        if isinstance(line, int):
            original[line] = current[position] = text
        elif line != text:
            raise _Mismatch


def _keep_text(lines: list[Line]) -> list[str]:
    return [line for line in lines if isinstance(line, str)]
