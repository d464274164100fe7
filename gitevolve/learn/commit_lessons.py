"""The events of a commit's lesson: distilled from a fix or a revert, or carried through a rewrite."""

from gitevolve.git.blob_reader import ReadLines, open_blobs
from gitevolve.git.commits import Commit, find_commits, read_commits
from gitevolve.git.repo import Repo
from gitevolve.learn.analysed import AnalysedCommit
from gitevolve.learn.distil.lesson import LessonText, distil_revert
from gitevolve.learn.relations import Relations
from gitevolve.learn.superseding import find_replaced_fixes
from gitevolve.memory.events.base import (
    Event,
    content_id,
    format_time,
    limit_paths,
    next_revision,
    of_type,
    pick_latest,
)
from gitevolve.memory.events.change_events import How, LinkEvent, Relation
from gitevolve.memory.events.lesson_events import EDITION, LessonEvent, Origin, TombstoneEvent, Wording
from gitevolve.memory.index.database import Index
from gitevolve.memory.lessons import (
    ACTIVE,
    FORGOTTEN,
    SUPERSEDED,
    Lesson,
    lessons_from,
    revisions_of,
    with_restorations,
)
from gitevolve.memory.outcomes import outcome_of

MAX_EARLIER_TITLES = 20


def make_lesson_id(diff_hash: str | None, commit: Commit) -> str:
    """Return the id of a commit's lesson.

    Amend, rebase and cherry-pick keep both of its parts, so it is stable and the same in every clone.
    """
    return content_id("lesson", diff_hash, commit.author_time)


def make_lesson(lesson_id: str, origin: str, text: LessonText, commit: str | None, when: int | None) -> LessonEvent:
    """Return the first revision of a lesson with these words."""
    lesson = LessonEvent.titled(lesson_id, origin, text.title, when)
    lesson.commit = commit
    lesson.symptom = text.symptom
    lesson.cause = text.cause
    lesson.remedy = text.remedy
    lesson.paths = limit_paths(text.paths)
    lesson.symbols = text.symbols
    lesson.tests = text.tests
    lesson.quote = text.quote
    if text.details:
        lesson.details = text.details
    lesson.edition = EDITION
    return lesson


def distil_commit(repo: Repo, index: Index, analysed: AnalysedCommit, relations: Relations) -> list[Event]:
    """Return a commit's lesson and its links to the lessons that it replaces. Most commits give nothing."""
    text = analysed.fix_lesson
    if analysed.classification.kind == "revert":
        with open_blobs(repo) as read_lines:
            text = distil_text(repo, index, analysed, relations.reverted, "", read_lines)
    if not text:
        return []
    commit = analysed.commit
    lesson_id = make_lesson_id(analysed.diff_hash, commit)
    lesson = make_lesson(lesson_id, analysed.classification.kind, text, commit.sha, commit.time)
    lesson = _continue_revisions(repo, index, lesson, commit)

    replaced = []
    if relations.fixed_before and relations.fixed_before in find_replaced_fixes(index, analysed.hashed):
        for earlier in _find_lessons(index, relations.fixed_before):
            if earlier.state == ACTIVE and earlier.id != lesson_id:
                replaced.append(earlier)
    if replaced:
        lesson.earlier = list_earlier_titles(replaced)
    return [lesson, *link_replaced(commit, replaced)]


def list_earlier_titles(replaced: list[Lesson]) -> list[str]:
    """Return the titles of some lessons, and of those that they replaced in their turn."""
    titles = []
    for earlier in replaced:
        titles.append(earlier.title)
        titles += earlier.event.earlier
    return titles[:MAX_EARLIER_TITLES]


def link_replaced(commit: Commit, replaced: list[Lesson]) -> list[LinkEvent]:
    """Return the links by which a fix supersedes the lessons whose lines it took out."""
    links = []
    for earlier in replaced:
        link = LinkEvent.between(commit.sha, Relation.SUPERSEDES, earlier.id, commit.time)
        link.how = How.REPLACED
        links.append(link)
    return links


def inherit_lessons(index: Index, original: str, successor: str, when: int, is_squash: bool = False) -> list[Event]:
    """Return the events that carry a rewritten commit's lessons over to its successor.

    The successor's own lesson replaces them. Where it has none, or in a squash, they move.
    """
    own_lessons = of_type(index.about(successor), LessonEvent)
    own = own_lessons[0] if own_lessons else None
    events: list[Event] = []
    for lesson in _find_lessons(index, original):
        if lesson.state == SUPERSEDED or lesson.event.commit == successor or lesson.event.origin == Origin.ROLLBACK:
            continue
        if own and (not is_squash or own.title == lesson.title):
            events.append(LinkEvent.between(successor, Relation.SUPERSEDES, lesson.id, when))
            if lesson.state == FORGOTTEN:
                events.append(TombstoneEvent.for_lesson(own))
        else:
            events.append(_move_lesson(lesson.event, successor, lesson.event.revision + 1, when))
    return events


def read_commit_if_present(repo: Repo, sha: str | None) -> Commit | None:
    present = find_commits(repo, [sha or ""])
    commits = read_commits(repo, list(present.values()))
    return commits[0] if commits else None


def distil_text(
    repo: Repo, index: Index, analysed: AnalysedCommit, reverted: list[str], description: str, read_lines: ReadLines
) -> LessonText | None:
    """Return the words of a commit's lesson. A fix has them already; a revert needs to know what it `reverted`."""
    classification = analysed.classification
    if not classification.significant:
        return None
    if classification.kind == "fix":
        return analysed.fix_lesson
    if classification.kind != "revert":
        return None

    reverted_subject = ""
    if reverted:
        sha = reverted[0]
        outcome = outcome_of(index, sha)
        if outcome is None:
            unlearned = read_commit_if_present(repo, sha)
            reverted_subject = unlearned.subject if unlearned else ""
        elif outcome.line.kind == "revert":
            # Reverting a revert lands the first change again; it teaches nothing of its own.
            return None
        else:
            reverted_subject = outcome.note_on(sha)
    return distil_revert(
        analysed.commit.message, analysed.change, repo.config, reverted_subject, description, read_lines
    )


def _continue_revisions(repo: Repo, index: Index, lesson: LessonEvent, commit: Commit) -> LessonEvent:
    """Return a fresh lesson as the next revision of the one that an earlier copy of its commit gave, if any did."""
    revisions = revisions_of(index, lesson.id)
    if not revisions:
        return lesson
    latest = pick_latest(revisions)
    # A model's wording is kept for as long as the message that it was drawn from.
    if latest.wording != Wording.PLAIN and _keeps_message(repo, latest, commit):
        return _move_lesson(latest, commit.sha, next_revision(revisions), commit.time)

    lesson.revision = next_revision(revisions)
    return with_restorations(lesson, revisions)


def _keeps_message(repo: Repo, lesson: LessonEvent, commit: Commit) -> bool:
    """Return whether a commit at most adds to the message of the lesson's commit, as far as can be told."""
    earlier = read_commit_if_present(repo, lesson.commit)
    return earlier is None or commit.message.startswith(earlier.message)


def _move_lesson(lesson: LessonEvent, sha: str, revision: int, when: int) -> LessonEvent:
    moved = lesson.copy()
    moved.commit = sha
    moved.revision = revision
    moved.timestamp = format_time(when)
    return moved


def _find_lessons(index: Index, key: str | None) -> list[Lesson]:
    if not key:
        return []
    outcome = outcome_of(index, key)
    return lessons_from(index, outcome) if outcome else []
