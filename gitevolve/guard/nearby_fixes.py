"""The first, cheap step of looking for weakened fixes: which fixes have lines where a change edits?"""

from collections import Counter
from typing import NamedTuple

from gitevolve.git.change import Change, Edit, FileChange
from gitevolve.git.repo import Repo
from gitevolve.memory.index.database import Index
from gitevolve.memory.index.places import find_names
from gitevolve.memory.index.precedents import find_fix_lines
from gitevolve.syntax.fingerprints import fingerprints, is_distinctive, list_joined_statements, select_code_files
from gitevolve.syntax.languages import BLOCKS, FREE, language_of, suffix, syntax_of
from gitevolve.syntax.paths import path_class

# How far below an edit that switches code off the file is read.
MAX_SWITCHED_OFF_LINES = 200
DATA_SUFFIXES = ("json", "jsonc", "json5", "html")
# A fix's sample shows the fault, and does not mend it.
SAMPLE_FOLDERS = ("examples/", "playground/")
TESTS = ("if", "el", "while", "unless", "assert", "catch", "except", "&&", "||", "and ", "or ")
NEVER_TRUE = ("#if0", "ifFalse", "if(false)", "if(0)", "iffalse", "if0:")
CONSTANT_OPERANDS = ("false&&", "&&false", "true||", "||true", "0&&", "&&0", "Falseand", "andFalse", "Trueor", "orTrue")


class FixedFile(NamedTuple):
    """A changed file in which fixes have lines at or beside the edits."""

    file: FileChange
    # Every name that it has had.
    names: list[str]
    # The fingerprints that each fix has there, by its key.
    fix_lines: dict[str, set[int]]


def find_fixed_files(repo: Repo, index: Index, change: Change) -> list[FixedFile]:
    """Return the files in which the change may take something from a fix."""
    found = []
    for file in select_code_files(change, repo.config):
        # What a deleted file's fixes protected goes with them.
        if file.status in "AD" or not _is_program(file.path, repo):
            continue
        names = find_names(index, file.path, file.old_path)
        if not names:
            continue
        if any(_may_switch_off(edit, file.path) for edit in file.edits):
            file = _widen_edits(repo, file)
        lines = [line for edit in file.edits for line in _list_lines_at_risk(edit, file.path)]
        fix_lines = find_fix_lines(index, names, lines) if lines else {}
        if fix_lines:
            found.append(FixedFile(file, list(names.values()), fix_lines))
    return found


def rank_fixes(fix_lines: dict[str, set[int]], lines: set[int]) -> Counter[str]:
    """Return how much of these lines each fix has. A short line, which could be any other, counts for little."""
    weights: Counter[str] = Counter()
    for key, own_lines in fix_lines.items():
        for line in own_lines & lines:
            weights[key] += 4 if is_distinctive(line) else 1
    return weights


def _is_program(path: str, repo: Repo) -> bool:
    """Return whether a file is the project's own code, in a language whose statements can be read."""
    if path.startswith(SAMPLE_FOLDERS):
        return False
    is_language = language_of(path) is not None or syntax_of(path).layout in (FREE, BLOCKS)
    return is_language and suffix(path) not in DATA_SUFFIXES and path_class(path, repo.config) != "test"


def _list_lines_at_risk(edit: Edit, path: str) -> list[int]:
    """Return the fingerprints of the lines that an edit may take something from. Adding code endangers none."""
    lines = edit.before + edit.removed + edit.after
    if _may_switch_off(edit, path):
        return fingerprints(lines, path) + list_joined_statements(lines, path)
    removed = fingerprints(edit.removed, path)
    if not removed:
        return []
    at_risk = removed + list_joined_statements(edit.removed, path)
    # A fix's test may have been retouched since, or be wrapped anew. Its neighbours still tell where it is.
    is_in_statement = bool(edit.before) and edit.before[-1].rstrip().endswith(("(", ",", "&&", "||"))
    if is_in_statement or any(line.lstrip("} \t").startswith(TESTS) for line in edit.removed):
        at_risk += fingerprints(edit.before[-1:] + edit.after[:1], path) + list_joined_statements(lines, path)
    return at_risk


def _may_switch_off(edit: Edit, path: str) -> bool:
    """Return whether an edit's added lines may keep the code below them from running."""
    added = [line for line in edit.added if line.strip()]
    if not added:
        return False
    syntax = syntax_of(path)
    old_text = "".join("".join(edit.removed).split())
    new_text = "".join("".join(added).split())
    if any(mark in new_text and mark not in old_text for mark in NEVER_TRUE + CONSTANT_OPERANDS):
        return True
    if syntax.block and new_text.count(syntax.block[0]) > new_text.count(syntax.block[1]):
        return syntax.block[0] not in old_text
    if added[-1].strip() in syntax.long_quotes and not edit.removed:
        return new_text.count(added[-1].strip()) == 1
    return _returns_early(added[-1], edit.after)


def _returns_early(line: str, after: list[str]) -> bool:
    following = next((other for other in after if other.strip()), "")
    margin = line.removesuffix(line.lstrip())
    return line.lstrip().startswith("return") and bool(following) and following.startswith(margin)


def _widen_edits(repo: Repo, file: FileChange) -> FileChange:
    """Return the file with many unchanged lines after each edit that may switch them off."""
    from gitevolve.git.objects import read_blobs

    [blob] = read_blobs(repo, [file.old_blob], lenient=True) if file.old_blob else [None]
    if blob is None:
        return file
    lines = blob.decode(errors="backslashreplace").replace("\r\n", "\n").split("\n")
    edits = []
    for number, edit in enumerate(file.edits, 1):
        start = edit.old_line - 1 + len(edit.removed)
        end = start + MAX_SWITCHED_OFF_LINES
        if number < len(file.edits):
            end = min(end, file.edits[number].old_line - 1)
        is_same_text = lines[start : start + len(edit.after)] == edit.after
        if is_same_text and _may_switch_off(edit, file.path):
            edit = edit._replace(after=lines[start:end])
        edits.append(edit)
    return file._replace(edits=edits)
