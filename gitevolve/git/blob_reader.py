"""Reading files one at a time from a single git process, for work that learns only as it goes which it needs."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import IO

from gitevolve.git.change import MIB
from gitevolve.git.repo import GitError, Repo

MAX_BLOB_BYTES = MIB

# From a blob's id to its lines. None is for a blob that is missing or too large.
ReadLines = Callable[[str], list[str] | None]


@contextmanager
def open_blobs(repo: Repo) -> Iterator[ReadLines]:
    """Yield a function that reads a blob's lines. Git starts at its first call."""
    stack = ExitStack()
    pipes: list[IO[bytes]] = []

    def read_lines(blob: str) -> list[str] | None:
        if not pipes:
            pipes.extend(_start_git(repo, stack))
        requests, replies = pipes
        try:
            return _read_blob(requests, replies, blob)
        except OSError:
            return None

    try:
        yield read_lines
    finally:
        # In a partial clone some gits die at a missing blob. That one and all later ones have then read as missing.
        with suppress(GitError):
            stack.close()


def _start_git(repo: Repo, stack: ExitStack) -> tuple[IO[bytes], IO[bytes]]:
    """Return the pipes to and from git. Closing the stack ends it."""
    read_end, write_end = os.pipe()
    with open(read_end, "rb") as stdin:
        replies = stack.enter_context(repo.streaming("cat-file", "--batch", stdin=stdin))
    requests = stack.enter_context(open(write_end, "wb", buffering=0))  # noqa: SIM115
    return requests, replies


def _read_blob(requests: IO[bytes], replies: IO[bytes], blob: str) -> list[str] | None:
    requests.write(f"{blob}\n".encode())
    size = replies.readline().rpartition(b" ")[2].strip()
    if not size.isdigit():
        return None
    # A newline follows the content.
    unread = int(size) + 1
    if unread > MAX_BLOB_BYTES:
        for start in range(0, unread, MAX_BLOB_BYTES):
            replies.read(min(MAX_BLOB_BYTES, unread - start))
        return None
    text = replies.read(unread)[:-1].decode("utf-8-sig", errors="replace")
    return text.replace("\r\n", "\n").split("\n")
