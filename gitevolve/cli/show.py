"""`show`."""

import click

from gitevolve.cli.lessons import print_lesson
from gitevolve.cli.opening import memory_to_read
from gitevolve.cli.output import emit, fields, json_option, say
from gitevolve.cli.proposals import show_proposal
from gitevolve.core.text import one_line
from gitevolve.memory.branch import BranchHistory
from gitevolve.memory.lessons import FORGOTTEN, Lesson, lessons_from
from gitevolve.memory.lookup import find
from gitevolve.memory.outcomes import Outcome, verdict_words
from gitevolve.recall.chain import Step, chain
from gitevolve.recall.relevance import checked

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
        lessons, steps = checked(memory.repo, index, own), chain(index, outcome) if outcome else []
    if as_json:
        record = (
            thing.line | {"lessons": [lesson.as_json() for lesson in lessons]} if isinstance(thing, Outcome) else {}
        )
        emit((record or lessons[0].as_json()) | {"chain": [step.as_json() for step in steps]})
        return
    if isinstance(thing, Outcome):
        _print_outcome(thing)
    for lesson in lessons:
        say("" if isinstance(thing, Lesson) else "\n", nl=False)
        print_lesson(lesson)
    if len(steps) > 1:
        say("\nChain", bold=True)
        for step in steps:
            say(_drawn(step), bold=step.outcome is not None and outcome is not None and step.outcome.key == outcome.key)


def _print_outcome(outcome: Outcome) -> None:
    line = outcome.line
    reasons, result = line.get("signal_reasons", {}), line["outcome"]
    more = line.get("files", 0) - SHOWN_PATHS if isinstance(line.get("files"), int) else 0
    is_untraced = line["kind"] == "fix" and line["significant"] and not outcome.links_out("fixes")
    say(f"{outcome.key[:10]}  {one_line(outcome.note)}", bold=True)
    fields(
        [
            ("Date", line["timestamp"]),
            ("Kind", line["kind"]),
            ("Verdict", f"{result['status']}, {verdict_words(outcome)} (score {result['score']})"),
            ("Reason", line.get("verdict_reason")),
            ("Weight", f"{'significant' if line['significant'] else 'not significant'}: {line.get('reason', '')}"),
            *(("Signal", f"{name} ({reasons[name]})" if name in reasons else name) for name in line["signals"]),
            ("Paths", ", ".join(line["paths"][:SHOWN_PATHS]) + (f" and {more} more" if more > 0 else "")),
            ("Also as", ", ".join(key[:10] for key in outcome.events if key != outcome.key)),
            ("Cause", "unknown" if is_untraced else ""),
        ]
    )


def _drawn(step: Step) -> str:
    branch = f"{'    ' * (step.depth - 1)}`-- " if step.depth else ""
    relation = f"{step.relation} it: " if step.relation else ""
    if not step.outcome:
        return f"  {branch}{(step.commit or '')[:10]} (not learned)"
    date = step.outcome.line["timestamp"][:10]
    return f"  {branch}{step.outcome.key[:10]} {date} {relation}{one_line(step.outcome.note, 90)}"
