"""`agent install`, `agent uninstall` and `mcp`."""

from importlib.util import find_spec
from pathlib import Path

import click

from gitevolve.cli.opening import HOW_TO_START
from gitevolve.cli.output import emit, json_option, say, warn
from gitevolve.core.errors import EvolveError
from gitevolve.git.repo import open_repo
from gitevolve.install.agents import Action, Step, install_agent, uninstall_agent
from gitevolve.install.clients import CLIENTS
from gitevolve.learn.catch_up import is_started

NEEDS_EXTRA = "the MCP server needs the mcp extra"
HOW_TO_GET_EXTRA = 'run `pip install ".[mcp]"` in a clone of gitevolve'

client_argument = click.argument("name", type=click.Choice(list(CLIENTS), case_sensitive=False))
user_option = click.option("--user", is_flag=True, help="In your own settings, for every repository.")


@click.group()
def agent() -> None:
    """Give a coding agent the memory: Claude Code, Gemini CLI, Codex CLI or Cursor."""


@agent.command()
@client_argument
@user_option
@click.option("--no-mcp", is_flag=True, help="Add only the hooks and the skill.")
@json_option
def install(name: str, user: bool, no_mcp: bool, as_json: bool) -> None:
    """Add hooks, the MCP server and a skill to a client's settings."""
    client = CLIENTS[name]
    project = _find_project(user)
    has_extra = bool(find_spec("mcp"))
    steps = install_agent(client, project, with_server=has_extra and not no_mcp)
    _print_steps(name, steps, project, as_json)
    if not has_extra and not no_mcp:
        warn(f"No server was added: {NEEDS_EXTRA}; {HOW_TO_GET_EXTRA}, then this command again.")
    if project and not is_started(open_repo()):
        warn(HOW_TO_START)
    if not as_json:
        say(client.next_step)


@agent.command()
@client_argument
@user_option
@json_option
def uninstall(name: str, user: bool, as_json: bool) -> None:
    """Remove exactly what install added."""
    project = _find_project(user)
    client = CLIENTS[name]
    steps = uninstall_agent(client, project)
    worth_telling = [step for step in steps if step.action != Action.UNCHANGED]
    _print_steps(name, worth_telling, project, as_json)
    has_changed = any(step.after != step.before for step in steps)
    if not as_json and not has_changed:
        whose = "your own" if user else "the project"
        say(f"Nothing to remove from {whose} settings for {client.title}.")


@click.command()
@click.option("--json", is_flag=True, expose_value=False, hidden=True)
def mcp() -> None:
    """Serve the memory to an MCP client, over stdio."""
    if not find_spec("mcp"):
        raise EvolveError(NEEDS_EXTRA, HOW_TO_GET_EXTRA)
    from gitevolve.agents.server import server

    server.run()


def _find_project(user: bool) -> Path | None:
    """Return the top of the work tree, or None for the user's own settings."""
    if user:
        return None
    repo = open_repo()
    if repo.bare:
        raise EvolveError("there is no work tree here to hold a project's settings", "run this in one, or add --user")
    return repo.root


def _print_steps(name: str, steps: list[Step], project: Path | None, as_json: bool) -> None:
    for step in steps:
        if as_json:
            emit({"client": name} | step.as_json())
        else:
            path = step.path.relative_to(project) if project else step.path
            detail = step.kept or ", ".join(step.parts)
            say(f"{step.action:10}{path} ({detail})")
