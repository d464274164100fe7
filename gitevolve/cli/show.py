"""`show`."""

import click

from gitevolve.cli.lessons import print_lesson
from gitevolve.cli.opening import memory_to_read
from gitevolve.cli.output import emit, fields, json_option, paged, say, say_beside, say_heading
from gitevolve.cli.proposals import show_proposal
from gitevolve.core.plain_words import COMMIT_DIGITS, list_classification_fields, name_kind, short_id
from gitevolve.core.text import one_line
from gitevolve.memory.branch import BranchHistory
from gitevolve.memory.events.change_events import Relation
from gitevolve.memory.events.fields import Json
from gitevolve.memory.lessons import FORGOTTEN, Lesson, lessons_from
from gitevolve.memory.lookup import find
from gitevolve.memory.outcomes import Outcome, describe_verdict
from gitevolve.memory.store import Memory
from gitevolve.recall.chain import Step, build_chain
from gitevolve.recall.relevance import retire_outdated

SHOWN_PATHS = 10


@click.command()
@click.argument("name", default="HEAD", metavar="[ID]")
@json_option
def show(name: str, as_json: bool) -> None:
    """Show a commit's outcome, a lesson or a proposal, with its chain of cause and fix."""
    with memory_to_read(hint=False) as memory:
        if show_proposal(memory, name, as_json):
            return
        named = find(memory, name)
        outcome = named.source if isinstance(named, Lesson) else named
        lessons = _list_lessons(memory, named)
        steps = build_chain(memory.index, outcome) if outcome else []
    if as_json:
        emit(_describe_as_json(named, lessons, steps))
        return
    with paged():
        if isinstance(named, Outcome):
            _print_outcome(named)
        for lesson in lessons:
            if isinstance(named, Outcome):
                say()
            print_lesson(lesson)
        if outcome and len(steps) > 1:
            _print_chain(steps, outcome)


def _list_lessons(memory: Memory, named: Lesson | Outcome) -> list[Lesson]:
    """Return the lesson that was named, or those of a change that are not forgotten."""
    if isinstance(named, Lesson):
        lessons = [named]
    else:
        every = lessons_from(memory.index, named, BranchHistory(memory.repo, memory.index))
        lessons = [lesson for lesson in every if lesson.state != FORGOTTEN]
    return retire_outdated(memory.repo, memory.index, lessons)


def _describe_as_json(named: Lesson | Outcome, lessons: list[Lesson], steps: list[Step]) -> Json:
    if isinstance(named, Outcome):
        record = named.line.data | {"lessons": [lesson.as_json() for lesson in lessons]}
    else:
        record = lessons[0].as_json()
    return record | {"chain": [step.as_json() for step in steps]}


def _print_outcome(outcome: Outcome) -> None:
    line = outcome.line
    paths = ", ".join(line.paths[:SHOWN_PATHS])
    if line.file_count > SHOWN_PATHS:
        paths += f" and {line.file_count - SHOWN_PATHS} more"
    other_commits = [key[:COMMIT_DIGITS] for key in outcome.events if key != outcome.key]
    rows = [
        ("Date", line.date),
        ("Kind", name_kind(line.kind)),
        ("Verdict", describe_verdict(outcome)),
        ("Reason", line.verdict_reason),
        *list_classification_fields(line.significant, line.reason, line.signals, line.signal_reasons),
        ("Paths", paths),
        ("Also as", ", ".join(other_commits)),
    ]
    if line.kind == "fix" and line.significant and not outcome.links_out(Relation.FIXES):
        rows.append(("Fixes", "no earlier commit was found to be the cause"))
    say_heading(short_id(outcome.key, outcome.commit), outcome.note)
    fields(rows)


def _print_chain(steps: list[Step], shown: Outcome) -> None:
    say("\nChain", bold=True)
    for step in steps:
        margin = "  "
        if step.depth:
            margin += "    " * (step.depth - 1) + "`-- "
        is_shown = step.outcome is not None and step.outcome.key == shown.key
        say_beside(margin, _describe_step(step), bold=is_shown)


def _describe_step(step: Step) -> str:
    outcome = step.outcome
    if not outcome:
        return f"{short_id('', step.commit)} (not learned)"
    relation = f"{step.relation} it: " if step.relation else ""
    return f"{short_id(outcome.key, outcome.commit)} {outcome.line.date} {relation}{one_line(outcome.note, 90)}"
