"""What someone is working on: the project's languages and dependencies, the folder, the paths and the query."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from gitevolve.context.dependencies import dependencies_in, manifests_among
from gitevolve.git.repo import Repo
from gitevolve.syntax.languages import language_of

MAX_QUERY_LENGTH = 8_000
MAX_TOUCHED = 200
MAX_MANIFESTS = 20
# A few scripts do not make a shell project. Touching one of them still brings its language's rules.
MIN_LANGUAGE_SHARE = 0.05


class Surroundings(NamedTuple):
    query: str
    # Those that the caller named, then those with uncommitted changes.
    paths: list[str]
    # From the top of the work tree; empty there.
    folder: str = ""
    project: str = ""
    languages: Sequence[str] = ()
    dependencies: Sequence[str] = ()


def surroundings_of(repo: Repo, query: str, paths: Sequence[str]) -> Surroundings:
    tracked, changed = _tracked_and_changed(repo)
    touched = list(dict.fromkeys([*paths, *changed]))[:MAX_TOUCHED]
    here = Path.cwd()
    folder = here.relative_to(repo.root).as_posix() if repo.root in here.parents else ""
    files = list(dict.fromkeys([*tracked, *touched]))
    nearby = [file for file in files if file.startswith(f"{folder}/")] if folder else []
    languages = list(dict.fromkeys([*_main_languages(nearby), *_main_languages(files)]))
    manifests = _manifests(files, [f"{folder}/", *touched])
    dependencies = {name.lower() for manifest in manifests for name in dependencies_in(repo.root / manifest)}
    return Surroundings(query[:MAX_QUERY_LENGTH], touched, folder, repo.root.name, languages, sorted(dependencies))


def _tracked_and_changed(repo: Repo) -> tuple[list[str], list[str]]:
    """Return the paths that git tracks, and those with uncommitted changes."""
    if repo.bare:
        return [], []
    # Side by side, since an agent's start waits for both.
    with repo.streaming("--no-optional-locks", "status", "--porcelain", "-z", "--no-renames", "-uall") as status:
        tracked = _entries(repo.run("ls-files", "-z").stdout)
        changed = [entry[len("XY ") :] for entry in _entries(status.read())]
    return tracked, changed


def _entries(output: bytes) -> list[str]:
    return output.decode(errors="backslashreplace").split("\0")[:-1]


def _main_languages(files: list[str]) -> list[str]:
    counts: Counter[str] = Counter()
    for ending, count in Counter(file[file.rfind(".") :] for file in files).items():
        if language := language_of(f"*{ending}"):
            counts[language] += count
    return [language for language, count in counts.most_common() if count >= counts.total() * MIN_LANGUAGE_SHARE]


def _manifests(files: list[str], places: list[str]) -> list[str]:
    """Those in or above the places of work, and those of the top folders, but not every package of a monorepo."""
    above = {"", *(place[:end] for place in places for end, letter in enumerate(place) if letter == "/")}
    folders = {file: file.rpartition("/")[0] for file in manifests_among(files)}
    wanted = [file for file, folder in folders.items() if folder in above or "/" not in folder]
    return sorted(wanted, key=lambda file: folders[file] not in above)[:MAX_MANIFESTS]
