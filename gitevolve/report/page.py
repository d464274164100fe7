"""One HTML file that needs nothing else, and may load nothing else."""

import base64
import hashlib
import json
from pathlib import Path
from string import Template

from gitevolve.core.errors import EvolveError
from gitevolve.core.files import read_text, replace_file
from gitevolve.report.page_data import Report

FOLDER = Path(__file__).parent
SCRIPTS = (
    "elements.js",
    "charts.js",
    "outcomes.js",
    "search.js",
    "lesson_rows.js",
    "lessons.js",
    "library.js",
    "page.js",
)
SIGNATURE = b'<meta name="generator" content="gitevolve">'


def render_page(report: Report) -> str:
    style = read_text(FOLDER / "page.css")
    script = "\n".join(['"use strict";', *(read_text(FOLDER / name) for name in SCRIPTS)])
    data = json.dumps(report, default=vars, separators=(",", ":"))
    # With no `<` in it, no text can close the element that holds it.
    data = data.replace("<", "\\u003c")
    template = Template(read_text(FOLDER / "page.html"))
    return template.substitute(
        style=style, style_hash=_hash_for_policy(style), script=script, script_hash=_hash_for_policy(script), data=data
    )


def check_destination(path: Path) -> None:
    """Refuse to replace anything but an earlier report or an empty file."""
    if not path.exists():
        return
    if not path.is_file():
        raise EvolveError(f"{path} is not a file", "give --output a file's name")
    with path.open("rb") as file:
        start = file.read(500)
    if start and SIGNATURE not in start:
        raise EvolveError(f"{path} exists and is not a report", "choose another name, or remove it")


def write_page(path: Path, report: Report) -> None:
    check_destination(path)
    replace_file(path, render_page(report))


def _hash_for_policy(text: str) -> str:
    """Return the hash by which the Content-Security-Policy allows an inline script or style."""
    digest = hashlib.sha256(text.encode()).digest()
    return "sha256-" + base64.b64encode(digest).decode()
