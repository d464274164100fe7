"""Walking the commits that changed one file, without asking git again for a diff whose spans are known."""

from collections.abc import Generator, Sequence
from itertools import islice
from typing import NamedTuple

from gitevolve.recall.why.file_history import Comparison, DiffReader, FileCommit, FileStep, parse_hunks
from gitevolve.recall.why.spans import Span, list_spans
from gitevolve.recall.why.walk_cache import with_walk_cache

# Most lines are young, so the first diffs are asked for in small batches.
SMALLEST_BATCH = 16
LARGEST_BATCH = 256


class ListedCommit(NamedTuple):
    sha: str
    # The last commits before it that changed the file.
    parents: list[str]

    @property
    def key(self) -> str:
        return " ".join([self.sha, *self.parents])


class FileWalk:
    """One walk of a file's history. It adds to `known_spans`, which has the spans of commits by their keys."""

    def __init__(self, reader: DiffReader, path: str, known_spans: dict[str, list[Span]]) -> None:
        self._reader = reader
        self._path = path
        self._known_spans = known_spans
        self._commits: dict[str, FileCommit] = {}

    def list_commits(self, tip: str, needs_every_diff: bool) -> Generator[ListedCommit, None, None]:
        """Yield each commit below `tip` that changed the file, newest first, and read ahead the diffs to be needed."""
        # With --remove-empty, the walk ends where the file begins.
        command = ("--literal-pathspecs", "rev-list", "--parents", "--remove-empty", tip, "--", self._path)
        diffs_read = 0
        with with_walk_cache(self._reader.repo).streaming(*command) as output:
            while lines := list(islice(output, _choose_batch_size(diffs_read))):
                batch = list(map(_parse_listed_commit, lines))
                needed = [listed for listed in batch if needs_every_diff or listed.key not in self._known_spans]
                self._read_commits(needed)
                diffs_read += len(needed)
                yield from batch

    def find_spans(self, listed: ListedCommit) -> list[Span] | None:
        """Return the spans of a commit's diff; None unless it has one parent."""
        return self._known_spans.get(listed.key)

    def read_commit(self, listed: ListedCommit) -> FileCommit:
        if listed.sha not in self._commits:
            self._read_commits([listed])
        return self._commits[listed.sha]

    def _read_commits(self, batch: Sequence[ListedCommit]) -> None:
        if not batch:
            return
        comparisons = []
        for sha, parents in batch:
            comparisons += [Comparison(sha, parent) for parent in parents] or [Comparison(sha, None)]
        steps: dict[str, list[FileStep]] = {}
        patches = self._reader.read_file_patches(self._path, comparisons)
        for comparison, patch in zip(comparisons, patches, strict=True):
            steps.setdefault(comparison.commit, []).append(FileStep(comparison.parent, parse_hunks(patch)))
        merges = self._reader.repo.text("rev-list", "--no-walk", "--merges", "--stdin", stdin="\n".join(steps))
        for listed in batch:
            own_steps = steps[listed.sha]
            self._commits[listed.sha] = FileCommit(listed.sha, own_steps, is_merge=listed.sha in merges)
            if len(listed.parents) == 1:
                self._known_spans[listed.key] = list_spans(own_steps[0].hunks)


def find_last_change(reader: DiffReader, tip: str, path: str) -> str:
    """Return the commit at which a walk from `tip` begins."""
    return with_walk_cache(reader.repo).text("--literal-pathspecs", "rev-list", "-1", tip, "--", path)


def _choose_batch_size(diffs_read: int) -> int:
    """Return a size that grows with the walk, so that at most a third of the diffs are read in vain."""
    return min(max(diffs_read // 2, SMALLEST_BATCH), LARGEST_BATCH)


def _parse_listed_commit(line: bytes) -> ListedCommit:
    sha, *parents = line.decode().split()
    return ListedCommit(sha, parents)
