"""Validating the working change, then recording that it passed, or rolling it back."""

import json
import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from gitevolve.core.errors import EvolveError, explain_error
from gitevolve.core.files import replace_file
from gitevolve.core.patterns import matches
from gitevolve.core.text import counted
from gitevolve.git.commits import head_commit
from gitevolve.git.repo import Repo, outside_env
from gitevolve.learn.catch_up import current_memory
from gitevolve.memory.events.base import content_id
from gitevolve.memory.events.change_events import Evidence
from gitevolve.memory.events.fields import Json
from gitevolve.memory.store import Memory
from gitevolve.rollback import recording
from gitevolve.rollback.modes import NONE, Mode
from gitevolve.rollback.move import check_at_rest
from gitevolve.rollback.operation import Report, one_at_a_time
from gitevolve.rollback.perform import check_finished, perform
from gitevolve.rollback.plans import Plan, plan_work
from gitevolve.rollback.state import Work, find_work
from gitevolve.rollback.trees import empty_tree_id
from gitevolve.rollback.validation import Failure, read_validation_commands, validate

NO_COMMANDS = """add some, as in `git evolve config --project validate.commands '["pytest -q"]'`"""


class Solidified(NamedTuple):
    """What `solidify` ran, and what came of it."""

    commands: list[str]
    paths: list[str]
    # None after a dry run.
    outcome: str | None = None
    failure: Failure | None = None
    rollback: Report | None = None
    # Why a change that failed is still there.
    obstacle: str = ""

    def as_json(self) -> Json:
        evidence = Evidence.VALIDATION_FAILED if self.failure else Evidence.VALIDATED
        return {
            "evidence": evidence if self.outcome else None,
            "outcome": self.outcome,
            "commands": self.commands,
            "paths": self.paths,
            "reason": self.failure.reason if self.failure else None,
            "rollback": self.rollback.as_json() if self.rollback else None,
            "obstacle": self.obstacle or None,
            "dry_run": not self.outcome,
        }


def solidify(
    repo: Repo,
    mode: Mode,
    summary: str,
    dry_run: bool,
    planned: Callable[[list[str]], None],
    starting: Callable[[str], None],
) -> Solidified:
    """Validate the uncommitted work. `planned` is first told its paths, and `starting` each command before it runs."""
    check_at_rest(repo)
    commands = read_validation_commands(repo.config, repo.root)
    if not commands:
        raise EvolveError("validate.commands is empty", NO_COMMANDS)
    check_finished(repo)
    work = _find_users_work(repo)
    change = plan_work(repo, work, Mode(NONE))
    _check_limits(repo, change)
    result = Solidified([shlex.join(words) for words in commands], work.paths)
    if dry_run:
        return result
    planned(work.paths)
    with _noting_by_products(repo, work):
        failure = validate(commands, repo.root, repo.config["validate.timeout"], outside_env(), starting)
    with one_at_a_time(repo), current_memory(repo) as memory:
        about = recording.read_verdict(memory, None, change.old, change.new, summary)
        result = result._replace(outcome=about.key, failure=failure)
        if not failure:
            recording.revise_verdict(memory, about, Evidence.VALIDATED, "")
            return result
        recording.revise_verdict(memory, about, Evidence.VALIDATION_FAILED, failure.reason)
        if mode.name == NONE:
            return result
        return _roll_back(memory, result, change, mode, failure.reason)


def _roll_back(memory: Memory, result: Solidified, change: Plan, mode: Mode, reason: str) -> Solidified:
    """Roll back the files that the change was in: not what the commands wrote, nor work that began while they ran."""
    repo = memory.repo
    try:
        check_at_rest(repo)
        if head_commit(repo) != change.old:
            raise EvolveError("HEAD moved while the commands ran")
        work = find_work(repo).within(change.before.files)
        if not work.paths:
            raise EvolveError("the change was gone when the commands ended")
        plan = plan_work(repo, work, mode)
    except EvolveError as error:
        return result._replace(obstacle=str(error))
    report = perform(memory, plan, reason)
    return result._replace(rollback=report._replace(outcome=result.outcome))


def _check_limits(repo: Repo, change: Plan) -> None:
    """Refuse a change that touches a forbidden path, or is too large."""
    forbidden = repo.config.patterns("validate.forbidden_paths")
    for path in change.before.files:
        if matches(forbidden, path):
            raise EvolveError(f"{path} is in validate.forbidden_paths", "take it out of the change")

    old = change.old or empty_tree_id(repo)
    rows = repo.text("diff-tree", "-r", "-M", "--numstat", old, change.new).splitlines()
    line_count = 0
    for row in rows:
        added_and_removed = row.split("\t")[:2]
        # A binary file has "-" for both.
        line_count += sum(int(count) for count in added_and_removed if count.isdecimal())
    _check_size(repo, len(rows), "file", "validate.max_files")
    _check_size(repo, line_count, "line", "validate.max_lines")


def _check_size(repo: Repo, size: int, noun: str, key: str) -> None:
    limit = repo.config[key]
    if size > limit:
        cause = f"the change has {counted(size, noun)}, and {key} is {limit:,}"
        raise EvolveError(cause, "split it, or raise the limit")


def _find_users_work(repo: Repo) -> Work:
    """Return the uncommitted work, without the files that a validation left and no one has edited or added since."""
    work = find_work(repo)
    stamps = {}
    with suppress(FileNotFoundError, ValueError):
        stamps = json.loads(_by_products_file(repo).read_bytes())
    untracked = [path for path in work.untracked if stamps.get(path) != _read_stamp(repo, path)]
    work = work._replace(untracked=untracked)
    if not work.paths:
        raise EvolveError("there is no uncommitted change to validate")
    return work


@contextmanager
def _noting_by_products(repo: Repo, work: Work) -> Iterator[None]:
    """Note the untracked files that the commands leave, and say of any error that nothing was rolled back."""
    try:
        yield
    except (EvolveError, OSError) as error:
        known = explain_error(error)
        raise EvolveError(f"{known.cause}, so nothing was rolled back", known.cure) from None
    finally:
        by_products = set(find_work(repo).untracked) - set(work.paths)
        stamps = {path: _read_stamp(repo, path) for path in by_products}
        replace_file(_by_products_file(repo), json.dumps(stamps))


def _by_products_file(repo: Repo) -> Path:
    return repo.state_dir / "by-products" / f"{content_id(repo.git_dir)}.json"


def _read_stamp(repo: Repo, path: str) -> list[int]:
    """Return a file's size and time, which an edit would change."""
    with suppress(FileNotFoundError):
        facts = (repo.root / path).lstat()
        return [facts.st_size, facts.st_mtime_ns]
    return []
