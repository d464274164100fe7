"""The commits that were last found below HEAD, kept so that git need not walk a year of history at each start.

The file has one id on each line: a tip, and then commits that it reaches. That stays true of the tip's descendants.
"""

import re
from contextlib import suppress

from gitevolve.core.files import replace_file
from gitevolve.git.commits import is_ancestor
from gitevolve.git.repo import Repo

FILE = "ancestors.txt"
COMMIT_ID = r"[0-9a-f]{40,64}"


def read_known_ancestors(repo: Repo, head: str) -> set[str]:
    """Return commits that `head` is known to reach: none, unless it is the saved tip or descends from it."""
    try:
        text = (repo.state_dir / FILE).read_text(encoding="ascii", errors="replace")
    except OSError:
        return set()
    ids = text.split()
    if not ids or not re.fullmatch(COMMIT_ID, ids[0]):
        return set()
    tip, *ancestors = ids
    if tip == head or is_ancestor(repo, tip, head):
        return set(ancestors)
    return set()


def save_known_ancestors(repo: Repo, head: str, ancestors: set[str]) -> None:
    lines = [head, *sorted(ancestors)]
    # Without the file, the next start is only slower.
    with suppress(OSError):
        replace_file(repo.state_dir / FILE, "\n".join(lines) + "\n")
