"""Reading `.gitattributes` files of the work tree, since a hook cannot afford a `git check-attr` process."""

import os
import re
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from gitevolve.core.config import Config

MAX_FILE_BYTES = 1024 * 1024
PATTERN_AND_ATTRIBUTES = r'\s*+(?:"([^"]*+)"|(\S++))\s++(.*)'


class Rule(NamedTuple):
    """One line of a `.gitattributes` file."""

    # The pattern's parts between slashes, from the file's own folder.
    pattern: list[str]
    # True where set, False where unset, and None where made unspecified again.
    values: dict[str, bool | None]


class Attributes:
    """The true or false attributes of paths, for the attributes whose names start with `prefix`."""

    def __init__(self, root: Path, prefix: str) -> None:
        self._root = root
        self._prefix = prefix
        self._rules_by_folder: dict[str, list[Rule]] = {}

    def find_values(self, path: str) -> dict[str, bool | None]:
        """Return the attributes of a path. As in git, a deeper file wins, and in a file the later line."""
        parts = path.split("/")
        values: dict[str, bool | None] = {}
        for depth in range(len(parts)):
            for rule in self._rules_in("/".join(parts[:depth])):
                if _matches(rule.pattern, parts[depth:]):
                    values.update(rule.values)
        return values

    def _rules_in(self, folder: str) -> list[Rule]:
        if folder not in self._rules_by_folder:
            text = _read_file(os.path.join(self._root, folder, ".gitattributes"))
            lines = [line for line in text.splitlines() if self._prefix in line]
            self._rules_by_folder[folder] = [rule for rule in map(_parse_rule, lines) if rule]
        return self._rules_by_folder[folder]


class RepoConfig(Config):
    """A repository's configuration, with the attributes that GitHub's Linguist reads, which add to its path classes."""

    def __init__(self, config: Config, root: Path) -> None:
        super().__init__(config.layers)
        self.linguist = Attributes(root, "linguist-")


def _read_file(path: str) -> str:
    """Return the text of an attributes file, or "" where git too would pass it over: a link, or an unreadable file."""
    if not os.path.isfile(path) or os.path.islink(path) or not os.access(path, os.R_OK):
        return ""
    with open(path, "rb") as file:
        return file.read(MAX_FILE_BYTES).decode("utf-8-sig", errors="surrogateescape")


def _parse_rule(line: str) -> Rule | None:
    parts = re.match(PATTERN_AND_ATTRIBUTES, line)
    # Comments, negated patterns, which git forbids here, and definitions of macros.
    if not parts or line.lstrip().startswith(("#", "!", "[attr]")):
        return None
    pattern = (parts[1] or parts[2] or "").replace("[^", "[!")
    # A pattern without a slash matches a name at any depth.
    if "/" not in pattern:
        pattern = f"**/{pattern}"
    # A last `**` matches what is inside a folder, and not the folder's own name.
    if pattern.endswith("/**"):
        pattern += "/*"
    return Rule(pattern.removeprefix("/").split("/"), dict(map(_parse_attribute, parts[3].split())))


def _parse_attribute(text: str) -> tuple[str, bool | None]:
    if text.startswith("!"):
        return text[1:], None
    if text.startswith("-"):
        return text[1:], False
    name, _, value = text.partition("=")
    return name, value.lower() != "false"


def _matches(pattern: list[str], parts: list[str]) -> bool:
    """Tell whether a pattern matches a whole path. Unlike in `.gitignore`, a folder's name does not match its files."""
    # How many parts of the path the pattern so far can have used up.
    positions = {0}
    for glob in pattern:
        if glob == "**":
            positions = set(range(min(positions), len(parts) + 1))
        else:
            positions = {at + 1 for at in positions if at < len(parts) and fnmatchcase(parts[at], glob)}
        if not positions:
            return False
    return len(parts) in positions
