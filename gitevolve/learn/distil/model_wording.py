"""Wording by a model. It may change only a lesson's four texts, and the plain lesson outlives any failure."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from gitevolve.core.errors import EvolveError
from gitevolve.core.jsonl import append_line, read_lines
from gitevolve.core.programs import command_words, run_program
from gitevolve.core.text import one_line
from gitevolve.git.change import Change
from gitevolve.git.commits import find_commits, read_commits
from gitevolve.git.diffs import commit_changes
from gitevolve.git.repo import Repo, outside_env
from gitevolve.learn.distil.lesson import FIELD_WIDTH, TITLE_WIDTH, unworded_lesson
from gitevolve.learn.distil.message import plain_title
from gitevolve.learn.distil.phrases import is_chore
from gitevolve.learn.distil.prompt import TEXTS, prompt_for
from gitevolve.learn.lesson_writing import commit_lesson_id
from gitevolve.memory.events.legacy import lesson_event
from gitevolve.memory.events.legacy_evidence import Event, next_revision
from gitevolve.memory.lessons import ACTIVE, Lesson, lesson_of, lessons_from, revisions_of
from gitevolve.memory.lookup import find
from gitevolve.memory.outcomes import Outcome, outcome_of, outcomes
from gitevolve.memory.redact import redact
from gitevolve.memory.store import Memory

DISTILLED = ("fix", "revert", "rollback")
# Changes in which a model saw nothing to teach. Kept so that it is not paid to read them again.
SKIPPED_LOG = "wording-skipped.jsonl"
SKIPPED_LOG_BYTES = 1024 * 1024
MAX_REPLY_TEXT = 2_000
MAX_FAILURES_IN_A_ROW = 3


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
    # worded, skipped or failed.
    status: str
    error: str = ""


class Draft(NamedTuple):
    """A lesson to be worded, with its evidence. With no title, it is not in memory yet."""

    lesson: Event
    message: str
    change: Change


def awaiting_wording(memory: Memory, limit: int) -> list[Request]:
    """Lessons that are still plain, and significant fixes and reverts that gave none; newest first."""
    skipped = {entry.get("id") for entry in read_lines(memory.repo.state_dir / SKIPPED_LOG)}
    things = (thing for thing in _unworded(memory) if _name(thing) not in skipped)
    drafts = ((thing, draft) for thing in things if (draft := _draft(memory, thing)))
    return [_request(memory, thing, draft) for thing, draft in islice(drafts, limit)]


def request_for(memory: Memory, name: str) -> Request:
    """For one lesson or commit, even if it was worded or skipped before."""
    return _request(memory, *_named(memory, name))


def submit_wording(memory: Memory, name: str, reply: Mapping[str, Any]) -> Lesson | None:
    """The lesson as reworded; None for `{"skip": true}`. A reply that fails the checks changes nothing."""
    if not isinstance(reply, Mapping):
        raise EvolveError("the reply is not a JSON object")
    # The lesson is read under the lock: it may have been forgotten or amended while the model was writing.
    with memory.writing():
        thing, (lesson, _, _) = _named(memory, name)
        if reply.get("skip") is True:
            append_line(memory.repo.state_dir / SKIPPED_LOG, json.dumps({"id": _name(thing)}), SKIPPED_LOG_BYTES)
            return None
        revision = next_revision(revisions_of(memory.index, lesson["id"]))
        memory.record(lesson | _checked(reply, lesson) | {"wording": "model", "revision": revision})
        return lesson_of(memory.index, lesson["id"])


def configured_command(repo: Repo) -> list[str]:
    if words := command_words(repo.config["distill.command"]):
        return words
    raise EvolveError("no model is set", "name one, as in `git evolve config --user distill.command 'claude -p'`")


def reword(memory: Memory, command: list[str], requests: list[Request]) -> Iterator[Result]:
    """One run of the program for each request, with no lock held. A program that keeps failing is left alone."""
    failures = 0
    for request in requests:
        try:
            lesson = submit_wording(memory, request.id, _ask(memory.repo, command, request.prompt))
        except EvolveError as error:
            failures += 1
            yield Result(request.id, request.title, request.commit, "failed", one_line(redact(str(error)), 300))
            if failures == MAX_FAILURES_IN_A_ROW:
                return
        else:
            failures = 0
            worded = lesson and Result(lesson.id, lesson.title, lesson.commit, "worded")
            yield worded or Result(request.id, request.title, request.commit, "skipped")


def _unworded(memory: Memory) -> Iterator[Lesson | Outcome]:
    for outcome in outcomes(memory.index):
        if own := lessons_from(memory.index, outcome):
            yield from (lesson for lesson in own if _may_be_worded(lesson) and lesson.event["wording"] == "plain")
        elif _may_teach(memory, outcome) and not is_chore(plain_title(outcome.note)):
            yield outcome


def _may_be_worded(lesson: Lesson) -> bool:
    return lesson.state == ACTIVE and lesson.event["origin"] in DISTILLED


def _may_teach(memory: Memory, outcome: Outcome) -> bool:
    line = outcome.line
    if not (outcome.commit and line["significant"] and line["kind"] in DISTILLED) or outcome.failed or outcome.rewound:
        return False
    # Reverting a revert only lands the first change again.
    reverted = [outcome_of(memory.index, link["target"]) for link in outcome.links_out("reverts")]
    return not any(earlier and earlier.line["kind"] == "revert" for earlier in reverted)


def _named(memory: Memory, name: str) -> tuple[Lesson | Outcome, Draft]:
    thing = find(memory, name)
    if isinstance(thing, Outcome) and (own := lessons_from(memory.index, thing)):
        thing = own[0]
    if isinstance(thing, Lesson) and not _may_be_worded(thing):
        raise EvolveError(f"lesson {thing.id[:8]} is not open to rewording: {thing.why or 'it is not from a change'}")
    if isinstance(thing, Outcome) and not _may_teach(memory, thing):
        raise EvolveError(f"{name} has no lesson, and is not a significant fix or revert that still stands")
    if not (draft := _draft(memory, thing)):
        raise EvolveError(f"{name} cannot give a lesson: its commit is not in this clone, or its lesson was purged")
    return thing, draft


def _draft(memory: Memory, thing: Lesson | Outcome) -> Draft | None:
    repo = memory.repo
    commits = read_commits(repo, list(find_commits(repo, [thing.commit or ""]).values()))
    (change,) = commit_changes(repo, [commits[0].sha]) if commits else [None]
    if isinstance(thing, Lesson):
        return Draft(thing.event, commits[0].message if commits else "", change or Change([]))
    if not change:
        return None
    commit, origin = commits[0], thing.line["kind"]
    # The id that a plain lesson would have had, so that it follows the commit through rewrites in the same way.
    lesson_id = commit_lesson_id(thing.line.get("diff_hash"), commit)
    if memory.index.about(lesson_id):
        return None
    facts = unworded_lesson(commit.message, change.inverse() if origin == "revert" else change, repo.config)._asdict()
    event = lesson_event(lesson_id, origin, facts.pop("title"), commit.time, commit=commit.sha, **facts)
    return Draft(event, commit.message, change)


def _name(thing: Lesson | Outcome) -> str:
    return thing.id if isinstance(thing, Lesson) else thing.key


def _request(memory: Memory, thing: Lesson | Outcome, draft: Draft) -> Request:
    title = thing.title if isinstance(thing, Lesson) else thing.note
    return Request(_name(thing), title, thing.commit, prompt_for(*draft, memory.repo.config))


def _ask(repo: Repo, command: list[str], prompt: str) -> dict[str, Any]:
    # The program may be an agent that has our hooks; they have nothing to learn from this prompt.
    env = outside_env() | {"GITEVOLVE_SKIP": "1"}
    try:
        done = run_program(command, repo.root, repo.config["distill.timeout"], prompt, env)
    except OSError as error:
        raise EvolveError(f"cannot run {command[0]}: {error.strerror}") from None
    if done.code:
        complaint = redact(done.stderr or done.stdout).strip().rpartition("\n")[2]
        raise EvolveError(f"{command[0]} exited with {done.code}" + (f": {complaint}" if complaint else ""))
    return _json_in(done.stdout)


def _json_in(output: str) -> dict[str, Any]:
    """Models like to put a code fence or a sentence around their answer."""
    with suppress(ValueError, RecursionError):
        return dict(json.loads(output[output.index("{") : output.rindex("}") + 1]))
    raise EvolveError("the reply is not a JSON object")


def _checked(reply: Mapping[str, Any], lesson: Event) -> dict[str, str]:
    """The texts of a reply, redacted and bounded. One that it leaves out stays as it was."""
    given = {key: "" if reply[key] is None else reply[key] for key in TEXTS if key in reply}
    for key, text in given.items():
        if not isinstance(text, str) or len(text) > MAX_REPLY_TEXT:
            raise EvolveError(f"the reply's {key} is not a text of at most {MAX_REPLY_TEXT:,} characters")
    texts = {key: one_line(redact(text), TITLE_WIDTH if key == "title" else FIELD_WIDTH) for key, text in given.items()}
    if not texts.get("title", lesson["title"]):
        raise EvolveError("the reply has no title")
    if not any(text for key, text in texts.items() if key != "title"):
        raise EvolveError("the reply has no symptom, cause or remedy")
    return texts
