"""`sync`, and the report of `forget --purge`."""

import json
import sys

import click

from gitevolve.cli.opening import memory_to_read, memory_to_write
from gitevolve.cli.output import emit, json_option, progress_bar, say, say_verbatim, table, warn
from gitevolve.core.text import counted
from gitevolve.git.repo import open_repo
from gitevolve.learn.catch_up import catch_up
from gitevolve.memory.events.base import Event, wrap_event
from gitevolve.memory.events.change_events import LinkEvent, OutcomeEvent
from gitevolve.memory.events.fields import Json
from gitevolve.memory.events.lesson_events import LessonEvent
from gitevolve.memory.store import WRITE_WAIT_SECONDS, Memory
from gitevolve.sync import transfer
from gitevolve.sync.purge import Erased, purge
from gitevolve.sync.remote import find_refspec_problems, find_remote

# The keys whose values a dry run lists, in an event of any type that has them.
LISTED_KEYS = ("title", "evidence", "status", "reason", "note")


@click.command()
@click.argument("remote", required=False)
@click.option("--pull", "pull_only", is_flag=True, help="Only read: nothing leaves.")
@click.option("--dry-run", is_flag=True, help="List what would leave, and change nothing.")
@click.option("--share", multiple=True, metavar="ID", help="Also send this lesson or outcome, which would stay local.")
@json_option
def sync(remote: str | None, pull_only: bool, dry_run: bool, share: tuple[str, ...], as_json: bool) -> None:
    """Share memory with your team through a git remote.

    What leaves: events about commits that REMOTE has, lessons from `remember`, and decisions on proposals.
    REMOTE is a name or a URL; by default, origin.
    """
    if pull_only and share:
        raise click.UsageError("--pull sends nothing, so it cannot go with --share.")
    repo = open_repo()
    request = transfer.Request(
        remote=find_remote(repo, remote, writing=not pull_only),
        pull_only=pull_only,
        dry_run=dry_run,
        share=share,
    )
    with memory_to_write(repo) as memory:
        # Git may ask for a password, which a moving line of progress would draw over.
        if sys.stderr.isatty():
            warn(f"Syncing with {request.remote.name}...", dim=True)
        result = transfer.sync(memory, request)
        _index_arrivals(memory)
    if as_json:
        emit(_describe_as_json(request, result))
    else:
        _print_synced(request, result)
    for cause, count in result.refused.items():
        warn(f"Refused {counted(count, 'line')} from {request.remote.name}: {cause}.")
    for problem in find_refspec_problems(repo):
        warn(f"Warning: {problem}.")


def purge_and_report(name: str, as_json: bool) -> None:
    """Purge a lesson or an outcome, and say what the purge could not reach."""
    from gitevolve.install.backup import list_backups

    with memory_to_read() as memory:
        purged_id, erased = purge(memory, name)
        commands = transfer.find_commands_after_purge(memory, erased)
        _index_arrivals(memory)
        backups = list_backups(memory.repo)
    if as_json:
        remotes = [{"remote": remote, "command": command} for remote, command in commands.items()]
        emit(
            {
                "id": purged_id,
                "purged": erased.events,
                "remotes": remotes,
                "commits": erased.commits,
                "other_refs": erased.other_refs,
                "backups": backups,
            }
        )
        return
    if erased.events:
        say(f"Purged {purged_id[:10]}: {counted(erased.events, 'event')} taken out of the journal and its history.")
    else:
        say(f"{purged_id[:10]} is already purged.")
    _print_remains(erased, backups)
    for remote, command in commands.items():
        if command:
            _print_command(remote, command)
        else:
            say("A remote that you gave by URL holds it too: `git evolve sync URL` prints the command for it.")


def _index_arrivals(memory: Memory) -> None:
    """Index what has arrived, so that it guards the very next commit."""
    with progress_bar("Indexing") as progress:
        catch_up(memory, progress, WRITE_WAIT_SECONDS)


def _describe_as_json(request: transfer.Request, result: transfer.Synced) -> Json:
    described = {
        "remote": request.remote.name,
        "dry_run": request.dry_run,
        "received": result.received,
        "sent": len(result.sent),
        "held": result.held,
        "refused": dict(result.refused),
        "purged": result.purged,
        "command": result.command,
    }
    if request.dry_run:
        described["events"] = [json.loads(line) for line in result.sent]
    return described


def _print_synced(request: transfer.Request, result: transfer.Synced) -> None:
    name = request.remote.name
    received = counted(result.received, "event")
    sent = len(result.sent)
    if request.dry_run:
        _print_leaving_lines(result.sent)
        say(f"Would receive {received} from {name} and send {sent:,}.")
    elif request.pull_only:
        say(f"Received {received} from {name}.")
    elif sent or result.received:
        say(f"Received {received} from {name} and sent {sent:,}.")
    else:
        say(f"In step with {name}.")
    if result.held:
        say(f"Kept local: {counted(result.held, 'event')} about unpushed or private work.", dim=True)
    if result.purged:
        say(f"Dropped {counted(result.purged, 'event')} that another clone purged.")
    if result.command:
        _print_command(name, result.command)


def _print_leaving_lines(lines: list[bytes]) -> None:
    if lines:
        events = [wrap_event(json.loads(line)) for line in lines]
        table(("Type", "About", "Text"), map(_describe_event, events))


def _describe_event(event: Event) -> tuple[str, str, str]:
    """Return an event's type, the start of the id of what it is about, and its text."""
    if not event.TYPE:
        return str(event.data.get("type")), "", "a line of another version or type"
    about = event.commit or event.target or event.id
    if isinstance(event, LessonEvent):
        about = event.id

    if isinstance(event, LinkEvent):
        text = f"{event.relation} {event.target[:10]}"
    elif isinstance(event, OutcomeEvent):
        text = event.note
    else:
        values = map(event.data.get, LISTED_KEYS)
        text = ": ".join(str(value) for value in values if value)
    return event.TYPE, about[:10], text


def _print_remains(erased: Erased, backups: list[str]) -> None:
    say("What a purge cannot reach:")
    if erased.commits:
        commits = ", ".join(sha[:10] for sha in erased.commits)
        say(f"  - The message and files of {commits}.")
    if erased.other_refs:
        say(f"  - Refs of your own that keep the old journal: {', '.join(erased.other_refs)}.")
    if backups:
        say(f"  - Backups that `uninstall --purge` made: {', '.join(backups)}.")
    say("  - Unreachable objects, until git prunes them. `git gc --prune=now` does, along with any of your own.")
    say("  - Other clones, until they sync, and remotes that this clone has never synced with.")
    say("  - Exports, skills and library rules that were made from it. If it was a secret, change the secret.")


def _print_command(remote: str, command: str) -> None:
    say(f"The history on {remote} still holds purged text. To replace it, run:")
    say_verbatim(f"  {command}", bold=True)
    say("If git calls that stale, someone has synced since: `git evolve sync` prints it afresh.", dim=True)
