"""Importing Evolver's memory graph, whose plugin and engine write different lines to one file."""

import re

from gitevolve.exchange.imported_events import (
    NO_GENE,
    NOTE_WIDTH,
    OutcomeFields,
    make_imported_id,
    make_outcome,
    read_grade,
)
from gitevolve.exchange.intake import Intake, Skipped
from gitevolve.exchange.records import ForeignRecord
from gitevolve.memory.events.change_events import OutcomeEvent

SOURCE = "evolver"
# The plugin's usual note only counts files, which would be noise in recall.
COUNTS_ONLY = r"Session end: \d+ files? changed"
# The engine's note where it saw a cycle's result, and did not guess it.
OBSERVED = "evolutionevent_observed"
KIND_OF_CATEGORY = {"repair": "fix", "optimize": "perf", "innovate": "feat", "explore": "feat"}
DEFAULT_KIND = "chore"


def is_graph_line(record: ForeignRecord) -> bool:
    if record.has("type"):
        return record.word("type") == "memorygraphevent"
    return record.has("outcome") and record.has("signals")


def take_graph(intake: Intake, records: list[ForeignRecord]) -> None:
    for record in records:
        with intake.handling(record):
            placed = intake.place_in_project(record, record.plain("workspace_id"), record.plain("cwd"))
            if record.has("type"):
                intake.add_once(_read_engine_line(placed))
            else:
                intake.add_once(_read_plugin_line(placed))


def _read_plugin_line(record: ForeignRecord) -> OutcomeEvent:
    note = record.text("outcome.note", NOTE_WIDTH) or "Evolver session"
    when = record.time("timestamp")
    grade = read_grade(record)
    # The plugin records one diff again in every session that ends with it uncommitted.
    change = record.plain("diff_hash") or when
    outcome_id = make_imported_id(SOURCE, change, note, tuple(grade), record.items("signals"))

    significant = bool(record.plain("outcome.note")) and not re.match(COUNTS_ONLY, note)
    fields = _make_fields(record.text("gene_id"), DEFAULT_KIND, significant, guessed_from="the diff")
    return make_outcome(outcome_id, when, grade=grade, note=note, signals=record.texts("signals"), fields=fields)


def _read_engine_line(record: ForeignRecord) -> OutcomeEvent:
    if record.word("kind") != "outcome":
        raise Skipped("of Evolver's working notes, which hold no outcome")
    gene_id = record.text("gene.id")
    error = record.text("signal.error_signature", NOTE_WIDTH)
    note = f"{gene_id or 'Evolver cycle'}: {_read_engine_result(record)}"
    if error:
        note += f" ({error})"
    when = record.time("ts")
    outcome_id = make_imported_id(SOURCE, record.plain("id"), when, note)

    kind = KIND_OF_CATEGORY.get(record.word("gene.category"), DEFAULT_KIND)
    guessed_from = "" if record.plain("outcome.note") == OBSERVED else "a session log"
    fields = _make_fields(gene_id, kind, bool(error), guessed_from)
    signals = record.texts("signal.signals")
    return make_outcome(outcome_id, when, grade=read_grade(record), note=note, signals=signals, fields=fields)


def _read_engine_result(record: ForeignRecord) -> str:
    """Return the start of a note such as `error_cleared|heuristic_delta` in words, or else the status."""
    result, _, _ = record.text("outcome.note").partition("|")
    return result.replace("_", " ") or record.word("outcome.status")


def _make_fields(gene_id: str, kind: str, significant: bool, guessed_from: str) -> OutcomeFields:
    """Describe an outcome. `guessed_from` is where Evolver looked for keywords, if its verdict is a guess."""
    fields = OutcomeFields({})
    fields.gene_id = gene_id or NO_GENE
    fields.kind = kind
    fields.significant = significant
    fields.reason = "imported from Evolver"
    if not significant:
        fields.reason += ", which kept no account of the change"
    fields.source = SOURCE
    fields.keyword_verdict = bool(guessed_from)
    if guessed_from:
        fields.verdict_reason = f"a keyword verdict: Evolver guessed it from words in {guessed_from}"
    else:
        fields.verdict_reason = "Evolver's verdict"
    return fields
