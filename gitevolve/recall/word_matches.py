"""How well each change or lesson matches a query's words, and whether that is more than chance."""

import math
from collections import defaultdict
from collections.abc import Iterable
from heapq import nlargest
from typing import NamedTuple

from gitevolve.core.text import word_set
from gitevolve.memory.index import search
from gitevolve.memory.index.database import Index
from gitevolve.recall.query import Query, Term

# How many of the best matches are ranked, beside those above the floor.
MAX_MATCHES = 150
# The most rows of the index that are read for the first line, and again for the rest. The rarest terms come first.
MAX_ROWS = 6_000
# In a young memory every word looks common, so rarity is taken as if it had this many more documents.
UNSEEN_DOCUMENTS = 300
# And as if this many of those had each word that every project uses. These are stems.
UNSEEN_EVERYDAY = 60
EVERYDAY_STEMS = word_set("""
    alwai app avoid bad build call case check class close correct crash creat data default delet empti error fail
    file find first function give good handl insid instead invalid keep larg last line list load long mani method miss
    modul name never new number old open order page read request result return run save send set show start stop string
    test text time type user valu write 文件 错误 数据 用户 失败 处理 使用 测试
""")

# The floor. A match is above it with this share of the first line,
ENOUGH_OF_TITLE = 0.6
# or with an identifier that so few documents have,
RARE_NAME_DOCUMENTS = 20
# or with enough evidence in one part: the words that it has, less this share of those that it lacks, up to a limit.
MISSING_SHARE = 0.5
MAX_MISSING = 16
# Memory knows the subject if some match of the first line is above the floor. Then so is any that comes this close.
CLOSE_TO_BEST = 0.7


class WordMatch(NamedTuple):
    # The words that it has, the most telling first.
    words: list[str]
    # Its scores for the first line, that line's phrases, the later lines, and the part that it matches best.
    features: dict[str, float]
    is_above_floor: bool
    has_rare_name: bool


class Usage(NamedTuple):
    """Who has a term."""

    rarity: float
    # How strongly each owner has it.
    strengths: dict[str, float]


class Overlap(NamedTuple):
    """What each owner has of some terms."""

    # The sum of rarity times strength, and the sum of rarity alone.
    scores: dict[str, float]
    covered: dict[str, float]
    # The rarity of all the terms, and their number.
    whole: float
    term_count: int

    def weigh(self, owner: str) -> float:
        """Return an owner's score, on a scale that is the same for few terms and for many."""
        return self.scores.get(owner, 0) / math.sqrt(max(self.term_count, 1))

    def find_share(self, owner: str) -> float:
        return self.covered[owner] / self.whole

    def find_evident(self, least: float) -> list[str]:
        """Return the owners whose score, less a charge for the terms that they lack, is at least `least`."""
        evident = []
        for owner, score in self.scores.items():
            if score < least:
                continue
            missing = MISSING_SHARE * (self.whole - self.covered[owner])
            if score - min(missing, MAX_MISSING) >= least:
                evident.append(owner)
        return evident


def match_words(index: Index, query: Query, also: Iterable[str] = ()) -> dict[str, WordMatch]:
    """Return the best matches by their owner, and those of the owners in `also` that have any word."""
    total = search.count_documents(index)
    usages = _look_up(index, query.title, total) | _look_up(index, query.rest, total)
    if not any(usage.strengths for usage in usages.values()):
        return {}
    title = _find_overlap(query.title, usages)
    rest = _find_overlap(query.rest, usages)
    phrases = _score_phrases(index, query, total)
    parts = _score_parts(query, usages, total)
    with_name = _find_with_rare_name(query, usages)
    above_floor = _find_title_matches(title, total) | parts.keys() | with_name

    def add_up(owner: str) -> float:
        return title.weigh(owner) + rest.weigh(owner) + parts.get(owner, 0)

    matching = title.scores.keys() | rest.scores.keys()
    owners = nlargest(MAX_MATCHES, sorted(above_floor), key=add_up)
    owners += [owner for owner in also if owner in matching]
    matches = {}
    for owner in owners:
        features = {
            "title": title.weigh(owner),
            "phrases": phrases.get(owner, 0),
            "rest": rest.weigh(owner),
            "best_part": max(0, parts.get(owner, 0) - title.weigh(owner)),
        }
        words = _list_matched_words(owner, query, usages)
        matches[owner] = WordMatch(words, features, owner in above_floor, owner in with_name)
    return matches


def measure_rarity(count: int, total: int) -> float:
    """Return how much it says to have what only `count` of `total` documents or changes have."""
    return math.log((total + UNSEEN_DOCUMENTS) / max(count, 1))


def _look_up(index: Index, terms: list[Term], total: int) -> dict[Term, Usage]:
    """Return the usage of each term, leaving out the commonest if they are too many to read."""
    counts = {term: search.count_documents_with(index, term.word) for term in terms}
    usages = {}
    rows = 0
    for term in sorted(terms, key=counts.__getitem__):
        count = counts[term]
        if rows and rows + count > MAX_ROWS:
            break
        rows += count
        unseen = UNSEEN_EVERYDAY if term.stem in EVERYDAY_STEMS else 0
        strengths = search.measure_term(index, term.word, count) if count else {}
        usages[term] = Usage(measure_rarity(count + unseen, total), strengths)
    return usages


def _find_overlap(terms: list[Term], usages: dict[Term, Usage]) -> Overlap:
    scores: dict[str, float] = defaultdict(float)
    covered: dict[str, float] = defaultdict(float)
    read = [usages[term] for term in terms if term in usages]
    for rarity, strengths in read:
        for owner, strength in strengths.items():
            scores[owner] += rarity * strength
            covered[owner] += rarity
    return Overlap(scores, covered, sum(usage.rarity for usage in read), len(terms))


def _score_phrases(index: Index, query: Query, total: int) -> dict[str, float]:
    """Return a score for each owner that has words of the first line next to each other, as the line does."""
    scores: dict[str, float] = defaultdict(float)
    for phrase in query.phrases:
        owners = search.find_with_phrase(index, phrase)
        score = measure_rarity(len(owners), total) / math.sqrt(max(len(query.title), 1))
        for owner in owners:
            scores[owner] += score
    return scores


def _score_parts(query: Query, usages: dict[Term, Usage], total: int) -> dict[str, float]:
    """Return the score of its best part, for each owner that matches some line or clause beyond chance."""
    parts = [part for part in query.parts if len(part) > 1]
    scores: dict[str, float] = {}
    for part in parts:
        overlap = _find_overlap(part, usages)
        # Any of the parts could have met any of the documents.
        for owner in overlap.find_evident(_find_least_evidence(total * len(parts))):
            score = overlap.weigh(owner) * overlap.find_share(owner)
            scores[owner] = max(score, scores.get(owner, 0))
    return scores


def _find_title_matches(title: Overlap, total: int) -> set[str]:
    """Return the owners that are above the floor by the first line."""
    owners = {owner for owner in title.scores if title.find_share(owner) >= ENOUGH_OF_TITLE}
    owners.update(title.find_evident(_find_least_evidence(total)))
    if not owners:
        return owners
    best = max(title.scores[owner] for owner in owners)
    return owners | {owner for owner, score in title.scores.items() if score >= CLOSE_TO_BEST * best}


def _find_least_evidence(chances: int) -> float:
    """Return the evidence that the luckiest of so many unrelated documents would have."""
    return math.log(chances)


def _find_with_rare_name(query: Query, usages: dict[Term, Usage]) -> set[str]:
    owners: set[str] = set()
    for term, usage in usages.items():
        if term.word in query.names and len(usage.strengths) <= RARE_NAME_DOCUMENTS:
            owners.update(usage.strengths)
    return owners


def _list_matched_words(owner: str, query: Query, usages: dict[Term, Usage]) -> list[str]:
    scores = {}
    for term, usage in usages.items():
        if owner in usage.strengths:
            scores[query.names.get(term.word, term.word)] = usage.rarity * usage.strengths[owner]
    return sorted(scores, key=scores.__getitem__, reverse=True)
