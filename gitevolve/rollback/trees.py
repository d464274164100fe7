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

ABSENT_MODE = "000000"
REGULAR_MODE = "100644"
EXECUTABLE_MODE = "100755"
SYMLINK_MODE = "120000"

# The user's settings for a fast index would let git skip files here, or leave shared index files behind.
PLAIN_INDEX = (
    *("-c", "core.sparseCheckout=false"),
    *("-c", "core.splitIndex=false"),
    *("-c", "core.fsmonitor=false"),
    *("-c", "core.untrackedCache=false"),
    *("-c", "core.ignoreStat=false"),
    *("-c", "core.safecrlf=false"),
)

empty_tree_id = lru_cache(maxsize=1)(empty_tree)


class ScratchIndex:
    """A temporary index, and a folder for anything else."""

    def __init__(self, repo: Repo, folder: Path) -> None:
        self.repo = repo
        self.folder = folder
        self.file = folder / "index"

    def git(self, *arguments: str, stdin: str = "", env: Mapping[str, str] | None = None) -> str:
        """Run git on this index, and return its output."""
        variables = {"GIT_INDEX_FILE": str(self.file)}
        variables.update(env or {})
        return self.repo.text(*PLAIN_INDEX, *arguments, stdin=stdin, env=variables)

    def put(self, entries: Entries) -> None:
        if entries:
            self.git("update-index", "-z", "--index-info", stdin=format_index_info(self.repo, entries))

    def read_entries(self) -> Entries:
        entries = {}
        for row in split_nul(self.git("ls-files", "-z", "--stage")):
            facts, _, path = row.partition("\t")
            mode, object_id, _stage = facts.split()
            entries[path] = f"{mode} {object_id}"
        return entries

    def write_tree(self) -> str:
        # A partial clone need not hold the files that it has not checked out.
        return self.git("write-tree", "--missing-ok")


@contextmanager
def scratch_index(repo: Repo, entries: Entries | None = None, base: str | None = None) -> Iterator[ScratchIndex]:
    """Give a temporary index that holds the tree of `base`, with `entries` on top."""
    # On Windows, a virus scanner may still have one of its files open.
    with tempfile.TemporaryDirectory(prefix="gitevolve-", ignore_cleanup_errors=True) as folder:
        index = ScratchIndex(repo, Path(folder))
        if base:
            index.git("read-tree", base)
        index.put(entries or {})
        yield index


def write_tree(repo: Repo, base: str | None, entries: Entries) -> str:
    """Write the tree of `base` with these entries on top, and return its id."""
    with scratch_index(repo, entries, base) as index:
        return index.write_tree()


def write_own_commit(repo: Repo, tree: str, message: str, *parents: str | None) -> str:
    """Write an unsigned commit for gitevolve's own use. Absent and repeated parents are left out."""
    options = ["--no-gpg-sign"]
    for parent in dict.fromkeys(parents):
        if parent:
            options += ["-p", parent]
    return repo.text("commit-tree", *options, tree, stdin=f"{message}\n", env=OWN_IDENTITY)


def diff_entries(repo: Repo, old: str | None, new: str | None) -> tuple[Entries, Entries]:
    """Return the old and the new entries of the paths at which two commits or trees differ. None is an empty tree."""
    old = old or empty_tree_id(repo)
    new = new or empty_tree_id(repo)
    options = ("-r", "-z", "--no-abbrev", "--no-renames", "--ignore-submodules=none")
    rows = split_nul(repo.text("diff-tree", *options, old, new, "--"))
    old_entries = {}
    new_entries = {}
    for facts, path in zip(rows[::2], rows[1::2], strict=True):
        old_mode, new_mode, old_id, new_id, _status = facts.removeprefix(":").split()
        old_entries[path] = _make_entry(old_mode, old_id)
        new_entries[path] = _make_entry(new_mode, new_id)
    return old_entries, new_entries


def _make_entry(mode: str, object_id: str) -> str:
    if mode == ABSENT_MODE:
        return ""
    return f"{mode} {object_id}"


def read_entries(repo: Repo, commit: str | None, paths: Iterable[str]) -> Entries:
    """Return what a commit has at each of these paths."""
    entries = dict.fromkeys(paths, "")
    if not commit:
        return entries
    for row in split_nul(repo.text("ls-tree", "-r", "-z", commit)):
        facts, _, path = row.partition("\t")
        if path in entries:
            mode, _type, object_id = facts.split()
            entries[path] = f"{mode} {object_id}"
    return entries


def format_index_info(repo: Repo, entries: Entries) -> str:
    """Return entries as the input of `update-index -z --index-info`."""
    removals = []
    additions = []
    for path, entry in entries.items():
        if entry:
            additions.append(f"{entry}\t{path}")
        else:
            # Mode 0 removes, whatever the id.
            removals.append(f"0 {empty_tree_id(repo)}\t{path}")
    # Removals go first, to make room where a file and a folder change places.
    return join_nul(removals + additions)


def blob_id(entry: str) -> str:
    return entry.split()[1]


def has_blob(entry: str) -> bool:
    """Tell whether an entry is a file or a symlink."""
    return bool(entry) and not is_submodule(entry)


def is_regular(entry: str) -> bool:
    return entry.startswith("100")


def is_submodule(entry: str) -> bool:
    return entry.startswith(SUBMODULE_MODE)


def split_nul(output: str) -> list[str]:
    return output.split("\0")[:-1]


def join_nul(items: Iterable[str]) -> str:
    return "".join(f"{item}\0" for item in items)
