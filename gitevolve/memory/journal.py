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
from gitevolve.memory.erasure import apply_purges_to_line, find_purges, has_text_of_commit
from gitevolve.memory.events.codec import try_parse_event
from gitevolve.memory.segments import files_of, is_whole, lines_in

NOTES_REF = "refs/notes/evolve"
JOURNAL_REF = "refs/evolve/journal"
NEWEST = segments.NEWEST
ARCHIVE = segments.ARCHIVE
# How many folders deep we write a note, and how deep stock git may move it.
NOTE_DEPTH = 2
MAX_NOTE_DEPTH = 3
WRITE_ATTEMPTS = 12
STALE_LOCK_SECONDS = 3
# The subject of a commit that took lines out. Where such a commit has a parent, its history still holds them.
PURGE_SUBJECT = "Purge events"
ROOT_SUBJECT = "gitevolve: the journal"


class Difference(NamedTuple):
    gained: list[bytes]
    lost: list[bytes]


class Tips(NamedTuple):
    # Of the notes ref, which anyone may move.
    notes: str | None
    # Of the ref that only we move.
    ours: str | None


def read_tips(repo: Repo) -> Tips:
    refs = read_refs(repo, NOTES_REF, JOURNAL_REF)
    return Tips(refs.get(NOTES_REF), refs.get(JOURNAL_REF))


def read_all_lines(repo: Repo, tip: str | None) -> list[bytes]:
    """Return a journal's distinct lines, in the order of its files. None is an empty journal."""
    return list(lines_in(repo, files_of(repo, tip).values()))


def compare_tips(repo: Repo, old: str | None, new: str | None) -> Difference:
    """Return the lines that differ between two tips, reading only the files that do. None is an empty journal."""
    if old == new:
        return Difference([], [])
    old_blobs = dict.fromkeys(files_of(repo, old).values())
    new_blobs = dict.fromkeys(files_of(repo, new).values())
    before = lines_in(repo, [blob for blob in old_blobs if blob not in new_blobs])
    after = lines_in(repo, [blob for blob in new_blobs if blob not in old_blobs])
    gained = [line for line in after if line not in before]
    lost = [line for line in before if line not in after]
    return Difference(gained, lost)


def dropped_by_merges(repo: Repo, old: str | None, new: str | None) -> list[bytes]:
    """Return the lines that `git notes merge` dropped: it keeps one side's journal, and says nothing of the other's."""
    dropped = []
    for merge, parents in _list_merges(repo, old, new).items():
        for parent in parents:
            dropped += compare_tips(repo, merge, parent).gained
    return list(dict.fromkeys(dropped))


def write_extension(repo: Repo, tip: str | None, lines: Sequence[bytes], notes: Mapping[str, str]) -> str:
    """Return a commit on `tip` with more lines, and these commits' notes replaced ("" removes one). Move no ref."""
    newest = None
    outdated_notes = []
    if tip:
        (newest,) = read_blobs(repo, [f"{tip}:{NEWEST}"])
        outdated_notes = _list_note_paths(notes)
    files = segments.append_lines(newest or b"", lines)
    for commit, text in notes.items():
        if text:
            files[_spell_note_path(commit, NOTE_DEPTH)] = text.encode()
    message = "Record 1 event" if len(lines) == 1 else f"Record {len(lines)} events"
    return write_commit(repo, tip, message, files, outdated_notes)


def cut_up_newest(repo: Repo, tip: str) -> str:
    """Return another's tip made safe to extend: a newest file that is too large to hold is cut up."""
    name = f"{tip}:{NEWEST}"
    size = segments.sizes_of(repo, [name]).get(name, 0)
    if size <= segments.SMALL_FILE_BYTES:
        return tip
    lines = [line for line in lines_in(repo, [name]) if is_whole(line)]
    return write_commit(repo, tip, "Cut up a large file", segments.append_lines(b"", lines))


def without_purged(repo: Repo, tip: str, purged: Set[str], added: Sequence[bytes]) -> str:
    """Return a commit on `tip` without the purged text, or the notes that quote it. `added` go in the newest file.

    Damaged lines go too, since one may be a half-written copy.
    """
    moved = set(added)
    unnoted: set[str] = set()

    def change(line: bytes) -> bytes | None:
        event = try_parse_event(line)
        if event is None or line in moved:
            return None
        clean = apply_purges_to_line(line, purged)
        if clean is None and event.commit and has_text_of_commit(event):
            unnoted.add(event.commit)
        return clean

    files, outdated = _change_files(repo, tip, change, added)
    return write_commit(repo, tip, PURGE_SUBJECT, files, [*outdated, *_list_note_paths(unnoted)])


def as_root(repo: Repo, tip: str) -> str:
    """Return a commit with the same files, and no history."""
    return write_root(repo, tip, ROOT_SUBJECT)


def holds_purged_history(repo: Repo, old: str | None, new: str) -> bool:
    """Return whether a commit since `old` took lines out, and has a parent that still holds them."""
    if old == new:
        return False
    search = ("-1", "--min-parents=1", f"--grep=^{PURGE_SUBJECT}$")
    return bool(repo.text("rev-list", *search, *_spell_range(old, new)))


def append(
    repo: Repo, lines: Sequence[bytes] = (), notes: Mapping[str, str] | None = None
) -> tuple[str | None, str | None]:
    """Add lines, first restoring the union if stock git moved the notes ref. Return our tip before and after."""

    def extend(tip: str | None) -> str | None:
        if not lines and not notes:
            return tip
        return write_extension(repo, tip, lines, notes or {})

    return advance(repo, extend)


def advance(repo: Repo, build: Callable[[str | None], str | None]) -> tuple[str | None, str | None]:
    """Move both refs to what `build` makes of our tip, starting again if either moves meanwhile.

    Return the tip that `build` was given, and the new one.
    """
    attempts_left = WRITE_ATTEMPTS
    while True:
        found = read_tips(repo)
        before = _restore_union(repo, found.notes, found.ours)
        after = build(before)
        if after and after != found.ours:
            after = as_root(repo, after)
        if after == found.notes == found.ours:
            return before, after
        try:
            move(repo, {NOTES_REF: (found.notes, after), JOURNAL_REF: (found.ours, after)})
            return before, after
        except GitError:
            attempts_left -= 1
            # If neither ref has moved, the failure has another cause.
            if not attempts_left or read_tips(repo) == found:
                raise


def move(repo: Repo, moves: Mapping[str, tuple[str | None, str | None]]) -> None:
    """Move refs of our own, as `move_refs` does. A lock that a killed git left on one is waited out and removed."""
    try:
        move_refs(repo, moves)
    except GitError as error:
        if ".lock" not in error.stderr:
            raise
        wait_out_locks(repo, moves)
        move_refs(repo, moves)


def wait_out_locks(repo: Repo, refs: Iterable[str]) -> None:
    """Wait for the refs' locks to go. Git holds one for milliseconds, so one that lasts for seconds is removed."""
    for ref in refs:
        lock = repo.common_dir / f"{ref}.lock"
        with suppress(FileNotFoundError):
            while abs(time.time() - lock.stat().st_mtime) < STALE_LOCK_SECONDS:
                time.sleep(0.05)
            lock.unlink()


def _change_files(
    repo: Repo, tip: str, change: Callable[[bytes], bytes | None], added: Sequence[bytes]
) -> tuple[dict[str, bytes], list[str]]:
    """Return the files to write and the paths to delete, for each line to be changed or dropped and some added."""
    blobs_by_path = files_of(repo, tip)
    files: dict[str, bytes] = {}
    outdated_blobs = set()
    newest = b""
    for blob, lines in segments.read_files(repo, blobs_by_path.values()):
        kept = [line for line in map(change, lines) if line]
        is_changed = kept != lines
        if is_changed:
            outdated_blobs.add(blob)
        content = b"".join(line + b"\n" for line in kept)
        if blob == blobs_by_path.get(NEWEST):
            newest = content
        elif kept and is_changed:
            files |= segments.seal_file(content)
    files |= segments.append_lines(newest, added)
    deleted = [path for path, blob in blobs_by_path.items() if blob in outdated_blobs]
    return files, deleted


def _restore_union(repo: Repo, notes_tip: str | None, our_tip: str | None) -> str | None:
    """Return a tip that has the lines of both refs, less what was purged."""
    if notes_tip is None or notes_tip == our_tip:
        return our_tip
    if our_tip and _changes_only_notes(repo, our_tip, notes_tip):
        return notes_tip

    ours = lines_in(repo, files_of(repo, our_tip).values())
    theirs, dropped = _read_foreign_lines(repo, our_tip, notes_tip)
    purged = set(find_purges([*ours, *theirs, *dropped]).values())
    union = dict(ours)
    has_purged_text = False
    for line in (*theirs, *dropped):
        if line in ours or not is_whole(line):
            continue
        clean = apply_purges_to_line(line, purged)
        if clean != line:
            has_purged_text = True
        if clean:
            union[clean] = None

    # Building on their tip keeps notes that a user added by hand; after an overwrite, ours has all our notes.
    base = our_tip
    held = ours
    if not has_purged_text and segments.MISSING not in theirs and _can_build_on(repo, our_tip, notes_tip):
        base = cut_up_newest(repo, notes_tip)
        held = theirs
    missing = [line for line in union if line not in held and is_whole(line)]
    if base and not missing:
        return base
    return write_extension(repo, base, missing, {})


def _can_build_on(repo: Repo, our_tip: str | None, notes_tip: str) -> bool:
    follows_ours = our_tip is None or is_ancestor(repo, our_tip, notes_tip)
    return follows_ours and not holds_purged_history(repo, our_tip, notes_tip)


def _changes_only_notes(repo: Repo, old: str, new: str) -> bool:
    # With `notes.rewriteRef` set, git does this at every amend, so it must not cost a reading of the journal.
    if not is_ancestor(repo, old, new) or _list_merges(repo, old, new):
        return False
    return files_of(repo, old) == files_of(repo, new)


def _read_foreign_lines(repo: Repo, our_tip: str | None, tip: str) -> tuple[dict[bytes, None], list[bytes]]:
    """Return the lines at a tip that stock git made, and those that its merges dropped."""
    try:
        lines = lines_in(repo, files_of(repo, tip).values())
        return lines, dropped_by_merges(repo, our_tip, tip)
    except GitError as error:
        # A plain fetch in a partial clone brings the commit without its files. The next sync reads them.
        if "promisor" not in error.stderr:
            raise
        return {segments.MISSING: None}, []


def _list_merges(repo: Repo, old: str | None, new: str | None) -> dict[str, list[str]]:
    """Return the parents of each merge since `old`."""
    if not new or new == old:
        return {}
    listed = repo.text("rev-list", "--merges", "--parents", *_spell_range(old, new))
    merges = {}
    for line in listed.splitlines():
        merge, *parents = line.split()
        merges[merge] = parents
    return merges


def _spell_range(old: str | None, new: str) -> list[str]:
    if old:
        return [new, f"^{old}", "--"]
    return [new, "--"]


def _list_note_paths(commits: Iterable[str]) -> list[str]:
    """Return every path where these commits' notes may stand."""
    paths = []
    for commit in commits:
        # Stock git re-chooses the depth of its folders, and shows a note twice if it stands at two.
        for depth in range(MAX_NOTE_DEPTH + 1):
            paths.append(_spell_note_path(commit, depth))
    return paths


def _spell_note_path(commit: str, depth: int) -> str:
    """Return a path such as `ab/cd/ef01...`, with this many folders."""
    name_start = 2 * depth
    folders = [commit[start : start + 2] for start in range(0, name_start, 2)]
    return "/".join([*folders, commit[name_start:]])
