"""The resolved configuration: defaults, then the user's, the project's and the clone's own file."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

from gitevolve import __version__
from gitevolve.core.files import read_text, replace_file, user_config_file
from gitevolve.core.patterns import Patterns
from gitevolve.core.settings import SETTINGS

PROJECT_FILE = ".gitevolve.toml"


class CustomSignal(NamedTuple):
    """A user's signal: raised by whole words in the message, literal text in added code, or a touched path."""

    name: str
    message: list[str]
    added: list[str]
    paths: Patterns


class Layer(TypedDict):
    """What one file sets. It is cached as JSON."""

    values: dict[str, Any]
    # The translation of each value that is a list of path patterns.
    patterns: dict[str, Patterns]


class Config:
    """Values by dotted key: `config["guard.block"]`."""

    def __init__(self, layers: dict[str, Layer] | None = None) -> None:
        self.layers = layers or {}
        self.values = {key: setting.default for key, setting in SETTINGS.items()}
        self._patterns: dict[str, Patterns] = {}
        for layer in self.layers.values():
            self.values |= layer["values"]
            self._patterns |= layer["patterns"]

    def __getitem__(self, key: str) -> Any:
        return self.values[key]

    def patterns(self, key: str) -> Patterns:
        """Return a key's path patterns, ready for `core.patterns.matches`."""
        return self._patterns.get(key, [])

    def scope_of(self, key: str) -> str:
        """Return the strongest scope that sets a key."""
        for scope, layer in reversed(self.layers.items()):
            if key in layer["values"]:
                return scope
        return "default"

    def without_project(self) -> "Config":
        layers = dict(self.layers)
        layers.pop("project", None)
        return Config(layers)

    def custom_signals(self) -> list[CustomSignal]:
        # Their keys read signals.NAME.FIELD.
        names = {key.split(".")[1] for key in self.values if key.startswith("signals.")}
        return [self._read_signal(name) for name in sorted(names)]

    def _read_signal(self, name: str) -> CustomSignal:
        return CustomSignal(
            name=name,
            message=self.values.get(f"signals.{name}.message", []),
            added=self.values.get(f"signals.{name}.added", []),
            paths=self.patterns(f"signals.{name}.paths"),
        )


def config_files(root: Path, state_dir: Path) -> dict[str, Path]:
    """Return each scope's file, weakest first."""
    return {"user": user_config_file(), "project": root / PROJECT_FILE, "local": state_dir / "config.toml"}


def load_config(root: Path, state_dir: Path) -> Config:
    """Return the configuration that the files give together."""
    files = config_files(root, state_dir)
    texts = {scope: read_text(path) for scope, path in files.items() if path.is_file()}
    if not texts:
        return Config()

    # Parsing TOML and patterns would spend a hook's whole budget, so the result is cached by the files' text.
    cache = state_dir / "config-cache.json"
    source = [__version__, texts]
    with suppress(OSError, ValueError, LookupError, TypeError):
        cached = json.loads(cache.read_bytes())
        if cached["source"] == source:
            return Config(cached["layers"])

    from gitevolve.core.config_file import parse_layer

    layers = {scope: parse_layer(text, files[scope], scope) for scope, text in texts.items()}
    if state_dir.is_dir():
        with suppress(OSError):
            replace_file(cache, json.dumps({"source": source, "layers": layers}))
    return Config(layers)
