"""Words that a lesson on a pushed commit has kept from commits that were never pushed."""

import re
from collections.abc import Callable

from gitevolve.git.commits import find_commits, read_commits
from gitevolve.git.diffs import commit_changes
from gitevolve.git.repo import Repo
from gitevolve.memory.events.legacy_evidence import Event
from gitevolve.memory.index.database import Index
from gitevolve.memory.lessons import revisions_of
from gitevolve.memory.outcomes import outcome_of

PROSE = ("title", "symptom", "cause", "remedy")
LISTS = ("quote", "paths", "symbols", "tests")


def drafts_of(index: Index, lesson: Event) -> set[str]:
    """The commits on which the lesson read the same before a rewrite brought it to its own."""
    revisions = [one for one in revisions_of(index, lesson["id"]) if one.get("commit")]
    # A model may have reworded it since.
    wordings = {_text(one) for one in revisions if one["commit"] == lesson["commit"]}
    before = (one for one in revisions if one["revision"] < lesson["revision"])
    return {one["commit"] for one in before if _text(one) in wordings} - {lesson["commit"]}


def quotes_draft(repo: Repo, shared: Index, index: Index, lesson: Event, is_public: Callable[[str], bool]) -> bool:
    """Whether it has a word that an amend or a squash took out of a message or a diff before the push."""
    drafts = drafts_of(index, lesson)
    private = [sha for sha in drafts if not is_public(sha)]
    if not private or _text(lesson) in map(_text, revisions_of(shared, lesson["id"])):
        return False
    words = _words(_text(lesson))
    # Of a draft that git has pruned, any word may have been its own.
    suspect = words.intersection(set().union(*(_words_of_commit(repo, sha) or words for sha in private)))
    return bool(suspect.difference(*(_words_of_commit(repo, sha) for sha in {lesson["commit"], *drafts} - {*private})))


def without_private_titles(shared: Index, index: Index, lesson: Event) -> Event:
    """With only those of its `earlier` titles that the remote has."""
    outcome = outcome_of(index, lesson["commit"]) if lesson.get("earlier") else None
    if not outcome:
        return lesson
    related = {lesson["id"], *(link["target"] for link in outcome.links_out("supersedes"))}
    there = (one for name in related for one in revisions_of(shared, name))
    titles = {title for one in there for title in (one["title"], *one.get("earlier", []))}
    return lesson | {"earlier": [title for title in lesson["earlier"] if title in titles]}


def _text(lesson: Event) -> str:
    return "\n".join([*(lesson[key] for key in PROSE), *(item for key in LISTS for item in lesson[key])])


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def _words_of_commit(repo: Repo, sha: str) -> set[str]:
    """Empty if it cannot be read here."""
    (change,) = commit_changes(repo, [sha]) if find_commits(repo, [sha]) else [None]
    if change is None:
        return set()
    edits = (edit for file in change.files for edit in file.edits)
    lines = (line for edit in edits for line in (edit.heading, *edit.before, *edit.removed, *edit.added, *edit.after))
    return _words("\n".join([read_commits(repo, [sha])[0].message, *change.paths, *lines]))
