"""What following lines needs from git: the diffs of commits, without context."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from gitevolve.git.change import BINDING
from gitevolve.git.patch import LISTING_FORMAT, parse_change
from gitevolve.git.repo import Repo
from gitevolve.syntax.languages import FREE, syntax_of

# In the place of a commit's id.
WORK_TREE = ""
DIFF_OPTIONS = ("--patch", "-U0", "-r")
HUNK_HEADER = re.compile(r"\n@@ -(\d+)(,0)?\S* \+(\d+)(,0)?\S* @@.*")
# Code is not moved out of larger files, and comparing them is slow.
WHOLE_DIFF_SETTINGS = ("-c", "core.bigFileThreshold=1m")
# The hunks are cut up here, and only those of the few files that matter.
PARSE_NO_EDITS = BINDING._replace(lines=0)


class Hunk(NamedTuple):
    """One run of changed lines. A side with no lines starts at the line that follows the run."""

    old_start: int
    new_start: int
    removed: list[str]
    added: list[str]


class Comparison(NamedTuple):
    """A commit, or the work tree, against an older commit. A first commit has None for that."""

    commit: str
    parent: str | None


class FileDiff(NamedTuple):
    old_path: str
    path: str
    patch: bytes


class FileStep(NamedTuple):
    """How a file differs from its version in one parent."""

    # The last commit before it that changed the file; None if there is none.
    parent: str | None
    hunks: list[Hunk]


class FileCommit(NamedTuple):
    """A commit that changed a file."""

    sha: str
    # A merge has no step for a parent that never had a file of this name.
    steps: list[FileStep]
    is_merge: bool


class DiffReader:
    """Reads many diffs with one process. If it is `online`, a partial clone fetches the files that it lacks."""

    def __init__(self, repo: Repo, online: bool) -> None:
        self.repo = repo
        self._online = online

    def read_file_patches(self, path: str, comparisons: Sequence[Comparison]) -> list[bytes]:
        """Return one file's patch for each comparison."""
        # Where indentation means nothing, git pairs the lines better without it.
        spacing = "--ignore-all-space" if syntax_of(path).layout == FREE else "--ignore-space-at-eol"
        return self._read_patches(comparisons, ("--literal-pathspecs",), (spacing, "--text", "--", path))

    def read_whole_diffs(self, comparisons: Sequence[Comparison]) -> list[list[FileDiff]]:
        """Return for each comparison the files that it changed, renamed or deleted."""
        options = (*LISTING_FORMAT, "-M", "--diff-filter=DMR", "--")
        diffs = []
        for output in self._read_patches(comparisons, WHOLE_DIFF_SETTINGS, options):
            files = parse_change(output, limits=PARSE_NO_EDITS).files
            diffs.append([FileDiff(file.old_path, file.path, file.hunks or b"") for file in files])
        return diffs

    def _read_patches(
        self, comparisons: Sequence[Comparison], settings: Sequence[str], options: Sequence[str]
    ) -> list[bytes]:
        if not comparisons:
            return []
        if comparisons[0].commit == WORK_TREE:
            command = (*settings, "diff-index", *DIFF_OPTIONS, "HEAD", *options)
            return [self.repo.run(*command, online=self._online).stdout]
        # diff-tree echoes a line that names no commit, which frames its output whatever the files hold.
        fence = f"end-{os.urandom(8).hex()}\n"
        request = ""
        for commit, parent in comparisons:
            pair = f"{commit} {parent}" if parent else commit
            request += f"{pair}\n{fence}"
        command = (*settings, "diff-tree", "--stdin", "--root", "--no-commit-id", *DIFF_OPTIONS, *options)
        output = self.repo.run(*command, stdin=request, online=self._online).stdout
        return output.split(fence.encode())[:-1]


def parse_hunks(patch: bytes) -> list[Hunk]:
    """Return the hunks of one file's patch that has no context lines."""
    pieces = HUNK_HEADER.split(patch.decode(errors="replace"))
    hunks = []
    for start in range(1, len(pieces), 5):
        old_start, removes_none, new_start, adds_none, body = pieces[start : start + 5]
        lines = body.split("\n")
        # For a side with no lines, git gives the number of the line above.
        hunk = Hunk(
            old_start=int(old_start) + bool(removes_none),
            new_start=int(new_start) + bool(adds_none),
            removed=[line[1:] for line in lines if line.startswith("-")],
            added=[line[1:] for line in lines if line.startswith("+")],
        )
        hunks.append(hunk)
    return hunks
