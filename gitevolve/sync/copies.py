"""Finding every event that may hold the text of some others."""

import json
from collections.abc import Iterable, Iterator

from gitevolve.memory.erasure import line_mark, note_mark, reading_in, title_mark
from gitevolve.memory.events.legacy import is_current
from gitevolve.memory.events.legacy_evidence import Event
from gitevolve.memory.index.database import Index
from gitevolve.memory.lessons import revisions_of
from gitevolve.memory.outcomes import Outcome, outcome_of

# A shorter text turns up by chance.
MIN_QUOTE_LENGTH = 6
QUOTERS = (
    "SELECT line FROM events WHERE problem IS NULL AND (type IS NULL OR type IN ('proposal', 'decision') "
    "OR type = 'lesson' AND json_extract(CAST(line AS TEXT), '$.origin') = 'proposal')"
)


def copies_of(index: Index, seeds: Iterable[Event]) -> set[str]:
    """Targets for purge tombstones that cover these lessons and outcomes, and all that repeats them."""
    events = _family(index, [event for event in seeds if is_current(event)])
    readings = list(filter(None, map(reading_in, events)))
    lessons = [event for event in events if event["type"] == "lesson"]
    ids = {event["id"] for event in (*events, *readings)}
    texts = {one["outcome"]["note"] for one in readings} | {one[key] for one in lessons for key in ("title", "remedy")}
    marks = {*map(note_mark, readings), *(title_mark(lesson["title"]) for lesson in lessons)}
    return ids | marks | set(_quoting(index, ids, texts) if events else ())


def _family(index: Index, seeds: list[Event]) -> list[Event]:
    """Every revision of a lesson, and all the words about its change, on every commit that carried it."""
    found: list[Event] = []
    lessons: set[str] = set()
    keys: set[str] = set()
    waiting = [event for event in seeds if _has_words(event)]
    while waiting:
        event = waiting.pop()
        found.append(event)
        if event["type"] == "lesson" and event["id"] not in lessons:
            lessons.add(event["id"])
            waiting += revisions_of(index, event["id"])
        key = event.get("commit") or event.get("target") or event["id"]
        if key not in keys and (outcome := outcome_of(index, key)):
            keys.update(outcome.events)
            waiting += _words_about(outcome)
            waiting += [other.line for other in _quoters(index, outcome)]
            # These hold the hashes of its lines, with which the guard would go on warning.
            found += [link for link in outcome.links_in("reverts") if link.get("lines")]
    return found


def _words_about(outcome: Outcome) -> list[Event]:
    """Plain links hold only ids, and stay: other changes rely on them."""
    about = (event for events in outcome.events.values() for event in events if _has_words(event))
    return [event for event in about if event["type"] != "link" or event["commit"] in outcome.events]


def _has_words(event: Event) -> bool:
    return event["type"] in ("lesson", "verdict") or bool(reading_in(event))


def _quoters(index: Index, outcome: Outcome) -> Iterator[Outcome]:
    """A revert quotes the change's code and subject; a fixup, or the change landed again, may repeat its subject."""
    for rel in ("reverts", "fixes", "relands"):
        for other in filter(None, (outcome_of(index, link["commit"]) for link in outcome.links_in(rel))):
            if rel == "reverts" or (len(outcome.note) >= MIN_QUOTE_LENGTH and outcome.note in other.note):
                yield other


def _quoting(index: Index, ids: set[str], texts: set[str]) -> Iterator[str]:
    """Proposals and what came of them, and lines that this version cannot read, have to be searched."""
    needles = [json.dumps(text)[1:-1] for text in texts if len(text) >= MIN_QUOTE_LENGTH]
    for line in index.column(QUOTERS):
        event = json.loads(line)
        spelled = json.dumps(event)
        if any(needle in spelled for needle in (*needles, *(ids if event.get("type") == "proposal" else ()))):
            yield line_mark(line)
