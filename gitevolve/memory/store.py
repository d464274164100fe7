"""A repository's memory: the journal, with an index that is kept in step with it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext

from gitevolve.core.errors import EvolveError
from gitevolve.core.lock import locked
from gitevolve.git.repo import GitError, Repo
from gitevolve.memory import journal, mending, salvage, segments
from gitevolve.memory.erasure import cleansed, is_purge, readable
from gitevolve.memory.events.base import Event
from gitevolve.memory.events.legacy import COMMIT, DamagedLine, encode, is_current, parse
from gitevolve.memory.index.database import (
    Index,
    blank_index,
    create_index,
    discard_index,
    is_corruption,
    open_index,
    stored_lines,
)
from gitevolve.memory.index.ingest import ingest_event, ingest_line, line_digest
from gitevolve.memory.notes import note_for
from gitevolve.memory.read_only import is_read_only, private_state
from gitevolve.memory.upkeep import WRITE_LOCK as WRITE_LOCK
from gitevolve.memory.upkeep import WRITE_WAIT_SECONDS as WRITE_WAIT_SECONDS
from gitevolve.memory.upkeep import tend_refs

IS_PURGE = "json_extract(CAST(line AS TEXT), '$.purge')"


class IndexDiscarded(EvolveError):
    """The index was found corrupt in the middle of a job. The next job rebuilds it."""


class Memory:
    index: Index

    def __init__(self, repo: Repo, read_only: bool = False) -> None:
        self.repo = repo
        # If so, `repo.state_dir` is a private copy, and nothing is written to git.
        self.read_only = read_only
        self._catching_up = False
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

    @contextmanager
    def catching_up(self) -> Iterator[None]:
        """Mark what is recorded as drawn from commits. A read-only memory takes that, since it can be drawn again."""
        self._catching_up = True
        try:
            yield
        finally:
            self._catching_up = False

    def require_writable(self) -> None:
        """Refuse to go on in a read-only repository."""
        if self.read_only:
            cure = "memory can be read here, but changing it needs write permission"
            raise EvolveError(f"{self.repo.common_dir} is read-only", cure)

    def refresh(self) -> None:
        """Bring the index up to the journal; with nothing new, this takes no lock."""
        self._reconnect()
        if self.read_only:
            return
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
        if self.read_only:
            return
        _, tip = journal.append(self.repo)
        gained = self._gained_by(tip)
        if gained is None:
            self._recover()
        elif tip != self.index.meta("tip"):
            self._ingest(gained, tip)

    def _gained_by(self, tip: str | None) -> list[bytes] | None:
        """Return the lines that `tip` has added since the index last followed; None if it has not only added."""
        if not self._open:
            return None
        try:
            gained, lost = journal.difference(self.repo, self.index.meta("tip"), tip)
        except GitError:
            # The commit that the index was made from has been pruned.
            return None
        return None if lost or segments.MISSING in gained else gained

    def _recover(self) -> None:
        """Give the journal what only the index has, and only then rebuild the index, if it cannot be kept."""
        mending.mend_refs(self.repo)
        restored = salvage.salvage(self.repo)
        _, tip = journal.read_tips(self.repo)
        lines = journal.difference(self.repo, None, tip).gained
        indexed = set(self.index.column("SELECT digest FROM events")) if self._open else set()
        if not self._open or not indexed <= set(map(line_digest, lines)):
            self.close()
            self.index, self._open = create_index(self.repo.state_dir), True
            indexed = set()
        self._ingest([line for line in lines if line_digest(line) not in indexed], tip)
        events = [event for event in map(readable, restored) if event and is_current(event)]
        self._append([], {commit for event in events for commit in noted_commits(self.index, event)})

    def _ingest(self, lines: list[bytes], tip: str | None) -> None:
        with self._transaction():
            for line in lines:
                ingest_line(self.index, line)
            self.index.set_meta("tip", tip)

    def _flush(self, lines: list[bytes]) -> None:
        """The journal first: if we die before the index commits, the next reader enters these lines again."""
        if not lines or (self.read_only and self._catching_up):
            return
        self.require_writable()
        self._append(lines, self._touched)

    def _append(self, lines: list[bytes], commits: set[str]) -> None:
        """Write lines that the index has to the journal, with fresh notes for some commits."""
        notes = {sha: text for sha in commits if (text := note_for(self.index, sha))}
        if not lines and not notes:
            return
        try:
            before, after = mending.advance_journal(
                self.repo, lambda tip: journal.extended(self.repo, tip, lines, notes)
            )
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
    """Tell whether there is a journal, or an index that has outlived one."""
    return any(journal.read_tips(repo)) or bool(stored_lines(repo.state_dir))


@contextmanager
def open_memory(repo: Repo) -> Iterator[Memory]:
    """As the journal stands. To include commits that are still pending, use `learn.catch_up.current_memory`."""
    read_only = is_read_only(repo)
    with private_state(repo) if read_only else nullcontext(repo) as usable, _opened(usable, read_only) as memory:
        yield memory


@contextmanager
def _opened(repo: Repo, read_only: bool) -> Iterator[Memory]:
    memory = Memory(repo, read_only)
    try:
        if not read_only:
            tend_refs(repo)
        memory.refresh()
        yield memory
    except (sqlite3.DatabaseError, ValueError, LookupError, TypeError) as error:
        # SQLite keeps no checksums, so damage may as well show as a row that makes no sense.
        if not is_corruption(error) and _is_sound(repo):
            raise
        memory.close()
        if read_only:
            raise EvolveError("the index is corrupt", "any command rebuilds it, given write permission") from None
        with locked(repo.state_dir / WRITE_LOCK, WRITE_WAIT_SECONDS):
            salvage.salvage(repo)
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
