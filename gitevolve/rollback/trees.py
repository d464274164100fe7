"""Trees and index entries as plain data, worked on in an index of our own."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from gitevolve.git.change import SUBMODULE_MODE
from gitevolve.git.diffs import empty_tree
from gitevolve.git.repo import OWN_IDENTITY, Repo

# "MODE ID" by path, and "" where there is nothing.
Entries = dict[str, str]

# The user's settings for a fast index would let git skip files here, or leave shared index files behind.
PLAIN_INDEX = tuple(
    word
    for name in ("sparseCheckout", "splitIndex", "fsmonitor", "untrackedCache", "ignoreStat", "safecrlf")
    for word in ("-c", f"core.{name}=false")
)

nothing = lru_cache(maxsize=1)(empty_tree)


class Scratch:
    """A temporary index, and a folder for anything else."""

    def __init__(self, repo: Repo, folder: Path) -> None:
        self.repo, self.folder, self.file = repo, folder, folder / "index"

    def git(self, *arguments: str, stdin: str = "", env: Mapping[str, str] | None = None) -> str:
        return self.repo.text(
            *PLAIN_INDEX, *arguments, stdin=stdin, env={"GIT_INDEX_FILE": str(self.file), **(env or {})}
        )

    def put(self, entries: Entries) -> None:
        if entries:
            self.git("update-index", "-z", "--index-info", stdin=index_info(self.repo, entries))

    def entries(self) -> Entries:
        rows = (row.partition("\t") for row in split(self.git("ls-files", "-z", "--stage")))
        return {path: facts.rpartition(" ")[0] for facts, _, path in rows}

    def tree(self) -> str:
        # A partial clone need not hold the files that it has not checked out.
        return self.git("write-tree", "--missing-ok")


@contextmanager
def scratch(repo: Repo, entries: Entries | None = None, base: str | None = None) -> Iterator[Scratch]:
    # On Windows, a virus scanner may still have one of its files open.
    with tempfile.TemporaryDirectory(prefix="gitevolve-", ignore_cleanup_errors=True) as folder:
        index = Scratch(repo, Path(folder))
        if base:
            index.git("read-tree", base)
        index.put(entries or {})
        yield index


def tree_with(repo: Repo, base: str | None, entries: Entries) -> str:
    with scratch(repo, entries, base) as index:
        return index.tree()


def commit_of(repo: Repo, tree: str, message: str, *parents: str | None) -> str:
    """A commit for gitevolve's own use."""
    options = [word for parent in dict.fromkeys(parents) if parent for word in ("-p", parent)]
    return repo.text("commit-tree", "--no-gpg-sign", *options, tree, stdin=f"{message}\n", env=OWN_IDENTITY)


def differences(repo: Repo, old: str | None, new: str | None) -> tuple[Entries, Entries]:
    """Both sides of each path at which two commits or trees differ. None stands for nothing."""
    options = ("-r", "-z", "--no-abbrev", "--no-renames", "--ignore-submodules=none")
    rows = split(repo.text("diff-tree", *options, old or nothing(repo), new or nothing(repo), "--"))
    sides: tuple[Entries, Entries] = ({}, {})
    for facts, path in zip(rows[::2], rows[1::2], strict=True):
        words = facts[1:].split()
        for side, mode, name in zip(sides, words[:2], words[2:4], strict=True):
            side[path] = f"{mode} {name}" if int(mode) else ""
    return sides


def entries_at(repo: Repo, commit: str | None, paths: Iterable[str]) -> Entries:
    rows = (row.partition("\t") for row in split(repo.text("ls-tree", "-r", "-z", commit) if commit else ""))
    held = {path: " ".join(facts.split()[::2]) for facts, _, path in rows}
    return {path: held.get(path, "") for path in paths}


def index_info(repo: Repo, entries: Entries) -> str:
    """Removals first, to make room where a file and a folder change places. Mode 0 removes, whatever the id."""
    ordered = sorted(entries.items(), key=lambda item: bool(item[1]))
    return joined(f"{entry or '0 ' + nothing(repo)}\t{path}" for path, entry in ordered)


def is_regular(entry: str) -> bool:
    return entry.startswith("100")


def is_submodule(entry: str) -> bool:
    return entry.startswith(SUBMODULE_MODE)


def split(output: str) -> list[str]:
    return output.split("\0")[:-1]


def joined(items: Iterable[str]) -> str:
    return "".join(f"{item}\0" for item in items)
