"""What a statement tests: the clauses of its conditions, and the errors that it catches."""

from functools import lru_cache
from itertools import pairwise

from gitevolve.core.text import word_set
from gitevolve.syntax.statements import MEMBER_SIGNS, RESERVED, Tokens, find_token_words, is_literal, is_name

TESTING = word_set("if elif elsif elseif unless while until assert")
CONJUNCTIONS = ("&&", "and")
DISJUNCTIONS = ("||", "or")
LOGICAL = (*CONJUNCTIONS, *DISJUNCTIONS, "??")
COMPARISONS = word_set("== != === !== <= >= is instanceof")
NEGATIONS = ("!", "not")
CATCHING = word_set("catch except rescue finally ensure suppress recover")
# A test for "nothing" can be written with or without any of these.
EMPTINESS = word_set("""
    None NULL null nil nullptr undefined "undefined" True False true false 0 1 "" len length size self this Boolean bool
""")
ALWAYS = (("True",), ("true",), ("1",))
NEVER = (("False",), ("false",), ("0",), ("None",), ("null",), ("nil",))
# Before one of these, a question mark is part of a type or passes an error on.
NO_BRANCH = (":", ")", ",", ";", "=", ">", "?")
OPENERS = ("(", "[", "{")
CLOSERS = (")", "]", "}")
# A clause reaches no further than one of these.
BOUNDARIES = TESTING | frozenset(LOGICAL) | word_set(", ; = ? : => return else for then yield lambda {")


@lru_cache(maxsize=4096)
def find_clauses(tokens: Tokens) -> list[Tokens]:
    """Return each simple test in a statement, without its negation. A test that a constant overrules is none."""
    if is_overruled(tokens):
        return []
    clauses = []
    for start, end in _find_spans(tokens):
        clause = _unwrap(tokens[start:end])
        if _is_simple_test(clause):
            clauses.append(clause)
    return list(dict.fromkeys(clauses))


def find_subject(clause: Tokens) -> set[str]:
    """Return the words that say what a clause tests."""
    return find_token_words(clause) - EMPTINESS


def find_handlers(tokens: Tokens) -> list[Tokens]:
    """Return what a statement catches: one entry for each type of error that it names, or one for any error."""
    keywords = [token for token in tokens if token in CATCHING]
    if not keywords:
        return []
    keyword = keywords[0]
    rest = tokens[tokens.index(keyword) + 1 :]
    if "{" in rest or "=>" in rest:
        rest = ()
    types = [token for token in rest if token[0].isupper()]
    return [(keyword, name) for name in types] or [(keyword,)]


def is_overruled(tokens: Tokens) -> bool:
    """Return whether a constant decides the statement's condition, as in `and False` or `|| true`."""
    for position, token in enumerate(tokens):
        if token not in CONJUNCTIONS + DISJUNCTIONS:
            continue
        deciding = NEVER[:3] if token in CONJUNCTIONS else ALWAYS
        left = _unwrap(tokens[_find_start(tokens, position) : position])
        right = _unwrap(tokens[position + 1 : _find_end(tokens, position + 1)])
        # As a value, `count or 1` is a default.
        if left in deciding or (right in deciding and (right != ("1",) or tokens[0] in TESTING)):
            return not _is_negated_constant(tokens)
    return False


def is_never_true(tokens: Tokens) -> bool:
    """Return whether the statement is an `if` whose block cannot run."""
    tokens = tokens[1:] if tokens[0] in ("#", "else") else tokens
    if tokens[:1] not in (("if",), ("elif",)) or not set(NEGATIONS).isdisjoint(tokens[1:3]):
        return False
    if _unwrap(tokens[1:]) in NEVER:
        return True
    return set(DISJUNCTIONS).isdisjoint(tokens) and is_overruled(tokens)


def _is_negated_constant(tokens: Tokens) -> bool:
    pairs = pairwise(tokens)
    return any(first in NEGATIONS and (second,) in ALWAYS + NEVER for first, second in pairs)


def _find_spans(tokens: Tokens) -> list[tuple[int, int]]:
    """Return where each test starts and ends."""
    spans = []
    for position, token in enumerate(tokens):
        after = position + 1
        if token in TESTING:
            spans.append((after, _find_condition_end(tokens, after)))
        elif token in LOGICAL:
            spans.append((_find_start(tokens, position), position))
            spans.append((after, _find_end(tokens, after)))
        elif token in COMPARISONS or (token in ("<", ">") and _is_ordering(tokens)):
            spans.append((_find_start(tokens, position), _find_end(tokens, after)))
        elif token == "?" and after < len(tokens) and tokens[after] not in NO_BRANCH:
            spans.append((_find_start(tokens, position), position))
        elif token == "?.":
            spans.append((_find_chain_start(tokens, position), position))
    return spans


def _is_ordering(tokens: Tokens) -> bool:
    """Return whether angle brackets compare, and do not hold the parameters of a type."""
    return tokens[0] in ("for", "return") and not ("<" in tokens and (">" in tokens or ">>" in tokens))


def _find_condition_end(tokens: Tokens, start: int) -> int:
    """Return where the condition of an `if` ends: in `if (a) b()`, at its own parenthesis."""
    if tokens[start : start + 1] == ("(",):
        end = _find_closer(tokens, start + 1) + 1
        following = tokens[end] if end < len(tokens) else ""
        if following and following not in ("in", "is", "not") and (is_name(following) or following in "*"):
            return end
    return _find_end(tokens, start)


def _find_closer(tokens: Tokens, start: int) -> int:
    """Return the position of the first bracket that closes one from before `start`."""
    depth = 0
    for position in range(start, len(tokens)):
        depth += (tokens[position] in OPENERS) - (tokens[position] in CLOSERS)
        if depth < 0:
            return position
    return len(tokens)


def _find_end(tokens: Tokens, start: int) -> int:
    depth = 0
    for position in range(start, len(tokens)):
        token = tokens[position]
        if depth == 0 and (token in BOUNDARIES or token in CLOSERS):
            return position
        depth += (token in OPENERS) - (token in CLOSERS)
    return len(tokens)


def _find_start(tokens: Tokens, end: int) -> int:
    depth = 0
    for position in reversed(range(end)):
        token = tokens[position]
        if depth == 0 and (token in BOUNDARIES or token in OPENERS):
            return position + 1
        depth += (token in CLOSERS) - (token in OPENERS)
    return 0


def _find_chain_start(tokens: Tokens, end: int) -> int:
    """Return where a chain of members such as `a.b.c` starts."""
    start = max(end - 1, 0)
    while start >= 2 and tokens[start - 1] in MEMBER_SIGNS and tokens[start - 2] not in RESERVED:
        start -= 2
    return start


def _unwrap(clause: Tokens) -> Tokens:
    """Return a clause without the negations and parentheses around it."""
    while clause:
        if clause[0] in NEGATIONS:
            clause = clause[1:]
        elif clause[0] == "(" and _find_closer(clause, 1) >= len(clause) - 1:
            clause = clause[1 : _find_closer(clause, 1)]
        else:
            break
    return clause


def _is_simple_test(clause: Tokens) -> bool:
    if not find_token_words(clause) or clause[0] in CLOSERS:
        return False
    # A constant is a default, as in `name ?? ""`.
    if clause in ALWAYS + NEVER or (len(clause) == 1 and is_literal(clause[0])):
        return False
    # Of a clause that joins others, each is found by itself.
    return not any(token in LOGICAL for token in clause)
