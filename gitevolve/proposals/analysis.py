"""From what memory has seen to proposals."""

from pathlib import PurePosixPath
from typing import NamedTuple

from gitevolve.core.text import one_line
from gitevolve.learn.progress import Progress, no_progress
from gitevolve.memory.branch import BranchHistory
from gitevolve.memory.lessons import ACTIVE, lesson_of
from gitevolve.memory.outcomes import Outcome
from gitevolve.memory.redact import redact
from gitevolve.memory.store import Memory
from gitevolve.proposals import drafts
from gitevolve.proposals.decisions import (
    GUARD,
    PENDING,
    ROUTING,
    SKILL,
    Proposal,
    proposal_id,
    proposals,
    propose,
    withdraw,
)
from gitevolve.proposals.misses import Cluster, cluster_queries, read_missed_queries
from gitevolve.proposals.occurrences import Occurrence
from gitevolve.proposals.reasons import GuardEvidence, QuotedFix, QuotedLine
from gitevolve.proposals.replacements import Replacement, find_replacements
from gitevolve.proposals.reuse import Reuse, count_reuse

# How many fixes, and how many remaining lines, a guard proposal quotes.
MAX_QUOTED = 20
MAX_PATH_LENGTH = 300
MAX_LINE_LENGTH = 120
# More is redacted than is kept, so that the cut cannot hide a secret from its pattern.
REDACTED_LENGTH = 1_000


class Thresholds(NamedTuple):
    reuse_min: int = 3
    reuse_min_sessions: int = 2
    miss_min: int = 3
    miss_min_distinct: int = 2

    def deserves_skill(self, reuse: Reuse) -> bool:
        return reuse.uses >= self.reuse_min and reuse.sessions >= self.reuse_min_sessions

    def deserves_route(self, cluster: Cluster) -> bool:
        return cluster.misses >= self.miss_min and len(cluster.queries) >= self.miss_min_distinct


def analyze(memory: Memory, thresholds: Thresholds, progress: Progress = no_progress) -> list[Proposal]:
    """Make proposals, and return those that are new to this clone.

    A pending proposal takes the newer evidence, or is withdrawn if its evidence is gone.
    """
    used = count_reuse(memory.repo, memory.index)
    clusters = cluster_queries(memory.index, read_missed_queries(memory.repo.state_dir))
    rules = find_replacements(memory.repo, memory.index, progress)

    with memory.writing():
        earlier = proposals(memory.index)
        guard_ids = set()
        for rule in rules:
            guard_ids.add(propose_guard(memory, rule))

        ids_by_path = {proposal.target: proposal.id for proposal in earlier}
        for reuse in used:
            if thresholds.deserves_skill(reuse):
                propose_skill(memory, reuse, ids_by_path)

        for cluster in clusters:
            if thresholds.deserves_route(cluster):
                propose_routing(memory, cluster)

        for proposal in earlier:
            if proposal.status == PENDING and _has_lost_evidence(memory, proposal, guard_ids):
                withdraw(memory, proposal)

    earlier_ids = {proposal.id for proposal in earlier}
    return [proposal for proposal in proposals(memory.index) if proposal.id not in earlier_ids]


def _has_lost_evidence(memory: Memory, proposal: Proposal, guard_ids: set[str]) -> bool:
    """Return whether a guard rule was not found again, or a skill's lesson no longer holds."""
    if proposal.type == GUARD:
        return proposal.id not in guard_ids
    if proposal.type != SKILL or not proposal.lesson:
        return False
    history = BranchHistory(memory.repo, memory.index)
    lesson = lesson_of(memory.index, proposal.lesson, history=history)
    return lesson is not None and lesson.state != ACTIVE


def propose_skill(memory: Memory, reuse: Reuse, ids_by_path: dict[str, str]) -> None:
    """Propose a lesson as a skill, and claim its file in `ids_by_path`. A file that is taken gives a longer name."""
    lesson = reuse.lesson
    own_id = proposal_id(SKILL, lesson.id)
    name = drafts.name_skill(lesson)
    claimed_by = ids_by_path.setdefault(_make_skill_path(memory, name), own_id)
    if claimed_by != own_id:
        name = f"{name}-{own_id[:8]}"
    propose(
        memory,
        SKILL,
        subject=lesson.id,
        title=lesson.title,
        path=_make_skill_path(memory, name),
        draft=drafts.draft_skill(own_id, name, reuse),
        evidence=reuse.as_json(),
    )


def _make_skill_path(memory: Memory, name: str) -> str:
    folder = memory.repo.config["proposals.skills_dir"]
    return str(PurePosixPath(folder, name, "SKILL.md"))


def propose_routing(memory: Memory, cluster: Cluster) -> None:
    own_id = proposal_id(ROUTING, cluster.subject)
    topic = " ".join(cluster.words[: drafts.MAX_TRIGGERS])
    propose(
        memory,
        ROUTING,
        subject=cluster.subject,
        title=f"Route requests about {topic}",
        path=memory.repo.config["proposals.routing_file"],
        draft=drafts.draft_routing(own_id, cluster),
        evidence=cluster.as_json(),
    )


def propose_guard(memory: Memory, rule: Replacement) -> str:
    """Propose a replacement as a guard rule, and return the proposal's id."""
    evidence = GuardEvidence(
        old=rule.old,
        new=rule.new,
        paths=rule.scope,
        fixes=len(rule.fixes),
        commits=[_quote_fix(fix) for fix in rule.fixes[-MAX_QUOTED:]],
        replaced=rule.lines,
        remaining=len(rule.remaining),
        places=[_quote_line(occurrence) for occurrence in rule.remaining[:MAX_QUOTED]],
    )
    return propose(
        memory,
        GUARD,
        subject=" ".join(rule.subject),
        title=f"Use `{rule.new}` instead of `{rule.old}`",
        path=" ".join(rule.scope),
        draft=drafts.draft_guard(rule),
        evidence=dict(evidence),
    )


def _quote_fix(fix: Outcome) -> QuotedFix:
    return QuotedFix(commit=fix.key, date=fix.line.date, title=one_line(fix.note))


def _quote_line(occurrence: Occurrence) -> QuotedLine:
    text = redact(occurrence.text[:REDACTED_LENGTH])
    return QuotedLine(
        path=one_line(occurrence.path, MAX_PATH_LENGTH),
        line=occurrence.line,
        text=one_line(text, MAX_LINE_LENGTH),
    )
