"""The `accept` command that a report prints, run in a clone that never made the proposal."""

import shlex

import pytest

from gitevolve.learn.catch_up import current_memory, start
from gitevolve.learn.lesson_writing import remember
from gitevolve.memory.usage import log_miss
from gitevolve.proposals.analysis import Thresholds, analyze
from gitevolve.proposals.decisions import propose
from gitevolve.report.contents import gather_report


def loader(call):
    return f"import yaml\n\n\ndef read(stream):\n    return yaml.{call}(stream)\n"


@pytest.fixture
def mine(repo):
    start(repo.open())
    repo.commit("Add the readers", {"a.py": loader("load"), "b.py": loader("load")})
    fix = repo.commit("Fix the crash when a file has custom tags", {"a.py": loader("safe_load")})
    repo.commit("Fix the hang when a stream has aliases", {"b.py": loader("safe_load")})
    (lesson,) = [lesson for lesson in repo.json("lessons") if lesson["commit"] == fix]
    repo.commit(f"Add a reader [Rule: {lesson['id'][:8]}]", {"c.py": "def other():\n    return 1\n"})
    for customer in ("alpha", "beta", "gamma"):
        log_miss(repo.open().state_dir, f"feature flags of {customer}")
    return repo


def test_every_kind_of_proposal_is_accepted_in_a_colleagues_clone(mine, tmp_path):
    with current_memory(mine.open()) as memory:
        made = analyze(memory, Thresholds(reuse_min=1, reuse_min_sessions=1))
        commands = {entry.id: entry.command for entry in gather_report(memory.repo, memory.index).proposals}
    assert sorted(proposal.type for proposal in made) == ["guard", "routing", "skill"]
    theirs = mine.clone(tmp_path / "theirs")
    assert "git evolve learn" in theirs.refusal("accept", made[0].id[:8])
    theirs.evolve("learn")
    assert "no proposal" in theirs.refusal("accept", "0123abcd")
    for proposal in made:
        command = commands[proposal.id[:8]]
        assert "alpha" not in command
        (accepted,) = theirs.json(*shlex.split(command)[2:])
        assert (accepted["id"], accepted["status"], accepted["title"]) == (proposal.id, "accepted", proposal.title)
        assert accepted["draft"] == proposal.draft


def test_a_proposal_that_rests_on_something_unshared_is_marked_local(repo):
    start(repo.open())
    with current_memory(repo.open()) as memory:
        propose(memory, "routing", "imported", "Route", "routes.md", "", {"words": ['x"; echo', 3]})
        for origin in ("conversation", "remember"):
            lesson = remember(memory, "Use pnpm here", origin=origin)
            propose(memory, "skill", lesson.id, lesson.title, f"{origin}.md", "", {"lesson_id": lesson.id})
        entries = gather_report(memory.repo, memory.index).proposals
    assert [entry.is_local for entry in entries] == [True, True, False]
    assert [entry.command for entry in entries] == [f"git evolve accept {entry.id}" for entry in entries]
