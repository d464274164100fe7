"""The few lines of a change that a lesson quotes: its diff around the line that carries the fix."""

import textwrap
from itertools import groupby
from typing import NamedTuple

from gitevolve.core.text import ELLIPSIS, printable
from gitevolve.learn.distil.excerpts import Excerpt
from gitevolve.learn.distil.key_row import find_key_row, list_cues, score_cues
from gitevolve.learn.distil.places import list_symbols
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
LONG_RUN = 3
# The signs of the long runs that give way when room is short: none, then context, then removed lines too.
SHORTENINGS = ("", " ", " -")
OPENERS = ("{", "(", "[", ":", "=>", "=", "&&", "||")


class Quote(NamedTuple):
    lines: list[str]
    # The edit that holds its key line.
    excerpt: Excerpt | None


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
    function = _join_function(stretches, rows, key_row.excerpt)
    lines = _format_rows(_choose_rows([function, rows], key_row))
    if len(stretches) > FEW_STRETCHES and cues and not score_cues("\n".join(lines).lower(), cues):
        return Quote([], None)
    return Quote(lines, key_row.excerpt)


def _fits(rows: list[Row]) -> bool:
    """Tell whether a quote has room for all the changed rows, and for the body of a block that the last one opens."""
    changed = find_changed(rows)
    body = CONTEXT_ROWS if _opens_block(rows, changed[-1]) else 0
    return changed[-1] - changed[0] + body < MAX_ROWS


def _join_function(stretches: list[list[Row]], own: list[Row], key: Excerpt) -> list[Row]:
    """Return a stretch together with the others of the same function, with a mark for each gap.

    A line that is moved, or set in one place and used in another, makes sense only with its other half.
    """
    place = list_symbols([key])
    joined: list[Row] = []
    for rows in stretches:
        changed = find_changed(rows)
        excerpt = rows[changed[0]].excerpt
        if rows is not own and not (place and excerpt.file is key.file and list_symbols([excerpt]) == place):
            continue
        if joined:
            joined.append(Row(CONTEXT, GAP, excerpt))
        joined += rows
    return joined


def _choose_rows(candidates: list[list[Row]], key_row: Row) -> list[Row]:
    """Return the first of these runs of rows that fits once it is shortened; or else a part of the last."""
    for rows in candidates:
        for shortening in SHORTENINGS:
            short = _shorten_runs(rows, key_row, shortening)
            if _fits(short):
                return _cut_around(short, find_changed(short)[0])
    key = next(index for index, row in enumerate(short) if row is key_row)
    return _cut_around(short, key)


def _shorten_runs(rows: list[Row], key_row: Row, signs: str) -> list[Row]:
    """Return the rows with a mark in place of the middle of each long run that has one of these signs."""
    runs = [list(run) for _, run in groupby(rows, key=lambda row: row.sign)]
    has_additions = any(row.sign == "+" and not row.text.startswith("#") for row in rows)
    short: list[Row] = []
    for number, run in enumerate(runs):
        sign = run[0].sign
        gap = Row(CONTEXT, GAP, run[0].excerpt)
        is_between_edits = sign == CONTEXT and 0 < number < len(runs) - 1
        has_gap = any(row.text == GAP for row in run)
        if is_between_edits and (has_gap or (sign in signs and len(run) > LONG_RUN)):
            anchors = _find_anchors(run) if has_gap and CONTEXT not in signs else []
            body = run[:1] if _opens_block(short, len(short) - 1) and run[0].text != GAP else []
            short += [*body, gap, *anchors]
        elif sign == "-" and sign in signs and has_additions and len(run) > LONG_RUN + 1:
            short += _shorten_removal(run, key_row, gap)
        else:
            short += run
    return short


def _find_anchors(context: list[Row]) -> list[Row]:
    """Return the rows just above an edit that show where it stands: from the last one that has a word."""
    for index in range(len(context) - 1, -1, -1):
        if context[index].text == GAP:
            break
        if NAME.search(context[index].text):
            return context[index:]
    return []


def _shorten_removal(run: list[Row], key_row: Row, gap: Row) -> list[Row]:
    """Return a few of many removed rows, so that there is room for what replaces them."""
    for index in range(LONG_RUN, len(run)):
        if run[index] is key_row:
            return [run[0], gap, key_row, gap] if key_row is not run[-1] else [run[0], gap, key_row]
    return [*run[:LONG_RUN], gap]


def _cut_around(rows: list[Row], key: int) -> list[Row]:
    """Return the rows to quote around the key one, and a mark if they end in the middle of an edit."""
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
    shown = rows[_pad_above(rows, start, end) : end]
    goes_on = any(row.sign != CONTEXT and NAME.search(row.text) for row in rows[end : end + LEAD_ROWS])
    if goes_on and shown[-1].text != GAP and len(shown) < MAX_ROWS:
        shown.append(Row(CONTEXT, GAP, rows[key].excerpt))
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
    key_depth = measure_depth(rows[key].text)
    # The closing bracket in `} else {` adds one to its depth.
    return next((index for index in starts if measure_depth(rows[index].text) <= key_depth + 1), starts[-1])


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
