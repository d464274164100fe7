"""Finding the files of a store, sorting their records by format, and taking them in."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gitevolve.core.errors import EvolveError
from gitevolve.exchange.formats import (
    FORMATS,
    FORMATS_KNOWN,
    LEFT_BEHIND,
    STORE_FILES,
    STORE_FOLDERS,
    Format,
    find_format,
)
from gitevolve.exchange.importers import assa
from gitevolve.exchange.intake import Intake
from gitevolve.exchange.json_files import read_json
from gitevolve.exchange.records import ForeignRecord, ImportProblem

MAX_FILE_MIB = 256
MAX_FILE_BYTES = MAX_FILE_MIB * 1024 * 1024


class Store(NamedTuple):
    """What was found in the file or folder that is being imported."""

    records: dict[Format, list[ForeignRecord]]
    problems: list[ImportProblem]
    left_behind: list[Path]

    @property
    def formats(self) -> list[Format]:
        """The formats that it holds, in the order in which they are taken."""
        return [known_format for known_format in FORMATS if known_format in self.records]


def read_store(path: Path) -> Store:
    """Read a file, or the files of a store's folder. Refuses a path that holds something, but nothing known."""
    files = [path]
    left_behind = []
    if path.is_dir():
        files = _find_store_files(path)
        left_behind = _find_named(path, LEFT_BEHIND)
    if not files:
        raise EvolveError(f"{path} holds no store", f"{FORMATS_KNOWN}; name the file itself if it was renamed")

    store = Store(defaultdict(list), [], left_behind)
    for file in files:
        for found in _read_file(file):
            _add_to_store(store, found)

    if store.problems and not store.records:
        first = store.problems[0]
        raise EvolveError(f"nothing could be imported: {first.file}:{first.line}: {first.problem}", FORMATS_KNOWN)
    return store


def take_store(intake: Intake, store: Store) -> None:
    """Take in every record of a store. The journal gains all of them in one write, or none."""
    intake.problems += store.problems
    for file in store.left_behind:
        intake.notes.append(f"{file}: left behind, as nothing here corresponds to it")
    if intake.dry_run:
        _take_records(intake, store)
        return
    with intake.memory.writing():
        _take_records(intake, store)


def _take_records(intake: Intake, store: Store) -> None:
    for known_format in store.formats:
        known_format.take(intake, store.records[known_format])


def _add_to_store(store: Store, found: ForeignRecord | ImportProblem) -> None:
    if isinstance(found, ImportProblem):
        store.problems.append(found)
        return
    known_format = find_format(found)
    if known_format:
        store.records[known_format].append(found)
    else:
        store.problems.append(ImportProblem(found.file, found.line, "not a record of any known format"))


def _find_store_files(folder: Path) -> list[Path]:
    if folder.resolve().name == assa.LIBRARY:
        libraries = [folder]
    else:
        libraries = _find_named(folder, (assa.LIBRARY,))
    files = _find_named(folder, STORE_FILES)
    for library in libraries:
        files += sorted(library.rglob("*.md"))
    return [file for file in dict.fromkeys(files) if file.is_file()]


def _find_named(folder: Path, names: tuple[str, ...]) -> list[Path]:
    """Return the entries of a store's folders that have one of these names, in the order of the names."""
    found = []
    for name in STORE_FOLDERS:
        subfolder = folder / name
        if subfolder.is_dir():
            # By listing, so that a system that ignores case does not take any `library` for ASSA's.
            found += [entry for entry in subfolder.iterdir() if entry.name in names]
    return sorted(found, key=lambda entry: names.index(entry.name))


def _read_file(file: Path) -> Iterator[ForeignRecord | ImportProblem]:
    with file.open("rb") as stream:
        content = stream.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise EvolveError(f"{file} is over {MAX_FILE_MIB} MiB", "split it, and import the parts")
    # Escaped, so that a line that is not UTF-8, such as one that a crash cut short, is reported alone.
    text = content.decode("utf-8-sig", "surrogateescape")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if file.suffix.lower() == ".md":
        return assa.read_markdown(str(file), text)
    return read_json(str(file), text)
