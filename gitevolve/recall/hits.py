"""The lessons and outcomes that matter for a question, an error, some paths, or the work in hand."""

import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gitevolve.core.plain_words import name_kind, short_id
from gitevolve.core.text import age, one_line
from gitevolve.git.repo import Repo
from gitevolve.memory.branch import BranchHistory
from gitevolve.memory.events.change_events import Relation
from gitevolve.memory.events.fields import Json
from gitevolve.memory.events.lesson_events import NEUTRAL_WEIGHT
from gitevolve.memory.index.changes import list_significant_since
from gitevolve.memory.index.database import Index
from gitevolve.memory.index.journal_rows import list_judged_since
from gitevolve.memory.index.search import select_with_lesson
from gitevolve.memory.lessons import ACTIVE, FORGOTTEN, SUPERSEDED, Lesson, lesson_of, lessons_from
from gitevolve.memory.outcomes import Outcome, describe_verdict, drop_rewound, outcome_of
from gitevolve.memory.usage import log_miss, log_shown
from gitevolve.recall.lesson_text import list_lesson_fields
from gitevolve.recall.query import read_query
from gitevolve.recall.ranking import Candidate, Candidates, rank_candidates
from gitevolve.recall.relevance import retire_outdated

DEFAULT_LIMIT = 3
# Added to a score: what went wrong teaches more than what merely happened.
LESSON_BONUS = 0.3
# In its place if only paths lead to the hits: more than any two scores differ by.
LESSONS_FIRST_BONUS = 20
# For each further fix or confirmation behind a lesson.
STRENGTH_BONUS = 0.2
MAX_CONFIRMATIONS = 5
TRACK_RECORD_WEIGHT = 4
# A retired lesson's fix is shown only to someone who has its error, and so this many of its words.
WORDS_OF_AN_ERROR = 3
MAX_WORDS_SHOWN = 6
MAX_PATHS_SHOWN = 3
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
    # The query's words that it has, the most telling first, if they are enough to have found it.
    words: Sequence[str] = ()
    # Why its lesson no longer holds, if that is so.
    old: str = ""
    on_branch: bool = True

    @property
    def teaches(self) -> bool:
        """Whether it is worth telling to someone who did not ask: a lesson, a failure, or a fix for their words."""
        if self.lesson:
            return True
        if not self.outcome:
            return False
        return self.outcome.failed or (self.outcome.line.kind == "fix" and bool(self.words))

    @property
    def short_id(self) -> str:
        return one_line(short_id(self.id, self.commit))

    @property
    def lines(self) -> list[str]:
        lines = [f"{self.short_id}  {one_line(self.title)} ({self.describe()})"]
        for label, text in self.list_details():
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
        record.update(age=age(self.time), old=self.old or None, on_branch=self.on_branch)
        return record

    def describe(self) -> str:
        """Return what stands beside its title: its age, its kind and how it went."""
        facts = [age(self.time)]
        if self.outcome:
            facts += [name_kind(self.outcome.line.kind), describe_verdict(self.outcome)]
        if not self.on_branch:
            facts.append("not on this branch")
        return ", ".join(facts)

    def list_details(self) -> list[tuple[str, str]]:
        """Return the label and text of each line below its title."""
        details = [("Old", self.old)]
        if self.lesson:
            details += list_lesson_fields(self.lesson)
        elif self.outcome:
            line = self.outcome.line
            details += [("Reason", line.verdict_reason), ("Where", ", ".join(line.paths[:4]))]
        details.append(("Found", self.why))
        return [(label, text) for label, text in details if text]


def recall(
    repo: Repo, index: Index, query: str = "", paths: Sequence[str] = (), limit: int = DEFAULT_LIMIT
) -> list[Hit]:
    """Return the hits for a query and some paths: best first, and nothing below the floor."""
    candidates = rank_candidates(index, read_query(index, query), paths)
    by_words = any(candidate.match for candidate in candidates.values())
    history = BranchHistory(repo, index)
    hits = _pick_hits(history, candidates, limit, LESSON_BONUS if by_words else LESSONS_FIRST_BONUS)
    return _mark_other_branches(history, hits)


def recall_lessons_first(repo: Repo, index: Index, query: str, paths: Sequence[str], limit: int) -> list[Hit]:
    """Return the hits for some work in hand, with every lesson before any plain outcome. No branch is looked up."""
    candidates = rank_candidates(index, read_query(index, query), paths)
    return _pick_hits(BranchHistory(repo, index), candidates, limit, LESSONS_FIRST_BONUS)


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


def _pick_hits(history: BranchHistory, candidates: Candidates, limit: int, lesson_bonus: float) -> list[Hit]:
    """Return the best hits. Folding and checking against the tree cost far more than scoring, so few get them."""
    with_lesson = select_with_lesson(history.index, candidates)

    def estimate_score(key: str) -> float:
        return candidates[key].score + (lesson_bonus if key in with_lesson else 0)

    waiting = sorted(candidates, key=estimate_score, reverse=True)
    batch_size = 2 * limit + 2
    hits: dict[str, Hit] = {}
    best: list[Hit] = []
    while waiting and (len(best) < limit or best[-1].score < estimate_score(waiting[0])):
        leaders, waiting = waiting[:batch_size], waiting[batch_size:]
        for key, outcome, lessons in _fold_candidates(history, leaders):
            for hit in _make_hits(candidates[key], outcome, lessons, lesson_bonus):
                hits.setdefault(hit.id, hit)
        best = sorted(hits.values(), key=lambda hit: -hit.score)[:limit]
    return best


def _fold_candidates(history: BranchHistory, keys: list[str]) -> list[tuple[str, Outcome | None, list[Lesson]]]:
    """Return each key with its outcome, and with its lessons in the state that the current tree gives them."""
    folded = []
    for key in keys:
        outcome = outcome_of(history.index, key)
        if outcome:
            lessons = lessons_from(history.index, outcome, history)
        else:
            standalone = lesson_of(history.index, key, history=history)
            lessons = [standalone] if standalone else []
        folded.append((key, outcome, lessons))

    all_lessons = [lesson for _, _, lessons in folded for lesson in lessons]
    checked = {lesson.id: lesson for lesson in retire_outdated(history.repo, history.index, all_lessons)}
    for _, _, lessons in folded:
        lessons[:] = [checked[lesson.id] for lesson in lessons]
    return folded


def _make_hits(candidate: Candidate, outcome: Outcome | None, lessons: list[Lesson], lesson_bonus: float) -> list[Hit]:
    """Return a candidate's active lessons or, if it has none to speak for it, its outcome."""
    why = _explain_match(candidate)
    match = candidate.match
    words = match.words if match and match.is_above_floor else []
    hits = []
    for lesson in lessons:
        if lesson.state == ACTIVE:
            score = candidate.score + lesson_bonus + _score_record(lesson)
            hits.append(_make_lesson_hit(lesson, score, why)._replace(words=words))
    if hits or not outcome or not _stands_alone(candidate, outcome, lessons):
        return hits
    old = lessons[0].why if lessons else ""
    return [_make_outcome_hit(outcome, candidate.score, why)._replace(words=words, old=old)]


def _stands_alone(candidate: Candidate, outcome: Outcome, lessons: list[Lesson]) -> bool:
    """Return whether an outcome is worth showing by itself. None of its lessons is active."""
    states = {lesson.state for lesson in lessons}
    if FORGOTTEN in states or (outcome.rewound and not outcome.failed):
        return False
    if states <= {SUPERSEDED}:
        return True
    # Whatever retired a lesson speaks against its commit as well.
    match = candidate.match
    if not match or not match.is_above_floor:
        return False
    return match.has_rare_name or len(match.words) >= WORDS_OF_AN_ERROR


def _mark_other_branches(history: BranchHistory, hits: list[Hit]) -> list[Hit]:
    """Return the hits, with each change marked that no commit of the current branch carries."""
    # The commit hooks never come here, and need not load it.
    from gitevolve.recall.other_branches import select_off_branch

    off_branch = select_off_branch(history, [hit.outcome for hit in hits if hit.outcome])
    marked = []
    for hit in hits:
        is_elsewhere = hit.outcome is not None and hit.outcome.key in off_branch
        marked.append(hit._replace(on_branch=not is_elsewhere))
    return marked


def _explain_match(candidate: Candidate) -> str:
    reasons = []
    if candidate.match:
        reasons.append(f"matches {', '.join(candidate.match.words[:MAX_WORDS_SHOWN])}")
    if candidate.paths:
        reasons.append(f"touches {', '.join(candidate.paths[:MAX_PATHS_SHOWN])}")
    return "; ".join(reasons)


def _score_record(lesson: Lesson) -> float:
    """Return what a lesson's confirmations and past uses add to its score."""
    confirmations = min(lesson.strength - 1, MAX_CONFIRMATIONS)
    # An imported gene carries the share of its past uses that went well.
    track_record = min(lesson.event.weight, 1) - NEUTRAL_WEIGHT
    return STRENGTH_BONUS * confirmations + TRACK_RECORD_WEIGHT * track_record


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
