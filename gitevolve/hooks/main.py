"""`git-evolve hook NAME ARGUMENTS`. Each hook imports only what it needs, and none fails on an error of its own."""

import os
import sys

from gitevolve.core.errors import swallowing
from gitevolve.git.repo import Repo, open_repo

WAKE_UPS = ("post-commit", "post-merge", "post-rewrite")
NAMES = (*WAKE_UPS, "prepare-commit-msg", "commit-msg", "check", "worker")
# For a hook manager's entries, so that nothing is done or said twice where the shims are installed too.
UNLESS_NATIVE = "--unless-native"


def run_git_hook(arguments: list[str]) -> int:
    name, *rest = [word for word in arguments if word != UNLESS_NATIVE] or [""]
    if name not in NAMES:
        print(f"usage: git evolve hook [{UNLESS_NATIVE}] {{{','.join(NAMES)}}} [ARGUMENTS]", file=sys.stderr)
        return 2
    if os.environ.get("GITEVOLVE_SKIP", "") not in ("", "0"):
        return 0
    try:
        repo = open_repo()
    except Exception:
        # With no repository there is no log to write to.
        return 0
    with swallowing(repo.state_dir, name):
        if _waits_for_rebase(repo, name, rest) or (UNLESS_NATIVE in arguments and _left_to_shim(repo, name)):
            return 0
        return _run(repo, name, rest)
    return 0


def _waits_for_rebase(repo: Repo, name: str, arguments: list[str]) -> bool:
    """Its picks and amends may never last; its final post-rewrite tells which did."""
    rewrite = arguments[0] if arguments else os.environ.get("PRE_COMMIT_REWRITE_COMMAND")
    ends_it = name == "post-rewrite" and rewrite == "rebase"
    return name != "worker" and not ends_it and (repo.git_dir / "rebase-merge").is_dir()


def _left_to_shim(repo: Repo, name: str) -> bool:
    from gitevolve.install.places import is_served_natively

    return is_served_natively(repo, name)


def _run(repo: Repo, name: str, arguments: list[str]) -> int:
    if name == "worker":
        from gitevolve.hooks.worker import run_worker

        run_worker(repo)
    elif name in WAKE_UPS:
        from gitevolve.hooks.wake import wake

        wake(repo, name)
    elif name == "prepare-commit-msg":
        from gitevolve.hooks.advice import prepare_commit_msg

        prepare_commit_msg(repo, arguments)
    else:
        from gitevolve.hooks.advice import commit_msg

        return commit_msg(repo, arguments, binding=name == "check")
    return 0
