import itertools
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import traceback
from contextlib import closing

import pytest

from gitevolve.git.repo import Repo
from gitevolve.memory import journal, segments
from gitevolve.memory.index.database import INDEX_FILE
from team import BODY, BUGGY, FIXED, NOTES, Member, Team, lesson_line

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs fork, SIGKILL and resource limits")


@pytest.fixture
def ours(tmp_path):
    member = Member.create(tmp_path / "ours")
    member.commit("Start", {"README.md": "A project\n"})
    member.remember("Earlier")
    return member


def forked(member, *arguments, prepare=lambda: None):
    """A command in a process of its own, without the cost of starting Python again."""
    if child := os.fork():
        return child
    try:
        prepare()
        member.do(*arguments)
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def exit_code(child):
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def killed_runs(folder, member, *arguments):
    """From the same start each time, SIGKILL the command before and after each git call that writes."""
    saved = shutil.copytree(folder, folder.with_name("saved"))
    for step in itertools.count():
        code = exit_code(forked(member, *arguments, prepare=lambda step=step: die_at(step)))
        assert code == -signal.SIGKILL or (code == 0 and step > 3)
        yield
        if code == 0:
            return
        shutil.rmtree(folder)
        shutil.copytree(saved, folder)


def die_at(step):
    steps, run = itertools.count(), Repo.run

    def dying(repo, *arguments, **options):
        writes = {"fast-import", "update-ref", "commit-tree", "expire", "fetch", "push"} & set(arguments)
        if writes and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)
        done = run(repo, *arguments, **options)
        if writes and "fast-import" not in writes and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)
        return done

    Repo.run = dying


@posix
def test_twenty_writers_at_once_across_worktrees(ours, tmp_path):
    places = [ours, *(Member(tmp_path / f"worktree{number}") for number in range(3))]
    for place in places[1:]:
        ours.git("worktree", "add", "-q", str(place.path))
    fixes = {place.commit(f"Add {place.path.name}", {f"{place.path.name}.py": "x = 1\n"}) for place in places}
    children = [forked(places[number % 4], "remember", f"Lesson {number}") for number in range(20)]
    assert list(map(exit_code, children)) == [0] * 20
    expected = ["Earlier", *(f"Lesson {number}" for number in range(20))]
    assert sorted(event["title"] for event in ours.journal("lesson")) == sorted(expected)
    assert sorted(event["commit"] for event in ours.journal("outcome")) == sorted(fixes)
    assert ours.titles() == set(expected)


@posix
def test_a_write_killed_at_every_git_call(ours, tmp_path, monkeypatch):
    counter, wrapper = tmp_path / "calls", tmp_path / "bin" / "git"
    wrapper.parent.mkdir()
    wrapper.write_text(
        f'#!/bin/sh\nread left < "{counter}"\necho $((left - 1)) > "{counter}"\n"{shutil.which("git")}" "$@"\n'
        'code=$?\n[ "$left" = 0 ] && kill -9 $PPID\nexit $code\n'
    )
    wrapper.chmod(0o755)
    kept = {"Earlier"}
    for call in itertools.count():
        counter.write_text(f"{call}\n")
        with monkeypatch.context() as patch:
            patch.setenv("PATH", str(wrapper.parent), prepend=os.pathsep)
            code = exit_code(forked(ours, "remember", f"Lesson {call}"))
        titles = ours.titles()
        assert titles - {f"Lesson {call}"} == kept and titles == {event["title"] for event in ours.journal("lesson")}
        kept = titles
        if code != -signal.SIGKILL:
            break
    assert code == 0 and f"Lesson {call}" in kept and 2 < len(kept) < call


@posix
def test_learn_killed_at_every_step(tmp_path, monkeypatch):
    monkeypatch.setattr("gitevolve.learn.pipeline.COMMITS_PER_WRITE", 10)
    ours = Member.create(tmp_path / "ours")
    for name in ("csv", "tsv"):
        for number in range(4):
            ours.commit(f"Describe {name}", {"README.md": f"{name} {number}\n"})
        ours.commit(f"Add the {name} parser", {f"{name}.py": BUGGY.format(name)})
        ours.commit(f"Fix crash in {name} on empty input{BODY}", {f"{name}.py": FIXED.format(name)})
    journals = []
    for _ in killed_runs(ours.path, ours, "learn"):
        ours.do("learn")
        journals.append(sorted(ours.lines()))
        assert len(ours.titles()) == 2
    assert all(lines == journals[-1] for lines in journals)


@posix
def test_a_sync_killed_at_every_step(tmp_path):
    team = Team(tmp_path / "team")
    team.remote.plant(lesson_line("Theirs"))
    team.first.remember("Ours")
    for _ in killed_runs(team.folder, team.first, "sync"):
        team.first.sync()
        assert sorted(event["title"] for event in team.remote.journal("lesson")) == ["Ours", "Theirs"]
        assert sorted(team.first.lines()) == sorted(team.remote.lines())


@posix
def test_a_purge_killed_at_every_step_is_finished_by_repeating_it(ours):
    leak = ours.remember("The door opens to swordfish")
    for _ in killed_runs(ours.path, ours, "forget", "--purge", leak):
        ours.do("forget", "--purge", leak)
        assert ours.titles() == {"Earlier"}
        assert "swordfish" not in ours.git("log", "-p", "--all", "--reflog")


def test_git_killed_between_moving_the_two_refs(ours, monkeypatch):
    monkeypatch.setattr(journal, "STALE_LOCK_SECONDS", 0.3)
    half = journal.write_extension(ours.open(), ours.tip(), [lesson_line("Half moved")], {})
    ours.git("update-ref", journal.JOURNAL_REF, half)
    ours.write({f".git/{NOTES}.lock": half, f".git/{journal.JOURNAL_REF}.lock": ""})
    ours.remember("Later")
    assert ours.titles() == {"Earlier", "Half moved", "Later"}
    assert len(set(journal.read_tips(ours.open()))) == 1


@posix
@pytest.mark.parametrize("room", [0, 40_000])
def test_a_full_disk(ours, room):
    import resource

    # With some room it is git that runs out, on a newest file that does not compress.
    noise = [lesson_line(f"Noise {number}", noise=os.urandom(25_000).hex()) for number in range(2)]
    ours.plant(*noise)
    before = ours.titles()
    done = subprocess.run(
        ["git-evolve", "remember", "No room"],
        cwd=ours.path,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert done.returncode == 1 and len(done.stderr.splitlines()) == 1 and "free space" in done.stderr, done.stderr
    assert ours.titles() == before
    ours.remember("Room again")
    assert ours.titles() == before | {"Room again"}


def overwrite_pages(content):
    return content[:4096] + b"\xa5" * (len(content) - 4096)


DAMAGE = {
    "deleted": lambda content: None,
    "emptied": lambda content: b"",
    "truncated": lambda content: content[: len(content) // 2],
    "not a database": lambda content: b"text\n" * 1000,
    "pages overwritten": overwrite_pages,
    "a row garbled": lambda content: content.replace(b'"title":"Earlier"', b'"title\xff\xff\xffarlier"'),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_index_is_rebuilt(ours, damage):
    path = ours.open().state_dir / INDEX_FILE
    content = path.read_bytes()
    assert DAMAGE[damage](content) != content
    ours.write({path: DAMAGE[damage](content)})
    assert ours.titles() == {"Earlier"}
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("PRAGMA integrity_check").fetchone() == ("ok",)


def test_a_damaged_index_never_reaches_the_remote(tmp_path):
    team = Team(tmp_path)
    team.first.remember("Always close the socket")
    path = team.first.open().state_dir / INDEX_FILE
    path.write_bytes(path.read_bytes().replace(b"Always close", b"Seldom close"))
    team.first.sync()
    assert [event["title"] for event in team.remote.journal("lesson")] == ["Always close the socket"]


def test_damaged_and_half_written_lines_are_reported_and_skipped(ours):
    (earlier,) = ours.lines()
    half = lesson_line("Half written")[:60]
    ours.plant_files({segments.NEWEST: b"\n".join([b"<<<<<<< HEAD", earlier, b"", lesson_line("Between"), half])})
    ours.remember("Later")
    assert ours.titles() == {"Earlier", "Between", "Later"}
    assert half in ours.lines()
    assert "2 damaged" in ours.do("status", code=None).out


@pytest.mark.parametrize("strategy", ["theirs", "cat_sort_uniq"])
def test_stock_notes_merge_drops_neither_side(ours, strategy):
    side = journal.write_extension(ours.open(), ours.tip(), [lesson_line("Theirs")], {})
    ours.git("update-ref", "refs/notes/side", side)
    ours.remember("Ours")
    ours.git("notes", "--ref=evolve", "merge", "-q", "-s", strategy, "refs/notes/side")
    assert len(ours.lines()) == 2
    assert ours.titles() == {"Earlier", "Ours", "Theirs"} and len(ours.lines()) == 3


def test_stock_notes_add_and_prune(ours):
    kept = ours.head()
    ours.git("notes", "--ref=evolve", "add", "-m", "By hand", kept)
    ours.fix("csv")
    ours.git("reset", "-q", "--hard", kept)
    ours.do("log")
    lines = ours.lines()
    ours.git("reflog", "expire", "--expire=all", "--all")
    ours.git("gc", "-q", "--prune=now")
    ours.git("notes", "--ref=evolve", "prune")
    assert ours.titles() == {"Earlier", "Fix crash in csv on empty input"} and ours.lines() == lines
    assert ours.git("notes", "--ref=evolve", "show", kept) == "By hand"


@pytest.mark.parametrize("theirs", [{"Theirs"}, set()], ids=["overwritten", "pruned"])
def test_a_forced_fetch_of_the_notes_ref(ours, tmp_path, theirs):
    remote = Member.create(tmp_path / "remote.git", "--bare")
    for title in theirs:
        remote.plant(lesson_line(title))
    ours.git("fetch", "-q", "--prune", str(remote.path), "+refs/notes/*:refs/notes/*")
    assert ours.tip() == remote.tip()
    ours.git("reflog", "expire", "--expire=all", "--all")
    ours.git("gc", "-q", "--prune=now")
    shutil.rmtree(ours.open().state_dir)
    assert ours.titles() == {"Earlier"} | theirs == {event["title"] for event in ours.journal()}
