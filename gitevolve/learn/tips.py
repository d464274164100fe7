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

# The commit of each ref, by its name.
Tips = dict[str, str]


def read_visited_tips(repo: Repo) -> Tips | None:
    """Return where the branches stood at the last visit; None before the first."""
    try:
        return dict(json.loads((repo.state_dir / VISITED).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return None


def save_tips(repo: Repo, tips: Tips) -> None:
    replace_file(repo.state_dir / VISITED, json.dumps(tips))


def read_present_tips(repo: Repo, visited: Tips | None) -> Tips:
    """Return the branches and the detached HEADs. Those of other worktrees are as the last visit left them."""
    heads = _find_detached_heads(repo, visited or {})
    refs = read_refs(repo, "refs/heads", REMOTES)
    # In a rebase HEAD passes over commits that may never last; its branch moves only at the end.
    if not is_rebasing(repo):
        own_name = f"{DETACHED}{repo.git_dir}"
        heads.pop(own_name, None)
        head = head_commit(repo)
        if head and head not in select_local_commits(refs):
            heads[own_name] = head
    return refs | heads


def _find_detached_heads(repo: Repo, tips: Tips) -> Tips:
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


def select_local_commits(tips: Tips) -> set[str]:
    """Return the commits at the local branches and the detached HEADs."""
    return {sha for name, sha in tips.items() if not name.startswith(REMOTES)}


def default_branch_tip(tips: Tips) -> str | None:
    """Return the tip of origin's default branch, or else that of the first remote that has one."""
    remotes = {name.split("/")[2] for name in tips if name.startswith(REMOTES)}
    for remote in ["origin", *sorted(remotes)]:
        for branch in ("HEAD", "main", "master"):
            name = f"{REMOTES}{remote}/{branch}"
            if name in tips:
                return tips[name]
    return None
