"""All that can be said of one change without its history. Pure, so that it can be done in another process."""

import re
from array import array
from typing import NamedTuple

from gitevolve.classify.citations import cited_causes
from gitevolve.classify.classification import NO_SIGNAL, Classification
from gitevolve.classify.classifier import classify
from gitevolve.classify.diffhash import diff_hash
from gitevolve.core.config import Config
from gitevolve.core.text import one_line
from gitevolve.git.change import Change, FileChange
from gitevolve.git.commits import Commit
from gitevolve.git.messages import parse_message, remove_bot_body
from gitevolve.learn.distil.lesson import LessonText, distil_fix
from gitevolve.learn.trace import NAME, Trace, name_hashes, trace
from gitevolve.memory.events.legacy import outcome_event
from gitevolve.memory.events.legacy_evidence import Event
from gitevolve.memory.index.lines import stored_spots
from gitevolve.memory.redact import redact
from gitevolve.syntax.fingerprints import HashedEdit, comment_spot, traced_files

MAX_BODY_LENGTH = 2_000
MAX_SEARCHED_NAMES = 40
REPAIR = r"(?i)\A[^\n]*\bfix|\nfixes:(?! *(?:#|http))|\bregression (?:from|since|in)\b"
URL = r"https?://\S+"


class Study(NamedTuple):
    # With no id for a change that is not committed yet.
    commit: Commit
    # Only a revert, which is read again with history at hand, keeps its lines.
    change: Change
    found: Classification
    is_repair: bool
    diff_hash: str | None
    trace: Trace
    fix_lesson: LessonText | None
    # What undoing it would look like, for the guard; empty unless it is surely a repair.
    undoing: list[Event]
    # For the index: the message's body and the changed identifiers, both redacted, and hashes of all its names.
    body: str
    code: list[str]
    vocabulary: bytes

    @property
    def note(self) -> str:
        return one_line(redact(self.commit.subject))

    def with_signal(self, name: str, reason: str) -> "Study":
        signals = {signal: why for signal, why in self.found.signals.items() if signal != NO_SIGNAL}
        return self._replace(found=self.found._replace(signals=dict(sorted((signals | {name: reason}).items()))))

    def as_outcome(self, event_id: str, evidence: str) -> Event:
        found = self.found
        return outcome_event(
            event_id,
            self.commit.time,
            commit=self.commit.sha or None,
            note=self.note,
            signals=list(found.signals),
            diff_hash=self.diff_hash,
            evidence=evidence,
            paths=self.change.paths,
            kind=found.kind,
            significant=found.significant,
            reason=one_line(redact(found.reason), 300),
            signal_reasons={name: one_line(redact(why)) for name, why in found.signals.items() if name != NO_SIGNAL},
            files=len(self.change.files),
        )


def study(commit: Commit, change: Change, config: Config) -> Study:
    commit = commit._replace(message=remove_bot_body(commit.message, commit.author))
    message = commit.message
    parsed = parse_message(message)
    found = classify(change, message, config)
    # A repair of a test, the build or a manual has that kind, and still has a cause and can be undone.
    may_repair = found.kind != "revert" and not found.is_bump
    says_repair = may_repair and bool(cited_causes(message) or re.search(REPAIR, parsed.own_text))
    is_repair, is_fix = says_repair or found.kind == "fix", found.significant and found.kind == "fix"
    is_certain = says_repair or (is_fix and NO_SIGNAL not in found.signals)
    traced = trace(change, config, guarded=is_repair or found.kind == "revert")
    lesson = distil_fix(message, change, config, is_certain) if is_fix else None
    body = re.sub(URL, "", parsed.body[: 2 * MAX_BODY_LENGTH]) if found.significant else ""
    return Study(
        commit,
        change if found.kind == "revert" else _without_lines(change),
        found,
        is_repair,
        diff_hash(change),
        traced if is_repair else traced._replace(added_names=[], removed_names=[]),
        lesson,
        stored_spots(_undoing(message, change, config, found, traced)) if is_certain or lesson else [],
        redact(body)[:MAX_BODY_LENGTH],
        _code_words(traced) if found.significant else [],
        array("I", name_hashes(traced.added_names + NAME.findall(parsed.subject))).tobytes(),
    )


def _undoing(message: str, change: Change, config: Config, found: Classification, traced: Trace) -> list[HashedEdit]:
    if found.significant:
        return traced.undoing()
    # A comment is worth guarding only if it was wrong enough for its fix to name the commit that wrote it.
    files = traced_files(change, config) if cited_causes(message) else []
    return [spot.inverse() for file in files for edit in file.edits if (spot := comment_spot(edit, file.path))]


def _without_lines(change: Change) -> Change:
    return Change(
        [FileChange(file.path, file.old_path, file.status, [], truncated=file.truncated) for file in change.files]
    )


def _code_words(traced: Trace) -> list[str]:
    names = dict.fromkeys([*traced.added_names[:300], *traced.removed_names])
    compounds = [name for name in names if "_" in name or not (name[1:].islower() or name.isupper())]
    return [*(symbol for _, symbol in traced.symbols[:12]), redact(" ".join(compounds[:MAX_SEARCHED_NAMES]))]
