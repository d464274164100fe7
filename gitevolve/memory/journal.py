"""The journal as git objects: reading what differs between two tips, appending, and keeping both refs whole.

The local journal is always one commit with no parent, so that it does not fill `git log --all`. Only a remote's has
history.
"""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from contextlib import suppress
from typing import NamedTuple

from gitevolve.git.commits import is_ancestor
from gitevolve.git.objects import read_blobs, write_commit, write_root
from gitevolve.git.refs import move_refs, read_refs
from gitevolve.git.repo import GitError, Repo
from gitevolve.memory import segments
from gitevolve.memory.erasure import cleansed_line, has_text_of_commit, purges_among, readable
from gitevolve.memory.segments import files_of, is_whole, lines_in

NOTES_REF = "refs/notes/evolve"
JOURNAL_REF = "refs/evolve/journal"
NEWEST, ARCHIVE = segments.NEWEST, segments.ARCHIVE
WRITE_ATTEMPTS = 12
STALE_LOCK_SECONDS = 3
# The subject of a commit that took lines out. Where such a commit has a parent, its history still holds them.
PURGE_SUBJECT = "Purge events"
ROOT_SUBJECT = "gitevolve: the journal"


class Difference(NamedTuple):
    gained: list[bytes]
    lost: list[bytes]


def read_tips(repo: Repo) -> tuple[str | None, str | None]:
    """Of the notes ref, which anyone may move, and of the ref that only we move."""
    refs = read_refs(repo, NOTES_REF, JOURNAL_REF)
    return refs.get(NOTES_REF), refs.get(JOURNAL_REF)


def difference(repo: Repo, old: str | None, new: str | None) -> Difference:
    """Reads only the files that differ, so it costs what changed. None is an empty journal."""
    if old == new:
        return Difference([], [])
    old_files, new_files = (dict.fromkeys(files_of(repo, tip).values()) for tip in (old, new))
    before = lines_in(repo, (blob for blob in old_files if blob not in new_files))
    after = lines_in(repo, (blob for blob in new_files if blob not in old_files))
    return Difference([line for line in after if line not in before], [line for line in before if line not in after])


def dropped_by_merges(repo: Repo, old: str | None, new: str | None) -> list[bytes]:
    """`git notes merge` keeps one side's journal and drops the other's without a word. These are its lines."""
    merges = _merges(repo, old, new)
    return list(dict.fromkeys(line for merge, parent in merges for line in difference(repo, merge, parent).gained))


def extended(repo: Repo, tip: str | None, lines: Sequence[bytes], notes: Mapping[str, str]) -> str:
    """A commit on `tip` with more lines, and with these commits' notes replaced ("" removes one). Moves no ref."""
    (newest,) = read_blobs(repo, [f"{tip}:{NEWEST}"]) if tip else [None]
    files = segments.appended(newest or b"", lines)
    files |= {_note_path(sha, 2): text.encode() for sha, text in notes.items() if text}
    message = f"Record {len(lines)} events" if len(lines) != 1 else "Record 1 event"
    return write_commit(repo, tip, message, files, _note_paths(notes) if tip else [])


def tidied(repo: Repo, tip: str) -> str:
    """Another's tip made safe to extend: a newest file that is too large to hold is cut up."""
    name = f"{tip}:{NEWEST}"
    if segments.sizes_of(repo, [name]).get(name, 0) <= segments.SMALL_FILE_BYTES:
        return tip
    lines = list(filter(is_whole, lines_in(repo, [name])))
    return write_commit(repo, tip, "Cut up a large file", segments.appended(b"", lines))


def without_purged(repo: Repo, tip: str, purged: Set[str], added: Sequence[bytes]) -> str:
    """Return a commit on `tip` without the purged text, or the notes that quote it. `added` go in the newest file.

    Damaged lines go too, since one may be a half-written copy.
    """
    moved = set(added)
    unnoted: set[str] = set()

    def change(line: bytes) -> bytes | None:
        event = readable(line)
        if event is None or line in moved:
            return None
        clean = cleansed_line(line, purged)
        if clean is None and has_text_of_commit(event):
            unnoted.add(event["commit"])
        return clean

    files, outdated = _changed_files(repo, tip, change, added)
    return write_commit(repo, tip, PURGE_SUBJECT, files, [*outdated, *_note_paths(unnoted)])


def as_root(repo: Repo, tip: str) -> str:
    """The same files, with no history."""
    return write_root(repo, tip, ROOT_SUBJECT)


def holds_purged_history(repo: Repo, old: str | None, new: str) -> bool:
    search = ("-1", "--min-parents=1", f"--grep=^{PURGE_SUBJECT}$")
    return old != new and bool(repo.text("rev-list", *search, *_span(old, new)))


def append(repo: Repo, lines: Sequence[bytes] = (), notes: Mapping[str, str] | None = None) -> tuple[str | None, ...]:
    """Add lines, first restoring the union if stock git moved the notes ref. Gives our tip before and after."""
    return advance(repo, lambda tip: extended(repo, tip, lines, notes or {}) if lines or notes else tip)


def advance(repo: Repo, build: Callable[[str | None], str | None]) -> tuple[str | None, str | None]:
    """Move both refs to what `build` makes of our tip, starting again if either moves meanwhile."""
    attempts = WRITE_ATTEMPTS
    while True:
        notes_tip, our_tip = read_tips(repo)
        before = _reunited(repo, notes_tip, our_tip)
        tip = build(before)
        if tip and tip != our_tip:
            tip = as_root(repo, tip)
        try:
            if not tip == notes_tip == our_tip:
                move(repo, {NOTES_REF: (notes_tip, tip), JOURNAL_REF: (our_tip, tip)})
            return before, tip
        except GitError:
            attempts -= 1
            if not attempts or read_tips(repo) == (notes_tip, our_tip):
                raise


def move(repo: Repo, moves: Mapping[str, tuple[str | None, str | None]]) -> None:
    """As `move_refs`, for refs of our own: a lock that a killed git left on one is waited out and removed."""
    try:
        move_refs(repo, moves)
    except GitError as error:
        if ".lock" not in error.stderr:
            raise
        wait_out_locks(repo, moves)
        move_refs(repo, moves)


def wait_out_locks(repo: Repo, refs: Iterable[str]) -> None:
    """Git holds a ref's lock for milliseconds, so one that lasts for seconds has no owner."""
    for ref in refs:
        lock = repo.common_dir / f"{ref}.lock"
        with suppress(FileNotFoundError):
            while abs(time.time() - lock.stat().st_mtime) < STALE_LOCK_SECONDS:
                time.sleep(0.05)
            lock.unlink()


def _changed_files(
    repo: Repo, tip: str, change: Callable[[bytes], bytes | None], added: Sequence[bytes]
) -> tuple[dict[str, bytes], list[str]]:
    """Return the files to write and the paths to delete, for each line to be changed or dropped and some added."""
    paths = files_of(repo, tip)
    files: dict[str, bytes] = {}
    outdated, newest = set(), b""
    for blob, lines in segments.read_files(repo, paths.values()):
        kept = list(filter(None, map(change, lines)))
        content = b"".join(line + b"\n" for line in kept)
        if kept != lines:
            outdated.add(blob)
        if blob == paths.get(NEWEST):
            newest = content
        elif kept and kept != lines:
            files |= segments.sealed(content)
    deleted = [path for path, blob in paths.items() if blob in outdated]
    return files | segments.appended(newest, added), deleted


def _reunited(repo: Repo, notes_tip: str | None, our_tip: str | None) -> str | None:
    if notes_tip is None or notes_tip == our_tip:
        return our_tip
    if our_tip and _changes_only_notes(repo, our_tip, notes_tip):
        return notes_tip
    ours = lines_in(repo, files_of(repo, our_tip).values())
    theirs, dropped = _foreign_lines(repo, our_tip, notes_tip)
    purged = set(purges_among([*ours, *theirs, *dropped]).values())
    found = {line: cleansed_line(line, purged) for line in (*theirs, *dropped) if line not in ours and is_whole(line)}
    # Building on their tip keeps notes that a user added by hand; after an overwrite, ours has all our notes.
    follows = our_tip is None or is_ancestor(repo, our_tip, notes_tip)
    tainted = any(line != clean for line, clean in found.items()) or holds_purged_history(repo, our_tip, notes_tip)
    adopted = follows and not tainted and segments.MISSING not in theirs
    base, held = (tidied(repo, notes_tip), theirs) if adopted else (our_tip, ours)
    missing = [line for line in dict.fromkeys([*ours, *found.values()]) if line and line not in held and is_whole(line)]
    return extended(repo, base, missing, {}) if missing or not base else base


def _changes_only_notes(repo: Repo, old: str, new: str) -> bool:
    """With `notes.rewriteRef` set, git does this at every amend, so it must not cost a reading of the journal."""
    return is_ancestor(repo, old, new) and not _merges(repo, old, new) and files_of(repo, old) == files_of(repo, new)


def _foreign_lines(repo: Repo, our_tip: str | None, tip: str) -> tuple[dict[bytes, None], list[bytes]]:
    try:
        return lines_in(repo, files_of(repo, tip).values()), dropped_by_merges(repo, our_tip, tip)
    except GitError as error:
        # A plain fetch in a partial clone brings the commit without its files. The next sync reads them.
        if "promisor" not in error.stderr:
            raise
        return {segments.MISSING: None}, []


def _merges(repo: Repo, old: str | None, new: str | None) -> list[tuple[str, str]]:
    """Each merge with each of its parents."""
    listed = repo.text("rev-list", "--merges", "--parents", *_span(old, new)) if new and new != old else ""
    return [(merge, parent) for merge, *parents in map(str.split, listed.splitlines()) for parent in parents]


def _span(old: str | None, new: str) -> list[str]:
    return [new, *([f"^{old}"] if old else []), "--"]


def _note_paths(commits: Iterable[str]) -> list[str]:
    """Stock git re-chooses the depth of its folders, and shows a note twice if it stands at two."""
    return [_note_path(sha, depth) for sha in commits for depth in range(4)]


def _note_path(sha: str, depth: int) -> str:
    return "/".join([*(sha[2 * level : 2 * level + 2] for level in range(depth)), sha[2 * depth :]])
