"""Walking the commits that changed one file, without asking git again what an earlier walk found out."""

from collections.abc import Generator, Sequence
from contextlib import closing
from itertools import islice
from typing import NamedTuple

from gitevolve.recall.why.file_history import Comparison, DiffReader, FileCommit, FileStep, parse_hunks
from gitevolve.recall.why.spans import Span, list_spans
from gitevolve.recall.why.trace_cache import LISTING, SPANS, TraceCache
from gitevolve.recall.why.walk_cache import with_walk_cache

# Most lines are young, so the first diffs are asked for in small batches.
SMALLEST_BATCH = 16
LARGEST_BATCH = 256
# A shorter walk is made again in no time.
MIN_KEPT_COMMITS = 17


class ListedCommit(NamedTuple):
    sha: str
    # The last commits before it that changed the file.
    parents: list[str]

    @property
    def key(self) -> str:
        return " ".join([self.sha, *self.parents])


class FileWalk:
    """One walk of a file's history below `tip`."""

    def __init__(self, reader: DiffReader, cache: TraceCache, tip: str, path: str) -> None:
        self._reader = reader
        self._cache = cache
        self._tip = tip
        self._path = path
        self._commits: dict[str, FileCommit] = {}
        # By the keys of the commits.
        self._known_spans: dict[str, list[Span]] = cache.read(SPANS, path) or {}
        # Git's lines so far, and whether they are all.
        self._listing: list[str] = []
        self._is_listing_whole = False
        self._has_news = False

    def list_commits(self, needs_every_diff: bool) -> Generator[ListedCommit, None, None]:
        """Yield each commit that changed the file, newest first, and read ahead the diffs that will be needed."""
        diffs_read = 0
        with closing(self._read_listing()) as listing:
            while lines := list(islice(listing, _choose_batch_size(diffs_read))):
                batch = list(map(_parse_listed_commit, lines))
                needed = [listed for listed in batch if needs_every_diff or self._is_unknown(listed)]
                self._read_commits(needed)
                diffs_read += len(needed)
                yield from batch

    def save(self, keeps_listing: bool) -> None:
        """Keep what a long walk has found out. A file has one listing, so keep only the one most likely to serve."""
        if not self._has_news or len(self._listing) < MIN_KEPT_COMMITS:
            return
        self._cache.save(SPANS, self._path, self._known_spans)
        if keeps_listing:
            self._cache.save(LISTING, self._path, [self._listing, self._is_listing_whole])

    def find_spans(self, listed: ListedCommit) -> list[Span] | None:
        """Return the spans of a commit's diff; None unless it has one parent."""
        return self._known_spans.get(listed.key)

    def read_commit(self, listed: ListedCommit) -> FileCommit:
        if listed.sha not in self._commits:
            self._read_commits([listed])
        return self._commits[listed.sha]

    def _is_unknown(self, listed: ListedCommit) -> bool:
        return listed.key not in self._known_spans

    def _read_listing(self) -> Generator[str, None, None]:
        """Yield a line for each commit and its parents: those of an earlier walk from the same commit, then git's."""
        saved = self._cache.read(LISTING, self._path)
        if saved:
            lines, is_whole = saved
            if _parse_listed_commit(lines[0]).sha == find_last_change(self._reader, self._tip, self._path):
                self._listing = lines
                self._is_listing_whole = is_whole
        yield from self._listing
        if self._is_listing_whole:
            return
        self._has_news = True
        # With --remove-empty, the walk ends where the file begins.
        command = ("--literal-pathspecs", "rev-list", "--parents", "--remove-empty", self._tip, "--", self._path)
        with with_walk_cache(self._reader.repo).streaming(*command) as output:
            for line in islice(output, len(self._listing), None):
                self._listing.append(line.decode())
                yield self._listing[-1]
        self._is_listing_whole = True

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
            if len(listed.parents) == 1 and self._is_unknown(listed):
                self._has_news = True
                self._known_spans[listed.key] = list_spans(own_steps[0].hunks)


def find_last_change(reader: DiffReader, tip: str, path: str) -> str:
    """Return the commit at which a walk from `tip` begins."""
    return with_walk_cache(reader.repo).text("--literal-pathspecs", "rev-list", "-1", tip, "--", path)


def _choose_batch_size(diffs_read: int) -> int:
    """Return a size that grows with the walk, so that at most a third of the diffs are read in vain."""
    return min(max(diffs_read // 2, SMALLEST_BATCH), LARGEST_BATCH)


def _parse_listed_commit(line: str) -> ListedCommit:
    sha, *parents = line.split()
    return ListedCommit(sha, parents)
