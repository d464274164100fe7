"""What taking our entries out of a file cannot know: that `"hooks": {}` was there before, or the empty file itself.

A receipt holds only those differences and never the file, since settings often hold API keys.
"""

import hashlib
import json
import re
from difflib import SequenceMatcher
from pathlib import Path

from gitevolve.core.files import replace_file, user_data_dir


def keep_receipt(path: Path, original: str | None, stripped: str) -> None:
    """Note how a file's `original` text differs from `stripped`, which is what removing our entries would leave.

    None is no file, and a file that is stripped to nothing is deleted.
    """
    drop_receipt(path)
    if original is None:
        return
    if stripped and stripped == original:
        return
    original_pieces = _split_pieces(original)
    matcher = SequenceMatcher(None, _split_pieces(stripped), original_pieces)
    edits = []
    for kind, start, end, original_start, original_end in matcher.get_opcodes():
        if kind != "equal":
            replacement = "".join(original_pieces[original_start:original_end])
            edits.append((start, end, replacement))
    receipt = {"for": _hash_text(stripped), "edits": edits}
    replace_file(_locate_receipt(path), json.dumps(receipt))


def restore_original(path: Path, stripped: str) -> str | None:
    """Return the original text if only our entries have changed since, and otherwise `stripped`. None is no file."""
    try:
        receipt = json.loads(_locate_receipt(path).read_bytes())
        if receipt["for"] == _hash_text(stripped):
            return _apply_edits(stripped, receipt["edits"])
    except (FileNotFoundError, ValueError):
        # Without a sound receipt, only the layout may differ.
        pass
    return stripped or None


def drop_receipt(path: Path) -> None:
    _locate_receipt(path).unlink(missing_ok=True)


def _apply_edits(text: str, edits: list[tuple[int, int, str]]) -> str:
    pieces = _split_pieces(text)
    # From the end, so that the earlier positions stay true.
    for start, end, replacement in reversed(edits):
        pieces[start:end] = [replacement]
    return "".join(pieces)


def _split_pieces(text: str) -> list[str]:
    """Cut at line ends and brackets, where all the differences lie, so that no value shares a piece with one."""
    return re.findall(r"[^\n,{}\[\]]+|.", text, re.DOTALL)


def _locate_receipt(path: Path) -> Path:
    name = _hash_text(str(path.resolve()))
    return user_data_dir() / "receipts" / f"{name}.json"


def _hash_text(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]
