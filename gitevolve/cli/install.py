"""`install` and `uninstall`."""

import shlex
from pathlib import Path

import click

from gitevolve.cli.learn import learn_history, print_learned, print_unlearned
from gitevolve.cli.output import emit, json_option, say, warn
from gitevolve.core.text import counted
from gitevolve.git.repo import Repo, open_repo
from gitevolve.install.backup import Purged, purge_memory
from gitevolve.install.hooks import Installed, Removed, install_hooks, is_in_the_way_of_lfs, uninstall_hooks
from gitevolve.install.routes import find_routes
from gitevolve.install.shims import HOOKS
from gitevolve.learn.backlog import count_unlearned
from gitevolve.learn.visit import FIRST_COMMITS
from gitevolve.memory.events.fields import Json
from gitevolve.memory.store import blank_memory, has_memory, open_memory
from gitevolve.rollback.snapshots import SNAPSHOTS

LFS_NOTE = (
    "`git lfs install` will refuse these hooks as not its own; any LFS hooks that you have still run. "
    "If you need it, run `git evolve uninstall` first and `git evolve install` after."
)

shared_option = click.option("--shared", is_flag=True, help="Allow changes to a global or tracked hooks folder.")


@click.command()
@click.option("--no-learn", is_flag=True, help="Only set the hooks.")
@shared_option
@json_option
def install(no_learn: bool, shared: bool, as_json: bool) -> None:
    """Set the hooks and learn the last 1,000 commits.

    Hooks that you already have keep running. Safe to repeat.
    """
    repo = open_repo()
    installed = install_hooks(repo, shared)
    if not as_json:
        _print_hooks(installed)
        if is_in_the_way_of_lfs(repo, installed):
            say(LFS_NOTE)
    result = None
    if no_learn:
        with open_memory(repo) if has_memory(repo) else blank_memory(repo) as memory:
            unlearned = count_unlearned(repo, memory.index)
    else:
        result = learn_history(repo, "HEAD", FIRST_COMMITS)
        unlearned = result.unlearned

    if as_json:
        described = installed._asdict()
        described.update(folder=str(installed.folder), hooks=HOOKS, commits=0, lessons=0, unlearned=unlearned)
        if result:
            learned = result.learned
            described.update(commits=len(learned.commits), lessons=learned.lessons, memory=result.totals._asdict())
        emit(described)
        return
    if result and result.totals.changes:
        print_learned(result)
    print_unlearned(repo, unlearned)
    say("Commit as usual. `git evolve lessons` shows what was learned, and `git evolve why FILE` a file's fixes.")


@click.command()
@click.option("--purge", is_flag=True, help="Also remove memory and local settings, leaving a backup.")
@shared_option
@json_option
def uninstall(purge: bool, shared: bool, as_json: bool) -> None:
    """Remove the hooks, and put yours back as they were.

    Memory stays unless you pass --purge. Rollback snapshots always stay.
    """
    repo = open_repo()
    removed = uninstall_hooks(repo, shared)
    purged = purge_memory(repo) if purge else None
    for path in removed.stranded:
        warn(f"Your earlier hook is at {path}, since another has taken its place.")
    # One file may serve several hooks.
    callers = dict.fromkeys((route.via, route.file) for route in find_routes(repo))
    for via, file in callers:
        warn(f"{via} still runs gitevolve; take it out of {file}.")
    agent_settings = _report_agent_settings(repo)
    if as_json:
        emit(_describe_removal(removed, purged, agent_settings))
        return
    say("Hooks removed." if removed.hooks else "No hooks to remove.")
    if purged:
        _print_purge(purged)
    else:
        say("Memory is kept; `git evolve uninstall --purge` removes it.")


def _describe_removal(removed: Removed, purged: Purged | None, agent_settings: list[Path]) -> Json:
    described: Json = {
        "hooks": removed.hooks,
        "backup": None,
        "bundle": None,
        "snapshots": None,
        "agent_settings": [str(path) for path in agent_settings],
    }
    if purged:
        described["snapshots"] = purged.snapshots
        if purged.backup:
            described["backup"] = str(purged.backup)
        if purged.bundle:
            described["bundle"] = str(purged.bundle)
    return described


def _report_agent_settings(repo: Repo) -> list[Path]:
    """Say which coding agents are still set up to run gitevolve, and return the files that do it."""
    from gitevolve.install.agents import find_our_files
    from gitevolve.install.clients import CLIENTS

    left: list[Path] = []
    for project, option in ((repo.root, ""), (None, " --user")):
        for client in CLIENTS.values():
            files = find_our_files(client, project)
            if files:
                names = ", ".join(str(path) for path in files)
                command = f"git evolve agent uninstall {client.name}{option}"
                warn(f"{client.title} still runs gitevolve, from {names}; `{command}` removes that.")
                left += files
    return list(dict.fromkeys(left))


def _print_hooks(installed: Installed) -> None:
    if installed.through_config:
        say("Hooks set in git's configuration.")
    else:
        say(f"Hooks set in {installed.folder}.")
    if installed.kept:
        say(f"Your own hooks still run: {', '.join(installed.kept)}.")
    if installed.shared:
        say(f"That folder is {installed.shared}, so gitevolve runs wherever it is used.")
    if installed.overwriter:
        say(f"When {installed.overwriter} next writes its hooks it will drop these; then run this command again.")


def _print_purge(purged: Purged) -> None:
    if purged.backup:
        say(f"Memory removed. A backup is in {purged.backup}.")
    else:
        say("No memory to remove.")
    if purged.bundle:
        say(f"To bring it back: git fetch {shlex.quote(str(purged.bundle))} 'refs/*:refs/*'")
    if purged.snapshots:
        say(f"Kept {counted(purged.snapshots, 'rollback snapshot')} of your work, under {SNAPSHOTS}.")
