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
        paths = {edit.path for patch in patches for edit in patch.edits}
        paths.update(old_path for patch in patches for old_path in patch.renames.values())
        names = sorted(paths)
        blobs = read_blobs(repo, [f"{tip}:{path}" for path in names], lenient=True)
        # By the path that the main line has for the file at this point.
        self._lines: dict[str, set[int]] = {}
        for path, blob in zip(names, blobs, strict=True):
            text = (blob or b"").decode(errors="replace")
            self._lines[path] = set(fingerprints(text.split("\n"), path))
        self._writers: dict[str, dict[int, str]] = {path: {} for path in names}

    def follow_renames(self, patch: Patch) -> None:
        for path, old_path in patch.renames.items():
            self._lines[path] = self._lines.get(path, set()) | self._lines[old_path]
            self._writers[path] = dict(self._writers[old_path])

    def measure_footing(self, patch: Patch) -> Footing:
        lines = patch.list_repaired_lines()
        present = [(path, line) for path, line in lines if line in self._lines[path]]
        if not present:
            return Footing(0, "", {})
        paths = Counter(path for path, _ in present)
        writers = Counter(self._writers[path][line] for path, line in present if line in self._writers[path])
        shares = {sha: count / len(lines) for sha, count in writers.most_common()}
        return Footing(len(present) / len(lines), paths.most_common(1)[0][0], shares)

    def take(self, patch: Patch) -> None:
        """Count a commit's lines as the branch's, since it picked the commit or is to pick it."""
        for edit in patch.edits:
            self._lines[edit.path].update(edit.added)
            for line in patch.added.intersection(edit.added):
                self._writers[edit.path][line] = patch.sha

    def pass_over(self, patch: Patch) -> None:
        """Follow the branch's lines through a commit that it lacks, which may move or respell them."""
        leaving = {line for edit in patch.edits for line in edit.removed if line in self._lines[edit.path]}
        is_tidying = patch.classification.kind in TIDYING_KINDS
        for edit in patch.edits:
            if is_tidying and self._is_respelling(edit):
                self._lines[edit.path].update(edit.added)
            else:
                self._lines[edit.path].update(leaving.intersection(edit.added))

    def _is_respelling(self, edit: HashedEdit) -> bool:
        """Tell whether an edit replaces lines of the branch's with about as many."""
        if not edit.removed or len(edit.added) > 2 * len(edit.removed):
            return False
        present = sum(line in self._lines[edit.path] for line in edit.removed)
        return present >= RESPELLED_SHARE * len(edit.removed)
