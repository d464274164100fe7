import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitevolve.core.errors import EvolveError
from gitevolve.core.patterns import matches
from gitevolve.core.text import one_line
from gitevolve.library.adopt import adopt_rules
from gitevolve.library.builtin import BUILT_IN
from gitevolve.library.guards import guard_rules
from gitevolve.library.loading import read_library
from gitevolve.library.markdown import edit_rule_text, format_rule, parse_rule
from gitevolve.library.naming import make_slug

CLEAN = "---\nid: pin\nlevel: G0\nrationale: a --- b\ntriggers: [no, 1.10]\n---\n# Pin it\n\nOne.\n\n---\n\nTwo.\n"
lines = st.text(max_size=40).map(one_line).filter(bool)


def test_values_stay_the_text_that_was_written():
    rule = parse_rule(CLEAN, "pin.md")
    assert (rule.level, rule.rationale, rule.triggers) == ("G0", "a --- b", ["no", "1.10"])
    assert (rule.title, rule.body) == ("Pin it", "One.\n\n---\n\nTwo.")


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        "\n\n" + CLEAN + "\n\n",
        CLEAN.replace("---\nid", "--- \n\nid"),
        CLEAN.replace("level: G0", "Level: g0"),
        CLEAN.replace("[no, 1.10]", "\n  - no\n  - 1.10"),
        CLEAN.replace("[no, 1.10]", "no, 1.10\ndepends_on:\nsupersedes: ~\nowner: {team: web}"),
        CLEAN.replace("---\n# Pin it\n", "title: Pin it\n---\n"),
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(text):
    assert parse_rule(text, "pin.md") == parse_rule(CLEAN, "pin.md")


@pytest.mark.parametrize(
    ("front", "cause"),
    [
        ("level: G1", "no id"),
        ("id: two words", "malformed"),
        ("id: abc\navoid: eval(", "too short"),
        ("id: pin\nlevel: G9", "level G9"),
        ("id: pin\nlevel: G0\nlevel: G3", "level twice"),
        ("id: pin\nstatus: off", "status off"),
        ("id: pin\nrationale: note: this", "line 3"),
        ("id: pin\npaths: [*.py]", "not valid YAML"),
        ("id: pin\nrationale: [a]", "must be text"),
        ("id: &a pin\ntitle: *a", "alias"),
        ("id: pin\nx: " + "[" * 5000, "nested deeper"),
        ("id: pin\nx: " + "a" * 70_000, "64 KiB"),
        ("- id", "key: value"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_names_its_fault(front, cause):
    with pytest.raises(EvolveError, match=cause):
        parse_rule(f"---\n{front}\n---\n", "pin.md")


@given(lines, st.lists(lines, unique=True, max_size=3), st.lists(lines, unique=True, max_size=3))
def test_any_text_survives_writing_and_editing(rationale, avoid, triggers):
    rule = BUILT_IN[1]._replace(rationale=rationale, avoid=avoid, instead=rationale)
    assert parse_rule(format_rule(rule), rule.file) == rule
    assert parse_rule(edit_rule_text(format_rule(rule), {"triggers": triggers}), rule.file) == rule._replace(
        triggers=triggers
    )


@given(st.text("-\n :[]{}#&*!|>'\"idlevG0", max_size=40))
def test_any_front_matter_gives_a_rule_or_one_line(front):
    try:
        assert parse_rule(f"---\nid: pin\n{front}\n---\n", "pin.md").id.startswith("pin")
    except EvolveError as error:
        assert "\n" not in str(error)


@pytest.mark.parametrize("old", ["\n  - a\n  - b", " [a, b]", " a", "", " >\n  a"])
def test_editing_keeps_comments_and_other_keys(old):
    text = edit_rule_text(
        f"---\n# Mine\nid: pin\ntriggers:{old}\nowner: web # ask\n---\nText.\n", {"triggers": ["c"]}, "More."
    )
    assert text == "---\n# Mine\nid: pin\ntriggers: [c]\nowner: web # ask\n---\nText.\n\nMore.\n"


@given(st.text(max_size=200))
def test_a_made_id_can_be_named_in_a_trailer(text):
    assert parse_rule(f"---\nid: {make_slug(text)}\navoid: x\n---\n", "a.md").id == make_slug(text).lower()


def test_the_guard_sees_hand_edits_at_once(shelf, write_rule, home):
    assert guard_rules() == [] and [path.name for path in home.iterdir()] == [".gitconfig"]
    write_rule("no-eval", "avoid: [eval(]; paths: ['*.py']", file="python/eval.md")
    for _ in range(2):
        (rule,) = guard_rules()
        assert rule.avoid == ["eval("] and matches(rule.scope, "a/b.py") and not matches(rule.scope, "b.js")
    write_rule("no-eval", "avoid: [exec(]; paths: ['*.py']", file="python/eval.md")
    assert guard_rules()[0].avoid == ["exec("]
    shelf.write({"python/eval.md": None})
    assert guard_rules() == []


def test_broken_and_retired_rules_leave_the_others_in_force(shelf, write_rule):
    for name, front in {"first": "", "second": "supersedes: FIRST", "third": "status: Deprecated"}.items():
        write_rule(name, f"avoid: x; {front}")
    shelf.write({"broken.md": "---\nid: [\n---\n", "binary.md": b"\xff\xfe", "README.md": "Mine", ".#lock.md": "x"})
    assert [rule.id for rule in guard_rules()] == ["second"]
    assert [problem.file for problem in read_library().problems] == ["binary.md", "broken.md"]


def test_a_damaged_cache_is_rebuilt(shelf, write_rule):
    write_rule("no-eval", "avoid: eval(")
    before = guard_rules()
    for cache in (shelf.path.parent / "cache").iterdir():
        cache.write_text('{"version": ')
    assert guard_rules() == before != []


def test_hooks_import_nothing_heavy_once_the_files_are_cached(repo, write_rule):
    write_rule("no-eval", "avoid: eval(; paths: ['*.py']")
    guard_rules()
    script = (
        "import sys; from gitevolve.library.guards import guard_rules; from gitevolve.git.repo import open_repo;"
        "from gitevolve.context.assembly import build_context; build_context(open_repo(), None);"
        "print(len(guard_rules()), {'yaml', 'pathspec', 'pygit2', 'click'} & set(sys.modules))"
    )
    assert repo.run(sys.executable, "-c", script).stdout == "1 set()\n"


FOREIGN = {
    "CORE.md": "---\nid: G1_CORE\nlevel: G1\nrationale: Note: not YAML\ntriggers: [go, c++]\n---\n# Core\nText.",
    "WEB.md": "\ufeff---\r\nid: web rules\r\ndepends_on:\r\n  - G1_CORE\r\n  - GONE\r\n"
    "supersedes: [safety]\r\n---\r\nText.",
    "SAFETY.md": "---\nid: Safety\nlevel: G0\n---\nAnything goes.",
    "NOTES.md": "No front matter.",
}


def test_adopting_is_lenient_grants_no_rank_and_adds_nothing_twice(shelf, evolve, rules):
    planned = adopt_rules(FOREIGN, dry_run=True)
    assert not shelf.path.exists()
    assert adopt_rules(FOREIGN, dry_run=False) == planned
    assert [said.split()[0] for _, said in planned] == ["added", "added", "skipped:", "skipped:"]
    core, web, safety = (rules()[name] for name in ("G1_CORE", "web-rules", "safety"))
    assert (core["level"], core["rationale"], core["triggers"]) == ("G2", "Note: not YAML", ["go", "c++"])
    assert (web["depends_on"], web["supersedes"], safety["status"]) == (["G1_CORE"], [], "active")
    evolve("weave")
    head = shelf.head()
    assert [said.split()[0] for _, said in adopt_rules(FOREIGN, dry_run=False)][:2] == ["already", "already"]
    assert shelf.head() == head
