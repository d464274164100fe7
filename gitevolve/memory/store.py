"""A repository's memory: the journal, with an index that is kept in step with it."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from gitevolve.core.errors import EvolveError
from gitevolve.core.lock import locked
from gitevolve.git.repo import GitError, Repo
from gitevolve.memory import journal, mending, salvage, segments
from gitevolve.memory.erasure import apply_purges
from gitevolve.memory.events.base import Event, is_commit_id
from gitevolve.memory.events.change_events import How, LinkEvent, RewoundEvent
from gitevolve.memory.events.codec import DamagedLine, encode_event, parse_event, try_parse_event
from gitevolve.memory.events.lesson_events import TombstoneEvent
from gitevolve.memory.index import journal_rows
from gitevolve.memory.index.database import Index, blank_index, create_index, discard_index, open_index
from gitevolve.memory.index.ingest import has_other_types, ingest_event, ingest_line, ingest_newly_known
from gitevolve.memory.index.integrity import is_caused_by_damage, list_digests, read_stored_lines
from gitevolve.memory.notes import note_for
from gitevolve.memory.read_only import is_read_only, private_state
from gitevolve.memory.upkeep import WRITE_LOCK as WRITE_LOCK
from gitevolve.memory.upkeep import WRITE_WAIT_SECONDS as WRITE_WAIT_SECONDS
from gitevolve.memory.upkeep import tend_refs


class IndexDiscarded(EvolveError):
    """The index was found corrupt in the middle of a job. The next job rebuilds it."""


class _Write:
    """What one journal commit is to hold."""

    def __init__(self, purged: set[str]) -> None:
        self.lines: list[bytes] = []
        # The commits whose notes are to be written afresh.
        self.commits: set[str] = set()
        # The targets of all purges, those of this write included.
        self.purged = purged


class Memory:
    """The one way to add to the journal. Get one from `open_memory`."""

    index: Index

    def __init__(self, repo: Repo, read_only: bool = False) -> None:
        self.repo = repo
        # If so, `repo.state_dir` is a private copy, and nothing is written to git.
        self.read_only = read_only
        self._is_catching_up = False
        self._is_open = False
        self._write: _Write | None = None

    def record(self, *events: Event) -> None:
        """Add events. Inside `writing` they join that write; otherwise they are a write of their own."""
        if not events:
            return
        with self.writing():
            for event in events:
                self._enter(event, _encode_checked(event))

    def take(self, line: bytes, event: Event | None = None) -> bool:
        """Record a line from another journal, byte for byte. Return False if it was here already, purged or damaged.

        A caller that has parsed the line passes its `event`.
        """
        with self.writing():
            if event is None:
                event = try_parse_event(line)
            line = line.strip()
            if event is None or b"\n" in line:
                return False
            return self._enter(event, line)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Make one journal commit of all that is recorded inside, or none. Each event shows in the index at once."""
        if self._write is not None:
            yield
            return
        with locked(self.repo.state_dir / WRITE_LOCK, WRITE_WAIT_SECONDS):
            self._follow_journal()
            self._write = _Write(self.purged())
            try:
                with self.index.transaction():
                    yield
                    # The journal first: if we die before the index commits, the next reader enters these lines again.
                    self._flush(self._write)
            finally:
                self._write = None

    @contextmanager
    def catching_up(self) -> Iterator[None]:
        """Mark what is recorded as drawn from commits. A read-only memory takes that, since it can be drawn again."""
        self._is_catching_up = True
        try:
            yield
        finally:
            self._is_catching_up = False

    def require_writable(self) -> None:
        """Refuse to go on in a read-only repository."""
        if self.read_only:
            cure = "memory can be read here, but changing it needs write permission"
            raise EvolveError(f"{self.repo.common_dir} is read-only", cure)

    def refresh(self, tips: journal.Tips | None = None) -> None:
        """Bring the index up to the journal, whose tips the caller may have read. With nothing new, take no lock."""
        self._reconnect()
        if self.read_only or self._is_in_step(tips):
            return
        # Every write starts by following the journal.
        with self.writing():
            pass

    def is_purged(self, event_id: str) -> bool:
        return journal_rows.is_purged(self.index, event_id)

    def purged(self, since: int = 0) -> set[str]:
        """Return the targets of the purge tombstones that the index took after its row number `since`."""
        return journal_rows.find_purged_targets(self.index, after=since)

    def close(self) -> None:
        if self._is_open:
            self.index.close()
            self._is_open = False

    def _enter(self, event: Event, line: bytes) -> bool:
        """Add an event, less any purged text, to the index and the write. Return False if nothing was added."""
        write = self._write
        assert write is not None
        clean = apply_purges(event, line, write.purged)
        if clean is None:
            return False
        if clean is not event:
            line = encode_event(clean)
        if not ingest_event(self.index, clean, line):
            return False
        write.lines.append(line)
        write.commits.update(find_noted_commits(self.index, clean))
        if isinstance(clean, TombstoneEvent) and clean.purge:
            write.purged.add(clean.target)
        return True

    def _is_in_step(self, tips: journal.Tips | None) -> bool:
        if not self._is_open or has_other_types(self.index):
            return False
        if tips is None:
            tips = journal.read_tips(self.repo)
        return bool(tips.notes == tips.ours == self.index.meta("tip"))

    def _reconnect(self) -> None:
        """Open the index, unless it is open and no other process has replaced its file since."""
        if self._is_open and self.index.is_current():
            return
        self.close()
        index = open_index(self.repo.state_dir)
        if index:
            self.index = index
            self._is_open = True

    def _follow_journal(self) -> None:
        self._reconnect()
        if self.read_only:
            return
        # Appending nothing restores the union, if stock git has moved the notes ref.
        _, tip = journal.append(self.repo)
        gained = self._find_gained_lines(tip)
        if gained is None:
            self._recover()
        elif tip != self.index.meta("tip") or has_other_types(self.index):
            self._ingest(gained, tip)

    def _find_gained_lines(self, tip: str | None) -> list[bytes] | None:
        """Return the lines that `tip` has added since the index last followed; None if it has not only added."""
        if not self._is_open:
            return None
        try:
            gained, lost = journal.compare_tips(self.repo, self.index.meta("tip"), tip)
        except GitError:
            # The commit that the index was made from has been pruned.
            return None
        if lost or segments.MISSING in gained:
            return None
        return gained

    def _recover(self) -> None:
        """Give the journal what only the index has, and only then rebuild the index, if it cannot be kept."""
        mending.mend_refs(self.repo)
        restored = salvage.salvage(self.repo)

        tip = journal.read_tips(self.repo).ours
        lines = {journal_rows.digest_line(line): line for line in journal.read_all_lines(self.repo, tip)}
        indexed = list_digests(self.index) if self._is_open else set()
        if not self._is_open or not indexed.issubset(lines):
            self.close()
            self.index = create_index(self.repo.state_dir)
            self._is_open = True
            indexed = set()
        self._ingest([line for digest, line in lines.items() if digest not in indexed], tip)
        self._restore_notes(restored)

    def _restore_notes(self, restored_lines: list[bytes]) -> None:
        commits: set[str] = set()
        for line in restored_lines:
            event = try_parse_event(line)
            if event is not None:
                commits.update(find_noted_commits(self.index, event))
        self._append([], commits)

    def _ingest(self, lines: list[bytes], tip: str | None) -> None:
        with self.index.transaction():
            ingest_newly_known(self.index)
            for line in lines:
                ingest_line(self.index, line)
            self.index.set_meta("tip", tip)

    def _flush(self, write: _Write) -> None:
        if not write.lines:
            return
        if self.read_only and self._is_catching_up:
            return
        self.require_writable()
        self._append(write.lines, write.commits)

    def _append(self, lines: list[bytes], commits: set[str]) -> None:
        """Write lines that the index has to the journal, with fresh notes for some commits."""
        notes = {}
        for commit in commits:
            note = note_for(self.index, commit)
            if note:
                notes[commit] = note
        if not lines and not notes:
            return

        def extend(tip: str | None) -> str:
            return journal.write_extension(self.repo, tip, lines, notes)

        try:
            before, after = mending.advance_journal(self.repo, extend)
        except GitError as error:
            cure = "what it held is kept; check the free space and permissions"
            raise EvolveError(f"cannot write the journal ({error.cause})", cure) from None
        if before == self.index.meta("tip"):
            self.index.set_meta("tip", after)


def find_noted_commits(index: Index, event: Event) -> list[str]:
    """Return the commits whose note this event may change."""
    if not event.TYPE:
        return []
    keys = []
    if event.commit and not isinstance(event, RewoundEvent):
        keys.append(event.commit)
    is_suspicion = isinstance(event, LinkEvent) and event.how == How.SUSPECTED
    if event.target and not is_suspicion:
        keys.append(event.target)
        keys += journal_rows.find_commits_of(index, event.target)
    return [key for key in keys if is_commit_id(key)]


def has_memory(repo: Repo) -> bool:
    """Return whether there is a journal, or an index that has outlived one."""
    return any(journal.read_tips(repo)) or bool(read_stored_lines(repo.state_dir))


@contextmanager
def open_memory(repo: Repo) -> Iterator[Memory]:
    """Open memory as the journal stands. To include commits that are still pending, use `current_memory`.

    If the index proves damaged while it is in use, it is discarded, and `IndexDiscarded` is raised.
    """
    with ExitStack() as stack:
        read_only = is_read_only(repo)
        if read_only:
            repo = stack.enter_context(private_state(repo))
        memory = stack.enter_context(closing(Memory(repo, read_only)))
        try:
            tips = None if read_only else tend_refs(repo)
            memory.refresh(tips)
            yield memory
        except Exception as error:
            if not is_caused_by_damage(error, repo.state_dir):
                raise
            _discard_damaged_index(memory)
            raise IndexDiscarded("the index was corrupt and has been discarded", "run the command again") from None


@contextmanager
def blank_memory(repo: Repo) -> Iterator[Memory]:
    """Give an empty memory, for reading a repository that has none without starting one."""
    memory = Memory(repo)
    memory.index = blank_index()
    with closing(memory.index):
        yield memory


def _discard_damaged_index(memory: Memory) -> None:
    memory.close()
    if memory.read_only:
        raise EvolveError("the index is corrupt", "any command rebuilds it, given write permission") from None
    with locked(memory.repo.state_dir / WRITE_LOCK, WRITE_WAIT_SECONDS):
        salvage.salvage(memory.repo)
        discard_index(memory.repo.state_dir)


def _encode_checked(event: Event) -> bytes:
    """Return an event's line, or refuse a malformed event: the index would take it, and lose it at its next rebuild."""
    line = encode_event(event)
    try:
        parse_event(line)
    except DamagedLine as damage:
        raise EvolveError(f"cannot record this {event.TYPE}: {damage.cause}") from None
    return line
