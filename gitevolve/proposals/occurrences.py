"""Where a tree's code has some literal texts, by the test that the guard puts to a new line."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from gitevolve.git.commits import find_commits
from gitevolve.git.objects import read_blobs
from gitevolve.git.repo import Repo
from gitevolve.guard.avoidance import holds
from gitevolve.syntax.comments import is_comment
from gitevolve.syntax.paths import path_class

FILES_AT_ONCE = 500


class Place(NamedTuple):
    path: str
    line: int
    text: str


def places_of(repo: Repo, revision: str, literals: Collection[str], endings: tuple[str, ...]) -> dict[str, list[Place]]:
    """Each file is read once; `git grep` would read the tree again for every text."""
    places: dict[str, list[Place]] = {literal: [] for literal in literals}
    for path, content in _files(repo, revision, endings):
        present = [literal for literal in literals if literal in content]
        lines = content.split("\n") if present else []
        for literal in present:
            places[literal] += [
                Place(path, number, line)
                for number, line in enumerate(lines, 1)
                if literal in line and holds(line, literal) and not is_comment(line, path)
            ]
    return places


def _files(repo: Repo, revision: str, endings: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    if not find_commits(repo, [revision]):
        return
    listed = repo.run("ls-tree", "-r", "-z", revision).stdout.decode(errors="backslashreplace")
    entries = (entry.partition("\t") for entry in listed.split("\0"))
    wanted = [
        (path, facts.split()[2])
        for facts, _, path in entries
        if path.endswith(endings) and path_class(path, repo.config) not in ("docs", "generated")
    ]
    for start in range(0, len(wanted), FILES_AT_ONCE):
        paths, blobs = zip(*wanted[start : start + FILES_AT_ONCE], strict=True)
        for path, content in zip(paths, read_blobs(repo, blobs, lenient=True), strict=True):
            yield path, (content or b"").decode(errors="replace")
