"""Distilling stored commits again: those that an earlier release learned, and those that have gained a description.

A lesson says which `edition` of the distiller worded it, and from which description. It is reworded only for a later
edition or another description, so clones on different releases never take turns. Nothing here reads the clock: two
clones with one journal write the same lines.
"""

from typing import NamedTuple

from gitevolve.core.errors import swallowing
from gitevolve.git.ancestry import Ancestry
from gitevolve.git.blob_reader import ReadLines, open_blobs
from gitevolve.git.change import Change
from gitevolve.git.commits import Commit, read_commits
from gitevolve.git.diffs import commit_changes
from gitevolve.learn.analysed import AnalysedCommit, analyse_commit
from gitevolve.learn.commit_lessons import distil_text, link_replaced, list_earlier_titles, make_lesson, make_lesson_id
from gitevolve.learn.indexing import find_readable
from gitevolve.learn.links import link_mentioned
from gitevolve.learn.mentions import find_named_ids
from gitevolve.learn.progress import Progress
from gitevolve.learn.relations import History
from gitevolve.learn.superseding import find_replaced_fixes
from gitevolve.memory.events.base import Event, next_revision, pick_latest
from gitevolve.memory.events.change_events import LinkEvent, Relation
from gitevolve.memory.events.description_event import DescriptionEvent, pick_description
from gitevolve.memory.events.lesson_events import EDITION, LessonEvent, Origin, Wording
from gitevolve.memory.index.database import Index
from gitevolve.memory.index.rewordings import drop_rewordings, list_rewordings
from gitevolve.memory.lessons import (
    FORGOTTEN,
    SUPERSEDED,
    Lesson,
    lesson_of,
    lessons_from,
    list_precedent_keys,
    revisions_of,
    with_restorations,
)
from gitevolve.memory.outcomes import Outcome, links_to, outcome_of, sort_newest_first
from gitevolve.memory.store import Memory

# Each write is one journal commit, and holds the lock.
COMMITS_PER_WRITE = 200
# What a lesson takes from its commit. If none of these changes, it needs no new revision.
TEXT_KEYS = ("title", "symptom", "cause", "remedy", "details", "paths", "symbols", "tests", "quote", "earlier")


class Task(NamedTuple):
    """A commit to distil again."""

    sha: str
    outcome: Outcome
    # None if it has given none so far.
    lesson: Lesson | None
    description: DescriptionEvent | None


def reword_queued(memory: Memory, progress: Progress) -> None:
    """Work off the queue. Safe to cut short between writes."""
    # Oldest first, since a lesson lists the titles of those that it replaces.
    shas = list(sort_newest_first(list_rewordings(memory.index)))[::-1]
    for start in range(0, len(shas), COMMITS_PER_WRITE):
        batch = shas[start : start + COMMITS_PER_WRITE]
        with memory.writing():
            _reword_batch(memory, batch)
        progress(start + len(batch), len(shas))


def _reword_batch(memory: Memory, shas: list[str]) -> None:
    repo = memory.repo
    outcomes = {}
    for sha in shas:
        outcome = outcome_of(memory.index, sha)
        if outcome:
            outcomes[outcome.key] = outcome
    tasks = []
    for outcome in outcomes.values():
        memory.record(*_reinstate_model_wording(memory.index, outcome))
        tasks += _list_tasks(memory.index, outcome)
    _link_mentions(memory, [key for key, outcome in outcomes.items() if outcome.line.kind == "fix"])

    readable = set(find_readable(repo, [task.sha for task in tasks]))
    tasks = [task for task in tasks if task.sha in readable]
    task_shas = [task.sha for task in tasks]
    commits = read_commits(repo, task_shas)
    with open_blobs(repo) as read_lines:
        for task, commit, change in zip(tasks, commits, commit_changes(repo, task_shas), strict=True):
            if change is None:
                continue
            events: list[Event] = []
            # One commit that trips the distiller must not hold up all that come after it.
            with swallowing(repo.state_dir, f"rewording {task.sha[:10]}"):
                events = _redistil(memory, task, commit, change, read_lines)
            memory.record(*events)
    # Last, since a new revision queues its commit again.
    drop_rewordings(memory.index, [*shas, *task_shas])


def _link_mentions(memory: Memory, fixes: list[str]) -> None:
    """Record the commits that these fixes name, which the release 8ac8913 did not."""
    repo = memory.repo
    commits = read_commits(repo, find_readable(repo, fixes))
    named = {commit.sha: find_named_ids(commit.message) for commit in commits}
    history = History(repo, memory.index, Ancestry(repo), named.values())
    for commit in commits:
        memory.record(*link_mentioned(commit, history.find_mentioned(commit, named[commit.sha])))


def _reinstate_model_wording(index: Index, outcome: Outcome) -> list[LessonEvent]:
    """Return a new revision of each model's wording that another clone, not knowing of it, has written over."""
    reinstated = []
    for lesson_id in sorted({event.id for event in outcome.of_type(LessonEvent)}):
        revisions = revisions_of(index, lesson_id)
        latest = pick_latest(revisions)
        worded = [event for event in revisions if event.wording != Wording.PLAIN and event.commit == latest.commit]
        if worded and latest.wording == Wording.PLAIN and latest.origin != Origin.ROLLBACK:
            lesson = with_restorations(pick_latest(worded), revisions)
            lesson.revision = next_revision(revisions)
            reinstated.append(lesson)
    return reinstated


def _list_tasks(index: Index, outcome: Outcome) -> list[Task]:
    """Return a task for each of a change's lessons that is out of date, or for the change itself if it has none."""
    description = pick_description(outcome.of_type(DescriptionEvent))
    lessons = [lesson for lesson in lessons_from(index, outcome) if lesson.event.origin != Origin.ROLLBACK]
    if not lessons and not outcome.rewound:
        return [Task(outcome.key, outcome, None, description)]

    tasks = []
    for lesson in lessons:
        is_draft = lesson.state == SUPERSEDED and lesson.event.commit != outcome.commit
        if lesson.state == FORGOTTEN or is_draft or not lesson.event.commit:
            continue
        if _is_out_of_date(index, lesson.event, description):
            tasks.append(Task(lesson.event.commit, outcome, lesson, description))
    return tasks


def _is_out_of_date(index: Index, lesson: LessonEvent, description: DescriptionEvent | None) -> bool:
    if lesson.edition != EDITION:
        return lesson.edition < EDITION
    if description is None or lesson.description == description.id:
        return False
    # A description that has not arrived here may be the later one.
    return not lesson.description or bool(index.with_id(lesson.description))


def _redistil(memory: Memory, task: Task, commit: Commit, change: Change, read_lines: ReadLines) -> list[Event]:
    """Return the events that bring one commit's lesson up to date."""
    index = memory.index
    body = task.description.body if task.description else ""
    analysed = analyse_commit(commit, change, memory.repo.config, description=body, read_lines=read_lines)
    linked = _find_linked_lessons(index, task.outcome)
    replaced = _keep_replaced(index, analysed, linked)
    links = link_replaced(commit, replaced)

    fresh = _make_fresh_lesson(memory, task, analysed, read_lines)
    if fresh and replaced:
        fresh.earlier = list_earlier_titles(replaced)
    if task.lesson is None:
        if fresh is None or index.with_id(fresh.id):
            return []
        return [fresh, *_carry_acknowledgements(index, task.outcome, fresh)]

    stored = task.lesson.event
    # A lesson with another id was drawn from a commit that has since been squashed into this one.
    if fresh is None or fresh.id != stored.id or stored.wording != Wording.PLAIN:
        fresh = _without_borrowings(index, stored, linked, keeps_titles=bool(replaced))
    if all(getattr(fresh, key) == getattr(stored, key) for key in TEXT_KEYS):
        return [*links]
    revisions = revisions_of(index, stored.id)
    fresh.revision = next_revision(revisions)
    return [with_restorations(fresh, revisions), *links]


def _make_fresh_lesson(
    memory: Memory, task: Task, analysed: AnalysedCommit, read_lines: ReadLines
) -> LessonEvent | None:
    """Return the first revision of the lesson that a commit gives today, if it gives one."""
    reverted = [link.target for link in task.outcome.links_out(Relation.REVERTS)]
    body = task.description.body if task.description else ""
    text = distil_text(memory.repo, memory.index, analysed, reverted, body, read_lines)
    if not text:
        return None
    commit = analysed.commit
    lesson_id = make_lesson_id(analysed.diff_hash, commit)
    lesson = make_lesson(lesson_id, analysed.classification.kind, text, commit.sha, commit.time)
    if task.description:
        lesson.description = task.description.id
    return lesson


def _find_linked_lessons(index: Index, outcome: Outcome) -> list[Lesson]:
    """Return the lessons of other changes that this one was recorded to supersede, rightly or not."""
    linked = []
    for lesson_id in sorted({link.target for link in outcome.links_out(Relation.SUPERSEDES)}):
        lesson = lesson_of(index, lesson_id)
        if lesson and lesson.event.commit not in outcome.events:
            linked.append(lesson)
    return linked


def _keep_replaced(index: Index, fix: AnalysedCommit, lessons: list[Lesson]) -> list[Lesson]:
    """Return those of the lessons whose lines the fix took out."""
    if not lessons:
        return []
    replaced_fixes = find_replaced_fixes(index, fix.hashed)
    kept = []
    for lesson in lessons:
        if lesson.state != FORGOTTEN and lesson.source and not replaced_fixes.isdisjoint(lesson.source.events):
            kept.append(lesson)
    return kept


def _without_borrowings(index: Index, stored: LessonEvent, linked: list[Lesson], keeps_titles: bool) -> LessonEvent:
    """Return a copy in the same words, less what the release 8ac8913 gave it from the lessons that it linked to."""
    lesson = stored.copy()
    if not stored.earlier or stored.edition:
        return lesson
    borrowed_tests = set()
    for other in linked:
        for revision in revisions_of(index, other.id):
            borrowed_tests.update(revision.tests)
    lesson.tests = [test for test in stored.tests if test not in borrowed_tests]
    if not keeps_titles:
        lesson.earlier = []
    return lesson


def _carry_acknowledgements(index: Index, outcome: Outcome, lesson: LessonEvent) -> list[LinkEvent]:
    """Return links that apply to a late lesson the acknowledgements which its change got without it."""
    acknowledgements = []
    for key in list_precedent_keys(outcome):
        acknowledgements += links_to(index, key, Relation.ACKNOWLEDGES)
    carried = []
    for acknowledgement in acknowledgements:
        link = LinkEvent.between(acknowledgement.commit, Relation.ACKNOWLEDGES, lesson.id, acknowledgement.time)
        link.how = acknowledgement.how
        carried.append(link)
    return carried
