import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitevolve.core.config import Config
from gitevolve.git.change import Change, Edit, FileChange
from gitevolve.git.diffs import commit_changes
from gitevolve.learn.distil.lesson import distil_fix, distil_revert, distil_rollback


def file(path, removed=(), added=(), heading="def fetch(url):"):
    return FileChange(path, path, "M", [Edit(5, 5, list(removed), list(added), [], [], heading)])


SMALL = file("net.py", ["    return sock.read()"], ["    return sock.read(timeout=5)"])
LARGE = file("net.py", [], [f"    step_{n}()" for n in range(30)])


def fix(message, *files):
    return distil_fix(message, Change(list(files or [SMALL])), Config())


def test_a_real_commit_gives_every_field(repo):
    repo.commit("Add", {"parse.py": "def parse(text):\n    return text[0]\n"})
    message = (
        "fix(parser): handle empty input (#12)\n\nThe importer crashed with an IndexError because parse assumed\n"
        "one character at least. Return None for empty text.\n\nFixes #11\nSigned-off-by: Test <test@example.com>"
    )
    sha = repo.commit(
        message,
        {
            "parse.py": "def parse(text):\n    if not text:\n        return None\n    return text[0]\n",
            "tests/test_parse.py": "def test_empty():\n    assert parse('') is None\n",
            "README.md": "Parses.\n",
        },
    )
    (change,) = commit_changes(repo.open(), [sha])
    assert distil_fix(message, change, Config())._asdict() == {
        "title": "parser: handle empty input",
        "symptom": "The importer crashed with an IndexError.",
        "cause": "Parse assumed one character at least.",
        "remedy": "Return None for empty text.",
        "paths": ["parse.py"],
        "symbols": ["parse"],
        "tests": ["tests/test_parse.py::test_empty"],
        "quote": ["  def parse(text):", "+     if not text:", "+         return None"],
        "details": "",
    }


FROM_THE_DIFF = "In fetch, use `return sock.read(timeout=5)` instead of `return sock.read()`."


@pytest.mark.parametrize(
    ("message", "symptom", "cause", "remedy"),
    [
        ("Fix crash on empty input", "", "", FROM_THE_DIFF),
        ("fix: close the socket on timeout", "", "", FROM_THE_DIFF),
        ("Fix a bug that broke uploads\n\nAdded testcases.", "", "", FROM_THE_DIFF),
        ("Fix date format", "", "", FROM_THE_DIFF),
        ("修复读取超时的问题", "", "", FROM_THE_DIFF),
        ("Fix typo that crashed the reader", "", "", FROM_THE_DIFF),
        ("Avoid a hang on slow peers", "", "", FROM_THE_DIFF),
        (
            "Fix reads\n\nThe socket had no deadline. This caused workers to hang.\n\nPass a timeout.",
            "",
            "",
            "Pass a timeout.",
        ),
        (
            "Fix reads\r\n\r\nSymptom: Workers stall.\r\nRoot cause: No deadline.\r\n\r\n## Fix\r\n\r\nA timeout.",
            "Workers stall.",
            "No deadline.",
            "A timeout.",
        ),
        (
            'Fix reads\n\nTraceback (most recent call last):\n  File "a.py", line 1\n    read()\nOSError: no route',
            "OSError: no route",
            "",
            FROM_THE_DIFF,
        ),
    ],
)
def test_fields_come_from_the_message_or_the_diff(message, symptom, cause, remedy):
    assert fix(message)[1:4] == (symptom, cause, remedy)


@pytest.mark.parametrize(
    "message",
    [
        *("", "fix", "oops", "wip", "Fix bug", "Fix #12", "fix typo", "Some more small fixes", "fix lint", "Fix CI"),
        *("fix mypy findings", "Fix failing tests", "fix: address review comments", "fixup! Add the reader"),
        *("fix(deps): update all dependencies", "Fix formatting", "Add a verbose flag. Fixes #3"),
        *("Fix error message", "Fix reader annotation", "Remove print left in by accident", "Merged in master by hand"),
    ],
)
def test_noise_gives_no_lesson(message):
    assert fix(message) is None


@pytest.mark.parametrize(
    "changed",
    [
        file("README.md", ["a"], ["b"]),
        file("net.py", ["    # old"], ["    # new"]),
        file("net.py", ["    Waits for the peer to answer."], ["    Waits for the peer to close."]),
        file("net.c", ["  read(fd);"], ["    read(fd);"]),
        file("examples/net.py", ["    read()"], ["    read(5)"]),
        file("tests/test_net.py", ["    assert a"], ["    assert b"]),
    ],
)
def test_a_fix_outside_the_code_gives_no_lesson(changed):
    assert fix("Fix crash on empty input", changed) is None


def test_a_large_change_needs_words_that_say_something():
    assert fix("Fix the reader", LARGE) is None
    lesson = fix("Fix hang when the peer stops reading", LARGE)
    assert (lesson.cause, lesson.remedy, len(lesson.quote)) == ("", "", 12)


def test_a_build_fix_that_explains_itself_is_kept():
    pin = file("requirements.txt", ["urllib3"], ["urllib3<2"], "")
    lesson = fix("Pin urllib3\n\nImports fail on old hosts because version 2 needs a newer OpenSSL.", pin)
    assert lesson.cause == "version 2 needs a newer OpenSSL."


def test_trailers_templates_and_our_own_output_are_not_prose():
    body = (
        "<!-- Describe why it failed -->\n## Checklist\n- [x] Tests do not fail\n\n"
        "evolve: this change undoes a fix, which crashed\n[Rule: abc123]\n\n"
        "Evolve-Ack: abc123 because it is wrong\nCo-authored-by: Test <test@example.com>"
    )
    assert fix(f"Fix crash on empty input\n\n{body}") == fix("Fix crash on empty input")


def test_the_changelog_and_a_new_comment_explain_what_the_message_does_not():
    entry = file("CHANGES.rst", [], ["-   Fix a hang when the peer", "    stops reading. :issue:`12`"])
    code = file("net.py", [], ["    # A peer may keep the connection open for ever.", "    sock.settimeout(5)"])
    lesson = fix("Fix #12", entry, code)
    assert lesson.title == "Fix a hang when the peer stops reading"
    assert lesson.details == 'A comment in the fix: "A peer may keep the connection open for ever."'


@pytest.mark.parametrize(
    ("message", "changed"),
    [
        ("Fix login failure", file("db.py", ['    password = "swordfish"'], ["    password = ask()"])),
        ("Fix login failure with swordfish", file("db.py", ['    password = "swordfish"'], ["    password = ask()"])),
        ("Fix login failure", file("db.py", ['    login("swordfish")'], ['    login(os.environ["DB"])'])),
        ("Fix leak: remove the hardcoded password", file("db.py", ['    login("swordfish")'], ["    login(ask())"])),
        ("Fix login failure", file("prod/.env", ["DB=swordfish"], ["DB="])),
    ],
)
def test_a_removed_secret_is_not_copied(message, changed):
    lesson = fix(message, changed)
    assert lesson and "swordfish" not in repr(lesson)


REVERT = 'Revert "Read with a timeout"\n\nThis reverts commit ' + "a1" * 20 + "."
UNDOING = Change([SMALL]).inverse()


def test_a_revert_says_what_was_tried_and_why_it_went():
    message = f"{REVERT}\n\nLarge downloads failed because five seconds is too short."
    lesson = distil_revert(message, UNDOING, Config(), "Read with a timeout")
    assert lesson[:3] == ("Reverted: Read with a timeout", "Large downloads failed.", "five seconds is too short.")
    assert lesson.quote == ["- return sock.read()", "+ return sock.read(timeout=5)"]


@pytest.mark.parametrize("subject", ["Read with a timeout", ""])
def test_a_bare_revert_invents_no_reason(subject):
    assert distil_revert(REVERT, UNDOING, Config(), subject)[:4] == (
        "Reverted: Read with a timeout",
        "",
        "",
        "In fetch, keep `return sock.read()` rather than `return sock.read(timeout=5)`.",
    )


def test_a_reverts_own_subject_is_its_reason():
    lesson = distil_revert("Revert the timeout, it broke large downloads", UNDOING, Config(), "wip")
    assert lesson.title == "Revert the timeout, it broke large downloads"


def test_reverted_documentation_gives_no_lesson():
    assert distil_revert(REVERT, Change([file("README.md", ["a"], ["b"])]), Config(), "Reword") is None


def test_a_rollback_keeps_its_reason():
    reason = "`pytest` failed:\n\x1b[31mOSError: /home/ada/app/x.db is locked\x1b[0m"
    lesson = distil_rollback(reason, Change([SMALL]), Config(), "feat: read with a timeout")
    assert lesson[:2] == ("Rolled back: Read with a timeout", "`pytest` failed: OSError: ~/app/x.db is locked")
    assert distil_rollback("too slow", Change([SMALL]), Config()).title == "Rolled back a change to net.py: too slow"
    assert distil_rollback(" ", Change([SMALL]), Config()) is None


PARTS = [
    "Fix ",
    "crash",
    " because ",
    "\n",
    "\n\n",
    "- ",
    "Cause:",
    "#1",
    ". ",
    "```",
    "    ",
    '"',
    "Revert ",
    "\x1b[1m",
]
TEXT = st.lists(st.sampled_from([*PARTS, "word " * 90, ":", " by doing "]) | st.text(max_size=4), max_size=14).map(
    "".join
)


@given(TEXT, TEXT)
def test_any_text_gives_a_bounded_printable_lesson_or_none(message, code):
    change = Change([file("a.py", ["x = 1"], code.split("\n")), file("CHANGES.md", [], code.split("\n"))])
    lessons = [
        distil_fix(message, change, Config()),
        distil_revert(message, change, Config(), code),
        distil_rollback(message, change, Config(), code),
    ]
    for lesson in filter(None, lessons):
        assert 0 < len(lesson.title) <= 120 and len(lesson.quote) <= 12
        assert all(
            len(text) <= 500 and "\x1b" not in text and "\n" not in text
            for text in (*lesson[:4], lesson.details, *lesson.quote)
        )
        assert all(line.startswith(("- ", "+ ", "  ")) for line in lesson.quote)
