"""All that the page shows, as plain data."""

from collections import defaultdict
from typing import Any

from gitevolve import __version__
from gitevolve.advise.chain import Step, chain
from gitevolve.advise.pages import lesson_fields
from gitevolve.advise.proposals.records import PENDING, ROUTING, Proposal, proposals
from gitevolve.advise.proposals.words import evidence_fields
from gitevolve.advise.relevance import current_lessons
from gitevolve.core.text import one_line, printable
from gitevolve.git.commits import head_commit
from gitevolve.git.repo import Repo
from gitevolve.library.reading import read_library
from gitevolve.library.rules import LEVELS, keys, with_status
from gitevolve.memory.events import timestamp
from gitevolve.memory.index import Index
from gitevolve.memory.lessons import Lesson
from gitevolve.memory.lines import names_of
from gitevolve.memory.outcomes import verdict_words
from gitevolve.memory.selection import Selection, selected
from gitevolve.report.timeline import Change, as_change, timeline
from gitevolve.syntax.paths import path_class

HOT_FILES = 12
MAX_STEPS = 12


def contents(repo: Repo, index: Index) -> dict[str, Any]:
    """It holds no absolute path and no query, so that the page can be passed on."""
    changes = [as_change(outcome) for outcome in selected(index, Selection())]
    days = [change.day for change in changes]
    return {
        "name": one_line(repo.root.name),
        "head": (head_commit(repo) or "")[:10],
        "made": timestamp()[:10],
        "version": __version__,
        "span": [min(days).isoformat(), max(days).isoformat()] if days else [],
        "timeline": timeline(changes),
        "files": hot_files(repo, index, changes),
        "lessons": [_lesson(index, lesson) for lesson in current_lessons(repo, index)],
        "proposals": [_proposal(one) for one in proposals(index) if one.status == PENDING],
        "levels": LEVELS,
        "rules": _rules(),
    }


def hot_files(repo: Repo, index: Index, changes: list[Change]) -> list[dict[str, Any]]:
    """The product's files that were fixed more than once, under today's names."""
    listed = repo.run("ls-tree", "-r", "-z", "--name-only", "HEAD").stdout if head_commit(repo) else b""
    present = set(listed.decode(errors="backslashreplace").split("\0"))
    today: dict[str, str | None] = {}
    fixes = defaultdict(list)
    for change in changes:
        for path in set(change.paths) - today.keys():
            names = [path] if path in present else sorted(present.intersection(names_of(index, path).values()))
            today[path] = names[0] if names and path_class(names[0], repo.config) == "code" else None
        for name in filter(None, {today[path] for path in change.paths}):
            fixes[name].append(change)
    most = sorted((name for name in fixes if len(fixes[name]) > 1), key=lambda name: (-len(fixes[name]), name))
    return [
        {
            "path": one_line(name, 500),
            "names": [one_line(path, 500) for path in sorted(today) if today[path] == name],
            "fixes": len(fixes[name]),
            "again": sum("recurring_error" in fix.signals for fix in fixes[name]),
            "last": max(fix.day for fix in fixes[name]).isoformat(),
        }
        for name in most[:HOT_FILES]
    ]


def _lesson(index: Index, lesson: Lesson) -> dict[str, Any]:
    steps = chain(index, lesson.source) if lesson.source else []
    return {
        "id": lesson.id[:8],
        "title": one_line(lesson.title),
        "date": lesson.event["timestamp"][:10],
        "origin": one_line(lesson.event["origin"], 20),
        "commit": (lesson.commit or "")[:10],
        "fields": lesson_fields(lesson),
        "paths": [one_line(path, 500) for path in lesson.event["paths"][:20]],
        "quote": [one_line(line) for line in lesson.event["quote"]],
        "chain": [_step(step) for step in steps[:MAX_STEPS]] if len(steps) > 1 else [],
    }


def _step(step: Step) -> list[object]:
    outcome = step.outcome
    told = [outcome.line["timestamp"][:10], one_line(outcome.note), verdict_words(outcome)] if outcome else [""] * 3
    return [step.depth, step.relation, (step.commit or "")[:10], *told]


def _proposal(proposal: Proposal) -> dict[str, Any]:
    if proposal.type == ROUTING:
        # Only the counts: the queries are the user's own.
        evidence = evidence_fields(proposal._replace(evidence=proposal.evidence | {"samples": []}))[:1]
    else:
        evidence = evidence_fields(proposal)
    return {
        "id": proposal.id[:8],
        "type": one_line(proposal.type, 20),
        "title": one_line(proposal.title),
        "fields": [(label, one_line(value, 1000)) for label, value in [("Target", proposal.target), *evidence]],
        "draft": printable(proposal.draft),
    }


def _rules() -> list[dict[str, Any]]:
    return [
        {
            "key": rule.key,
            "id": one_line(rule.id),
            "level": rule.level,
            "title": one_line(rule.title),
            "status": rule.status,
            "rationale": one_line(rule.rationale, 1000),
            "triggers": one_line(", ".join(rule.triggers), 1000),
            "depends_on": keys(rule.depends_on),
            "supersedes": keys(rule.supersedes),
        }
        for rule in with_status(read_library().rules)
    ]
