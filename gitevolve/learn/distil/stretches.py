"""Edits as the rows of a diff, without comments and blank lines. Edits that touch make one stretch."""

import re
from difflib import SequenceMatcher
from typing import NamedTuple

from gitevolve.learn.distil.excerpts import Excerpt, is_prose
from gitevolve.syntax.definitions import measure_depth
from gitevolve.syntax.languages import FREE, syntax_of

CONTEXT = " "
OPENERS = ("{", "(", "[", ":", "=>", "=", "&&", "||", "else")
NAME = re.compile(r"\w+")


class Row(NamedTuple):
    """One line of a diff."""

    sign: str
    text: str
    excerpt: Excerpt

    @property
    def is_changed(self) -> bool:
        return self.sign != CONTEXT

    @property
    def is_gap(self) -> bool:
        return not self.text

    @property
    def has_word(self) -> bool:
        return bool(NAME.search(self.text))

    @property
    def depth(self) -> int:
        return measure_depth(self.text)

    @property
    def indent(self) -> int:
        return len(self.text) - len(self.text.lstrip())

    @property
    def opens_block(self) -> bool:
        """Whether it makes no sense without the row below it."""
        text = self.text.strip()
        has_open_bracket = text.count("(") > text.count(")")
        return has_open_bracket or text.endswith(OPENERS) or text.startswith(("if ", "@"))

    def make_gap(self) -> "Row":
        """Return a row that stands for lines left out near this one."""
        return Row(CONTEXT, "", self.excerpt)


def list_stretches(excerpts: list[Excerpt]) -> list[list[Row]]:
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


def find_changed(rows: list[Row]) -> list[int]:
    """Return the changed rows that say something. A bracket alone is often git's way of aligning two blocks."""
    changed = [index for index, row in enumerate(rows) if row.is_changed]
    return [index for index in changed if rows[index].has_word] or changed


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
