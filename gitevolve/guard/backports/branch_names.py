"""Finding a release branch, and the main line, by name."""

from gitevolve.core.errors import EvolveError
from gitevolve.git.commits import find_commits, is_ancestor
from gitevolve.git.repo import Repo

MAIN_LINE_NAMES = ("main", "master", "trunk", "develop")


def resolve_branch(repo: Repo, name: str) -> str:
    """Return the commit that a name stands for. As for `git switch`, a remote's branch needs no prefix."""
    spellings = [name, *(f"refs/remotes/{remote}/{name}" for remote in _list_remotes(repo))]
    found = find_commits(repo, spellings)
    if not found:
        raise EvolveError(f"{name} names no branch or commit in this repository", "if it is on a remote, fetch it")
    return next(iter(found.values()))


def find_main_line(repo: Repo) -> str | None:
    """Return the name of the default branch: the local one, unless its remote's is ahead. None if unknown."""
    remotes = _list_remotes(repo)
    names = list(MAIN_LINE_NAMES)
    for remote in reversed(remotes):
        default = repo.query("symbolic-ref", "-q", f"refs/remotes/{remote}/HEAD")
        if default:
            names.insert(0, default.removeprefix(f"refs/remotes/{remote}/"))
    for name in names:
        found = find_commits(repo, [name, *(f"{remote}/{name}" for remote in remotes)])
        if found:
            return _select_newest(repo, found)
    return None


def _select_newest(repo: Repo, tips: dict[str, str]) -> str:
    newest, *others = tips
    for name in others:
        if tips[name] != tips[newest] and is_ancestor(repo, tips[newest], tips[name]):
            newest = name
    return newest


def _list_remotes(repo: Repo) -> list[str]:
    return sorted(repo.text("remote").split(), key=lambda remote: remote != "origin")
