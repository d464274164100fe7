"""Matching a rule's triggers on whole words."""

import re
import unicodedata
from collections.abc import Iterable

from gitevolve.memory.index.search import UNSPACED

# In a shorter word an ending makes another word: `go` is not in "goes".
MIN_PLURAL_LENGTH = 3


def words_of(text: str) -> list[str]:
    """Return a text's words. `c++` and `c#` are words, as is each character of a script without spaces."""
    text = text.casefold()
    if not text.isascii():
        text = re.sub(UNSPACED, lambda run: f" {' '.join(run[0])} ", unicodedata.normalize("NFKC", text))
    return re.findall(r"[^\W_]+(?:\+\+|#(?!\w))?", text)


class Words:
    """Some texts, ready to be asked for many triggers. A phrase never runs from one text into the next."""

    def __init__(self, texts: Iterable[str]) -> None:
        phrases = [" ".join(words_of(text)) for text in texts]
        self._text = f" {' | '.join(phrases)} "
        self._present = set(self._text.split())

    def has(self, trigger: list[str]) -> bool:
        """Return whether these words stand together, the last of them perhaps in the plural."""
        if not trigger:
            return False
        *first, last = trigger
        for form in _list_forms(last):
            if form not in self._present:
                continue
            if not first or f" {' '.join(first)} {form} " in self._text:
                return True
        return False


def _list_forms(word: str) -> list[str]:
    """Return a word and its possible plurals."""
    if len(word) < MIN_PLURAL_LENGTH:
        return [word]
    if word.endswith(("s", "x", "ch", "sh")):
        return [word, f"{word}es"]
    if word.endswith("y"):
        return [word, f"{word}s", f"{word[:-1]}ies"]
    return [word, f"{word}s"]
