"""Reading changes: of commits, of the index, of the work tree, and between two trees.

With no limits, a change is read as it is learned, and has the diff hash that its commit has. With limits, it is read
for the guard: small files first, and without the edits that the unread part may explain.
"""

import os
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from typing import IO

from gitevolve.core.errors import EvolveError
from gitevolve.git.bounded import Favourites, read_bounded
from gitevolve.git.change import MAX_PATCH_BYTES, Change, Limits
from gitevolve.git.commits import Commit, head_commit, read_commits
from gitevolve.git.objects import fetch_missing_blobs
from gitevolve.git.patch import END_OF_LISTING, FORMAT, SETTINGS, parse_change
from gitevolve.git.repo import GitError, Repo

CHUNK_BYTES = 64 * 1024
# Without what `git add -N` only announced, and without unmerged files: a commit holds neither.
INDEX_DIFF = ("diff-index", "--cached", "--ita-invisible-in-index", "--diff-filter=u")
COMMIT_DIFF = ("diff-tree", "--stdin", "--root", "--no-commit-id", "--diff-merges=first-parent")


def commit_changes(
    repo: Repo, commits: Sequence[str], only: Sequence[str] = ()
) -> Generator[Change | None, None, None]:
    """Yield each commit's change against its first parent, in order. None is for one that git cannot read.

    `only` narrows the changes to some paths.
    """
    done = 0
    while done < len(commits):
        with suppress(GitError):
            for change in _stream_changes(repo, commits[done:], only):
                done += 1
                yield change
        # Git dies at a commit whose objects are missing, so the rest need a new process.
        if done < len(commits):
            done += 1
            yield None


def read_changes(
    repo: Repo, shas: Sequence[str], limits: Limits | None = None
) -> tuple[list[Commit], Iterator[Change]]:
    """Return commits that a user named, and their changes. A partial clone fetches their files."""
    fetch_missing_blobs(repo, shas)
    commits = read_commits(repo, shas)
    return commits, _required_changes(repo, commits, limits)


def staged_change(
    repo: Repo,
    base: str = "HEAD",
    limits: Limits | None = None,
    favourites: Favourites = tuple,
    only: Sequence[str] = (),
) -> Change:
    """Return what `git commit` would commit, on top of `base`."""
    if repo.hook_index:
        repo = repo.with_env({"GIT_INDEX_FILE": repo.hook_index})
    return index_change(repo, base, limits, favourites, only)


def index_change(
    repo: Repo, base: str, limits: Limits | None, favourites: Favourites = tuple, only: Sequence[str] = ()
) -> Change:
    """Return the change from `base` to the index. Before the first commit, `base` stands for nothing."""
    try:
        return _read_change(repo, (*INDEX_DIFF, base), limits, favourites, only)
    except GitError:
        # Asking first whether there is a base would cost every commit a process.
        if head_commit(repo) and repo.query("rev-parse", "-q", "--verify", base):
            raise
    return _read_change(repo, (*INDEX_DIFF, empty_tree(repo)), limits, favourites, only)


def tree_change(
    repo: Repo, old: str | None, new: str, limits: Limits | None = None, only: Sequence[str] = ()
) -> Change:
    """Return the change between two commits or trees, or that to `only` some paths. None stands for nothing."""
    return _read_change(repo, ("diff-tree", old or empty_tree(repo), new), limits, only=only)


def working_change(repo: Repo, limits: Limits | None = None) -> Change:
    """Return all uncommitted work: staged, unstaged and untracked. Nothing is written to the repository."""
    from gitevolve.git.scratch import scratch_copy, stage_work

    if repo.bare:
        return Change([])
    with scratch_copy(repo) as scratch:
        unreadable = stage_work(scratch)
        change = index_change(scratch, "HEAD", limits)
    return change._replace(unlisted=change.unlisted + unreadable)


def empty_tree(repo: Repo) -> str:
    return repo.text("hash-object", "-t", "tree", "--stdin")


def _required_changes(repo: Repo, commits: list[Commit], limits: Limits | None) -> Iterator[Change]:
    changes = commit_changes(repo, [commit.sha for commit in commits])
    for commit, change in zip(commits, changes, strict=True):
        if change is None or (limits and change.truncated):
            change = _read_commit_alone(repo, commit, limits)
        yield change


def _read_commit_alone(repo: Repo, commit: Commit, limits: Limits | None) -> Change:
    parent = commit.parents[0] if commit.parents else None
    try:
        return tree_change(repo, parent, commit.sha, limits)
    except GitError as error:
        cause = f"the files of {commit.sha[:10]} are not in this clone, or are damaged ({error.cause})"
        raise EvolveError(cause, "fetch them and try again") from None


def _read_change(
    repo: Repo,
    comparison: Sequence[str],
    limits: Limits | None,
    favourites: Favourites = tuple,
    only: Sequence[str] = (),
) -> Change:
    if limits:
        return read_bounded(repo, comparison, limits, favourites, only)
    kept = bytearray()
    with repo.streaming(*SETTINGS, "--literal-pathspecs", *comparison, *FORMAT, "--", *only) as output:
        while not _find_cut(kept) and (chunk := output.read(CHUNK_BYTES)):
            kept += chunk
    return _parse_up_to_cut(kept)


def _stream_changes(repo: Repo, commits: Sequence[str], only: Sequence[str]) -> Iterator[Change]:
    import tempfile

    # diff-tree echoes a line that names no commit, which frames its output whatever the files hold.
    fence = b"end-%s\n" % os.urandom(8).hex().encode()
    with tempfile.TemporaryFile() as requests:
        requests.writelines(commit.encode() + b"\n" + fence for commit in commits)
        requests.seek(0)
        command = (*SETTINGS, "--literal-pathspecs", *COMMIT_DIFF, *FORMAT, "--", *only)
        with repo.streaming(*command, stdin=requests) as output:
            yield from map(_parse_up_to_cut, _split_at_fences(output, fence))


def _split_at_fences(output: IO[bytes], fence: bytes) -> Iterator[bytearray]:
    """Yield what comes before each fence. Of an overlong patch, a little more than the part before its cut is kept."""
    kept = bytearray()
    searched = 0
    while chunk := os.read(output.fileno(), CHUNK_BYTES):
        kept += chunk
        while (end := kept.find(fence, searched)) >= 0:
            yield kept[:end]
            del kept[: end + len(fence)]
            searched = 0
        cut = _find_cut(kept)
        if cut:
            # One byte past the cut shows that there was more. The last bytes may be the start of a fence.
            del kept[cut + 1 : -len(fence)]
        searched = max(len(kept) - len(fence), 0)


def _parse_up_to_cut(output: bytearray) -> Change:
    cut = _find_cut(output)
    if cut:
        return parse_change(bytes(output[:cut]), complete=False)
    return parse_change(bytes(output))


def _find_cut(output: bytearray) -> int:
    """Return where to stop keeping an overlong patch, or 0. The list of paths before it is always kept whole."""
    if len(output) <= MAX_PATCH_BYTES:
        return 0
    patch_start = output.find(END_OF_LISTING)
    if patch_start < 0 or len(output) <= patch_start + MAX_PATCH_BYTES:
        return 0
    return patch_start + MAX_PATCH_BYTES
