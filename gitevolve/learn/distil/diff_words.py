"""The words that a diff gives to a lesson: a comment written with the fix, and a tiny edit put as an instruction."""

import re

from gitevolve.learn.distil.excerpts import Excerpt, Role
from gitevolve.learn.distil.places import list_symbols
from gitevolve.memory.redact import redact
from gitevolve.syntax.comments import is_comment
from gitevolve.syntax.definitions import measure_depth

MAX_COMMENT_LINES = 8
MAX_STATEMENT_LINES = 3
MAX_STATEMENT_LENGTH = 110
COMMENT_MARKS = re.compile(r"^(?://++|/?\*++/?|#++|--|;++) *+(?:#\d++:? ?)?|\s*\*++/$")
BRACKETS = (("(", ")"), ("[", "]"), ("{", "}"))


def list_comments(excerpt: Excerpt) -> list[str]:
    """Return the comments that an edit adds whole, each on one line."""
    edit = excerpt.edit
    path = excerpt.file.path
    old_lines = {line.strip() for line in excerpt.file.removed}
    comments = []
    run: list[str] = []
    # A comment that goes on from one in the context is seen only in part.
    is_whole = not any(is_comment(line, path) for line in edit.before[-1:])
    for line, role in zip(edit.added, excerpt.added_roles, strict=False):
        if is_comment(line, path):
            run.append(line.strip())
            continue
        is_new = old_lines.isdisjoint(text for text in run if any(map(str.isalpha, text)))
        if 0 < len(run) <= MAX_COMMENT_LINES and role is Role.CODE and is_whole and is_new:
            texts = [COMMENT_MARKS.sub("", text) for text in run]
            comments.append(" ".join(texts).strip())
        run = []
        is_whole = True
    return comments


def describe_edit(excerpts: list[Excerpt], taken_back: bool = False) -> str:
    """Return a change of one short statement as an instruction: to make it, or to leave it unmade. Else ""."""
    if len(excerpts) != 1:
        return ""
    (excerpt,) = excerpts
    if not _is_statement(excerpt.removed, excerpt) or not _is_statement(excerpt.added, excerpt):
        return ""
    old = _join_lines(excerpt.removed)
    new = _join_lines(excerpt.added)
    if max(len(old), len(new)) > MAX_STATEMENT_LENGTH or old == new:
        return ""
    action = _describe_leaving(old, new) if taken_back else _describe_making(old, new)
    places = [*list_symbols(excerpts), excerpt.file.path]
    return f"In {places[0]}, {action}."


def _describe_making(old: str, new: str) -> str:
    if not old:
        return f"add `{new}`"
    if not new:
        return f"remove `{old}`"
    return f"use `{new}` instead of `{old}`"


def _describe_leaving(old: str, new: str) -> str:
    if not old:
        return f"leave out `{new}`"
    if not new:
        return f"keep `{old}`"
    return f"keep `{old}` rather than `{new}`"


def _is_statement(lines: list[str], excerpt: Excerpt) -> bool:
    """Tell whether one side of an edit is empty, or one whole statement that reads well on one line."""
    if not lines:
        return True
    text = " ".join(lines).strip()
    if len(lines) > MAX_STATEMENT_LINES or "`" in text or not text[0].isalpha():
        return False
    if any(text.count(opening) != text.count(closing) for opening, closing in BRACKETS):
        return False
    continues_a_line = any(line.endswith((",", "(", "[", "&&", "||", "\\")) for line in excerpt.edit.before[-1:])
    is_replacement = bool(excerpt.removed and excerpt.added)
    if continues_a_line or text.endswith((",", "&&", "||", "\\")) or (text.endswith(":") and not is_replacement):
        return False
    depths = [measure_depth(line) for line in lines]
    return all(depth > depths[0] for depth in depths[1:])


def _join_lines(lines: list[str]) -> str:
    text = redact("\n".join(lines))
    # Inside round and square brackets, a line break stands for nothing.
    text = re.sub(r"(?<=[(\[])\n\s*|,?\n\s*(?=[)\]])", "", text)
    return " ".join(text.split())
