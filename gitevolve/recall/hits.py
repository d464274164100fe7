"""The lessons and outcomes that matter for a question, an error, some paths, or the work in hand."""

import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gitevolve.core.text import age, one_line
from gitevolve.git.repo import Repo
from gitevolve.memory.branch import BranchHistory
from gitevolve.memory.events.change_events import Relation
from gitevolve.memory.events.fields import Json
from gitevolve.memory.events.lesson_events import NEUTRAL_WEIGHT
from gitevolve.memory.index.changes import list_significant_since
from gitevolve.memory.index.database import Index
from gitevolve.memory.index.journal_rows import list_judged_since
from gitevolve.memory.lessons import ACTIVE, SUPERSEDED, Lesson, lesson_of, lessons_from
from gitevolve.memory.outcomes import Outcome, describe_verdict, drop_rewound, outcome_of
from gitevolve.memory.usage import log_miss, log_shown
from gitevolve.recall.lesson_text import list_lesson_fields
from gitevolve.recall.query import MAX_PATHS, read_query
from gitevolve.recall.ranking import Candidate, ranked
from gitevolve.recall.relevance import retire_outdated

DEFAULT_LIMIT = 3
# Added to a score: what went wrong teaches more than what merely happened.
LESSON_BONUS = 0.8
# For each further fix or confirmation behind a lesson.
STRENGTH_BONUS = 0.2
MAX_CONFIRMATIONS = 5
TRACK_RECORD_WEIGHT = 4
RECENT_SECONDS = 7 * 86400
RECENT_SCORE = 0.5
MAX_RECENT_CHANGES = 60
CLOCK_SKEW_SECONDS = 60
MIN_QUERY_LENGTH = 8


class Hit(NamedTuple):
    """A lesson, or the outcome of a change that has none."""

    id: str
    title: str
    commit: str | None
    score: float
    why: str
    time: int
    lesson: Lesson | None
    outcome: Outcome | None

    @property
    def teaches(self) -> bool:
        """Whether it is a lesson or a failure, and so worth telling to someone who did not ask."""
        if self.lesson:
            return True
        return self.outcome is not None and self.outcome.failed

    @property
    def lines(self) -> list[str]:
        lines = [self._format_heading()]
        for label, text in [*self._list_details(), ("Why", self.why)]:
            if text:
                lines.append(f"  {label + ':':9}{one_line(text, 500)}")
        return lines

    def as_json(self) -> Json:
        record: Json = {}
        if self.lesson:
            record.update(self.lesson.as_json())
        elif self.outcome:
            record.update(self.outcome.line.data)
        if self.outcome:
            record["status"] = self.outcome.line.result.status
        record.update(id=self.id, title=self.title, commit=self.commit, score=self.score, why=self.why)
        record["age"] = age(self.time)
        return record

    def _format_heading(self) -> str:
        short_commit = (self.commit or "")[:10]
        facts = [age(self.time)]
        if self.outcome:
            facts.append(f"{self.outcome.line.kind} {short_commit}".strip())
            facts.append(describe_verdict(self.outcome))
        name = short_commit if self.commit and not self.lesson else self.id[:8]
        summary = one_line(f"{self.title} ({', '.join(facts)})", 300)
        return f"{name}  {summary}"

    def _list_details(self) -> list[tuple[str, str]]:
        if self.lesson:
            return list_lesson_fields(self.lesson)
        if not self.outcome:
            return []
        line = self.outcome.line
        return [("Reason", line.verdict_reason), ("Where", ", ".join(line.paths[:4]))]


def recall(
    repo: Repo, index: Index, query: str = "", paths: Sequence[str] = (), limit: int = DEFAULT_LIMIT
) -> list[Hit]:
    """Return the hits for a query and some paths: best first, and nothing below the floor."""
    question = read_query(index, query)
    all_paths = list(dict.fromkeys([*paths, *question.paths]))
    waiting = ranked(index, question.terms, all_paths[:MAX_PATHS])
    history = BranchHistory(repo, index)
    hits: dict[str, Hit] = {}
    # Folding and checking against the tree cost far more than scoring, so only the leaders get them.
    batch_size = 2 * limit + 4
    while waiting and len(hits) < limit:
        leaders, waiting = waiting[:batch_size], waiting[batch_size:]
        found = []
        for key, candidate in leaders:
            found += _fold_candidate(history, key, candidate)
        for hit in _drop_outdated(repo, index, found):
            hits.setdefault(hit.id, hit)
    best_first = sorted(hits.values(), key=lambda hit: -hit.score)
    return best_first[:limit]


def recall_recent(repo: Repo, index: Index, limit: int = DEFAULT_LIMIT) -> list[Hit]:
    """Return the last week's failures, and its successes that have some evidence behind them; `limit` of each."""
    now = int(time.time())
    history = BranchHistory(repo, index)
    failures = []
    successes = []
    for outcome in _list_outcomes_since(index, now - RECENT_SECONDS):
        if outcome.failed:
            failures.append(_make_recent_hit(history, outcome, "a recent failure"))
        elif _is_recent_success(outcome, now):
            successes.append(_make_recent_hit(history, outcome, "a recent success"))
    hits = []
    for group in (failures, successes):
        # More than are wanted, since the check may drop some.
        current = _drop_outdated(repo, index, group[: 3 * limit])
        hits += current[:limit]
    return hits


def log_recall(repo: Repo, query: str, hits: Iterable[Hit], where: str, session: str | None = None) -> None:
    """Count the lessons among the hits as shown or, if there was no hit, a real query as a miss."""
    shown = list(hits)
    log_shown(repo.state_dir, [hit.id for hit in shown if hit.lesson], where, session)
    if not shown and _is_real_query(query):
        log_miss(repo.state_dir, query, session)


def _is_real_query(query: str) -> bool:
    """Return whether it has two words or more. Some scripts put no space between them."""
    if len(query.strip()) < MIN_QUERY_LENGTH:
        return False
    return len(query.split()) >= 2 or not query.isascii()


def _fold_candidate(history: BranchHistory, key: str, candidate: Candidate) -> list[Hit]:
    """Return a candidate's active lessons or, if it has none to speak for it, its outcome."""
    why = _explain_match(candidate)
    outcome = outcome_of(history.index, key)
    if outcome:
        lessons = lessons_from(history.index, outcome, history)
    else:
        standalone = lesson_of(history.index, key, history=history)
        lessons = [standalone] if standalone else []
    hits = []
    for lesson in lessons:
        if lesson.state == ACTIVE:
            hits.append(_make_lesson_hit(lesson, _score_lesson(lesson, candidate), why))
    if outcome and candidate.relevant and _stands_alone(outcome, lessons):
        hits.append(_make_outcome_hit(outcome, candidate.score, why))
    return hits


def _stands_alone(outcome: Outcome, lessons: list[Lesson]) -> bool:
    """Return whether an outcome is worth showing by itself."""
    # An active lesson says it better, and whatever retired one speaks against its commit as well.
    if any(lesson.state != SUPERSEDED for lesson in lessons):
        return False
    return outcome.failed or not outcome.rewound


def _explain_match(candidate: Candidate) -> str:
    reasons = []
    if candidate.terms:
        best_first = sorted(candidate.terms, key=lambda term: -candidate.terms[term])
        reasons.append(f"matches {', '.join(best_first[:5])}")
    if candidate.paths:
        reasons.append(f"touches {', '.join(candidate.paths[:3])}")
    return "; ".join(reasons)


def _score_lesson(lesson: Lesson, candidate: Candidate) -> float:
    confirmations = min(lesson.strength - 1, MAX_CONFIRMATIONS)
    bonus = LESSON_BONUS + STRENGTH_BONUS * confirmations
    # An imported gene carries the share of its past uses that went well.
    track_record = min(lesson.event.weight, 1) - NEUTRAL_WEIGHT
    return candidate.score + bonus + TRACK_RECORD_WEIGHT * track_record


def _make_lesson_hit(lesson: Lesson, score: float, why: str) -> Hit:
    return Hit(lesson.id, lesson.title, lesson.commit, round(score, 2), why, lesson.event.time, lesson, lesson.source)


def _make_outcome_hit(outcome: Outcome, score: float, why: str) -> Hit:
    line = outcome.line
    return Hit(line.id, outcome.note, outcome.commit, round(score, 2), why, line.time, None, outcome)


def _make_recent_hit(history: BranchHistory, outcome: Outcome, why: str) -> Hit:
    score = outcome.line.result.score
    for lesson in lessons_from(history.index, outcome, history):
        if lesson.state == ACTIVE:
            return _make_lesson_hit(lesson, score, why)
    reverts = drop_rewound(history.index, outcome.links_in(Relation.REVERTS))
    if reverts:
        why += f", reverted by {reverts[0].commit[:10]}"
    return _make_outcome_hit(outcome, score, why)


def _is_recent_success(outcome: Outcome, now: int) -> bool:
    if outcome.rewound or outcome.line.result.score < RECENT_SCORE:
        return False
    return now - RECENT_SECONDS <= outcome.line.time <= now + CLOCK_SKEW_SECONDS


def _list_outcomes_since(index: Index, since: int) -> list[Outcome]:
    """Return the significant changes since a time, and then the older ones that were judged since."""
    keys = [change.key for change in list_significant_since(index, since, MAX_RECENT_CHANGES)]
    keys += list_judged_since(index, since)
    # Several commits may have carried one change.
    outcomes = {}
    for key in keys:
        outcome = outcome_of(index, key)
        if outcome:
            outcomes[outcome.key] = outcome
    return list(outcomes.values())


def _drop_outdated(repo: Repo, index: Index, hits: list[Hit]) -> list[Hit]:
    """Return the hits without the lessons whose code is gone."""
    lessons = retire_outdated(repo, index, [hit.lesson for hit in hits if hit.lesson])
    gone = {lesson.id for lesson in lessons if lesson.state != ACTIVE}
    return [hit for hit in hits if hit.id not in gone]
