"""What memory holds, in counts."""

from collections import Counter
from typing import Any

from gitevolve.git.repo import Repo
from gitevolve.memory.index.database import Index
from gitevolve.memory.outcomes import verdict_words
from gitevolve.memory.selection import Selection, selected
from gitevolve.proposals.decisions import STATUSES, proposals
from gitevolve.proposals.misses import clusters, missed_queries
from gitevolve.proposals.reuse import reuse
from gitevolve.recall.relevance import current_lessons

LISTED = 10


def statistics(repo: Repo, index: Index) -> dict[str, Any]:
    """The keys are those of `stats --json`. Counts come largest first."""
    kinds, verdicts, signals = Counter[str](), Counter[str](), Counter[str]()
    significant = 0
    for outcome in selected(index, Selection()):
        kinds[outcome.line["kind"]] += 1
        verdicts[verdict_words(outcome)] += 1
        if outcome.line["significant"]:
            significant += 1
            signals.update(outcome.line["signals"])
    used, queries = reuse(repo, index), missed_queries(repo.state_dir)
    statuses = Counter(proposal.status for proposal in proposals(index))
    return {
        "changes": kinds.total(),
        "significant": significant,
        "kinds": dict(kinds.most_common()),
        "verdicts": dict(verdicts.most_common()),
        "signals": dict(signals.most_common()),
        "lessons": len(current_lessons(repo, index)),
        "uses": sum(one.uses for one in used),
        "reuse": [one.as_json() for one in used[:LISTED]],
        "misses": sum(query.times for query in queries),
        "clusters": [cluster.as_json() for cluster in clusters(index, queries) if cluster.misses > 1][:LISTED],
        "proposals": {status: statuses[status] for status in STATUSES},
    }
