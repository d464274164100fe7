"""Checking lessons against the current tree, so that none is shown for code that is gone."""

from collections.abc import Iterable

from gitevolve.git.objects import read_blobs
from gitevolve.git.repo import Repo
from gitevolve.memory.index import Index
from gitevolve.memory.lessons import ACTIVE, RETIRED, Lesson, lessons
from gitevolve.memory.lines import names_of

# Above this many paths, listing the whole tree is the cheaper question.
MAX_PATHS_ASKED = 100


def current_lessons(repo: Repo, index: Index) -> list[Lesson]:
    """Those worth showing today, newest first."""
    active = (lesson for lesson in lessons(index) if lesson.state == ACTIVE)
    return [lesson for lesson in checked(repo, index, active) if lesson.state == ACTIVE]


def checked(repo: Repo, index: Index, candidates: Iterable[Lesson]) -> list[Lesson]:
    """The same lessons, with a fix's retired if its files or all its symbols have left HEAD."""
    found = list(candidates)
    paths = {path for lesson in found if _is_about_code(lesson) for path in lesson.event["paths"]}
    names = {path: {path, *names_of(index, path).values()} for path in paths}
    files = _files_at_head(repo, set().union(*names.values()))
    if files is None:
        return found

    def is_gone(lesson: Lesson) -> bool:
        contents = [files[name] for path in lesson.event["paths"] for name in names[path] if name in files]
        symbols = [symbol.rpartition(".")[2].encode() for symbol in lesson.event["symbols"]] or [b""]
        return not any(content is None or symbol in content for content in contents for symbol in symbols)

    return [
        lesson._replace(state=RETIRED, why="its code is gone") if _is_about_code(lesson) and is_gone(lesson) else lesson
        for lesson in found
    ]


def _is_about_code(lesson: Lesson) -> bool:
    """What was reverted, rolled back or reset away is absent by its nature."""
    event, source = lesson.event, lesson.source
    return (
        lesson.state == ACTIVE and event["origin"] == "fix" and bool(event["paths"] and source and not source.rewound)
    )


def _files_at_head(repo: Repo, paths: set[str]) -> dict[str, bytes | None] | None:
    """None with no HEAD. A file that a partial clone has not fetched is there, with no content."""
    if not paths:
        return None
    few = len(paths) <= MAX_PATHS_ASKED and not any("\\" in path or "\0" in path or ".." in path for path in paths)
    asked = sorted(path for path in paths if path and not path.startswith("/")) if few else []
    listed = repo.run("--literal-pathspecs", "ls-tree", "-r", "-z", "HEAD", "--", *asked, check=False)
    if listed.returncode:
        return None
    entries = (entry.partition("\t") for entry in listed.stdout.decode(errors="backslashreplace").split("\0"))
    blobs = {path: facts.split()[2] for facts, _, path in entries if path in paths and facts}
    return dict(zip(blobs, read_blobs(repo, list(blobs.values()), lenient=True), strict=True))
