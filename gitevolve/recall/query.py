"""A question, a pasted error or a stack trace as search terms and paths. Its text is never FTS syntax."""

import re
from typing import NamedTuple

from gitevolve.memory.index.database import Index
from gitevolve.memory.index.search import find_paths_ending, is_known_path, searchable

MAX_QUERY_LENGTH = 4_000
MAX_TERMS = 48
MAX_PATHS = 20
# English glue, and the words of any task or any traceback, which say nothing of its subject.
STOP_WORDS = frozenset(
    """a about add added adding adds after again all also am an and any are as at be because been before being but by
    can change changes code could did do does doesn doing don for from get gets got had has have help how i if in
    into is isn it its just let like make makes me more my need no not now of on one only or our out please should show
    so some than that the their them then there these they this those to too try up update us use used uses using very
    want was we were what when where which while who why will with without work would wrong you your
    bug fix fixed fixes fixing issue problem remove support
    traceback most recent call last file line module""".split()  # noqa: SIM905
)
# The same in Chinese. A pair of characters that holds a particle lies across two words.
CHINESE_STOP_WORDS = frozenset("问题 修复 修改 添加 增加 功能 如何 怎样 为什 为何 一个 一下 可以 需要 应该".split())  # noqa: SIM905
PARTICLES = frozenset("的了吗呢吧么我你这那是")


class Query(NamedTuple):
    terms: list[str]
    # Known files that the text names, as a stack trace does.
    paths: list[str]


def read_query(index: Index, text: str) -> Query:
    # An error's own words come at the end of a Python trace, and at the start of most others.
    half = MAX_QUERY_LENGTH // 2
    text = text if len(text) <= MAX_QUERY_LENGTH else f"{text[:half]}\n{text[-half:]}"
    files = list(dict.fromkeys(re.findall(r"(?<![\w./\\-])[\w./\\-]++(?<=\w)", text)))
    paths = [path for name in files if "." in name[1:] for path in _known_as(index, name.replace("\\", "/"))]
    words = re.findall(r"[^\W_]+", searchable(re.sub(r"(?<![\w.-])/(?:[\w.-]++/)++", " ", text)).lower())
    terms = list(dict.fromkeys(word for word in words if _is_term(word)))
    terms = terms or [word for word in dict.fromkeys(words) if len(words) <= 2 and len(word.encode()) > 2]
    if len(terms) > MAX_TERMS:
        terms = terms[: MAX_TERMS // 2] + terms[-MAX_TERMS // 2 :]
    return Query(terms, list(dict.fromkeys(paths))[:MAX_PATHS])


def _is_term(word: str) -> bool:
    if not word.isascii():
        return word not in CHINESE_STOP_WORDS and PARTICLES.isdisjoint(word)
    return word not in STOP_WORDS and len(word) > (2 if word.isdigit() else 1)


def _known_as(index: Index, name: str) -> list[str]:
    """A trace gives a longer path than the repository's, and a compiler often a shorter one."""
    parts = name.split("/")
    for start in range(max(0, len(parts) - 8), len(parts)):
        path = "/".join(parts[start:])
        if is_known_path(index, path):
            return [path]
    if not re.search(r"\w\.[A-Za-z]{1,4}$", name):
        return []
    ending = "/" + "/".join(parts[-2:])
    found = find_paths_ending(index, ending, limit=3)
    return found if len(found) < 3 else []
