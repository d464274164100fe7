"""The title of a revert's lesson, which must not say the opposite of what happened."""

import re
from typing import NamedTuple

from gitevolve.learn.distil import phrases
from gitevolve.learn.distil.message import make_title

# Further on, a message speaks of other commits too.
OPENING_LENGTH = 240
QUOTED_SUBJECT = re.compile(r'(?i)\brevert\w*+(?:\([^()]*+\))?[:,]? "(.*)"[ :,-]*+(.*)')
# After `revert:`, only a type or a pull request's number of its own shows the words to be an earlier subject.
EARLIER_SUBJECT = re.compile(r"(?i)revert(?:\([^()]*+\))?!?: (?:[a-z]++(?:\([^()]*+\))?!?: |.*\(#\d++\).*\(#\d++\))")
IN_PART = re.compile(r"(?i)\bpart(?:ial(?:ly)?|ly) revert|\breverts? (?:a )?parts? of\b")


class RevertTitle(NamedTuple):
    text: str
    # What the revert's own subject says besides.
    remark: str


def word_revert(message: str, own_title: str, reverted_title: str, place: str) -> RevertTitle:
    """Return a revert's title. `reverted_title` is that of the commit that it takes back, or "" if none is known."""
    fate = "Partly reverted" if IN_PART.search(message[:OPENING_LENGTH]) else "Reverted"
    quoted = QUOTED_SUBJECT.search(f"revert {own_title}" if own_title.startswith('"') else own_title)
    tried = reverted_title
    remark = own_title
    if quoted:
        tried = tried or make_title(quoted[1])
        remark = quoted[2]
    elif EARLIER_SUBJECT.match(message):
        tried = tried or make_title(own_title)
        remark = ""

    tried = re.sub(r'^Revert "(.*)"$', r"the revert of \1", tried)
    says_revert = "revert" in remark.lower()
    if phrases.says_something(tried):
        title = f"{fate}: {tried}"
    elif says_revert and phrases.says_something(remark):
        return RevertTitle(remark, "")
    elif phrases.says_something(remark) and not quoted:
        # "revert: use v3" may name what was taken back, or what is now so.
        return RevertTitle(f'{fate} {place}, in a commit titled "{remark}"', "")
    else:
        title = f"{fate}: {place}"

    if not phrases.adds_to(tried, remark):
        return RevertTitle(title, "")
    if quoted or says_revert:
        return RevertTitle(title, remark)
    return RevertTitle(title, f'The revert is titled "{remark}".')
