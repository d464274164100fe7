"""From what memory has seen to proposals."""

from pathlib import PurePosixPath
from typing import NamedTuple

from gitevolve.core.text import one_line
from gitevolve.learn.catch_up import Progress, no_progress
from gitevolve.memory.branch import BranchHistory
from gitevolve.memory.lessons import ACTIVE, lesson_of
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
from gitevolve.proposals.misses import Cluster, clusters, missed_queries
from gitevolve.proposals.replacements import Replacement, replacements
from gitevolve.proposals.reuse import Reuse, reuse

MAX_EVIDENCE = 20


class Thresholds(NamedTuple):
    reuse_min: int = 3
    reuse_min_sessions: int = 2
    miss_min: int = 3
    miss_min_distinct: int = 2


def analyze(memory: Memory, least: Thresholds, progress: Progress = no_progress) -> list[Proposal]:
    """Gives the proposals that are new to this clone. Pending ones take the newer evidence, or go with it."""
    repo, index = memory.repo, memory.index
    used, missed = reuse(repo, index), clusters(index, missed_queries(repo.state_dir))
    rules = replacements(repo, index, progress)
    with memory.writing():
        known = {one.id: one for one in proposals(memory.index)}
        holding = {_propose_guard(memory, rule) for rule in rules}
        owners = {one.target: one.id for one in known.values()}
        for one in used:
            if one.uses >= least.reuse_min and one.sessions >= least.reuse_min_sessions:
                _propose_skill(memory, one, owners)
        for cluster in missed:
            if cluster.misses >= least.miss_min and len(cluster.queries) >= least.miss_min_distinct:
                _propose_routing(memory, cluster)
        for proposal in known.values():
            if proposal.status == PENDING and _is_unfounded(memory, proposal, holding):
                withdraw(memory, proposal)
    return [one for one in proposals(memory.index) if one.id not in known]


def _is_unfounded(memory: Memory, proposal: Proposal, holding: set[str]) -> bool:
    if proposal.type == GUARD:
        return proposal.id not in holding
    lesson = None
    if proposal.type == SKILL and proposal.lesson:
        lesson = lesson_of(memory.index, proposal.lesson, history=BranchHistory(memory.repo, memory.index))
    return bool(lesson and lesson.state != ACTIVE)


def _propose_skill(memory: Memory, used: Reuse, owners: dict[str, str]) -> None:
    """`owners` gives the proposal that each file is meant for."""
    lesson, name = used.lesson, drafts.skill_name(used.lesson)
    own_id, folder = proposal_id(SKILL, lesson.id), PurePosixPath(memory.repo.config["proposals.skills_dir"])
    if owners.setdefault(str(folder / name / "SKILL.md"), own_id) != own_id:
        name = f"{name}-{own_id[:8]}"
    draft, path = drafts.skill_draft(own_id, name, used), str(folder / name / "SKILL.md")
    propose(memory, SKILL, lesson.id, lesson.title, path, draft, used.as_json())


def _propose_routing(memory: Memory, cluster: Cluster) -> None:
    title = f"Route requests about {' '.join(cluster.words[: drafts.MAX_TRIGGERS])}"
    draft = drafts.routing_draft(proposal_id(ROUTING, cluster.subject), cluster)
    path = memory.repo.config["proposals.routing_file"]
    propose(memory, ROUTING, cluster.subject, title, path, draft, cluster.as_json())


def _propose_guard(memory: Memory, rule: Replacement) -> str:
    evidence = {
        "old": rule.old,
        "new": rule.new,
        "paths": rule.scope,
        "fixes": len(rule.fixes),
        "commits": [
            {"commit": fix.commit, "date": fix.line["timestamp"][:10], "title": one_line(fix.note)}
            for fix in rule.fixes[-MAX_EVIDENCE:]
        ],
        "replaced": rule.lines,
        "remaining": len(rule.remaining),
        "places": [
            {"path": one_line(place.path, 300), "line": place.line, "text": one_line(redact(place.text[:1000]), 120)}
            for place in rule.remaining[:MAX_EVIDENCE]
        ],
    }
    title, draft = drafts.guard_title(rule), drafts.guard_draft(rule)
    return propose(memory, GUARD, " ".join(rule.subject), title, " ".join(rule.scope), draft, evidence)
