"""Reading a change of any size within limits.

Git loads both versions of every file that it diffs, so cutting its output saves nothing. We list the files first,
choose those that fit, and ask for their patch alone.
"""

import os
import re
import sys
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress

from gitevolve.git.change import MIB, Change, FileChange, Limits
from gitevolve.git.listing import Entry, blobs_of, parse_listing, printable_path, read_sizes
from gitevolve.git.patch import FORMAT, LISTING_FORMAT, SETTINGS, parse_change
from gitevolve.git.process import OutOfTime
from gitevolve.git.repo import Repo

# Returns the paths to read first. It is called only when there is a choice to make.
Favourites = Callable[[], Collection[str]]

# About 25,000 files, which take a tenth of a second to parse and sort.
MAX_LISTING_BYTES = 3 * MIB
MODIFIED_ENTRY = rb":\d{6} \d{6} \w{40,}+ \w{40,}+ M\0[^\0]+\0"
# Of the time that is left. Without the listing nothing can be read; a patch leaves time for a second attempt.
LISTING_SHARE = 0.7
PATCH_SHARE = 0.4
# Windows allows a command line of 32,767 characters.
MAX_PATHSPEC_LENGTH = 24_000 if sys.platform == "win32" else 200_000
# Git tries every path that we name against every file.
MAX_PATH_COMPARISONS = 3_000_000
# When git runs out of time, it is asked again for this many times less.
RETRY_DIVISOR = 16
MIN_CPU_SECONDS = 0.04
# Git calls a file binary if there is a NUL among these first bytes.
BINARY_PROBE_BYTES = 8_000
MAX_BINARY_PROBES = 12


class CpuBudget:
    """The CPU time that is left for reading one change, git's included."""

    def __init__(self, seconds: float | None) -> None:
        self._seconds = seconds
        self._start = _cpu_used()

    def used(self) -> float:
        return _cpu_used() - self._start

    def allow(self, share: float, extra: float = 0) -> float | None:
        """Return a share of the time that is left, for one step. None is no limit."""
        if self._seconds is None:
            return None
        return max((self._seconds - self.used()) * share, MIN_CPU_SECONDS) + extra

    def is_spent(self) -> bool:
        return self._seconds is not None and self.used() >= self._seconds


def read_bounded(
    repo: Repo, comparison: Sequence[str], limits: Limits, favourites: Favourites = tuple, only: Sequence[str] = ()
) -> Change:
    """Return as much of a change as the limits allow.

    `comparison` is a diff command with its revisions. `only` narrows it to some paths.
    """
    reader = _DiffReader(repo, comparison, limits, only)
    entries, unseen = reader.list_entries()
    same_content, changed = _separate_renames(entries)
    candidates = _shortlist(changed, limits, favourites)
    sizes = read_sizes(repo, (blob for entry in candidates for blob in blobs_of(entry)))

    files: list[FileChange] = []
    for attempt in (limits, _reduce(limits)):
        chosen = _choose(candidates, sizes, _for_listing(attempt, len(entries) + unseen), favourites)
        chosen = _without_half_renames(chosen, changed)
        # Git would load even a file that is only renamed, which a deadline leaves no time for.
        is_everything = len(chosen) == len(changed) and not unseen and not (same_content and limits.cpu_seconds)
        with suppress(OutOfTime):
            files = reader.read_files(chosen, is_everything)
            break

    read = {file.path for file in files} | {file.old_path for file in files}
    unread = [entry.without_lines(truncated=True) for entry in candidates if printable_path(entry.path) not in read]
    files += reader.mark_binaries(unread, sizes)
    # Past the limit, a file whose content is the same goes uncounted: nothing of it is left to read.
    for entry in same_content[: limits.listed_files]:
        if printable_path(entry.path) not in read:
            files.append(entry.without_lines(hunks=b""))
    change = Change(sorted(files, key=lambda file: file.path), unseen + len(changed) - len(candidates))
    if not change.truncated:
        return change
    from gitevolve.git.moves import without_moved_edits

    return without_moved_edits(repo, change, sizes, limits)


class _DiffReader:
    """The questions that are put to git about one change, each within the time that is left."""

    def __init__(self, repo: Repo, comparison: Sequence[str], limits: Limits, only: Sequence[str]) -> None:
        self.repo = repo
        self.command = (*SETTINGS, "--literal-pathspecs", *comparison)
        self.limits = limits
        self.only = only
        self.budget = CpuBudget(limits.cpu_seconds)
        self.overhead = 0.0

    def list_entries(self) -> tuple[list[Entry], int]:
        """Return the changed files, and how many more there are. Of too many, only the modified ones are returned."""
        listing, is_whole = self._read_listing()
        if is_whole and (len(listing) <= MAX_LISTING_BYTES or self.limits.cpu_seconds is None):
            return parse_listing(listing), 0
        modified = b"".join(re.findall(MODIFIED_ENTRY, listing))
        entries = parse_listing(modified[:MAX_LISTING_BYTES])
        count = listing.count(b"\0") // 2
        return entries, max(count - len(entries), 0 if is_whole else 1)

    def read_files(self, chosen: list[Entry], is_everything: bool) -> list[FileChange]:
        """Return the chosen files with their edits. Raises OutOfTime."""
        if not chosen or self.budget.is_spent():
            return []
        paths = self.only if is_everything else _fit_command_line(chosen)
        # With a sign before each, lines of one byte make a patch twice as long as the files.
        max_bytes = 2 * self.limits.total_bytes + MIB
        patch = bytearray()
        seconds = self.budget.allow(PATCH_SHARE, extra=self.overhead)
        with self.repo.streaming(*self.command, *FORMAT, "--", *paths, cpu_seconds=seconds) as output:
            while len(patch) < max_bytes and (chunk := output.read(MIB)):
                patch += chunk
        return parse_change(bytes(patch), len(patch) < max_bytes, self.limits).files

    def mark_binaries(self, unread: list[FileChange], sizes: dict[str, int]) -> list[FileChange]:
        """Return the same files, with the large binary ones no longer called unread: they have no lines to read."""
        files = []
        probes = 0
        for file in unread:
            large = [blob for blob in blobs_of(file) if sizes.get(blob, 0) > self.limits.file_bytes]
            if large and probes < MAX_BINARY_PROBES and not self.budget.is_spent():
                probes += 1
                if _is_binary(self.repo, large[-1]):
                    file = file._replace(binary=True, truncated=False)
            files.append(file)
        return files

    def _read_listing(self) -> tuple[bytes, bool]:
        """Return git's listing, and whether it had the time to finish."""
        command = (*self.command, *LISTING_FORMAT, "--no-renames", "--", *self.only)
        listing = b""
        is_whole = False
        with suppress(OutOfTime):
            with self.repo.streaming(*command, cpu_seconds=self.budget.allow(LISTING_SHARE)) as output:
                listing = output.read()
            is_whole = True
        # Each later diff goes through the index again, however few files it is asked for.
        self.overhead = self.budget.used()
        return listing, is_whole


def _separate_renames(entries: list[Entry]) -> tuple[list[Entry], list[Entry]]:
    """Return the files whose content is the same, under whatever name or mode, and the others."""
    deleted: dict[str, list[Entry]] = {}
    for entry in reversed(entries):
        if entry.status == "D":
            deleted.setdefault(entry.old_blob, []).append(entry)
    same_content = []
    changed = []
    for entry in entries:
        if entry.status == "A" and deleted.get(entry.new_blob):
            old = deleted[entry.new_blob].pop()
            same_content.append(
                Entry(entry.path, old.path, "R", old.old_mode, entry.new_mode, old.old_blob, entry.new_blob)
            )
        elif entry.status == "M" and entry.old_blob == entry.new_blob:
            same_content.append(entry)
        elif entry.status != "D":
            changed.append(entry)
    for remaining in deleted.values():
        changed += remaining
    return same_content, changed


def _shortlist(changed: list[Entry], limits: Limits, favourites: Favourites) -> list[Entry]:
    """Return the files that the change will name. Asking for the size of every file would take too long."""
    if len(changed) <= limits.listed_files:
        return changed
    preferred = favourites()
    return sorted(changed, key=lambda entry: _rank(entry, preferred))[: limits.listed_files]


def _rank(entry: Entry, preferred: Collection[str]) -> tuple[bool, bool]:
    """Lowest first. A fix is undone in a file that was there before and still is."""
    return entry.path not in preferred, entry.status != "M"


def _reduce(limits: Limits) -> Limits:
    return limits._replace(
        files=limits.files // RETRY_DIVISOR,
        file_bytes=limits.file_bytes // RETRY_DIVISOR,
        total_bytes=limits.total_bytes // RETRY_DIVISOR**2,
    )


def _for_listing(limits: Limits, file_count: int) -> Limits:
    """Return limits under which git has time to pick our files out of so many."""
    if limits.cpu_seconds is None or not file_count:
        return limits
    affordable = max(MAX_PATH_COMPARISONS // file_count, 1)
    return limits._replace(files=min(limits.files, affordable))


def _choose(candidates: list[Entry], sizes: dict[str, int], limits: Limits, favourites: Favourites) -> list[Entry]:
    """Return the files to diff: the favourites, the modified ones, then the rest, and in each group the smallest."""
    weights = {}
    for entry in candidates:
        # A missing blob counts for nothing here, so that git gets to say what is wrong.
        versions = [sizes.get(blob, 0) for blob in blobs_of(entry)]
        if max(versions, default=0) <= limits.file_bytes:
            weights[entry] = sum(versions)
    if len(weights) == len(candidates) <= limits.files and sum(weights.values()) <= limits.total_bytes:
        return candidates

    preferred = favourites()
    chosen = []
    room = limits.total_bytes
    for entry in sorted(weights, key=lambda entry: (_rank(entry, preferred), weights[entry])):
        if weights[entry] <= room:
            room -= weights[entry]
            chosen.append(entry)
    return chosen[: limits.files]


def _without_half_renames(chosen: list[Entry], changed: list[Entry]) -> list[Entry]:
    """Leave out an added file if a deleted one of its type goes unread, and the reverse: they may be one file."""
    if len(chosen) == len(changed):
        return chosen
    chosen_paths = {entry.path for entry in chosen}
    unread = {(entry.status, _extension(entry)) for entry in changed if entry.path not in chosen_paths}
    partner_status = {"A": "D", "D": "A"}
    doubtful = set()
    for entry in chosen:
        if (partner_status.get(entry.status), _extension(entry)) in unread:
            doubtful.add(_extension(entry))
    return [entry for entry in chosen if entry.status not in "AD" or _extension(entry) not in doubtful]


def _extension(entry: Entry) -> str:
    extension = entry.path.rpartition(".")[2]
    return "" if "/" in extension or extension == entry.path else extension


def _fit_command_line(chosen: list[Entry]) -> list[str]:
    room = MAX_PATHSPEC_LENGTH
    fitting = []
    for entry in chosen:
        room -= len(entry.path) + len('"" ')
        if room >= 0:
            fitting.append(entry)
    return [entry.path for entry in _without_half_renames(fitting, chosen) or fitting[:1]]


def _is_binary(repo: Repo, blob: str) -> bool:
    # Above this threshold git streams a blob. A delta it must still load whole, which the time limit cuts short.
    command = ("-c", "core.bigFileThreshold=1k", "cat-file", "blob", blob)
    with suppress(OutOfTime), repo.streaming(*command, cpu_seconds=MIN_CPU_SECONDS) as output:
        return b"\0" in output.read(BINARY_PROBE_BYTES)
    return False


def _cpu_used() -> float:
    times = os.times()
    return times.user + times.system + times.children_user + times.children_system
