"""All that can be said of one change before anything is recorded."""

from typing import NamedTuple

from gitevolve.classify.classifier import classify
from gitevolve.classify.diffhash import diff_hash
from gitevolve.classify.reading import NO_SIGNAL, Classification
from gitevolve.core.config import Config
from gitevolve.core.text import one_line
from gitevolve.git.change import Change
from gitevolve.git.commits import Commit
from gitevolve.learn.trace import NO_TRACE, Trace, trace
from gitevolve.memory.events import outcome_event
from gitevolve.memory.evidence import Event
from gitevolve.memory.redact import redact


class Study(NamedTuple):
    # With no id for a change that is not committed yet.
    commit: Commit
    change: Change
    found: Classification
    diff_hash: str | None
    trace: Trace

    def with_signal(self, name: str, reason: str) -> "Study":
        signals = {signal: why for signal, why in self.found.signals.items() if signal != NO_SIGNAL}
        return self._replace(found=self.found._replace(signals={name: reason} | signals))

    def as_outcome(self, event_id: str, evidence: str) -> Event:
        found = self.found
        return outcome_event(
            event_id,
            self.commit.time,
            commit=self.commit.sha or None,
            note=one_line(redact(self.commit.subject)),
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
    traced = trace(change, config, found.kind in ("fix", "revert")) if found.significant else NO_TRACE
    return Study(commit, change, found, diff_hash(change), traced)
