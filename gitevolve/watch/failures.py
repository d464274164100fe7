"""A command's last failure, and the lesson that its next pass gives."""

import json
import re
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from gitevolve.core.disk import remove_file
from gitevolve.core.files import replace_file
from gitevolve.git.change import Change
from gitevolve.git.commits import head_commit, is_ancestor
from gitevolve.git.diffs import tree_change
from gitevolve.git.repo import Repo
from gitevolve.git.scratch import keep_working_tree, with_kept_trees
from gitevolve.memory.index.database import open_index
from gitevolve.memory.lessons import ACTIVE, Lesson, lesson_of
from gitevolve.memory.usage import log_shown
from gitevolve.recall.hits import recall
from gitevolve.rollback.state import current_branch
from gitevolve.watch.signature import Signature, cure_id, masked, signature

# No ref holds a failure's tree, and `git gc` spares such objects for two weeks.
KEPT_SECONDS = 7 * 86400
KEPT_FAILURES = 200
# In a larger change the cure cannot be told from the rest.
MAX_FILES = 20
BY_PRODUCT = r"(?i)\.(?:log|out|tmp|pid|pyc|o|d|lcov)$|(?:^|/)(?:\.\w+_cache/|\.coverage|(?:junit|coverage)[^/]*\.xml$)"


def note_failure(
    repo: Repo, record: Path, command: str, output: str, before: str | None, session: str | None
) -> list[Lesson]:
    found, tree, earlier = signature(command, output), keep_working_tree(repo), _read(repo, record)
    errors = earlier.get("errors", [])
    if found.key not in (error["key"] for error in errors):
        # The first error is the one that the work was about, and the last is the one that the final edit cured.
        errors = [*errors[:1], {"key": found.key, "error": found.error, "tree": tree}]
    written = {*earlier.get("written", []), *(tree_change(with_kept_trees(repo), before, tree).paths if before else [])}
    state = {"errors": errors, "tree": tree, "written": sorted(written), "head": head_commit(repo)}
    replace_file(record, json.dumps(state | {"branch": current_branch(repo)}))
    _forget_old(record.parent)
    known = _lessons_for(repo, found)
    log_shown(repo.state_dir, [lesson.id for lesson in known], "run", session)
    return known


def note_pass(repo: Repo, record: Path, command: str, before: str | None) -> None:
    failure = _read(repo, record)
    remove_file(record)
    if not failure:
        return
    tree = before or keep_working_tree(repo)
    last_edit = _edits(repo, failure["tree"], tree, failure["written"])
    if not last_edit.files:
        return
    from gitevolve.watch.cures import record_cure

    for error in failure["errors"]:
        # Counting from the error's first showing leaves out the attempts that were taken back.
        changes = (_edits(repo, error["tree"], tree, failure["written"]), last_edit)
        if change := next((change for change in changes if 0 < len(change.files) <= MAX_FILES), None):
            record_cure(repo, cure_id(error["key"]), command, error["error"], change)


def _lessons_for(repo: Repo, found: Signature) -> list[Lesson]:
    if not (index := open_index(repo.state_dir)):
        return []
    with closing(index.database):
        cure = lesson_of(index, cure_id(found.key))
        if cure and cure.state == ACTIVE:
            return [cure]
        # A fix or a rollback may have quoted this very error. One that is merely alike is not worth an interruption.
        related = [hit.lesson for hit in recall(repo, index, found.error) if hit.lesson] if found.specific else []
    return [lesson for lesson in related if masked(found.error) in masked(f"{lesson.title} {lesson.event['symptom']}")]


def _read(repo: Repo, record: Path) -> dict[str, Any]:
    """Empty if there is no failure, or if it was long ago or on another line of work."""
    with suppress(FileNotFoundError, ValueError):
        failure: dict[str, Any] = json.loads(record.read_bytes())
        is_recent = record.stat().st_mtime > time.time() - KEPT_SECONDS
        head = failure["head"]
        if is_recent and (failure["branch"] == current_branch(repo) or not head or is_ancestor(repo, head, "HEAD")):
            return failure
    return {}


def _edits(repo: Repo, old: str, new: str, written: list[str]) -> Change:
    """Without the files that a command writes by running."""
    files = tree_change(with_kept_trees(repo), old, new).files if old != new else []
    return Change([f for f in files if not (f.binary or f.path in written or re.search(BY_PRODUCT, f.path))])


def _forget_old(folder: Path) -> None:
    # Another command may be removing the same files.
    with suppress(FileNotFoundError):
        for record in sorted(folder.glob("*.json"), key=lambda path: path.stat().st_mtime)[:-KEPT_FAILURES]:
            remove_file(record)
