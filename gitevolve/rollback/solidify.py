"""Validating the working change, then recording that it passed, or rolling it back."""

import json
import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from gitevolve.core.errors import EvolveError, explained
from gitevolve.core.files import replace_file
from gitevolve.core.patterns import matches
from gitevolve.core.text import counted
from gitevolve.git.commits import head_commit
from gitevolve.git.repo import Repo, outside_env
from gitevolve.learn.catch_up import current_memory
from gitevolve.memory.events.legacy import content_id
from gitevolve.memory.store import Memory
from gitevolve.rollback import recording
from gitevolve.rollback.modes import NONE, Mode
from gitevolve.rollback.move import check_at_rest
from gitevolve.rollback.operation import Report, one_at_a_time
from gitevolve.rollback.perform import check_finished, perform
from gitevolve.rollback.plans import Plan, plan_work
from gitevolve.rollback.state import Work, find_work
from gitevolve.rollback.trees import nothing
from gitevolve.rollback.validation import Failure, validate, validation_commands

NO_COMMANDS = """add some, as in `git evolve config --project validate.commands '["pytest -q"]'`"""


class Solidified(NamedTuple):
    commands: list[str]
    paths: list[str]
    # None after a dry run.
    outcome: str | None = None
    failure: Failure | None = None
    rollback: Report | None = None
    # Why a change that failed is still there.
    obstacle: str = ""

    def as_json(self) -> dict[str, Any]:
        evidence = recording.VALIDATION_FAILED if self.failure else recording.VALIDATED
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


def solidify(repo: Repo, mode: Mode, summary: str, dry_run: bool, starting: Callable[[str], None]) -> Solidified:
    check_at_rest(repo)
    if not (commands := validation_commands(repo.config, repo.root)):
        raise EvolveError("validate.commands is empty", NO_COMMANDS)
    check_finished(repo)
    work = _users_work(repo)
    change = plan_work(repo, work, Mode(NONE))
    _check_limits(repo, change)
    result = Solidified([shlex.join(words) for words in commands], work.paths)
    if dry_run:
        return result
    with _noting_by_products(repo, work):
        failure = validate(commands, repo.root, repo.config["validate.timeout"], outside_env(), starting)
    with one_at_a_time(repo), current_memory(repo) as memory:
        about = recording.present_verdict(memory, None, change.old, change.new, summary)
        result = result._replace(outcome=about.key, failure=failure)
        if not failure:
            recording.record(memory, about, recording.VALIDATED, "")
            return result
        recording.record(memory, about, recording.VALIDATION_FAILED, failure.reason)
        return result if mode.name == NONE else _roll_back(memory, result, change, mode, failure.reason)


def _roll_back(memory: Memory, result: Solidified, change: Plan, mode: Mode, reason: str) -> Solidified:
    """Only the files that the change was in: not what the commands wrote, nor work that began while they ran."""
    repo = memory.repo
    try:
        check_at_rest(repo)
        if head_commit(repo) != change.old:
            raise EvolveError("HEAD moved while the commands ran")
        work = Work(*([path for path in paths if path in change.before.files] for paths in find_work(repo)))
        if not work.paths:
            raise EvolveError("the change was gone when the commands ended")
        plan = plan_work(repo, work, mode)
    except EvolveError as error:
        return result._replace(obstacle=str(error))
    return result._replace(rollback=perform(memory, plan, reason)._replace(outcome=result.outcome))


def _check_limits(repo: Repo, change: Plan) -> None:
    config, forbidden = repo.config, repo.config.patterns("validate.forbidden_paths")
    if path := next((path for path in change.before.files if matches(forbidden, path)), None):
        raise EvolveError(f"{path} is in validate.forbidden_paths", "take it out of the change")
    rows = repo.text("diff-tree", "-r", "-M", "--numstat", change.old or nothing(repo), change.new).splitlines()
    lines = sum(int(count) for row in rows for count in row.split("\t")[:2] if count.isdecimal())
    for size, noun, key in ((len(rows), "file", "validate.max_files"), (lines, "line", "validate.max_lines")):
        if size > config[key]:
            raise EvolveError(
                f"the change has {counted(size, noun)}, and {key} is {config[key]:,}", "split it, or raise the limit"
            )


def _users_work(repo: Repo) -> Work:
    """Without the files that an earlier validation left, unless someone has edited or added them since."""
    work, left = find_work(repo), {}
    with suppress(FileNotFoundError, ValueError):
        left = json.loads(_by_products_file(repo).read_bytes())
    work = work._replace(untracked=[path for path in work.untracked if left.get(path) != _stamp(repo, path)])
    if not work.paths:
        raise EvolveError("there is no uncommitted change to validate")
    return work


@contextmanager
def _noting_by_products(repo: Repo, work: Work) -> Iterator[None]:
    try:
        yield
    except (EvolveError, OSError) as error:
        known = explained(error)
        raise EvolveError(f"{known.cause}, so nothing was rolled back", known.cure) from None
    finally:
        left = {path: _stamp(repo, path) for path in set(find_work(repo).untracked) - set(work.paths)}
        replace_file(_by_products_file(repo), json.dumps(left))


def _by_products_file(repo: Repo) -> Path:
    return repo.state_dir / "by-products" / f"{content_id(repo.git_dir)}.json"


def _stamp(repo: Repo, path: str) -> list[int]:
    with suppress(FileNotFoundError):
        facts = (repo.root / path).lstat()
        return [facts.st_size, facts.st_mtime_ns]
    return []
