"""GEP assets coming in: a gene is a lesson, and its capsules and events are the record of its uses."""

import re
from collections.abc import Iterable

from gitevolve.core.errors import EvolveError
from gitevolve.core.text import one_line
from gitevolve.exchange.evolver import KINDS, NOTE_WIDTH
from gitevolve.exchange.intake import (
    EVIDENCE,
    FIELD_WIDTH,
    REMEDY_WIDTH,
    TITLE_WIDTH,
    Intake,
    Skipped,
    foreign_outcome,
    imported_id,
    joined,
)
from gitevolve.exchange.records import Record
from gitevolve.memory.events.legacy_evidence import Event, latest, next_revision
from gitevolve.memory.lessons import revisions_of

SOURCE = "gep"
GENE, CAPSULE, EVENT, REPORT = TYPES = ("gene", "capsule", "evolutionevent", "validationreport")
NOT_RUN = " (not run)"
STEP_WIDTH = 400
MAX_COMMANDS = 10
ASSET_ID = r"sha256:[0-9a-f]{64}"
# Evolver names a cycle's event and its capsule, failed or not, after the same millisecond.
CYCLE_ID = r"(?:evt|(?:failed_)?capsule)_(\d{13})"


def is_asset(record: Record) -> bool:
    return record.word("type") in TYPES


def take_assets(intake: Intake, records: list[Record]) -> None:
    records = [intake.local(record) for record in records]
    told = set()
    for record, use in uses_in(records):
        with intake.reading(record):
            if use in told:
                raise Skipped("already counted in a capsule")
            intake.add_outcome(_use_outcome(record, use))
            told.add(use)
    recorded = [*intake.memory.index.of_type("outcome"), *(one for added in intake.added.values() for one in added)]
    uses = _by_gene({one["id"]: one for one in recorded if one.get("evidence") == EVIDENCE}.values())
    for record in records:
        with intake.reading(record):
            if record.word("type") == REPORT:
                raise Skipped("validation reports, whose verdicts are in their events")
            if record.word("type") == GENE:
                fields = gene_fields(record)
                tally = weighed(fields["gene"], _statuses(fields["gene"], uses))
                intake.add_lesson(imported_id(SOURCE, fields["gene"]["id"]), None, fields, tally)
    if not intake.dry_run:
        _reweigh(intake, uses)


def gene_fields(record: Record) -> Event:
    """The fields of the lesson that a gene, or a capsule standing alone, becomes."""
    is_gene = record.word("type") == GENE
    name = record.text("id") or record.text("asset_id")
    steps = record.texts("strategy", STEP_WIDTH) or record.texts("content", REMEDY_WIDTH, 1)
    if not name or not (steps or record.text("summary")):
        raise EvolveError("it has no strategy or summary" if name else "it has no id")
    signals = record.texts("signals_match" if is_gene else "trigger", 120)
    commands = record.texts("validation", 300, MAX_COMMANDS)
    gene = {"id": name, "category": record.text("category", 20).lower(), "signals": signals, "strategy": steps}
    gene |= {"validation": commands, "asset_id": asset_id_of(record)}
    words = re.sub(r"^gene_|_", " ", name).strip()
    return {
        "title": record.text("summary", TITLE_WIDTH) or one_line(f"Gene: {words}", TITLE_WIDTH),
        "symptom": one_line("; ".join(record.texts("preconditions")), FIELD_WIDTH),
        "remedy": one_line(_numbered(steps), REMEDY_WIDTH),
        "symbols": _signal_words(signals),
        "tests": [command + NOT_RUN for command in commands],
        "source": SOURCE,
        "gene": gene,
    }


def weighed(gene: Event, statuses: list[str]) -> Event:
    """The chance that its next use succeeds, by the rule of succession: an unused gene has one half."""
    counts = {"successes": statuses.count("success"), "failures": statuses.count("failed")}
    return {"gene": gene | counts, "weight": round((counts["successes"] + 1) / (sum(counts.values()) + 2), 4)}


def uses_in(records: list[Record]) -> list[tuple[Record, str]]:
    """Capsules, then events, each with a name for the use that it tells of. An event shares its capsule's name."""
    uses = [(one, one.plain("id") or one.plain("asset_id")) for one in records if one.word("type") == CAPSULE]
    told = set()
    for event in (one for one in records if one.word("type") == EVENT):
        # A later event that names the same capsule is a further use of it.
        capsule, own = event.plain("capsule_id"), event.plain("id") or event.plain("asset_id")
        uses.append((event, capsule if capsule and capsule not in told else own))
        told.add(capsule)
    return [(record, re.sub(f"^{CYCLE_ID}$", r"\1", name)) for record, name in uses]


def genes_used(record: Record) -> list[str]:
    """By id or by asset id: both are met."""
    return record.texts("gene") or record.texts("genes_used")


def asset_id_of(record: Record) -> str:
    return record.plain("asset_id") if re.fullmatch(ASSET_ID, record.plain("asset_id")) else ""


def _use_outcome(record: Record, use: str) -> Event:
    if not use:
        raise EvolveError("it has no id")
    genes = genes_used(record)
    failure = record.text("failure_reason") or joined("refused", record.texts("meta.constraint_violations", limit=3))
    summary = record.text("summary", NOTE_WIDTH)
    note = "; ".join(filter(None, [summary or f"Used {', '.join(genes[:3]) or 'no gene'}", failure]))
    when = record.time("created_at", "meta.at", "env_fingerprint.captured_at")
    when = when or (int(use) // 1000 if re.fullmatch(r"\d{13}", use) else None)
    facts = {"gene_id": genes[0] if genes else "ad_hoc", "genes": genes, "source": SOURCE}
    facts |= {"kind": KINDS.get(record.word("intent"), "chore"), "reason": "imported from a GEP store"}
    signals = "trigger" if record.word("type") == CAPSULE else "signals"
    outcome_id = imported_id(SOURCE, "use", use)
    # Evolver's own summaries only repeat the gene's id and signals, and would crowd the gene out of recall.
    significant = bool(failure or summary) and not any(gene in summary for gene in genes)
    return foreign_outcome(outcome_id, record, when, note, signals, significant=significant, **facts)


def _by_gene(outcomes: Iterable[Event]) -> dict[str, list[str]]:
    statuses: dict[str, list[str]] = {}
    for outcome in outcomes:
        for gene in Record(outcome).items("genes"):
            statuses.setdefault(gene, []).append(outcome["outcome"]["status"])
    return statuses


def _statuses(gene: Event, uses: dict[str, list[str]]) -> list[str]:
    return [status for name in {Record(gene).plain(key) for key in ("id", "asset_id")} for status in uses.get(name, [])]


def _reweigh(intake: Intake, uses: dict[str, list[str]]) -> None:
    """Uses may arrive in a later import than their gene."""
    index = intake.memory.index
    genes = (one for one in index.of_type("lesson") if one["id"] == imported_id(SOURCE, Record(one).plain("gene.id")))
    for lesson_id in dict.fromkeys(one["id"] for one in genes):
        revisions = revisions_of(index, lesson_id)
        lesson = latest(revisions)
        if isinstance(gene := lesson.get("gene"), dict) and lesson != lesson | weighed(gene, _statuses(gene, uses)):
            intake.memory.record(lesson | weighed(gene, _statuses(gene, uses)) | {"revision": next_revision(revisions)})


def _numbered(steps: list[str]) -> str:
    return steps[0] if len(steps) == 1 else " ".join(f"({number}) {step}" for number, step in enumerate(steps, 1))


def _signal_words(signals: list[str]) -> list[str]:
    """A signal may be `one|alias` or `/regex/flags`. Its words are searched; a stranger's regex is never run."""
    plain = (
        re.sub(r"\\\w|[^\w| -]", " ", found[1]) if (found := re.fullmatch(r"/(.+)/\w*", s)) else s for s in signals
    )
    aliases = (one_line(alias) for signal in plain for alias in signal.split("|"))
    return list(dict.fromkeys(filter(None, aliases)))[:40]
