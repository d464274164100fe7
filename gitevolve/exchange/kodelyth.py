"""Importing Kodelyth ECC's memories, and its counts of what was recalled and what was missed."""

from collections import Counter

from gitevolve.core.errors import EvolveError
from gitevolve.exchange.intake import (
    FIELD_WIDTH,
    OTHER_PROJECT,
    REMEDY_WIDTH,
    TITLE_WIDTH,
    Intake,
    Skipped,
    imported_id,
    joined,
)
from gitevolve.exchange.projects import is_absolute
from gitevolve.exchange.records import Record
from gitevolve.memory.events.legacy import content_id
from gitevolve.memory.events.legacy_evidence import Event
from gitevolve.memory.usage import MAX_QUERY_LENGTH, log_at, read_usage

SOURCE = "kodelyth"
# The usage log is bounded, and an import must not push this clone's own entries out of it.
MAX_USES_OF_ONE = 100
MAX_USAGE_ENTRIES = 3_000
# As much of a prompt as Kodelyth is sure to keep in a proposal's samples.
SAMPLE_LENGTH = 100


def is_memory(record: Record) -> bool:
    return "problem" in record.data or "approach" in record.data


def is_reuse(record: Record) -> bool:
    return isinstance(record.get("byMemory"), dict)


def is_miss(record: Record) -> bool:
    return len({"prompt", "recorded_at", "tokens"} & record.data.keys()) >= 2


def take_memories(intake: Intake, records: list[Record]) -> None:
    for record in records:
        with intake.reading(record):
            name = record.plain("id") or content_id(record.plain("problem"), record.plain("approach"))
            local = intake.local(record, record.plain("project_path"), record.plain("project"), known_as=name)
            if _flag(record, "deleted"):
                raise Skipped("deleted")
            intake.add_lesson(imported_id(SOURCE, name), record.time("captured_at"), _memory_fields(local))


def take_reuse(intake: Intake, records: list[Record]) -> None:
    entries: list[Event] = []
    for record in records:
        for name, counts in record.get("byMemory").items():
            one = Record(counts, record.file, getattr(counts, "line", record.line))
            with intake.reading(one):
                entries += _uses(intake, name, one)
    _log_once(intake, "use", entries)


def take_misses(intake: Intake, records: list[Record]) -> None:
    entries, repeats = [], Counter[str]()
    for record in records:
        with intake.reading(record):
            local = intake.local(record, record.plain("project"), known_as=record.plain("prompt")[:SAMPLE_LENGTH])
            query, when = local.required("prompt", MAX_QUERY_LENGTH), record.time("recorded_at") or 0
            entry = {"type": "miss", "query": query, "time": when, "session": _session(record.plain("session_id"))}
            repeats[identity := content_id(entry)] += 1
            entries.append(entry | {"key": imported_id(SOURCE, identity, repeats[identity])})
    _log_once(intake, "miss", entries)


def _memory_fields(record: Record) -> Event:
    problem, title = record.required("problem", FIELD_WIDTH), record.text("problem", TITLE_WIDTH)
    doubt = (
        "Kodelyth saw its files edited again, so this may not have held." if _flag(record, "resolved") is False else ""
    )
    parts = [
        record.required("approach", REMEDY_WIDTH // 2),
        joined("Watch out", record.texts("gotchas", limit=10)),
        doubt,
    ]
    paths = [path.replace("\\", "/").removeprefix("./") for path in record.texts("files", 300)]
    return {
        "title": title,
        "symptom": "" if problem == title else problem,
        "remedy": " ".join(filter(None, parts)),
        "paths": [path for path in paths if not (is_absolute(path) or path.startswith(("../", "<tmp>")))],
        "symbols": list(dict.fromkeys(record.texts("tags", 60) + record.texts("language", 60))),
        "source": SOURCE,
    }


def _flag(record: Record, key: str) -> bool | None:
    return {"true": True, "1": True, "false": False, "0": False}.get(str(record.get(key)).lower())


def _uses(intake: Intake, name: str, counts: Record) -> list[Event]:
    """Kodelyth keeps only the first and last times. Uses are numbered, so a later import adds just the new ones."""
    lesson_id, count = imported_id(SOURCE, name), counts.number("count")
    if count is None or count < 0:
        raise EvolveError("its count is not a number")
    if intake.is_elsewhere(name) or not intake.project.owns(*counts.items("projects")):
        raise Skipped(OTHER_PROJECT)
    if not intake.has_lesson(lesson_id):
        raise Skipped("about memories that are not imported")
    sessions, first, last = counts.items("sessions") or [""], counts.time("firstSurfaced"), counts.time("lastSurfaced")
    return [
        {"type": "shown", "id": lesson_id, "where": SOURCE, "key": imported_id(SOURCE, name, number)}
        | {"time": (last if number else first) or 0, "session": _session(sessions[number % len(sessions)])}
        for number in range(min(int(count), MAX_USES_OF_ONE))
    ]


def _session(theirs: str) -> str:
    """Sessions are only counted, so a hash does as well as whatever text named one."""
    return content_id(theirs) if theirs else ""


def _log_once(intake: Intake, noun: str, entries: list[Event]) -> None:
    state_dir = intake.memory.repo.state_dir
    logged = {entry.get("key") for entry in read_usage(state_dir)}
    entries = sorted(entries, key=lambda entry: entry["time"])
    if len(entries) > MAX_USAGE_ENTRIES:
        intake.skipped["older than the usage log has room for"] += len(entries) - MAX_USAGE_ENTRIES
    for entry in entries[-MAX_USAGE_ENTRIES:]:
        if intake.count(noun, entry["key"] not in logged):
            log_at(state_dir, entry, max(entry["time"], 0), entry["session"])
