"""`export` and `import`."""

import sys
from itertools import chain
from pathlib import Path
from typing import Any

import click

from gitevolve.cli.opening import memory_to_read, memory_to_write
from gitevolve.cli.output import emit, json_option, say, warn
from gitevolve.core.text import counted, printable
from gitevolve.exchange.export import damaged_lines, sound_lines

PROBLEMS_SHOWN = 20

validation_option = click.option(
    "--validation", multiple=True, metavar="COMMAND", help="The gene's validation, in place of validate.commands."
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
            lines = chain(sound_lines(memory), [] if as_json else damaged_lines(memory))
            if sys.stdout.isatty():
                print(*(printable(line.decode(errors="replace")) for line in lines), sep="\n")
            else:
                sys.stdout.buffer.writelines(line + b"\n" for line in lines)
        else:
            from gitevolve.exchange.gep import bundle

            emit({"assets": bundle(memory, name, validation)})


@click.command("import")
@click.argument("path", type=click.Path(path_type=Path, readable=False))
@click.option("--dry-run", is_flag=True, help="Say what would be imported, and write nothing.")
@click.option("--project", "former", multiple=True, metavar="FOLDER", help="Also take the records made in this folder.")
@click.option("--all-projects", is_flag=True, help="Take the records of every project in the store.")
@json_option
def import_(path: Path, dry_run: bool, former: tuple[str, ...], all_projects: bool, as_json: bool) -> None:
    """Bring in an export, or the memory of Evolver, ASSA or Kodelyth ECC.

    PATH is a file, or the folder of a store. Importing it again adds only what is new.
    """
    from gitevolve.exchange.importing import read_store, take_store
    from gitevolve.exchange.intake import OTHER_PROJECT, Intake
    from gitevolve.exchange.projects import Project

    store = read_store(path)
    with memory_to_read(hint=False) if dry_run else memory_to_write() as memory:
        intake = Intake(memory, Project(memory.repo, former, all_projects), dry_run)
        take_store(intake, store)
    report = {"formats": store.formats, **intake.as_json()}
    emit(report) if as_json else _print_report(report)
    if intake.skipped[OTHER_PROJECT] and not as_json:
        say("For other projects' records, add --project FOLDER or --all-projects.", dim=True)


def _print_report(report: dict[str, Any]) -> None:
    taken = [counted(count, noun, "misses" if noun == "miss" else "") for noun, count in report["imported"].items()]
    source = f" from {', '.join(report['formats'])}" if report["formats"] else ""
    say(f"{'Would import' if report['dry_run'] else 'Imported'} {', '.join(taken) or 'nothing'}{source}.")
    if report["known"]:
        say(f"Already here: {report['known']:,}.")
    for reason, count in report["skipped"].items():
        say(f"Left out: {count:,} {reason}.")
    for note in report["notes"]:
        say(note)
    for problem in report["problems"][:PROBLEMS_SHOWN]:
        warn(f"{problem['file']}:{problem['line']}: not imported: {problem['problem']}")
    if (more := len(report["problems"]) - PROBLEMS_SHOWN) > 0:
        warn(f"And {more:,} more, which --json lists.")
