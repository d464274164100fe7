"""Following lines back through all of history, and noting each commit that did something to them."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing
from itertools import chain
from typing import NamedTuple

from gitevolve.git.commits import find_commits, read_commits, shallow_boundary
from gitevolve.memory.index.database import Index
from gitevolve.recall.why.file_history import (
    WORK_TREE,
    Comparison,
    DiffReader,
    FileCommit,
    FileDiff,
    FileStep,
    Hunk,
    parse_hunks,
)
from gitevolve.recall.why.file_walk import FileWalk, ListedCommit, find_last_change
from gitevolve.recall.why.line_sources import (
    Effect,
    NewLines,
    Pool,
    Removal,
    Source,
    find_cuts,
    find_moved,
    follow_lines,
)
from gitevolve.recall.why.spans import Lines, may_cut, split_lines
from gitevolve.recall.why.trace_cache import TRACE, TraceCache

# Most commits touch one of this many lines. So every diff is read, and the trace is slow enough to be worth keeping.
MANY_LINES = 200
MAX_SOUGHT_WORDS = 200
REVERTED_COMMIT = r"(?i)\breverts commit ([0-9a-f]{7,64})"


class Touch(NamedTuple):
    """Something that a commit, or the work tree, did to one of today's lines."""

    commit: str
    effect: Effect
    line: int
    # The file's name in that commit.
    path: str


class Trace(NamedTuple):
    touches: set[Touch]
    # Whether some lines are older than a shallow clone's first commit.
    is_cut_short: bool


class Ancestor(NamedTuple):
    """What a line was in an older commit."""

    commit: str
    source: Source


class Arrival(NamedTuple):
    """Lines that a commit brought into a file, perhaps from another one."""

    commit: str
    is_merge: bool
    path: str
    places: list[NewLines]
    lines: Lines


def trace_lines(reader: DiffReader, index: Index, head: str, path: str, text: list[str], lines: Iterable[int]) -> Trace:
    """Follow some lines of a file back from the work tree, where the file has this `text`."""
    tracer = _Tracer(reader, index, head)
    tracer.leave_work_tree(path, text, {line: {line} for line in lines})
    return tracer.finish(path)


def trace_committed_lines(reader: DiffReader, index: Index, head: str, path: str, lines: Iterable[int]) -> Trace:
    """Follow some lines of a file back from HEAD."""
    tracer = _Tracer(reader, index, head)
    tracer.start_walk(head, path, {line: {line} for line in lines})
    return tracer.finish(path)


class _Tracer:
    """Takes turns at two jobs: walking a file's history, and looking elsewhere for the lines that arrived in it."""

    def __init__(self, reader: DiffReader, index: Index, head: str) -> None:
        self._reader = reader
        self._head = head
        self._boundary = shallow_boundary(reader.repo)
        self._cache = TraceCache(reader.repo, index, sorted(self._boundary))
        self._touches: set[Touch] = set()
        self._is_cut_short = False
        # By the commit to start from and the path.
        self._walks: dict[tuple[str, str], Lines] = defaultdict(dict)
        self._arrivals: list[Arrival] = []

    def start_walk(self, tip: str, path: str, lines: Lines) -> None:
        _merge_lines(self._walks[tip, path], lines)

    def leave_work_tree(self, path: str, text: list[str], lines: Lines) -> None:
        """Follow lines through the uncommitted edits."""
        is_committed = self._reader.repo.ask("rev-parse", "-q", "--verify", f"{self._head}:{path}")
        if is_committed:
            (patch,) = self._reader.read_file_patches(path, [Comparison(WORK_TREE, self._head)])
            edits = FileCommit(WORK_TREE, [FileStep(self._head, parse_hunks(patch))], is_merge=False)
            for parent, old_lines in self._pass_commit(edits, path, lines, lines).items():
                self.start_walk(parent, path, old_lines)
        else:
            whole_file = NewLines(Hunk(old_start=1, new_start=1, removed=[], added=text), list(lines))
            self._arrivals.append(Arrival(WORK_TREE, False, path, [whole_file], lines))
        # Alone, since the work tree's diff cannot be read in one batch with those of commits.
        self._look_in_other_files()

    def finish(self, path: str) -> Trace:
        """Follow the lines through all commits. For many lines, the last trace of `path` serves if it is the same."""
        uncommitted, self._touches = self._touches, set()
        if sum(map(len, self._walks.values())) < MANY_LINES:
            self._run_walks()
        else:
            self._run_walks_once(path)
        return Trace(uncommitted | self._touches, self._is_cut_short)

    def _run_walks_once(self, path: str) -> None:
        question = self._hash_walks()
        saved = self._cache.read(TRACE, path, question)
        if saved:
            touches, self._is_cut_short = saved
            for commit, effect, line, old_path in touches:
                self._touches.add(Touch(commit, Effect(effect), line, old_path))
            return
        self._run_walks()
        self._cache.save(TRACE, path, [list(self._touches), self._is_cut_short], question)

    def _hash_walks(self) -> str:
        """Return a hash of the walks that are waiting. Commits to other files do not change it."""
        walks = []
        for (tip, path), lines in self._walks.items():
            heirs = [(number, sorted(lines[number])) for number in sorted(lines)]
            walks.append((find_last_change(self._reader, tip, path), path, heirs))
        return hashlib.sha256(ascii(walks).encode()).hexdigest()

    def _run_walks(self) -> None:
        while self._walks:
            while self._walks:
                (tip, path), lines = self._walks.popitem()
                walk = FileWalk(self._reader, self._cache, tip, path)
                self._walk(walk, path, lines)
                walk.save(keeps_listing=tip == self._head)
            self._look_in_other_files()

    def _walk(self, walk: FileWalk, path: str, lines: Lines) -> None:
        """Follow lines through the commits that changed their file, until each has arrived in it."""
        listed: dict[str, ListedCommit] = {}
        waiting: dict[str, Lines] = defaultdict(dict)
        with closing(walk.list_commits(needs_every_diff=len(lines) >= MANY_LINES)) as commits:
            for commit in commits:
                if not listed:
                    waiting[commit.sha] = lines
                listed[commit.sha] = commit
                # Git goes by date, so a parent may have been listed before its child.
                while ready := waiting.keys() & listed.keys():
                    sha = min(ready)
                    passed = self._pass_listed_commit(walk, listed[sha], path, waiting.pop(sha))
                    for parent, old_lines in passed.items():
                        _merge_lines(waiting[parent], old_lines)
                if not waiting:
                    return

    def _pass_listed_commit(self, walk: FileWalk, listed: ListedCommit, path: str, lines: Lines) -> dict[str, Lines]:
        """Return what some lines were in each parent of a commit. Its diff is read only if it may bear on them."""
        if listed.sha in self._boundary:
            self._is_cut_short = True
            return {}
        spans = walk.find_spans(listed)
        if spans is None:
            return self._pass_commit(walk.read_commit(listed), path, lines, lines)
        untouched, written = split_lines(spans, lines)
        passed = {}
        if written or may_cut(spans, lines):
            passed = self._pass_commit(walk.read_commit(listed), path, written, lines)
        if untouched:
            (parent,) = listed.parents
            _merge_lines(untouched, passed.get(parent, {}))
            passed[parent] = untouched
        return passed

    def _pass_commit(self, commit: FileCommit, path: str, lines: Lines, all_lines: Lines) -> dict[str, Lines]:
        """Note what a commit did to some lines, and return what they were in each of its parents.

        `all_lines` includes those known to be untouched, since code may have been taken out from between them.
        """
        best: dict[int, Ancestor] = {}
        places: list[NewLines] = []
        for step in commit.steps:
            followed = follow_lines(path, step.hunks, lines)
            places = places or followed.new
            for line, source in followed.sources.items():
                # A line that a merge seems to change may come from a side that has the file under another name.
                if step.parent and not (commit.is_merge and source.effect):
                    best.setdefault(line, Ancestor(step.parent, source))
            if not commit.is_merge:
                for line in find_cuts(step.hunks, all_lines):
                    self._note(commit.sha, Effect.CUT, all_lines[line], path)

        passed: dict[str, Lines] = defaultdict(dict)
        for line, (parent, source) in best.items():
            self._note(commit.sha, source.effect, lines[line], path)
            _merge_lines(passed[parent], dict.fromkeys(source.lines, lines[line]))
        arrived = {line: heirs for line, heirs in lines.items() if line not in best}
        if arrived:
            self._arrivals.append(Arrival(commit.sha, commit.is_merge, path, places, arrived))
        return passed

    def _look_in_other_files(self) -> None:
        """Start a walk for each arrived line that came from elsewhere, and note the others as added."""
        arrivals, self._arrivals = self._arrivals, []
        comparisons = self._list_comparisons({arrival.commit for arrival in arrivals})
        distinct = list(dict.fromkeys(chain.from_iterable(comparisons.values())))
        diffs = dict(zip(distinct, self._reader.read_whole_diffs(distinct), strict=True))
        for arrival in arrivals:
            own_diffs = {comparison: diffs[comparison] for comparison in comparisons[arrival.commit]}
            self._settle_arrival(arrival, own_diffs)

    def _settle_arrival(self, arrival: Arrival, diffs: dict[Comparison, list[FileDiff]]) -> None:
        best: dict[int, Ancestor] = {}
        for comparison, diff in diffs.items():
            is_restoring = comparison.commit != arrival.commit
            for line, source in _find_elsewhere(arrival, diff, is_restoring).items():
                if is_restoring:
                    source = source._replace(effect=Effect.RESTORED)
                # A line belongs to the first side that has it unchanged.
                if line not in best or (best[line].source.effect and not source.effect):
                    best[line] = Ancestor(comparison.parent or "", source)
        for line, heirs in arrival.lines.items():
            if line not in best:
                self._note(arrival.commit, Effect.ADDED, heirs, arrival.path)
                continue
            parent, source = best[line]
            self._note(arrival.commit, source.effect, heirs, arrival.path)
            self.start_walk(parent, source.path, dict.fromkeys(source.lines, heirs))

    def _list_comparisons(self, commits: set[str]) -> dict[str, list[Comparison]]:
        """Return for each commit the diffs that may have removed its lines: its own, and that of what it reverts."""
        if commits == {WORK_TREE}:
            return {WORK_TREE: [Comparison(WORK_TREE, self._head)]}
        repo = self._reader.repo
        comparisons = {}
        for commit in read_commits(repo, sorted(commits)):
            own = [Comparison(commit.sha, parent) for parent in commit.parents]
            named = find_commits(repo, re.findall(REVERTED_COMMIT, commit.message))
            for reverted in read_commits(repo, list(named.values())):
                own += [Comparison(reverted.sha, parent) for parent in reverted.parents[:1]]
            comparisons[commit.sha] = own
        return comparisons

    def _note(self, commit: str, effect: Effect | None, heirs: set[int], path: str) -> None:
        if effect:
            self._touches.update(Touch(commit, effect, line, path) for line in heirs)


def _find_elsewhere(arrival: Arrival, diff: list[FileDiff], is_restoring: bool) -> dict[int, Source]:
    """Return the sources that a whole diff has for some arrived lines: in a renamed file, or among all it removed."""
    sources = {}
    others = diff
    if not is_restoring:
        others = [file for file in diff if file.path != arrival.path]
        for file in diff:
            if file.path == arrival.path and (arrival.is_merge or file.old_path != file.path):
                sources = follow_lines(file.old_path, parse_hunks(file.patch), arrival.lines).sources
    places = []
    texts = []
    for hunk, numbers in arrival.places:
        wanted = {line for line in numbers if line in arrival.lines and line not in sources}
        if wanted:
            places.append((hunk, wanted))
            texts += [hunk.added[line - hunk.new_start] for line in wanted]
    pool = Pool(_list_removals(others, texts))
    for hunk, wanted in places:
        sources |= find_moved(hunk, wanted, pool)
    return sources


def _list_removals(diff: list[FileDiff], sought: list[str]) -> list[Removal]:
    """Return the removals in the files that mention a long word of the sought lines. Most files do not."""
    words = set()
    for text in sought:
        words.update(sorted(re.findall(r"\w+", text), key=len)[-2:])
    longest = sorted(words, key=lambda word: (-len(word), word))[:MAX_SOUGHT_WORDS]
    removals = []
    for file in diff:
        if any(word.encode() in file.patch for word in longest):
            removals += [Removal(file.old_path, hunk) for hunk in parse_hunks(file.patch) if hunk.removed]
    return removals


def _merge_lines(lines: Lines, more: Lines) -> None:
    if not lines:
        lines.update(more)
        return
    for number, heirs in more.items():
        known = lines.get(number)
        # Sets are shared between versions, so none is changed in place.
        lines[number] = known | heirs if known else heirs
