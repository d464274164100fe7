"""`lessons`, `remember`, `forget` and `restore`."""

import click

from gitevolve.cli.opening import memory_to_read, memory_to_write
from gitevolve.cli.output import emit, fields, json_option, paged, say, say_diff, say_heading, say_verbatim, warn
from gitevolve.cli.values import COUNT, TEXT
from gitevolve.core.errors import EvolveError
from gitevolve.core.patterns import Patterns, translate
from gitevolve.core.plain_words import name_origin, short_id
from gitevolve.core.text import counted, one_line
from gitevolve.git.repo import Repo
from gitevolve.learn import lesson_writing
from gitevolve.learn.catch_up import is_started
from gitevolve.memory.branch import BranchHistory
from gitevolve.memory.events.lesson_events import LessonEvent, Origin
from gitevolve.memory.index.database import Index
from gitevolve.memory.lessons import ACTIVE, FORGOTTEN, Lesson
from gitevolve.memory.lessons import lessons as every_lesson
from gitevolve.memory.lookup import find, find_lesson
from gitevolve.memory.outcomes import Outcome
from gitevolve.recall.current_lessons import fold_lessons, list_current_ids
from gitevolve.recall.lesson_text import format_patterns_page, list_lesson_fields, list_quote_lines
from gitevolve.recall.relevance import retire_outdated
from gitevolve.recall.renamed_files import keep_lessons_about

SHOWN_BY_DEFAULT = 20
NO_LESSONS = "No lessons yet. They come from fixes and reverts, and from `git evolve remember`."


@click.command()
@click.option("--all", "everything", is_flag=True, help="Every lesson, with the retired and superseded ones.")
@click.option("--forgotten", is_flag=True, help="Only the forgotten ones, which `restore` brings back.")
@click.option("-n", "--limit", type=COUNT, help=f"At most this many; plain text shows {SHOWN_BY_DEFAULT}.")
@click.option("--path", "paths", multiple=True, metavar="PATH", help="About this file, folder or pattern.")
@click.option("--markdown", is_flag=True, help="Print the project's patterns as a page.")
@json_option
def lessons(
    everything: bool, forgotten: bool, limit: int | None, paths: tuple[str, ...], markdown: bool, as_json: bool
) -> None:
    """List the lessons that apply on this branch, newest first."""
    shows_all = as_json or markdown or everything
    count = limit or (None if shows_all else SHOWN_BY_DEFAULT)
    with memory_to_read() as memory:
        repo, index = memory.repo, memory.index
        patterns = translate(path for path in map(repo.path_in_repo, paths) if path != ".")
        if everything or forgotten:
            found = _list_in_any_state(repo, index, patterns, forgotten)
            total = len(found)
            shown = found[:count]
        else:
            lesson_ids = list_current_ids(repo, index, patterns)
            total = len(lesson_ids)
            shown = fold_lessons(repo, index, lesson_ids[:count])

    if as_json:
        emit(*(lesson.as_json() for lesson in shown))
        return
    with paged():
        if markdown:
            say_verbatim(format_patterns_page(shown))
            return
        for lesson in shown:
            print_lesson(lesson)
            say()
        if not limit and len(shown) < total:
            warn(f"{counted(total - len(shown), 'more lesson')}: add -n COUNT, or --path.", dim=True)
    if not shown and is_started(repo):
        warn("No such lessons." if paths or forgotten else NO_LESSONS, dim=True)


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
        lesson = lesson_writing.remember(memory, text, scope, avoid)
    if as_json:
        emit(lesson.as_json())
    else:
        say(f"Remembered {_name(lesson)}: {lesson.title}")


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
        lesson_writing.forget(memory, lesson)
    if as_json:
        emit(lesson._replace(state=FORGOTTEN).as_json())
    else:
        say(f"Forgot {_name(lesson)}: {lesson.title}")


@click.command()
@click.argument("lesson_id", metavar="ID")
@json_option
def restore(lesson_id: str, as_json: bool) -> None:
    """Bring back a forgotten or retired lesson, and its warnings.

    `lessons --forgotten` and `lessons --all` list them. A commit stands for its lesson.
    """
    with memory_to_read() as memory:
        named = find(memory, lesson_id)
        if (
            isinstance(named, Outcome)
            and not named.of_type(LessonEvent)
            and lesson_writing.restore_warnings(memory, named)
        ):
            _report_restored_warnings(named, as_json)
            return
        before = find_lesson(memory, lesson_id)
        (lesson,) = retire_outdated(memory.repo, memory.index, [lesson_writing.restore(memory, before)])
    if lesson.state != ACTIVE:
        cause = f"lesson {_name(lesson)} is still {lesson.state}, because {lesson.why}"
        raise EvolveError(cause, "to keep its advice all the same, use `git evolve remember`")
    if as_json:
        emit(lesson.as_json())
    elif before.state == ACTIVE:
        say(f"{_name(lesson)} is active on this branch already: {lesson.title}")
    else:
        say(f"Restored {_name(lesson)}: {lesson.title}")


def print_lesson(lesson: Lesson) -> None:
    say_heading(_name(lesson), lesson.title)
    print_lesson_fields(lesson)


def print_lesson_fields(lesson: Lesson) -> None:
    """Print all of a lesson but its heading."""
    event = lesson.event
    facts = [event.date, name_origin(event.origin)]
    if lesson.strength > 1:
        facts.append(f"fixed or confirmed {lesson.strength} times")
    if lesson.source and lesson.source.rewound and not lesson.source.failed:
        facts.append("rewound")
    if lesson.state != ACTIVE:
        facts.append(f"{lesson.state}: {lesson.why}")
    fields([("From", ", ".join(facts)), *list_lesson_fields(lesson, beside_quote=True)])
    label = "Tried" if event.origin in (Origin.REVERT, Origin.ROLLBACK) else "Change"
    say_diff(list_quote_lines(event), label)


def _list_in_any_state(repo: Repo, index: Index, patterns: Patterns, forgotten: bool) -> list[Lesson]:
    """Return the forgotten lessons, or else all the others."""
    every = every_lesson(index, BranchHistory(repo, index))
    found = [lesson for lesson in every if (lesson.state == FORGOTTEN) == forgotten]
    if patterns:
        found = keep_lessons_about(index, found, patterns)
    return retire_outdated(repo, index, found)


def _name(lesson: Lesson) -> str:
    return short_id(lesson.id, lesson.commit)


def _report_restored_warnings(outcome: Outcome, as_json: bool) -> None:
    if as_json:
        emit(outcome.line.data)
    else:
        say(f"Restored the warnings of {short_id(outcome.key, outcome.commit)}: {one_line(outcome.note)}")
