"""What a diff adds to a lesson: where it applies, its tests, its authors' own notes, and a few lines to quote."""

import re
from itertools import islice
from typing import NamedTuple

from gitevolve.core.config import Config
from gitevolve.core.text import one_line
from gitevolve.git.change import Change, Edit, FileChange
from gitevolve.learn.distil.phrases import tells_of_exposed_secret
from gitevolve.memory.redact import MARK, redact, without_secrets
from gitevolve.syntax.comments import is_comment
from gitevolve.syntax.languages import FREE, WORDS, syntax_of
from gitevolve.syntax.line_kinds import are_imports, remove_docstrings
from gitevolve.syntax.paths import path_class
from gitevolve.syntax.symbols import edit_symbol
from gitevolve.syntax.tests import find_test_name, is_test_function, is_test_support

FILES_READ = 40
EDITS_READ = 30
LINES_READ = 40
TEXT_READ = 6000
MAX_TESTS = 3
QUOTED_LINES = 6
QUOTE_WIDTH = 120
PHRASE_WIDTH = 110

CHANGELOG = re.compile(r"(?i)(?:^|/)(?:change(?:s|log)|news|history)(?:\.(?:md|rst|txt))?$|(?:^|/)\.changeset/")
SECRETS_FILE = re.compile(
    r"(?i)(?:^|/)(?:\.env[^/]*|\.\w*(?:netrc|npmrc|pypirc|pgpass)|id_\w+)$|secret|credential|\.(?:pem|key)$"
)
SECRET_SOURCES = ("environ[", "environ.", "getenv", "env.", "env[", "env(", "env::var", "secrets.", "keyring", "vault")
EXAMPLE = re.compile(r"(?:^|/)(?:examples?|samples?|demos?|playground)/")


class Excerpt(NamedTuple):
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


def code_edits(files: list[FileChange]) -> list[Excerpt]:
    found = []
    every_edit = ((file, edit) for file in files for edit in file.edits)
    for file, edit in islice(every_edit, EDITS_READ):
        removed, added = _code(edit.removed, edit, file.path), _code(edit.added, edit, file.path)
        if removed != added and not _only_laid_out_anew(removed, added, edit, file.path):
            found.append(Excerpt(file, edit, removed, added))
    return found


def main_edits(edits: list[Excerpt]) -> list[Excerpt]:
    """Without edits to imports and examples, which only follow from the others."""
    edits = [edit for edit in edits if not EXAMPLE.search(edit.file.path)] or edits
    return [edit for edit in edits if not are_imports(edit.removed + edit.added)] or edits


def covering_tests(files: list[FileChange]) -> list[str]:
    """New tests by name; else the changed ones; else their files."""
    files = [file for file in files if not is_test_support(file.path)]
    edits = [(file.path, edit) for file in files for edit in file.edits[:EDITS_READ] if edit.added][:EDITS_READ]
    new = [(path, find_test_name(line)) for path, edit in edits for line in edit.added[:200]]
    if not any(name for _, name in new):
        enclosing = [(path, edit_symbol(edit)) for path, edit in edits]
        new = [(path, name) for path, name in enclosing if is_test_function(name)]
    named = [f"{path}::{name}" for path, name in new if name]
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


def added_comment(edits: list[Excerpt]) -> str:
    """The first short comment that was written beside new code."""
    for file, edit, _, added in edits[:4]:
        comment = [line.strip() for line in edit.added[:12] if line not in added and is_comment(line, file.path)]
        if not added or not 0 < len(comment) <= 5 or (comment[0].startswith("/*") and not comment[-1].endswith("*/")):
            continue
        # A comment that replaces or continues another is seen only in part.
        if not any(is_comment(line, file.path) for line in edit.before[-1:] + edit.removed[:12]):
            return " ".join(line.lstrip("#/*-;: ").rstrip("*/ ") for line in comment).strip()
    return ""


def secrets_in(edits: list[Excerpt]) -> list[str]:
    """A message may repeat a secret with nothing around it to show that it is one; the diff shows that."""
    code = "\n".join(line for edit in edits[:8] for line in edit.removed[:8] + edit.added[:8])
    hidden = without_secrets(code)
    values = re.findall(r"[^\s\"'`=:,;()@]{5,}", code) if hidden != code else []
    return [value for value in dict.fromkeys(values) if value not in hidden]


def scrubbed(text: str, secrets: list[str]) -> str:
    text = redact(text)[:TEXT_READ]
    for secret in secrets:
        text = text.replace(secret, MARK)
    return text


def quotable(edits: list[Excerpt], message: str) -> list[Excerpt]:
    """A secret with no telling shape or name still shows by the message, by its file, or by what replaces it."""
    if tells_of_exposed_secret(message):
        return []
    hidden = {path for path in {edit.file.path for edit in edits} if SECRETS_FILE.search(path)}
    return [edit for edit in edits if edit.file.path not in hidden and not _may_hold_secret(edit)]


def quote(edits: list[Excerpt], about: str) -> list[str]:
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


def described(edits: list[Excerpt], taken_back: bool = False) -> str:
    """A very small change as an instruction: to make it, or to leave it unmade. "" for any other change."""
    if len(edits) != 1 or size(edits) > QUOTED_LINES:
        return ""
    old, new = (_on_one_line(lines) for lines in _differing(edits[0]))
    if max(len(old), len(new)) > PHRASE_WIDTH or old == new:
        return ""
    if taken_back:
        action = (
            f"keep `{old}` rather than `{new}`" if old and new else f"leave out `{new}`" if new else f"keep `{old}`"
        )
    else:
        action = f"use `{new}` instead of `{old}`" if old and new else f"add `{new}`" if new else f"remove `{old}`"
    return f"In {edit_symbol(edits[0].edit) or edits[0].file.path}, {action}."


def size(edits: list[Excerpt]) -> int:
    return sum(len(edit.removed) + len(edit.added) for edit in edits)


def _code(lines: list[str], edit: Edit, path: str) -> list[str]:
    code = [line for line in lines[:LINES_READ] if line.strip() and not is_comment(line, path)]
    return remove_docstrings(code, edit.before) if code and path.endswith(".py") else code


def _only_laid_out_anew(removed: list[str], added: list[str], edit: Edit, path: str) -> bool:
    """Where indentation has meaning, it has none on a line that continues another."""
    if " ".join(removed).split() != " ".join(added).split():
        return False
    continues_a_line = bool(edit.before) and edit.before[-1].endswith(("\\", ",", "(", "["))
    return continues_a_line or syntax_of(path).layout in (FREE, WORDS)


def _may_hold_secret(edit: Excerpt) -> bool:
    old, new = "\n".join(edit.removed).lower(), "\n".join(edit.added).lower()
    if old and any(source in new and source not in old for source in SECRET_SOURCES):
        return True
    return (
        "private key-" in old or "private key-" in new or "PRIVATE KEY-" in "".join(edit.edit.before + edit.edit.after)
    )


def _on_one_line(lines: list[str]) -> str:
    text = redact("\n".join(lines))

    def separator(end: re.Match[str]) -> str:
        return " " if text.count("(", 0, end.start()) > text.count(")", 0, end.start()) else "; "

    return " ".join(re.sub(r"(?<=[\w)\]\"'])\n(?=\w)", separator, text).split())


def _differing(edit: Excerpt) -> tuple[list[str], list[str]]:
    """Where room is short, lines that were only indented anew give way."""
    removed, added = [line.strip() for line in edit.removed], [line.strip() for line in edit.added]
    gone, new = [line for line in removed if line not in added], [line for line in added if line not in removed]
    return (gone, new) if (gone or new) and size([edit]) > QUOTED_LINES else (removed, added)


def _relevance(edit: Excerpt, wanted: set[str]) -> tuple[int, bool, int]:
    text = "\n".join(edit.removed[:QUOTED_LINES] + edit.added[:QUOTED_LINES]).lower()
    return sum(word in text for word in wanted), bool(edit.added), -abs(size([edit]) - QUOTED_LINES)
