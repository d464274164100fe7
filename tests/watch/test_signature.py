import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitevolve.learn.command_errors import find_signature

PYTEST = """\
test_a.py::test_error_page PASSED [ 50%]
    def {name}():
>       assert add(1, 2) == 3
E       assert -1 == 3
test_a.py:4: AssertionError
FAILED test_a.py::{name} - assert -1 == 3
1 failed, 1 passed in 0.02s
"""
CHAINED = """\
Traceback (most recent call last):
KeyError: 'a'

During handling of the above exception, another exception occurred:

Traceback (most recent call last):
    raise RuntimeError("no port")
RuntimeError: no port is set
"""


@pytest.mark.parametrize(
    ("output", "error"),
    [
        (PYTEST.format(name="test_add"), "assert -1 == 3 (in test_add)"),
        (CHAINED, "RuntimeError: no port is set"),
        (
            "a.c:1:2: warning: unused\n\x1b[31ma.c:3:5: error: no x\x1b[0m\nmake: *** [a] Error 1",
            "a.c:3:5: error: no x",
        ),
        ("error[E0308]: mismatched types\nerror: could not compile `a`", "error[E0308]: mismatched types"),
        ("# demo\n./main.go:5:2: undefined: port\nFAIL demo [build failed]", "./main.go:5:2: undefined: port"),
        (
            "  throw err;\n  ^\nError: Cannot find module 'left'\n    at load (a.js:1:2)",
            "Error: Cannot find module 'left'",
        ),
        ("checking\nthe lock is held\n", "the lock is held"),
        ("", ""),
    ],
)
def test_the_telling_line_is_found(output, error):
    assert find_signature("make", output).error == error


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("src/a.c:3:5: error: 'port' undeclared here", "/build/lib/b.c:120:9: error: 'port' undeclared here"),
        ("TypeError: <Job at 0x7f3a10> is not callable", "TypeError: <Job at 0x55d0c8f> is not callable"),
        ("TimeoutError: gave up after 1.5s", "TimeoutError: gave up after 900 ms"),
        ("2026-01-02T03:04:05Z ERROR: job 3f9a8b7c1d lost", "2027-11-12T13:14:15.5Z ERROR: job 00aa11bb22 lost"),
        ("OSError: bad header in /srv/a/x.db line 4", r"OSError: bad header in C:\b\y.db line 71"),
        ("OSError: No such file: '/tmp/tmpa1b2c3/conf.yml'", "OSError: No such file: '/var/x/conf.yml'"),
    ],
)
def test_one_error_is_known_again(one, other):
    assert find_signature("make", one).key == find_signature("ninja", other).key


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("KeyError: 'port'", "KeyError: 'host'"),
        ("error: no column named sha1", "error: no column named sha256"),
        ("cat: conf/a.yml: No such file or directory", "cat: conf/b.yml: No such file or directory"),
        (PYTEST.format(name="test_add"), PYTEST.format(name="test_sum")),
    ],
)
def test_different_errors_stay_apart(one, other):
    assert find_signature("make", one).key != find_signature("make", other).key


@pytest.mark.parametrize("output", ["", "FAILED", "AssertionError"])
def test_output_that_says_nothing_belongs_to_its_command(output):
    assert find_signature("make test", output).key != find_signature("make docs", output).key


@given(st.text())
def test_any_output_gives_one_short_line_with_no_escapes(output):
    error = find_signature("make", output).error
    assert len(error) < 500 and not set(error) & set("\x1b\r\n\0")
