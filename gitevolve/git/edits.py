"""The uncommitted change to a few files, cheaply enough to ask after every edit."""

import os
from collections.abc import Sequence

from gitevolve.git.change import MAX_PATCH_BYTES, Change
from gitevolve.git.commits import head_commit
from gitevolve.git.diffs import FORMAT, SETTINGS, tree_change, working_tree
from gitevolve.git.patch import parse_change
from gitevolve.git.repo import Repo

MAX_EDITED_FILES = 100


def uncommitted_edits(repo: Repo, paths: Sequence[str]) -> Change:
    """Staged or not, tracked or new; an ignored file has none. `paths` are from the top of the work tree."""
    if len(paths) == 1 and head_commit(repo) and (change := _edit_to_tracked_file(repo, paths[0])).files:
        return Change([file for file in change.files if file.edits])
    # `git add` gives up altogether on a path that is neither there nor tracked.
    asked = list(paths[:MAX_EDITED_FILES])
    gone = [path for path in asked if not os.path.lexists(repo.root / path)]
    tracked = repo.text("--literal-pathspecs", "ls-files", "-z", "--", *gone).split("\0") if gone else []
    if not (known := [path for path in asked if path not in gone or path in tracked]):
        return Change([])
    change = tree_change(repo, repo.ask("rev-parse", "-q", "--verify", "HEAD"), working_tree(repo, known))
    return Change([file for file in change.files if file.path in asked or file.old_path in asked])


def _edit_to_tracked_file(repo: Repo, path: str) -> Change:
    """One process, and nothing written. Only for one file, as git lists a merely touched one with no patch to match."""
    with repo.streaming(*SETTINGS, "--literal-pathspecs", "diff-index", *FORMAT, "HEAD", "--", path) as output:
        patch = output.read(MAX_PATCH_BYTES)
    return parse_change(patch, complete=len(patch) < MAX_PATCH_BYTES)
