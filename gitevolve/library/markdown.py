"""A rule's file: YAML front matter, a title, and Markdown."""

import re
import time
from collections.abc import Mapping

import yaml

from gitevolve.core.errors import EvolveError, explain_error
from gitevolve.core.files import read_text
from gitevolve.core.patterns import translate
from gitevolve.core.text import one_line, printable
from gitevolve.library.folder import library_dir
from gitevolve.library.rules import ACTIVE, DEPRECATED, LEVELS, Problem, Rule

MAX_BYTES = 64 * 1024
MAX_DEPTH = 8
# YAML counts lines from 0, and the file's first is the fence.
FIRST_FRONT_LINE = 2
# What `[Rule: <id>]` can name, and the shortest that `Evolve-Ack: <id>` can.
ID = r"[A-Za-z0-9][A-Za-z0-9_.-]{0,79}"
MIN_GUARD_ID = 4
FENCE = r"(?m)^(?:---|\.\.\.)[ \t]*$\n?"
NULLS = ("", "~", "null", "Null", "NULL")
STATUSES = {ACTIVE: ACTIVE, "experimental": ACTIVE, "promoted": ACTIVE, DEPRECATED: DEPRECATED}

Fields = Mapping[str, str | list[str]]


class BadLevel(EvolveError):
    pass


def read_rule(file: str) -> Rule | Problem:
    """Return a file's rule, or what is wrong with it. A rule with no date of its own has its file's."""
    path = library_dir() / file
    try:
        if not file.isprintable():
            raise EvolveError("its name is not printable UTF-8", "rename it")
        facts = path.stat()
        check_size(facts.st_size)
        rule = parse_rule(read_text(path), file)
    except (EvolveError, OSError) as error:
        kind = "bad_level" if isinstance(error, BadLevel) else "unreadable"
        return Problem(file, kind, str(explain_error(error)).replace(str(path), "it"))
    return rule._replace(date=rule.date or time.strftime("%Y-%m-%d", time.gmtime(facts.st_mtime)))


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise EvolveError(f"it is over the limit of {MAX_BYTES // 1024} KiB", "split it into several rules")


def parse_rule(text: str, file: str) -> Rule:
    front, body = split(text)
    nodes = {name: value for name, (_, value) in _parse_entries(front).items()}
    heading, body = _split_heading(body)
    rule_id = _text(nodes, "id")
    paths = _read_list(nodes, "paths", ",")
    avoid = _read_list(nodes, "avoid")
    _check_id(rule_id, is_guard=bool(avoid))
    return Rule(
        id=rule_id,
        level=_parse_level(_text(nodes, "level")),
        title=one_line(_text(nodes, "title") or heading or rule_id),
        rationale=_text(nodes, "rationale"),
        body=body,
        file=file,
        triggers=_read_list(nodes, "triggers", ","),
        depends_on=_read_list(nodes, "depends_on", ","),
        supersedes=_read_list(nodes, "supersedes", ","),
        avoid=avoid,
        instead=_text(nodes, "instead"),
        paths=paths,
        scope=translate(paths),
        status=_parse_status(_text(nodes, "status")),
        date=_text(nodes, "date")[:10],
    )


def split(text: str) -> tuple[str, str]:
    """Return the front matter, and what follows it."""
    check_size(len(text))
    text = printable(re.sub(r"\r\n?", "\n", text)).lstrip("\ufeff \t\n")
    parts = re.split(FENCE, text, maxsplit=2)
    if parts[0] or len(parts) == 1:
        raise EvolveError("it has no front matter", "start it with `---`, `id: NAME` and `---`, each on a line")
    if len(parts) == 2:
        raise EvolveError("its front matter never ends", "close it with a line of `---`")
    return parts[1], parts[2]


def format_rule(rule: Rule) -> str:
    """Return a rule's whole file."""
    fields: dict[str, str | list[str]] = {
        "id": rule.id,
        "level": rule.level,
        "rationale": rule.rationale,
        "triggers": rule.triggers,
        **rule.links,
    }
    optional: Fields = {"avoid": rule.avoid, "instead": rule.instead, "paths": rule.paths, "date": rule.date}
    for name, value in optional.items():
        if value:
            fields[name] = value
    return join_front_matter(format_front_matter(fields), f"\n# {rule.title}\n\n{rule.body}")


def edit_rule_text(text: str, fields: Fields, addition: str = "") -> str:
    """Return a file with these fields set and a paragraph added. Other keys, comments and layout stay as they were."""
    front, body = split(text)
    for name, value in fields.items():
        front = _set_field(front, name, value)
    return join_front_matter(front, f"{body.rstrip()}\n\n{addition}")


def _set_field(front: str, name: str, value: str | list[str]) -> str:
    line = format_front_matter({name: value})
    entry = _parse_entries(front).get(name)
    if not entry:
        return front + line
    key, last = entry
    # A list of `- item` lines ends only at the next key, and so would take the comments before that.
    if isinstance(last, yaml.SequenceNode) and not last.flow_style:
        last = last.value[-1]
    start = key.start_mark.index
    end = len(front[: last.end_mark.index].rstrip())
    return front[:start] + line.rstrip() + front[end:]


def format_front_matter(fields: Fields) -> str:
    # One key at a time, since a mapping with no list in it would come out in braces.
    return "".join(
        yaml.safe_dump(
            {name: value},
            allow_unicode=True,
            width=MAX_BYTES,
            default_flow_style=None if isinstance(value, list) else False,
        )
        for name, value in fields.items()
    )


def join_front_matter(front: str, body: str) -> str:
    return f"---\n{front}---\n{body}".rstrip() + "\n"


def _parse_entries(front: str) -> dict[str, tuple[yaml.Node, yaml.Node]]:
    """Return each field's key and value as YAML nodes.

    As nodes, `no`, `1.10` and `2026-01-01` stay the text that was written, and no tag builds an object.
    """
    try:
        _check_depth(front)
        top = yaml.compose(front, yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise _explain_yaml_error(error) from None
    if not top:
        return {}
    if not isinstance(top, yaml.MappingNode):
        raise EvolveError("its front matter is not lines of `key: value`")
    entries = {}
    for key, value in top.value:
        name = ""
        if isinstance(key, yaml.ScalarNode):
            name = key.value.lower().replace("-", "_")
        if name in entries:
            raise EvolveError(f"it gives {name} twice", "keep one")
        entries[name] = key, value
    return entries


def _explain_yaml_error(error: yaml.YAMLError) -> EvolveError:
    cause = "its front matter is not valid YAML"
    mark = getattr(error, "context_mark", None) or getattr(error, "problem_mark", None)
    if mark:
        cause += f" at line {mark.line + FIRST_FRONT_LINE}"
    problem = getattr(error, "problem", "a forbidden character")
    return EvolveError(f"{cause}: {problem}", "quote any value that has `: ` in it or starts with punctuation")


def _check_depth(front: str) -> None:
    depth = 0
    for event in yaml.parse(front, yaml.BaseLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        if depth > MAX_DEPTH:
            raise EvolveError(f"its front matter is nested deeper than {MAX_DEPTH}")
        if isinstance(event, yaml.AliasEvent):
            raise EvolveError(
                f"its front matter has the YAML alias *{event.anchor}", "quote it, or write the value out"
            )


def _read_scalar(node: yaml.Node, name: str) -> str:
    if not isinstance(node, yaml.ScalarNode):
        raise EvolveError(
            f"its {name} must be text, at line {node.start_mark.line + FIRST_FRONT_LINE}", "put it in quotes"
        )
    return "" if node.value in NULLS and not node.style else printable(node.value)


def _text(nodes: Mapping[str, yaml.Node], name: str) -> str:
    return one_line(_read_scalar(nodes[name], name), MAX_BYTES) if name in nodes else ""


def _read_list(nodes: Mapping[str, yaml.Node], name: str, separator: str = "\n") -> list[str]:
    if name not in nodes:
        return []
    node = nodes[name]
    if isinstance(node, yaml.SequenceNode):
        items = [_read_scalar(item, name).strip("\n") for item in node.value]
    else:
        items = [item.strip() for item in _read_scalar(node, name).split(separator)]
    return list(dict.fromkeys(item for item in items if item.strip()))


def _split_heading(body: str) -> tuple[str, str]:
    """Return the heading that a body starts with, if any, and the rest."""
    first, _, rest = body.strip().partition("\n")
    if not re.match(r"#{1,6}\s", first):
        return "", body.strip()
    return first.lstrip("#").strip(), rest.strip()


def _check_id(rule_id: str, is_guard: bool) -> None:
    if not rule_id:
        raise EvolveError("it has no id", "add `id: NAME` to its front matter")
    if not re.fullmatch(ID, rule_id):
        raise EvolveError(f"its id {rule_id!r:.90} is malformed", "use up to 80 letters, digits, `-`, `_` and `.`")
    if is_guard and len(rule_id) < MIN_GUARD_ID:
        raise EvolveError(f"its id {rule_id} is too short for Evolve-Ack", f"use at least {MIN_GUARD_ID} characters")


def _parse_level(written: str) -> str:
    level = written.upper() or "G3"
    if level not in LEVELS:
        raise BadLevel(f"its level {written:.40} is not one of {', '.join(LEVELS)}")
    return level


def _parse_status(written: str) -> str:
    if status := STATUSES.get(written.lower() or ACTIVE):
        return status
    raise EvolveError(f"its status {written:.40} is not {ACTIVE} or {DEPRECATED}")
