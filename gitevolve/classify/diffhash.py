"""The identity of a change, whatever commit carries it."""

import hashlib
import re

from gitevolve.git.change import Change, FileChange

REMOVED = re.compile(rb"\n-(.*)")
ADDED = re.compile(rb"\n\+(.*)")


def diff_hash(change: Change, inverse: bool = False) -> str | None:
    """Return the hash of a change, or of its inverse; None for an empty change.

    It covers paths and changed lines, with their whitespace, without context or line numbers.
    """
    if not change.files:
        return None
    files = []
    for file in change.files:
        old, new = _encode_sides(file)
        files.append((new, old) if inverse else (old, new))

    digest = hashlib.sha256()
    for sides in sorted(files):
        for side in sides:
            digest.update(b"%d:%s" % (len(side), side))
    return digest.hexdigest()


def _encode_sides(file: FileChange) -> tuple[bytes, bytes]:
    """Return what is hashed of a file's old side, and of its new."""
    if file.hunks is None:
        old_content = file.old_blob.encode()
        new_content = file.new_blob.encode()
    else:
        old_content = _join_lines(REMOVED.findall(file.hunks))
        new_content = _join_lines(ADDED.findall(file.hunks))

    # A mode counts only where it changes.
    old_mode = new_mode = ""
    if file.old_mode != file.new_mode:
        old_mode = file.old_mode
        new_mode = file.new_mode
    old_header = f"{file.old_path}\0{old_mode}\0".encode()
    new_header = f"{file.path}\0{new_mode}\0".encode()
    return old_header + old_content, new_header + new_content


def _join_lines(lines: list[bytes]) -> bytes:
    return b"\n".join([*lines, b""])
