"""Lines of code as small numbers that survive reformatting, and a change as the spots where they differ."""

from collections.abc import Iterable
from typing import NamedTuple
from zlib import crc32

from gitevolve.classify.comments import is_comment
from gitevolve.classify.paths import path_class
from gitevolve.core.config import Config
from gitevolve.git.change import Change, Edit, FileChange

# Shorter than this, once folded, a line such as `return 0` or `break` could be anywhere.
DISTINCT_LENGTH = 12
MAX_LINES = 1_500
UNTRACED_CLASSES = ("docs", "lock", "generated")


class Spot(NamedTuple):
    """One edit in fingerprints. `before` and `after` are the unchanged lines around it, nearest first."""

    path: str
    removed: list[int]
    added: list[int]
    before: list[int]
    after: list[int]
    line: int = 0

    def inverse(self) -> "Spot":
        return self._replace(removed=self.added, added=self.removed)


def fingerprint(line: str) -> int:
    """Blind to spacing, quote style and a closing comma or semicolon. Odd for a distinctive line, 0 for no content."""
    folded = "".join(line.split()).replace("'", '"').strip("{},;")
    if not folded.strip("()[]{},;\\"):
        return 0
    return crc32(folded.encode()) & ~1 | (len(folded) >= DISTINCT_LENGTH)


def is_distinctive(fingerprint: int) -> bool:
    return bool(fingerprint & 1)


def traced_files(change: Change, config: Config) -> list[tuple[FileChange, str]]:
    """Files whose lines can carry a fault, each with its path class."""
    classed = ((file, path_class(file.path, config)) for file in change.files if file.edits)
    return [(file, kind) for file, kind in classed if kind not in UNTRACED_CLASSES]


def spots(files: Iterable[FileChange], max_lines: int = MAX_LINES) -> list[Spot]:
    found: list[Spot] = []
    for file in files:
        for edit in file.edits:
            if max_lines <= 0:
                return found
            spot = _spot(edit, file.path, max_lines)
            max_lines -= len(spot.removed) + len(spot.added)
            if spot.removed or spot.added:
                found.append(spot)
    return found


def _spot(edit: Edit, path: str, limit: int) -> Spot:
    removed, added = _prints(edit.removed[:limit], path), _prints(edit.added[:limit], path)
    return Spot(path, removed, added, _prints(edit.before[::-1], path), _prints(edit.after, path), edit.new_line)


def _prints(lines: list[str], path: str) -> list[int]:
    return [number for line in lines if (number := fingerprint(line)) and not is_comment(line, path)]
