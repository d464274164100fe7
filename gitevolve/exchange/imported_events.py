"""What an importer makes of a foreign record: an id, and the fields of a lesson or an outcome.

Ids and `source_hash` are hashes of text, and must stay as every release has made them, or importing a store again
would add all of it a second time. So the order in which an importer sets its fields matters, and their values must
be plain `str`, `list` and `tuple`: an enum or a named tuple has another repr.
"""

import re
from collections.abc import Sequence

from gitevolve.core.errors import EvolveError
from gitevolve.core.text import one_line
from gitevolve.exchange.records import ForeignRecord
from gitevolve.memory.events.base import content_id, limit_paths
from gitevolve.memory.events.change_events import Evidence, Grade, OutcomeEvent, Result
from gitevolve.memory.events.fields import COUNT, FLAG, NUMBER, TEXT, TEXTS, Nested, Record, lenient
from gitevolve.memory.events.lesson_events import NEUTRAL_WEIGHT, LessonEvent, Origin

# The evidence of an outcome whose status and score are another tool's.
IMPORTED = "imported"
SUCCESS = "success"
FAILED = "failed"
STATUS_SPELLINGS = {"success": SUCCESS, "failed": FAILED, "failure": FAILED}
DEFAULT_SCORE = 0.5
NO_GENE = "ad_hoc"

TITLE_WIDTH = 160
FIELD_WIDTH = 1_500
REMEDY_WIDTH = 4_000
NOTE_WIDTH = 300
TAG_WIDTH = 60
SENTENCE_END = r"(?<=[^\s.\d]{2})\. (?=[A-Z])|。(?!$)"


class Gene(Record):
    """What a lesson keeps of the GEP gene that it came from, so that it can be exported as one again."""

    id = lenient(TEXT, "")
    category = lenient(TEXT, "")
    signals = lenient(TEXTS, [])
    strategy = lenient(TEXTS, [])
    validation = lenient(TEXTS, [])
    asset_id = lenient(TEXT, "")
    successes = lenient(COUNT, 0)
    failures = lenient(COUNT, 0)


class LessonFields(Record):
    """The part of a lesson that an importer fills in."""

    title = lenient(TEXT, "")
    symptom = lenient(TEXT, "")
    cause = lenient(TEXT, "")
    remedy = lenient(TEXT, "")
    paths = lenient(TEXTS, [])
    symbols = lenient(TEXTS, [])
    tests = lenient(TEXTS, [])
    # The tool that it came from.
    source = lenient(TEXT, "")
    gene = lenient(Nested(Gene), Gene({}))
    weight = lenient(NUMBER, NEUTRAL_WEIGHT)


class OutcomeFields(Record):
    """The part of an outcome that an importer fills in. Set at least `kind` and `significant`."""

    kind = lenient(TEXT, "")
    significant = lenient(FLAG, False)
    reason = lenient(TEXT, "")
    source = lenient(TEXT, "")
    gene_id = lenient(TEXT, NO_GENE)
    # The ids or asset ids of all the genes that it is a use of.
    genes = lenient(TEXTS, [])
    # Whether its status was only guessed from words.
    keyword_verdict = lenient(FLAG, False)
    verdict_reason = lenient(TEXT, "")


def make_imported_id(source: str, *identity: object) -> str:
    """Return the id of the event for a record, given what names that record at its source."""
    return content_id(Origin.IMPORT, source, *identity)


def make_lesson(lesson_id: str, when: int | None, fields: LessonFields) -> LessonEvent:
    blank = LessonEvent.titled(lesson_id, Origin.IMPORT.value, fields.title, when)
    lesson = LessonEvent({**blank.data, **fields.data})
    lesson.paths = limit_paths(lesson.paths)
    return lesson


def make_outcome(
    outcome_id: str, when: int | None, *, grade: Grade, note: str, signals: list[str], fields: OutcomeFields
) -> OutcomeEvent:
    """Make an outcome that keeps another tool's status and score. It has no commit or lines for them to act on."""
    # Evolver may follow a signal's name with a colon and a piece of a log.
    signal_names = [signal.partition(":")[0] for signal in signals]
    outcome = OutcomeEvent.for_change(
        outcome_id,
        when,
        commit=None,
        note=note,
        signals=list(dict.fromkeys(signal_names)),
        diff_hash=None,
        evidence=Evidence.UNCOMMITTED,
        paths=[],
        kind=fields.kind,
        significant=fields.significant,
    )
    outcome.evidence = IMPORTED
    outcome.result = Result({"status": grade.status, "score": grade.score, "note": note})
    # These two take their places among the importer's keys, so that every release writes the same line.
    del outcome.data["kind"], outcome.data["significant"]
    outcome.data.update(fields.data)
    return outcome


def read_status(record: ForeignRecord) -> str:
    """Return SUCCESS or FAILED, or nothing if the record's status is neither."""
    return STATUS_SPELLINGS.get(record.word("outcome.status"), "")


def read_grade(record: ForeignRecord) -> Grade:
    """Return the status and score that a record gives itself."""
    status = read_status(record)
    if not status:
        raise EvolveError("its outcome.status is neither success nor failed")
    if record.get("outcome.score") is None:
        return Grade(status, DEFAULT_SCORE)
    score = record.fraction("outcome.score")
    if score is None:
        raise EvolveError("its outcome.score is not a number from 0 to 1")
    return Grade(status, score)


def split_rule(rule: str) -> LessonFields:
    """Return a rule in prose as a title and a remedy. A long rule is headed by its first sentence."""
    fields = LessonFields({})
    if len(rule) <= TITLE_WIDTH:
        fields.title = rule
        fields.remedy = ""
    else:
        first_sentence = re.split(SENTENCE_END, rule, maxsplit=1)[0]
        fields.title = one_line(first_sentence, TITLE_WIDTH)
        fields.remedy = rule
    return fields


def label_parts(label: str, parts: Sequence[str]) -> str:
    """Return `label: one; two`, or nothing if the parts are empty."""
    if not any(parts):
        return ""
    return f"{label}: {'; '.join(parts)}"
