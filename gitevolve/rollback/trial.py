"""A temporary worktree in which to try one commit."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gitevolve.core.lock import locked
from gitevolve.git.repo import Repo, outside_env
from gitevolve.memory.events.base import content_id
from gitevolve.rollback.trees import split_nul
from gitevolve.rollback.validation import ending_like_ctrl_c

NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}")
# Set by `git commit`, `git -c` or pre-commit for their own children.
FOR_THE_HOOK = ("GIT_EDITOR", "GIT_CONFIG_PARAMETERS", "GIT_COMMITTER_DATE", "GIT_EXEC_PATH", "PRE_COMMIT")


@contextmanager
def trial_checkout(repo: Repo, sha: str, wait_seconds: float) -> Iterator[Path]:
    """Give a temporary worktree with a commit checked out, and remove it however the trial ends.

    One that a SIGKILL left is removed by the next trial from the same worktree.
    """
    name = f"gitevolve-trial-{content_id(repo.git_dir)[:8]}"
    with locked(repo.state_dir / f"{name}.lock", wait_seconds), ending_like_ctrl_c():
        try:
            with tempfile.TemporaryDirectory(prefix=f"{name}-", ignore_cleanup_errors=True) as folder:
                yield _check_out(repo, Path(folder), sha)
        finally:
            _remove_worktrees(repo, name)


def trial_env() -> dict[str, str]:
    """Return the environment for a trial's commands."""
    kept = {name: value for name, value in outside_env().items() if not name.startswith(FOR_THE_HOOK)}
    # So that a command which commits does not start a trial of its own.
    return kept | {"GITEVOLVE_SKIP": "1"}


def _check_out(repo: Repo, folder: Path, sha: str) -> Path:
    # In two steps, since a post-checkout hook that is set in config runs whatever core.hooksPath says.
    repo.run(*NO_HOOKS, "worktree", "add", "--detach", "--no-checkout", str(folder), sha)
    git_dir = repo.text("rev-parse", "--resolve-git-dir", str(folder / ".git"))
    trial = Repo(folder, Path(git_dir), repo.common_dir, bare=False)
    trial.run(*NO_HOOKS, "read-tree", "-m", "-u", "--no-recurse-submodules", sha)
    return folder


def _remove_worktrees(repo: Repo, name: str) -> None:
    for row in split_nul(repo.text("worktree", "list", "--porcelain", "-z")):
        label, _, folder = row.partition(" ")
        if label == "worktree" and Path(folder).name.startswith(f"{name}-"):
            repo.run("worktree", "remove", "--force", "--force", str(Path(folder)), check=False)
