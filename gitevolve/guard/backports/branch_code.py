"""The branch's code, followed along the main line: which lines of each main-line commit are the branch's too."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from gitevolve.git.objects import read_blobs
from gitevolve.git.repo import Repo
from gitevolve.guard.backports.patches import Patch
from gitevolve.syntax.fingerprints import HashedEdit, fingerprints

# Commits of these kinds give old code a new spelling, and keep its faults.
TIDYING_KINDS = ("refactor", "style", "chore")
# The share of an edit's old lines that must be the branch's for its new lines to stand for them.
RESPELLED_SHARE = 0.5
# With more new lines than this for each old one, an edit writes new code.
MAX_RESPELLED_GROWTH = 2


class Footing(NamedTuple):
    """How much of the code that a commit changes is on the branch."""

    share: float
    # The file with most of those lines.
    path: str
    # The share of the lines that each picked or listed commit wrote.
    writers: dict[str, float]


class BranchCode:
    """Give it each commit of the main line in turn, with `take` or `pass_over`."""

    def __init__(self, repo: Repo, tip: str, patches: Sequence[Patch]) -> None:
        # The fingerprints of the branch's lines, by the path that the main line has for the file at this point.
        self._lines: dict[str, set[int]] = {}
        # In each file, the picked or listed commit that last wrote a line.
        self._writers: dict[str, dict[int, str]] = {}

        paths = _list_paths(patches)
        names = [f"{tip}:{path}" for path in paths]
        blobs = read_blobs(repo, names, lenient=True)
        for path, blob in zip(paths, blobs, strict=True):
            text = (blob or b"").decode(errors="replace")
            self._lines[path] = set(fingerprints(text.split("\n"), path))
            self._writers[path] = {}

    def follow_renames(self, patch: Patch) -> None:
        """Let each file that a commit renames keep its lines under the new name."""
        for path, old_path in patch.renames.items():
            already_there = self._lines.get(path, set())
            self._lines[path] = already_there | self._lines[old_path]
            self._writers[path] = dict(self._writers[old_path])

    def measure_footing(self, patch: Patch) -> Footing:
        """Return how many of the lines that a commit repairs the branch has, where, and who wrote them."""
        repaired = patch.list_repaired_lines()
        lines_by_path: Counter[str] = Counter()
        lines_by_writer: Counter[str] = Counter()
        for path, line in repaired:
            if line not in self._lines[path]:
                continue
            lines_by_path[path] += 1
            writer = self._writers[path].get(line)
            if writer:
                lines_by_writer[writer] += 1
        if not lines_by_path:
            return Footing(share=0, path="", writers={})

        share = lines_by_path.total() / len(repaired)
        main_path, _ = lines_by_path.most_common(1)[0]
        writers = {}
        for writer, count in lines_by_writer.most_common():
            writers[writer] = count / len(repaired)
        return Footing(share, main_path, writers)

    def take(self, patch: Patch) -> None:
        """Count a commit's lines as the branch's, since it picked the commit or is to pick it."""
        for edit in patch.edits:
            self._lines[edit.path].update(edit.added)
            for line in patch.added.intersection(edit.added):
                self._writers[edit.path][line] = patch.sha

    def pass_over(self, patch: Patch) -> None:
        """Follow the branch's lines through a commit that it lacks, which may move or respell them."""
        leaving: set[int] = set()
        for edit in patch.edits:
            leaving.update(self._list_removed_from_branch(edit))

        is_tidying = patch.classification.kind in TIDYING_KINDS
        for edit in patch.edits:
            branch_lines = self._lines[edit.path]
            if is_tidying and self._is_respelling(edit):
                branch_lines.update(edit.added)
            else:
                moved_here = leaving.intersection(edit.added)
                branch_lines.update(moved_here)

    def _is_respelling(self, edit: HashedEdit) -> bool:
        """Tell whether an edit replaces lines of the branch's with about as many."""
        old_count = len(edit.removed)
        if not old_count or len(edit.added) > MAX_RESPELLED_GROWTH * old_count:
            return False
        on_branch = self._list_removed_from_branch(edit)
        return len(on_branch) >= RESPELLED_SHARE * old_count

    def _list_removed_from_branch(self, edit: HashedEdit) -> list[int]:
        """Return the lines that an edit removes and the branch has."""
        branch_lines = self._lines[edit.path]
        return [line for line in edit.removed if line in branch_lines]


def _list_paths(patches: Sequence[Patch]) -> list[str]:
    """Return every file that these commits edit, and the old name of each that they rename."""
    paths: set[str] = set()
    for patch in patches:
        paths.update(edit.path for edit in patch.edits)
        paths.update(patch.renames.values())
    return sorted(paths)
