"""What memory holds, in counts."""

from collections import Counter
from typing import NamedTuple

from gitevolve.git.repo import Repo
from gitevolve.memory.events.fields import Json
from gitevolve.memory.index.database import Index
from gitevolve.memory.tallies import count_outcomes
from gitevolve.proposals.decisions import STATUSES, proposals
from gitevolve.proposals.misses import Cluster, cluster_queries, read_missed_queries
from gitevolve.proposals.reuse import Reuse, count_reuse
from gitevolve.recall.current_lessons import find_current_lessons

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
    counts = count_outcomes(index)
    used = count_reuse(repo, index)
    queries = read_missed_queries(repo.state_dir)
    repeated = [cluster for cluster in cluster_queries(index, queries) if cluster.misses > 1]
    statuses = Counter(proposal.status for proposal in proposals(index))
    return Statistics(
        changes=counts.changes,
        significant=counts.significant,
        kinds=counts.kinds,
        verdicts=counts.verdicts,
        signals=counts.signals,
        lessons=len(find_current_lessons(repo, index)),
        uses=sum(reuse.uses for reuse in used),
        reuse=used[:MAX_LISTED],
        misses=sum(query.times for query in queries),
        clusters=repeated[:MAX_LISTED],
        proposals={status: statuses[status] for status in STATUSES},
    )
