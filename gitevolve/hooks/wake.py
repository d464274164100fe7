"""post-commit, post-merge and post-rewrite: queue what happened, then see that it is learned."""

import os
import sys

from gitevolve.core.errors import swallowing
from gitevolve.core.text import printable
from gitevolve.git.commits import head_commit
from gitevolve.git.repo import Repo
from gitevolve.hooks.worker import detach_worker
from gitevolve.learn.queue import queue_commit, queue_rewrites

FOREGROUND_WAIT_SECONDS = 30


def wake(repo: Repo, hook: str) -> None:
    # Before the configuration is read, so that a bad file loses no commit.
    _queue(repo, hook)
    if hook == "post-commit" and repo.config["validate.on_commit"]:
        with swallowing(repo.state_dir, "validate.on_commit"):
            _validate(repo)
    if repo.config["hooks.background"]:
        detach_worker()
    # The apply backend calls post-rewrite before it moves the branch: too early to tell what will last.
    elif not (repo.git_dir / "rebase-apply").exists():
        from gitevolve.guard.fates import settle_notices
        from gitevolve.learn.catch_up import work

        work(repo, FOREGROUND_WAIT_SECONDS)
        settle_notices(repo)


def _queue(repo: Repo, hook: str) -> None:
    if hook == "post-rewrite":
        rewrites = "" if sys.stdin.isatty() else sys.stdin.read()
        queue_rewrites(repo.state_dir, rewrites)
        return
    head = head_commit(repo)
    if head:
        queue_commit(repo.state_dir, head)


def _validate(repo: Repo) -> None:
    from gitevolve.rollback.on_commit import validate_new_commit

    under_pre_commit = "PRE_COMMIT" in os.environ or "PRE_COMMIT_RUNNING_LEGACY" in os.environ
    for line in validate_new_commit(repo, under_pre_commit):
        print(printable(line), file=sys.stderr)
