"""The identity of a change, whatever commit carries it."""

import hashlib
import re

from gitevolve.git.change import Change, FileChange

REMOVED, ADDED = re.compile(rb"\n-(.*)"), re.compile(rb"\n\+(.*)")


def diff_hash(change: Change, inverse: bool = False) -> str | None:
    """Paths and changed lines, with their whitespace, without context or line numbers. None for an empty change."""
    if not change.files:
        return None
    files = sorted(sides[::-1] if inverse else sides for sides in map(_sides, change.files))
    digest = hashlib.sha256()
    for sides in files:
        for side in sides:
            digest.update(b"%d:%s" % (len(side), side))
    return digest.hexdigest()


def _sides(file: FileChange) -> tuple[bytes, bytes]:
    if file.hunks is None:
        old, new = file.old_blob.encode(), file.new_blob.encode()
    else:
        old, new = (b"\n".join([*sign.findall(file.hunks), b""]) for sign in (REMOVED, ADDED))
    old_mode, new_mode = ("", "") if file.old_mode == file.new_mode else (file.old_mode, file.new_mode)
    return f"{file.old_path}\0{old_mode}\0".encode() + old, f"{file.path}\0{new_mode}\0".encode() + new
