"""What the benchmarks share: a sealed environment, git, and a large memory made quickly."""

import compileall
import os
import subprocess
import sysconfig
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import gitevolve
from gitevolve.git.repo import open_repo
from gitevolve.memory.events.base import content_id
from gitevolve.memory.events.change_events import OutcomeEvent
from gitevolve.memory.store import open_memory

GITCONFIG = "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n"


@contextmanager
def sealed() -> Iterator[Path]:
    """A scratch folder, with none of the user's git or gitevolve settings in force."""
    # As pip does. Under PYTHONDONTWRITEBYTECODE, a checkout would otherwise be compiled anew by every timed process.
    compileall.compile_dir(gitevolve.__path__[0], quiet=1)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        Path(folder, "gitconfig").write_text(GITCONFIG)
        os.environ |= {"GIT_CONFIG_GLOBAL": f"{folder}/gitconfig", "XDG_CONFIG_HOME": folder, "XDG_DATA_HOME": folder}
        os.environ["PATH"] = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
        yield Path(folder)


def git(folder: Path, *arguments: str, stdin: str = "") -> str:
    return subprocess.run(
        ["git", *arguments], cwd=folder, input=stdin, errors="replace", capture_output=True, check=True
    ).stdout


def add_outcomes(clone: Path, shas: list[str]) -> None:
    """Made-up outcomes for these commits. Every fourth is significant, and so has a note."""
    with open_memory(open_repo(clone)) as memory, memory.writing():
        for n, sha in enumerate(shas):
            facts = {"note": f"Handle the case numbered {n} in the parser", "paths": [f"src/module{n % 900}.py"]}
            facts |= {"signals": ["log_error"], "diff_hash": content_id(n), "evidence": "committed", "kind": "fix"}
            facts["significant"] = n % 4 == 0
            event = OutcomeEvent.for_change(content_id("outcome", sha), 1_600_000_000 + n, commit=sha, **facts)
            event.reason = "it changes code that the product runs"
            memory.record(event)


def empty_commits(clone: Path, branch: str, count: int) -> list[str]:
    commit = f"commit refs/heads/{branch}\ncommitter Test <test@example.com> {{}} +0000\ndata 7\nChange\n\n"
    git(clone, "fast-import", "--quiet", stdin="".join(commit.format(1_600_000_000 + n) for n in range(count)))
    return git(clone, "rev-list", "--reverse", branch).split()
