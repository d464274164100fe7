"""The names of tests, as the common test frameworks write them."""

import re

from gitevolve.syntax.symbols import defined_name

TEST_FUNCTION = re.compile(r"[tT]est(?:_\w|[A-Z])")
# Jest and its kin, RSpec, and Autotest.
TITLED_TEST = re.compile(r"\s*+(?:(?:it|test)(?:\.\w++(?:\([^()]*+\))?)?[( ]|AT_SETUP\()[\"'`\[]([^\"'`\]]{1,100})")
SUPPORT_FILE = re.compile(r"Makefile|CMakeLists|conftest|__init__|\.mk$|(?:fixtures|testdata|__snapshots__)/")


def find_test_name(line: str) -> str:
    """Return the name or the title of the test that a line starts, or ""."""
    if not any(hint in line for hint in ("est", "it(", "it ", "AT_SETUP")):
        return ""
    titled = TITLED_TEST.match(line)
    if titled:
        return titled[1]
    name = defined_name(line)
    is_function = "(" in line and "class " not in line
    return name if is_function and is_test_function(name) else ""


def is_test_function(name: str) -> bool:
    return bool(TEST_FUNCTION.match(name))


def is_test_support(path: str) -> bool:
    """Tell whether a file among the tests only builds or feeds them."""
    return bool(SUPPORT_FILE.search(path))
