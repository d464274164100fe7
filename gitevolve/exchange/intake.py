"""Where an import's records enter memory, once each, and where what became of them is counted."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from gitevolve.core.errors import EvolveError
from gitevolve.core.text import one_line
from gitevolve.exchange.projects import Project, is_absolute
from gitevolve.exchange.records import Problem, Record
from gitevolve.git.repo import GitError
from gitevolve.memory.events.legacy import content_id, encode, lesson_event, outcome_event
from gitevolve.memory.events.legacy_evidence import Event, latest, next_revision
from gitevolve.memory.lessons import revisions_of
from gitevolve.memory.store import Memory

ORIGIN = "import"
EVIDENCE = "imported"
TITLE_WIDTH = 160
FIELD_WIDTH = 1_500
REMEDY_WIDTH = 4_000
SENTENCE_END = r"(?<=[^\s.\d]{2})\. (?=[A-Z])|。(?!$)"
OTHER_PROJECT = "of other projects"
PURGED = "purged from this memory"
STATUSES = {"success": "success", "failed": "failed", "failure": "failed"}


class Skipped(Exception):
    """A sound record that is left out on purpose. Its text is the reason, and follows a count."""


class Intake:
    """In a dry run everything is checked and counted, and nothing is written."""

    def __init__(self, memory: Memory, project: Project, dry_run: bool) -> None:
        self.memory, self.project, self.dry_run = memory, project, dry_run
        self.imported: Counter[str] = Counter()
        self.known = 0
        self.skipped: Counter[str] = Counter()
        self.problems: list[Problem] = []
        # What this import has added, since a dry run leaves it out of the index.
        self.added: dict[str, list[Event]] = {}
        # What else the user should hear, such as a change made to a rule on its way in.
        self.notes: list[str] = []
        self._is_ours: dict[str, bool] = {}

    def as_json(self) -> dict[str, Any]:
        counts = {"imported": self.imported, "known": self.known, "skipped": self.skipped, "notes": self.notes}
        return {"dry_run": self.dry_run, **counts, "problems": [one._asdict() for one in sorted(self.problems)]}

    @contextmanager
    def reading(self, record: Record) -> Iterator[None]:
        """What is wrong with one record costs only that record."""
        try:
            yield
        except Skipped as reason:
            self.skipped[str(reason)] += 1
        except GitError:
            raise
        except EvolveError as error:
            self.problems.append(Problem(record.file, record.line, error.cause))

    def local(self, record: Record, *tags: str, known_as: str = "") -> Record:
        """Skips another project's record, and tells ours its folders. Other records refer to it by `known_as`."""
        is_ours = self.project.owns(*tags)
        self._is_ours[known_as] = is_ours or self._is_ours.get(known_as, False)
        if not is_ours:
            raise Skipped(OTHER_PROJECT)
        theirs = [tag.rstrip("/\\") for tag in tags if is_absolute(tag) and len(tag) > 3]
        return record._replace(folders=[*self.project.folders, *theirs])

    def is_elsewhere(self, known_as: str) -> bool:
        """Whether this import has met it, and only in other projects."""
        return bool(known_as) and not self._is_ours.get(known_as, True)

    def count(self, noun: str, is_new: bool) -> bool:
        """True if the caller is to write it."""
        if is_new:
            self.imported[noun] += 1
        else:
            self.known += 1
        return is_new and not self.dry_run

    def versions(self, event_id: str) -> list[Event]:
        if self.memory.is_purged(event_id):
            raise Skipped(PURGED)
        return self.memory.index.with_id(event_id) + (self.added.get(event_id, []) if self.dry_run else [])

    def add(self, event: Event, noun: str, is_new: bool) -> None:
        if is_new:
            encode(event)
            self.added.setdefault(event["id"], []).append(event)
        if self.count(noun, is_new):
            self.memory.record(event)

    def add_lesson(self, lesson_id: str, when: int | None, fields: Event, tally: Event | None = None) -> None:
        """Words that changed at their source make a new revision. `tally` is laid over them, and never makes one."""
        revisions, digest = self.versions(lesson_id), content_id(fields)
        state: Event = {"revision": next_revision(revisions), "source_hash": digest}
        if revisions and "restored" in latest(revisions):
            state["restored"] = latest(revisions)["restored"]
        event = lesson_event(lesson_id, ORIGIN, when=when, **(fields | (tally or {}) | state))
        self.add(event, "lesson", all(old.get("source_hash") != digest for old in revisions))

    def add_outcome(self, event: Event) -> None:
        self.add(event, "outcome", not self.versions(event["id"]))

    def has_lesson(self, lesson_id: str) -> bool:
        return lesson_id in self.added or bool(revisions_of(self.memory.index, lesson_id))


def imported_id(source: str, *identity: object) -> str:
    return content_id(ORIGIN, source, *identity)


def verdict_of(record: Record) -> tuple[str, float]:
    status, score = STATUSES.get(record.word("outcome.status")), record.fraction("outcome.score")
    if not status:
        raise EvolveError("its outcome.status is neither success nor failed")
    if score is None and record.get("outcome.score") is not None:
        raise EvolveError("its outcome.score is not a number from 0 to 1")
    return status, 0.5 if score is None else score


def foreign_outcome(event_id: str, record: Record, when: int | None, note: str, signals: str, **more: Any) -> Event:
    """It keeps the other tool's status and score, and has no commit or lines for them to act on."""
    status, score = verdict_of(record)
    # Evolver may follow a signal's name with a colon and a piece of a log.
    names = list(dict.fromkeys(signal.partition(":")[0] for signal in record.texts(signals)))
    event = outcome_event(
        event_id, when, commit=None, note=note, signals=names, diff_hash=None, evidence="uncommitted", paths=[], **more
    )
    return event | {"evidence": EVIDENCE, "outcome": {"status": status, "score": score, "note": note}}


def titled(rule: str) -> Event:
    """A rule in prose as a title and a remedy: its first sentence heads it."""
    title = rule if len(rule) <= TITLE_WIDTH else one_line(re.split(SENTENCE_END, rule, maxsplit=1)[0], TITLE_WIDTH)
    return {"title": title, "remedy": "" if title == rule else rule}


def joined(label: str, parts: Sequence[str]) -> str:
    return f"{label}: {'; '.join(parts)}" if any(parts) else ""
