"""Scoring what the index holds against a query's terms and paths."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence

from gitevolve.core.patterns import matches
from gitevolve.memory.index import search
from gitevolve.memory.index.avoided import list_lesson_scopes
from gitevolve.memory.index.changes import find_changes
from gitevolve.memory.index.database import Index
from gitevolve.memory.index.places import find_names

BY_WORDS = 120
BY_PATH = 40
MAX_FOLDER_FILES = 200
# A large change is likelier to be the one that is meant, but a two-line fix is no less likely than a short one.
LEAST_SIZE = 20
# In a young repository every word looks common, so frequencies are taken as if it had this many more documents.
UNSEEN_DOCUMENTS = 300
# The floor: a hit has this share of the query, or chance would give a match like it less often than this.
ENOUGH_OF_QUERY = 0.6
MOST_WORDS = 0.75
BY_CHANCE = 0.03
# In a young memory one word of a lesson's title is enough for a short question, unless every project uses that word.
BY_TITLE = 0.5
SHORT_QUESTION = 8
EVERYDAY_WORDS = frozenset(
    """always app avoid bad build case check class close correct crash create data default delete empty error fail
    failed find first function give good handle inside instead invalid keep large list load long many method missing
    name never new number old open order page read request result return run save send set start stop string test text
    time type user value write 文件 错误 数据 用户 失败 处理 使用 测试""".split()  # noqa: SIM905
)
# Fitted by scripts/train_rankers.py.
WEIGHTS = {
    "words": 0.63,
    "share": 1.12,
    "paths": 0.17,
    "best_path": 0.16,
    "latest": 0.77,
    "age": -0.8,
    "files": -0.42,
    "size": 0.83,
}


class Candidate:
    """A change, or a lesson that comes from none."""

    def __init__(self) -> None:
        self.terms: dict[str, float] = {}
        self.paths: list[str] = []
        self.features: dict[str, float] = defaultdict(float, size=math.log1p(LEAST_SIZE))
        self.relevant = False
        # Below the floor but for a word of its title, which is enough for a lesson and not for a bare change.
        self.named = False

    @property
    def score(self) -> float:
        return sum(WEIGHTS[name] * value for name, value in self.features.items())


def ranked(index: Index, terms: list[str], paths: Sequence[str], newest: int = 2**31) -> list[tuple[str, Candidate]]:
    """By a change's key or a lesson's id, best first, with nothing below the floor."""
    found: dict[str, Candidate] = defaultdict(Candidate)
    _add_paths(index, found, paths, newest)
    _add_words(index, found, terms, newest)
    _add_standing(index, found, newest)
    kept = ((key, one) for key, one in found.items() if one.relevant or one.named)
    return sorted(kept, key=lambda item: -item[1].score)


def _add_paths(index: Index, found: dict[str, Candidate], paths: Sequence[str], newest: int) -> None:
    total = search.count_changes(index)
    for path in paths:
        files = list(find_names(index, path)) or search.find_files_in(index, path, MAX_FOLDER_FILES)
        keys = search.find_changes_touching(index, files, newest)
        rarity = math.log((total + UNSEEN_DOCUMENTS) / max(len(keys), 1))
        for place, key in enumerate(keys):
            if place < BY_PATH or key in found or len(keys) < 1000:
                one = found[key]
                one.paths.append(path)
                one.relevant = True
                one.features["paths"] += rarity / len(paths) ** 0.5
                one.features["best_path"] = max(one.features["best_path"], rarity)
                one.features["latest"] = max(one.features["latest"], 1 / (1 + place) ** 0.5)
    for lesson, scope in list_lesson_scopes(index) if paths else []:
        if inside := [path for path in paths if matches(scope, path)]:
            one = found[lesson]
            one.paths, one.relevant = inside, True
            one.features |= {"paths": math.log(total + UNSEEN_DOCUMENTS), "latest": 1}


def _add_words(index: Index, found: dict[str, Candidate], terms: list[str], newest: int) -> None:
    total = search.count_documents(index)
    counts = {term: search.count_documents_with(index, term) for term in terms}
    rarity = {term: math.log((total + UNSEEN_DOCUMENTS) / max(count, 1)) for term, count in counts.items()}
    known = [term for term in terms if counts[term]]
    if not known:
        return
    owners = _documents(index, found, known, counts, total, newest)
    telling = [term for term in known if total * len(terms) * math.exp(-rarity[term]) <= BY_TITLE]
    named = _titled_with(index, telling) if len(terms) <= SHORT_QUESTION else []
    # One rare word that a hit lacks may outweigh all the others that it has.
    most_words = max(3, MOST_WORDS * len(terms))
    documents: dict[int, dict[str, float]] = defaultdict(dict)
    for term in known:
        # FTS5's own rarity falls to nothing in a small corpus, so it is divided out and ours put in its place.
        theirs = math.log((total - counts[term] + 0.5) / (counts[term] + 0.5))
        for number, score in search.score_documents(index, term, owners).items():
            documents[number][term] = rarity[term] * score / (theirs if theirs > 0 else 1e-6)
    for number, scores in documents.items():
        one, share = found[owners[number]], sum(rarity[term] for term in scores) / sum(rarity.values())
        # "read" and "reading" are one word to the index, and their meeting is no coincidence.
        distinct = {(term[:4], counts[term]): rarity[term] for term in scores}.values()
        chance = total * math.comb(len(terms), len(distinct)) * math.exp(-sum(distinct))
        one.relevant |= share >= ENOUGH_OF_QUERY or chance <= BY_CHANCE or len(distinct) >= most_words
        one.named |= number in named
        if sum(scores.values()) > sum(one.terms.values()):
            one.terms = scores
            one.features |= {"words": sum(scores.values()) / len(terms) ** 0.5, "share": share}


def _documents(
    index: Index, found: dict[str, Candidate], terms: list[str], counts: dict[str, int], total: int, newest: int
) -> dict[int, str]:
    """The best by their rarer words, and those of the changes found by path; each with its owner."""
    rarer = [term for term in terms if counts[term] <= max(total // 8, BY_WORDS)] or [
        min(terms, key=counts.__getitem__)
    ]
    return search.find_documents(index, rarer, BY_WORDS, found)


def _titled_with(index: Index, terms: list[str]) -> list[int]:
    unusual = [term for term in terms if EVERYDAY_WORDS.isdisjoint(_plain_forms(term))]
    return search.find_documents_titled(index, unusual)


def _plain_forms(term: str) -> set[str]:
    stem = re.sub(r"(?:e?s|ed|ing)$", "", term)
    return {term, stem, f"{stem}e", stem[:-1] if stem[-1:] == stem[-2:-1] else stem}


def _add_standing(index: Index, found: dict[str, Candidate], newest: int) -> None:
    now = search.find_newest_time(index, newest)
    for change in find_changes(index, found):
        candidate = found[change.key]
        candidate.relevant &= change.number < newest
        candidate.named &= change.number < newest
        candidate.features |= {
            "age": math.log1p(max(0, now - change.time) / (30 * 86400)),
            "files": math.log1p(change.file_count),
            "size": math.log1p(max(change.added_lines, LEAST_SIZE)),
        }
