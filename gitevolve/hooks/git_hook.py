"""`git-evolve hook NAME ARGUMENTS`. Each hook imports only what it needs, and only a binding check can fail."""

import os
import sys

from gitevolve.core.errors import explain_error, log_error
from gitevolve.core.text import one_line, printable
from gitevolve.git.repo import Repo, open_repo

WAKE_UPS = ("post-commit", "post-merge", "post-rewrite")
CHECKS = ("prepare-commit-msg", "commit-msg", "check")
NAMES = (*WAKE_UPS, *CHECKS, "worker")
# For a hook manager's entries, so that nothing is done or said twice where the shims are installed too.
UNLESS_NATIVE = "--unless-native"


def run_git_hook(arguments: list[str]) -> int:
    """Run the hook that the arguments name, and return its exit code."""
    managed = UNLESS_NATIVE in arguments
    words = [word for word in arguments if word != UNLESS_NATIVE]
    name, *rest = words or [""]
    if name not in NAMES:
        print(f"usage: git evolve hook [{UNLESS_NATIVE}] {{{','.join(NAMES)}}} [ARGUMENTS]", file=sys.stderr)
        return 2
    if os.environ.get("GITEVOLVE_SKIP", "") not in ("", "0"):
        return 0
    try:
        repo = open_repo()
    except Exception as error:
        # With no repository there is no log to write to.
        return _report_failure(None, name, error)
    try:
        if _waits_for_rebase(repo, name, rest):
            return 0
        if managed and _is_left_to_shim(repo, name):
            return 0
        return _run(repo, name, rest, managed)
    except Exception as error:
        log_error(repo.state_dir, name, error)
        return _report_failure(repo, name, error)


def _report_failure(repo: Repo | None, name: str, error: Exception) -> int:
    """Return the exit code of a hook that failed. A check that could not run says so and, if binding, refuses."""
    if os.environ.get("GITEVOLVE_DEBUG"):
        sys.excepthook(type(error), error, error.__traceback__)
    if name not in CHECKS:
        return 0
    refuses = name == "check" or (name == "commit-msg" and _is_blocking(repo))
    heading = "commit refused. It could not be checked" if refuses else "not checked"
    cause = one_line(str(explain_error(error)), 1000)
    print(printable(f"evolve: {heading}: {cause}"), file=sys.stderr)
    return 1 if refuses else 0


def _is_blocking(repo: Repo | None) -> bool:
    from gitevolve.guard.committing import BLOCKED
    from gitevolve.guard.staged import is_blocking

    if repo:
        return is_blocking(repo)
    return os.path.exists(os.path.join(os.environ.get("GIT_DIR", ".git"), BLOCKED))


def _waits_for_rebase(repo: Repo, name: str, arguments: list[str]) -> bool:
    """Return whether a rebase is under way. Its picks may never last; its final post-rewrite tells which did."""
    # It checks the resolution of a conflict, and leaves the other picks alone.
    if name == "prepare-commit-msg":
        return False
    rewrite = arguments[0] if arguments else os.environ.get("PRE_COMMIT_REWRITE_COMMAND")
    ends_it = name == "post-rewrite" and rewrite == "rebase"
    return name != "worker" and not ends_it and (repo.git_dir / "rebase-merge").is_dir()


def _is_left_to_shim(repo: Repo, name: str) -> bool:
    from gitevolve.install.hook_folders import is_served_natively

    return is_served_natively(repo, name)


def _run(repo: Repo, name: str, arguments: list[str], managed: bool) -> int:
    if name == "worker":
        from gitevolve.hooks.worker import run_worker

        run_worker(repo)
    elif name in WAKE_UPS:
        from gitevolve.hooks.wake import wake

        wake(repo, name)
    elif name == "prepare-commit-msg":
        from gitevolve.hooks.commit_message import prepare_commit_msg

        # A shim from an earlier release ignores the exit code, and does not set this.
        may_refuse = managed or "GITEVOLVE_MAY_REFUSE" in os.environ
        return prepare_commit_msg(repo, arguments, may_refuse)
    else:
        from gitevolve.hooks.commit_message import commit_msg

        return commit_msg(repo, arguments, binding=name == "check")
    return 0
