"""`show`."""

import click

from gitevolve.cli.lessons import print_lesson
from gitevolve.cli.opening import memory_to_read
from gitevolve.cli.output import emit, fields, json_option, say
from gitevolve.cli.proposals import show_proposal
from gitevolve.core.text import one_line
from gitevolve.memory.branch import BranchHistory
from gitevolve.memory.events.change_events import Relation
from gitevolve.memory.lessons import FORGOTTEN, Lesson, lessons_from
from gitevolve.memory.lookup import find
from gitevolve.memory.outcomes import Outcome, describe_verdict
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
        thing, index = find(memory, name), memory.index
        outcome = thing.source if isinstance(thing, Lesson) else thing
        if isinstance(thing, Lesson):
            own = [thing]
        else:
            every = lessons_from(index, thing, BranchHistory(memory.repo, index))
            own = [lesson for lesson in every if lesson.state != FORGOTTEN]
        lessons, steps = retire_outdated(memory.repo, index, own), build_chain(index, outcome) if outcome else []
    if as_json:
        if isinstance(thing, Outcome):
            record = thing.line.data | {"lessons": [lesson.as_json() for lesson in lessons]}
        else:
            record = lessons[0].as_json()
        emit(record | {"chain": [step.as_json() for step in steps]})
        return
    if isinstance(thing, Outcome):
        _print_outcome(thing)
    for lesson in lessons:
        if isinstance(thing, Outcome):
            say()
        print_lesson(lesson)
    if len(steps) > 1:
        say("\nChain", bold=True)
        for step in steps:
            say(_drawn(step), bold=step.outcome is not None and outcome is not None and step.outcome.key == outcome.key)


def _print_outcome(outcome: Outcome) -> None:
    line = outcome.line
    weight = "significant" if line.significant else "not significant"
    rows = [
        ("Date", line.timestamp),
        ("Kind", line.kind),
        ("Verdict", f"{line.result.status}, {describe_verdict(outcome)} (score {line.result.score})"),
        ("Reason", line.verdict_reason),
        ("Weight", f"{weight}: {line.reason}"),
    ]
    for name in line.signals:
        rows.append(("Signal", f"{name} ({line.signal_reasons[name]})" if name in line.signal_reasons else name))
    paths = ", ".join(line.paths[:SHOWN_PATHS])
    if line.file_count > SHOWN_PATHS:
        paths += f" and {line.file_count - SHOWN_PATHS} more"
    rows.append(("Paths", paths))
    rows.append(("Also as", ", ".join(key[:10] for key in outcome.events if key != outcome.key)))
    if line.kind == "fix" and line.significant and not outcome.links_out(Relation.FIXES):
        rows.append(("Cause", "unknown"))
    say(f"{outcome.key[:10]}  {one_line(outcome.note)}", bold=True)
    fields(rows)


def _drawn(step: Step) -> str:
    branch = f"{'    ' * (step.depth - 1)}`-- " if step.depth else ""
    relation = f"{step.relation} it: " if step.relation else ""
    if not step.outcome:
        return f"  {branch}{(step.commit or '')[:10]} (not learned)"
    date = step.outcome.line.date
    return f"  {branch}{step.outcome.key[:10]} {date} {relation}{one_line(step.outcome.note, 90)}"
