"""Queries that memory had no answer to, in clusters of those that share two telling words."""

import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from gitevolve.classify.words import stem, word_set
from gitevolve.memory.index.database import Index
from gitevolve.memory.index.search import UNSPACED
from gitevolve.memory.usage import read_usage
from gitevolve.proposals.decisions import ROUTING, proposal_id
from gitevolve.recall.query import STOP_WORDS

# Only the newest are clustered, and only by their first words.
MAX_QUERIES = 2_000
MAX_WORDS = 16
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

    def as_json(self) -> dict[str, object]:
        samples = [query.text for query in self.queries[:5]]
        return {"words": self.words, "misses": self.misses, "distinct": len(self.queries), "samples": samples}


def missed_queries(state_dir: Path) -> list[Query]:
    """Those that differ only in case or punctuation are one."""
    spellings = defaultdict(list)
    for entry in read_usage(state_dir):
        if entry.get("type") == "miss" and isinstance(text := entry.get("query"), str):
            spellings[tuple(re.findall(r"\w+", text.casefold()))].append(text)
    return [Query(texts[0], len(texts), _words(texts[0])) for texts in list(spellings.values())[-MAX_QUERIES:]]


def clusters(index: Index, queries: list[Query]) -> list[Cluster]:
    """The most missed first. A subject that was ever proposed or decided keeps its queries, and so its id."""
    settled = set(index.column("SELECT coalesce(target, id) FROM events WHERE type IN ('proposal', 'decision')"))
    askers = defaultdict(list)
    for number, query in enumerate(queries):
        for subject in _subjects(list(query.words)):
            askers[subject].append(number)
    free = set(range(len(queries)))

    def rank(subject: str) -> tuple[bool, int, int, str]:
        asked = [queries[number].times for number in askers[subject] if number in free]
        return proposal_id(ROUTING, subject) not in settled, -len(asked), -sum(asked), subject

    found, waiting = [], sorted(map(rank, askers))
    while waiting and free:
        subject = (stale := heapq.heappop(waiting))[-1]
        if seed := [queries[number] for number in askers[subject] if number in free]:
            if rank(subject) != stale:
                heapq.heappush(waiting, rank(subject))
                continue
            # The common words are fixed by the seed, so a cluster cannot drift from one topic to the next.
            common = _common_words(seed)
            near = _subjects(list(common)) if len(seed) > 1 else []
            members = free & {number for pair in (subject, *near) for number in askers.get(pair, [])}
            free -= members
            ordered = sorted(members, key=lambda number: (-queries[number].times, number))
            found.append(Cluster(subject, list(common.values()), [queries[number] for number in ordered]))
    return sorted(found, key=lambda cluster: (-cluster.misses, cluster.subject))


def _subjects(stems: list[str]) -> list[str]:
    return stems if len(stems) == 1 else [" ".join(pair) for pair in combinations(sorted(stems), 2)]


def _common_words(queries: list[Query]) -> dict[str, str]:
    counts = Counter(word for query in queries for word in query.words)
    spelled = {word: query.words[word] for query in reversed(queries) for word in query.words}
    in_order = dict.fromkeys(word for query in queries for word in query.words)
    return {word: spelled[word] for word in in_order if counts[word] * 2 > len(queries)}


def _words(text: str) -> dict[str, str]:
    telling = [word for word in _split(text.casefold()) if len(word) > 1 and word not in FILLER and not word.isdigit()]
    return {stem(word): word for word in telling[:MAX_WORDS]}


def _split(text: str) -> Iterator[str]:
    """A script with no spaces gives overlapping pairs of characters."""
    for number, part in enumerate(re.split(f"({UNSPACED})", text)):
        yield from re.findall(r"(?=(..))" if number % 2 else r"\w+", part)
