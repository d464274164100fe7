"""Where the branches stand, and where they stood at the last visit."""

import json
from pathlib import Path

from gitevolve.core.files import replace_file
from gitevolve.git.commits import head_commit
from gitevolve.git.refs import is_rebasing, read_refs
from gitevolve.git.repo import Repo

VISITED = "visited.json"
REMOTES = "refs/remotes/"
# Followed by a worktree's git directory.
DETACHED = "HEAD of "

Tips = dict[str, str]


def visited_tips(repo: Repo) -> Tips | None:
    """None before the first visit."""
    try:
        return dict(json.loads((repo.state_dir / VISITED).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return None


def save_tips(repo: Repo, tips: Tips) -> None:
    replace_file(repo.state_dir / VISITED, json.dumps(tips))


def present_tips(repo: Repo, visited: Tips | None) -> Tips:
    heads = {
        name: sha
        for name, sha in (visited or {}).items()
        if name.startswith(DETACHED) and Path(name.removeprefix(DETACHED)).is_dir()
    }
    refs = read_refs(repo, "refs/heads", REMOTES)
    # In a rebase HEAD passes over commits that may never last; its branch moves only at the end.
    if not is_rebasing(repo):
        heads.pop(own := f"{DETACHED}{repo.git_dir}", None)
        if (head := head_commit(repo)) and head not in local(refs):
            heads[own] = head
    return refs | heads


def local(tips: Tips) -> set[str]:
    return {sha for name, sha in tips.items() if not name.startswith(REMOTES)}


def default_branch_tip(tips: Tips) -> str | None:
    """Of origin, or else of the first remote that has one."""
    remotes = sorted(
        {name.split("/")[2] for name in tips if name.startswith(REMOTES)}, key=lambda r: (r != "origin", r)
    )
    names = (f"{REMOTES}{remote}/{branch}" for remote in remotes for branch in ("HEAD", "main", "master"))
    return next((tips[name] for name in names if name in tips), None)
