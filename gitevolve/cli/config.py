"""`config`."""

import json
from typing import Any

import click

from gitevolve.cli.output import emit, json_option, say_verbatim, table
from gitevolve.cli.values import TEXT
from gitevolve.core.config import Config, config_files
from gitevolve.core.config_export import format_settings
from gitevolve.core.config_file import setting_for, write_value
from gitevolve.core.files import user_config_file
from gitevolve.git.repo import open_repo


@click.command()
@click.argument("key", required=False)
@click.argument("value", required=False, type=TEXT)
@click.option("--local", "scope", flag_value="local", help="This clone's own file (the default for writing).")
@click.option("--project", "scope", flag_value="project", help="The shared .gitevolve.toml.")
@click.option("--user", "scope", flag_value="user", help="Your file for every repository.")
@click.option("--unset", is_flag=True, help="Remove KEY from the file.")
@click.option("--toml", "as_toml", is_flag=True, help="Print the settings in force as a file that is ready to save.")
@json_option
def config(key: str | None, value: str | None, scope: str | None, unset: bool, as_toml: bool, as_json: bool) -> None:
    """List settings, read one, or set one.

    Write a list in TOML: '["pytest -q", "ruff check"]'.

    --toml leaves out a setting that only your own files may have, while it has its default, so that the file suits
    any scope. With --project it has only the defaults and the project's own settings.
    """
    if unset and (key is None or value is not None):
        raise click.UsageError("--unset takes a KEY and no VALUE.")
    if as_toml and (key is not None or as_json):
        raise click.UsageError("--toml prints all the settings, so it takes no KEY and no --json.")
    key = key and key.lower()
    if as_toml:
        say_verbatim(format_settings(_read_config(scope)).rstrip("\n"))
    elif key and (unset or value is not None):
        _write(scope or "local", key, value, as_json)
    else:
        _print_settings(_read_config(scope), key, as_json)


def _write(scope: str, key: str, value: str | None, as_json: bool) -> None:
    if scope == "user":
        path = user_config_file()
    else:
        repo = open_repo()
        path = config_files(repo.root, repo.state_dir)[scope]
    write_value(path, scope, key, value)
    if as_json:
        emit({"key": key, "scope": scope, "file": str(path)})


def _read_config(scope: str | None) -> Config:
    """Return the settings in force, or the defaults with one scope's file over them."""
    resolved = open_repo().config
    if scope:
        return Config({name: layer for name, layer in resolved.layers.items() if name == scope})
    return resolved


def _print_settings(settings: Config, key: str | None, as_json: bool) -> None:
    values = settings.values
    if key:
        values = {key: values.get(key, setting_for(key).default)}
    if as_json:
        for name, value in values.items():
            emit({"key": name, "value": value, "scope": settings.scope_of(name)})
    elif key:
        say_verbatim(_format_value(values[key]))
    else:
        rows = [(name, settings.scope_of(name), _format_value(value)) for name, value in values.items()]
        table(("Key", "From", "Value"), rows)


def _format_value(value: Any) -> str:
    if isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False)
