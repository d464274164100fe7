"""The staged change in one process, if it is small, as most are. A bounded reading takes three."""

from gitevolve.git.change import ADVISORY, KIB, Change
from gitevolve.git.diffs import INDEX_DIFF
from gitevolve.git.patch import FORMAT, SETTINGS, parse_change
from gitevolve.git.process import OutOfTime
from gitevolve.git.repo import GitError, Repo

MAX_SMALL_PATCH_BYTES = 64 * KIB
# All that a large change loses by this attempt.
CPU_SECONDS = 0.05


def read_small_staged_change(repo: Repo, base: str) -> Change | None:
    """Return what `git commit` would commit on top of `base`, or None if that takes a bounded reading."""
    if repo.hook_index:
        repo = repo.with_env({"GIT_INDEX_FILE": repo.hook_index})
    # Git calls a file above this size binary, without loading it.
    threshold = ("-c", f"core.bigFileThreshold={ADVISORY.file_bytes}")
    try:
        with repo.streaming(*SETTINGS, *threshold, *INDEX_DIFF, base, *FORMAT, "--", cpu_seconds=CPU_SECONDS) as output:
            patch = output.read(MAX_SMALL_PATCH_BYTES)
    except (GitError, OutOfTime):
        return None
    if len(patch) == MAX_SMALL_PATCH_BYTES:
        return None
    change = parse_change(patch, limits=ADVISORY)
    if change.truncated or any(file.binary for file in change.files):
        return None
    return change
