"""The commits that may have brought the fault that a fix repairs, and the evidence against each."""

import math
from array import array
from collections import Counter, defaultdict
from functools import lru_cache
from typing import NamedTuple

from gitevolve.learn.analysed import AnalysedCommit
from gitevolve.learn.hashed_change import NAME, hash_names
from gitevolve.memory.index.database import Index
from gitevolve.memory.index.lines import Sighting, find_latest_changes, find_sightings, read_vocabularies
from gitevolve.memory.index.places import find_names
from gitevolve.syntax.fingerprints import HashedEdit, is_distinctive

# How much of a fix is read.
MAX_EDITS = 24
MAX_FILES = 6
MAX_EDIT_LINES = 12
MAX_MESSAGE_LENGTH = 1_500
# How far back to look: among the commits that added a line, that edited a function, and that edited a file.
LATEST_OF_LINE = 4
LATEST_IN_SYMBOL = 5
LATEST_IN_FILE = 12
MAX_CANDIDATES = 24
# A distinctive line has a whole vote. A short one, such as `break`, could be anywhere.
COMMON_LINE_WEIGHT = 0.25
# In choosing which candidates to keep, a shared file loses this much of its votes.
SAME_FILE_DISCOUNT = 0.8
AGE_UNIT_SECONDS = 90 * 86400

# Each is a number from 0 up, and is said of a candidate.
FEATURES = (
    "wrote_removed",  # It last added lines that the fix removes.
    "wrote_nearby",  # It last added lines around the fix.
    "wrote_earlier",  # It added lines of either sort, and a later commit added them too.
    "took_out",  # It removed lines that the fix puts back.
    "same_symbol",  # It lately edited the fix's functions.
    "same_file",  # It lately edited the fix's files.
    "any_removed",  # 1 if wrote_removed is above 0.
    "names_in_subject",  # It brought names that the fix's subject has.
    "names_of_symbols",  # It brought the names of the fix's functions.
    "names_changed",  # It brought names that only the fix's added lines have.
    "names_removed",  # It brought names that the fix's removed lines have.
    "names_in_message",  # It brought names that the fix's message has.
    "newest",  # 1 for the newest candidate, 1/2 for the next, and so on.
    "age",  # Grows with the time from it to the newest candidate.
    "size",  # Grows with the lines that it added.
    "is_fix",
    "is_feature",
    "is_tidying",
)

Features = dict[str, float]
# The commits that added (True) or removed (False) a line, newest first.
LineHistory = dict[tuple[int, bool], list[Sighting]]


class Candidate(NamedTuple):
    commit: Sighting
    features: Features

    @property
    def order(self) -> tuple[int, int]:
        """Sorts the oldest first."""
        return self.commit.time, self.commit.number


class Ballot:
    """The votes that a fix's lines, functions and files give to earlier commits."""

    def __init__(self) -> None:
        self.commits: dict[str, Sighting] = {}
        self.votes: dict[str, Features] = defaultdict(lambda: defaultdict(float))

    def vote(self, commit: Sighting, feature: str, amount: float) -> None:
        self.commits[commit.key] = commit
        self.votes[commit.key][feature] += amount

    def find_leaders(self, fix_sha: str) -> list[Candidate]:
        """Return the commits with the most votes. A feature is the square root of its votes."""
        keys = [key for key in self.votes if key != fix_sha]
        keys.sort(key=self._sum_votes, reverse=True)
        leaders = []
        for key in keys[:MAX_CANDIDATES]:
            features = {name: math.sqrt(self.votes[key][name]) for name in FEATURES}
            leaders.append(Candidate(self.commits[key], features))
        return leaders

    def _sum_votes(self, key: str) -> float:
        votes = self.votes[key]
        discount = SAME_FILE_DISCOUNT * votes["same_file"]
        return sum(votes.values()) - discount


def find_candidates(index: Index, fix: AnalysedCommit) -> list[Candidate]:
    """Return the commits that wrote or removed the lines at and around a fix, or lately edited its code."""
    candidates = _collect_votes(index, fix).find_leaders(fix.commit.sha)
    _add_shared_names(index, fix, candidates)
    candidates = [candidate for candidate in candidates if _shares_more_than_a_file(candidate)]
    _add_own_traits(candidates)
    return candidates


def _collect_votes(index: Index, fix: AnalysedCommit) -> Ballot:
    """Have each edit, function and file of the fix vote. The more of them there are, the less each counts."""
    edits = fix.hashed.main_edits[:MAX_EDITS]
    paths = list(dict.fromkeys(edit.path for edit in edits))
    old_paths = {file.path: file.old_path for file in fix.change.files}
    all_symbols = fix.hashed.hash_symbols()
    ballot = Ballot()
    for path in paths[:MAX_FILES]:
        names = find_names(index, path, old_paths[path])
        edits_here = [edit for edit in edits if edit.path == path]
        symbols = [symbol for symbol_path, symbol in all_symbols if symbol_path == path]
        history = _read_history(index, names, _list_lines(edits_here) + symbols, fix.commit.time)
        for edit in edits_here:
            _vote_by_edit(ballot, edit, history, share=1 / len(edits) ** 0.5)
        for symbol in symbols:
            editors = history[symbol, True][:LATEST_IN_SYMBOL]
            for rank, commit in enumerate(editors, 1):
                ballot.vote(commit, "same_symbol", 1 / rank**0.5 / len(all_symbols) ** 0.5)
        editors = find_latest_changes(index, names, fix.commit.time, LATEST_IN_FILE)
        for rank, commit in enumerate(editors, 1):
            ballot.vote(commit, "same_file", 1 / rank / len(paths))
    return ballot


def _list_lines(edits: list[HashedEdit]) -> list[int]:
    lines = []
    for edit in edits:
        for part in (edit.removed, edit.added, edit.before, edit.after):
            lines += part[:MAX_EDIT_LINES]
    return lines


def _read_history(index: Index, names: dict[int, str], lines: list[int], until: int) -> LineHistory:
    history: LineHistory = defaultdict(list)
    for sighting in find_sightings(index, names, lines, until):
        history[sighting.fingerprint, sighting.added].append(sighting)
    return history


def _vote_by_edit(ballot: Ballot, edit: HashedEdit, history: LineHistory, share: float) -> None:
    """Give an edit's `share` three times: for the lines that it removes, those around it, and those it puts back."""
    removed = []
    nearby = []
    for side in (edit.before, edit.after):
        nearby += [(line, 1 / distance) for distance, line in enumerate(side, 1)]
    for line in edit.removed[:MAX_EDIT_LINES]:
        # A line that the edit only moves or indents stands beside the fault.
        if line in edit.added:
            nearby.append((line, 1.0))
        else:
            removed.append((line, 1.0))
    _vote_for_authors(ballot, "wrote_removed", removed, history, share)
    _vote_for_authors(ballot, "wrote_nearby", nearby, history, share)

    new_lines = [line for line in edit.added[:MAX_EDIT_LINES] if is_distinctive(line) and line not in edit.removed]
    for line in new_lines:
        removers = history[line, False]
        if removers:
            ballot.vote(removers[0], "took_out", share / len(new_lines))


def _vote_for_authors(
    ballot: Ballot, feature: str, lines: list[tuple[int, float]], history: LineHistory, share: float
) -> None:
    """Divide `share` among lines by their weights, and each line's part among the commits that added it."""
    total_weight = sum(weight for _, weight in lines)
    for line, weight in lines:
        part = share * weight / total_weight
        if not is_distinctive(line):
            part *= COMMON_LINE_WEIGHT
        # A line that many commits added stands in many places, so the newest may not be this one's author.
        authors = history[line, True][:LATEST_OF_LINE]
        for author in authors:
            is_newest = author is authors[0]
            ballot.vote(author, feature if is_newest else "wrote_earlier", part / len(authors))


def _add_shared_names(index: Index, fix: AnalysedCommit, candidates: list[Candidate]) -> None:
    """Score the names that the fix shares with each candidate. A name is worth more the fewer candidates have it."""
    numbers = [candidate.commit.number for candidate in candidates]
    vocabularies = read_vocabularies(index, numbers)
    names_by_feature = _hash_fix_names(fix)
    all_names = set().union(*names_by_feature.values())
    shared = {}
    holders: Counter[int] = Counter()
    for number in numbers:
        shared[number] = all_names & _unpack_names(vocabularies.get(number, b""))
        holders.update(shared[number])

    for candidate in candidates:
        for feature, names in names_by_feature.items():
            common = shared[candidate.commit.number] & names
            if common:
                worth = sum(1 / holders[name] for name in common)
                candidate.features[feature] = math.log1p(worth)


def _hash_fix_names(fix: AnalysedCommit) -> dict[str, set[int]]:
    """Return the hashes of the fix's names, by the feature that they count for."""
    message = fix.parsed
    added = hash_names(fix.hashed.added_names)
    removed = hash_names(fix.hashed.removed_names)
    return {
        "names_changed": added - removed,
        "names_removed": removed,
        "names_in_subject": hash_names(NAME.findall(message.subject)),
        "names_of_symbols": hash_names([symbol for _, symbol in fix.hashed.symbols]),
        "names_in_message": hash_names(NAME.findall(message.own_text[:MAX_MESSAGE_LENGTH])),
    }


# One fix after another meets the same large commits.
@lru_cache(maxsize=1024)
def _unpack_names(vocabulary: bytes) -> frozenset[int]:
    return frozenset(array("I", vocabulary))


def _shares_more_than_a_file(candidate: Candidate) -> bool:
    return any(value for name, value in candidate.features.items() if name != "same_file")


def _add_own_traits(candidates: list[Candidate]) -> None:
    """Add each candidate's age, size and kind."""
    newest_first = sorted(candidates, key=lambda candidate: candidate.order, reverse=True)
    for rank, (commit, features) in enumerate(newest_first, 1):
        seconds_older = newest_first[0].commit.time - commit.time
        features["any_removed"] = features["wrote_removed"] > 0
        features["newest"] = 1 / rank
        features["age"] = math.log1p(seconds_older / AGE_UNIT_SECONDS)
        features["size"] = math.log1p(commit.size)
        features["is_fix"] = commit.kind == "fix"
        features["is_feature"] = commit.kind in ("feat", "perf")
        features["is_tidying"] = commit.kind in ("refactor", "style", "chore")
