"""Where the user's files live, and how any file is read and replaced."""

import os
from pathlib import Path

from gitevolve.core.disk import make_folder, retry_while_open, share
from gitevolve.core.errors import EvolveError


def user_config_file() -> Path:
    # XDG on every platform, as git itself does.
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "gitevolve" / "config.toml"


def user_data_dir() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share") / "gitevolve"


def read_text(path: Path) -> str:
    """Read a file that a person saved: UTF-8, with or without a BOM, with any line ends."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise EvolveError(f"{path} is not UTF-8", "save it as UTF-8") from None


def replace_file(path: Path, content: str | bytes) -> None:
    """Write all of the file or none of it, through a symlink and keeping its mode."""
    if isinstance(content, str):
        content = content.encode()
    path = Path(os.path.realpath(path))
    make_folder(path.parent)
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        draft.write_bytes(content)
        if path.exists():
            draft.chmod(path.stat().st_mode)
        else:
            share(draft)
        retry_while_open(lambda: draft.replace(path))
    finally:
        draft.unlink(missing_ok=True)
