"""The short note that `git log --notes=evolve` shows on a significant commit."""

from gitevolve.core.text import one_line
from gitevolve.memory.events.change_events import Evidence, How, Relation
from gitevolve.memory.index.database import Index
from gitevolve.memory.lessons import ACTIVE, lessons_from
from gitevolve.memory.outcomes import Outcome, drop_rewound, is_rewound, outcome_of

# The label of a link from the commit, by its relation and its `how`.
OUTGOING_LABELS = {
    (Relation.FIXES, How.CITED): "Fixes",
    (Relation.FIXES, How.SUSPECTED): "Suspected cause",
    (Relation.REVERTS, ""): "Reverts",
}
SHORT_ID_LENGTH = 12


def note_for(index: Index, commit: str) -> str:
    """Return a commit's note; nothing for a commit that deserves none."""
    outcome = outcome_of(index, commit)
    if outcome is None or not outcome.line.significant:
        return ""

    signals = ", ".join(outcome.line.signals)
    lines = [f"{outcome.line.kind}: {signals}"]
    if outcome.failed or outcome.line.evidence == Evidence.VALIDATED:
        verdict = outcome.line.evidence.replace("_", " ")
        lines.append(f"Verdict: {verdict}")
    lines += _describe_links_out(index, outcome)
    lines += _describe_links_in(index, outcome)
    for lesson in lessons_from(index, outcome):
        if lesson.state == ACTIVE:
            lines.append(f"Lesson {lesson.id[:8]}: {lesson.title}")

    distinct_lines = dict.fromkeys(lines)
    return "".join(one_line(line) + "\n" for line in distinct_lines)


def _describe_links_out(index: Index, outcome: Outcome) -> list[str]:
    lines = []
    for (relation, how), label in OUTGOING_LABELS.items():
        for link in outcome.links_out(relation):
            if link.how == how:
                lines.append(f"{label}: {_find_current_id(index, link.target)}")
    return lines


def _describe_links_in(index: Index, outcome: Outcome) -> list[str]:
    lines = []
    for link in drop_rewound(index, outcome.links_in(Relation.REVERTS)):
        lines.append(f"Reverted by: {_find_current_id(index, link.commit)}")
    cited = [link for link in outcome.links_in(Relation.FIXES) if link.how == How.CITED]
    for link in drop_rewound(index, cited):
        lines.append(f"Fixed by: {_find_current_id(index, link.commit)}")
    return lines


def _find_current_id(index: Index, commit: str) -> str:
    """Return the short id of a commit or, if a rewrite has replaced it, of its successor."""
    outcome = outcome_of(index, commit)
    if outcome and outcome.commit and is_rewound(outcome.events[commit]):
        return outcome.commit[:SHORT_ID_LENGTH]
    return commit[:SHORT_ID_LENGTH]
