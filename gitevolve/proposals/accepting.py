"""What a decision does: a draft in the work tree, or a lesson. It never commits."""

import os
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from gitevolve.core.errors import EvolveError
from gitevolve.core.files import read_text, replace_file
from gitevolve.core.text import counted, one_line
from gitevolve.learn.lesson_writing import MAX_TEXT_LENGTH, forget
from gitevolve.memory.events.legacy import encode, lesson_event, parse
from gitevolve.memory.events.legacy_evidence import Event, next_revision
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
    lesson_id_for,
    proposals,
)
from gitevolve.proposals.drafts import marker

# What makes an event itself, or ties it to a commit, is never taken from an asset.
RESERVED_KEYS = ("v", "type", "id", "timestamp", "origin", "commit", "target", "revision", "restored", "title")


class Destination(NamedTuple):
    # The work tree, unless another folder is named.
    root: Path | None = None
    overwrite: bool = False


def accept(memory: Memory, proposal: Proposal, to: Destination, despite_rejection: bool = False) -> Path | None:
    """Gives the file that was written; a proposal that becomes a lesson writes none."""
    if proposal.status == REJECTED and not despite_rejection:
        why = f" ({one_line(proposal.note, 80)})" if proposal.note else ""
        raise EvolveError(f"{proposal.id[:8]} was rejected on {proposal.decided[:10]}{why}", "add --force to accept it")
    with memory.writing():
        if proposal.status != APPLIED:
            decide(memory, proposal.id, ACCEPTED)
        if proposal.is_lesson:
            _record_lesson(memory, _guard_lesson(proposal) if proposal.type == GUARD else _imported_lesson(proposal))
            return None
        if memory.repo.bare and not to.root:
            raise EvolveError("a bare repository has no place for a draft", "name a folder with --root")
        return _write_draft(proposal, (to.root or memory.repo.root).resolve(), to.overwrite)


def reject(memory: Memory, proposal: Proposal, note: str = "") -> None:
    """A lesson that accepting recorded is forgotten. A file is the user's by now, and stays."""
    with memory.writing():
        decide(memory, proposal.id, REJECTED, note)
        if lesson := lesson_of(memory.index, lesson_id_for(proposal.id)):
            forget(memory, lesson)


def mark_applied(memory: Memory) -> None:
    """An accepted draft is applied once HEAD has it: with its marker in a file of its name, or word for word."""
    for proposal in proposals(memory.index):
        if proposal.status == ACCEPTED and not proposal.is_lesson and _is_committed(memory, proposal):
            decide(memory, proposal.id, APPLIED)


def _is_committed(memory: Memory, proposal: Proposal) -> bool:
    name = PurePosixPath(one_line(proposal.target, 1000)).name
    if memory.repo.ask("grep", "-q", "-F", "-e", marker(proposal.id), "HEAD", "--", f"*{name}") is not None:
        return True
    committed = memory.repo.ask("cat-file", "blob", f"HEAD:{one_line(proposal.target, 1000)}")
    return bool(committed and proposal.draft.strip()) and proposal.draft.strip() in str(committed)


def _imported_lesson(proposal: Proposal) -> Event:
    given = proposal.evidence["lesson"]
    fields = {key: _redacted(value) for key, value in given.items() if key not in RESERVED_KEYS}
    title = one_line(redact(str(given.get("title") or proposal.title)))
    return lesson_event(lesson_id_for(proposal.id), "import", title) | fields | {"proposal": proposal.id}


def _guard_lesson(proposal: Proposal) -> Event:
    evidence = proposal.evidence
    old, new, fixes = evidence["old"], evidence["new"], evidence["commits"]
    cause = f"`{old}` had to be replaced in {counted(evidence['fixes'], 'fix', 'separate fixes')}"
    return lesson_event(
        lesson_id_for(proposal.id),
        "proposal",
        proposal.title,
        cause=f"{cause}, last in {fixes[-1]['commit'][:10]} ({fixes[-1]['date']}): {fixes[-1]['title']}",
        remedy=f"Use `{new}`.",
        avoid=[old],
        instead=new,
        paths=evidence["paths"],
        earlier=[fix["title"] for fix in reversed(fixes[:-1])],
        proposal=proposal.id,
    )


def _redacted(value: object) -> object:
    return redact(value[:MAX_TEXT_LENGTH]) if isinstance(value, str) else value


def _record_lesson(memory: Memory, event: Event) -> None:
    try:
        parse(encode(event))
    except EvolveError as error:
        raise EvolveError(f"the lesson in this proposal cannot be recorded: {error.cause}") from None
    known = lesson_of(memory.index, event["id"])
    if not known:
        memory.record(event)
    elif known.state == FORGOTTEN:
        restored = next_revision([e for e in memory.index.about(known.id) if e["type"] == "tombstone"])
        memory.record(event | {"revision": known.event["revision"] + 1, "restored": restored})


def _write_draft(proposal: Proposal, root: Path, overwrite: bool) -> Path:
    path = _inside(root, proposal.target)
    if proposal.type == ROUTING:
        _add_entry(path, proposal)
    elif os.path.lexists(path) and not overwrite:
        raise EvolveError(f"{proposal.target} already exists", "add --overwrite to replace it")
    else:
        replace_file(path, proposal.draft)
    return path


def _inside(root: Path, target: str) -> Path:
    """The target comes from a project's settings or from an import, so it is anyone's."""
    path = (root / target).resolve() if target.isprintable() else root.parent
    if not path.is_relative_to(root) or ".git" in (part.lower() for part in path.relative_to(root).parts):
        cure = "check proposals.skills_dir, proposals.routing_file and any symbolic links"
        raise EvolveError(f"{target} lies outside the files of {root}", cure)
    if path.suffix.lower() not in (".md", ".mdc") or path.is_dir():
        raise EvolveError(f"{target or 'the target'} is not a Markdown file", "a draft is written to no other kind")
    return path


def _add_entry(path: Path, proposal: Proposal) -> None:
    """At the end, with the file's own line ends. What was there stays byte for byte, whatever the flags."""
    text, before = (read_text(path), path.read_bytes()) if path.exists() else ("", b"")
    if marker(proposal.id) in text or proposal.draft.strip() in text:
        return
    gap = "\n" * (2 - (len(text[-2:]) - len(text[-2:].rstrip("\n")))) if text else "# Routing\n\n"
    entry = gap + proposal.draft.rstrip("\n") + "\n"
    replace_file(path, before + entry.replace("\n", "\r\n" if b"\r\n" in before else "\n").encode())
