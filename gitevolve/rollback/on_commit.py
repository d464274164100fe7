"""`validate.on_commit`: trying each new commit from the post-commit hook, and rolling it back where that is safe."""

from gitevolve.core.errors import EvolveError, explain_error, log_error
from gitevolve.core.text import printable
from gitevolve.git.commits import Commit, head_commit, read_commits
from gitevolve.git.refs import is_rebasing, operation_under_way
from gitevolve.git.repo import Repo
from gitevolve.learn.catch_up import current_memory
from gitevolve.memory.events.change_events import Evidence
from gitevolve.memory.store import Memory, open_memory
from gitevolve.rollback import recording
from gitevolve.rollback.modes import NONE, Mode, choose_mode
from gitevolve.rollback.operation import one_at_a_time
from gitevolve.rollback.perform import check_finished, perform
from gitevolve.rollback.plans import first_parent, plan_rollback
from gitevolve.rollback.state import find_work
from gitevolve.rollback.summary import describe_report
from gitevolve.rollback.trial import trial_checkout, trial_env
from gitevolve.rollback.validation import Failure, read_validation_commands, validate

# By how the reflog's entry starts. Taking back an amend would take the commit that it amended, too.
NOT_PLAIN = {
    "commit (amend)": "it amends an earlier commit",
    "commit (initial)": "it is the first commit",
    "commit (merge)": "it is a merge",
}


def validate_new_commit(repo: Repo, under_pre_commit: bool) -> list[str]:
    """Validate HEAD, and return lines for stderr: none if it passes, or if validation is off. Never raises."""
    try:
        lines = _validate(repo, under_pre_commit)
    except KeyboardInterrupt:
        lines = ["Validation was interrupted; the commit stands."]
    except Exception as error:
        log_error(repo.state_dir, "validate", error)
        lines = [f"Could not finish validating the commit: {explain_error(error)}"]
    return [f"evolve: {printable(line)}" for line in lines]


def _validate(repo: Repo, under_pre_commit: bool) -> list[str]:
    personal = repo.config.without_project()
    if not personal["validate.on_commit"]:
        return []
    sha = head_commit(repo)
    if not sha:
        return []
    commands = read_validation_commands(personal, repo.root)
    if not commands:
        cause = "validate.on_commit is on, but a hook takes no commands from a project's file"
        raise EvolveError(cause, "set validate.commands in user or local config")

    timeout = repo.config["validate.timeout"]
    with trial_checkout(repo, sha, timeout) as folder:
        failure = validate(commands, folder, timeout, trial_env())
    (commit,) = read_commits(repo, [sha])
    is_merge = len(commit.parents) > 1
    if is_merge and not failure:
        return []
    return _act_on_result(repo, commit, failure, under_pre_commit)


def _act_on_result(repo: Repo, commit: Commit, failure: Failure | None, under_pre_commit: bool) -> list[str]:
    """Record how a commit fared, and roll back a failure where that is safe. Return the lines to print."""
    with one_at_a_time(repo):
        # Catching up waits for the end of a rebase.
        opened = open_memory(repo) if is_rebasing(repo) else current_memory(repo)
        with opened as memory:
            about = recording.read_verdict(memory, commit, first_parent(commit), commit.sha)
            if not failure:
                recording.revise_verdict(memory, about, Evidence.VALIDATED, "")
                return []
            recording.revise_verdict(memory, about, Evidence.VALIDATION_FAILED, failure.reason)
            lines = [f"{commit.sha[:10]} failed validation: {failure.reason}"]
            lines += [f"  {line}" for line in failure.last_lines]
            return lines + _roll_back(memory, commit, failure, under_pre_commit)


def _roll_back(memory: Memory, commit: Commit, failure: Failure, under_pre_commit: bool) -> list[str]:
    """Roll a failed commit back and say so, or say why it stands."""
    repo = memory.repo
    try:
        mode = choose_mode(repo.config)
        obstacle = _find_obstacle(repo, commit, mode, under_pre_commit)
        if obstacle:
            return [f"The commit stands, since {obstacle}.", _suggest_command(repo, commit, mode)]
        check_finished(repo)
        plan = plan_rollback(repo, commit.sha, mode)
    except EvolveError as error:
        return [f"The commit stands: {error}"]
    report = perform(memory, plan, failure.reason)
    return [*report.notices, *describe_report(report)]


def _find_obstacle(repo: Repo, commit: Commit, mode: Mode, under_pre_commit: bool) -> str | None:
    """Return why a hook must not roll this commit back, or None if it may."""
    if mode.name == NONE:
        return "the mode is none"
    if under_pre_commit:
        return "pre-commit is holding unstaged edits aside"
    operation = operation_under_way(repo)
    if operation:
        return f"a {operation} is under way"
    # Such as "ID commit (amend): Subject".
    reflog_entry = repo.ask("log", "-g", "-1", "--no-show-signature", "--format=%H %gs", "HEAD", "--") or ""
    sha, _, action = reflog_entry.partition(":")[0].partition(" ")
    if head_commit(repo) != commit.sha:
        return "HEAD has moved on"
    if sha != commit.sha or action != "commit":
        return NOT_PLAIN.get(action, "it was not made by a plain `git commit`")
    work = find_work(repo)
    if work.paths or work.nested:
        return "there is uncommitted work"
    return None


def _suggest_command(repo: Repo, commit: Commit, mode: Mode) -> str:
    command = f"git evolve rollback {commit.sha[:10]}"
    if operation_under_way(repo) or head_commit(repo) != commit.sha:
        return f"To take it back afterwards: {command} --mode revert"
    if mode.name == NONE:
        return f"To take it back: {command} --mode stash"
    return f"To take it back: {command}"
