"""The uncommitted change to a few files, cheaply enough to ask after every edit."""

import os
from collections.abc import Sequence

from gitevolve.git.change import ADVISORY, Change, FileChange
from gitevolve.git.commits import head_commit
from gitevolve.git.diffs import index_change
from gitevolve.git.listing import printable_path, read_sizes
from gitevolve.git.patch import FORMAT, SETTINGS, parse_change
from gitevolve.git.process import OutOfTime
from gitevolve.git.repo import Repo

MAX_EDITED_FILES = 100
MAX_OTHER_DELETIONS = 20
# What git compresses in about a tenth of a second.
MAX_STAGED_BYTES = 3 * ADVISORY.file_bytes
ONE_FILE_CPU_SECONDS = 0.2


def uncommitted_edits(repo: Repo, paths: Sequence[str]) -> Change:
    """Return the change to these files, staged or not, tracked or new. An ignored file has none.

    `paths` are from the top of the work tree. Nothing is written to the repository.
    """
    if len(paths) == 1:
        change = _read_committed_file(repo, paths[0])
        if change is not None:
            return change
    known = _leave_out_ignored(repo, paths[:MAX_EDITED_FILES])
    small, large = _separate_by_size(repo, known)
    change = _read_through_scratch(repo, small) if small else Change([])
    files = change.files + [_unread_file(path) for path in large]
    return Change(files, change.unlisted + len(paths[MAX_EDITED_FILES:]))


def _read_committed_file(repo: Repo, path: str) -> Change | None:
    """Return the change to a file of HEAD, straight from the work tree. None if it needs the longer way.

    This suits one file only, as git lists a merely touched file with no patch to match.
    """
    committed_size = read_sizes(repo, [f"HEAD:{path}"]).get(f"HEAD:{path}")
    if committed_size is None or max(committed_size, _size_on_disk(repo, path)) > ADVISORY.file_bytes:
        return None
    command = (*SETTINGS, "--literal-pathspecs", "diff-index", *FORMAT, "HEAD", "--", path)
    try:
        with repo.streaming(*command, cpu_seconds=ONE_FILE_CPU_SECONDS) as output:
            patch = output.read()
    except OutOfTime:
        return Change([_unread_file(path)])
    change = parse_change(patch, limits=ADVISORY)
    if change.truncated:
        return None
    return Change([file for file in change.files if file.edits])


def _read_through_scratch(repo: Repo, paths: list[str]) -> Change:
    from gitevolve.git.scratch import scratch_copy, stage_work

    with scratch_copy(repo) as scratch:
        unreadable = stage_work(scratch, paths)
        compared = [*paths, *_list_former_names(scratch, paths)]
        change = index_change(scratch, "HEAD", ADVISORY, only=compared)
    asked = set(map(printable_path, paths))
    files = [file for file in change.files if file.path in asked or file.old_path in asked]
    return Change(files, change.unlisted + unreadable)


def _list_former_names(repo: Repo, paths: list[str]) -> list[str]:
    """Return deleted files that these may be under new names. Without them, old lines would read as new."""
    if not head_commit(repo):
        return []
    listed = repo.text("diff-index", "--cached", "--diff-filter=D", "--name-only", "-z", "HEAD", "--")
    deleted = listed.split("\0")[:-1]
    names = {path.rpartition("/")[2] for path in paths}
    namesakes = [path for path in deleted if path.rpartition("/")[2] in names]
    return [*namesakes[:MAX_EDITED_FILES], *deleted[:MAX_OTHER_DELETIONS]]


def _leave_out_ignored(repo: Repo, paths: Sequence[str]) -> list[str]:
    """Return the paths that are tracked or could be. `git add` gives up altogether on one that is not there."""
    if not paths:
        return []
    listed = repo.text("--literal-pathspecs", "ls-files", "-z", "-c", "-o", "--exclude-standard", "--", *paths)
    known = set(listed.split("\0"))
    return [path for path in dict.fromkeys(paths) if path in known]


def _separate_by_size(repo: Repo, paths: list[str]) -> tuple[list[str], list[str]]:
    """Return the files that there is time to stage, and the others."""
    sizes = {path: _size_on_disk(repo, path) for path in paths}
    small = []
    large = []
    room = MAX_STAGED_BYTES
    for path in sorted(paths, key=sizes.__getitem__):
        if sizes[path] <= min(room, ADVISORY.file_bytes):
            room -= sizes[path]
            small.append(path)
        else:
            large.append(path)
    return small, large


def _size_on_disk(repo: Repo, path: str) -> int:
    try:
        return os.lstat(repo.root / path).st_size
    except OSError:
        return 0


def _unread_file(path: str) -> FileChange:
    name = printable_path(path)
    return FileChange(name, name, "M", [], truncated=True)
