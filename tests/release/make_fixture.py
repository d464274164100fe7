"""Have a release play the story, and keep what it wrote and promised in a folder beside this script.

    python tests/release/make_fixture.py NAME PROGRAM HOOKS_FILE

PROGRAM is the release's `git-evolve`, and HOOKS_FILE its .pre-commit-hooks.yaml. The tests find the folder by
themselves. A release's folder is made once: when a test of it fails, mend the code.
"""

import hashlib
import io
import json
import os
import re
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from release import promises
from release.story import ENVIRONMENT, Story

KEPT_FOLDERS = ("repo", "remote.git", "home")


def main(name, program, hooks_file):
    fixture, hooks_file = Path(__file__).resolve().parent / name, Path(hooks_file).resolve()
    program = Path(program).absolute()

    def run(arguments):
        done = subprocess.run([program, *arguments], capture_output=True, encoding="utf-8", stdin=subprocess.DEVNULL)
        return done.returncode, done.stdout, done.stderr

    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary).resolve()
        seal_environment(folder / "home", program)
        story = Story(folder, run)
        story.play()
        fixture.mkdir(exist_ok=True)
        write_lines(fixture / "interface.txt", promises.interface(story, hooks_file))
        write_lines(fixture / "hashes.txt", promises.stored_hashes(story))
        write_lines(fixture / "answers.txt", promises.answers(story.json))
        (fixture / "ids.json").write_text(json.dumps(story.ids, indent=2) + "\n")
        pack(folder, fixture / "files.tar.xz")


def seal_environment(home, program):
    home.mkdir()
    path = f"{program.parent}{os.pathsep}{os.environ['PATH']}"
    os.environ.clear()
    os.environ.update(ENVIRONMENT, HOME=str(home), PATH=path, GIT_CONFIG_NOSYSTEM="1", COLUMNS="160", PYTHONUTF8="1")


def write_lines(path, lines):
    path.write_text("".join(f"{line}\n" for line in sorted(lines)), encoding="utf-8")


def pack(folder, archive):
    """Writes the files as they are, but with placeholders for this machine's paths."""
    shim = (folder / "repo/.git/hooks/post-commit").read_bytes()
    python = re.search(rb"python=(\S+)", shim)[1]
    receipt = hashlib.sha256(bytes(folder / "repo/.claude/settings.json")).hexdigest()[:32]
    with tarfile.open(archive, "w:xz") as tar:
        for path in sorted(path for kept in KEPT_FOLDERS for path in (folder / kept).rglob("*")):
            entry = tarfile.TarInfo(path.relative_to(folder).as_posix().replace(receipt, "@RECEIPT@"))
            entry.mode = path.stat().st_mode & 0o777
            if path.is_dir():
                entry.type = tarfile.DIRTYPE
                tar.addfile(entry)
                continue
            content = path.read_bytes()
            portable = content.replace(python, b"@PYTHON@").replace(bytes(folder), b"@FOLDER@")
            assert portable == content or b"\0" not in content, f"{entry.name} is binary and names this machine"
            entry.size = len(portable)
            tar.addfile(entry, io.BytesIO(portable))


if __name__ == "__main__":
    main(*sys.argv[1:])
