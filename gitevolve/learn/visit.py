"""One visit: learn what the branches gained, follow what was rewritten, and mark what was left behind."""

from gitevolve.core.disk import create_file, remove_file
from gitevolve.git.commits import head_commit, newest_graph
from gitevolve.git.objects import fetch_missing_blobs
from gitevolve.learn.catch_up import reword_pending
from gitevolve.learn.commit_lessons import inherit_lessons
from gitevolve.learn.filtered import carry_purges, note_followed
from gitevolve.learn.new_commits import Movement, find_movement, find_newly_merged, find_unlearned, read_history
from gitevolve.learn.pipeline import Learned, index_pending, learn_graph
from gitevolve.learn.progress import Progress, no_progress
from gitevolve.learn.queue import list_queued_files
from gitevolve.learn.rewrites import find_rewrites, link_rewrite, make_rewound_marks
from gitevolve.learn.tips import Tips, read_present_tips, read_visited_tips, save_tips
from gitevolve.memory.index.changes import mark_merged
from gitevolve.memory.store import Memory, has_memory

# How much history `install` learns, and a first wake-up in its place.
FIRST_COMMITS = 1000
# Is there while a first wake-up has not learned all of that.
FIRST_HISTORY_MARK = "learning-history"


def visit(memory: Memory, progress: Progress) -> None:
    """Bring memory up to the branches.

    Safe to cut short anywhere: the queue and the tips move on only when all is stored.
    """
    repo = memory.repo
    visited = read_visited_tips(repo)
    if visited is None:
        _learn_first_history(memory, progress)

    movement = find_movement(repo, memory.index, visited)
    purges = carry_purges(repo, memory.index, movement.filtered.successors, movement.graph, movement.left)
    memory.record(*purges)
    index_pending(memory, progress)
    learned = learn_graph(memory, movement.graph, progress, movement.left)
    with memory.writing():
        _record_rewrites(memory, movement, learned)
        _note_merged(memory, movement.tips)

    note_followed(repo)
    save_tips(repo, movement.tips)
    for path in movement.queue.files:
        remove_file(path)


def backfill(memory: Memory, revision: str, count: int | None, progress: Progress = no_progress) -> Learned:
    """Learn the newest `count` commits of a revision or range, or all of them."""
    repo = memory.repo
    graph = read_history(repo, revision, count)
    fetch_missing_blobs(repo, find_unlearned(repo, memory.index, graph))
    learned = learn_graph(memory, graph, progress)
    with memory.writing():
        _note_merged(memory, read_present_tips(repo, None))
    # A description may have been waiting for its commit.
    reword_pending(memory, progress)
    return learned


def _learn_first_history(memory: Memory, progress: Progress) -> None:
    """Learn what `install` would have, if a hook has woken us in a repository with no memory.

    That happens under a hook manager. `install` counts as a visit, so this never overrules its --no-learn.
    """
    repo = memory.repo
    mark = repo.state_dir / FIRST_HISTORY_MARK
    if list_queued_files(repo.state_dir) and not has_memory(repo):
        create_file(mark)
    if not mark.exists():
        return
    head = head_commit(repo)
    if head:
        # Not `backfill`, which fetches what a partial clone lacks: a hook stays off the network.
        learn_graph(memory, newest_graph(repo, head, FIRST_COMMITS), progress)
    remove_file(mark)


def _record_rewrites(memory: Memory, movement: Movement, learned: Learned) -> None:
    """Mark the commits that left the branches or came back, and join each rewritten commit to its successor."""
    index = memory.index
    gained = [sha for sha in movement.graph if sha not in movement.left]
    returned = set(gained) - set(learned.commits)
    memory.record(*make_rewound_marks(index, movement.left, rewound=True))
    memory.record(*make_rewound_marks(index, returned, rewound=False))

    reported = [*movement.queue.rewrites, *movement.filtered.successors.items()]
    for rewrite in find_rewrites(memory.repo, index, reported, gained, movement.left, movement.tips):
        memory.record(*link_rewrite(index, rewrite))
        is_squash = len(rewrite.originals) > 1
        for original in rewrite.originals:
            memory.record(*inherit_lessons(index, original, rewrite.successor, rewrite.time, is_squash))


def _note_merged(memory: Memory, tips: Tips) -> None:
    # Any clone can read this off its own refs, so it lives in the index and costs the journal nothing.
    mark_merged(memory.index, find_newly_merged(memory.repo, memory.index, tips))
