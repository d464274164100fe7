"""A rule's file: YAML front matter, a title, and Markdown."""

import re
import time
from collections.abc import Mapping

import yaml

from gitevolve.core.errors import EvolveError, explained
from gitevolve.core.files import read_text
from gitevolve.core.patterns import translate
from gitevolve.core.text import one_line, printable
from gitevolve.library.folder import library_dir
from gitevolve.library.rules import ACTIVE, DEPRECATED, LEVELS, Problem, Rule

MAX_BYTES = 64 * 1024
MAX_DEPTH = 8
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
    """A rule with no date of its own has its file's."""
    path = library_dir() / file
    try:
        if not file.isprintable():
            raise EvolveError("its name is not printable UTF-8", "rename it")
        facts = path.stat()
        check_size(facts.st_size)
        rule = parse_rule(read_text(path), file)
    except (EvolveError, OSError) as error:
        kind = "bad_level" if isinstance(error, BadLevel) else "unreadable"
        return Problem(file, kind, str(explained(error)).replace(str(path), "it"))
    return rule._replace(date=rule.date or time.strftime("%Y-%m-%d", time.gmtime(facts.st_mtime)))


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise EvolveError(f"it is over the limit of {MAX_BYTES // 1024} KiB", "split it into several rules")


def parse_rule(text: str, file: str) -> Rule:
    front, body = split(text)
    nodes = {name: value for name, (_, value) in _parse_entries(front).items()}
    heading, body = _without_heading(body)
    rule_id, paths, avoid = _text(nodes, "id"), _read_list(nodes, "paths", ","), _read_list(nodes, "avoid")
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
    """The front matter, and what follows it."""
    check_size(len(text))
    text = printable(re.sub(r"\r\n?", "\n", text)).lstrip("\ufeff \t\n")
    parts = re.split(FENCE, text, maxsplit=2)
    if parts[0] or len(parts) == 1:
        raise EvolveError("it has no front matter", "start it with `---`, `id: NAME` and `---`, each on a line")
    if len(parts) == 2:
        raise EvolveError("its front matter never ends", "close it with a line of `---`")
    return parts[1], parts[2]


def rendered(rule: Rule) -> str:
    always = ("id", "level", "rationale", "triggers", "depends_on", "supersedes")
    fields = {name: getattr(rule, name) for name in always}
    fields |= {name: value for name in ("avoid", "instead", "paths", "date") if (value := getattr(rule, name))}
    return joined(front_matter(fields), f"\n# {rule.title}\n\n{rule.body}")


def edit_rule_text(text: str, fields: Fields, addition: str = "") -> str:
    """With these fields set and a paragraph added. Other keys, comments and layout stay as their author left them."""
    front, body = split(text)
    for name, value in fields.items():
        line = front_matter({name: value})
        if entry := _parse_entries(front).get(name):
            key, old = entry
            last = old.value[-1] if isinstance(old, yaml.SequenceNode) and not old.flow_style else old
            end = len(front[: last.end_mark.index].rstrip())
            front = front[: key.start_mark.index] + line.rstrip() + front[end:]
        else:
            front += line
    return joined(front, f"{body.rstrip()}\n\n{addition}")


def front_matter(fields: Fields) -> str:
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


def joined(front: str, body: str) -> str:
    return f"---\n{front}---\n{body}".rstrip() + "\n"


def _parse_entries(front: str) -> dict[str, tuple[yaml.Node, yaml.Node]]:
    """Nodes, not values: `no`, `1.10` and `2026-01-01` stay the text that was written, and no tag builds an object."""
    try:
        _check_depth(front)
        top = yaml.compose(front, yaml.BaseLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "context_mark", None) or getattr(error, "problem_mark", None)
        place = f" at line {mark.line + 2}" if mark else ""
        cause = f"its front matter is not valid YAML{place}: {getattr(error, 'problem', 'a forbidden character')}"
        raise EvolveError(cause, "quote any value that has `: ` in it or starts with punctuation") from None
    if top and not isinstance(top, yaml.MappingNode):
        raise EvolveError("its front matter is not lines of `key: value`")
    entries = {}
    for key, value in top.value if top else []:
        name = key.value.lower().replace("-", "_") if isinstance(key, yaml.ScalarNode) else ""
        if name in entries:
            raise EvolveError(f"it gives {name} twice", "keep one")
        entries[name] = key, value
    return entries


def _check_depth(front: str) -> None:
    depth = 0
    for event in yaml.parse(front, yaml.BaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise EvolveError(f"its front matter is nested deeper than {MAX_DEPTH}")
        if isinstance(event, yaml.AliasEvent):
            raise EvolveError(
                f"its front matter has the YAML alias *{event.anchor}", "quote it, or write the value out"
            )


def _read_scalar(node: yaml.Node, name: str) -> str:
    if not isinstance(node, yaml.ScalarNode):
        raise EvolveError(f"its {name} must be text, at line {node.start_mark.line + 2}", "put it in quotes")
    return "" if node.value in NULLS and not node.style else printable(node.value)


def _text(nodes: Mapping[str, yaml.Node], name: str) -> str:
    return one_line(_read_scalar(nodes[name], name), MAX_BYTES) if name in nodes else ""


def _read_list(nodes: Mapping[str, yaml.Node], name: str, separator: str = "\n") -> list[str]:
    if name not in nodes:
        return []
    if isinstance(node := nodes[name], yaml.SequenceNode):
        items = [_read_scalar(item, name).strip("\n") for item in node.value]
    else:
        items = [item.strip() for item in _read_scalar(node, name).split(separator)]
    return list(dict.fromkeys(item for item in items if item.strip()))


def _without_heading(body: str) -> tuple[str, str]:
    first, _, rest = body.strip().partition("\n")
    return (first.lstrip("#").strip(), rest.strip()) if re.match(r"#{1,6}\s", first) else ("", body.strip())


def _check_id(rule_id: str, is_guard: bool) -> None:
    if not rule_id:
        raise EvolveError("it has no id", "add `id: NAME` to its front matter")
    if not re.fullmatch(ID, rule_id):
        raise EvolveError(f"its id {rule_id!r:.90} is malformed", "use up to 80 letters, digits, `-`, `_` and `.`")
    if is_guard and len(rule_id) < MIN_GUARD_ID:
        raise EvolveError(f"its id {rule_id} is too short for Evolve-Ack", f"use at least {MIN_GUARD_ID} characters")


def _parse_level(written: str) -> str:
    if (level := written.upper() or "G3") not in LEVELS:
        raise BadLevel(f"its level {written:.40} is not one of {', '.join(LEVELS)}")
    return level


def _parse_status(written: str) -> str:
    if status := STATUSES.get(written.lower() or ACTIVE):
        return status
    raise EvolveError(f"its status {written:.40} is not {ACTIVE} or {DEPRECATED}")
