"""Making a colleague's proposal again from its id. Proposals stay in their clone, but a report names them to others."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations

from gitevolve.classify.words import stem
from gitevolve.core.errors import EvolveError
from gitevolve.core.plain_words import ID_DIGITS, short_id
from gitevolve.learn.catch_up import is_started
from gitevolve.memory.store import Memory
from gitevolve.proposals import analysis
from gitevolve.proposals.decisions import GUARD, ROUTING, SKILL, Proposal, find_proposal, proposal_id, proposals
from gitevolve.proposals.drafts import MAX_TRIGGERS
from gitevolve.proposals.misses import Cluster
from gitevolve.proposals.replacements import find_replacements
from gitevolve.proposals.reuse import Reuse, count_reuse
from gitevolve.recall.relevance import list_current_lessons

MAX_WORDS = 16


def word_accept_command(proposal: Proposal) -> str | None:
    """Return the command that accepts a proposal in any clone. An imported one exists only here, and has none."""
    command = f"git evolve accept {short_id(proposal.id)}"
    if proposal.type == GUARD:
        return command
    if proposal.type == SKILL and proposal.id == proposal_id(SKILL, str(proposal.evidence.get("lesson_id"))):
        return command
    words = _choose_routing_words(proposal)
    if words:
        return f'{command} --about "{" ".join(words)}"'
    return None


def find_or_rebuild_proposal(memory: Memory, name: str, about: str = "") -> Proposal:
    """Return the proposal with this id, making it first if it is one that this clone's memory also supports.

    A routing entry comes from queries that never leave their clone, so it needs the words that it is `about`.
    """
    proposal = find_proposal(memory.index, name)
    wanted = name.lower()
    is_whole_id = re.fullmatch(f"[0-9a-f]{{{ID_DIGITS},}}", wanted)
    if not proposal and is_whole_id and is_started(memory.repo):
        if about:
            _rebuild_routing(memory, wanted, about)
        elif not _rebuild_skill(memory, wanted):
            _rebuild_guard(memory, wanted)
        proposal = find_proposal(memory.index, name)
    if not proposal:
        cure = "`git evolve list` shows them; for a colleague's, first run `git evolve sync` or `git evolve learn`"
        raise EvolveError(f"no proposal has the id {name}", cure)
    return proposal


def _rebuild_routing(memory: Memory, wanted: str, about: str) -> None:
    words = re.findall(r"\w+", about.casefold())[:MAX_WORDS]
    for subject, _ in _list_subjects(words):
        if proposal_id(ROUTING, subject).startswith(wanted):
            analysis.propose_routing(memory, Cluster(subject, words, queries=[]))
            return


def _rebuild_skill(memory: Memory, wanted: str) -> bool:
    """Return whether the id is that of a skill drawn from one of this clone's lessons."""
    for lesson in list_current_lessons(memory.repo, memory.index):
        if proposal_id(SKILL, lesson.id).startswith(wanted):
            uses = {used.lesson.id: used for used in count_reuse(memory.repo, memory.index)}
            unused = Reuse(lesson, shown=0, cited=0, sessions=0)
            owners = {proposal.target: proposal.id for proposal in proposals(memory.index)}
            analysis.propose_skill(memory, uses.get(lesson.id, unused), owners)
            return True
    return False


def _rebuild_guard(memory: Memory, wanted: str) -> None:
    for rule in find_replacements(memory.repo, memory.index):
        if proposal_id(GUARD, " ".join(rule.subject)).startswith(wanted):
            analysis.propose_guard(memory, rule)
            return


def _choose_routing_words(proposal: Proposal) -> list[str]:
    """Return the words of a routing entry's draft and those behind its id, or none for any other proposal."""
    words = proposal.evidence.get("words")
    if not isinstance(words, list):
        return []
    # They go into a command that someone will paste.
    words = [word for word in words[:MAX_WORDS] if isinstance(word, str) and re.fullmatch(r"\w+", word)]
    for subject, spelled in _list_subjects(words):
        if proposal_id(ROUTING, subject) == proposal.id:
            return list(dict.fromkeys([*words[:MAX_TRIGGERS], *spelled]))
    return []


def _list_subjects(words: Sequence[str]) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Yield each subject that a cluster with these words may have formed around, with the words that spell it."""
    for size in (1, 2):
        for spelled in combinations(words, size):
            yield " ".join(sorted(map(stem, spelled))), spelled
