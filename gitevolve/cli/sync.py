"""`sync`, and the report of `forget --purge`."""

import json

import click

from gitevolve.cli.opening import memory_to_read, memory_to_write
from gitevolve.cli.output import emit, json_option, progress_bar, say, table, warn
from gitevolve.core.text import counted
from gitevolve.git.repo import open_repo
from gitevolve.learn.catch_up import catch_up
from gitevolve.memory.events.legacy import is_current
from gitevolve.memory.events.legacy_evidence import Event
from gitevolve.memory.store import WRITE_WAIT_SECONDS, Memory
from gitevolve.sync import transfer as syncing
from gitevolve.sync.purge import Erased, purge
from gitevolve.sync.remote import find_remote, refspec_problems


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
    request = syncing.Request(find_remote(repo, remote, writing=not pull_only), pull_only, dry_run, share)
    with memory_to_write(repo) as memory:
        result = syncing.sync(memory, request)
        _index_arrivals(memory)
    if as_json:
        events = {"events": list(map(json.loads, result.sent))} if dry_run else {}
        counts = {"sent": len(result.sent), "refused": dict(result.refused)}
        emit({"remote": request.remote.name, "dry_run": dry_run} | vars(result) | counts | events)
    else:
        _print_synced(request, result)
    for cause, count in result.refused.items():
        warn(f"Refused {counted(count, 'line')} from {request.remote.name}: {cause}.")
    for problem in refspec_problems(repo):
        warn(f"Warning: {problem}.")


def purge_and_report(name: str, as_json: bool) -> None:
    from gitevolve.install.backup import backups

    with memory_to_read() as memory:
        purged_id, erased = purge(memory, name)
        commands = syncing.commands_after_purge(memory, erased)
        _index_arrivals(memory)
        copies = backups(memory.repo)
    if as_json:
        remains = {"commits": erased.commits, "other_refs": erased.other_refs, "backups": copies}
        remotes = [{"remote": remote, "command": command} for remote, command in commands.items()]
        emit({"id": purged_id, "purged": erased.events, "remotes": remotes} | remains)
        return
    if erased.events:
        say(f"Purged {purged_id[:10]}: {counted(erased.events, 'event')} taken out of the journal and its history.")
    else:
        say(f"{purged_id[:10]} is already purged.")
    _print_remains(erased, copies)
    for remote, command in commands.items():
        if command:
            _print_command(remote, command)
        else:
            say("A remote that you gave by URL holds it too: `git evolve sync URL` prints the command for it.")


def _index_arrivals(memory: Memory) -> None:
    """So that the very next commit is guarded by what has arrived."""
    with progress_bar("Indexing") as progress:
        catch_up(memory, progress, WRITE_WAIT_SECONDS)


def _print_synced(request: syncing.Request, result: syncing.Synced) -> None:
    name, received, sent = request.remote.name, counted(result.received, "event"), len(result.sent)
    if request.dry_run and result.sent:
        table(("Type", "About", "Text"), (_row(json.loads(line)) for line in result.sent))
    if request.dry_run:
        say(f"Would receive {received} from {name} and send {sent:,}.")
    elif request.pull_only:
        say(f"Received {received} from {name}.")
    else:
        say(
            f"Received {received} from {name} and sent {sent:,}."
            if sent or result.received
            else f"In step with {name}."
        )
    if result.held:
        say(f"Kept local: {counted(result.held, 'event')} about unpushed or private work.", dim=True)
    if result.purged:
        say(f"Dropped {counted(result.purged, 'event')} that another clone purged.")
    if result.command:
        _print_command(name, result.command)


def _row(event: Event) -> tuple[str, str, str]:
    if not is_current(event):
        return str(event.get("type")), "", "a line of another version or type"
    about = event["id"] if event["type"] == "lesson" else event.get("commit") or event.get("target") or event["id"]
    if event["type"] == "link":
        return "link", about[:10], f"{event['rel']} {event['target'][:10]}"
    words = [event["outcome"]["note"]] if event["type"] == "outcome" else []
    words = words or [str(event[key]) for key in ("title", "evidence", "status", "reason", "note") if event.get(key)]
    return event["type"], about[:10], ": ".join(words)


def _print_remains(erased: Erased, copies: list[str]) -> None:
    say("What a purge cannot reach:")
    if erased.commits:
        say(f"  - The message and files of {', '.join(sha[:10] for sha in erased.commits)}.")
    if erased.other_refs:
        say(f"  - Refs of your own that keep the old journal: {', '.join(erased.other_refs)}.")
    if copies:
        say(f"  - Backups that `uninstall --purge` made: {', '.join(copies)}.")
    say("  - Unreachable objects, until git prunes them. `git gc --prune=now` does, along with any of your own.")
    say("  - Other clones, until they sync, and remotes that this clone has never synced with.")
    say("  - Exports, skills and library rules that were made from it. If it was a secret, change the secret.")


def _print_command(remote: str, command: str) -> None:
    say(f"The history on {remote} still holds purged text. To replace it, run:")
    say(f"  {command}", bold=True)
    say("If git calls that stale, someone has synced since: `git evolve sync` prints it afresh.", dim=True)
