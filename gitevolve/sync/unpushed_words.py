"""Words that a lesson on a pushed commit has kept from commits that were never pushed."""

import re
from collections.abc import Callable

from gitevolve.git.commits import find_commits, read_commits
from gitevolve.git.diffs import commit_changes
from gitevolve.git.repo import Repo
from gitevolve.memory.events.change_events import Relation
from gitevolve.memory.events.lesson_events import LessonEvent
from gitevolve.memory.index.database import Index
from gitevolve.memory.lessons import revisions_of
from gitevolve.memory.outcomes import outcome_of


def find_drafts(index: Index, lesson: LessonEvent) -> set[str]:
    """Return the commits on which the lesson read the same before a rewrite brought it to its own."""
    revisions = revisions_of(index, lesson.id)
    # There may be several, since a model may have reworded it.
    own_texts = {_join_text(revision) for revision in revisions if revision.commit == lesson.commit}
    drafts = set()
    for earlier in revisions:
        if not earlier.commit or earlier.commit == lesson.commit:
            continue
        if earlier.revision < lesson.revision and _join_text(earlier) in own_texts:
            drafts.add(earlier.commit)
    return drafts


def quotes_draft(
    repo: Repo, remote_index: Index, index: Index, lesson: LessonEvent, is_public: Callable[[str], bool]
) -> bool:
    """Return whether a lesson has a word that an amend or a squash took out of a message or a diff before the push."""
    drafts = find_drafts(index, lesson)
    private_drafts = {commit for commit in drafts if not is_public(commit)}
    if not private_drafts:
        return False
    text = _join_text(lesson)
    if text in map(_join_text, revisions_of(remote_index, lesson.id)):
        return False

    words = _split_words(text)
    suspects: set[str] = set()
    for commit in private_drafts:
        # Of a draft that git has pruned, any word may have been its own.
        draft_words = _read_words_of_commit(repo, commit) or words
        suspects |= words & draft_words
    for commit in {lesson.change_key, *drafts} - private_drafts:
        suspects -= _read_words_of_commit(repo, commit)
    return bool(suspects)


def without_private_titles(remote_index: Index, index: Index, lesson: LessonEvent) -> LessonEvent:
    """Return the lesson with only those of its `earlier` titles that the remote has."""
    if not lesson.earlier:
        return lesson
    outcome = outcome_of(index, lesson.change_key)
    if not outcome:
        return lesson
    superseded = [link.target for link in outcome.links_out(Relation.SUPERSEDES)]
    public_titles = set()
    for lesson_id in {lesson.id, *superseded}:
        for revision in revisions_of(remote_index, lesson_id):
            public_titles.add(revision.title)
            public_titles.update(revision.earlier)
    copy = lesson.copy()
    copy.earlier = [title for title in lesson.earlier if title in public_titles]
    return copy


def _join_text(lesson: LessonEvent) -> str:
    """Return all that a lesson has taken from its commit."""
    prose = [lesson.title, lesson.symptom, lesson.cause, lesson.remedy, lesson.details]
    code = [*lesson.quote, *lesson.paths, *lesson.symbols, *lesson.tests]
    return "\n".join(prose + code)


def _split_words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def _read_words_of_commit(repo: Repo, commit: str) -> set[str]:
    """Return the words of a commit's message and diff; none if it cannot be read here."""
    if not find_commits(repo, [commit]):
        return set()
    (change,) = commit_changes(repo, [commit])
    if change is None:
        return set()
    message = read_commits(repo, [commit])[0].message
    lines = [message, *change.paths]
    for file in change.files:
        for edit in file.edits:
            lines += [edit.heading, *edit.before, *edit.removed, *edit.added, *edit.after]
    return _split_words("\n".join(lines))
