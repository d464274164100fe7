"""Recording lessons: distilled from commits, carried through rewrites, or dictated by a user."""

from collections.abc import Sequence

from gitevolve.core.errors import EvolveError
from gitevolve.core.patterns import translate
from gitevolve.core.text import one_line
from gitevolve.git.commits import Commit, find_commits, read_commits
from gitevolve.learn.distil.lesson import LessonText, distil_revert
from gitevolve.learn.relations import Relations
from gitevolve.learn.study import Study
from gitevolve.memory.branch import BranchHistory
from gitevolve.memory.events.legacy import content_id, lesson_event, link_event, new_event, timestamp
from gitevolve.memory.events.legacy_evidence import Event, latest, next_revision
from gitevolve.memory.lessons import (
    ACTIVE,
    FORGOTTEN,
    RETIRED,
    SUPERSEDED,
    Lesson,
    lesson_of,
    lessons_from,
    restoration_of,
    revisions_of,
)
from gitevolve.memory.outcomes import outcome_of
from gitevolve.memory.redact import redact
from gitevolve.memory.store import Memory

MAX_TEXT_LENGTH = 4_000
MAX_AVOID_LENGTH = 200
MAX_ITEMS = 20
TITLE_WIDTH = 160


def commit_lesson_id(diff_hash: str | None, commit: Commit) -> str:
    """Amend, rebase and cherry-pick keep both parts, so the id is stable and the same in every clone."""
    return content_id("lesson", diff_hash, commit.author_time)


def record_lesson(memory: Memory, one: Study, relations: Relations) -> bool:
    """True if this fix or revert gave one."""
    text, commit = _distilled(memory, one, relations), one.commit
    if not text:
        return False
    lesson_id = commit_lesson_id(one.diff_hash, commit)
    revisions = revisions_of(memory.index, lesson_id)
    fields: Event = text._asdict() | {"commit": commit.sha, "revision": next_revision(revisions)}
    fields |= restoration_of(revisions)
    event = lesson_event(lesson_id, one.found.kind, fields.pop("title"), commit.time, **fields)
    if revisions and (worded := latest(revisions))["wording"] != "plain" and _same_note(memory, worded, one):
        event = worded | {key: event[key] for key in ("commit", "revision", "timestamp")}
    earlier = [
        old for old in _lessons_at(memory, relations.fixed_before) if old.state == ACTIVE and old.id != lesson_id
    ]
    if earlier:
        titles = [title for old in earlier for title in (old.title, *old.event.get("earlier", []))]
        tests = dict.fromkeys(event["tests"] + [test for old in earlier for test in old.event["tests"]])
        event |= {"earlier": titles[:MAX_ITEMS], "tests": list(tests)[:5]}
    memory.record(event, *(link_event("supersedes", commit.sha, old.id, commit.time) for old in earlier))
    return True


def inherit_lessons(memory: Memory, old: str, new: str, when: int, squashed: bool = False) -> None:
    """A rewritten commit's own lesson replaces its predecessor's. Where it has none, or in a squash, they move."""
    own = next((event for event in memory.index.about(new) if event["type"] == "lesson"), None)
    for lesson in _lessons_at(memory, old):
        if lesson.state == SUPERSEDED or lesson.event["commit"] == new or lesson.event["origin"] == "rollback":
            continue
        if own and (not squashed or own["title"] == lesson.title):
            memory.record(link_event("supersedes", new, lesson.id, when))
            if lesson.state == FORGOTTEN:
                memory.record(_tombstone(own))
        else:
            moved = {"commit": new, "revision": lesson.event["revision"] + 1, "timestamp": timestamp(when)}
            memory.record(lesson.event | moved)


def remember(
    memory: Memory, text: str, paths: Sequence[str] = (), avoid: Sequence[str] = (), origin: str = "remember"
) -> Lesson:
    """The same words give the same lesson. `paths` are patterns, and `avoid` is literal text for the guard."""
    _check_dictated(text, paths, avoid)
    words, scope = redact(text).strip(), sorted({redact(path) for path in paths})
    title = one_line(words.partition("\n")[0], TITLE_WIDTH)
    lesson_id = content_id(origin, one_line(words, MAX_TEXT_LENGTH), scope, sorted(set(avoid)))
    fields: Event = {"remedy": "" if words == title else words, "paths": scope, "avoid": sorted(set(avoid))}
    with memory.writing():
        history = BranchHistory(memory.repo, memory.index)
        known = lesson_of(memory.index, lesson_id, history=history)
        if not known:
            memory.record(lesson_event(lesson_id, origin, title, **fields))
        elif known.state in (FORGOTTEN, RETIRED):
            _record_restoration(memory, known)
        if lesson := lesson_of(memory.index, lesson_id, history=history):
            return lesson
    raise EvolveError("this text was purged from memory", "word it differently")


def forget(memory: Memory, lesson: Lesson) -> None:
    if lesson.state != FORGOTTEN:
        memory.record(_tombstone(lesson.event))


def restore(memory: Memory, lesson: Lesson) -> Lesson:
    """Undo the forgetting of a lesson, set aside the commits that retire it, and return it as it then stands."""
    if lesson.state == FORGOTTEN or lesson.retired_by:
        _record_restoration(memory, lesson)
    history = BranchHistory(memory.repo, memory.index)
    return lesson_of(memory.index, lesson.id, history=history) or lesson


def _record_restoration(memory: Memory, lesson: Lesson) -> None:
    """Write a new revision. A release that does not know `overrules` reads the rest of it as usual."""
    tombstones = [event for event in memory.index.about(lesson.id) if event["type"] == "tombstone"]
    fields: Event = {"revision": lesson.event["revision"] + 1, "restored": next_revision(tombstones)}
    if lesson.retired_by:
        fields["overrules"] = sorted({*lesson.event.get("overrules", []), *lesson.retired_by})
    memory.record(lesson.event | fields)


def _tombstone(lesson: Event) -> Event:
    revision = lesson.get("restored", 0)
    return new_event("tombstone", content_id("forget", lesson["id"], revision), target=lesson["id"], revision=revision)


def _check_dictated(text: str, paths: Sequence[str], avoid: Sequence[str]) -> None:
    if not one_line(text):
        raise EvolveError("there is no text to remember")
    if len(text) > MAX_TEXT_LENGTH:
        raise EvolveError(f"a lesson holds at most {MAX_TEXT_LENGTH:,} characters", "shorten it")
    if max(len(paths), len(avoid)) > MAX_ITEMS:
        raise EvolveError(f"a lesson holds at most {MAX_ITEMS} paths and {MAX_ITEMS} texts to avoid")
    translate(paths)
    for literal in avoid:
        if not literal.strip() or "\n" in literal or len(literal) > MAX_AVOID_LENGTH:
            raise EvolveError(f"text to avoid must be one line of 1 to {MAX_AVOID_LENGTH} characters")
        if redact(literal) != literal:
            raise EvolveError("the text to avoid looks like a secret or a private path, and memory is shared")


def _distilled(memory: Memory, one: Study, relations: Relations) -> LessonText | None:
    message, config = one.commit.message, memory.repo.config
    if one.found.kind == "fix":
        return one.fix_lesson
    if one.found.kind != "revert":
        return None
    reverted = outcome_of(memory.index, relations.reverted[0]) if relations.reverted else None
    if reverted:
        # Reverting a revert lands the first change again; it teaches nothing of its own.
        subject = reverted.note_on(relations.reverted[0])
        return None if reverted.line["kind"] == "revert" else distil_revert(message, one.change, config, subject)
    unlearned = read_commits(memory.repo, list(find_commits(memory.repo, relations.reverted[:1])))
    return distil_revert(message, one.change, config, unlearned[0].subject if unlearned else "")


def _lessons_at(memory: Memory, key: str | None) -> list[Lesson]:
    outcome = outcome_of(memory.index, key) if key else None
    return lessons_from(memory.index, outcome) if outcome else []


def _same_note(memory: Memory, lesson: Event, one: Study) -> bool:
    earlier = read_commits(memory.repo, list(find_commits(memory.repo, [lesson.get("commit") or ""])))
    return not earlier or one.commit.message.startswith(earlier[0].message)
