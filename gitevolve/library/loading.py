"""Reading the library's files as they stand. Only a file that changed is parsed again."""

from typing import Any

from gitevolve.library.builtin import BUILT_IN
from gitevolve.library.folder import has_history, library_dir, read_cache, read_stamps, write_cache
from gitevolve.library.rules import Contents, Problem, Rule

CACHE = "rules.json"


def read_library(cached: bool = True) -> Contents:
    """Return the rules, and the files that give none.

    Until the library has a history, the built-in rules stand in for the files that it will start with.
    """
    files = read_stamps(library_dir())
    rules = []
    problems = []
    for entry in _read_entries(files, cached):
        if "rule" in entry:
            rules.append(Rule(*entry["rule"]))
        if "problem" in entry:
            problems.append(Problem(*entry["problem"]))
    if not has_history():
        taken = {rule.key for rule in rules}
        stand_ins = [rule for rule in BUILT_IN if rule.key not in taken and rule.file not in files]
        rules = stand_ins + rules
    return Contents(rules, problems)


def _read_entries(files: dict[str, list[int]], cached: bool) -> list[dict[str, Any]]:
    """Return each file's cache entry, made again if its stamp has changed."""
    known = read_cache(CACHE) if cached and files else {}
    entries = {}
    for name, stamp in sorted(files.items()):
        entry = known.get(name, {})
        if entry.get("stamp") != stamp:
            entry = _make_entry(name, stamp)
        entries[name] = entry
    if cached and entries != known:
        write_cache(CACHE, entries)
    return list(entries.values())


def _make_entry(name: str, stamp: list[int]) -> dict[str, Any]:
    # YAML is slow to import, and most runs find every file in the cache.
    from gitevolve.library.markdown import read_rule

    found = read_rule(name)
    if isinstance(found, Rule):
        return {"stamp": stamp, "rule": found}
    return {"stamp": stamp, "problem": found}
