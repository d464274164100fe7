"""Importing Kodelyth ECC's proposals, under the ids that `analyze` would give them, so that their decisions hold."""

import re
from collections import Counter
from pathlib import PurePosixPath
from typing import NamedTuple

from gitevolve.classify.words import stem
from gitevolve.core.errors import EvolveError
from gitevolve.exchange.intake import OTHER_PROJECT, Intake, Skipped, imported_id
from gitevolve.exchange.kodelyth import SAMPLE_LENGTH, SOURCE
from gitevolve.exchange.records import Record
from gitevolve.library.markdown import front_matter, joined
from gitevolve.memory.events.legacy_evidence import Event
from gitevolve.proposals import drafts
from gitevolve.proposals.decisions import (
    MAX_NOTE_LENGTH,
    PENDING,
    ROUTING,
    SKILL,
    STATUSES,
    decide,
    proposal_id,
    propose,
)
from gitevolve.proposals.misses import FILLER, Cluster

MAX_DRAFT_LENGTH = 8_000


class Draft(NamedTuple):
    """The arguments of `propose`."""

    kind: str
    subject: str
    title: str
    path: str
    draft: str
    evidence: Event


def is_proposal_line(record: Record) -> bool:
    is_decision = "status" in record.data and record.plain("id").startswith(("skill-", "route-"))
    return is_decision or isinstance(record.get("proposal"), dict)


def take_proposals(intake: Intake, records: list[Record]) -> None:
    """Kodelyth gives one proposal a new id whenever its evidence grows. Here they are one, and a decided one leads."""
    first = {record.plain("id"): record for record in reversed(records) if "proposal" in record.data}
    last: dict[str, Record] = {}
    for record in records:
        with intake.reading(record):
            if record.plain("id") not in first:
                raise EvolveError("it is the status of a proposal that the file does not hold")
            if (record.word("status") or PENDING) not in STATUSES:
                raise EvolveError(f"its status is none of {', '.join(STATUSES)}")
            last[record.plain("id")] = record
    for name in sorted(last, key=lambda name: (last[name].word("status") in (PENDING, ""), -last[name].line)):
        with intake.reading(first[name]):
            _take(intake, _draft(intake, first[name]), last[name])


def _take(intake: Intake, draft: Draft, status: Record) -> None:
    """What was decided in this memory stands."""
    wanted, verdict = proposal_id(draft.kind, draft.subject), status.word("status") or PENDING
    is_held = bool(intake.versions(wanted)) or wanted in intake.added
    is_decided = any(event["type"] == "decision" for event in intake.memory.index.about(wanted))
    brings_decision = verdict != PENDING and not is_decided and wanted not in intake.added
    intake.added.setdefault(wanted, [])
    if intake.count("proposal", not is_held or brings_decision):
        if not is_held:
            propose(intake.memory, *draft)
        if brings_decision:
            decide(intake.memory, wanted, verdict, status.text("note", MAX_NOTE_LENGTH))


def _draft(intake: Intake, record: Record) -> Draft:
    if record.word("type") == "skill-upgrade":
        return _skill(intake, intake.local(record, *record.items("evidence.projects")))
    if record.word("type") == "routing-addition":
        return _routing(intake, intake.local(record))
    raise EvolveError("its type is neither skill-upgrade nor routing-addition")


def _skill(intake: Intake, record: Record) -> Draft:
    """Of their target path only the folder's name is used. Their front matter is often not YAML, so it is rebuilt."""
    memory_id = record.plain("evidence.memoryId") or record.plain("id")
    if intake.is_elsewhere(memory_id):
        raise Skipped(OTHER_PROJECT)
    text = record.clean_lines(record.plain("proposal.diff"), MAX_DRAFT_LENGTH)
    if not text:
        raise EvolveError("it has no draft")
    subject = imported_id(SOURCE, memory_id)
    folder = PurePosixPath(record.text("proposal.target_path")).parent.name
    name = "-".join(re.findall(r"[a-z0-9]+", folder.lower()))[: drafts.MAX_NAME_LENGTH].strip("-") or subject
    front = re.match(r"(?s)---\n(.*?)\n---\n", text)
    described = re.search(r"(?m)^description:(.*?)(?:\(auto-derived .*)?$", front[1] if front else "")
    title = record.clean(described[1] if described else "", 200) or name.replace("-", " ")
    body = f"\n{drafts.marker(proposal_id(SKILL, subject))}\n\n{text[front.end() if front else 0 :].lstrip()}"
    path = PurePosixPath(intake.memory.repo.config["proposals.skills_dir"], name, "SKILL.md")
    evidence = {"source": SOURCE, "lesson_id": subject, "uses": record.text("evidence.reuseCount", 9)}
    return Draft(
        SKILL, subject, title, str(path), joined(front_matter({"name": name, "description": title}), body), evidence
    )


def _routing(intake: Intake, record: Record) -> Draft:
    """Their draft quotes prompts and is meant to be committed, so ours is written from its words instead."""
    prompts = record.items("evidence.sample_prompts")
    if prompts and all(intake.is_elsewhere(prompt[:SAMPLE_LENGTH]) for prompt in prompts):
        raise Skipped(OTHER_PROJECT)
    samples = record.texts("evidence.sample_prompts", limit=5)
    asked = Counter(word for sample in samples for word in set(re.findall(r"\w+", sample.lower())))
    tokens = re.findall(r"\w+", " ".join(record.texts("evidence.tokens", 40, 50)).lower())
    # A token may be a piece of a secret that was taken out of the samples.
    safe = [word for word in tokens if word not in FILLER and (asked[word] or not samples)]
    words = sorted(dict.fromkeys(safe), key=lambda word: -asked[word])[: drafts.MAX_TRIGGERS]
    words = words[:2] + [word for word in words[2:] if asked[word] * 2 >= len(samples)]
    if not words:
        raise EvolveError("it has no telling words among its evidence.tokens")
    subject = " ".join(sorted(map(stem, words[:2])))
    draft = drafts.routing_draft(proposal_id(ROUTING, subject), Cluster(subject, words, []))
    evidence = {"source": SOURCE, "words": words, "misses": record.text("evidence.occurrences", 9), "samples": samples}
    path = intake.memory.repo.config["proposals.routing_file"]
    return Draft(ROUTING, subject, f"Route requests about {' '.join(words)}", path, draft, evidence)
