"""Adding rule files that another tool wrote."""

import re
from collections.abc import Mapping

from gitevolve.core.errors import EvolveError
from gitevolve.library.loading import read_library
from gitevolve.library.markdown import (
    ID,
    Fields,
    edit_rule_text,
    format_front_matter,
    join_front_matter,
    parse_rule,
    split,
)
from gitevolve.library.naming import find_free_name, make_slug
from gitevolve.library.repository import name_some, open_library
from gitevolve.library.rules import LEVELS, LINKS, PROTECTED_LEVELS, RULE_NAMES, Rule
from gitevolve.memory.redact import without_secrets

ADDED = "added"
KNOWN = "already in the library"
SKIPPED = "skipped"
LISTS = ("triggers", *LINKS)


def adopt_rules(texts: Mapping[str, str], dry_run: bool) -> list[tuple[str, str]]:
    """Add new rules, changing none. Return for each file a line that starts with ADDED, KNOWN or SKIPPED."""
    report, files = _plan(texts)
    if files and not dry_run:
        with open_library() as library:
            report, files = _plan(texts)
            library.save(files, f"Import {name_some(list(files))}")
    return [(name, report[name]) for name in texts]


def _plan(texts: Mapping[str, str]) -> tuple[dict[str, str], dict[str, str]]:
    """Return what to say of each file, and the files to write."""
    present = {rule.key: rule for rule in read_library().rules}
    protected = {key for key, rule in present.items() if rule.level in PROTECTED_LEVELS}
    report = {}
    fresh = []
    for name, foreign in texts.items():
        try:
            text = _make_readable(without_secrets(foreign))
            rule = parse_rule(text, name)
        except EvolveError as error:
            report[name] = f"{SKIPPED}: {error.cause}"
            continue
        known = present.get(rule.key)
        if not known:
            present[rule.key] = rule
            fresh.append((rule, text))
        elif known.rationale == rule.rationale and known.body == rule.body:
            report[name] = f"{KNOWN} as {known.id}"
        else:
            report[name] = f"{SKIPPED}: a different rule has the id {known.id}"

    files = {}
    stems: set[str] = set()
    for rule, text in fresh:
        fields, notes = _limit_claims(rule, set(present), protected)
        stem = find_free_name(make_slug(rule.id), stems)
        stems.add(stem)
        files[f"{stem}.md"] = edit_rule_text(text, fields)
        report[rule.file] = "; ".join([f"{ADDED} as {rule.id}", *notes])
    return report, files


def _limit_claims(rule: Rule, known: set[str], protected: set[str]) -> tuple[Fields, list[str]]:
    """Return the fields to change so that a rule claims no rank and leaves no link dangling, and notes that say so."""
    fields: dict[str, str | list[str]] = {}
    notes = []
    if rule.level in PROTECTED_LEVELS:
        fields["level"] = "G2"
        notes.append(f"as a domain rule, since only you can make it a {RULE_NAMES[rule.level]}: edit its level")
    others = known - {rule.key}
    allowed = {"depends_on": others, "supersedes": others - protected}
    for link, targets in rule.links.items():
        dropped = [target for target in targets if target.lower() not in allowed[link]]
        if dropped:
            fields[link] = [target for target in targets if target not in dropped]
            notes.append(f"without its link to {name_some(dropped)}")
    return fields, notes


def _make_readable(text: str) -> str:
    """Other tools read front matter a line at a time, so theirs need not be YAML, nor their ids and levels ours."""
    front, body = split(text)
    try:
        parse_rule(text, "")
    except EvolveError:
        return join_front_matter(format_front_matter(_mend_fields(_read_loose_fields(front))), body)
    return join_front_matter(front, body)


def _read_loose_fields(front: str) -> dict[str, str | list[str]]:
    fields: dict[str, str | list[str]] = {}
    for name, value in re.findall(r"(?m)^(\w+):(.*(?:\n[ \t-].*)*)", front):
        name = name.lower()
        if name in (*LISTS, "avoid", "paths"):
            fields[name] = _read_loose_list(value)
        else:
            fields[name] = " ".join(value.split()).strip("\"'")
    return fields


def _read_loose_list(value: str) -> list[str]:
    inside = value.strip(" \t").removeprefix("[").removesuffix("]")
    items = [item.strip().strip("\"'") for item in re.split(r",|\n\s*-", inside)]
    return [item for item in items if item]


def _mend_fields(fields: dict[str, str | list[str]]) -> Fields:
    """Return the fields with a level, an id, a status and links that we can read."""
    mended = dict(fields)
    level = str(fields.get("level", "")).upper()[:2]
    mended["level"] = level if level in LEVELS else "G3"
    mended["id"] = _as_id(str(fields.get("id", "")))
    if str(fields.get("status", "")).lower() != "deprecated":
        mended.pop("status", None)
    for link in LINKS:
        if link in fields:
            mended[link] = [_as_id(target) for target in fields[link]]
    return mended


def _as_id(written: str) -> str:
    return written if not written or re.fullmatch(ID, written) else make_slug(written)
