"""The command table, and the place where every error becomes one line and an exit code."""

import importlib
import inspect
import os
import sys
from contextlib import AbstractContextManager, nullcontext

import click

from gitevolve import __version__
from gitevolve.cli.output import progress_bar, warn
from gitevolve.core.errors import explain_error
from gitevolve.core.text import one_line

# Each command's module under gitevolve.cli; only the one that runs is imported.
SECTIONS = {
    "Every day": {
        "why": "why",
        "recall": "recall",
        "check": "check",
        "lessons": "lessons",
        "log": "log",
        "show": "show",
        "remember": "lessons",
        "rollback": "rollback",
    },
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
        "backports": "backports",
        "report": "report",
        "stats": "proposals",
        "classify": "classify",
        "context": "context",
    },
    "Teach and tidy": {
        "solidify": "rollback",
        "run": "run",
        "distill": "distill",
        "forget": "lessons",
        "restore": "lessons",
    },
    "Make rules": {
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
# What `-h` says of the daily commands. It only names the others, so as to fit a screen of 80 by 24.
DAILY = {
    "why": "Show the fixes and reverts behind a file or a line",
    "recall": "Find what was learned about a task, an error or a file",
    "check": "See whether a change undoes a fix or repeats a failure",
    "lessons": "List what fixes and reverts have taught",
    "log": "List what became of each change",
    "show": "Show one commit or lesson in full",
    "remember": "Add a lesson in your own words",
    "rollback": "Take work back, and remember why",
}
MORE_HELP = "`git evolve help COMMAND` explains one, and `git evolve help --all` lists all."
# These act outside memory, so they are never started a second time unasked.
RUN_ONCE = ("rollback", "solidify", "run", "hub", "accept", "mcp", "promote", "distill")
# These may prompt, or leave the terminal to another program, so they show their own progress where that is safe.
SHARE_THE_TERMINAL = ("rollback", "solidify", "run", "hub", "mcp", "promote", "library", "sync", "export", "report")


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

    def format_help(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.write_usage(ctx.command_path, "[--version] [COMMAND]")
        formatter.write_paragraph()
        formatter.write_text("A memory for a git repository. `git evolve install` starts one.")
        daily_title, *other_titles = SECTIONS
        with formatter.section(daily_title):
            formatter.write_dl([(name, DAILY[name]) for name in SECTIONS[daily_title]])
        formatter.write_paragraph()
        formatter.write_dl([(f"{title}:", ", ".join(SECTIONS[title])) for title in other_titles])
        formatter.write_paragraph()
        formatter.write_text(MORE_HELP)

    def describe_all(self, context: click.Context) -> str:
        """Return a page with a line on every command."""
        formatter = context.make_formatter()
        self.format_usage(context, formatter)
        self.format_help_text(context, formatter)
        # A group's own method would list the commands too.
        click.Command.format_options(self, context, formatter)
        for title, names in SECTIONS.items():
            rows = []
            for name in names:
                command = self.get_command(context, name)
                assert command
                rows.append((f"{name:10}", command.get_short_help_str(limit=120)))
            with formatter.section(title):
                formatter.write_dl(rows)
        return formatter.getvalue().rstrip()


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


def _show_progress(arguments: list[str]) -> AbstractContextManager[object]:
    # With `-`, a command reads what may be typed at the terminal.
    if set(arguments[:1]) & set(SHARE_THE_TERMINAL) or "-" in arguments:
        return nullcontext()
    return progress_bar("Working")


def run_command(arguments: list[str], may_retry: bool = True) -> int:
    try:
        with _show_progress(arguments):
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
