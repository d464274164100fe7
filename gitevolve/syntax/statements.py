"""A few lines from the middle of a file as statements: their tokens, whatever the wrapping, without comments."""

import re
from functools import cache
from itertools import pairwise

from gitevolve.core.text import word_set
from gitevolve.syntax.comments import continues_block
from gitevolve.syntax.languages import BLOCKS, C_BLOCK, FREE, Syntax

Tokens = tuple[str, ...]

RESERVED = word_set("""
    if elif elsif elseif else unless while until for foreach in of do then fi done end switch case default match when
    try catch except finally rescue ensure with as return throw raise break continue goto yield pass assert del
    and or not is new typeof instanceof sizeof async lambda from import export global nonlocal
    def fn func fun function class struct enum const let var val mut static final pub public private protected local
""")
DEFINING = word_set("def fn func fun function class sub")
CONTROL = word_set("if else for while switch catch return")
IMPORTING = word_set("import from include use using package")
OPENERS = ("(", "[")
CLOSERS = (")", "]")
MEMBER_SIGNS = (".", "->", "::", "?.")
OWN_OBJECT = ("this", "self")
AFTER_NAME = (*MEMBER_SIGNS, *CLOSERS, ",", "=")
# A line that ends with one of these goes on, and so does the line before one that starts with one.
JOINING = word_set("&& || ?? ? . ?. + | and or == != === !== = =>")
# A template may hold an escaped backtick, and a raw string of Go may end in a backslash.
STRING = r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`(?:\\.|[^`\\\n])*`|`[^`\n]*`"""
REGEX_LITERAL = r"(?<=[(=,:!&|?] )/[^\s/*].*?(?<!\\)/\w*|(?<=[(!])/[^\s/*].*?(?<!\\)/\w*"
PLACEHOLDER = r"\$\{([^}]*)"
CODE = r"[\w$]+|\+\+|[=!]==?|<<|>>|[<>]=|&&|\|\||\?[?.]|[-=]>|::|\n|[^\s\\]"
# Past this, a bracket was misread or the statement is a table.
MAX_STATEMENT_LINES = 12


class Statement:
    """One statement, or the heading of a block."""

    def __init__(self, tokens: Tokens, start: int, lines: list[str]) -> None:
        self.tokens = tokens
        # The position of its first line among those that were read.
        self.start = start
        self.lines = lines
        expanded = lines[0].expandtabs()
        self.indent = len(expanded) - len(expanded.lstrip())
        self.words = find_token_words(tokens)

    @property
    def positions(self) -> range:
        return range(self.start, self.start + len(self.lines))

    @property
    def is_definition(self) -> bool:
        """Whether it is the heading of a function or a class."""
        if not DEFINING.isdisjoint(self.tokens[:4]):
            return True
        if self.tokens[0] in CONTROL or "(" not in self.tokens:
            return False
        # In C and Java a type stands before the name, and in JavaScript a method's name may stand alone.
        head = self.tokens[: self.tokens.index("(")]
        if not all(is_name(token) or token in "*<>[]" for token in head):
            return False
        ending = self.lines[-1].rstrip()[-1:]
        if ending == "{":
            return self.tokens.count("(") == self.tokens.count(")")
        # C's brace may stand on the next line.
        return self.indent == 0 and ending != ";" and not any(map(is_literal, self.tokens))

    @property
    def target(self) -> str:
        """The variable that it assigns to, or ""."""
        if "=" not in self.tokens[1:]:
            return ""
        head = self.tokens[: self.tokens.index("=", 1)]
        if "(" in head or not set(MEMBER_SIGNS).isdisjoint(head):
            return ""
        # A type may follow the name after a colon.
        return head[head.index(":") - 1] if ":" in head else head[-1]

    @property
    def is_import(self) -> bool:
        return self.tokens[0] in IMPORTING or self.tokens[:2] == ("#", "include")


def read_statements(lines: list[str], syntax: Syntax) -> list[Statement]:
    """Return the statements of some lines, which may begin and end anywhere."""
    rows = _read_rows(lines, syntax)
    statements = []
    tokens: list[str] = []
    start = 0
    for position, (number, row) in enumerate(rows):
        if not tokens:
            start = number
        tokens += row
        following = rows[position + 1][1] if position + 1 < len(rows) else []
        if following and number - start < MAX_STATEMENT_LINES and _goes_on(tokens, following, syntax):
            continue
        kept = _drop_punctuation(tokens)
        if kept:
            statements.append(Statement(kept, start, lines[start : number + 1]))
        tokens = []
    return statements


def is_name(token: str) -> bool:
    return token[0].isalpha() or token[0] in "_$"


def is_literal(token: str) -> bool:
    """Return whether a token is a number, a string or a regular expression."""
    return token[0].isdigit() or (len(token) > 1 and token[0] in '"`/')


def find_token_words(tokens: Tokens) -> set[str]:
    """Return the names and literals among some tokens."""
    return {token for token in tokens if is_name(token) or is_literal(token)} - RESERVED


def list_names(tokens: Tokens) -> list[str]:
    """Return each use of a name. Another language's keyword is a name where it is used as one, as in `new.size`."""
    pairs = pairwise((*tokens, ""))
    return [name for name, following in pairs if is_name(name) and (name not in RESERVED or following in AFTER_NAME)]


def find_callees(tokens: Tokens) -> list[str]:
    """Return the last name of each function that is called."""
    pairs = pairwise(tokens)
    return [name for name, following in pairs if following == "(" and is_name(name) and name not in RESERVED]


def find_qualifiers_of(tokens: Tokens, members: set[str]) -> set[str]:
    """Return the names that lead up to one of these members: `os` and `path` for `join` in `os.path.join`."""
    qualifiers: set[str] = set()
    for position in reversed(range(2, len(tokens))):
        is_wanted = tokens[position] in members or tokens[position] in qualifiers
        if is_wanted and tokens[position - 1] in MEMBER_SIGNS:
            qualifiers.add(tokens[position - 2])
    return qualifiers


def unqualify_fields(tokens: Tokens) -> Tokens:
    """Return the tokens with an object's own fields as plain variables: `closed` for `this._closed`."""
    plain: list[str] = []
    for token in tokens:
        if len(plain) > 1 and plain[-2] in OWN_OBJECT and plain[-1] in MEMBER_SIGNS:
            plain[-2:] = [token.lstrip("_")]
        else:
            plain.append(token)
    return tuple(plain)


def is_variable_at(tokens: Tokens, position: int) -> bool:
    """Return whether the token is a name that stands alone: no keyword, member or function that is called."""
    token = tokens[position]
    if not is_name(token) or token in RESERVED:
        return False
    is_member = position > 0 and tokens[position - 1] in MEMBER_SIGNS
    return not is_member and tokens[position + 1 : position + 2] != ("(",)


def spell_tokens(tokens: Tokens) -> str:
    """Return tokens as code, spaced in the usual way."""
    text = ""
    for position, token in enumerate(tokens):
        last = tokens[position - 1] if position else "("
        follows_value = last in CLOSERS or (is_name(last) and last not in RESERVED)
        clings_left = token in (*CLOSERS, *MEMBER_SIGNS, ",", ":") or (token in OPENERS and follows_value)
        clings_right = last in (*OPENERS, *MEMBER_SIGNS, "!")
        text += token if clings_left or clings_right else f" {token}"
    return text


def _read_rows(lines: list[str], syntax: Syntax) -> list[tuple[int, list[str]]]:
    """Return the position and the tokens of each line that has code."""
    rows: list[list[str]] = [[]]
    for comment, token in _compile_scanner(syntax).findall("\n".join(lines)):
        if comment or token == "\n":
            rows += [[] for _ in range((comment or token).count("\n"))]
        elif token[0] == "`" and "${" in token:
            # What a template holds is code.
            rows[-1] += [token, *re.findall(CODE, " ".join(re.findall(PLACEHOLDER, token)))]
        elif token[0] == "'" and len(token) > 1:
            rows[-1].append(f'"{token[1:-1]}"')
        else:
            rows[-1].append(token)
    return [(number, row) for number, row in enumerate(rows) if row and not _is_prose(lines[number], row, syntax)]


@cache
def _compile_scanner(syntax: Syntax) -> re.Pattern[str]:
    """Return a pattern that finds pairs of a comment and any other token, one of which is empty."""
    before_comment = "" if syntax.layout in (FREE, BLOCKS) else r"(?<!\S)"
    comments = [f"{before_comment}{re.escape(marker)}.*" for marker in syntax.line]
    if syntax.block:
        opener, closer = map(re.escape, syntax.block)
        comments.insert(0, rf"(?<![\w*.]){opener}(?s:.*?)(?:{closer}|\Z)")
    tokens = [STRING, CODE]
    if syntax.either_quote and syntax.layout == FREE:
        tokens.insert(0, REGEX_LITERAL)
    return re.compile(f"({'|'.join(comments) or '(?!)'})|({'|'.join(tokens)})")


def _is_prose(line: str, row: list[str], syntax: Syntax) -> bool:
    """Return whether a line is part of a comment or a docstring that may have opened out of sight."""
    if syntax.block == C_BLOCK:
        return row[0] == "*" and continues_block(line)
    if syntax.layout != BLOCKS:
        return False
    if row[0] in ('""', ":"):
        return True
    # In Python only a keyword stands beside a name.
    plain = [is_name(token) and token not in RESERVED for token in row]
    return any(first and second for first, second in pairwise(plain))


def _goes_on(tokens: list[str], following: list[str], syntax: Syntax) -> bool:
    """Return whether the statement continues on the following line."""
    if tokens[0] in IMPORTING and (tokens[-1] in ("{", ",") or following[0] == "}"):
        return True
    # A block within brackets, such as a callback's body, has statements of its own.
    if tokens[-1] in ("{", ";") and syntax.layout != BLOCKS:
        return False
    if tokens[-1] in JOINING or following[0] in JOINING or following[0] == ":":
        return True
    depth = 0
    for token in tokens:
        if token in OPENERS:
            depth += 1
        elif token in CLOSERS and depth:
            depth -= 1
    return depth > 0


def _drop_punctuation(tokens: list[str]) -> Tokens:
    """Return the tokens without the braces, semicolons and last commas that formatters move about."""
    kept: list[str] = []
    for token in tokens:
        if token in (*CLOSERS, "}") and kept[-1:] == [","]:
            kept.pop()
        if kept or token not in (*CLOSERS, "{", "}", ",", ";"):
            kept.append(token)
    while kept and kept[-1] in ("{", "}", ",", ";", ":"):
        kept.pop()
    return tuple(kept)
