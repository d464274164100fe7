"""How often each lesson has been put to use: shown in this clone, or cited by a change anywhere."""

from collections import Counter, defaultdict
from typing import NamedTuple

from gitevolve.git.repo import Repo
from gitevolve.memory.branch import BranchHistory
from gitevolve.memory.index.database import Index
from gitevolve.memory.lessons import ACTIVE, Lesson, lesson_of
from gitevolve.memory.outcomes import outcome_of
from gitevolve.memory.usage import read_usage
from gitevolve.recall.relevance import checked


class Reuse(NamedTuple):
    lesson: Lesson
    shown: int
    cited: int
    sessions: int

    @property
    def uses(self) -> int:
        return self.shown + self.cited

    def as_json(self) -> dict[str, object]:
        counts = {"uses": self.uses, "shown": self.shown, "cited": self.cited, "sessions": self.sessions}
        return {"lesson_id": self.lesson.id, "title": self.lesson.title, **counts}


def reuse(repo: Repo, index: Index) -> list[Reuse]:
    """Of lessons that still apply, the most used first."""
    shown = [(str(e.get("id")), str(e.get("session"))) for e in read_usage(repo.state_dir) if e.get("type") == "shown"]
    cited = _citations(index)
    sessions = defaultdict(set)
    for lesson_id, session in shown + cited:
        sessions[lesson_id].add(session)
    times_shown, times_cited = (Counter(lesson_id for lesson_id, _ in uses) for uses in (shown, cited))
    history = BranchHistory(repo, index)
    known = filter(None, (lesson_of(index, lesson_id, history=history) for lesson_id in sessions))
    lessons = checked(repo, index, known)
    found = [
        Reuse(lesson, times_shown[lesson.id], times_cited[lesson.id], len(sessions[lesson.id]))
        for lesson in lessons
        if lesson.state == ACTIVE
    ]
    return sorted(found, key=lambda one: (-one.uses, -one.cited, one.lesson.id))


def _citations(index: Index) -> list[tuple[str, str]]:
    """A lesson and a day, once for each change however often it was amended."""
    query = """
        SELECT events.target, events.sha FROM events
        WHERE type = 'link' AND target IN (SELECT id FROM events WHERE type = 'lesson')
        AND json_extract(CAST(line AS TEXT), '$.rel') = 'cites'"""
    days = {
        (lesson_id, outcome.key): outcome.line["timestamp"][:10]
        for lesson_id, commit in index.execute(query).fetchall()
        if (outcome := outcome_of(index, commit)) and not outcome.rewound
    }
    return [(lesson_id, day) for (lesson_id, _), day in days.items()]
