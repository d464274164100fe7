"""`check --patch`: the forms that patches come in, and series of them."""

import codecs
import difflib
import email.message
import subprocess
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitevolve.git.change import BINDING, FileChange
from gitevolve.git.diffs import tree_change
from gitevolve.git.patch import parse_edits
from gitevolve.git.patch_file import MAX_PATCH_FILE_BYTES, parse_patch_file
from gitevolve.git.series import combine_files
from hosting import PATH, warned
from stories import CACHED, CLIENT, FIX_MESSAGE, FIXED, module


def output(repo, *command):
    return subprocess.run(command, cwd=repo.path, capture_output=True).stdout


def judge(repo, content):
    repo.write({"../change.patch": content})
    return warned(repo, "--patch", "../change.patch")


def mailbox(repo, *commits, options=()):
    """Return the commits as a mailbox, leaving main as it was."""
    repo.git("switch", "-qC", "topic", "main")
    for message, files in commits:
        repo.commit(message, files)
    repo.git("switch", "-q", "main")
    return output(repo, "git", "format-patch", "--stdout", *options, "main..topic")


def test_every_form_of_a_patch_gives_the_same_warning(repo, fix):
    mail = mailbox(repo, ("Simplify the client\n\n--- a/quoted\nnew file mode 100644", {PATH: CLIENT}))
    diff = output(repo, "git", "diff", "main", "topic")
    repo.write({f"../old/{PATH}": FIXED, f"../new/{PATH}": CLIENT, "../old/only.py": "x\n", "../edited.py": CLIENT})
    encoded = email.message.EmailMessage()
    encoded["Subject"] = "[PATCH] Simplify the café"
    encoded.set_content("Less code.\n---\n" + diff.decode(), cte="base64")
    forms = {
        "git diff": diff,
        "no prefix": output(repo, "git", "diff", "--no-prefix", "main", "topic"),
        "no context": output(repo, "git", "diff", "-U0", "main", "topic"),
        "git show": output(repo, "git", "show", "topic"),
        "format-patch": mail,
        "cover letter": output(repo, "git", "format-patch", "--stdout", "--cover-letter", "main..topic"),
        "attached": output(repo, "git", "format-patch", "--stdout", "--attach", "main..topic"),
        "base64": bytes(encoded),
        "diff -u": output(repo, "diff", "-u", PATH, "../edited.py"),
        "diff -ru": output(repo, "diff", "-ru", "../old", "../new"),
        "from below": diff.replace(b"a/net/", b"").replace(b"b/net/", b"").partition(b"\n")[2],
        "no last newline": diff.replace(b"\n \n", b"\n\n").rstrip(b"\n"),
    }
    repo.do("learn")
    for name, content in forms.items():
        assert judge(repo, content) == [fix], name
        assert judge(repo, codecs.BOM_UTF8 + content.replace(b"\n", b"\r\n")) == [fix], name


def test_stdin_and_no_memory(repo, fix):
    diff = output(repo, "git", "diff", "HEAD", "HEAD^").decode()
    assert fix[:10] in repo.evolve("check", "--patch", "-", "--strict", stdin=diff, code=1).stdout
    assert repo.git("status", "--porcelain") == ""


def test_a_patch_reads_as_git_reads_the_same_change(repo):
    old = {'é "x".py': module("one"), "with space.py": module("two"), "gone.py": "x = 1\n", "logo.png": b"\0\1"}
    repo.commit("Start", old | {"latin.py": b"# caf\xe9\nx = 1\n", "dos.py": "a\r\nb\r\n", "run.sh": "true\n"})
    new = {'é "x".py': None, "ü.py": module("one", 7), "with space.py": module("two", 4), "gone.py": None}
    new |= {"logo.png": b"\0\2", "latin.py": b"# caf\xe9\ny = '\xe8'", "dos.py": "a\r\nc\r\n", "empty.py": ""}
    (repo.path / "run.sh").chmod(0o755)
    mail = mailbox(repo, ("Change everything", new | {"new/né.py": "z = 1\n"}))

    def describe(change):
        return sorted((file.path, file.old_path, file.status, file.binary, file.removed, file.added) for file in change)

    expected = describe(tree_change(repo.open(), "main", "topic", BINDING).files)
    for content in (mail, output(repo, "git", "diff", "main", "topic")):
        series = parse_patch_file(repo.open(), content, "it")
        assert describe(series.change.files) == expected and not series.strangers


def test_latin_1_lines_match_their_history(repo):
    faulty = CLIENT.replace("import socket", "# caf\xe9\nimport socket")
    repo.commit("Add a network client", {PATH: faulty.encode("latin-1")})
    fixed = faulty.replace("        return None", "        connection.close('d\xe9lai')\n        return None")
    fix = repo.commit(FIX_MESSAGE, {PATH: fixed.encode("latin-1")})
    assert judge(repo, mailbox(repo, ("Simplify", {PATH: faulty.encode("latin-1")}))) == [fix]


def test_a_series_is_judged_as_a_whole(repo, fix):
    undo = ("Simplify the client", {PATH: CLIENT})
    shift = ("Add a parser", {PATH: module("parse") + CLIENT})
    restore = ("Close it after all", {PATH: module("parse") + FIXED})
    assert judge(repo, mailbox(repo, undo, shift, restore)) == []
    assert judge(repo, mailbox(repo, undo, shift)) == [fix]
    move = ("Move the client", {PATH: None, "client.py": FIXED})
    assert judge(repo, mailbox(repo, move, ("Simplify", {"client.py": CLIENT}))) == [fix]
    assert judge(repo, mailbox(repo, undo, (f"Cache\n\nEvolve-Ack: {fix[:10]}", {PATH: CACHED}))) == []
    assert judge(repo, mailbox(repo, (f'Revert "Fix"\n\nThis reverts commit {fix}.', {PATH: CLIENT}))) == []


def test_a_patch_of_files_that_are_not_here_is_not_checked(repo, fix):
    repo.write({"change.patch": "--- a/other.py\n+++ b/other.py\n@@ -1,2 +1,2 @@\n x\n-a\n+b\n"})
    said = repo.do("check", "--patch", "change.patch", "--strict", code=1)
    assert "HEAD has no file other.py" in said.err and "No warnings" not in said.err


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"<html>Not found</html>\n", "no unified diff"),
        (bytes(range(256)) * 9, "no unified diff"),
        ("--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b\n".encode("utf-16"), "in UTF-8"),
        (b"\x1b[1m--- a/x\x1b[m\n\x1b[1m+++ b/x\x1b[m\n", "without colour"),
        (b"--- a/x\n+++ b/x\n@@ -1,5 +1,5 @@\n-a\n+b\n", "cut short"),
        (b"diff --cc x\n--- a/x\n+++ b/x\n@@@ -1 -1 +1 @@@\n- a\n -b\n++c\n", "no hunk"),
        (b"diff --git a/x b/x\nindex 12..34 100644\n", "no hunk"),
        (None, "larger than 16 MiB"),
    ],
    ids=range(9),
)
def test_junk_gets_one_line(repo, content, cause):
    repo.write({"junk": b"+" * (MAX_PATCH_FILE_BYTES + 1) if content is None else content})
    said = repo.do("check", "--patch", "junk", code=1)
    assert cause in said.err and said.err.count("\n") == 1 and not said.out


@given(st.lists(st.lists(st.sampled_from("abcdefgh"), max_size=30), min_size=3, max_size=5), st.integers(1, 3))
def test_the_net_edits_of_a_series_lead_from_its_first_version_to_its_last(versions, context):
    steps = []
    for old, new in pairwise(versions):
        hunks = list(difflib.unified_diff(old, new, n=context, lineterm=""))[2:]
        steps.append(FileChange("f", "f", "M", parse_edits("".join(f"\n{line}" for line in hunks).encode())))
    (net,) = combine_files(steps)
    lines = list(versions[0])
    for edit in reversed(net.edits):
        place = slice(edit.old_line - 1, edit.old_line - 1 + len(edit.removed))
        assert lines[place] == edit.removed
        lines[place] = edit.added
    assert lines == versions[-1]
