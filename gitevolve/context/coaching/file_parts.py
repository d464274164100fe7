"""A part of a file that an agent has read, or is about to change."""

from typing import NamedTuple


class FilePart(NamedTuple):
    path: str
    first: int = 1
    # None for the end of the file.
    last: int | None = None
    # The texts that an edit replaces. If they are given, the part is wherever they stand.
    quotes: tuple[str, ...] | None = None

    def select_lines(self, text: str) -> set[int]:
        """Return the numbers of its lines, in a file that has this text."""
        line_count = text.count("\n") + 1
        if self.quotes is None:
            return set(range(self.first, min(self.last or line_count, line_count) + 1))
        lines: set[int] = set()
        for quote in self.quotes:
            plain_quote = quote.replace("\r\n", "\n").strip("\n")
            start = text.find(plain_quote)
            if plain_quote and start >= 0:
                first = text.count("\n", 0, start) + 1
                lines.update(range(first, first + plain_quote.count("\n") + 1))
        return lines
