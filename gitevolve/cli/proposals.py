"""`stats`, `analyze`, `list`, `accept` and `reject`, and what bare `git evolve` prints."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from gitevolve.cli.opening import HOW_TO_START, memory_to_read, memory_to_write
from gitevolve.cli.output import emit, fields, json_option, progress_bar, say, table, warn
from gitevolve.cli.values import COUNT, TEXT
from gitevolve.core.errors import EvolveError
from gitevolve.core.text import counted, one_line
from gitevolve.git.repo import open_repo
from gitevolve.learn.catch_up import is_started
from gitevolve.memory.store import Memory
from gitevolve.proposals import accepting, analysis
from gitevolve.proposals.analysis import Thresholds
from gitevolve.proposals.decisions import (
    GUARD,
    PENDING,
    ROUTING,
    STATUSES,
    TYPES,
    Proposal,
    find_proposal,
    proposals,
)
from gitevolve.proposals.reasons import evidence_fields
from gitevolve.proposals.statistics import statistics

NEXT_STEPS = "Read one with `git evolve show ID`, then `git evolve accept ID` or `git evolve reject ID`."


def _threshold(name: str, meaning: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    default = Thresholds._field_defaults[name.replace("-", "_")]
    return click.option(f"--{name}", type=COUNT, default=default, metavar="N", help=f"{meaning} (default {default}).")


@click.command()
@json_option
def stats(as_json: bool) -> None:
    """Count signals, uses of lessons and missed queries."""
    with memory_to_read() as memory:
        accepting.mark_applied(memory)
        counts = statistics(memory.repo, memory.index)
    emit(counts) if as_json else _print_statistics(counts)


@click.command()
@_threshold("reuse-min", "Uses of a lesson before it is proposed as a skill")
@_threshold("reuse-min-sessions", "Sessions that those uses must span")
@_threshold("miss-min", "Misses in a cluster before a routing entry is proposed")
@_threshold("miss-min-distinct", "Different queries among those misses")
@json_option
def analyze(as_json: bool, **least: int) -> None:
    """Propose skills, routing entries and guard rules."""
    with memory_to_read() as memory:
        new = _analyze(memory, Thresholds(**least)) if is_started(memory.repo) else []
        waiting = sum(one.status == PENDING for one in proposals(memory.index))
    if as_json:
        emit(*(one.as_json() for one in new))
    elif new:
        say(f"{counted(len(new), 'new proposal')}:")
        _print_table(new)
    else:
        say("No new proposals." + (f" {waiting:,} pending: see `git evolve list`." if waiting else ""))


@click.command("list")
@click.option("--status", "statuses", multiple=True, type=click.Choice(STATUSES, False), help="Only with this status.")
@click.option("--type", "types", multiple=True, type=click.Choice(TYPES, False), help="Only of this type.")
@json_option
def list_proposals(statuses: tuple[str, ...], types: tuple[str, ...], as_json: bool) -> None:
    """List proposals, pending ones first."""
    with memory_to_read() as memory:
        accepting.mark_applied(memory)
        found = proposals(memory.index)
    wanted = [one for one in found if one.status in (statuses or [one.status]) and one.type in (types or [one.type])]
    if as_json:
        emit(*(one.as_json() for one in wanted))
    elif wanted:
        _print_table(wanted)
    else:
        warn("No such proposals." if found else "No proposals. `git evolve analyze` looks for some.")


@click.command()
@click.argument("name", metavar="ID")
@click.option(
    "--root", type=click.Path(file_okay=False, path_type=Path), metavar="DIR", help="Write under this folder."
)
@click.option("--overwrite", is_flag=True, help="Replace a file that is there. A routing file is only ever added to.")
@click.option("--force", is_flag=True, help="Accept it although it was rejected.")
@json_option
def accept(name: str, root: Path | None, overwrite: bool, force: bool, as_json: bool) -> None:
    """Write a proposal's draft, or turn its rule on. Never commits."""
    with memory_to_read(hint=False) as memory:
        written = accepting.accept(memory, _named(memory, name), accepting.Destination(root, overwrite), force)
        proposal = _named(memory, name)
    if as_json:
        emit(proposal.as_json() | {"written": str(written) if written else None})
        return
    say(f"Accepted {proposal.id[:8]}: {one_line(proposal.title)}")
    place = written if root else proposal.target
    if not written:
        guarded = f" The guard warns of it in {proposal.target}." if proposal.type == GUARD else ""
        say(f"It is now the lesson {str(proposal.lesson)[:8]}.{guarded}")
    elif proposal.type == ROUTING:
        say(f"The entry is in {place}. Name its agent, then commit the file.")
    else:
        say(f"Wrote {place}. Edit it as you see fit, then commit it.")


@click.command()
@click.argument("name", metavar="ID")
@click.option("--note", default="", type=TEXT, metavar="TEXT", help="Why; `sync` shares it with the decision.")
@json_option
def reject(name: str, note: str, as_json: bool) -> None:
    """Turn a proposal down, for good."""
    with memory_to_read(hint=False) as memory:
        before = _named(memory, name)
        accepting.reject(memory, before, note)
        proposal = _named(memory, name)
    if as_json:
        emit(proposal.as_json())
        return
    say(f"Rejected {proposal.id[:8]}: {one_line(proposal.title)}")
    if before.status not in (PENDING, proposal.status):
        say("Its lesson is forgotten." if before.is_lesson else "The draft that was written is yours to remove.")


def overview() -> None:
    repo = open_repo()
    if not is_started(repo):
        say(HOW_TO_START)
        say("`git evolve -h` lists the commands.")
        return
    with memory_to_write(repo) as memory:
        new = _analyze(memory, Thresholds())
        counts, found = statistics(repo, memory.index), proposals(memory.index)
    _print_statistics(counts)
    say()
    if pending := [one for one in found if one.status == PENDING]:
        fresh = sum(one.status == PENDING for one in new)
        say(f"{counted(len(pending), 'proposal')} to review" + (f", {fresh:,} new:" if fresh else ":"), bold=True)
        _print_table(pending)
    else:
        say("No proposals await review.")


def show_proposal(memory: Memory, name: str, as_json: bool) -> bool:
    """False if no proposal has this id."""
    if not find_proposal(memory.index, name):
        return False
    accepting.mark_applied(memory)
    proposal = _named(memory, name)
    if as_json:
        emit(proposal.as_json())
        return True
    say(f"{proposal.id[:8]}  {one_line(proposal.title)}", bold=True)
    status = proposal.status + (f" on {proposal.decided[:10]}" if proposal.decided else "")
    fields([("Type", proposal.type), ("Status", status), ("Note", proposal.note), ("Target", proposal.target)])
    fields([("Lesson", (proposal.lesson or "")[:8]), *evidence_fields(proposal)])
    if proposal.draft.strip():
        say(f"\n{proposal.draft.rstrip()}")
    return True


def _analyze(memory: Memory, least: Thresholds) -> list[Proposal]:
    accepting.mark_applied(memory)
    with progress_bar("Reading fixes") as progress:
        return analysis.analyze(memory, least, progress)


def _named(memory: Memory, name: str) -> Proposal:
    if proposal := find_proposal(memory.index, name):
        return proposal
    raise EvolveError(f"no proposal has the id {name}", "`git evolve list` shows them")


def _print_table(found: list[Proposal]) -> None:
    table(("Id", "Type", "Status", "Proposal"), [(one.id[:8], one.type, one.status, one.title) for one in found])
    if any(one.status == PENDING for one in found):
        say(NEXT_STEPS, dim=True)


def _print_statistics(counts: dict[str, Any]) -> None:
    held = f"{counted(counts['changes'], 'change')}, {counts['significant']:,} significant"
    say(f"{held}; {counted(counts['lessons'], 'lesson')}", bold=True)
    tallies = {name: counts[name].items() for name in ("kinds", "verdicts", "signals")}
    fields((name.title(), ", ".join(f"{key} {n:,}" for key, n in tally)) for name, tally in tallies.items())
    say(f"\nUses of lessons: {counts['uses']:,}", bold=True)
    if counts["reuse"]:
        rows = [
            (one["lesson_id"][:8], one["shown"], one["cited"], one["sessions"], one["title"]) for one in counts["reuse"]
        ]
        table(("Id", "Shown", "Cited", "Sessions", "Lesson"), rows)
    say(f"\nMissed queries: {counts['misses']:,}", bold=True)
    if counts["clusters"]:
        table(
            ("Misses", "Distinct", "About"),
            [(c["misses"], c["distinct"], " ".join(c["words"])) for c in counts["clusters"]],
        )
