"""The text of a shim: a marked block of sh that can stand at the top of any shell script."""

import re
import shlex
import sys
import textwrap
from pathlib import Path

HOOKS = ("prepare-commit-msg", "commit-msg", "post-commit", "post-merge", "post-rewrite")
BEGIN = b"# >>> gitevolve >>> `git evolve uninstall` removes this block; keep your own lines outside it.\n"
END = b"# <<< gitevolve <<<\n"
# This needs no PATH, which a GUI client may have emptied.
DIRECT_HEADER = b"#!/bin/sh\n# Made by gitevolve.\n"
# pre-commit reads a hook's first line itself, and on Windows finds no /bin/sh.
ENV_HEADER = b"#!/usr/bin/env sh\n# Made by gitevolve.\n"
OWN_HEADERS = (DIRECT_HEADER, ENV_HEADER)
# Where pre-commit and prek put a hook that they replace. They go on to run it.
LEGACY = ".legacy"
BLOCK = re.compile(rb"^# >>> gitevolve >>>.*?^# <<< gitevolve <<<\r?\n?", re.MULTILINE | re.DOTALL)
SHELL_SHEBANG = re.compile(rb"#! ?\S*/(?:env +(?:-S +)?)?(?:ba|da|k|z)?sh(?: [^\r\n]*)?\n")
PLACEHOLDER = re.compile(r"^( *)@(\w+\.sh)@\n", re.MULTILINE)
PYTHON_LINE = re.compile(rb"^ *python=(.*)", re.MULTILINE)


def make_shim(hook: str, last_lines: str = "") -> bytes:
    """Return a hook's block, which starts the Python that is running now."""
    text = PLACEHOLDER.sub(_fill_placeholder, _read_template(hook))
    # Not resolved: a virtual environment is known by the link that leads out of it.
    python = Path(sys.executable).as_posix()
    text = text.replace("@python@", shlex.quote(python)) + last_lines
    return BEGIN + text.encode(errors="surrogateescape") + END


def make_own_script(block: bytes = b"") -> bytes:
    """Return a whole hook file, for where the user has none."""
    return DIRECT_HEADER + block


def with_header_for(path: Path, script: bytes) -> bytes:
    """Return the script with the first lines that suit its place, if gitevolve made it; otherwise unchanged."""
    # pre-commit may yet move any hook to NAME.legacy, so on Windows each has to be ready for that.
    through_env = path.suffix == LEGACY or sys.platform == "win32"
    wanted = ENV_HEADER if through_env else DIRECT_HEADER
    for header in OWN_HEADERS:
        if script.startswith(header):
            return wanted + script.removeprefix(header)
    return script


def is_wholly_ours(script: bytes) -> bool:
    """Return whether gitevolve made this file, and nobody has added to it."""
    return without_shim(script) in OWN_HEADERS


def with_shim(script: bytes, block: bytes) -> bytes | None:
    """Return the script with `block` in place of an older one, or else first. None unless it is a shell script."""
    older = BLOCK.search(script)
    if older:
        return script[: older.start()] + block + script[older.end() :]
    shebang = SHELL_SHEBANG.match(script)
    if not shebang:
        return None
    return shebang[0] + block + script[shebang.end() :]


def without_shim(script: bytes) -> bytes:
    return BLOCK.sub(b"", script)


def has_shim(script: bytes) -> bool:
    return bool(BLOCK.search(script))


def read_interpreter(script: bytes) -> str:
    """Return the Python that a script's shim starts; nothing if it has no shim."""
    block = BLOCK.search(script)
    if not block:
        return ""
    assignment = PYTHON_LINE.search(block[0])
    if not assignment:
        return ""
    quoted_path = assignment[1].decode(errors="surrogateescape")
    return "".join(shlex.split(quoted_path))


def _fill_placeholder(placeholder: re.Match[str]) -> str:
    indent, name = placeholder.groups()
    return textwrap.indent(_read_template(name), indent)


def _read_template(name: str) -> str:
    package = Path(__file__).parents[1]
    # A wheel has the folder inside the package; a checkout has it alongside.
    folder = package / "hook_templates"
    if not folder.is_dir():
        folder = package.parent / "hook_templates"
    return (folder / name).read_text(encoding="utf-8")
