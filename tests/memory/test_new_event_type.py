"""A type of event is one definition. The index, sync and purge need no other word of it."""

from contextlib import contextmanager

import pytest

from gitevolve.memory.events.base import EVENT_TYPES, Event
from gitevolve.memory.events.codec import encode_event
from gitevolve.memory.events.fields import TEXT, required
from gitevolve.memory.events.lesson_events import LessonEvent
from gitevolve.memory.store import open_memory
from team import Team

WORDS = "The zeppelin test is flaky"


@contextmanager
def later_release():
    """Give the type that a later release adds. Outside, it is unknown."""

    class RemarkEvent(Event):
        TYPE = "remark"

        text = required(TEXT)

        def add_to_index(self, index):
            index.add_words(self.commit, title=self.text, body="", paths=[], code=[])

    try:
        yield RemarkEvent
    finally:
        del EVENT_TYPES[RemarkEvent.TYPE]


@pytest.fixture
def team(tmp_path):
    return Team(tmp_path)


@pytest.fixture
def fix(team):
    commit = team.first.fix("csv")
    team.first.push()
    team.first.sync()
    return commit


def make_remark(remark_type, commit):
    remark = remark_type.create("abcd1234")
    remark.commit = commit
    remark.text = WORDS
    return remark


def record(member, event):
    with open_memory(member.open()) as memory:
        memory.record(event)


def read_texts(member, remark_type):
    with open_memory(member.open()) as memory:
        return [remark.text for remark in memory.index.of_type(remark_type)]


def is_recalled(member):
    return "Fix crash in csv" in member.do("recall", "zeppelin", code=None).out


def test_it_is_indexed_and_stays_private_though_its_commit_is_pushed(team, fix):
    with later_release() as remark_type:
        assert not is_recalled(team.first)
        record(team.first, make_remark(remark_type, fix))
        assert is_recalled(team.first)
        assert team.first.sync()["sent"] == 0
        assert team.remote.journal("remark") == []


def test_it_goes_when_its_commit_is_purged(team, fix):
    with later_release() as remark_type:
        record(team.first, make_remark(remark_type, fix))
        team.first.do("forget", "--purge", fix)
        assert read_texts(team.first, remark_type) == []
        assert WORDS.encode() not in b"".join(team.first.lines())


def test_a_line_that_arrived_before_the_upgrade_shows_after_it(team, fix):
    with later_release() as remark_type:
        line = encode_event(make_remark(remark_type, fix))
    team.remote.plant(line)
    assert team.first.sync()["received"] == 1
    private = LessonEvent.titled("1234abcd", "conversation", "Not for the team")
    record(team.first, private)
    assert not is_recalled(team.first)

    with later_release() as remark_type:
        assert read_texts(team.first, remark_type) == [WORDS]
        assert is_recalled(team.first)
        assert team.first.sync()["sent"] == 0
    assert team.first.lines().count(line) == 1


def test_a_subclass_that_adds_fields_does_not_replace_its_type():
    class SourcedLesson(LessonEvent):
        source = required(TEXT)

    assert EVENT_TYPES[SourcedLesson.TYPE] is LessonEvent
