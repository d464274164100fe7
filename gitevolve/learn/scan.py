"""What the index takes from git's objects and not from the journal: lines, renames and words."""

import re
from typing import NamedTuple

from gitevolve.classify.fingerprints import Spot, spots, traced_files
from gitevolve.classify.symbols import changed_symbols
from gitevolve.core.config import Config
from gitevolve.git.change import Change, FileChange
from gitevolve.git.commits import Commit, find_commits, read_commits, shallow_boundary
from gitevolve.git.diffs import commit_changes
from gitevolve.learn.catch_up import Progress
from gitevolve.memory.evidence import Event
from gitevolve.memory.index import Index, Scan
from gitevolve.memory.lines import UNDOES_FIX, add_lines, add_mistake, add_rename, stored_spots
from gitevolve.memory.outcomes import reading_of
from gitevolve.memory.redact import redact
from gitevolve.memory.store import Memory
from gitevolve.memory.words import add_document

STEP = 2_000
MAX_BODY_LENGTH = 2_000
MAX_CODE_LENGTH = 6_000
MAX_IDENTIFIERS = 40
IDENTIFIER = re.compile(r"\b[A-Za-z][a-zA-Z0-9]*(?:_|[a-z][A-Z])\w+")
TRAILER = re.compile(r"(?im)^(?:[a-z]+(?:-[a-z]+)+|cc|fixes|closes|bug|refs?):? +\S+(?:.*[>)])?$|https?://\S+")


class Trace(NamedTuple):
    """A change's fingerprints: of the product, and of its tests."""

    product: list[Spot]
    tests: list[Spot]

    @property
    def main(self) -> list[Spot]:
        return self.product or self.tests


def trace(change: Change, config: Config) -> Trace:
    files = traced_files(change, config)
    product = [file for file, kind in files if kind != "test"]
    return Trace(spots(product), spots([file for file, kind in files if kind == "test"], 200))


def add_scan(index: Index, commit: Commit, change: Change, traced: Trace, reading: Event) -> None:
    number = index.value("SELECT n FROM changes WHERE key = ?", commit.sha)
    index.execute(f"UPDATE changes SET scan = {Scan.WHOLE} WHERE n = ?", (number,))
    for file in change.files:
        if file.old_path != file.path:
            add_rename(index, file.old_path, file.path)
    if not reading["significant"]:
        return
    add_lines(index, number, traced.product + traced.tests)
    if reading["kind"] == "fix":
        add_mistake(index, UNDOES_FIX, commit.sha, stored_spots([spot.inverse() for spot in traced.product]))
    changed = {spot.path for spot in traced.main}
    files = [file for file in change.files if file.path in changed]
    body = redact(TRAILER.sub("", commit.message.partition("\n")[2])[:MAX_BODY_LENGTH])
    add_document(index, number, reading["outcome"]["note"], body, change.paths[:20], _code_words(files))


def scan_pending(memory: Memory, progress: Progress) -> None:
    """Changes that came from the journal: after a sync, or into a rebuilt index."""
    total = memory.index.value(f"SELECT count() FROM changes WHERE scan = {Scan.PENDING}")
    for done in range(0, total, STEP):
        with memory.writing():
            keys = memory.index.column(f"SELECT key FROM changes WHERE scan = {Scan.PENDING} LIMIT {STEP}")
            scan_commits(memory, keys)
            for key in keys:
                _scan_without_objects(memory.index, key)
        progress(min(done + STEP, total), total)


def scan_commits(memory: Memory, keys: list[str]) -> None:
    """Those of `keys` whose objects are here."""
    repo, boundary = memory.repo, shallow_boundary(memory.repo)
    present = [key for key, sha in find_commits(repo, keys).items() if key == sha and sha not in boundary]
    for commit, change in zip(read_commits(repo, present), commit_changes(repo, present), strict=True):
        if change and (reading := reading_of(commit.sha, memory.index.about(commit.sha))):
            add_scan(memory.index, commit, change, trace(change, repo.config), reading)


def _scan_without_objects(index: Index, key: str) -> None:
    if number := index.value(f"SELECT n FROM changes WHERE key = ? AND +scan = {Scan.PENDING}", key):
        index.execute(f"UPDATE changes SET scan = {Scan.WITHOUT_OBJECTS} WHERE n = ?", (number,))
        if (reading := reading_of(key, index.about(key))) and reading["significant"]:
            add_document(index, number, reading["outcome"]["note"], "", reading["paths"][:20], [])


def _code_words(files: list[FileChange]) -> list[str]:
    lines = (line for file in files for edit in file.edits[:30] for line in (*edit.added[:40], *edit.removed[:10]))
    code = "\n".join(lines)[:MAX_CODE_LENGTH]
    names = list(dict.fromkeys(IDENTIFIER.findall(code)))[:MAX_IDENTIFIERS]
    return [*changed_symbols(files), redact(" ".join(names))]
