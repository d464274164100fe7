"""What an agent should know now, within a budget. Agents' hooks call this, so it imports little."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Any, NamedTuple

from gitevolve.context.budget import Page, cost_of, estimate_tokens
from gitevolve.context.entries import (
    DEPENDENCIES,
    HEADINGS,
    RECALLED,
    SAFETY,
    Entry,
    lesson_entries,
    rule_entries,
)
from gitevolve.context.surroundings import surroundings_of
from gitevolve.core.text import counted
from gitevolve.git.repo import Repo
from gitevolve.library.loading import read_library
from gitevolve.library.rules import Problem
from gitevolve.memory.index.database import Index

OPENING = "Cite each rule or lesson that you follow as `[Rule: <id>]`."
FULL, SKELETON, LEFT_OUT = "full", "skeleton", "left_out"
# The most of the budget that goes on naming what did not fit.
NAMES_SHARE = 0.25


class Context(NamedTuple):
    text: str
    budget: int
    # All that applies, each with the form that there was room for.
    entries: list[tuple[Entry, str]]
    # Rule files that cannot be read.
    problems: list[Problem]

    @property
    def lesson_ids(self) -> list[str]:
        return [entry.id for entry, form in self.entries if entry.is_lesson and form != LEFT_OUT]

    @property
    def recalled_ids(self) -> list[str]:
        """Lessons that the query or the paths called for. Only these count as used; the others are always there."""
        return [entry.id for entry, form in self.entries if entry.lesson and RECALLED in entry.why and form == FULL]

    @property
    def left_out(self) -> list[str]:
        return [entry.id for entry, form in self.entries if form == LEFT_OUT]

    def as_json(self) -> dict[str, Any]:
        shown = [(entry, entry.as_json() | {"form": form}) for entry, form in self.entries if form != LEFT_OUT]
        return {
            "text": self.text,
            "tokens": estimate_tokens(self.text),
            "budget": self.budget,
            "lessons": [record for entry, record in shown if entry.is_lesson],
            "rules": [record for entry, record in shown if not entry.is_lesson],
            "left_out": self.left_out,
            "problems": [problem._asdict() for problem in self.problems],
        }


def build_context(
    repo: Repo, index: Index | None, query: str = "", paths: Sequence[str] = (), budget: int | None = None
) -> Context:
    """`paths` are from the top of the work tree, and `budget` is in tokens as `estimate_tokens` counts them."""
    work, library = surroundings_of(repo, query, paths), read_library()
    lessons = lesson_entries(repo, index, work) if index else []
    entries = [*lessons, *rule_entries(repo, library.rules, work, lessons)]
    entries.sort(key=lambda entry: HEADINGS.index(entry.heading))
    return fitted(entries, repo.config["context.budget"] if budget is None else budget, library.problems)


def fitted(entries: list[Entry], budget: int, problems: list[Problem]) -> Context:
    """`entries` come most important first."""
    broken = f"{counted(len(problems), 'rule file')} cannot be read; run `git evolve weave`." if problems else ""
    broken = broken if cost_of(broken) <= budget else ""
    room = budget - cost_of(OPENING) - cost_of(broken)
    page, forms = _filled(entries, room, 0)
    # Room is set aside to count and to name what is left out, which may leave out more.
    for_count, for_names = cost_of(_notice(len(entries), [])), -1
    while (missing := _missing(entries, forms)) and for_names < (
        needed := min(cost_of(", ".join(missing)), int(budget * NAMES_SHARE))
    ):
        for_names = needed
        page, forms = _filled(entries, room - for_count, for_names)
    blocks = [OPENING, *page.blocks()] if page.blocks() else []
    notice = _longest_notice(missing, budget - sum(map(cost_of, [*blocks, broken])))
    text = "\n\n".join(filter(None, [*blocks, notice, broken]))
    return Context(text, budget, list(zip(entries, forms, strict=True)), problems)


def _filled(entries: list[Entry], room: int, spared: int) -> tuple[Page, list[str]]:
    """Only safety rules may use the `spared` part of the room."""
    page, forms = Page(HEADINGS, room), [LEFT_OUT] * len(entries)
    # Every safety rule is named before any of them is spelt out, so that a long one cannot push out the next.
    tries = [(number, SKELETON) for number, entry in enumerate(entries) if entry.heading == SAFETY]
    for number, entry in enumerate(entries):
        tries += [(number, SKELETON)] if entry.heading == DEPENDENCIES else [(number, FULL), (number, SKELETON)]
    for number, form in tries:
        entry = entries[number]
        block = entry.full if form == FULL else entry.skeleton
        if forms[number] != FULL and page.put(entry.heading, number, block, 0 if entry.heading == SAFETY else spared):
            forms[number] = form
    return page, forms


def _missing(entries: list[Entry], forms: list[str]) -> list[str]:
    return [entry.cited_as for entry, form in zip(entries, forms, strict=True) if form == LEFT_OUT]


def _longest_notice(ids: list[str], room: int) -> str:
    too_many = bisect_right(range(len(ids) + 1), room, key=lambda count: cost_of(_notice(len(ids), ids[:count])))
    return _notice(len(ids), ids[: too_many - 1]) if too_many else ""


def _notice(count: int, ids: list[str]) -> str:
    if not count:
        return ""
    named = f": {', '.join(ids)}" if ids else ""
    return f"{count} more left out to fit the budget{named}"
