"""Telling code from words in a lesson's text, where backticks mark the code and may also be part of it."""

import re
from typing import NamedTuple

# As in CommonMark, a run of backticks is closed by the next run of the same length.
CODE_SPAN = r"(?<!`)(`++)(.+?)(?<!`)\1(?!`)"
# The remedy of a very small change quotes code in single backticks, whatever the code holds.
REMEDIES = (
    r"(In [^`]+, use )`(.+?)`( instead of )`(.+)`(\.)",
    r"(In [^`]+, keep )`(.+?)`( rather than )`(.+)`(\.)",
    r"(In [^`]+, (?:add|remove|keep|leave out) )`(.+)`(\.)",
)
# An author's own sentence can begin like such a remedy, and go on as "`this` and `that`".
WORDS_BETWEEN_SPANS = r"\S` (?:[a-z]+ )+`\S|\w`[,.] [A-Za-z ]+ `\w"


class Span(NamedTuple):
    text: str
    is_code: bool = False


def split_code_spans(text: str) -> list[Span]:
    """Return a line as its runs of words and of code, without the backticks that only mark the code."""
    spans = _split_remedy(text) or _split_markdown(text)
    return [span for span in spans if span.text]


def fence_code(code: str) -> str:
    """Return code as a Markdown span, in more backticks than it holds in a row."""
    longest_run = max(map(len, re.findall("`+", code)), default=0)
    if not longest_run:
        return f"`{code}`"
    fence = "`" * (longest_run + 1)
    return f"{fence} {code} {fence}"


def _split_remedy(text: str) -> list[Span]:
    """Return the spans of a remedy that was worded from a diff, or none for any other text."""
    for pattern in REMEDIES:
        found = re.fullmatch(pattern, text)
        if not found:
            continue
        spans = [Span(part, is_code=position % 2 == 1) for position, part in enumerate(found.groups())]
        if not any(re.search(WORDS_BETWEEN_SPANS, span.text) for span in spans):
            return spans
    return []


def _split_markdown(text: str) -> list[Span]:
    spans = []
    position = 0
    for found in re.finditer(CODE_SPAN, text):
        code = found[2]
        if code.startswith(" ") and code.endswith(" ") and code.strip():
            code = code[1:-1]
        spans.append(Span(text[position : found.start()]))
        spans.append(Span(code, is_code=True))
        position = found.end()
    spans.append(Span(text[position:]))
    return spans
