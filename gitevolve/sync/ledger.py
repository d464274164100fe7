"""Which of our lines one remote lacks, and why. It lives in the index, so a rebuilt index compares in full."""

import json
from collections.abc import Iterable, Set
from dataclasses import dataclass, field

from gitevolve.memory.index.database import Index
from gitevolve.memory.index.ingest import line_digest

# Why a line is held, where that is not the commit or id that it waits for. None of these can be either.
UNJUDGED = "?"
OWED = "!"
UNTIL_NAMED = "#"
UNNEEDED = "~"
# It waits for several changes, any of which may yet be rewritten, so it is judged at every sync.
UNTIL_ALL_PUSHED = "*"
# Marks of work that was reset away, and proposals, which quote what their user asked.
LOCAL_TYPES = ("rewound", "proposal")
MAY_LEAVE = f"problem IS NULL AND coalesce(type, '') NOT IN {LOCAL_TYPES}"


@dataclass
class Ledger:
    """Lines go by their number in the index. The remote has all up to `seq` that are not held."""

    # The journal tip that this describes.
    tip: str | None = None
    seq: int = 0
    held: dict[int, str] = field(default_factory=dict)
    # The remote's branch tips, and this clone's shallow boundary, when the held lines were last judged.
    branches: list[str] = field(default_factory=list)
    boundary: list[str] = field(default_factory=list)

    def has(self, seq: int) -> bool:
        return seq <= self.seq and seq not in self.held

    def catch_up(self, index: Index) -> None:
        new = index.column(f"SELECT seq FROM events WHERE seq > ? AND {MAY_LEAVE}", self.seq)
        self.held |= dict.fromkeys(new, UNJUDGED)
        self.seq = _last_seq(index)

    def found(self, index: Index, lines: Iterable[bytes]) -> None:
        """The remote has these."""
        names = set()
        for line in lines:
            if row := index.execute(
                "SELECT seq, id, sha FROM events WHERE digest = ?", (line_digest(line),)
            ).fetchone():
                self.held.pop(row[0], None)
                names.update(row[1:])
        self.wake(names)

    def lost(self, index: Index, lines: Iterable[bytes]) -> None:
        """The remote once had these, so they may go back unjudged."""
        query = f"SELECT seq FROM events WHERE digest = ? AND {MAY_LEAVE}"
        self.held |= {seq: OWED for line in lines if (seq := index.value(query, line_digest(line)))}

    def wake(self, names: Set[str]) -> None:
        self.held |= {seq: UNJUDGED for seq, awaited in self.held.items() if awaited in names}

    def awaited(self) -> set[str]:
        return set(self.held.values()) - {UNJUDGED, OWED, UNTIL_NAMED, UNNEEDED, UNTIL_ALL_PUSHED}

    def is_settled(self, index: Index) -> bool:
        """Whether no line could leave, wherever the remote's branches stand."""
        return self.seq == _last_seq(index) and set(self.held.values()) <= {UNTIL_NAMED, UNNEEDED}

    def save(self, index: Index, tracking_ref: str) -> None:
        index.set_meta(tracking_ref, json.dumps(vars(self)))


def load_ledger(index: Index, tracking_ref: str, seen: str | None) -> Ledger:
    """A blank one unless it describes `seen`, where the tracking ref stands."""
    stored = json.loads(index.meta(tracking_ref) or "{}")
    if not seen or stored.get("tip") != seen:
        return Ledger()
    return Ledger(**stored | {"held": {int(seq): awaited for seq, awaited in stored["held"].items()}})


def _last_seq(index: Index) -> int:
    return int(index.value("SELECT max(seq) FROM events") or 0)
