"""Which commit brought the fault that a fix repairs, and whether the same place was fixed before."""

import math
from array import array
from collections import Counter, defaultdict
from functools import lru_cache
from operator import mul
from typing import NamedTuple

from gitevolve.classify.fingerprints import Spot, is_distinctive
from gitevolve.git.ancestry import Ancestry
from gitevolve.learn.study import Study
from gitevolve.learn.trace import NAME, name_hashes
from gitevolve.memory.index import Index
from gitevolve.memory.lines import Sighting, latest_in, names_of, sightings

MAX_SPOTS = 24
MAX_FILES = 6
MAX_SPOT_LINES = 12
MAX_CANDIDATES = 24
LATEST_IN_FILE = 12
# The share of the odds with which the first suspect is recorded as the cause.
LIKELY = 0.35
MAX_SUSPECTS = 3
COMMON_LINE_WEIGHT = 0.25
RECURRENCE_SECONDS = 180 * 86400
# The share of a fix's lines that must go for it to be undone.
TAKEN_BACK = 0.75
# Fitted by scripts/train_rankers.py.
WEIGHTS = {
    "wrote_removed": 0.59,
    "wrote_nearby": 2.11,
    "wrote_earlier": 1.79,
    "took_out": 1.11,
    "same_symbol": 0.97,
    "same_file": -0.45,
    "any_removed": 1.23,
    "names_in_subject": 1.09,
    "names_of_symbols": 0.1,
    "names_changed": 0.91,
    "names_removed": 0.73,
    "names_in_message": 0.93,
    "newest": 0.78,
    "age": -0.35,
    "size": -0.14,
    "is_fix": 0.56,
    "is_feature": 0.8,
    "is_tidying": 0.09,
}

NO_EVIDENCE = dict.fromkeys(WEIGHTS, 0.0)

Features = dict[str, float]


class Suspects(NamedTuple):
    # Likeliest first.
    causes: list[str]
    is_likely: bool
    # An earlier fix of the same lines.
    fixed_before: str | None


def suspects(index: Index, ancestry: Ancestry, fix: Study) -> Suspects:
    found, seen = candidates(index, fix)
    odds = {key: math.exp(sum(map(mul, WEIGHTS.values(), features.values()))) for key, features in found.items()}

    def is_earlier(key: str) -> bool:
        return bool(fix.commit.parents) and ancestry.precedes(key, fix.commit.parents[0])

    likeliest = sorted(found, key=odds.__getitem__, reverse=True)[:MAX_SUSPECTS]
    causes = list(filter(is_earlier, likeliest))
    in_running = sum(value for key, value in odds.items() if key in causes or key not in likeliest)
    is_likely = bool(causes) and odds[causes[0]] >= LIKELY * in_running and _touched_the_place(found[causes[0]])
    fixes = sorted((key for key in found if _is_same_place(fix, seen[key], found[key])), key=lambda k: _order(seen[k]))
    earlier = next(filter(is_earlier, fixes[::-1][:2]), None)
    return Suspects(causes, is_likely, None if earlier and _takes_back(index, fix, seen[earlier]) else earlier)


def candidates(index: Index, fix: Study) -> tuple[dict[str, Features], dict[str, Sighting]]:
    """Commits that wrote or removed the lines at and around the fix, or lately edited its functions and files."""
    votes: dict[str, Features] = defaultdict(lambda: defaultdict(float))
    seen: dict[str, Sighting] = {}
    by_file = defaultdict(list)
    for spot in fix.trace.main[:MAX_SPOTS]:
        by_file[spot.path].append(spot)
    symbol_prints = fix.trace.symbol_prints
    old_paths = {file.path: file.old_path for file in fix.change.files}
    for path in list(by_file)[:MAX_FILES]:
        files = names_of(index, path, old_paths[path])
        symbols = [number for name, number in symbol_prints if name == path]
        lines = [line for s in by_file[path] for part in s[1:5] for line in part[:MAX_SPOT_LINES]]
        history = defaultdict(list)
        for one in sightings(index, files, lines + symbols, fix.commit.time):
            history[one.fingerprint, one.added].append(one)
        latest = latest_in(index, files, fix.commit.time, LATEST_IN_FILE)
        seen |= {one.key: one for group in (latest, *history.values()) for one in group[:LATEST_IN_FILE]}
        for spot in by_file[path]:
            _vote(votes, spot, history, 1 / min(len(fix.trace.main), MAX_SPOTS) ** 0.5)
        for symbol in symbols:
            for place, one in enumerate(history[symbol, True][:5]):
                votes[one.key]["same_symbol"] += 1 / (1 + place) ** 0.5 / len(fix.trace.symbols) ** 0.5
        for place, one in enumerate(latest):
            votes[one.key]["same_file"] += 1 / (1 + place) / len(by_file)
    votes.pop(fix.commit.sha, None)
    kept = sorted(votes, key=lambda key: votes[key]["same_file"] * 0.8 - sum(votes[key].values()))[:MAX_CANDIDATES]
    found = {key: NO_EVIDENCE | {name: math.sqrt(value) for name, value in votes[key].items()} for key in kept}
    _add_names(index, fix, found, seen)
    # Sharing a file alone is no evidence.
    found = {key: one for key, one in found.items() if sum(one.values()) > one["same_file"] + 1e-9}
    _add_standing(found, seen)
    return found, seen


def _touched_the_place(features: Features) -> bool:
    return any(features[name] for name in ("wrote_removed", "wrote_nearby", "took_out", "same_symbol"))


def _vote(
    votes: dict[str, Features], spot: Spot, history: dict[tuple[int, bool], list[Sighting]], share: float
) -> None:
    """Each edit has one vote of each sort, shared among the commits that wrote its lines."""
    removed = [line for line in spot.removed[:MAX_SPOT_LINES] if line not in spot.added]
    nearby = [(line, 1 / distance) for side in (spot.before, spot.after) for distance, line in enumerate(side, 1)]
    nearby += [(line, 1) for line in spot.removed[:MAX_SPOT_LINES] if line in spot.added]
    for feature, lines in (("wrote_removed", [(line, 1.0) for line in removed]), ("wrote_nearby", nearby)):
        whole = sum(weight for _, weight in lines)
        for line, weight in lines:
            # A line that many commits added stands in many places, so the newest may not be this one's author.
            authors = history.get((line, True), [])[:4]
            vote = share * weight / whole * (1 if is_distinctive(line) else COMMON_LINE_WEIGHT) / max(len(authors), 1)
            for place, one in enumerate(authors):
                votes[one.key]["wrote_earlier" if place else feature] += vote
    restored = [line for line in spot.added[:MAX_SPOT_LINES] if is_distinctive(line) and line not in spot.removed]
    for line in restored:
        for one in history.get((line, False), [])[:1]:
            votes[one.key]["took_out"] += share / len(restored)


def _add_names(index: Index, fix: Study, found: dict[str, Features], seen: dict[str, Sighting]) -> None:
    """Names that the fix shares with a candidate, each worth more the fewer candidates have it."""
    query = "SELECT change, names FROM vocabularies WHERE change IN (SELECT value FROM json_each(?))"
    stored = dict(index.execute(query, (str([seen[key].n for key in found]),)))
    added, removed = name_hashes(fix.trace.added_names), name_hashes(fix.trace.removed_names)
    asked = {
        "names_changed": added - removed,
        "names_removed": removed,
        "names_in_subject": name_hashes(NAME.findall(fix.commit.subject)),
        "names_of_symbols": name_hashes([symbol for _, symbol in fix.trace.symbols]),
        "names_in_message": name_hashes(NAME.findall(fix.commit.message[:1500])),
    }
    wanted = set().union(*asked.values())
    shared = {key: wanted & _unpacked(stored.get(seen[key].n, b"")) for key in found}
    holders = Counter(name for names in shared.values() for name in names)
    for key, names in shared.items():
        for feature, group in asked.items():
            if common := names & group:
                found[key][feature] = math.log1p(sum(1 / holders[name] for name in common))


@lru_cache(maxsize=1024)
def _unpacked(vocabulary: bytes) -> frozenset[int]:
    """One fix after another meets the same large commits."""
    return frozenset(array("I", vocabulary))


def _add_standing(found: dict[str, Features], seen: dict[str, Sighting]) -> None:
    newest_first = sorted(found, key=lambda key: _order(seen[key]), reverse=True)
    for place, key in enumerate(newest_first):
        one = seen[key]
        found[key] |= {
            "any_removed": found[key]["wrote_removed"] > 0,
            "newest": 1 / (1 + place),
            "age": math.log1p((seen[newest_first[0]].time - one.time) / (90 * 86400)),
            "size": math.log1p(one.size),
            "is_fix": one.kind == "fix",
            "is_feature": one.kind in ("feat", "perf"),
            "is_tidying": one.kind in ("refactor", "style", "chore"),
        }


def _is_same_place(fix: Study, earlier: Sighting, features: Features) -> bool:
    """A recent fix whose lines this one rewrites, or stands beside in the same function."""
    beside = features["wrote_nearby"] >= 0.3 and (features["same_symbol"] > 0 or not fix.trace.symbols)
    is_recent_fix = earlier.kind == fix.found.kind == "fix" and fix.commit.time - earlier.time <= RECURRENCE_SECONDS
    return is_recent_fix and fix.found.significant and (features["wrote_removed"] >= 0.3 or beside)


def _takes_back(index: Index, fix: Study, earlier: Sighting) -> bool:
    """The earlier fix's lines go, and nothing new takes their place: that is no second go at the same fault."""
    spots, taken = fix.trace.main, 0
    if sum(len(spot.removed) for spot in spots) < TAKEN_BACK * earlier.size:
        return False
    for spot in spots[:MAX_SPOTS]:
        history = sightings(index, names_of(index, spot.path), spot.removed + spot.added, earlier.time)
        theirs = {(one.fingerprint, one.added) for one in history if one.n == earlier.n}
        gone = {line for line in spot.removed if (line, True) in theirs}
        if gone and any((line, False) not in theirs for line in set(spot.added) - set(spot.removed)):
            return False
        taken += len(gone)
    return taken >= TAKEN_BACK * earlier.size > 0


def _order(one: Sighting) -> tuple[int, int]:
    return one.time, one.n
