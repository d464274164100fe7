"""A proposal's evidence: what a guard rule's holds, and any in words, for the terminal and the report."""

import json
from typing import NamedTuple, TypedDict, cast

from gitevolve.core.text import counted
from gitevolve.memory.events.fields import Json
from gitevolve.proposals.decisions import GUARD, ROUTING, SKILL, Proposal


class QuotedFix(TypedDict):
    commit: str
    date: str
    title: str


class QuotedLine(TypedDict):
    path: str
    line: int
    text: str


class GuardEvidence(TypedDict):
    """A guard proposal's evidence, as the journal holds it."""

    old: str
    new: str
    paths: list[str]
    # How many fixes made the replacement, and the newest of them, oldest first.
    fixes: int
    commits: list[QuotedFix]
    # How many lines were replaced.
    replaced: int
    # How many lines still have the old form, and the first of them.
    remaining: int
    places: list[QuotedLine]


class LabelledLine(NamedTuple):
    # Empty in a line that continues a list.
    label: str
    text: str


def describe_evidence(proposal: Proposal) -> list[LabelledLine]:
    """Return a proposal's evidence as labelled lines."""
    evidence = proposal.evidence
    try:
        if proposal.type == GUARD:
            return _describe_guard(cast(GuardEvidence, evidence))
        if proposal.type == SKILL:
            return _describe_skill(evidence)
        if proposal.type == ROUTING:
            return _describe_routing(evidence)
    except (LookupError, TypeError):
        # An imported proposal has the evidence that its own tool kept.
        pass
    return _describe_whole(evidence)


def _describe_guard(evidence: GuardEvidence) -> list[LabelledLine]:
    fix_count = counted(evidence["fixes"], "fix", "fixes")
    line_count = counted(evidence["replaced"], "line")
    summary = f"{fix_count}; {line_count} replaced, {evidence['remaining']:,} left"
    fixes = [f"{fix['commit'][:10]} {fix['date']} {fix['title']}" for fix in evidence["commits"]]
    lines = [f"{line['path']}:{line['line']}: {line['text']}" for line in evidence["places"]]
    return [
        LabelledLine("Evidence", summary),
        *_label_list("Fixes", fixes, evidence["fixes"]),
        *_label_list("Still in", lines, evidence["remaining"]),
    ]


def _describe_skill(evidence: Json) -> list[LabelledLine]:
    shown = counted(evidence["shown"], "time")
    cited = counted(evidence["cited"], "change")
    sessions = counted(evidence["sessions"], "session")
    return [LabelledLine("Evidence", f"shown {shown} and cited by {cited}, in {sessions}")]


def _describe_routing(evidence: Json) -> list[LabelledLine]:
    misses = counted(evidence["misses"], "miss", "misses")
    queries = counted(evidence["distinct"], "query", "different queries")
    return [
        LabelledLine("Evidence", f"{misses} from {queries}"),
        *_label_list("Asked", evidence["samples"], evidence["distinct"]),
    ]


def _describe_whole(evidence: Json) -> list[LabelledLine]:
    """Return every key of the evidence, and of the lesson in it, since the reviewer is about to trust it."""
    facts = dict(evidence)
    lesson = facts.pop("lesson", None)
    if isinstance(lesson, dict):
        facts.update(lesson)
    lines = _list_facts(facts)
    return _label_list("Evidence", lines, len(lines))


def _list_facts(facts: Json, prefix: str = "") -> list[str]:
    """Return a line for each key that has a value. An object is opened one level deep."""
    lines = []
    for key, value in facts.items():
        name = prefix + key.replace("_", " ")
        if isinstance(value, dict) and not prefix:
            lines += _list_facts(value, f"{name} ")
            continue
        items = value if isinstance(value, list) else [value]
        text = "; ".join(map(_format_value, items))
        if text:
            lines.append(f"{name}: {text}")
    return lines


def _format_value(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False)
    return str(value)


def _label_list(label: str, shown: list[str], total: int) -> list[LabelledLine]:
    """Return some lines under one label, and say how many of the total are left out."""
    texts = list(shown)
    if total > len(shown):
        texts.append(f"and {total - len(shown):,} more")
    lines = []
    for text in texts:
        lines.append(LabelledLine(label, text))
        label = ""
    return lines
