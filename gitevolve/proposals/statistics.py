"""What memory holds, in counts."""

from collections import Counter
from typing import NamedTuple

from gitevolve.git.repo import Repo
from gitevolve.memory.events.fields import Json
from gitevolve.memory.index.database import Index
from gitevolve.memory.outcomes import describe_verdict
from gitevolve.memory.selection import Selection, select_outcomes
from gitevolve.proposals.decisions import STATUSES, proposals
from gitevolve.proposals.misses import Cluster, cluster_queries, read_missed_queries
from gitevolve.proposals.reuse import Reuse, count_reuse
from gitevolve.recall.relevance import list_current_lessons

MAX_LISTED = 10


class Statistics(NamedTuple):
    """The fields are the keys of `stats --json`. Counts come largest first."""

    changes: int
    significant: int
    kinds: dict[str, int]
    verdicts: dict[str, int]
    # Of the significant changes.
    signals: dict[str, int]
    lessons: int
    uses: int
    reuse: list[Reuse]
    misses: int
    clusters: list[Cluster]
    # By status.
    proposals: dict[str, int]

    def as_json(self) -> Json:
        data = self._asdict()
        data["reuse"] = [reuse.as_json() for reuse in self.reuse]
        data["clusters"] = [cluster.as_json() for cluster in self.clusters]
        return data


def gather_statistics(repo: Repo, index: Index) -> Statistics:
    kinds = Counter[str]()
    verdicts = Counter[str]()
    signals = Counter[str]()
    significant = 0
    for outcome in select_outcomes(index, Selection()):
        kinds[outcome.line.kind] += 1
        verdicts[describe_verdict(outcome)] += 1
        if outcome.line.significant:
            significant += 1
            signals.update(outcome.line.signals)

    used = count_reuse(repo, index)
    queries = read_missed_queries(repo.state_dir)
    repeated = [cluster for cluster in cluster_queries(index, queries) if cluster.misses > 1]
    statuses = Counter(proposal.status for proposal in proposals(index))
    return Statistics(
        changes=kinds.total(),
        significant=significant,
        kinds=dict(kinds.most_common()),
        verdicts=dict(verdicts.most_common()),
        signals=dict(signals.most_common()),
        lessons=len(list_current_lessons(repo, index)),
        uses=sum(reuse.uses for reuse in used),
        reuse=used[:MAX_LISTED],
        misses=sum(query.times for query in queries),
        clusters=repeated[:MAX_LISTED],
        proposals={status: statuses[status] for status in STATUSES},
    )
