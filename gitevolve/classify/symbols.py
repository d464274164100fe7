"""The names of the definitions that a change touches, read from the diff alone."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache

from gitevolve.git.change import Edit, FileChange

LINES_READ = 4
EDITS_READ = 24
LINE_WIDTH = 160
PROSE_SUFFIXES = (".md", ".rst", ".txt", ".adoc", ".html", ".xml", ".json", ".yml", ".yaml", ".toml", ".lock", ".svg")

NAME = r"((?:[^\W\d]|\$)[\w$]*+)"
MODIFIERS = (
    r"(?:(?:export|default|declare|async|pub(?:\(\w+\))?|public|private|protected|internal|static|final|abstract"
    r"|override|open|data|sealed|suspend|unsafe|local|typedef) )*+"
)
STATEMENT = r"(?:if|elif|else|for|foreach|while|switch|catch|do|try|return|new|throw|await|with|case|assert|import)\b"
DEFINITIONS = (
    rf"\s*+{MODIFIERS}(?:defp?|func|function\*?|fn|fun|sub) (?:\([^()]*+\) |\w++[.:])?{NAME}[?!]?\s*+(?:[(<\[{{]|$)",
    rf"\s*+{MODIFIERS}(?:class|interface|trait|module|record) {NAME}\s*+(?:[(<:{{\[]|extends|implements|$)",
    rf"\s*+{MODIFIERS}(?:struct|enum|union|impl) {NAME}(?:<.*>)?\s*+(?:\{{|$)",
    rf"\s*+{MODIFIERS}(?:const|let|var) {NAME} = (?:async )?(?:function\b|(?:\([^()]*+\)|\w++)(?:: [^=]++| )=>)",
    rf"{MODIFIERS}(?:const|let|var|type|#\s*+define) {NAME}",
    rf"{NAME}(?:: [^=]++| )= ",
    # C: at the margin, with its type before it or on the line above.
    rf"(?!{STATEMENT})(?:[\w:<>]++[ *&]++)*(?:\w++::)*+{NAME}\((?:[^;]*[,({{)])?\s*+$",
    # Methods of languages with braces: a type or modifier and an open parenthesis, or a name and an open brace.
    rf"\s++(?:public|private|protected|static) (?:[\w<>\[\],.?]++ )*+{NAME}\([^;]*+$",
    rf"\s++(?!{STATEMENT}|function\b)(?:[\w<>\[\]]++ )*+{NAME}\([^;()'\"]*+\)(?:: [^=;{{]++| throws [\w, ]++| )"
    r"\{\s*+$",
)


def edit_symbol(edit: Edit) -> str:
    """The definition that the edit changes or lies in; "" if there is none."""
    changed = [line for line in edit.removed[:LINES_READ] + edit.added[:LINES_READ] if line.strip()]
    if not changed:
        return ""
    depth = _depth(changed[0])
    for line in changed:
        if _depth(line) <= depth and (name := defined_name(line)):
            return name
    if changed[0].lstrip().startswith("@"):
        return next(filter(None, map(defined_name, edit.after)), "")
    for line in (*reversed(edit.before), edit.heading):
        if line.strip() and _depth(line) < depth:
            if name := defined_name(line):
                return name
            depth = _depth(line)
    return ""


def changed_symbols(files: Iterable[FileChange], limit: int = 8) -> list[str]:
    """In the order of the diff, each once."""
    names: dict[str, None] = {}
    unread = EDITS_READ
    for file in files:
        if file.path.endswith(PROSE_SUFFIXES):
            continue
        for edit in file.edits:
            if len(names) >= limit or not unread:
                return list(names)
            unread -= 1
            if name := edit_symbol(edit):
                names[name] = None
    return list(names)


@lru_cache(maxsize=1024)
def defined_name(line: str) -> str:
    """The name that a line defines, in most common languages; "" for any other line."""
    found = _definition().match(line[:LINE_WIDTH])
    return found[found.lastindex or 0] if found else ""


@cache
def _definition() -> re.Pattern[str]:
    return re.compile("|".join(DEFINITIONS))


def _depth(line: str) -> int:
    """Indentation. C's braces, labels and conditionals, and a signature's last line, are inside despite the margin."""
    depth = len(line) - len(line.lstrip())
    inside = line.startswith(("{", ")", "#if", "#e"), depth) or (not depth and line.rstrip(":").isidentifier())
    return depth + inside
