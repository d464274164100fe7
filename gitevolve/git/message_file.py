"""The commit message file: its text, and adding comments only where git is sure to strip them."""

import os
import re
from pathlib import Path

SCISSORS = b" ------------------------ >8 ------------------------"


def read_message(path: Path) -> str:
    return path.read_bytes().partition(SCISSORS)[0].decode(errors="replace")


def will_be_edited() -> bool:
    """Git sets this for its hooks whenever no editor follows; the hook's own arguments do not tell."""
    return os.environ.get("GIT_EDITOR") != ":"


def add_comments(path: Path, lines: list[str]) -> None:
    """Git's own lines show the comment prefix and the clean-up mode, whichever option or setting chose them."""
    text = path.read_bytes()
    # Git says this only when it will strip comments. Under another language, scissors alone are sure.
    stripped = re.search(
        rb"(?m)^(\S+) with '\1' will be ignored.*\n|^(\S+) Lines starting with '\2' will be ignored.*\n", text
    )
    scissors = re.search(rb"(?m)^(\S+)" + re.escape(SCISSORS) + rb"\n(?:\1.*\n){0,2}", text)
    if place := stripped or scissors:
        prefix = place[place.lastindex or 1]
        if place is stripped and (
            rest := re.compile(rb"(?:" + re.escape(prefix) + rb" .*\n)*").match(text, place.end())
        ):
            place = rest
        comments = b"".join(b"%s %s\n" % (prefix, line.encode()) for line in lines)
        path.write_bytes(text[: place.end()] + prefix + b"\n" + comments + text[place.end() :])
