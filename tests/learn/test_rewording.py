"""Which lessons give way to a later fix, and how stored lessons get today's words."""

import pytest

from gitevolve.learn.catch_up import current_memory, work
from gitevolve.learn.distil.model_wording import submit_wording
from gitevolve.memory.events.change_events import LinkEvent, Relation
from gitevolve.memory.events.lesson_events import EDITION
from gitevolve.memory.index.database import discard_index
from team import BODY, BUGGY, FIXED, NOTES, Team, as_line

TITLE = "Fix crash in csv on empty input"
OLD_WORDS = {"remedy": "An old remedy", "quote": ["+ an old quote"]}
GUARD = "    if not text_of_the_record:\n        return the_default_value\n"
PARSER = "def first(text_of_the_record):\n{}    return text_of_the_record[0]\n"


@pytest.fixture
def team(tmp_path):
    return Team(tmp_path)


def as_released(member, change=lambda lesson: lesson | OLD_WORDS, extra=()):
    """Replace a member's memory by what a release with no editions would have stored. `change` may give None."""
    lines = []
    for event in member.journal():
        if event["type"] == "lesson":
            del event["edition"]
            event = change(event)
        elif event.get("rel") == "supersedes":
            event.pop("how", None)
        if event and event.get("rel") != "mentions":
            lines.append(as_line(event))
    replace_memory(member, [*lines, *extra])


def replace_memory(member, lines):
    member.git("update-ref", "-d", NOTES)
    member.git("update-ref", "-d", "refs/evolve/journal")
    discard_index(member.open().state_dir)
    member.plant(*lines)


def fix_twice(member, second_guard):
    """Make two fixes of one function, each with a test, and return their commits."""
    member.commit("Add the parser", {"parser.py": PARSER.format("")})
    commits = []
    for name, guard in (("empty", GUARD), ("binary", second_guard)):
        files = {
            "parser.py": PARSER.format(guard),
            f"tests/test_{name}.py": f"def test_{name}():\n    assert first()\n",
        }
        commits.append(member.commit(f"Fix crash on {name} input{BODY}", files))
    return commits


BESIDE = GUARD + "    text_of_the_record = decode(text_of_the_record)\n"
IN_PLACE = "    if is_unreadable(text_of_the_record):\n        raise UnreadableRecord()\n"


@pytest.mark.parametrize("stored_by", ["this release", "an earlier one"])
@pytest.mark.parametrize(("guard", "is_replaced"), [(BESIDE, False), (IN_PLACE, True)], ids=["beside", "in place"])
def test_a_fix_supersedes_only_the_lesson_whose_lines_it_takes_out(team, guard, is_replaced, stored_by):
    ours = team.first
    first, second = fix_twice(ours, guard)
    if stored_by == "an earlier one":
        old = ours.rows("lessons", "--all")[1]
        merged = {"earlier": [old["title"]], "tests": ["tests/test_binary.py::test_binary", *old["tests"]]}
        link = as_line(LinkEvent.between(second, Relation.SUPERSEDES, old["id"], 0).data)
        as_released(ours, lambda lesson: lesson | merged if lesson["commit"] == second else lesson, [link])

    lessons = {lesson["commit"]: lesson for lesson in ours.rows("lessons", "--all")}
    assert lessons[first]["state"] == ("superseded" if is_replaced else "active")
    assert lessons[second].get("earlier", []) == ([lessons[first]["title"]] if is_replaced else [])
    assert lessons[second]["tests"] == ["tests/test_binary.py::test_binary"]


@pytest.mark.parametrize("stored_by", ["this release", "an earlier one"])
def test_a_commit_that_a_fix_names_is_in_its_chain_and_does_not_fail(team, stored_by):
    ours = team.first
    other = ours.commit("Add the tsv parser", {"tsv.py": BUGGY.format("tsv")})
    named = ours.commit("Add a writer", {"writer.py": "def write(rows):\n    return len(rows)\n"})
    ours.commit("Add the csv parser", {"csv.py": BUGGY.format("csv")})
    message = f"{TITLE}\n\nThe test has failed after {named[:9]}, though not with deadbeef1.\n\nFixes: {other[:12]}"
    fix = ours.commit(message, {"csv.py": FIXED.format("csv")})
    ours.do("log")
    if stored_by == "an earlier one":
        as_released(ours)

    shown = ours.rows("show", named)[0]
    assert shown["evidence"] == "committed"
    assert [(step["relation"], step["commit"]) for step in shown["chain"]] == [("", named), ("mentions", fix)]
    chain = [(step["relation"], step["commit"]) for step in ours.rows("show", fix)[0]["chain"]]
    assert chain == [("", other), ("fixes", fix), ("mentioned by", named)]


@pytest.mark.parametrize("stored", [lambda lesson: lesson | OLD_WORDS, lambda _: None], ids=["worse", "none"])
def test_a_stored_fix_gets_the_lesson_that_it_gives_today_and_only_once(team, stored):
    ours = team.first
    ours.fix("csv")
    (fresh,) = ours.rows("lessons")
    as_released(ours, stored)
    (lesson,) = ours.rows("lessons")
    assert lesson | {"revision": 0} == fresh

    tip = ours.tip()
    discard_index(ours.open().state_dir)
    assert ours.rows("lessons") == [lesson] and ours.tip() == tip


@pytest.mark.parametrize("mark", [{"wording": "model"}, {"edition": EDITION + 1}], ids=["a model", "a later release"])
def test_the_words_of_others_stay(team, mark):
    ours = team.first
    ours.fix("csv")
    as_released(ours, lambda lesson: lesson | OLD_WORDS | mark)
    (lesson,) = ours.rows("lessons")
    assert (lesson["remedy"], lesson["revision"]) == (OLD_WORDS["remedy"], 0)


def test_a_model_s_words_come_back_if_a_clone_reworded_the_lesson_unawares(team):
    ours = team.first
    fix = ours.fix("csv")
    (plain,) = ours.journal("lesson")
    with current_memory(ours.open()) as memory:
        submit_wording(memory, fix, {"remedy": "A model's remedy"})
    ours.plant(as_line(plain | {"revision": 2}))
    assert ours.rows("lessons")[0]["remedy"] == "A model's remedy"


def test_forgotten_restored_and_purged_lessons_stay_so(team):
    ours = team.first
    forgotten, restored, purged = (ours.fix(name) for name in ("csv", "tsv", "xml"))
    ours.do("forget", forgotten)
    ours.do("forget", restored)
    ours.do("restore", restored)
    ours.do("forget", "--purge", purged)
    as_released(ours)

    ours.do("learn")
    (lesson,) = ours.rows("lessons")
    assert lesson["commit"] == restored and lesson["remedy"] != OLD_WORDS["remedy"]
    assert purged not in [lesson["commit"] for lesson in ours.journal("lesson")]
    assert ours.rows("restore", forgotten)[0]["state"] == "active"
    assert OLD_WORDS["remedy"] not in ours.do("lessons").out


def test_a_hook_s_foreground_leaves_the_rewording_to_a_worker(team):
    ours = team.first
    ours.fix("csv")
    as_released(ours)
    with current_memory(ours.open()):
        work(ours.open(), wait_seconds=30)
    assert len(ours.journal("lesson")) == 1
    work(ours.open())
    assert len(ours.journal("lesson")) == 2


def test_two_clones_reword_alike_and_the_remote_gains_one_line(team):
    ours = team.first
    ours.fix("csv")
    ours.push()
    as_released(ours)
    team.remote.plant(*ours.lines())
    clones = [team.joined(name) for name in ("second", "third")]
    assert [clone.sync()["sent"] for clone in clones] == [1, 0]
    assert set(clones[0].lines()) == set(clones[1].lines()) == set(team.remote.lines())


def test_an_acknowledgement_holds_for_a_lesson_that_comes_late(team):
    ours = team.first
    fix = ours.fix("csv")
    ours.commit(f"Trust the callers\n\nEvolve-Ack: {fix[:10]}", {"notes.txt": "Callers check.\n"})
    (lesson,) = ours.rows("lessons", "--all")
    replace_memory(ours, [line for line in ours.lines() if lesson["id"].encode() not in line])
    assert ours.rows("lessons", "--all")[0]["state"] == "retired"


def test_restore_brings_back_the_warning_of_a_fix_that_gave_no_lesson(team):
    ours = team.first
    wrong, right = (f"def test_total():\n    assert compute_total(rows) == {n}\n" for n in (41, 42))
    ours.commit("Add a test", {"tests/test_total.py": wrong})
    fix = ours.commit("Fix the test", {"tests/test_total.py": right})
    ours.commit(f"Take a note\n\nEvolve-Ack: {fix[:10]}", {"notes.txt": "A note\n"})
    ours.stage({"tests/test_total.py": wrong})
    assert ours.rows("lessons", "--all") == [] and ours.rows("check")[0]["warnings"] == []

    assert "Restored" in ours.do("restore", fix).out
    assert [warning["commit"] for warning in ours.rows("check")[0]["warnings"]] == [fix]
    assert "gave no lesson" in ours.do("restore", fix, code=1).err
