"""What an agent should know of this repository at the start: where fixes recur, and what was lately taken back."""

from gitevolve.context.coaching.known_ancestors import read_known_ancestors, save_known_ancestors
from gitevolve.core.plain_words import short_id
from gitevolve.core.text import DAY_SECONDS, one_line
from gitevolve.git.commits import head_commit
from gitevolve.git.repo import Repo
from gitevolve.memory.branch import BranchHistory
from gitevolve.memory.index.changes import newest_change_time
from gitevolve.memory.index.database import Index
from gitevolve.memory.index.fix_counts import list_most_fixed, list_reverts
from gitevolve.memory.lessons import ACTIVE, lessons_from
from gitevolve.memory.outcomes import outcome_of
from gitevolve.syntax.paths import path_class

# Counted back from the newest commit, so that a quiet repository has them too.
PERIOD_SECONDS = 365 * DAY_SECONDS
MIN_FIXES = 2
MAX_FILES = 5
MAX_REVERTS = 3
# For each one that is shown: tests, deleted files and other branches' reverts are passed over.
CANDIDATES = 8
TITLE_WIDTH = 120


def describe_hot_spots(repo: Repo, index: Index) -> list[str]:
    """Return a line on the most fixed files, and one for each recent revert."""
    since = newest_change_time(index) - PERIOD_SECONDS
    lines = []
    files = _name_fixed_files(repo, index, since)
    if files:
        lines.append(f"Most fixes in the last year of commits: {', '.join(files)}")
    return lines + _describe_reverts(repo, index, since)


def _name_fixed_files(repo: Repo, index: Index, since: int) -> list[str]:
    names: list[str] = []
    for file in list_most_fixed(index, since, CANDIDATES * MAX_FILES):
        if file.fixes < MIN_FIXES or len(names) == MAX_FILES:
            break
        if (repo.root / file.path).is_file() and path_class(file.path, repo.config) == "code":
            names.append(f"{file.path} ({file.fixes})")
    return names


def _describe_reverts(repo: Repo, index: Index, since: int) -> list[str]:
    """Return a line for each of the last reverts that stand on this branch."""
    commits = list_reverts(index, since, CANDIDATES * MAX_REVERTS)
    if not commits:
        return []
    head = head_commit(repo)
    if not head:
        return []
    known = read_known_ancestors(repo, head)
    history = BranchHistory(repo, index, head, known)
    history.look_up([commit for commit in commits if commit not in known])
    lines = _describe_standing_reverts(index, history, commits)
    save_known_ancestors(repo, head, history.list_reached())
    return lines


def _describe_standing_reverts(index: Index, history: BranchHistory, commits: list[str]) -> list[str]:
    lines: dict[str, str] = {}
    for commit in commits:
        revert = outcome_of(index, commit)
        carrier = history.find_carrier(commit)
        if not revert or not carrier:
            continue
        # A revert that was undone, landed again or forgotten has no active lesson.
        if any(lesson.state == ACTIVE for lesson in lessons_from(index, revert, history)):
            title = one_line(revert.note, TITLE_WIDTH)
            lines[revert.key] = f"Taken back on {revert.line.date} by {short_id('', carrier)}: {title}"
        if len(lines) == MAX_REVERTS:
            break
    return list(lines.values())
