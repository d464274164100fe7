"""`config`."""

import json
from typing import Any

import click

from gitevolve.cli.output import emit, json_option, say_verbatim, table
from gitevolve.cli.values import TEXT
from gitevolve.core.config import Config, config_files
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
@json_option
def config(key: str | None, value: str | None, scope: str | None, unset: bool, as_json: bool) -> None:
    """List settings, read one, or set one.

    Write a list in TOML: '["pytest -q", "ruff check"]'.
    """
    if unset and (key is None or value is not None):
        raise click.UsageError("--unset takes a KEY and no VALUE.")
    key = key and key.lower()
    if key and (unset or value is not None):
        _write(scope or "local", key, value, as_json)
    else:
        _read(scope, key, as_json)


def _write(scope: str, key: str, value: str | None, as_json: bool) -> None:
    if scope == "user":
        path = user_config_file()
    else:
        repo = open_repo()
        path = config_files(repo.root, repo.state_dir)[scope]
    write_value(path, scope, key, value)
    if as_json:
        emit({"key": key, "scope": scope, "file": str(path)})


def _read(scope: str | None, key: str | None, as_json: bool) -> None:
    resolved = open_repo().config
    if scope:
        resolved = Config({name: layer for name, layer in resolved.layers.items() if name == scope})
    values = {key: resolved.values.get(key, setting_for(key).default)} if key else resolved.values
    if as_json:
        emit(*({"key": name, "value": value, "scope": resolved.scope_of(name)} for name, value in values.items()))
    elif key:
        say_verbatim(_written(values[key]))
    else:
        table(("Key", "From", "Value"), ((name, resolved.scope_of(name), _written(v)) for name, v in values.items()))


def _written(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
