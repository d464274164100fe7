"""Telling which changes the current branch lacks, without walking its whole history for each old one."""

from gitevolve.learn.tips import default_branch_tip, read_visited_tips
from gitevolve.memory.branch import BranchHistory
from gitevolve.memory.index.changes import Indexed, is_merged, read_indexed
from gitevolve.memory.outcomes import Outcome

# A commit can be older than its parent, by a wrong clock.
CLOCK_SKEW_SECONDS = 86400


def select_off_branch(history: BranchHistory, outcomes: list[Outcome]) -> set[str]:
    """Return the keys of the committed changes that no commit of the current branch carries."""
    committed = [outcome for outcome in outcomes if outcome.commit]
    if not committed:
        return set()
    elsewhere = _list_commits_elsewhere(history, committed)
    keys = set()
    for outcome in committed:
        is_at_hand = read_indexed(history.index, outcome.key) == Indexed.WHOLE and not outcome.rewound
        if is_at_hand and outcome.commit not in elsewhere:
            continue
        # It may have been picked or squashed onto this branch.
        if not history.find_carrier(outcome.key):
            keys.add(outcome.key)
    return keys


def _list_commits_elsewhere(history: BranchHistory, outcomes: list[Outcome]) -> set[str]:
    """Return the commits that HEAD lacks, of the branches that can hold these changes and back to the oldest."""
    repo = history.repo
    branches = ["--branches", "--remotes"]
    default_tip = default_branch_tip(read_visited_tips(repo) or {})
    if default_tip and all(is_merged(history.index, outcome.key) for outcome in outcomes):
        branches = [default_tip]
    since = max(min(outcome.line.time for outcome in outcomes) - CLOCK_SKEW_SECONDS, 0)
    listing = repo.text("rev-list", "--ignore-missing", f"--max-age={since}", *branches, "--not", "HEAD", "--")
    return set(listing.split())
