"""The worker brings the kept counts up to date, so that the next command finds them ready."""

from gitevolve.learn.queue import queue_commit
from gitevolve.memory import tallies
from gitevolve.memory.store import open_memory
from gitevolve.recall import current_lessons
from gitevolve.recall.totals import count_totals


def test_nothing_is_left_to_count_after_the_worker(repo, monkeypatch):
    repo.commit("Add the reader", {"app.py": "size = read(stream)\n"})
    repo.evolve("learn")
    fix = repo.commit("fix: crash on an empty stream", {"app.py": "size = read(stream) or 0\n"})
    queue_commit(repo.open().state_dir, fix)
    repo.evolve("hook", "worker")

    monkeypatch.delattr(tallies, "_group_changes")
    monkeypatch.delattr(current_lessons, "_judge_lessons")
    with open_memory(repo.open()) as memory:
        assert memory.index.knows(fix)
        totals = count_totals(memory.repo, memory.index)
    assert totals.lessons == 1
