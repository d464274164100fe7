"""Where a tree's code has some literal texts, by the test that the guard puts to a new line."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from gitevolve.git.commits import find_commits
from gitevolve.git.objects import read_blobs
from gitevolve.git.repo import Repo
from gitevolve.guard.avoidance import holds_text
from gitevolve.memory.index.database import Index
from gitevolve.memory.index.summaries import Summary, read_summary, save_summary
from gitevolve.syntax.comments import is_comment
from gitevolve.syntax.paths import path_class

FILES_AT_ONCE = 500

# The id of each file's content, by its path.
Blobs = dict[str, str]


class Occurrence(NamedTuple):
    path: str
    line: int
    text: str


def list_code_blobs(repo: Repo, revision: str, endings: tuple[str, ...]) -> Blobs:
    """Return the files with these endings that are neither docs nor generated."""
    if not find_commits(repo, [revision]):
        return {}
    listing = repo.run("ls-tree", "-r", "-z", revision).stdout
    blobs = {}
    for entry in listing.decode(errors="backslashreplace").split("\0"):
        facts, _, path = entry.partition("\t")
        if path.endswith(endings) and path_class(path, repo.config) not in ("docs", "generated"):
            _mode, _type, blob_id = facts.split()
            blobs[path] = blob_id
    return blobs


def find_occurrences(repo: Repo, blobs: Blobs, literal: str) -> list[Occurrence]:
    """Return the lines of code that have a literal."""
    occurrences: list[Occurrence] = []
    for path, content in _read_files(repo, blobs):
        occurrences += _find_in_file(path, content, literal)
    return occurrences


def count_occurrences(repo: Repo, index: Index, name: str, blobs: Blobs, literals: set[str]) -> dict[str, Counter[str]]:
    """Return how many lines of each file have each literal.

    The counts are kept under `name`, so that next time only changed files and new literals are searched.
    """
    saved = read_summary(index, name, [])
    old_blobs: Blobs = {}
    old_counts: dict[str, dict[str, int]] = {}
    if saved:
        old_blobs, old_counts = saved.content
    unchanged = {path for path, blob_id in blobs.items() if old_blobs.get(path) == blob_id}
    new_literals = literals - old_counts.keys()

    counts = {literal: Counter[str]() for literal in literals}
    for literal in literals - new_literals:
        counts[literal].update({path: count for path, count in old_counts[literal].items() if path in unchanged})

    # Each file is read once; `git grep` would read the tree again for every literal.
    wanted = {path: blob_id for path, blob_id in blobs.items() if new_literals or path not in unchanged}
    searched = {path: blob_id for path, blob_id in blobs.items() if path not in wanted}
    for path, content in _read_files(repo, wanted):
        searched[path] = blobs[path]
        for literal in new_literals if path in unchanged else literals:
            if literal in content:
                counts[literal].update(found.path for found in _find_in_file(path, content, literal))
    if wanted:
        save_summary(index, name, [], Summary(0, [searched, counts]))
    return counts


def _find_in_file(path: str, content: str, literal: str) -> Iterator[Occurrence]:
    for number, line in enumerate(content.split("\n"), 1):
        if literal in line and holds_text(line, literal) and not is_comment(line, path):
            yield Occurrence(path, number, line)


def _read_files(repo: Repo, blobs: Blobs) -> Iterator[tuple[str, str]]:
    """Yield the path and the text of each file, but for those that a partial clone lacks."""
    paths = list(blobs)
    for start in range(0, len(paths), FILES_AT_ONCE):
        batch = paths[start : start + FILES_AT_ONCE]
        contents = read_blobs(repo, [blobs[path] for path in batch], lenient=True)
        for path, content in zip(batch, contents, strict=True):
            if content is not None:
                yield path, content.decode(errors="replace")
