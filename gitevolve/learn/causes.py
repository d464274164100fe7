"""Which commit brought the fault that a fix repairs, and whether the same place was fixed before."""

import math
from typing import NamedTuple

from gitevolve.git.ancestry import Ancestry
from gitevolve.learn.analysed import AnalysedCommit
from gitevolve.learn.candidates import MAX_EDITS, Candidate, Features, find_candidates
from gitevolve.memory.index.database import Index
from gitevolve.memory.index.lines import Sighting, find_sightings
from gitevolve.memory.index.places import find_names

MAX_SUSPECTS = 3
# The share of the odds with which the first suspect is recorded as the cause.
LIKELY = 0.35
# A cause is recorded only with one of these. Shared names can rank a suspect, but not accuse it.
FEATURES_OF_PLACE = ("wrote_removed", "wrote_nearby", "took_out", "same_symbol")
# An earlier fix is of the same place if it is this recent, and wrote this much of the lines at or around the new one.
RECURRENCE_SECONDS = 180 * 86400
SAME_PLACE = 0.3
# Asking whether an earlier fix is an ancestor may cost a process.
MAX_EARLIER_FIXES = 2
# The share of a fix's lines that must go for it to be undone.
TAKEN_BACK = 0.75
# Fitted by scripts/train_rankers.py. candidates.py says what each feature means.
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


class Suspects(NamedTuple):
    # Likeliest first.
    causes: list[str]
    # Whether the first cause stands out enough to be recorded.
    is_likely: bool
    # An earlier fix of the same lines.
    fixed_before: str | None


def find_suspects(index: Index, ancestry: Ancestry, fix: AnalysedCommit) -> Suspects:
    """Return the commits in a fix's history that most likely brought its fault."""
    candidates = find_candidates(index, fix)
    ranked = sorted(candidates, key=lambda candidate: compute_odds(candidate.features), reverse=True)
    causes = [candidate for candidate in ranked[:MAX_SUSPECTS] if _is_ancestor(ancestry, candidate, fix)]
    is_likely = bool(causes) and _stands_out(causes[0], rivals=causes[1:] + ranked[MAX_SUSPECTS:])
    fixed_before = _find_earlier_fix(index, ancestry, fix, candidates)
    return Suspects([cause.commit.key for cause in causes], is_likely, fixed_before)


def compute_odds(features: Features) -> float:
    """Return how likely a candidate is to be the cause, as a number to compare with other candidates'."""
    return math.exp(sum(weight * features[name] for name, weight in WEIGHTS.items()))


def _is_ancestor(ancestry: Ancestry, candidate: Candidate, fix: AnalysedCommit) -> bool:
    parents = fix.commit.parents
    return bool(parents) and ancestry.precedes(candidate.commit.key, parents[0])


def _stands_out(first: Candidate, rivals: list[Candidate]) -> bool:
    """Return whether a suspect touched the place of the fix, and holds enough of the odds."""
    if not any(first.features[name] for name in FEATURES_OF_PLACE):
        return False
    all_odds = sum(compute_odds(candidate.features) for candidate in (first, *rivals))
    return compute_odds(first.features) >= LIKELY * all_odds


def _find_earlier_fix(index: Index, ancestry: Ancestry, fix: AnalysedCommit, candidates: list[Candidate]) -> str | None:
    """Return the latest fix of the same place, if this one is a second go at its fault."""
    if fix.classification.kind != "fix" or not fix.classification.significant:
        return None
    earlier_fixes = []
    for candidate in candidates:
        if _is_recent_fix(candidate.commit, fix) and _is_same_place(candidate.features, fix):
            earlier_fixes.append(candidate)
    earlier_fixes.sort(key=lambda candidate: candidate.order, reverse=True)
    for earlier in earlier_fixes[:MAX_EARLIER_FIXES]:
        if not _is_ancestor(ancestry, earlier, fix):
            continue
        if _takes_back(index, fix, earlier.commit):
            return None
        return earlier.commit.key
    return None


def _is_recent_fix(earlier: Sighting, fix: AnalysedCommit) -> bool:
    return earlier.kind == "fix" and fix.commit.time - earlier.time <= RECURRENCE_SECONDS


def _is_same_place(features: Features, fix: AnalysedCommit) -> bool:
    """Return whether the fix rewrites a candidate's lines, or stands beside them in the same function."""
    if features["wrote_removed"] >= SAME_PLACE:
        return True
    is_same_function = bool(features["same_symbol"]) or not fix.hashed.symbols
    return is_same_function and features["wrote_nearby"] >= SAME_PLACE


def _takes_back(index: Index, fix: AnalysedCommit, earlier: Sighting) -> bool:
    """Return whether most of the earlier fix's lines go, and nothing new takes their place."""
    edits = fix.hashed.main_edits
    needed = TAKEN_BACK * earlier.size
    # Too few lines go, whoever wrote them, so there is no need to ask the index.
    if sum(len(edit.removed) for edit in edits) < needed:
        return False
    taken = 0
    for edit in edits[:MAX_EDITS]:
        names = find_names(index, edit.path)
        history = find_sightings(index, names, edit.removed + edit.added, earlier.time)
        its_own = [sighting for sighting in history if sighting.number == earlier.number]
        it_added = {sighting.fingerprint for sighting in its_own if sighting.added}
        it_removed = {sighting.fingerprint for sighting in its_own if not sighting.added}
        gone = it_added.intersection(edit.removed)
        new_lines = set(edit.added) - set(edit.removed) - it_removed
        if gone and new_lines:
            return False
        taken += len(gone)
    return taken >= needed
