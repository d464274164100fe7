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
    """Return the branches and the detached HEADs. Those of other worktrees are as the last visit left them."""
    heads = _detached_heads(repo, visited or {})
    refs = read_refs(repo, "refs/heads", REMOTES)
    # In a rebase HEAD passes over commits that may never last; its branch moves only at the end.
    if not is_rebasing(repo):
        heads.pop(own := f"{DETACHED}{repo.git_dir}", None)
        if (head := head_commit(repo)) and head not in local(refs):
            heads[own] = head
    return refs | heads


def _detached_heads(repo: Repo, tips: Tips) -> Tips:
    """Return the detached HEADs whose worktrees still exist, named by where their git directories are now."""
    heads = {}
    for name, sha in tips.items():
        if not name.startswith(DETACHED):
            continue
        # The repository may have been moved or copied since the name was stored.
        stored = Path(name.removeprefix(DETACHED))
        git_dir = repo.common_dir
        if stored != repo.common_dir and stored.parent.name == "worktrees":
            git_dir = repo.common_dir / "worktrees" / stored.name
        if git_dir.is_dir():
            heads[f"{DETACHED}{git_dir}"] = sha
    return heads


def local(tips: Tips) -> set[str]:
    return {sha for name, sha in tips.items() if not name.startswith(REMOTES)}


def default_branch_tip(tips: Tips) -> str | None:
    """Of origin, or else of the first remote that has one."""
    remotes = sorted(
        {name.split("/")[2] for name in tips if name.startswith(REMOTES)}, key=lambda r: (r != "origin", r)
    )
    names = (f"{REMOTES}{remote}/{branch}" for remote in remotes for branch in ("HEAD", "main", "master"))
    return next((tips[name] for name in names if name in tips), None)
