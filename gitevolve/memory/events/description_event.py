"""The event that keeps a merged pull request's description with the commit that it explains."""

from collections.abc import Sequence
from typing import Self

from gitevolve.memory.events.base import COMMIT, Event, Indexer, Sharing, content_id, pick_latest
from gitevolve.memory.events.fields import COUNT, TEXT, Field, required


class DescriptionEvent(Event):
    """What a pull request said of `commit`. One that was edited is another event, of a higher revision."""

    TYPE = "description"

    commit: Field[str] = required(COMMIT)
    revision = required(COUNT)
    number = required(COUNT)
    title = required(TEXT)
    # Markdown, without its template.
    body = required(TEXT)

    @classmethod
    def for_request(cls, commit: str, when: int, number: int, title: str, body: str) -> Self:
        """Make a first revision. The same words give the same line in every clone."""
        description = cls.create(content_id("description", commit, number, title, body), when)
        description.commit = commit
        description.revision = 0
        description.number = number
        description.title = title
        description.body = body
        return description

    def add_to_index(self, index: Indexer) -> None:
        index.add_words(self.commit, title=self.title, body=self.body, paths=[], code=[])
        index.queue_rewording(self.commit)

    def sharing(self) -> Sharing:
        # Whoever can read a merged commit on its host can read its pull request.
        return Sharing.WITH_COMMIT

    def private_texts(self) -> list[str]:
        return [self.title, self.body]

    def purge_ids(self) -> set[str]:
        # Its commit's outcome too: a clone that does not know this type purges a commit without naming this event.
        return {self.id, content_id("outcome", self.commit)}


def pick_description(descriptions: Sequence[DescriptionEvent]) -> DescriptionEvent | None:
    """Return the latest of a change's descriptions, if it has any."""
    return pick_latest(descriptions) if descriptions else None
