"""Importing Evolver's memory graph, whose plugin and engine write different lines to one file."""

import re

from gitevolve.exchange.intake import Intake, Skipped, foreign_outcome, imported_id, verdict_of
from gitevolve.exchange.records import Record
from gitevolve.memory.events.legacy_evidence import Event

SOURCE = "evolver"
NOTE_WIDTH = 300
# The plugin's usual note only counts files, which would be noise in recall.
COUNTS_ONLY = r"Session end: \d+ files? changed"
KINDS = {"repair": "fix", "optimize": "perf", "innovate": "feat", "explore": "feat"}


def is_graph_line(record: Record) -> bool:
    is_plugin_line = "type" not in record.data and "outcome" in record.data and "signals" in record.data
    return is_plugin_line or record.word("type") == "memorygraphevent"


def take_graph(intake: Intake, records: list[Record]) -> None:
    for record in records:
        with intake.reading(record):
            local = intake.local(record, record.plain("workspace_id"), record.plain("cwd"))
            intake.add_outcome(_engine_outcome(local) if "type" in record.data else _plugin_outcome(local))


def _plugin_outcome(record: Record) -> Event:
    note, when = record.text("outcome.note", NOTE_WIDTH) or "Evolver session", record.time("timestamp")
    # The plugin records one diff again in every session that ends with it uncommitted.
    identity = (record.plain("diff_hash") or when, note, verdict_of(record), record.items("signals"))
    significant = bool(record.plain("outcome.note")) and not re.match(COUNTS_ONLY, note)
    facts = _facts(record.text("gene_id"), "chore", significant, keywords_in="the diff")
    return foreign_outcome(imported_id(SOURCE, *identity), record, when, note, "signals", **facts)


def _engine_outcome(record: Record) -> Event:
    if record.word("kind") != "outcome":
        raise Skipped("of Evolver's working notes, which hold no outcome")
    gene, error = record.text("gene.id"), record.text("signal.error_signature", NOTE_WIDTH)
    result = record.text("outcome.note").partition("|")[0].replace("_", " ") or record.word("outcome.status")[:20]
    note = f"{gene or 'Evolver cycle'}: {result}" + (f" ({error})" if error else "")
    keywords_in = "" if record.plain("outcome.note") == "evolutionevent_observed" else "a session log"
    facts = _facts(gene, KINDS.get(record.word("gene.category"), "chore"), bool(error), keywords_in)
    when = record.time("ts")
    outcome_id = imported_id(SOURCE, record.plain("id"), when, note)
    return foreign_outcome(outcome_id, record, when, note, "signal.signals", **facts)


def _facts(gene: str, kind: str, significant: bool, keywords_in: str) -> Event:
    judged = (
        f"a keyword verdict: Evolver guessed it from words in {keywords_in}" if keywords_in else "Evolver's verdict"
    )
    return {
        "gene_id": gene or "ad_hoc",
        "kind": kind,
        "significant": significant,
        "reason": "imported from Evolver" + ("" if significant else ", which kept no account of the change"),
        "source": SOURCE,
        "keyword_verdict": bool(keywords_in),
        "verdict_reason": judged,
    }
