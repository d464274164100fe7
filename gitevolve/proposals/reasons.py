"""A proposal's evidence in words, for the terminal and the report."""

import json
from collections.abc import Iterator
from typing import Any

from gitevolve.core.text import counted
from gitevolve.proposals.decisions import GUARD, ROUTING, SKILL, Proposal


def evidence_fields(proposal: Proposal) -> list[tuple[str, str]]:
    """Labelled lines; one that continues a list has no label."""
    worded = {GUARD: _guard, SKILL: _skill, ROUTING: _routing}.get(proposal.type, _as_it_is)
    try:
        return list(worded(proposal.evidence))
    except (LookupError, TypeError):
        # An imported proposal has the evidence that its own tool kept.
        return list(_as_it_is(proposal.evidence))


def _guard(evidence: dict[str, Any]) -> Iterator[tuple[str, str]]:
    fixes = [f"{fix['commit'][:10]} {fix['date']} {fix['title']}" for fix in evidence["commits"]]
    places = [f"{place['path']}:{place['line']}: {place['text']}" for place in evidence["places"]]
    fixed, replaced = counted(evidence["fixes"], "fix", "fixes"), counted(evidence["replaced"], "line")
    yield "Evidence", f"{fixed}; {replaced} replaced, {evidence['remaining']:,} left"
    yield from _listed("Fixes", fixes, evidence["fixes"])
    yield from _listed("Still in", places, evidence["remaining"])


def _skill(evidence: dict[str, Any]) -> Iterator[tuple[str, str]]:
    uses = f"shown {counted(evidence['shown'], 'time')} and cited by {counted(evidence['cited'], 'change')}"
    yield "Evidence", f"{uses}, in {counted(evidence['sessions'], 'session')}"


def _routing(evidence: dict[str, Any]) -> Iterator[tuple[str, str]]:
    asked = counted(evidence["distinct"], "query", "different queries")
    yield "Evidence", f"{counted(evidence['misses'], 'miss', 'misses')} from {asked}"
    yield from _listed("Asked", evidence["samples"], evidence["distinct"])


def _as_it_is(evidence: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Whole, since the reviewer is about to trust it."""
    lesson = evidence.get("lesson")
    facts = {key: value for key, value in evidence.items() if key != "lesson"} | (
        lesson if isinstance(lesson, dict) else {}
    )
    lines = list(_facts(facts))
    yield from _listed("Evidence", lines, len(lines))


def _facts(facts: dict[str, Any], owner: str = "") -> Iterator[str]:
    for key, value in facts.items():
        name = f"{owner}{key.replace('_', ' ')}"
        if isinstance(value, dict) and not owner:
            yield from _facts(value, f"{name} ")
        elif text := "; ".join(map(_plain, value)) if isinstance(value, list) else _plain(value):
            yield f"{name}: {text}"


def _plain(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return (
        json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else "" if value is None else str(value)
    )


def _listed(label: str, lines: list[str], total: int) -> Iterator[tuple[str, str]]:
    more = [f"and {total - len(lines):,} more"] if total > len(lines) else []
    for number, line in enumerate([*lines, *more]):
        yield "" if number else label, line
