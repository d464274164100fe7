"""Where a lesson applies, and the tests that cover it."""

from gitevolve.git.change import Edit, FileChange
from gitevolve.learn.distil.excerpts import Excerpt, Role
from gitevolve.learn.distil.key_row import list_cues
from gitevolve.learn.distil.sources import Site, Sources
from gitevolve.syntax.definitions import measure_depth
from gitevolve.syntax.languages import language_of
from gitevolve.syntax.tests import is_test_support, name_test_around, name_test_at

MAX_SYMBOLS = 6
MAX_TESTS = 3
MAX_TEST_EDITS = 20
MAX_TEST_LINES = 300
# A change to more of the older tests than this only keeps them up with the code.
MAX_CHANGED_TESTS = 3


def list_symbols(excerpts: list[Excerpt]) -> list[str]:
    """Return the definitions that these edits lie in, in their order and each once."""
    symbols: list[str] = []
    for excerpt in excerpts:
        for name in _name_edit(excerpt):
            if name and name not in symbols:
                symbols.append(name)
        if len(symbols) >= MAX_SYMBOLS:
            break
    return symbols[:MAX_SYMBOLS]


def list_tests(files: list[FileChange], excerpts: list[Excerpt], sources: Sources, title: str = "") -> list[str]:
    """Return the tests that a change adds; or else those that it changes; or else its new files of tests.

    `files` are its files of tests, and `excerpts` its other edits, which may hold tests too.
    """
    edits = [(file, edit) for file in files if not is_test_support(file.path) for edit in file.edits if edit.added]
    edits += [(excerpt.file, excerpt.edit) for excerpt in excerpts if Role.TEST in excerpt.added_roles]
    new_tests = []
    changed_tests = []
    for file, edit in edits[:MAX_TEST_EDITS]:
        site = sources.locate(file, edit)
        new_tests += [f"{file.path}::{name}" for name in _name_new_tests(edit, site)]
        if len(new_tests) >= MAX_TESTS:
            break
        name = _name_changed_test(edit, site)
        # A test whose lines are only replaced may just keep up with the code.
        if name and (len(edit.added) > len(edit.removed) or _share_word(name, title)):
            changed_tests.append(f"{file.path}::{name}")

    tests = list(dict.fromkeys(new_tests or changed_tests))
    if not new_tests and len(tests) > MAX_CHANGED_TESTS:
        return []
    if not tests:
        tests = [file.path for file in files if _is_test_by_itself(file)]
    return tests[:MAX_TESTS]


def _name_edit(excerpt: Excerpt) -> list[str]:
    """Return the definition that an edit starts in, and those that it adds at the margin."""
    outline, start, _ = excerpt.site
    if language_of(excerpt.file.path) is None and not outline.path.endswith(".in"):
        return []
    code = [start + offset for offset, role in enumerate(excerpt.added_roles) if role is Role.CODE]
    if not code:
        return [outline.name_place(start, measure_depth(excerpt.removed[0]))]
    # The closing bracket of the function above may be the first line that git takes for added.
    first = next((index for index in code if any(map(str.isalnum, outline.lines[index]))), code[0])
    names = [outline.name_place(first)]
    for index in code:
        if index > first and not outline.lines[index][:1].isspace():
            names.append(outline.read_name(index))
    return names


def _name_new_tests(edit: Edit, site: Site) -> list[str]:
    names = []
    for offset, line in enumerate(edit.added[:MAX_TEST_LINES]):
        name = name_test_at(site.outline, site.start + offset) if "(" in line or " do" in line else ""
        own_name = name.rpartition("::")[2]
        if name and not any(own_name in removed for removed in edit.removed):
            names.append(name)
    return names


def _name_changed_test(edit: Edit, site: Site) -> str:
    for offset, line in enumerate(edit.added):
        if any(map(str.isalnum, line)):
            return name_test_around(site.outline, site.start + offset)
    return ""


def _share_word(name: str, title: str) -> bool:
    cues = list_cues(title, "")
    return any(cue in name.lower() for cue in cues)


def _is_test_by_itself(file: FileChange) -> bool:
    """Tell whether a file is new, and is one test by its name, as `tests/data/test1450` is."""
    name = file.path.rpartition("/")[2].lower()
    return file.status == "A" and not is_test_support(file.path) and ("test" in name or "spec" in name)
