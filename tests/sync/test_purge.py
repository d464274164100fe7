import pytest

from gitevolve.core.errors import EvolveError, log_error
from gitevolve.memory.store import open_memory
from gitevolve.memory.usage import log_miss, log_shown, read_usage
from gitevolve.proposals.decisions import decide, propose
from team import BODY, FIXED, NOTES, Member, Team

SECRET = "swordfish"
LEAK = f"The staging door opens to {SECRET}"


@pytest.fixture
def team(tmp_path):
    return Team(tmp_path)


def assert_gone(member):
    """From every object that git keeps after a prune, and from every file of ours."""
    member.git("gc", "-q", "--prune=now")
    assert SECRET not in member.every_object()
    for path in member.open().state_dir.rglob("*"):
        assert not path.is_file() or SECRET.encode() not in path.read_bytes(), path


def journal_history(member):
    return member.git("log", "-p", "--glob=refs/evolve/*", "--glob=refs/notes/*")


def purge(member, name):
    """The command for each remote."""
    (report,) = member.rows("forget", "--purge", name)
    return [remote["command"] for remote in report["remotes"]]


def test_a_lesson_that_never_left_goes_without_trace(team):
    ours, state = team.first, team.first.open().state_dir
    kept, leak = ours.remember("Keep this one"), ours.remember(LEAK)
    ours.git("notes", "--ref=evolve", "add", "-f", "-m", "Written by hand", "HEAD")
    ours.plant(b'{"v":1,"type":"lesson","title":"' + LEAK.encode())
    with open_memory(ours.open()) as memory:
        decide(memory, propose(memory, "skill", "door", "Doors", "door.md", f"# Doors\n{LEAK}", {}), "rejected", LEAK)
        propose(memory, "skill", "other", "Unrelated", "other.md", "Nothing to hide", {})
    log_miss(state, f"what is {SECRET}")
    log_shown(state, [kept, leak], "recall")
    log_error(state, "hook", EvolveError(LEAK))
    dropped = ours.commit("Work that only the reflog keeps", {"draft.py": "pass\n"})
    ours.git("reset", "-q", "--hard", "HEAD~")

    said = ours.do("forget", "--purge", leak[:8]).out
    assert "3 events" in said and "git gc --prune=now" in said and "--force" not in said and SECRET not in said
    assert_gone(ours)
    assert ours.git("rev-list", "--count", NOTES) == "1"
    assert ours.titles() == {"Keep this one"}
    assert [event["title"] for event in ours.journal("proposal")] == ["Unrelated"]
    assert [entry["id"] for entry in read_usage(state)] == [kept]
    assert ours.git("notes", "--ref=evolve", "show", "HEAD") == "Written by hand"
    assert dropped in ours.git("log", "-g", "--format=%H")

    assert "purged" in ours.do("remember", LEAK, code=1).err
    assert "already purged" in ours.do("forget", "--purge", leak[:8]).out
    ours.sync()
    assert not team.remote.journal("tombstone")


def test_a_backup_that_holds_the_text_is_named(team):
    ours = team.first
    leak = ours.remember(LEAK)
    (removed,) = ours.rows("uninstall", "--purge")
    ours.git("fetch", "-q", removed["bundle"], f"{NOTES}:{NOTES}")

    assert removed["backup"] in ours.do("forget", "--purge", leak[:8]).out
    assert ours.rows("forget", "--purge", leak[:8])[0]["backups"] == [removed["backup"]]


def test_a_commit_takes_its_rewrites_its_revert_and_its_quotations(team):
    ours = team.first
    ours.fix("csv", f"Fix crash on {SECRET} input")
    ours.git("commit", "-q", "--amend", "-m", f"Fix crash when the input is {SECRET}{BODY}")
    leak = ours.head()
    ours.commit(
        "Fix crash in csv on blank input" + BODY, {"csv.py": FIXED.format("csv").replace("t text", "t text.strip()")}
    )
    ours.do("log")
    assert any(SECRET in title for event in ours.journal("lesson") for title in event.get("earlier", []))
    ours.git("checkout", "-q", "-b", "side", leak)
    ours.git("revert", "--no-edit", leak)
    ours.git("checkout", "-q", "main")

    assert leak[:10] in ours.do("forget", "--purge", leak).out
    assert SECRET not in journal_history(ours)
    assert ours.titles() == {"Fix crash in csv on blank input"}
    ours.do("learn")
    ours.git("checkout", "-q", "-b", "again", f"{leak}~")
    ours.commit("Move the base", {"NEWS": "news\n"})
    ours.git("cherry-pick", leak)
    assert SECRET not in ours.do("log", "--all").out + journal_history(ours)


def test_a_revert_made_after_the_purge_is_purged_too(team):
    ours = team.first
    leak = ours.fix("csv", f"Fix crash on {SECRET} input")
    purge(ours, leak)
    ours.git("revert", "--no-edit", leak)
    assert SECRET in ours.git("log", "-1", "--format=%s")
    ours.do("learn")
    assert ours.head() not in {row["commit"] for row in ours.rows("log", "--all")}
    assert SECRET not in journal_history(ours)


def test_the_printed_command_replaces_the_remote_and_other_clones_follow(team):
    ours = team.first
    leak = ours.remember(LEAK)
    ours.sync()
    other = team.joined("other")
    other.remember("Pushed since the last sync")
    other.sync()
    other.remember("Not yet sent")
    ours.fix("zebra")
    ours.git("tag", "-a", "-m", "zebra", "v1", "origin/main")
    ours.git("config", "push.followTags", "true")

    (command,) = purge(ours, leak)
    assert_gone(ours)
    assert f"--force-with-lease={NOTES}:{team.remote.tip()}" in command
    (command,) = purge(ours, leak)
    ours.shell(command)
    assert "zebra" not in team.remote.every_object()
    assert [event["title"] for event in team.remote.journal("lesson")] == ["Pushed since the last sync"]

    result = other.sync()
    assert (result["purged"], result["command"]) == (1, None)
    assert ours.sync()["command"] is None
    assert other.titles() == {"Pushed since the last sync", "Not yet sent"} < ours.titles()
    for member in (team.remote, other, ours):
        assert_gone(member)


def test_a_sync_before_the_forced_push_resurrects_nothing(team):
    ours = team.first
    leak = ours.remember(LEAK)
    ours.sync()
    other = team.joined("other")
    (stale,) = purge(ours, leak)
    other.remember("Pushed in between")
    other.sync()
    ours.shell(stale, code=1)

    command = ours.sync()["command"]
    assert SECRET not in b"".join(team.remote.lines()).decode()
    for member in (other, team.clone("late")):
        assert member.sync()["command"]
        assert member.titles() == {"Pushed in between"}
        assert_gone(member)
    ours.shell(command)
    team.remote.git("update-ref", "-d", NOTES)
    assert other.sync()["command"] is None
    assert team.remote.journal("tombstone")
    assert_gone(team.remote)
    assert_gone(ours)


def test_another_clone_drops_its_own_copies_too(team):
    ours = team.first
    leak = ours.fix("csv", f"Fix crash on {SECRET} input")
    ours.push()
    ours.sync()
    other = team.joined("other")
    other.git("revert", "--no-edit", leak)
    other.push()
    other.sync()
    (command,) = purge(ours, leak)
    ours.shell(command)

    command = other.sync()["command"]
    assert SECRET not in journal_history(other)
    other.shell(command)
    ours.sync()
    assert SECRET not in journal_history(ours) + journal_history(team.remote)


def test_offline_the_command_comes_from_the_last_sync(team):
    leak = team.first.remember(LEAK)
    team.first.sync()
    moved = team.remote.path.rename(team.folder / "away")
    (command,) = purge(team.first, leak)
    moved.rename(team.remote.path)
    assert_gone(team.first)
    team.first.shell(command)
    assert_gone(team.remote)


@pytest.mark.parametrize("how", ["fetch", "merge"])
def test_stock_git_cannot_bring_it_back(team, how):
    ours = team.first
    leak = ours.remember(LEAK)
    ours.sync()
    ours.git("fetch", "-q", "origin", f"{NOTES}:refs/notes/theirs")
    assert "refs/notes/theirs" in ours.do("forget", "--purge", leak).out
    if how == "fetch":
        ours.git("fetch", "-q", "origin", f"+{NOTES}:{NOTES}")
    else:
        ours.git("notes", "--ref=evolve", "merge", "-q", "-s", "ours", "refs/notes/theirs")
    assert ours.titles() == set()
    assert SECRET not in ours.git("log", "-p", NOTES, "refs/evolve/journal")


def test_an_unknown_id_changes_nothing(tmp_path):
    alone = Member.create(tmp_path / "alone")
    assert "nothing in memory has the id" in alone.do("forget", "--purge", "abcdef", code=1).err
    assert not alone.open().state_dir.exists()
