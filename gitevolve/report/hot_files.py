"""The files that keep being fixed."""

from collections import defaultdict

from gitevolve.core.text import one_line
from gitevolve.git.repo import Repo
from gitevolve.memory.index.database import Index
from gitevolve.memory.index.places import find_names
from gitevolve.memory.outcomes import Outcome
from gitevolve.report.lesson_entries import PATH_WIDTH, describe_outcome
from gitevolve.report.page_data import HotFile
from gitevolve.syntax.paths import path_class

HOT_FILES = 12
MIN_FIXES = 2
LATEST_FIXES = 5


def find_hot_files(repo: Repo, index: Index, fixes: list[Outcome], present: set[str]) -> list[HotFile]:
    """Return the code files with the most fixes, under today's names. `present` is the paths at HEAD."""
    files = []
    for path, own_fixes in _group_by_file(index, fixes, present).items():
        if len(own_fixes) < MIN_FIXES:
            continue
        if path_class(path, repo.config) == "code":
            files.append(_describe_file(path, own_fixes))
    files.sort(key=lambda file: (-file.fixes, file.path))
    return files[:HOT_FILES]


def _group_by_file(index: Index, fixes: list[Outcome], present: set[str]) -> dict[str, list[Outcome]]:
    """Return the fixes of each file that still exists, in the order given."""
    names_today: dict[str, str] = {}
    groups = defaultdict(list)
    for fix in fixes:
        # A fix that renames a file may list both names, and counts once.
        names = set()
        for path in fix.line.paths:
            if path not in names_today:
                names_today[path] = _find_name_today(index, path, present)
            names.add(names_today[path])
        names.discard("")
        for name in names:
            groups[name].append(fix)
    return groups


def _find_name_today(index: Index, path: str, present: set[str]) -> str:
    """Return what a file is called at HEAD, or nothing if it is gone."""
    if path in present:
        return path
    names = find_names(index, path).values()
    return min(present.intersection(names), default="")


def _describe_file(path: str, fixes: list[Outcome]) -> HotFile:
    repeated = [fix for fix in fixes if "recurring_error" in fix.line.signals]
    return HotFile(
        path=one_line(path, PATH_WIDTH),
        fixes=len(fixes),
        again=len(repeated),
        latest=[describe_outcome(fix) for fix in fixes[:LATEST_FIXES]],
    )
