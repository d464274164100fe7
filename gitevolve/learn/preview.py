"""Classifying changes as `learn` would, without recording them."""

import time
from collections.abc import Iterator, Sequence

from gitevolve.git.ancestry import Ancestry
from gitevolve.git.change import Change
from gitevolve.git.commits import Commit, head_commit
from gitevolve.git.diffs import read_changes, staged_change
from gitevolve.git.repo import Repo
from gitevolve.learn.analysed import AnalysedCommit, analyse_commit
from gitevolve.learn.mentions import find_named_ids
from gitevolve.learn.relations import History, Relations
from gitevolve.memory.events.fields import Json
from gitevolve.memory.index.database import Index

MERGE_REASON = "a merge; the commits that it brings in are recorded instead"


def preview(repo: Repo, index: Index, shas: Sequence[str]) -> Iterator[Json]:
    """Yield the line that `classify` prints for each commit or, with no commits, for the staged change."""
    if shas:
        commits, changes = read_changes(repo, shas)
    else:
        commits = [_make_staged_commit(repo)]
        changes = iter([staged_change(repo)])
    history = History(repo, index, Ancestry(repo), [find_named_ids(commit.message) for commit in commits])
    for commit, change in zip(commits, changes, strict=True):
        analysed, relations = history.relate(analyse_commit(commit, change, repo.config))
        yield _describe(analysed, relations, change)


def _make_staged_commit(repo: Repo) -> Commit:
    """Return the next commit, which has no id or message yet."""
    now = int(time.time())
    head = head_commit(repo)
    parents = (head,) if head else ()
    return Commit("", parents, now, now, "")


def _describe(analysed: AnalysedCommit, relations: Relations, change: Change) -> Json:
    outcome = analysed.make_outcome()
    if len(analysed.commit.parents) > 1:
        outcome.significant = False
        outcome.reason = MERGE_REASON
    return {
        "commit": outcome.commit,
        "kind": outcome.kind,
        "signals": outcome.signals,
        "signal_reasons": outcome.signal_reasons,
        "significant": outcome.significant,
        "reason": outcome.reason,
        "diff_hash": outcome.diff_hash,
        "paths": outcome.paths,
        "fixes": relations.cited + relations.suspected,
        "cited": relations.cited,
        "reverts": relations.reverted,
        "note": outcome.note,
        "truncated": change.truncated,
    }
