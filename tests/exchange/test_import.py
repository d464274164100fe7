import hashlib
import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from gitevolve.exchange import gep, importing
from gitevolve.exchange.intake import Intake
from gitevolve.exchange.json_files import read_json
from gitevolve.exchange.projects import Project
from gitevolve.memory.events.codec import encode_event, parse_event
from gitevolve.memory.store import blank_memory
from gitevolve.memory.usage import read_usage

WHEN = "2026-03-01T10:00:00.000Z"
TOKEN = "ghp_" + "a1B2c3D4e5" * 4
PLUGIN = {
    "timestamp": WHEN,
    "gene_id": "ad_hoc",
    "signals": ["log_error"],
    "outcome": {"status": "failed", "score": 0.3, "note": "Session end: 2 files changed, +9/-1. Signals: [log_error]"},
    "diff_hash": "a" * 64,
}
ENGINE = {
    "type": "MemoryGraphEvent",
    "kind": "outcome",
    "id": "mge_1772359200000_0badcafe",
    "ts": WHEN,
    "signal": {"signals": ["log_error", "errsig:queue is full"], "error_signature": "queue is full"},
    "gene": {"id": "gene_drain", "category": "repair"},
    "outcome": {"status": "success", "score": 0.85, "note": "error_cleared|heuristic_delta"},
}
ENTRY = {
    "session_id": "unknown",
    "message_id": "mcp-1772359200000",
    "timestamp": WHEN,
    "status": "PROCESSED",
    "type": "barrier",
    "payload": {
        "rule": "Run migrations inside one transaction.",
        "context": "[Symptom/Intent]\nHalf a schema.\n[Failed Attempts]\nRerunning it.\n[Breakthrough]\nBEGIN first.",
        "tags": ["postgres"],
    },
}
PATTERNS = """\
# PATTERNS

- **shell/quoting**: Quote every expansion. (from mcp-1772359200000)

---
id: P-20260302-CLOCK-SKEW
category: Ops: on call
confidence: 9
status: Active
hit_count: 2
---
# Compare monotonic clocks
**Rationale**: Wall clocks jump --- often.
**Rule**: When timing:
1. **Use** a monotonic clock.

---
id: P-20260303-OLD
category: Style
status: Deprecated
---
# Use tabs
**Rule**: Indent with tabs.

---
id: P-20260304-EMPTY
category: Style
---
# Nothing yet
"""
RULE = (
    '---\nid: G1_RETRIES\nlevel: G1\nrationale: "Retry with jitter"\ntriggers: [retry]\n---\n# Retries\nAdd jitter.\n'
)
MEMORY = {
    "id": "00112233aabbccdd",
    "captured_at": WHEN,
    "problem": "Webhook: the signature check fails",
    "approach": "Verify against the raw body.",
    "tags": ["stripe"],
    "language": "python",
    "files": ["api/hook.py"],
    "gotchas": ["Middleware parses it first"],
}
PROMPTS = ["roll out feature flags", f"audit feature flags with {TOKEN}", "feature flags cleanup"]
MISSES = [{"prompt": text, "tokens": text.split(), "session_id": "s1", "recorded_at": WHEN} for text in PROMPTS]
COUNTS = {"count": 3, "sessions": ["s1", "s2", "s3"], "firstSurfaced": WHEN, "lastSurfaced": "2026-03-09T00:00:00Z"}
SKILL = {
    "id": "skill-0123456789",
    "type": "skill-upgrade",
    "status": "pending",
    "evidence": {"memoryId": MEMORY["id"], "reuseCount": 3},
    "proposal": {
        "target_path": "../../.git/hooks/webhook-check/SKILL.md",
        "diff": f"---\nname: x\ndescription: {MEMORY['problem']} (auto-derived from memory 1)\n---\n# Skill\n{TOKEN}\n",
    },
}
ROUTE = {
    "id": "route-0123456789",
    "type": "routing-addition",
    "status": "pending",
    "evidence": {"tokens": ["audit", "cleanup", "feature", "flags", TOKEN[4:].lower()], "sample_prompts": PROMPTS},
    "proposal": {"target_path": "rules/common/agent-intent-routing.md", "diff": "\n".join(PROMPTS)},
}
GENE = {"type": "Gene", "id": "gene_drain", "signals_match": ["queue_full"], "strategy": ["Drain the queue"]}
CAPSULE = {"type": "Capsule", "id": "c1", "gene": "gene_drain", "outcome": {"status": "success", "score": 0.9}}


@pytest.fixture
def everything(store):
    store("memory/evolution/memory_graph.jsonl", [PLUGIN, ENGINE])
    store("assets/gep/genes.json", {"version": 1, "genes": [GENE]})
    store("assets/gep/capsules.json", {"version": 1, "capsules": [CAPSULE]})
    store(".memory/evolution_ledger.json", [ENTRY])
    store(".memory/patterns.md", PATTERNS)
    store(".gemini/assa/LIBRARY/retries.md", RULE)
    store(".kodelythecc/memory/memories.jsonl", [MEMORY])
    store(".kodelythecc/evolve/reuse.json", {"byMemory": {MEMORY["id"]: COUNTS}})
    store(".kodelythecc/evolve/routing-misses.jsonl", MISSES)
    return store(".kodelythecc/evolve/proposals.jsonl", [SKILL, ROUTE]).parents[2]


def lines_of(report):
    return [(problem["line"], problem["problem"]) for problem in report["problems"]]


def test_a_dry_run_writes_nothing_and_foretells_the_import_which_happens_once(repo, cli, home, everything):
    (preview,) = cli.json("import", everything, "--dry-run")
    assert not (repo.path / ".git/evolve").exists() and not (home / ".local").exists() and not repo.git("for-each-ref")

    (first,) = cli.json("import", everything)
    tip, usage = repo.git("rev-parse", "refs/notes/evolve"), list(read_usage(repo.open().state_dir))
    (second,) = cli.json("import", everything)

    assert first == preview | {"dry_run": False}
    assert first["imported"] == {"outcome": 3, "lesson": 5, "use": 3, "miss": 3, "proposal": 2, "rule": 1}
    assert (second["imported"], second["known"]) == ({}, 17)
    assert (repo.git("rev-parse", "refs/notes/evolve"), list(read_usage(repo.open().state_dir))) == (tip, usage)
    assert TOKEN[4:].lower() not in (cli("export").out + json.dumps(usage)).lower()
    assert "G1_RETRIES" in cli("library", "list").out


def test_both_graph_forms_keep_their_verdicts_and_are_marked(cli, store):
    observed = ENGINE | {
        "id": "mge_2",
        "outcome": {"status": "failed", "score": 0.2, "note": "evolutionevent_observed"},
    }
    graph = [PLUGIN, PLUGIN | {"timestamp": "2026-03-02T00:00:00Z"}, ENGINE, ENGINE | {"kind": "attempt"}, observed]
    cli("import", store("graph.jsonl", graph))

    log = sorted(cli.json("log"), key=lambda line: line["outcome"]["score"])
    assert [(one["outcome"]["status"], one["keyword_verdict"]) for one in log] == [
        ("failed", False),
        ("failed", True),
        ("success", True),
    ]
    assert {(one["evidence"], one["commit"], one["source"]) for one in log} == {("imported", None, "evolver")}
    assert (log[2]["signals"], log[2]["timestamp"]) == (["log_error", "errsig"], "2026-03-01T10:00:00Z")
    assert "keyword" in cli("show", log[1]["id"]).out


def test_a_foreign_failure_fails_no_commit_even_with_its_hash(cli, fix, store):
    before = cli.json("log")
    cli("import", store("graph.jsonl", [PLUGIN | {"diff_hash": before[0]["diff_hash"], "commit": fix}]))
    assert [line for line in cli.json("log") if line["commit"]] == before


@pytest.mark.parametrize(
    ("options", "taken"), [([], "01234"), (["--project", "/srv/old"], "012345"), (["--all-projects"], "01234567")]
)
def test_only_this_projects_records_come_unless_asked(repo, cli, store, options, taken):
    repo.write({".evolver/workspace-id": "ours\n"})
    tags = [{}, {"cwd": str(repo.path / "src")}, {"workspace_id": "ours", "cwd": "/moved"}]
    tags += [{"workspace_id": "a-worktree", "cwd": str(repo.path)}, {"workspace_id": None, "cwd": None}]
    tags += [{"cwd": "/srv/old"}, {"cwd": f"{repo.path}-fork"}, {"workspace_id": "theirs"}]
    graph = [PLUGIN | tag | {"outcome": {"status": "success", "note": str(n)}} for n, tag in enumerate(tags)]

    cli("import", store("graph.jsonl", graph), *options)

    assert "".join(sorted(line["outcome"]["note"] for line in cli.json("log"))) == taken


def test_a_bad_line_is_named_and_costs_only_itself(cli, store):
    lines = [json.dumps(PLUGIN), "", '{"timestamp": "2026', "[1]", '{"other": 1}', "[" * 100_000]
    lines += [json.dumps(PLUGIN | change) for change in ({"timestamp": "1/2/26"}, {"outcome": {"status": "meh"}})]
    path = store("graph.jsonl", "\n".join(lines).encode() + b'\n{"note": "\xe4\xb8\n' + json.dumps(ENGINE).encode())

    (report,) = cli.json("import", path)

    assert report["imported"] == {"outcome": 2}
    assert [line for line, _ in lines_of(report)] == [3, 4, 5, 6, 7, 8, 9]
    assert f"{path}:7: not imported: its timestamp is not an ISO date: 1/2/26" in cli("import", path).err


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("ledger.json", '[\n  {\n<<<<<<< HEAD\n    "a": 1\n  }\n]', "ledger.json:3: not valid JSON"),
        ("graph.jsonl", json.dumps(PLUGIN).encode("utf-16"), "not UTF-8"),
        ("README.md", "# A project\n\n- **Fast**: very\n", "neither a page of ASSA's patterns"),
        ("package.json", '{"name": "x"}', "not a record of any known format"),
    ],
)
def test_a_file_with_nothing_to_take_is_refused_and_starts_no_memory(repo, cli, store, name, content, cause):
    path = store(name, content)
    assert cause in cli.refusal("import", path)
    assert "holds no store" in cli.refusal("import", path.parent)
    assert "No such file" in cli.refusal("import", path.parent / "absent")
    assert not (repo.path / ".git/evolve").exists()


def test_files_as_windows_saves_them_read_the_same(cli, everything):
    (clean,) = cli.json("import", everything)
    for path in (path for path in everything.rglob("*") if path.is_file()):
        path.write_bytes(b"\xef\xbb\xbf\r\n" + path.read_bytes().replace(b"\n", b"\r\n"))
    (again,) = cli.json("import", everything)
    assert (again["imported"], again["known"]) == ({}, sum(clean["imported"].values()))


def test_the_ledger_gives_lessons_and_names_the_line_of_a_bad_entry(cli, store):
    same_id = ENTRY | {"payload": {"rule": "Pin the locale in tests."}}
    path = store("ledger.json", [ENTRY, ENTRY | {"payload": {}}, same_id, ENTRY | {"status": "REWOUND"}])

    (report,) = cli.json("import", path)

    assert (
        lines_of(report) == [(16, 'its "payload.rule" is missing or empty')]
        and path.read_text().split("\n")[15] == "  {"
    )
    assert (report["imported"], report["skipped"]) == ({"lesson": 2}, {"from conversations that were rewound": 1})
    (hit,) = cli.json("recall", "postgres migrations")
    (lesson,) = [one for one in cli.json("lessons") if one["id"] == hit["id"]]
    assert [lesson[key] for key in ("origin", "source", "symptom", "cause", "remedy")] == [
        *("import", "assa"),
        *("Half a schema.", "Tried first: Rerunning it.", "What worked: BEGIN first."),
    ]


def test_patterns_in_both_forms(cli, store):
    (report,) = cli.json("import", store("patterns.md", PATTERNS))

    assert (report["skipped"], lines_of(report)) == ({"deprecated": 1}, [(25, 'its "rule" is missing or empty')])
    assert [(one["timestamp"][:10], one["title"], one["cause"], one["remedy"]) for one in cli.json("lessons")] == [
        (
            "2026-03-02",
            "Compare monotonic clocks",
            "Wall clocks jump --- often.",
            "When timing: 1. Use a monotonic clock.",
        ),
        ("2026-03-01", "Quote every expansion.", "", ""),
    ]


def test_a_block_whose_id_was_overwritten_is_still_its_own_pattern(cli, store):
    page = PATTERNS.replace("id: P-20260303-OLD", "# Use tabs").replace("Deprecated", "Active")
    cli(
        "import", store("patterns.md", page.replace("# Compare", "#\xa0Compare") + "\n---\nNote: a rule, not a fence\n")
    )
    remedies = {one["title"]: one["remedy"] for one in cli.json("lessons")}
    assert remedies["Use tabs"] == "Indent with tabs." and "tabs" not in remedies["Compare monotonic clocks"]


def test_numbers_may_be_text_or_have_a_point(cli, store):
    mixed = [PLUGIN | {"outcome": {"status": "FAILED", "score": "0.3"}}, MEMORY]
    (report,) = cli.json("import", store("a.jsonl", [*mixed, {"byMemory": {MEMORY["id"]: COUNTS | {"count": 2.0}}}]))
    assert report["imported"]["use"] == 2 and cli.json("log")[0]["outcome"]["score"] == 0.3


def test_an_edited_pattern_revises_its_lesson_and_a_forgotten_one_stays_forgotten(cli, store):
    cli("import", store("patterns.md", PATTERNS))
    clocks, quoting = cli.json("lessons")
    cli("forget", quoting["id"])

    cli("import", store("patterns.md", PATTERNS.replace("often", "daily").replace("shell/", "sh/")))
    cli("import", store("patterns.md", PATTERNS))

    assert [(one["id"], one["cause"]) for one in cli.json("lessons")] == [(clocks["id"], "Wall clocks jump --- daily.")]


def test_memories_lose_their_secrets_and_absolute_paths(cli, store):
    files = ["/srv/shop/api/hook.py", "./api/app.py", "/etc/hosts", "C:\\other\\x.py", "../up.py", "/home/me/y.py"]
    memory = MEMORY | {"project_path": "/srv/shop", "files": files, "approach": f"In /srv/shop/api drop {TOKEN}."}
    deleted, huge = MEMORY | {"id": "2", "deleted": True}, MEMORY | {"id": "3", "approach": "長い " * 500_000}
    cli("import", store("memories.jsonl", [memory, deleted, huge]), "--project", "/srv/shop")

    short, long = sorted(cli.json("lessons"), key=lambda one: len(one["remedy"]))
    assert short["paths"] == ["api/hook.py", "api/app.py"]
    assert short["remedy"] == "In api drop [redacted]. Watch out: Middleware parses it first"
    assert len(long["remedy"]) < 2100 and "/srv" not in cli("export").out


def test_what_refers_to_another_projects_records_stays_out_with_them(repo, cli, store, everything):
    ours = MEMORY | {"id": "ours", "project": hashlib.sha256(str(repo.path).encode()).hexdigest()[:12]}
    store(".kodelythecc/memory/memories.jsonl", [MEMORY | {"project_path": "/srv/other"}, ours])
    store(".kodelythecc/evolve/routing-misses.jsonl", [miss | {"project": "/srv/other"} for miss in MISSES])

    (report,) = cli.json("import", everything / ".kodelythecc")

    assert (report["imported"], report["skipped"]) == ({"lesson": 1}, {"of other projects": 7})


def test_counts_keep_their_times_and_only_grow_by_what_is_new(repo, cli, store, everything):
    cli("import", everything / ".kodelythecc")
    grown = COUNTS | {"count": 4, "sessions": ["s1", "s2", "s3", "s4"], "lastSurfaced": "2026-04-01T00:00:00Z"}

    (report,) = cli.json("import", store("reuse.json", {"byMemory": {MEMORY["id"]: grown, "absent": COUNTS}}))

    shown = [entry for entry in read_usage(repo.open().state_dir) if entry["type"] == "shown"]
    assert (report["imported"], report["skipped"]) == ({"use": 1}, {"about memories that are not imported": 1})
    assert [entry["time"] for entry in shown] == [1772359200, 1773014400, 1773014400, 1775001600]
    assert len({entry["session"] for entry in shown}) == 4


def test_a_rejection_holds_against_later_copies_and_our_own_analysis(cli, store, everything):
    rejections = [{"id": one["id"], "status": "rejected", "note": "no use"} for one in (SKILL, ROUTE)]
    store(".kodelythecc/evolve/proposals.jsonl", [SKILL, ROUTE, *rejections, SKILL | {"id": "skill-again"}])
    cli("import", everything / ".kodelythecc")
    cli("analyze")

    found = cli.json("list", "--status", "rejected")
    assert sorted((one["type"], one["note"]) for one in found) == [("routing", "no use"), ("skill", "no use")]
    assert cli.json("list", "--status", "pending") == []


def test_an_imported_draft_lands_in_our_folder_with_valid_front_matter(repo, cli, store):
    cli("import", store("proposals.jsonl", [SKILL]))
    (proposal,) = cli.json("list")
    cli("accept", proposal["id"])
    cli("import", store("proposals.jsonl", [SKILL, {"id": SKILL["id"], "status": "rejected"}]))

    _, front, body = repo.read(".agents/skills/webhook-check/SKILL.md").split("---\n")
    assert yaml.safe_load(front) == {"name": "webhook-check", "description": MEMORY["problem"]}
    assert body.endswith("# Skill\n[redacted]\n")
    assert [one["id"] for one in cli.json("list", "--status", "accepted")] == [proposal["id"]]


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text('{}"\\\n/.0é\ud800\0 -'),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["id", "status", "a"]), inner),
    max_leaves=5,
)


@given(st.lists(st.dictionaries(st.just("key"), JSON, min_size=1), min_size=1, max_size=4))
def test_each_object_of_an_array_knows_its_line(objects):
    text = json.dumps(objects, indent=2)
    expected = [number for number, line in enumerate(text.split("\n"), 1) if line == "  {"]
    assert [record.line for record in read_json("f", text)] == expected


def spoiled(sample, draw):
    key = draw(st.sampled_from(sorted(sample)))
    deeper = isinstance(sample[key], dict) and draw(st.booleans())
    return sample | {key: spoiled(sample[key], draw) if deeper else draw(JSON)}


def test_a_field_of_any_type_gives_a_sound_line_or_a_problem(repo, store):
    samples = [PLUGIN | {"cwd": ""}, ENGINE, ENTRY, MEMORY, MISSES[0], SKILL, ROUTE, GENE, CAPSULE]
    samples += [{"byMemory": {MEMORY["id"]: COUNTS}}]
    project = Project(repo.open())

    @given(st.data())
    def check(data):
        records = [MEMORY, *(spoiled(sample, data.draw) for sample in samples)]
        with blank_memory(opened) as memory:
            intake = Intake(memory, project, dry_run=True)
            importing.take_store(intake, importing.read_store(store("mixed.jsonl", records)))
        assert intake.imported["lesson"]
        for event in (event for events in intake.added.values() for event in events):
            assert parse_event(encode_event(event)).data == event.data

    opened = repo.open()
    check()


# What the release 8ac8913 makes of `everything`. If one of these changes, a store that was imported with an earlier
# release is imported twice, or a bundle that was published gets another name on the Hub.
RELEASED_SOURCE_HASHES = {
    "e6bec481f29d1e5c": None,
    "008aa5a6c68eb499": None,
    "7487bf4d0a002adb": "d82e80c5c0ea3212",
    "c9bed3e231e1b1dc": "4ae8bb8412314349",
    "80368bddb1a65ec2": "db163b99f283c637",
    "40f36959f8dcdbfe": "515da782db68730f",
    "375fbf05259f88f9": None,
    "29c892559e65d343": "d4c6b29a5ae8cdb1",
    "684b64aa5211bb0f": None,
    "5b91cf58e8862295": None,
}
RELEASED_USAGE_KEYS = [
    "abb4359b71e06858",
    "c17276ecaba1582a",
    "7ae46730f4fd4ae3",
    "bc0ec9d17098c320",
    "9cd36b8563bead1f",
    "dd798da9a64e6876",
]
RELEASED_ASSET_IDS = {
    "008aa5a6c68eb499": [
        "sha256:e35094a6dbe8146d7f0bac51713eb3e7fef1097658e4ded2f4a4493aee7036f9",
        "sha256:92738c369f4b4e414a8f55d87b2011b987e3598d8b194656b42a438097c6d043",
        "sha256:03abdd6a78ea1787cfbb7853283042df6d40fa5ce58c2bd3c7493a88c5f979e0",
    ],
    "80368bddb1a65ec2": [
        "sha256:0e119bfc3235f6be39a063cbfb559c8ac608ec0177019c109ed140191d755423",
        "sha256:4fae5e040d1eecf1352d2f5b2cbc8fa21b54499e7e051572c7f6dcf57cdcda8a",
        "sha256:0a346e4850d88a7dbeadaf7f1e2c4f5e5202178c0e5fee18b2f05a7b8bf3ac7c",
    ],
}


def test_ids_and_hashes_are_those_of_the_release(repo, cli, everything, monkeypatch):
    monkeypatch.setattr(gep, "describe_environment", lambda: {"platform": "linux", "arch": "x64"})
    cli("import", everything)

    assert {event["id"]: event.get("source_hash") for event in cli.json("export")} == RELEASED_SOURCE_HASHES
    assert [entry["key"] for entry in read_usage(repo.open().state_dir)] == RELEASED_USAGE_KEYS
    for name, asset_ids in RELEASED_ASSET_IDS.items():
        (bundle,) = cli.json("export", "--gep", name)
        assert [asset["asset_id"] for asset in bundle["assets"]] == asset_ids
