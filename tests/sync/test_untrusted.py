import json
import os
import subprocess
import sys
import tracemalloc
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitevolve.memory import segments
from gitevolve.memory.erasure import apply_purges, list_marks
from gitevolve.memory.events.base import format_time
from gitevolve.memory.events.change_events import LinkEvent, OutcomeEvent, Relation
from gitevolve.memory.events.codec import MAX_LINE_BYTES, try_parse_event
from gitevolve.memory.index.database import blank_index
from gitevolve.memory.index.ingest import ingest_line
from gitevolve.memory.lessons import lessons
from gitevolve.memory.notes import note_for
from gitevolve.memory.outcomes import outcomes
from team import NOTES, Team, as_line, lesson_line

ESCAPES = "\x1b[2J\x1b]0;title\x07\x9b31m\u202e"
SHA = "a" * 40


@pytest.fixture
def team(tmp_path):
    return Team(tmp_path)


def outcome(commit=SHA, note="A note", **more):
    facts = {"signals": [], "diff_hash": None, "evidence": "committed", "paths": [], "kind": "fix", "significant": True}
    return dict(OutcomeEvent.for_change("0" * 16, 1_700_000_000, commit=commit, note=note, **facts).data) | more


def event_data(event_type, event_id, when=None, **fields):
    return {"v": 1, "type": event_type, "id": event_id, "timestamp": format_time(when), **fields}


def test_bad_lines_are_refused_and_reported_and_their_neighbours_taken(team):
    team.remote.plant(
        lesson_line("Before"),
        b'{"padding":"' + b"x" * MAX_LINE_BYTES + b'"}',
        b"[" * 30_000 + b"]" * 30_000,
        b'{"v":2,"deep":' + b"[" * 13 + b"]" * 13 + b"}",
        lesson_line("Joined") + lesson_line("by git"),
        b"\xff\xfe",
        lesson_line("Wrong shape", paths="*"),
        lesson_line("Wrong commit", commit="../../hooks/post-commit"),
        as_line(event_data("proposal", "1", kind="skill", title="", path="run.sh", draft="", evidence={}, revision=0)),
        b"",
        lesson_line("After") + b"\r",
    )
    assert "Refused 1 line from origin: over 64 KiB." in team.first.do("sync", "--dry-run").err
    assert team.first.sync()["refused"] == {
        "over 64 KiB": 1,
        "nested deeper than 12": 2,
        "not valid JSON": 2,
        "proposal events are never shared": 1,
        "its paths is missing or malformed": 1,
        "its commit is missing or malformed": 1,
    }
    assert team.first.titles() == {"Before", "After"}
    assert len(team.first.lines()) == 3
    assert team.first.sync()["refused"] == {}


def test_lines_of_a_newer_version_are_carried_untouched(team):
    lines = [
        b'{"v": 2, "type": "lesson", "id": [1]}',
        b'{"v":1,"type":"omen","target":{}}',
        lesson_line("New", key=[1]),
    ]
    team.remote.plant(*lines)
    team.first.sync()
    assert set(lines) < set(team.first.lines())
    team.first.do("forget", "--purge", team.first.remember("Something else"))
    team.remote.git("update-ref", "-d", NOTES)
    team.first.plant(as_line({"v": 2, "type": "outcome", "commit": SHA}), as_line({"v": 2, "type": "proposal"}))
    team.first.sync()
    assert set(lines) < set(team.remote.lines()) and len(team.remote.lines()) == 4


def test_a_huge_line_costs_no_memory_and_the_remote_stays_usable(team):
    huge = b"\n".join([lesson_line("Before"), b"x" * 20_000_000, lesson_line("After")])
    team.remote.plant_files({segments.NEWEST: huge})
    tracemalloc.start()
    result = team.first.sync()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result["refused"] == {"over 64 KiB": 1} and peak < 10_000_000
    assert team.first.titles() == {"Before", "After"} and len(team.remote.journal()) == 3


def test_past_the_limits_a_file_is_cut_short_and_a_journal_refused(team, monkeypatch):
    team.remote.plant_files({"archive/large.jsonl": b"\n".join([lesson_line("First"), *[b"{}"] * 400_000])})
    assert team.first.sync()["refused"] == {"the rest of a file of over 16 MiB": 1}
    assert team.first.titles() == {"First"}
    monkeypatch.setattr(segments, "MAX_JOURNAL_BYTES", segments.MIB)
    assert "over the limit of 1 MiB" in team.clone("other").do("sync", code=1).err


def test_an_odd_tree_is_not_followed(team):
    remote = team.remote
    blob = remote.git("hash-object", "-w", "--stdin", stdin=lesson_line("Sound").decode())
    bomb = remote.git("mktree", stdin=f"100644 blob {blob}\tleaf.jsonl\n")
    for _ in range(7):
        bomb = remote.git("mktree", stdin="".join(f"040000 tree {bomb}\t{number}\n" for number in range(50)))
    entries = [f"040000 tree {bomb}\tdeep", f"160000 commit {SHA}\tmodule", f"100644 blob {blob}\tsound.jsonl"]
    archive = remote.git("mktree", stdin="\n".join(entries))
    root = remote.git("mktree", stdin=f"040000 tree {archive}\tarchive\n040000 tree {bomb}\t{segments.NEWEST}\n")
    remote.git("update-ref", NOTES, remote.git("commit-tree", "-m", "Odd", root))
    team.first.sync()
    assert team.first.titles() == {"Sound"} and len(remote.lines()) == 2


def test_a_ref_that_is_no_commit_gets_one_line(team, monkeypatch):
    monkeypatch.setattr("gitevolve.sync.transfer.ATTEMPTS", 1)
    team.remote.git("update-ref", NOTES, team.remote.git("hash-object", "-w", "--stdin", stdin="text"))
    assert "is not a commit" in team.first.do("sync", code=1).err


def test_no_line_writes_a_file_runs_a_program_or_reaches_the_terminal(team):
    ours, text = team.first, f"parser {ESCAPES} $(touch ran) `touch ran`"
    paths = ["../outside", "--output=ran", ".git/hooks/post-commit", ":(exclude)x", ESCAPES, "a\0b", "README.md"]
    words = dict.fromkeys(("symptom", "cause", "remedy"), text)
    words |= dict.fromkeys(("symbols", "tests", "quote", "avoid", "earlier"), (text, "parser"))
    team.remote.plant(
        lesson_line(text, id="1" * 16, paths=paths, **words),
        lesson_line(text, id="2" * 16, paths=paths, commit=ours.head(), origin="fix", **words),
        as_line(outcome(note=text, signals=[text], kind=text, paths=paths, reason=text)),
        as_line(
            event_data("verdict", "3" * 16, target=SHA, commit=SHA, evidence="rolled_back", reason=text, revision=0)
        ),
        json.dumps({"v": 2, "type": text}, ensure_ascii=False).encode(),
    )
    team.remote.plant_files({"hooks/post-commit": b"touch ran", "config.toml": b"[validate]\ncommand='touch ran'"})
    ours.stage({"README.md": "A parser\n"})

    def files():
        return {path for path in team.folder.rglob("*") if not {"objects", "refs", "evolve"} & set(path.parts)}

    before = files()
    commands = ["sync", "log --all", "lessons --all", "lessons --markdown", "recall parser", "check", "context parser"]
    for command in [*commands, "show 11111111", "show 22222222", f"show {SHA}", "status", "forget 11111111"]:
        said = ours.do(*command.split())
        assert not set(said.out + said.err) & set("\x1b\x07\x9b\u202e"), command
    assert not set(ours.git("show", f"{NOTES}:aa/aa/{SHA[4:]}")) & set("\x1b\x07\x9b\u202e")
    assert files() == before and not (ours.path / ".git/evolve/config.toml").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_export_strips_escapes_on_a_terminal_and_nowhere_else(team):
    line = json.dumps(json.loads(lesson_line("Before\x9b\u202eafter")), ensure_ascii=False).encode()
    team.first.plant(line, b"damaged\x1b[2Jline")
    assert line.decode() in team.first.do("export").out
    screen, terminal = os.openpty()
    subprocess.run(["git", "evolve", "export"], cwd=team.first.path, stdout=terminal, check=True)
    os.close(terminal)
    shown = b""
    # A pseudo-terminal ends with an error.
    with open(screen, "rb", buffering=0) as stream, suppress(OSError):
        while chunk := stream.read(4096):
            shown += chunk
    assert b"Beforeafter" in shown and b"damagedline" in shown


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | st.just(SHA),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=3,
)
SOUND = [
    outcome(),
    json.loads(lesson_line("A lesson", commit=SHA, earlier=["Earlier"], restored=0, target=SHA)),
    dict(LinkEvent.between("b" * 40, Relation.REWRITES, SHA, 0).data, reading=outcome("b" * 40), how="cited", lines=[]),
    event_data("verdict", "1", 0, target=SHA, commit=SHA, evidence="validated", reason="", revision=0),
    event_data("tombstone", "2", 0, target=SHA, purge=False, revision=0),
]
FIELDS = [(number, key) for number, event in enumerate(SOUND) for key in event]


@given(st.lists(st.tuples(st.sampled_from(FIELDS), VALUES), min_size=1, max_size=6))
def test_whatever_passes_the_check_can_be_folded(changes):
    index = blank_index()
    for event in [*SOUND, *(SOUND[number] | {key: value} for (number, key), value in changes)]:
        ingest_line(index, line := json.dumps(event).encode())
        if parsed := try_parse_event(line):
            assert apply_purges(parsed, line, list_marks(parsed, line)) is None or parsed.purge
    assert list(outcomes(index)) and [lesson.as_json() for lesson in lessons(index)]
    assert "\x1b" not in note_for(index, SHA)
