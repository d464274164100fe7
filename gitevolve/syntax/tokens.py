"""Source text as tokens: as its program would see it, or as the names and idioms of one line."""

import re
from functools import cache
from typing import NamedTuple

from gitevolve.core.text import word_set
from gitevolve.syntax.comments import TOOL_TAGS, is_directive
from gitevolve.syntax.languages import BLOCKS, EXACT, FREE, Syntax

# An unclosed string runs to the end of its line, which keeps matching linear and errs towards "changed".
SHORT_STRING = r""""(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?"""
REGEX_LITERAL = r"(?:(?<=[(=,:!&|?])|(?<=[(=,:&|?n] ))/(?:\\.|[^/\\\n])+/"
# `#define F(x)` and `#define F (x)` differ, as do `a - -b` and `a--b`.
CODE = r"\#\s*define\s+\w+\(?|\w+|\\.|\+\+|--|&&|\|\||[<>=!]=|."
OPENERS = ("(", "[", "{")
CLOSERS = (")", "]", "}")
# After one of these, a bracket starts a new value and is no call or index.
WORDS_BEFORE_A_VALUE = ("in", "return", "yield", "else", "or")

CONSTANT = r"(?:True|False|None|true|false|null|nil|undefined|NaN)\b"
# Coarser tokens, in any language: `os.path.join(` is one name, and `shell=True` one idiom.
PHRASE = (
    r"""(?P<text>"(?:\\.|[^"\\])*+"?|'(?:\\.|[^'\\])*+'?|//.*|/\*.*|(?<=\s)\#\s.*)"""
    rf"|(?P<idiom>\b\w++(?:=|: ){CONSTANT}|(?:[=!]==?|\bis(?: not)?) {CONSTANT}|\bexcept(?: \w++)?:)"
    r"|(?P<name>(?:\.|->)?[A-Za-z_]\w*+(?:(?:\.|::|->)[A-Za-z_]\w*+)*+(?:!?\()?)"
    r"|(?P<other>\w++|\S)"
)
QUALIFIER = r"\w*(?:\.|::|->)"
# These look like calls.
KEYWORDS = word_set("if( elif( while( for( switch( return( sizeof( defined( catch( not( and( or( function( func(")


class Source(NamedTuple):
    code: list[str]
    comments: list[str]


class Token(NamedTuple):
    # text, idiom, name or other.
    kind: str
    text: str


def read_source(text: str, syntax: Syntax) -> Source:
    """Return a text's code and the words of its comments. Two texts with equal `code` are the same program."""
    tokens = []
    comments = []
    for comment, token in _compile_scanner(syntax).findall(text):
        if comment and not is_directive(comment):
            words = comment.split()
            comments += words
            tokens += sorted(TOOL_TAGS.intersection(words))
            tokens.append("\n" if "\n" in comment else " ")
        else:
            tokens.append(token or comment.strip())
    if syntax.layout == BLOCKS:
        code, docstring_words = _read_python(tokens)
        comments += docstring_words
    elif syntax.layout == FREE:
        code = _read_free_layout(tokens, syntax)
    else:
        code = _read_lines(tokens, syntax)
    if syntax.either_quote:
        code = [_use_double_quotes(token) for token in code]
    return Source(code, comments)


def uncommented_lines(text: str, syntax: Syntax) -> list[str]:
    """Return each line of a text without its comments and docstrings."""
    kept = ["\n"]
    for comment, token in _compile_scanner(syntax).findall(text):
        starts_line = "\n" in kept[-1] or (kept[-1].isspace() and "\n" in kept[-2])
        is_docstring = syntax.layout == BLOCKS and starts_line and token.startswith(syntax.long_quotes)
        if comment or is_docstring:
            kept.append("\n" * (comment or token).count("\n"))
        else:
            kept.append(token)
    return "".join(kept[1:]).split("\n")


def read_phrases(line: str) -> list[Token]:
    """Return one line of code as its qualified names, idioms, strings and other tokens."""
    return [Token(found.lastgroup or "", found[0]) for found in re.finditer(PHRASE, line)]


def find_qualifiers(name: str) -> list[str]:
    """Return the parts that lead up to the last of a name: `os.` and `path.` for `os.path.join`."""
    return re.findall(QUALIFIER, name)


@cache
def _compile_scanner(syntax: Syntax) -> re.Pattern[str]:
    """Return a pattern that finds pairs of a comment and any other token, one of which is empty."""
    # Not the slashes of a URL, nor the hash of `$#`.
    before_comment = {FREE: "(?<!:)", BLOCKS: ""}.get(syntax.layout, r"(?<!\S)")
    comments = [rf"{before_comment}{re.escape(marker)}[^\n]*" for marker in syntax.line]
    if syntax.block:
        opener, closer = map(re.escape, syntax.block)
        comments.insert(0, rf"(?<![\w*.]){opener}.*?(?:{closer}|\Z)")
    strings = [rf"{quote}(?:\\.|.)*?(?:{quote}|\Z)" for quote in syntax.long_quotes]
    is_javascript = syntax.either_quote and syntax.layout == FREE
    if is_javascript:
        strings.append(REGEX_LITERAL)
    any_comment = "|".join(comments) or "(?!)"
    any_other = "|".join([*strings, SHORT_STRING, r"\n|[ \t]+", CODE])
    return re.compile(f"({any_comment})|({any_other})", re.DOTALL | re.ASCII)


def _read_lines(tokens: list[str], syntax: Syntax) -> list[str]:
    """Return the lines that are not blank, for a language in which line ends have meaning."""
    if syntax.layout == EXACT:
        lines = [line.rstrip() for line in "".join(tokens).split("\n")]
    else:
        single_spaced = "".join(token if token.strip(" \t") else " " for token in tokens)
        lines = [line.strip() for line in single_spaced.split("\n")]
    return [line for line in lines if line]


def _read_free_layout(tokens: list[str], syntax: Syntax) -> list[str]:
    """Return the tokens without white space, but for a line end after a preprocessor's line or a bare `return`."""
    last = tokens[-1] if tokens else ""
    if last.startswith(syntax.long_quotes) and not last[1:].endswith(syntax.long_quotes):
        # The quote may as well close a string that began above, so every space counts.
        return tokens
    code: list[str] = []
    in_preprocessor_line = False
    for token in tokens:
        if token[0] in " \t" or token == "\\\n":
            continue
        if token == "\n":
            if in_preprocessor_line or code[-1:] == ["return"]:
                code.append(token)
            in_preprocessor_line = False
            continue
        if token[0] == "#":
            in_preprocessor_line = True
        # Formatters add a last comma in the languages that have long strings; C's calls and JSON forbid it.
        if token in CLOSERS and syntax.long_quotes and code[-1:] == [","]:
            code.pop()
        code.append(token)
    return code


def _read_python(tokens: list[str]) -> Source:
    """Return the statements, each after its step in or out, and the words of the docstrings."""
    code: list[str] = []
    docstring_words: list[str] = []
    levels: list[int] = []
    for indent, statement in _split_statements(tokens):
        is_lone_string = statement[-1].startswith(('"""', "'''")) and statement[:-1] in ([], ["r"])
        # After a comma it is an item of a list that opened out of sight.
        if is_lone_string and code[-1:] != [","]:
            docstring_words += statement[-1].split()
        else:
            code += [_step_to_level(levels, indent), *statement]
    return Source(code, docstring_words)


def _step_to_level(levels: list[int], indent: int) -> str:
    """Return how a statement's block relates to the last one's, and update the open `levels`.

    A level that opened out of sight is known by its column.
    """
    if levels and indent > levels[-1]:
        levels.append(indent)
        return "\nin"
    if indent in levels:
        closed = len(levels) - levels.index(indent) - 1
        del levels[len(levels) - closed :]
        return f"\nout {closed}"
    levels[:] = [indent]
    return f"\nat {indent}"


def _split_statements(tokens: list[str]) -> list[tuple[int, list[str]]]:
    """Return the indentation and the tokens of each Python statement."""
    statements = []
    indent = 0
    current: list[str] = []
    # For each open bracket, whether a last comma in it is idle: in `(a,)` it makes a tuple.
    brackets = [False] * _count_brackets_open_above(tokens)
    for token in tokens:
        if token == "\n" and not brackets:
            if current:
                statements.append((indent, current))
            current = []
            indent = 0
        elif token.strip() and token != "\\\n":
            _follow_brackets(token, current, brackets)
            current.append(token)
        elif not current and not indent:
            indent = len(token.expandtabs())
    if current:
        statements.append((indent, current))
    return statements


def _follow_brackets(token: str, statement: list[str], brackets: list[bool]) -> None:
    """Open or close a bracket for the next token, and take an idle last comma out of the statement."""
    last = statement[-1] if statement else ""
    if token in CLOSERS:
        comma_is_idle = brackets.pop()
        if comma_is_idle and last == ",":
            statement.pop()
        return
    # With a second item, a last comma no longer makes the tuple.
    if brackets and last == ",":
        brackets[-1] = True
    if token in OPENERS:
        follows_value = last in CLOSERS or (last.isidentifier() and last not in WORDS_BEFORE_A_VALUE)
        is_call = token == "(" and follows_value
        is_list = token == "[" and not follows_value
        brackets.append(token == "{" or is_call or is_list)


def _count_brackets_open_above(tokens: list[str]) -> int:
    depth = 0
    lowest = 0
    for token in tokens:
        if token in OPENERS:
            depth += 1
        elif token in CLOSERS:
            depth -= 1
            lowest = min(lowest, depth)
    return -lowest


def _use_double_quotes(token: str) -> str:
    is_single_quoted = len(token) > 1 and token[0] == token[-1] == "'"
    return f'"{token[1:-1]}"' if is_single_quoted else token
