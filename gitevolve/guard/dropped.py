"""Which of one side's edits a merge has dropped.

Seen from that side, a conflict that was resolved with the other side mixes the loss with the other's own work, which
can pass for a rewrite. Undoing just the dropped edits gives a change that the guard can judge by itself.
"""

import re
from collections.abc import Iterable

from gitevolve.git.change import Change, Edit, FileChange
from gitevolve.git.repo import Repo
from gitevolve.guard.judge import judge_change
from gitevolve.guard.warnings import GuardWarning
from gitevolve.memory.index.database import Index
from gitevolve.memory.index.precedents import REPEATS_FAILURE, UNDOES_FIX

TOKEN = r"\w+|[<>=!&|+*/%?-]+"
# An edit lives on in new lines that have this share of the tokens that it brought.
KEPT_SHARE = 0.6
# Fewer tokens than this turn up in other places by chance.
MIN_TOKENS_ELSEWHERE = 3


def isolate_dropped(side: Change, result: Change) -> Change:
    """Return a change that undoes those edits of `side` which `result`, a change on top of it, does not keep."""
    side_files = {file.path: file for file in side.files}
    everywhere = [edit for file in result.files for edit in file.edits]
    files = []
    for file in result.files:
        side_file = side_files.get(file.old_path)
        if not side_file or file.status == "D":
            continue
        undoing = []
        for edit in side_file.edits:
            overlapping = [later for later in file.edits if _overlaps(edit, later)]
            if _is_taken_back(edit, overlapping) and not _is_reworded(edit, overlapping, everywhere):
                undoing.append(edit.inverse()._replace(new_line=overlapping[0].new_line))
        if undoing:
            files.append(FileChange(file.path, file.old_path, file.status, undoing))
    return Change(files)


def keep_still_dropped(dropped: Change, net: Change) -> Change:
    """Return the edits of `dropped` that a branch's net diff makes too, at the lines where it does."""
    net_files = {file.old_path: file for file in net.files if file.status != "D"}
    everywhere = [edit for file in net.files for edit in file.edits]
    files = []
    for file in dropped.files:
        net_file = net_files.get(file.old_path)
        if not net_file:
            continue
        undoing = []
        for edit in file.edits:
            lost = edit.inverse()
            # Line numbers have moved since the merge, so the edits are matched by their text.
            matching = [later for later in net_file.edits if _shares_lines(edit, later)]
            if _is_taken_back(lost, matching) and not _is_reworded(lost, matching, everywhere):
                undoing.append(edit._replace(new_line=matching[0].new_line))
        if undoing:
            files.append(net_file._replace(edits=undoing))
    return Change(files)


def judge_dropped(repo: Repo, index: Index, dropped: Change, message: str, side: str) -> list[GuardWarning]:
    """Return a warning for each precedent in a side's history that its dropped edits go back on."""
    judgement = judge_change(repo, index, dropped, message, base=side)
    warnings = keep_precedents(judgement.warnings)
    # These lines were not rewritten but lost, so a part of a fix is enough.
    for part in judgement.reminders:
        warning = GuardWarning(UNDOES_FIX, part.commit, part.id, part.path, part.line, part.what, part.why, part.lesson)
        warnings = add_new_warnings(warnings, [warning])
    return warnings


def keep_precedents(warnings: list[GuardWarning]) -> list[GuardWarning]:
    """Return the warnings without those of rules, which are for the lines that someone writes."""
    return [warning for warning in warnings if warning.type in (UNDOES_FIX, REPEATS_FAILURE)]


def add_new_warnings(warnings: list[GuardWarning], more: list[GuardWarning]) -> list[GuardWarning]:
    """Return the warnings, and after them those of `more` that are about something else."""
    named = {warning.id for warning in warnings}
    return warnings + [warning for warning in more if warning.id not in named]


def _overlaps(edit: Edit, later: Edit) -> bool:
    """Return whether a later edit touches the lines that an edit left, or comes within its context."""
    start = edit.new_line - len(edit.before)
    end = edit.new_line + len(edit.added) + len(edit.after)
    return later.old_line <= end and start <= later.old_line + len(later.removed)


def _shares_lines(edit: Edit, other: Edit) -> bool:
    if _fold_lines(edit.removed) & _fold_lines(other.removed):
        return True
    return bool(_fold_lines(edit.added) & _fold_lines(other.added))


def _is_taken_back(edit: Edit, later_edits: list[Edit]) -> bool:
    """Return whether later edits take out the lines that an edit brought or, if it brought none, put back the old."""
    removed = _fold_lines(line for later in later_edits for line in later.removed)
    added = _fold_lines(line for later in later_edits for line in later.added)
    context = _fold_lines([*edit.before, *edit.after])
    # A fix is not needed for code that has gone.
    if context and context <= removed and not added:
        return False
    brought = _fold_lines(edit.added) - _fold_lines(edit.removed)
    if brought:
        return brought <= removed
    taken = _fold_lines(edit.removed) - _fold_lines(edit.added)
    return bool(taken) and taken <= added


def _is_reworded(edit: Edit, here: list[Edit], everywhere: list[Edit]) -> bool:
    """Return whether what an edit did is done in other words, as when a resolution combines both sides."""
    tokens_here = _find_tokens(line for later in here for line in later.added)
    brought = _find_tokens(edit.added) - _find_tokens(edit.removed)
    if not brought:
        taken = _find_tokens(edit.removed) - _find_tokens(edit.added)
        return not taken <= tokens_here

    # The names around it would be in any version of these lines.
    telling = brought - _find_tokens([*edit.before, *edit.after]) or brought
    needed = KEPT_SHARE * len(telling)
    if len(telling & tokens_here) >= needed:
        return True
    for later in everywhere:
        if _fold_lines(edit.added) <= _fold_lines(later.added):
            return True
        if len(telling) >= MIN_TOKENS_ELSEWHERE and len(telling & _find_tokens(later.added)) >= needed:
            return True
    return False


def _fold_lines(lines: Iterable[str]) -> set[str]:
    """Return the lines without white space, leaving out those that are only punctuation."""
    return {"".join(line.split()) for line in lines if re.search(r"\w", line)}


def _find_tokens(lines: Iterable[str]) -> set[str]:
    return set(re.findall(TOKEN, "\n".join(lines)))
