"""Joining a rewritten commit to its successor when their diffs differ: from git's own map, the reflog, or content."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from itertools import groupby, pairwise

from gitevolve.classify.diffhash import diff_hash
from gitevolve.git.change import Change
from gitevolve.git.commits import Commit, commit_graph, find_commits, is_ancestor, read_commits
from gitevolve.git.diffs import commit_changes, tree_change
from gitevolve.learn.lessons import inherit_lessons
from gitevolve.learn.tips import Tips
from gitevolve.learn.trace import trace
from gitevolve.memory.events import link_event
from gitevolve.memory.lines import names_of, sightings
from gitevolve.memory.store import Memory

REFLOG_DEPTH = 50
# Only the newest commits of a visit are searched for squashes, and only against the likeliest branches.
MAX_SQUASHES = 200
MAX_CANDIDATES = 4
MAX_SQUASHED = 250
SAME_CONTENT = 0.8


def follow_rewrites(
    memory: Memory, reported: list[tuple[str, str]], gained: list[str], left: Collection[str], tips: Tips
) -> None:
    """`gained` and `left` are the commits that have joined and left the branches since the last visit."""
    index, repo = memory.index, memory.repo
    pairs = reported + (_amends(memory) if left else [])
    pairs = [(old, new) for old, new in dict.fromkeys(pairs) if old != new and index.knows(old) and index.knows(new)]
    mapped = {sha for pair in pairs for sha in pair}
    arrivals = read_commits(repo, [sha for sha in gained if sha not in mapped and index.knows(sha)][-MAX_SQUASHES:])
    departures = read_commits(repo, [sha for sha in sorted(left) if sha not in mapped and index.knows(sha)])
    sources = defaultdict(list)
    for old, new in [*pairs, *_squashes(memory, arrivals, departures, tips), *_same_authorship(arrivals, departures)]:
        sources[new].append(old)
    for new, olds in sources.items():
        _join(memory, list(dict.fromkeys(olds)), new)


def _join(memory: Memory, olds: list[str], new: str) -> None:
    when = memory.index.value("SELECT time FROM changes WHERE key = ?", new)
    for old in olds:
        link = link_event("rewrites", new, old, when)
        if not memory.index.with_id(link["id"]):
            memory.record(link)
    for old in olds:
        inherit_lessons(memory, old, new, when, squashed=len(olds) > 1)


def _amends(memory: Memory) -> list[tuple[str, str]]:
    """The pre-commit framework passes no map to post-rewrite, but the reflog has each amend."""
    listed = memory.repo.ask("log", "-g", f"-n{REFLOG_DEPTH}", "--no-show-signature", "--format=%H %gs", "HEAD", "--")
    entries = [line.partition(" ") for line in (listed or "").split("\n")][::-1]
    steps = pairwise(entries)
    return [(old, new) for (old, _, _), (new, _, action) in steps if action.startswith("commit (amend)")]


def _same_authorship(arrivals: list[Commit], departures: list[Commit]) -> Iterator[tuple[str, str]]:
    """A rebase that changed a commit's lines still keeps its subject and the time at which it was written."""
    successors = {(commit.author_time, commit.subject): commit.sha for commit in arrivals}
    for old in departures:
        if new := successors.get((old.author_time, old.subject)):
            yield old.sha, new


def _squashes(
    memory: Memory, arrivals: list[Commit], departures: list[Commit], tips: Tips
) -> Iterator[tuple[str, str]]:
    """A commit whose lines are those of a whole run of commits elsewhere, whoever made it and however."""
    repo = memory.repo
    arrivals = [commit for commit in arrivals if commit.parents]
    if not arrivals:
        return
    ends = {*tips.values(), *(commit.sha for commit in departures)}
    for commit, change in zip(arrivals, commit_changes(repo, [commit.sha for commit in arrivals]), strict=True):
        for end in _run_ends(memory, commit, change, ends) if change else []:
            run = commit_graph(repo, [end], commit.parents)
            if change and 1 < len(run) <= MAX_SQUASHED and commit.sha not in run and _same_lines(memory, change, run):
                yield from ((old, commit.sha) for old in run if memory.index.knows(old))
                break


def _run_ends(memory: Memory, commit: Commit, change: Change, ends: set[str]) -> list[str]:
    """Where a squashed run may end: at a commit elsewhere that shares lines with this one, or at its branch's tip."""
    index, repo, wanted = memory.index, memory.repo, _lines(memory, change)
    shared, order = defaultdict(set), {}
    for path, group in groupby(sorted(wanted), key=lambda item: item[0]):
        lines = [line for _, line, _ in group]
        for one in sightings(index, names_of(index, path), lines, until=2**40):
            if one.key != commit.sha and (path, one.fingerprint, one.added) in wanted:
                shared[one.key].add((path, one.fingerprint, one.added))
                order[one.key] = one.n
    if len(set().union(*shared.values())) < SAME_CONTENT * len(wanted):
        return []
    newest = find_commits(repo, sorted(shared, key=order.__getitem__, reverse=True)[:MAX_CANDIDATES])
    elsewhere = [sha for sha in newest if not is_ancestor(repo, sha, commit.sha)]
    if not elsewhere:
        return []
    # The run may close with commits that have no lines to share, such as documentation.
    later = commit_graph(repo, ends, [elsewhere[0], commit.sha])
    beyond = Counter({elsewhere[0]: 1})
    for sha, parents in later.items():
        if depth := max((beyond[parent] for parent in parents), default=0):
            beyond[sha] = depth + 1
    return [*[sha for sha in beyond if sha in ends][:MAX_CANDIDATES], *elsewhere]


def _same_lines(memory: Memory, change: Change, run: dict[str, list[str]]) -> bool:
    end, outside = next(reversed(run)), [parent for parents in run.values() for parent in parents if parent not in run]
    whole = tree_change(memory.repo, outside[-1] if outside else None, end)
    ours, theirs = _lines(memory, change), _lines(memory, whole)
    return diff_hash(whole) == diff_hash(change) or len(ours & theirs) >= SAME_CONTENT * len(ours | theirs) > 0


def _lines(memory: Memory, change: Change) -> set[tuple[str, int, bool]]:
    traced = trace(change, memory.repo.config)
    sides = (
        (s.path, lines, added)
        for s in traced.product + traced.tests + traced.docs
        for added, lines in enumerate(s[1:3])
    )
    return {(path, line, bool(added)) for path, lines, added in sides for line in lines}
