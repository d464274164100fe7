"""Whether one event may leave for a remote. Each type states its rule in `sharing()`; this applies it."""

import json
import re
from collections.abc import Iterable
from typing import TypeGuard

from gitevolve.memory.events.base import COMMIT, Event, Sharing, is_commit_id, of_type
from gitevolve.memory.events.change_events import LinkEvent, Relation
from gitevolve.memory.events.lesson_events import LessonEvent, ProposalEvent
from gitevolve.memory.index.database import Index
from gitevolve.memory.outcomes import outcome_of
from gitevolve.memory.store import Memory
from gitevolve.sync.ledger import Hold, Ledger, Reason
from gitevolve.sync.remote import find_present_commits, list_commits_between
from gitevolve.sync.unpushed_words import find_drafts, quotes_draft, without_private_titles


class RemoteState:
    """What a remote has: our events, as the ledger stands at any moment, and the commits that have been asked about."""

    def __init__(self, memory: Memory, ledger: Ledger, branches: set[str]) -> None:
        self._memory = memory
        self._ledger = ledger
        self._branches = branches
        # A fold over this can reveal nothing that the remote lacks.
        self.index = memory.index.showing(self._has_row)
        self.pushed: set[str] = set()

    def look_up_commits(self, events: Iterable[Event]) -> None:
        """Set `pushed` to those of the commits bearing on these events that the remote's branches reach."""
        commits = set()
        for event in events:
            for commit in _list_bearing_commits(self._memory.index, event):
                # An old commit takes a long walk to find, which is spared where the remote's journal names it.
                if commit == event.commit or not self.journal_names(commit):
                    commits.add(commit)
        repo = self._memory.repo
        unpushed = list_commits_between(repo, self._branches, commits)
        self.pushed = find_present_commits(repo, commits) - unpushed

    def journal_names(self, key: str) -> bool:
        """Return whether the remote's journal has an event with this id, or of this commit."""
        return any(key in (event.id, event.commit) for event in self.index.about(key))

    def knows(self, key: str) -> bool:
        """Return whether naming this commit or id tells the remote nothing new."""
        return key in self.pushed or self.journal_names(key)

    def _has_row(self, number: int, event: Event) -> bool:
        # Ledgers of earlier releases do not list the events that are never shared.
        return self._ledger.is_on_remote(number) and event.sharing() is not Sharing.NEVER


def judge_event(memory: Memory, remote: RemoteState, event: Event) -> Reason | None:
    """Return why an event must stay, or None if it may leave. A lesson may get a copy to leave in its place."""
    reason = _apply_sharing_rule(memory.index, remote, event)
    if reason:
        return reason
    if is_lesson_of_commit(event):
        return _judge_words(memory, remote, event)
    return None


def is_lesson_of_commit(event: Event) -> TypeGuard[LessonEvent]:
    return isinstance(event, LessonEvent) and bool(event.commit)


def _apply_sharing_rule(index: Index, remote: RemoteState, event: Event) -> Reason | None:
    match event.sharing():
        case Sharing.NEVER | Sharing.WHEN_NEEDED:
            # A purge tombstone leaves by another way, when the remote is found to hold what it covers.
            return Hold.UNNEEDED
        case Sharing.WITH_TEAM:
            return _await_quoted_changes(index, remote, event)
        case Sharing.ONCE_NAMED if remote.index.with_id(event.id):
            return None
        case Sharing.WITH_COMMIT if event.commit:
            return _await_commit_and_target(index, remote, event)
        case Sharing.WITH_TARGET if event.target:
            return _await_commit_and_target(index, remote, event)
    # Whatever no rule lets go is private.
    return Hold.UNTIL_NAMED


def _await_commit_and_target(index: Index, remote: RemoteState, event: Event) -> Reason | None:
    """Return the event's commit or target, if the remote still lacks it."""
    if event.commit and event.commit not in remote.pushed:
        return event.commit
    if not event.target or remote.knows(event.target):
        return None
    # A message may cite a rule by a name that memory does not know. The remote has that message.
    is_citation = isinstance(event, LinkEvent) and event.relation == Relation.CITES
    if is_citation and not index.with_id(event.target):
        return None
    return event.target


def _await_quoted_changes(index: Index, remote: RemoteState, event: Event) -> Reason | None:
    for carriers in _find_quoted_changes(index, event):
        if not any(map(remote.knows, carriers)):
            return Hold.UNTIL_ALL_PUSHED
    return None


def _judge_words(memory: Memory, remote: RemoteState, lesson: LessonEvent) -> Reason | None:
    """Hold a lesson on a pushed commit if it has words from commits that were never pushed, or from their requests."""
    if lesson.description and not remote.journal_names(lesson.description):
        return lesson.description
    if lesson.revision and quotes_draft(memory.repo, remote.index, memory.index, lesson, remote.knows):
        return Hold.UNTIL_NAMED
    copy = without_private_titles(remote.index, memory.index, lesson)
    if copy.earlier != lesson.earlier:
        memory.record(copy)
        return Hold.UNNEEDED
    return None


def _list_bearing_commits(index: Index, event: Event) -> list[str]:
    """Return the commits whose presence on the remote decides whether an event may leave."""
    commits = [key for key in (event.commit, event.target) if key and is_commit_id(key)]
    for carriers in _find_quoted_changes(index, event):
        commits += carriers
    if is_lesson_of_commit(event) and event.revision:
        commits += find_drafts(index, event)
    return commits


def _find_quoted_changes(index: Index, event: Event) -> list[list[str]]:
    """Return, for each fix that a lesson from a proposal quotes, the commits that have carried it."""
    if not isinstance(event, LessonEvent) or not event.proposal:
        return []
    proposals = of_type(index.with_id(event.proposal), ProposalEvent)
    evidence = json.dumps([proposal.evidence for proposal in proposals])
    changes = []
    for commit in set(re.findall(COMMIT.pattern, evidence)):
        outcome = outcome_of(index, commit)
        if outcome:
            changes.append([key for key in outcome.events if is_commit_id(key)])
    return changes
