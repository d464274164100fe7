"""`lessons`, `remember`, `forget` and `restore`."""

import click

from gitevolve.cli.opening import memory_to_read, memory_to_write
from gitevolve.cli.output import emit, fields, json_option, say, say_verbatim, warn
from gitevolve.cli.values import TEXT
from gitevolve.core.errors import EvolveError
from gitevolve.core.patterns import translate
from gitevolve.core.text import counted, one_line
from gitevolve.learn import lesson_writing as recording
from gitevolve.memory.branch import BranchHistory
from gitevolve.memory.events.lesson_events import LessonEvent, Origin
from gitevolve.memory.lessons import ACTIVE, FORGOTTEN, Lesson
from gitevolve.memory.lessons import lessons as every_lesson
from gitevolve.memory.lookup import find, find_lesson
from gitevolve.memory.outcomes import Outcome
from gitevolve.recall.lesson_text import format_patterns_page, list_lesson_fields
from gitevolve.recall.relevance import list_current_lessons, retire_outdated
from gitevolve.recall.renamed_files import keep_lessons_about

SHOWN_BY_DEFAULT = 20


@click.command()
@click.option("--all", "everything", is_flag=True, help="Every lesson, with the retired and superseded ones.")
@click.option("--forgotten", is_flag=True, help="Only the forgotten ones, which `restore` brings back.")
@click.option("-n", "--limit", type=click.IntRange(1), help=f"At most this many; plain text shows {SHOWN_BY_DEFAULT}.")
@click.option("--path", "paths", multiple=True, metavar="PATH", help="About this file, folder or pattern.")
@click.option("--markdown", is_flag=True, help="Print the project's patterns as a page.")
@json_option
def lessons(
    everything: bool, forgotten: bool, limit: int | None, paths: tuple[str, ...], markdown: bool, as_json: bool
) -> None:
    """List the lessons that apply on this branch, newest first."""
    with memory_to_read() as memory:
        repo, index = memory.repo, memory.index
        if everything or forgotten:
            found = retire_outdated(repo, index, every_lesson(index, BranchHistory(repo, index)))
        else:
            found = list_current_lessons(repo, index)
        patterns = translate(path for path in map(repo.path_in_repo, paths) if path != ".")
        if patterns:
            found = keep_lessons_about(index, found, patterns)
    found = [lesson for lesson in found if (lesson.state == FORGOTTEN) == forgotten]
    if as_json:
        emit(*(lesson.as_json() for lesson in found[:limit]))
    elif markdown:
        say_verbatim(format_patterns_page(found[:limit]))
    else:
        shown = found[: limit or (None if everything else SHOWN_BY_DEFAULT)]
        for lesson in shown:
            print_lesson(lesson)
            say()
        if not limit and len(shown) < len(found):
            warn(f"{counted(len(found) - len(shown), 'more lesson')}: add -n COUNT, or --path.", dim=True)


@click.command()
@click.argument("text", type=TEXT)
@click.option("--path", "paths", multiple=True, metavar="PATH", help="Where it applies: a file, folder or pattern.")
@click.option(
    "--avoid", multiple=True, type=TEXT, metavar="TEXT", help="Literal text that the guard warns of in added lines."
)
@json_option
def remember(text: str, paths: tuple[str, ...], avoid: tuple[str, ...], as_json: bool) -> None:
    """Add a lesson in your own words."""
    with memory_to_write() as memory:
        scope = [path for path in map(memory.repo.path_in_repo, paths) if path != "."]
        lesson = recording.remember(memory, text, scope, avoid)
    emit(lesson.as_json()) if as_json else say(f"Remembered {lesson.id[:8]}: {lesson.title}")


@click.command()
@click.argument("lesson_id", metavar="ID")
@click.option("--purge", is_flag=True, help="Erase its text from the journal's whole history, for a leaked secret.")
@json_option
def forget(lesson_id: str, purge: bool, as_json: bool) -> None:
    """Stop showing a lesson, and stop warning of it."""
    if purge:
        from gitevolve.cli.sync import purge_and_report

        purge_and_report(lesson_id, as_json)
        return
    with memory_to_read() as memory:
        lesson = find_lesson(memory, lesson_id)
        recording.forget(memory, lesson)
    forgotten = lesson._replace(state=FORGOTTEN)
    emit(forgotten.as_json()) if as_json else say(f"Forgot {lesson.id[:8]}: {lesson.title}")


@click.command()
@click.argument("lesson_id", metavar="ID")
@json_option
def restore(lesson_id: str, as_json: bool) -> None:
    """Bring back a forgotten or retired lesson, and its warnings.

    `lessons --forgotten` and `lessons --all` list them. A commit stands for its lesson.
    """
    with memory_to_read() as memory:
        named = find(memory, lesson_id)
        if isinstance(named, Outcome) and not named.of_type(LessonEvent) and recording.restore_warnings(memory, named):
            _report_restored_warnings(named, as_json)
            return
        before = find_lesson(memory, lesson_id)
        (lesson,) = retire_outdated(memory.repo, memory.index, [recording.restore(memory, before)])
    if lesson.state != ACTIVE:
        cause = f"lesson {lesson.id[:8]} is still {lesson.state}, because {lesson.why}"
        raise EvolveError(cause, "to keep its advice all the same, use `git evolve remember`")
    if as_json:
        emit(lesson.as_json())
    elif before.state == ACTIVE:
        say(f"{lesson.id[:8]} is active on this branch already: {lesson.title}")
    else:
        say(f"Restored {lesson.id[:8]}: {lesson.title}")


def print_lesson(lesson: Lesson) -> None:
    event = lesson.event
    facts = [event.date, f"{event.origin} {lesson.commit[:10]}" if lesson.commit else event.origin]
    if lesson.strength > 1:
        facts.append(f"strength {lesson.strength}")
    if lesson.source and lesson.source.rewound and not lesson.source.failed:
        facts.append("rewound")
    if lesson.state != ACTIVE:
        facts.append(f"{lesson.state}: {lesson.why}")
    say(f"{lesson.id[:8]}  {one_line(lesson.title)}", bold=True)
    fields([("From", ", ".join(facts)), *list_lesson_fields(lesson)])
    label = "Tried" if event.origin in (Origin.REVERT, Origin.ROLLBACK) else "Change"
    for line in event.quote:
        fields([(label, line)])
        label = ""


def _report_restored_warnings(outcome: Outcome, as_json: bool) -> None:
    if as_json:
        emit(outcome.line.data)
    else:
        say(f"Restored the warnings of {outcome.key[:10]}: {one_line(outcome.note)}")
