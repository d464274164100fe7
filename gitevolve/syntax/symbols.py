"""The names of the definitions that a change touches, read from the diff alone."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import islice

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
# In Go, the first parenthesis may hold a receiver.
NAME_BEFORE_PARENTHESIS = r"\b(?!func\b)(\w++) ?\("


def edit_symbol(edit: Edit) -> str:
    """Return the name of the definition that the edit changes or lies in, or ""."""
    changed = [line for line in edit.removed[:LINES_READ] + edit.added[:LINES_READ] if line.strip()]
    if not changed:
        return ""
    depth = _measure_depth(changed[0])
    name = _find_first_name(line for line in changed if _measure_depth(line) <= depth)
    if name:
        return name
    is_decorator = changed[0].lstrip().startswith("@")
    if is_decorator:
        return _find_first_name(edit.after)
    return _find_enclosing_name(edit, depth)


def changed_symbols(files: Iterable[FileChange], limit: int = 8) -> list[str]:
    """Return the names of the definitions that the files' first edits touch, in the order of the diff, each once."""
    edits = (edit for file in files if not file.path.endswith(PROSE_SUFFIXES) for edit in file.edits)
    names: list[str] = []
    for edit in islice(edits, EDITS_READ):
        if len(names) >= limit:
            break
        name = edit_symbol(edit)
        if name and name not in names:
            names.append(name)
    return names


@lru_cache(maxsize=1024)
def defined_name(line: str) -> str:
    """Return the name that a line defines, in most common languages, or "" for any other line."""
    found = _compile_definitions().match(line[:LINE_WIDTH])
    return found[found.lastindex or 0] if found else ""


def heading_function(heading: str) -> str:
    """Return the function that a hunk's heading names, or "". For hooks, which cannot afford to compile DEFINITIONS."""
    found = re.search(NAME_BEFORE_PARENTHESIS, heading)
    return found[1] if found else ""


def _find_first_name(lines: Iterable[str]) -> str:
    for line in lines:
        name = defined_name(line)
        if name:
            return name
    return ""


def _find_enclosing_name(edit: Edit, depth: int) -> str:
    """Return the nearest definition above an edit at this depth, climbing out one block at a time."""
    for line in (*reversed(edit.before), edit.heading):
        if not line.strip() or _measure_depth(line) >= depth:
            continue
        name = defined_name(line)
        if name:
            return name
        depth = _measure_depth(line)
    return ""


@cache
def _compile_definitions() -> re.Pattern[str]:
    return re.compile("|".join(DEFINITIONS))


def _measure_depth(line: str) -> int:
    """Return a line's indentation, plus one if it is inside a definition despite its margin."""
    indent = len(line) - len(line.lstrip())
    # C's opening brace and conditionals, and the last line of a signature.
    continues_definition = line.startswith(("{", ")", "#if", "#e"), indent)
    is_label = not indent and line.rstrip(":").isidentifier()
    return indent + 1 if continues_definition or is_label else indent
