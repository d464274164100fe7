"""How a change stands to earlier ones: what it fixes, reverts, repeats or duplicates."""

from collections.abc import Iterable
from typing import NamedTuple

from gitevolve.classify.citations import cited_causes, fixup_subject, reverted_commits
from gitevolve.classify.diffhash import diff_hash
from gitevolve.git.ancestry import Ancestry
from gitevolve.git.commits import Commit, find_commits
from gitevolve.git.messages import parse_message
from gitevolve.git.repo import Repo
from gitevolve.git.subjects import remove_prefixes
from gitevolve.learn.causes import Suspects, suspects
from gitevolve.learn.study import Study
from gitevolve.memory.events.legacy import COMMIT
from gitevolve.memory.index.database import Index
from gitevolve.memory.outcomes import Outcome, outcome_of

SUBJECT_SEARCH_DEPTH = 300
# Equal changes that are looked at, newest first; a version bump or a toggled flag has many.
MAX_EQUALS = 20


class Relations(NamedTuple):
    cited: list[str]
    suspected: list[str]
    # Whether the first suspect stands out enough to be recorded.
    is_likely: bool
    reverted: list[str]
    fixed_before: str | None


class History:
    """The questions that need more than one commit."""

    def __init__(self, repo: Repo, index: Index, ancestry: Ancestry, commits: Iterable[Commit]) -> None:
        self.repo, self.index, self.ancestry = repo, index, ancestry
        cited = (name for c in commits for name in (*cited_causes(c.message), *reverted_commits(c.message)))
        self._named = find_commits(repo, cited)

    def relate(self, one: Study) -> tuple[Study, Relations]:
        """The study, with what history adds to its signals."""
        message = one.commit.message
        cited = self._resolved(one, cited_causes(message)) + self._by_subject(one, fixup_subject(message))
        guessed = suspects(self.index, self.ancestry, one) if one.is_repair else Suspects([], False, None)
        if guessed.fixed_before:
            one = one.with_signal("recurring_error", f"these lines were fixed before, in {guessed.fixed_before[:10]}")
        reverted = self._reverted(one) if one.found.kind == "revert" else []
        suspected = [sha for sha in guessed.causes if sha not in cited]
        return one, Relations(list(dict.fromkeys(cited)), suspected, guessed.is_likely, reverted, guessed.fixed_before)

    def equals(self, change_hash: str | None) -> list[Outcome]:
        """Known changes with this diff hash, newest first."""
        if not change_hash:
            return []
        query = f"SELECT key FROM changes WHERE diff_hash = ? ORDER BY n DESC LIMIT {MAX_EQUALS}"
        found = filter(None, (outcome_of(self.index, key) for key in self.index.column(query, change_hash)))
        return list({outcome.key: outcome for outcome in found}.values())

    def twin(self, one: Study, equals: list[Outcome]) -> Outcome | None:
        """The outcome that this commit merely carries again. On its own line of history it is another change."""
        sha, oldest_first = one.commit.sha, equals[::-1]
        for outcome in sorted(oldest_first, key=lambda outcome: outcome.note != one.commit.subject):
            keys = [key for key in outcome.events if COMMIT.fullmatch(key)]
            in_line = any(self.ancestry.precedes(key, sha) or self.ancestry.precedes(sha, key) for key in keys)
            made_again = outcome.failed and outcome.line["evidence"] != "reverted"
            if not in_line and not made_again:
                return outcome
        return None

    def as_ancestor(self, outcome: Outcome, one: Study) -> str | None:
        """The commit that carries `outcome` in the history of `one`."""
        parents = one.commit.parents[:1]
        keys = [key for key in outcome.events if COMMIT.fullmatch(key)]
        return next((key for key in keys for parent in parents if self.ancestry.precedes(key, parent)), None)

    def _resolved(self, one: Study, names: list[str]) -> list[str]:
        """A message keeps citing the id that a commit had before both were rebased."""
        shas = []
        for name in names:
            known = [key for key in self.index.starting_with(name) if COMMIT.fullmatch(key)]
            if sha := self._named.get(name) or (known[0] if len(known) == 1 else None):
                outcome = outcome_of(self.index, sha) if known else None
                moved = outcome and len(outcome.events) > 1 and self.as_ancestor(outcome, one)
                shas.append(moved or sha)
        return [sha for sha in shas if sha != one.commit.sha]

    def _reverted(self, one: Study) -> list[str]:
        if cited := self._resolved(one, reverted_commits(one.commit.message)):
            return cited
        undone = (self.as_ancestor(outcome, one) for outcome in self.equals(diff_hash(one.change, inverse=True)))
        quoted = parse_message(one.commit.message).subject.partition('"')[2].rpartition('"')[0]
        return [sha] if (sha := next(filter(None, undone), None)) else self._by_subject(one, quoted)

    def _by_subject(self, one: Study, subject: str | None) -> list[str]:
        if not subject or not one.commit.parents:
            return []
        options = (f"-n{SUBJECT_SEARCH_DEPTH}", "--no-commit-header", "--format=%H %s")
        listed = self.repo.text("rev-list", *options, one.commit.parents[0], "--").split("\n")
        entries = [line.split(" ", 1) for line in listed if " " in line]
        for sha, text in entries:
            if text == subject or (len(subject) >= 7 and sha.startswith(subject)):
                return [sha]
        # A host may have put its prefix on the commit, and not on the title that the revert quotes.
        bare_subject = remove_prefixes(subject)
        for sha, text in entries:
            if text.endswith(bare_subject) and remove_prefixes(text) == bare_subject:
                return [sha]
        return []
