"""A command's last failure, and the lesson that its next pass gives."""

import json
import re
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from gitevolve.core.disk import remove_file
from gitevolve.core.files import replace_file
from gitevolve.git.change import Change
from gitevolve.git.commits import head_commit, is_ancestor
from gitevolve.git.diffs import tree_change
from gitevolve.git.refs import current_branch
from gitevolve.git.repo import Repo
from gitevolve.git.scratch import keep_working_tree, with_kept_trees
from gitevolve.learn.command_errors import Signature, cure_id, find_signature, mask_error
from gitevolve.memory.index.database import open_index
from gitevolve.memory.lessons import Lesson
from gitevolve.memory.usage import log_shown
from gitevolve.recall.hits import recall
from gitevolve.watch.diagnosis import find_cure

# No ref holds a failure's tree, and `git gc` spares such objects for two weeks.
KEPT_SECONDS = 7 * 86400
KEPT_FAILURES = 200
# In a larger change the cure cannot be told from the rest.
MAX_FILES = 20
BY_PRODUCT = r"(?i)\.(?:log|out|tmp|pid|pyc|o|d|lcov)$|(?:^|/)(?:\.\w+_cache/|\.coverage|(?:junit|coverage)[^/]*\.xml$)"


class SeenError(NamedTuple):
    key: str
    error: str
    # The files when it first showed.
    tree: str


class FailureRecord(NamedTuple):
    """What is kept of a command from its first failure until it passes. The fields are the keys in its file."""

    errors: list[SeenError]
    # The files after its last run.
    tree: str
    # The paths that it writes by running.
    written: list[str]
    head: str | None
    branch: str | None


def note_failure(
    repo: Repo, file: Path, command: str, output: str, before: str | None, session: str | None
) -> list[Lesson]:
    """Keep a failure in `file`, and return the lessons for its error. `before` is the tree from before it ran."""
    signature = find_signature(command, output)
    tree = keep_working_tree(repo)
    earlier = _read_record(repo, file)

    errors = earlier.errors if earlier else []
    if not any(seen.key == signature.key for seen in errors):
        # The first error is the one that the work was about, and the last is the one that the final edit cured.
        errors = [*errors[:1], SeenError(signature.key, signature.error, tree)]
    written = set(earlier.written) if earlier else set()
    if before:
        written.update(tree_change(with_kept_trees(repo), before, tree).paths)
    _write_record(file, FailureRecord(errors, tree, sorted(written), head_commit(repo), current_branch(repo)))
    _forget_old(file.parent)

    lessons = _find_lessons(repo, signature)
    log_shown(repo.state_dir, [lesson.id for lesson in lessons], "run", session)
    return lessons


def note_pass(repo: Repo, file: Path, command: str, before: str | None) -> None:
    """Drop the failure that is kept in `file`, and record the change that cured each of its errors."""
    failure = _read_record(repo, file)
    remove_file(file)
    if not failure:
        return
    tree = before or keep_working_tree(repo)
    last_change = _read_users_change(repo, failure.tree, tree, failure.written)
    if not last_change.files:
        return
    from gitevolve.watch.cures import record_cure

    for seen in failure.errors:
        # Counting from the error's first showing leaves out the attempts that were taken back.
        cure = _read_users_change(repo, seen.tree, tree, failure.written)
        if not _may_be_cure(cure):
            cure = last_change
        if _may_be_cure(cure):
            record_cure(repo, cure_id(seen.key), command, seen.error, cure)


def _may_be_cure(change: Change) -> bool:
    return 0 < len(change.files) <= MAX_FILES


def _find_lessons(repo: Repo, signature: Signature) -> list[Lesson]:
    """Return the lesson of an error's cure, or else the lessons that quote the error."""
    index = open_index(repo.state_dir, for_advice=True)
    if not index:
        return []
    with closing(index):
        cure = find_cure(index, signature.key)
        if cure:
            return [cure]
        if not signature.specific:
            return []
        related = [hit.lesson for hit in recall(repo, index, signature.error) if hit.lesson]
    # A fix or a rollback may have quoted this very error. One that is merely alike is not worth an interruption.
    error = mask_error(signature.error)
    return [lesson for lesson in related if error in mask_error(f"{lesson.title} {lesson.event.symptom}")]


def _write_record(file: Path, failure: FailureRecord) -> None:
    fields = failure._asdict()
    fields["errors"] = [seen._asdict() for seen in failure.errors]
    replace_file(file, json.dumps(fields))


def _read_record(repo: Repo, file: Path) -> FailureRecord | None:
    """Return the failure that is kept, unless it was long ago or on another line of work."""
    try:
        fields = json.loads(file.read_bytes())
        age = time.time() - file.stat().st_mtime
    except (FileNotFoundError, ValueError):
        return None
    if age >= KEPT_SECONDS:
        return None
    fields["errors"] = [SeenError(**seen) for seen in fields["errors"]]
    failure = FailureRecord(**fields)
    if failure.branch == current_branch(repo) or not failure.head or is_ancestor(repo, failure.head, "HEAD"):
        return failure
    return None


def _read_users_change(repo: Repo, old: str, new: str, written: list[str]) -> Change:
    """Return the change between two trees, without the files that a command writes by running."""
    if old == new:
        return Change([])
    files = []
    for file in tree_change(with_kept_trees(repo), old, new).files:
        is_by_product = file.binary or file.path in written or re.search(BY_PRODUCT, file.path)
        if not is_by_product:
            files.append(file)
    return Change(files)


def _forget_old(folder: Path) -> None:
    # Another command may be removing the same files.
    with suppress(FileNotFoundError):
        oldest_first = sorted(folder.glob("*.json"), key=lambda file: file.stat().st_mtime)
        for file in oldest_first[:-KEPT_FAILURES]:
            remove_file(file)
