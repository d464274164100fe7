"""Joining a rewritten commit to its successor when their diffs differ: from git's own map, the reflog, or content."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import groupby, pairwise

from gitevolve.classify.diffhash import diff_hash
from gitevolve.git.change import Change
from gitevolve.git.commits import Commit, commit_graph, find_commits, is_ancestor, read_commits
from gitevolve.git.diffs import commit_changes, tree_change
from gitevolve.learn.lesson_writing import inherit_lessons
from gitevolve.learn.tips import Tips
from gitevolve.learn.trace import trace
from gitevolve.memory.events.legacy import link_event
from gitevolve.memory.index.lines import find_sightings, names_of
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
    arrivals = read_commits(repo, [sha for sha in gained if sha not in mapped and index.knows(sha)])
    # git filter-repo prunes the commits that it replaces.
    unmapped = find_commits(repo, [sha for sha in sorted(left) if sha not in mapped and index.knows(sha)])
    departures = read_commits(repo, list(unmapped))
    squashes = _squashes(memory, arrivals[-MAX_SQUASHES:], departures, tips)
    sources = defaultdict(list)
    for old, new in [*pairs, *squashes, *_same_authorship(arrivals, departures)]:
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
    shas, ends = [commit.sha for commit in arrivals], {*tips.values(), *(commit.sha for commit in departures)}
    for commit, change in zip(arrivals, commit_changes(memory.repo, shas), strict=True):
        if change and commit.parents and (sharers := _sharers(memory, commit, change)):
            runs = (
                commit_graph(memory.repo, [end], commit.parents) for end in _run_ends(memory, commit, sharers, ends)
            )
            squashed = next(
                (run for run in runs if commit.sha not in run and _is_squash(memory, change, run, sharers)), {}
            )
            yield from ((old, commit.sha) for old in squashed if memory.index.knows(old))


def _sharers(memory: Memory, commit: Commit, change: Change) -> list[str]:
    """Other commits with lines of this one, newest first; none unless together they have most of them."""
    index, wanted = memory.index, _lines(memory, change)
    covered, order = set(), {}
    for path, group in groupby(sorted(wanted), key=lambda item: item[0]):
        for one in find_sightings(index, names_of(index, path), [line for _, line, _ in group], until=2**40):
            if one.key != commit.sha and (line := (path, one.fingerprint, bool(one.added))) in wanted:
                covered.add(line)
                order[one.key] = one.number
    return sorted(order, key=order.__getitem__, reverse=True) if len(covered) >= SAME_CONTENT * len(wanted) else []


def _run_ends(memory: Memory, commit: Commit, sharers: list[str], ends: set[str]) -> list[str]:
    """Where a squashed run may end: at a commit elsewhere that shares lines with this one, or at its branch's tip."""
    repo = memory.repo
    elsewhere = [sha for sha in find_commits(repo, sharers[:MAX_CANDIDATES]) if not is_ancestor(repo, sha, commit.sha)]
    if not elsewhere:
        return []
    # The run may close with commits that have no lines to share, such as one that adds an image.
    onward = elsewhere[:1]
    for sha, parents in commit_graph(repo, ends, [elsewhere[0], commit.sha]).items():
        if len(onward) <= MAX_SQUASHED and not set(parents).isdisjoint(onward):
            onward.append(sha)
    return list(dict.fromkeys([*[sha for sha in onward if sha in ends][:MAX_CANDIDATES], *elsewhere]))


def _is_squash(memory: Memory, change: Change, run: dict[str, list[str]], sharers: list[str]) -> bool:
    if not 1 < len(run) <= MAX_SQUASHED:
        return False
    query = "SELECT changes.key, diff_hash, size FROM json_each(?) CROSS JOIN changes ON changes.key = value"
    members, own_hash = memory.index.execute(query, (json.dumps(list(run)),)).fetchall(), diff_hash(change)
    if any(member_hash == own_hash for _, member_hash, _ in members):
        # A cherry-pick of one of them.
        return False
    outside = [parent for parents in run.values() for parent in parents if parent not in run]
    whole = tree_change(memory.repo, outside[-1] if outside else None, next(reversed(run)))
    if diff_hash(whole) == own_hash:
        return True
    # Conflicts were resolved, or the base had moved: then every commit must have left some of its lines.
    ours, theirs = _lines(memory, change), _lines(memory, whole)
    is_all_there = all(key in sharers for key, _, size in members if size) and set(whole.paths) <= set(change.paths)
    return is_all_there and len(ours & theirs) >= SAME_CONTENT * len(ours | theirs) > 0


def _lines(memory: Memory, change: Change) -> set[tuple[str, int, bool]]:
    traced = trace(change, memory.repo.config)
    sides = (
        (s.path, lines, added)
        for s in traced.product + traced.tests + traced.docs
        for added, lines in enumerate(s[1:3])
    )
    return {(path, line, bool(added)) for path, lines, added in sides for line in lines}
