"""Importing Kodelyth ECC's proposals, under the ids that `analyze` would give them, so that their decisions hold."""

import re
from collections import Counter
from pathlib import PurePosixPath
from typing import NamedTuple

from gitevolve.classify.words import stem
from gitevolve.core.errors import EvolveError
from gitevolve.exchange.imported_events import make_imported_id
from gitevolve.exchange.importers.kodelyth import SAMPLE_LENGTH, SOURCE
from gitevolve.exchange.intake import OTHER_PROJECT, Intake, Skipped
from gitevolve.exchange.records import ForeignRecord, clean_lines, clean_text, keep_distinct
from gitevolve.library.markdown import format_front_matter, join_front_matter
from gitevolve.memory.events.base import of_type
from gitevolve.memory.events.fields import Json
from gitevolve.memory.events.lesson_events import DecisionEvent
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
COUNT_WIDTH = 9
# A route is known by its first words.
SUBJECT_WORDS = 2
FRONT_MATTER = r"(?s)---\n(.*?)\n---\n"
DESCRIPTION = r"(?m)^description:(.*?)(?:\(auto-derived .*)?$"


class ImportedProposal(NamedTuple):
    """The arguments of `propose`."""

    kind: str
    subject: str
    title: str
    path: str
    draft: str
    evidence: Json


def is_proposal_line(record: ForeignRecord) -> bool:
    is_decision = record.has("status") and record.plain("id").startswith(("skill-", "route-"))
    return is_decision or record.nested("proposal") is not None


def take_proposals(intake: Intake, records: list[ForeignRecord]) -> None:
    """Take each proposal from the first line with its id, and its status from the last."""
    first_lines: dict[str, ForeignRecord] = {}
    for record in records:
        if record.has("proposal"):
            first_lines.setdefault(record.plain("id"), record)

    last_lines = {}
    for record in records:
        with intake.handling(record):
            if record.plain("id") not in first_lines:
                raise EvolveError("it is the status of a proposal that the file does not hold")
            if _read_status(record) not in STATUSES:
                raise EvolveError(f"its status is none of {', '.join(STATUSES)}")
            last_lines[record.plain("id")] = record

    # Kodelyth gives a proposal a new id whenever its evidence grows. Here they are one, and a decided one leads.
    for last_line in sorted(last_lines.values(), key=_rank_decided_then_newest):
        first_line = first_lines[last_line.plain("id")]
        with intake.handling(first_line):
            _take_proposal(intake, _read_proposal(intake, first_line), last_line)


def _read_status(record: ForeignRecord) -> str:
    return record.word("status") or PENDING


def _rank_decided_then_newest(record: ForeignRecord) -> tuple[bool, int]:
    return _read_status(record) == PENDING, -record.line


def _take_proposal(intake: Intake, proposal: ImportedProposal, last_line: ForeignRecord) -> None:
    """Record a proposal and its decision, where they are new. What was decided in this memory stands."""
    memory = intake.memory
    our_id = proposal_id(proposal.kind, proposal.subject)
    status = _read_status(last_line)
    is_repeat = our_id in intake.added
    is_held = bool(intake.find_versions(our_id)) or is_repeat
    is_decided = bool(of_type(memory.index.about(our_id), DecisionEvent))
    brings_decision = status != PENDING and not is_decided and not is_repeat
    intake.added.setdefault(our_id, [])

    if not intake.admit("proposal", is_new=brings_decision or not is_held):
        return
    if not is_held:
        propose(memory, *proposal)
    if brings_decision:
        decide(memory, our_id, status, last_line.text("note", MAX_NOTE_LENGTH))


def _read_proposal(intake: Intake, record: ForeignRecord) -> ImportedProposal:
    if record.word("type") == "skill-upgrade":
        projects = record.items("evidence.projects")
        return _read_skill(intake, intake.place_in_project(record, *projects))
    if record.word("type") == "routing-addition":
        return _read_route(intake, intake.place_in_project(record))
    raise EvolveError("its type is neither skill-upgrade nor routing-addition")


def _read_skill(intake: Intake, record: ForeignRecord) -> ImportedProposal:
    memory_id = record.plain("evidence.memoryId", "id")
    if intake.is_elsewhere(memory_id):
        raise Skipped(OTHER_PROJECT)
    text = clean_lines(record.plain("proposal.diff"), MAX_DRAFT_LENGTH, record.folders)
    if not text:
        raise EvolveError("it has no draft")

    lesson_id = make_imported_id(SOURCE, memory_id)
    name = _read_skill_name(record) or lesson_id
    description, body = _split_skill(text)
    title = clean_text(description, folders=record.folders) or name.replace("-", " ")
    # Their front matter is often not YAML, so it is rebuilt.
    front = format_front_matter({"name": name, "description": title})
    marker = drafts.marker(proposal_id(SKILL, lesson_id))
    skills_dir = intake.memory.repo.config["proposals.skills_dir"]
    return ImportedProposal(
        kind=SKILL,
        subject=lesson_id,
        title=title,
        path=str(PurePosixPath(skills_dir, name, "SKILL.md")),
        draft=join_front_matter(front, f"\n{marker}\n\n{body.lstrip()}"),
        evidence={"source": SOURCE, "lesson_id": lesson_id, "uses": record.text("evidence.reuseCount", COUNT_WIDTH)},
    )


def _read_skill_name(record: ForeignRecord) -> str:
    """Return a safe name from the last folder of their target path. The rest of that path is not trusted."""
    folder = PurePosixPath(record.text("proposal.target_path")).parent.name
    words = re.findall(r"[a-z0-9]+", folder.lower())
    return "-".join(words)[: drafts.MAX_NAME_LENGTH].strip("-")


def _split_skill(text: str) -> tuple[str, str]:
    """Return the description in a skill's front matter, and the body after it."""
    front = re.match(FRONT_MATTER, text)
    if not front:
        return "", text
    body = text[front.end() :]
    description = re.search(DESCRIPTION, front[1])
    if not description:
        return "", body
    return description[1], body


def _read_route(intake: Intake, record: ForeignRecord) -> ImportedProposal:
    prompts = record.items("evidence.sample_prompts")
    if prompts and all(intake.is_elsewhere(prompt[:SAMPLE_LENGTH]) for prompt in prompts):
        raise Skipped(OTHER_PROJECT)
    samples = record.texts("evidence.sample_prompts", limit=5)
    tokens = record.texts("evidence.tokens", width=40, limit=50)
    words = _choose_route_words(tokens, samples)
    if not words:
        raise EvolveError("it has no telling words among its evidence.tokens")

    stems = sorted(stem(word) for word in words[:SUBJECT_WORDS])
    subject = " ".join(stems)
    miss_count = record.text("evidence.occurrences", COUNT_WIDTH)
    return ImportedProposal(
        kind=ROUTING,
        subject=subject,
        title=f"Route requests about {' '.join(words)}",
        path=intake.memory.repo.config["proposals.routing_file"],
        # Their draft quotes prompts and is meant to be committed, so ours is written from its words instead.
        draft=drafts.draft_routing(proposal_id(ROUTING, subject), Cluster(subject, words, [])),
        evidence={"source": SOURCE, "words": words, "misses": miss_count, "samples": samples},
    )


def _choose_route_words(tokens: list[str], samples: list[str]) -> list[str]:
    """Return the two tokens that most samples have, and any others that half of them have."""
    samples_with: Counter[str] = Counter()
    for sample in samples:
        samples_with.update(set(_split_words(sample)))

    candidates = []
    for word in keep_distinct(_split_words(" ".join(tokens))):
        # A token that no sample has may be a piece of a secret that was taken out of them.
        is_safe = samples_with[word] > 0 or not samples
        if is_safe and word not in FILLER:
            candidates.append(word)
    candidates.sort(key=lambda word: -samples_with[word])

    words = candidates[:SUBJECT_WORDS]
    for word in candidates[SUBJECT_WORDS : drafts.MAX_TRIGGERS]:
        if samples_with[word] * 2 >= len(samples):
            words.append(word)
    return words


def _split_words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())
