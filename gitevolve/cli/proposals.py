"""`stats`, `analyze`, `list`, `accept` and `reject`, and what bare `git evolve` prints."""

from collections.abc import Callable
from pathlib import Path

import click

from gitevolve.cli.opening import HOW_TO_START, memory_to_read, memory_to_write
from gitevolve.cli.output import (
    emit,
    fields,
    json_option,
    paged,
    progress_bar,
    say,
    say_heading,
    say_verbatim,
    table,
    warn,
)
from gitevolve.cli.values import COUNT, TEXT
from gitevolve.core.errors import EvolveError
from gitevolve.core.plain_words import name_kind, name_signal, short_id
from gitevolve.core.text import counted, one_line
from gitevolve.git.repo import open_repo
from gitevolve.learn.catch_up import is_started
from gitevolve.memory.lessons import lesson_of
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
from gitevolve.proposals.misses import Cluster
from gitevolve.proposals.reasons import describe_evidence
from gitevolve.proposals.rebuilding import find_or_rebuild_proposal
from gitevolve.proposals.reuse import Reuse
from gitevolve.proposals.statistics import Statistics, gather_statistics
from gitevolve.recall.totals import Totals

NEXT_STEPS = "Read one with `git evolve show ID`, then `git evolve accept ID` or `git evolve reject ID`."


def _make_threshold_option(name: str, meaning: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Return the option for one field of `Thresholds`."""
    default = Thresholds._field_defaults[name.replace("-", "_")]
    help_text = f"{meaning} (default {default})."
    return click.option(f"--{name}", type=COUNT, default=default, metavar="N", help=help_text)


@click.command()
@json_option
def stats(as_json: bool) -> None:
    """Count signals, uses of lessons, missed queries and heeded warnings."""
    with memory_to_read() as memory:
        accepting.mark_applied(memory)
        statistics = gather_statistics(memory.repo, memory.index)
    # Not at the top: only this command needs the guard.
    from gitevolve.guard.fates import count_fates, describe_fates

    fates = count_fates(memory.repo)
    if as_json:
        emit(statistics.as_json() | {"guard": {voice: counts.as_json() for voice, counts in fates.items()}})
    else:
        _print_statistics(statistics)
        say("\nWhat became of the lines that the guard spoke of:", bold=True)
        fields([(voice.capitalize(), describe_fates(counts)) for voice, counts in fates.items()])


@click.command()
@_make_threshold_option("reuse-min", "Uses of a lesson before it is proposed as a skill")
@_make_threshold_option("reuse-min-sessions", "Sessions that those uses must span")
@_make_threshold_option("miss-min", "Misses in a cluster before a routing entry is proposed")
@_make_threshold_option("miss-min-distinct", "Different queries among those misses")
@json_option
def analyze(as_json: bool, **thresholds: int) -> None:
    """Propose skills, routing entries and guard rules."""
    with memory_to_read() as memory:
        new = []
        if is_started(memory.repo):
            new = _analyze(memory, Thresholds(**thresholds))
        pending = _keep_pending(proposals(memory.index))
    if as_json:
        _emit_proposals(new)
    elif new:
        say(f"{counted(len(new), 'new proposal')}:")
        _print_table(new)
    elif pending:
        say(f"No new proposals. {len(pending):,} pending: see `git evolve list`.")
    else:
        say("No new proposals.")


@click.command("list")
@click.option("--status", "statuses", multiple=True, type=click.Choice(STATUSES, False), help="Only with this status.")
@click.option("--type", "types", multiple=True, type=click.Choice(TYPES, False), help="Only of this type.")
@json_option
def list_proposals(statuses: tuple[str, ...], types: tuple[str, ...], as_json: bool) -> None:
    """List proposals, pending ones first."""
    with memory_to_read() as memory:
        accepting.mark_applied(memory)
        found = proposals(memory.index)
    wanted = found
    if statuses:
        wanted = [proposal for proposal in wanted if proposal.status in statuses]
    if types:
        wanted = [proposal for proposal in wanted if proposal.type in types]

    if as_json:
        _emit_proposals(wanted)
    elif wanted:
        _print_table(wanted)
    elif found:
        warn("No such proposals.")
    else:
        warn("No proposals. `git evolve analyze` looks for some.")


@click.command()
@click.argument("name", metavar="ID")
@click.option(
    "--root", type=click.Path(file_okay=False, path_type=Path), metavar="DIR", help="Write under this folder."
)
@click.option("--overwrite", is_flag=True, help="Replace a file that is there. A routing file is only ever added to.")
@click.option("--force", is_flag=True, help="Accept it although it was rejected.")
@click.option("--about", default="", metavar="WORDS", help="For a routing entry in a colleague's report: its words.")
@json_option
def accept(name: str, root: Path | None, overwrite: bool, force: bool, about: str, as_json: bool) -> None:
    """Write a proposal's draft, or turn its rule on. Never commits."""
    with memory_to_read(hint=False) as memory:
        destination = accepting.Destination(root, overwrite)
        proposal = find_or_rebuild_proposal(memory, name, about)
        written = accepting.accept(memory, proposal, destination, force)
        proposal = _require_proposal(memory, name)
    if as_json:
        emit(proposal.as_json() | {"written": str(written) if written else None})
        return
    say(f"Accepted {short_id(proposal.id)}: {one_line(proposal.title)}")
    if not written:
        say(_describe_new_lesson(proposal))
        return
    shown_path = written if root else proposal.target
    if proposal.type == ROUTING:
        say(f"The entry is in {shown_path}. Name its agent, then commit the file.")
    else:
        say(f"Wrote {shown_path}. Edit it as you see fit, then commit it.")


@click.command()
@click.argument("name", metavar="ID")
@click.option("--note", default="", type=TEXT, metavar="TEXT", help="Why; `sync` shares it with the decision.")
@json_option
def reject(name: str, note: str, as_json: bool) -> None:
    """Turn a proposal down, for good."""
    with memory_to_read(hint=False) as memory:
        before = find_or_rebuild_proposal(memory, name)
        accepting.reject(memory, before, note)
        proposal = _require_proposal(memory, name)
    if as_json:
        emit(proposal.as_json())
        return
    say(f"Rejected {short_id(proposal.id)}: {one_line(proposal.title)}")
    if not before.is_accepted:
        return
    if before.is_lesson:
        say("Its lesson is forgotten.")
    else:
        say("The draft that was written is yours to remove.")


def overview() -> None:
    """Look for new proposals, then print the statistics and all that awaits review."""
    repo = open_repo()
    if not is_started(repo):
        say(HOW_TO_START)
        say("`git evolve -h` lists the commands.")
        return
    with memory_to_write(repo) as memory:
        new = _keep_pending(_analyze(memory, Thresholds()))
        statistics = gather_statistics(repo, memory.index)
        pending = _keep_pending(proposals(memory.index))

    _print_statistics(statistics)
    say()
    if not pending:
        say("No proposals await review.")
        return
    heading = f"{counted(len(pending), 'proposal')} to review"
    if new:
        heading += f", {len(new):,} new"
    say(f"{heading}:", bold=True)
    _print_table(pending)


def show_proposal(memory: Memory, name: str, as_json: bool) -> bool:
    """Print a proposal whole. Return False if none has this id."""
    if not find_proposal(memory.index, name):
        return False
    accepting.mark_applied(memory)
    proposal = _require_proposal(memory, name)
    if as_json:
        emit(proposal.as_json())
    else:
        with paged():
            _print_proposal(proposal, _name_lesson_of(memory, proposal))
    return True


def _analyze(memory: Memory, thresholds: Thresholds) -> list[Proposal]:
    accepting.mark_applied(memory)
    with progress_bar("Reading fixes") as progress:
        return analysis.analyze(memory, thresholds, progress)


def _require_proposal(memory: Memory, name: str) -> Proposal:
    proposal = find_proposal(memory.index, name)
    if not proposal:
        raise EvolveError(f"no proposal has the id {name}", "`git evolve list` shows them")
    return proposal


def _keep_pending(found: list[Proposal]) -> list[Proposal]:
    return [proposal for proposal in found if proposal.status == PENDING]


def _describe_new_lesson(proposal: Proposal) -> str:
    text = f"It is now the lesson {short_id(str(proposal.lesson))}."
    if proposal.type == GUARD:
        text += f" The guard warns of it in {proposal.target}."
    return text


def _emit_proposals(found: list[Proposal]) -> None:
    for proposal in found:
        emit(proposal.as_json())


def _name_lesson_of(memory: Memory, proposal: Proposal) -> str:
    """Return the id that a proposal's lesson is shown under; nothing if it has no lesson."""
    lesson = lesson_of(memory.index, proposal.lesson) if proposal.lesson else None
    return short_id(lesson.id, lesson.commit) if lesson else ""


def _print_proposal(proposal: Proposal, lesson_name: str) -> None:
    status = proposal.status
    if proposal.decided:
        status += f" on {proposal.decided[:10]}"

    say_heading(short_id(proposal.id), proposal.title)
    fields(
        [
            ("Type", proposal.type),
            ("Status", status),
            ("Note", proposal.note),
            ("Target", proposal.target),
        ]
    )
    fields([("Lesson", lesson_name), *describe_evidence(proposal)])
    if proposal.draft.strip():
        say_verbatim(f"\n{proposal.draft.rstrip()}")


def _print_table(found: list[Proposal]) -> None:
    rows = [(short_id(proposal.id), proposal.type, proposal.status, proposal.title) for proposal in found]
    table(("Id", "Type", "Status", "Proposal"), rows)
    if _keep_pending(found):
        say(NEXT_STEPS, dim=True)


def _print_statistics(statistics: Statistics) -> None:
    say(Totals(statistics.changes, statistics.significant, statistics.lessons).describe(), bold=True)
    fields(
        [
            ("Kinds", _format_counts(statistics.kinds, name_kind)),
            ("Verdicts", _format_counts(statistics.verdicts)),
            ("Signals", _format_counts(statistics.signals, name_signal)),
        ]
    )

    say(f"\nUses of lessons: {statistics.uses:,}", bold=True)
    if statistics.reuse:
        _print_reuse(statistics.reuse)

    say(f"\nMissed queries: {statistics.misses:,}", bold=True)
    if statistics.clusters:
        _print_clusters(statistics.clusters)


def _format_counts(counts: dict[str, int], name: Callable[[str], str] = str) -> str:
    return ", ".join(f"{name(counted_thing)} {count:,}" for counted_thing, count in counts.items())


def _print_reuse(used: list[Reuse]) -> None:
    rows = []
    for reuse in used:
        lesson = reuse.lesson
        rows.append((short_id(lesson.id, lesson.commit), reuse.shown, reuse.cited, reuse.sessions, lesson.title))
    table(("Id", "Shown", "Cited", "Sessions", "Lesson"), rows)


def _print_clusters(clusters: list[Cluster]) -> None:
    rows = []
    for cluster in clusters:
        about = " ".join(cluster.words)
        rows.append((cluster.misses, len(cluster.queries), about))
    table(("Misses", "Distinct", "About"), rows)
