"""Adding rule files that another tool wrote."""

import re
from collections.abc import Mapping

from gitevolve.core.errors import EvolveError
from gitevolve.library.loading import read_library
from gitevolve.library.markdown import ID, Fields, edit_rule_text, front_matter, joined, parse_rule, split
from gitevolve.library.naming import find_free_name, make_slug
from gitevolve.library.repository import name_some, open_library
from gitevolve.library.rules import LEVELS, LINKS, PROTECTED_LEVELS, Rule, keys
from gitevolve.memory.redact import without_secrets

ADDED, KNOWN, SKIPPED = "added", "already in the library", "skipped"
LISTS = ("triggers", *LINKS)


def adopt_rules(texts: Mapping[str, str], dry_run: bool) -> list[tuple[str, str]]:
    """For each file, what happened: a line that starts with ADDED, KNOWN or SKIPPED. No rule here is ever changed."""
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
    """Fields to change so that the rule claims no rank, and leaves no link dangling; and what to tell the user."""
    fields: dict[str, str | list[str]] = {}
    notes = []
    if rule.level in PROTECTED_LEVELS:
        fields["level"] = "G2"
        notes.append(f"at G2, since only you can make it {rule.level}: edit its level")
    for link, allowed in (("depends_on", known), ("supersedes", known - protected)):
        targets = rule.links[link]
        if dropped := [target for target in targets if target.lower() not in allowed - {rule.key}]:
            fields[link] = [target for target in targets if target.lower() not in keys(dropped)]
            notes.append(f"without its link to {name_some(dropped)}")
    return fields, notes


def _make_readable(text: str) -> str:
    """Other tools read front matter a line at a time, so theirs need not be YAML, nor their ids and levels ours."""
    front, body = split(text)
    try:
        parse_rule(text, "")
    except EvolveError:
        return joined(front_matter(_mend_fields(_read_loose_fields(front))), body)
    return joined(front, body)


def _read_loose_fields(front: str) -> dict[str, str | list[str]]:
    fields: dict[str, str | list[str]] = {}
    for name, value in re.findall(r"(?m)^(\w+):(.*(?:\n[ \t-].*)*)", front):
        if name.lower() in (*LISTS, "avoid", "paths"):
            items = re.split(r",|\n\s*-", value.strip(" \t").removeprefix("[").removesuffix("]"))
            fields[name.lower()] = [word for item in items if (word := item.strip().strip("\"'"))]
        else:
            fields[name.lower()] = " ".join(value.split()).strip("\"'")
    return fields


def _mend_fields(fields: dict[str, str | list[str]]) -> Fields:
    level = str(fields.get("level", "")).upper()[:2]
    mended = fields | {"level": level if level in LEVELS else "G3", "id": _as_id(str(fields.get("id", "")))}
    if str(fields.get("status", "")).lower() != "deprecated":
        mended.pop("status", None)
    return mended | {link: [_as_id(target) for target in fields[link]] for link in LINKS if link in fields}


def _as_id(written: str) -> str:
    return written if not written or re.fullmatch(ID, written) else make_slug(written)
