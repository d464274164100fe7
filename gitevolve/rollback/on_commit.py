"""`validate.on_commit`: trying each new commit from the post-commit hook, and rolling it back where that is safe."""

from gitevolve.core.errors import EvolveError, explained, log_error
from gitevolve.core.text import printable
from gitevolve.git.commits import Commit, head_commit, read_commits
from gitevolve.git.refs import is_rebasing, operation_under_way
from gitevolve.git.repo import Repo
from gitevolve.learn.catch_up import current_memory
from gitevolve.memory.store import Memory, open_memory
from gitevolve.rollback import recording
from gitevolve.rollback.modes import NONE, choose_mode
from gitevolve.rollback.operation import one_at_a_time
from gitevolve.rollback.perform import check_finished, perform
from gitevolve.rollback.plans import plan_rollback
from gitevolve.rollback.state import find_work
from gitevolve.rollback.summary import report_lines
from gitevolve.rollback.trial import trial_checkout, trial_env
from gitevolve.rollback.validation import Failure, validate, validation_commands

# By how the reflog's entry starts. Taking back an amend would take the commit that it amended, too.
NOT_PLAIN = {
    "commit (amend)": "it amends an earlier commit",
    "commit (initial)": "it is the first commit",
    "commit (merge)": "it is a merge",
}


def validate_new_commit(repo: Repo, under_pre_commit: bool) -> list[str]:
    """Lines for stderr; none if the commit passes, or if validation is off. Never raises."""
    try:
        lines = _validate(repo, under_pre_commit)
    except KeyboardInterrupt:
        lines = ["Validation was interrupted; the commit stands."]
    except Exception as error:
        log_error(repo.state_dir, "validate", error)
        lines = [f"Could not finish validating the commit: {explained(error)}"]
    return [f"evolve: {printable(line)}" for line in lines]


def _validate(repo: Repo, under_pre_commit: bool) -> list[str]:
    personal = repo.config.without_project()
    if not personal["validate.on_commit"] or not (sha := head_commit(repo)):
        return []
    if not (commands := validation_commands(personal, repo.root)):
        cause = "validate.on_commit is on, but a hook takes no commands from a project's file"
        raise EvolveError(cause, "set validate.commands in user or local config")
    timeout = repo.config["validate.timeout"]
    with trial_checkout(repo, sha, timeout) as folder:
        failure = validate(commands, folder, timeout, trial_env())
    (commit,) = read_commits(repo, [sha])
    if not failure and len(commit.parents) > 1:
        return []
    # Catching up waits for the end of a rebase.
    with one_at_a_time(repo), (open_memory if is_rebasing(repo) else current_memory)(repo) as memory:
        about = recording.present_verdict(memory, commit, next(iter(commit.parents), None), sha)
        if not failure:
            recording.record(memory, about, recording.VALIDATED, "")
            return []
        recording.record(memory, about, recording.VALIDATION_FAILED, failure.reason)
        heading = f"{sha[:10]} failed validation: {failure.reason}"
        output = [f"  {line}" for line in failure.last_lines]
        return [heading, *output, *_roll_back(memory, commit, failure, under_pre_commit)]


def _roll_back(memory: Memory, commit: Commit, failure: Failure, under_pre_commit: bool) -> list[str]:
    repo = memory.repo
    try:
        mode = choose_mode(repo.config)
        if obstacle := "the mode is none" if mode.name == NONE else _obstacle(repo, commit, under_pre_commit):
            return [f"The commit stands, since {obstacle}.", _by_hand(repo, commit, mode.name == NONE)]
        check_finished(repo)
        plan = plan_rollback(repo, commit.sha, mode)
    except EvolveError as error:
        return [f"The commit stands: {error}"]
    report = perform(memory, plan, failure.reason)
    return [*report.notices, *report_lines(report)]


def _obstacle(repo: Repo, commit: Commit, under_pre_commit: bool) -> str | None:
    if under_pre_commit:
        return "pre-commit is holding unstaged edits aside"
    if operation := operation_under_way(repo):
        return f"a {operation} is under way"
    entry = repo.ask("log", "-g", "-1", "--no-show-signature", "--format=%H %gs", "HEAD", "--") or ""
    sha, _, action = entry.partition(":")[0].partition(" ")
    if head_commit(repo) != commit.sha:
        return "HEAD has moved on"
    if (sha, action) != (commit.sha, "commit"):
        return NOT_PLAIN.get(action, "it was not made by a plain `git commit`")
    return "there is uncommitted work" if any(find_work(repo)) else None


def _by_hand(repo: Repo, commit: Commit, mode_is_none: bool) -> str:
    command = f"git evolve rollback {commit.sha[:10]}"
    if operation_under_way(repo) or head_commit(repo) != commit.sha:
        return f"To take it back afterwards: {command} --mode revert"
    return f"To take it back: {command}{' --mode stash' if mode_is_none else ''}"
