import json

from gitevolve.memory import journal
from gitevolve.memory.events.codec import encode_event
from gitevolve.memory.events.lesson_events import LessonEvent, TombstoneEvent
from sandbox import Sandbox

NEWER = b'{"v": 2, "type": "omen", "id": "later"}'
DAMAGED = b'{"v":1,"type":"lesson","title":"' + b"cut short " * 40


def test_export_is_every_line_byte_for_byte_oldest_first(repo, cli):
    late, early = (encode_event(LessonEvent.titled(f"rule{when}", "remember", "A rule", when)) for when in (2000, 1000))
    journal.append(repo.open(), [late, DAMAGED.strip(), early, NEWER])

    assert cli("export").out.encode().splitlines() == [NEWER, early, late, DAMAGED.strip()]
    assert cli("export", "--json").out.encode().splitlines() == [NEWER, early, late]


def test_export_finishes_pending_work(repo, cli, fix):
    sha = repo.commit("Fix the port", {"net/port.js": "export const port = 8080;\n"})
    assert sha in [event.get("commit") for event in repo.events("outcome")]


def test_an_export_imports_whole_and_once(repo, cli, fix, store, tmp_path, monkeypatch):
    journal.append(repo.open(), [NEWER])
    exported = cli("export").out
    path = store("ours.jsonl", exported)
    monkeypatch.chdir(Sandbox.create(tmp_path / "other").path)

    (first,), (second,) = cli.json("import", path), cli.json("import", path)

    assert first["imported"]["outcome"] == 2 and first["imported"]["lesson"] == 1
    assert (second["imported"], second["known"]) == ({}, len(exported.splitlines()))
    assert cli("export").out == exported


def test_a_reformatted_export_adds_nothing(cli, fix, store):
    events = cli.json("export")
    for name in ("spaced.jsonl", "array.json"):
        assert cli.json("import", store(name, events))[0]["imported"] == {}


def test_purged_and_damaged_lines_stay_out(cli, store):
    secret = LessonEvent.titled("leak", "remember", "The password is in here").data
    purge = TombstoneEvent.for_purge("leak").data
    broken = LessonEvent.titled("broken", "remember", "No paths").data | {"paths": 3}

    (together,) = cli.json("import", store("a.jsonl", [secret, broken, purge]))
    (later,) = cli.json("import", store("b.jsonl", [secret]))

    assert [(one["line"], one["problem"]) for one in together["problems"]] == [(2, "its paths is missing or malformed")]
    assert together["skipped"] == later["skipped"] == {"purged from this memory": 1}
    assert [json.loads(line) for line in cli("export").out.splitlines()] == [purge]
