import pytest

from gitevolve.library.folder import library_dir
from sandbox import Sandbox


def subjects(evolve, *arguments):
    return [change["subject"] for change in evolve("library", "log", "--json", *arguments).json]


def test_a_new_library_has_the_built_in_rules_as_files(shelf, rules, evolve):
    assert {name: rule["level"] for name, rule in rules().items()} == {
        "safety": "G0",
        "license-and-docs": "G1",
        "verify-api": "G1",
    }
    assert evolve("library", "show", "saf").out == shelf.read("safety.md")
    assert evolve("library", "path").out == f"{shelf.path}\n"
    shelf.write({"verify-api.md": None})
    assert "verify-api" not in rules()
    shelf.git("fsck", "--strict")


def test_hand_edits_enter_the_history_and_strays_do_not(shelf, write_rule, evolve):
    write_rule("tabs", body="Use tabs.")
    evolve("library", "list")
    write_rule("tabs", body="Use spaces.")
    shelf.write({"tabs.md~": "backup", ".tabs.md.swp": "swap"})
    assert "-Use tabs.\n+Use spaces.\n" in evolve("library", "diff").out
    assert subjects(evolve) == ["Edit by hand: tabs.md", "Edit by hand: tabs.md", "Start the library"]
    assert subjects(evolve, "safety") == ["Start the library"]
    assert shelf.git("ls-files", "*tabs*") == "tabs.md"


def test_an_odd_file_name_stops_nothing_else(shelf, write_rule, evolve):
    write_rule("latin", file="caf\udce9.md")
    write_rule("plain")
    assert "rename it" in evolve("library", "list").err
    assert subjects(evolve)[0] == "Edit by hand: plain.md"


def test_revert_undoes_one_change_and_can_itself_be_undone(shelf, write_rule, evolve, rules):
    write_rule("tabs")
    added = evolve("library", "log", "--json").json[0]["commit"]
    write_rule("later")
    evolve("library", "revert", added[:8])
    assert "later" in rules() and not (shelf.path / "tabs.md").exists()
    assert "already undone" in evolve("library", "revert", added, code=1).err
    evolve("library", "revert")
    assert "tabs" in rules() and '"tabs"' in shelf.read("graph.json")


def test_reverting_a_rule_leaves_the_rest_of_that_change(shelf, write_rule, evolve, rules):
    write_rule("one")
    write_rule("two")
    evolve("library", "revert", "one")
    assert {"one", "two"} & set(rules()) == {"two"}
    evolve("library", "revert", "one")
    assert "one" in rules()


def test_revert_refuses_what_it_cannot_do_cleanly(shelf, write_rule, evolve):
    assert "first change" in evolve("library", "revert", code=1).err
    for body in ("One.", "Two.", "Three."):
        write_rule("tabs", body=body)
        evolve("library", "list")
    assert "tabs.md changed again" in evolve("library", "revert", "HEAD~1", code=1).err
    for name in ("nothing", "../x", "ffff", "a b^{", "/"):
        assert "no rule or change" in evolve("library", "revert", name, code=1).err
    assert "Three." in shelf.read("tabs.md")


def test_reverting_a_safety_rule_needs_confirmation(shelf, write_rule, evolve, rules, monkeypatch):
    write_rule("mine", "level: G0")
    assert "remove the safety rule mine" in evolve("library", "revert", code=1).err
    with monkeypatch.context() as patch:
        patch.setattr("sys.stdin.isatty", lambda: True)
        patch.setattr("click.termui.visible_prompt_func", lambda prompt: "n")
        assert "not confirmed" in evolve("library", "revert", code=1).err
        assert "mine" in rules()
        patch.setattr("click.termui.visible_prompt_func", lambda prompt: "y")
        evolve("library", "revert")
    assert "mine" not in rules()


def test_a_merge_left_half_done_with_git_is_not_committed(shelf, evolve):
    evolve("library", "list")
    shelf.write({".git/MERGE_HEAD": f"{shelf.head()}\n", "safety.md": "<<<<<<<"})
    assert "git status" in evolve("library", "log", code=1).err


@pytest.fixture
def remote(tmp_path):
    return Sandbox.create(tmp_path / "shared.git", "--bare").path


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """Moves to another of the user's machines, and gives its library."""

    def move(name):
        monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / name))
        return Sandbox(library_dir())

    return move


def rule(name, body="Text.", front=""):
    return {f"{name}.md": f"---\nid: {name}\n{front}---\n{body}\n"}


def test_two_machines_converge(remote, machine, evolve, rules):
    assert "no remote yet" in evolve("library", "sync", code=1).err
    for name in ("desk", "laptop"):
        machine(name).write(rule(name))
        evolve("library", "sync", remote.name)
    head = Sandbox(library_dir()).head()
    desk = machine("desk")
    assert evolve("library", "sync", "--dry-run").out == "Would receive laptop.md\n" and "laptop" not in rules()
    assert evolve("library", "sync").out == "Received laptop.md\n"
    assert desk.head() == head and "laptop" in rules()
    assert evolve("library", "sync").out.startswith("Up to date")


@pytest.mark.parametrize(("side", "kept"), [("local", "Laptop."), ("remote", "Desk.")])
def test_a_conflict_changes_nothing_until_a_side_is_chosen(remote, machine, evolve, side, kept):
    machine("desk").write(rule("tabs", "Desk."))
    evolve("library", "sync", remote)
    laptop = machine("laptop")
    laptop.write(rule("tabs", "Laptop."))
    assert "both sides changed tabs.md" in evolve("library", "sync", remote, code=1).err
    assert "Laptop." in laptop.read("tabs.md")
    evolve("library", "sync", remote, "--prefer", side)
    assert laptop.read("tabs.md") == rule("tabs", kept)["tabs.md"]
    assert "+Desk." in (history := laptop.git("log", "-p")) and "+Laptop." in history


@pytest.mark.parametrize(
    ("files", "change"),
    [
        (rule("extra", front="level: G1\n"), "add the standard extra"),
        (rule("safety", front="level: G0\n"), "change the safety rule safety"),
        (rule("safety"), "remove the safety rule safety"),
        (rule("minor", front="supersedes: [safety]\n"), "remove the safety rule safety"),
        ({"safety.md": "broken"}, "remove the safety rule safety"),
        ({"safety.md": None}, "remove the safety rule safety"),
    ],
)
def test_sync_changes_g0_and_g1_only_on_confirmation(remote, machine, evolve, rules, files, change):
    desk = machine("desk")
    rules()
    desk.write(files)
    evolve("library", "sync", remote)
    machine("laptop")
    before = rules()
    assert change in evolve("library", "sync", remote, code=1).err
    assert rules() == before
    assert evolve("library", "sync", remote, "--yes", "--json").json[0]["protected"] == [change]
    assert rules() != before


def test_sync_never_mixes_the_library_with_a_project(repo, evolve, rules):
    head = repo.commit("Start", {"app.py": "print()\n"})
    assert "not a library: app.py" in evolve("library", "sync", repo.path, code=1).err
    assert repo.head() == head and "no remote yet" in evolve("library", "sync", code=1).err
    assert "check the address" in evolve("library", "sync", repo.path / "missing", code=1).err


def test_a_plain_repository_of_rules_can_be_read_from(repo, evolve, rules):
    head = repo.commit("Add a rule", rule("team") | {"README.md": "Ours"})
    evolve("library", "sync", repo.path, "--no-push")
    assert {"team", "safety"} <= set(rules()) and repo.head() == head
    (repo.path / "link.md").symlink_to("team.md")
    repo.commit("Add a link")
    assert "link.md is a link" in evolve("library", "sync", "--no-push", code=1).err
