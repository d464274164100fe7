"""Importing Kodelyth ECC's memories, and its counts of what was recalled and what was missed."""

from collections import Counter

from gitevolve.core.errors import EvolveError
from gitevolve.exchange.imported_events import (
    FIELD_WIDTH,
    REMEDY_WIDTH,
    TAG_WIDTH,
    TITLE_WIDTH,
    LessonFields,
    label_parts,
    make_imported_id,
)
from gitevolve.exchange.intake import OTHER_PROJECT, Intake, Skipped
from gitevolve.exchange.json_files import find_line
from gitevolve.exchange.projects import is_absolute
from gitevolve.exchange.records import ForeignRecord, join_present, keep_distinct
from gitevolve.memory.events.base import content_id
from gitevolve.memory.events.fields import COUNT, TEXT, Record, required
from gitevolve.memory.usage import MAX_QUERY_LENGTH, log_at, read_usage

SOURCE = "kodelyth"
# The usage log is bounded, and an import must not push this clone's own entries out of it.
MAX_USES_OF_ONE = 100
MAX_USAGE_ENTRIES = 3_000
# As much of a prompt as Kodelyth is sure to keep in a proposal's samples.
SAMPLE_LENGTH = 100
MISS_KEYS = ("prompt", "recorded_at", "tokens")
FLAG_SPELLINGS = {"true": True, "1": True, "false": False, "0": False}


class ImportedUsage(Record):
    """An entry for the usage log. Its `key` is what keeps a second import from logging it again."""

    key = required(TEXT)
    time = required(COUNT)
    session = required(TEXT)


def is_memory(record: ForeignRecord) -> bool:
    return record.has("problem") or record.has("approach")


def is_reuse(record: ForeignRecord) -> bool:
    return record.nested("byMemory") is not None


def is_miss(record: ForeignRecord) -> bool:
    keys_present = [key for key in MISS_KEYS if record.has(key)]
    return len(keys_present) >= 2


def take_memories(intake: Intake, records: list[ForeignRecord]) -> None:
    for record in records:
        with intake.handling(record):
            name = record.plain("id") or content_id(record.plain("problem"), record.plain("approach"))
            tags = (record.plain("project_path"), record.plain("project"))
            placed = intake.place_in_project(record, *tags, known_as=name)
            if _read_flag(record, "deleted"):
                raise Skipped("deleted")
            intake.add_lesson(make_imported_id(SOURCE, name), record.time("captured_at"), _read_memory(placed))


def take_reuse(intake: Intake, records: list[ForeignRecord]) -> None:
    entries = []
    for record in records:
        for name, data in record.get("byMemory").items():
            counts = ForeignRecord(data, record.file, find_line(data, record.line))
            with intake.handling(counts):
                _check_reuse(intake, name, counts)
                entries += _make_uses(name, counts)
    _log_new_entries(intake, "use", entries)


def take_misses(intake: Intake, records: list[ForeignRecord]) -> None:
    entries = []
    repeats: Counter[str] = Counter()
    for record in records:
        with intake.handling(record):
            sample = record.plain("prompt")[:SAMPLE_LENGTH]
            placed = intake.place_in_project(record, record.plain("project"), known_as=sample)
            entry = ImportedUsage({"type": "miss", "query": placed.required("prompt", MAX_QUERY_LENGTH)})
            entry.time = record.time("recorded_at") or 0
            entry.session = _hash_session(record.plain("session_id"))
            # Misses that are alike in everything are told apart by their number.
            identity = content_id(entry.data)
            repeats[identity] += 1
            entry.key = make_imported_id(SOURCE, identity, repeats[identity])
            entries.append(entry)
    _log_new_entries(intake, "miss", entries)


def _read_memory(record: ForeignRecord) -> LessonFields:
    problem = record.required("problem", FIELD_WIDTH)
    approach = record.required("approach", REMEDY_WIDTH // 2)
    gotchas = label_parts("Watch out", record.texts("gotchas", limit=10))
    doubt = ""
    if _read_flag(record, "resolved") is False:
        doubt = "Kodelyth saw its files edited again, so this may not have held."

    fields = LessonFields({})
    fields.title = record.text("problem", TITLE_WIDTH)
    fields.symptom = "" if problem == fields.title else problem
    fields.remedy = join_present(" ", approach, gotchas, doubt)
    fields.paths = _read_project_paths(record)
    fields.symbols = keep_distinct(record.texts("tags", TAG_WIDTH) + record.texts("language", TAG_WIDTH))
    fields.source = SOURCE
    return fields


def _read_project_paths(record: ForeignRecord) -> list[str]:
    """Return those of a memory's files that are inside the project, spelt as git spells them."""
    paths = []
    for written in record.texts("files", width=300):
        path = written.replace("\\", "/").removeprefix("./")
        if not is_absolute(path) and not path.startswith(("../", "<tmp>")):
            paths.append(path)
    return paths


def _read_flag(record: ForeignRecord, key: str) -> bool | None:
    written = str(record.get(key)).lower()
    return FLAG_SPELLINGS.get(written)


def _check_reuse(intake: Intake, name: str, counts: ForeignRecord) -> None:
    """Raise unless these are sound counts of a memory that is here."""
    count = counts.number("count")
    if count is None or count < 0:
        raise EvolveError("its count is not a number")
    if intake.is_elsewhere(name) or not intake.project.owns(*counts.items("projects")):
        raise Skipped(OTHER_PROJECT)
    if not intake.has_lesson(make_imported_id(SOURCE, name)):
        raise Skipped("about memories that are not imported")


def _make_uses(name: str, counts: ForeignRecord) -> list[ImportedUsage]:
    """Return an entry for each time that a memory was shown. Kodelyth keeps only the first and last times."""
    lesson_id = make_imported_id(SOURCE, name)
    count = int(counts.number("count") or 0)
    sessions = counts.items("sessions") or [""]
    first_time = counts.time("firstSurfaced") or 0
    last_time = counts.time("lastSurfaced") or 0

    entries = []
    for number in range(min(count, MAX_USES_OF_ONE)):
        entry = ImportedUsage({"type": "shown", "id": lesson_id, "where": SOURCE})
        # Uses are numbered, so that a later import adds just the new ones.
        entry.key = make_imported_id(SOURCE, name, number)
        entry.time = first_time if number == 0 else last_time
        entry.session = _hash_session(sessions[number % len(sessions)])
        entries.append(entry)
    return entries


def _hash_session(name: str) -> str:
    """Return a hash in place of whatever text named a session, since sessions are only counted."""
    return content_id(name) if name else ""


def _log_new_entries(intake: Intake, noun: str, entries: list[ImportedUsage]) -> None:
    state_dir = intake.memory.repo.state_dir
    logged_keys = {logged.get("key") for logged in read_usage(state_dir)}
    excess = len(entries) - MAX_USAGE_ENTRIES
    if excess > 0:
        intake.skipped["older than the usage log has room for"] += excess
    oldest_first = sorted(entries, key=lambda entry: entry.time)
    for entry in oldest_first[-MAX_USAGE_ENTRIES:]:
        if intake.admit(noun, is_new=entry.key not in logged_keys):
            log_at(state_dir, entry.data, max(entry.time, 0), entry.session)
