"""No value of any option or argument gives "internal error". The command table is walked, so new ones are tried too."""

import os

import click
import pytest

from exchange.conftest import StandIn
from gitevolve.cli.main import evolve, run_command

NOT_UTF8 = os.fsdecode(b"caf\xe9")
# None names a host, since some values are taken for a remote's address.
TEXTS = ["", NOT_UTF8, "--x=[(\"*%s{0}'\n\\"]
NUMBERS = ["9" * 30, "nan"]
DATES = ["0001-01-01", "9999-12-31", "9" * 400 + " hours"]
PATHS = ["loop", "x" * 300, "."]


def list_commands(group=evolve, words=()):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from list_commands(command, (*words, name))
        elif list_valued_parameters(command):
            yield pytest.param((*words, name), command, id=" ".join((*words, name)))


def list_valued_parameters(command):
    """Click itself refuses whatever is not among a parameter's choices."""
    valued = [parameter for parameter in command.params if not getattr(parameter, "is_flag", False)]
    return [parameter for parameter in valued if not isinstance(parameter.type, click.Choice)]


def choose_values(parameter):
    if isinstance(parameter.type, click.types.IntParamType | click.types.FloatParamType):
        return NUMBERS
    if parameter.metavar == "DATE":
        return DATES
    if isinstance(parameter.type, click.Path | click.File) or parameter.metavar in ("PATH", "FILE", "FOLDER"):
        return TEXTS + PATHS
    return TEXTS


def choose_fair_value(parameter):
    if isinstance(parameter.type, click.Choice):
        return parameter.type.choices[0]
    return {"key": "validate.commands", "path": "app.py"}.get(parameter.name, "HEAD")


def build_arguments(command, tried, value):
    """Return a command line with `value` for one parameter, and a fair value for each other that it needs."""
    options, arguments = [], []
    for parameter in command.params:
        if parameter is tried:
            given = value
        elif parameter.required or parameter.name in ("key", "words", "query"):
            given = choose_fair_value(parameter)
        else:
            options += ["--yes"] if parameter.name == "yes" else []
            continue
        if isinstance(parameter, click.Option):
            options += [parameter.opts[0], given]
        else:
            arguments.append(given)
    return [*options, "--", *arguments]


@pytest.fixture
def project(repo, monkeypatch):
    repo.commit("Add the app", {"app.py": "port = config['prot']\n"})
    repo.commit("Fix the crash on start\n\nThe key was misspelt.", {"app.py": "port = config['port']\n"})
    (repo.path / "loop").symlink_to("loop")
    monkeypatch.chdir(repo.path)
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    monkeypatch.setenv("A2A_NODE_ID", "node_0123456789ab")
    monkeypatch.setenv("A2A_NODE_SECRET", "a" * 64)
    with StandIn() as hub:
        monkeypatch.setenv("A2A_HUB_URL", hub.url)
        assert run_command(["learn"]) == 0
        yield repo


@pytest.mark.parametrize(("words", "command"), list(list_commands()))
def test_no_value_gives_an_internal_error(project, capfd, words, command):
    crashes = []
    for parameter in list_valued_parameters(command):
        for value in choose_values(parameter):
            code = run_command([*words, *build_arguments(command, parameter, value)])
            said = capfd.readouterr().err
            if "internal error" in said or (code and not said):
                crashes.append(f"{parameter.name}={value[:20]!r}: {said[-200:]}")
    assert not crashes, "\n".join(crashes)
