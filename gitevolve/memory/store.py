"""A repository's memory: the journal, with an index that is kept in step with it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from gitevolve.core.errors import EvolveError
from gitevolve.core.lock import locked
from gitevolve.git.commits import find_commits
from gitevolve.git.repo import GitError, Repo
from gitevolve.memory import journal
from gitevolve.memory.erasure import cleansed, is_purge, readable
from gitevolve.memory.events import COMMIT, DamagedLine, encode, is_current, parse
from gitevolve.memory.evidence import Event
from gitevolve.memory.index import Index, blank_index, create_index, discard_index, is_corruption, open_index
from gitevolve.memory.ingest import ingest_event, ingest_line, line_digest
from gitevolve.memory.notes import note_for

WRITE_LOCK = "write.lock"
WRITE_WAIT_SECONDS = 300
IS_PURGE = "json_extract(CAST(line AS TEXT), '$.purge')"


class IndexDiscarded(EvolveError):
    """The index was found corrupt in the middle of a job. The next job rebuilds it."""


class Memory:
    index: Index

    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self._lines: list[bytes] | None = None
        self._touched: set[str] = set()
        self._purged: set[str] = set()
        self._open = False

    def record(self, *events: Event) -> None:
        """Inside `writing` they join that write; otherwise they are a write of their own."""
        if events and self._lines is None:
            with self.writing():
                return self.record(*events)
        for event in events:
            line = encode(event)
            try:
                # The index would take such a line, and lose it at its next rebuild.
                parse(line)
            except DamagedLine as damage:
                raise EvolveError(f"cannot record this {event['type']}: {damage.cause}") from None
            self._enter(event, line)
        return None

    def take(self, line: bytes, event: Event | None = None) -> bool:
        """Record a line from another journal, byte for byte. False if it was here already, purged or damaged.

        A caller that has parsed the line passes its `event`.
        """
        with self.writing():
            event = event or readable(line)
            return event is not None and b"\n" not in line.strip() and self._enter(event, line.strip())

    @contextmanager
    def writing(self) -> Iterator[None]:
        """One journal commit, or nothing. What is recorded shows in the index at once."""
        if self._lines is not None:
            yield
            return
        with locked(self.repo.state_dir / WRITE_LOCK, WRITE_WAIT_SECONDS):
            self._follow_journal()
            self._lines, self._touched, self._purged = [], set(), self.purged()
            try:
                with self._transaction():
                    yield
                    self._flush(self._lines)
            finally:
                self._lines = None

    def refresh(self) -> None:
        """Bring the index up to the journal; with nothing new, this takes no lock."""
        self._reconnect()
        if not self._open or set(journal.read_tips(self.repo)) != {self.index.meta("tip")}:
            with self.writing():
                pass

    def is_purged(self, event_id: str) -> bool:
        query = f"SELECT 1 FROM events WHERE target = ? AND +type = 'tombstone' AND {IS_PURGE}"
        return bool(self.index.value(query, event_id))

    def purged(self, since: int = 0) -> set[str]:
        """The targets of the purge tombstones that the index took after its line number `since`."""
        query = f"SELECT target FROM events WHERE type = 'tombstone' AND seq > ? AND {IS_PURGE}"
        return set(self.index.column(query, since))

    def close(self) -> None:
        if self._open:
            self.index.database.close()
            self._open = False

    def _enter(self, event: Event, line: bytes) -> bool:
        clean = cleansed(event, line, self._purged)
        if clean is None:
            return False
        line = line if clean is event else encode(clean)
        if is_current(clean):
            if is_new := ingest_event(self.index, clean, line):
                self._note(clean, line)
        elif is_new := not self.index.value("SELECT seq FROM events WHERE digest = ?", line_digest(line)):
            self._note(ingest_line(self.index, line), line)
        return is_new

    def _reconnect(self) -> None:
        """Another process may have replaced the file since it was opened."""
        if not (self._open and self.index.is_current()):
            self.close()
            if index := open_index(self.repo.state_dir):
                self.index, self._open = index, True

    def _follow_journal(self) -> None:
        self._reconnect()
        _, tip = journal.append(self.repo)
        seen = self.index.meta("tip") if self._open else None
        if self._open and seen == tip:
            return
        usable = self._open and (seen is None or bool(find_commits(self.repo, [seen])))
        gained, lost = journal.difference(self.repo, seen, tip) if usable else ([], [])
        if lost or not usable:
            self.close()
            self.index, self._open = create_index(self.repo.state_dir), True
            gained = journal.difference(self.repo, None, tip).gained
        with self._transaction():
            for line in gained:
                ingest_line(self.index, line)
            self.index.set_meta("tip", tip)

    def _flush(self, lines: list[bytes]) -> None:
        """The journal first: if we die before the index commits, the next reader enters these lines again."""
        if not lines:
            return
        notes = {key: note_for(self.index, key) for key in self._touched}
        try:
            before, after = journal.append(self.repo, lines, {sha: text for sha, text in notes.items() if text})
        except GitError as error:
            cure = "what it held is kept; check the free space and permissions"
            raise EvolveError(f"cannot write the journal ({error.cause})", cure) from None
        if before == self.index.meta("tip"):
            self.index.set_meta("tip", after)

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        self.index.execute("BEGIN IMMEDIATE")
        try:
            yield
            self.index.database.commit()
        except BaseException:
            self.index.database.rollback()
            self.index.path_numbers.clear()
            raise

    def _note(self, event: Event | None, line: bytes) -> None:
        assert self._lines is not None
        self._lines.append(line)
        if event:
            self._touched.update(noted_commits(self.index, event))
            if is_purge(event):
                self._purged.add(event["target"])


def noted_commits(index: Index, event: Event) -> list[str]:
    """The commits whose note this event may change."""
    keys = [event.get("commit")] if event["type"] != "rewound" else []
    if event.get("how") != "suspected" and (target := event.get("target")):
        keys += [target, *index.column("SELECT sha FROM events WHERE id = ? AND sha IS NOT NULL", target)]
    return [key for key in keys if key and COMMIT.fullmatch(key)]


def has_memory(repo: Repo) -> bool:
    return any(journal.read_tips(repo))


@contextmanager
def open_memory(repo: Repo) -> Iterator[Memory]:
    """As the journal stands. To include commits that are still pending, use `learn.catch_up.current_memory`."""
    memory = Memory(repo)
    try:
        memory.refresh()
        yield memory
    except (sqlite3.DatabaseError, ValueError, LookupError, TypeError) as error:
        # SQLite keeps no checksums, so damage may as well show as a row that makes no sense.
        if not is_corruption(error) and _is_sound(repo):
            raise
        memory.close()
        discard_index(repo.state_dir)
        raise IndexDiscarded("the index was corrupt and has been discarded", "run the command again") from None
    finally:
        memory.close()


def _is_sound(repo: Repo) -> bool:
    try:
        if not (index := open_index(repo.state_dir)):
            return True
        with closing(index.database):
            rows = index.execute("SELECT digest, line FROM events WHERE problem IS NULL")
            whole = all(digest == line_digest(line) for digest, line in rows)
            return whole and bool(index.value("PRAGMA integrity_check(1)") == "ok")
    except (sqlite3.DatabaseError, ValueError, TypeError) as error:
        # Busy or full is not broken.
        return getattr(error, "sqlite_errorcode", 0) > sqlite3.SQLITE_ERROR and not is_corruption(error)


@contextmanager
def blank_memory(repo: Repo) -> Iterator[Memory]:
    """For reading a repository that has no memory, without starting one."""
    memory = Memory(repo)
    memory.index = blank_index()
    with closing(memory.index.database):
        yield memory
