"""The files of a change without their lines: git's `--raw -z` output, and the sizes of blobs."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from gitevolve.git.change import SUBMODULE_MODE, FileChange
from gitevolve.git.repo import Repo

NO_FILE_MODE = "000000"
# Where Python's `surrogateescape` keeps a byte that is not UTF-8.
SURROGATE_OFFSET = 0xDC00


class Entry(NamedTuple):
    """One changed file. Its paths can be passed back to git."""

    path: str
    old_path: str
    status: str
    old_mode: str
    new_mode: str
    old_blob: str
    new_blob: str

    def without_lines(self, binary: bool = False, truncated: bool = False, hunks: bytes | None = None) -> FileChange:
        """Return the file's change, with no edits in it yet."""
        return FileChange(
            printable_path(self.path),
            printable_path(self.old_path),
            self.status,
            [],
            self.old_mode,
            self.new_mode,
            self.old_blob,
            self.new_blob,
            binary,
            truncated,
            hunks,
        )


def parse_listing(output: bytes) -> list[Entry]:
    """Return the entries of `--raw -z` output. A last one that was cut short is left out."""
    fields = iter(output.decode(errors="surrogateescape").split("\0")[:-1])
    entries = []
    for header in fields:
        old_mode, new_mode, old_blob, new_blob, status = header.removeprefix(":").split(" ")
        old_path = next(fields, "")
        # A rename or a copy has a score after its letter, and a second path.
        path = next(fields, "") if status[0] in "RC" else old_path
        if path:
            entries.append(Entry(path, old_path, status[0], old_mode, new_mode, old_blob, new_blob))
    return entries


def printable_path(path: str) -> str:
    r"""Return a path as a change holds it, with `\xe9` for a byte that is not UTF-8."""
    if path.isascii():
        return path
    return path.encode(errors="surrogateescape").decode(errors="backslashreplace")


def raw_path(path: str) -> str:
    """Return a path from `printable_path` as it can be passed back to git."""
    return re.sub(r"\\x([89a-f][0-9a-f])", lambda byte: chr(SURROGATE_OFFSET + int(byte[1], 16)), path)


def blobs_of(file: Entry | FileChange) -> list[str]:
    """Return the ids of a file's old and new content, as far as it has them."""
    sides = ((file.old_mode, file.old_blob), (file.new_mode, file.new_blob))
    return [blob for mode, blob in sides if mode not in (NO_FILE_MODE, SUBMODULE_MODE)]


def read_sizes(repo: Repo, names: Iterable[str]) -> dict[str, int]:
    """Return the size of each object, named by id or as `REV:PATH`. Those that are missing are left out."""
    asked = [name for name in dict.fromkeys(names) if "\n" not in name]
    if not asked:
        return {}
    answers = repo.text("cat-file", "--batch-check=%(objectsize)", "--buffer", stdin="\n".join(asked) + "\n")
    return {name: int(size) for name, size in zip(asked, answers.split("\n"), strict=True) if size.isdigit()}
