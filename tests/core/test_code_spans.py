"""Backticks that mark code, and backticks that are part of it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitevolve.core.code_spans import Span, fence_code, split_code_spans


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("Call `open` before `read`.", ["open", "read"]),
        ("A lone ` stays, as does `` here", []),
        ("Write ``a`b`` or `` `c` ``", ["a`b", "`c`"]),
        ("In load, use `get({ prefix })` instead of `get(`${prefix}*`)`.", ["get({ prefix })", "get(`${prefix}*`)"]),
        ("In load, keep ``a`` rather than `: ```.", ["`a`", ": ``"]),
        ("In load, add `log(`a`, `b`)`.", ["log(`a`, `b`)"]),
        ("In this case, add `one` and `two`.", ["one", "two"]),
    ],
)
def test_code_is_found_whole(text, code):
    assert [span.text for span in split_code_spans(text) if span.is_code] == code


@given(st.text("a` ", min_size=1).map(str.strip).filter(bool))
def test_fenced_code_reads_back_as_it_was(code):
    assert split_code_spans(f"See {fence_code(code)}.") == [Span("See "), Span(code, True), Span(".")]
