"""Installing beside other people's hooks, and leaving again."""

import os
import shlex
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitevolve.core.errors import EvolveError
from gitevolve.install import hooks
from gitevolve.install.health import read_status
from gitevolve.install.hook_folders import has_config_hooks
from gitevolve.install.hooks import install_hooks, uninstall_hooks
from gitevolve.install.shims import HOOKS, make_shim, with_shim, without_shim
from sandbox import Sandbox

FOREGROUND = {".git/evolve/config.toml": "[hooks]\nbackground = false\n"}
# Does what a helper beside it says for the hook's own name, as hook managers do.
DISPATCH = '. "$(dirname "$0")/helper"\n'
HELPER = 'echo "$(basename "$0") $* $(cat)" >"$(dirname "$(dirname "$0")")/seen"\n'
PYTHON_DISPATCH = f"""#!{sys.executable}
import os, sys
folder, name = os.path.split(sys.argv[0])
assert os.path.exists(os.path.join(folder, "helper"))
open(os.path.join(folder, "..", "seen"), "w").write(" ".join([name, *sys.argv[1:], sys.stdin.read()]))
"""
EARLIER_HOOKS = {
    "sh": f"#!/usr/bin/env sh\n{DISPATCH}",
    "strict sh": f"#!/bin/sh -eu\n{DISPATCH}",
    "bash that must not be sourced": f'#!/usr/bin/env bash\n[[ $BASH_SOURCE == "$0" ]] && {DISPATCH}',
    "sh that starts itself again": f'#!/bin/sh\n[ -n "$AGAIN" ] || AGAIN=1 exec bash "$0" "$@"\n{DISPATCH}',
    "no shebang": DISPATCH,
    "python": PYTHON_DISPATCH,
    "link": None,
}


def add_hook(repo, path, script, mode=0o755):
    repo.write({path: script})
    (repo.path / path).chmod(mode)


def set_hooks(repo, **options):
    repo.write(FOREGROUND)
    return install_hooks(repo.open(), **options)


def picture(folder):
    """Every file, link and mode in the hooks folder and beside it."""
    paths = [path for top in folder.parent.glob(f"{folder.name}*") for path in (top, *top.rglob("*"))]
    return {p: os.readlink(p) if p.is_symlink() else (p.stat().st_mode, p.is_file() and p.read_bytes()) for p in paths}


def journal(repo):
    return repo.git("show", "refs/notes/evolve:memory_graph.jsonl")


@pytest.fixture
def older_git(monkeypatch):
    """One that cannot run hooks from its configuration."""
    monkeypatch.setattr(hooks, "has_config_hooks", lambda repo: False)


def test_install_learns_history_and_says_what_it_did(repo):
    old = repo.commit("Fix the crash on empty input", {"app.py": "x = 1\n"})
    add_hook(repo, ".git/hooks/post-merge", "#!/bin/sh\n")
    said = repo.evolve("install").stdout
    assert "Learned 1 commit" in said and "Your own hooks still run: post-merge." in said
    assert old in journal(repo)


def test_no_learn_starts_from_now(repo):
    repo.commit("Old", {"app.py": "x = 1\n"})
    assert repo.json("install", "--no-learn")[0]["commits"] == 0
    unhooked = repo.commit("New", {"app.py": "x = 2\n"}, env={"GITEVOLVE_SKIP": "1"})
    assert [line["commit"] for line in repo.json("log")] == [unhooked]


@pytest.mark.parametrize("script", EARLIER_HOOKS.values(), ids=EARLIER_HOOKS)
def test_an_earlier_hook_keeps_its_name_folder_arguments_and_input(repo, script):
    folder, old = repo.path / ".git/hooks", repo.commit("One", {"app.py": "x = 1\n"})
    repo.write({".git/hooks/helper": HELPER})
    if script:
        add_hook(repo, ".git/hooks/post-rewrite", script, 0o750)
    else:
        add_hook(repo, ".git/tools/dispatch", EARLIER_HOOKS["sh"])
        (folder / "post-rewrite").symlink_to("../tools/dispatch")
    before = picture(folder)
    set_hooks(repo)
    once = picture(folder)
    assert set_hooks(repo).kept == ("post-rewrite",) and picture(folder) == once

    new = repo.commit("Two", {}, "--amend")
    assert repo.read(".git/seen") == f"post-rewrite amend {old} {new}\n"
    assert new in journal(repo)
    uninstall_hooks(repo.open())
    assert picture(folder) == before


@pytest.mark.parametrize("script", ["#!/bin/sh\nexit 3\n", f"#!{sys.executable}\nraise SystemExit(3)\n"])
@pytest.mark.parametrize("skip", ["0", "1"])
def test_an_earlier_hook_keeps_its_exit_code(repo, script, skip):
    add_hook(repo, ".git/hooks/commit-msg", script)
    set_hooks(repo)
    repo.run(".git/hooks/commit-msg", "message", code=3, env={"GITEVOLVE_SKIP": skip})


def test_a_hook_that_was_switched_off_stays_off(repo):
    add_hook(repo, ".git/hooks/commit-msg", "#!/bin/sh\nexit 1\n", 0o644)
    before = picture(repo.path / ".git/hooks")
    assert set_hooks(repo).kept == ()
    assert repo.commit("One", {"app.py": "x = 1\n"}) in journal(repo)
    uninstall_hooks(repo.open())
    assert picture(repo.path / ".git/hooks") == before


def test_lines_added_to_our_file_run_and_outlive_uninstall(repo):
    set_hooks(repo)
    repo.write({".git/hooks/post-commit": repo.read(".git/hooks/post-commit") + "touch .git/mine\n"})
    set_hooks(repo)
    repo.commit("One")
    assert (repo.path / ".git/mine").exists()
    uninstall_hooks(repo.open())
    assert repo.read(".git/hooks/post-commit") == "#!/bin/sh\n# Made by gitevolve.\ntouch .git/mine\n"


def test_an_earlier_hook_is_never_overwritten_by_a_later_one(repo):
    add_hook(repo, ".git/hooks/post-commit", "first\n")
    set_hooks(repo)
    add_hook(repo, ".git/hooks/post-commit", "second\n")
    with pytest.raises(EvolveError, match="two versions of your post-commit hook"):
        set_hooks(repo)
    (stranded,) = uninstall_hooks(repo.open()).stranded
    assert (stranded.read_text(), repo.read(".git/hooks/post-commit")) == ("first\n", "second\n")


def test_an_install_that_was_cut_short_is_finished_by_the_next(repo):
    add_hook(repo, ".git/hooks/post-commit", "touch .git/mine\n")
    set_hooks(repo)
    repo.write({".git/hooks/post-commit": None})
    set_hooks(repo)
    repo.commit("One")
    assert (repo.path / ".git/mine").exists()


@given(st.sampled_from([b"#!/bin/sh\n", b"#! /usr/bin/env bash\n", b"#!/bin/dash -e\n"]), st.binary())
def test_taking_the_block_out_undoes_putting_it_in(shebang, body):
    once = with_shim(shebang + body, make_shim("post-commit"))
    assert with_shim(once, make_shim("post-commit")) == once != shebang + body
    assert without_shim(once) == shebang + body


@pytest.mark.parametrize(
    "script", [b"#!/bin/sh\r\n", b"#!/usr/bin/fish\n", b"\xef\xbb\xbf#!/bin/sh\n", b"\x7fELF", b""]
)
def test_only_a_plain_shell_script_is_edited(script):
    assert with_shim(script, make_shim("post-commit")) is None


def husky(repo):
    """The layout of husky 9: an ignored folder of stubs, which run the tracked script of their own name."""
    repo.write({".husky/_/.gitignore": "*", ".husky/_/h": 'exec sh "$(dirname "$0")/../$(basename "$0")"\n'})
    add_hook(repo, ".husky/_/post-commit", '#!/usr/bin/env sh\n. "$(dirname "$0")/h"')
    repo.write({".husky/post-commit": "echo ran >>.git/husky\n"})
    repo.git("config", "core.hooksPath", ".husky/_")


@pytest.mark.parametrize("gitevolve_first", [False, True])
def test_husky_in_either_order(repo, gitevolve_first):
    before = picture(repo.path / ".git/hooks")
    if gitevolve_first:
        set_hooks(repo)
    husky(repo)
    if gitevolve_first:
        assert "run `git evolve install`" in str(read_status(repo.open()).problems[0])
    before |= picture(repo.path / ".husky")
    set_hooks(repo)
    assert repo.commit("One", {"app.py": "x = 1\n"}) in journal(repo)
    assert repo.read(".git/husky") == "ran\n" and not repo.git("status", "--porcelain")
    uninstall_hooks(repo.open())
    assert picture(repo.path / ".git/hooks") | picture(repo.path / ".husky") == before


def test_a_shim_that_lefthook_put_aside_is_set_again(repo):
    set_hooks(repo)
    repo.run("mv", ".git/hooks/post-commit", ".git/hooks/post-commit.old")
    add_hook(repo, ".git/hooks/post-commit", "#!/bin/sh\ncall_lefthook() { touch .git/left; }\ncall_lefthook\n")
    assert "no longer runs gitevolve at post-commit;" in str(read_status(repo.open()).problems[0])
    set_hooks(repo)
    assert repo.commit("One", {"app.py": "x = 1\n"}) in journal(repo)
    assert (repo.path / ".git/left").exists() and not (repo.path / ".git/hooks/post-commit.old").exists()


@pytest.fixture(params=["tracked", "tracked, by a link", "global"])
def shared_folder(request, repo, home):
    folder = home / "hooks" if request.param == "global" else repo.path / "githooks"
    add_hook(repo, folder / "post-commit", "#!/bin/sh\n")
    repo.commit("Start")
    if request.param == "tracked, by a link":
        repo.run("rm", "-rf", ".git/hooks")
        (repo.path / ".git/hooks").symlink_to(folder)
    else:
        repo.git("config", "--global" if request.param == "global" else "--local", "core.hooksPath", folder)
    return folder


def test_a_shared_folder_changes_only_with_the_flag(repo, shared_folder, older_git):
    before = picture(shared_folder)
    with pytest.raises(EvolveError, match="pass --shared"):
        set_hooks(repo)
    assert picture(shared_folder) == before
    set_hooks(repo, allow_shared=True)
    assert set_hooks(repo).shared
    assert repo.commit("One", {"app.py": "x = 1\n"}) in journal(repo)
    assert "pass --shared" in repo.refusal("uninstall")
    repo.evolve("uninstall", "--shared")
    assert picture(shared_folder) == before


def test_a_newer_git_needs_no_shared_folder(repo, shared_folder, tmp_path):
    if not has_config_hooks(repo.open()):
        pytest.skip("this git runs no hooks from its configuration")
    before = picture(shared_folder), repo.read(".git/config")
    assert set_hooks(repo).through_config and set_hooks(repo).through_config
    assert {route.via for route in read_status(repo.open()).hooks} == {"config"}
    repo.git("worktree", "add", "-q", tmp_path / "linked")
    for box in (repo, Sandbox(tmp_path / "linked")):
        assert box.commit("One", {f"{box.path.name}.py": "x = 1\n"}) in journal(repo)
    repo.evolve("config", "guard.block", "true")
    repo.evolve("remember", "Never call eval", "--avoid", "eval(")
    repo.stage({"app.py": "x = eval(input())\n"})
    assert "commit refused" in repo.run("git", "commit", "-m", "Two", code=1).stderr
    assert uninstall_hooks(repo.open()).hooks == list(HOOKS)
    assert (picture(shared_folder), repo.read(".git/config")) == before


def test_refusals_name_their_cause(repo, tmp_path, older_git):
    assert "bare repository" in Sandbox.create(tmp_path / "bare", "--bare").refusal("install")
    repo.git("config", "core.hooksPath", os.devnull)
    with pytest.raises(EvolveError, match="hooks are switched off"):
        set_hooks(repo)


def test_install_from_a_linked_worktree_serves_them_all(repo, tmp_path):
    repo.commit("Start")
    repo.git("worktree", "add", "-q", tmp_path / "linked")
    linked = Sandbox(tmp_path / "linked")
    repo.write(FOREGROUND)
    linked.write({"src/app.py": "x = 1\n"})
    linked.evolve("install", "--no-learn", cwd="src")
    assert linked.commit("In the worktree") in journal(repo)
    assert repo.commit("In the main one", {"main.py": "y = 1\n"}) in journal(repo)


def test_uninstall_keeps_memory(installed):
    first = installed.commit("One", {"app.py": "x = 1\n"})
    assert installed.json("uninstall")[0]["hooks"] == list(HOOKS)
    second = installed.commit("Two", {"app.py": "x = 2\n"})
    assert first in journal(installed) and second not in journal(installed)
    assert "No hooks to remove" in installed.evolve("uninstall").stdout


def test_purge_leaves_a_way_back_and_the_snapshots(installed):
    head = installed.commit("One", {"app.py": "x = 1\n"})
    installed.evolve("remember", "Never log the token")
    installed.git("update-ref", "refs/evolve/rollbacks/one", head)
    before = journal(installed)

    said = installed.evolve("uninstall", "--purge").stdout
    assert "Kept 1 rollback snapshot" in said and not (installed.path / ".git/evolve").exists()
    assert installed.git("for-each-ref", "--format=%(refname)").split() == [
        "refs/evolve/rollbacks/one",
        "refs/heads/main",
    ]
    assert len(list(installed.path.glob(".git/evolve-backup-*/evolve/config.toml"))) == 1
    assert "No memory to remove" in installed.evolve("uninstall", "--purge").stdout

    installed.git("gc", "-q", "--prune=now")
    installed.run(*shlex.split(said.partition("To bring it back: ")[2].splitlines()[0]))
    assert journal(installed) == before
    assert "Never log the token" in installed.evolve("lessons").stdout
