"""Choosing how to roll back."""

import os
from typing import NamedTuple

from gitevolve.core.config import Config
from gitevolve.core.errors import EvolveError
from gitevolve.core.settings import SETTINGS

STASH = "stash"
REVERT = "revert"
NONE = "none"
MODES = SETTINGS["rollback.mode"].choices
VARIABLE = "EVOLVER_ROLLBACK_MODE"


class Mode(NamedTuple):
    name: str
    # Whether it was given for this one command.
    typed: bool = False
    notices: tuple[str, ...] = ()


def choose_mode(config: Config, typed: str | None = None) -> Mode:
    """Return the mode that was typed, or else the environment's, or else the configured one."""
    from_environment = os.environ.get(VARIABLE, "").strip().lower()
    name = typed or from_environment or config["rollback.mode"]
    if name not in MODES:
        raise EvolveError(f"{VARIABLE} is {name!r:.40}, which is no mode", "set it to stash, revert or none")
    if name == "hard":
        return Mode(STASH, bool(typed), ("Mode hard is treated as stash, so that nothing is lost.",))
    return Mode(name, bool(typed))
