"""Words of a message. Sets of words stand in for regular expressions, which a hook has no time to compile."""

import re
from collections.abc import Collection
from functools import cache, lru_cache

from gitevolve.core.text import word_set as word_set
from gitevolve.git.messages import parse_message

WORD = r"\w+"
MAX_AREA_WORDS = 3
MAX_BODY_LENGTH = 600
# In words, the longest first.
PHRASE_LENGTHS = (3, 2, 1)
# Keeps a phrase from running out of the subject into the body.
GAP = ["", "", "", ""]


def phrase_set(text: str) -> frozenset[str]:
    """Return the phrases in a text that parts them by commas. Each has up to three words."""
    return frozenset(map(str.strip, text.split(",")))


def words(text: str) -> list[str]:
    """Return the words of a text in lower case, without apostrophes: "Don't" gives "dont"."""
    return re.findall(WORD, text.lower().replace("'", "").replace("\u2019", ""))


@lru_cache(maxsize=16384)
def stem(word: str) -> str:
    """Return a word without its ending. Crude, but enough for "fixes", "fixed" and "fixing" to meet."""
    if word.isdigit():
        return "0"
    for ending in ("ing", "ed", "es", "s", "e"):
        if word.endswith(ending) and len(word) - len(ending) > 2 and not word.endswith("ss"):
            return word.removesuffix(ending)
    return word


class MessageWords:
    """The words of a message: of its subject, and of the start of its body."""

    def __init__(self, message: str) -> None:
        parsed = parse_message(message)
        area, summary = _split_subject(parsed.subject[:MAX_BODY_LENGTH])
        body_lines = parsed.body[:MAX_BODY_LENGTH].split("\n")
        unquoted = [line for line in body_lines if not line.startswith(">")]
        self.area = words(area)
        self.summary = words(summary)
        self.body = words("\n".join(unquoted))
        self.verb = self.summary[0] if self.summary else ""
        self.words = self.area + self.summary + GAP + self.body
        self._present = set(self.words)

    def find(self, phrases: frozenset[str], subject_only: bool = False) -> str:
        """Return the first of the phrases that is said and not denied, or nothing."""
        openers = self._present & _list_first_words(phrases)
        if not openers:
            return ""
        said = self.summary if subject_only else self.words
        for start, word in enumerate(said):
            if word not in openers or _is_denied(said, start):
                continue
            for length in PHRASE_LENGTHS:
                phrase = " ".join(said[start : start + length])
                if phrase in phrases:
                    return phrase
        return ""

    def find_pair(self, first: frozenset[str], second: frozenset[str], reach: int) -> str:
        """Return the words from one of `first` to one of `second` at most `reach` words on, or nothing."""
        if self._present.isdisjoint(first) or self._present.isdisjoint(second):
            return ""
        for position, word in enumerate(self.words):
            if word not in first or _is_denied(self.words, position):
                continue
            following = self.words[position + 1 : position + 1 + reach]
            for words_between, partner in enumerate(following):
                if partner in second:
                    gap = " ... " if words_between else " "
                    return word + gap + partner
        return ""

    def find_verb(self, verbs: Collection[str]) -> str:
        """Return the subject's first word if it is one of these, or nothing."""
        return self.verb if self.verb in verbs else ""


def _is_denied(said: list[str], position: int) -> bool:
    return position > 0 and said[position - 1] in ("no", "without")


@cache
def _list_first_words(phrases: frozenset[str]) -> frozenset[str]:
    return frozenset(phrase.partition(" ")[0] for phrase in phrases)


def _split_subject(subject: str) -> tuple[str, str]:
    """Return the area that leads a subject, as in "http2: close the stream" or "[http2] Close it", and the rest."""
    separator = "]" if subject.startswith("[") else ": "
    area, _, summary = subject.partition(separator)
    if not summary.strip() or len(area.split()) > MAX_AREA_WORDS:
        return "", subject
    return area, summary
