"""Adding rule files that another tool wrote."""

import re
from collections.abc import Mapping

from gitevolve.core.errors import EvolveError
from gitevolve.library.folder import library_dir
from gitevolve.library.loading import read_library
from gitevolve.library.markdown import ID, Fields, edited, front_matter, joined, parse_rule, split
from gitevolve.library.naming import free_name, slug
from gitevolve.library.repository import open_library, some_of
from gitevolve.library.rules import LEVELS, PROTECTED_LEVELS, Rule, keys
from gitevolve.library.weaver import LINKS
from gitevolve.memory.redact import without_secrets

ADDED, KNOWN, SKIPPED = "added", "already in the library", "skipped"
LISTS = ("triggers", *LINKS)


def adopt_rules(texts: Mapping[str, str], dry_run: bool) -> list[tuple[str, str]]:
    """For each file, what happened: a line that starts with ADDED, KNOWN or SKIPPED. No rule here is ever changed."""
    report, files = _plan(texts)
    if files and not dry_run:
        with open_library() as library:
            report, files = _plan(texts)
            library.save(files, f"Import {some_of(list(files))}")
    return [(name, report[name]) for name in texts]


def _plan(texts: Mapping[str, str]) -> tuple[dict[str, str], dict[str, str]]:
    """What to say of each file, and the files to write."""
    present = {rule.key: rule for rule in read_library().rules}
    protected = {key for key, rule in present.items() if rule.level in PROTECTED_LEVELS}
    report, fresh = {}, {}
    for name, foreign in texts.items():
        try:
            text = _readable(without_secrets(foreign))
            rule = parse_rule(text, name)
        except EvolveError as error:
            report[name] = f"{SKIPPED}: {error.cause}"
            continue
        if (known := present.setdefault(rule.key, rule)) is rule:
            fresh[name] = rule, text
        elif (known.rationale, known.body) == (rule.rationale, rule.body):
            report[name] = f"{KNOWN} as {known.id}"
        else:
            report[name] = f"{SKIPPED}: a different rule has the id {known.id}"
    files: dict[str, str] = {}
    for name, (rule, text) in fresh.items():
        fields, notes = _limits(rule, set(present), protected)
        stem = free_name(slug(rule.id), lambda stem: f"{stem}.md" in files or (library_dir() / f"{stem}.md").exists())
        files[f"{stem}.md"] = edited(text, fields)
        report[name] = "; ".join([f"{ADDED} as {rule.id}", *notes])
    return report, files


def _limits(rule: Rule, known: set[str], protected: set[str]) -> tuple[Fields, list[str]]:
    """Fields to change so that the rule claims no rank, and leaves no link dangling; and what to tell the user."""
    fields: dict[str, str | list[str]] = {}
    notes = []
    if rule.level in PROTECTED_LEVELS:
        fields["level"] = "G2"
        notes.append(f"at G2, since only you can make it {rule.level}: edit its level")
    for link, allowed in (("depends_on", known), ("supersedes", known - protected)):
        targets = getattr(rule, link)
        if dropped := [target for target in targets if target.lower() not in allowed - {rule.key}]:
            fields[link] = [target for target in targets if target.lower() not in keys(dropped)]
            notes.append(f"without its link to {some_of(dropped)}")
    return fields, notes


def _readable(text: str) -> str:
    """Other tools read front matter a line at a time, so theirs need not be YAML, nor their ids and levels ours."""
    front, body = split(text)
    try:
        parse_rule(text, "")
    except EvolveError:
        return joined(front_matter(_mended(_loose_fields(front))), body)
    return joined(front, body)


def _loose_fields(front: str) -> dict[str, str | list[str]]:
    fields: dict[str, str | list[str]] = {}
    for name, value in re.findall(r"(?m)^(\w+):(.*(?:\n[ \t-].*)*)", front):
        if name.lower() in (*LISTS, "avoid", "paths"):
            items = re.split(r",|\n\s*-", value.strip(" \t").removeprefix("[").removesuffix("]"))
            fields[name.lower()] = [word for item in items if (word := item.strip().strip("\"'"))]
        else:
            fields[name.lower()] = " ".join(value.split()).strip("\"'")
    return fields


def _mended(fields: dict[str, str | list[str]]) -> Fields:
    level = str(fields.get("level", "")).upper()[:2]
    mended = fields | {"level": level if level in LEVELS else "G3", "id": _as_id(str(fields.get("id", "")))}
    if str(fields.get("status", "")).lower() != "deprecated":
        mended.pop("status", None)
    return mended | {link: [_as_id(target) for target in fields[link]] for link in LINKS if link in fields}


def _as_id(written: str) -> str:
    return written if not written or re.fullmatch(ID, written) else slug(written)
