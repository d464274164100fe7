"""What a decision does: a draft in the work tree, or a lesson. It never commits."""

import os
from pathlib import Path, PurePosixPath
from typing import NamedTuple, cast

from gitevolve.core.errors import EvolveError
from gitevolve.core.files import read_text, replace_file
from gitevolve.core.text import counted, one_line
from gitevolve.git.repo import Repo
from gitevolve.learn.lesson_writing import MAX_TEXT_LENGTH, forget
from gitevolve.memory.events.base import limit_paths, next_revision, of_type
from gitevolve.memory.events.codec import encode_event, parse_event
from gitevolve.memory.events.lesson_events import LessonEvent, Origin, TombstoneEvent
from gitevolve.memory.lessons import FORGOTTEN, lesson_of
from gitevolve.memory.redact import redact
from gitevolve.memory.store import Memory
from gitevolve.proposals.decisions import (
    ACCEPTED,
    APPLIED,
    GUARD,
    REJECTED,
    ROUTING,
    Proposal,
    decide,
    make_lesson_id,
    proposals,
)
from gitevolve.proposals.drafts import marker
from gitevolve.proposals.reasons import GuardEvidence

# What makes an event itself, or ties it to a commit, is never taken from an asset.
RESERVED_KEYS = ("v", "type", "id", "timestamp", "origin", "commit", "target", "revision", "restored", "title")
MARKDOWN_ENDINGS = (".md", ".mdc")
MAX_TARGET_LENGTH = 1_000
QUOTED_NOTE_LENGTH = 80


class Destination(NamedTuple):
    # The work tree, unless another folder is named.
    root: Path | None = None
    overwrite: bool = False


def accept(memory: Memory, proposal: Proposal, to: Destination, despite_rejection: bool = False) -> Path | None:
    """Accept a proposal, and return the file that was written. One that becomes a lesson writes none."""
    if proposal.status == REJECTED and not despite_rejection:
        cause = f"{proposal.id[:8]} was rejected on {proposal.decided[:10]}"
        if proposal.note:
            cause += f" ({one_line(proposal.note, QUOTED_NOTE_LENGTH)})"
        raise EvolveError(cause, "add --force to accept it")

    # One write, so that no decision is recorded if what follows fails.
    with memory.writing():
        if proposal.status != APPLIED:
            decide(memory, proposal.id, ACCEPTED)
        if proposal.is_lesson:
            _record_lesson(memory, _make_lesson(proposal))
            return None
        return _write_draft(memory.repo, proposal, to)


def reject(memory: Memory, proposal: Proposal, note: str = "") -> None:
    """Reject a proposal, and forget any lesson that accepting it recorded. A file is the user's by now, and stays."""
    with memory.writing():
        decide(memory, proposal.id, REJECTED, note)
        lesson = lesson_of(memory.index, make_lesson_id(proposal.id))
        if lesson:
            forget(memory, lesson)


def mark_applied(memory: Memory) -> None:
    """Record as applied each accepted draft that HEAD has."""
    for proposal in proposals(memory.index):
        if proposal.status != ACCEPTED or proposal.is_lesson:
            continue
        if _is_committed(memory.repo, proposal):
            decide(memory, proposal.id, APPLIED)


def _is_committed(repo: Repo, proposal: Proposal) -> bool:
    """Return whether HEAD has a draft: by its marker in any file of its name, or word for word in its own."""
    target = one_line(proposal.target, MAX_TARGET_LENGTH)
    same_name = f"*{PurePosixPath(target).name}"
    found_marker = repo.ask("grep", "-q", "-F", "-e", marker(proposal.id), "HEAD", "--", same_name)
    if found_marker is not None:
        return True
    committed = repo.ask("cat-file", "blob", f"HEAD:{target}")
    draft = proposal.draft.strip()
    if not committed or not draft:
        return False
    return draft in committed


def _make_lesson(proposal: Proposal) -> LessonEvent:
    if proposal.type == GUARD:
        lesson = _make_guard_lesson(proposal)
    else:
        lesson = _make_imported_lesson(proposal)
    lesson.proposal = proposal.id
    return lesson


def _make_guard_lesson(proposal: Proposal) -> LessonEvent:
    evidence = cast(GuardEvidence, proposal.evidence)
    *earlier_fixes, last_fix = evidence["commits"]
    fix_count = counted(evidence["fixes"], "fix", "separate fixes")
    last = f"{last_fix['commit'][:10]} ({last_fix['date']}): {last_fix['title']}"

    lesson = LessonEvent.titled(make_lesson_id(proposal.id), Origin.PROPOSAL, proposal.title)
    lesson.cause = f"`{evidence['old']}` had to be replaced in {fix_count}, last in {last}"
    lesson.remedy = f"Use `{evidence['new']}`."
    lesson.avoid = [evidence["old"]]
    lesson.instead = evidence["new"]
    lesson.paths = limit_paths(evidence["paths"])
    lesson.earlier = [fix["title"] for fix in reversed(earlier_fixes)]
    return lesson


def _make_imported_lesson(proposal: Proposal) -> LessonEvent:
    """Return the lesson that an asset holds. Its fields are unchecked until it is recorded."""
    given = proposal.evidence["lesson"]
    title = str(given.get("title") or proposal.title)
    lesson = LessonEvent.titled(make_lesson_id(proposal.id), Origin.IMPORT, one_line(redact(title)))
    for key, value in given.items():
        if key in RESERVED_KEYS:
            continue
        if isinstance(value, str):
            value = redact(value[:MAX_TEXT_LENGTH])
        lesson.data[key] = value
    return lesson


def _record_lesson(memory: Memory, event: LessonEvent) -> None:
    """Record a lesson that is new, or restore one that was forgotten."""
    try:
        parse_event(encode_event(event))
    except EvolveError as error:
        raise EvolveError(f"the lesson in this proposal cannot be recorded: {error.cause}") from None

    known = lesson_of(memory.index, event.id)
    if not known:
        memory.record(event)
    elif known.state == FORGOTTEN:
        tombstones = of_type(memory.index.about(known.id), TombstoneEvent)
        event.revision = known.event.revision + 1
        event.restored = next_revision(tombstones)
        memory.record(event)


def _write_draft(repo: Repo, proposal: Proposal, to: Destination) -> Path:
    if repo.bare and not to.root:
        raise EvolveError("a bare repository has no place for a draft", "name a folder with --root")
    root = to.root or repo.root
    path = _resolve_target(root.resolve(), proposal.target)
    if proposal.type == ROUTING:
        _append_entry(path, proposal)
        return path
    if os.path.lexists(path) and not to.overwrite:
        raise EvolveError(f"{proposal.target} already exists", "add --overwrite to replace it")
    replace_file(path, proposal.draft)
    return path


def _resolve_target(root: Path, target: str) -> Path:
    """Return the Markdown file under `root` that a target names, or raise.

    The target comes from a project's settings or from an import, so it may be anyone's.
    """
    if not _is_inside(root, target):
        cure = "check proposals.skills_dir, proposals.routing_file and any symbolic links"
        raise EvolveError(f"{target} lies outside the files of {root}", cure)
    path = (root / target).resolve()
    if path.suffix.lower() not in MARKDOWN_ENDINGS or path.is_dir():
        raise EvolveError(f"{target or 'the target'} is not a Markdown file", "a draft is written to no other kind")
    return path


def _is_inside(root: Path, target: str) -> bool:
    """Return whether a target, with its links followed, is under `root` and in no git directory."""
    if not target.isprintable():
        return False
    path = (root / target).resolve()
    if not path.is_relative_to(root):
        return False
    parts = path.relative_to(root).parts
    return all(part.lower() != ".git" for part in parts)


def _append_entry(path: Path, proposal: Proposal) -> None:
    """Add a routing entry at the end of its file, with the file's own line ends.

    What was there stays byte for byte, whatever the flags.
    """
    text = ""
    content = b""
    if path.exists():
        text = read_text(path)
        content = path.read_bytes()
    if marker(proposal.id) in text or proposal.draft.strip() in text:
        return
    entry = _choose_lead_in(text) + proposal.draft.rstrip("\n") + "\n"
    if b"\r\n" in content:
        entry = entry.replace("\n", "\r\n")
    replace_file(path, content + entry.encode())


def _choose_lead_in(text: str) -> str:
    """Return what goes between a file's text and a new entry: enough to leave a blank line, or a first heading."""
    if not text:
        return "# Routing\n\n"
    if text.endswith("\n\n"):
        return ""
    if text.endswith("\n"):
        return "\n"
    return "\n\n"
