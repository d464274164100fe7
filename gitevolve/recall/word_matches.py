"""How well each change or lesson matches a query's words, and whether that is more than chance."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from heapq import nlargest
from typing import NamedTuple

from gitevolve.core.text import word_set
from gitevolve.memory.index import search
from gitevolve.memory.index.database import Index
from gitevolve.recall.query import Query, Term

# How many of the best matches are ranked.
MAX_MATCHES = 150
# The most rows of the index that are read for the first line, and again for the rest. The rarest terms come first.
MAX_ROWS = 8_000
# What two words add by standing together as they do in the first line, as a share of that phrase's rarity.
PHRASE_STRENGTH = 0.4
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
# or with enough evidence in one line or clause. Evidence is the score of the words that it has, less this share of the
# rarity of those that it lacks, up to a limit.
MISSING_SHARE = 0.5
MAX_MISSING = 16
# The luckiest of N unrelated documents has about log N of evidence. The first line needs only this share of that.
TITLE_EVIDENCE = 0.6
# A memory of this many documents has almost any one word, so evidence takes two. And a word that it has never seen
# hints at another subject, so the first line needs more evidence, by a share of that word's rarity.
GROWN_MEMORY = 300
LEAST_TERMS = 2
UNKNOWN_SHARE = 0.25
# A younger memory is counted in handfuls: while it has little to say, a miss costs more than a stray hit.
HANDFUL = 10
# A grown memory knows the subject if the first line has a match above the floor. Then one this close counts too.
CLOSE_TO_BEST = 0.4


class WordMatch(NamedTuple):
    # The words that it has, the most telling first.
    words: list[str]
    # Its scores for the first line and for the rest, and by how much its best line or clause beats the first.
    features: dict[str, float]
    # Whether it is above the floor by itself, and not only close to one that is.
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
    # How many of the terms it has, not counting everyday words.
    found: Counter[str]
    # The rarity of all the terms, and their number.
    whole: float
    term_count: int

    def weigh(self, owner: str) -> float:
        """Return an owner's score, on a scale that is the same for few terms and for many."""
        return self.scores.get(owner, 0) / math.sqrt(max(self.term_count, 1))

    def find_share(self, owner: str) -> float:
        return self.covered[owner] / self.whole

    def find_evident(self, least: float, least_terms: int) -> list[str]:
        """Return the owners whose score, less a charge for the terms that they lack, is at least `least`."""
        evident = []
        for owner, score in self.scores.items():
            if score < least or self.found[owner] < least_terms:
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
    _add_phrases(index, title, query.phrases, total)
    rest = _find_overlap(query.rest, usages)
    parts = _score_parts(query.parts, usages, total)

    by_title = _find_title_matches(title, _count_unknown(query.title, usages), total)
    by_name = _find_with_rare_name(query, usages)
    above_floor = by_title | by_name | parts.keys()
    sums = {owner: title.weigh(owner) + rest.weigh(owner) for owner in [*title.scores, *rest.scores]}
    # Apart, so that the many fair matches of a long text cannot crowd out an exact one.
    owners = nlargest(MAX_MATCHES, sorted(by_name | parts.keys()), key=lambda owner: sums[owner] + parts.get(owner, 0))
    owners += _list_leaders(sums, by_title, total)
    owners += [owner for owner in also if owner in sums]

    matches = {}
    for owner in dict.fromkeys(owners):
        features = {
            "title": title.weigh(owner),
            "rest": rest.weigh(owner),
            "best_part": max(0, parts.get(owner, 0) - title.weigh(owner)),
        }
        words = _list_matched_words(owner, query, usages)
        matches[owner] = WordMatch(words, features, owner in above_floor, owner in by_name)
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
    found: Counter[str] = Counter()
    whole = 0.0
    for term in terms:
        if term not in usages:
            continue
        rarity, strengths = usages[term]
        whole += rarity
        if term.stem not in EVERYDAY_STEMS:
            found.update(strengths.keys())
        for owner, strength in strengths.items():
            scores[owner] += rarity * strength
            covered[owner] += rarity
    return Overlap(scores, covered, found, whole, len(terms))


def _add_phrases(index: Index, title: Overlap, phrases: list[tuple[str, str]], total: int) -> None:
    """Raise the score of each owner that has words of the first line next to each other, as the line does."""
    for phrase in phrases:
        owners = search.find_with_phrase(index, phrase)
        score = PHRASE_STRENGTH * measure_rarity(len(owners), total)
        for owner in title.scores.keys() & owners:
            title.scores[owner] += score


def _score_parts(parts: list[list[Term]], usages: dict[Term, Usage], total: int) -> dict[str, float]:
    """Return the score of its best part, for each owner that matches some line or clause beyond chance."""
    scores: dict[str, float] = {}
    for part in parts:
        overlap = _find_overlap(part, usages)
        # Any of the parts could have met any of the documents.
        for owner in overlap.find_evident(math.log(total * len(parts)), LEAST_TERMS):
            score = overlap.weigh(owner) * overlap.find_share(owner)
            scores[owner] = max(score, scores.get(owner, 0))
    return scores


def _count_unknown(terms: list[Term], usages: dict[Term, Usage]) -> int:
    return sum(not usages[term].strengths for term in terms if term in usages)


def _find_title_matches(title: Overlap, unknown_terms: int, total: int) -> set[str]:
    """Return the owners that are above the floor by the first line."""
    with_most = {owner for owner in title.scores if title.find_share(owner) >= ENOUGH_OF_TITLE}
    if total < GROWN_MEMORY:
        least = TITLE_EVIDENCE * math.log(max(total / HANDFUL, 1))
        evident = title.find_evident(least, least_terms=0)
        # So little evidence must be what an author said: a word that is only in the code has a strength below 1.
        return with_most.union(owner for owner in evident if title.scores[owner] >= title.covered[owner])
    least = TITLE_EVIDENCE * math.log(total) + UNKNOWN_SHARE * unknown_terms * measure_rarity(0, total)
    return with_most.union(title.find_evident(least, LEAST_TERMS))


def _list_leaders(sums: dict[str, float], by_title: set[str], total: int) -> list[str]:
    """Return the best of the owners that are above the floor by the first line, or close to those that are."""
    owners = set(by_title)
    if by_title and total >= GROWN_MEMORY:
        least = CLOSE_TO_BEST * max(sums[owner] for owner in by_title)
        owners.update(owner for owner, score in sums.items() if score >= least)
    return nlargest(MAX_MATCHES, sorted(owners), key=sums.__getitem__)


def _find_with_rare_name(query: Query, usages: dict[Term, Usage]) -> set[str]:
    owners: set[str] = set()
    for term, usage in usages.items():
        if term in query.names and len(usage.strengths) <= RARE_NAME_DOCUMENTS:
            owners.update(usage.strengths)
    return owners


def _list_matched_words(owner: str, query: Query, usages: dict[Term, Usage]) -> list[str]:
    scores = {}
    for term, usage in usages.items():
        if owner in usage.strengths:
            word = query.names.get(term, term.word)
            scores[word] = usage.rarity * usage.strengths[owner]
    return sorted(scores, key=scores.__getitem__, reverse=True)
