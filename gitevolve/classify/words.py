"""Words of a message. Sets of words stand in for regular expressions, which a hook has no time to compile."""

import re


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def words(text: str) -> list[str]:
    """In lower case, without apostrophes: "Don't" gives "dont"."""
    return re.findall(r"\w+", text.lower().replace("'", "").replace("\u2019", ""))
