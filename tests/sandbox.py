"""Real repositories, driven as a user would drive them."""

import json
import os
import subprocess
from pathlib import Path

from gitevolve.git.repo import open_repo


class Sandbox:
    """A repository under the sealed environment of conftest.py."""

    def __init__(self, path):
        self.path = Path(path)

    @classmethod
    def create(cls, path, *init_options):
        Path(path).mkdir(parents=True, exist_ok=True)
        box = cls(path)
        box.git("init", "-q", "-b", "main", *init_options)
        return box

    def clone(self, path, *options):
        self.git("clone", "-q", *options, self.path.as_uri(), str(path))
        return Sandbox(path)

    def run(self, *argv, stdin="", env=None, code=0, cwd=None):
        """Asserts the exit code, unless `code` is None."""
        done = subprocess.run(
            [str(word) for word in argv],
            cwd=self.path / (cwd or ""),
            env={**os.environ, **(env or {})},
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            timeout=300,
        )
        assert code is None or done.returncode == code, f"{argv} exited {done.returncode}\n{done.stdout}{done.stderr}"
        return done

    def git(self, *arguments, **options):
        return self.run("git", *arguments, **options).stdout.strip()

    def evolve(self, *arguments, **options):
        return self.run("git", "evolve", *arguments, **options)

    def json(self, command, *arguments, **options):
        output = self.evolve(*command.split(), "--json", *arguments, **options).stdout
        return [json.loads(line) for line in output.split("\n") if line]

    def refusal(self, *arguments, **options):
        """The one line with which a command refuses."""
        lines = self.evolve(*arguments, code=1, **options).stderr.splitlines()
        assert len(lines) == 1 and "internal error" not in lines[0], lines
        return lines[0]

    def write(self, files):
        """Text, bytes, or None to delete."""
        for name, content in files.items():
            path = self.path / name
            if content is None:
                path.unlink()
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content.encode() if isinstance(content, str) else content)

    def read(self, name):
        return (self.path / name).read_text(encoding="utf-8")

    def stage(self, files):
        self.write(files)
        self.git("add", "-A")

    def commit(self, message, files=None, *options, **run_options):
        self.stage(files or {})
        self.git("commit", "-q", "--allow-empty", "--allow-empty-message", "-m", message, *options, **run_options)
        return self.head()

    def head(self):
        return self.git("rev-parse", "HEAD")

    def events(self, event_type=None):
        """The journal's lines, parsed."""
        events = [json.loads(line) for line in self.evolve("export").stdout.split("\n") if line]
        return [event for event in events if event_type in (None, event["type"])]

    def open(self):
        return open_repo(self.path)
