"""`help` and `completion`."""

import click

from gitevolve.cli.main import Commands
from gitevolve.cli.output import emit, json_option, paged, say_verbatim

COMPLETE_VARIABLE = "_GIT_EVOLVE_COMPLETE"
# Git's own completion calls a function of this name, with `words`, `cword` and `cur` set.
BASH = """\
_git_evolve() {
    local first=${__git_cmd_idx:-1} offers
    offers=$(env COMP_WORDS="${words[*]:first:cword-first+1}" COMP_CWORD=$((cword - first)) \\
        _GIT_EVOLVE_COMPLETE=bash_complete git-evolve 2>/dev/null | sed -n 's/^plain,//p')
    __gitcomp_nl "$offers" "" "${cur#--*=}"
}
"""
# zsh's completion for git looks for this name. fish's finds click's script unaided.
ZSH_BRIDGE = '\n_git-evolve() { _git_evolve_completion "$@"; }\n'


@click.command("help")
@click.argument("names", nargs=-1, metavar="[COMMAND]...")
@click.option("-a", "--all", "everything", is_flag=True, help="List every command, with a line on each.")
@json_option
@click.pass_context
def show_help(context: click.Context, names: tuple[str, ...], everything: bool, as_json: bool) -> None:
    """Explain a command, or list them all."""
    context = context.find_root()
    for name in names:
        group = context.command
        command = group.get_command(context, name) if isinstance(group, click.Group) else None
        if not command:
            raise click.UsageError(f"No such command {name!r}.", context)
        context = click.Context(command, context, name)

    if (everything or as_json) and isinstance(context.command, Commands):
        text = context.command.describe_all(context)
    else:
        text = context.get_help()
    if as_json:
        emit({"command": context.command_path, "help": text})
    else:
        with paged():
            say_verbatim(text)


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]), metavar="SHELL")
@json_option
@click.pass_context
def completion(context: click.Context, shell: str, as_json: bool) -> None:
    """Print the script that completes `git evolve` in bash, zsh or fish.

    \b
    bash, in ~/.bashrc:               eval "$(git evolve completion bash)"
    zsh, in ~/.zshrc after compinit:  eval "$(git evolve completion zsh)"
    fish, in config.fish:             git evolve completion fish | source
    """
    from click.shell_completion import FishComplete, ZshComplete

    program: tuple[click.Command, dict[str, object], str, str] = (
        context.find_root().command,
        {},
        "git-evolve",
        COMPLETE_VARIABLE,
    )
    scripts = {
        "bash": BASH,
        "zsh": ZshComplete(*program).source() + ZSH_BRIDGE,
        "fish": FishComplete(*program).source(),
    }
    if as_json:
        emit({"shell": shell, "script": scripts[shell]})
    else:
        say_verbatim(scripts[shell].rstrip())
