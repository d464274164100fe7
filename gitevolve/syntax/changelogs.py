"""The entries that a change adds to a changelog: to one file for all, or as a fragment in a file of its own.

Patterns here are plain strings, so that a hook compiles none unless a path calls for it.
"""

import re
from typing import NamedTuple

from gitevolve.git.change import Change, FileChange
from gitevolve.syntax.paths import is_fixture

PATH_HINTS = ("change", "news", "history", "release")
WHOLE_LOG = r"(?i)(?:^|/)(?:change(?:s|log)|news|history|release[-_]notes)(?:\.(?:md|rst|txt|adoc))?$"
FRAGMENT_FOLDER = (
    r"(?i)(?:^|/)(?:\.changeset|\.changes/unreleased|change(?:s|logs?)(?:\.d|/fragments|/unreleased)?"
    r"|news(?:fragments|\.d)?|releasenotes/notes)/(?:next/[^/]++/)?[^/]++$"
)
FRAGMENT_NAME = r"(?i)(?!readme|_?template|index\.|config\.)[^/]*\.(?:md|rst|txt|ya?ml|bugfix|feature|trivial|removal)$"
# As in `123.bugfix.rst`.
FIX_NAME = r"(?i)\.(?:bugfix|bug|fix|fixed|security)(?:\.|$)"
FIX_HEADING = r"(?i)\W*+(?:bug ?fix(?:es)?|fix(?:e[sd])?|security)\W*+$"
HEADING = r"#++ |[-=~^*]{3,}+\s*+$|\w[\w ]*+:\s*+$|\.\. "
BULLET = r"(\s*+)[-*+] ++(?:[|>]-?$)?"
FRONT_MATTER = r"(?s)\s*+---\n(.*?)\n?---\n"
CREDIT = r"(?:-- ?[Bb]y|\b(?:Patch|Contributed) by|\bThanks(?: to)?) (?::user:|`?@).*|\bThanks (?:to )?[A-Z].*"
TICKET_ROLE = r"\(?:(?:issue|pr|pull|ghsa|gh|user):`[^`]*+`[,)]?|\(?`#\d++[^`]*+`_*+[):]?|^#\d++:"
# `:func:`text <target>`` and `:class:`~package.Name``.
ROLE = r"(?::[\w-]++)++:`(?:~[\w.]*\.)?([^`<]*?)\s*+(?:<[^`>]*+>)?`"
LINK = r"`([^`<]+?) <[^`>]*+>`_++|\[([^\]]++)\]\([^)]*+\)"
MAX_FILES = 200
MAX_LINES = 60
# More entries than this are a release, or a changelog that was rearranged.
MAX_ENTRIES = 4


class Entry(NamedTuple):
    # One line, without markup and ticket numbers. It is not redacted.
    text: str
    # Whether its file's name, its kind of release or its heading says so.
    is_fix: bool


def is_changelog(path: str) -> bool:
    if not _has_hint(path) or is_fixture(path):
        return False
    return bool(re.search(WHOLE_LOG, path)) or _is_fragment(path)


def read_entries(change: Change) -> list[Entry]:
    """Return the entries that a change adds. A release, which adds many, gives none."""
    entries = []
    for file in change.files[:MAX_FILES]:
        if not is_changelog(file.path):
            continue
        if _is_fragment(file.path):
            entries += _read_fragment(file)
        else:
            entries += _read_whole_log(file)
    entries = [entry for entry in entries if entry.text]
    return entries if len(entries) <= MAX_ENTRIES else []


def find_fix_fragment(files: list[FileChange]) -> str:
    """Return the path of a new fragment that marks a fix, if every new fragment does; or else ""."""
    fragments = [file for file in files if file.status == "A" and _is_fragment(file.path)]
    entries = read_entries(Change(fragments))
    if entries and all(entry.is_fix for entry in entries):
        return fragments[0].path
    return ""


def _has_hint(path: str) -> bool:
    lowered = path.lower()
    return any(hint in lowered for hint in PATH_HINTS)


def _is_fragment(path: str) -> bool:
    if not _has_hint(path) or not re.search(FRAGMENT_FOLDER, path):
        return False
    return bool(re.match(FRAGMENT_NAME, path.rpartition("/")[2]))


def _read_fragment(file: FileChange) -> list[Entry]:
    if file.status != "A":
        return []
    lines = [line.lstrip("\ufeff").rstrip() for line in file.added[:MAX_LINES]]
    text = "\n".join(lines)
    if file.path.endswith((".yml", ".yaml")) or re.match(r"\s*+### ", text):
        return _read_list(lines, [])

    is_fix = bool(re.search(FIX_NAME, file.path.rpartition("/")[2]))
    front_matter = re.match(FRONT_MATTER, text)
    if front_matter:
        # A changeset names the kind of release that each package needs.
        releases = re.findall(r"(?m):\s*+[\"']?(\w++)[\"']?$", front_matter[1])
        is_fix = set(releases) == {"patch"}
        text = text[front_matter.end() :]
    first_paragraph, _, _ = text.strip().partition("\n\n")
    return [Entry(_remove_markup(first_paragraph.removeprefix("- ")), is_fix)]


def _read_whole_log(file: FileChange) -> list[Entry]:
    removed = {line.strip() for line in file.removed}
    entries = []
    for edit in file.edits:
        # An entry that is reworded or moved belongs to an earlier change.
        is_moved = any(len(line) > 20 and line.strip() in removed for line in edit.added)
        is_reworded = any(len(line.split()) > 3 for line in edit.removed)
        if not is_moved and not is_reworded:
            entries += _read_list(edit.added[:MAX_LINES], edit.before)
    return entries


def _read_list(lines: list[str], before: list[str]) -> list[Entry]:
    """Return the items of a list. `before` are the lines above it, which may hold its heading."""
    is_fix = any(re.match(FIX_HEADING, line) for line in before)
    items: list[tuple[list[str], bool]] = []
    is_open = False
    for line in lines:
        bullet = re.match(BULLET, line)
        if bullet and is_open and " ".join(items[-1][0]).endswith(":"):
            # An item that only names an area, with the entry below it.
            items[-1][0].append(line[bullet.end() :])
        elif bullet:
            items.append(([line[bullet.end() :]], is_fix))
            is_open = True
        elif re.match(HEADING, line) or re.match(FIX_HEADING, line):
            is_open = False
            if re.search(r"\w", line):
                is_fix = bool(re.match(FIX_HEADING, line))
        elif is_open and line.strip():
            items[-1][0].append(line)
        else:
            is_open = False
    return [Entry(_remove_markup(" ".join(parts)), marks_fix) for parts, marks_fix in items]


def _remove_markup(text: str) -> str:
    text = re.sub(CREDIT, "", " ".join(text.split()))
    text = re.sub(TICKET_ROLE, "", text)
    text = re.sub(ROLE, r"`\1`", text)
    text = re.sub(LINK, r"\1\2", text.replace("``", "`"))
    text = re.sub(r" (?=[.,](?: |$))", "", " ".join(text.split()))
    return text.strip(" :,")
