"""What an agent should know now, within a budget. Agents' hooks call this, so it imports little."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from gitevolve.context.budget import Page, count_cost, estimate_tokens
from gitevolve.context.entries import (
    DEPENDENCIES,
    HEADINGS,
    RECALLED,
    SAFETY,
    Entry,
    find_lesson_entries,
    find_rule_entries,
)
from gitevolve.context.surroundings import read_surroundings
from gitevolve.core.text import counted
from gitevolve.git.repo import Repo
from gitevolve.library.loading import read_library
from gitevolve.library.rules import Problem
from gitevolve.memory.events.fields import Json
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
        return [entry.id for entry in self.list_entries(FULL) if entry.lesson and RECALLED in entry.why]

    @property
    def left_out(self) -> list[str]:
        return [entry.id for entry in self.list_entries(LEFT_OUT)]

    def list_entries(self, wanted_form: str) -> list[Entry]:
        return [entry for entry, form in self.entries if form == wanted_form]

    def as_json(self) -> Json:
        lessons = []
        rules = []
        for entry, form in self.entries:
            if form == LEFT_OUT:
                continue
            record = entry.as_json() | {"form": form}
            if entry.is_lesson:
                lessons.append(record)
            else:
                rules.append(record)
        return {
            "text": self.text,
            "tokens": estimate_tokens(self.text),
            "budget": self.budget,
            "lessons": lessons,
            "rules": rules,
            "left_out": self.left_out,
            "problems": [problem._asdict() for problem in self.problems],
        }


class Layout(NamedTuple):
    """One attempt at filling the page."""

    blocks: list[str]
    # For each entry, the form that there was room for.
    forms: list[str]
    # The entries that were left out, by the names under which they are cited.
    missing: list[str]


def build_context(
    repo: Repo, index: Index | None, query: str = "", paths: Sequence[str] = (), budget: int | None = None
) -> Context:
    """Return the lessons and rules for a task.

    `paths` are from the top of the work tree, and `budget` is in tokens as `estimate_tokens` counts them.
    """
    work = read_surroundings(repo, query, paths)
    library = read_library()
    lessons = find_lesson_entries(repo, index, work)
    entries = lessons + find_rule_entries(repo, library.rules, work, lessons)
    entries.sort(key=lambda entry: HEADINGS.index(entry.heading))
    if budget is None:
        budget = repo.config["context.budget"]
    return fit_to_budget(entries, budget, library.problems)


def fit_to_budget(entries: list[Entry], budget: int, problems: list[Problem]) -> Context:
    """Return as much of the entries as a budget allows. They come most important first."""
    problem_note = _describe_problems(problems, budget)
    room = budget - count_cost(OPENING) - count_cost(problem_note)
    layout = _lay_out(entries, room, most_for_names=int(budget * NAMES_SHARE))
    blocks = [OPENING, *layout.blocks] if layout.blocks else []
    spent = sum(map(count_cost, blocks)) + count_cost(problem_note)
    notice = _fit_notice(layout.missing, budget - spent)
    text = "\n\n".join(block for block in (*blocks, notice, problem_note) if block)
    return Context(text, budget, list(zip(entries, layout.forms, strict=True)), problems)


def _describe_problems(problems: list[Problem], budget: int) -> str:
    if not problems:
        return ""
    note = f"{counted(len(problems), 'rule file')} cannot be read; run `git evolve weave`."
    return note if count_cost(note) <= budget else ""


def _lay_out(entries: list[Entry], room: int, most_for_names: int) -> Layout:
    """Fill the page, and set room aside to count and to name what is left out."""
    layout = _fill_page(entries, room, spared=0)
    for_count = count_cost(_write_notice(len(entries), []))
    for_names: int | None = None
    # Setting room aside may leave out more, whose names need more room.
    while layout.missing:
        needed = min(count_cost(", ".join(layout.missing)), most_for_names)
        if for_names is not None and for_names >= needed:
            break
        for_names = needed
        layout = _fill_page(entries, room - for_count, spared=for_names)
    return layout


def _fill_page(entries: list[Entry], room: int, spared: int) -> Layout:
    """Give each entry the longest form that fits. Only safety rules may use the `spared` part of the room."""
    page = Page(HEADINGS, room)
    forms = [LEFT_OUT] * len(entries)
    # Every safety rule is named before any of them is spelt out, so that a long one cannot push out the next.
    for number, entry in enumerate(entries):
        if entry.heading == SAFETY and page.put(SAFETY, number, entry.skeleton):
            forms[number] = SKELETON
    for number, entry in enumerate(entries):
        to_spare = 0 if entry.heading == SAFETY else spared
        may_be_full = entry.heading != DEPENDENCIES
        if may_be_full and page.put(entry.heading, number, entry.full, to_spare):
            forms[number] = FULL
        elif page.put(entry.heading, number, entry.skeleton, to_spare):
            forms[number] = SKELETON
    missing = [entry.cited_as for entry, form in zip(entries, forms, strict=True) if form == LEFT_OUT]
    return Layout(page.list_blocks(), forms, missing)


def _fit_notice(missing: list[str], room: int) -> str:
    """Return the notice that names the most of what is missing, or nothing if even the count does not fit."""

    def name_first(count: int) -> str:
        return _write_notice(len(missing), missing[:count])

    counts = range(len(missing) + 1)
    too_many = bisect_right(counts, room, key=lambda count: count_cost(name_first(count)))
    return name_first(too_many - 1) if too_many else ""


def _write_notice(count: int, ids: list[str]) -> str:
    if not count:
        return ""
    notice = f"{count} more left out to fit the budget"
    if ids:
        notice += f": {', '.join(ids)}"
    return notice
