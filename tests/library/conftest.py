import json
from types import SimpleNamespace

import pytest

from gitevolve.cli.main import run_command
from gitevolve.library.folder import library_dir
from sandbox import Sandbox


@pytest.fixture
def shelf():
    """The library's folder, to edit by hand. It need not exist yet."""
    return Sandbox(library_dir())


@pytest.fixture
def write_rule(shelf):
    def write(rule_id, front="", body="Text.", file=None):
        lines = "".join(f"{line}\n" for line in front.split("; ") if line)
        shelf.write({file or f"{rule_id}.md": f"---\nid: {rule_id}\n{lines}---\n# About {rule_id}\n\n{body}\n"})

    return write


@pytest.fixture
def evolve(capsys):
    """Runs a command in this process, which spares importing pygit2 each time."""

    def run(*arguments, code=0):
        capsys.readouterr()
        exited = run_command([str(word) for word in arguments])
        out, err = capsys.readouterr()
        assert exited == code and "internal error" not in err, out + err
        records = [json.loads(line) for line in out.splitlines()] if "--json" in arguments else None
        return SimpleNamespace(out=out, err=err, json=records)

    return run


@pytest.fixture
def rules(evolve):
    return lambda: {rule["id"]: rule for rule in evolve("library", "list", "--json").json}
