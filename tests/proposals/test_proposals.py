"""Proposing, reviewing and accepting, through the commands."""

import json
import re

import pytest
import yaml

from gitevolve.cli.main import run_command
from gitevolve.learn.catch_up import current_memory
from gitevolve.memory.usage import log_miss, log_shown
from gitevolve.proposals.decisions import propose

ROUTING_FILE = ".agents/routing.md"
FLAGS = ("feature flags audit", "feature flags in checkout", "feature flags cleanup")


class Project:
    """Commands run in this process, which is several times quicker."""

    def __init__(self, box, monkeypatch, capsys):
        self.box, self.monkeypatch, self.capsys = box, monkeypatch, capsys
        self.state = box.path / ".git" / "evolve"

    def run(self, *arguments, code=0):
        self.monkeypatch.chdir(self.box.path)
        ended, printed = run_command(list(map(str, arguments))), self.capsys.readouterr()
        assert ended == code and "internal error" not in printed.err, printed
        return printed.err if code else printed.out

    def json(self, *arguments):
        return [json.loads(line) for line in self.run(*arguments, "--json").splitlines()]

    def use(self, text="Stripe webhook: signature check fails", sessions="aab"):
        (lesson,) = self.json("remember", text)
        for session in sessions:
            log_shown(self.state, [lesson["id"]], "recall", session)
        return lesson["id"]

    def miss(self, *queries):
        for query in queries:
            log_miss(self.state, query)

    def proposed(self):
        (proposal,) = self.json("analyze")
        return proposal

    def statuses(self):
        return [proposal["status"] for proposal in self.json("list")]

    def fix_twice(self):
        code = "def read(stream):\n    return yaml.{}(stream)\n"
        self.box.commit("Add readers", {f"{name}.py": code.format("load") for name in "abc"})
        for name in "ab":
            self.box.commit(f"Fix unsafe parsing in {name}", {f"{name}.py": code.format("safe_load")})


@pytest.fixture
def project(repo, monkeypatch, capsys):
    repo.commit("Start", {"README.md": "A project\n"})
    started = Project(repo, monkeypatch, capsys)
    started.run("learn")
    return started


def test_with_no_memory_it_says_how_to_start_and_starts_none(repo):
    assert "git evolve install" in repo.evolve().stdout
    assert repo.json("analyze") == repo.json("list") == []
    assert not (repo.path / ".git" / "evolve").exists()


def test_the_bare_command_counts_analyzes_and_lists(project):
    lesson = project.use()
    project.miss(*FLAGS)
    printed = project.run()
    assert lesson[:8] in printed and "2 proposals to review, 2 new" in printed
    (counts,) = project.json("stats")
    assert [counts[key] for key in ("changes", "lessons", "uses", "misses")] == [1, 1, 3, 3]
    assert counts["clusters"][0]["words"] == ["feature", "flags"]
    before = project.run("export")
    assert "2 proposals to review:" in project.run()
    assert project.run("export") == before


@pytest.mark.parametrize(("sessions", "option"), [("ab", ("--reuse-min", 2)), ("aaaa", ("--reuse-min-sessions", 1))])
def test_reuse_thresholds(project, sessions, option):
    project.use(sessions=sessions)
    assert project.json("analyze") == []
    assert [one["type"] for one in project.json("analyze", *option)] == ["skill"]


@pytest.mark.parametrize(
    ("queries", "option"), [(FLAGS[:2], ("--miss-min", 2)), (FLAGS[:1] * 3, ("--miss-min-distinct", 1))]
)
def test_miss_thresholds(project, queries, option):
    project.miss(*queries)
    assert project.json("analyze") == []
    assert [one["type"] for one in project.json("analyze", *option)] == ["routing"]


def test_a_citation_counts_once_for_each_change(project):
    lesson = project.use(sessions="")
    for day in (1, 2):
        date = {"GIT_COMMITTER_DATE": f"2025-01-0{day}T12:00:00Z"}
        project.box.commit(f"Add hook {day}\n\n[Rule: {lesson[:8]}]", {f"hook{day}.py": f"x = {day}\n"}, env=date)
    project.run("stats")
    project.box.git("commit", "--amend", "-m", f"Add the second hook [Rule: {lesson[:8]}]")
    assert [(one["cited"], one["sessions"]) for one in project.json("stats")[0]["reuse"]] == [(2, 2)]


@pytest.mark.parametrize(
    "text",
    ["Stripe webhook: signature check fails", '--- "<b>#1</b>" & [x]: ' + "long " * 40, "数据库迁移", "No", "x" * 90],
)
def test_a_skill_is_a_valid_skill_file(project, text):
    project.run("remember", "--", text)
    log_shown(project.state, [project.json("lessons")[0]["id"]], "recall")
    (proposal,) = project.json("analyze", "--reuse-min=1", "--reuse-min-sessions=1")
    project.run("accept", proposal["id"])
    front = yaml.safe_load(project.box.read(proposal["target"]).split("---")[1])
    assert proposal["target"] == f".agents/skills/{front['name']}/SKILL.md"
    assert re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", front["name"]) and len(front["name"]) <= 64
    assert re.fullmatch(r"[^<>]{1,1024}", front["description"])


def test_two_skills_never_share_a_file(project):
    project.use("Retry uploads!"), project.use("Retry uploads?")
    targets = {one["id"]: one["target"] for one in project.json("analyze")}
    project.use("Retry uploads?", "cdef"), project.run("analyze")
    assert len(set(targets.values())) == 2
    assert {one["id"]: one["target"] for one in project.json("list")} == targets


def test_accepting_commits_nothing_and_a_commit_applies_it(project):
    project.use()
    proposal, head = project.proposed(), project.box.head()
    project.run("accept", proposal["id"][:6], "--root", "tools")
    assert (project.box.head(), project.box.git("status", "-s")) == (head, "?? tools/")
    assert project.statuses() == ["accepted"]
    path = f"tools/{proposal['target']}"
    project.box.commit("Add a skill", {path: project.box.read(path).replace("Stripe", "Payment")})
    assert project.statuses() == ["applied"]
    assert [event["status"] for event in project.box.events("decision")] == ["accepted", "applied"]


def test_a_file_is_replaced_only_on_request(project):
    project.use()
    proposal = project.proposed()
    project.box.write({proposal["target"]: "mine"})
    assert "--overwrite" in project.run("accept", proposal["id"], code=1)
    assert (project.box.read(proposal["target"]), project.statuses()) == ("mine", ["pending"])
    project.run("accept", proposal["id"], "--overwrite")
    assert project.box.read(proposal["target"]) == proposal["draft"]


@pytest.mark.parametrize(
    "target", ["../out.md", "{tmp}/out.md", "link/out.md", ".git/out.md", "setup.py", "", "a\0.md"]
)
def test_a_draft_stays_a_markdown_file_inside_the_root(project, tmp_path, target):
    (project.box.path / "link").symlink_to(tmp_path)
    with current_memory(project.box.open()) as memory:
        made = propose(memory, "asset", "x", "A draft", target.format(tmp=tmp_path), "text", {})
    project.run("accept", made, "--overwrite", code=1)
    assert not list(tmp_path.rglob("out.md")) and project.statuses() == ["pending"]


@pytest.mark.parametrize("before", [b"", b"# Routes\n", b"# Routes", b"\xef\xbb\xbf# Routes\r\n\r\n### Billing\r\n"])
def test_a_routing_entry_is_added_once_and_replaces_nothing(project, before):
    project.box.write({ROUTING_FILE: before})
    project.miss(*FLAGS)
    proposal = project.proposed()
    for _ in range(2):
        project.run("accept", proposal["id"], "--overwrite")
    after = (project.box.path / ROUTING_FILE).read_bytes()
    assert after.startswith(before) and after.count(b"### TODO-agent: feature flags") == 1
    assert after.count(b"\r\n") == (after.count(b"\n") if b"\r" in before else 0)
    assert b"checkout" not in after and "\n\n<!--" in project.box.read(ROUTING_FILE)


def test_a_rejection_sticks_as_evidence_grows(project):
    project.use(), project.miss(*FLAGS)
    for proposal in project.json("analyze"):
        project.run("reject", "--note", "dup", proposal["id"])
    project.use(sessions="cde")
    project.miss(*(f"audit the feature flags of team{n}" for n in range(6)), "audit feature toggles", "flags audit log")
    assert project.json("analyze") == []
    assert [(one["status"], one["note"]) for one in project.json("list")] == [("rejected", "dup")] * 2
    assert "was rejected" in project.run("accept", proposal["id"], code=1)
    project.run("accept", proposal["id"], "--force")
    assert [one["id"] for one in project.json("list", "--status", "accepted")] == [proposal["id"]]


def test_a_teammates_rejection_sticks_and_tells_nothing_of_their_queries(project, tmp_path, monkeypatch, capsys):
    remote = project.box.clone(tmp_path / "remote.git", "--bare")
    project.box.git("remote", "add", "origin", remote.path), project.box.git("fetch")
    project.miss(*FLAGS)
    project.run("reject", project.proposed()["id"])
    project.run("sync")
    shared = remote.git("show", "refs/notes/evolve:memory_graph.jsonl")
    assert "rejected" in shared and "flags" not in shared and str(tmp_path) not in shared
    other = Project(remote.clone(tmp_path / "other"), monkeypatch, capsys)
    other.run("sync")
    other.miss(*(f"billing feature flag {word}" for word in ("expiry", "owner", "default")))
    other.run("analyze")
    assert other.statuses() == ["rejected"]


def test_an_accepted_rule_is_guarded_until_it_is_rejected(project):
    project.fix_twice()
    proposal = project.proposed()
    assert "c.py:2: return yaml.load(stream)" in project.run("show", proposal["id"][:8])
    (accepted,) = project.json("accept", proposal["id"])
    assert accepted["written"] is None and project.box.git("status", "-s") == ""
    project.box.stage({"new.py": "settings = yaml.load(text)\n", "new.js": "yaml.load(text)\n"})
    (warning,) = project.json("check")[0]["warnings"]
    assert warning["type"] == "breaks_rule" and accepted["lesson"][:8] in warning["message"]
    project.run("reject", proposal["id"])
    assert project.json("check")[0]["warnings"] == []
    project.run("accept", proposal["id"], "--force")
    assert project.json("check")[0]["warnings"] == [warning]


def test_a_pending_proposal_goes_and_returns_with_its_evidence(project):
    project.fix_twice()
    lesson = project.use()
    first = [one["id"] for one in project.json("analyze")]
    project.box.git("revert", "--no-edit", "HEAD"), project.run("forget", lesson), project.run("analyze")
    assert project.statuses() == []
    project.box.git("reset", "--hard", "HEAD~"), project.use()
    assert [one["id"] for one in project.json("analyze")] == first


def test_an_asset_with_a_lesson_becomes_one(project):
    given = {
        "title": "Retry on 429",
        "remedy": "Back off",
        "gene": {"id": "g"},
        "origin": "remember",
        "type": "tombstone",
    }
    with current_memory(project.box.open()) as memory:
        good = propose(memory, "asset", "good", "A gene", "", "", {"lesson": given})
        bad = propose(memory, "asset", "bad", "A gene", "", "", {"lesson": {"title": "x", "paths": 3}})
    assert "paths is missing or malformed" in project.run("accept", bad, code=1)
    project.run("accept", good)
    (lesson,) = project.json("lessons")
    assert [lesson[key] for key in ("origin", "remedy", "gene")] == ["import", "Back off", {"id": "g"}]
    assert project.box.git("status", "-s") == ""


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (("list", "--status", "bogus"), 2),
        (("analyze", "--reuse-min", "abc"), 2),
        (("accept", "abcd"), 1),
        (("reject", ""), 1),
    ],
)
def test_bad_arguments_get_one_line(project, arguments, code):
    assert project.run(*arguments, code=code).count("\n") == 1
