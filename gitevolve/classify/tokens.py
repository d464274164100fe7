"""Source text as its program would see it: without comments, and without the layout that means nothing."""

import re
from functools import cache
from typing import NamedTuple

from gitevolve.classify.comments import TOOL_TAGS, Syntax, is_directive

# An unclosed string runs to the end of its line, which keeps matching linear and errs towards "changed".
SHORT_STRING = r""""(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?"""
REGEX_LITERAL = r"(?:(?<=[(=,:!&|?])|(?<=[(=,:&|?n] ))/(?:\\.|[^/\\\n])+/"
# `#define F(x)` and `#define F (x)` differ, as do `a - -b` and `a--b`.
CODE = r"\#\s*define\s+\w+\(?|\w+|\\.|\+\+|--|&&|\|\||[<>=!]=|."
OPENERS, CLOSERS = ("(", "[", "{"), (")", "]", "}")


class Source(NamedTuple):
    code: list[str]
    comments: list[str]


def read_source(text: str, syntax: Syntax) -> Source:
    """Two texts with equal `code` are the same program."""
    tokens, comments = [], []
    for comment, token in scanner(syntax).findall(text):
        if comment and not is_directive(comment):
            comments += (said := comment.split())
            tokens += sorted(TOOL_TAGS.intersection(said))
            tokens.append("\n" if "\n" in comment else " ")
        else:
            tokens.append(token or comment.strip())
    if syntax.layout == "python":
        code = _python_code(tokens, comments)
    elif syntax.layout == "free":
        code = _free_code(tokens, syntax)
    else:
        code = _line_code(tokens, syntax.layout == "exact")
    return Source([_requoted(token) for token in code] if syntax.either_quote else code, comments)


def uncommented_lines(text: str, syntax: Syntax) -> list[str]:
    """Each line without its comments and docstrings."""
    kept = ["\n"]
    for comment, token in scanner(syntax).findall(text):
        starts_line = "\n" in kept[-1] or (kept[-1].isspace() and "\n" in kept[-2])
        is_docstring = syntax.layout == "python" and starts_line and token.startswith(syntax.long_quotes)
        kept.append("\n" * (comment or token).count("\n") if comment or is_docstring else token)
    return "".join(kept[1:]).split("\n")


@cache
def scanner(syntax: Syntax) -> re.Pattern[str]:
    """Finds pairs of a comment and any other token, one of which is empty."""
    # Not the slashes of a URL, nor the hash of `$#`.
    start = {"free": "(?<!:)", "python": ""}.get(syntax.layout, r"(?<!\S)")
    comments = [rf"{start}{re.escape(marker)}[^\n]*" for marker in syntax.line]
    if syntax.block:
        comments.insert(0, r"(?<![\w*.]){}.*?(?:{}|\Z)".format(*map(re.escape, syntax.block)))
    strings = [rf"{quote}(?:\\.|.)*?(?:{quote}|\Z)" for quote in syntax.long_quotes]
    if syntax.either_quote and syntax.layout == "free":
        strings.append(REGEX_LITERAL)
    others = "|".join([*strings, SHORT_STRING, r"\n|[ \t]+", CODE])
    return re.compile(f"({'|'.join(comments) or '(?!)'})|({others})", re.DOTALL | re.ASCII)


def _line_code(tokens: list[str], exact: bool) -> list[str]:
    text = "".join(token if exact or token.strip(" \t") else " " for token in tokens)
    return [kept for line in text.split("\n") if (kept := line.rstrip() if exact else line.strip())]


def _free_code(tokens: list[str], syntax: Syntax) -> list[str]:
    last = tokens[-1] if tokens else ""
    if last.startswith(syntax.long_quotes) and not last[1:].endswith(syntax.long_quotes):
        # The quote may as well close a string that began above, so every space counts.
        return tokens
    code: list[str] = []
    preprocessor = False
    for token in [token for token in tokens if token[0] not in " \t" and token != "\\\n"]:
        if token != "\n":
            preprocessor = preprocessor or token[0] == "#"
            # Formatters add a last comma in the languages that have long strings; C's calls and JSON forbid it.
            if token in CLOSERS and syntax.long_quotes and code[-1:] == [","]:
                code.pop()
            code.append(token)
        elif preprocessor or (code and code[-1] == "return"):
            code.append(token)
            preprocessor = False
    return code


def _python_code(tokens: list[str], comments: list[str]) -> list[str]:
    """Statements, each after its step in or out. Docstrings are moved to `comments`."""
    code: list[str] = []
    levels: list[int] = []
    for indent, statement in _statements(tokens):
        if statement[-1].startswith(('"""', "'''")) and statement[:-1] in ([], ["r"]) and code[-1:] != [","]:
            comments += statement[-1].split()
        else:
            code += [_step(levels, indent), *statement]
    return code


def _step(levels: list[int], indent: int) -> str:
    """How a statement's block relates to the last one's. A level that opened out of sight is known by its column."""
    if levels and indent > levels[-1]:
        levels.append(indent)
        return "\nin"
    if indent in levels:
        closed = len(levels) - levels.index(indent) - 1
        del levels[len(levels) - closed :]
        return f"\nout {closed}"
    levels[:] = [indent]
    return f"\nat {indent}"


def _statements(tokens: list[str]) -> list[tuple[int, list[str]]]:
    statements, indent = [], 0
    current: list[str] = []
    # For each open bracket, whether a last comma in it is idle: in `(a,)` it makes a tuple.
    brackets = [False] * _brackets_open_above(tokens)
    for token in [*tokens, "\n"]:
        if token == "\n" and not brackets:
            statements.append((indent, current))
            current, indent = [], 0
        elif token.strip() and token != "\\\n":
            _follow_brackets(token, current, brackets)
            current.append(token)
        elif not current and not indent:
            indent = len(token.expandtabs())
    return [(indent, statement) for indent, statement in [*statements, (indent, current)] if statement]


def _follow_brackets(token: str, statement: list[str], brackets: list[bool]) -> None:
    last = statement[-1] if statement else ""
    if token in CLOSERS:
        if brackets.pop() and last == ",":
            statement.pop()
        return
    if brackets and last == ",":
        brackets[-1] = True
    if token in OPENERS:
        follows_value = last in CLOSERS or (last.isidentifier() and last not in ("in", "return", "yield", "else", "or"))
        brackets.append(token == "{" or follows_value == (token == "("))


def _brackets_open_above(tokens: list[str]) -> int:
    depth = lowest = 0
    for token in tokens:
        depth += (token in OPENERS) - (token in CLOSERS)
        lowest = min(lowest, depth)
    return -lowest


def _requoted(token: str) -> str:
    return f'"{token[1:-1]}"' if len(token) > 1 and token[0] == token[-1] == "'" else token
