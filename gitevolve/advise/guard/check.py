"""The guard: warnings for a change that undoes a fix, repeats a failure or breaks a rule."""

from gitevolve.advise.guard.avoidance import broken_rules
from gitevolve.advise.guard.repeats import Inspection
from gitevolve.advise.guard.warnings import GuardWarning
from gitevolve.classify.citations import acknowledgements, reverted_commits
from gitevolve.git.change import Change
from gitevolve.git.commits import Commit
from gitevolve.git.repo import Repo
from gitevolve.memory.index import Index

MIN_ACK_LENGTH = 4


def guard(
    repo: Repo, index: Index | None, change: Change, message: str = "", commit: Commit | None = None
) -> list[GuardWarning]:
    """`commit` is the one that holds the change; without it, the change is to go on top of HEAD."""
    if not change.files or reverted_commits(message):
        return []
    warnings = broken_rules(index, change, repo.config)
    if index and (repeats := Inspection(index, change, repo.config).repeats()):
        # Folding verdicts and lessons is paid for only by the rare commit that matches something.
        from gitevolve.advise.guard.precedents import warnings_for

        warnings = warnings_for(repo, index, repeats, commit) + warnings
    # `git revert --no-commit`, to be committed under a message of the user's own.
    if warnings and not commit and repo.ask("rev-parse", "-q", "--verify", "REVERT_HEAD"):
        return []
    acknowledged = [name for name in acknowledgements(message) if len(name) >= MIN_ACK_LENGTH]
    return [warning for warning in warnings if not any(map(warning.is_named_by, acknowledged))]
