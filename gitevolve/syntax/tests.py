"""The names of tests, as the common test frameworks write them."""

import re

from gitevolve.syntax.definitions import Outline, measure_depth

TEST_FUNCTION = re.compile(r"[tT]est(?:_\w|[A-Z])")
# Rust, Java and C# mark a test on the line above it.
TEST_MARK = re.compile(
    r"\s*+(?:#\[(?:\w++::)?test\b|#\[cfg\(test\)|@(?:Parameterized)?Test\b|\[(?:Test|Fact|Theory)\])"
)
# Jest and its kin, and RSpec. A modifier may take arguments, as in `test.runIf(isBuild)`.
TEST_CALL = r"\s*+(?:it|test)(?:\.(?!describe|step|before|after)\w++(?:\((?:[^()]|\([^()]*+\))*+\))?)*+[( ]\s*+"
TITLED_TEST = re.compile(TEST_CALL + r"""(["'`])((?:\\.|(?!\1).)++)\1""")
AUTOTEST = re.compile(r"AT_SETUP\(\[?(.*?)\]?\)\s*+$")
GOOGLE_TEST = re.compile(r"TEST(?:_[FP])?\((\w++), *+(\w++)\)")
SUPPORT_FILE = re.compile(r"Makefile|CMakeLists|conftest|__init__|\.mk$|(?:fixtures|testdata|__snapshots__)/")
HINTS = ("est", "it(", "it.", "it ", "AT_SETUP", "TEST")
LINE_WIDTH = 400
MAX_MARKS = 3


def name_test_at(outline: Outline, index: int) -> str:
    """Return the name or the title of the test that a line starts, or ""."""
    is_marked = has_test_mark(outline, index)
    if not is_marked and not any(hint in outline.lines[index] for hint in HINTS):
        return ""
    title = _read_title(outline, index)
    if title:
        return title
    name = outline.read_name(index)
    line = outline.lines[index]
    is_function = "(" in line and "class " not in line
    if not name or not is_function or not (is_marked or TEST_FUNCTION.match(name)):
        return ""
    return _add_classes(outline, index, name)


def name_test_around(outline: Outline, index: int) -> str:
    """Return the name or the title of the test that holds a line, or ""."""
    if outline.path.endswith(".at"):
        return _find_autotest(outline.lines, index)
    for header in outline.climb(index):
        name = name_test_at(outline, header)
        if name:
            return name
    return ""


def has_test_mark(outline: Outline, index: int) -> bool:
    """Tell whether an attribute above a line makes it a test, or a module of tests."""
    for line in reversed(outline.lines[max(index - MAX_MARKS, 0) : index]):
        if not line.lstrip().startswith(("#[", "@", "[")):
            return False
        if TEST_MARK.match(line):
            return True
    return False


def is_test_support(path: str) -> bool:
    """Tell whether a file among the tests only builds or feeds them."""
    return bool(SUPPORT_FILE.search(path))


def _read_title(outline: Outline, index: int) -> str:
    line = outline.lines[index][:LINE_WIDTH]
    autotest = AUTOTEST.match(line)
    if autotest:
        return autotest[1]
    google_test = GOOGLE_TEST.match(line)
    if google_test:
        return ".".join(google_test.groups())
    if line.endswith("("):
        # A formatter puts a long title on a line of its own.
        line += "".join(outline.lines[index + 1 : index + 2])[:LINE_WIDTH]
    titled = TITLED_TEST.match(line)
    return re.sub(r"\\([\"'`])", r"\1", titled[2]) if titled else ""


def _add_classes(outline: Outline, index: int, name: str) -> str:
    """Return a test's name as its runner takes it, or "" for a function that is only part of another."""
    for header in outline.climb(index, measure_depth(outline.lines[index])):
        outer = outline.read_name(header)
        if outer and not re.search(r"\b(?:class|mod) ", outline.lines[header]):
            return ""
        if outer:
            name = f"{outer}::{name}"
    return name


def _find_autotest(lines: list[str], index: int) -> str:
    """Return the title of the Autotest case around a line. Those are not indented."""
    for line in reversed(lines[: index + 1]):
        if line.startswith("AT_CLEANUP"):
            return ""
        setup = AUTOTEST.match(line)
        if setup:
            return setup[1]
    return ""
