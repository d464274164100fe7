"""What several commits did to a few files, read by one process."""

from collections.abc import Collection, Sequence

from gitevolve.git.change import Change
from gitevolve.git.diffs import COMMIT_DIFF
from gitevolve.git.patch import FORMAT, SETTINGS, parse_change
from gitevolve.git.repo import Repo

# diff-tree echoes a line that names no commit. No line of a patch starts like this one.
FENCE = b"~end of change~\n"


def read_file_changes(repo: Repo, commits: Sequence[str], paths: Collection[str]) -> dict[str, Change]:
    """Return each commit's change to these paths. A commit that this clone cannot read is left out or empty."""
    changes: dict[str, Change] = {}
    waiting = list(commits)
    while waiting:
        request = b"".join(commit.encode() + b"\n" + FENCE for commit in waiting)
        command = (*SETTINGS, "--literal-pathspecs", *COMMIT_DIFF, *FORMAT, "--", *paths)
        outputs = _split_at_fences(repo.run(*command, stdin=request, check=False).stdout)
        changes |= dict(zip(waiting, map(parse_change, outputs), strict=False))
        # Git dies at a commit whose files are missing, so the rest need a new process.
        waiting = waiting[len(outputs) + 1 :]
    return changes


def _split_at_fences(output: bytes) -> list[bytes]:
    """Return what comes before each fence that starts a line."""
    outputs = []
    current = b""
    for piece in output.split(FENCE)[:-1]:
        current += piece
        if current and not current.endswith((b"\n", b"\0")):
            current += FENCE
            continue
        outputs.append(current)
        current = b""
    return outputs
