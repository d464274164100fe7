"""Judging a branch by what it would bring to its base."""

from gitevolve.classify.citations import find_acknowledgements
from gitevolve.core.errors import EvolveError
from gitevolve.git.branches import UNSHALLOW, Branch, read_branch
from gitevolve.git.change import BINDING, Change
from gitevolve.git.commits import Commit, reachable, read_commits
from gitevolve.git.diffs import tree_change
from gitevolve.git.listing import raw_path
from gitevolve.git.repo import Repo
from gitevolve.git.touching import limit_to_paths
from gitevolve.guard.backports.follow_ups import check_commits
from gitevolve.guard.checking import CheckResult, check_change, learn_for_changes
from gitevolve.guard.dropped import add_new_warnings, isolate_dropped, judge_dropped, keep_still_dropped
from gitevolve.guard.series_answers import list_standing_commits, merge_messages
from gitevolve.guard.warnings import GuardWarning
from gitevolve.learn.progress import Progress, no_progress
from gitevolve.memory.index.database import Index
from gitevolve.syntax.fingerprints import select_code_files


def check_branch(
    repo: Repo, index: Index, base_name: str, tip_name: str = "HEAD", progress: Progress = no_progress
) -> CheckResult:
    """Judge a branch's net diff by the history of its base, with the answers of all the branch's commits."""
    branch = read_branch(repo, base_name, tip_name)
    message = merge_messages([commit.message for commit in list_standing_commits(branch.commits)])
    dropped_by_merges = _list_dropped_by_merges(repo, branch)
    with learn_for_changes(repo, index, [branch.base], [branch.change, *dropped_by_merges], progress) as knowledge:
        if knowledge.is_cut_off:
            raise EvolveError("this shallow clone hides the history of the changed files", UNSHALLOW)
        result = check_change(repo, knowledge, branch.change, message, base=branch.base)
        warnings = result.warnings
        for dropped in dropped_by_merges:
            warnings = add_new_warnings(warnings, judge_dropped(repo, knowledge.index, dropped, message, branch.base))
        warnings = add_new_warnings(warnings, _check_picks(repo, knowledge.index, branch, message))

    warned = {warning.commit for warning in warnings}
    reminders = [reminder for reminder in result.reminders if reminder.commit not in warned]
    (tip,) = read_commits(repo, [branch.tip])
    return result._replace(commit=tip, warnings=warnings, reminders=reminders)


def _check_picks(repo: Repo, index: Index, branch: Branch, message: str) -> list[GuardWarning]:
    """Return a warning for each follow-up that the branch's cherry-picks lack, unless it is acknowledged."""
    warnings = check_commits(repo, index, branch.commits, branch.tip)
    # The base may have gained the follow-up since the branch left it.
    on_base = reachable(repo, [warning.commit for warning in warnings if warning.commit], [branch.base])
    warnings = [warning for warning in warnings if warning.commit not in on_base]
    for name in find_acknowledgements(message):
        warnings = [warning for warning in warnings if not warning.is_named_by(name)]
    return warnings


def _list_dropped_by_merges(repo: Repo, branch: Branch) -> list[Change]:
    """Return what each of the branch's merges dropped of the side that it brought in, and the branch still lacks."""
    files = select_code_files(branch.change, repo.config)
    paths = {raw_path(path) for file in files for path in (file.old_path, file.path)}
    if not paths:
        return []
    only = limit_to_paths(paths)
    own = {commit.sha for commit in branch.commits}
    changes = []
    for merge in branch.commits:
        if len(merge.parents) != 2:
            continue
        for side in merge.parents:
            if side not in own:
                changes.append(keep_still_dropped(_read_dropped(repo, merge, side, only), branch.change))
    return changes


def _read_dropped(repo: Repo, merge: Commit, side: str, only: list[str]) -> Change:
    fork = repo.query("merge-base", *merge.parents)
    if not fork:
        return Change([])
    brought = tree_change(repo, fork, side, BINDING, only)
    if not brought.files:
        return brought
    return isolate_dropped(brought, tree_change(repo, side, merge.sha, BINDING, only))
