"""A change in the forms by which the index finds it again: fingerprints, symbols and names."""

import re
from collections import defaultdict
from typing import NamedTuple
from zlib import crc32

from gitevolve.core.config import Config
from gitevolve.git.change import Change, FileChange
from gitevolve.syntax.fingerprints import HashedEdit, spots
from gitevolve.syntax.paths import path_class
from gitevolve.syntax.symbols import edit_symbol

MAX_PRODUCT_LINES = 6_000
MAX_OTHER_LINES = 300
MAX_EDITS = 200
MAX_SYMBOLS = 60
MAX_CODE_LENGTH = 40_000
MARKUP = (".xml", ".html", ".svg")
NAME = re.compile(r"[A-Za-z_]\w{3,}", re.ASCII)


class Trace(NamedTuple):
    product: list[HashedEdit]
    tests: list[HashedEdit]
    docs: list[HashedEdit]
    # The definitions that it edits, by path.
    symbols: list[tuple[str, str]]
    # Identifiers in the lines that it adds, and in those that it removes.
    added_names: list[str]
    removed_names: list[str]

    @property
    def main(self) -> list[HashedEdit]:
        return self.product or self.tests or self.docs

    @property
    def guarded(self) -> list[HashedEdit]:
        """What the guard should protect. Markup that goes with a program's change is most often its manual."""
        return [spot for spot in self.product if not spot.path.endswith(MARKUP)] or self.product or self.tests

    def undoing(self) -> list[HashedEdit]:
        return [spot.inverse() for spot in self.guarded]

    @property
    def symbol_prints(self) -> list[tuple[str, int]]:
        return [(path, crc32(f"\0{symbol}".encode())) for path, symbol in self.symbols]


def trace(change: Change, config: Config, guarded: bool = False) -> Trace:
    """`guarded` is for a change that the guard will look for, however it is wrapped."""
    files: dict[str, list[FileChange]] = defaultdict(list)
    for file in change.files:
        if file.edits:
            kind = path_class(file.path, config)
            files["product" if kind in ("code", "build", "ci") else kind].append(file)
    code = files["product"] or files["test"]
    edits = [(file.path, edit) for file in code for edit in file.edits][:MAX_EDITS]
    return Trace(
        spots(files["product"], MAX_PRODUCT_LINES, guarded),
        spots(files["test"], MAX_OTHER_LINES, guarded),
        spots(files["docs"], MAX_OTHER_LINES, guarded and not code),
        list(dict.fromkeys((path, symbol) for path, edit in edits[:MAX_SYMBOLS] if (symbol := edit_symbol(edit)))),
        _names([line for _, edit in edits for line in edit.added]),
        _names([line for _, edit in edits[:30] for line in edit.removed[:20]]),
    )


def name_hashes(names: list[str]) -> set[int]:
    return set(map(crc32, " ".join(names).lower().encode().split()))


def _names(lines: list[str]) -> list[str]:
    return list(dict.fromkeys(NAME.findall("\n".join(lines)[:MAX_CODE_LENGTH])))
