"""Ranking the changes and lessons that a query's words or some paths lead to."""

import math
from collections import defaultdict
from collections.abc import Sequence

from gitevolve.core.patterns import matches
from gitevolve.memory.index import search
from gitevolve.memory.index.avoided import list_lesson_scopes
from gitevolve.memory.index.changes import find_changes
from gitevolve.memory.index.database import Index
from gitevolve.memory.index.places import find_names
from gitevolve.recall.query import MAX_PATHS, Query
from gitevolve.recall.word_matches import WordMatch, match_words, measure_rarity

MAX_FOLDER_FILES = 200
# How many of a path's newest changes are ranked: for a path that was given, and for one that the text only names.
MAX_GIVEN_CHANGES = 1_000
MAX_NAMED_CHANGES = 40
# Changes that add fewer lines than this are all of one size.
LEAST_SIZE = 20
MONTH_SECONDS = 30 * 86400
ALL_CHANGES = 2**31

# Someone who describes a problem wants its fix. The weights are rounded from a fit to bug reports.
QUESTION_WEIGHTS = {
    "title": 1.0,
    "rest": 0.9,
    "best_part": 0.3,
    "best_path": 0.1,
    "age": -0.65,
    "size": -0.5,
    "fix": 1.0,
    "tested": 1.5,
}
# Someone who gives the files in hand wants the change that shaped them. Rounded from scripts/train_rankers.py.
WORK_WEIGHTS = {
    "title": 0.7,
    "rest": 0.6,
    "best_part": 0.2,
    "paths": 0.22,
    "best_path": 0.16,
    "latest": 0.4,
    "age": -0.8,
    "files": -0.25,
    "size": 0.9,
}


class Candidate:
    """A change, or a lesson that comes from none."""

    def __init__(self) -> None:
        self.match: WordMatch | None = None
        # Those of the paths that it touches.
        self.paths: list[str] = []
        self.features: dict[str, float] = defaultdict(float)
        self.score = 0.0


# By a change's key or a lesson's id.
Candidates = dict[str, Candidate]


def rank_candidates(index: Index, query: Query, paths: Sequence[str], before: int = ALL_CHANGES) -> Candidates:
    """Return all that touches a path or is above the floor by its words, best first.

    Only the changes that were learned before the one numbered `before` count.
    """
    candidates: Candidates = defaultdict(Candidate)
    all_paths = list(dict.fromkeys([*paths, *query.paths]))[:MAX_PATHS]
    most_changes = MAX_GIVEN_CHANGES if paths else MAX_NAMED_CHANGES
    _add_changes_by_path(index, candidates, all_paths, most_changes, before)
    _add_lessons_by_scope(index, candidates, all_paths)
    for key, match in match_words(index, query, also=candidates).items():
        candidates[key].match = match
        candidates[key].features |= match.features
    _add_facts(index, candidates, before)

    weights = WORK_WEIGHTS if paths else QUESTION_WEIGHTS
    for candidate in candidates.values():
        candidate.score = sum(weight * candidate.features[name] for name, weight in weights.items())
    return dict(sorted(candidates.items(), key=lambda item: -item[1].score))


def _add_changes_by_path(index: Index, candidates: Candidates, paths: list[str], limit: int, before: int) -> None:
    """Add the newest changes to each file, under any of its names, and to each folder."""
    total = search.count_changes(index)
    for path in paths:
        files = list(find_names(index, path)) or search.find_files_in(index, path, MAX_FOLDER_FILES)
        keys = search.find_changes_touching(index, files, before)
        rarity = measure_rarity(len(keys), total)
        for place, key in enumerate(keys[:limit], start=1):
            candidates[key].paths.append(path)
            features = candidates[key].features
            features["paths"] += rarity / math.sqrt(len(paths))
            features["best_path"] = max(features["best_path"], rarity)
            features["latest"] = max(features["latest"], 1 / math.sqrt(place))


def _add_lessons_by_scope(index: Index, candidates: Candidates, paths: list[str]) -> None:
    """Add the lessons that were given for these paths, each as if it were the only change to them."""
    if not paths:
        return
    rarity = measure_rarity(1, search.count_changes(index))
    for lesson_id, scope in list_lesson_scopes(index):
        inside = [path for path in paths if matches(scope, path)]
        if inside:
            candidates[lesson_id].paths = inside
            candidates[lesson_id].features |= {"paths": rarity, "latest": 1}


def _add_facts(index: Index, candidates: Candidates, before: int) -> None:
    """Add what holds of each change whatever the query, and drop those that were learned too late."""
    now = search.find_newest_time(index, before)
    tested = search.select_tested(index, candidates)
    for change in find_changes(index, candidates):
        if change.number >= before:
            del candidates[change.key]
            continue
        months = max(0, now - change.time) / MONTH_SECONDS
        candidates[change.key].features |= {
            "age": math.log1p(months),
            "files": math.log1p(change.file_count),
            "size": math.log(max(change.added_lines / LEAST_SIZE, 1)),
            "fix": change.kind == "fix",
            "tested": change.key in tested,
        }
