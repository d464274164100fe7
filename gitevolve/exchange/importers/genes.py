"""GEP assets coming in: a gene is a lesson, and its capsules and events are the record of its uses."""

import re
from collections import defaultdict
from enum import StrEnum
from typing import NamedTuple

from gitevolve.core.errors import EvolveError
from gitevolve.core.text import one_line
from gitevolve.exchange.imported_events import (
    FAILED,
    FIELD_WIDTH,
    IMPORTED,
    NO_GENE,
    NOTE_WIDTH,
    REMEDY_WIDTH,
    SUCCESS,
    TITLE_WIDTH,
    Gene,
    LessonFields,
    OutcomeFields,
    label_parts,
    make_imported_id,
    make_outcome,
    read_grade,
)
from gitevolve.exchange.importers.evolver import DEFAULT_KIND, KIND_OF_CATEGORY
from gitevolve.exchange.intake import Intake, Skipped
from gitevolve.exchange.records import ForeignRecord, join_present, keep_distinct
from gitevolve.memory.events.base import next_revision, of_type, pick_latest
from gitevolve.memory.events.change_events import OutcomeEvent
from gitevolve.memory.events.lesson_events import LessonEvent
from gitevolve.memory.index.database import Index
from gitevolve.memory.lessons import revisions_of
from gitevolve.memory.store import Memory

SOURCE = "gep"
STEP_WIDTH = 400
MAX_COMMANDS = 10
MAX_SIGNAL_WORDS = 40
ASSET_ID = r"sha256:[0-9a-f]{64}"
MILLISECONDS = r"\d{13}"
# Evolver names a cycle's event and its capsule, failed or not, after the same millisecond.
CYCLE_ID = rf"(?:evt|(?:failed_)?capsule)_({MILLISECONDS})"

# The statuses of the recorded uses of each gene, by its id or its asset id.
StatusesByGene = dict[str, list[str]]


class AssetType(StrEnum):
    """An asset's `type`, in lower case."""

    GENE = "gene"
    CAPSULE = "capsule"
    EVENT = "evolutionevent"
    REPORT = "validationreport"


class GeneUse(NamedTuple):
    """A capsule or an event. The two that tell of one use have the same name."""

    name: str
    record: ForeignRecord


def is_asset(record: ForeignRecord) -> bool:
    return record.word("type") in tuple(AssetType)


def take_assets(intake: Intake, records: list[ForeignRecord]) -> None:
    """Take the uses first, since they give each gene its weight."""
    records = [intake.place_in_project(record) for record in records]
    _take_uses(intake, records)
    statuses = _collect_statuses(intake)
    _take_genes(intake, records, statuses)
    if not intake.dry_run:
        # Uses may arrive in a later import than their gene.
        for lesson_id in _find_gene_lessons(intake.memory.index):
            _reweigh_lesson(intake.memory, lesson_id, statuses)


def read_gene_lesson(record: ForeignRecord) -> LessonFields:
    """Return the fields of the lesson that a gene, or a capsule standing alone, becomes."""
    gene = _read_gene(record)
    name_in_words = re.sub(r"^gene_|_", " ", gene.id).strip()
    preconditions = record.texts("preconditions")

    fields = LessonFields({})
    fields.title = record.text("summary", TITLE_WIDTH) or one_line(f"Gene: {name_in_words}", TITLE_WIDTH)
    fields.symptom = one_line("; ".join(preconditions), FIELD_WIDTH)
    fields.remedy = one_line(_number_steps(gene.strategy), REMEDY_WIDTH)
    fields.symbols = _find_signal_words(gene.signals)
    fields.tests = [f"{command} (not run)" for command in gene.validation]
    fields.source = SOURCE
    fields.gene = gene
    return fields


def weigh_gene(gene: Gene, statuses: list[str]) -> LessonFields:
    """Return a gene with its uses counted, and its weight: the chance that its next use succeeds."""
    counted = gene.copy()
    counted.successes = statuses.count(SUCCESS)
    counted.failures = statuses.count(FAILED)
    # The rule of succession, by which an unused gene has one half.
    chance = (counted.successes + 1) / (counted.successes + counted.failures + 2)

    tally = LessonFields({})
    tally.gene = counted
    tally.weight = round(chance, 4)
    return tally


def find_uses(records: list[ForeignRecord]) -> list[GeneUse]:
    """Return the capsules and then the events, each with a name for the use that it tells of."""
    uses = []
    for record in records:
        if record.word("type") == AssetType.CAPSULE:
            uses.append(_name_use(record.plain("id", "asset_id"), record))

    capsules_named = set()
    for record in records:
        if record.word("type") != AssetType.EVENT:
            continue
        name = record.plain("capsule_id")
        # A later event that names the same capsule is a further use of it.
        if not name or name in capsules_named:
            name = record.plain("id", "asset_id")
        else:
            capsules_named.add(name)
        uses.append(_name_use(name, record))
    return uses


def read_genes_used(record: ForeignRecord) -> list[str]:
    """Return the genes that a capsule or an event names, by id or by asset id: both are met."""
    return record.texts("gene") or record.texts("genes_used")


def read_asset_id(record: ForeignRecord) -> str:
    """Return the asset id that a record states, or nothing if it is malformed."""
    stated = record.plain("asset_id")
    return stated if re.fullmatch(ASSET_ID, stated) else ""


def _name_use(name: str, record: ForeignRecord) -> GeneUse:
    cycle = re.fullmatch(CYCLE_ID, name)
    return GeneUse(cycle[1] if cycle else name, record)


def _take_uses(intake: Intake, records: list[ForeignRecord]) -> None:
    taken = set()
    for use in find_uses(records):
        with intake.handling(use.record):
            if use.name in taken:
                raise Skipped("already counted in a capsule")
            intake.add_once(_make_use_outcome(use))
            taken.add(use.name)


def _take_genes(intake: Intake, records: list[ForeignRecord], statuses: StatusesByGene) -> None:
    for record in records:
        with intake.handling(record):
            if record.word("type") == AssetType.REPORT:
                raise Skipped("validation reports, whose verdicts are in their events")
            if record.word("type") == AssetType.GENE:
                fields = read_gene_lesson(record)
                gene = fields.gene
                tally = weigh_gene(gene, _list_statuses(gene, statuses))
                intake.add_lesson(make_imported_id(SOURCE, gene.id), None, fields, tally)


def _read_gene(record: ForeignRecord) -> Gene:
    name = record.text("id") or record.text("asset_id")
    if not name:
        raise EvolveError("it has no id")
    steps = record.texts("strategy", STEP_WIDTH) or record.texts("content", REMEDY_WIDTH, limit=1)
    if not steps and not record.text("summary"):
        raise EvolveError("it has no strategy or summary")
    signals_key = "signals_match" if record.word("type") == AssetType.GENE else "trigger"

    gene = Gene({})
    gene.id = name
    gene.category = record.text("category", width=20).lower()
    gene.signals = record.texts(signals_key, width=120)
    gene.strategy = steps
    gene.validation = record.texts("validation", width=300, limit=MAX_COMMANDS)
    gene.asset_id = read_asset_id(record)
    return gene


def _make_use_outcome(use: GeneUse) -> OutcomeEvent:
    if not use.name:
        raise EvolveError("it has no id")
    record = use.record
    genes = read_genes_used(record)
    violations = record.texts("meta.constraint_violations", limit=3)
    failure = record.text("failure_reason") or label_parts("refused", violations)
    summary = record.text("summary", NOTE_WIDTH)
    gene_names = ", ".join(genes[:3]) or "no gene"
    note = join_present("; ", summary or f"Used {gene_names}", failure)
    # Evolver's own summaries only repeat the gene's id and signals, and would crowd the gene out of recall.
    repeats_gene = any(gene in summary for gene in genes)

    fields = OutcomeFields({})
    fields.significant = bool(failure or summary) and not repeats_gene
    fields.gene_id = genes[0] if genes else NO_GENE
    fields.genes = genes
    fields.source = SOURCE
    fields.kind = KIND_OF_CATEGORY.get(record.word("intent"), DEFAULT_KIND)
    fields.reason = "imported from a GEP store"

    signals_key = "trigger" if record.word("type") == AssetType.CAPSULE else "signals"
    return make_outcome(
        make_imported_id(SOURCE, "use", use.name),
        _find_use_time(use),
        grade=read_grade(record),
        note=note,
        signals=record.texts(signals_key),
        fields=fields,
    )


def _find_use_time(use: GeneUse) -> int | None:
    when = use.record.time("created_at", "meta.at", "env_fingerprint.captured_at")
    if when:
        return when
    if re.fullmatch(MILLISECONDS, use.name):
        return int(use.name) // 1000
    return None


def _collect_statuses(intake: Intake) -> StatusesByGene:
    """Return the status of each use of each gene, from this import and from earlier ones."""
    outcomes = intake.memory.index.of_type(OutcomeEvent)
    for added in intake.added.values():
        outcomes += of_type(added, OutcomeEvent)
    imported = {}
    for outcome in outcomes:
        if outcome.evidence == IMPORTED:
            imported[outcome.id] = outcome

    statuses = defaultdict(list)
    for outcome in imported.values():
        for name in OutcomeFields(outcome.data).genes:
            statuses[name].append(outcome.result.status)
    return statuses


def _list_statuses(gene: Gene, statuses: StatusesByGene) -> list[str]:
    found = []
    for name in keep_distinct([gene.id, gene.asset_id]):
        found += statuses.get(name, [])
    return found


def _find_gene_lessons(index: Index) -> list[str]:
    """Return the ids of the lessons that were imported from genes."""
    lesson_ids = []
    for lesson in index.of_type(LessonEvent):
        gene = LessonFields(lesson.data).gene
        if lesson.id == make_imported_id(SOURCE, gene.id):
            lesson_ids.append(lesson.id)
    return keep_distinct(lesson_ids)


def _reweigh_lesson(memory: Memory, lesson_id: str, statuses: StatusesByGene) -> None:
    """Record a new revision of a gene's lesson, if its uses are no longer as it counts them."""
    revisions = revisions_of(memory.index, lesson_id)
    lesson = pick_latest(revisions)
    gene = LessonFields(lesson.data).gene
    if not gene.id:
        return
    tally = weigh_gene(gene, _list_statuses(gene, statuses))
    reweighed = LessonEvent({**lesson.data, **tally.data})
    if reweighed.data != lesson.data:
        reweighed.revision = next_revision(revisions)
        memory.record(reweighed)


def _number_steps(steps: list[str]) -> str:
    if len(steps) == 1:
        return steps[0]
    return " ".join(f"({number}) {step}" for number, step in enumerate(steps, 1))


def _find_signal_words(signals: list[str]) -> list[str]:
    """Return the words to search in signals, each of which may be `one|alias` or `/regex/flags`."""
    aliases = []
    for signal in signals:
        regex = re.fullmatch(r"/(.+)/\w*", signal)
        # A stranger's regex is never run: only its words are kept.
        words = re.sub(r"\\\w|[^\w| -]", " ", regex[1]) if regex else signal
        aliases += [one_line(alias) for alias in words.split("|")]
    return keep_distinct(aliases)[:MAX_SIGNAL_WORDS]
