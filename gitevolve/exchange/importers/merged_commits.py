"""Which commit a merged pull request's description belongs to, however the request was merged."""

import re
from collections.abc import Set

from gitevolve.classify.classifier import classify
from gitevolve.git.change import Change
from gitevolve.git.commits import Commit, commit_graph, read_commits
from gitevolve.git.diffs import commit_changes
from gitevolve.git.repo import Repo
from gitevolve.git.subjects import remove_prefixes
from gitevolve.learn.commit_lessons import read_commit_if_present

# Of a longer request, only the last commits are considered.
MAX_COMMITS = 50
# A host commits all of a rebased request within moments.
REBASE_SECONDS = 5
SQUASH_MARK = r"\(#\d++\)$"


def find_main_commit(repo: Repo, merged: Commit, title: str, others: Set[str]) -> Commit | None:
    """Return the commit that does what a request's title says; None if the request brought none.

    `merged` is the commit that the host names, and `others` are those that it names for all requests.
    A description speaks of one change, and would mislabel the lesson of a small fix that came along with it.
    """
    if len(merged.parents) > 1:
        commits = _list_merged_commits(repo, merged)
    elif _is_squash(merged, title):
        return merged
    else:
        commits = _list_rebased_commits(repo, merged, others)
    if len(commits) < 2:
        return commits[0] if commits else None

    changes = commit_changes(repo, [commit.sha for commit in commits])
    ranks = {}
    for commit, change in zip(commits, changes, strict=True):
        ranks[commit] = _rank_commit(repo, commit, change or Change([]), title)
    # Of equals, the newest.
    return max(commits, key=ranks.__getitem__)


def _is_squash(commit: Commit, title: str) -> bool:
    return commit.subject == title or bool(re.search(SQUASH_MARK, commit.subject))


def _list_merged_commits(repo: Repo, merge: Commit) -> list[Commit]:
    """Return the commits that a merge brought, newest first."""
    graph = commit_graph(repo, merge.parents[1:], merge.parents[:1])
    shas = [sha for sha in reversed(graph) if len(graph[sha]) < 2]
    return read_commits(repo, shas[:MAX_COMMITS])


def _list_rebased_commits(repo: Repo, last: Commit, others: Set[str]) -> list[Commit]:
    """Return the last commit of a rebased request, and those that were rebased with it, newest first."""
    commits = [last]
    while len(commits) < MAX_COMMITS and commits[-1].parents:
        sha = commits[-1].parents[0]
        if sha in others:
            break
        # A shallow clone may lack it.
        parent = read_commit_if_present(repo, sha)
        if parent is None or not _is_rebased_with(parent, last):
            break
        commits.append(parent)
    return commits


def _is_rebased_with(commit: Commit, last: Commit) -> bool:
    if len(commit.parents) != 1 or re.search(SQUASH_MARK, commit.subject):
        return False
    was_rewritten = commit.time != commit.author_time
    return was_rewritten and 0 <= last.time - commit.time <= REBASE_SECONDS


def _rank_commit(repo: Repo, commit: Commit, change: Change, title: str) -> tuple[bool, bool, int]:
    """Return whether a commit is significant, whether it is of the title's kind, and how many words they share."""
    own = classify(change, commit.message, repo.config)
    titled = classify(change, title, repo.config)
    shared_words = _split_words(commit.subject) & _split_words(title)
    return own.significant, own.kind == titled.kind, len(shared_words)


def _split_words(subject: str) -> set[str]:
    return set(re.findall(r"\w{3,}", remove_prefixes(subject).casefold()))
