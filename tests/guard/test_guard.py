import re
from pathlib import Path

import pytest

from gitevolve.git.diffs import working_change
from gitevolve.guard.avoidance import holds_text
from gitevolve.learn.catch_up import current_memory
from gitevolve.learn.verdicts import record_verdict, record_work
from stories import CACHED, CLIENT, FIXED, module, with_fix

PATH = "net/client.py"


def warnings(repo, files=None, *revisions):
    repo.stage(files or {})
    return [warning for answer in repo.json("check", *revisions) for warning in answer["warnings"]]


def named(repo, files=None, *revisions):
    return [(warning["type"], warning["commit"]) for warning in warnings(repo, files, *revisions)]


@pytest.fixture
def fix(installed):
    return with_fix(installed)[1]


def test_a_warning_says_where_when_why_and_what_now(installed, fix):
    installed.stage({PATH: CLIENT})
    said = installed.run("git", "commit", "-q", "-m", "Tidy the client").stderr
    date = installed.json("show", fix)[0]["timestamp"][:10]
    assert f"{PATH}:16: this undoes the fix {fix[:10]} of {date}" in said
    assert "Symptom: The server ran out of file descriptors under load.\n" in said
    assert f"Evolve-Ack: {fix[:10]}" in said
    assert installed.git("log", "-1", "--format=%B") == "Tidy the client"
    assert "1 warning" in installed.refusal("check", "--strict", f"{fix}..HEAD")
    assert named(installed, {}, fix) == []


@pytest.mark.parametrize(
    "files",
    [
        {PATH: CLIENT + module("retry", 30), "other.py": module("other", 30)},
        {PATH: CLIENT.replace("        return None", "        metrics.count('slow')\n        return None")},
        {PATH: CLIENT.replace("    ", "\t").replace('"', "'")},
        {PATH: None, "net/transport.py": CLIENT},
    ],
    ids=["inside other work", "beside a new line", "reformatted", "renamed at once"],
)
def test_an_undone_fix_is_seen_through_disguises(installed, fix, files):
    assert named(installed, files) == [("undoes_fix", fix)]


def test_an_undone_fix_is_seen_after_an_earlier_rename_and_reformat(installed, fix):
    installed.commit("Move the client", {PATH: None, "transport.py": FIXED})
    installed.commit("Use tabs", {"transport.py": FIXED.replace("    ", "\t")})
    assert named(installed, {"transport.py": CLIENT.replace("    ", "\t")}) == [("undoes_fix", fix)]


def test_an_undone_fix_is_seen_however_it_is_wrapped(installed):
    installed.commit("Add a loader", {"load.py": "def read(stream):\n    return yaml.load(stream, Loader=Full)\n"})
    fix = installed.commit("fix: unsafe load", {"load.py": "def read(stream):\n    return yaml.safe_load(stream)\n"})
    wrapped = "def read(stream):\n    return yaml.load(\n        stream,\n        Loader=Full,\n    )\n"
    assert named(installed, {"load.py": wrapped}) == [("undoes_fix", fix)]


@pytest.mark.parametrize(
    ("broken", "mended"),
    [
        (
            "for row in rows:\n    total += row\n    return total\n",
            "for row in rows:\n    total += row\nreturn total\n",
        ),
        ("setup()\nrelease(buffer_one)\nconsume(buffer_one)\n", "setup()\nconsume(buffer_one)\nrelease(buffer_one)\n"),
        ("open_the_database()\nconnection.close()\nrun_the_queries()\n", "open_the_database()\nrun_the_queries()\n"),
        (
            "def last(items):\n    i = n\n    return items[i]\n",
            "def last(items):\n    i = n - 1\n    return items[i]\n",
        ),
    ],
    ids=["indentation", "order", "a deletion", "a short line"],
)
def test_every_shape_of_fix_is_guarded(installed, broken, mended):
    installed.commit("Add it", {"a.py": broken})
    fix = installed.commit("fix: wrong result", {"a.py": mended})
    assert named(installed, {"a.py": broken}) == [("undoes_fix", fix)]


FETCH = FIXED[FIXED.index("def fetch") : FIXED.index("def describe")]


@pytest.mark.parametrize(
    "files",
    [
        {PATH: FIXED.replace(FETCH, "") + "\n\n" + FETCH},
        {PATH: FIXED.replace(FETCH, ""), "net/fetching.py": FETCH + module("more", 30)},
        {PATH: FIXED.replace(FETCH, "")},
        {PATH: None},
        {PATH: FIXED.replace("connection.close()", "close_quietly(connection)")},
        {PATH: FIXED.replace("connection", "link")},
        {PATH: FIXED.replace("    ", "  ")},
    ],
    ids=["moved", "moved to another file", "feature removed", "file removed", "rewritten", "renamed", "reformatted"],
)
def test_ordinary_work_on_fixed_code_is_left_alone(installed, fix, files):
    assert named(installed, files) == []


def test_removing_a_short_function_with_its_fix_is_left_alone(installed):
    source = "package main\n\nvar total = 0\n\nfunc inc() {\n%s\tcount++\n}\n"
    installed.commit("Add it", {"a.go": source % ""})
    installed.commit("fix: race", {"a.go": source % "\tmu.Lock()\n\tdefer mu.Unlock()\n"})
    assert named(installed, {"a.go": "package main\n\nvar total = 0\n"}) == []


def test_an_undone_fix_is_seen_when_the_next_line_is_edited_too(installed):
    source = "def average(values):\n%s    total = sum(values)\n    return total / len(values)\n"
    installed.commit("Add it", {"a.py": source % ""})
    fix = installed.commit("Fix crash on empty list", {"a.py": source % "    if not values:\n        return 0\n"})
    (warning,) = warnings(installed, {"a.py": (source % "").replace("sum(values)", "sum(values, 0.0)")})
    assert warning["commit"] == fix and "Remedy: In average, add" in warning["message"]


def test_an_undone_fix_is_seen_inside_a_statement_that_was_wrapped_since(installed):
    source = "def get(url):\n    prepare_the_session()\n    return request(url, verify=%s)\n"
    wrapped = source.replace("(url, verify=%s)", "(\n        url,\n        verify=%s,\n    )")
    installed.commit("Add it", {"a.py": source % False})
    fix = installed.commit("fix: certificates were ignored", {"a.py": source % True})
    installed.commit("Run the formatter", {"a.py": wrapped % True})
    assert named(installed, {"a.py": wrapped % False}) == [("undoes_fix", fix)]


def test_a_fix_longer_than_what_is_kept_of_it_is_guarded(installed):
    installed.commit("Add it", {"a.py": module("check", 1) + "    return items\n"})
    fix = installed.commit("fix: unchecked input", {"a.py": module("check", 600) + "    return items\n"})
    assert named(installed, {"a.py": module("check", 1) + "    return items\n"}) == [("undoes_fix", fix)]


@pytest.mark.parametrize("message", ["Let the pool close it", "fix: closing twice crashes the pool"])
def test_undoing_a_fix_does_not_replace_its_lesson(installed, fix, message):
    installed.commit(message, {PATH: CLIENT})
    assert {lesson["commit"]: lesson["strength"] for lesson in installed.json("lessons")}[fix] == 1
    assert "recurring_error" not in installed.json("log")[0]["signals"]


def test_a_deliberate_revert_is_left_alone(installed, fix):
    installed.git("revert", "--no-commit", fix)
    assert named(installed) == []
    installed.git("revert", "--abort")
    assert "evolve" not in installed.run("git", "revert", "--no-edit", fix).stderr
    assert named(installed, {}, "HEAD") == []


@pytest.mark.parametrize("options", [["--no-edit"], ["-m", "Retry instead"]])
def test_amending_a_fix_does_not_undo_it(installed, fix, options):
    installed.write({".git/evolve/config.toml": "hooks.background = false\nguard.block = true\n"})
    assert named(installed, {PATH: CLIENT, "retry.py": module("retry")}) == [("undoes_fix", fix)]
    assert "evolve" not in installed.run("git", "commit", "--amend", *options).stderr


def test_a_fix_on_another_branch_is_not_held_against_this_one(installed):
    base = installed.commit("Add it", {"a.py": "open_the_database()\nrun_the_queries()\n"})
    installed.git("checkout", "-q", "-b", "side")
    installed.commit("Close early", {"a.py": "open_the_database()\nconnection.close()\nrun_the_queries()\n"})
    installed.commit("fix: closed too early", {"a.py": "open_the_database()\nrun_the_queries()\n"})
    installed.git("checkout", "-q", base)
    assert named(installed, {"a.py": "open_the_database()\nconnection.close()\nrun_the_queries()\n"}) == []


def test_a_reverted_change_is_caught_even_when_its_objects_and_the_index_are_gone(installed):
    installed.commit("Add a network client", {PATH: CLIENT})
    tried = installed.commit("Cache descriptions", {PATH: CACHED})
    installed.git("revert", "--no-commit", tried)
    installed.commit(f'Revert "Cache descriptions"\n\nThis reverts commit {tried}.\n\nThe cache grew without bound.')
    (installed.path / ".git/evolve/index.sqlite").unlink()
    (warning,) = warnings(installed, {PATH: CACHED + module("more")})
    assert (warning["type"], warning["commit"]) == ("repeats_failure", tried)
    assert "grew without bound" in warning["message"]


def test_only_the_same_attempt_repeats_a_failed_validation(installed):
    installed.commit("Add a network client", {PATH: CLIENT})
    installed.write({PATH: CACHED})
    with current_memory(installed.open()) as memory:
        change = working_change(memory.repo)
        record_verdict(memory, record_work(memory, change), change, "validation_failed", "pytest: NameError: functools")
    (warning,) = warnings(installed)
    assert (warning["type"], warning["commit"]) == ("repeats_failure", None) and "NameError" in warning["message"]
    assert named(installed, {PATH: "import functools\n" + CACHED}) == []


def test_an_acknowledgement_silences_the_warning_and_retires_the_lesson(installed, fix):
    installed.stage({PATH: CLIENT})
    assert installed.run("git", "commit", "-q", "-m", f"Let the pool close it\n\nevolve-ack: {fix[:8]}").stderr == ""
    installed.evolve("check", "--strict", "HEAD")
    assert installed.json("lessons") == []


def test_a_forgotten_lesson_no_longer_warns(installed, fix):
    installed.evolve("forget", fix)
    assert named(installed, {PATH: CLIENT}) == []


def test_blocking_refuses_until_acknowledged(installed, fix):
    installed.evolve("config", "guard.block", "true")
    installed.stage({PATH: CLIENT})
    refused = installed.run("git", "commit", "-q", "-m", "Tidy", code=1).stderr
    assert refused.count("undoes the fix") == 1 and installed.head() == fix
    assert "git commit" not in refused
    option, kept = re.search(r"same command: (.*)\n  Your message is kept in (.*)", refused).groups()
    assert Path(kept).read_text() == "Tidy\n"
    installed.run("sh", "-c", f"git commit -m Tidy {option}")
    assert installed.git("log", "-1", "--format=%B") == f"Tidy\n\nEvolve-Ack: {fix[:10]}"


def test_text_to_avoid_is_scoped_and_an_exception_confirms_the_rule(installed):
    installed.commit("Start", {"app/old.py": "data = yaml.load(text)\nother = 1\n"})
    (rule,) = installed.json("remember", "Load YAML safely", "--avoid", "yaml.load(", "--path", "app/")
    quiet = {
        "tools/a.py": "yaml.load(x)\n",
        "app/b.py": "# not yaml.load(x)\n",
        "app/old.py": "other = 1\ndata = yaml.load(text)\n",
    }
    assert named(installed, quiet) == []
    (warning,) = warnings(installed, {"app/new.py": "import yaml\nconfig = yaml.load(stream)\n"})
    assert (warning["type"], warning["path"], warning["line"]) == ("breaks_rule", "app/new.py", 2)
    installed.commit(f"Read trusted config\n\nEvolve-Ack: {warning['id']}")
    assert named(installed, {}, "HEAD") == []
    assert [(one["id"], one["strength"]) for one in installed.json("lessons")] == [(rule["id"], 2)]


def test_text_to_avoid_is_literal_and_whole():
    assert holds_text("x = strcpy(a, b)", "strcpy(") and holds_text("a.*b", ".*")
    assert (
        not holds_text("safe_strcpy(a)", "strcpy(")
        and not holds_text("evaluate", "eval")
        and not holds_text("ab", ".*")
    )


@pytest.mark.parametrize(
    ("settings", "options", "commented"),
    [
        ({}, [], True),
        ({}, ["-v"], True),
        ({"core.commentChar": ";"}, [], True),
        ({"commit.cleanup": "scissors"}, [], True),
        ({"commit.cleanup": "whitespace"}, ["--no-status"], False),
        ({}, ["--cleanup=verbatim"], False),
    ],
)
def test_comments_reach_the_editor_and_never_the_message(installed, fix, tmp_path, settings, options, commented):
    for key, value in settings.items():
        installed.git("config", key, value)
    installed.stage({PATH: FIXED.replace("4096", "8192")})
    seen = tmp_path / "template"
    installed.git("commit", "-q", "-e", "-m", "Read more", *options, env={"GIT_EDITOR": f"cat >{seen.as_posix()} <"})
    assert ("Fix socket leak" in seen.read_text()) is commented
    assert "evolve" not in installed.git("log", "-1", "--format=%B")


@pytest.mark.parametrize(
    ("path", "heading", "name"),
    [
        ("ledger.py", "def settle_invoice(items):", "settle_invoice"),
        ("ledger.go", "func (ledger *Ledger) SettleInvoice(items Items) {", "SettleInvoice"),
        ("ledger.c", "static int *settle_invoice (struct items *items) {", "settle_invoice"),
    ],
)
def test_the_template_has_lessons_that_name_the_edited_function(installed, tmp_path, path, heading, name):
    source = "\n".join([heading, *(f"    items = step_{n}(items)" for n in range(9)), ""])
    installed.commit("Start", {path: source})
    installed.evolve("remember", f"Callers of {name} must hold the lock")
    installed.evolve("remember", "Settle each invoice before the month ends")
    installed.stage({path: source.replace("step_8", "last_step")})
    seen = tmp_path / "template"
    installed.git("commit", "-q", "-e", "-m", "End sooner", env={"GIT_EDITOR": f"cat >{seen.as_posix()} <"})
    assert "must hold the lock" in seen.read_text() and "month ends" not in seen.read_text()
