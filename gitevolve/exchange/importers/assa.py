"""Importing ASSA's ledger, its patterns.md and its library of rules."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from gitevolve.core.text import printable
from gitevolve.exchange.imported_events import (
    FIELD_WIDTH,
    REMEDY_WIDTH,
    TAG_WIDTH,
    TITLE_WIDTH,
    LessonFields,
    label_parts,
    make_imported_id,
    split_rule,
)
from gitevolve.exchange.intake import Intake, Skipped
from gitevolve.exchange.json_files import find_encoding_problem
from gitevolve.exchange.records import ForeignRecord, ImportProblem, clean_text
from gitevolve.library.adopt import ADDED, SKIPPED, adopt_rules
from gitevolve.memory.events.fields import Json

SOURCE = "assa"
LIBRARY = "LIBRARY"
# Marks the records that are read from Markdown, where no JSON key can.
FORM = "\0form"
PATTERN_FORM = "pattern"
RULE_FORM = "rule"

CONTEXT_LABEL = r"\[(Symptom/Intent|Failed Attempts|Breakthrough)\]"
SAYS_NOTHING = r"(?i)(?:none|n/a|undefined)(?:\.|$)"
# A model writes these files, so the front matter is read as `key: value` lines, valid YAML or not.
FRONT_MATTER = (
    r"(?im)^---[ \t]*+\n(?=(?:(?!---).*+\n)*?(?:id|category|confidence|level)[ \t]*+:)((?:(?!---).*+\n)*+)---[ \t]*+$"
)
PATTERN_KEYS = {"confidence", "hit_count", "category"}
RULE_KEYS = {"level", "triggers", "depends_on", "evolution_version", "rationale"}
PATTERNS_HEADING = r"(?i)\s*+# .{0,20}patterns"
HEADING = r"(?m)^#+[^\S\n](.*)"
SECTION_LABEL = r"(?im)^\*\*(rationale|rule)(?:\*\*[ \t]*:|:\*\*)"
BULLET = r"[-*]\s++\*\*(?P<tags>.{1,200}?)\*\*:(?P<rule>.+)"
PROVENANCE = r"\(from mcp-(?P<milliseconds>\d{13})[^()]*\)\.?$"
SECONDS_DIGITS = 10


def is_ledger_entry(record: ForeignRecord) -> bool:
    if record.plain("payload.rule"):
        return True
    return record.has("message_id") and record.has("session_id")


def is_pattern(record: ForeignRecord) -> bool:
    return record.plain(FORM) == PATTERN_FORM


def is_rule(record: ForeignRecord) -> bool:
    return record.plain(FORM) == RULE_FORM


def take_ledger(intake: Intake, records: list[ForeignRecord]) -> None:
    for record in records:
        with intake.handling(record):
            _take_ledger_entry(intake, intake.place_in_project(record))


def take_patterns(intake: Intake, records: list[ForeignRecord]) -> None:
    for record in records:
        with intake.handling(record):
            _take_pattern(intake, intake.place_in_project(record))


def take_rules(intake: Intake, records: list[ForeignRecord]) -> None:
    """Add rules to the user's library, since ASSA's too is for all projects."""
    texts = {record.file: record.raw for record in records}
    for file, result in adopt_rules(texts, intake.dry_run):
        if result.startswith(SKIPPED):
            reason = result.removeprefix(f"{SKIPPED}: ")
            intake.problems.append(ImportProblem(file, 1, reason))
            continue
        intake.admit("rule", is_new=result.startswith(ADDED))
        was_changed = "; " in result
        if was_changed:
            intake.notes.append(f"{file}: {result}")


def read_markdown(file: str, text: str) -> Iterator[ForeignRecord | ImportProblem]:
    """Yield the patterns of a page, in today's blocks or the earlier bullets, or one rule of the library."""
    problem = find_encoding_problem(file, text, first_line=1)
    if problem:
        yield problem
        return

    blocks = list(re.finditer(FRONT_MATTER, text))
    keys = set(_read_front_matter(blocks[0])) if blocks else set()
    path = Path(file)
    is_in_library = LIBRARY in path.parent.resolve().parts
    is_page = path.stem.lower().startswith("patterns") or re.match(PATTERNS_HEADING, text)

    if is_in_library or (keys & RULE_KEYS and not is_page):
        yield ForeignRecord({FORM: RULE_FORM}, file, 1, raw=text)
    elif is_page or keys & PATTERN_KEYS:
        yield from _read_patterns(file, text, blocks)
    else:
        yield ImportProblem(file, 1, "neither a page of ASSA's patterns nor one of its rules")


def _take_ledger_entry(intake: Intake, record: ForeignRecord) -> None:
    if record.word("status") == "rewound":
        raise Skipped("from conversations that were rewound")
    # The rest of the remedy's room is for what worked.
    rule = record.required("payload.rule", REMEDY_WIDTH - FIELD_WIDTH)
    unlabelled, context = _read_context(record)
    what_worked = label_parts("What worked", [context.get("Breakthrough", "")])

    fields = split_rule(rule)
    fields.symptom = context.get("Symptom/Intent") or unlabelled
    fields.cause = label_parts("Tried first", [context.get("Failed Attempts", "")])
    fields.remedy = f"{fields.remedy} {what_worked}".strip()
    fields.symbols = record.texts("payload.tags", TAG_WIDTH)
    fields.source = SOURCE
    # Not by its message id: entries of the same millisecond share one.
    intake.add_lesson(make_imported_id(SOURCE, rule), record.time("timestamp"), fields)


def _read_context(record: ForeignRecord) -> tuple[str, dict[str, str]]:
    """Return the text that comes before a ledger entry's first label, and the text under each label."""
    unlabelled, sections = _split_at_labels(CONTEXT_LABEL, record.plain("payload.context"))
    context = {}
    for label, text in dict(sections).items():
        cleaned = clean_text(text, FIELD_WIDTH, record.folders)
        if not re.match(SAYS_NOTHING, cleaned):
            context[label] = cleaned
    return clean_text(unlabelled, FIELD_WIDTH, record.folders), context


def _take_pattern(intake: Intake, record: ForeignRecord) -> None:
    if record.word("status") == "deprecated":
        raise Skipped("deprecated")
    rule = record.required("rule", REMEDY_WIDTH)
    title = record.text("title", TITLE_WIDTH)
    if title:
        # ASSA numbers patterns afresh after a clean-up, so an id alone may name two.
        lesson_id = make_imported_id(SOURCE, "pattern", record.plain("id"), title)
        fields = LessonFields({})
        fields.title = title
        fields.remedy = rule
    else:
        lesson_id = make_imported_id(SOURCE, "pattern", rule)
        fields = split_rule(rule)
    fields.cause = record.text("rationale", FIELD_WIDTH)
    fields.symbols = record.texts("tags", TAG_WIDTH)
    fields.source = SOURCE
    intake.add_lesson(lesson_id, _find_pattern_time(record), fields)


def _find_pattern_time(record: ForeignRecord) -> int | None:
    """Return the time of a bullet's ledger entry, or the day in a block's id, such as P-20260302-CLOCK-SKEW."""
    milliseconds = record.plain("milliseconds")
    if milliseconds.isdecimal():
        return int(milliseconds[:SECONDS_DIGITS])
    dated_part = record.plain("id")[: len("P-YYYYMMDD")]
    try:
        day = datetime.strptime(dated_part, "P-%Y%m%d").replace(tzinfo=UTC)
    except ValueError:
        return None
    return int(day.timestamp())


def _read_patterns(file: str, text: str, blocks: list[re.Match[str]]) -> Iterator[ForeignRecord | ImportProblem]:
    """Yield the bullets that precede the first block of front matter, and then a pattern for each block."""
    boundaries = [block.start() for block in blocks]
    boundaries.append(len(text))
    opening = text[: boundaries[0]]
    yield from _read_bullets(file, opening)

    line = 1 + opening.count("\n")
    for block, end in zip(blocks, boundaries[1:], strict=True):
        body = text[block.end() : end]
        pattern = {**_read_front_matter(block), **_read_sections(body), FORM: PATTERN_FORM}
        yield ForeignRecord(pattern, file, line)
        line += text.count("\n", block.start(), end)


def _read_front_matter(block: re.Match[str]) -> dict[str, str]:
    values = {}
    for line in block[1].split("\n"):
        key, colon, value = line.partition(":")
        if colon:
            values[key.strip().lower()] = value.strip().strip("\"'")
    return values


def _read_sections(body: str) -> dict[str, str]:
    """Return the title, rule and rationale that follow a pattern's front matter."""
    opening, labelled = _split_at_labels(SECTION_LABEL, printable(body))
    sections = {"title": "", "rule": opening}
    heading = re.search(HEADING, opening)
    if heading:
        sections = {"title": heading[1], "rule": opening[heading.end() :]}
    for label, text in labelled:
        earlier = sections.get(label.lower(), "")
        sections[label.lower()] = f"{earlier} {text}"
    # A pattern that was cut down to its rationale still teaches that.
    if not sections["rule"].strip():
        sections["rule"] = sections.get("rationale", "")
        sections["rationale"] = ""
    return {name: text.replace("**", "") for name, text in sections.items()}


def _split_at_labels(label_pattern: str, text: str) -> tuple[str, list[tuple[str, str]]]:
    """Return the text before the first label, and each label with the text after it."""
    opening, *rest = re.split(label_pattern, text)
    labels = rest[::2]
    texts = rest[1::2]
    return opening, list(zip(labels, texts, strict=True))


def _read_bullets(file: str, text: str) -> Iterator[ForeignRecord | ImportProblem]:
    # A run of stray lines is reported once.
    is_reported = False
    for number, raw_line in enumerate(text.split("\n"), 1):
        line = raw_line.strip()
        bullet = re.fullmatch(BULLET, line)
        if bullet:
            yield ForeignRecord(_read_bullet(bullet), file, number)
            is_reported = False
        elif line and not line.startswith("#") and not is_reported:
            yield ImportProblem(file, number, "text outside any pattern")
            is_reported = True


def _read_bullet(bullet: re.Match[str]) -> Json:
    rule = bullet["rule"]
    milliseconds = ""
    provenance = re.search(PROVENANCE, rule)
    if provenance:
        rule = rule[: provenance.start()]
        milliseconds = provenance["milliseconds"]
    return {FORM: PATTERN_FORM, "rule": rule, "tags": bullet["tags"].split("/"), "milliseconds": milliseconds}
