"""Checking the links between rules, and writing the graph and the index that other tools read."""

import json
from collections import defaultdict
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import islice
from pathlib import PurePosixPath
from typing import Any

from gitevolve.core.files import replace_file
from gitevolve.library.folder import library_dir
from gitevolve.library.rules import ACTIVE, LEVELS, Contents, Problem, Rule, in_force, keys, with_status

GRAPH_FILE, INDEX_FILE = WOVEN_FILES = ("graph.json", "index.json")
FORMAT_VERSION = 1
LINKS = ("depends_on", "supersedes")
MAX_CYCLES = 20
SHAPES = {"G0": "[[{}]]", "G1": "{{{{{}}}}}", "G2": "({})", "G3": "[{}]"}


def problems_in(contents: Contents) -> list[Problem]:
    """By file."""
    rules = contents.rules
    cycles = [problem for link in LINKS for problem in islice(_cycles(rules, link), MAX_CYCLES)]
    return sorted([*contents.problems, *_collisions(rules), *_broken_links(contents), *cycles])


def unreachable(rules: list[Rule]) -> list[Rule]:
    """Those that neither `context` nor the guard will ever bring up."""
    standing = in_force(rules)
    needed = {key for rule in standing for key in keys(rule.depends_on)}
    unrouted = [rule for rule in standing if not (rule.level == "G0" or rule.triggers or rule.paths or rule.avoid)]
    return [rule for rule in unrouted if needed.isdisjoint([rule.key, *keys(rule.supersedes)])]


def write_woven(rules: list[Rule]) -> None:
    """The same rules give the same bytes."""
    for name, document in ((GRAPH_FILE, graph(rules)), (INDEX_FILE, trigger_index(rules))):
        replace_file(library_dir() / name, json.dumps(document, indent=2, ensure_ascii=False) + "\n")


def graph(rules: list[Rule]) -> dict[str, Any]:
    spelling = {rule.key: rule.id for rule in rules}
    nodes = {
        rule.id: {name: getattr(rule, name) for name in ("id", "level", "title", "status", "rationale", "triggers")}
        | {link: [spelling[key] for key in keys(getattr(rule, link))] for link in LINKS}
        | {"path": rule.file}
        for rule in ordered(with_status(rules))
    }
    return {"version": FORMAT_VERSION, "rules": nodes}


def trigger_index(rules: list[Rule]) -> dict[str, Any]:
    ids = defaultdict(list)
    standing = ordered(in_force(rules))
    for rule in standing:
        for trigger in dict.fromkeys(keys(rule.triggers)):
            ids[trigger].append(rule.id)
    always = [rule.id for rule in standing if rule.level == "G0"]
    return {"version": FORMAT_VERSION, "always": always, "triggers": dict(sorted(ids.items()))}


def mermaid(rules: list[Rule]) -> str:
    """Nodes are numbered and labels quoted, since an id such as `end` is Mermaid's own word."""
    rules = ordered(with_status(rules))
    node = {rule.key: f"r{number}" for number, rule in enumerate(rules)}
    lines = ["flowchart TD"]
    for level, meaning in LEVELS.items():
        if members := [rule for rule in rules if rule.level == level]:
            lines.append(f'  subgraph {level}["{level} {meaning}"]')
            lines += [f"    {node[rule.key]}{SHAPES[level].format(_label(rule))}" for rule in members]
            lines.append("  end")
    for rule in rules:
        lines += [f"  {node[key]} --> {node[rule.key]}" for key in keys(rule.depends_on)]
        lines += [f"  {node[rule.key]} -. supersedes .-> {node[key]}" for key in keys(rule.supersedes)]
    return "\n".join(lines)


def ordered(rules: list[Rule]) -> list[Rule]:
    return sorted(rules, key=lambda rule: (rule.level, rule.key, rule.file))


def _label(rule: Rule) -> str:
    return f'"{rule.id}"' if rule.status == ACTIVE else f'"{rule.id} ({rule.status})"'


def _collisions(rules: list[Rule]) -> Iterator[Problem]:
    firsts: dict[str, Rule] = {}
    for rule in rules:
        if (first := firsts.setdefault(rule.key, rule)) is not rule:
            yield Problem(rule.file, "id_collision", f"its id {rule.id} is also the id of {first.file}")


def _broken_links(contents: Contents) -> Iterator[Problem]:
    """A link to a file that cannot be read is that file's problem, and not a second one."""
    known = {rule.key for rule in contents.rules} | {PurePosixPath(one.file).stem.lower() for one in contents.problems}
    for rule in contents.rules:
        for link in LINKS:
            for target in getattr(rule, link):
                if target.lower() not in known:
                    yield Problem(rule.file, "broken_link", f"{link} names {target}, which is no rule's id")


def _cycles(rules: list[Rule], link: str) -> Iterator[Problem]:
    by_key = {rule.key: rule for rule in rules}
    edges = {key: keys(getattr(rule, link)) for key, rule in by_key.items()}
    while True:
        try:
            return TopologicalSorter(edges).prepare()
        except CycleError as error:
            members = [by_key[key] for key in reversed(error.args[1])]
        yield Problem(members[0].file, "cycle", f"{link} runs in a cycle: {' -> '.join(one.id for one in members)}")
        del edges[members[0].key]
