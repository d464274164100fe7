"""Where a diff's hunks lie. That is all it takes to follow the lines that the diff left alone."""

from bisect import bisect_left
from collections.abc import Collection, Sequence

from gitevolve.recall.why.file_history import Hunk
from gitevolve.recall.why.line_sources import NEIGHBOURS

# For each line of some version of a file, its heirs: the lines of today that it became.
Lines = dict[int, set[int]]
# A hunk's first new line, how many lines it removes and how many it adds. A plain list, as JSON keeps it.
Span = list[int]


def list_spans(hunks: Sequence[Hunk]) -> list[Span]:
    return [[hunk.new_start, len(hunk.removed), len(hunk.added)] for hunk in hunks]


def split_lines(spans: Sequence[Span], lines: Lines) -> tuple[Lines, Lines]:
    """Return the lines that a diff left alone, by their old numbers, and those that it wrote, by their new ones."""
    numbers = sorted(lines)
    untouched: Lines = {}
    written: Lines = {}
    shift = 0
    done = 0
    for start, removed, added in spans:
        first = bisect_left(numbers, start)
        end = bisect_left(numbers, start + added)
        for number in numbers[done:first]:
            untouched[number + shift] = lines[number]
        for number in numbers[first:end]:
            written[number] = lines[number]
        shift += removed - added
        done = end
    for number in numbers[done:]:
        untouched[number + shift] = lines[number]
    return untouched, written


def may_cut(spans: Sequence[Span], lines: Collection[int]) -> bool:
    """Return whether a hunk shrank the file between two of the lines. Its text tells whether it took out code."""
    for start, removed, added in spans:
        if removed <= added:
            continue
        above = range(start - NEIGHBOURS - 1, start)
        below = range(start + added, start + added + NEIGHBOURS + 1)
        if any(line in lines for line in above) and any(line in lines for line in below):
            return True
    return False
