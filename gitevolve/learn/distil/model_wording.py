"""Wording by a model. It may change only a lesson's four texts, and the plain lesson outlives any failure."""

import json
from collections.abc import Iterator, Mapping
from enum import StrEnum
from itertools import islice
from typing import Any, NamedTuple

from gitevolve.core.errors import EvolveError
from gitevolve.core.jsonl import append_line, read_lines
from gitevolve.core.plain_words import short_id
from gitevolve.core.programs import command_words, run_program
from gitevolve.core.text import one_line
from gitevolve.git.change import Change
from gitevolve.git.diffs import commit_changes
from gitevolve.git.repo import Repo, outside_env
from gitevolve.learn.commit_lessons import make_lesson, make_lesson_id, read_commit_if_present
from gitevolve.learn.distil.lesson import TITLE_WIDTH, unworded_lesson
from gitevolve.learn.distil.message import make_title
from gitevolve.learn.distil.phrases import is_chore
from gitevolve.learn.distil.prompt import make_prompt
from gitevolve.learn.distil.prose import FIELD_WIDTH
from gitevolve.memory.events.base import next_revision
from gitevolve.memory.events.change_events import Relation
from gitevolve.memory.events.fields import Json
from gitevolve.memory.events.lesson_events import LessonEvent, Origin, Wording
from gitevolve.memory.index.database import Index
from gitevolve.memory.lessons import ACTIVE, Lesson, lesson_of, lessons_from, revisions_of
from gitevolve.memory.lookup import find
from gitevolve.memory.outcomes import Outcome, outcome_of, outcomes
from gitevolve.memory.redact import redact
from gitevolve.memory.store import Memory

DISTILLED = (Origin.FIX, Origin.REVERT, Origin.ROLLBACK)
TEXTS = ("title", "symptom", "cause", "remedy")
# Changes in which a model saw nothing to teach. Kept so that it is not paid to read them again.
SKIPPED_LOG = "wording-skipped.jsonl"
SKIPPED_LOG_BYTES = 1024 * 1024
MAX_REPLY_TEXT = 2_000
MAX_ERROR_LENGTH = 300
MAX_FAILURES_IN_A_ROW = 3

# What can be worded: a lesson, or a change that gave none.
Wordable = Lesson | Outcome


class Status(StrEnum):
    WORDED = "worded"
    SKIPPED = "skipped"
    FAILED = "failed"


class Request(NamedTuple):
    # A lesson's id, or the commit of a change that has no lesson.
    id: str
    title: str
    commit: str | None
    prompt: str


class Result(NamedTuple):
    id: str
    title: str
    commit: str | None
    status: Status
    error: str = ""


class Draft(NamedTuple):
    """A lesson to be worded, with its evidence. With no title, it is not in memory yet."""

    lesson: LessonEvent
    message: str
    change: Change


def list_wording_requests(memory: Memory, limit: int) -> list[Request]:
    """Return requests for plain lessons, and for significant fixes and reverts that gave none; newest first."""
    return list(islice(_make_requests(memory.repo, memory.index), limit))


def make_wording_request(memory: Memory, name: str) -> Request:
    """Return the request for one lesson or commit, even if it was worded or skipped before."""
    wordable, draft = _find_named(memory, name)
    return _make_request(memory.repo, wordable, draft)


def submit_wording(memory: Memory, name: str, reply: Mapping[str, Any]) -> Lesson | None:
    """Record a model's reply, and return the lesson as reworded; None for `{"skip": true}`.

    A reply that fails the checks changes nothing.
    """
    if not isinstance(reply, Mapping):
        raise EvolveError("the reply is not a JSON object")
    # The lesson is read under the lock: it may have been forgotten or amended while the model was writing.
    with memory.writing():
        wordable, draft = _find_named(memory, name)
        if reply.get("skip") is True:
            entry = json.dumps({"id": _request_id(wordable)})
            append_line(memory.repo.state_dir / SKIPPED_LOG, entry, SKIPPED_LOG_BYTES)
            return None
        lesson = _apply_reply(draft.lesson, reply)
        lesson.revision = next_revision(revisions_of(memory.index, lesson.id))
        memory.record(lesson)
        return lesson_of(memory.index, lesson.id)


def configured_command(repo: Repo) -> list[str]:
    """Return the command that runs the model, or raise if none is set."""
    command = command_words(repo.config["distill.command"])
    if not command:
        raise EvolveError("no model is set", "name one, as in `git evolve config --user distill.command 'claude -p'`")
    return command


def reword(memory: Memory, command: list[str], requests: list[Request]) -> Iterator[Result]:
    """Run the program once for each request, with no lock held. A program that keeps failing is left alone."""
    failures = 0
    for request in requests:
        result = _reword_one(memory, command, request)
        yield result
        if result.status == Status.FAILED:
            failures += 1
        else:
            failures = 0
        if failures == MAX_FAILURES_IN_A_ROW:
            return


def _reword_one(memory: Memory, command: list[str], request: Request) -> Result:
    try:
        reply = _ask_model(memory.repo, command, request.prompt)
        lesson = submit_wording(memory, request.id, reply)
    except EvolveError as error:
        cause = one_line(redact(str(error)), MAX_ERROR_LENGTH)
        return Result(request.id, request.title, request.commit, Status.FAILED, cause)
    if lesson is None:
        return Result(request.id, request.title, request.commit, Status.SKIPPED)
    return Result(lesson.id, lesson.title, lesson.commit, Status.WORDED)


def _make_requests(repo: Repo, index: Index) -> Iterator[Request]:
    skipped = {entry.get("id") for entry in read_lines(repo.state_dir / SKIPPED_LOG)}
    for wordable in _find_unworded(index):
        if _request_id(wordable) in skipped:
            continue
        draft = _make_draft(repo, index, wordable)
        if draft:
            yield _make_request(repo, wordable, draft)


def _find_unworded(index: Index) -> Iterator[Wordable]:
    for outcome in outcomes(index):
        lessons = lessons_from(index, outcome)
        for lesson in lessons:
            if _may_be_worded(lesson) and lesson.event.wording == Wording.PLAIN:
                yield lesson
        if not lessons and _may_teach(index, outcome) and not is_chore(make_title(outcome.note)):
            yield outcome


def _may_be_worded(lesson: Lesson) -> bool:
    return lesson.state == ACTIVE and lesson.event.origin in DISTILLED


def _may_teach(index: Index, outcome: Outcome) -> bool:
    """Return whether a change is a significant fix or revert that still stands."""
    if not outcome.commit or not outcome.line.significant or outcome.line.kind not in DISTILLED:
        return False
    if outcome.failed or outcome.rewound:
        return False
    # Reverting a revert only lands the first change again.
    for link in outcome.links_out(Relation.REVERTS):
        reverted = outcome_of(index, link.target)
        if reverted and reverted.line.kind == "revert":
            return False
    return True


def _find_named(memory: Memory, name: str) -> tuple[Wordable, Draft]:
    """Return the lesson or change that a name stands for, with its draft. Raises if it cannot be worded."""
    wordable = find(memory, name)
    if isinstance(wordable, Outcome):
        lessons = lessons_from(memory.index, wordable)
        if lessons:
            wordable = lessons[0]
        elif not _may_teach(memory.index, wordable):
            raise EvolveError(f"{name} has no lesson, and is not a significant fix or revert that still stands")
    if isinstance(wordable, Lesson) and not _may_be_worded(wordable):
        why = wordable.why or "it is not from a change"
        raise EvolveError(f"lesson {short_id(wordable.id, wordable.commit)} is not open to rewording: {why}")

    draft = _make_draft(memory.repo, memory.index, wordable)
    if not draft:
        raise EvolveError(f"{name} cannot give a lesson: its commit is not in this clone, or its lesson was purged")
    return wordable, draft


def _make_draft(repo: Repo, index: Index, wordable: Wordable) -> Draft | None:
    """Return the lesson to be worded, with its evidence. A change gives none if it cannot be read, or was purged."""
    commit = read_commit_if_present(repo, wordable.commit)
    change = None
    if commit:
        (change,) = commit_changes(repo, [commit.sha])
    if isinstance(wordable, Lesson):
        message = commit.message if commit else ""
        return Draft(wordable.event, message, change or Change([]))
    if not commit or not change:
        return None

    # The id that a plain lesson would have had, so that it follows the commit through rewrites in the same way.
    lesson_id = make_lesson_id(wordable.line.diff_hash, commit)
    if index.about(lesson_id):
        return None
    origin = wordable.line.kind
    # A revert's lesson quotes the attempt, as it was made.
    quoted = change.inverse() if origin == Origin.REVERT else change
    text = unworded_lesson(commit.message, quoted, repo.config)
    lesson = make_lesson(lesson_id, origin, text, commit.sha, commit.time)
    return Draft(lesson, commit.message, change)


def _request_id(wordable: Wordable) -> str:
    return wordable.id if isinstance(wordable, Lesson) else wordable.key


def _make_request(repo: Repo, wordable: Wordable, draft: Draft) -> Request:
    title = wordable.title if isinstance(wordable, Lesson) else wordable.note
    prompt = make_prompt(draft.lesson, draft.message, draft.change, repo.config)
    return Request(_request_id(wordable), title, wordable.commit, prompt)


def _ask_model(repo: Repo, command: list[str], prompt: str) -> Json:
    # The program may be an agent that has our hooks; they have nothing to learn from this prompt.
    env = outside_env() | {"GITEVOLVE_SKIP": "1"}
    try:
        done = run_program(command, repo.root, repo.config["distill.timeout"], prompt, env)
    except OSError as error:
        raise EvolveError(f"cannot run {command[0]}: {error.strerror}") from None
    if done.code:
        cause = f"{command[0]} exited with {done.code}"
        output = redact(done.stderr or done.stdout).strip()
        _, _, last_line = output.rpartition("\n")
        if last_line:
            cause += f": {last_line}"
        raise EvolveError(cause)
    return _parse_reply(done.stdout)


def _parse_reply(output: str) -> Json:
    """Return the JSON object in a model's output, which may have a code fence or a sentence around it."""
    try:
        start = output.index("{")
        end = output.rindex("}") + 1
        return dict(json.loads(output[start:end]))
    except (ValueError, RecursionError):
        raise EvolveError("the reply is not a JSON object") from None


def _apply_reply(lesson: LessonEvent, reply: Mapping[str, Any]) -> LessonEvent:
    """Return a copy of a lesson with the texts of a reply. One that the reply leaves out stays as it was."""
    texts = {name: _clean_text(name, reply[name]) for name in TEXTS if name in reply}
    worded = lesson.copy()
    worded.title = texts.pop("title", lesson.title)
    if not worded.title:
        raise EvolveError("the reply has no title")
    if not any(texts.values()):
        raise EvolveError("the reply has no symptom, cause or remedy")
    worded.symptom = texts.get("symptom", lesson.symptom)
    worded.cause = texts.get("cause", lesson.cause)
    worded.remedy = texts.get("remedy", lesson.remedy)
    # The model has read those sentences, and sorted what they say into the other texts.
    if lesson.details:
        worded.details = ""
    worded.wording = Wording.MODEL
    return worded


def _clean_text(name: str, text: object) -> str:
    """Return one text of a reply, redacted and bounded."""
    if text is None:
        return ""
    if not isinstance(text, str) or len(text) > MAX_REPLY_TEXT:
        raise EvolveError(f"the reply's {name} is not a text of at most {MAX_REPLY_TEXT:,} characters")
    width = TITLE_WIDTH if name == "title" else FIELD_WIDTH
    return one_line(redact(text), width)
