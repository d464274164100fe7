"""The text of a shim: a marked block of sh that can stand at the top of any shell script."""

import re
import shlex
import sys
import textwrap
from pathlib import Path

HOOKS = ("prepare-commit-msg", "commit-msg", "post-commit", "post-merge", "post-rewrite")
BEGIN = b"# >>> gitevolve >>> `git evolve uninstall` removes this block; keep your own lines outside it.\n"
END = b"# <<< gitevolve <<<\n"
BLOCK = re.compile(rb"^# >>> gitevolve >>>.*?^# <<< gitevolve <<<\r?\n?", re.MULTILINE | re.DOTALL)
SHELL_SHEBANG = re.compile(rb"#! ?\S*/(?:env +(?:-S +)?)?(?:ba|da|k|z)?sh(?: [^\r\n]*)?\n")
PLACEHOLDER = re.compile(r"^( *)@(\w+\.sh)@\n", re.MULTILINE)


def shim(hook: str, last_lines: str = "") -> bytes:
    text = PLACEHOLDER.sub(lambda found: textwrap.indent(_template(found[2]), found[1]), _template(hook))
    # Not resolved: a virtual environment is known by the link that leads out of it.
    text = text.replace("@python@", shlex.quote(Path(sys.executable).as_posix()))
    return BEGIN + (text + last_lines).encode(errors="surrogateescape") + END


def own_script(block: bytes = b"") -> bytes:
    """A whole hook file, for where the user has none."""
    return b"#!/bin/sh\n# Made by gitevolve.\n" + block


def with_shim(script: bytes, block: bytes) -> bytes | None:
    """The script with `block` in place of an older one, or else first. None unless it is a shell script."""
    if has_shim(script):
        return BLOCK.sub(lambda _: block, script, count=1)
    shebang = SHELL_SHEBANG.match(script)
    return script[: shebang.end()] + block + script[shebang.end() :] if shebang else None


def without_shim(script: bytes) -> bytes:
    return BLOCK.sub(b"", script)


def has_shim(script: bytes) -> bool:
    return bool(BLOCK.search(script))


def interpreter_of(script: bytes) -> str | None:
    """The Python that a script's shim starts; None if it has no shim."""
    block = BLOCK.search(script)
    named = block and re.search(rb"^ *python=(.*)", block[0], re.MULTILINE)
    return "".join(shlex.split(named[1].decode(errors="surrogateescape"))) if named else None


def _template(name: str) -> str:
    package = Path(__file__).parents[1]
    # A wheel has the folder inside the package; a checkout has it alongside.
    folder = next(path for path in (package / "hook_templates", package.parent / "hook_templates") if path.is_dir())
    return (folder / name).read_text(encoding="utf-8")
