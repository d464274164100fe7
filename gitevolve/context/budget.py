"""Counting tokens with no tokenizer, and filling a page up to a budget."""

import re
from functools import lru_cache


def estimate_tokens(text: str) -> int:
    """Errs high, and the estimates of a text's parts add up to at least that of the whole.

    A token for every three characters, or for every word, mark and line end if those are more; and on top of that,
    one for each byte that a character takes in UTF-8 beyond its first.
    """
    pieces = len(re.findall(r"[^\W\d_]+|\d|[^ ]", text))
    return max(-(-len(text) // 3), pieces) + len(text.encode(errors="replace")) - len(text)


class Page:
    """Blocks of text under headings. A heading is paid for with its first block."""

    def __init__(self, headings: list[str], room: int) -> None:
        self.room = room
        self._sections: dict[str, dict[object, str]] = {heading: {} for heading in headings}

    def put(self, heading: str, key: object, block: str, spared: int = 0) -> bool:
        """False, with nothing changed, unless it fits with `spared` left over. It replaces the key's earlier block."""
        blocks = self._sections[heading]
        cost = cost_of(block) + (0 if blocks else cost_of(heading)) - cost_of(blocks.get(key, ""))
        if cost > self.room - spared:
            return False
        self.room -= cost
        blocks[key] = block
        return True

    def blocks(self) -> list[str]:
        return [text for heading, blocks in self._sections.items() if blocks for text in (heading, *blocks.values())]


@lru_cache(maxsize=4096)
def cost_of(block: str) -> int:
    """With the blank line that parts it from the next."""
    return estimate_tokens(f"{block}\n\n") if block else 0
