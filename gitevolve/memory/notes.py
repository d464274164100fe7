"""The short note that `git log --notes=evolve` shows on a significant commit."""

from gitevolve.core.text import one_line
from gitevolve.memory.index.database import Index
from gitevolve.memory.lessons import ACTIVE, lessons_from
from gitevolve.memory.outcomes import is_rewound, outcome_of, standing

OUTGOING = {("fixes", "cited"): "Fixes", ("fixes", "suspected"): "Suspected cause", ("reverts", None): "Reverts"}


def note_for(index: Index, commit: str) -> str:
    """Empty for a commit that deserves none."""
    outcome = outcome_of(index, commit)
    if not outcome or not outcome.line["significant"]:
        return ""
    lines = [f"{outcome.line['kind']}: {', '.join(outcome.line['signals'])}"]
    if outcome.failed or outcome.line["evidence"] == "validated":
        lines.append(f"Verdict: {outcome.line['evidence'].replace('_', ' ')}")
    for (rel, how), label in OUTGOING.items():
        targets = [link["target"] for link in outcome.links_out(rel) if link.get("how") == how]
        lines += [f"{label}: {_current_id(index, target)}" for target in targets]
    cited = [link for link in outcome.links_in("fixes") if link.get("how") == "cited"]
    for label, links in (("Reverted by", outcome.links_in("reverts")), ("Fixed by", cited)):
        lines += [f"{label}: {_current_id(index, link['commit'])}" for link in standing(index, links)]
    lines += [f"Lesson {one.id[:8]}: {one.title}" for one in lessons_from(index, outcome) if one.state == ACTIVE]
    return "".join(one_line(line) + "\n" for line in dict.fromkeys(lines))


def _current_id(index: Index, commit: str) -> str:
    """Return the short id of a commit or, if a rewrite has replaced it, of its successor."""
    outcome = outcome_of(index, commit)
    if outcome and outcome.commit and is_rewound(outcome.events[commit]):
        return outcome.commit[:12]
    return commit[:12]
