"""Checking lessons against the current tree, so that none is shown for code that is gone."""

from collections.abc import Iterable

from gitevolve.git.change import ADVISORY
from gitevolve.git.listing import read_sizes
from gitevolve.git.objects import read_blobs
from gitevolve.git.repo import GitError, Repo
from gitevolve.memory.branch import BranchHistory
from gitevolve.memory.events.lesson_events import Origin
from gitevolve.memory.index.database import Index
from gitevolve.memory.index.places import find_names
from gitevolve.memory.lessons import ACTIVE, RETIRED, Lesson, lessons

# Above this many paths, listing the whole tree is the cheaper question.
MAX_PATHS_ASKED = 100


def list_current_lessons(repo: Repo, index: Index) -> list[Lesson]:
    """Return the lessons worth showing today on the current branch, newest first."""
    history = BranchHistory(repo, index)
    active = [lesson for lesson in lessons(index, history) if lesson.state == ACTIVE]
    return [lesson for lesson in retire_outdated(repo, index, active) if lesson.state == ACTIVE]


def retire_outdated(repo: Repo, index: Index, candidates: Iterable[Lesson]) -> list[Lesson]:
    """Return the same lessons, with a fix's retired if its files or all its symbols have left HEAD."""
    given = list(candidates)
    gone = _find_gone(repo, index, [lesson for lesson in given if _is_about_code(lesson)])
    results = []
    for lesson in given:
        if lesson.id in gone:
            results.append(lesson._replace(state=RETIRED, why="its code is gone"))
        else:
            results.append(lesson)
    return results


def _find_gone(repo: Repo, index: Index, about_code: list[Lesson]) -> set[str]:
    """Return the ids of the lessons whose code is not at HEAD."""
    files = _list_files(index, about_code)
    contents = _read_small_files(repo, sorted(set().union(*files.values())))
    unseen = []
    unread: set[str] = set()
    for lesson in about_code:
        own_files = files[lesson.id]
        if not any(_holds_code(contents[path], lesson) for path in own_files):
            unseen.append(lesson.id)
            unread.update(path for path in own_files if contents[path] is None)
    # A file that a partial clone has not fetched cannot be read, and is there all the same.
    present = _find_at_head(repo, unread)
    return {lesson_id for lesson_id in unseen if present.isdisjoint(files[lesson_id])}


def _list_files(index: Index, about_code: list[Lesson]) -> dict[str, set[str]]:
    """Return, by a lesson's id, every name that its files have had."""
    names: dict[str, set[str]] = {}
    files: dict[str, set[str]] = {}
    for lesson in about_code:
        files[lesson.id] = set()
        for path in lesson.event.paths:
            if path not in names:
                names[path] = {path, *find_names(index, path).values()}
            files[lesson.id] |= names[path]
    return files


def _holds_code(content: bytes | None, lesson: Lesson) -> bool:
    """Return whether a file has one of a lesson's symbols. For a lesson with none, any file that was read does."""
    if content is None:
        return False
    if not lesson.event.symbols:
        return True
    # A method is not written with its class's name.
    names = [symbol.rpartition(".")[2] for symbol in lesson.event.symbols]
    return any(name.encode() in content for name in names)


def _read_small_files(repo: Repo, paths: list[str]) -> dict[str, bytes | None]:
    """Return each file's content at HEAD. None is for one that is missing, or too large for a hook to load."""
    names = [f"HEAD:{path}" for path in paths]
    try:
        sizes = read_sizes(repo, names)
    except GitError:
        # In a partial clone some gits die at the first blob that they may not fetch.
        sizes = {}
    small = [name for name in names if sizes.get(name, 0) <= ADVISORY.file_bytes]
    contents = dict(zip(small, read_blobs(repo, small, lenient=True), strict=True))
    return {path: contents.get(name) for path, name in zip(paths, names, strict=True)}


def _is_about_code(lesson: Lesson) -> bool:
    """Return whether a lesson's code should be at HEAD. What was reverted, rolled back or reset away should not."""
    if lesson.state != ACTIVE or lesson.event.origin != Origin.FIX:
        return False
    if not lesson.source or lesson.source.rewound:
        return False
    return bool(lesson.event.paths)


def _find_at_head(repo: Repo, paths: set[str]) -> set[str]:
    """Return those paths that HEAD lists. With no HEAD nothing is known to be gone."""
    if not paths:
        return paths
    # No pathspec lists the whole tree.
    pathspecs = []
    if len(paths) <= MAX_PATHS_ASKED and all(map(_is_plain_path, paths)):
        pathspecs = sorted(path for path in paths if path and not path.startswith("/"))
    command = ("--literal-pathspecs", "ls-tree", "-r", "-z", "--name-only", "HEAD", "--")
    listing = repo.run(*command, *pathspecs, check=False)
    if listing.returncode:
        return paths
    listed = listing.stdout.decode(errors="backslashreplace").split("\0")
    return paths.intersection(listed)


def _is_plain_path(path: str) -> bool:
    """Return whether git can be asked for a path as it is written."""
    return "\\" not in path and "\0" not in path and ".." not in path
