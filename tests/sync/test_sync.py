import json
import random

import pytest

from gitevolve.git.diffs import tree_change
from gitevolve.learn.lesson_writing import remember
from gitevolve.learn.verdicts import record_verdict, record_work
from gitevolve.memory import segments
from gitevolve.memory.events.lesson_events import LessonEvent
from gitevolve.memory.index.database import discard_index
from gitevolve.memory.store import open_memory
from gitevolve.proposals.decisions import decide, propose
from gitevolve.sync import remote as transport
from team import BODY, FIXED, NOTES, Member, Team, lesson_line


@pytest.fixture
def team(tmp_path):
    return Team(tmp_path)


@pytest.mark.parametrize("options", [("--depth=1",), ("--filter=blob:none",), ("--filter=tree:0",)], ids=str)
def test_a_fresh_clone_gets_the_memory_with_one_command(team, options):
    fix = team.first.fix("csv")
    team.first.commit("Describe the parser", {"README.md": "A parser\n"})
    team.first.remember("Keep the parser free of I/O")
    team.first.push()
    team.first.sync()

    fresh = team.clone("fresh", *options)
    assert fresh.sync()["received"] == len(team.remote.lines())
    assert fresh.titles() == {"Fix crash in csv on empty input", "Keep the parser free of I/O"}
    assert "Fix crash in csv" in fresh.git("show", f"{NOTES}:{fix[:2]}/{fix[2:4]}/{fix[4:]}")
    assert fresh.do("sync").out == "In step with origin.\n"

    own = fresh.fix("tsv")
    fresh.push()
    fresh.sync()
    assert own in {event["commit"] for event in team.remote.journal("lesson")}


def test_a_partial_clone_that_fetched_the_notes_without_their_files(team):
    team.first.remember("Keep the parser free of I/O")
    team.first.sync()
    partial = team.clone("partial", "--filter=blob:none")
    partial.git("fetch", "-q", "origin", f"{NOTES}:{NOTES}")
    partial.sync()
    assert partial.titles() == {"Keep the parser free of I/O"}


def test_nothing_about_an_unpushed_branch_reaches_the_remote(team):
    ours = team.first
    shared = ours.fix("csv")
    ours.push()
    ours.git("checkout", "-q", "-b", "private")
    ours.fix("zebra", "Fix crash in the quagga merger")
    ours.commit(
        f"Fix the okapi overflow\n\nFixes: {shared[:12]}", {"csv.py": FIXED.format("csv") + "okapi_limit = 1\n"}
    )
    ours.git("reset", "-q", "--hard", "HEAD~")
    ours.git("revert", "--no-edit", shared)
    ours.git("tag", "-a", "-m", "quagga", "quagga")
    ours.do("log")
    private = [line.split()[0] for line in ours.git("log", "-g", "--format=%H", "private").splitlines()]
    assert "Reverted by" in ours.git("notes", "--ref=evolve", "show", shared)

    assert ours.sync()["held"] > 0
    everything = team.remote.every_object()
    assert "Fix crash in csv" in everything
    for trace in (*(sha[:10] for sha in private if sha != shared), "zebra", "quagga", "okapi", "evert", "rewound"):
        assert trace not in everything

    ours.push("private")
    ours.sync()
    assert "Reverted by" in team.remote.git("notes", "--ref=evolve", "show", shared)
    assert "Fix crash in the quagga merger" in team.remote.every_object()
    assert "okapi" not in team.remote.every_object()


@pytest.mark.parametrize("how", ["amend", "cherry-pick"])
def test_a_commit_rewritten_before_its_push_gets_the_outcome_a_teammate_would_write(team, how):
    ours = team.first
    ours.git("checkout", "-q", "-b", "work")
    draft = ours.fix("csv", "Fix crash in the draft wording")
    if how == "cherry-pick":
        ours.git("checkout", "-q", "-B", "main", "work~")
        ours.git("cherry-pick", draft)
    ours.git("commit", "-q", "--amend", "-m", "Fix crash in csv on empty input" + BODY)
    ours.push("HEAD:main")
    ours.sync()

    everything = team.remote.every_object()
    assert draft[:10] not in everything and "draft wording" not in everything
    other = team.clone("other")
    other.do("learn")
    assert {line for line in other.lines() if b'"type":"outcome"' in line} <= set(team.remote.lines())
    other.sync()
    assert len(other.rows("log")) == len(other.journal("outcome")) == len(ours.rows("log")) == 3
    assert other.titles() == {"Fix crash in csv on empty input"}


def test_a_shared_commit_that_is_rewritten_stays_one_outcome(team):
    team.first.fix("csv")
    team.first.push()
    team.first.sync()
    team.first.git("commit", "-q", "--amend", "-m", "Fix crash on an empty file" + BODY)
    team.first.push("+HEAD")
    team.first.sync()
    other = team.joined("other")
    assert [row["commit"] for row in other.rows("log") if row["kind"] == "fix"] == [team.first.head()]


def test_the_remote_is_asked_and_tracking_branches_are_not_trusted(team):
    ours = team.first
    ours.git("checkout", "-q", "-b", "withdrawn")
    withdrawn = ours.fix("zebra")
    ours.push()
    team.remote.git("branch", "-D", "withdrawn")
    ours.git("checkout", "-q", "main")
    pushed = ours.fix("csv")
    ours.push()
    other = team.clone("other")
    other.commit("Move on", {"NEWS": "news\n"})
    other.push()

    refs = ours.git("for-each-ref", "refs/heads", "refs/remotes", "refs/tags")
    ours.sync()
    commits = {event["commit"] for event in team.remote.journal()}
    assert pushed in commits and withdrawn not in commits
    assert ours.git("for-each-ref", "refs/heads", "refs/remotes", "refs/tags") == refs


def test_private_events_stay_until_they_are_named(team):
    ours = team.first
    ours.git("checkout", "-q", "--detach")
    change = tree_change(ours.open(), ours.head(), ours.commit("x", {"pool.py": "size = cores * 1000\n"}))
    ours.git("checkout", "-q", "main")
    with open_memory(ours.open()) as memory:
        ids = [
            remember(memory, f"Heard by {origin}", origin=origin).id for origin in ("command", "conversation", "import")
        ]
        work = record_work(memory, change, "Grow the pool")
        record_verdict(memory, work, change, "rolled_back", "The pool ran out of memory")
        decide(memory, propose(memory, "skill", "s", "Asked about payroll", "a.md", "payroll", {}), "rejected")
    ours.sync()
    assert {event["type"] for event in team.remote.journal() if not event.get("commit")} == {"decision"}

    ours.do("forget", ids[0])
    ours.sync("--share", ids[1], "--share", work)
    sent = b"\n".join(team.remote.lines()).decode()
    assert "Heard by conversation" in sent and "Grow the pool" in sent and "ran out of memory" in sent
    assert not any(text in sent for text in (ids[0], ids[2], "payroll"))

    other = team.joined("other")
    assert "Heard by conversation" in other.titles()
    ours.do("forget", ids[1])
    ours.sync()
    other.sync()
    assert "Heard by conversation" not in other.titles()


def test_a_lesson_from_a_proposal_waits_for_the_fixes_that_it_quotes(team):
    ours = team.first
    fix = ours.fix("zebra")
    with open_memory(ours.open()) as memory:
        proposal = propose(memory, "guard", "s", "Avoid it", "*.py", "", {"commits": [{"commit": fix}]})
        lesson = LessonEvent.titled("1234", "proposal", "Avoid it")
        lesson.cause = "Fix crash in zebra"
        lesson.proposal = proposal
        memory.record(lesson)
    ours.sync()
    assert "zebra" not in team.remote.every_object()
    ours.git("commit", "-q", "--amend", "-m", "Fix crash in zebra")
    ours.push()
    ours.sync()
    assert "Avoid it" in {event["title"] for event in team.remote.journal("lesson")}


def test_pull_and_dry_run_send_nothing(team):
    other = team.joined("other")
    other.remember("From the other clone")
    other.sync()
    team.first.remember("Still at home")
    before = team.remote.every_object(), team.first.git("for-each-ref")

    assert "Still at home" in team.first.do("sync", "--dry-run").out
    rehearsal = team.first.sync("--dry-run")
    assert (team.remote.every_object(), team.first.git("for-each-ref")) == before
    assert team.first.titles() == {"Still at home"}

    assert team.first.sync("--pull")["received"] == rehearsal["received"] == 1
    assert team.remote.every_object() == before[0]
    assert team.first.sync()["sent"] == rehearsal["sent"] == 2
    assert all(event in team.remote.journal() for event in rehearsal["events"])


def test_a_lost_race_is_run_again(team, monkeypatch):
    team.first.sync()
    push, rivals = transport.push_journal, ["One rival", "Another rival"]

    def overtaken(*arguments):
        if rivals:
            team.remote.plant(lesson_line(rivals.pop()))
        push(*arguments)

    monkeypatch.setattr(transport, "push_journal", overtaken)
    team.first.remember("Ours")
    assert team.first.sync()["received"] == 2
    assert sorted(event["title"] for event in team.remote.journal("lesson")) == ["Another rival", "One rival", "Ours"]


def test_offline_or_refused_it_says_why_and_keeps_everything(team):
    team.first.remember("Kept")
    moved = team.remote.path.rename(team.folder / "away")
    assert team.first.refusal("sync").startswith("git evolve: cannot reach origin: ")
    moved.rename(team.remote.path)

    team.remote.write({"hooks/pre-receive": "#!/bin/sh\necho 'notes are not allowed here'\nexit 1\n"})
    (team.remote.path / "hooks/pre-receive").chmod(0o755)
    assert "notes are not allowed here" in team.first.refusal("sync")
    team.remote.write({"hooks/pre-receive": None})
    team.first.sync()
    assert [event["title"] for event in team.remote.journal("lesson")] == ["Kept"]


def test_choosing_a_remote(team, tmp_path):
    assert "no remote called upstream; name one of origin" in team.first.do("sync", "upstream", code=1).err
    assert "no remote called" in team.first.do("sync", "--", "--upload-pack=x/y", code=1).err
    assert "has no remote" in Member.create(tmp_path / "alone").do("sync", code=1).err
    assert team.first.sync(str(team.remote.path))["sent"] == 1
    team.first.git("remote", "rename", "origin", "hub")
    assert team.first.sync()["remote"] == "hub"


@pytest.mark.parametrize("setting", ["url", "pushurl"])
def test_another_url_is_judged_afresh(team, setting):
    team.first.git("checkout", "-q", "-b", "private")
    team.first.fix("zebra")
    team.first.push()
    team.first.sync()
    public = Member.create(team.folder / "public.git", "--bare")
    team.first.git("config", f"remote.origin.{setting}", public.path.as_uri())
    team.first.push("main")
    assert team.first.sync()["sent"] == 1
    assert "zebra" not in public.every_object()


def test_push_settings_and_hooks_send_and_run_nothing_else(team):
    ours = team.first
    ours.git("tag", "-a", "-m", "unreleased", "v1")
    ours.git("branch", "private")
    ours.write({".git/hooks/pre-push": "#!/bin/sh\ntouch ran\nexit 1\n"})
    (ours.path / ".git/hooks/pre-push").chmod(0o755)
    settings = "push.followTags=true remote.origin.mirror=true push.recurseSubmodules=only push.gpgSign=true"
    for setting in [*settings.split(), "push.pushOption=deploy", "fetch.prune=true", "fetch.pruneTags=true"]:
        ours.git("config", *setting.split("="))
    team.remote.plant(lesson_line("Theirs"))
    ours.sync()
    assert team.remote.git("for-each-ref", "--format=%(refname)").split() == ["refs/heads/main", NOTES]
    assert len(team.remote.lines()) == 2
    assert not (ours.path / "ran").exists() and ours.git("tag") == "v1"


def test_a_forced_refspec_is_reported_and_does_no_harm(team):
    team.first.fix("zebra")
    team.first.git("config", "--add", "remote.origin.fetch", "+refs/notes/*:refs/notes/*")
    assert "+refs/notes/*:refs/notes/*" in team.first.do("sync").err
    assert team.first.titles() == {"Fix crash in zebra on empty input"}
    assert "zebra" not in team.remote.every_object()


def test_what_the_remote_had_is_put_back_when_its_ref_is_gone(team):
    team.first.git("checkout", "-q", "-b", "topic")
    fix = team.first.fix("csv")
    team.first.push()
    team.first.sync()
    had = set(team.remote.lines())
    team.remote.git("branch", "-D", "topic")
    team.remote.git("update-ref", "-d", NOTES)
    team.first.sync("--pull")
    team.first.sync()
    assert sorted(team.remote.lines()) == sorted(had)
    assert "Fix crash in csv" in team.remote.git("notes", "--ref=evolve", "show", fix)


def test_lines_that_a_stock_merge_dropped_from_the_remote_come_back(team):
    remote = team.remote
    team.first.sync()
    fork = remote.tip()
    team.first.remember("On one side")
    team.first.sync()
    remote.plant(lesson_line("Seen by no clone"))
    remote.git("update-ref", "refs/notes/side", remote.tip())
    remote.git("update-ref", NOTES, fork)
    remote.plant(lesson_line("On the other side"))
    remote.git("notes", "--ref=evolve", "merge", "-q", "refs/notes/side")
    assert [event["title"] for event in remote.journal("lesson")] == ["On the other side"]

    team.first.sync()
    titles = sorted(event["title"] for event in remote.journal("lesson"))
    assert titles == ["On one side", "On the other side", "Seen by no clone"]


def test_a_rebuilt_index_sends_nothing_twice_and_still_holds_back(team):
    team.first.fix("zebra")
    held = team.first.sync()["held"]
    discard_index(team.first.open().state_dir)
    again = team.first.sync()
    assert (again["sent"], again["received"], again["held"]) == (0, 0, held)


def test_an_ordinary_sync_reads_only_what_is_new(team, monkeypatch):
    team.remote.plant(*(lesson_line(f"Lesson {number:04}", remedy="word " * 400) for number in range(400)))
    team.first.sync()
    team.remote.plant(lesson_line("One more"))
    team.first.remember("And ours")
    read, read_files = [], segments.read_files
    monkeypatch.setattr(
        segments, "read_files", lambda repo, blobs: read_files(repo, [b for b in blobs if not read.append(b)])
    )
    result = team.first.sync()
    assert (result["received"], result["sent"]) == (1, 1)
    assert len(segments.files_of(team.remote.open(), team.remote.tip())) > 6 and 0 < len(read) <= 3


@pytest.mark.parametrize("seed", range(3))
def test_three_clones_converge_in_any_order(team, seed):
    chance = random.Random(seed)
    clones, expected = [team.first, team.clone("second"), team.clone("third")], set()
    for step in range(14):
        clone = chance.choice(clones)
        match chance.choice(["remember", "remember", "sync", "sync", "pull", "forget", "fix", "rebuild", "unpublish"]):
            case "remember":
                clone.remember(f"Lesson {step}")
                expected.add(f"Lesson {step}")
            case "forget":
                for lesson in clone.rows("lessons")[:1]:
                    clone.do("forget", lesson["id"])
                    expected.discard(lesson["title"])
            case "fix":
                clone.do("learn")
                clone.fix(f"format{step}")
                clone.push(f"HEAD:refs/heads/{clone.path.name}")
                expected.add(f"Fix crash in format{step} on empty input")
            case "rebuild":
                discard_index(clone.open().state_dir)
            case "unpublish":
                team.remote.git("update-ref", "-d", NOTES)
            case action:
                clone.sync(*["--pull"] * (action == "pull"))
    chance.shuffle(clones)
    for clone in [*clones, *clones[:2]]:
        clone.sync()
    for clone in clones:
        assert sorted(clone.lines()) == sorted(team.remote.lines())
        assert {lesson["title"] for lesson in clone.rows("lessons", "--all")} == expected
    assert len({json.loads(line)["id"] for line in team.remote.lines()}) == len(team.remote.lines())
