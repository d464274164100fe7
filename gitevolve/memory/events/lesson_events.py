"""The events about what was learned: a lesson, a tombstone, a proposal and the decision on it."""

from collections.abc import Set
from enum import StrEnum
from typing import Self

from gitevolve.memory.events.base import KEY, Event, Indexer, Sharing, content_id
from gitevolve.memory.events.fields import COUNT, FLAG, NUMBER, OBJECT, TEXT, TEXTS, lenient, optional, required

SEARCHED_PATHS = 20
# The weight of a lesson with no record of past uses.
NEUTRAL_WEIGHT = 0.5
# Raise this, and the index's version, when distilling has got so much better that stored lessons should be reworded.
EDITION = 1


class Origin(StrEnum):
    """Where a lesson came from."""

    FIX = "fix"
    REVERT = "revert"
    ROLLBACK = "rollback"
    REMEMBER = "remember"
    PROPOSAL = "proposal"
    COMMAND = "command"
    CONVERSATION = "conversation"
    IMPORT = "import"


class Wording(StrEnum):
    """Who chose a lesson's words."""

    PLAIN = "plain"
    MODEL = "model"


TEAM_ORIGINS = (Origin.REMEMBER, Origin.PROPOSAL)
PRIVATE_ORIGINS = (Origin.COMMAND, Origin.CONVERSATION, Origin.IMPORT)


class LessonEvent(Event):
    """One revision of a lesson. Its `target`, if it has one, is the change that was rolled back."""

    TYPE = "lesson"

    revision = required(COUNT)
    origin = required(TEXT)
    title = required(TEXT)
    symptom = required(TEXT)
    cause = required(TEXT)
    remedy = required(TEXT)
    # The author's sentences that have no sure label.
    details = lenient(TEXT, "")
    # Files, or patterns in a lesson that comes from no change.
    paths = required(TEXTS)
    symbols = required(TEXTS)
    tests = required(TEXTS)
    quote = required(TEXTS)
    # Literal texts that the guard warns of, and what to use in their place.
    avoid = required(TEXTS)
    instead = lenient(TEXT, "")
    wording = required(TEXT)
    # The EDITION that distilled it, and the id of the pull request's description that it drew on.
    edition = lenient(COUNT, 0)
    description = lenient(KEY, "")
    # The titles or remedies that it replaces.
    earlier = optional(TEXTS, [])
    # It is in force again after the tombstones of a lower revision than this.
    restored = optional(COUNT, 0)
    # The commits whose acknowledgement, revert or replacement of it a `restore` has set aside.
    overrules = optional(TEXTS, [])
    # The id of the proposal that it came from.
    proposal = lenient(KEY, "")
    # Of an imported lesson: the share of its past uses that went well, and a hash of its source.
    weight = optional(NUMBER, NEUTRAL_WEIGHT)
    source_hash = lenient(TEXT, "")

    @classmethod
    def titled(cls, lesson_id: str, origin: str, title: str, when: float | None = None) -> Self:
        """Make a first revision that has only a title. Pass any paths that you set through `limit_paths`."""
        lesson = cls.create(lesson_id, when)
        lesson.commit = None
        lesson.revision = 0
        lesson.origin = origin
        lesson.title = title
        lesson.symptom = ""
        lesson.cause = ""
        lesson.remedy = ""
        lesson.paths = []
        lesson.symbols = []
        lesson.tests = []
        lesson.quote = []
        lesson.avoid = []
        lesson.wording = Wording.PLAIN
        return lesson

    @property
    def change_key(self) -> str:
        """The key of the change that it was drawn from; empty if there is none."""
        return self.commit or self.target

    def add_to_index(self, index: Indexer) -> None:
        index.add_words(
            self.change_key or self.id,
            title=self.title,
            body=f"{self.symptom} {self.cause} {self.remedy} {self.details}",
            paths=self.paths[:SEARCHED_PATHS],
            code=[*self.symbols, *self.avoid, *self.quote],
        )
        if self.paths and not self.change_key:
            index.add_scope(self.id, self.paths)
        if self.avoid:
            index.add_avoided(self.id, self.avoid, self.paths)
        is_freshly_distilled = self.edition >= EDITION and self.revision == 0 and self.wording == Wording.PLAIN
        if self.commit and not is_freshly_distilled:
            index.queue_rewording(self.commit)

    def sharing(self) -> Sharing:
        if self.commit:
            return Sharing.WHEN_NAMED if self.origin in PRIVATE_ORIGINS else Sharing.WITH_COMMIT
        return Sharing.WITH_TEAM if self.origin in TEAM_ORIGINS else Sharing.ONCE_NAMED

    def may_quote(self) -> bool:
        return self.origin == Origin.PROPOSAL

    def private_texts(self) -> list[str]:
        return [self.title, self.remedy, self.details]

    def text_marks(self) -> set[str]:
        return {_mark_title(self.title)}

    def quoted_marks(self) -> set[str]:
        return {_mark_title(title) for title in (self.title, *self.earlier)}

    def without_purged_text(self, purged: Set[str]) -> Self:
        kept = [title for title in self.earlier if _mark_title(title) not in purged]
        if kept == self.earlier:
            return self
        lesson = self.copy()
        lesson.earlier = kept
        return lesson


class TombstoneEvent(Event):
    """The lesson `target` is forgotten or, in a purge, the text that `target` stands for is erased."""

    TYPE = "tombstone"

    target = required(KEY)
    purge = optional(FLAG, False)

    @classmethod
    def for_purge(cls, target: str) -> Self:
        tombstone = cls.create(content_id("purge", target))
        tombstone.target = target
        tombstone.purge = True
        return tombstone

    @classmethod
    def for_lesson(cls, lesson: LessonEvent) -> Self:
        """Make the tombstone that forgets a lesson, until it is next restored."""
        tombstone = cls.create(content_id("forget", lesson.id, lesson.restored))
        tombstone.target = lesson.id
        tombstone.revision = lesson.restored
        return tombstone

    def sharing(self) -> Sharing:
        # A purge's target would tell of something that the remote may never have had.
        return Sharing.WHEN_NEEDED if self.purge else Sharing.WITH_TARGET

    def has_words(self) -> bool:
        return False


class ProposalEvent(Event):
    """A skill, route, guard rule or asset that awaits review."""

    TYPE = "proposal"

    revision = required(COUNT)
    kind = required(TEXT)
    title = required(TEXT)
    # The file that accepting it writes, or the scope of a guard rule.
    path = required(TEXT)
    draft = required(TEXT)
    evidence = required(OBJECT)
    # Its evidence is gone. New evidence brings it back.
    withdrawn = lenient(FLAG, False)

    def sharing(self) -> Sharing:
        # It quotes what its user asked, and one that arrived would name a file to write.
        return Sharing.NEVER

    def has_words(self) -> bool:
        # A purge drops the lines that quote it one by one, which leaves the id free to be used again.
        return False

    def may_quote(self) -> bool:
        return True


class DecisionEvent(Event):
    """The status of the proposal `target`."""

    TYPE = "decision"

    target = required(KEY)
    revision = required(COUNT)
    status = required(TEXT)
    note = lenient(TEXT, "")

    def sharing(self) -> Sharing:
        return Sharing.WITH_TEAM

    def has_words(self) -> bool:
        # A purge drops the lines that quote it one by one, which leaves the id free to be used again.
        return False

    def may_quote(self) -> bool:
        return True


def _mark_title(title: str) -> str:
    """Return the purge target that takes a title out of the later lessons that list it."""
    return f"title:{content_id(title)}"
