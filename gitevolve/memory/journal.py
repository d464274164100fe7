"""The journal as git objects: reading what differs between two tips, appending, and keeping both refs whole."""

import hashlib
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from gitevolve.git.commits import is_ancestor
from gitevolve.git.diffs import empty_tree
from gitevolve.git.objects import read_blobs, write_commit
from gitevolve.git.refs import move_refs, read_refs
from gitevolve.git.repo import GitError, Repo

NOTES_REF = "refs/notes/evolve"
JOURNAL_REF = "refs/evolve/journal"
NEWEST = "memory_graph.jsonl"
ARCHIVE = "archive"
SEAL_BYTES = 128 * 1024
WRITE_ATTEMPTS = 12
STALE_LOCK_SECONDS = 3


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
    trees = (tip or empty_tree(repo) for tip in (old, new))
    listed = repo.text("diff-tree", "-r", "--no-abbrev", *trees, "--", NEWEST, ARCHIVE)
    entries = [line.split() for line in listed.split("\n") if line]
    before, after = (_lines_in(repo, [entry[side] for entry in entries]) for side in (2, 3))
    return Difference([line for line in after if line not in before], [line for line in before if line not in after])


def extended(repo: Repo, tip: str | None, lines: Sequence[bytes], notes: Mapping[str, str]) -> str:
    """A commit on `tip` with more lines, and with these commits' notes replaced ("" removes one). Moves no ref."""
    (newest,) = read_blobs(repo, [f"{tip}:{NEWEST}"]) if tip else [None]
    *sealed, newest = _segments(newest or b"", lines)
    files = {f"{ARCHIVE}/{hashlib.sha256(segment).hexdigest()[:32]}.jsonl": segment for segment in sealed}
    files |= {NEWEST: newest} | {_note_path(sha, 2): text.encode() for sha, text in notes.items() if text}
    # Stock git re-chooses the depth of its folders, and shows a note twice if it stands at two.
    stale = [_note_path(sha, depth) for sha in notes for depth in range(4)] if tip else []
    return write_commit(repo, tip, f"Record {len(lines)} events" if len(lines) != 1 else "Record 1 event", files, stale)


def append(repo: Repo, lines: Sequence[bytes] = (), notes: Mapping[str, str] | None = None) -> tuple[str | None, ...]:
    """Add lines, first restoring the union if stock git moved the notes ref. Gives our tip before and after."""
    for attempt in range(WRITE_ATTEMPTS):
        notes_tip, our_tip = read_tips(repo)
        before = tip = _reunited(repo, notes_tip, our_tip)
        if lines or notes:
            tip = extended(repo, tip, lines, notes or {})
        if tip == notes_tip == our_tip:
            break
        try:
            move_refs(repo, {NOTES_REF: (notes_tip, tip), JOURNAL_REF: (our_tip, tip)})
            break
        except GitError as error:
            if attempt == WRITE_ATTEMPTS - 1 or "cannot lock" not in error.stderr:
                raise
            _clear_stale_locks(repo)
            time.sleep(0.05 * attempt)
    return before, tip


def _reunited(repo: Repo, notes_tip: str | None, our_tip: str | None) -> str | None:
    if notes_tip in (None, our_tip):
        return our_tip
    # Building on their tip keeps notes that a user added by hand; after an overwrite, ours has all our notes.
    base = notes_tip if our_tip is None or is_ancestor(repo, our_tip, notes_tip) else our_tip
    # `git notes merge` drops one side's journal without a word, so every version in between is read.
    span = [notes_tip, f"^{our_tip}"] if our_tip else [notes_tip]
    objects = repo.text("rev-list", "--objects", *span).split("\n")
    blobs = [blob for blob, _, path in (line.partition(" ") for line in objects) if _is_segment(path)]
    held = set(difference(repo, None, base).gained)
    missing = [line for line in _lines_in(repo, blobs) if line not in held] + difference(repo, our_tip, base).lost
    missing = [line for line in dict.fromkeys(missing) if line not in held]
    return extended(repo, base, missing, {}) if missing else base


def _is_segment(path: str) -> bool:
    return path == NEWEST or path.startswith(f"{ARCHIVE}/")


def _lines_in(repo: Repo, blobs: Iterable[str]) -> dict[bytes, None]:
    names = [blob for blob in blobs if blob.strip("0")]
    lines: dict[bytes, None] = {}
    for start in range(0, len(names), 200):
        for content in read_blobs(repo, names[start : start + 200]):
            lines |= dict.fromkeys(filter(None, map(bytes.strip, (content or b"").split(b"\n"))))
    return lines


def _segments(newest: bytes, lines: Sequence[bytes]) -> list[bytes]:
    """All but the last are sealed. A write that fits in one segment is never split, so it is all in the newest."""
    # Without this newline, a half-written last line would swallow the next event.
    current = bytearray(newest if newest.endswith(b"\n") or not newest else newest + b"\n")
    segments, adding = [], sum(len(line) + 1 for line in lines)
    for number, line in enumerate(lines):
        needed = adding if number == 0 and adding <= SEAL_BYTES else len(line) + 1
        if current and len(current) + needed > SEAL_BYTES:
            segments.append(bytes(current))
            current.clear()
        current += line + b"\n"
    return [*segments, bytes(current)]


def _note_path(sha: str, depth: int) -> str:
    return "/".join([*(sha[2 * level : 2 * level + 2] for level in range(depth)), sha[2 * depth :]])


def _clear_stale_locks(repo: Repo) -> None:
    """Git holds a ref's lock for milliseconds; one this old was left by a killed process."""
    for ref in (NOTES_REF, JOURNAL_REF):
        lock = repo.common_dir / f"{ref}.lock"
        if lock.exists() and time.time() - lock.stat().st_mtime > STALE_LOCK_SECONDS:
            lock.unlink(missing_ok=True)
