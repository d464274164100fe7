"""A lesson or a change as a GEP bundle: a Gene, a Capsule and an EvolutionEvent."""

import hashlib
import platform
import sys
from collections.abc import Sequence
from typing import NamedTuple

import rfc8785

from gitevolve.classify.classification import NO_SIGNAL
from gitevolve.core.errors import EvolveError
from gitevolve.core.plain_words import short_id
from gitevolve.core.text import counted
from gitevolve.exchange.imported_events import FAILED, REMEDY_WIDTH, SUCCESS, LessonFields
from gitevolve.exchange.records import clean_text, clean_texts, join_present, keep_distinct
from gitevolve.git.commits import find_commits
from gitevolve.git.diffs import commit_changes
from gitevolve.git.repo import Repo
from gitevolve.memory.branch import BranchHistory
from gitevolve.memory.events.change_events import GRADES, Evidence, Grade
from gitevolve.memory.events.fields import COUNT, NUMBER, TEXT, TEXTS, Json, Nested, Record, required
from gitevolve.memory.events.lesson_events import LessonEvent, Origin
from gitevolve.memory.lessons import ACTIVE, lessons_from
from gitevolve.memory.lookup import find
from gitevolve.memory.outcomes import Outcome, describe_verdict
from gitevolve.memory.redact import redact
from gitevolve.memory.store import Memory

SCHEMA_VERSION = "1.13.0"
CATEGORIES = ("repair", "optimize", "innovate", "explore")
CATEGORY_OF_KIND = {"fix": "repair", "revert": "repair", "feat": "innovate"}
DEFAULT_CATEGORY = "optimize"
# The schema wants a command. With no other, this one does check the lesson: it fails when a change goes against it.
GUARD_COMMAND = "git evolve check --strict"
NODE_ARCHITECTURES = {"x86_64": "x64", "amd64": "x64", "aarch64": "arm64"}
# The Hub refuses a shorter signal.
SHORTEST_SIGNAL = 3
PATHS_NAMED = 5


class Asset(Record):
    """An asset that we send. Only the keys that are read again have fields."""

    id = required(TEXT)
    asset_id = required(TEXT)


class GeneAsset(Asset):
    category = required(TEXT)
    summary = required(TEXT)
    signals = required(TEXTS, key="signals_match")
    strategy = required(TEXTS)
    validation = required(TEXTS)


class BlastRadius(Record):
    files = required(COUNT)
    lines = required(COUNT)


class AssetOutcome(Record):
    """The Hub drops any other key of an outcome before it checks the hash."""

    status = required(TEXT)
    score = required(NUMBER)


class CapsuleAsset(Asset):
    summary = required(TEXT)
    blast_radius = required(Nested(BlastRadius))
    outcome = required(Nested(AssetOutcome))


class Bundle(NamedTuple):
    gene: GeneAsset
    capsule: CapsuleAsset
    event: Asset

    def as_json(self) -> Json:
        return {"assets": [asset.data for asset in self]}


def compute_asset_id(asset: Json) -> str:
    """Return the hash that names an asset. Raises ValueError for a value that canonical JSON cannot hold."""
    content = {key: value for key, value in asset.items() if key != "asset_id"}
    digest = hashlib.sha256(rfc8785.dumps(content)).hexdigest()
    return f"sha256:{digest}"


def describe_environment() -> dict[str, str]:
    """Return this machine's platform and architecture, as Node.js names them."""
    machine = platform.machine().lower()
    return {"platform": sys.platform, "arch": NODE_ARCHITECTURES.get(machine, machine)}


def make_bundle(memory: Memory, name: str, validation: Sequence[str] = ()) -> Bundle:
    """Return a lesson or a change as a bundle: its words and paths, but no diff. Scores are never raised."""
    lesson, outcome = _find_lesson_and_outcome(memory, name)
    grade = _read_grade(outcome)
    shared_facts = {
        "blast_radius": _measure_blast_radius(memory.repo, outcome).data,
        "outcome": {"status": grade.status, "score": grade.score},
        "source_type": _choose_source_type(lesson, outcome),
        "env_fingerprint": describe_environment(),
    }
    gene = _make_gene(memory.repo, lesson, outcome, validation)
    capsule = _make_capsule(gene, lesson, outcome, shared_facts)
    event = _make_evolution_event(gene, capsule, lesson, shared_facts)
    return Bundle(gene, capsule, event)


def _find_lesson_and_outcome(memory: Memory, name: str) -> tuple[LessonEvent, Outcome | None]:
    found = find(memory, name)
    if isinstance(found, Outcome):
        return _find_lesson_of_change(memory, found), found
    if found.state != ACTIVE:
        cause = f"the lesson {short_id(found.id, found.commit)} no longer holds: {found.why}"
        raise EvolveError(cause, "choose one from `git evolve lessons`")
    return found.event, found.source


def _find_lesson_of_change(memory: Memory, outcome: Outcome) -> LessonEvent:
    """Return a change's active lesson, or else a stand-in that has only its subject and paths."""
    history = BranchHistory(memory.repo, memory.index)
    for lesson in lessons_from(memory.index, outcome, history):
        if lesson.state == ACTIVE:
            return lesson.event
    stand_in = LessonEvent.titled(outcome.line.id, origin="", title=outcome.note)
    stand_in.timestamp = outcome.line.timestamp
    stand_in.paths = outcome.line.paths
    return stand_in


def _seal_asset(asset_type: str, name: str, content: Json) -> Json:
    """Return an asset's content between its header and its hash."""
    asset = {"type": asset_type, "schema_version": SCHEMA_VERSION, "id": name, **content}
    asset["asset_id"] = compute_asset_id(asset)
    return asset


def _make_gene(repo: Repo, lesson: LessonEvent, outcome: Outcome | None, validation: Sequence[str]) -> GeneAsset:
    # A lesson that came from a gene goes out as it came in.
    original = LessonFields(lesson.data).gene
    commands = validation or original.validation or repo.config["validate.commands"] or [GUARD_COMMAND]
    forbidden_paths = [redact(path) for path in repo.config["validate.forbidden_paths"]]
    content = {
        "category": _choose_category(lesson, outcome),
        "summary": clean_text(lesson.title) or "A change with no message",
        "signals_match": clean_texts(original.signals) or _list_signals(lesson, outcome),
        "preconditions": clean_texts([lesson.symptom], width=1000),
        "strategy": clean_texts(original.strategy, REMEDY_WIDTH) or _list_steps(lesson),
        "constraints": {
            "max_files": max(1, repo.config["validate.max_files"]),
            "forbidden_paths": list(dict.fromkeys([".git", *forbidden_paths])),
        },
        "validation": [redact(command) for command in commands],
    }
    return GeneAsset(_seal_asset("Gene", f"gene_{lesson.id}", content))


def _choose_category(lesson: LessonEvent, outcome: Outcome | None) -> str:
    original = LessonFields(lesson.data).gene.category
    if original in CATEGORIES:
        return original
    if lesson.origin == Origin.ROLLBACK:
        return "repair"
    if outcome:
        return CATEGORY_OF_KIND.get(outcome.line.kind, DEFAULT_CATEGORY)
    return DEFAULT_CATEGORY


def _list_signals(lesson: LessonEvent, outcome: Outcome | None) -> list[str]:
    names = []
    if outcome:
        names += [name for name in clean_texts(outcome.line.signals) if name != NO_SIGNAL]
    names += clean_texts(lesson.symbols)
    names += clean_texts(lesson.avoid)
    signals = [name for name in keep_distinct(names) if len(name) >= SHORTEST_SIGNAL]
    if signals:
        return signals
    return [clean_text(lesson.title).lower() or NO_SIGNAL]


def _list_steps(lesson: LessonEvent) -> list[str]:
    cause = clean_text(lesson.cause, width=1000)
    places = clean_texts(lesson.paths, limit=PATHS_NAMED) or clean_texts(lesson.symbols, limit=PATHS_NAMED)
    remedy = clean_text(lesson.remedy, REMEDY_WIDTH) or clean_text(lesson.title) or "as in the change"
    avoided = clean_texts(lesson.avoid)
    tests = clean_texts(lesson.tests)

    steps = []
    if cause:
        steps.append(f"Look for the cause: {cause}")
    elif places:
        steps.append(f"Find the code in {', '.join(places)}")
    details = clean_text(lesson.details, width=1000)
    if details:
        steps.append(f"Read what its author wrote: {details}")
    steps.append(f"Apply the remedy: {remedy}")
    if avoided:
        steps.append(f"Do not write any of: {', '.join(avoided)}")
    if tests:
        steps.append(f"Cover it with a test, as in {', '.join(tests)}")
    return steps


def _make_capsule(gene: GeneAsset, lesson: LessonEvent, outcome: Outcome | None, shared_facts: Json) -> CapsuleAsset:
    first_sentence = gene.summary.rstrip(".") + "."
    content = {
        "trigger": gene.signals,
        "gene": gene.id,
        "summary": join_present(" ", first_sentence, clean_text(lesson.cause or lesson.details, width=500)),
        "strategy": gene.strategy,
        "confidence": _read_grade(outcome).score,
        "execution_trace": _list_stages(outcome),
        **shared_facts,
    }
    return CapsuleAsset(_seal_asset("Capsule", f"capsule_{lesson.id}", content))


def _list_stages(outcome: Outcome | None) -> list[Json]:
    """Return a capsule's `execution_trace`, which holds only what memory saw happen."""
    if not outcome or not outcome.line.paths:
        return []
    paths = outcome.line.paths
    first_paths = ", ".join(clean_texts(paths, limit=PATHS_NAMED))
    changed = f"changed {counted(len(paths), 'file')}: {first_paths}"
    return [
        {"stage": "build", "action": clean_text(outcome.note), "result": changed},
        {"stage": "validate", "action": "Read the evidence on the change", "result": describe_verdict(outcome)},
    ]


def _make_evolution_event(gene: GeneAsset, capsule: CapsuleAsset, lesson: LessonEvent, shared_facts: Json) -> Asset:
    content = {
        "intent": gene.category,
        "signals": gene.signals,
        "genes_used": [gene.id],
        "mutation_id": f"mut_{lesson.id}",
        "capsule_id": capsule.id,
        "meta": {"at": lesson.timestamp},
        **shared_facts,
    }
    return Asset(_seal_asset("EvolutionEvent", f"evt_{lesson.id}", content))


def _read_grade(outcome: Outcome | None) -> Grade:
    """Return a change's status and score, within what the schema allows."""
    if not outcome:
        return GRADES[Evidence.UNCOMMITTED]
    result = outcome.line.result
    status = SUCCESS if result.status == SUCCESS else FAILED
    if 0 < result.score <= 1:
        return Grade(status, float(result.score))
    return Grade(status, 0)


def _choose_source_type(lesson: LessonEvent, outcome: Outcome | None) -> str:
    if outcome:
        return "generated"
    if LessonFields(lesson.data).source:
        return "reference"
    return "user_authored"


def _measure_blast_radius(repo: Repo, outcome: Outcome | None) -> BlastRadius:
    """Count a change's files and lines. Without its commit, only the files are known."""
    radius = BlastRadius({"files": 0, "lines": 0})
    if not outcome:
        return radius
    radius.files = len(outcome.line.paths)
    commits = list(find_commits(repo, [outcome.commit])) if outcome.commit else []
    if not commits:
        return radius
    for change in commit_changes(repo, commits):
        if change:
            radius.files = len(change.files)
            radius.lines = sum(len(file.added) + len(file.removed) for file in change.files)
    return radius
