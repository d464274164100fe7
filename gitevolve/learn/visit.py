"""One visit: learn what the branches gained, follow what was rewritten, and mark what was left behind."""

from collections.abc import Iterable

from gitevolve.core.disk import create_file, remove_file
from gitevolve.git.commits import (
    commit_graph,
    find_commits,
    head_commit,
    newest_graph,
    reachable,
    read_commits,
    resolve_commits,
)
from gitevolve.git.objects import fetch_missing_blobs
from gitevolve.git.refs import read_refs
from gitevolve.learn.catch_up import Progress, no_progress
from gitevolve.learn.filtered import carry_purges, note_followed, read_filtered
from gitevolve.learn.pipeline import Learned, learn_graph, unlearned
from gitevolve.learn.queue import queue_commit, queued_files, read_queue
from gitevolve.learn.rewrites import follow_rewrites
from gitevolve.learn.scan import scan_pending
from gitevolve.learn.tips import Tips, default_branch_tip, local, present_tips, save_tips, visited_tips
from gitevolve.memory.events.legacy import content_id, new_event
from gitevolve.memory.events.legacy_evidence import next_revision
from gitevolve.memory.outcomes import is_rewound
from gitevolve.memory.store import Memory, has_memory

# How much history `install` learns, and a first wake-up in its place.
FIRST_COMMITS = 1000
# Is there while a first wake-up has not learned all of that.
FIRST_HISTORY_MARK = "learning-history"


def visit(memory: Memory, progress: Progress) -> None:
    """Safe to cut short anywhere: the queue and the tips move on only when all is stored."""
    repo = memory.repo
    visited = visited_tips(repo)
    if visited is None:
        _learn_first_history(memory, progress)
    tips = present_tips(repo, visited)
    before = tips if visited is None else visited
    # If this visit is cut short and a branch is then reset, the next must still know what it left behind.
    for sha in local(tips) - local(before):
        queue_commit(repo.state_dir, sha)
    pending = read_queue(repo.state_dir)
    # Again, since a commit that was queued just now must not look as if it had left its branch.
    tips = present_tips(repo, visited)
    filtered = read_filtered(memory, tips)
    queued = list(find_commits(repo, [*pending.commits, *filtered.successors.values()]).values())
    graph = _own_branch_last(memory, {*local(tips) - local(before), *queued}, local(before))
    if passed := [sha for sha in queued if sha not in graph]:
        graph = _with_parents(memory, passed) | graph
    left = _left_behind(memory, [*set(before.values()) - set(tips.values()), *queued], tips) | filtered.left
    carry_purges(memory, filtered.successors, graph, left)
    # Listing the replaced commits spares asking git about the ancestry of each.
    graph = {sha: [] for sha in sorted(filtered.left) if memory.index.knows(sha)} | graph

    scan_pending(memory, progress)
    learned = learn_graph(memory, graph, progress, left)
    with memory.writing():
        gained = [sha for sha in graph if sha not in left]
        _mark(memory, left, rewound=True)
        _mark(memory, set(gained) - set(learned.commits), rewound=False)
        follow_rewrites(memory, [*pending.rewrites, *filtered.successors.items()], gained, left, tips)
        _note_merged(memory, tips)
    note_followed(repo)
    save_tips(repo, tips)
    for path in pending.files:
        remove_file(path)


def backfill(memory: Memory, revision: str, count: int | None, progress: Progress = no_progress) -> Learned:
    """Learn the newest `count` commits of a revision or range, or all of them."""
    repo = memory.repo
    if ".." in revision:
        graph = _with_parents(memory, resolve_commits(repo, [revision])[-count if count else 0 :])
    else:
        (tip,) = resolve_commits(repo, [revision])
        graph = newest_graph(repo, tip, count) if count else commit_graph(repo, [tip])
    fetch_missing_blobs(repo, unlearned(memory, graph))
    learned = learn_graph(memory, graph, progress)
    with memory.writing():
        _note_merged(memory, present_tips(repo, None))
    return learned


def _learn_first_history(memory: Memory, progress: Progress) -> None:
    """Learn what `install` would have, if a hook has woken us in a repository with no memory.

    That happens under a hook manager. `install` counts as a visit, so this never overrules its --no-learn.
    """
    repo = memory.repo
    mark = repo.state_dir / FIRST_HISTORY_MARK
    if queued_files(repo.state_dir) and not has_memory(repo):
        create_file(mark)
    if not mark.exists():
        return
    head = head_commit(repo)
    if head:
        # Not `backfill`, which fetches what a partial clone lacks: a hook stays off the network.
        learn_graph(memory, newest_graph(repo, head, FIRST_COMMITS), progress)
    remove_file(mark)


def _own_branch_last(memory: Memory, tips: set[str], known: set[str]) -> dict[str, list[str]]:
    """Of two equal commits made in one second, the one learned last is current: that should be the user's own."""
    graph = commit_graph(memory.repo, tips, known)
    if len(tips) < 2 or (head := head_commit(memory.repo)) not in graph:
        return graph
    own = commit_graph(memory.repo, [str(head)], known)
    # Those that build on HEAD have to stay after it.
    ahead = {head}
    for sha, parents in graph.items():
        if not ahead.isdisjoint(parents):
            ahead.add(sha)
    aside = [sha for sha in graph if sha not in own and sha not in ahead]
    return commit_graph(memory.repo, aside, known) | graph


def _with_parents(memory: Memory, shas: list[str]) -> dict[str, list[str]]:
    return {commit.sha: list(commit.parents) for commit in read_commits(memory.repo, shas)}


def _left_behind(memory: Memory, old_tips: list[str], tips: Tips) -> set[str]:
    """Commits that no branch, tag or worktree reaches any more."""
    moved = set(old_tips) - set(tips.values())
    if not moved or not (left := commit_graph(memory.repo, moved, set(tips.values()))):
        return set()
    return left.keys() - reachable(memory.repo, left, read_refs(memory.repo, "refs/tags").values())


def _mark(memory: Memory, shas: Iterable[str], rewound: bool) -> None:
    for sha in sorted(filter(memory.index.knows, shas)):
        marks = [event for event in memory.index.about(sha) if event["type"] == "rewound"]
        if is_rewound(marks) != rewound:
            revision = next_revision(marks)
            mark_id = content_id("rewound", sha, revision)
            memory.record(new_event("rewound", mark_id, commit=sha, rewound=rewound, revision=revision))


def _note_merged(memory: Memory, tips: Tips) -> None:
    """Any clone can read this off its own refs, so it lives in the index and costs the journal nothing."""
    if tip := default_branch_tip(tips):
        waiting = memory.index.column("SELECT key FROM changes WHERE merged = 0")
        merged = [(sha,) for sha in reachable(memory.repo, waiting, [tip])]
        memory.index.database.executemany("UPDATE changes SET merged = 1 WHERE key = ?", merged)
