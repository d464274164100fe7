"""A lesson or a change as a GEP bundle: a Gene, a Capsule and an EvolutionEvent."""

import hashlib
import platform
import sys
from collections.abc import Sequence
from typing import Any

import rfc8785

from gitevolve.classify.classification import NO_SIGNAL
from gitevolve.core.errors import EvolveError
from gitevolve.core.text import counted
from gitevolve.exchange.records import Record
from gitevolve.git.commits import find_commits
from gitevolve.git.diffs import commit_changes
from gitevolve.git.repo import Repo
from gitevolve.memory.branch import BranchHistory
from gitevolve.memory.events.legacy_evidence import EVIDENCE
from gitevolve.memory.lessons import ACTIVE, Lesson, lessons_from
from gitevolve.memory.lookup import find
from gitevolve.memory.outcomes import Outcome, verdict_words
from gitevolve.memory.redact import redact
from gitevolve.memory.store import Memory

Asset = dict[str, Any]
SCHEMA_VERSION = "1.13.0"
CATEGORIES = ("repair", "optimize", "innovate", "explore")
CATEGORY_OF_KIND = {"fix": "repair", "revert": "repair", "feat": "innovate"}
# The schema wants a command. With no other, this one does check the lesson: it fails when a change goes against it.
GUARD_COMMAND = "git evolve check --strict"
NODE_ARCHITECTURES = {"x86_64": "x64", "amd64": "x64", "aarch64": "arm64"}


def asset_id(asset: Asset) -> str:
    """Raises ValueError for a number or a string that canonical JSON cannot hold."""
    content = {key: value for key, value in asset.items() if key != "asset_id"}
    return f"sha256:{hashlib.sha256(rfc8785.dumps(content)).hexdigest()}"


def environment() -> dict[str, str]:
    machine = platform.machine().lower()
    return {"platform": sys.platform, "arch": NODE_ARCHITECTURES.get(machine, machine)}


def bundle(memory: Memory, name: str, validation: Sequence[str] = ()) -> list[Asset]:
    """It holds the lesson's words and paths, but no diff. Scores are the evidence's, never raised."""
    lesson, outcome = _lesson_and_outcome(memory, name)
    words = Record(lesson.event if lesson else {"title": outcome and outcome.note, **(outcome.line if outcome else {})})
    key, config = words.plain("id"), memory.repo.config
    commands = [*validation] or words.items("gene.validation") or config["validate.commands"] or [GUARD_COMMAND]
    limits = {
        "max_files": max(1, config["validate.max_files"]),
        "forbidden_paths": list(dict.fromkeys([".git", *map(redact, config["validate.forbidden_paths"])])),
    }
    gene = _asset("Gene", f"gene_{key}", _gene(words, outcome), constraints=limits, validation=[*map(redact, commands)])
    facts = {
        "blast_radius": _blast_radius(memory.repo, outcome),
        "outcome": _verdict(outcome),
        "source_type": "generated" if outcome else "reference" if words.plain("source") else "user_authored",
        "env_fingerprint": environment(),
    }
    capsule = _asset("Capsule", f"capsule_{key}", _capsule(gene, words, outcome), **facts)
    cycle = {"intent": gene["category"], "signals": gene["signals_match"], "genes_used": [gene["id"]]}
    cycle |= {"mutation_id": f"mut_{key}", "capsule_id": capsule["id"], "meta": {"at": words.plain("timestamp")}}
    return [gene, capsule, _asset("EvolutionEvent", f"evt_{key}", cycle, **facts)]


def _lesson_and_outcome(memory: Memory, name: str) -> tuple[Lesson | None, Outcome | None]:
    found = find(memory, name)
    if isinstance(found, Outcome):
        own = lessons_from(memory.index, found, BranchHistory(memory.repo, memory.index))
        return next((one for one in own if one.state == ACTIVE), None), found
    if found.state != ACTIVE:
        raise EvolveError(
            f"the lesson {found.id[:8]} no longer holds: {found.why}", "choose one from `git evolve lessons`"
        )
    return found, found.source


def _asset(asset_type: str, name: str, fields: Asset, **more: Any) -> Asset:
    asset = {"type": asset_type, "schema_version": SCHEMA_VERSION, "id": name, **fields, **more}
    return asset | {"asset_id": asset_id(asset)}


def _gene(words: Record, outcome: Outcome | None) -> Asset:
    category = words.word("gene.category")
    if category not in CATEGORIES:
        category = "repair" if words.word("origin") == "rollback" else CATEGORY_OF_KIND.get(_kind(outcome), "optimize")
    signals = [name for name in Record(outcome.line if outcome else {}).texts("signals") if name != NO_SIGNAL]
    signals += words.texts("symbols") + words.texts("avoid")
    # The Hub refuses a signal of under three characters.
    signals = [name for name in dict.fromkeys(signals) if len(name) >= 3] or [words.text("title").lower() or NO_SIGNAL]
    return {
        "category": category,
        "summary": words.text("title") or "A change with no message",
        "signals_match": words.texts("gene.signals") or signals,
        "preconditions": words.texts("symptom", 1000),
        "strategy": words.texts("gene.strategy", 4000) or _steps(words),
    }


def _kind(outcome: Outcome | None) -> str:
    return str(outcome.line["kind"]) if outcome else ""


def _steps(words: Record) -> list[str]:
    place = ", ".join(words.texts("paths", limit=5)) or ", ".join(words.texts("symbols", limit=5))
    avoid, tests = ", ".join(words.texts("avoid")), ", ".join(words.texts("tests"))
    steps = [
        ("Look for the cause: ", words.text("cause", 1000)) if words.text("cause") else ("Find the code in ", place),
        ("Apply the remedy: ", words.text("remedy", 4000) or words.text("title") or "as in the change"),
        ("Do not write any of: ", avoid),
        ("Cover it with a test, as in ", tests),
    ]
    return [opening + rest for opening, rest in steps if rest]


def _capsule(gene: Asset, words: Record, outcome: Outcome | None) -> Asset:
    summary = " ".join(filter(None, [f"{gene['summary'].rstrip('.')}.", words.text("cause", 500)]))
    capsule = {"trigger": gene["signals_match"], "gene": gene["id"], "summary": summary, "strategy": gene["strategy"]}
    return capsule | {"confidence": _verdict(outcome)["score"], "execution_trace": _trace(outcome)}


def _trace(outcome: Outcome | None) -> list[Asset]:
    """Only what memory saw happen."""
    if not outcome or not outcome.line["paths"]:
        return []
    line = Record(outcome.line)
    changed = f"changed {counted(len(line.items('paths')), 'file')}: {', '.join(line.texts('paths', limit=5))}"
    return [
        {"stage": "build", "action": line.text("outcome.note"), "result": changed},
        {"stage": "validate", "action": "Read the evidence on the change", "result": verdict_words(outcome)},
    ]


def _verdict(outcome: Outcome | None) -> Asset:
    """The Hub drops any other key before it checks the hash."""
    status, score = EVIDENCE["uncommitted"]
    if outcome:
        status = "success" if outcome.line["outcome"]["status"] == "success" else "failed"
        score = Record(outcome.line).fraction("outcome.score") or 0
    return {"status": status, "score": score}


def _blast_radius(repo: Repo, outcome: Outcome | None) -> dict[str, int]:
    commits = list(find_commits(repo, [outcome.commit])) if outcome and outcome.commit else []
    changes = list(commit_changes(repo, commits)) if commits else []
    if changes and (change := changes[0]):
        return {"files": len(change.files), "lines": sum(len(file.added + file.removed) for file in change.files)}
    return {"files": len(outcome.line["paths"]) if outcome else 0, "lines": 0}
