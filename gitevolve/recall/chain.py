"""The chain of change, fix and revert around one outcome."""

from typing import NamedTuple

from gitevolve.memory.events.change_events import How, LinkEvent, Relation
from gitevolve.memory.events.fields import Json
from gitevolve.memory.index.database import Index
from gitevolve.memory.outcomes import Outcome, drop_rewound, outcome_of

MAX_STEPS = 6
MAX_DEPTH = 2 * MAX_STEPS
MAX_LINKS = 20
# Of a change's several causes, the chain follows the first by this order.
RELATIONS = (Relation.REVERTS, Relation.FIXES, Relation.RELANDS, Relation.MENTIONS)
# Its other causes stand below it, so their relation is told the other way round.
PASSIVE = {
    "reverts": "reverted by",
    "fixes": "fixed by",
    "probably fixes": "probably fixed by",
    "relands": "relanded by",
    "mentions": "mentioned by",
}


class Step(NamedTuple):
    depth: int
    # How it stands to the step above it; empty at the top.
    relation: str
    commit: str | None
    # None for a commit that was never learned.
    outcome: Outcome | None

    def as_json(self) -> Json:
        record: Json = {"depth": self.depth, "relation": self.relation, "commit": self.commit}
        if not self.outcome:
            return record | {"note": None, "timestamp": None, "kind": None, "evidence": None}
        line = self.outcome.line
        return record | {"note": line.note, "timestamp": line.timestamp, "kind": line.kind, "evidence": line.evidence}


def build_chain(index: Index, outcome: Outcome) -> list[Step]:
    """Return the steps from the change that began it, through this one, to all that fixed or reverted this one."""
    seen = set(outcome.events)
    causes = _follow_causes(index, outcome, seen)
    steps = [step._replace(depth=depth) for depth, step in enumerate(reversed(causes))]
    depth = len(steps)
    steps += _list_other_causes(index, outcome, depth, seen)
    steps += _follow_sequels(index, outcome, depth, seen)
    return steps


def _follow_causes(index: Index, outcome: Outcome, seen: set[str]) -> list[Step]:
    """Return this change, the one that it answers, and so on, still without their depths. Adds them to `seen`."""
    steps: list[Step] = []
    while len(steps) < MAX_STEPS:
        links = _list_cause_links(outcome)
        if not links or links[0].target in seen:
            break
        link = links[0]
        seen.add(link.target)
        steps.append(Step(0, _name_relation(link), outcome.commit, outcome))
        cause = outcome_of(index, link.target)
        if not cause:
            return [*steps, Step(0, "", link.target, None)]
        outcome = cause
    return [*steps, Step(0, "", outcome.commit, outcome)]


def _list_other_causes(index: Index, outcome: Outcome, depth: int, seen: set[str]) -> list[Step]:
    """Return the changes that this one answers and that are not in the chain yet. Adds them to `seen`."""
    steps = []
    for link in _list_cause_links(outcome)[:MAX_LINKS]:
        if link.target in seen:
            continue
        seen.add(link.target)
        relation = PASSIVE[_name_relation(link)]
        cause = outcome_of(index, link.target)
        commit = cause.commit if cause else link.target
        steps.append(Step(depth, relation, commit, cause))
    return steps


def _follow_sequels(index: Index, outcome: Outcome, depth: int, seen: set[str]) -> list[Step]:
    """Return the changes that answer this one, oldest first, each followed by its own. Adds them to `seen`."""
    if depth > MAX_DEPTH:
        return []
    links = []
    for relation in RELATIONS:
        links += outcome.links_in(relation)
    oldest_first = sorted(drop_rewound(index, links), key=lambda link: link.timestamp)
    steps = []
    for link in oldest_first[:MAX_LINKS]:
        if link.commit in seen:
            continue
        sequel = outcome_of(index, link.commit)
        if sequel:
            seen.update(sequel.events)
            steps.append(Step(depth, _name_relation(link), sequel.commit, sequel))
            steps += _follow_sequels(index, sequel, depth + 1, seen)
    return steps


def _list_cause_links(outcome: Outcome) -> list[LinkEvent]:
    links = []
    for relation in RELATIONS:
        links += outcome.links_out(relation)
    return links


def _name_relation(link: LinkEvent) -> str:
    return "probably fixes" if link.how == How.SUSPECTED else link.relation
