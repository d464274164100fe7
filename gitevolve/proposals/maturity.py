"""Which lessons have earned a place in the library, and why."""

from pathlib import Path
from typing import NamedTuple

from gitevolve.core.errors import EvolveError
from gitevolve.core.text import counted
from gitevolve.library.loading import read_library
from gitevolve.library.promoted import read_promoted_rules
from gitevolve.memory.branch import BranchHistory
from gitevolve.memory.events.fields import Json
from gitevolve.memory.events.lesson_events import Origin
from gitevolve.memory.lessons import Lesson, lesson_of
from gitevolve.memory.lookup import find_lesson
from gitevolve.memory.store import Memory
from gitevolve.proposals.decisions import GUARD, Proposal, find_proposal, proposals
from gitevolve.proposals.reuse import Reuse, count_reuse
from gitevolve.recall.relevance import list_current_lessons, retire_outdated

MIN_STRENGTH = 2
MIN_SHOWN = 3
MIN_SESSIONS = 2


class Candidate(NamedTuple):
    lesson: Lesson
    why: list[str]

    def as_json(self) -> Json:
        return {
            "id": self.lesson.id,
            "title": self.lesson.title,
            "commit": self.lesson.commit,
            "strength": self.lesson.strength,
            "why": self.why,
        }


def find_candidates(memory: Memory) -> list[Candidate]:
    """Return the lessons worth promoting whose rule is not in the library, those with the most reasons first."""
    reuse_by_lesson = {reuse.lesson.id: reuse for reuse in count_reuse(memory.repo, memory.index)}
    accepted_types = {}
    for proposal in proposals(memory.index):
        if proposal.is_accepted:
            accepted_types[proposal.lesson] = proposal.type
    promoted_ids = _find_promoted_ids(memory.repo.state_dir)

    candidates = []
    for lesson in list_current_lessons(memory.repo, memory.index):
        if lesson.id in promoted_ids:
            continue
        why = _list_reasons(lesson, reuse_by_lesson.get(lesson.id), accepted_types.get(lesson.id))
        if why:
            candidates.append(Candidate(lesson, why))
    return sorted(candidates, key=lambda candidate: (-len(candidate.why), -candidate.lesson.strength))


def find_lesson_to_promote(memory: Memory, name: str) -> Lesson:
    """Return the lesson that `name` stands for: its own id, its commit's, or that of the proposal that gave it."""
    proposal = find_proposal(memory.index, name)
    if proposal:
        lesson = _find_lesson_behind(memory, proposal)
    else:
        lesson = find_lesson(memory, name)
    if not lesson:
        raise EvolveError(f"proposal {name} has no lesson behind it", "`git evolve promote` lists what can be promoted")
    return retire_outdated(memory.repo, memory.index, [lesson])[0]


def _find_lesson_behind(memory: Memory, proposal: Proposal) -> Lesson | None:
    if not proposal.is_accepted:
        raise EvolveError(f"proposal {proposal.id[:8]} is {proposal.status}", "only an accepted one can be promoted")
    if not proposal.lesson:
        return None
    history = BranchHistory(memory.repo, memory.index)
    return lesson_of(memory.index, proposal.lesson, history=history)


def _find_promoted_ids(state_dir: Path) -> set[str]:
    """Return the ids of the lessons that became a rule which the library still has."""
    rule_keys = {rule.key for rule in read_library().rules}
    lesson_ids = set()
    for lesson_id, rule_id in read_promoted_rules(state_dir).items():
        if rule_id.lower() in rule_keys:
            lesson_ids.add(lesson_id)
    return lesson_ids


def _list_reasons(lesson: Lesson, reuse: Reuse | None, accepted_type: str | None) -> list[str]:
    # A guard proposal's lesson also reaches clones that never saw the proposal.
    if lesson.event.origin == Origin.PROPOSAL:
        accepted_type = GUARD
    reasons = []
    if accepted_type:
        reasons.append(f"accepted {accepted_type} proposal")
    if lesson.strength >= MIN_STRENGTH:
        reasons.append(f"fixed or confirmed {lesson.strength} times")
    if reuse and reuse.cited:
        reasons.append(f"cited by {counted(reuse.cited, 'commit')}")
    if reuse and reuse.shown >= MIN_SHOWN and reuse.sessions >= MIN_SESSIONS:
        reasons.append(f"shown {reuse.shown} times in {reuse.sessions} sessions")
    return reasons
