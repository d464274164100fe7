"""Each folder here holds what one release wrote and promised. make_fixture.py says how to add one."""

import hashlib
import json
import sys
import tarfile
import time
from pathlib import Path

import pytest

from gitevolve.cli.main import run_command
from sandbox import Sandbox

RELEASES = sorted(archive.parent for archive in Path(__file__).parent.glob("*/files.tar.xz"))


class Release:
    def __init__(self, folder):
        self.folder = folder
        self.ids = json.loads((folder / "ids.json").read_text())

    def lines(self, name):
        return set((self.folder / name).read_text(encoding="utf-8").splitlines())

    def unpack(self, target):
        """Puts the release's files under `target`, as if it had just written them there with this Python."""
        receipt = hashlib.sha256(bytes(target.resolve() / "repo/.claude/settings.json")).hexdigest()[:32]
        with tarfile.open(self.folder / "files.tar.xz") as tar:
            for entry in tar:
                path = target / entry.name.replace("@RECEIPT@", receipt)
                if entry.isdir():
                    path.mkdir(parents=True, exist_ok=True)
                    continue
                content = tar.extractfile(entry).read()
                content = content.replace(b"@PYTHON@", Path(sys.executable).as_posix().encode())
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content.replace(b"@FOLDER@", target.as_posix().encode()))
                path.chmod(entry.mode)
        # A snapshot's name holds its date, and old ones expire.
        for ref in list((target / "repo/.git/refs/evolve/rollbacks").iterdir()):
            number = ref.name.partition("-")[0]
            ref.rename(ref.with_name(time.strftime(f"{number}-%Y%m%dT%H%M%SZ", time.gmtime())))


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return Release(request.param)


@pytest.fixture
def run(capfd):
    """Runs a command in this process, in the current folder. Gives its exit code, stdout and stderr."""

    def run(arguments):
        capfd.readouterr()
        return run_command(arguments), *capfd.readouterr()

    return run


@pytest.fixture
def ask(run):
    """Gives a command's JSON records."""

    def ask(command, *arguments):
        code, out, err = run([*command.split(), "--json", *arguments])
        assert code == 0, err
        return [json.loads(line) for line in out.splitlines()]

    return ask


@pytest.fixture
def old(release, tmp_path, monkeypatch):
    """The release's repository, as the current folder. Its remote and its user's home are beside it."""
    release.unpack(tmp_path)
    monkeypatch.chdir(tmp_path / "repo")
    return Sandbox(tmp_path / "repo")
