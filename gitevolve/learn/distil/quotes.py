"""The few lines of a change that a lesson quotes: one stretch of its diff, around the line that carries the fix."""

import textwrap
from itertools import pairwise
from typing import NamedTuple

from gitevolve.core.text import ELLIPSIS, printable
from gitevolve.learn.distil.excerpts import Excerpt, fold_line
from gitevolve.learn.distil.key_row import find_explained_lines, find_key_row, list_cues, score_cues
from gitevolve.learn.distil.stretches import Row, find_changed, list_stretches
from gitevolve.learn.distil.window import cut_around, fits_whole
from gitevolve.memory.redact import redact

WIDTH = 140
SHOWN_AROUND_DIFFERENCE = 40
TAB_WIDTH = 4
# Of a change in more places than this, lines that share no word with the lesson are too likely to be beside the point.
FEW_STRETCHES = 5
# And of one in more places than this, any few lines are.
MAX_STRETCHES = 10
# An unchanged run longer than this may give way to a mark.
LONG_RUN = 4


class Quote(NamedTuple):
    lines: list[str]
    # The edit that holds its key line.
    excerpt: Excerpt | None
    # Whether it is a guess: the smaller part of a change in several places, that no new comment points to.
    is_guess: bool = False


def choose_quote(excerpts: list[Excerpt], title: str, prose: str = "") -> Quote:
    """Return the part of these edits that best fits a lesson's words, without comments and blank lines."""
    stretches = [rows for rows in list_stretches(excerpts) if find_changed(rows)]
    if not stretches or len(stretches) > MAX_STRETCHES:
        return Quote([], None)
    rows = stretches[0]
    if len(stretches) == 1 and fits_whole(rows):
        key = find_changed(rows)[0]
        return Quote(_format_rows(cut_around(rows, key)), rows[key].excerpt)

    cues = list_cues(title, prose)
    rows, key = find_key_row(stretches, cues)
    key_row = rows[key]
    shown = cut_around(rows, key)
    for whole in (_join_moved(stretches, rows, key_row), rows, _fold_wrapped_body(rows)):
        if fits_whole(whole):
            shown = cut_around(whole, find_changed(whole)[0])
            break
    lines = _format_rows(shown)
    if len(stretches) > FEW_STRETCHES and cues and not score_cues("\n".join(lines).lower(), cues):
        return Quote([], None)
    return Quote(lines, key_row.excerpt, _is_guess(shown, stretches))


def _is_guess(shown: list[Row], stretches: list[list[Row]]) -> bool:
    if len(stretches) == 1:
        return False
    explained = find_explained_lines(shown)
    if any(row.text in explained for row in shown):
        return False
    every_line = set()
    for rows in stretches:
        every_line |= _fold_changed(rows)
    return 2 * len(_fold_changed(shown)) <= len(every_line)


def _fold_changed(rows: list[Row]) -> set[str]:
    """Return the changed lines, each once: an edit that is repeated is shown by any one of its places."""
    return {row.sign + fold_line(row.text) for row in rows if row.is_changed and row.has_word}


def _join_moved(stretches: list[list[Row]], own: list[Row], key_row: Row) -> list[Row]:
    """Return a stretch together with the one that its key line was moved from or to, if there is one.

    Half of a move would read as a line that was added, or removed.
    """
    moved = fold_line(key_row.text)
    other_sign = "-" if key_row.sign == "+" else "+"
    if any(row.sign == other_sign and fold_line(row.text) == moved for row in own):
        return own
    for rows in stretches:
        if rows is own or rows[0].excerpt.file is not key_row.excerpt.file:
            continue
        if any(row.sign == other_sign and fold_line(row.text) == moved for row in rows):
            first, second = sorted([own, rows], key=lambda stretch: stretch[0].excerpt.edit.new_line)
            first_end = find_changed(first)[-1] + 1
            second_start = max(find_changed(second)[0] - 1, 0)
            return [*first[:first_end], key_row.make_gap(), *second[second_start:]]
    return own


def _fold_wrapped_body(rows: list[Row]) -> list[Row]:
    """Return the rows with a mark for most of their longest unchanged run, if that is a block that was only wrapped."""
    changed = find_changed(rows)
    above, below = max(pairwise(changed), key=lambda pair: pair[1] - pair[0], default=(0, 0))
    if below - above <= LONG_RUN or rows[above].excerpt is not rows[below].excerpt:
        return rows
    return [*rows[: above + 2], rows[above].make_gap(), *rows[below:]]


def _format_rows(rows: list[Row]) -> list[str]:
    """Return the rows as redacted lines of a diff, without the indentation that they all share."""
    code = redact("\n".join(row.text.rstrip() for row in rows))
    texts = textwrap.dedent(printable(code).expandtabs(TAB_WIDTH)).split("\n")
    if len(texts) != len(rows):
        # A secret took up several of the lines.
        return []
    return [f"{row.sign} {_shorten(text, texts) or ELLIPSIS}" for row, text in zip(rows, texts, strict=False)]


def _shorten(text: str, all_texts: list[str]) -> str:
    """Return a line cut to WIDTH. If another starts the same way, the part where they differ is kept."""
    if len(text) <= WIDTH:
        return text
    shared = max((_count_shared_start(text, other) for other in all_texts if other != text), default=0)
    if shared > WIDTH - SHOWN_AROUND_DIFFERENCE:
        text = ELLIPSIS + text[shared - SHOWN_AROUND_DIFFERENCE :]
    return text if len(text) <= WIDTH else text[: WIDTH - len(ELLIPSIS)] + ELLIPSIS


def _count_shared_start(text: str, other: str) -> int:
    for count, (character, other_character) in enumerate(zip(text, other, strict=False)):
        if character != other_character:
            return count
    return min(len(text), len(other))
