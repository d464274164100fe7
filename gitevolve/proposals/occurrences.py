"""Where a tree's code has some literal texts, by the test that the guard puts to a new line."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from gitevolve.git.commits import find_commits
from gitevolve.git.objects import read_blobs
from gitevolve.git.repo import Repo
from gitevolve.guard.avoidance import holds_text
from gitevolve.syntax.comments import is_comment
from gitevolve.syntax.paths import path_class

FILES_AT_ONCE = 500


class Occurrence(NamedTuple):
    path: str
    line: int
    text: str


def find_occurrences(
    repo: Repo,
    revision: str,
    literals: Collection[str],
    endings: tuple[str, ...],
) -> dict[str, list[Occurrence]]:
    """Return the lines of code that have each literal, in the files with these endings."""
    occurrences: dict[str, list[Occurrence]] = {literal: [] for literal in literals}
    # Each file is read once; `git grep` would read the tree again for every literal.
    for path, content in _read_files(repo, revision, endings):
        for literal in literals:
            if literal in content:
                occurrences[literal] += _find_in_file(path, content, literal)
    return occurrences


def _find_in_file(path: str, content: str, literal: str) -> Iterator[Occurrence]:
    for number, line in enumerate(content.split("\n"), 1):
        if literal in line and holds_text(line, literal) and not is_comment(line, path):
            yield Occurrence(path, number, line)


def _read_files(repo: Repo, revision: str, endings: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    """Yield the path and the text of each file that `_list_blobs` names."""
    blob_ids = _list_blobs(repo, revision, endings)
    paths = list(blob_ids)
    for start in range(0, len(paths), FILES_AT_ONCE):
        batch = paths[start : start + FILES_AT_ONCE]
        contents = read_blobs(repo, [blob_ids[path] for path in batch], lenient=True)
        for path, content in zip(batch, contents, strict=True):
            if content:
                yield path, content.decode(errors="replace")


def _list_blobs(repo: Repo, revision: str, endings: tuple[str, ...]) -> dict[str, str]:
    """Return the blob ids, by path, of the files with these endings that are neither docs nor generated."""
    if not find_commits(repo, [revision]):
        return {}
    listing = repo.run("ls-tree", "-r", "-z", revision).stdout
    blob_ids = {}
    for entry in listing.decode(errors="backslashreplace").split("\0"):
        facts, _, path = entry.partition("\t")
        if path.endswith(endings) and path_class(path, repo.config) not in ("docs", "generated"):
            _mode, _type, blob_id = facts.split()
            blob_ids[path] = blob_id
    return blob_ids
