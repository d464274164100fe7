"""What `why` keeps from one question for the next: it saves reading diffs, and changes no answer."""

from difflib import SequenceMatcher

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitevolve.memory.index.database import blank_index
from gitevolve.recall.why import file_walk, tracing
from gitevolve.recall.why.answers import explain_lines
from gitevolve.recall.why.file_history import DiffReader, Hunk
from gitevolve.recall.why.line_sources import find_cuts, follow_lines
from gitevolve.recall.why.spans import list_spans, may_cut, split_lines
from gitevolve.recall.why.targets import find_target

START = "first = open_stream(name)\nlock_twice(first)\nsecond = read_header(first)\nthird = decode(second, limit)\n"
CUT = START.replace("lock_twice(first)\n", "")
FIXED = CUT.replace("limit)", "limit + 1)")
LAST = "import streams\n" + FIXED


@pytest.fixture
def busy(repo, monkeypatch):
    monkeypatch.setattr(file_walk, "MIN_KEPT_COMMITS", 1)
    monkeypatch.chdir(repo.path)
    repo.start = repo.commit("feat: add the reader", {"app.py": START})
    repo.cut = repo.commit("fix: do not lock twice", {"app.py": CUT})
    repo.fix = repo.commit("fix: decode the last byte", {"app.py": FIXED})
    repo.commit("feat: import streams", {"app.py": LAST})
    return repo


@pytest.fixture
def diffs_read(monkeypatch):
    commits = []
    read = DiffReader.read_file_patches

    def read_and_note(reader, path, comparisons):
        commits.extend(comparison.commit for comparison in comparisons if comparison.commit)
        return read(reader, path, comparisons)

    monkeypatch.setattr(DiffReader, "read_file_patches", read_and_note)
    return commits


def reasons(box, index, typed):
    repo = box.open()
    answer = explain_lines(repo, index, find_target(repo, typed, repo.path_in_repo))
    return [(reason.commit, reason.describe_lines()) for reason in answer.reasons]


def test_a_later_question_reads_only_the_diffs_that_bear_on_it(busy, diffs_read):
    index = blank_index()
    assert reasons(busy, index, "app.py:2") == []
    diffs_read.clear()
    assert reasons(busy, index, "app.py:4") == [(busy.fix, "changed 4")]
    assert set(diffs_read) == {busy.fix, busy.start}
    assert reasons(busy, index, "app.py:2-3") == [(busy.cut, "took out code below 2")]


def test_a_kept_listing_is_carried_on_and_ends_with_a_new_commit(busy, monkeypatch):
    monkeypatch.setattr(file_walk, "SMALLEST_BATCH", 1)
    index = blank_index()
    assert reasons(busy, index, "app.py:1") == []
    assert reasons(busy, index, "app.py:4") == [(busy.fix, "changed 4")]
    later = busy.commit("fix: decode two more bytes", {"app.py": LAST.replace("+ 1", "+ 3")})
    assert reasons(busy, index, "app.py:4") == [(later, "changed 4"), (busy.fix, "changed 4")]


def test_a_kept_trace_serves_until_the_file_changes(busy, diffs_read, monkeypatch):
    monkeypatch.setattr(tracing, "MANY_LINES", 2)
    index = blank_index()
    first = reasons(busy, index, "app.py")
    busy.commit("Add a note", {"README.md": "Hello\n"})
    diffs_read.clear()
    assert reasons(busy, index, "app.py") == first == [(busy.fix, "changed 4"), (busy.cut, "took out code below 2")]
    assert not diffs_read

    (busy.path / "app.py").write_text("import os\n" + LAST)
    assert reasons(busy, index, "app.py")[0] == (busy.fix, "changed 5")
    later = busy.commit("fix: read the whole header", {"app.py": LAST.replace("header(first", "header(first, 8")})
    assert reasons(busy, index, "app.py")[0] == (later, "changed 3")
    assert "decode" not in "".join(map(str, index.column("SELECT value FROM meta")))


def test_an_index_that_cannot_be_written_gives_the_same_answer(busy):
    index = blank_index()
    index.execute("PRAGMA query_only = ON")
    assert reasons(busy, index, "app.py:4") == [(busy.fix, "changed 4")]


@given(st.lists(st.sampled_from("abcd")), st.lists(st.sampled_from("abcd")), st.sets(st.integers(1, 12)))
def test_spans_tell_what_the_hunks_would(old, new, asked):
    hunks = []
    for operation, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if operation != "equal":
            hunks.append(Hunk(old_start + 1, new_start + 1, old[old_start:old_end], new[new_start:new_end]))
    lines = {line: {line} for line in asked if line <= len(new)}
    untouched, written = split_lines(list_spans(hunks), lines)
    sources = follow_lines("file", hunks, lines.keys() - written.keys()).sources
    assert untouched == {source.lines[0]: {line} for line, source in sources.items()}
    assert may_cut(list_spans(hunks), lines) or not find_cuts(hunks, lines)
