"""Finding, in one change, the lines where one name or idiom gave way to another."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from gitevolve.git.change import Change, Edit
from gitevolve.syntax.comments import is_comment
from gitevolve.syntax.tokens import KEYWORDS, Token, find_qualifiers, read_phrases

# In an edit with more pairs of lines than this, only lines that stand opposite each other are compared.
MAX_PAIRS = 100
MAX_LINE_LENGTH = 300
MAX_FORM_LENGTH = 80


class Swap(NamedTuple):
    """`yaml.load(` to `yaml.safe_load(` is the owner `yaml.`, with `load(` and `safe_load(`."""

    owner: str
    old: str
    new: str
    path: str


def swaps_in(change: Change) -> list[Swap]:
    """One for each line."""
    return [swap for file in change.files for edit in file.edits for swap in _in_edit(edit, file.path)]


def _in_edit(edit: Edit, path: str) -> Iterator[Swap]:
    small = len(edit.removed) * len(edit.added) <= MAX_PAIRS
    if not (edit.removed and edit.added and (small or len(edit.removed) == len(edit.added))):
        return
    removed, added = [_tokens(line, path) for line in edit.removed], [_tokens(line, path) for line in edit.added]
    before, after = {token for line in removed for token in line}, {token for line in added for token in line}
    for number, old in enumerate(removed):
        for new in added if small else [added[number]]:
            # A name that is only wrapped, moved or used twice has not been replaced.
            if (pair := _difference(old, new)) and pair[0] not in after and pair[1] not in before:
                if swap := _as_swap(*pair, path):
                    yield swap
                break


def _tokens(line: str, path: str) -> list[Token]:
    if len(line) > MAX_LINE_LENGTH or is_comment(line, path):
        return []
    return read_phrases(line)


def _difference(old: list[Token], new: list[Token]) -> tuple[Token, Token] | None:
    """Where two versions of a line first part. A call may change its other arguments too; nothing else may."""
    at = next((n for n, (one, other) in enumerate(zip(old, new, strict=False)) if one != other), None)
    if at is None or old[at].kind != new[at].kind or old[at].kind not in ("name", "idiom"):
        return None
    old_rest, new_rest = old[at + 1 :], new[at + 1 :]
    calls = [token.text.endswith("(") for token in (old[at], new[at])]
    if all(calls):
        arguments = {token for token in old_rest if token.kind != "other"}
        alike = not arguments or not arguments.isdisjoint(new_rest)
    else:
        alike = old_rest == new_rest and not any(calls)
    return (old[at], new[at]) if alike else None


def _as_swap(old: Token, new: Token, path: str) -> Swap | None:
    if max(len(old.text), len(new.text)) > MAX_FORM_LENGTH or KEYWORDS & {old.text, new.text}:
        return None
    if old.kind == "idiom":
        same_subject = set(re.findall(r"\w+", old.text)) & set(re.findall(r"\w+", new.text))
        return Swap("", old.text, new.text, path) if same_subject else None
    parts = zip(find_qualifiers(old.text), find_qualifiers(new.text), strict=False)
    owner = "".join(part for part, _ in takewhile(lambda pair: pair[0] == pair[1], parts))
    # One variable for another is a slip of that place, and teaches nothing about the next.
    if not (old.text.endswith("(") or owner or (old.text.isupper() and new.text.isupper())):
        return None
    return Swap(owner, old.text.removeprefix(owner), new.text.removeprefix(owner), path)
