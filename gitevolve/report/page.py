"""One HTML file that needs nothing else, and may load nothing else."""

import base64
import hashlib
import json
from pathlib import Path
from string import Template
from typing import Any

from gitevolve.core.errors import EvolveError
from gitevolve.core.files import read_text, replace_file

FOLDER = Path(__file__).parent
SCRIPTS = ("elements.js", "charts.js", "lessons.js", "library.js", "page.js")
SIGNATURE = b'<meta name="generator" content="gitevolve">'


def page(contents: dict[str, Any]) -> str:
    style = read_text(FOLDER / "page.css")
    script = "\n".join(['"use strict";', *(read_text(FOLDER / name) for name in SCRIPTS)])
    # With no `<` in it, no text can close the element that holds it.
    data = json.dumps(contents, separators=(",", ":")).replace("<", "\\u003c")
    return Template(read_text(FOLDER / "page.html")).substitute(
        style=style, style_hash=_hash(style), script=script, script_hash=_hash(script), data=data
    )


def check_destination(path: Path) -> None:
    """Only an earlier report, or an empty file, is replaced."""
    if not path.exists():
        return
    if not path.is_file():
        raise EvolveError(f"{path} is not a file", "give --output a file's name")
    with path.open("rb") as file:
        start = file.read(500)
    if start and SIGNATURE not in start:
        raise EvolveError(f"{path} exists and is not a report", "choose another name, or remove it")


def write_page(path: Path, contents: dict[str, Any]) -> None:
    check_destination(path)
    replace_file(path, page(contents))


def _hash(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
