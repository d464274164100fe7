"""All that can be said of one change without its history. Pure, so that it can be done in another process."""

import re
from array import array
from typing import NamedTuple

from gitevolve.classify.classifier import classify
from gitevolve.classify.diffhash import diff_hash
from gitevolve.classify.reading import NO_SIGNAL, Classification
from gitevolve.core.config import Config
from gitevolve.core.text import one_line
from gitevolve.git.change import Change, FileChange
from gitevolve.git.commits import Commit
from gitevolve.learn.distil import LessonText, distil_fix
from gitevolve.learn.trace import NAME, Trace, name_hashes, trace
from gitevolve.memory.events import outcome_event
from gitevolve.memory.evidence import Event
from gitevolve.memory.redact import redact

MAX_BODY_LENGTH = 2_000
MAX_SEARCHED_NAMES = 40
TRAILER = re.compile(r"(?im)^(?:[a-z]+(?:-[a-z]+)+|cc|fixes|closes|bug|refs?):? +\S+(?:.*[>)])?$|https?://\S+")


class Study(NamedTuple):
    # With no id for a change that is not committed yet.
    commit: Commit
    # Only a revert, which is read again with history at hand, keeps its lines.
    change: Change
    found: Classification
    diff_hash: str | None
    trace: Trace
    fix_lesson: LessonText | None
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
    found = classify(change, commit.message, config)
    traced = trace(change, config, guarded=found.kind in ("fix", "revert"))
    is_fix = found.significant and found.kind == "fix"
    body = TRAILER.sub("", commit.message[: 2 * MAX_BODY_LENGTH].partition("\n")[2]) if found.significant else ""
    return Study(
        commit,
        change if found.kind == "revert" else _without_lines(change),
        found,
        diff_hash(change),
        traced if is_fix or mentions_a_repair(commit.message) else traced._replace(added_names=[], removed_names=[]),
        distil_fix(commit.message, change, config) if is_fix else None,
        redact(body)[:MAX_BODY_LENGTH],
        _code_words(traced) if found.significant else [],
        array("I", name_hashes(traced.added_names + NAME.findall(commit.subject))).tobytes(),
    )


def mentions_a_repair(message: str) -> bool:
    """A repair of a test, the build or a manual has that kind, and still has a cause."""
    return bool(re.search(r"(?i)\A[^\n]*\bfix|\nfixes:(?! *(?:#|http))|\bregression (?:from|since|in)\b", message))


def _without_lines(change: Change) -> Change:
    return Change(
        [FileChange(file.path, file.old_path, file.status, [], truncated=file.truncated) for file in change.files]
    )


def _code_words(traced: Trace) -> list[str]:
    names = dict.fromkeys([*traced.added_names[:300], *traced.removed_names])
    compounds = [name for name in names if "_" in name or not (name[1:].islower() or name.isupper())]
    return [*(symbol for _, symbol in traced.symbols[:12]), redact(" ".join(compounds[:MAX_SEARCHED_NAMES]))]
