"""Pending proposals as the page shows them."""

from gitevolve.core.code_spans import Span
from gitevolve.core.plain_words import COMMIT_DIGITS, short_id
from gitevolve.core.text import one_line, printable
from gitevolve.memory.events.base import Sharing
from gitevolve.memory.events.fields import Json
from gitevolve.memory.index.database import Index
from gitevolve.memory.lessons import lesson_of
from gitevolve.proposals.decisions import GUARD, PENDING, ROUTING, Proposal, proposals
from gitevolve.proposals.reasons import LabelledLine, describe_evidence
from gitevolve.proposals.rebuilding import word_accept_command
from gitevolve.report.lesson_entries import split_prose
from gitevolve.report.page_data import Field, ProposalEntry, Style

FIELD_WIDTH = 1000


def gather_proposals(index: Index) -> list[ProposalEntry]:
    entries = []
    for proposal in proposals(index):
        if proposal.status == PENDING:
            entries.append(_describe_proposal(index, proposal))
    return entries


def _describe_proposal(index: Index, proposal: Proposal) -> ProposalEntry:
    shown_id = short_id(proposal.id)
    command = word_accept_command(proposal)
    commits = _list_fixes(proposal)
    fields = [_describe_line("Target", proposal.target, {})]
    for label, line in _word_evidence(proposal):
        fields.append(_describe_line(label, line, commits))
    return ProposalEntry(
        id=shown_id,
        type=one_line(proposal.type, 20),
        title=split_prose(proposal.title),
        fields=fields,
        draft=printable(proposal.draft),
        command=command or f"git evolve accept {shown_id}",
        is_local=command is None or _has_private_lesson(index, proposal),
    )


def _has_private_lesson(index: Index, proposal: Proposal) -> bool:
    """Return whether a proposal is drawn from a lesson that `sync` keeps in this clone."""
    if not proposal.lesson:
        return False
    lesson = lesson_of(index, proposal.lesson)
    return lesson is not None and lesson.event.sharing() not in (Sharing.WITH_COMMIT, Sharing.WITH_TEAM)


def _word_evidence(proposal: Proposal) -> list[LabelledLine]:
    if proposal.type != ROUTING:
        return describe_evidence(proposal)
    # Only the counts: the queries are the user's own.
    evidence: Json = proposal.evidence | {"samples": []}
    lines = describe_evidence(proposal._replace(evidence=evidence))
    return lines[:1]


def _list_fixes(proposal: Proposal) -> dict[str, str]:
    """Return the full id of each fix behind a guard rule, by its short one."""
    commits = {}
    if proposal.type == GUARD:
        for fix in proposal.evidence.get("commits", []):
            commit = fix["commit"]
            commits[commit[:COMMIT_DIGITS]] = commit
    return commits


def _describe_line(label: str, line: str, commits: dict[str, str]) -> Field:
    """Return a line of evidence. One about a fix is prose after its commit; the others quote paths and code."""
    first_word, _, rest = line.partition(" ")
    if first_word in commits:
        return Field(label, split_prose(rest, FIELD_WIDTH), commit=commits[first_word])
    text = one_line(line, FIELD_WIDTH)
    return Field(label, [Span(text)], Style.PATHS)
