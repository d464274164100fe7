"""A change in the forms by which the index finds it again: fingerprints, symbols and names."""

import re
from collections import defaultdict
from typing import NamedTuple
from zlib import crc32

from gitevolve.core.config import Config
from gitevolve.git.change import Change, Edit, FileChange
from gitevolve.syntax.fingerprints import HashedEdit, hash_edits
from gitevolve.syntax.paths import path_class
from gitevolve.syntax.symbols import edit_symbol

MAX_PRODUCT_LINES = 6_000
MAX_OTHER_LINES = 300
# How many edits are searched for added names, for symbols, and for removed names.
MAX_EDITS = 200
MAX_SYMBOLS = 60
MAX_REMOVING_EDITS = 30
MAX_REMOVED_LINES = 20
MAX_CODE_LENGTH = 40_000
PRODUCT_CLASSES = ("code", "build", "ci")
MARKUP = (".xml", ".html", ".svg")
NAME = re.compile(r"[A-Za-z_]\w{3,}", re.ASCII)


class HashedChange(NamedTuple):
    product: list[HashedEdit]
    tests: list[HashedEdit]
    docs: list[HashedEdit]
    # The path and name of each definition that it edits.
    symbols: list[tuple[str, str]]
    # Identifiers in the lines that it adds, and in those that it removes.
    added_names: list[str]
    removed_names: list[str]

    @property
    def all_edits(self) -> list[HashedEdit]:
        return self.product + self.tests + self.docs

    @property
    def main_edits(self) -> list[HashedEdit]:
        return self.product or self.tests or self.docs

    @property
    def guarded_edits(self) -> list[HashedEdit]:
        """The edits that the guard should protect."""
        # Markup that goes with a program's change is most often its manual.
        program = [edit for edit in self.product if not edit.path.endswith(MARKUP)]
        return program or self.product or self.tests

    def invert_guarded(self) -> list[HashedEdit]:
        """Return the edits that would take this change back."""
        return [edit.inverse() for edit in self.guarded_edits]

    def hash_symbols(self) -> list[tuple[str, int]]:
        """Return each symbol's path and fingerprint. The NUL keeps it apart from any line's."""
        return [(path, crc32(f"\0{symbol}".encode())) for path, symbol in self.symbols]


def hash_change(change: Change, config: Config, guarded: bool = False) -> HashedChange:
    """Return a change's fingerprints. `guarded` is for one that the guard will look for, however it is wrapped."""
    files = _group_files(change, config)
    code_files = files["product"] or files["test"]
    edits = _list_first_edits(code_files)

    added_lines: list[str] = []
    for _, edit in edits:
        added_lines += edit.added
    removed_lines: list[str] = []
    for _, edit in edits[:MAX_REMOVING_EDITS]:
        removed_lines += edit.removed[:MAX_REMOVED_LINES]

    return HashedChange(
        product=hash_edits(files["product"], MAX_PRODUCT_LINES, guarded),
        tests=hash_edits(files["test"], MAX_OTHER_LINES, guarded),
        docs=hash_edits(files["docs"], MAX_OTHER_LINES, guarded and not code_files),
        symbols=_find_symbols(edits[:MAX_SYMBOLS]),
        added_names=_find_names(added_lines),
        removed_names=_find_names(removed_lines),
    )


def hash_names(names: list[str]) -> set[int]:
    """Return the hashes of some names, whatever their letter case."""
    lowered = " ".join(names).lower().encode()
    return set(map(crc32, lowered.split()))


def _group_files(change: Change, config: Config) -> dict[str, list[FileChange]]:
    """Return the files that have edits, by path class, with PRODUCT_CLASSES joined as "product"."""
    files: dict[str, list[FileChange]] = defaultdict(list)
    for file in change.files:
        if not file.edits:
            continue
        group = path_class(file.path, config)
        if group in PRODUCT_CLASSES:
            group = "product"
        files[group].append(file)
    return files


def _list_first_edits(files: list[FileChange]) -> list[tuple[str, Edit]]:
    edits = []
    for file in files:
        for edit in file.edits:
            edits.append((file.path, edit))
    return edits[:MAX_EDITS]


def _find_symbols(edits: list[tuple[str, Edit]]) -> list[tuple[str, str]]:
    symbols = []
    for path, edit in edits:
        symbol = edit_symbol(edit)
        if symbol:
            symbols.append((path, symbol))
    return list(dict.fromkeys(symbols))


def _find_names(lines: list[str]) -> list[str]:
    code = "\n".join(lines)[:MAX_CODE_LENGTH]
    return list(dict.fromkeys(NAME.findall(code)))
