"""What someone is working on: the project's languages and dependencies, the folder, the paths and the query."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from gitevolve.context.dependencies import find_manifests, read_dependencies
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


def read_surroundings(repo: Repo, query: str, paths: Sequence[str]) -> Surroundings:
    """Return what the work tree and the current folder tell of a task."""
    tracked, changed = _list_tracked_and_changed(repo)
    touched = _drop_duplicates([*paths, *changed])[:MAX_TOUCHED]
    files = _drop_duplicates(tracked + touched)
    folder = _find_current_folder(repo)
    dependencies: set[str] = set()
    for manifest in _choose_manifests(files, [f"{folder}/", *touched]):
        dependencies.update(name.lower() for name in read_dependencies(repo.root / manifest))
    return Surroundings(
        query=query[:MAX_QUERY_LENGTH],
        paths=touched,
        folder=folder,
        project=repo.root.name,
        languages=_find_languages(files, folder),
        dependencies=sorted(dependencies),
    )


def _drop_duplicates(names: list[str]) -> list[str]:
    return list(dict.fromkeys(names))


def _find_current_folder(repo: Repo) -> str:
    here = Path.cwd()
    if repo.root not in here.parents:
        return ""
    return here.relative_to(repo.root).as_posix()


def _list_tracked_and_changed(repo: Repo) -> tuple[list[str], list[str]]:
    """Return the paths that git tracks, and those with uncommitted changes."""
    if repo.bare:
        return [], []
    # Side by side, since an agent's start waits for both.
    with repo.streaming("--no-optional-locks", "status", "--porcelain", "-z", "--no-renames", "-uall") as status:
        tracked = _split_entries(repo.run("ls-files", "-z").stdout)
        changed = [entry[len("XY ") :] for entry in _split_entries(status.read())]
    return tracked, changed


def _split_entries(output: bytes) -> list[str]:
    return output.decode(errors="backslashreplace").split("\0")[:-1]


def _find_languages(files: list[str], folder: str) -> list[str]:
    """Return the main languages of the current folder, and then those of the project."""
    nearby = []
    if folder:
        nearby = [file for file in files if file.startswith(f"{folder}/")]
    return _drop_duplicates(_find_main_languages(nearby) + _find_main_languages(files))


def _find_main_languages(files: list[str]) -> list[str]:
    # There are far fewer endings than files to look up.
    endings = Counter(file[file.rfind(".") :] for file in files)
    counts: Counter[str] = Counter()
    for ending, count in endings.items():
        language = language_of(f"*{ending}")
        if language:
            counts[language] += count
    least = counts.total() * MIN_LANGUAGE_SHARE
    return [language for language, count in counts.most_common() if count >= least]


def _choose_manifests(files: list[str], places: list[str]) -> list[str]:
    """Return those in or above the places of work, then those of the top folders: not every package of a monorepo."""
    enclosing = _list_enclosing_folders(places)
    near = []
    at_top = []
    for manifest in find_manifests(files):
        folder = manifest.rpartition("/")[0]
        if folder in enclosing:
            near.append(manifest)
        elif "/" not in folder:
            at_top.append(manifest)
    return (near + at_top)[:MAX_MANIFESTS]


def _list_enclosing_folders(paths: list[str]) -> set[str]:
    folders = {""}
    for path in paths:
        folder = path
        while "/" in folder:
            folder = folder.rpartition("/")[0]
            folders.add(folder)
    return folders
