"""Clones of one bare remote, and ways to look into a journal or to plant lines in one."""

import io
import json
import shlex
import subprocess
from contextlib import chdir, redirect_stderr, redirect_stdout
from types import SimpleNamespace

from gitevolve.cli.main import run_command
from gitevolve.git.objects import write_commit
from gitevolve.memory import journal
from gitevolve.memory.events.lesson_events import LessonEvent
from sandbox import Sandbox

NOTES = journal.NOTES_REF
BUGGY = "def first_{0}(text):\n    return text[0]\n"
FIXED = "def first_{0}(text):\n    if not text:\n        return None\n    return text[0]\n"
BODY = "\n\nThe importer raised IndexError because the parser assumed one character. Return None for empty text."


class Member(Sandbox):
    def do(self, *arguments, code=0):
        """A command in this process, which spares the start of another."""
        out, err = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True), io.StringIO()
        with chdir(self.path), redirect_stdout(out), redirect_stderr(err):
            exited = run_command(list(arguments))
        said = SimpleNamespace(out=out.buffer.getvalue().decode(), err=err.getvalue())
        assert code in (None, exited) and "internal error" not in said.err, f"{arguments} exited {exited}\n{said}"
        return said

    def rows(self, *arguments):
        return [json.loads(line) for line in self.do(*arguments, "--json").out.splitlines()]

    def sync(self, *arguments):
        return self.rows("sync", *arguments)[0]

    def remember(self, text):
        return self.rows("remember", text)[0]["id"]

    def titles(self):
        return {lesson["title"] for lesson in self.rows("lessons")}

    def fix(self, name, subject=None):
        """A bug and its fix, which gives a lesson."""
        self.commit(f"Add the {name} parser", {f"{name}.py": BUGGY.format(name)})
        sha = self.commit((subject or f"Fix crash in {name} on empty input") + BODY, {f"{name}.py": FIXED.format(name)})
        self.do("log")
        return sha

    def push(self, *arguments):
        self.git("push", "-q", "origin", *(arguments or ["HEAD"]))

    def shell(self, command, **options):
        return self.run(*shlex.split(command), **options)

    def tip(self):
        return self.git("for-each-ref", "--format=%(objectname)", NOTES)

    def lines(self):
        return journal.compare_tips(self.open(), None, self.tip() or None).gained

    def journal(self, event_type=None):
        return [event for event in map(json.loads, self.lines()) if event_type in (None, event["type"])]

    def plant(self, *lines):
        """As a writer that checks nothing would."""
        self.git("update-ref", NOTES, journal.write_extension(self.open(), self.tip() or None, lines, {}))

    def plant_files(self, files):
        self.git("update-ref", NOTES, write_commit(self.open(), self.tip() or None, "Edit by hand", files))

    def every_object(self):
        """Reachable or not."""
        command = ["git", "cat-file", "--batch-all-objects", "--batch"]
        return subprocess.run(command, cwd=self.path, capture_output=True, check=True).stdout.decode(errors="replace")


class Team:
    def __init__(self, folder):
        self.folder = folder
        self.remote = Member.create(folder / "remote.git", "--bare")
        self.remote.git("config", "uploadpack.allowFilter", "true")
        self.first = Member.create(folder / "first")
        self.first.git("remote", "add", "origin", self.remote.path.as_uri())
        self.first.commit("Start", {"README.md": "A project\n"})
        self.first.push("-u", "main")
        self.first.do("learn")

    def clone(self, name, *options):
        return Member(self.remote.clone(self.folder / name, *options).path)

    def joined(self, name):
        member = self.clone(name)
        member.sync()
        return member


def as_line(data):
    """Any JSON object as a journal line, whether or not it is a sound event."""
    return json.dumps(data, separators=(",", ":")).encode()


def lesson_line(title, **fields):
    lesson_id = title.encode().hex()[-16:].rjust(16, "0")
    lesson = LessonEvent.titled(lesson_id, "remember", title, 1_700_000_000)
    return as_line(lesson.data | fields)
