"""Words of a message. Sets of words stand in for regular expressions, which a hook has no time to compile."""

import re
from functools import cache, lru_cache

from gitevolve.core.text import word_set as word_set
from gitevolve.git.messages import parse_message

WORD = r"\w+"
MAX_AREA_WORDS = 3
MAX_BODY_LENGTH = 600


def phrase_set(text: str) -> frozenset[str]:
    """Phrases of up to three words, parted by commas."""
    return frozenset(map(str.strip, text.split(",")))


def words(text: str) -> list[str]:
    """In lower case, without apostrophes: "Don't" gives "dont"."""
    return re.findall(WORD, text.lower().replace("'", "").replace("\u2019", ""))


@lru_cache(maxsize=16384)
def stem(word: str) -> str:
    """Crude, but enough for "fixes", "fixed" and "fixing" to meet."""
    if word.isdigit():
        return "0"
    for ending in ("ing", "ed", "es", "s", "e"):
        if word.endswith(ending) and len(word) - len(ending) > 2 and not word.endswith("ss"):
            return word.removesuffix(ending)
    return word


class Wording:
    """The words of a message: of its subject, and of the start of its body."""

    def __init__(self, message: str) -> None:
        parsed = parse_message(message)
        area, summary = _subject_parts(parsed.subject[:MAX_BODY_LENGTH])
        unquoted = [line for line in parsed.body[:MAX_BODY_LENGTH].split("\n") if not line.startswith(">")]
        self.area = words(area)
        self.summary = words(summary)
        self.body = words("\n".join(unquoted))
        self.verb = self.summary[0] if self.summary else ""
        # The gap keeps a phrase from running out of the subject into the body.
        self.words = [*self.area, *self.summary, *[""] * 4, *self.body]
        self._present = set(self.words)

    def find(self, phrases: frozenset[str], subject_only: bool = False) -> str:
        """The first of the phrases that is said and not denied, or nothing."""
        said = self.summary if subject_only else self.words
        if openers := self._present & _first_words(phrases):
            for start in (number for number, word in enumerate(said) if word in openers):
                for length in (3, 2, 1):
                    if (phrase := " ".join(said[start : start + length])) in phrases and not _denied(said, start):
                        return phrase
        return ""

    def near(self, first: frozenset[str], second: frozenset[str], reach: int) -> str:
        """The words from one of `first` to one of `second` at most `reach` words on, or nothing."""
        if self._present.isdisjoint(first) or self._present.isdisjoint(second):
            return ""
        for start, word in enumerate(self.words):
            if word in first and not _denied(self.words, start):
                for end in range(start + 1, min(start + reach + 1, len(self.words))):
                    if self.words[end] in second:
                        return f"{word} {self.words[end]}" if end == start + 1 else f"{word} ... {self.words[end]}"
        return ""


def _denied(said: list[str], position: int) -> bool:
    return position > 0 and said[position - 1] in ("no", "without")


@cache
def _first_words(phrases: frozenset[str]) -> frozenset[str]:
    return frozenset(phrase.partition(" ")[0] for phrase in phrases)


def _subject_parts(subject: str) -> tuple[str, str]:
    """The area that leads a subject, as in "http2: close the stream" or "[http2] Close the stream", and the rest."""
    area, _, summary = subject.partition("]" if subject.startswith("[") else ": ")
    if not summary.strip() or len(area.split()) > MAX_AREA_WORDS:
        return "", subject
    return area, summary
