"""The few lines of a change that a lesson quotes: its diff around the line that carries the fix."""

import re
import textwrap
from collections import Counter
from difflib import SequenceMatcher
from typing import NamedTuple

from gitevolve.classify.words import stem
from gitevolve.core.text import ELLIPSIS, printable
from gitevolve.learn.distil import phrases
from gitevolve.learn.distil.excerpts import Excerpt, fold_line, is_prose
from gitevolve.learn.distil.places import list_symbols
from gitevolve.memory.redact import redact
from gitevolve.syntax.comments import is_comment
from gitevolve.syntax.definitions import measure_depth
from gitevolve.syntax.languages import FREE, syntax_of

MAX_ROWS = 12
# Context is added up to this many rows, and this many on each side.
PADDED_ROWS = 8
CONTEXT_ROWS = 2
# How far a quote reaches above its key line, before it has run out of lines below.
LEAD_ROWS = 5
WIDTH = 140
SHOWN_AROUND_DIFFERENCE = 40
TAB_WIDTH = 4
MAX_CUES = 24
# Of a change in more places than this, lines that share no word with the lesson are too likely to be beside the point.
MAX_STRETCHES = 5
CONTEXT = " "
# The text of a row that stands for lines left out.
GAP = ""

OPENERS = ("{", "(", "[", ":", "=>", "=", "&&", "||")
BRANCH = re.compile(r"\b(?:if|elif|unless|while|except|catch|finally|defer)\b|&&|\|\||\?\?")
# Lines that follow from a fix more often than they make it: signatures, declarations, lone arguments and logging.
MINOR = re.compile(
    r"\s*+(?:(?:export |async |static |pub )*+(?:def|func|function|fn|class) |@|f?[\"'`]"
    r"|[\w.*&]++,?$|\w++\??: [\w\[\]<>|. ]++,?$"
    r"|(?:\w++ \**+)++\w++(?:\[\w*+\])?;|(?:log(?:ger)?\.|console\.|debug\b|VLOG_|print))"
)
C_SIGNATURE = re.compile(r"\w[\w *]*+(?:\(|$)")
NAME = re.compile(r"\w+")
NAME_PART = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}(?![a-z])")
CODE_NAME = re.compile(r"\b(?:\w+_\w+|[A-Za-z][a-z]+[A-Z]\w+)")


class Row(NamedTuple):
    """One line of a diff."""

    sign: str
    text: str
    excerpt: Excerpt


class Quote(NamedTuple):
    lines: list[str]
    # The edit that holds its key line.
    excerpt: Excerpt | None


def choose_quote(excerpts: list[Excerpt], title: str, prose: str = "") -> Quote:
    """Return the stretch of these edits that best fits a lesson's words, without comments and blank lines."""
    stretches = [rows for rows in _list_stretches(excerpts) if _find_changed(rows)]
    if not stretches:
        return Quote([], None)
    rows = stretches[0]
    key, *others = _find_changed(rows)
    cues = {}
    if len(stretches) > 1 or (others and others[-1] - key >= MAX_ROWS):
        cues = _list_cues(title, prose)
        rows, key = _find_key_row(stretches, cues)
    shown = _cut_around(rows, key)
    whole = _join_function(stretches, rows[key].excerpt) if len(stretches) > 1 and len(shown) <= PADDED_ROWS else []
    if _count_changed(shown) < _count_changed(whole) and len(whole) <= MAX_ROWS:
        shown = whole
    lines = _format_rows(shown)
    if len(stretches) > MAX_STRETCHES and cues and not _score_cues("\n".join(lines).lower(), cues):
        return Quote([], None)
    return Quote(lines, rows[key].excerpt)


def _list_stretches(excerpts: list[Excerpt]) -> list[list[Row]]:
    """Return the rows of each run of edits that touch, with the context around and between them."""
    stretches: list[list[Row]] = []
    previous = None
    for excerpt in excerpts:
        if not previous or not _touches(previous, excerpt):
            stretches.append([])
        unseen = len(excerpt.edit.before)
        if previous and stretches[-1]:
            unseen = excerpt.edit.new_line - _find_context_end(previous)
        before = excerpt.edit.before[len(excerpt.edit.before) - unseen :]
        stretches[-1] += _make_context(before, excerpt, excerpt.site.start - unseen)
        stretches[-1] += _make_changed_rows(excerpt)
        is_read_whole = len(excerpt.added_roles) == len(excerpt.edit.added)
        if is_read_whole:
            stretches[-1] += _make_context(excerpt.edit.after, excerpt, excerpt.site.start + len(excerpt.edit.added))
        previous = excerpt if is_read_whole else None
    return stretches


def _touches(first: Excerpt, second: Excerpt) -> bool:
    """Tell whether the context of two edits holds all the lines between them."""
    gap = second.edit.new_line - _find_context_end(first)
    return first.file.path == second.file.path and 0 <= gap <= len(second.edit.before)


def _find_context_end(excerpt: Excerpt) -> int:
    edit = excerpt.edit
    return edit.new_line + len(edit.added) + len(edit.after)


def _make_context(lines: list[str], excerpt: Excerpt, start: int) -> list[Row]:
    rows = []
    for index, line in enumerate(lines, start):
        if not is_prose(line, excerpt.file.path) and not excerpt.site.outline.is_docstring(index):
            rows.append(Row(CONTEXT, line, excerpt))
    return rows


def _make_changed_rows(excerpt: Excerpt) -> list[Row]:
    """Return an edit's rows. Lines that it only indents anew are context, as in `git diff -w`."""
    removed = excerpt.removed
    added = excerpt.added
    old = [line.strip() for line in removed]
    new = [line.strip() for line in added]
    # Where indentation has meaning, it may be all of the fix.
    is_indentation_alone = old == new and syntax_of(excerpt.file.path).layout != FREE
    if is_indentation_alone or set(old).isdisjoint(new):
        return _make_rows("-", removed, excerpt) + _make_rows("+", added, excerpt)
    rows = []
    for tag, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if tag == "equal":
            rows += _make_rows(CONTEXT, added[new_start:new_end], excerpt)
        else:
            rows += _make_rows("-", removed[old_start:old_end], excerpt)
            rows += _make_rows("+", added[new_start:new_end], excerpt)
    return rows


def _make_rows(sign: str, lines: list[str], excerpt: Excerpt) -> list[Row]:
    return [Row(sign, line, excerpt) for line in lines]


def _find_changed(rows: list[Row]) -> list[int]:
    """Return the changed rows that say something. A bracket alone is often git's way of aligning two blocks."""
    changed = [index for index, row in enumerate(rows) if row.sign != CONTEXT]
    return [index for index in changed if NAME.search(rows[index].text)] or changed


def _list_cues(title: str, prose: str) -> dict[str, float]:
    """Return the words to look for in the code, in lower case, each with its weight."""
    cues: dict[str, float] = {}
    for name in CODE_NAME.findall(f"{title} {prose}"):
        cues[name.lower()] = 2
    for text, weight in ((title, 2), (prose, 0.7)):
        for part in NAME_PART.findall(text):
            word = part.lower()
            if word not in phrases.EMPTY and word not in phrases.CONDITIONS:
                cues.setdefault(stem(word), weight)
    return dict(list(cues.items())[:MAX_CUES])


def _find_key_row(stretches: list[list[Row]], cues: dict[str, float]) -> tuple[list[Row], int]:
    """Return the stretch and the index of the row that most likely carries the fix."""
    texts = ["\n".join(row.text for row in rows if row.sign != CONTEXT).lower() for rows in stretches]
    # A word that is all over the change tells little.
    all_text = "\n".join(texts)
    cues = {cue: weight / all_text.count(cue) ** 0.3 for cue, weight in cues.items() if cue in all_text}
    repeats = Counter(fold_line(row.text) for rows in stretches for row in rows if row.sign != CONTEXT)

    best_score = float("-inf")
    best = (stretches[0], 0)
    for rows, text in zip(stretches, texts, strict=True):
        stretch_score = _score_stretch(rows) + _score_cues(text, cues) / 2
        kept_names = _find_names(rows, "+") & _find_names(rows, "-")
        for index in _find_changed(rows):
            score = stretch_score + _score_row(rows[index], cues, kept_names)
            # It was moved, or the same edit was made in many places.
            if repeats[fold_line(rows[index].text)] > 1:
                score -= 1.5
            if score > best_score:
                best_score = score
                best = (rows, index)
    return best


def _find_names(rows: list[Row], sign: str) -> set[str]:
    return set(NAME.findall("\n".join(row.text for row in rows if row.sign == sign)))


def _score_cues(text: str, cues: dict[str, float]) -> float:
    return sum(weight for cue, weight in cues.items() if cue in text)


def _score_stretch(rows: list[Row]) -> float:
    """Return how much a stretch looks like the heart of a fix, whatever its words."""
    signs = {row.sign for row in rows}
    score = min(len(_find_changed(rows)), 6) / 4
    if "+" in signs:
        score += 1
    if "+" in signs and "-" in signs:
        score += 0.5
    # A new helper says less than the place that now calls it.
    if "-" not in signs and any(row.sign == "+" and C_SIGNATURE.match(row.text) for row in rows):
        score -= 1.5
    # Authors explain the line that matters.
    if _adds_comment(rows[len(rows) // 2].excerpt):
        score += 1
    return score


def _adds_comment(excerpt: Excerpt) -> bool:
    return any(line[:1].isspace() and is_comment(line, excerpt.file.path) for line in excerpt.edit.added[:MAX_ROWS])


def _score_row(row: Row, cues: dict[str, float], kept_names: set[str]) -> float:
    """Return how much a row looks like the fix. `kept_names` are on both sides of its stretch, and count less."""
    score = _score_cues(row.text.lower(), cues)
    if score and kept_names:
        new_names = " ".join(name for name in NAME.findall(row.text) if name not in kept_names)
        score = (score + _score_cues(new_names.lower(), cues)) / 2
    if row.sign == "+":
        score += 0.7
    if BRANCH.search(row.text):
        score += 1.5
    elif MINOR.match(row.text) or C_SIGNATURE.match(row.text):
        score = score / 2 - 1.5
    return score


def _count_changed(rows: list[Row]) -> int:
    return sum(row.sign != CONTEXT for row in rows)


def _join_function(stretches: list[list[Row]], key: Excerpt) -> list[Row]:
    """Return the edits to the function that holds the key one, with a mark for each gap.

    A line that is moved, or set in one place and used in another, makes sense only with its other half.
    """
    place = list_symbols([key])
    joined: list[Row] = []
    for rows in stretches:
        first = _find_changed(rows)[0]
        excerpt = rows[first].excerpt
        if excerpt.file is key.file and len(joined) <= MAX_ROWS and list_symbols([excerpt]) == place:
            joined += [*_cut_around(rows, first), Row(CONTEXT, GAP, excerpt)]
    return joined[:-1]


def _cut_around(rows: list[Row], key: int) -> list[Row]:
    """Return the rows to quote around the key one, and a mark if they end in the middle of an edit."""
    changed = _find_changed(rows)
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
    if any(row.sign != CONTEXT and NAME.search(row.text) for row in rows[end : end + CONTEXT_ROWS]):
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
    return min(starts, key=lambda index: measure_depth(rows[index].text))


def _starts_statement(rows: list[Row], index: int) -> bool:
    text = rows[index].text.lstrip()
    if not (text[0].isalpha() or text[0] in "_*@#"):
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
        if rows[above].sign != CONTEXT:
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
