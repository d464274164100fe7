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
from gitevolve.library.rules import ACTIVE, LEVELS, LINKS, Contents, Problem, Rule, keep_in_force, keys, mark_superseded

GRAPH_FILE = "graph.json"
INDEX_FILE = "index.json"
WOVEN_FILES = (GRAPH_FILE, INDEX_FILE)
FORMAT_VERSION = 1
MAX_CYCLES = 20
SHAPES = {"G0": "[[{}]]", "G1": "{{{{{}}}}}", "G2": "({})", "G3": "[{}]"}


def find_problems(contents: Contents) -> list[Problem]:
    """Return all that is wrong with the library, in the order of its files."""
    problems = list(contents.problems)
    problems += _find_collisions(contents.rules)
    problems += _find_broken_links(contents)
    for link in LINKS:
        problems += islice(_find_cycles(contents.rules, link), MAX_CYCLES)
    return sorted(problems)


def find_unreachable(rules: list[Rule]) -> list[Rule]:
    """Return the rules that neither `context` nor the guard will ever bring up."""
    standing = keep_in_force(rules)
    needed: set[str] = set()
    for rule in standing:
        needed.update(keys(rule.depends_on))
    found = []
    for rule in standing:
        if rule.level == "G0" or rule.triggers or rule.paths or rule.avoid:
            continue
        if needed.isdisjoint([rule.key, *keys(rule.supersedes)]):
            found.append(rule)
    return found


def write_woven(rules: list[Rule]) -> None:
    """Write the graph and the index. The same rules give the same bytes."""
    documents = {GRAPH_FILE: _build_graph(rules), INDEX_FILE: _build_trigger_index(rules)}
    for name, document in documents.items():
        text = json.dumps(document, indent=2, ensure_ascii=False)
        replace_file(library_dir() / name, text + "\n")


def _build_graph(rules: list[Rule]) -> dict[str, Any]:
    ids_by_key = {rule.key: rule.id for rule in rules}
    nodes = {}
    for rule in sort_rules(mark_superseded(rules)):
        nodes[rule.id] = {
            "id": rule.id,
            "level": rule.level,
            "title": rule.title,
            "status": rule.status,
            "rationale": rule.rationale,
            "triggers": rule.triggers,
            "depends_on": [ids_by_key[key] for key in keys(rule.depends_on)],
            "supersedes": [ids_by_key[key] for key in keys(rule.supersedes)],
            "path": rule.file,
        }
    return {"version": FORMAT_VERSION, "rules": nodes}


def _build_trigger_index(rules: list[Rule]) -> dict[str, Any]:
    ids = defaultdict(list)
    standing = sort_rules(keep_in_force(rules))
    for rule in standing:
        for trigger in dict.fromkeys(keys(rule.triggers)):
            ids[trigger].append(rule.id)
    always = [rule.id for rule in standing if rule.level == "G0"]
    return {"version": FORMAT_VERSION, "always": always, "triggers": dict(sorted(ids.items()))}


def draw_mermaid(rules: list[Rule]) -> str:
    """Return the graph as a Mermaid flowchart."""
    rules = sort_rules(mark_superseded(rules))
    # Nodes are numbered and labels quoted, since an id such as `end` is Mermaid's own word.
    nodes = {rule.key: f"r{number}" for number, rule in enumerate(rules)}
    lines = ["flowchart TD"]
    for level, meaning in LEVELS.items():
        members = [rule for rule in rules if rule.level == level]
        if not members:
            continue
        lines.append(f'  subgraph {level}["{level} {meaning}"]')
        for rule in members:
            lines.append(f"    {nodes[rule.key]}{_draw_shape(rule)}")
        lines.append("  end")
    for rule in rules:
        for key in keys(rule.depends_on):
            lines.append(f"  {nodes[key]} --> {nodes[rule.key]}")
        for key in keys(rule.supersedes):
            lines.append(f"  {nodes[rule.key]} -. supersedes .-> {nodes[key]}")
    return "\n".join(lines)


def sort_rules(rules: list[Rule]) -> list[Rule]:
    return sorted(rules, key=lambda rule: (rule.level, rule.key, rule.file))


def _draw_shape(rule: Rule) -> str:
    label = rule.id
    if rule.status != ACTIVE:
        label += f" ({rule.status})"
    return SHAPES[rule.level].format(f'"{label}"')


def _find_collisions(rules: list[Rule]) -> Iterator[Problem]:
    firsts: dict[str, Rule] = {}
    for rule in rules:
        first = firsts.setdefault(rule.key, rule)
        if first is not rule:
            yield Problem(rule.file, "id_collision", f"its id {rule.id} is also the id of {first.file}")


def _find_broken_links(contents: Contents) -> Iterator[Problem]:
    known = {rule.key for rule in contents.rules}
    # A link to a file that cannot be read is that file's problem, and not a second one.
    for problem in contents.problems:
        known.add(PurePosixPath(problem.file).stem.lower())
    for rule in contents.rules:
        for link, targets in rule.links.items():
            for target in targets:
                if target.lower() not in known:
                    yield Problem(rule.file, "broken_link", f"{link} names {target}, which is no rule's id")


def _find_cycles(rules: list[Rule], link: str) -> Iterator[Problem]:
    by_key = {rule.key: rule for rule in rules}
    edges = {key: keys(rule.links[link]) for key, rule in by_key.items()}
    while cycle := _find_one_cycle(edges):
        first = by_key[cycle[0]]
        route = " -> ".join(by_key[key].id for key in cycle)
        yield Problem(first.file, "cycle", f"{link} runs in a cycle: {route}")
        # Break it, to find the next.
        del edges[first.key]


def _find_one_cycle(edges: dict[str, list[str]]) -> list[str]:
    try:
        TopologicalSorter(edges).prepare()
    except CycleError as error:
        return list(reversed(error.args[1]))
    return []
