"""The last step of learning: running commits through the other steps, oldest first, and writing what they return."""

from collections.abc import Callable, Collection, Mapping
from contextlib import closing
from itertools import islice
from typing import NamedTuple

from gitevolve.core.errors import EvolveError, log_error
from gitevolve.core.text import counted
from gitevolve.git.ancestry import Ancestry
from gitevolve.git.repo import Repo
from gitevolve.learn import links
from gitevolve.learn.analysed import AnalysedCommit, make_outcome_id
from gitevolve.learn.commit_lessons import distil_commit, inherit_lessons
from gitevolve.learn.commit_reader import analyse_commits
from gitevolve.learn.indexing import find_arrived, find_readable, index_commit, index_without_objects
from gitevolve.learn.new_commits import find_unlearned
from gitevolve.learn.progress import Progress, no_progress
from gitevolve.learn.relations import History
from gitevolve.memory.events.lesson_events import TombstoneEvent
from gitevolve.memory.index.changes import list_pending
from gitevolve.memory.index.rewordings import queue_rewording
from gitevolve.memory.store import Memory

# Each write is one journal commit, and holds the lock.
COMMITS_PER_WRITE = 1_000
# A batch is in memory at once, and git is asked once about all the commits that it cites.
BATCHES_PER_WRITE = 10


class Learned(NamedTuple):
    commits: list[str]
    significant: int
    lessons: int
    # Commits whose files a partial clone lacks.
    unreadable: int


def learn_graph(
    memory: Memory,
    graph: Mapping[str, list[str]],
    progress: Progress = no_progress,
    gone: Collection[str] = (),
    only: Collection[str] | None = None,
) -> Learned:
    """Learn the commits of a graph that are new to memory.

    `graph` gives each commit's parents, parents first. `gone` are commits that have just left the branches.
    With `only`, the graph's other commits are passed over.
    """
    repo = memory.repo
    chosen = graph if only is None else {sha: parents for sha, parents in graph.items() if sha in only}
    wanted = find_unlearned(repo, memory.index, chosen)
    arrived = find_arrived(memory.index, chosen)
    if arrived:
        _index_commits(memory, arrived, progress)

    ancestry = Ancestry(repo, graph)
    learned: list[str] = []
    significant: set[str] = set()
    with_lesson: set[str] = set()

    def learn_batch(batch: list[AnalysedCommit]) -> None:
        history = History(repo, memory.index, ancestry, [analysed.named_ids for analysed in batch])
        for analysed in batch:
            sha = analysed.commit.sha
            # Another process may have learned it between two of our writes.
            if memory.index.knows(sha):
                continue
            gave_lesson = _learn_commit(memory, history, analysed, gone)
            learned.append(sha)
            if analysed.classification.significant:
                significant.add(sha)
            if gave_lesson:
                with_lesson.add(sha)

    _write_in_batches(memory, wanted, progress, learn_batch)

    passed_over = set(wanted).difference(learned)
    unreadable = [sha for sha in passed_over if not memory.index.knows(sha)]
    if unreadable:
        _log_unreadable(repo, len(unreadable))
    return Learned(learned, len(significant), len(with_lesson), len(unreadable))


def index_pending(memory: Memory, progress: Progress) -> None:
    """Index the changes that came from the journal: after a sync, or into a rebuilt index."""
    keys = list_pending(memory.index)
    if not keys:
        return
    _index_commits(memory, keys, progress)
    with memory.writing():
        for key in keys:
            index_without_objects(memory.index, key)


def _learn_commit(memory: Memory, history: History, analysed: AnalysedCommit, gone: Collection[str]) -> bool:
    """Relate one commit, distil it and write its events. Return whether it gave a lesson.

    Each step's events are recorded before the next step runs, which then finds them in the index.
    """
    index = memory.index
    commit = analysed.commit

    analysed, relations = history.relate(analysed)
    if links.reverts_purged_commit(index, relations):
        # Its subject and its lines would bring the purged text back.
        memory.record(TombstoneEvent.for_purge(make_outcome_id(commit.sha)))
        return False

    equals = history.find_equals(analysed.diff_hash)
    twin = history.find_twin(commit, equals)
    if twin:
        memory.record(links.link_twin(analysed, twin, gone))
    else:
        memory.record(analysed.make_outcome(), *links.link_relanded(analysed, equals))
    index_commit(index, analysed)
    memory.record(*links.link_causes(analysed, relations), *links.link_reverted(analysed, relations))
    memory.record(*links.link_mentioned(commit, relations.mentioned))
    memory.record(*links.link_acknowledged(index, commit), *links.link_cited_rules(index, commit))

    lesson_events = distil_commit(memory.repo, index, analysed, relations)
    memory.record(*lesson_events)
    if twin:
        memory.record(*inherit_lessons(index, twin.key, commit.sha, commit.time))
    return bool(lesson_events)


def _index_commits(memory: Memory, keys: list[str], progress: Progress) -> None:
    """Read the changes that have an outcome already, as far as their objects are here."""

    def index_batch(batch: list[AnalysedCommit]) -> None:
        for analysed in batch:
            index_commit(memory.index, analysed)
            if _may_lack_events(analysed):
                queue_rewording(memory.index, analysed.commit.sha)

    _write_in_batches(memory, find_readable(memory.repo, keys), progress, index_batch)


def _may_lack_events(analysed: AnalysedCommit) -> bool:
    """Return whether a commit gives a lesson or a link that the clone which learned it may not have written."""
    kind = analysed.classification.kind
    if analysed.fix_lesson or kind == "revert":
        return True
    return kind == "fix" and bool(analysed.named_ids.mentioned)


def _write_in_batches(
    memory: Memory, shas: list[str], progress: Progress, write_batch: Callable[[list[AnalysedCommit]], None]
) -> None:
    """Read and classify commits, and hand them to `write_batch` within writes of a bounded size."""
    batch_size = COMMITS_PER_WRITE // BATCHES_PER_WRITE
    with closing(analyse_commits(memory.repo, shas)) as analysed_commits:
        for start in range(0, len(shas), COMMITS_PER_WRITE):
            with memory.writing():
                for _ in range(BATCHES_PER_WRITE):
                    batch = islice(analysed_commits, batch_size)
                    write_batch([analysed for analysed in batch if analysed])
            done = min(start + COMMITS_PER_WRITE, len(shas))
            progress(done, len(shas))


def _log_unreadable(repo: Repo, count: int) -> None:
    cause = f"could not read {counted(count, 'commit')}, most likely because this clone lacks their files"
    error = EvolveError(cause, "in a partial clone, `git evolve learn` fetches them")
    log_error(repo.state_dir, "learn", error)
