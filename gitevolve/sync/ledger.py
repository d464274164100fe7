"""Which of our lines one remote lacks, and why. It lives in the index, so a rebuilt index compares in full."""

import json
from collections.abc import Iterable, Set
from dataclasses import dataclass, field
from enum import StrEnum

from gitevolve.memory.index.database import Index
from gitevolve.memory.index.journal_rows import find_row, find_row_keys, last_row_number, list_row_numbers


class Hold(StrEnum):
    """Why a line has not left, where it does not wait for one commit or id.

    The values are what a saved ledger holds, and earlier releases read. None of them can be a commit or an id.
    """

    # It is new, or what it waited for has come.
    UNJUDGED = "?"
    # It leaves unjudged: the user named it, or the remote once had it.
    OWED = "!"
    # It is private, unless `sync --share` names it.
    UNTIL_NAMED = "#"
    # It is never shared, or something else leaves in its place.
    UNNEEDED = "~"
    # It waits for several changes, any of which may yet be rewritten, so it is judged at every sync.
    UNTIL_ALL_PUSHED = "*"


# Either of those, or the commit or id that the remote must have first.
Reason = Hold | str


@dataclass
class Ledger:
    """Lines go by their row number in the index. The remote has all up to `last_row` that are not held."""

    # The journal tip that this describes.
    tip: str | None = None
    last_row: int = 0
    held: dict[int, Reason] = field(default_factory=dict)
    # The remote's branch tips, and this clone's shallow boundary, when the held lines were last judged.
    branches: list[str] = field(default_factory=list)
    boundary: list[str] = field(default_factory=list)

    def is_on_remote(self, number: int) -> bool:
        return number <= self.last_row and number not in self.held

    def add_new_rows(self, index: Index) -> None:
        """Hold the lines that the index has gained, until they are judged."""
        for number in list_row_numbers(index, after=self.last_row):
            self.held[number] = Hold.UNJUDGED
        self.last_row = last_row_number(index)

    def mark_on_remote(self, index: Index, lines: Iterable[bytes]) -> None:
        """Note that the remote has these lines, and wake those that waited for them."""
        arrived: set[str] = set()
        for line in lines:
            row = find_row_keys(index, line)
            if row:
                self.held.pop(row.number, None)
                arrived.update(filter(None, (row.event_id, row.commit)))
        self.wake(arrived)

    def mark_lost(self, index: Index, lines: Iterable[bytes]) -> None:
        """Note that the remote once had these lines, so that they go back unjudged."""
        for line in lines:
            row = find_row(index, line)
            if row:
                self.held[row.number] = Hold.OWED

    def wake(self, reasons: Set[Reason]) -> None:
        """Have the lines that are held for any of these reasons judged again."""
        for number in self.list_held_for(reasons):
            self.held[number] = Hold.UNJUDGED

    def list_held_for(self, reasons: Set[Reason]) -> list[int]:
        return [number for number, reason in self.held.items() if reason in reasons]

    def list_awaited(self) -> set[str]:
        """Return the commits and ids that lines wait for."""
        return set(self.held.values()) - set(Hold)

    def count_kept_local(self) -> int:
        """Return how many lines stay here that may yet leave."""
        return sum(reason != Hold.UNNEEDED for reason in self.held.values())

    def is_settled(self, index: Index) -> bool:
        """Return whether no line could leave, wherever the remote's branches stand."""
        if self.last_row != last_row_number(index):
            return False
        return set(self.held.values()) <= {Hold.UNTIL_NAMED, Hold.UNNEEDED}

    def save(self, index: Index, tracking_ref: str) -> None:
        saved = {
            "tip": self.tip,
            "seq": self.last_row,
            "held": self.held,
            "branches": self.branches,
            "boundary": self.boundary,
        }
        index.set_meta(tracking_ref, json.dumps(saved))


def load_ledger(index: Index, tracking_ref: str, seen: str | None) -> Ledger:
    """Return a remote's ledger; a blank one unless it describes `seen`, where the tracking ref stands."""
    saved = json.loads(index.meta(tracking_ref) or "{}")
    if not seen or saved.get("tip") != seen:
        return Ledger()
    return Ledger(
        tip=seen,
        last_row=saved["seq"],
        held={int(number): reason for number, reason in saved["held"].items()},
        branches=saved.get("branches", []),
        boundary=saved.get("boundary", []),
    )
