"""Everything in a change that matches a precedent, by lines or by tokens, before history is asked what stands."""

from typing import TYPE_CHECKING

from gitevolve.git.change import Change
from gitevolve.git.repo import Repo
from gitevolve.guard.nearby_fixes import find_fixed_files
from gitevolve.guard.repeats import Inspection, Repeat
from gitevolve.memory.index.database import Index
from gitevolve.memory.index.precedents import UNDOES_FIX, Precedent

if TYPE_CHECKING:
    from gitevolve.guard.weakening import Weakening


class Matches:
    def __init__(self, repeats: list[Repeat], weakenings: "list[Weakening]") -> None:
        # What would be a warning, the weightiest first.
        self.repeats = repeats
        # What would be a reminder, the gravest first.
        self.weakenings = weakenings


def find_matches(repo: Repo, index: Index, change: Change) -> Matches:
    """Return the precedents that a change goes back on, and the fixes that it weakens."""
    repeats = Inspection(index, change, repo.config).find_repeats()
    fixed_files = find_fixed_files(repo, index, change)
    if not fixed_files:
        return Matches(repeats, [])
    # Reading tokens is paid for only by a change that edits at a fix's lines.
    from gitevolve.guard.weakening import COMEBACK, find_weakenings

    weakenings = []
    undone = {repeat.precedent.key for repeat in repeats if repeat.precedent.type == UNDOES_FIX}
    for weakening in find_weakenings(repo, change, fixed_files):
        if weakening.kind != COMEBACK:
            weakenings.append(weakening)
        elif weakening.key not in undone:
            undone.add(weakening.key)
            precedent = Precedent(UNDOES_FIX, weakening.key, [])
            repeats.append(Repeat(precedent, weakening.path, weakening.line, 0, exact=False, in_part=True))
    return Matches(repeats, weakenings)
