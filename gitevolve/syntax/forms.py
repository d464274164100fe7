"""Forms: the names and idioms that code is written with, such as `yaml.load(`, `.innerHTML` or `shell=True`."""

import re
from typing import NamedTuple

from gitevolve.syntax.comments import is_comment
from gitevolve.syntax.tokens import KEYWORDS, Token, find_qualifiers, read_phrases

MAX_LINE_LENGTH = 300
MAX_FORM_LENGTH = 80
# One or more variables, each with its dot: `node.parent.`.
VARIABLES = r"(?:[a-z_]\w*\.)+"
CAMEL_CASE = r"[a-z]+[A-Z]"


class Difference(NamedTuple):
    """The tokens at which two versions of a line part."""

    old: Token
    new: Token


class FormPair(NamedTuple):
    """`yaml.load(` to `yaml.safe_load(` is the owner `yaml.`, with `load(` and `safe_load(`."""

    owner: str
    old: str
    new: str


def is_call(form: str) -> bool:
    return form.endswith("(")


def find_bare_name(form: str) -> str:
    """Return a form's name without its owner or bracket: `load` for `yaml.load(`."""
    names: list[str] = re.findall(r"\w+", form)
    return names[-1]


def read_code_tokens(line: str, path: str) -> list[Token]:
    """Return a line's tokens. A comment has none, and nor has a line too long to be written by hand."""
    if len(line) > MAX_LINE_LENGTH or is_comment(line, path):
        return []
    return read_phrases(line)


def find_changed_form(old_line: list[Token], new_line: list[Token]) -> Difference | None:
    """Return the one name or idiom in which two versions of a line differ, if that is how they differ."""
    position = _find_first_difference(old_line, new_line)
    if position is None:
        return None
    old = old_line[position]
    new = new_line[position]
    if old.kind != new.kind or old.kind not in ("name", "idiom"):
        return None
    if is_call(old.text) != is_call(new.text):
        return None

    old_rest = old_line[position + 1 :]
    new_rest = new_line[position + 1 :]
    # A call may change its other arguments too; nothing else may.
    if is_call(old.text):
        is_rest_alike = _keeps_an_argument(old_rest, new_rest)
    else:
        is_rest_alike = old_rest == new_rest
    if not is_rest_alike:
        return None
    return Difference(old, new)


def find_general_pair(difference: Difference) -> FormPair | None:
    """Return a difference as a pair of forms, or None if it could say nothing about any other line."""
    old = difference.old.text
    new = difference.new.text
    if len(old) > MAX_FORM_LENGTH or len(new) > MAX_FORM_LENGTH:
        return None
    if old in KEYWORDS or new in KEYWORDS:
        return None

    if difference.old.kind == "idiom":
        if not _share_a_word(old, new):
            return None
        return FormPair("", old, new)

    owner = _find_common_owner(old, new)
    are_constants = old.isupper() and new.isupper()
    # One variable for another is a slip of that line, and teaches nothing about the next.
    if not (is_call(old) or owner or are_constants):
        return None
    return FormPair(owner, old.removeprefix(owner), new.removeprefix(owner))


def list_shorter_owners(owner: str) -> list[str]:
    """Return an owner and each of its endings: `a.b.` gives itself, `b.` and `.`."""
    parts = find_qualifiers(owner) or [""]
    owners = ["".join(parts[start:]) for start in range(len(parts))]
    separator = re.sub(r"^\w*", "", parts[-1])
    return [*owners, separator]


def drop_variable_owner(owner: str, member: str) -> str:
    """Return only the dot if a member is one thing whatever its variable is called, and otherwise the owner.

    `.innerHTML` is such a member, as `.load(` is not. Go's `pkg.ReadAll(` keeps its owner.
    """
    if re.fullmatch(VARIABLES, owner) and re.match(CAMEL_CASE, member):
        return "."
    return owner


def _find_first_difference(old_line: list[Token], new_line: list[Token]) -> int | None:
    for position, (old, new) in enumerate(zip(old_line, new_line, strict=False)):
        if old != new:
            return position
    return None


def _keeps_an_argument(old_rest: list[Token], new_rest: list[Token]) -> bool:
    """Return whether a call had no arguments, or still has one of them."""
    arguments = {token for token in old_rest if token.kind != "other"}
    return not arguments or not arguments.isdisjoint(new_rest)


def _share_a_word(old: str, new: str) -> bool:
    old_words = set(re.findall(r"\w+", old))
    return not old_words.isdisjoint(re.findall(r"\w+", new))


def _find_common_owner(old: str, new: str) -> str:
    owner = ""
    for old_part, new_part in zip(find_qualifiers(old), find_qualifiers(new), strict=False):
        if old_part != new_part:
            break
        owner += old_part
    return owner
