"""Classifying changes as `learn` would, without recording them."""

import time
from collections.abc import Iterator, Sequence

from gitevolve.git.ancestry import Ancestry
from gitevolve.git.commits import Commit, head_commit
from gitevolve.git.diffs import read_changes, staged_change
from gitevolve.git.repo import Repo
from gitevolve.learn.relations import History
from gitevolve.learn.study import study
from gitevolve.memory.events.legacy_evidence import Event
from gitevolve.memory.index.database import Index

MERGE_REASON = "a merge; the commits that it brings in are recorded instead"


def preview(repo: Repo, index: Index, shas: Sequence[str]) -> Iterator[Event]:
    """With no commits, the staged change."""
    now, head = int(time.time()), head_commit(repo)
    staged = Commit("", (head,) if head else (), now, now, "")
    commits, changes = read_changes(repo, shas) if shas else ([staged], iter([staged_change(repo)]))
    history = History(repo, index, Ancestry(repo), commits)
    for commit, change in zip(commits, changes, strict=True):
        one, relations = history.relate(study(commit, change, repo.config))
        line = one.as_outcome("", "committed")
        if len(commit.parents) > 1:
            line |= {"significant": False, "reason": MERGE_REASON}
        keys = ("commit", "kind", "signals", "signal_reasons", "significant", "reason", "diff_hash", "paths")
        causes = {
            "fixes": relations.cited + relations.suspected,
            "cited": relations.cited,
            "reverts": relations.reverted,
        }
        yield (
            {key: line[key] for key in keys} | causes | {"note": line["outcome"]["note"], "truncated": change.truncated}
        )
