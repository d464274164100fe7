"""The guard: warnings for a change that goes against a precedent or a rule, and reminders for one that weakens a fix.

A new type of warning is a function from a `Case` to its warnings, in a file of its own, and an entry in `CHECKS`.
Acknowledgements, the hooks, `check` and the agents then handle it like the others.
"""

from gitevolve.core.patterns import matches
from gitevolve.core.text import one_line
from gitevolve.git.change import ADVISORY, BINDING, Change
from gitevolve.git.commits import Commit
from gitevolve.git.repo import Repo
from gitevolve.guard.avoidance import UNSCOPED_EXEMPT, check_rules, list_scopes
from gitevolve.guard.matching import find_matches
from gitevolve.guard.picks import check_pending_pick
from gitevolve.guard.warnings import UNREAD, Case, GuardWarning, Judgement
from gitevolve.library.guards import read_guards
from gitevolve.memory.index.changes import find_unread_fix
from gitevolve.memory.index.database import Index
from gitevolve.memory.index.precedents import UNDOES_FIX
from gitevolve.syntax.paths import path_class

MAX_NAMED_RULE_FILES = 3
MAX_REMINDERS = 2
# Their warnings follow those of the precedents, in this order.
CHECKS = (check_pending_pick, check_rules)


def judge_change(
    repo: Repo,
    index: Index | None,
    change: Change,
    message: str = "",
    commit: Commit | None = None,
    base: str | None = "HEAD",
) -> Judgement:
    """Return the warnings, and the two gravest reminders, for a change that its message does not answer.

    `commit` is the one that holds the change; without it, the change is to go on top of `base`.
    """
    if commit:
        base = _find_history_tip(commit)
    warnings, reminders = judge_case(Case(repo, index, change, message, commit, base))
    return Judgement(warnings, reminders[:MAX_REMINDERS])


def guard(
    repo: Repo,
    index: Index | None,
    change: Change,
    message: str = "",
    commit: Commit | None = None,
    base: str | None = "HEAD",
) -> list[GuardWarning]:
    """Return only the warnings of `judge_change`."""
    return judge_change(repo, index, change, message, commit, base).warnings


def judge_case(case: Case) -> Judgement:
    """Return all the warnings and reminders that the case's message does not answer."""
    if not case.change.files:
        return Judgement([], [])
    warnings, reminders = _check_precedents(case)
    for check in CHECKS:
        warnings += check(case)
    warned = {warning.commit for warning in warnings if warning.type == UNDOES_FIX}
    reminders = [reminder for reminder in reminders if reminder.commit not in warned]
    if not warnings and not reminders:
        return Judgement([], [])
    for name in _list_acknowledged(case.message):
        warnings = [warning for warning in warnings if not warning.is_named_by(name)]
        reminders = [reminder for reminder in reminders if not reminder.is_named_by(name)]
    return Judgement(warnings, reminders)


def _check_precedents(case: Case) -> Judgement:
    """Return what there is to say of the fixes that the change undoes or weakens, and the failures that it repeats."""
    repo, index = case.repo, case.index
    if not index:
        return Judgement([], [])
    found = find_matches(repo, index, case.change)
    if not repo.config["guard.reminders"]:
        found.weakenings = []
    if not found.repeats and not found.weakenings:
        return Judgement([], [])
    # Folding verdicts and lessons is paid for only by the rare commit that matches something.
    from gitevolve.guard.precedents import build_warnings
    from gitevolve.guard.reminders import build_reminders
    from gitevolve.guard.reverts import drop_explained
    from gitevolve.memory.branch import BranchHistory

    # A reverted commit is about as large as its revert: if a hook cut this change short, it cannot afford that one.
    limits = ADVISORY if case.change.truncated else BINDING
    found = drop_explained(repo, index, found, _list_reverted(case), limits)
    own_commit = case.commit.sha if case.commit else None
    history = BranchHistory(repo, index, case.base)
    warnings = build_warnings(history, found.repeats, own_commit)
    return Judgement(warnings, build_reminders(history, found.weakenings, own_commit))


def describe_unread(
    repo: Repo, index: Index | None, change: Change, message: str = "", name_cut_files: bool = True
) -> str:
    """Return a phrase for what the guard should have read and did not. Empty if nothing, or if it is acknowledged."""
    cut_files = _describe_cut_files(repo, index, change) if name_cut_files else ""
    gaps = join_gaps(cut_files, _describe_missing_fix(repo, index, change), _describe_unreadable_rules(change))
    if gaps and UNREAD in _list_acknowledged(message):
        return ""
    return gaps


def join_gaps(*gaps: str) -> str:
    """Return one phrase for those gaps in a check that are not empty."""
    return "; ".join(gap for gap in gaps if gap)


def _describe_missing_fix(repo: Repo, index: Index | None, change: Change) -> str:
    # A fix's lines come from its commit, which a shallow clone may lack.
    if not index or not (repo.common_dir / "shallow").exists():
        return ""
    fix = find_unread_fix(index, [file.old_path for file in change.files])
    if not fix:
        return ""
    return f"this shallow clone cannot read the fix {fix[:10]} (run `git fetch --unshallow` and `git evolve learn`)"


def _describe_unreadable_rules(change: Change) -> str:
    """Name the library's broken files, any of which may hold a rule that the change breaks."""
    files = read_guards().unreadable if change.files else []
    if not files:
        return ""
    names = ", ".join(one_line(file) for file in files[:MAX_NAMED_RULE_FILES])
    if len(files) > MAX_NAMED_RULE_FILES:
        names += f" and {len(files) - MAX_NAMED_RULE_FILES} more"
    return f"your library's {names} cannot be read (`git evolve weave` says why)"


def _describe_cut_files(repo: Repo, index: Index | None, change: Change) -> str:
    if not change.truncated:
        return ""
    scopes = list_scopes(index)

    def is_guarded(path: str) -> bool:
        if path_class(path, repo.config) not in UNSCOPED_EXEMPT:
            return True
        return any(matches(scope, path) for scope in scopes)

    cut_files = [file for file in change.files if file.truncated and is_guarded(file.path)]
    return change._replace(files=cut_files).unread_note


def _find_history_tip(commit: Commit) -> str | None:
    """Return the revision whose history a commit is judged by. A merge brings the answers of all its parents."""
    if len(commit.parents) > 1:
        return commit.sha
    return commit.parents[0] if commit.parents else None


def _list_acknowledged(message: str) -> list[str]:
    # A commit that is passed in silence does not pay for importing the reader of messages.
    from gitevolve.classify.citations import find_acknowledgements

    return list(find_acknowledgements(message))


def _list_reverted(case: Case) -> list[str]:
    """Return the commits that the change is meant to revert."""
    from gitevolve.classify.citations import find_reverted_commits

    reverted = find_reverted_commits(case.message)
    if not case.commit:
        # `git revert --no-commit`, to be committed under a message of the user's own.
        under_way = case.repo.query("rev-parse", "-q", "--verify", "REVERT_HEAD")
        if under_way:
            reverted.append(under_way)
    return reverted
