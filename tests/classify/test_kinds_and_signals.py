import pytest

from gitevolve.classify.classification import NO_SIGNAL
from gitevolve.classify.classifier import classify
from gitevolve.core.config import Config

SOURCE = "def read(path):\n    data = load(path)\n    return data[0]\n"
EDITED = SOURCE.replace("    return", "    if not data:\n        return None\n    return")
KINDS = {
    "fix": """
        fix(parser)!: a thing | Fix: a thing | bugfix: a thing | fixup! Add retry option | Fix crash on empty input
        Close the socket on timeout | Fixes #123 | http: avoid crash | handle NULL | net: plug a memory leak
        Release the lock on error | Don't retry after close | Prevent division by zero | [APP-12] Fixed login
        Add null check | 修复崩溃
        Guard against empty lists | Escape user input in queries | Correct the rounding of totals | Handle missing file
    """,
    "feat": """
        feat: fix everything | Add retry option | Support YAML files | Implement export to CSV | Add login page
        Allow custom headers | Add subtract function
    """,
    "perf": "perf: a thing | Speed up parsing | Make lookups faster | Optimize the inner loop | Cache parsed files",
    "refactor": """
        Rename helper | Simplify the reader | Extract a function | Refactor parser | Remove unused import
        Clean up | Move parsing into its own module
    """,
    "revert": 'Revert "fix: a thing" | revert: a thing',
    "chore": "chore(deps): a thing | Release 2.1.0 | v1.2.3 | Bump version | Merge branch 'fix-crash'",
    "style": "style: a thing | Fix coding style",
}


@pytest.fixture
def said(change_of):
    change = change_of({"app.py": SOURCE}, {"app.py": EDITED})
    return lambda message: classify(change, message, Config())


@pytest.mark.parametrize("kind", KINDS)
def test_kind_of_a_code_change(said, kind):
    messages = [message.strip() for message in KINDS[kind].strip().replace("\n", "|").split("|")]
    assert {message: said(message).kind for message in messages} == dict.fromkeys(messages, kind)


def test_citations_decide_the_kind(said):
    assert said("Add a field\n\nFixes: 0123abc4567 (an earlier change)").kind == "fix"
    assert said("feat: add a field\n\nFixes: 0123abc4567").kind == "feat"
    assert said("Back out the field\n\nThis reverts commit 0123abc4567.").kind == "revert"
    assert said('feat: fields\n\n* Revert "Try one"\n\nThis reverts commit 0123abc4567.').kind == "feat"


@pytest.mark.parametrize(
    ("files", "kind"),
    [
        ({"app.py": EDITED}, "fix"),
        ({"export.py": "".join(f"def to_{name}(rows):\n    return {name}(rows)\n\n" for name in "abcdefghij")}, "feat"),
        ({"app.py": None, "reader.py": SOURCE}, "refactor"),
        ({"tests/test_app.py": "def test_a():\n    assert read('a')\n"}, "test"),
        ({".github/workflows/ci.yml": "on: push\n"}, "ci"),
        ({"requirements.txt": "flask\n"}, "build"),
    ],
)
def test_kind_without_a_message(classified, files, kind):
    assert classified({"app.py": SOURCE}, files).kind == kind


@pytest.mark.parametrize(
    ("message", "signals"),
    [
        ("Fix crash on empty input", {"log_error": "crash"}),
        ("fix: KeyError in the reader", {"log_error": "keyerror"}),
        ("Close the socket on timeout", {"log_error": "timeout"}),
        ("Speed up parsing", {"perf_bottleneck": "speed up"}),
        ("fix: slow start", {"perf_bottleneck": "slow"}),
        ("Add retry option", {"user_feature_request": "add ... option"}),
        ("feat: gzip\n\nIt was not supported.", {"capability_gap": "not supported", "user_feature_request": "feat"}),
        ("fix: flaky test", {"test_failure": "flaky test"}),
        ("Fix the build on Windows", {"deployment_issue": "fix ... build"}),
        ("fix: login still crashes", {"log_error": "crashes", "recurring_error": "still crashes"}),
        ("Rename the zoom room", {}),
        ("refactor: share the error type\n\nNo test failures.", {}),
    ],
)
def test_signals_of_a_message(said, message, signals):
    expected = {name: f'message: "{words}"' for name, words in signals.items()}
    assert said(message).signals == (expected or {NO_SIGNAL: "no other signal"})


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.py", "a = 1\n", "a = 1\nroom = zoom\n"),
        ("a.py", "a = 1\n", "a = 2\n# timeout is fine, logger.error(e) is not implemented\n"),
        ("a.py", "a = 1\n", "a = 2  # logger.error(e)\n"),
        ("a.py", "a = 1\n", 'a = 2\n"""Note.\n\nThis is not implemented.\n"""\n'),
        ("a.c", "a = 1;\n", "a = 2;\n/*\nnot implemented\n*/\n"),
        ("a.py", "try:\n    a()\n", "try:\n    a()\nexcept ValueError:\n    pass\n"),
        ("a.py", 'a = 1\nlogger.error("x")\nraise TypeError("x")\n', "a = 1\n"),
        ("a.py", 'a = 1\nlogger.error("failed")\n', 'a = 2\nlogger.error("failed")\n'),
        ("a.py", "logger.error(e)\n", "if e:\n    logger.error(e)\n"),
        ("a.py", "a = 1\n", "a = catalog.error(1)\n"),
        ("a.test.js", "a()\n", "a()\nexpect(sum(1,2)).toBe(3)\n"),
    ],
)
def test_what_raises_no_signal(classified, path, before, after):
    assert list(classified({path: before}, {path: after}).signals) == [NO_SIGNAL]


def test_writing_a_test_is_no_failure_but_mending_one_is(classified):
    assert list(classified({}, {"test_a.py": "assert a\n"}, "Add a test that fails on bad input").signals) == [
        NO_SIGNAL
    ]
    mended = classified({}, {"test_a.py": "assert b\n"}, "Fix flaky test")
    assert (mended.kind, list(mended.signals)) == ("test", ["test_failure"])


def test_a_signal_in_code_gives_its_line(classified):
    result = classified({"a.py": SOURCE}, {"a.py": SOURCE + 'print("not implemented")\n'})
    assert result.signals == {"capability_gap": "a.py:4"}


def test_custom_signals(classified):
    config = '[signals.security]\nmessage = ["SQL injection", "xss", "注入"]\nadded = ["eval("]\npaths = ["auth/"]\n'

    def reason(files, message=""):
        return classified({".gitevolve.toml": config}, files, message).signals.get("security")

    assert reason({"a.py": "a = 1\n"}, "Stop sql-injection") == 'message: "sql injection"'
    assert reason({"a.py": "a = 2\n"}, "修复注入问题") == 'message: "注入"'
    assert reason({"b.py": "b = 1\nc = eval(b)\n"}) == "b.py:2"
    assert reason({"auth/a.py": "a = 1\n"}) == "auth/a.py"
    assert reason({"b.py": "# eval(b)\nretrieval(b)\n"}, "Use the xsslib") is None


def test_a_guess_needs_some_ground(classified):
    assert classified({}, {"notes.py": "a = 1\n"}, "first").kind != "fix"
    assert classified({}, {"notes.py": "a = 2\n"}, "Update app").kind not in ("docs", "test")
