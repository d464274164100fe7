"""The fixes that live in some lines of a file. A hook asks, so this goes by the index and walks no file's history."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from gitevolve.context.coaching.file_parts import FilePart
from gitevolve.core.text import one_line
from gitevolve.git.repo import Repo
from gitevolve.memory.index.database import Index
from gitevolve.memory.index.lines import Sighting, find_sightings
from gitevolve.memory.index.places import find_names
from gitevolve.syntax.fingerprints import fingerprints, is_distinctive
from gitevolve.syntax.line_kinds import are_imports

if TYPE_CHECKING:
    from gitevolve.memory.lessons import Lesson

MAX_PARTS = 10
MAX_FILE_BYTES = 1024 * 1024
# Each costs a fold, and perhaps a question to git.
MAX_CANDIDATES = 10
END_OF_TIME = 2**62
# A fix that wrote this many lines is more of a rewrite, and says little about any one of them.
LARGE_FIX_LINES = 60
# Lines this near each other are named as one run.
MAX_GAP = 6
MAX_RUNS = 3
TEXT_WIDTH = 140


class FixedLines(NamedTuple):
    """The lines that one fix wrote and that nothing has written since."""

    key: str
    path: str
    lines: list[int]
    time: int
    is_large: bool


class LivingFix(NamedTuple):
    fix: FixedLines
    # The one that carries it on this branch.
    commit: str
    lesson: "Lesson"


def find_fixes_in(repo: Repo, index: Index, parts: Sequence[FilePart]) -> list[FixedLines]:
    """Return the fixes that wrote lines of some parts: small ones first, and of those the newest."""
    found = []
    for part in parts[:MAX_PARTS]:
        file = repo.root / part.path
        names = find_names(index, part.path)
        if not names or not file.is_file() or file.stat().st_size > MAX_FILE_BYTES:
            continue
        # As a diff is decoded, or the fingerprints would differ.
        text = file.read_bytes().decode(errors="backslashreplace").replace("\r\n", "\n")
        line_of = _locate_fingerprints(part.path, text.split("\n"), part.select_lines(text))
        found += _find_fixed_lines(index, part.path, list(names), line_of)
    return sorted(found, key=lambda fix: (fix.is_large, -fix.time, fix.key))


def list_standing_fixes(repo: Repo, index: Index, fixes: list[FixedLines]) -> Iterator[LivingFix]:
    """Yield the first few fixes that stand on this branch and gave a lesson."""
    if not fixes:
        return
    from gitevolve.guard.precedents import find_standing_fix
    from gitevolve.memory.branch import BranchHistory

    candidates = fixes[:MAX_CANDIDATES]
    history = BranchHistory(repo, index)
    history.look_up([fix.key for fix in candidates])
    for fix in candidates:
        standing = find_standing_fix(history, fix.key)
        if standing and standing.lesson:
            yield LivingFix(fix, standing.commit, standing.lesson)


def describe_fix(standing: LivingFix) -> list[str]:
    """Return a line with a fix's place and title, then at most one on what it prevents and one with its test."""
    fix, commit, lesson = standing
    event = lesson.event
    lines = [f"{fix.path}:{_format_runs(fix.lines)}: fix {commit[:10]}, {one_line(event.title, TEXT_WIDTH)}"]
    for text in (event.symptom, event.cause, event.details):
        if text.rstrip(".").lower() not in event.title.lower():
            lines.append(f"  {one_line(text, TEXT_WIDTH)}")
            break
    if event.tests:
        lines.append(f"  Covered by {one_line(event.tests[0], TEXT_WIDTH)}")
    return lines


def _find_fixed_lines(index: Index, path: str, files: list[int], line_of: dict[int, int]) -> list[FixedLines]:
    """Return the lines, given by their fingerprints, that a fix was the last to write."""
    authors: dict[int, Sighting] = {}
    for sighting in find_sightings(index, files, line_of, END_OF_TIME):
        if sighting.added:
            authors.setdefault(sighting.fingerprint, sighting)

    by_fix = defaultdict(list)
    for sighting in authors.values():
        if sighting.kind == "fix":
            by_fix[sighting.key].append(sighting)
    found = []
    for key, own in by_fix.items():
        lines = sorted(line_of[sighting.fingerprint] for sighting in own)
        found.append(FixedLines(key, path, lines, own[0].time, is_large=own[0].size > LARGE_FIX_LINES))
    return found


def _locate_fingerprints(path: str, text: list[str], wanted: Container[int]) -> dict[int, int]:
    """Return the wanted lines by their fingerprints. The index cannot tell equal lines apart, so those are left out."""
    line_of = {}
    counts: Counter[int] = Counter()
    for number, line in enumerate(text, 1):
        for fingerprint in fingerprints([line], path):
            counts[fingerprint] += 1
            if number in wanted and is_distinctive(fingerprint) and not are_imports([line]):
                line_of[fingerprint] = number
    return {fingerprint: number for fingerprint, number in line_of.items() if counts[fingerprint] == 1}


def _format_runs(lines: list[int]) -> str:
    runs = [[lines[0], lines[0]]]
    for line in lines[1:]:
        if line - runs[-1][1] <= MAX_GAP:
            runs[-1][1] = line
        else:
            runs.append([line, line])
    return ",".join(str(first) if first == last else f"{first}-{last}" for first, last in runs[:MAX_RUNS])
