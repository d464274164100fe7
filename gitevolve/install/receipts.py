"""What taking our entries out of a file cannot know: that `"hooks": {}` was there before, or the empty file itself.

A receipt holds only those differences and never the file, since settings often hold API keys.
"""

import hashlib
import json
import re
from contextlib import suppress
from difflib import SequenceMatcher
from pathlib import Path

from gitevolve.core.files import replace_file, user_data_dir


def keep_receipt(path: Path, original: str | None, stripped: str) -> None:
    """`stripped` is what removing our entries again would leave; nothing at all means that the file is deleted."""
    drop_receipt(path)
    if original is None or original == (stripped or None):
        return
    have, want = _pieces(stripped), _pieces(original)
    steps = SequenceMatcher(None, have, want).get_opcodes()
    edits = [(start, end, "".join(want[first:last])) for kind, start, end, first, last in steps if kind != "equal"]
    replace_file(_receipt(path), json.dumps({"for": _digest(stripped), "edits": edits}))


def as_it_was(path: Path, stripped: str) -> str | None:
    """The original text, if nothing but our entries has changed since. None for no file."""
    with suppress(FileNotFoundError, ValueError):
        receipt = json.loads(_receipt(path).read_bytes())
        if receipt["for"] == _digest(stripped):
            pieces = _pieces(stripped)
            for start, end, text in reversed(receipt["edits"]):
                pieces[start:end] = [text]
            return "".join(pieces)
    return stripped or None


def drop_receipt(path: Path) -> None:
    _receipt(path).unlink(missing_ok=True)


def _pieces(text: str) -> list[str]:
    """Cut at line ends and brackets, where all the differences lie, so that no value shares a piece with one."""
    return re.findall(r"[^\n,{}\[\]]+|.", text, re.DOTALL)


def _receipt(path: Path) -> Path:
    return user_data_dir() / "receipts" / f"{_digest(str(path.resolve()))}.json"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]
