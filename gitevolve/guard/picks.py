"""The guard's check of a cherry-pick under way. An ordinary commit pays only for looking at three files."""

import re
import time

from gitevolve.git.message_file import read_message
from gitevolve.git.repo import Repo
from gitevolve.guard.warnings import Case, GuardWarning


def check_pending_pick(case: Case) -> list[GuardWarning]:
    """Return a warning for each follow-up that the cherry-pick being committed leaves behind."""
    if case.commit or case.base != "HEAD":
        return []
    message = _read_pick_message(case.repo)
    if not message:
        return []
    from gitevolve.git.commits import Commit, head_commit
    from gitevolve.guard.backports.follow_ups import check_picks
    from gitevolve.guard.backports.patches import make_patch

    head = head_commit(case.repo)
    if not head:
        return []
    pending = Commit(sha="", parents=(head,), time=int(time.time()), author_time=0, message=message)
    pick = make_patch(pending, case.change, case.repo.config)
    return check_picks(case.repo, case.index, [pick], head, _list_coming_picks(case.repo))


def _read_pick_message(repo: Repo) -> str:
    """Return a message that tells what is being picked, whatever the user writes in its place. Empty if nothing is."""
    # A reftable repository keeps the ref in no file of its own.
    if (repo.git_dir / "CHERRY_PICK_HEAD").exists() or (repo.common_dir / "reftable").exists():
        picked = repo.query("rev-parse", "-q", "--verify", "CHERRY_PICK_HEAD")
        if picked:
            return f"(cherry picked from commit {picked})"
    # `cherry-pick --no-commit` leaves only the message.
    prepared = repo.git_dir / "MERGE_MSG"
    if not prepared.exists() or (repo.git_dir / "MERGE_HEAD").exists():
        return ""
    message = read_message(prepared)
    # `git revert` leaves one too.
    return "" if message.startswith(("Revert ", "Reapply ")) else message


def _list_coming_picks(repo: Repo) -> list[str]:
    """Return the abbreviated ids of the commits that the same `git cherry-pick` has still to pick."""
    todo = repo.git_dir / "sequencer" / "todo"
    if not todo.exists():
        return []
    return re.findall(r"(?m)^p(?:ick)? ([0-9a-f]+)", todo.read_text(encoding="utf-8", errors="replace"))
