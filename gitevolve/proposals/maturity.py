"""Which lessons have earned a place in the library, and why."""

from typing import Any, NamedTuple

from gitevolve.core.errors import EvolveError
from gitevolve.core.text import counted
from gitevolve.library.loading import read_library
from gitevolve.library.promoted import promoted_rules
from gitevolve.memory.branch import BranchHistory
from gitevolve.memory.lessons import Lesson, lesson_of
from gitevolve.memory.lookup import find_lesson
from gitevolve.memory.store import Memory
from gitevolve.proposals.decisions import ACCEPTED, APPLIED, find_proposal, proposals
from gitevolve.proposals.reuse import Reuse, reuse
from gitevolve.recall.relevance import checked, current_lessons

MIN_STRENGTH = 2
MIN_SHOWN = 3
MIN_SESSIONS = 2


class Candidate(NamedTuple):
    lesson: Lesson
    why: list[str]

    def as_json(self) -> dict[str, Any]:
        lesson = self.lesson
        return {
            "id": lesson.id,
            "title": lesson.title,
            "commit": lesson.commit,
            "strength": lesson.strength,
            "why": self.why,
        }


def candidates(memory: Memory) -> list[Candidate]:
    """Those with the most reasons first, and none whose rule is in the library."""
    repo, index = memory.repo, memory.index
    used = {one.lesson.id: one for one in reuse(repo, index)}
    accepted = {one.lesson: one.type for one in proposals(index) if one.status in (ACCEPTED, APPLIED)}
    present = {rule.key for rule in read_library().rules}
    done = {lesson_id for lesson_id, rule_id in promoted_rules(repo.state_dir).items() if rule_id.lower() in present}
    found = [
        Candidate(lesson, why)
        for lesson in current_lessons(repo, index)
        if lesson.id not in done and (why := _reasons(lesson, used.get(lesson.id), accepted.get(lesson.id)))
    ]
    return sorted(found, key=lambda one: (-len(one.why), -one.lesson.strength))


def lesson_to_promote(memory: Memory, name: str) -> Lesson:
    """`name` is that of a lesson, of its commit, or of the proposal that gave it."""
    proposal = find_proposal(memory.index, name)
    if proposal and proposal.status not in (ACCEPTED, APPLIED):
        raise EvolveError(f"proposal {proposal.id[:8]} is {proposal.status}", "only an accepted one can be promoted")
    history = BranchHistory(memory.repo, memory.index)
    lesson = lesson_of(memory.index, proposal.lesson or "", history=history) if proposal else find_lesson(memory, name)
    if not lesson:
        raise EvolveError(f"proposal {name} has no lesson behind it", "`git evolve promote` lists what can be promoted")
    return checked(memory.repo, memory.index, [lesson])[0]


def _reasons(lesson: Lesson, use: Reuse | None, accepted_as: str | None) -> list[str]:
    # A guard proposal's lesson also reaches clones that never saw the proposal.
    accepted_as = "guard" if lesson.event["origin"] == "proposal" else accepted_as
    reasons = [f"accepted {accepted_as} proposal"] if accepted_as else []
    if lesson.strength >= MIN_STRENGTH:
        reasons.append(f"fixed or confirmed {lesson.strength} times")
    if use and use.cited:
        reasons.append(f"cited by {counted(use.cited, 'commit')}")
    if use and use.shown >= MIN_SHOWN and use.sessions >= MIN_SESSIONS:
        reasons.append(f"shown {use.shown} times in {use.sessions} sessions")
    return reasons
