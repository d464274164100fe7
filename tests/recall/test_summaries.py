"""The counts that the index keeps always equal those of folding everything afresh."""

import random
from collections import Counter
from contextlib import closing

import pytest

from gitevolve.learn import lesson_writing
from gitevolve.learn.catch_up import current_memory, start
from gitevolve.memory.index.database import open_index
from gitevolve.memory.outcomes import describe_verdict
from gitevolve.memory.selection import Selection, select_outcomes
from gitevolve.memory.tallies import count_outcomes
from gitevolve.proposals.occurrences import count_occurrences, list_code_blobs
from gitevolve.recall.current_lessons import list_current_ids
from gitevolve.recall.relevance import list_current_lessons
from gitevolve.sync.purge import purge

BUGGY = "def parse_{0}(text):\n    words = text.split()\n    first_{0} = words[0]\n    return first_{0}.lower()\n"
STORY = "The importer raised IndexError because the parser assumed one word at least."


def fix_a_bug(repo, number):
    buggy = BUGGY.format(number)
    fixed = buggy.replace("    first_", f"    if not words:\n        return empty_{number}()\n    first_")
    cause = repo.commit(f"Add parser {number}", {f"p{number}.py": buggy})
    return repo.commit(f"Fix crash in parser {number}\n\n{STORY}\n\nFixes: {cause}", {f"p{number}.py": fixed})


def assert_same_as_afresh(memory):
    current = list_current_lessons(memory.repo, memory.index)
    assert list_current_ids(memory.repo, memory.index) == [lesson.id for lesson in current]
    outcomes = list(select_outcomes(memory.index, Selection()))
    counts = count_outcomes(memory.index)
    assert counts.verdicts == Counter(map(describe_verdict, outcomes))
    assert counts.kinds == Counter(outcome.line.kind for outcome in outcomes)
    assert counts.significant == sum(outcome.line.significant for outcome in outcomes)
    return current


@pytest.mark.parametrize("seed", range(2))
def test_whatever_happens_to_the_branches(repo, seed):
    chance = random.Random(seed)
    repo.commit("Start", {"keep.py": "x = 1\n"})
    start(repo.open())
    fixes = [fix_a_bug(repo, number) for number in range(5)]

    def pick_file():
        return chance.choice([path.name for path in sorted(repo.path.glob("p*.py"))] or ["keep.py"])

    def revert():
        if repo.run("git", "revert", "--no-edit", chance.choice([*fixes, "HEAD"]), code=None).returncode:
            repo.git("reset", "-q", "--hard")

    def rename():
        name = pick_file()
        repo.commit("Move a parser", {name: None, f"p{name}": repo.read(name)})

    def forget():
        with current_memory(repo.open()) as memory:
            for lesson in list_current_lessons(memory.repo, memory.index)[:1]:
                lesson_writing.forget(memory, lesson)

    def go_back():
        repo.git("checkout", "-q", "-b", f"side{chance.random()}", "HEAD~1")

    steps = [
        lambda: fixes.append(fix_a_bug(repo, chance.randrange(10**6))),
        lambda: repo.commit("Start a parser again", {pick_file(): f"y = {chance.random()}\n"}),
        lambda: repo.commit(f"Go back on a fix\n\nEvolve-Ack: {chance.choice(fixes)}", {"z.py": f"{chance.random()}"}),
        lambda: repo.git("commit", "-q", "--amend", "--allow-empty", "-m", f"Fix it {chance.random()}"),
        lambda: repo.git("reset", "-q", "--hard", "HEAD~1"),
        lambda: repo.git("checkout", "-q", "main"),
        lambda: repo.git("update-ref", "refs/remotes/origin/main", "HEAD"),
        *(revert, rename, forget, go_back),
    ]
    sizes = set()
    for step in [lambda: None, *chance.sample(steps * 2, 2 * len(steps))]:
        step()
        with current_memory(repo.open()) as memory:
            sizes.add(len(assert_same_as_afresh(memory)))
    assert len(sizes) > 2


def test_a_checkout_alone_retires_and_revives_lessons(repo):
    repo.commit("Start", {"keep.py": "x = 1\n"})
    start(repo.open())
    first = fix_a_bug(repo, 1)
    second = fix_a_bug(repo, 2)
    repo.commit(f"docs: explain\n\nEvolve-Ack: {first}", {"README.md": "Why\n"})
    repo.commit("Drop a parser", {"p2.py": None})
    for revision, expected in (("main", []), ("main~1", [second]), ("main~2", [second, first]), ("main", [])):
        repo.git("checkout", "-q", revision)
        with current_memory(repo.open()) as memory:
            assert [lesson.commit for lesson in assert_same_as_afresh(memory)] == expected


def test_a_summary_that_is_damaged_locked_or_purged(repo):
    repo.commit("Start", {"keep.py": "x = 1\n"})
    start(repo.open())
    fix = fix_a_bug(repo, 1)
    with current_memory(repo.open()) as memory:
        (lesson,) = assert_same_as_afresh(memory)
        memory.index.execute("UPDATE meta SET value = substr(value, 2) WHERE name GLOB 'summary of *'")
        with closing(open_index(memory.repo.state_dir)) as writer, writer.transaction():
            assert len(assert_same_as_afresh(memory)) == 1
        assert_same_as_afresh(memory)
        purge(memory, fix)
    with current_memory(repo.open()) as memory:
        assert assert_same_as_afresh(memory) == []
        assert lesson.id.encode() not in memory.index.meta("summary of lessons")


def test_forms_are_counted_anew_in_changed_files_and_for_new_literals(repo):
    def count(*literals):
        with current_memory(repo.open()) as memory:
            blobs = list_code_blobs(memory.repo, "HEAD", (".py",))
            return count_occurrences(memory.repo, memory.index, "forms", blobs, set(literals))

    repo.commit("Start", {"a.py": "load(1)\nload(2)\nsave(1)\n", "b.py": "load(3)\n", "c.py": "load(4)\n"})
    assert count("load(") == {"load(": {"a.py": 2, "b.py": 1, "c.py": 1}}
    repo.commit("Change", {"b.py": "save(3)\n", "c.py": None})
    for _ in range(2):
        assert count("load(", "save(") == {"load(": {"a.py": 2}, "save(": {"a.py": 1, "b.py": 1}}
