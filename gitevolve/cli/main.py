"""The command table, and the place where every error becomes one line and an exit code."""

import importlib
import inspect
import os
import sys

import click

from gitevolve import __version__
from gitevolve.cli.output import warn
from gitevolve.core.errors import explain_error
from gitevolve.core.text import one_line

# Each command's module under gitevolve.cli; only the one that runs is imported.
SECTIONS = {
    "Every day": {"recall": "recall", "check": "check", "log": "log", "remember": "lessons", "rollback": "rollback"},
    "Set up": {
        "install": "install",
        "uninstall": "install",
        "status": "status",
        "config": "config",
        "learn": "learn",
        "agent": "agent",
        "completion": "manual",
    },
    "Look closer": {
        "show": "show",
        "lessons": "lessons",
        "classify": "classify",
        "context": "context",
        "report": "report",
    },
    "Teach and tidy": {
        "solidify": "rollback",
        "run": "run",
        "distill": "distill",
        "forget": "lessons",
        "restore": "lessons",
    },
    "Evolve lessons into rules": {
        "stats": "proposals",
        "analyze": "proposals",
        "list": "proposals",
        "accept": "proposals",
        "reject": "proposals",
        "promote": "library",
        "library": "library",
        "weave": "library",
    },
    "Share": {"sync": "sync", "export": "exchange", "import": "exchange", "hub": "hub", "mcp": "agent"},
}
MODULES = {name: module for section in SECTIONS.values() for name, module in section.items()} | {"help": "manual"}
# These act outside memory, so they are never started a second time unasked.
RUN_ONCE = ("rollback", "solidify", "run", "hub", "accept", "mcp", "promote", "distill")


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in MODULES:
            return None
        module = importlib.import_module(f"gitevolve.cli.{MODULES[cmd_name]}")
        for _, member in inspect.getmembers(module):
            if isinstance(member, click.Command) and member.name == cmd_name:
                return member
        return None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in SECTIONS.items():
            commands = {name: command for name in names if (command := self.get_command(ctx, name))}
            with formatter.section(title):
                formatter.write_dl(
                    [(f"{name:10}", command.get_short_help_str(90)) for name, command in commands.items()]
                )


@click.group(
    cls=Commands,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(__version__, prog_name="gitevolve")
@click.pass_context
def evolve(context: click.Context) -> None:
    """Give a git repository a memory: lessons from fixes and reverts, back before the mistake is repeated.

    With no command, show the statistics and the proposals that await review.
    """
    if context.invoked_subcommand is None:
        from gitevolve.cli.proposals import overview

        overview()


def run_command(arguments: list[str], may_retry: bool = True) -> int:
    try:
        code = evolve.main(arguments, "git evolve", "_GIT_EVOLVE_COMPLETE", standalone_mode=False)
        sys.stdout.flush()
        return code if isinstance(code, int) else 0
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "git evolve"
        if isinstance(error, click.exceptions.NoArgsIsHelpError):
            error.show()
        else:
            warn(f"{command}: {one_line(error.format_message(), 400)} See `{command} -h`.")
        return 2
    except (click.Abort, KeyboardInterrupt):
        warn("git evolve: interrupted; what was finished is kept")
        return 130
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except Exception as error:
        from gitevolve.memory.store import IndexDiscarded

        if isinstance(error, IndexDiscarded) and may_retry and not set(arguments[:1]) & set(RUN_ONCE):
            return run_command(arguments, may_retry=False)
        if os.environ.get("GITEVOLVE_DEBUG"):
            raise
        warn(f"git evolve: {one_line(str(explain_error(error)), 1000)}")
        return 1
