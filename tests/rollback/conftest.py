import json
import os
from typing import NamedTuple

import pytest

from gitevolve.cli.main import run_command
from sandbox import Sandbox

LINES = "".join(f"line_{number} = {number}\n" for number in range(12))


class Said(NamedTuple):
    out: str
    err: str


class Project(Sandbox):
    """Runs commands in this process, which is several times cheaper than starting one."""

    def __init__(self, path, capfd):
        super().__init__(path)
        self.capfd = capfd

    def at(self, path):
        return Project(path, self.capfd)

    def do(self, *arguments, code=0, cwd=""):
        self.capfd.readouterr()
        os.chdir(self.path / cwd)
        exited = run_command(list(arguments))
        said = Said(*self.capfd.readouterr())
        assert exited == code, said
        return said

    def records(self, *arguments, code=0):
        return [json.loads(line) for line in self.do(*arguments, "--json", code=code).out.splitlines()]

    def refuses(self, *arguments):
        """The one line of a refusal that has changed nothing."""
        before = self.everything(), self.snapshots()
        (line,) = self.do(*arguments, code=1).err.splitlines()[-1:]
        assert (self.everything(), self.snapshots()) == before and "internal error" not in line
        return line

    def files(self):
        found = {}
        for path in self.path.rglob("*"):
            name = path.relative_to(self.path)
            if name.parts[0] != ".git" and (path.is_symlink() or path.is_file()):
                found[str(name)] = (path.lstat().st_mode, os.readlink(path) if path.is_symlink() else path.read_bytes())
        return found

    def everything(self):
        return {
            "files": self.files(),
            "index": self.git("ls-files", "--stage", "-v"),
            "status": self.git("status", "--porcelain=v2", "--branch", "--untracked-files=all"),
            "stash": self.git("stash", "list", "--format=%H"),
        }

    def status(self):
        return self.run("git", "status", "--porcelain", "--untracked-files=all").stdout.splitlines()

    def snapshots(self):
        return self.git("for-each-ref", "--format=%(refname)", "refs/evolve/rollbacks").split()

    def evidence(self):
        """By each change's note."""
        return {line["outcome"]["note"]: line["evidence"] for line in self.records("log", "--all")}

    def configure(self, text):
        self.write({".git/evolve/config.toml": text})

    def make_a_mess(self):
        """Every state that a path can be in."""
        self.write({"app.py": LINES + "staged = 1\n", "new.py": "added = 1\n", "intended.py": "soon = 1\n"})
        self.git("add", "app.py", "new.py")
        self.git("add", "--intent-to-add", "intended.py")
        self.git("mv", "old.py", "renamed.py")
        self.write({"app.py": "unstaged = 1\n" + LINES + "staged = 1\n", "gone.py": None, "build.log": "ignored\n"})
        self.write({"notes/idea.txt": "untracked\n", "notes/more.log": "ignored\n", "private.txt": "mine\n"})
        self.write({'-odd "name"\n*.txt': "odd\n", os.fsdecode(b"caf\xe9.bin"): b"\0\xff", ":(top)x": ""})
        self.write({"becomes_folder": None, "becomes_file/inner.py": None})
        (self.path / "becomes_file").rmdir()
        self.write({"becomes_folder/inner.py": "inner = 2\n", "becomes_file": "flat\n"})
        (self.path / "tool.sh").chmod(0o755)
        (self.path / "private.txt").chmod(0o600)
        (self.path / "link").symlink_to("nowhere")


@pytest.fixture
def empty(repo, capfd):
    return Project(repo.path, capfd)


@pytest.fixture
def project(empty):
    files = {"app.py": LINES, "old.py": "old = 1\n", "gone.py": "gone = 1\n", "tool.sh": "true\n"}
    files |= {".gitignore": "*.log\n", "becomes_folder": "flat\n", "becomes_file/inner.py": "inner = 1\n"}
    empty.commit("Start", files)
    return empty


@pytest.fixture
def remote(project, tmp_path):
    project.git("init", "-q", "--bare", tmp_path / "remote.git")
    project.git("remote", "add", "origin", tmp_path / "remote.git")
