"""Listing the commits that changed some files, under any name that those files have had."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from gitevolve.git.objects import fetch_missing_blobs
from gitevolve.git.repo import Repo

# Git compares each entry of a tree with each path, and a command line has room for only so many.
MAX_NAMED_PATHS = 300


class Rename(NamedTuple):
    commit: str
    old_path: str
    path: str


class Touching(NamedTuple):
    # Without merges.
    commits: set[str]
    # Those that gave the files their names, the latest name first.
    renames: list[Rename]


def list_file_commits(repo: Repo, revisions: Sequence[str], paths: Iterable[str]) -> Touching:
    """Return the commits in `revisions` that changed the files, following them back through renames.

    `revisions` are as for `rev-list`. A partial clone gets the contents of those commits.
    """
    exclusions = [name for name in revisions if name.startswith("^")]
    touching = Touching(set(), [])
    followed: set[str] = set()
    names = set(paths)
    while names:
        followed |= names
        found = _list_touching(repo, revisions, names)
        fetch_missing_blobs(repo, found)
        renames = _find_renames(repo, found, names)
        touching.commits.update(found)
        touching.renames.extend(renames)

        names = {rename.old_path for rename in renames} - followed
        # An old name matters only until its rename: after that, it may be another file's.
        revisions = [*(rename.commit for rename in renames), *exclusions]
    return touching


def limit_to_paths(paths: Collection[str]) -> list[str]:
    """Return the paths for git to narrow its work to, or none if it had better look at everything."""
    if len(paths) > MAX_NAMED_PATHS:
        return []
    return sorted(paths)


def _list_touching(repo: Repo, revisions: Sequence[str], paths: Collection[str]) -> list[str]:
    # Without --full-history, git skips the side of a merge that the merge discarded.
    command = ("--literal-pathspecs", "rev-list", "--full-history", "--no-merges", "--stdin")
    return repo.text(*command, "--", *limit_to_paths(paths), stdin=_join_lines(revisions)).split()


def _find_renames(repo: Repo, commits: Sequence[str], paths: Collection[str]) -> list[Rename]:
    """Return the renames to these paths. To find one git must compare whole trees, so only additions are looked at."""
    additions = _list_changes(repo, commits, "--diff-filter=A", "--", *limit_to_paths(paths))
    adding = list(dict.fromkeys(commit for commit, _, path in additions if path in paths))
    renames = _list_changes(repo, adding, "-M", "--diff-filter=R")
    return [Rename(commit, old_path, path) for commit, old_path, path in renames if path in paths]


def _list_changes(repo: Repo, commits: Sequence[str], *options: str) -> Iterator[tuple[str, str, str]]:
    """Yield the commit, the old path and the path of each added or renamed file that the options select."""
    if not commits:
        return
    command = ("--literal-pathspecs", "diff-tree", "--stdin", "-r", "-z", "--name-status", *options)
    # A partial clone that may not fetch stops at the first file that it lacks. Learning then reports that commit.
    output = repo.run(*command, stdin=_join_lines(commits), check=False).stdout
    fields = iter(output.decode(errors="surrogateescape").split("\0"))
    commit = ""
    for field in fields:
        # Each commit's id is followed by its files: A and a path, or a status such as R090 and two paths.
        if field == "A":
            path = next(fields, "")
            yield commit, path, path
        elif field.startswith("R"):
            yield commit, next(fields, ""), next(fields, "")
        else:
            commit = field


def _join_lines(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)
