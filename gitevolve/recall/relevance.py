"""Checking lessons against the current tree, so that none is shown for code that is gone."""

from collections.abc import Iterable

from gitevolve.git.change import ADVISORY
from gitevolve.git.listing import read_sizes
from gitevolve.git.objects import read_blobs
from gitevolve.git.repo import GitError, Repo
from gitevolve.memory.branch import BranchHistory
from gitevolve.memory.index.database import Index
from gitevolve.memory.index.lines import names_of
from gitevolve.memory.lessons import ACTIVE, RETIRED, Lesson, lessons

# Above this many paths, listing the whole tree is the cheaper question.
MAX_PATHS_ASKED = 100


def current_lessons(repo: Repo, index: Index) -> list[Lesson]:
    """Return those worth showing today on the current branch, newest first."""
    active = (lesson for lesson in lessons(index, BranchHistory(repo, index)) if lesson.state == ACTIVE)
    return [lesson for lesson in checked(repo, index, active) if lesson.state == ACTIVE]


def checked(repo: Repo, index: Index, candidates: Iterable[Lesson]) -> list[Lesson]:
    """The same lessons, with a fix's retired if its files or all its symbols have left HEAD."""
    found = list(candidates)
    paths = {path for lesson in found if _is_about_code(lesson) for path in lesson.event["paths"]}
    names = {path: {path, *names_of(index, path).values()} for path in paths}
    asked = sorted(set().union(*names.values()))
    contents = _read_small_files(repo, asked)

    def files_of(lesson: Lesson) -> list[str]:
        return [name for path in lesson.event["paths"] for name in names[path]]

    def is_seen(lesson: Lesson) -> bool:
        symbols = [symbol.rpartition(".")[2].encode() for symbol in lesson.event["symbols"]] or [b""]
        texts = [text for name in files_of(lesson) if (text := contents[name]) is not None]
        return any(symbol in text for text in texts for symbol in symbols)

    unseen = {lesson.id: files_of(lesson) for lesson in found if _is_about_code(lesson) and not is_seen(lesson)}
    # A file that a partial clone has not fetched cannot be read, and is there all the same.
    there = _at_head(repo, {name for files in unseen.values() for name in files if contents[name] is None})
    gone = {lesson_id for lesson_id, files in unseen.items() if there.isdisjoint(files)}
    return [lesson._replace(state=RETIRED, why="its code is gone") if lesson.id in gone else lesson for lesson in found]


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
    """What was reverted, rolled back or reset away is absent by its nature."""
    event, source = lesson.event, lesson.source
    return (
        lesson.state == ACTIVE and event["origin"] == "fix" and bool(event["paths"] and source and not source.rewound)
    )


def _at_head(repo: Repo, paths: set[str]) -> set[str]:
    """Those that HEAD lists. With no HEAD nothing is known to be gone."""
    if not paths:
        return paths
    few = len(paths) <= MAX_PATHS_ASKED and not any("\\" in path or "\0" in path or ".." in path for path in paths)
    asked = sorted(path for path in paths if path and not path.startswith("/")) if few else []
    listed = repo.run("--literal-pathspecs", "ls-tree", "-r", "-z", "--name-only", "HEAD", "--", *asked, check=False)
    return (
        paths if listed.returncode else paths.intersection(listed.stdout.decode(errors="backslashreplace").split("\0"))
    )
