"""What a diff adds to a lesson: where it applies, its tests, its authors' own notes, and a few lines to quote."""

import re
from typing import NamedTuple

from gitevolve.classify.comments import is_comment
from gitevolve.classify.paths import path_class
from gitevolve.classify.symbols import defined_name, edit_symbol
from gitevolve.core.config import Config
from gitevolve.core.text import one_line
from gitevolve.git.change import Change, Edit, FileChange
from gitevolve.memory.redact import redact

FILES_READ = 40
EDITS_READ = 30
LINES_READ = 40
MAX_TESTS = 4
QUOTED_LINES = 6
QUOTE_WIDTH = 120
PHRASE_WIDTH = 110

CHANGELOG = re.compile(r"(?i)(?:^|/)(?:change(?:s|log)|news|history)(?:\.(?:md|rst|txt))?$|(?:^|/)\.changeset/")
SECRETS_FILE = re.compile(
    r"(?i)(?:^|/)(?:\.env[^/]*|\.\w*(?:netrc|npmrc|pypirc|pgpass)|id_\w+)$|secret|credential|\.(?:pem|key)$"
)
FROM_ENVIRONMENT = re.compile(r"(?i)\benviron|getenv|\benv[.\[(:]|vault|keyring")
IMPORT = re.compile(r"\s*+(?:import |from \S++ import |#\s*+include|use \S++;|using \S++;)")
TITLED_TEST = re.compile(r"\s*+(?:(?:it|test)(?:\.\w++(?:\([^()]*+\))?)?[( ]|AT_SETUP\()[\"'`\[]([^\"'`\]]{1,100})")


class CodeEdit(NamedTuple):
    """An edit's lines of code, without blank lines and comments."""

    file: FileChange
    edit: Edit
    removed: list[str]
    added: list[str]


def files_by_class(change: Change, config: Config) -> dict[str, list[FileChange]]:
    classes: dict[str, list[FileChange]] = {}
    for file in change.files[:FILES_READ]:
        classes.setdefault(path_class(file.path, config), []).append(file)
    return classes


def code_edits(files: list[FileChange]) -> list[CodeEdit]:
    found = []
    for file, edit in [(file, edit) for file in files for edit in file.edits[:EDITS_READ]][:EDITS_READ]:
        removed, added = _code(edit.removed, file.path), _code(edit.added, file.path)
        if removed != added:
            found.append(CodeEdit(file, edit, removed, added))
    return found


def main_edits(edits: list[CodeEdit]) -> list[CodeEdit]:
    """Without edits to imports, which only follow from the others."""
    return [edit for edit in edits if not all(map(IMPORT.match, edit.removed + edit.added))] or edits


def covering_tests(files: list[FileChange]) -> list[str]:
    """New tests by name; else the changed ones; else their files."""
    files = [file for file in files if file.status != "D"]
    edits = [(file.path, edit) for file in files for edit in file.edits[:EDITS_READ] if edit.added][:EDITS_READ]
    new = [(path, _test_name(line)) for path, edit in edits for line in edit.added[:200] if _may_name_test(line)]
    named = [f"{path}::{name}" for path, name in new if name]
    named = named or [f"{path}::{name}" for path, edit in edits if "test" in (name := edit_symbol(edit)).lower()]
    return list(dict.fromkeys(named or (path for path, _ in edits)))[:MAX_TESTS]


def changelog_entry(change: Change) -> str:
    """The one short entry that the change adds to a changelog."""
    edits = [edit for file in change.files[:FILES_READ] if CHANGELOG.search(file.path) for edit in file.edits]
    if len(edits) != 1 or edits[0].removed or len(edits[0].added) > 12:
        return ""
    entries = re.split(r"(?m)^ ?[-*] +", "\n".join(edits[0].added))[1:]
    text = entries[0].partition("\n\n")[0] if len(entries) == 1 else ""
    return " ".join(
        re.sub(r":(?:issue|pr|ghsa):`[^`]*+`,?|:\w++:(?=`)|\(`#[^)]*+\)", "", text).replace("``", "`").split()
    )


def added_comment(edits: list[CodeEdit]) -> str:
    """The first comment that was written beside new code."""
    for found in edits[:4]:
        lines = found.edit.added[:12]
        if found.added and len(found.added) < len(lines):
            comment = [line for line in lines if line.strip() and line not in found.added + found.edit.removed]
            text = " ".join(line.strip().lstrip("#/*-;: ").rstrip("*/ ") for line in comment)
            if (
                text.count(" ") >= 4
                and len(comment) <= 5
                and not any(x not in found.removed and x.strip() for x in found.edit.removed)
            ):
                return text.strip()
    return ""


def quotable(edits: list[CodeEdit]) -> list[CodeEdit]:
    """Redaction knows a secret by its shape or its name. One with neither shows by its file, or by what replaces it."""
    return [
        edit
        for edit in edits
        if not SECRETS_FILE.search(edit.file.path)
        and not any("PRIVATE KEY" in line for line in (*edit.edit.before, *edit.removed, *edit.added, *edit.edit.after))
        and not (
            edit.removed
            and FROM_ENVIRONMENT.search("\n".join(edit.added))
            and not FROM_ENVIRONMENT.search("\n".join(edit.removed))
        )
    ]


def quote(edits: list[CodeEdit], about: str) -> list[str]:
    """The lines of a small change, or of the edit that shares most words with `about`."""
    if size(edits) > QUOTED_LINES:
        wanted = set(re.findall(r"[a-z]{4,}", about.lower()))
        edits = [max(edits, key=lambda edit: _relevance(edit, wanted))]
    lines = []
    for edit in edits:
        removed, added = _differing(edit)
        removed = removed[: max(QUOTED_LINES // 2, QUOTED_LINES - len(added))]
        lines += [f"- {line}" for line in removed] + [f"+ {line}" for line in added]
    return [one_line(redact(line), QUOTE_WIDTH) for line in lines[:QUOTED_LINES]]


def described(edits: list[CodeEdit]) -> str:
    """A very small change as an instruction; "" for any other."""
    if len(edits) != 1 or size(edits) > QUOTED_LINES:
        return ""
    old, new = (" ".join(redact("\n".join(lines)).split()) for lines in _differing(edits[0]))
    if max(len(old), len(new)) > PHRASE_WIDTH or old == new:
        return ""
    action = f"use `{new}` instead of `{old}`" if old and new else f"add `{new}`" if new else f"remove `{old}`"
    return f"In {edit_symbol(edits[0].edit) or edits[0].file.path}, {action}."


def size(edits: list[CodeEdit]) -> int:
    return sum(len(edit.removed) + len(edit.added) for edit in edits)


def _code(lines: list[str], path: str) -> list[str]:
    return [line for line in lines[:LINES_READ] if line.strip() and not is_comment(line, path)]


def _differing(edit: CodeEdit) -> tuple[list[str], list[str]]:
    """Lines that were only indented anew say nothing, unless they are all there is."""
    removed, added = [line.strip() for line in edit.removed], [line.strip() for line in edit.added]
    gone, new = [line for line in removed if line not in added], [line for line in added if line not in removed]
    return (gone, new) if gone or new else (removed, added)


def _relevance(edit: CodeEdit, wanted: set[str]) -> tuple[int, bool, int]:
    text = "\n".join(edit.removed[:QUOTED_LINES] + edit.added[:QUOTED_LINES]).lower()
    return sum(word in text for word in wanted), bool(edit.added), -abs(size([edit]) - QUOTED_LINES)


def _may_name_test(line: str) -> bool:
    return "est" in line or "it(" in line or "it " in line or "AT_SETUP" in line


def _test_name(line: str) -> str:
    if titled := TITLED_TEST.match(line):
        return titled[1]
    name = defined_name(line)
    return name if name.lower().startswith("test") and "(" in line and "class " not in line else ""
