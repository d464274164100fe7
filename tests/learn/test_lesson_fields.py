"""What each field of a lesson holds, for real commits."""

import pytest

from gitevolve.classify.classifier import classify
from gitevolve.core.config import Config
from gitevolve.git.blob_reader import MAX_BLOB_BYTES, open_blobs
from gitevolve.git.change import Change, Edit, FileChange
from gitevolve.git.diffs import commit_changes
from gitevolve.learn.distil.lesson import distil_fix, distil_revert
from gitevolve.syntax.changelogs import read_entries


def distil(repo, message, before, after):
    repo.commit("Start", before)
    sha = repo.commit(message, after)
    opened = repo.open()
    (change,) = commit_changes(opened, [sha])
    with open_blobs(opened) as read_lines:
        return distil_fix(message, change, Config(), read_lines=read_lines)


def add_file(path, text):
    return FileChange(path, path, "A", [Edit(0, 1, [], text.split("\n"), [], [])])


CODE = FileChange(
    "net.py", "net.py", "M", [Edit(5, 5, [], [f"    step_{n}()" for n in range(8)], [], [], "def get():")]
)


def tell(body, description="", title="Fix reads from a slow peer"):
    return distil_fix(f"{title}\n\n{body}", Change([CODE]), Config(), description=description)


def test_the_quote_is_the_code_and_not_its_imports_or_types(repo):
    filler = "".join(f"  step{n}()\n" for n in range(9))
    old = "import {\n  build,\n} from 'x'\ninterface Options {\n}\n"
    old += f"function load(output) {{\n{filler}  use(output)\n}}\n"
    new = old.replace("  build,\n", "  build,\n  type Output,\n").replace(
        "Options {\n", "Options {\n  output: Output\n"
    )
    new = new.replace("  use(output)\n", "  if (output) {\n    use(output)\n  }\n")
    lesson = distil(repo, "fix: skip a missing output", {"a.ts": old}, {"a.ts": new})
    assert lesson.quote == ["+ if (output) {", "    use(output)", "+ }"]
    assert lesson.symbols == ["load"]


def test_a_docstring_or_a_type_hint_is_no_fix(repo):
    old = 'def get(url):\n    """Gets.\n\n    a\n    b\n    c\n    d\n    x = get(1)\n    """\n    return url\n'
    new = old.replace("get(1)", "get(2)").replace("(url):", "(url: str) -> str:")
    assert distil(repo, "Fix a crash on empty input", {"a.py": old}, {"a.py": new}) is None


@pytest.mark.parametrize(
    "signature", ["def get(\n    url: str | Path[t.AnyStr], wait: int = 1\n) -> None:", "def get(url, wait=1):"]
)
def test_a_signature_with_other_hints_is_no_fix(repo, signature):
    old = "def get(url: str, wait: int = 1):\n    return url\n"
    new = f"{signature}\n    return url\n"
    assert distil(repo, "Fix a crash on paths", {"a.py": old}, {"a.py": new}) is None


def test_distant_edits_are_not_stitched_together(repo):
    steps = "".join(f"    step_{n}()\n" for n in range(9))
    old = f"def stop():\n    flush(1)\n{steps}    close(1)\n"
    lesson = distil(repo, "Fix a hang on close", {"a.py": old}, {"a.py": old.replace("(1)", "(2)")})
    assert lesson.quote == ["- close(1)", "+ close(2)"]


def test_a_remedy_from_the_diff_is_not_shown_beside_the_diff(installed):
    installed.commit("Start", {"a.py": "def get():\n    return read()\n"})
    installed.commit("Fix a hang on slow peers", {"a.py": "def get():\n    return read(5)\n"})
    assert "Remedy" not in installed.evolve("lessons").stdout
    assert "use `return read(5)` instead" in installed.evolve("recall", "hang on slow peers").stdout


def test_tests_inside_a_source_file_are_tests(repo):
    old = "fn half(n: u8) -> u8 {\n    n / 3\n}\n\n#[cfg(test)]\nmod tests {\n    use super::*;\n}\n"
    test = "    #[test]\n    fn halves_odd() {\n        if true { assert_eq!(half(5), 2); }\n    }\n"
    new = old.replace("/ 3", "/ 2").replace("::*;\n", f"::*;\n{test}")
    lesson = distil(repo, "Fix halves of odd numbers", {"src/lib.rs": old}, {"src/lib.rs": new})
    assert lesson.quote == ["  fn half(n: u8) -> u8 {", "-     n / 3", "+     n / 2"]
    assert (lesson.symbols, lesson.tests) == (["half"], ["src/lib.rs::tests::halves_odd"])


@pytest.mark.parametrize(
    ("path", "old"),
    [
        ("a.ts", "function first() {\n  a(1)\n}\nfunction second(\n  b,\n) {\n  c()\n  d()\n  e(1)\n}\n"),
        ("a.c", "int\nfirst(void)\n{\n  z();\n  y();\n  x();\n  a(1);\n}\nint\nsecond(void)\n{\n  d();\n  e(1);\n}\n"),
    ],
)
def test_where_names_each_function_of_a_hunk(repo, path, old):
    lesson = distil(repo, "Fix a crash when both run", {path: old}, {path: old.replace("(1)", "(2)")})
    assert sorted(lesson.symbols) == ["first", "second"]


def test_a_moved_line_is_quoted_with_both_its_places(repo):
    steps = "".join(f"    step_{n}()\n" for n in range(9))
    old = f"def stop():\n    close()\n{steps}"
    lesson = distil(repo, "Fix a hang on close", {"a.py": old}, {"a.py": f"def stop():\n{steps}    close()\n"})
    assert lesson.quote == ["  def stop():", "-     close()", "  ...", "      step_8()", "+     close()"]


@pytest.mark.parametrize(
    ("body", "fields"),
    [
        ("Fix reads from slow peers.", {}),
        ("Cache entries are kept after a timeout.", {"details": "Cache entries are kept after a timeout."}),
        ("The reader now waits, and fails later.", {"details": "The reader now waits, and fails later."}),
        (
            "The socket has no deadline. The fix is to pass one to each call.",
            {"details": "The socket has no deadline.", "remedy": "The fix is to pass one to each call."},
        ),
        (
            "Workers crash at night. This is caused by an empty reply.",
            {"symptom": "Workers crash at night.", "cause": "This is caused by an empty reply."},
        ),
        ("Pass a deadline. That keeps workers alive.", {"details": "Pass a deadline. That keeps workers alive."}),
    ],
)
def test_a_sentence_is_labelled_only_when_that_is_sure(body, fields):
    lesson = tell(body)._asdict()
    assert {name: lesson[name] for name in ("symptom", "cause", "remedy", "details") if lesson[name]} == fields


def test_the_later_steps_of_a_squash_are_not_trusted():
    body = "* wait longer\n\nThe socket has no deadline.\n\n* Use a thread for each peer instead\n\nThreads crash less."
    lesson = tell(body, title="Fix reads from a slow peer (#12)")
    assert (lesson.details, lesson.symptom, lesson.remedy) == ("The socket has no deadline.", "", "")


def test_a_description_is_read_as_the_body_is():
    lesson = tell("", "## Problem\n\nWorkers stall.\n\n## Test plan\n\nRan the whole suite twice.")
    assert (lesson.symptom, lesson.details) == ("Workers stall.", "")


@pytest.mark.parametrize(
    ("path", "text", "is_fix"),
    [
        ("changelog/12.bugfix.rst", "Empty ``tags`` no longer stop a run (:issue:`12`).", True),
        ("changelog/12.bugfix", "\ufeffEmpty `tags` no longer\r\nstop a run.\r", True),
        ("changelog/12.feature.rst", "Empty :func:`~app.tags` no longer stop a run.", False),
        (".changeset/red-fox.md", "---\n'app': patch\n---\n\nEmpty `tags` no longer stop a run.", True),
        (".changeset/red-fox.md", '---\n"app": minor\n"lib": patch\n---\n\nEmpty `tags` no longer stop a run.', False),
        ("releasenotes/notes/tags.yaml", "---\nfixes:\n  - |\n    Empty ``tags`` no longer stop a run.", True),
    ],
)
def test_a_fragment_tells_of_a_change_and_may_mark_a_fix(path, text, is_fix):
    change = Change([add_file(path, text), CODE])
    assert read_entries(change) == [("Empty `tags` no longer stop a run.", is_fix)]
    if is_fix:
        message = "Add support for more steps"
        assert classify(change, message, Config()).kind == "fix"
        assert classify(change, f"feat: {message}", Config()).kind == "feat"
        lesson = distil_fix(message, change, Config())
        assert (lesson.details, lesson.paths) == ("Empty `tags` no longer stop a run.", ["net.py"])


@pytest.mark.parametrize("path", ["changelog/testdata/changes.md", "src/changelog/templates/entry.md"])
def test_a_program_that_writes_changelogs_has_none_there(path):
    assert read_entries(Change([add_file(path, "- Empty tags no longer stop a run.")])) == []


def test_a_guess_is_not_quoted_beside_the_authors_words():
    edits = [Edit(n, n, [f"    old_{n}()"], [f"    new_{n}()"], [], [], f"def get_{n}():") for n in (10, 30, 50)]
    change = Change([FileChange("net.py", "net.py", "M", edits)])
    lesson = distil_fix("Fix a hang\n\nThe socket has no deadline.", change, Config())
    assert (lesson.quote, lesson.symbols) == ([], ["get_10", "get_30", "get_50"])


def test_a_release_has_no_entry():
    notes = "## 2.0\n" + "".join(f"- Fix fault number {n}\n" for n in range(9))
    assert read_entries(Change([add_file("CHANGELOG.md", notes)])) == []


@pytest.mark.parametrize(
    ("message", "title"),
    [
        ("revert: use watcher v3 (#12)", 'Reverted a change to net.py, in a commit titled "Use watcher v3"'),
        ("revert: fix(net): use watcher v4 (#11) (#12)", "Reverted: net: use watcher v4"),
        ("Revert to watcher v3", "Revert to watcher v3"),
        ('Partially revert "Use watcher v4"', "Partly reverted: Use watcher v4"),
    ],
)
def test_a_revert_is_never_said_to_take_back_what_it_restores(message, title):
    assert distil_revert(message, Change([CODE]), Config(), "").title == title


def test_a_missing_or_huge_blob_reads_as_none_and_the_next_one_whole(repo):
    repo.commit("Add", {"big.txt": "x" * (MAX_BLOB_BYTES + 5), "small.txt": "a\r\nb"})
    with open_blobs(repo.open()) as read_lines:
        assert [read_lines(name) for name in ("1" * 40, "HEAD:big.txt", "HEAD:small.txt")] == [None, None, ["a", "b"]]
