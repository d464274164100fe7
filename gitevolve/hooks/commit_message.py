"""prepare-commit-msg and commit-msg: from git's arguments to the guard, and from its answer to an exit code."""

import os
import sys
from pathlib import Path

from gitevolve.core.text import printable
from gitevolve.git.conflicts import had_conflicts, rebase_favours_side
from gitevolve.git.message_file import will_be_edited
from gitevolve.git.repo import Repo
from gitevolve.guard.committing import Console, PendingCommit, review_draft, review_final
from gitevolve.hooks.invocation import Invocation, command_favours_side, read_invocation

REFUSED = 1
# The shim of prepare-commit-msg stops a commit for this code alone, so that no crash can.
REFUSED_EARLY = 3


def prepare_commit_msg(repo: Repo, arguments: list[str], may_refuse: bool) -> int:
    """Warn of the staged change. `may_refuse` says that our caller heeds the exit code."""
    invocation = read_invocation() or _guess_invocation(repo, arguments)
    message_file = _find_message_file(repo, arguments)
    commit = PendingCommit(message_file, invocation.amends, invocation.is_pick, _resolves_conflicts(repo))
    passes = review_draft(repo, commit, _open_console(), may_refuse)
    return 0 if passes else REFUSED_EARLY


def commit_msg(repo: Repo, arguments: list[str], binding: bool) -> int:
    """Run the binding check, if `binding` or the user's settings ask for it."""
    invocation = read_invocation()
    # Where an amend cannot be told from `-C HEAD`, taking it for one would let any commit undo the last fix.
    amends = invocation is not None and invocation.amends
    commit = PendingCommit(_find_message_file(repo, arguments), amends)
    passes = review_final(repo, commit, _open_console(), binding)
    return 0 if passes else REFUSED


def _resolves_conflicts(repo: Repo) -> bool:
    """Return whether the commit settles conflicts: by hand, or by an option that picks a side."""
    if not (repo.git_dir / "MERGE_MSG").exists():
        return False
    return had_conflicts(repo) or rebase_favours_side(repo) or command_favours_side()


def _guess_invocation(repo: Repo, arguments: list[str]) -> Invocation:
    """Return what git seems to be doing, where its command line is out of sight."""
    from_git = arguments[1:]
    from_pre_commit = [os.environ.get("PRE_COMMIT_COMMIT_MSG_SOURCE"), os.environ.get("PRE_COMMIT_COMMIT_OBJECT_NAME")]
    takes_heads_message = ["commit", "HEAD"] in (from_git, from_pre_commit)
    # With no editor to come the message is final, so a refusal now is the one that commit-msg would give.
    is_pick = (repo.git_dir / "CHERRY_PICK_HEAD").exists() and not will_be_edited()
    return Invocation(amends=takes_heads_message, is_pick=is_pick)


def _find_message_file(repo: Repo, arguments: list[str]) -> Path:
    # With a top-level `files:` filter, pre-commit drops the argument.
    return Path(arguments[0]) if arguments else repo.git_dir / "COMMIT_EDITMSG"


def _open_console() -> Console:
    return Console(_say, sys.stderr.isatty())


def _say(text: str) -> None:
    # Most commits are passed in silence, and need not pay for this import.
    from gitevolve.core.wrapping import terminal_width, wrap_text

    print(wrap_text(printable(text), terminal_width(sys.stderr)), file=sys.stderr)
