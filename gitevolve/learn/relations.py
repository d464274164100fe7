"""How a change stands to earlier ones: what it fixes, reverts, repeats or duplicates."""

from collections.abc import Iterable
from typing import NamedTuple

from gitevolve.classify.citations import find_fixup_subject
from gitevolve.classify.diffhash import diff_hash
from gitevolve.git.ancestry import Ancestry
from gitevolve.git.commits import Commit, find_commits
from gitevolve.git.repo import Repo
from gitevolve.git.subjects import remove_prefixes
from gitevolve.learn.analysed import AnalysedCommit
from gitevolve.learn.causes import Suspects, find_suspects
from gitevolve.learn.mentions import NamedIds
from gitevolve.memory.events.base import is_commit_id
from gitevolve.memory.events.change_events import Evidence
from gitevolve.memory.index.changes import list_with_diff_hash
from gitevolve.memory.index.database import Index
from gitevolve.memory.outcomes import Outcome, outcome_of

SUBJECT_SEARCH_DEPTH = 300
# A shorter text is not taken for a commit's id.
MIN_ID_LENGTH = 7
# Equal changes that are looked at, newest first; a version bump or a toggled flag has many.
MAX_EQUALS = 20


class Relations(NamedTuple):
    # The causes that the message names.
    cited: list[str]
    # Other causes, likeliest first.
    suspected: list[str]
    # Whether the first suspect stands out enough to be recorded.
    is_likely: bool
    reverted: list[str]
    # An earlier fix of the same lines.
    fixed_before: str | None
    # The other earlier commits that a fix names.
    mentioned: list[str]


class History:
    """The questions that need more than one commit."""

    def __init__(self, repo: Repo, index: Index, ancestry: Ancestry, named: Iterable[NamedIds]) -> None:
        """Prepare for questions about some commits, by asking git once for all the ids that their messages name."""
        self._repo = repo
        self._index = index
        self._ancestry = ancestry
        names = []
        for ids in named:
            names += ids.causes + ids.reverted + ids.mentioned
        self._named_commits = find_commits(repo, names)

    def relate(self, analysed: AnalysedCommit) -> tuple[AnalysedCommit, Relations]:
        """Return the commit with any signal that history adds, and its relations."""
        commit = analysed.commit
        cited = self._resolve_names(commit, analysed.named_ids.causes)
        cited += self._find_by_subject(commit, find_fixup_subject(commit.message))

        suspects = Suspects(causes=[], is_likely=False, fixed_before=None)
        if analysed.is_repair:
            suspects = find_suspects(self._index, self._ancestry, analysed)
        if suspects.fixed_before:
            reason = f"these lines were fixed before, in {suspects.fixed_before[:10]}"
            analysed = analysed.with_signal("recurring_error", reason)

        reverted = []
        if analysed.classification.kind == "revert":
            reverted = self._find_reverted(analysed)

        mentioned = []
        if analysed.classification.kind == "fix":
            mentioned = self.find_mentioned(commit, analysed.named_ids)

        relations = Relations(
            cited=list(dict.fromkeys(cited)),
            suspected=[sha for sha in suspects.causes if sha not in cited],
            is_likely=suspects.is_likely,
            reverted=reverted,
            fixed_before=suspects.fixed_before,
            mentioned=mentioned,
        )
        return analysed, relations

    def find_mentioned(self, commit: Commit, ids: NamedIds) -> list[str]:
        """Return the ancestors that a commit's message names by their ids, other than as its causes."""
        named = self._resolve_names(commit, ids.mentioned)
        # A backport names its original, which is not in its history.
        return [sha for sha in dict.fromkeys(named) if self._ancestry.precedes(sha, commit.sha)]

    def find_equals(self, change_hash: str | None) -> list[Outcome]:
        """Return the known changes with this diff hash, newest first."""
        if not change_hash:
            return []
        equals = {}
        for row in list_with_diff_hash(self._index, change_hash, MAX_EQUALS):
            outcome = outcome_of(self._index, row.key)
            if outcome:
                equals[outcome.key] = outcome
        return list(equals.values())

    def find_twin(self, commit: Commit, equals: list[Outcome]) -> Outcome | None:
        """Return the equal change that this commit merely carries again, as after a rebase or a cherry-pick."""
        # Those with the same subject first, and then the oldest.
        ordered = equals[::-1]
        ordered.sort(key=lambda outcome: outcome.note != commit.subject)
        for outcome in ordered:
            # On its own line of history, an equal diff is another change.
            if self._is_in_line(outcome, commit):
                continue
            is_second_attempt = outcome.failed and outcome.line.evidence != Evidence.REVERTED
            if not is_second_attempt:
                return outcome
        return None

    def _is_in_line(self, outcome: Outcome, commit: Commit) -> bool:
        """Return whether a commit that carries a change is an ancestor or a descendant of `commit`."""
        for carrier in filter(is_commit_id, outcome.events):
            if self._ancestry.precedes(carrier, commit.sha) or self._ancestry.precedes(commit.sha, carrier):
                return True
        return False

    def _find_carrier(self, outcome: Outcome, commit: Commit) -> str | None:
        """Return the commit that carries a change in the history of `commit`."""
        if not commit.parents:
            return None
        for carrier in filter(is_commit_id, outcome.events):
            if self._ancestry.precedes(carrier, commit.parents[0]):
                return carrier
        return None

    def _resolve_names(self, commit: Commit, names: list[str]) -> list[str]:
        """Return the other commits that abbreviated ids in a commit's message stand for."""
        shas = []
        for name in names:
            sha = self._resolve_name(commit, name)
            if sha and sha != commit.sha:
                shas.append(sha)
        return shas

    def _resolve_name(self, commit: Commit, name: str) -> str | None:
        learned = [key for key in self._index.starting_with(name) if is_commit_id(key)]
        sha = self._named_commits.get(name)
        if not sha and len(learned) == 1:
            sha = learned[0]
        if not sha or not learned:
            return sha
        # A message keeps citing the id that a commit had before both were rebased.
        outcome = outcome_of(self._index, sha)
        if outcome and len(outcome.events) > 1:
            return self._find_carrier(outcome, commit) or sha
        return sha

    def _find_reverted(self, revert: AnalysedCommit) -> list[str]:
        """Return what a revert takes back: by the ids that it names, its diff, or the subject that it quotes."""
        commit = revert.commit
        named = self._resolve_names(commit, revert.named_ids.reverted)
        if named:
            return named

        for outcome in self.find_equals(diff_hash(revert.change, inverse=True)):
            carrier = self._find_carrier(outcome, commit)
            if carrier:
                return [carrier]

        _, _, after_quote = revert.parsed.subject.partition('"')
        quoted, _, _ = after_quote.rpartition('"')
        return self._find_by_subject(commit, quoted)

    def _find_by_subject(self, commit: Commit, subject: str | None) -> list[str]:
        """Return the nearest ancestor that has this subject or id, or an empty list."""
        if not subject or not commit.parents:
            return []
        subjects = _read_subjects(self._repo, commit.parents[0])
        may_be_id = len(subject) >= MIN_ID_LENGTH
        for sha, text in subjects.items():
            if text == subject or (may_be_id and sha.startswith(subject)):
                return [sha]
        # A host may have put its prefix on the commit, and not on the title that the revert quotes.
        bare_subject = remove_prefixes(subject)
        for sha, text in subjects.items():
            if text.endswith(bare_subject) and remove_prefixes(text) == bare_subject:
                return [sha]
        return []


def _read_subjects(repo: Repo, tip: str) -> dict[str, str]:
    """Return the subjects of the latest commits, by id, newest first."""
    listing = repo.text("rev-list", f"-n{SUBJECT_SEARCH_DEPTH}", "--no-commit-header", "--format=%H %s", tip, "--")
    subjects = {}
    for line in listing.split("\n"):
        sha, space, subject = line.partition(" ")
        if space:
            subjects[sha] = subject
    return subjects
