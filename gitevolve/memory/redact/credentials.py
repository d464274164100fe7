"""Secrets that show by their own shape: private keys, the tokens of known services, and long random text."""

import re
from collections.abc import Iterator

from gitevolve.memory.redact.literals import Span, looks_generated, looks_random
from gitevolve.memory.redact.vendors import AMBIGUOUS_PREFIXES, SHAPES, UNMISTAKABLE_PREFIXES

SHORTEST_TOKEN = 16
SHORTEST_SHAPE = 20

KEY_FENCE = r"[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
WHOLE_KEY = rf"(?:(?!-----).)*+-----END {KEY_FENCE}"
KEY_CUT_SHORT = r"(?:(?:[\s\"',]|\\n?)*+[A-Za-z0-9+/=]{16,}+)*+"
PRIVATE_KEY = rf"(?s)-----BEGIN {KEY_FENCE}(?:{WHOLE_KEY}|{KEY_CUT_SHORT})"

TOKEN_START = rf"(?<![\w-])(?=[\w.~+/-]{{{SHORTEST_TOKEN}}})"
# A dot or a slash belongs to the token only if much follows: a file's extension or the next sentence does not.
TOKEN = r"[\w-]++(?:[.~+/=]++(?=[\w+/-]{6}|\w{1,5}\.\w{6})[\w-]++)*+=*+"
# An unbroken stretch, or a UUID.
TOKEN_CORE = r"[A-Za-z\d]{20,}+|[\da-f]{8}(?:-[\da-f]{4}){3}"
# How far from its prefix a token's generated part is looked for.
CORE_REACH = 64
LONG_RUN = r"[A-Za-z0-9_+/-]{24,}+={0,2}"
CHECKSUM_PREFIXES = ("sha1-", "sha256-", "sha384-", "sha512-")


def find_private_keys(text: str) -> Iterator[Span]:
    """Yield each private key in PEM form, whole or cut short."""
    if "PRIVATE KEY" in text:
        for found in re.finditer(PRIVATE_KEY, text):
            yield found.span()


def find_tokens(text: str) -> Iterator[Span]:
    """Yield the tokens of known services, and runs of random text."""
    # No token has a space in it, so the few long words tell whether the whole text is worth searching.
    long_words = "\n".join([word for word in text.split() if len(word) >= SHORTEST_TOKEN])
    if long_words and any(_search_for_tokens(long_words)):
        yield from _search_for_tokens(text)


def _search_for_tokens(text: str) -> Iterator[Span]:
    yield from _find_prefixed_tokens(text)
    if _may_have_a_shape(text):
        any_shape = "|".join(SHAPES.values())
        for found in re.finditer(rf"(?<![\w-])(?:{any_shape})", text):
            yield found.span()
    for found in re.finditer(LONG_RUN, text):
        if not _is_checksum(found) and looks_random(found[0]):
            yield found.span()


def _is_checksum(run: re.Match[str]) -> bool:
    """Tell whether the run is a hash from a lock file, which is random and public."""
    return run[0].startswith(CHECKSUM_PREFIXES) or run.string.endswith(" h1:", 0, run.start())


def _may_have_a_shape(text: str) -> bool:
    """Tell whether a word is more than a long name or path, which is not worth compiling the shapes for."""
    long_words = " ".join([word for word in text.split() if len(word) >= SHORTEST_SHAPE])
    return bool(re.search(r"\d|[A-Z]{4}|eyJ", long_words))


def _find_prefixed_tokens(text: str) -> Iterator[Span]:
    read_until = 0
    for found in re.finditer(TOKEN_START, text):
        start = found.start()
        if start < read_until or not _begins_a_token(text[start : start + CORE_REACH]):
            continue
        token = re.compile(TOKEN).match(text, start)
        if token:
            read_until = token.end()
            yield token.span()


def _begins_a_token(head: str) -> bool:
    if head.startswith(UNMISTAKABLE_PREFIXES):
        return True
    if not head.startswith(AMBIGUOUS_PREFIXES):
        return False
    word = re.split(r"[^\w.-]", head.removeprefix("1//"))[0]
    return any(_is_token_core(core) for core in re.findall(TOKEN_CORE, word))


def _is_token_core(core: str) -> bool:
    is_too_long_for_a_word = len(core) >= 24 and (core.islower() or core.isupper())
    return is_too_long_for_a_word or looks_generated(core)
