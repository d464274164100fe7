import json

import pytest

from gitevolve.learn import commit_reader
from sandbox import Sandbox
from stories import CACHED, CLIENT, FIX_MESSAGE, FIXED, module, with_fix


def by_commit(repo, *options):
    return {line["commit"]: line for line in repo.json("log", *options)}


def test_a_commit_reaches_the_journal_the_log_and_the_notes(installed):
    _, fix = with_fix(installed)
    docs = installed.commit("Explain it", {"README.md": "Hello\n"})
    journal = installed.git("show", "refs/notes/evolve:memory_graph.jsonl").split("\n")
    (line,) = [event for event in map(json.loads, journal) if event["type"] == "outcome" and event["commit"] == fix]
    assert list(line)[:5] == ["timestamp", "gene_id", "signals", "outcome", "diff_hash"]
    assert line["outcome"] == {"status": "success", "score": 0.4, "note": FIX_MESSAGE.split("\n")[0]}
    assert (line["v"], line["kind"], line["evidence"], line["paths"]) == (1, "fix", "committed", ["net/client.py"])
    assert [(one["commit"], one["significant"]) for one in installed.json("log")[:2]] == [(docs, False), (fix, True)]
    assert "Fix socket leak" in installed.git("log", "-1", "--notes=evolve", "--format=%N", fix)
    assert installed.git("log", "-1", "--notes=evolve", "--format=%N", docs) == ""
    assert installed.git("status", "--porcelain") == ""


def test_reading_a_repository_with_no_memory_starts_none(repo):
    with_fix(repo)
    for command in ("log", "lessons", "recall", "check"):
        assert "git evolve install" in repo.evolve(command).stderr
    assert repo.json("classify", "HEAD")[0]["kind"] == "fix"
    assert not (repo.path / ".git/evolve").exists() and "evolve" not in repo.git("for-each-ref")


def test_learn_takes_the_newest_commits_and_is_idempotent(repo):
    shas = [repo.commit(f"Add {name}", {f"{name}.py": module(name)}) for name in "abcd"]
    repo.evolve("learn", "-n", 2)
    assert list(by_commit(repo)) == shas[:1:-1]
    assert repo.json("learn")[0]["commits"] == 2
    tip = repo.git("rev-parse", "refs/notes/evolve")
    assert repo.json("learn")[0]["commits"] == 0 and repo.git("rev-parse", "refs/notes/evolve") == tip
    assert list(by_commit(repo)) == shas[::-1]
    assert "nowhere names no commit" in repo.refusal("learn", "nowhere")


def test_several_processes_analyse_as_one_does(repo, monkeypatch):
    shas = [*with_fix(repo), *(repo.commit(f"Add {name}", {f"{name}.py": module(name)}) for name in "abc")] * 25
    alone = list(commit_reader.analyse_commits(repo.open(), shas))
    monkeypatch.setattr(commit_reader, "COMMITS_PER_PROCESS", 1)
    monkeypatch.setattr("os.cpu_count", lambda: 4)
    together = list(commit_reader.analyse_commits(repo.open(), shas))
    assert [(one.commit, one.classification, one.hashed) for one in together] == [
        (one.commit, one.classification, one.hashed) for one in alone
    ]


def test_commits_that_fired_no_hook_are_caught_up_on(installed):
    skipped = installed.commit("Add a", {"a.py": module("a")}, env={"GITEVOLVE_SKIP": "1"})
    installed.git("checkout", "-q", "-b", "side")
    side = installed.commit("Add b", {"b.py": module("b")}, env={"GITEVOLVE_SKIP": "1"})
    installed.git("checkout", "-q", "main")
    installed.git("merge", "-q", "--no-ff", "--no-edit", "side", env={"GITEVOLVE_SKIP": "1"})
    assert list(by_commit(installed)) == [side, skipped]
    assert not installed.json("classify", "HEAD")[0]["significant"]


def test_empty_binary_and_submodule_commits_are_each_recorded(repo, tmp_path):
    inner = Sandbox.create(tmp_path / "inner")
    inner.commit("Inner", {"a.py": "1\n"})
    shas = [repo.commit(""), repo.commit("Empty again"), repo.commit("Logo", {"logo.png": b"\0\1"})]
    repo.git("submodule", "-q", "add", inner.path.as_uri(), "inner")
    repo.git("-c", "i18n.commitEncoding=latin1", "commit", "-q", "-F", "-", stdin="Add caf\udce9 module")
    repo.evolve("learn")
    lines = repo.json("log")
    assert [line["commit"] for line in lines] == [repo.head(), *shas[::-1]]
    assert lines[0]["outcome"]["note"] == "Add café module"
    assert [line["significant"] for line in lines[2:]] == [False, False]


@pytest.mark.parametrize("option", ["--object-format=sha256", "--ref-format=reftable"])
def test_other_repository_formats(tmp_path, option):
    if Sandbox(tmp_path).run("git", "init", "-q", option, "probe", code=None).returncode:
        pytest.skip(f"this git has no {option}")
    repo = Sandbox.create(tmp_path / "repo", option)
    repo.evolve("install")
    repo.evolve("config", "hooks.background", "false")
    _, fix = with_fix(repo)
    assert "Lesson" in repo.git("log", "-1", "--notes=evolve")
    repo.stage({"net/client.py": CLIENT})
    assert [warning["commit"] for warning in repo.json("check")[0]["warnings"]] == [fix]


def test_a_shallow_clones_boundary_is_not_taken_for_a_change(repo, tmp_path):
    repo.commit("Start", {"a.py": module("a")})
    _, fix = with_fix(repo)
    clone = repo.clone(tmp_path / "clone", "--depth=2")
    clone.evolve("learn")
    assert list(by_commit(clone)) == [fix]


def test_a_sparse_partial_clone_fetches_only_when_asked(repo, tmp_path):
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("config", "uploadpack.allowAnySHA1InWant", "true")
    cause, fix = with_fix(repo)
    clone = repo.clone(tmp_path / "clone", "--filter=blob:none", "--sparse")
    clone.git("sparse-checkout", "init", "--sparse-index")
    clone.evolve("learn")
    assert list(by_commit(clone)) == [fix, cause] and clone.json("lessons")[0]["commit"] == fix
    unseen = repo.commit("Add a cache", {"net/client.py": FIXED + module("cache")})
    clone.git("pull", "-q")
    packs = set((clone.path / ".git/objects/pack").iterdir())
    assert unseen not in by_commit(clone) and set((clone.path / ".git/objects/pack").iterdir()) == packs
    clone.evolve("learn")
    assert unseen in by_commit(clone)


def test_secrets_never_reach_the_store(installed):
    token = "ghp_" + "a1B2c3D4e5" * 4
    installed.commit("Add a client", {"net/client.py": CLIENT + f"TOKEN = '{token}'\n"})
    installed.commit(f"Fix login crash with {token}\n\nIt failed because {token} expired.", {"net/client.py": FIXED})
    assert token not in installed.git("log", "-p", "refs/notes/evolve")
    assert token.lower().encode() not in (installed.path / ".git/evolve/index.sqlite").read_bytes().lower()


def test_verdicts_come_from_evidence(repo, tmp_path):
    cause = repo.commit("Add a network client", {"net/client.py": CLIENT})
    fix = repo.commit(f"Close the socket\n\nFixes: {cause[:12]}", {"net/client.py": FIXED})
    clone = repo.clone(tmp_path / "clone")
    broken = clone.commit("Add error handling", {"b.py": "raise TypeError('failed')\n"})
    clone.evolve("learn")
    clone.git("revert", "--no-edit", broken)
    lines = by_commit(clone)
    assert [lines[sha]["evidence"] for sha in (cause, fix, broken, clone.head())] == [
        "fixed",
        "merged",
        "reverted",
        "committed",
    ]
    assert lines[broken]["outcome"]["status"] == "failed"
    assert lines[cause]["outcome"]["status"] == "success" and lines[cause]["outcome"]["score"] < 0.4
    clone.git("reset", "-q", "--hard", "HEAD~")
    assert by_commit(clone)[broken]["evidence"] == "committed"


def test_a_cause_is_cited_suspected_or_unknown(installed):
    installed.commit("Add a parser", {"parser.py": module("parse")})
    cause, fix = with_fix(installed)
    assert installed.json("classify", fix)[0]["fixes"] == [cause]
    assert by_commit(installed)[cause]["evidence"] == "committed"
    assert [(step["commit"], step["relation"]) for step in installed.json("show", fix)[0]["chain"]] == [
        (cause, ""),
        (fix, "probably fixes"),
    ]
    installed.stage({"other.py": module("other")})
    installed.git("commit", "-q", "--fixup", cause)
    installed.commit(f"Handle ports\n\nA regression from {fix[:9]}.", {"ports.py": module("ports")})
    installed.commit("fix: add the missing entry point", {"main.py": module("main")})
    assert [line["fixes"] for line in installed.json("classify", "HEAD~2", "HEAD~", "HEAD")] == [[cause], [fix], []]
    assert "no earlier commit was found to be the cause" in installed.evolve("show").stdout


def test_a_cause_is_followed_across_a_rename_and_a_reindent(installed):
    cause = installed.commit("Add a network client", {"client.py": CLIENT})
    installed.commit("Move the client", {"client.py": None, "net/client.py": CLIENT})
    installed.commit("Use tabs", {"net/client.py": CLIENT.replace("    ", "\t")})
    installed.commit(FIX_MESSAGE, {"net/client.py": FIXED.replace("    ", "\t")})
    assert installed.json("classify", "HEAD")[0]["fixes"][0] == cause


def test_fixing_one_place_again_recurs_and_strengthens_one_lesson(installed):
    _, first = with_fix(installed)
    again = FIXED.replace("connection.close()", "connection.shutdown(socket.SHUT_RDWR)")
    second = installed.commit(
        "Fix hang after a timeout\n\nThe peer waited because close sends nothing.", {"net/client.py": again}
    )
    elsewhere = installed.commit(
        "Fix crash on IPv6 addresses", {"net/client.py": again.replace("host, port =", "host, port, *_ =")}
    )
    lines = by_commit(installed)
    assert ["recurring_error" in lines[sha]["signals"] for sha in (first, second, elsewhere)] == [False, True, False]
    assert {(one["commit"], one["strength"]) for one in installed.json("lessons")} == {(second, 2), (elsewhere, 1)}


def test_log_filters(repo):
    dated = {"env": {"GIT_COMMITTER_DATE": "2024-05-01T12:00:00"}}
    old = repo.commit("feat: add a network client", {"net/client.py": CLIENT}, **dated)
    fix = repo.commit(FIX_MESSAGE, {"net/client.py": FIXED})
    docs = repo.commit("Explain it", {"README.md": "Hello\n"})
    repo.evolve("learn")
    expected = {
        ("--kind", "FIX"): [fix],
        ("--signal", "log_error"): [fix],
        ("--status", "trivial"): [docs],
        ("--status", "failed"): [],
        ("--path", "net"): [fix, old],
        ("--path", "*.md"): [docs],
        ("--since", "2 weeks ago"): [docs, fix],
        ("--until", "2024-05-01"): [old],
    }
    assert {options: list(by_commit(repo, *options)) for options in expected} == expected
    assert [line["commit"] for line in repo.json("log", "--path", "client.py", cwd="net")] == [fix, old]
    assert len(repo.evolve("log", "--since", "whenever", code=2).stderr.splitlines()) == 1


def test_a_lesson_stands_while_a_partial_clone_lacks_its_file(repo, tmp_path):
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("config", "uploadpack.allowAnySHA1InWant", "true")
    _, fix = with_fix(repo)
    repo.commit("Read more", {"net/client.py": FIXED.replace("4096", "8192")})
    clone = repo.clone(tmp_path / "clone", "--filter=blob:none", "--sparse")
    clone.evolve("learn", fix)
    assert [one["commit"] for one in clone.json("lessons")] == [fix]
    assert "?" in clone.git("rev-list", "--objects", "--missing=print", "HEAD^{tree}")


def test_lessons_retire_with_their_reason(installed):
    def states():
        return {one["origin"]: one["why"] or one["state"] for one in installed.json("lessons", "--all")}

    _, fix = with_fix(installed)
    installed.commit("Move the client", {"net/client.py": None, "client.py": FIXED})
    assert states() == {"fix": "active"}
    installed.commit("Drop the client", {"client.py": None})
    assert states() == {"fix": "its code is gone"} and installed.json("recall", "socket leak") == []
    installed.git("reset", "-q", "--hard", fix)
    installed.git("revert", "--no-edit", fix)
    assert states() == {"fix": f"its commit was reverted in {installed.head()[:10]}", "revert": "active"}
    installed.git("revert", "--no-edit", "HEAD")
    assert [one["commit"] for one in installed.json("lessons")] == [fix]


def test_a_change_made_again_after_its_revert_is_a_new_outcome(installed):
    installed.commit("Add a network client", {"net/client.py": CLIENT})
    first = installed.commit("Cache descriptions", {"net/client.py": CACHED})
    installed.git("revert", "--no-edit", first)
    again = installed.commit("Cache descriptions", {"net/client.py": CACHED})
    lines = by_commit(installed)
    assert (lines[first]["evidence"], lines[again]["evidence"]) == ("reverted", "committed")
    assert installed.json("lessons") == []


def test_remember_and_forget(repo):
    (lesson,) = repo.json("remember", "Run migrations before seeding", "--path", "db/")
    assert repo.json("remember", "Run migrations before seeding", "--path", "db/")[0]["id"] == lesson["id"]
    assert [one["id"] for one in repo.json("lessons")] == [lesson["id"]]
    repo.evolve("forget", lesson["id"][:6])
    assert repo.json("lessons") == repo.json("recall", "migrations") == []
    repo.evolve("remember", "Run migrations before seeding", "--path", "db/")
    assert [one["id"] for one in repo.json("recall", "--path", "db/seed.py")] == [lesson["id"]]
    assert "no text" in repo.refusal("remember", " ")
    assert "4,000" in repo.refusal("remember", "x" * 5000)
    assert "nothing in memory" in repo.refusal("forget", "abcdef")


def test_commit_text_stays_text(installed):
    installed.commit("Add a network client", {"net/client.py": CLIENT})
    installed.commit("Fix \x1b[2Jcrash in [bold]<script>alert(1)</script> → view", {"net/client.py": FIXED})
    for command in (["log"], ["show"], ["lessons"], ["recall", "crash view"]):
        output = installed.evolve(*command, env={"PYTHONIOENCODING": "cp1252"}).stdout
        assert "\x1b" not in output and "[bold]<script>" in output
    assert "<script>" not in installed.evolve("lessons", "--markdown").stdout.replace("\\<", "")
