"""The events about a change: its outcome, its links to other changes, verdicts on it, and whether it was rewound."""

from collections.abc import Sequence, Set
from enum import StrEnum
from typing import NamedTuple, Self

from gitevolve.memory.events.base import (
    COMMIT,
    KEY,
    VERSION,
    Event,
    Indexer,
    Sharing,
    content_id,
    format_time,
    limit_paths,
)
from gitevolve.memory.events.fields import (
    COUNT,
    FLAG,
    NUMBER,
    OBJECT,
    TEXT,
    TEXTS,
    Field,
    Nested,
    OrNull,
    Record,
    lenient,
    nullable,
    optional,
    required,
)
from gitevolve.memory.events.stored_edits import EDITS
from gitevolve.syntax.fingerprints import HashedEdit

PURGED_NOTE = "(purged)"


class Evidence(StrEnum):
    """What shows how a change went. Events hold it as text, since a later release may know more values."""

    UNCOMMITTED = "uncommitted"
    COMMITTED = "committed"
    MERGED = "merged"
    VALIDATED = "validated"
    FIXED = "fixed"
    VALIDATION_FAILED = "validation_failed"
    ROLLED_BACK = "rolled_back"
    REVERTED = "reverted"


class Grade(NamedTuple):
    status: str
    score: float


GRADES: dict[str, Grade] = {
    Evidence.UNCOMMITTED: Grade("success", 0.3),
    Evidence.COMMITTED: Grade("success", 0.4),
    Evidence.MERGED: Grade("success", 0.7),
    Evidence.VALIDATED: Grade("success", 0.85),
    Evidence.FIXED: Grade("success", 0.25),
    Evidence.VALIDATION_FAILED: Grade("failed", 0.2),
    Evidence.ROLLED_BACK: Grade("failed", 0.1),
    Evidence.REVERTED: Grade("failed", 0.1),
}
FAILURES = (Evidence.VALIDATION_FAILED, Evidence.ROLLED_BACK, Evidence.REVERTED)
UNVERIFIED = (Evidence.UNCOMMITTED, Evidence.COMMITTED)


class Relation(StrEnum):
    """How a link's commit stands to its target."""

    FIXES = "fixes"
    REVERTS = "reverts"
    REWRITES = "rewrites"
    DUPLICATE_OF = "duplicate_of"
    RELANDS = "relands"
    SUPERSEDES = "supersedes"
    ACKNOWLEDGES = "acknowledges"
    CITES = "cites"
    # A fix names the target by its id. That puts the two in one chain, and is no verdict.
    MENTIONS = "mentions"


class How(StrEnum):
    """What qualifies a link: how a fix's cause is known, what an acknowledgement does, or why a lesson gives way."""

    CITED = "cited"
    SUSPECTED = "suspected"
    KEEP = "keep"
    RETIRE = "retire"
    # `restore` has set the acknowledgement aside.
    OVERRULED = "overruled"
    # The later fix took out the lines of the lesson's own.
    REPLACED = "replaced"


class Result(Record):
    """The part of an outcome that Evolver reads."""

    status = required(TEXT)
    score = required(NUMBER)
    # The redacted subject.
    note = required(TEXT)


class OutcomeEvent(Event):
    """How one commit, or one piece of uncommitted work, was classified."""

    TYPE = "outcome"

    signals = required(TEXTS)
    result = required(Nested(Result), key="outcome")
    diff_hash = optional(OrNull(TEXT), None)
    kind = required(TEXT)
    significant = required(FLAG)
    evidence = required(TEXT)
    paths = required(TEXTS)
    # Why it is significant, or is not.
    reason = optional(TEXT, "")
    signal_reasons = optional(OBJECT, {})
    file_count = lenient(COUNT, 0, key="files")
    # These two are never stored: the fold sets them on its own copy.
    rewound = lenient(FLAG, False)
    verdict_reason = lenient(TEXT, "")

    @classmethod
    def for_change(
        cls,
        event_id: str,
        when: float | None,
        *,
        commit: str | None,
        note: str,
        signals: list[str],
        diff_hash: str | None,
        evidence: str,
        paths: list[str],
        kind: str,
        significant: bool,
    ) -> Self:
        """Make an outcome. Its first keys are Evolver's, so that Evolver can read an export."""
        status, score = GRADES[evidence]
        return cls(
            {
                "timestamp": format_time(when),
                "gene_id": "ad_hoc",
                "signals": signals,
                "outcome": {"status": status, "score": score, "note": note},
                "diff_hash": diff_hash,
                "v": VERSION,
                "type": cls.TYPE,
                "id": event_id,
                "commit": commit,
                "evidence": evidence,
                "paths": limit_paths(paths),
                "kind": kind,
                "significant": significant,
            }
        )

    @property
    def note(self) -> str:
        return self.result.note

    def with_evidence(self, evidence: str) -> Self:
        """Return a copy with this evidence, and with the status and score that go with it."""
        # On the JSON itself, since every fold of a change comes through here.
        data = self.data.copy()
        data["evidence"] = evidence
        if evidence in GRADES:
            status, score = GRADES[evidence]
            data["outcome"] = data["outcome"] | {"status": status, "score": score}
        return type(self)(data)

    def add_to_index(self, index: Indexer) -> None:
        self.add_change(index, self.commit)

    def add_change(self, index: Indexer, commit: str | None) -> None:
        """Enter this outcome as that of a commit or, with none, of uncommitted work."""
        index.add_change(
            commit or self.id,
            is_commit=bool(commit),
            time=self.time,
            diff_hash=self.diff_hash,
            kind=self.kind,
            significant=self.significant,
            paths=self.paths,
        )

    def sharing(self) -> Sharing:
        return Sharing.WITH_COMMIT if self.commit else Sharing.WHEN_NAMED

    def private_texts(self) -> list[str]:
        return [self.note]

    def text_marks(self) -> set[str]:
        # By the diff and not the commit, so that it still holds after a rebase.
        return {f"note:{content_id(self.diff_hash, self.note)}"}

    def without_purged_text(self, purged: Set[str]) -> Self:
        if self.note == PURGED_NOTE or purged.isdisjoint(self.text_marks()):
            return self
        result = self.result.copy()
        result.note = PURGED_NOTE
        blank = self.copy()
        blank.result = result
        blank.reason = ""
        blank.signal_reasons = {}
        return blank


class LinkEvent(Event):
    """`commit` stands in a relation to `target`."""

    TYPE = "link"

    relation = required(TEXT, key="rel")
    commit: Field[str] = required(COMMIT)
    target = required(KEY)
    how = optional(TEXT, "")
    # The commit's outcome, where it has no event of its own because it only carries the target's change again.
    own_outcome = nullable(Nested(OutcomeEvent), key="reading")
    # Of a revert: the edits of the change that failed.
    failed_edits: Field[Sequence[HashedEdit]] = optional(EDITS, (), key="lines")

    @classmethod
    def between(cls, commit: str, relation: Relation, target: str, when: float) -> Self:
        link = cls.create(content_id("link", relation, commit, target), when)
        link.relation = relation
        link.commit = commit
        link.target = target
        return link

    def add_to_index(self, index: Indexer) -> None:
        if self.own_outcome:
            self.own_outcome.add_change(index, self.commit)
        index.add_failure(self.target, self.failed_edits)

    def sharing(self) -> Sharing:
        return Sharing.WITH_COMMIT

    def has_words(self) -> bool:
        # A plain link holds only ids, and stays: other changes rely on it.
        return self.own_outcome is not None

    def private_texts(self) -> list[str]:
        return self.own_outcome.private_texts() if self.own_outcome else []

    def purge_ids(self) -> set[str]:
        return {self.id, self.own_outcome.id} if self.own_outcome else {self.id}

    def text_marks(self) -> set[str]:
        return self.own_outcome.text_marks() if self.own_outcome else set()

    def without_purged_text(self, purged: Set[str]) -> Self:
        outcome = self.own_outcome
        if outcome is None:
            return self
        blank = outcome.without_purged_text(purged)
        if blank is outcome:
            return self
        link = self.copy()
        link.own_outcome = blank
        return link


class VerdictEvent(Event):
    """A validation or a rollback judged the change `target`."""

    TYPE = "verdict"

    target = required(KEY)
    revision = required(COUNT)
    evidence = required(TEXT)
    reason = required(TEXT)
    failed_edits: Field[Sequence[HashedEdit]] = optional(EDITS, (), key="lines")

    def add_to_index(self, index: Indexer) -> None:
        index.add_failure(self.target, self.failed_edits)

    def sharing(self) -> Sharing:
        return Sharing.WITH_COMMIT if self.commit else Sharing.WHEN_NAMED


class RewoundEvent(Event):
    """No local branch or tag reaches `commit` any more, or one does again."""

    TYPE = "rewound"

    commit: Field[str] = required(COMMIT)
    rewound = required(FLAG)
    revision = required(COUNT)

    def sharing(self) -> Sharing:
        # It tells of this clone's branches alone.
        return Sharing.NEVER

    def has_words(self) -> bool:
        return False
