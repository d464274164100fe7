"""The lessons and outcomes that matter for a question, an error, some paths, or the work in hand."""

import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from gitevolve.core.text import age, one_line
from gitevolve.git.repo import Repo
from gitevolve.memory.branch import BranchHistory
from gitevolve.memory.events.legacy_evidence import Event, seconds
from gitevolve.memory.index.database import Index
from gitevolve.memory.lessons import ACTIVE, SUPERSEDED, Lesson, lesson_of, lessons_from
from gitevolve.memory.outcomes import Outcome, outcome_of, standing, verdict_words
from gitevolve.memory.usage import log_miss, log_shown
from gitevolve.recall.lesson_text import lesson_fields
from gitevolve.recall.query import MAX_PATHS, read_query
from gitevolve.recall.ranking import Candidate, ranked
from gitevolve.recall.relevance import checked

DEFAULT_LIMIT = 3
# Added to a score: what went wrong teaches more than what merely happened.
LESSON_BONUS = 0.8
STRENGTH_BONUS = 0.2
RECENT_SECONDS = 7 * 86400
RECENT_SCORE = 0.5


class Hit(NamedTuple):
    id: str
    title: str
    commit: str | None
    score: float
    why: str
    time: int
    lesson: Lesson | None
    outcome: Outcome | None

    @property
    def lines(self) -> list[str]:
        facts = [age(self.time)]
        if self.outcome:
            facts.append(f"{self.outcome.line['kind']} {(self.commit or '')[:10]}".strip())
            facts.append(verdict_words(self.outcome))
        if self.lesson:
            details = lesson_fields(self.lesson)
        else:
            line = self.outcome.line if self.outcome else {}
            details = [("Reason", line.get("verdict_reason", "")), ("Where", ", ".join(line.get("paths", [])[:4]))]
        rows = [*details, ("Why", self.why)]
        name = self.id[:8] if self.lesson or not self.commit else self.commit[:10]
        heading = f"{name}  " + one_line(f"{self.title} ({', '.join(facts)})", 300)
        return [heading, *(f"  {label + ':':9}{one_line(value, 500)}" for label, value in rows if value)]

    def as_json(self) -> Event:
        source = self.lesson.as_json() if self.lesson else self.outcome.line if self.outcome else {}
        verdict = {"status": self.outcome.line["outcome"]["status"]} if self.outcome else {}
        own = {"id": self.id, "title": self.title, "commit": self.commit, "score": self.score, "why": self.why}
        return source | verdict | own | {"age": age(self.time)}


def recall(
    repo: Repo, index: Index, query: str = "", paths: Sequence[str] = (), limit: int = DEFAULT_LIMIT
) -> list[Hit]:
    """Best first, and nothing below the floor."""
    asked = read_query(index, query)
    candidates = iter(ranked(index, asked.terms, list(dict.fromkeys([*paths, *asked.paths]))[:MAX_PATHS]))
    hits: dict[str, Hit] = {}
    history = BranchHistory(repo, index)
    # Folding and checking against the tree cost far more than scoring, so only the leaders get them.
    while len(hits) < limit and (leaders := list(islice(candidates, 2 * limit + 4))):
        for hit in _still_true(repo, index, [hit for key, one in leaders for hit in _hits(history, key, one)]):
            hits.setdefault(hit.id, hit)
    return sorted(hits.values(), key=lambda hit: -hit.score)[:limit]


def recent(repo: Repo, index: Index, limit: int = DEFAULT_LIMIT) -> list[Hit]:
    """The last week's failures, and its successes that have some evidence behind them; up to `limit` of each."""
    now = int(time.time())
    failures, successes = [], []
    history = BranchHistory(repo, index)
    for outcome in _outcomes_since(index, now - RECENT_SECONDS):
        if outcome.failed:
            failures.append(_recent_hit(history, outcome, "a recent failure"))
        elif outcome.line["outcome"]["score"] >= RECENT_SCORE and not outcome.rewound:
            in_week = now - RECENT_SECONDS <= seconds(outcome.line) <= now + 60
            successes += [_recent_hit(history, outcome, "a recent success")] if in_week else []
    return [hit for hits in (failures, successes) for hit in _still_true(repo, index, hits[: 3 * limit])[:limit]]


def log_recall(repo: Repo, query: str, hits: Iterable[Hit], where: str, session: str | None = None) -> None:
    """A miss counts only for a real query: two words or more that name a subject."""
    shown = list(hits)
    log_shown(repo.state_dir, [hit.id for hit in shown if hit.lesson], where, session)
    if not shown and len(query.strip()) >= 8 and (len(query.split()) >= 2 or not query.isascii()):
        log_miss(repo.state_dir, query, session)


def _hits(history: BranchHistory, key: str, candidate: Candidate) -> Iterator[Hit]:
    index = history.index
    words = sorted(candidate.terms, key=lambda term: -candidate.terms[term])[:5]
    reasons = {"matches": words, "touches": candidate.paths[:3]}
    why = "; ".join(f"{verb} {', '.join(items)}" for verb, items in reasons.items() if items)
    outcome = outcome_of(index, key)
    if outcome:
        lessons = lessons_from(index, outcome, history)
    else:
        lessons = list(filter(None, [lesson_of(index, key, history=history)]))
    for lesson in lessons:
        if lesson.state == ACTIVE:
            bonus = LESSON_BONUS + STRENGTH_BONUS * min(lesson.strength - 1, 5)
            # An imported gene carries the share of its past uses that went well.
            track_record = 4 * (min(lesson.event.get("weight", 0.5), 1) - 0.5)
            yield _lesson_hit(lesson, candidate.score + bonus + track_record, why)
    # Whatever retired a lesson speaks against its commit as well.
    is_untold = all(lesson.state == SUPERSEDED for lesson in lessons)
    if outcome and candidate.relevant and is_untold and (outcome.failed or not outcome.rewound):
        yield _outcome_hit(outcome, candidate.score, why)


def _lesson_hit(lesson: Lesson, score: float, why: str) -> Hit:
    when = seconds(lesson.event)
    return Hit(lesson.id, lesson.title, lesson.commit, round(score, 2), why, when, lesson, lesson.source)


def _outcome_hit(outcome: Outcome, score: float, why: str) -> Hit:
    line = outcome.line
    return Hit(line["id"], outcome.note, outcome.commit, round(score, 2), why, seconds(line), None, outcome)


def _recent_hit(history: BranchHistory, outcome: Outcome, why: str) -> Hit:
    index = history.index
    score = outcome.line["outcome"]["score"]
    lesson = next((lesson for lesson in lessons_from(index, outcome, history) if lesson.state == ACTIVE), None)
    if lesson:
        return _lesson_hit(lesson, score, why)
    reverts = standing(index, outcome.links_in("reverts"))
    return _outcome_hit(outcome, score, f"{why}, reverted by {reverts[0]['commit'][:10]}" if reverts else why)


def _outcomes_since(index: Index, since: int) -> Iterator[Outcome]:
    """Significant changes since then, after older ones that have failed since then."""
    judged = """
        SELECT target FROM changes CROSS JOIN events ON sha = key WHERE time >= ?1 AND kind = 'revert'
        AND +type = 'link' AND json_extract(CAST(line AS TEXT), '$.rel') = 'reverts' UNION
        SELECT target FROM events WHERE type = 'verdict'
        AND strftime('%s', json_extract(CAST(line AS TEXT), '$.timestamp')) + 0 >= ?1"""
    changed = "SELECT key FROM changes WHERE time >= ? AND significant ORDER BY time DESC, n DESC LIMIT 60"
    found = filter(None, (outcome_of(index, key) for key in index.column(changed, since) + index.column(judged, since)))
    yield from {outcome.key: outcome for outcome in found}.values()


def _still_true(repo: Repo, index: Index, hits: list[Hit]) -> list[Hit]:
    gone = {one.id for one in checked(repo, index, [hit.lesson for hit in hits if hit.lesson]) if one.state != ACTIVE}
    return [hit for hit in hits if hit.id not in gone]
