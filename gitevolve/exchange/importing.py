"""Finding the files of a store, recognising each record in them, and taking them in."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

from gitevolve.core.errors import EvolveError
from gitevolve.exchange import assa, evolver, genes, kodelyth, kodelyth_proposals, own_lines
from gitevolve.exchange.intake import Intake
from gitevolve.exchange.json_files import read_json
from gitevolve.exchange.records import Problem, Record

MAX_FILE_BYTES = 256 * 1024 * 1024
# Where the three tools keep their files, under a project, a home folder or any folder between.
STORE_FOLDERS = (
    *(".", "memory", "evolution", "memory/evolution", ".evolver/memory/evolution", "gep", "assets/gep"),
    *(".memory", "assa", ".gemini/assa"),
    *("evolve", ".kodelythecc/memory", ".kodelythecc/evolve", ".kodelyth/memory", ".kodelyth/evolve"),
)
STORE_FILES = (
    *("memory_graph.jsonl", "genes.json", "genes.jsonl", "capsules.json", "capsules.jsonl", "failed_capsules.json"),
    *("events.jsonl", "evolution_ledger.json", "patterns.md"),
    *("memories.jsonl", "reuse.json", "routing-misses.jsonl", "proposals.jsonl"),
)
LEFT_BEHIND = ("decisions.md", "local_habits.md", "instincts.jsonl")
FORMATS_KNOWN = "import reads a gitevolve export and the stores of Evolver, ASSA and Kodelyth ECC"


class Format(NamedTuple):
    name: str
    recognises: Callable[[Record], bool]
    take: Callable[[Intake, list[Record]], None]


# The first that recognises a record has it, and they are taken in this order: a count comes after what it counts.
FORMATS = (
    Format("gitevolve export", own_lines.is_own_line, own_lines.take_own_lines),
    Format("GEP assets", genes.is_asset, genes.take_assets),
    Format("Evolver memory graph", evolver.is_graph_line, evolver.take_graph),
    Format("ASSA ledger", assa.is_ledger_entry, assa.take_ledger),
    Format("ASSA patterns", assa.is_pattern, assa.take_patterns),
    Format("Kodelyth memories", kodelyth.is_memory, kodelyth.take_memories),
    Format("Kodelyth reuse counts", kodelyth.is_reuse, kodelyth.take_reuse),
    Format("Kodelyth misses", kodelyth.is_miss, kodelyth.take_misses),
    Format("Kodelyth proposals", kodelyth_proposals.is_proposal_line, kodelyth_proposals.take_proposals),
    Format("ASSA library", assa.is_rule, assa.take_rules),
)


class Store(NamedTuple):
    records: dict[Format, list[Record]]
    problems: list[Problem]
    # Files of the same tools that have no counterpart here.
    left_behind: list[str]

    @property
    def formats(self) -> list[str]:
        return [one.name for one in FORMATS if one in self.records]


def read_store(path: Path) -> Store:
    """Refuses a path in which there is something, and none of it is known."""
    files = _store_files(path) if path.is_dir() else [path]
    if not files:
        raise EvolveError(f"{path} holds no store", f"{FORMATS_KNOWN}; name the file itself if it was renamed")
    left = [str(file) for file in _named(path, LEFT_BEHIND)] if path.is_dir() else []
    store = Store(defaultdict(list), [], left)
    for found in (found for file in files for found in _read(file)):
        if isinstance(found, Problem):
            store.problems.append(found)
        elif known := next((one for one in FORMATS if one.recognises(found)), None):
            store.records[known].append(found)
        else:
            store.problems.append(Problem(found.file, found.line, "not a record of any known format"))
    if store.problems and not store.records:
        file, line, problem = store.problems[0]
        raise EvolveError(f"nothing could be imported: {file}:{line}: {problem}", FORMATS_KNOWN)
    return store


def take_store(intake: Intake, store: Store) -> None:
    """The journal gains all of it in one write, or none."""
    intake.problems += store.problems
    intake.notes += [f"{file}: left behind, as nothing here corresponds to it" for file in store.left_behind]
    with nullcontext() if intake.dry_run else intake.memory.writing():
        for one in FORMATS:
            if one in store.records:
                one.take(intake, store.records[one])


def _store_files(folder: Path) -> list[Path]:
    libraries = [folder] if folder.resolve().name == assa.LIBRARY else _named(folder, (assa.LIBRARY,))
    rules = [rule for library in libraries for rule in sorted(library.rglob("*.md"))]
    return [file for file in dict.fromkeys([*_named(folder, STORE_FILES), *rules]) if file.is_file()]


def _named(folder: Path, names: tuple[str, ...]) -> list[Path]:
    """By listing, so that a system that ignores case does not take any `library` for ASSA's."""
    places = [folder / place for place in STORE_FOLDERS if (folder / place).is_dir()]
    found = [entry for place in places for entry in place.iterdir() if entry.name in names]
    return sorted(found, key=lambda entry: names.index(entry.name))


def _read(file: Path) -> list[Record | Problem]:
    with file.open("rb") as stream:
        content = stream.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise EvolveError(f"{file} is over {MAX_FILE_BYTES >> 20} MiB", "split it, and import the parts")
    # A line that is not UTF-8, such as one that a crash cut short, is reported alone.
    text = content.decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n").replace("\r", "\n")
    read = assa.read_markdown if file.suffix.lower() == ".md" else read_json
    return list(read(str(file), text))
