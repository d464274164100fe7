"""Counting the changes that `log` lists, by kind, verdict and signal."""

import json
from collections import Counter, defaultdict
from functools import partial
from typing import NamedTuple

from gitevolve.memory.index.changes import find_changes, list_changes, list_unmerged
from gitevolve.memory.index.database import Index
from gitevolve.memory.index.journal_rows import last_row_number
from gitevolve.memory.index.summaries import Summary, find_affected, read_summary, save_summary
from gitevolve.memory.outcomes import describe_verdict, outcome_of

SUMMARY = "outcomes"

# The keys of the changes that count alike, by their kind, verdict, significance and signals as a JSON list.
Groups = dict[str, list[str]]


class OutcomeCounts(NamedTuple):
    """Counts come largest first."""

    changes: int
    significant: int
    kinds: dict[str, int]
    verdicts: dict[str, int]
    # Of the significant changes.
    signals: dict[str, int]


def count_outcomes(index: Index) -> OutcomeCounts:
    """Count each change once, however many commits have carried it. Work that was reset away counts if it failed."""
    kinds = Counter[str]()
    verdicts = Counter[str]()
    signals = Counter[str]()
    significant = 0
    for facts, keys in sorted(_update_groups(index).items()):
        kind, verdict, is_significant, own_signals = json.loads(facts)
        kinds[kind] += len(keys)
        verdicts[verdict] += len(keys)
        if is_significant:
            significant += len(keys)
            signals.update(dict.fromkeys(own_signals, len(keys)))
    return OutcomeCounts(
        changes=kinds.total(),
        significant=significant,
        kinds=dict(kinds.most_common()),
        verdicts=dict(verdicts.most_common()),
        signals=dict(signals.most_common()),
    )


def _update_groups(index: Index) -> Groups:
    """Return the groups as memory stands, folding only the changes that news may have touched."""
    row = last_row_number(index)
    unmerged = list_unmerged(index)
    saved = read_summary(index, SUMMARY, [])
    if saved is None:
        groups = _group_changes(index, [change.key for change in list_changes(index)])
    else:
        # A merge changes a verdict with no event to tell of it.
        newly_merged = set(unmerged).symmetric_difference(saved.content["unmerged"])
        if saved.row == row and not newly_merged:
            return dict(saved.content["groups"])
        groups = _regroup(index, saved.content["groups"], find_affected(index, saved.row, newly_merged))
    save_summary(index, SUMMARY, [], Summary(row, {"unmerged": unmerged, "groups": groups}))
    return groups


def _regroup(index: Index, old_groups: Groups, affected: set[str]) -> Groups:
    groups = _group_changes(index, [change.key for change in find_changes(index, affected)])
    for facts, keys in old_groups.items():
        unaffected = [key for key in keys if key not in affected]
        if unaffected:
            groups.setdefault(facts, []).extend(unaffected)
    return groups


def _group_changes(index: Index, keys: list[str]) -> Groups:
    groups = defaultdict(list)
    for key, outcome in zip(keys, index.each(partial(outcome_of, index), keys), strict=True):
        if outcome is None or outcome.key != key:
            continue
        if outcome.rewound and not outcome.failed:
            continue
        line = outcome.line
        facts = json.dumps([line.kind, describe_verdict(outcome), line.significant, line.signals])
        groups[facts].append(key)
    return groups
