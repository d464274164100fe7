"""Reading the library's files as they stand. Only a file that changed is parsed again."""

from typing import Any

from gitevolve.library.builtin import BUILT_IN
from gitevolve.library.derived import read_derived, write_derived
from gitevolve.library.folder import has_history, library_dir, stamps
from gitevolve.library.rules import Contents, Problem, Rule

CACHE = "rules.json"


def read_library(cached: bool = True) -> Contents:
    """Until the library has a history, the built-in rules stand in for the files that it will start with."""
    files = stamps(library_dir())
    known = read_derived(CACHE) if cached and files else {}
    entries = {
        name: known[name] if known.get(name, {}).get("stamp") == stamp else _entry(name, stamp)
        for name, stamp in sorted(files.items())
    }
    if cached and entries != known:
        write_derived(CACHE, entries)
    rules = [Rule(*entry["rule"]) for entry in entries.values() if "rule" in entry]
    problems = [Problem(*entry["problem"]) for entry in entries.values() if "problem" in entry]
    if not has_history():
        taken = {rule.key for rule in rules}
        rules = [rule for rule in BUILT_IN if rule.key not in taken and rule.file not in files] + rules
    return Contents(rules, problems)


def _entry(name: str, stamp: list[int]) -> dict[str, Any]:
    from gitevolve.library.markdown import read_rule

    found = read_rule(name)
    return {"stamp": stamp, "rule" if isinstance(found, Rule) else "problem": found}
