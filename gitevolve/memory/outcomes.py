"""The fold from events to a change's present state. It depends on the set of events, never on their order."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from gitevolve.memory.events.legacy_evidence import EVIDENCE, FAILURES, Event, latest
from gitevolve.memory.index.database import Index

SAME_CHANGE = ("rewrites", "duplicate_of")
# The id of work that was never committed is shorter.
COMMIT_ID_LENGTH = 40


class Outcome(NamedTuple):
    """One change, through all the commits that have carried it."""

    # Its current commit, or the id of work that was never committed.
    key: str
    # An outcome line with the current verdict and commit.
    line: Event
    # All that the journal says of each commit that carried it.
    events: dict[str, list[Event]]

    @property
    def commit(self) -> str | None:
        return self.line["commit"]  # type: ignore[no-any-return]

    @property
    def note(self) -> str:
        return str(self.line["outcome"]["note"])

    @property
    def failed(self) -> bool:
        return self.line["evidence"] in FAILURES

    @property
    def rewound(self) -> bool:
        return bool(self.line["rewound"])

    def note_on(self, key: str) -> str:
        """As one commit has it, for quoting: the current one may be a reworded copy that is never pushed."""
        reading = reading_of(key, self.events[key])
        return str(reading["outcome"]["note"]) if reading else ""

    def of_type(self, event_type: str) -> list[Event]:
        return [event for events in self.events.values() for event in events if event["type"] == event_type]

    def links_in(self, rel: str) -> list[Event]:
        """From other changes to this one."""
        return _links(self.events, rel, "target")

    def links_out(self, rel: str) -> list[Event]:
        return _links(self.events, rel, "commit")


def outcome_of(index: Index, key: str) -> Outcome | None:
    events = _same_change(index, key)
    return _untouched(index, key, events) or _folded(index, events)


def _untouched(index: Index, key: str, events: dict[str, list[Event]]) -> Outcome | None:
    """What `_folded` gives for most commits, sooner: those that nothing has rewritten, judged, cited or undone."""
    bearing = [event for event in events[key] if not _is_aside(event, key)]
    if len(events) > 1 or len(bearing) > 1 or not bearing:
        return None
    (line,) = bearing
    if line["type"] != "outcome" or line["evidence"] != "committed" or line.get("commit") != key or line["id"] == key:
        return None
    evidence = "merged" if _is_merged(index, key) else "committed"
    status, score = EVIDENCE[evidence]
    verdict = line["outcome"] | {"status": status, "score": score}
    return Outcome(key, line | {"evidence": evidence, "outcome": verdict, "rewound": False}, events)


def _is_aside(event: Event, key: str) -> bool:
    """Lessons, the commit's own links and suspicions do not bear on its verdict."""
    if event["type"] == "link":
        return event["target"] != key or (event["rel"] == "fixes" and event.get("how") != "cited")
    return bool(event["type"] == "lesson")


def _folded(index: Index, events: dict[str, list[Event]]) -> Outcome | None:
    readings = {name: found for name, about in events.items() if (found := reading_of(name, about))}
    if not readings:
        return None
    current = _current_key(events, readings)
    reading = readings[current]
    evidence, reason = _evidence(index, events, readings, current)
    verdict = dict(zip(("status", "score"), EVIDENCE.get(evidence, ()), strict=False))
    commit = None if current == reading["id"] else current
    recorded = [e for about in events.values() for e in about if e["type"] == "outcome"] or [reading]
    line = reading | {
        "type": "outcome",
        "id": min(recorded, key=lambda event: (event["timestamp"], event["id"]))["id"],
        "commit": commit,
        "evidence": evidence,
        "outcome": reading["outcome"] | verdict,
        "rewound": bool(commit) and _all_rewound(events),
    }
    return Outcome(current, line | ({"verdict_reason": reason} if reason else {}), events)


def outcomes(index: Index) -> Iterator[Outcome]:
    """One for each change, newest first."""
    rows = index.execute("SELECT time, key, parent FROM changes ORDER BY time DESC, n DESC").fetchall()
    seconds = ({key: parent for _, key, parent in same} for _, same in groupby(rows, key=lambda row: row[0]))
    keys = (key for parents in seconds for key in _children_first(parents))
    for key, outcome in index.each(lambda key: (key, outcome_of(index, key)), keys):
        if outcome and outcome.key == key:
            yield outcome


def _children_first(parents: dict[str, str | None]) -> list[str]:
    """Scripts and rebases make many commits in one second, and they need not have been learned in order."""
    ordered: dict[str, None] = {}
    for newest in reversed(parents):
        lineage: list[str] = []
        key: str | None = newest
        while key is not None and key in parents and key not in ordered and len(lineage) < len(parents):
            lineage.append(key)
            key = parents[key]
        ordered |= dict.fromkeys(reversed(lineage))
    return list(reversed(ordered))


def verdict_words(outcome: Outcome) -> str:
    evidence = outcome.line["evidence"]
    if outcome.rewound and not outcome.failed:
        return "rewound"
    return {"committed": "unverified", "fixed": "fixed later"}.get(evidence, str(evidence).replace("_", " "))


def standing(index: Index, links: list[Event]) -> list[Event]:
    """Links whose commit still counts: it has not been reset away."""
    return [link for link in links if not _all_rewound(_same_change(index, link["commit"]))]


def reverts_in_force(index: Index, outcome: Outcome) -> list[Event]:
    """Reverts of this change that have not themselves been reverted."""
    reverts = standing(index, outcome.links_in("reverts"))
    return [link for link in reverts if not standing(index, _links(_same_change(index, link["commit"]), "reverts"))]


def carriers_of(index: Index, key: str) -> list[str]:
    """Return every commit that has carried a change, starting with `key` if that is one."""
    return [name for name in _same_change(index, key) if len(name) >= COMMIT_ID_LENGTH]


def links_to(index: Index, key: str, rel: str) -> list[Event]:
    """Return the links of one kind from other changes to this one, which need not have an outcome."""
    return _links(_same_change(index, key), rel)


def reading_of(key: str, about: list[Event]) -> Event | None:
    """How one commit was classified: by its outcome, or by the link that joined it to an earlier one."""
    own = [event for event in about if (event.get("commit") or event["id"]) == key]
    found = [e for e in own if e["type"] == "outcome"] or [e["reading"] for e in own if _has_reading(e)]
    return latest(found) if found else None


def is_rewound(about: list[Event]) -> bool:
    marks = [event for event in about if event["type"] == "rewound"]
    return bool(marks) and bool(latest(marks)["rewound"])


def _has_reading(event: Event) -> bool:
    return event["type"] == "link" and "reading" in event


def _same_change(index: Index, key: str) -> dict[str, list[Event]]:
    events: dict[str, list[Event]] = {}
    waiting = [key]
    while waiting:
        if (name := waiting.pop()) not in events:
            events[name] = index.about(name)
            joins = [e for e in events[name] if e["type"] == "link" and e["rel"] in SAME_CHANGE]
            waiting += [link[end] for link in joins for end in ("commit", "target")]
    return events


def _links(events: dict[str, list[Event]], rel: str, our_end: str = "target") -> list[Event]:
    """A link within one change, such as from a fixup that was squashed in, says nothing of it."""
    far_end = "commit" if our_end == "target" else "target"
    found = {
        (e["timestamp"], e["commit"], e["target"], e.get("how", "")): e
        for key, about in events.items()
        for e in about
        if e["type"] == "link" and e["rel"] == rel and e[our_end] == key and e[far_end] not in events
    }
    return [found[order] for order in sorted(found)]


def _all_rewound(events: dict[str, list[Event]]) -> bool:
    commits = [about for key, about in events.items() if any(event.get("commit") == key for event in about)]
    return bool(commits) and all(map(is_rewound, commits))


def _current_key(events: dict[str, list[Event]], readings: dict[str, Event]) -> str:
    def currency(key: str) -> tuple[bool, bool, bool, str, bool, str]:
        joins = [e for e in events[key] if e["type"] == "link" and e["target"] == key]
        rels = {link["rel"] for link in joins}
        is_commit = readings[key]["id"] != key
        live = not is_rewound(events[key])
        return is_commit, live, "rewrites" not in rels, readings[key]["timestamp"], "duplicate_of" not in rels, key

    return max(readings, key=currency)


def _evidence(
    index: Index, events: dict[str, list[Event]], readings: dict[str, Event], current: str
) -> tuple[str, str]:
    if standing(index, _links(events, "reverts")):
        return "reverted", ""
    # A run of the tests speaks only for the content that it ran on.
    same_content = [key for key in readings if readings[key].get("diff_hash") == readings[current].get("diff_hash")]
    verdicts = [e for key in same_content for e in events[key] if e["type"] == "verdict" and e["target"] == key]
    verdict = latest(verdicts) if verdicts else {"evidence": readings[current]["evidence"], "reason": ""}
    evidence = verdict["evidence"]
    if evidence in FAILURES:
        return evidence, verdict["reason"]
    if standing(index, [link for link in _links(events, "fixes") if link.get("how") == "cited"]):
        return "fixed", ""
    if evidence in ("committed", "uncommitted") and readings[current]["id"] != current:
        return "merged" if any(_is_merged(index, key) for key in events) else "committed", ""
    return evidence, verdict["reason"]


def _is_merged(index: Index, key: str) -> bool:
    return bool(index.value("SELECT merged FROM changes WHERE key = ?", key))
