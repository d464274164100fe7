"""Which lessons apply on this branch, without folding every one of them for every command.

The answer is kept in the index. A lesson is judged again when an event bears on it, when a commit that bears on it
joins or leaves HEAD's history, or when one of its files changes at HEAD.
"""

from typing import Any, NamedTuple

from gitevolve.core.patterns import Patterns, matches
from gitevolve.git.commits import head_commit
from gitevolve.git.repo import GitError, Repo
from gitevolve.memory.branch import BranchHistory
from gitevolve.memory.events.lesson_events import LessonEvent
from gitevolve.memory.index.database import Index
from gitevolve.memory.index.journal_rows import last_row_number, list_ids_newest_first
from gitevolve.memory.index.summaries import (
    Summary,
    count_renames,
    find_affected,
    list_lessons_naming,
    read_summary,
    save_summary,
)
from gitevolve.memory.lessons import ACTIVE, RETIRED_BECAUSE, Lesson, lesson_of
from gitevolve.recall.relevance import retire_outdated
from gitevolve.recall.renamed_files import find_file_names

SUMMARY = "lessons"
# From this many lessons, one question to git about all that may retire one is cheaper than a question for each.
MANY_LESSONS = 100

# By a lesson's id, every name that its files have had.
FilesByLesson = dict[str, list[str]]


class Standing(NamedTuple):
    """The lessons that nothing in one commit's history has retired."""

    head: str | None
    # Newest first.
    current: FilesByLesson
    # Their code is not at `head`, and may come back.
    outdated: FilesByLesson


def find_current_lessons(repo: Repo, index: Index) -> FilesByLesson:
    """Return the lessons worth showing today on the current branch, newest first."""
    row = last_row_number(index)
    head = head_commit(repo)
    basis = _describe_basis(repo, index)
    saved = read_summary(index, SUMMARY, basis)
    standing = None
    if saved:
        earlier = Standing(*saved.content)
        if saved.row == row and earlier.head == head:
            return earlier.current
        standing = _update_standing(repo, index, earlier, saved.row, head)
    if standing is None:
        standing = _judge_lessons(repo, index, list_ids_newest_first(index, LessonEvent), head)
    # If HEAD has moved meanwhile, the answer is true of neither commit.
    if head_commit(repo) == head:
        save_summary(index, SUMMARY, basis, Summary(row, standing))
    return standing.current


def list_current_ids(repo: Repo, index: Index, patterns: Patterns | None = None) -> list[str]:
    """Return the ids of the current lessons, newest first. With `patterns`, one of a lesson's files must match."""
    current = find_current_lessons(repo, index)
    if patterns:
        matching = {name for name in set().union(*current.values()) if matches(patterns, name)}
        current = _keep_about(current, matching)
    return list(current)


def count_current_from(repo: Repo, index: Index, commits: list[str]) -> int:
    """Return how many of the current lessons were drawn from these commits."""
    return len(find_current_lessons(repo, index).keys() & list_lessons_naming(index, commits))


def fold_lessons(repo: Repo, index: Index, lesson_ids: list[str]) -> list[Lesson]:
    """Return these lessons as the current branch has them, without looking whether their code is still there."""
    history = BranchHistory(repo, index)
    if len(lesson_ids) >= MANY_LESSONS:
        history.look_up(index.list_linking_commits(RETIRED_BECAUSE))

    def fold(lesson_id: str) -> Lesson | None:
        return lesson_of(index, lesson_id, history=history)

    return list(filter(None, index.each(fold, lesson_ids)))


def _describe_basis(repo: Repo, index: Index) -> list[Any]:
    """Return what can change a lesson's standing while the events and HEAD stay the same."""
    shallow_file = repo.common_dir / "shallow"
    shallow_edge = shallow_file.read_text() if shallow_file.exists() else ""
    # A partial clone has a new one of these whenever it has fetched files that it lacked.
    fetched_packs = sorted(path.name for path in (repo.common_dir / "objects/pack").glob("*.promisor"))
    replacements = repo.text("for-each-ref", "refs/replace")
    return [count_renames(index), shallow_edge, fetched_packs, replacements]


def _update_standing(repo: Repo, index: Index, earlier: Standing, row: int, head: str | None) -> Standing | None:
    """Judge again the lessons that may have changed since `row`. Return None if the two HEADs cannot be compared."""
    commits: list[str] = []
    paths: set[str] = set()
    if earlier.head != head:
        if not earlier.head or not head:
            return None
        try:
            commits = repo.text("rev-list", f"{earlier.head}...{head}", "--").split()
            listing = repo.run("diff-tree", "-r", "-z", "--name-only", earlier.head, head, "--").stdout
        except GitError:
            # The earlier one has been pruned.
            return None
        paths = set(listing.decode(errors="backslashreplace").split("\0"))

    stale = set(list_lessons_naming(index, find_affected(index, row, commits)))
    stale.update(_keep_about(earlier.current | earlier.outdated, paths))
    judged = _judge_lessons(repo, index, sorted(stale), head)
    current = _leave_out(earlier.current, stale) | judged.current
    if judged.current:
        in_order = list_ids_newest_first(index, LessonEvent)
        current = {lesson_id: current[lesson_id] for lesson_id in in_order if lesson_id in current}
    outdated = _leave_out(earlier.outdated, stale) | judged.outdated
    return Standing(head, current, outdated)


def _judge_lessons(repo: Repo, index: Index, lesson_ids: list[str], head: str | None) -> Standing:
    active = [lesson for lesson in fold_lessons(repo, index, lesson_ids) if lesson.state == ACTIVE]
    names = find_file_names(index, active)
    standing = Standing(head, {}, {})
    for lesson in retire_outdated(repo, index, active):
        files: set[str] = set()
        for path in lesson.event.paths:
            files |= names[path]
        group = standing.current if lesson.state == ACTIVE else standing.outdated
        group[lesson.id] = sorted(files)
    return standing


def _keep_about(lessons: FilesByLesson, paths: set[str]) -> FilesByLesson:
    return {lesson_id: files for lesson_id, files in lessons.items() if not paths.isdisjoint(files)}


def _leave_out(lessons: FilesByLesson, unwanted: set[str]) -> FilesByLesson:
    return {lesson_id: files for lesson_id, files in lessons.items() if lesson_id not in unwanted}
