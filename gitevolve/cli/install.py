"""`install` and `uninstall`."""

import click

from gitevolve.cli.learn import learn_history, summary
from gitevolve.cli.output import emit, json_option, say
from gitevolve.git.repo import open_repo
from gitevolve.install.hooks import Installed, install_hooks
from gitevolve.install.shims import HOOKS

FIRST_COMMITS = 1000

shared_option = click.option(
    "--shared", is_flag=True, help="Allow changes to a hooks folder that is global or tracked."
)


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
        _describe(installed)
    learned = None if no_learn else learn_history(repo, "HEAD", FIRST_COMMITS)
    if as_json:
        emit({"hooks": HOOKS})
    elif learned:
        say(summary(learned))


def _describe(installed: Installed) -> None:
    say(f"Hooks set in {installed.folder}.")
