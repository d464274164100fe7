"""The formats that `import` knows, and where their files are kept.

To add a format, write a module in importers/ with two functions, and give it a row in FORMATS:

- `is_...(record)` tells whether one JSON object is of the format.
- `take_...(intake, records)` hands each record to the `Intake`, inside `with intake.handling(record)`.

The intake sees to dry runs, purges, counts and repeats. Make each id with `make_imported_id`, from what names the
record at its source, so that a second import adds nothing. importers/evolver.py is a short example.
"""

from collections.abc import Callable
from typing import NamedTuple

from gitevolve.exchange.importers import assa, evolver, genes, kodelyth, kodelyth_proposals, own_lines, pull_requests
from gitevolve.exchange.intake import Intake
from gitevolve.exchange.records import ForeignRecord


class Format(NamedTuple):
    name: str
    recognises: Callable[[ForeignRecord], bool]
    take: Callable[[Intake, list[ForeignRecord]], None]


# The first that recognises a record has it, and they are taken in this order: a count comes after what it counts.
FORMATS = (
    Format("gitevolve export", own_lines.is_own_line, own_lines.take_own_lines),
    Format("pull requests", pull_requests.is_pull_request, pull_requests.take_pull_requests),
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
FORMATS_KNOWN = "import reads an export, gh's list of pull requests, and the stores of Evolver, ASSA and Kodelyth ECC"

# Where the tools keep their files, under a project, a home folder or any folder between.
STORE_FOLDERS = (
    ".",
    # Evolver
    "memory",
    "evolution",
    "memory/evolution",
    ".evolver/memory/evolution",
    "gep",
    "assets/gep",
    # ASSA
    ".memory",
    "assa",
    ".gemini/assa",
    # Kodelyth ECC
    "evolve",
    ".kodelythecc/memory",
    ".kodelythecc/evolve",
    ".kodelyth/memory",
    ".kodelyth/evolve",
)
# What is read when a folder is named. A file that is named itself may be called anything.
STORE_FILES = (
    # Evolver
    "memory_graph.jsonl",
    "genes.json",
    "genes.jsonl",
    "capsules.json",
    "capsules.jsonl",
    "failed_capsules.json",
    "events.jsonl",
    # ASSA
    "evolution_ledger.json",
    "patterns.md",
    # Kodelyth ECC
    "memories.jsonl",
    "reuse.json",
    "routing-misses.jsonl",
    "proposals.jsonl",
)
# Files of the same tools that have no counterpart here.
LEFT_BEHIND = ("decisions.md", "local_habits.md", "instincts.jsonl")


def find_format(record: ForeignRecord) -> Format | None:
    for known_format in FORMATS:
        if known_format.recognises(record):
            return known_format
    return None
