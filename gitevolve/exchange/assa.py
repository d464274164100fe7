"""Importing ASSA's ledger, its patterns.md and its library of rules."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from gitevolve.core.text import printable
from gitevolve.exchange.intake import (
    FIELD_WIDTH,
    REMEDY_WIDTH,
    TITLE_WIDTH,
    Intake,
    Skipped,
    imported_id,
    joined,
    titled,
)
from gitevolve.exchange.json_files import undecoded
from gitevolve.exchange.records import Problem, Record
from gitevolve.library.adopt import ADDED, SKIPPED, adopt_rules
from gitevolve.memory.events.legacy_evidence import Event

SOURCE = "assa"
LIBRARY = "LIBRARY"
# Marks the records that are read from Markdown, where no JSON key can.
FORM = "\0form"
CONTEXT_LABEL = r"\[(Symptom/Intent|Failed Attempts|Breakthrough)\]"
NOTHING = r"(?i)(?:none|n/a|undefined)(?:\.|$)"
# A model writes these files, so the front matter is read as `key: value` lines, valid YAML or not.
FRONT_MATTER = (
    r"(?im)^---[ \t]*+\n(?=(?:(?!---).*+\n)*?(?:id|category|confidence|level)[ \t]*+:)((?:(?!---).*+\n)*+)---[ \t]*+$"
)
PATTERN_KEYS = {"confidence", "hit_count", "category"}
RULE_KEYS = {"level", "triggers", "depends_on", "evolution_version", "rationale"}
SECTION_LABEL = r"(?im)^\*\*(rationale|rule)(?:\*\*[ \t]*:|:\*\*)"
BULLET = r"[-*]\s++\*\*(.{1,200}?)\*\*:(.+)"
PROVENANCE = r"\(from mcp-(\d{13})[^()]*\)\.?$"


def is_ledger_entry(record: Record) -> bool:
    return bool(record.plain("payload.rule")) or {"message_id", "session_id"} <= record.data.keys()


def is_pattern(record: Record) -> bool:
    return record.plain(FORM) == "pattern"


def is_rule(record: Record) -> bool:
    return record.plain(FORM) == "rule"


def take_ledger(intake: Intake, records: list[Record]) -> None:
    for record in map(intake.local, records):
        with intake.reading(record):
            if record.word("status") == "rewound":
                raise Skipped("from conversations that were rewound")
            rule = record.required("payload.rule", REMEDY_WIDTH - FIELD_WIDTH)
            # Not its message id: entries of the same millisecond share one.
            intake.add_lesson(imported_id(SOURCE, rule), record.time("timestamp"), _ledger_fields(record, rule))


def take_patterns(intake: Intake, records: list[Record]) -> None:
    for record in map(intake.local, records):
        with intake.reading(record):
            if record.word("status") == "deprecated":
                raise Skipped("deprecated")
            rule, title = record.required("rule", REMEDY_WIDTH), record.text("title", TITLE_WIDTH)
            fields = {"title": title, "remedy": rule} if title else titled(rule)
            fields |= {"cause": record.text("rationale", FIELD_WIDTH), "symbols": record.texts("tags", 60)}
            # ASSA numbers patterns afresh after a clean-up, so an id alone may name two.
            identity = (record.plain("id"), title) if title else (rule,)
            lesson_id = imported_id(SOURCE, "pattern", *identity)
            intake.add_lesson(lesson_id, _pattern_time(record), fields | {"source": SOURCE})


def take_rules(intake: Intake, records: list[Record]) -> None:
    """They go to the user's library, since ASSA's too is for all projects."""
    for file, result in adopt_rules({record.file: record.raw for record in records}, intake.dry_run):
        if result.startswith(SKIPPED):
            intake.problems.append(Problem(file, 1, result.removeprefix(f"{SKIPPED}: ")))
        else:
            intake.count("rule", result.startswith(ADDED))
            intake.notes += [f"{file}: {result}"] if "; " in result else []


def read_markdown(file: str, text: str) -> Iterator[Record | Problem]:
    """A page of patterns, in today's blocks or the earlier bullets, or one rule of the library."""
    blocks = list(re.finditer(FRONT_MATTER, text))
    keys = set(_front_matter(blocks[0][1])) if blocks else set()
    is_page = Path(file).stem.lower().startswith("patterns") or re.match(r"(?i)\s*+# .{0,20}patterns", text)
    if problem := undecoded(file, text, 1):
        yield problem
    elif LIBRARY in Path(file).parent.resolve().parts or (not is_page and keys & RULE_KEYS):
        yield Record({FORM: "rule"}, file, 1, text)
    elif is_page or keys & PATTERN_KEYS:
        yield from _patterns(file, text, blocks)
    else:
        yield Problem(file, 1, "neither a page of ASSA's patterns nor one of its rules")


def _patterns(file: str, text: str, blocks: list[re.Match[str]]) -> Iterator[Record | Problem]:
    starts = [block.start() for block in blocks] + [len(text)]
    yield from _bullets(file, text[: starts[0]])
    line = 1 + text.count("\n", 0, starts[0])
    for block, end in zip(blocks, starts[1:], strict=True):
        yield Record(_front_matter(block[1]) | _sections(text[block.end() : end]) | {FORM: "pattern"}, file, line)
        line += text.count("\n", block.start(), end)


def _ledger_fields(record: Record, rule: str) -> Event:
    plain, *labelled = re.split(CONTEXT_LABEL, record.plain("payload.context"))
    parts = dict(zip(labelled[::2], (record.clean(part, FIELD_WIDTH) for part in labelled[1::2]), strict=True))
    parts = {label: part for label, part in parts.items() if not re.match(NOTHING, part)}
    fields = titled(rule)
    return fields | {
        "symptom": parts.get("Symptom/Intent") or record.clean(plain, FIELD_WIDTH),
        "cause": joined("Tried first", [parts.get("Failed Attempts", "")]),
        "remedy": f"{fields['remedy']} {joined('What worked', [parts.get('Breakthrough', '')])}".strip(),
        "symbols": record.texts("payload.tags", 60),
        "source": SOURCE,
    }


def _front_matter(lines: str) -> Event:
    pairs = (line.partition(":") for line in lines.split("\n"))
    return {key.strip().lower(): value.strip().strip("\"'") for key, colon, value in pairs if colon}


def _sections(body: str) -> Event:
    opening, *labelled = re.split(SECTION_LABEL, printable(body))
    heading = re.search(r"(?m)^#+[^\S\n](.*)", opening)
    found: Event = {"title": heading[1] if heading else "", "rule": opening[heading.end() if heading else 0 :]}
    for label, words in zip(map(str.lower, labelled[::2]), labelled[1::2], strict=True):
        found[label] = f"{found.get(label, '')} {words}"
    # A pattern that was cut down to its rationale still teaches that.
    if not found["rule"].strip():
        found["rule"], found["rationale"] = found.get("rationale", ""), ""
    return {key: words.replace("**", "") for key, words in found.items()}


def _bullets(file: str, text: str) -> Iterator[Record | Problem]:
    in_problem = False
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if bullet := re.fullmatch(BULLET, line):
            origin = re.search(PROVENANCE, bullet[2])
            entry = {"rule": bullet[2][: origin.start() if origin else None], "tags": bullet[1].split("/")}
            yield Record(entry | {FORM: "pattern", "milliseconds": origin and origin[1]}, file, number)
            in_problem = False
        elif line and not line.startswith("#") and not in_problem:
            in_problem = True
            yield Problem(file, number, "text outside any pattern")


def _pattern_time(record: Record) -> int | None:
    if record.plain("milliseconds").isdecimal():
        return int(record.plain("milliseconds")[:10])
    try:
        return int(datetime.strptime(record.plain("id")[:10], "P-%Y%m%d").replace(tzinfo=UTC).timestamp())
    except ValueError:
        return None
