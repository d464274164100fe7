"""Data worked out from the rule files, kept beside the library so that hooks need not parse them."""

import json
from contextlib import suppress
from typing import Any

from gitevolve import __version__
from gitevolve.core.files import replace_file, user_data_dir


def read_derived(name: str) -> dict[str, Any]:
    """Empty if it is missing, damaged, or from another version."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        cached = json.loads((user_data_dir() / "cache" / name).read_bytes())
        if cached["version"] == __version__:
            return dict(cached["data"])
    return {}


def write_derived(name: str, data: dict[str, Any]) -> None:
    with suppress(OSError):
        replace_file(user_data_dir() / "cache" / name, json.dumps({"version": __version__, "data": data}))
