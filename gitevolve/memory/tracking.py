"""Each remote's journal as last seen, kept without its history showing in `git log --all`.

All tracking refs point at one commit, the summary. It has a folder with each remote's files, and its message names
each remote's tip. The tips themselves are held only by the reflogs: they spare a fetch, and git may prune them.
"""

import re
from collections.abc import Mapping

from gitevolve.git.commits import Commit, find_commits, read_commits
from gitevolve.git.objects import write_root
from gitevolve.git.refs import read_refs
from gitevolve.git.repo import Repo
from gitevolve.memory import journal

TRACKING = "refs/evolve/remotes/"
SYNC_LOCK = "sync.lock"
SUMMARY_SUBJECT = "gitevolve: the remotes' journals as last seen"


def read_tracked_tips(repo: Repo) -> dict[str, str]:
    """Return each tracking ref's journal: the remote's tip or, if that was pruned, a root commit with its files."""
    refs = read_refs(repo, TRACKING)
    commits = read_commits(repo, list(refs.values()))
    tips = {}
    for ref, commit in zip(refs, commits, strict=True):
        if commit.subject != SUMMARY_SUBJECT:
            tips[ref] = commit.sha
            continue
        tip = _find_tip_in_summary(repo, commit, ref)
        if tip:
            tips[ref] = tip
    return tips


def track(repo: Repo, ref: str, tip: str) -> None:
    """Note that a remote's journal stands at `tip`. Hold the sync lock."""
    tips = read_tracked_tips(repo)
    tips[ref] = tip
    _store_tips(repo, tips)


def summarise(repo: Repo) -> None:
    """Store the tracked tips afresh, which also enters them in the reflogs. Hold the sync lock."""
    _store_tips(repo, read_tracked_tips(repo))


def _find_tip_in_summary(repo: Repo, summary: Commit, ref: str) -> str | None:
    folder = ref.removeprefix(TRACKING)
    named_tips: list[str] = re.findall(rf"(?m)^{re.escape(folder)} (\w+)$", summary.message)
    if find_commits(repo, named_tips):
        return named_tips[0]
    # Git has pruned the tip, but the summary still has its files.
    tree = repo.ask("rev-parse", "-q", "--verify", f"{summary.sha}:{folder}")
    if not tree:
        return None
    return write_root(repo, tree, journal.ROOT_SUBJECT, seconds=summary.time)


def _store_tips(repo: Repo, tips: Mapping[str, str]) -> None:
    """Move each ref to its tip, so that its reflog holds that, and then on to the summary."""
    refs = read_refs(repo, TRACKING)
    moves = {}
    for ref in {*refs, *tips}:
        # A ref without a tip is one whose summary a tool such as git filter-repo has rewritten.
        moves[ref] = (refs.get(ref), tips.get(ref))
    if moves:
        journal.move(repo, moves)
    # A lone root commit needs no summary, and the forced push of a purge then outlives the reflog.
    if not tips or _is_lone_root(repo, tips):
        return
    summary = _write_summary(repo, tips)
    journal.move(repo, {ref: (tip, summary) for ref, tip in tips.items()})


def _is_lone_root(repo: Repo, tips: Mapping[str, str]) -> bool:
    count = repo.text("rev-list", "--count", "--max-count=2", *tips.values(), "--")
    return count == "1"


def _write_summary(repo: Repo, tips: Mapping[str, str]) -> str:
    tree_names = [f"{tip}^{{tree}}" for tip in tips.values()]
    trees = repo.text("rev-parse", *tree_names).split()
    entries = ""
    message = f"{SUMMARY_SUBJECT}\n"
    for ref, tree in zip(tips, trees, strict=True):
        folder = ref.removeprefix(TRACKING)
        entries += f"040000 tree {tree}\t{folder}\n"
        message += f"\n{folder} {tips[ref]}"
    summary_tree = repo.text("mktree", stdin=entries)
    return write_root(repo, summary_tree, message)
