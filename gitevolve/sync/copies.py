"""Finding every event that may hold the text of some others."""

import json
from collections.abc import Iterable

from gitevolve.memory.erasure import mark_line
from gitevolve.memory.events.base import Event
from gitevolve.memory.events.change_events import LinkEvent, Relation
from gitevolve.memory.events.lesson_events import LessonEvent, ProposalEvent
from gitevolve.memory.index.database import Index
from gitevolve.memory.index.journal_rows import read_all_rows
from gitevolve.memory.lessons import revisions_of
from gitevolve.memory.outcomes import Outcome, outcome_of

# A shorter text turns up by chance.
MIN_QUOTE_LENGTH = 6


def find_purge_targets(index: Index, seeds: Iterable[Event]) -> set[str]:
    """Return the targets of the purge tombstones that cover these events, and all that repeats them."""
    family = _find_family(index, seeds)
    if not family:
        return set()
    ids: set[str] = set()
    marks: set[str] = set()
    texts: set[str] = set()
    for event in family:
        ids.update(event.purge_ids())
        marks.update(event.text_marks())
        texts.update(event.private_texts())
    return ids | marks | _mark_quoting_lines(index, ids, texts)


def _find_family(index: Index, seeds: Iterable[Event]) -> list[Event]:
    """Return every revision of a lesson, and all the words about its change, on every commit that carried it."""
    family: list[Event] = []
    seen_lessons: set[str] = set()
    seen_changes: set[str] = set()
    # What a line of an unknown type names cannot be trusted, so nothing else goes with it.
    waiting = [event for event in seeds if event.TYPE and event.has_words()]
    while waiting:
        event = waiting.pop()
        family.append(event)
        if isinstance(event, LessonEvent) and event.id not in seen_lessons:
            seen_lessons.add(event.id)
            waiting += revisions_of(index, event.id)

        key = event.commit or event.target or event.id
        if key in seen_changes:
            continue
        outcome = outcome_of(index, key)
        if not outcome:
            continue
        seen_changes.update(outcome.events)
        waiting += _list_events_with_words(outcome)
        for quoting in _find_quoting_changes(index, outcome):
            waiting.append(quoting.line)
        for revert in outcome.links_in(Relation.REVERTS):
            # It holds the hashes of the change's lines, with which the guard would go on warning.
            if revert.failed_edits:
                family.append(revert)
    return family


def _list_events_with_words(outcome: Outcome) -> list[Event]:
    found = []
    for events in outcome.events.values():
        for event in events:
            # The words in a link are those of the commit that it comes from.
            is_from_other_change = isinstance(event, LinkEvent) and event.commit not in outcome.events
            if event.has_words() and not is_from_other_change:
                found.append(event)
    return found


def _find_quoting_changes(index: Index, outcome: Outcome) -> list[Outcome]:
    """Return the later changes that repeat this one's words.

    A revert quotes the change's code and subject; a fixup, or the change landed again, may repeat its subject.
    """
    is_telling = len(outcome.note) >= MIN_QUOTE_LENGTH
    found = []
    for relation in (Relation.REVERTS, Relation.FIXES, Relation.RELANDS):
        for link in outcome.links_in(relation):
            later = outcome_of(index, link.commit)
            if not later:
                continue
            repeats_subject = is_telling and outcome.note in later.note
            if relation == Relation.REVERTS or repeats_subject:
                found.append(later)
    return found


def _mark_quoting_lines(index: Index, ids: set[str], texts: set[str]) -> set[str]:
    """Search the events that may quote others without naming them. Return a purge target for each that does."""
    quotes = [_spell_as_json(text) for text in texts if len(text) >= MIN_QUOTE_LENGTH]
    quotes_and_ids = [*quotes, *ids]
    marks = set()
    for row in read_all_rows(index):
        event = row.event
        if not event.may_quote():
            continue
        # A proposal, of this version or another, is drawn from the events whose ids it holds.
        is_proposal = event.data.get("type") == ProposalEvent.TYPE
        wanted = quotes_and_ids if is_proposal else quotes
        # In our own spelling, since another writer may escape a text differently.
        spelled = json.dumps(event.data)
        if any(text in spelled for text in wanted):
            marks.add(mark_line(row.line))
    return marks


def _spell_as_json(text: str) -> str:
    """Return a text as it stands between the quotation marks of a JSON string."""
    return json.dumps(text)[1:-1]
