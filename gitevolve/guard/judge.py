"""The guard: warnings for a change that undoes a fix, repeats a failure or breaks a rule."""

import json

from gitevolve.classify.citations import acknowledgements, reverted_commits
from gitevolve.core.patterns import matches
from gitevolve.git.change import ADVISORY, BINDING, Change
from gitevolve.git.commits import Commit
from gitevolve.git.repo import Repo
from gitevolve.guard.avoidance import UNSCOPED_EXEMPT, broken_rules, list_scopes
from gitevolve.guard.repeats import Inspection
from gitevolve.guard.warnings import UNREAD, GuardWarning
from gitevolve.memory.index.database import Index, Scan
from gitevolve.syntax.paths import path_class

# A fix's lines come from its commit, which a shallow clone may lack.
UNREAD_FIX = f"""
    SELECT changes.key FROM json_each(?) CROSS JOIN paths ON paths.path = value
    CROSS JOIN touches ON touches.path = paths.n CROSS JOIN changes ON changes.n = change
    WHERE kind = 'fix' AND scan = {Scan.WITHOUT_OBJECTS} AND merged NOT NULL"""


def guard(
    repo: Repo,
    index: Index | None,
    change: Change,
    message: str = "",
    commit: Commit | None = None,
    base: str | None = "HEAD",
) -> list[GuardWarning]:
    """Return the warnings for a change that its message does not answer.

    `commit` is the one that holds the change; without it, the change is to go on top of `base`.
    """
    if not change.files:
        return []
    if commit:
        base = _find_history_tip(commit)
    warnings = _check_precedents(repo, index, change, message, commit, base) if index else []
    warnings += broken_rules(repo, index, change, base)
    acknowledged = acknowledgements(message)
    return [warning for warning in warnings if not any(map(warning.is_named_by, acknowledged))]


def describe_unread(repo: Repo, index: Index | None, change: Change, message: str = "") -> str:
    """Return a phrase for what the guard should have read and did not. Empty if nothing, or if it is acknowledged."""
    if UNREAD in acknowledgements(message):
        return ""
    gaps = [_describe_cut_files(repo, index, change), _describe_missing_fix(repo, index, change)]
    return "; ".join(filter(None, gaps))


def _describe_missing_fix(repo: Repo, index: Index | None, change: Change) -> str:
    if not (index and (repo.common_dir / "shallow").exists()):
        return ""
    fix = index.value(UNREAD_FIX, json.dumps([file.old_path for file in change.files]))
    if not fix:
        return ""
    return f"this shallow clone cannot read the fix {fix[:10]} (run `git fetch --unshallow` and `git evolve learn`)"


def _describe_cut_files(repo: Repo, index: Index | None, change: Change) -> str:
    if not change.truncated:
        return ""
    scopes = list_scopes(index)

    def is_guarded(path: str) -> bool:
        return path_class(path, repo.config) not in UNSCOPED_EXEMPT or any(matches(scope, path) for scope in scopes)

    cut_files = [file for file in change.files if file.truncated and is_guarded(file.path)]
    return change._replace(files=cut_files).unread_note


def _find_history_tip(commit: Commit) -> str | None:
    """Return the revision whose history a commit is judged by. A merge brings the answers of all its parents."""
    if len(commit.parents) > 1:
        return commit.sha
    return commit.parents[0] if commit.parents else None


def _check_precedents(
    repo: Repo, index: Index, change: Change, message: str, commit: Commit | None, base: str | None
) -> list[GuardWarning]:
    repeats = Inspection(index, change, repo.config).repeats()
    if not repeats:
        return []
    # Folding verdicts and lessons is paid for only by the rare commit that matches something.
    from gitevolve.guard.precedents import warnings_for
    from gitevolve.guard.reverts import drop_explained
    from gitevolve.memory.branch import BranchHistory

    reverted = reverted_commits(message)
    # `git revert --no-commit`, to be committed under a message of the user's own.
    if not commit and (under_way := repo.query("rev-parse", "-q", "--verify", "REVERT_HEAD")):
        reverted.append(under_way)
    # A reverted commit is about as large as its revert: if a hook cut this change short, it cannot afford that one.
    limits = ADVISORY if change.truncated else BINDING
    repeats = drop_explained(repo, index, repeats, reverted, limits)
    return warnings_for(BranchHistory(repo, index, base), repeats, commit.sha if commit else None)
