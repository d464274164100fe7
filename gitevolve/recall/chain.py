"""The chain of change, fix and revert around one outcome."""

from typing import NamedTuple

from gitevolve.memory.events.legacy_evidence import Event
from gitevolve.memory.index.database import Index
from gitevolve.memory.outcomes import Outcome, outcome_of, standing

MAX_STEPS = 6
MAX_LINKS = 20
RELS = ("reverts", "fixes", "relands")


class Step(NamedTuple):
    depth: int
    # How it stands to the step above it; empty at the top.
    relation: str
    commit: str | None
    # None for a commit that was never learned.
    outcome: Outcome | None

    def as_json(self) -> Event:
        line = self.outcome.line if self.outcome else {}
        facts = {key: line.get(key) for key in ("timestamp", "kind", "evidence")}
        note = self.outcome.note if self.outcome else None
        return {"depth": self.depth, "relation": self.relation, "commit": self.commit, "note": note, **facts}


def chain(index: Index, outcome: Outcome) -> list[Step]:
    """From the change that began it, through this one, to all that fixed or reverted this one."""
    steps: list[tuple[str, str | None, Outcome | None]] = []
    seen, oldest = set(outcome.events), outcome
    while len(steps) < MAX_STEPS and (link := _origin(oldest)) and link["target"] not in seen:
        steps.append((_verb(link), oldest.commit, oldest))
        seen.add(link["target"])
        if not (cause := outcome_of(index, link["target"])):
            return _descended(index, [("", link["target"], None), *steps[::-1]], outcome, seen)
        oldest = cause
    return _descended(index, [("", oldest.commit, oldest), *steps[::-1]], outcome, seen)


def _descended(
    index: Index, line: list[tuple[str, str | None, Outcome | None]], outcome: Outcome, seen: set[str]
) -> list[Step]:
    return [Step(depth, *step) for depth, step in enumerate(line)] + _sequels(index, outcome, len(line), seen)


def _sequels(index: Index, outcome: Outcome, depth: int, seen: set[str]) -> list[Step]:
    steps = []
    links = standing(index, [link for rel in RELS for link in outcome.links_in(rel)])
    for link in sorted(links, key=lambda link: link["timestamp"])[:MAX_LINKS]:
        if link["commit"] not in seen and depth <= 2 * MAX_STEPS and (later := outcome_of(index, link["commit"])):
            seen.update(later.events)
            steps += [Step(depth, _verb(link), later.commit, later), *_sequels(index, later, depth + 1, seen)]
    return steps


def _origin(outcome: Outcome) -> Event | None:
    return next((link for rel in RELS for link in outcome.links_out(rel)), None)


def _verb(link: Event) -> str:
    return "probably fixes" if link.get("how") == "suspected" else str(link["rel"])
