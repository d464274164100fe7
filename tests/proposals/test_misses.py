"""Clusters of missed queries."""

import tempfile
from contextlib import closing
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from gitevolve.memory.index.database import blank_index
from gitevolve.memory.usage import log_miss
from gitevolve.proposals.misses import cluster_queries, read_missed_queries


def clustered(*queries):
    index = blank_index()
    with tempfile.TemporaryDirectory() as folder, closing(index.database):
        for query in queries:
            log_miss(Path(folder), query)
        return cluster_queries(index, read_missed_queries(Path(folder)))


def test_politeness_is_no_topic():
    found = clustered(*(f"please help with {topic}" for topic in ("kubernetes", "css", "tax")))
    assert [cluster.misses for cluster in found] == [1, 1, 1]


def test_a_cluster_is_named_by_what_its_queries_share_in_their_order():
    (found,) = clustered("feature flags audit", "checkout feature flag", "cleanup of Feature Flags")
    assert found.words == ["feature", "flags"]


def test_case_and_punctuation_make_no_new_query():
    (found,) = clustered("Stripe webhook?", "stripe  webhook", "stripe webhook retries")
    assert (found.misses, len(found.queries)) == (3, 2)


def test_a_cluster_does_not_drift():
    found = clustered("stripe webhook", "stripe webhook retry queue", "stripe webhook secret", "queue depth retry")
    assert [cluster.misses for cluster in found] == [3, 1]


def test_a_script_without_spaces():
    found = clustered("数据库迁移失败", "如何回滚数据库迁移", "部署证书")
    assert [cluster.misses for cluster in found] == [2, 1]


WORDS = st.sampled_from(["cache", "proxy", "socket", "token", "queue", "locale"])


@given(st.lists(st.lists(WORDS, min_size=1, max_size=4).map(" ".join), max_size=12))
def test_every_miss_is_in_one_cluster(queries):
    found = clustered(*queries)
    assert sum(cluster.misses for cluster in found) == len(queries)
    assert len({cluster.subject for cluster in found}) == len(found)
