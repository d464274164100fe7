"""A change in the forms by which the index finds it again: fingerprints, symbols and names."""

import re
from typing import NamedTuple
from zlib import crc32

from gitevolve.classify.fingerprints import Spot, spots, traced_files
from gitevolve.classify.symbols import edit_symbol
from gitevolve.core.config import Config
from gitevolve.git.change import Change

MAX_PRODUCT_LINES = 1_500
MAX_TEST_LINES = 100
MAX_EDITS = 60
MAX_CODE_LENGTH = 12_000
NAME = re.compile(r"[A-Za-z_]\w{3,}", re.ASCII)


class Trace(NamedTuple):
    product: list[Spot]
    tests: list[Spot]
    # The definitions that it edits, by path.
    symbols: list[tuple[str, str]]
    # Identifiers in the lines that it adds, and in those that it removes.
    added_names: list[str]
    removed_names: list[str]

    @property
    def main(self) -> list[Spot]:
        return self.product or self.tests

    @property
    def symbol_prints(self) -> list[tuple[str, int]]:
        return [(path, crc32(f"\0{symbol}".encode())) for path, symbol in self.symbols]


NO_TRACE = Trace([], [], [], [], [])


def trace(change: Change, config: Config, guarded: bool = False) -> Trace:
    """`guarded` is for a change that the guard will look for, however it is wrapped."""
    product, tests = traced_files(change, config)
    edits = [(file.path, edit) for file in product or tests for edit in file.edits][:MAX_EDITS]
    symbols = dict.fromkeys((path, symbol) for path, edit in edits if (symbol := edit_symbol(edit)))
    return Trace(
        spots(product, MAX_PRODUCT_LINES, guarded),
        spots(tests, MAX_TEST_LINES, guarded),
        list(symbols),
        _names([line for file in product or tests for line in file.added]),
        _names([line for _, edit in edits for line in edit.removed[:20]]),
    )


def name_hashes(names: list[str]) -> set[int]:
    return set(map(crc32, " ".join(names).lower().encode().split()))


def _names(lines: list[str]) -> list[str]:
    return list(dict.fromkeys(NAME.findall("\n".join(lines)[:MAX_CODE_LENGTH])))
