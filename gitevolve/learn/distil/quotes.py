"""The few lines of a change that a lesson quotes: one stretch of its diff, around the line that carries the fix."""

import textwrap
from itertools import pairwise
from typing import NamedTuple

from gitevolve.core.text import ELLIPSIS, printable
from gitevolve.learn.distil.excerpts import Excerpt, fold_line
from gitevolve.learn.distil.key_row import find_explained_lines, find_key_row, list_cues, score_cues
from gitevolve.learn.distil.stretches import CONTEXT, NAME, Row, find_changed, list_stretches
from gitevolve.memory.redact import redact
from gitevolve.syntax.definitions import measure_depth

MAX_ROWS = 12
# Context is added up to this many rows, and this many on each side.
PADDED_ROWS = 8
CONTEXT_ROWS = 2
# How far a quote reaches above its key line, before it has run out of lines below.
LEAD_ROWS = 5
WIDTH = 140
SHOWN_AROUND_DIFFERENCE = 40
TAB_WIDTH = 4
# Of a change in more places than this, lines that share no word with the lesson are too likely to be beside the point.
FEW_STRETCHES = 5
# And of one in more places than this, any few lines are.
MAX_STRETCHES = 10
# The text of a row that stands for lines left out.
GAP = ""
LONG_RUN = 4
OPENERS = ("{", "(", "[", ":", "=>", "=", "&&", "||", "else")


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
    if len(stretches) == 1 and _fits(rows):
        key = find_changed(rows)[0]
        return Quote(_format_rows(_cut_around(rows, key)), rows[key].excerpt)

    cues = list_cues(title, prose)
    rows, key = find_key_row(stretches, cues)
    key_row = rows[key]
    shown = _cut_around(rows, key)
    for whole in (_join_moved(stretches, rows, key_row), rows, _fold_wrapped_body(rows)):
        if _fits(whole):
            shown = _cut_around(whole, find_changed(whole)[0])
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
    return {row.sign + fold_line(row.text) for row in rows if row.sign != CONTEXT and NAME.search(row.text)}


def _fits(rows: list[Row]) -> bool:
    """Tell whether a quote has room for all the changed rows, and for the body of a block that the last one opens."""
    changed = find_changed(rows)
    body = CONTEXT_ROWS if _opens_block(rows, changed[-1]) else 0
    return changed[-1] - changed[0] + body < MAX_ROWS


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
            return [*first[:first_end], Row(CONTEXT, GAP, key_row.excerpt), *second[second_start:]]
    return own


def _fold_wrapped_body(rows: list[Row]) -> list[Row]:
    """Return the rows with a mark for most of their longest unchanged run, if that is a block that was only wrapped."""
    changed = find_changed(rows)
    above, below = max(pairwise(changed), key=lambda pair: pair[1] - pair[0], default=(0, 0))
    if below - above <= LONG_RUN or rows[above].excerpt is not rows[below].excerpt:
        return rows
    return [*rows[: above + 2], Row(CONTEXT, GAP, rows[above].excerpt), *rows[below:]]


def _cut_around(rows: list[Row], key: int) -> list[Row]:
    """Return the rows to quote around the key one, and a mark where they start or end in the middle of an edit."""
    changed = find_changed(rows)
    start = _find_start(rows, changed, key)
    end = max(index for index in changed if index < start + MAX_ROWS) + 1
    while end - start < MAX_ROWS and _is_cut_at(rows, end):
        end += 1
    if _is_cut_at(rows, end):
        # This leaves a row for the mark of the cut.
        end -= 1
    else:
        end = _pad_below(rows, start, end)
    # It does not end on half a statement, unless that is the little that changed.
    while end - 1 > key and _opens_block(rows, end - 1):
        if rows[end - 1].sign != CONTEXT and end - start <= PADDED_ROWS:
            break
        end -= 1
    start = _pad_above(rows, start, end)
    shown = rows[start:end]
    goes_on = any(row.sign != CONTEXT and NAME.search(row.text) for row in rows[end : end + LEAD_ROWS])
    if goes_on and shown[-1].text != GAP and len(shown) < MAX_ROWS:
        shown.append(Row(CONTEXT, GAP, rows[key].excerpt))
    if start and rows[start - 1].sign != CONTEXT and len(shown) < MAX_ROWS:
        shown.insert(0, Row(CONTEXT, GAP, rows[key].excerpt))
    return shown


def _is_cut_at(rows: list[Row], end: int) -> bool:
    return end < len(rows) and rows[end].sign != CONTEXT


def _find_start(rows: list[Row], changed: list[int], key: int) -> int:
    """Return the first changed row to show: as early as all the rest allows, or else at a statement's start."""
    reach = max(LEAD_ROWS, MAX_ROWS - 1 - (changed[-1] - key))
    candidates = [index for index in changed if key - reach <= index <= key]
    if candidates[0] == changed[0]:
        return candidates[0]
    starts = [index for index in candidates if _starts_statement(rows, index)] or [key]
    # What a line replaces is shown with it, from where that starts.
    for index in starts:
        if rows[index].sign == "-" and rows[index - 1].sign != "-":
            return index
    for index in starts:
        indents = [len(row.text) - len(row.text.lstrip()) for row in rows[index : key + 1] if row.text != GAP]
        # It must not start inside a block that ends before the key row.
        if indents[0] == min(indents):
            return index
    return starts[-1]


def _starts_statement(rows: list[Row], index: int) -> bool:
    text = rows[index].text.lstrip().removeprefix("} ")
    if not (text[:1].isalpha() or text.startswith(("_", "*", "@", "#"))):
        return False
    return not rows[index - 1].text.endswith((",", "(", "[", "&&", "||", "=", "\\"))


def _opens_block(rows: list[Row], index: int) -> bool:
    """Tell whether a row makes no sense without the one below it."""
    text = rows[index].text.rstrip()
    return text.endswith(OPENERS) or text.count("(") > text.count(")") or text.lstrip().startswith(("if ", "@"))


def _pad_below(rows: list[Row], start: int, end: int) -> int:
    """Return where a quote ends once it has the body or the rest of its last statement."""
    limit = min(end + CONTEXT_ROWS + 1, start + MAX_ROWS - 1, len(rows))
    while end < limit and (rows[end].sign == CONTEXT or not NAME.search(rows[end].text)):
        depth = measure_depth(rows[end].text)
        is_inside = depth > measure_depth(rows[start].text) and end - start < PADDED_ROWS
        if not is_inside and not _opens_block(rows, end - 1):
            break
        end += 1
    return end


def _pad_above(rows: list[Row], start: int, end: int) -> int:
    """Return where a quote starts once it has the lines that open its block or statement, if those are near."""
    depth = measure_depth(rows[start].text)
    room = min(CONTEXT_ROWS + 1, PADDED_ROWS - (end - start))
    if not _starts_statement(rows, start):
        room = min(CONTEXT_ROWS + 1, MAX_ROWS - 1 - (end - start))
    for above in range(start - 1, max(start - room, 0) - 1, -1):
        if rows[above].sign != CONTEXT or rows[above].text == GAP:
            break
        text = rows[above].text
        if measure_depth(text) < depth and any(map(str.isalpha, text)) and not text.lstrip().startswith(")"):
            return above
    return start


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
