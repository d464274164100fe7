"""A commit reduced to what it takes to compare it with another branch."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from gitevolve.classify.classification import Classification
from gitevolve.classify.classifier import classify
from gitevolve.core.config import Config
from gitevolve.git.change import Change, FileChange
from gitevolve.git.commits import Commit, read_commits
from gitevolve.git.diffs import commit_changes, read_changes
from gitevolve.git.repo import Repo
from gitevolve.syntax.fingerprints import HashedEdit, fingerprints, is_distinctive
from gitevolve.syntax.paths import path_class

# A commit is compared by its files of the first class that it changes: a pick often leaves out tests and changelogs.
CLASS_ORDER = ("code", "build", "ci", "test", "docs")
# An insertion is placed by this many lines on each side.
NEIGHBOURS = 2
FAULT_SIGNALS = ("log_error", "perf_bottleneck", "deployment_issue", "recurring_error")

# A path and a line's fingerprint.
Line = tuple[str, int]


@dataclass
class Patch:
    """A commit with the fingerprints of its main files."""

    commit: Commit
    classification: Classification
    edits: list[HashedEdit]
    # Of its main files, without their folders, which differ between branches more often.
    file_names: set[str]
    # The path and line of its first edit.
    start: tuple[str, int]
    # The words that its added lines have and its removed lines lack. They outlast a conflict's resolution.
    new_words: frozenset[str]
    # The old path of each file that it renames, by its new path.
    renames: dict[str, str]

    @property
    def sha(self) -> str:
        return self.commit.sha

    @property
    def is_fix(self) -> bool:
        return self.classification.kind == "fix" and self.classification.significant

    @property
    def states_fault(self) -> bool:
        """Whether the message says that it fixes something or names a symptom, so that its kind is no mere guess."""
        signals = self.classification.signals
        return any(signals.get(name, "").startswith("message") for name in FAULT_SIGNALS)

    @cached_property
    def added(self) -> set[int]:
        """The lines that it brings, without those that it only moves."""
        return self._all_added - self._all_removed

    @cached_property
    def removed(self) -> set[int]:
        return self._all_removed - self._all_added

    @cached_property
    def context(self) -> set[int]:
        return {line for edit in self.edits for line in edit.before + edit.after}

    def list_repaired_lines(self) -> list[Line]:
        """Return the lines that it takes to be there: those that each edit removes, or else stands between."""
        lines = []
        for edit in self.edits:
            neighbours = edit.before[:NEIGHBOURS] + edit.after[:NEIGHBOURS]
            distinctive = _keep_distinctive(edit.removed) or _keep_distinctive(neighbours)
            anchors = distinctive or edit.removed or neighbours
            lines += [(edit.path, line) for line in anchors]
        return lines

    @property
    def _all_added(self) -> set[int]:
        return {line for edit in self.edits for line in edit.added}

    @property
    def _all_removed(self) -> set[int]:
        return {line for edit in self.edits for line in edit.removed}


def read_patches(repo: Repo, shas: Sequence[str]) -> Iterator[Patch]:
    """Yield the patch of each commit, in order. A merge's is against its first parent."""
    commits, changes = read_changes(repo, shas)
    for commit, change in zip(commits, changes, strict=True):
        yield make_patch(commit, change, repo.config)


def read_local_patches(repo: Repo, shas: Sequence[str]) -> list[Patch]:
    """Return the same without the network. A commit whose files this clone lacks has only its message."""
    patches = []
    for commit, change in zip(read_commits(repo, shas), commit_changes(repo, shas), strict=True):
        patches.append(make_patch(commit, change or Change([]), repo.config))
    return patches


def make_patch(commit: Commit, change: Change, config: Config) -> Patch:
    files = _select_main_files(change, config)
    edits: list[HashedEdit] = []
    removed_lines: list[str] = []
    added_lines: list[str] = []
    for file in files:
        edits += _hash_edits(file)
        removed_lines += file.removed
        added_lines += file.added
    return Patch(
        commit=commit,
        classification=classify(change, commit.message, config),
        edits=edits,
        file_names={file.path.rpartition("/")[2] for file in files},
        start=_find_start(files),
        new_words=_find_words(added_lines) - _find_words(removed_lines),
        renames={file.path: file.old_path for file in change.files if file.status == "R"},
    )


def _select_main_files(change: Change, config: Config) -> list[FileChange]:
    for name in CLASS_ORDER:
        files = [file for file in change.files if file.edits and path_class(file.path, config) == name]
        if files:
            return files
    return change.files


def _find_start(files: list[FileChange]) -> tuple[str, int]:
    if not files:
        return "", 1
    file = files[0]
    if not file.edits:
        return file.path, 1
    return file.path, max(file.edits[0].new_line, 1)


def _hash_edits(file: FileChange) -> Iterator[HashedEdit]:
    for edit in file.edits:
        removed = fingerprints(edit.removed, file.path)
        added = fingerprints(edit.added, file.path)
        # An edit of comments alone says nothing about where a fault is.
        if removed or added:
            before = fingerprints(edit.before[::-1], file.path)
            yield HashedEdit(file.path, removed, added, before, fingerprints(edit.after, file.path))


def _find_words(lines: list[str]) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", "\n".join(lines)))


def _keep_distinctive(lines: list[int]) -> list[int]:
    return [line for line in lines if is_distinctive(line)]
