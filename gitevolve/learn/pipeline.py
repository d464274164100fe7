"""Turning commits into events, oldest first and in bounded steps."""

from collections.abc import Collection, Mapping
from itertools import islice
from typing import NamedTuple

from gitevolve.classify.citations import acknowledgements, cited_rules
from gitevolve.core.errors import EvolveError, log_error
from gitevolve.core.text import counted
from gitevolve.git.ancestry import Ancestry
from gitevolve.git.commits import shallow_boundary
from gitevolve.learn.catch_up import Progress, no_progress
from gitevolve.learn.lesson_writing import inherit_lessons, record_lesson
from gitevolve.learn.relations import History, Relations
from gitevolve.learn.scan import add_scan, in_steps, scan_commits
from gitevolve.learn.study import Study
from gitevolve.memory.erasure import purge_tombstone
from gitevolve.memory.events.legacy import content_id, link_event
from gitevolve.memory.index.database import MIN_ABBREVIATION, Index, Scan
from gitevolve.memory.index.lines import stored_spots
from gitevolve.memory.lessons import lesson_of, lessons_from
from gitevolve.memory.outcomes import Outcome, outcome_of
from gitevolve.memory.store import Memory

MAX_LINKS = 20


class Learned(NamedTuple):
    commits: list[str]
    significant: int
    lessons: int
    # Commits whose files a partial clone lacks.
    unreadable: int


def outcome_id(sha: str) -> str:
    return content_id("outcome", sha)


def unlearned(memory: Memory, graph: Mapping[str, list[str]]) -> list[str]:
    """Merges have no change of their own, and a purged commit is never learned again."""
    index, boundary = memory.index, shallow_boundary(memory.repo)
    fresh = (sha for sha, parents in graph.items() if len(parents) < 2 and sha not in boundary and not index.knows(sha))
    return [sha for sha in fresh if not memory.is_purged(outcome_id(sha))]


def learn_graph(
    memory: Memory, graph: Mapping[str, list[str]], progress: Progress = no_progress, gone: Collection[str] = ()
) -> Learned:
    """`graph` gives each commit's parents, parents first. `gone` are commits that have just left the branches."""
    repo, wanted = memory.repo, unlearned(memory, graph)
    _scan_arrivals(memory, graph, progress)
    ancestry, learned = Ancestry(repo, graph), {}

    def enter(found: list[Study]) -> None:
        history = History(repo, memory.index, ancestry, [one.commit for one in found])
        for one in found:
            if not memory.index.knows(one.commit.sha):
                learned[one.commit.sha] = (one.found.significant, _record(memory, history, one, gone))

    in_steps(memory, wanted, progress, enter)
    if unreadable := sum(sha not in learned and not memory.index.knows(sha) for sha in wanted):
        cause = f"could not read {counted(unreadable, 'commit')}, most likely because this clone lacks their files"
        log_error(repo.state_dir, "learn", EvolveError(cause, "in a partial clone, `git evolve learn` fetches them"))
    significant, lessons = (sum(facts[column] for facts in learned.values()) for column in (0, 1))
    return Learned(list(learned), significant, lessons, unreadable)


def _scan_arrivals(memory: Memory, graph: Mapping[str, list[str]], progress: Progress) -> None:
    """Commits whose outcome came by sync before their objects did."""
    query = f"SELECT n FROM changes WHERE key = ? AND scan = {Scan.WITHOUT_OBJECTS}"
    if arrived := [sha for sha in graph if memory.index.value(query, sha)]:
        scan_commits(memory, arrived, progress)


def _record(memory: Memory, history: History, one: Study, gone: Collection[str]) -> bool:
    """True if the commit gave a lesson."""
    one, relations = history.relate(one)
    sha, when = one.commit.sha, one.commit.time
    if any(memory.is_purged(outcome_id(target)) for target in relations.reverted):
        # Its subject and its lines would bring the purged text back.
        memory.record(purge_tombstone(outcome_id(sha)))
        return False
    reading, equals = one.as_outcome(outcome_id(sha), "committed"), history.equals(one.diff_hash)
    if twin := history.twin(one, equals):
        # The link holds its own reading, since the message may have changed and the twin may never be shared.
        rel = "rewrites" if twin.key in gone or twin.rewound else "duplicate_of"
        memory.record(link_event(rel, sha, twin.key, when, reading={k: v for k, v in reading.items() if k != "type"}))
    else:
        memory.record(reading)
        memory.record(*(link_event("relands", sha, earlier.key, when) for earlier in _failed_before(equals, one)))
    add_scan(memory.index, one)
    _record_links(memory, one, relations)
    gave_lesson = one.found.significant and record_lesson(memory, one, relations)
    if twin:
        inherit_lessons(memory, twin.key, sha, when)
    return gave_lesson


def _failed_before(equals: list[Outcome], one: Study) -> list[Outcome]:
    return [outcome for outcome in equals if outcome.failed and not outcome.line["kind"] == "revert" == one.found.kind]


def _record_links(memory: Memory, one: Study, relations: Relations) -> None:
    sha, when, message = one.commit.sha, one.commit.time, one.commit.message
    likely = relations.suspected[:1] if relations.is_likely and one.found.significant else []
    causes, how = (relations.cited, "cited") if relations.cited else (likely, "suspected")
    memory.record(*(link_event("fixes", sha, cause, when, how=how) for cause in causes[:MAX_LINKS]))
    failure = stored_spots(one.trace.undoing()) if relations.reverted else []
    for number, target in enumerate(relations.reverted[:MAX_LINKS]):
        memory.record(link_event("reverts", sha, target, when, lines=[] if number else failure))
    for name, word in islice(acknowledgements(message).items(), MAX_LINKS):
        for target, default in _acknowledged(memory.index, name):
            memory.record(link_event("acknowledges", sha, target, when, how=word or default))
    for name in cited_rules(message)[:MAX_LINKS]:
        known = memory.index.starting_with(name) if len(name) >= MIN_ABBREVIATION else []
        lesson = lesson_of(memory.index, known[0]) if len(known) == 1 else None
        memory.record(link_event("cites", sha, lesson.id if lesson else name, when))


def _acknowledged(index: Index, name: str) -> list[tuple[str, str]]:
    """Undoing a fix on purpose ends its lesson; an exception to a standing rule leaves the rule in force."""
    known = index.starting_with(name)
    if len(known) != 1:
        return []
    if lesson := lesson_of(index, known[0]):
        if lesson.event["avoid"] or not lesson.source:
            return [(lesson.id, "keep")]
        return [(lesson.id, "retire"), *((key, "retire") for key in _guarded_by(lesson.source))]
    outcome = outcome_of(index, known[0])
    reverts = [outcome_of(index, link["commit"]) for link in outcome.links_in("reverts")] if outcome else []
    lessons = [lesson.id for source in (outcome, *reverts) if source for lesson in lessons_from(index, source)]
    return [(target, "retire") for target in (known[0], *lessons)]


def _guarded_by(source: Outcome) -> list[str]:
    return [link["target"] for link in source.links_out("reverts")] or [source.key]
