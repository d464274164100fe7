"""The link events that say how a commit stands to earlier changes and to lessons."""

from collections.abc import Collection
from itertools import islice
from typing import NamedTuple

from gitevolve.classify.citations import find_acknowledgements, find_cited_rules
from gitevolve.git.commits import Commit
from gitevolve.learn.analysed import AnalysedCommit, make_outcome_id
from gitevolve.learn.relations import Relations
from gitevolve.memory.events.change_events import How, LinkEvent, Relation
from gitevolve.memory.events.stored_edits import limit_edits
from gitevolve.memory.index.database import MIN_ABBREVIATION, Index
from gitevolve.memory.index.journal_rows import find_lessons_of_commit, is_purged
from gitevolve.memory.lessons import Lesson, lesson_of, lessons_from, list_precedent_keys
from gitevolve.memory.outcomes import Outcome, outcome_of

# Of each relation, for one commit.
MAX_LINKS = 20


class Acknowledged(NamedTuple):
    """The lessons and changes that an `Evolve-Ack:` stands for, and what it does to them unless it says otherwise."""

    targets: list[str]
    how: How


def reverts_purged_commit(index: Index, relations: Relations) -> bool:
    return any(is_purged(index, make_outcome_id(sha)) for sha in relations.reverted)


def link_twin(analysed: AnalysedCommit, twin: Outcome, gone: Collection[str]) -> LinkEvent:
    """Return the link that stands in for the outcome of a commit that only carries `twin` again."""
    if twin.key in gone or twin.rewound:
        relation = Relation.REWRITES
    else:
        relation = Relation.DUPLICATE_OF
    # The link holds the commit's own outcome, since the message may have changed and the twin may never be shared.
    outcome = analysed.make_outcome()
    del outcome.data["type"]
    link = _make_link(analysed.commit, relation, twin.key)
    link.own_outcome = outcome
    return link


def link_relanded(analysed: AnalysedCommit, equals: list[Outcome]) -> list[LinkEvent]:
    """Return links to the equal changes that failed before."""
    links = []
    for earlier in equals:
        both_revert = earlier.line.kind == "revert" and analysed.classification.kind == "revert"
        if earlier.failed and not both_revert:
            links.append(_make_link(analysed.commit, Relation.RELANDS, earlier.key))
    return links


def link_causes(analysed: AnalysedCommit, relations: Relations) -> list[LinkEvent]:
    """Return links to the commits that a fix cites, or else to its first suspect if that one stands out."""
    if relations.cited:
        causes = relations.cited[:MAX_LINKS]
        how = How.CITED
    elif relations.is_likely and analysed.classification.significant:
        causes = relations.suspected[:1]
        how = How.SUSPECTED
    else:
        return []

    links = []
    for cause in causes:
        link = _make_link(analysed.commit, Relation.FIXES, cause)
        link.how = how
        links.append(link)
    return links


def link_mentioned(commit: Commit, mentioned: list[str]) -> list[LinkEvent]:
    return [_make_link(commit, Relation.MENTIONS, target) for target in mentioned]


def link_reverted(analysed: AnalysedCommit, relations: Relations) -> list[LinkEvent]:
    """Return links to the commits that a revert takes back. The first carries the edits that failed."""
    links = []
    for target in relations.reverted[:MAX_LINKS]:
        link = _make_link(analysed.commit, Relation.REVERTS, target)
        link.failed_edits = []
        links.append(link)
    if links:
        links[0].failed_edits = limit_edits(analysed.hashed.invert_guarded())
    return links


def link_acknowledged(index: Index, commit: Commit) -> list[LinkEvent]:
    """Return links to what the commit's `Evolve-Ack:` trailers name."""
    links = []
    for name, stated_how in islice(find_acknowledgements(commit.message).items(), MAX_LINKS):
        acknowledged = _resolve_acknowledgement(index, name)
        if acknowledged is None:
            continue
        for target in acknowledged.targets:
            link = _make_link(commit, Relation.ACKNOWLEDGES, target)
            link.how = stated_how or acknowledged.how
            links.append(link)
    return links


def link_cited_rules(index: Index, commit: Commit) -> list[LinkEvent]:
    """Return a link for each `[Rule: ID]`: to the lesson with that id, or else to the name as it is written."""
    links = []
    for name in find_cited_rules(commit.message)[:MAX_LINKS]:
        lesson = _find_cited_lesson(index, name)
        target = lesson.id if lesson else name
        links.append(_make_link(commit, Relation.CITES, target))
    return links


def _make_link(commit: Commit, relation: Relation, target: str) -> LinkEvent:
    return LinkEvent.between(commit.sha, relation, target, commit.time)


def _find_cited_lesson(index: Index, name: str) -> Lesson | None:
    """Return the lesson that a citation names by its own id, or by its commit's."""
    if len(name) < MIN_ABBREVIATION:
        return None
    keys = index.starting_with(name) or find_lessons_of_commit(index, name)
    if len(keys) != 1:
        return None
    lesson = lesson_of(index, keys[0])
    if lesson:
        return lesson
    outcome = outcome_of(index, keys[0])
    own_lessons = lessons_from(index, outcome) if outcome else []
    return own_lessons[0] if own_lessons else None


def _resolve_acknowledgement(index: Index, name: str) -> Acknowledged | None:
    """Return what an abbreviated id acknowledges; None if it is unknown or ambiguous."""
    keys = index.starting_with(name)
    if len(keys) != 1:
        return None
    key = keys[0]
    lesson = lesson_of(index, key)
    if lesson is None:
        return Acknowledged([key, *_find_lessons_about(index, key)], How.RETIRE)
    # An exception to a standing rule leaves the rule in force.
    if lesson.event.avoid or not lesson.source:
        return Acknowledged([lesson.id], How.KEEP)
    # Undoing a fix on purpose ends its lesson.
    return Acknowledged([lesson.id, *list_precedent_keys(lesson.source)], How.RETIRE)


def _find_lessons_about(index: Index, key: str) -> list[str]:
    """Return the ids of the lessons of a change, and of its reverts."""
    outcome = outcome_of(index, key)
    if outcome is None:
        return []
    lessons = lessons_from(index, outcome)
    for link in outcome.links_in(Relation.REVERTS):
        revert = outcome_of(index, link.commit)
        if revert:
            lessons += lessons_from(index, revert)
    return [lesson.id for lesson in lessons]
