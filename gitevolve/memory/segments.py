"""The journal's files: cutting lines into them, and reading anyone's with bounded memory."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import IO

from gitevolve.core.errors import EvolveError
from gitevolve.git.objects import read_blobs
from gitevolve.git.repo import Repo
from gitevolve.memory.events.codec import MAX_LINE_BYTES

NEWEST = "memory_graph.jsonl"
ARCHIVE = "archive"
MIB = 1024 * 1024
SEAL_BYTES = 128 * 1024
# No file of ours comes near this; a larger one is streamed.
SMALL_FILE_BYTES = MIB
MAX_FILE_BYTES = 16 * MIB
MAX_JOURNAL_BYTES = 1024 * MIB
# What a line costs to hold, besides its text.
LINE_OVERHEAD = 64
FILES_AT_ONCE = 64
# These stand in for what could not be read, and are reported as any damaged line is.
CUT_SHORT = b"the rest of a file of over 16 MiB"
MISSING = b"a file that this repository lacks"


def files_of(repo: Repo, tip: str | None) -> dict[str, str]:
    """The blob at each path. It does not descend, since a few small trees can spell billions of paths."""
    listed = repo.text("ls-tree", "--full-tree", tip, "--", NEWEST, f"{ARCHIVE}/") if tip else ""
    entries = re.findall(rf"(?m)^\d+ blob (\w+)\t({re.escape(NEWEST)}|{ARCHIVE}/[\w.-]+)$", listed, re.ASCII)
    return {path: blob for blob, path in entries}


def sizes_of(repo: Repo, names: Sequence[str]) -> dict[str, int]:
    """Of those that are blobs here."""
    request = "".join(f"{name}\n" for name in names)
    answers = repo.text("cat-file", "--batch-check=%(objecttype) %(objectsize)", stdin=request) if names else ""
    pairs = zip(names, answers.splitlines(), strict=True)
    return {name: int(answer.removeprefix("blob ")) for name, answer in pairs if answer.startswith("blob ")}


def read_files(repo: Repo, blobs: Iterable[str]) -> Iterator[tuple[str, list[bytes]]]:
    """Each blob's lines. One that is over the limit is cut just past it."""
    names = list(dict.fromkeys(blobs))
    sizes = sizes_of(repo, names)
    for start in range(0, len(names), FILES_AT_ONCE):
        batch = names[start : start + FILES_AT_ONCE]
        small = [name for name in batch if name in sizes and sizes[name] <= SMALL_FILE_BYTES]
        contents = dict(zip(small, read_blobs(repo, small), strict=True))
        for name in batch:
            if (content := contents.get(name)) is not None:
                yield name, list(filter(None, map(bytes.strip, content.split(b"\n"))))
            else:
                yield name, _streamed(repo, name, sizes[name]) if name in sizes else [MISSING]


def lines_in(repo: Repo, blobs: Iterable[str]) -> dict[bytes, None]:
    """In order, without repeats."""
    lines: dict[bytes, None] = {}
    room = MAX_JOURNAL_BYTES
    for _, found in read_files(repo, blobs):
        room -= sum(map(len, found)) + LINE_OVERHEAD * len(found)
        if room < 0:
            raise EvolveError(f"the journal is over the limit of {MAX_JOURNAL_BYTES // MIB:,} MiB")
        lines |= dict.fromkeys(found)
    return lines


def is_whole(line: bytes) -> bool:
    """False for what `read_files` cut, or put in the place of a file."""
    return len(line) <= MAX_LINE_BYTES and line not in (CUT_SHORT, MISSING)


def appended(newest: bytes, lines: Sequence[bytes]) -> dict[str, bytes]:
    """The files to write. A write that fits in one file is never split, so all of it is in the newest."""
    # Without this newline, a half-written last line would swallow the next event.
    current = bytearray(newest if newest.endswith(b"\n") or not newest else newest + b"\n")
    files: dict[str, bytes] = {}
    adding = sum(len(line) + 1 for line in lines)
    for number, line in enumerate(lines):
        needed = adding if number == 0 and adding <= SEAL_BYTES else len(line) + 1
        if current and len(current) + needed > SEAL_BYTES:
            files |= sealed(bytes(current))
            current.clear()
        current += line + b"\n"
    return files | {NEWEST: bytes(current)}


def sealed(content: bytes) -> dict[str, bytes]:
    return {f"{ARCHIVE}/{hashlib.sha256(content).hexdigest()[:32]}.jsonl": content}


def _streamed(repo: Repo, blob: str, size: int) -> list[bytes]:
    lines, room = [], MAX_FILE_BYTES
    with repo.streaming("-c", f"core.bigFileThreshold={SMALL_FILE_BYTES}", "cat-file", "blob", blob) as stream:
        while size and room > 0:
            line, length = _next_line(stream)
            if not length:
                raise EvolveError(f"git could not read all of the journal file {blob[:10]}", "run `git fsck`")
            size, room = size - length, room - len(line) - LINE_OVERHEAD
            lines.append(line if len(line) > MAX_LINE_BYTES + 1 else line.strip())
    return [*filter(None, lines), *([CUT_SHORT] if size else [])]


def _next_line(stream: IO[bytes]) -> tuple[bytes, int]:
    """Its start, and its whole length."""
    line = piece = stream.readline(MAX_LINE_BYTES + 2)
    length = len(line)
    while piece and not piece.endswith(b"\n"):
        piece = stream.readline(MIB)
        length += len(piece)
    return line, length
