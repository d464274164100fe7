"""What every event has, and the three questions that each type answers: its index entry, its sharing and its purge."""

import json
import time
from collections.abc import Sequence, Set
from datetime import datetime
from enum import Enum, auto
from typing import ClassVar, Self, TypeVar

from gitevolve.memory.events.fields import COUNT, Json, Matching, OrNull, Record, lenient, optional, required
from gitevolve.syntax.fingerprints import HashedEdit

VERSION = 1
MAX_PATHS = 100
MAX_PATHS_BYTES = 12 * 1024
# A later time has a year of five digits.
LAST_SECOND = 32_000_000_000

# An event's id, or a commit's.
KEY = Matching(r"(?a)[\w.:-]{1,128}")
COMMIT = Matching(r"[0-9a-f]{40}(?:[0-9a-f]{24})?")
TIMESTAMP = Matching(r"(?a)\d{4}-(?:0[1-9]|1[0-2])-[0-3]\dT\d\d:\d\d:\d\dZ")

# Each definition enters itself here, by its TYPE.
EVENT_TYPES: dict[str, type["Event"]] = {}


class Sharing(Enum):
    """When `sync` may send an event to a remote."""

    # Not even when named, and one that arrives is refused.
    NEVER = auto()
    # Only when the user names it, with `sync --share`.
    WHEN_NAMED = auto()
    # As WHEN_NAMED, and after that its later revisions follow by themselves.
    ONCE_NAMED = auto()
    # When the remote has its commit, and knows its target.
    WITH_COMMIT = auto()
    # When the remote knows its target.
    WITH_TARGET = auto()
    # At once, or when the remote has every change that it quotes.
    WITH_TEAM = auto()
    # Only in the place of purged lines that the remote is found to hold.
    WHEN_NEEDED = auto()


class Indexer:
    """What the index can learn from an event, besides its id, commit and target. The index has a subclass."""

    def add_change(
        self,
        key: str,
        *,
        is_commit: bool,
        time: int,
        diff_hash: str | None,
        kind: str,
        significant: bool,
        paths: list[str],
    ) -> None:
        """Know a commit, or a piece of uncommitted work."""

    def add_failure(self, key: str, edits: Sequence[HashedEdit]) -> None:
        """Let the guard see these edits being made again."""

    def add_words(self, owner: str, *, title: str, body: str, paths: list[str], code: list[str]) -> None:
        """Let recall find a change or a lesson by this text."""

    def add_scope(self, lesson_id: str, patterns: list[str]) -> None:
        """Let recall find a lesson by the paths that match these patterns."""

    def add_avoided(self, lesson_id: str, texts: list[str], patterns: list[str]) -> None:
        """Let the guard see these texts being added in the paths that match."""

    def queue_rewording(self, commit: str) -> None:
        """Have this commit's lesson looked at again, in case it can be worded better."""


class Event(Record):
    """One line of the journal. A type that overrides nothing is private, and is found by id, commit and target."""

    TYPE: ClassVar[str] = ""

    id = required(KEY)
    timestamp = required(TIMESTAMP)
    commit = optional(OrNull(COMMIT), None)
    # A commit, or the id of another event.
    target = optional(KEY, "")
    # Orders the versions of one thing.
    revision = optional(COUNT, 0)

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        # A subclass that only adds fields to a type does not take its place.
        if "TYPE" in cls.__dict__:
            EVENT_TYPES[cls.TYPE] = cls

    @classmethod
    def create(cls, event_id: str, when: float | None = None) -> Self:
        """Start an event of this type, dated now unless `when` is given. Keys are written in the order set."""
        return cls({"v": VERSION, "type": cls.TYPE, "id": event_id, "timestamp": format_time(when)})

    @property
    def time(self) -> int:
        """Seconds since the epoch; 0 for a date that does not exist."""
        try:
            return int(datetime.fromisoformat(self.timestamp).timestamp())
        except ValueError:
            return 0

    @property
    def date(self) -> str:
        return self.timestamp[:10]

    def add_to_index(self, index: Indexer) -> None:
        """Tell the index whatever else this event should be found by."""

    def sharing(self) -> Sharing:
        """Return when this event may leave the clone."""
        return Sharing.WHEN_NAMED

    def has_words(self) -> bool:
        """Return whether it holds words about its commit or target, and so goes when that is purged."""
        return True

    def may_quote(self) -> bool:
        """Return whether it may repeat the words of events that it does not name, so that a purge must search it."""
        return False

    def private_texts(self) -> list[str]:
        """Return the texts that a purge of this event also searches for in the events that may quote."""
        return []

    def purge_ids(self) -> set[str]:
        """Return the ids whose purge drops this line."""
        return {self.id}

    def text_marks(self) -> set[str]:
        """Return the purge targets that erase this event's words wherever another event repeats them."""
        return set()

    def quoted_marks(self) -> set[str]:
        """Return the purge targets that `without_purged_text` acts on."""
        return self.text_marks()

    def without_purged_text(self, purged: Set[str]) -> Self:
        """Return a copy without the text that these purge targets erase, or the event itself if it has none."""
        return self


E = TypeVar("E", bound=Event)


class UnknownEvent(Event):
    """A line of a type or version that this release does not know. It is kept as it is, and trusted in nothing."""

    id = lenient(KEY, "")
    timestamp = lenient(TIMESTAMP, "")
    commit = lenient(OrNull(COMMIT), None)
    target = lenient(KEY, "")
    revision = lenient(COUNT, 0)

    def may_quote(self) -> bool:
        return True


def wrap_event(data: Json) -> Event:
    """Return a JSON object as an event of its type. Nothing is checked."""
    type_name = data.get("type")
    if data.get("v") == VERSION and isinstance(type_name, str):
        return EVENT_TYPES.get(type_name, UnknownEvent)(data)
    return UnknownEvent(data)


def list_known_types() -> str:
    """Return the names of the types that this release knows, as the index remembers them."""
    return " ".join(sorted(EVENT_TYPES))


def of_type(events: Sequence[Event], event_type: type[E]) -> list[E]:
    return [event for event in events if isinstance(event, event_type)]


def pick_latest(versions: Sequence[E]) -> E:
    """Return the winner among versions of one thing: the same in every clone, whatever the order or the clocks."""
    if len(versions) == 1:
        return versions[0]
    return max(versions, key=lambda event: (event.revision, event.timestamp, repr(event.data)))


def next_revision(versions: Sequence[Event]) -> int:
    return max((event.revision + 1 for event in versions), default=0)


def content_id(*parts: object) -> str:
    """Return an id that the same parts give in every clone."""
    # Slow to import, and a hook that only reads makes no id.
    import hashlib

    text = "\0".join(map(str, parts))
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def is_commit_id(key: object) -> bool:
    """Return whether a key is a commit's full id, and not the id of a lesson or of uncommitted work."""
    return COMMIT.fits(key)


def format_time(seconds: float | None = None) -> str:
    """Return a time, by default the present, as an event's timestamp."""
    if seconds is None:
        seconds = time.time()
    seconds = min(max(seconds, 0), LAST_SECOND)
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def limit_paths(paths: list[str]) -> list[str]:
    """Return the first paths, as many as leave room in a line for the rest of an event."""
    kept = paths[:MAX_PATHS]
    while len(json.dumps(kept)) > MAX_PATHS_BYTES:
        kept = kept[: len(kept) // 2]
    return kept
