"""Counting tokens with no tokenizer, and filling a page up to a budget."""

import math
import re
from functools import lru_cache

CHARACTERS_A_TOKEN = 3
# A word, a digit, a mark or a line end.
PIECE = r"[^\W\d_]+|\d|[^ ]"


def estimate_tokens(text: str) -> int:
    """Return a count that errs high. The estimates of a text's parts add up to at least that of the whole.

    A token for every three characters, or for every word, mark and line end if those are more; and on top of that,
    one for each byte that a character takes in UTF-8 beyond its first.
    """
    by_length = math.ceil(len(text) / CHARACTERS_A_TOKEN)
    by_pieces = len(re.findall(PIECE, text))
    extra_bytes = len(text.encode(errors="replace")) - len(text)
    return max(by_length, by_pieces) + extra_bytes


class Page:
    """Blocks of text under headings. A heading is paid for with its first block."""

    def __init__(self, headings: list[str], room: int) -> None:
        self.room = room
        self._sections: dict[str, dict[object, str]] = {heading: {} for heading in headings}

    def put(self, heading: str, key: object, block: str, spared: int = 0) -> bool:
        """Put a block in the place of the key's earlier one, if it fits with `spared` left over. Return whether so."""
        blocks = self._sections[heading]
        cost = count_cost(block) - count_cost(blocks.get(key, ""))
        if not blocks:
            cost += count_cost(heading)
        if cost > self.room - spared:
            return False
        self.room -= cost
        blocks[key] = block
        return True

    def list_blocks(self) -> list[str]:
        """Return the blocks in order, each section's after its heading."""
        texts = []
        for heading, blocks in self._sections.items():
            if blocks:
                texts += [heading, *blocks.values()]
        return texts


@lru_cache(maxsize=4096)
def count_cost(block: str) -> int:
    """Return a block's tokens, with the blank line that parts it from the next."""
    return estimate_tokens(f"{block}\n\n") if block else 0
