import json
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitevolve.core.errors import EvolveError
from gitevolve.memory import journal, segments
from gitevolve.memory.events.change_events import LinkEvent, OutcomeEvent, RewoundEvent, VerdictEvent
from gitevolve.memory.events.codec import encode_event
from gitevolve.memory.events.lesson_events import LessonEvent, TombstoneEvent
from gitevolve.memory.index.database import blank_index
from gitevolve.memory.index.ingest import ingest_line
from gitevolve.memory.lessons import lessons
from gitevolve.memory.notes import note_for
from gitevolve.memory.outcomes import outcomes
from gitevolve.memory.store import open_memory
from team import NOTES, Member, lesson_line


@pytest.fixture
def ours(tmp_path):
    return Member.create(tmp_path / "ours")


def having(event, **fields):
    for name, value in fields.items():
        assert hasattr(type(event), name)
        setattr(event, name, value)
    return event


def test_sealed_files_never_change_and_a_write_touches_only_the_newest(ours):
    repo, written, sealed = ours.open(), [], {}
    for batch in range(6):
        written += (lines := [lesson_line(f"Lesson {batch} {n}", remedy="word " * 2000) for n in range(5)])
        before, after = journal.append(repo, lines)
        assert journal.compare_tips(repo, before, after) == (lines, [])
        files = segments.files_of(repo, after)
        assert sealed.items() <= files.items()
        sealed = {path: blob for path, blob in files.items() if path != segments.NEWEST}
    assert len(sealed) == 2 and sorted(ours.lines()) == sorted(written)
    assert max(segments.sizes_of(repo, list(files.values())).values()) <= segments.SEAL_BYTES
    ours.git("fsck", "--strict")


@given(st.lists(st.lists(st.integers(1, 60_000), min_size=1, max_size=6), max_size=6))
def test_cutting_into_files_keeps_every_line(writes):
    files, written = {segments.NEWEST: b""}, []
    for sizes in writes:
        lines = [b"%d" % (len(written) + number) + b"x" * size for number, size in enumerate(sizes)]
        files |= segments.append_lines(files[segments.NEWEST], lines)
        written += lines
        assert files[segments.NEWEST].endswith(lines[-1] + b"\n")
    assert sorted(line for content in files.values() for line in content.splitlines()) == sorted(written)
    assert all(len(content) <= segments.SEAL_BYTES for content in files.values())


def test_a_write_that_fails_leaves_nothing(ours):
    with open_memory(ours.open()) as memory:
        malformed = having(LessonEvent.titled("2", "remember", "Not"), paths=[7])
        with pytest.raises(EvolveError, match="its paths is missing or malformed"):
            memory.record(LessonEvent.titled("1", "remember", "Sound"), malformed)
        assert not memory.take(b"{") and not memory.take(lesson_line("Two lines").replace(b",", b",\n"))
        assert not list(lessons(memory.index)) and not ours.tip()


def test_a_write_starts_again_when_the_ref_moves_under_it(ours):
    repo, rivals = ours.open(), [lesson_line("Rival")]

    def build(tip):
        if rivals:
            ours.plant(rivals.pop())
        return journal.write_extension(repo, tip, [lesson_line("Ours")], {})

    journal.advance(repo, build)
    assert ours.titles() == {"Rival", "Ours"}


def test_a_note_is_replaced_at_whatever_depth_git_left_it(ours):
    fix = ours.commit("Start")
    journal.append(ours.open(), [lesson_line("One")], {fix: "First\n"})
    ours.git("notes", "--ref=evolve", "append", "-m", "Second", fix)
    journal.append(ours.open(), [lesson_line("Two")], {fix: "Third\n"})
    assert ours.git("notes", "--ref=evolve", "show", fix) == "Third"


def test_a_sha256_repository(tmp_path):
    ours, remote = (Member.create(tmp_path / name, "--object-format=sha256") for name in ("ours", "remote"))
    ours.git("remote", "add", "origin", str(remote.path))
    ours.do("learn")
    fix = ours.fix("csv")
    ours.push("HEAD:refs/heads/work")
    ours.sync()
    assert "Fix crash in csv" in remote.git("notes", "--ref=evolve", "show", fix)
    assert NOTES in ours.do("forget", "--purge", fix).out


COMMITS = st.sampled_from([letter * 40 for letter in "abcd"])
LESSONS = st.sampled_from(["1111", "2222"])
FEW = st.integers(0, 2)
WORDS = st.sampled_from(["one", "two"])
RELS = st.sampled_from(["fixes", "reverts", "rewrites", "duplicate_of", "relands"])


def outcome(commit, when, note):
    facts = {"signals": [], "diff_hash": note, "evidence": "committed", "paths": [], "kind": "fix", "significant": True}
    return OutcomeEvent.for_change(commit[:16], when, commit=commit, note=note, **facts)


@st.composite
def events(draw):
    commit, other, lesson, when, revision, word = map(draw, (COMMITS, COMMITS, LESSONS, FEW, FEW, WORDS))
    evidence = draw(st.sampled_from(["validated", "rolled_back", "committed"]))
    how = draw(st.sampled_from(["cited", "suspected"]))
    of_lesson = draw(st.sampled_from(["supersedes", "acknowledges"]))
    verdict = having(VerdictEvent.create(word, when), commit=commit, target=commit, revision=revision)
    choices = [
        outcome(commit, when, word),
        having(LinkEvent.between(commit, draw(RELS), other, when), how=how),
        having(LinkEvent.between(commit, "rewrites", other, when), own_outcome=outcome(commit, when, word)),
        having(LinkEvent.between(commit, of_lesson, lesson, when), how=draw(st.sampled_from(["retire", "replaced"]))),
        having(LessonEvent.titled(lesson, "fix", word, when), commit=commit, revision=revision),
        having(verdict, evidence=evidence, reason=word),
        having(RewoundEvent.create(word, when), commit=commit, rewound=word == "one", revision=revision),
        having(TombstoneEvent.create(word, when), target=lesson, revision=revision),
    ]
    return encode_event(draw(st.sampled_from(choices)))


def folded(lines):
    index = blank_index()
    for line in lines:
        ingest_line(index, line)
    changes = {one.key: (one.line.data, note_for(index, one.key)) for one in outcomes(index)}
    return json.dumps([changes, {one.id: one.as_json() for one in lessons(index)}], sort_keys=True)


@given(st.lists(events(), min_size=8, max_size=25), st.randoms(use_true_random=False))
def test_the_fold_ignores_order_and_duplicates(lines, chance):
    shuffled = lines + chance.sample(lines, len(lines) // 2)
    chance.shuffle(shuffled)
    assert folded(shuffled) == folded(lines)


@given(st.lists(events(), max_size=6))
def test_the_short_way_gives_what_the_whole_fold_gives(lines):
    lines = [encode_event(outcome(letter * 40, 0, "one")) for letter in "abcd"] + lines
    quick = folded(lines)
    with mock.patch("gitevolve.memory.outcomes._fold_untouched", return_value=None):
        assert folded(lines) == quick
