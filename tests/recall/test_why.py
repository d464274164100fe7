"""`why`, on real histories."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitevolve.core.errors import EvolveError
from gitevolve.learn.catch_up import current_memory
from gitevolve.memory.index.database import blank_index
from gitevolve.recall.why import walk_cache
from gitevolve.recall.why.alignment import align_lines
from gitevolve.recall.why.answers import explain_lines
from gitevolve.recall.why.targets import find_target

START = """\
import struct


def read_header(stream, size):
    header = stream.read(size)
    return decode_header(header, strict=True)


def write_footer(stream, checksum):
    stream.write(struct.pack("<I", checksum))
    stream.flush()
"""
CHECK = "    if len(header) < size:\n        raise TruncatedUpload(stream.name, 'short header')\n"
FIXED = START.replace("    return decode", CHECK + "    return decode")
READER, WRITER = FIXED.removeprefix("import struct\n\n\n").split("\n\n\n")
FIX = "Fix crash on a truncated upload\n\nread_header raised struct.error because a short header was decoded."
TEST = "def test_short_header():\n    assert refuses(b'x')\n"


@pytest.fixture
def fixed(repo, monkeypatch):
    """Lines 6 and 7 of upload.py come from a fix."""
    repo.start = repo.commit("Add the upload reader", {"upload.py": START})
    repo.fix = repo.commit(FIX, {"upload.py": FIXED, "tests/test_upload.py": TEST})
    monkeypatch.chdir(repo.path)
    return repo


def ask(box, typed):
    repo = box.open()
    return explain_lines(repo, blank_index(), find_target(repo, typed, repo.path_in_repo))


def reasons(box, typed):
    return [reason.commit for reason in ask(box, typed).reasons]


def line_of(box, path, text):
    number = next(number for number, line in enumerate(box.read(path).split("\n"), 1) if text in line)
    return f"{path}:{number}"


def list_files(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def test_with_no_memory_it_answers_from_a_subfolder_and_writes_nothing(fixed):
    before = list_files(fixed.path)
    (line,) = fixed.json("why", "../upload.py:5-8", cwd="tests")
    (hit,) = fixed.json("recall", "--path", "../upload.py:7", cwd="tests")
    assert (line["commit"], line["title"]) == (fixed.fix, "Fix crash on a truncated upload")
    assert (line["path"], line["line"], line["lines"], line["learned"]) == ("upload.py", 6, [6, 7], False)
    assert line["tests"] == ["tests/test_upload.py::test_short_header"]
    assert hit["commit"] == fixed.fix
    assert list_files(fixed.path) == before


def test_learned_and_older_history_are_told_together_newest_first(fixed):
    message = f"Fix an empty header being refused\n\nFixes: {fixed.fix[:12]}"
    later = fixed.commit(message, {"upload.py": FIXED.replace("if len", "if header and len")})
    fixed.evolve("learn", "-n", "1")
    lines = fixed.json("why", "read_header")
    assert [(line["commit"], line["learned"]) for line in lines] == [(later, True), (fixed.fix, False)]
    text = fixed.evolve("why", "upload.py:6").stdout
    assert f"fixes {fixed.fix[:10]}" in text and "test_short_header" in text and "struct.error" in text


def test_a_line_that_no_fix_shaped_names_its_origin(fixed):
    answer = ask(fixed, "upload.py:5")
    assert answer.reasons == []
    assert fixed.start[:10] in answer.list_remarks()[1]


WRAPPED = FIXED.replace(
    "(stream.name, 'short header')", '(\n            stream.name,\n            "short header",\n        )'
)
IN_CLASS = "class Upload:\n" + "".join(f"    {line}\n" for line in READER.split("\n"))
DISGUISES = {
    "wrapped": {"upload.py": WRAPPED},
    "tabs and CRLF": {"upload.py": FIXED.replace("    ", "\t").replace("\n", "\r\n")},
    "renamed local": {"upload.py": FIXED.replace("stream", "source")},
    "reordered": {"upload.py": f"import struct\n\n\n{WRITER}\n\n{READER}\n"},
    "renamed file": {"upload.py": None, "net/up load:é.py": FIXED},
    "renamed and wrapped": {"upload.py": None, "net/reader.py": WRAPPED},
    "to a new file": {"upload.py": WRITER, "net/reader.py": IN_CLASS},
    "to an old file": {"upload.py": WRITER, "tests/test_upload.py": f"{TEST}\n\n{READER}\n"},
}


@pytest.mark.parametrize("is_committed", [True, False])
@pytest.mark.parametrize("disguise", DISGUISES)
def test_the_fix_is_found_through(fixed, disguise, is_committed):
    fixed.write(DISGUISES[disguise])
    if is_committed:
        fixed.commit("refactor: tidy the reader")
    path = list(DISGUISES[disguise])[-1]
    for text in ("if len(header)", "short header"):
        assert reasons(fixed, line_of(fixed, path, text)) == [fixed.fix]
    assert reasons(fixed, line_of(fixed, path, "return decode_header")) == []
    assert reasons(fixed, "read_header") == [fixed.fix]


def test_uncommitted_lines_shift_the_others_and_are_named(fixed):
    fixed.write({"upload.py": f"import os\nimport sys\n{FIXED}"})
    answer = ask(fixed, "upload.py")
    assert answer.uncommitted == {1, 2}
    assert answer.reasons[0].as_json()["lines"] == [8, 9]


def test_a_revert_and_the_fix_that_it_restored(fixed):
    fixed.commit("Simplify the reader", {"upload.py": START})
    fixed.git("revert", "--no-edit", "HEAD")
    assert reasons(fixed, "upload.py:6") == [fixed.head(), fixed.fix]


def test_a_fix_that_only_removed_swapped_or_indented_lines(fixed):
    flush = "    stream.flush()\n"
    cut = fixed.commit("fix: accept a short header", {"upload.py": START})
    assert reasons(fixed, "read_header") == [cut]
    swapped = START.replace(flush, "").replace("    stream.write", f"{flush}    stream.write")
    swap = fixed.commit("fix: flush before the footer is written", {"upload.py": swapped})
    assert reasons(fixed, "write_footer") == [swap]
    loop = "for row in rows:\n    total += row.price\n"
    fixed.commit("Add a sum", {"total.py": f"{loop}    report(total)\n"})
    dedent = fixed.commit("fix: report the total only once", {"total.py": f"{loop}report(total)\n"})
    assert reasons(fixed, "total.py:3") == [dedent]


def test_an_equal_line_elsewhere_is_not_taken_for_the_fix(fixed):
    fixed.commit("Add a second reader", {"upload.py": f"{FIXED}\n\ndef read_body(stream, size, header):\n{CHECK}"})
    assert reasons(fixed, "read_body") == []


def test_a_fix_on_a_branch_that_was_merged_across_a_rename(fixed):
    fixed.git("checkout", "-qb", "side")
    side = fixed.commit("fix: wrong byte order in the footer", {"upload.py": FIXED.replace("<I", ">I")})
    fixed.git("checkout", "-q", "main")
    fixed.commit("Rename the module", {"upload.py": None, "transfer.py": FIXED})
    assert reasons(fixed, "transfer.py") == [fixed.fix]
    fixed.git("merge", "--no-edit", "side")
    assert reasons(fixed, "transfer.py") == [side, fixed.fix]


@pytest.mark.parametrize(
    "typed", ["upload.py:7-6", "upload.py:6,999", "upload.py:6:9", "upload.py#L6-L7", "upload.py::read_header()"]
)
def test_spellings_of_a_target(fixed, typed):
    assert reasons(fixed, typed) == [fixed.fix]


@pytest.mark.parametrize(
    ("typed", "complaint"),
    [
        ("missing.c:3", "no file missing.c"),
        ("upload.py:99", "has only 13 lines"),
        ("upload.py:0", "numbered from 1"),
        ("upload.py:missing", "defines no missing"),
        ("missing", "no function or class"),
        ("tests", "is a folder"),
        ("logo.png", "is binary"),
        ("../outside.py:1", "outside the repository"),
        ("write_footer", "choose one of other.py:write_footer, upload.py:write_footer"),
    ],
)
def test_a_bad_target_is_refused(fixed, typed, complaint):
    fixed.stage({"logo.png": b"\x89PNG\0", "other.py": WRITER})
    with pytest.raises(EvolveError, match=complaint):
        ask(fixed, typed)


def test_shallow_bare_and_unborn_repositories(fixed, tmp_path, monkeypatch):
    bare = fixed.clone(tmp_path / "bare", "--bare")
    monkeypatch.chdir(bare.path)
    assert reasons(bare, "read_header") == [fixed.fix]
    shallow = fixed.clone(tmp_path / "shallow", "--depth=1")
    monkeypatch.chdir(shallow.path)
    answer = ask(shallow, "upload.py:5")
    assert answer.is_cut_short and not answer.reasons
    shallow.git("checkout", "-q", "--orphan", "fresh")
    assert ask(shallow, "upload.py:5").uncommitted == {5}


def test_the_walk_cache_changes_no_answer_and_leaves_git_alone(fixed, monkeypatch):
    monkeypatch.setattr(walk_cache, "MIN_COMMITS", 1)
    fixed.evolve("learn")
    objects = list_files(fixed.path / ".git/objects")
    with current_memory(fixed.open()) as memory:
        walk_cache.refresh_walk_cache(memory.repo, memory.index, fixed.head())
    graph = fixed.path / ".git/evolve/walks/info/commit-graph"
    assert graph.exists() and list_files(fixed.path / ".git/objects") == objects
    later = fixed.commit("fix: refuse a long header", {"upload.py": FIXED.replace("< size", "!= size")})
    assert reasons(fixed, "upload.py:6") == [later, fixed.fix]
    graph.unlink()
    graph.write_bytes(b"damaged")
    assert reasons(fixed, "upload.py:6") == [later, fixed.fix]


@given(st.lists(st.tuples(st.sampled_from(["call", "x", "0", "limit"]), st.booleans(), st.booleans()), min_size=1))
def test_any_rewrapping_changes_no_line(words):
    old = "".join(word + ("\n" if breaks else " ") for word, breaks, _ in words).splitlines()
    new = "".join(word + (",\n\t" if breaks else "  ") for word, _, breaks in words).strip().splitlines()
    descents = align_lines(old, new, range(len(new)))
    assert len(descents) == len(new)
    assert not any(descent.is_changed for descent in descents.values())


def test_a_damaged_index_does_not_change_the_answer(fixed):
    fixed.evolve("learn")
    index = fixed.path / ".git/evolve/index.sqlite"
    content = index.read_bytes()
    index.write_bytes(content[:4096].ljust(len(content), b"\xff"))
    (line,) = fixed.json("why", "upload.py:6")
    assert (line["commit"], line["learned"]) == (fixed.fix, True)


def test_a_partial_clone_fetches_what_it_lacks(fixed, tmp_path):
    fixed.commit("Drop the test", {"tests/test_upload.py": None})
    fixed.git("config", "uploadpack.allowFilter", "true")
    partial = fixed.clone(tmp_path / "partial", "--filter=blob:none")
    (line,) = partial.json("why", "upload.py:6")
    assert (line["commit"], line["tests"]) == (fixed.fix, ["tests/test_upload.py::test_short_header"])
