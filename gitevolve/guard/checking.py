"""A check that someone asks for: of the staged change, of commits or of a patch. It learns what memory lacks."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from gitevolve.classify.citations import find_acknowledgements
from gitevolve.core.text import counted, one_line
from gitevolve.git.branches import UNSHALLOW
from gitevolve.git.change import BINDING, Change
from gitevolve.git.commits import Commit, head_commit
from gitevolve.git.diffs import read_changes
from gitevolve.git.patch_file import parse_patch_file
from gitevolve.git.repo import Repo
from gitevolve.guard.judge import describe_unread, join_gaps, judge_change
from gitevolve.guard.series_answers import merge_messages
from gitevolve.guard.warnings import UNREAD, GuardWarning, Reminder
from gitevolve.learn.catch_up import is_started
from gitevolve.learn.on_demand import Footprint, borrow_index, choose_commits, find_file_history
from gitevolve.learn.progress import Progress, no_progress
from gitevolve.memory.index.database import Index
from gitevolve.syntax.fingerprints import select_code_files


class CheckResult(NamedTuple):
    """What a check found in one change."""

    # The commit that holds the change, or that ends the branch; None for uncommitted work and for a patch.
    commit: Commit | None
    file_count: int
    # What of the change was left unread; empty if nothing was.
    unread_note: str
    warnings: list[GuardWarning]
    reminders: list[Reminder]
    # What could not be checked, and why; empty if all was.
    unchecked: str

    def as_json(self) -> dict[str, object]:
        return {
            "commit": self.commit.sha if self.commit else None,
            "warnings": [warning.as_json() for warning in self.warnings],
            "reminders": [reminder.as_json() for reminder in self.reminders],
            "truncated": bool(self.unread_note),
            "unread": self.unchecked or None,
        }


@dataclass(frozen=True)
class Knowledge:
    """An index to check against, and the history that it should have and does not."""

    index: Index
    # Whether a shallow clone cuts off the history of the files.
    is_cut_off: bool = False
    # How many of their commits could not be read.
    unreadable: int = 0

    def describe_gap(self) -> str:
        if self.is_cut_off:
            return f"this shallow clone hides the history of the changed files ({UNSHALLOW})"
        if self.unreadable:
            return f"this clone lacks the files of {counted(self.unreadable, 'earlier commit')}, or they are damaged"
        return ""


@contextmanager
def learn_for_changes(
    repo: Repo, index: Index, tips: Sequence[str], changes: Iterable[Change], progress: Progress = no_progress
) -> Iterator[Knowledge]:
    """Give an index that knows all that bears on the changes below `tips`: `index` itself, if it does."""
    footprint = Footprint(repo.config)
    for change in changes:
        footprint.add(change)
    history = find_file_history(repo, tips, footprint)
    commits = choose_commits(repo, index, history, footprint)
    if not commits:
        yield Knowledge(index, history.is_cut_off)
        return
    with borrow_index(repo, history, commits, progress) as borrowed:
        unreadable = [sha for sha in commits if not borrowed.knows(sha)]
        yield Knowledge(borrowed, history.is_cut_off, len(unreadable))


def check_change(
    repo: Repo,
    knowledge: Knowledge,
    change: Change,
    message: str = "",
    commit: Commit | None = None,
    base: str = "HEAD",
) -> CheckResult:
    """Judge a change that is in `commit`, or else is to go on top of `base`."""
    judgement = judge_change(repo, knowledge.index, change, message, commit, base)
    unchecked = describe_unread(repo, knowledge.index, change, message)
    if select_code_files(change, repo.config) and UNREAD not in find_acknowledgements(message):
        unchecked = join_gaps(unchecked, knowledge.describe_gap())
    return CheckResult(
        commit, len(change.files), change.unread_note, judgement.warnings, judgement.reminders, unchecked
    )


def check_uncommitted(repo: Repo, index: Index, change: Change, progress: Progress = no_progress) -> CheckResult:
    """Judge a change on top of HEAD: by memory, as the hooks do, or where there is none by the files' history."""
    if is_started(repo):
        return check_change(repo, Knowledge(index), change)
    with learn_for_changes(repo, index, _list_head(repo), [change], progress) as knowledge:
        return check_change(repo, knowledge, change)


def check_commits(repo: Repo, index: Index, shas: Sequence[str], progress: Progress = no_progress) -> list[CheckResult]:
    """Judge each commit by itself: by memory or, where there is none, by the history of the changed files."""
    with ExitStack() as stack:
        knowledge = Knowledge(index)
        if not is_started(repo):
            # The changes are read twice, since a long range of them would not fit in memory.
            _, changes = read_changes(repo, shas, BINDING)
            knowledge = stack.enter_context(learn_for_changes(repo, index, shas, changes, progress))
        commits, changes = read_changes(repo, shas, BINDING)
        pairs = zip(commits, changes, strict=True)
        return [check_change(repo, knowledge, change, commit.message, commit) for commit, change in pairs]


def check_patch(repo: Repo, index: Index, content: bytes, name: str, progress: Progress = no_progress) -> CheckResult:
    """Judge all the patches in a file as one change on top of HEAD. `name` is what an error calls the file."""
    series = parse_patch_file(repo, content, name)
    message = merge_messages(series.messages)
    with learn_for_changes(repo, index, _list_head(repo), [series.change], progress) as knowledge:
        result = check_change(repo, knowledge, series.change, message)
    if not series.strangers or UNREAD in find_acknowledgements(message):
        return result

    first, *others = series.strangers
    gap = f"HEAD has no file {one_line(first)}"
    if others:
        gap += f" (nor {len(others):,} more that the patch changes)"
    return result._replace(unchecked=join_gaps(result.unchecked, gap))


def _list_head(repo: Repo) -> list[str]:
    """Return HEAD as the tips of a history, which before the first commit has none."""
    head = head_commit(repo)
    return [head] if head else []
