"""An event type's own definition decides what leaves and what a purge erases. One that says nothing is private."""

import json

import pytest

from gitevolve.memory.events.base import EVENT_TYPES, Event, Sharing
from gitevolve.memory.events.codec import encode_event
from gitevolve.memory.events.fields import TEXT, required
from gitevolve.memory.index import journal_rows
from gitevolve.memory.index.database import blank_index
from gitevolve.memory.index.ingest import ingest_line
from gitevolve.memory.store import open_memory
from gitevolve.memory.tracking import TRACKING
from gitevolve.sync.ledger import Hold, load_ledger
from team import NOTES, Team, as_line, lesson_line


class Remark(Event):
    text = required(TEXT)


# Set afterwards, so that the type is known only to the tests that enter it.
Remark.TYPE = "remark"


@pytest.fixture
def team(tmp_path):
    return Team(tmp_path)


@pytest.fixture
def remarks(monkeypatch):
    monkeypatch.setitem(EVENT_TYPES, Remark.TYPE, Remark)


def remark_line(commit, text):
    remark = Remark.create(text)
    remark.commit = commit
    remark.text = text
    return encode_event(remark)


def test_a_type_that_says_nothing_and_an_unknown_line_stay_even_on_a_pushed_commit(team, remarks):
    ours = team.first
    pushed = ours.head()
    ours.plant(
        remark_line(pushed, "zebra"),
        as_line({"v": 1, "type": "omen", "id": "1", "commit": pushed, "text": "zebra"}),
        as_line({"v": 2, "type": "outcome", "id": "2", "commit": pushed, "text": "zebra"}),
        as_line({"v": 2, "type": "decision", "id": "3", "note": "zebra"}),
        lesson_line("zebra", v=2),
    )
    assert ours.sync()["held"] == 5
    assert [event["commit"] for event in team.remote.journal()] == [pushed]
    assert "zebra" not in team.remote.every_object()


def test_what_a_remote_once_had_goes_back_to_it_and_to_no_other(team, remarks):
    ours = team.first
    lines = {remark_line(ours.head(), "zebra"), as_line({"v": 2, "type": "omen", "commit": ours.head()})}
    team.remote.plant(*lines)
    ours.sync()
    team.remote.git("update-ref", "-d", NOTES)
    ours.sync()
    assert lines < set(team.remote.lines())

    other = type(ours).create(team.folder / "other.git", "--bare")
    ours.git("push", "-q", str(other.path), "main")
    ours.sync(str(other.path))
    assert [event["type"] for event in other.journal()] == ["outcome"]


def test_a_type_that_follows_its_commit_leaves_with_it(team, remarks, monkeypatch):
    monkeypatch.setattr(Remark, "sharing", lambda self: Sharing.WITH_COMMIT)
    ours = team.first
    unpushed = ours.commit("Add notes", {"notes.txt": "Some\n"})
    ours.plant(remark_line(unpushed, "zebra"), remark_line(None, "okapi"))
    ours.sync()
    assert not team.remote.journal("remark")
    ours.push()
    ours.sync()
    assert [event["text"] for event in team.remote.journal("remark")] == ["zebra"]


def test_a_line_that_is_never_shared_does_not_go_back_either(team, remarks, monkeypatch):
    monkeypatch.setattr(Remark, "sharing", lambda self: Sharing.NEVER)
    ours = team.first
    line = remark_line(ours.head(), "zebra")
    ours.plant(line)
    team.remote.plant(line)
    assert ours.sync()["refused"] == {"remark events are never shared": 1}
    team.remote.git("update-ref", "-d", NOTES)
    assert ours.sync()["held"] == 0
    assert [event["type"] for event in team.remote.journal()] == ["outcome"]


def test_a_type_that_says_nothing_goes_with_the_purge_of_its_commit(team, remarks):
    ours = team.first
    start = ours.head()
    fix = ours.fix("csv")
    ours.plant(remark_line(fix, "zebra"), remark_line(start, "okapi"))
    ours.do("forget", "--purge", fix)
    assert [event["text"] for event in ours.journal("remark")] == ["okapi"]


def test_a_line_that_does_not_match_its_digest_is_not_sent(team):
    ours = team.first
    ours.remember("Keep the zebra")
    with open_memory(ours.open()) as memory:
        memory.index.execute("UPDATE events SET line = CAST(replace(line, 'zebra', 'zebrb') AS BLOB)")
    # The index is discarded, and the command runs again.
    ours.sync()
    assert [event["title"] for event in team.remote.journal("lesson")] == ["Keep the zebra"]


def test_a_ledger_saved_by_the_first_release_loads():
    held = {"1": "?", "2": "!", "3": "#", "4": "~", "5": "*", "6": "a" * 40}
    saved = {"tip": "b" * 40, "seq": 7, "held": held, "branches": ["c" * 40], "boundary": []}
    index = blank_index()
    index.set_meta("ref", json.dumps(saved))
    ledger = load_ledger(index, "ref", "b" * 40)
    named = [Hold.UNJUDGED, Hold.OWED, Hold.UNTIL_NAMED, Hold.UNNEEDED, Hold.UNTIL_ALL_PUSHED]
    assert list(ledger.held.values()) == [*named, "a" * 40]
    assert ledger.list_awaited() == {"a" * 40}
    assert [number for number in range(1, 9) if ledger.is_on_remote(number)] == [7]
    ledger.save(index, "ref")
    assert json.loads(index.meta("ref")) == saved


def test_ledgers_are_dropped_only_when_rows_get_new_numbers(monkeypatch):
    index = blank_index()
    line = remark_line(None, "zebra")
    ingest_line(index, line)
    index.set_meta(f"{TRACKING}1", "{}")
    assert journal_rows.take_out_unknown_rows(index) == []
    assert index.meta(f"{TRACKING}1")
    monkeypatch.setitem(EVENT_TYPES, Remark.TYPE, Remark)
    assert journal_rows.take_out_unknown_rows(index) == [line]
    assert index.meta(f"{TRACKING}1") is None
