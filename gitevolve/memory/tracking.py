"""Each remote's journal as last seen, kept without its history showing in `git log --all`.

All tracking refs point at one commit, the summary. It has a folder with each remote's files, and its message names
each remote's tip. The tips themselves are held only by the reflogs: they spare a fetch, and git may prune them.
"""

import re
from collections.abc import Mapping

from gitevolve.git.commits import find_commits, read_commits
from gitevolve.git.objects import write_root
from gitevolve.git.refs import read_refs
from gitevolve.git.repo import Repo
from gitevolve.memory import journal

TRACKING = "refs/evolve/remotes/"
SYNC_LOCK = "sync.lock"
SUMMARY_SUBJECT = "gitevolve: the remotes' journals as last seen"


def tracked_tips(repo: Repo) -> dict[str, str]:
    """Return each tracking ref's journal: the remote's tip or, if that was pruned, a root commit with its files."""
    refs = read_refs(repo, TRACKING)
    commits = read_commits(repo, list(refs.values()))
    tips = {}
    for ref, commit in zip(refs, commits, strict=True):
        if commit.subject != SUMMARY_SUBJECT:
            tips[ref] = commit.sha
            continue
        folder = ref.removeprefix(TRACKING)
        named = re.findall(rf"(?m)^{re.escape(folder)} (\w+)$", commit.message)
        if find_commits(repo, named):
            tips[ref] = named[0]
        elif files := repo.ask("rev-parse", "-q", "--verify", f"{commit.sha}:{folder}"):
            tips[ref] = write_root(repo, files, journal.ROOT_SUBJECT, seconds=commit.time)
    return tips


def track(repo: Repo, ref: str, tip: str) -> None:
    """Note that a remote's journal stands at `tip`. Hold the sync lock."""
    _store(repo, tracked_tips(repo) | {ref: tip})


def summarise(repo: Repo) -> None:
    """Store the tracked tips afresh, which also enters them in the reflogs. Hold the sync lock."""
    _store(repo, tracked_tips(repo))


def _store(repo: Repo, tips: Mapping[str, str]) -> None:
    refs = read_refs(repo, TRACKING)
    # A ref without a tip is one whose summary a tool such as git filter-repo has rewritten.
    moves = {ref: (refs.get(ref), tips.get(ref)) for ref in {*refs, *tips}}
    if moves:
        journal.move(repo, moves)
    # A lone root commit needs no summary, and the forced push of a purge then outlives the reflog.
    if tips and repo.text("rev-list", "--count", "--max-count=2", *tips.values(), "--") != "1":
        summary = _write_summary(repo, tips)
        journal.move(repo, {ref: (tip, summary) for ref, tip in tips.items()})


def _write_summary(repo: Repo, tips: Mapping[str, str]) -> str:
    folders = [ref.removeprefix(TRACKING) for ref in tips]
    trees = repo.text("rev-parse", *(f"{tip}^{{tree}}" for tip in tips.values())).split()
    entries = [f"040000 tree {tree}\t{folder}\n" for tree, folder in zip(trees, folders, strict=True)]
    names = [f"{folder} {tip}" for folder, tip in zip(folders, tips.values(), strict=True)]
    tree = repo.text("mktree", stdin="".join(entries))
    return write_root(repo, tree, "\n".join([SUMMARY_SUBJECT, "", *names]))
