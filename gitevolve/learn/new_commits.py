"""The first step of learning: finding the commits that the branches have gained and lost."""

from collections.abc import Mapping
from typing import NamedTuple

from gitevolve.git.commits import (
    commit_graph,
    find_commits,
    head_commit,
    newest_graph,
    reachable,
    read_commits,
    resolve_commits,
    shallow_boundary,
)
from gitevolve.git.refs import read_refs
from gitevolve.git.repo import Repo
from gitevolve.learn.analysed import make_outcome_id
from gitevolve.learn.filtered import Filtered, read_filtered
from gitevolve.learn.queue import Pending, queue_commit, read_queue
from gitevolve.learn.tips import Tips, default_branch_tip, read_present_tips, select_local_commits
from gitevolve.memory.index.changes import list_unmerged
from gitevolve.memory.index.database import Index
from gitevolve.memory.index.journal_rows import is_purged

# Each commit's parents. Parents come before their children.
Graph = dict[str, list[str]]


class Movement(NamedTuple):
    """What the branches have done since the last visit."""

    # The commits to learn, including those that have come and gone again.
    graph: Graph
    # The commits that no branch, tag or worktree reaches any more.
    left: set[str]
    tips: Tips
    queue: Pending
    filtered: Filtered


def find_movement(repo: Repo, index: Index, visited: Tips | None) -> Movement:
    """Compare the branches with where they stood, taking in the hooks' queue and any rewrite of the whole history."""
    tips = read_present_tips(repo, visited)
    old_tips = tips if visited is None else visited
    known = select_local_commits(old_tips)
    # If this visit is cut short and a branch is then reset, the next must still know what it left behind.
    for sha in select_local_commits(tips) - known:
        queue_commit(repo.state_dir, sha)
    queue = read_queue(repo.state_dir)
    # Again, since a commit that was queued just now must not look as if it had left its branch.
    tips = read_present_tips(repo, visited)

    filtered = read_filtered(repo, index, tips)
    reported = find_commits(repo, [*queue.commits, *filtered.successors.values()])
    queued = list(reported.values())
    new_tips = select_local_commits(tips) - known
    graph = _read_graph_with_own_branch_last(repo, {*new_tips, *queued}, known)
    below_old_tips = [sha for sha in queued if sha not in graph]
    if below_old_tips:
        graph = read_parents(repo, below_old_tips) | graph
    # Listing the replaced commits spares asking git about the ancestry of each.
    replaced: Graph = {sha: [] for sha in sorted(filtered.left) if index.knows(sha)}

    left = _find_left_behind(repo, {*old_tips.values(), *queued}, tips)
    return Movement(replaced | graph, left | filtered.left, tips, queue, filtered)


def read_history(repo: Repo, revision: str, count: int | None) -> Graph:
    """Return the newest `count` commits of a revision or range, or all of them."""
    shas = resolve_commits(repo, [revision])
    if ".." in revision:
        if count:
            shas = shas[-count:]
        return read_parents(repo, shas)
    (tip,) = shas
    if count:
        return newest_graph(repo, tip, count)
    return commit_graph(repo, [tip])


def read_parents(repo: Repo, shas: list[str]) -> Graph:
    return {commit.sha: list(commit.parents) for commit in read_commits(repo, shas)}


def find_unlearned(repo: Repo, index: Index, graph: Mapping[str, list[str]]) -> list[str]:
    """Return the commits of a graph that should have an outcome and have none."""
    boundary = shallow_boundary(repo)
    unlearned = []
    for sha, parents in graph.items():
        # A merge has no change of its own, and at a shallow clone's edge the change cannot be seen.
        if len(parents) > 1 or sha in boundary:
            continue
        if index.knows(sha) or is_purged(index, make_outcome_id(sha)):
            continue
        unlearned.append(sha)
    return unlearned


def find_newly_merged(repo: Repo, index: Index, tips: Tips) -> set[str]:
    """Return the learned commits that the remote's default branch now reaches for the first time."""
    tip = default_branch_tip(tips)
    if not tip:
        return set()
    return set(reachable(repo, list_unmerged(index), [tip]))


def _read_graph_with_own_branch_last(repo: Repo, tips: set[str], known: set[str]) -> Graph:
    """Return the commits between `known` and `tips`, with those of other branches before HEAD's.

    Of two equal commits made in one second, the one learned last is current: that should be the user's own.
    """
    graph = commit_graph(repo, tips, known)
    if len(tips) < 2:
        return graph
    head = head_commit(repo)
    if head is None or head not in graph:
        return graph

    own = commit_graph(repo, [head], known)
    # Those that build on HEAD have to stay after it.
    ahead = {head}
    for sha, parents in graph.items():
        if not ahead.isdisjoint(parents):
            ahead.add(sha)
    aside = [sha for sha in graph if sha not in own and sha not in ahead]
    return commit_graph(repo, aside, known) | graph


def _find_left_behind(repo: Repo, old_tips: set[str], tips: Tips) -> set[str]:
    """Return the commits below the old tips that no branch, tag or worktree reaches any more."""
    present = set(tips.values())
    moved = old_tips - present
    if not moved:
        return set()
    left = commit_graph(repo, moved, present)
    if not left:
        return set()
    tags = read_refs(repo, "refs/tags")
    return left.keys() - reachable(repo, left, tags.values())
