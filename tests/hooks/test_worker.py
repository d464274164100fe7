"""What the worker lets go of, what it never makes again, and what it learns on a first wake-up."""

import fcntl
import shutil
import subprocess
import sys
import time

import pytest

from gitevolve.core.errors import swallowing
from gitevolve.core.lock import locked
from gitevolve.install.hooks import install_hooks
from gitevolve.learn import catch_up, visit
from gitevolve.learn.catch_up import current_memory, work
from gitevolve.learn.progress import OutOfTime
from gitevolve.learn.queue import list_queued_files, queue_commit
from gitevolve.learn.tips import read_present_tips, read_visited_tips, save_tips, select_local_commits
from gitevolve.memory.store import open_memory


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def run_with_lock(repo, descriptor, *command):
    """Run a command as `flock` does, and return whether the lock is free the moment that it ends."""
    lock = repo.path.parent / "lock"
    with lock.open("w") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        script = f'exec {descriptor}<&0 </dev/null; "$@"'
        subprocess.run(["bash", "-c", script, "-", *command], cwd=repo.path, stdin=held, check=True)
    with lock.open("w") as again:
        try:
            fcntl.flock(again, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True


def known(repo, commits):
    with open_memory(repo.open()) as memory:
        return [bool(memory.index.knows(sha)) for sha in commits]


@pytest.mark.parametrize(("shell", "descriptor"), [("sh", 3), ("sh", 10), ("bash", 10), ("bash", 200)])
def test_the_callers_lock_is_free_once_git_returns(repo, shell, descriptor):
    install_hooks(repo.open())
    hook = ".git/hooks/post-commit"
    repo.write({hook: repo.read(hook).replace("/bin/sh", shutil.which(shell)), ".git/hooks/prepare-commit-msg": None})
    repo.stage({"app.py": "x = 1\n"})
    assert run_with_lock(repo, descriptor, "git", "commit", "-qm", "One")
    wait_for(lambda: not list_queued_files(repo.open().state_dir))
    assert known(repo, [repo.head()]) == [True]


def test_a_worker_that_was_handed_a_descriptor_leaves_the_work_to_one_without(repo):
    head = repo.commit("One", {"app.py": "x = 1\n"})
    state_dir = repo.open().state_dir
    queue_commit(state_dir, head)
    # A worker that stayed would wait for this lock.
    with locked(state_dir / "write.lock", 0):
        assert run_with_lock(repo, 7, sys.executable, "-m", "gitevolve", "hook", "worker")
    wait_for(lambda: not list_queued_files(state_dir))


@pytest.mark.parametrize("moved", [False, True])
@pytest.mark.parametrize("step", ["index_pending", "save_tips"])
def test_a_repository_that_goes_in_mid_work_stays_gone(repo, tmp_path, monkeypatch, step, moved):
    catch_up.start(opened := repo.open())
    repo.commit("One", {"app.py": "x = 1\n"})
    real_step = getattr(visit, step)

    def remove_then_step(*arguments):
        if moved:
            repo.path.rename(tmp_path / "elsewhere")
        else:
            shutil.rmtree(repo.path)
        real_step(*arguments)

    monkeypatch.setattr(visit, step, remove_then_step)
    with swallowing(opened.state_dir, "worker"):
        work(opened)
    assert not repo.path.exists()


def test_a_detached_head_is_kept_when_the_repository_moves(repo, tmp_path):
    repo.commit("One")
    repo.git("worktree", "add", "-q", "--detach", tmp_path / "linked")
    linked = type(repo)(tmp_path / "linked")
    detached = linked.commit("Two")
    save_tips(linked.open(), read_present_tips(linked.open(), None))
    repo.path = repo.path.rename(tmp_path / "moved")
    assert detached in select_local_commits(read_present_tips(repo.open(), read_visited_tips(repo.open())))
    shutil.rmtree(repo.path / ".git/worktrees")
    assert detached not in select_local_commits(read_present_tips(repo.open(), read_visited_tips(repo.open())))


@pytest.fixture
def history(repo, monkeypatch):
    """Four commits, of which a first wake-up is to learn three."""
    monkeypatch.setattr(visit, "FIRST_COMMITS", 3)
    return [repo.commit(f"Change {number}", {"app.py": f"x = {number}\n"}) for number in range(4)]


def test_a_first_wake_up_learns_history_even_if_it_is_cut_short(repo, history, monkeypatch):
    queue_commit(repo.open().state_dir, history[-1])
    learn_graph = visit.learn_graph

    def learn_one_and_stop(memory, graph, progress):
        learn_graph(memory, dict(list(graph.items())[:1]))
        raise OutOfTime("out of time")

    with monkeypatch.context() as patch:
        patch.setattr(visit, "learn_graph", learn_one_and_stop)
        work(repo.open())
    assert known(repo, history) == [False, True, False, False]
    work(repo.open())
    assert known(repo, history) == [False, True, True, True]


def test_no_learn_holds_for_the_worker_too(repo, history):
    repo.evolve("install", "--no-learn")
    queue_commit(repo.open().state_dir, history[-1])
    work(repo.open())
    assert known(repo, history) == [False, False, False, True]


def test_a_command_that_no_hook_came_before_learns_no_history(repo, history):
    with current_memory(repo.open()):
        pass
    assert not any(known(repo, history))
