"""Putting back the events that only the index still has, after something else rewrote or deleted our refs."""

from collections.abc import Collection

from gitevolve.git.objects import write_root
from gitevolve.git.repo import Repo
from gitevolve.memory import journal, mending, segments
from gitevolve.memory.erasure import cleansed_line, purges_among, readable
from gitevolve.memory.index.database import stored_lines
from gitevolve.memory.index.ingest import line_digest

# Enough of a line to hold its id or, in an outcome, its time.
LINE_START_BYTES = 45
MAX_FOLDER_DEPTH = 20


def salvage(repo: Repo) -> list[bytes]:
    """Add to the journal what the index file has and it lacks, and return those lines. Hold the write lock."""
    indexed = indexed_lines(repo)
    restored: list[bytes] = []

    def restore(tip: str | None) -> str | None:
        tip = tip and _moved_back(repo, tip)
        held = journal.difference(repo, None, tip).gained
        restored[:] = missing_lines(indexed, held)
        if not restored:
            return tip
        if tip and (purged := set(purges_among(restored).values())):
            # The journal was put back to a time before a purge.
            return journal.without_purged(repo, tip, purged, restored)
        return journal.extended(repo, tip, restored, {})

    mending.advance_journal(repo, restore)
    return restored


def indexed_lines(repo: Repo) -> list[bytes]:
    """Return the lines in the index file, of whatever version, that still match their digests."""
    return [line for digest, line in stored_lines(repo.state_dir) if digest == line_digest(line)]


def missing_lines(indexed: Collection[bytes], held: Collection[bytes]) -> list[bytes]:
    """Return the lines of the index that the journal lacks, less what was purged or edited there on purpose."""
    absent = set(indexed).difference(held)
    if not absent:
        return []
    # `git filter-repo --replace-text` edits lines to take a secret out, and may leave them unreadable.
    unknown = set(held).difference(indexed)
    edited = {_identity(line) for line in unknown}
    purged = set(purges_among([*indexed, *held]).values())
    lost = [line for line in indexed if line in absent]
    unedited = [line for line in lost if edited.isdisjoint([_identity(line), line[:LINE_START_BYTES]])]
    cleansed = dict.fromkeys(cleansed_line(line, purged) for line in unedited)
    present = set(held)
    return [line for line in cleansed if line and line not in present]


def _identity(line: bytes) -> bytes:
    """Return what an edit of a line's words leaves as it was."""
    event = readable(line)
    if event is None:
        return line[:LINE_START_BYTES]
    return repr([event.get(key) for key in ("type", "id", "revision", "timestamp")]).encode()


def _moved_back(repo: Repo, tip: str) -> str:
    """Undo `--to-subdirectory-filter`, which moves the journal's files to where no reader or purge looks."""
    tree = tip
    for _ in range(MAX_FOLDER_DEPTH):
        if segments.files_of(repo, tree):
            return tip if tree == tip else write_root(repo, tree, journal.ROOT_SUBJECT)
        entries = repo.text("ls-tree", "--full-tree", "--format=%(objecttype) %(objectname)", tree).splitlines()
        if len(entries) != 1 or not entries[0].startswith("tree "):
            break
        tree = entries[0].removeprefix("tree ")
    return tip
