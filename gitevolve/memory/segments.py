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
# A line of `git ls-tree` for one of the journal's files: its blob and its path.
FILE_ENTRY = rf"(?am)^\d+ blob (\w+)\t({re.escape(NEWEST)}|{ARCHIVE}/[\w.-]+)$"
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
    """Return the blob at each of the journal's paths."""
    if not tip:
        return {}
    # It does not descend, since a few small trees can spell billions of paths.
    listed = repo.text("ls-tree", "--full-tree", tip, "--", NEWEST, f"{ARCHIVE}/")
    return {path: blob for blob, path in re.findall(FILE_ENTRY, listed)}


def sizes_of(repo: Repo, names: Sequence[str]) -> dict[str, int]:
    """Return the size of each of these that is a blob in this repository."""
    if not names:
        return {}
    request = "".join(f"{name}\n" for name in names)
    answers = repo.text("cat-file", "--batch-check=%(objecttype) %(objectsize)", stdin=request)
    sizes = {}
    for name, answer in zip(names, answers.splitlines(), strict=True):
        if answer.startswith("blob "):
            sizes[name] = int(answer.removeprefix("blob "))
    return sizes


def read_files(repo: Repo, blobs: Iterable[str]) -> Iterator[tuple[str, list[bytes]]]:
    """Yield each blob with its lines. A line that is over the limit is cut just past it."""
    names = list(dict.fromkeys(blobs))
    sizes = sizes_of(repo, names)
    for start in range(0, len(names), FILES_AT_ONCE):
        batch = names[start : start + FILES_AT_ONCE]
        small = [name for name in batch if name in sizes and sizes[name] <= SMALL_FILE_BYTES]
        contents = dict(zip(small, read_blobs(repo, small), strict=True))
        for name in batch:
            content = contents.get(name)
            if content is not None:
                yield name, _split_lines(content)
            elif name in sizes:
                yield name, _stream_lines(repo, name, sizes[name])
            else:
                yield name, [MISSING]


def lines_in(repo: Repo, blobs: Iterable[str]) -> dict[bytes, None]:
    """Return the lines of these blobs as an ordered set."""
    lines: dict[bytes, None] = {}
    room = MAX_JOURNAL_BYTES
    for _, found in read_files(repo, blobs):
        room -= sum(map(len, found))
        room -= LINE_OVERHEAD * len(found)
        if room < 0:
            raise EvolveError(f"the journal is over the limit of {MAX_JOURNAL_BYTES // MIB:,} MiB")
        lines |= dict.fromkeys(found)
    return lines


def is_whole(line: bytes) -> bool:
    """Return False for a line that `read_files` cut, or put in the place of a file."""
    return len(line) <= MAX_LINE_BYTES and line not in (CUT_SHORT, MISSING)


def append_lines(newest: bytes, lines: Sequence[bytes]) -> dict[str, bytes]:
    """Return the files to write so that the journal, whose newest file has this content, gains these lines."""
    current = bytearray(newest)
    # Without this newline, a half-written last line would swallow the next event.
    if current and not current.endswith(b"\n"):
        current += b"\n"

    # A write that fits in one file is never split, so all of it is in the newest.
    write_size = sum(len(line) + 1 for line in lines)
    fits_one_file = write_size <= SEAL_BYTES
    files: dict[str, bytes] = {}
    for number, line in enumerate(lines):
        needed = len(line) + 1
        if number == 0 and fits_one_file:
            needed = write_size
        if current and len(current) + needed > SEAL_BYTES:
            files |= seal_file(bytes(current))
            current.clear()
        current += line + b"\n"
    files[NEWEST] = bytes(current)
    return files


def seal_file(content: bytes) -> dict[str, bytes]:
    """Return an archive file with this content, by its path."""
    name = hashlib.sha256(content).hexdigest()[:32]
    return {f"{ARCHIVE}/{name}.jsonl": content}


def _split_lines(content: bytes) -> list[bytes]:
    stripped = map(bytes.strip, content.split(b"\n"))
    return [line for line in stripped if line]


def _stream_lines(repo: Repo, blob: str, size: int) -> list[bytes]:
    """Return the lines of a large file, up to the limit for one file."""
    lines = []
    unread = size
    room = MAX_FILE_BYTES
    with repo.streaming("-c", f"core.bigFileThreshold={SMALL_FILE_BYTES}", "cat-file", "blob", blob) as stream:
        while unread and room > 0:
            line, length = _read_line_start(stream)
            if not length:
                raise EvolveError(f"git could not read all of the journal file {blob[:10]}", "run `git fsck`")
            unread -= length
            room -= len(line) + LINE_OVERHEAD
            # Stripping a line that was cut could bring it back under the limit.
            is_cut = len(line) > MAX_LINE_BYTES + 1
            if not is_cut:
                line = line.strip()
            if line:
                lines.append(line)
    if unread:
        lines.append(CUT_SHORT)
    return lines


def _read_line_start(stream: IO[bytes]) -> tuple[bytes, int]:
    """Return the start of the next line, and its whole length. The rest of the line is skipped."""
    start = stream.readline(MAX_LINE_BYTES + 2)
    length = len(start)
    piece = start
    while piece and not piece.endswith(b"\n"):
        piece = stream.readline(MIB)
        length += len(piece)
    return start, length
