"""Queries that memory had no answer to, in clusters of those that share two telling words."""

import heapq
import re
from collections import Counter, defaultdict
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from gitevolve.classify.words import stem, word_set
from gitevolve.memory.events.fields import Json
from gitevolve.memory.index.database import Index
from gitevolve.memory.index.journal_rows import list_proposed_or_decided
from gitevolve.memory.index.search import UNSPACED
from gitevolve.memory.usage import read_usage
from gitevolve.proposals.decisions import ROUTING, proposal_id
from gitevolve.recall.query import STOP_WORDS

# Only the newest are clustered, and only by their first words.
MAX_QUERIES = 2_000
MAX_WORDS = 16
MAX_SAMPLES = 5
# The words of any request, beyond those that recall ignores.
FILLER = STOP_WORDS | word_set("""
    anything best better cannot check create didn each else every explain files find give go going good happens here hi
    know lets ll look many may maybe might much must needs new oh ok okay other over properly question quick re really
    redacted right run same see seems something still sure tell thank thanks thing things think trying ve way well won
    working works write yes yet
""")


class Query(NamedTuple):
    text: str
    times: int
    # Each stem, with its spelling here, in the order typed.
    words: dict[str, str]


class Cluster(NamedTuple):
    # The stems that it formed around.
    subject: str
    # What most of its queries say, in the order typed.
    words: list[str]
    # Distinct, the most asked first.
    queries: list[Query]

    @property
    def misses(self) -> int:
        return sum(query.times for query in self.queries)

    def as_json(self) -> Json:
        return {
            "words": self.words,
            "misses": self.misses,
            "distinct": len(self.queries),
            "samples": [query.text for query in self.queries[:MAX_SAMPLES]],
        }


class _Rank(NamedTuple):
    """A subject's place in the queue to form a cluster. The lowest goes first."""

    is_new: bool
    minus_queries: int
    minus_misses: int
    subject: str


class _Pool:
    """The queries that no cluster has taken yet. Each is known by its position in the list."""

    def __init__(self, queries: list[Query]) -> None:
        self._queries = queries
        self.free = set(range(len(queries)))
        self.numbers_by_subject: dict[str, list[int]] = defaultdict(list)
        for number, query in enumerate(queries):
            for subject in _list_subjects(list(query.words)):
                self.numbers_by_subject[subject].append(number)

    def find(self, subject: str) -> list[Query]:
        """Return the free queries that have a subject."""
        numbers = self.numbers_by_subject[subject]
        return [self._queries[number] for number in numbers if number in self.free]

    def take(self, subjects: list[str]) -> list[Query]:
        """Remove and return the free queries that have any of these subjects, the most asked first."""
        numbers: set[int] = set()
        for subject in subjects:
            numbers.update(self.numbers_by_subject.get(subject, []))
        numbers &= self.free
        self.free -= numbers
        taken = [self._queries[number] for number in sorted(numbers)]
        return sorted(taken, key=lambda query: -query.times)


def read_missed_queries(state_dir: Path) -> list[Query]:
    """Return the newest queries that found nothing. Those that differ only in case or punctuation are one."""
    spellings = defaultdict(list)
    for entry in read_usage(state_dir):
        text = entry.get("query")
        if entry.get("type") == "miss" and isinstance(text, str):
            words = tuple(re.findall(r"\w+", text.casefold()))
            spellings[words].append(text)

    queries = []
    for texts in list(spellings.values())[-MAX_QUERIES:]:
        first = texts[0]
        queries.append(Query(first, len(texts), _find_telling_words(first)))
    return queries


def cluster_queries(index: Index, queries: list[Query]) -> list[Cluster]:
    """Return the queries in clusters, the most missed first.

    The subject with the most queries takes them first. But one that was ever proposed or decided goes before any new
    one, so that it keeps its queries, and so its id.
    """
    known_ids = set(list_proposed_or_decided(index))
    pool = _Pool(queries)
    queue = [_rank_subject(subject, pool.find(subject), known_ids) for subject in pool.numbers_by_subject]
    heapq.heapify(queue)

    clusters = []
    while queue and pool.free:
        queued = heapq.heappop(queue)
        seed = pool.find(queued.subject)
        if not seed:
            continue
        present = _rank_subject(queued.subject, seed, known_ids)
        if present == queued:
            clusters.append(_form_cluster(queued.subject, seed, pool))
        else:
            # Another cluster has taken some of its queries, so it waits for its new turn.
            heapq.heappush(queue, present)
    return sorted(clusters, key=lambda cluster: (-cluster.misses, cluster.subject))


def _rank_subject(subject: str, queries: list[Query], known_ids: set[str]) -> _Rank:
    is_new = proposal_id(ROUTING, subject) not in known_ids
    misses = sum(query.times for query in queries)
    return _Rank(is_new, -len(queries), -misses, subject)


def _form_cluster(subject: str, seed: list[Query], pool: _Pool) -> Cluster:
    """Take from the pool a subject's queries, and those that have two of the words that most of them share."""
    # The common words are fixed by the seed, so a cluster cannot drift from one topic to the next.
    common = _find_common_words(seed)
    subjects = [subject]
    if len(seed) > 1:
        subjects += _list_subjects(list(common))
    return Cluster(subject, list(common.values()), pool.take(subjects))


def _list_subjects(stems: list[str]) -> list[str]:
    """Return each pair of these stems, or the stem itself if there is only one."""
    if len(stems) == 1:
        return stems
    return [" ".join(pair) for pair in combinations(sorted(stems), 2)]


def _find_common_words(queries: list[Query]) -> dict[str, str]:
    """Return the stems that more than half of the queries have, each with its first spelling."""
    counts = Counter[str]()
    spellings: dict[str, str] = {}
    for query in queries:
        for word_stem, spelling in query.words.items():
            counts[word_stem] += 1
            spellings.setdefault(word_stem, spelling)

    common = {}
    for word_stem, count in counts.items():
        if count * 2 > len(queries):
            common[word_stem] = spellings[word_stem]
    return common


def _find_telling_words(text: str) -> dict[str, str]:
    """Return the first words that say what a query is about, by their stems."""
    telling = []
    for word in _split_words(text.casefold()):
        if len(word) > 1 and word not in FILLER and not word.isdigit():
            telling.append(word)
    return {stem(word): word for word in telling[:MAX_WORDS]}


def _split_words(text: str) -> list[str]:
    """Return a text's words. A script with no spaces gives overlapping pairs of characters."""
    words = []
    for number, part in enumerate(re.split(f"({UNSPACED})", text)):
        is_unspaced = number % 2 == 1
        if is_unspaced:
            words += re.findall(r"(?=(..))", part)
        else:
            words += re.findall(r"\w+", part)
    return words
