"""Reading a question, a prompt, a bug report or a stack trace as terms and paths. Its text is never FTS syntax."""

import re
from itertools import pairwise
from typing import NamedTuple

from gitevolve.core.text import word_set
from gitevolve.memory.index import search
from gitevolve.memory.index.database import Index

MAX_QUERY_LENGTH = 16_000
MAX_PHRASES = 12
MAX_PATHS = 20
# A file name that this many known paths end in names none of them.
AMBIGUOUS_PATHS = 3
MAX_PATH_DEPTH = 8
# A shorter clause is too easily met by chance.
LEAST_CLAUSE_TERMS = 3
# A question of so few words means them, even if they are stop words.
TERSE_QUESTION = 2
# English glue, and the words of any task, which say nothing of its subject.
STOP_WORDS = word_set("""
    a about add added adding adds after again all also am an and any are as at be because been before being but by
    can change changes code could did do does doesn doing don for from get gets got had has have help how i if in
    into is isn it its just let like make makes me more my need no not now of on one only or our out please should
    so some than that the their them then there these they this those to too try up update us use used uses using very
    want was we were what when where which while who why will with without work would wrong you your
    bug fix fixed fixes fixing issue problem remove support
    问题 修复 修改 添加 增加 功能 如何 怎样 为什 为何 一个 一下 可以 需要 应该
""")
# In Chinese, a pair of characters that holds one of these lies across two words.
PARTICLES = frozenset("的了吗呢吧么我你这那是")

WORD = r"[^\W_]+"
FILE_NAME = r"(?<![\w./\\-])[\w./\\-]++(?<=\w)"
# The words of every stack trace, and the folders of the machine that it comes from.
TRACE_WORDS = r'Traceback \(most recent call last\)|File (?=")|, line \d++|<module>|(?<![\w.-])/(?:[\w.-]++/)++'
CLAUSE_END = r"[.,;:?!]\s|[`\"]|\s'|'\s"


class Term(NamedTuple):
    # As it is searched for: letters and digits, in lower case.
    word: str
    stem: str


class Query(NamedTuple):
    """A text in the parts that are matched. Words that have one stem are one term."""

    # The terms of its first line, which in a report is the title; and those that only later lines have.
    title: list[Term]
    rest: list[Term]
    # The terms of each later line and of each clause, any of which may be the part that memory knows.
    parts: list[list[Term]]
    # The first line's neighbouring words.
    phrases: list[tuple[str, str]]
    # Each identifier that joins several words, as it was typed.
    names: dict[Term, str]
    # Known files that the text names, as a stack trace does.
    paths: list[str]


def read_query(index: Index, text: str) -> Query:
    """Return the parts of any text."""
    text = _keep_ends(text)
    prose = re.sub(TRACE_WORDS, " ", text)
    lines = [line for line in dict.fromkeys(prose.splitlines()) if _list_words(line)]
    terms = _find_terms(_list_words(prose))

    first_line = lines[0] if lines else ""
    title = _list_terms(first_line, terms)
    rest = [term for term in dict.fromkeys(terms.values()) if term not in title]
    parts = _list_parts(lines, terms)
    names = _find_names(prose, terms)
    return Query(title, rest, parts, _list_phrases(first_line), names, _find_named_paths(index, text))


def _keep_ends(text: str) -> str:
    """Return a text without the middle of a very long one. An error ends a Python trace, and starts most others."""
    if len(text) <= MAX_QUERY_LENGTH:
        return text
    half = MAX_QUERY_LENGTH // 2
    return f"{text[:half]}\n{text[-half:]}"


def _list_words(text: str) -> list[str]:
    """Return a text's words as the index would have them."""
    return re.findall(WORD, search.searchable(text).lower())


def _find_terms(words: list[str]) -> dict[str, Term]:
    """Return the term for each word that says something."""
    telling = [word for word in dict.fromkeys(words) if _is_telling(word)]
    if not telling and len(words) <= TERSE_QUESTION:
        telling = [word for word in words if len(word.encode()) > 2]
    if not telling:
        return {}
    stems = search.find_stems(telling)
    by_stem: dict[str, Term] = {}
    terms = {}
    for word in telling:
        stem = stems.get(word, word)
        terms[word] = by_stem.setdefault(stem, Term(word, stem))
    return terms


def _is_telling(word: str) -> bool:
    if word in STOP_WORDS:
        return False
    if not word.isascii():
        return PARTICLES.isdisjoint(word)
    shortest = 3 if word.isdigit() else 2
    return len(word) >= shortest


def _list_terms(text: str, terms: dict[str, Term]) -> list[Term]:
    found = [terms[word] for word in _list_words(text) if word in terms]
    return list(dict.fromkeys(found))


def _list_parts(lines: list[str], terms: dict[str, Term]) -> list[list[Term]]:
    """Return the terms of the later lines, and of the clauses and quotations in any line."""
    parts = [_list_terms(line, terms) for line in lines[1:]]
    for line in lines:
        clauses = re.split(CLAUSE_END, line)
        if len(clauses) == 1:
            continue
        for clause in clauses:
            # An identifier counts as one term here.
            words = re.findall(r"\w+", clause.lower())
            if sum(map(_is_telling, words)) >= LEAST_CLAUSE_TERMS:
                parts.append(_list_terms(clause, terms))
    return [part for part in parts if part]


def _list_phrases(line: str) -> list[tuple[str, str]]:
    """Return the pairs of neighbouring words of which at least one says something."""
    words = re.findall(WORD, line.lower())
    pairs = [pair for pair in dict.fromkeys(pairwise(words)) if any(map(_is_telling, pair))]
    return pairs[:MAX_PHRASES]


def _find_names(text: str, terms: dict[str, Term]) -> dict[Term, str]:
    """Return the identifiers that join several words, as `read_all` and `readAll` do and `__init__` does not."""
    names = {}
    for name in dict.fromkeys(re.findall(search.COMPOUND, text)):
        whole = terms.get(search.one_word(name).lower())
        if whole and re.fullmatch(search.COMPOUND, name.strip("_")):
            names[whole] = name
    return names


def _find_named_paths(index: Index, text: str) -> list[str]:
    paths = []
    for name in dict.fromkeys(re.findall(FILE_NAME, text)):
        if "." in name[1:]:
            paths += _find_known_paths(index, name.replace("\\", "/"))
    return list(dict.fromkeys(paths))[:MAX_PATHS]


def _find_known_paths(index: Index, name: str) -> list[str]:
    """Return the repository's paths for a file. A trace gives a longer path, and a compiler often a shorter one."""
    parts = name.split("/")[-MAX_PATH_DEPTH:]
    for start in range(len(parts)):
        path = "/".join(parts[start:])
        if search.is_known_path(index, path):
            return [path]
    if not re.search(r"\w\.[A-Za-z]{1,4}$", name):
        return []
    ending = "/" + "/".join(parts[-2:])
    found = search.find_paths_ending(index, ending, limit=AMBIGUOUS_PATHS)
    return found if len(found) < AMBIGUOUS_PATHS else []
