"""Where an import's records enter memory, once each, and where what became of them is counted."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from gitevolve.core.errors import EvolveError
from gitevolve.exchange.imported_events import LessonFields, make_lesson
from gitevolve.exchange.projects import Project, is_absolute
from gitevolve.exchange.records import ForeignRecord, ImportProblem
from gitevolve.git.repo import GitError
from gitevolve.memory.events.base import Event, content_id, next_revision, of_type, pick_latest
from gitevolve.memory.events.codec import encode_event
from gitevolve.memory.events.fields import Json
from gitevolve.memory.events.lesson_events import LessonEvent
from gitevolve.memory.index.journal_rows import is_purged
from gitevolve.memory.lessons import revisions_of
from gitevolve.memory.store import Memory

OTHER_PROJECT = "of other projects"
PURGED = "purged from this memory"
# A folder no longer than `C:\` is a root, and says nothing of a project.
ROOT_LENGTH = 3


class Skipped(Exception):
    """A sound record that is left out on purpose. Its text is the reason, and follows a count."""


class Intake:
    """One import in progress. In a dry run everything is checked and counted, and nothing is written."""

    def __init__(self, memory: Memory, project: Project, dry_run: bool) -> None:
        self.memory = memory
        self.project = project
        self.dry_run = dry_run
        # By noun, such as "lesson".
        self.imported: Counter[str] = Counter()
        self.known = 0
        # By reason.
        self.skipped: Counter[str] = Counter()
        self.problems: list[ImportProblem] = []
        # What this import has added, by id, since a dry run leaves it out of the index.
        self.added: dict[str, list[Event]] = {}
        # What else the user should hear, such as a change made to a rule on its way in.
        self.notes: list[str] = []
        self._met_here: set[str] = set()
        self._met_elsewhere: set[str] = set()

    def as_json(self) -> Json:
        return {
            "dry_run": self.dry_run,
            "imported": self.imported,
            "known": self.known,
            "skipped": self.skipped,
            "notes": self.notes,
            "problems": [problem._asdict() for problem in sorted(self.problems)],
        }

    @contextmanager
    def handling(self, record: ForeignRecord) -> Iterator[None]:
        """Note a record that is skipped or faulty, and go on: what is wrong with one costs only that one."""
        try:
            yield
        except Skipped as reason:
            self.skipped[str(reason)] += 1
        except GitError:
            raise
        except EvolveError as error:
            self.problems.append(ImportProblem(record.file, record.line, error.cause))

    def place_in_project(self, record: ForeignRecord, *tags: str, known_as: str = "") -> ForeignRecord:
        """Return a record that knows its project's folders, or skip it if its tags name another project.

        `known_as` is how other records refer to it.
        """
        if not self.project.owns(*tags):
            self._met_elsewhere.add(known_as)
            raise Skipped(OTHER_PROJECT)
        self._met_here.add(known_as)
        folders = list(self.project.folders)
        for tag in tags:
            if is_absolute(tag) and len(tag) > ROOT_LENGTH:
                folders.append(tag.rstrip("/\\"))
        return record._replace(folders=folders)

    def is_elsewhere(self, known_as: str) -> bool:
        """Return whether this import has met a record, and only in other projects."""
        if not known_as or known_as in self._met_here:
            return False
        return known_as in self._met_elsewhere

    def admit(self, noun: str, is_new: bool) -> bool:
        """Count something as imported or as known, and return whether the caller is to write it."""
        if not is_new:
            self.known += 1
            return False
        self.imported[noun] += 1
        return not self.dry_run

    def find_versions(self, event_id: str) -> list[Event]:
        """Return the versions of an event that memory has or, in a dry run, would have. A purged id is skipped."""
        if is_purged(self.memory.index, event_id):
            raise Skipped(PURGED)
        versions = self.memory.index.with_id(event_id)
        if self.dry_run:
            return versions + self.added.get(event_id, [])
        return versions

    def has_lesson(self, lesson_id: str) -> bool:
        return lesson_id in self.added or bool(revisions_of(self.memory.index, lesson_id))

    def add_lesson(
        self, lesson_id: str, when: int | None, fields: LessonFields, tally: LessonFields | None = None
    ) -> None:
        """Add a lesson, or a new revision if its fields have changed at their source.

        `tally` is laid over the fields, and never makes a revision.
        """
        versions = self.find_versions(lesson_id)
        revisions = of_type(versions, LessonEvent)
        source_hash = content_id(fields.data)

        lesson = make_lesson(lesson_id, when, fields)
        if tally is not None:
            lesson.data.update(tally.data)
        lesson.revision = next_revision(versions)
        lesson.source_hash = source_hash
        restored = pick_latest(revisions).restored if revisions else 0
        if restored:
            lesson.restored = restored

        is_new = all(revision.source_hash != source_hash for revision in revisions)
        self._add_event(lesson, is_new)

    def add_once(self, event: Event) -> None:
        """Add an event, unless one with its id is there."""
        self._add_event(event, is_new=not self.find_versions(event.id))

    def _add_event(self, event: Event, is_new: bool) -> None:
        if is_new:
            # This refuses a line that is too long, in a dry run as well.
            encode_event(event)
            self.added.setdefault(event.id, []).append(event)
        if self.admit(event.TYPE, is_new):
            self.memory.record(event)
