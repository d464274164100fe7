"""Putting back the events that only the index still has, after something else rewrote or deleted our refs."""

from collections.abc import Collection

from gitevolve.git.objects import write_root
from gitevolve.git.repo import Repo
from gitevolve.memory import journal, mending, segments
from gitevolve.memory.erasure import apply_purges_to_line, find_purges
from gitevolve.memory.events.codec import try_parse_event
from gitevolve.memory.index.integrity import read_stored_lines

# Enough of a line to hold its id or, in an outcome, its time.
LINE_START_BYTES = 45
MAX_FOLDER_DEPTH = 20


def salvage(repo: Repo) -> list[bytes]:
    """Add to the journal what the index file has and it lacks, and return those lines. Hold the write lock."""
    indexed = read_stored_lines(repo.state_dir)
    restored: list[bytes] = []

    def restore(tip: str | None) -> str | None:
        nonlocal restored
        if tip:
            tip = _move_files_back(repo, tip)
        restored = find_missing_lines(indexed, journal.read_all_lines(repo, tip))
        if not restored:
            return tip
        purged = set(find_purges(restored).values())
        if tip and purged:
            # The journal was put back to a time before a purge.
            return journal.without_purged(repo, tip, purged, restored)
        return journal.write_extension(repo, tip, restored, {})

    mending.advance_journal(repo, restore)
    return restored


def find_missing_lines(indexed: Collection[bytes], held: Collection[bytes]) -> list[bytes]:
    """Return the lines of the index that the journal lacks, less what was purged or edited there on purpose."""
    held_lines = set(held)
    absent = [line for line in indexed if line not in held_lines]
    if not absent:
        return []

    # `git filter-repo --replace-text` edits lines to take a secret out, and may leave them unreadable.
    edited = {_identify(line) for line in held_lines.difference(indexed)}
    purged = set(find_purges([*indexed, *held]).values())
    missing = []
    for line in absent:
        if _identify(line) in edited or line[:LINE_START_BYTES] in edited:
            continue
        clean = apply_purges_to_line(line, purged)
        if clean and clean not in held_lines:
            missing.append(clean)
    return list(dict.fromkeys(missing))


def _identify(line: bytes) -> bytes:
    """Return what an edit of a line's words leaves as it was."""
    event = try_parse_event(line)
    if event is None:
        return line[:LINE_START_BYTES]
    # As they are written, since the event may be of an unknown type.
    values = [event.data.get(key) for key in ("type", "id", "revision", "timestamp")]
    return repr(values).encode()


def _move_files_back(repo: Repo, tip: str) -> str:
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
