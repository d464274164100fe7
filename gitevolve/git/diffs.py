"""Reading changes: of commits, of the index, of the work tree, and between two trees."""

import os
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from gitevolve.core.errors import EvolveError
from gitevolve.git.change import MAX_PATCH_BYTES, Change
from gitevolve.git.commits import Commit, head_commit, read_commits
from gitevolve.git.objects import fetch_missing_blobs
from gitevolve.git.patch import CONTEXT_LINES, parse_change
from gitevolve.git.repo import GitError, Repo

CHUNK_BYTES = 64 * 1024
# A definition in a language with braces: shallow, and not a statement that merely has the same shape.
BRACES_HEADING = (
    "!^[ \t]*(if|for|while|switch|catch|else|do|try|return|new|throw|await)[ (]\n"
    "^((export|function|class|const|let|var|interface|enum|async|public|func|def)[ \t].*)$\n"
    "^[ \t]{1,4}([A-Za-z_][^=;(.]*\\([^;]*(\\{|\\(|,))[ \t]*$"
)
# Git's own Python pattern takes any depth, and so picks up the examples in docstrings.
PYTHON_HEADING = "^[ \t]{0,4}((class|(async +)?def) .*)$"
SETTINGS = (
    *("-c", f"diff.gitevolve-python.xfuncname={PYTHON_HEADING}"),
    *("-c", f"core.attributesFile={Path(__file__).with_name('headings.attributes')}"),
    *("-c", f"diff.gitevolve-braces.xfuncname={BRACES_HEADING}"),
    *("-c", "diff.suppressBlankEmpty=false"),
    # Over a long history git would otherwise keep whole packs mapped.
    *("-c", "core.packedGitLimit=128m", "-c", "core.packedGitWindowSize=16m"),
)
# Only plumbing commands take these: the user's colour, prefix and external diff settings do not reach them.
FORMAT = ("-r", "-z", "--raw", "--patch", "--no-abbrev", f"-U{CONTEXT_LINES}", "-M", "--ignore-submodules=none")


def commit_changes(repo: Repo, commits: Sequence[str]) -> Generator[Change | None, None, None]:
    """Each commit against its first parent, in order, from one process. None where objects are missing."""
    import tempfile

    # diff-tree echoes a line that names no commit, which frames its output whatever the files hold.
    fence = b"end-%s\n" % os.urandom(8).hex().encode()
    command = (*SETTINGS, "diff-tree", "--stdin", "--root", "--no-commit-id", "--diff-merges=first-parent", *FORMAT)
    done = 0
    while done < len(commits):
        with tempfile.TemporaryFile() as requests:
            requests.writelines(commit.encode() + b"\n" + fence for commit in commits[done:])
            requests.seek(0)
            with suppress(GitError), repo.streaming(*command, stdin=requests) as output:
                for change in _framed_changes(output, fence):
                    done += 1
                    yield change
        if done < len(commits):
            done += 1
            yield None


def read_changes(repo: Repo, shas: Sequence[str]) -> tuple[list[Commit], Iterator[Change]]:
    """For commits that a user named: a partial clone fetches their files, and one that cannot be read is an error."""

    def changes() -> Iterator[Change]:
        for sha, change in zip(shas, commit_changes(repo, shas), strict=True):
            if change is None:
                raise EvolveError(f"the files of {sha[:10]} are not in this clone", "fetch them and try again")
            yield change

    fetch_missing_blobs(repo, shas)
    return read_commits(repo, shas), changes()


def staged_change(repo: Repo, base: str = "HEAD") -> Change:
    """What `git commit` would commit, on top of `base`."""
    env = {"GIT_INDEX_FILE": repo.hook_index} if repo.hook_index else None
    options = ("diff-index", "--cached", "--ita-invisible-in-index", "--diff-filter=u", *FORMAT)
    try:
        return _read_change(repo, (*options, base, "--"), env)
    except GitError:
        # Asking first whether there is a base would cost every commit a process.
        if head_commit(repo) and repo.query("rev-parse", "-q", "--verify", base):
            raise
    return _read_change(repo, (*options, empty_tree(repo), "--"), env)


def tree_change(repo: Repo, old: str | None, new: str) -> Change:
    """Between two commits or trees; None stands for nothing."""
    return _read_change(repo, ("diff-tree", *FORMAT, old or empty_tree(repo), new, "--"))


def working_tree(repo: Repo, paths: Sequence[str] = ()) -> str:
    """The id of a tree of the files as they are now, untracked ones too. The user's index is left alone."""
    scratch = repo.git_dir / f"evolve-index-{os.urandom(6).hex()}"
    env = {"GIT_INDEX_FILE": str(scratch), "GIT_LITERAL_PATHSPECS": "1"}
    try:
        if (index := repo.git_dir / "index").exists():
            # A copy keeps git's stat cache, and its time tells git which entries to distrust.
            times = index.stat()
            scratch.write_bytes(index.read_bytes())
            os.utime(scratch, ns=(times.st_atime_ns, times.st_mtime_ns))
        # Exit 1 means that some file was passed over: ignored, unreadable, or a repository with no commit.
        repo.with_env(env).query("-c", "core.safecrlf=false", "add", "-A", "--ignore-errors", "--", *paths)
        return repo.text("write-tree", env=env)
    finally:
        scratch.unlink(missing_ok=True)


def working_change(repo: Repo) -> Change:
    """All uncommitted work: staged, unstaged and untracked."""
    if repo.bare:
        return Change([])
    return tree_change(repo, head_commit(repo), working_tree(repo))


def empty_tree(repo: Repo) -> str:
    return repo.text("hash-object", "-t", "tree", "--stdin")


def _read_change(repo: Repo, arguments: tuple[str, ...], env: dict[str, str] | None = None) -> Change:
    kept = bytearray()
    with repo.streaming(*SETTINGS, *arguments, env=env) as output:
        while chunk := output.read(CHUNK_BYTES):
            kept += chunk
            if limit := _cut_point(kept):
                return parse_change(bytes(kept[:limit]), complete=False)
    return parse_change(bytes(kept))


def _framed_changes(output: IO[bytes], fence: bytes) -> Iterator[Change]:
    kept, searched, limit = bytearray(), 0, 0
    while chunk := os.read(output.fileno(), CHUNK_BYTES):
        kept += chunk
        while (end := kept.find(fence, searched)) >= 0:
            limit = limit or _cut_point(kept[:end])
            yield parse_change(bytes(kept[: limit or end]), complete=not limit)
            del kept[: end + len(fence)]
            searched = limit = 0
        if limit := limit or _cut_point(kept[: -len(fence)] if len(kept) > MAX_PATCH_BYTES else kept):
            del kept[limit : -len(fence)]
        searched = max(limit, len(kept) - len(fence), 0)


def _cut_point(output: bytearray) -> int:
    """Where to stop keeping an overlong patch, or 0. The list of paths before it is always kept whole."""
    if len(output) <= MAX_PATCH_BYTES or (patch_start := output.find(b"\0\0")) < 0:
        return 0
    limit = patch_start + MAX_PATCH_BYTES
    return limit if len(output) > limit else 0
