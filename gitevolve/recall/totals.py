"""How much memory holds. Every command that tells takes its numbers, and its words, from here."""

from typing import NamedTuple

from gitevolve.core.text import counted
from gitevolve.git.repo import Repo
from gitevolve.memory.index.database import Index
from gitevolve.memory.tallies import count_outcomes
from gitevolve.recall.current_lessons import find_current_lessons


class Totals(NamedTuple):
    # Those that `log` lists.
    changes: int
    significant: int
    # Those that `lessons` lists on this branch.
    lessons: int

    def describe(self) -> str:
        return f"{counted(self.changes, 'change')}, {self.significant:,} significant; {counted(self.lessons, 'lesson')}"


def count_totals(repo: Repo, index: Index) -> Totals:
    counts = count_outcomes(index)
    return Totals(counts.changes, counts.significant, len(find_current_lessons(repo, index)))
