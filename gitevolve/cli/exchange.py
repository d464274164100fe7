"""`export` and `import`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gitevolve.cli.opening import memory_to_read, memory_to_write
from gitevolve.cli.output import emit, json_option, progress_bar, say, warn
from gitevolve.cli.values import TEXT
from gitevolve.core.text import counted, printable
from gitevolve.exchange.export import read_export
from gitevolve.learn.catch_up import reword_pending
from gitevolve.memory.store import Memory

# The importers and GEP are loaded where they are used, so that a plain `export` starts quickly.
if TYPE_CHECKING:
    from gitevolve.exchange.intake import Intake
    from gitevolve.exchange.records import ImportProblem

PROBLEMS_SHOWN = 20
IRREGULAR_PLURALS = {"miss": "misses"}

validation_option = click.option(
    "--validation",
    type=TEXT,
    multiple=True,
    metavar="COMMAND",
    help="The gene's validation, in place of validate.commands.",
)


@click.command()
@click.option("--gep", "name", metavar="ID", help="Print this lesson or commit as a GEP bundle instead.")
@validation_option
@json_option
def export(name: str | None, validation: tuple[str, ...], as_json: bool) -> None:
    """Print every line of the journal, or one lesson as a GEP bundle.

    With --json, damaged lines are left out.
    """
    if validation and name is None:
        raise click.UsageError("--validation goes with --gep.")
    with memory_to_read() as memory:
        if name is None:
            _print_journal(memory, with_damaged=not as_json)
        else:
            from gitevolve.exchange.gep import make_bundle

            emit(make_bundle(memory, name, validation).as_json())


@click.command("import")
@click.argument("path", type=click.Path(path_type=Path, readable=False))
@click.option("--dry-run", is_flag=True, help="Say what would be imported, and write nothing.")
@click.option("--project", "former", multiple=True, metavar="FOLDER", help="Also take the records made in this folder.")
@click.option("--all-projects", is_flag=True, help="Take the records of every project in the store.")
@json_option
def import_(path: Path, dry_run: bool, former: tuple[str, ...], all_projects: bool, as_json: bool) -> None:
    """Bring in an export, pull requests, or the memory of Evolver, ASSA or Kodelyth ECC.

    PATH is a file, or the folder of a store. Importing it again adds only what is new.

    For pull requests, save the output of `gh pr list --state merged --limit 1000 --json
    number,title,body,mergeCommit`.
    """
    from gitevolve.exchange.importing import read_store, take_store
    from gitevolve.exchange.intake import Intake
    from gitevolve.exchange.projects import Project

    store = read_store(path)
    opened = memory_to_read(hint=False) if dry_run else memory_to_write()
    with opened as memory:
        project = Project(memory.repo, former, all_projects)
        intake = Intake(memory, project, dry_run)
        take_store(intake, store)
        if not dry_run:
            with progress_bar("Rewording lessons") as progress:
                reword_pending(memory, progress)

    format_names = [known_format.name for known_format in store.formats]
    if as_json:
        emit({"formats": format_names, **intake.as_json()})
    else:
        _print_report(intake, format_names)


def _print_journal(memory: Memory, with_damaged: bool) -> None:
    """Print the journal byte for byte, or on a terminal without its control characters."""
    lines = read_export(memory, with_damaged)
    if sys.stdout.isatty():
        texts = [printable(line.decode(errors="replace")) for line in lines]
        print("\n".join(texts))
    else:
        sys.stdout.buffer.writelines(line + b"\n" for line in lines)


def _print_report(intake: "Intake", format_names: list[str]) -> None:
    from gitevolve.exchange.intake import OTHER_PROJECT

    say(_summarise_import(intake, format_names))
    if intake.known:
        say(f"Already here: {intake.known:,}.")
    for reason, count in intake.skipped.items():
        say(f"Left out: {count:,} {reason}.")
    for note in intake.notes:
        say(note)
    _print_problems(sorted(intake.problems))
    if intake.skipped[OTHER_PROJECT]:
        say("For other projects' records, add --project FOLDER or --all-projects.", dim=True)


def _summarise_import(intake: "Intake", format_names: list[str]) -> str:
    counts = []
    for noun, count in intake.imported.items():
        counts.append(counted(count, noun, IRREGULAR_PLURALS.get(noun, "")))
    verb = "Would import" if intake.dry_run else "Imported"
    summary = f"{verb} {', '.join(counts) or 'nothing'}"
    if format_names:
        summary += f" from {', '.join(format_names)}"
    return f"{summary}."


def _print_problems(problems: list["ImportProblem"]) -> None:
    for problem in problems[:PROBLEMS_SHOWN]:
        warn(f"{problem.file}:{problem.line}: not imported: {problem.problem}")
    unshown = len(problems) - PROBLEMS_SHOWN
    if unshown > 0:
        warn(f"And {unshown:,} more, which --json lists.")
