"""How often each lesson has been put to use: shown in this clone, or cited by a change anywhere."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from gitevolve.git.repo import Repo
from gitevolve.memory.branch import BranchHistory
from gitevolve.memory.events.fields import Json
from gitevolve.memory.index.database import Index
from gitevolve.memory.index.journal_rows import list_lesson_citations
from gitevolve.memory.lessons import ACTIVE, Lesson, lesson_of
from gitevolve.memory.outcomes import outcome_of
from gitevolve.memory.usage import read_usage
from gitevolve.recall.relevance import retire_outdated

# By a lesson's id, the session of each of its uses.
SessionsByLesson = dict[str, list[str]]


class Reuse(NamedTuple):
    lesson: Lesson
    shown: int
    cited: int
    sessions: int

    @property
    def uses(self) -> int:
        return self.shown + self.cited

    def as_json(self) -> Json:
        return {
            "lesson_id": self.lesson.id,
            "title": self.lesson.title,
            "uses": self.uses,
            "shown": self.shown,
            "cited": self.cited,
            "sessions": self.sessions,
        }


def count_reuse(repo: Repo, index: Index) -> list[Reuse]:
    """Return the use of each lesson that was ever used and still applies, the most used first."""
    showings = _read_showings(repo.state_dir)
    citations = _read_citations(index)
    used_ids = list(showings | citations)

    found = []
    for lesson in _find_active_lessons(repo, index, used_ids):
        shown = showings.get(lesson.id, [])
        cited = citations.get(lesson.id, [])
        sessions = set(shown + cited)
        found.append(Reuse(lesson, len(shown), len(cited), len(sessions)))
    return sorted(found, key=lambda reuse: (-reuse.uses, -reuse.cited, reuse.lesson.id))


def _find_active_lessons(repo: Repo, index: Index, lesson_ids: list[str]) -> list[Lesson]:
    history = BranchHistory(repo, index)
    lessons = []
    for lesson_id in lesson_ids:
        lesson = lesson_of(index, lesson_id, history=history)
        if lesson:
            lessons.append(lesson)
    return [lesson for lesson in retire_outdated(repo, index, lessons) if lesson.state == ACTIVE]


def _read_showings(state_dir: Path) -> SessionsByLesson:
    sessions = defaultdict(list)
    for entry in read_usage(state_dir):
        if entry.get("type") == "shown":
            lesson_id = str(entry.get("id"))
            session = str(entry.get("session"))
            sessions[lesson_id].append(session)
    return sessions


def _read_citations(index: Index) -> SessionsByLesson:
    """Return a citation for each change, however often it was amended. Its day stands for its session."""
    days = defaultdict(list)
    counted = set()
    for lesson_id, commit in list_lesson_citations(index):
        outcome = outcome_of(index, commit)
        if not outcome or outcome.rewound:
            continue
        citation = (lesson_id, outcome.key)
        if citation not in counted:
            counted.add(citation)
            days[lesson_id].append(outcome.line.date)
    return days
