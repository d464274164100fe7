"""The edits of a change that alter what the program does, and the part that each of their lines plays."""

import re
from enum import Enum
from typing import NamedTuple

from gitevolve.core.config import Config
from gitevolve.git.change import Change, Edit, FileChange
from gitevolve.learn.distil.sources import Site, Sources
from gitevolve.syntax.comments import is_comment
from gitevolve.syntax.definitions import measure_depth
from gitevolve.syntax.languages import FREE, PYTHON, UNKNOWN, WORDS, syntax_of
from gitevolve.syntax.line_kinds import remove_docstrings
from gitevolve.syntax.paths import path_class
from gitevolve.syntax.tests import TEST_MARK, has_test_mark

MAX_FILES = 80
MAX_EDITS = 40
# Of each side of an edit.
MAX_LINES = 80

EXAMPLE = re.compile(r"(?:^|/)(?:examples?|samples?|demos?|playground)/")
TYPES_FILES = (".d.ts", ".pyi")
# How a statement at the margin starts if it only names other code, or only describes types.
IMPORT = re.compile(
    r"import\b|from \S++ import |#\s*+include|(?:pub )?use |using \S++;|export (?:\*|\{)|.*= require\(\S++$"
)
TYPES = re.compile(r"(?:export )?(?:declare |interface |type \{|type \w++(?:<.*>)? =)|if (?:\w++\.)?TYPE_CHECKING")
INNER_IMPORT = re.compile(r"\s++(?:import [\w.]++(?: as \w++)?$|from \S++ import )")
LINTER_COMMENT = re.compile(r"\s*+(?://|#|/\*) ?(?:eslint|@ts-|prettier|nolint|noqa|type:|pylint|pyright|mypy|fmt:)")
TRAILING_COMMENT = re.compile(r"\s++(?:#|//|/\*) .*")
SUBSCRIPT = r"\[(?:[^\[\]]|\[(?:[^\[\]]|\[[^\[\]]*+\])*+\])*+\]"
ANNOTATION = re.compile(rf"(?:(?<=\w): | -> )(?:[\w.\"'| ]|{SUBSCRIPT})++")
SIGNATURE = re.compile(r"\s*+(?:async )?def [^#]*$")
HINTED_VARIABLE = re.compile(r"\s*+[\w.]++: [^=]++= ")


class Role(Enum):
    """The part that a line plays."""

    CODE = "code"
    # A comment, a docstring or a blank line.
    PROSE = "prose"
    # An import, a type or a version number, which only follows from the code.
    SUPPORT = "support"
    # A test inside a file of the product.
    TEST = "test"


class Excerpt(NamedTuple):
    """An edit, with the role of each of its lines up to MAX_LINES."""

    file: FileChange
    edit: Edit
    site: Site
    removed_roles: list[Role]
    added_roles: list[Role]

    @property
    def removed(self) -> list[str]:
        return _select_lines(self.edit.removed, self.removed_roles, Role.CODE)

    @property
    def added(self) -> list[str]:
        return _select_lines(self.edit.added, self.added_roles, Role.CODE)


def group_files(change: Change, config: Config) -> dict[str, list[FileChange]]:
    """Return a change's files by their path class."""
    classes: dict[str, list[FileChange]] = {}
    for file in change.files[:MAX_FILES]:
        classes.setdefault(path_class(file.path, config), []).append(file)
    return classes


def read_excerpts(files: list[FileChange], sources: Sources | None = None) -> list[Excerpt]:
    """Return the first edits of these files, each with the roles of its lines."""
    sources = sources or Sources()
    excerpts: list[Excerpt] = []
    for file in files:
        for edit in file.edits[: MAX_EDITS - len(excerpts)]:
            site = sources.locate(file, edit)
            removed_roles = _find_removed_roles(edit, site)
            added_roles = _find_added_roles(edit, site)
            excerpts.append(Excerpt(file, edit, site, removed_roles, added_roles))
    return excerpts


def select_code(excerpts: list[Excerpt]) -> list[Excerpt]:
    """Return the edits that change code, and more than its layout and its type hints."""
    return [excerpt for excerpt in excerpts if _changes_code(excerpt)]


def select_with_imports(excerpts: list[Excerpt]) -> list[Excerpt]:
    """Return the edits that change code, with imports and types counted as code."""
    promoted = []
    for excerpt in excerpts:
        removed_roles = _promote_support(excerpt.removed_roles)
        added_roles = _promote_support(excerpt.added_roles)
        promoted.append(excerpt._replace(removed_roles=removed_roles, added_roles=added_roles))
    return select_code(promoted)


def is_example(file: FileChange) -> bool:
    return bool(EXAMPLE.search(file.path))


def is_prose(line: str, path: str) -> bool:
    """Tell whether a line is blank, a comment, or a word to a linter."""
    text = line.strip("\\ \t\r\f")
    if not text or is_comment(line, path) or LINTER_COMMENT.match(line):
        return True
    return text.startswith(("# ", "dnl ")) and syntax_of(path) is UNKNOWN


def count_lines(excerpts: list[Excerpt]) -> int:
    return sum(len(excerpt.removed) + len(excerpt.added) for excerpt in excerpts)


def fold_line(line: str) -> str:
    """Return a line without what a formatter or a remark at its end can change."""
    if "#" in line or "/" in line:
        line = TRAILING_COMMENT.sub("", line)
    return "".join(line.split()).replace("'", '"').rstrip(",;")


def _select_lines(lines: list[str], roles: list[Role], wanted: Role) -> list[str]:
    return [line for line, role in zip(lines, roles, strict=False) if role is wanted]


def _promote_support(roles: list[Role]) -> list[Role]:
    return [Role.CODE if role is Role.SUPPORT else role for role in roles]


def _find_added_roles(edit: Edit, site: Site) -> list[Role]:
    lines = edit.added[:MAX_LINES]
    roles = _find_roles(lines, site)
    if not site.is_whole_file:
        return _mark_docstrings_by_look(lines, roles, edit, site)
    for offset in range(len(lines)):
        if site.outline.is_docstring(site.start + offset):
            roles[offset] = Role.PROSE
    return roles


def _find_removed_roles(edit: Edit, site: Site) -> list[Role]:
    lines = edit.removed[:MAX_LINES]
    if not lines:
        return []
    if site.is_whole_file and site.outline.is_in_string(site.start) and site.outline.is_docstring(site.start):
        # They are a docstring's up to the line that closes it.
        closing = next((number for number, line in enumerate(lines) if '"""' in line), len(lines))
        code = lines[closing + 1 :]
        return [Role.PROSE] * (len(lines) - len(code)) + _find_roles(code, site)
    return _mark_docstrings_by_look(lines, _find_roles(lines, site), edit, site)


def _mark_docstrings_by_look(lines: list[str], roles: list[Role], edit: Edit, site: Site) -> list[Role]:
    if syntax_of(site.outline.path) is not PYTHON:
        return roles
    outside = set(remove_docstrings(lines, edit.before))
    return [role if line in outside else Role.PROSE for line, role in zip(lines, roles, strict=True)]


def _find_roles(lines: list[str], site: Site) -> list[Role]:
    """Return each line's role, which it takes from the statement at the margin that it belongs to."""
    path = site.outline.path
    roles = []
    block_role = None
    follows_test_mark = False
    for line in lines:
        if is_prose(line, path):
            roles.append(Role.PROSE)
            continue
        if not measure_depth(line):
            is_test_mark = bool(TEST_MARK.match(line))
            block_role = Role.TEST if is_test_mark or follows_test_mark else _judge_statement(line, path)
            follows_test_mark = is_test_mark
        elif block_role is None:
            block_role = _find_block_role(line, site)
        roles.append(Role.SUPPORT if "import " in line and INNER_IMPORT.match(line) else block_role)
    return roles


def _find_block_role(line: str, site: Site) -> Role:
    """Return the role of the outermost block around an edit's first line."""
    outline = site.outline
    if outline.path.endswith((".c", ".h")):
        # C has no blocks of imports or tests.
        return Role.CODE
    headers = site.list_headers(line)
    if not headers:
        return _judge_statement("", outline.path)
    if has_test_mark(outline, headers[-1]) or outline.lines[headers[-1]].startswith("mod tests"):
        return Role.TEST
    return _judge_statement(outline.lines[headers[-1]], outline.path)


def _judge_statement(line: str, path: str) -> Role:
    if path.endswith(TYPES_FILES) or IMPORT.match(line) or TYPES.match(line) or line.startswith("__version__"):
        return Role.SUPPORT
    return Role.CODE


def _changes_code(excerpt: Excerpt) -> bool:
    removed = excerpt.removed
    added = excerpt.added
    if not removed or not added:
        return bool(removed or added)
    syntax = syntax_of(excerpt.file.path)
    if _fold_lines(removed, excerpt) != _fold_lines(added, excerpt):
        return True
    if syntax.layout in (FREE, WORDS):
        return False
    # Where indentation has meaning, it has none on a line that continues another.
    before = excerpt.edit.before
    continues_a_line = bool(before) and before[-1].endswith(("\\", ",", "(", "["))
    return not continues_a_line and measure_depth(removed[0]) != measure_depth(added[0])


def _fold_lines(lines: list[str], excerpt: Excerpt) -> str:
    """Return lines as one text, without their layout and without Python's type hints."""
    if syntax_of(excerpt.file.path) is PYTHON:
        lines = _remove_hints(lines, excerpt.site)
    return "".join(map(fold_line, lines)).replace(",", "")


def _remove_hints(lines: list[str], site: Site) -> list[str]:
    is_in_signature = False
    if ": " in lines[0] or " -> " in lines[0]:
        headers = [site.outline.lines[header] for header in site.list_headers(lines[0])[:1]]
        is_in_signature = any(SIGNATURE.match(header) and not header.endswith(":") for header in headers)
    bare = []
    for line in lines:
        is_in_signature = is_in_signature or bool(SIGNATURE.match(line))
        if is_in_signature:
            bare.append(ANNOTATION.sub("", line))
        elif HINTED_VARIABLE.match(line):
            bare.append(ANNOTATION.sub("", line, count=1))
        else:
            bare.append(line)
        is_in_signature = is_in_signature and not line.endswith(":")
    return bare
