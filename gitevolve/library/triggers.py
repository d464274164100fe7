"""Matching a rule's triggers on whole words."""

import re
import unicodedata
from collections.abc import Iterable

from gitevolve.memory.index.search import UNSPACED

# In a shorter word an ending makes another word: `go` is not in "goes".
MIN_PLURAL_LENGTH = 3


def words_of(text: str) -> list[str]:
    """`c++` and `c#` are words of their own. In a script without spaces, each character is one."""
    text = text.casefold()
    if not text.isascii():
        text = re.sub(UNSPACED, lambda run: f" {' '.join(run[0])} ", unicodedata.normalize("NFKC", text))
    return re.findall(r"[^\W_]+(?:\+\+|#(?!\w))?", text)


class Words:
    """Some texts, ready to be asked for many triggers. A phrase never runs from one text into the next."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._text = f" {' | '.join(' '.join(words_of(text)) for text in texts)} "
        self._present = set(self._text.split())

    def has(self, trigger: list[str]) -> bool:
        """Whether these words stand together, the last of them perhaps in the plural."""
        if not trigger:
            return False
        *first, last = trigger
        return any(
            form in self._present and (not first or f" {' '.join(first)} {form} " in self._text)
            for form in _forms(last)
        )


def _forms(word: str) -> tuple[str, ...]:
    if len(word) < MIN_PLURAL_LENGTH:
        return (word,)
    if word.endswith(("s", "x", "ch", "sh")):
        return word, f"{word}es"
    return word, f"{word}s", f"{word.removesuffix('y')}ies" if word.endswith("y") else word
