"""Which of the main line's fixes a branch needs, and why."""

import re
import time
from enum import StrEnum
from typing import NamedTuple

from gitevolve.core.text import DAY_SECONDS
from gitevolve.git.commits import Commit
from gitevolve.guard.backports.branch_code import BranchCode, Footing
from gitevolve.guard.backports.fork import Fork
from gitevolve.guard.backports.patches import Patch

# The share of the code that a fix changes that must be on the branch, or be one commit's for that to be its cause.
ON_BRANCH = 0.5
TRACED = 0.5
# Maintainers who picked this many later fixes have seen this one. With fewer picks in all, no guess is held back.
MANY_PICKS = 10
# A newer pick shows no such thing: whoever made it may have left the fixes that conflict for later.
SETTLED_SECONDS = 14 * DAY_SECONDS
# What only an analyser has found, no user has met, and maintainers seldom pick.
ANALYSER = r"(?i)\b(?:coverity|codeql|cppcheck|clang-tidy|scan-build|static analy[sz])"


class Doubt(StrEnum):
    """Why a fix is held back from the list."""

    PASSED_OVER = "passed over"
    DOUBTFUL = "doubtful"
    REVERTED = "reverted on the branch"


class Backport(NamedTuple):
    """A fix that the branch lacks."""

    commit: Commit
    why: str
    # The commit that it repairs or reverts, if that is known.
    cause: str | None = None
    # Whether that is a commit that the branch picked.
    is_follow_up: bool = False
    held_back: Doubt | None = None
    # The files in which picking it conflicts.
    conflicts: tuple[str, ...] = ()


def find_needs(fork: Fork, code: BranchCode) -> list[Backport]:
    """Return the fixes that the branch needs or may need, in the order in which they landed."""
    needs = _Needs(fork, code)
    for patch in fork.patches:
        needs.consider(patch)
    return list(needs.found.values())


class _Needs:
    """Give it each commit of the main line in turn, with `consider`."""

    def __init__(self, fork: Fork, code: BranchCode) -> None:
        self.found: dict[str, Backport] = {}
        self._fork = fork
        self._code = code
        picked_fixes = [patch.sha for patch in fork.patches if patch.is_fix and patch.sha in fork.copies]
        # Each pick counts once, however many fixes were squashed into it.
        picks = {fork.copies[sha][0] for sha in picked_fixes}
        settled_before = time.time() - SETTLED_SECONDS
        # The settled picks of fixes that landed after the commit in hand.
        self._picks_to_come = {pick for pick in picks if fork.times[pick] < settled_before}
        # Whether maintainers choose fixes for this branch.
        self._is_tended = len(self._picks_to_come) >= MANY_PICKS

    def consider(self, patch: Patch) -> None:
        """Judge the main line's next commit."""
        self._code.follow_renames(patch)
        if patch.sha in self._fork.copies:
            self._picks_to_come.discard(self._fork.copies[patch.sha][0])
        if self._fork.has_picked(patch.sha):
            self._code.take(patch)
            return
        backport = self._judge(patch)
        if backport:
            self.found[patch.sha] = backport
            self._code.take(patch)
        else:
            self._code.pass_over(patch)

    def _judge(self, patch: Patch) -> Backport | None:
        """Return a commit's backport, perhaps held back, or None if the branch has no need of it."""
        fork = self._fork
        if patch.sha in fork.undone_on_main:
            return None
        if patch.sha in fork.revert_targets:
            backport = self._judge_by_causes(patch, fork.revert_targets[patch.sha], "reverts")
        elif fork.cited[patch.sha]:
            backport = self._judge_by_causes(patch, fork.cited[patch.sha], "fixes") or self._doubt_citation(patch)
        else:
            backport = self._judge_by_code(patch)
        if not backport:
            return None
        # A commit that has a copy gets this far only if the branch took the copy back.
        if patch.sha in fork.copies:
            return backport._replace(held_back=Doubt.REVERTED)
        if len(self._picks_to_come) >= MANY_PICKS and not backport.is_follow_up:
            return backport._replace(held_back=Doubt.PASSED_OVER)
        return backport

    def _judge_by_causes(self, patch: Patch, named: list[str], verb: str) -> Backport | None:
        """Return the backport of a commit that names what it repairs, if the branch has that or is to pick it."""
        causes = []
        for sha in named:
            causes.append(sha)
            causes += self._fork.members.get(sha, [])

        # The strongest reason wins, whichever cause it comes from.
        for cause in causes:
            if self._fork.has_picked(cause):
                why = f"{verb} {cause[:10]}, which the branch picked as {self._name_copy(cause)}"
                return Backport(patch.commit, why, cause, is_follow_up=True)
        for cause in causes:
            if self._fork.has_inherited(cause):
                why = f"{verb} {cause[:10]}, which is on the branch"
                return Backport(patch.commit, why, cause)
        for cause in causes:
            if cause in self.found:
                why = f"{verb} {cause[:10]}, a fix that the branch also lacks"
                return Backport(patch.commit, why, cause, held_back=self.found[cause].held_back)
        return None

    def _doubt_citation(self, patch: Patch) -> Backport | None:
        """Hold back a fix whose cause the branch lacks, if it changes the branch's code all the same."""
        footing = self._code.measure_footing(patch)
        if not patch.is_fix or footing.share < ON_BRANCH:
            return None
        cause = self._fork.cited[patch.sha][0]
        why = f"the branch has the code that it changes in {footing.path}, but not its cause {cause[:10]}"
        return Backport(patch.commit, why, cause, held_back=Doubt.DOUBTFUL)

    def _judge_by_code(self, patch: Patch) -> Backport | None:
        """Return the backport of a fix that names no cause, if the branch has the lines that it repairs."""
        if not patch.is_fix:
            return None
        footing = self._code.measure_footing(patch)
        if not footing.share:
            return None
        if footing.share < ON_BRANCH:
            why = f"the branch has only a part of the code that it repairs, in {footing.path}"
            return Backport(patch.commit, why, held_back=Doubt.DOUBTFUL)
        backport = self._trace_cause(patch, footing)
        shows_harm = patch.states_fault and not re.search(ANALYSER, patch.commit.message)
        if self._is_tended and not shows_harm and not backport.is_follow_up:
            return backport._replace(held_back=Doubt.DOUBTFUL)
        return backport

    def _trace_cause(self, patch: Patch, footing: Footing) -> Backport:
        """Return a fix's backport. Its cause is the picked or listed commit, if any, that wrote most of its lines."""
        for writer, share in footing.writers.items():
            if share < TRACED:
                break
            lines = f"repairs lines that {writer[:10]} wrote in {footing.path}"
            if not self._fork.has_picked(writer):
                why = f"{lines}, a fix that the branch also lacks"
                return Backport(patch.commit, why, writer, held_back=self.found[writer].held_back)
            why = f"{lines}, which the branch picked as {self._name_copy(writer)}"
            return Backport(patch.commit, why, writer, is_follow_up=True)
        return Backport(patch.commit, f"the branch has the code that it repairs, in {footing.path}")

    def _name_copy(self, sha: str) -> str:
        """Return the short id of the branch's first copy of a commit."""
        first_copy = self._fork.copies[sha][0]
        return first_copy[:10]
