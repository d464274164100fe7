"""Memory follows the branch: which of the journal's commits lie below one point in history."""

from collections.abc import Iterable

from gitevolve.git.commits import find_commits, reachable
from gitevolve.git.repo import GitError, Repo
from gitevolve.memory.events.change_events import LinkEvent, Relation
from gitevolve.memory.index.database import Index
from gitevolve.memory.outcomes import carriers_of, links_to


class BranchHistory:
    """The commits that one revision reaches. With no revision, or on an unborn branch, there are none."""

    def __init__(self, repo: Repo, index: Index, tip: str | None = "HEAD", known: Iterable[str] = ()) -> None:
        """Git is not asked about the commits in `known`, which `tip` must reach."""
        self.repo = repo
        self.index = index
        self._tip = tip
        self._reached = dict.fromkeys(known, True)

    def find_carrier(self, key: str) -> str | None:
        """Return the commit here that carries a change: itself, or its rebased, picked or squashed copy."""
        for carrier in carriers_of(self.index, key):
            if self._reaches(carrier):
                return carrier
        return None

    def keep_links(self, links: Iterable[LinkEvent]) -> list[LinkEvent]:
        """Return the links that were made by a change in this history."""
        return [link for link in links if self.find_carrier(link.commit)]

    def keep_unreverted(self, links: Iterable[LinkEvent]) -> list[LinkEvent]:
        """Return the links made by a change that is in this history and has not been taken back in it."""
        return [link for link in self.keep_links(links) if not self.find_reverts(link.commit)]

    def find_reverts(self, key: str) -> list[LinkEvent]:
        """Return the reverts of a change that are in force here: a revert that was itself reverted is not."""
        reverts = self._find_all_reverts(key)
        return [link for link in reverts if not self._find_all_reverts(link.commit)]

    def look_up(self, shas: list[str]) -> None:
        """Ask git about many commits at once, which spares a process for each that is in this history."""
        if self._tip:
            for sha in reachable(self.repo, shas, [self._tip]):
                self._reached[sha] = True

    def list_reached(self) -> set[str]:
        """Return the commits that have been found in this history so far."""
        return {sha for sha, is_reached in self._reached.items() if is_reached}

    def _find_all_reverts(self, key: str) -> list[LinkEvent]:
        return self.keep_links(links_to(self.index, key, Relation.REVERTS))

    def _reaches(self, sha: str) -> bool:
        if sha not in self._reached:
            self._reached[sha] = self._ask_git(sha)
        return self._reached[sha]

    def _ask_git(self, sha: str) -> bool:
        """Raise if git fails for any reason but a missing commit: "cannot tell" must not pass for "no"."""
        if not self._tip:
            return False
        question = ("merge-base", "--is-ancestor", sha, self._tip)
        done = self.repo.run(*question, check=False)
        if done.returncode in (0, 1):
            return done.returncode == 0
        names = {sha, self._tip}
        if find_commits(self.repo, names).keys() == names:
            raise GitError(question, done.stderr)
        return False
