"""Where a quote starts and ends within a stretch, so that it is short and holds whole statements."""

from gitevolve.learn.distil.stretches import Row, find_changed

MAX_ROWS = 12
# Context is added up to this many rows, and this many on each side.
PADDED_ROWS = 8
CONTEXT_ROWS = 2
# How far a quote reaches above its key line, before it has run out of lines below.
LEAD_ROWS = 5


def fits_whole(rows: list[Row]) -> bool:
    """Tell whether a quote has room for all the changed rows, and for the body of a block that the last one opens."""
    changed = find_changed(rows)
    body = CONTEXT_ROWS if rows[changed[-1]].opens_block else 0
    return changed[-1] - changed[0] + body < MAX_ROWS


def cut_around(rows: list[Row], key: int) -> list[Row]:
    """Return the rows to quote around the key one, and a mark where they start or end in the middle of an edit."""
    changed = find_changed(rows)
    start = _find_start(rows, changed, key)
    end = _find_end(rows, changed, start, key)
    start = _pad_above(rows, start, end)

    shown = rows[start:end]
    gap = rows[key].make_gap()
    below = rows[end : end + LEAD_ROWS]
    goes_on = any(row.is_changed and row.has_word for row in below)
    if goes_on and not shown[-1].is_gap and len(shown) < MAX_ROWS:
        shown.append(gap)
    if start and rows[start - 1].is_changed and len(shown) < MAX_ROWS:
        shown.insert(0, gap)
    return shown


def _find_end(rows: list[Row], changed: list[int], start: int, key: int) -> int:
    """Return the row after the last one to show."""
    limit = start + MAX_ROWS
    end = max(index for index in changed if index < limit) + 1
    while end < limit and _is_cut_at(rows, end):
        end += 1
    if _is_cut_at(rows, end):
        # This leaves a row for the mark of the cut.
        end -= 1
    else:
        end = _pad_below(rows, start, end)

    # It does not end on half a statement, unless that is the little that changed.
    for last in range(end - 1, key, -1):
        is_short = last - start < PADDED_ROWS
        if not rows[last].opens_block or (rows[last].is_changed and is_short):
            break
        end = last
    return end


def _is_cut_at(rows: list[Row], end: int) -> bool:
    return end < len(rows) and rows[end].is_changed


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
        indents = [row.indent for row in rows[index : key + 1] if not row.is_gap]
        # It must not start inside a block that ends before the key row.
        if indents[0] == min(indents):
            return index
    return starts[-1]


def _starts_statement(rows: list[Row], index: int) -> bool:
    text = rows[index].text.lstrip().removeprefix("} ")
    if not (text[:1].isalpha() or text.startswith(("_", "*", "@", "#"))):
        return False
    return not rows[index - 1].text.endswith((",", "(", "[", "&&", "||", "=", "\\"))


def _pad_below(rows: list[Row], start: int, end: int) -> int:
    """Return where a quote ends once it has the body or the rest of its last statement."""
    limit = min(end + CONTEXT_ROWS + 1, start + MAX_ROWS - 1, len(rows))
    while end < limit and (not rows[end].is_changed or not rows[end].has_word):
        depth = rows[end].depth
        is_inside = depth > rows[start].depth and end - start < PADDED_ROWS
        if not is_inside and not rows[end - 1].opens_block:
            break
        end += 1
    return end


def _pad_above(rows: list[Row], start: int, end: int) -> int:
    """Return where a quote starts once it has the lines that open its block or statement, if those are near."""
    depth = rows[start].depth
    room = min(CONTEXT_ROWS + 1, PADDED_ROWS - (end - start))
    if not _starts_statement(rows, start):
        room = min(CONTEXT_ROWS + 1, MAX_ROWS - 1 - (end - start))
    for above in range(start - 1, max(start - room, 0) - 1, -1):
        if rows[above].is_changed or rows[above].is_gap:
            break
        text = rows[above].text.lstrip()
        is_header = any(map(str.isalpha, text)) and not text.startswith(")")
        if is_header and rows[above].depth < depth:
            return above
    return start
