"""What the index takes from git's objects and not from the journal: lines, renames and words."""

import re
from array import array

from gitevolve.git.change import Change
from gitevolve.git.commits import Commit, find_commits, read_commits, shallow_boundary
from gitevolve.git.diffs import commit_changes
from gitevolve.learn.catch_up import Progress
from gitevolve.learn.trace import Trace, name_hashes, trace
from gitevolve.memory.evidence import Event
from gitevolve.memory.index import Index, Scan
from gitevolve.memory.lines import UNDOES_FIX, add_lines, add_mistake, add_rename, stored_spots
from gitevolve.memory.outcomes import reading_of
from gitevolve.memory.redact import redact
from gitevolve.memory.store import Memory
from gitevolve.memory.words import add_document

STEP = 2_000
MAX_BODY_LENGTH = 2_000
MAX_IDENTIFIERS = 40
TRAILER = re.compile(r"(?im)^(?:[a-z]+(?:-[a-z]+)+|cc|fixes|closes|bug|refs?):? +\S+(?:.*[>)])?$|https?://\S+")


def add_scan(index: Index, commit: Commit, change: Change, traced: Trace, reading: Event) -> None:
    number = index.value("SELECT n FROM changes WHERE key = ?", commit.sha)
    index.execute(f"UPDATE changes SET scan = {Scan.WHOLE} WHERE n = ?", (number,))
    for file in change.files:
        if file.old_path != file.path:
            add_rename(index, file.old_path, file.path)
    if not reading["significant"]:
        return
    add_lines(index, number, traced.product + traced.tests, traced.symbol_prints)
    vocabulary = array("I", name_hashes(traced.added_names)).tobytes()
    index.execute("REPLACE INTO vocabularies VALUES (?, ?)", (number, vocabulary))
    if reading["kind"] == "fix":
        add_mistake(index, UNDOES_FIX, commit.sha, stored_spots([spot.inverse() for spot in traced.product]))
    body = redact(TRAILER.sub("", commit.message.partition("\n")[2])[:MAX_BODY_LENGTH])
    add_document(index, commit.sha, reading["outcome"]["note"], body, change.paths[:20], _code_words(traced))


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
            add_scan(memory.index, commit, change, trace(change, repo.config, reading["kind"] == "fix"), reading)


def _scan_without_objects(index: Index, key: str) -> None:
    if number := index.value(f"SELECT n FROM changes WHERE key = ? AND +scan = {Scan.PENDING}", key):
        index.execute(f"UPDATE changes SET scan = {Scan.WITHOUT_OBJECTS} WHERE n = ?", (number,))
        if (reading := reading_of(key, index.about(key))) and reading["significant"]:
            add_document(index, key, reading["outcome"]["note"], "", reading["paths"][:20], [])


def _code_words(traced: Trace) -> list[str]:
    names = dict.fromkeys([*traced.added_names, *traced.removed_names])
    compounds = [name for name in names if "_" in name or not (name[1:].islower() or name.isupper())]
    return [*(symbol for _, symbol in traced.symbols[:12]), redact(" ".join(compounds[:MAX_IDENTIFIERS]))]
