"""Finding a repository and running git in it."""

import os
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO

from gitevolve.core.config import Config, load_config
from gitevolve.core.errors import EvolveError

# Git sets these for a hook. Left in place they would redirect our calls, or date our commits.
HOOK_VARIABLES = ("GIT_INDEX_FILE", "GIT_PREFIX", "GIT_AUTHOR_", "GIT_REFLOG_ACTION", "GIT_DIFF_OPTS")
LOCATION_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR")
# A partial clone would otherwise fetch a missing object unasked.
OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
# For commits that gitevolve makes for itself, which must not need or reveal a user's identity.
OWN_IDENTITY = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "gitevolve"), ("EMAIL", "gitevolve@localhost"))
}


class GitError(EvolveError):
    def __init__(self, arguments: tuple[str, ...], stderr: bytes) -> None:
        self.stderr = stderr.decode(errors="replace")
        lines = [line for line in self.stderr.splitlines() if line.strip()] or ["no message"]
        reason = next((line for line in lines if line.startswith(("fatal:", "error:"))), lines[-1])
        command = next(word for word in arguments if not word.startswith("-") and "=" not in word)
        super().__init__(f"git {command} failed: {reason.removeprefix('fatal: ').removeprefix('error: ')}")


class Repo:
    """Git runs at the top of the work tree, and off the network unless a call says `online`."""

    def __init__(self, root: Path, git_dir: Path, common_dir: Path, bare: bool) -> None:
        self.root = root
        self.git_dir = git_dir
        self.common_dir = common_dir
        self.bare = bare
        self.state_dir = common_dir / "evolve"
        # `commit -a` and `commit PATH` show their hooks a temporary index.
        self.hook_index = os.path.abspath(index) if (index := os.environ.get("GIT_INDEX_FILE")) else None
        self._env = outside_env()
        if "GIT_DIR" in os.environ:
            self._env |= {"GIT_DIR": str(git_dir)} | ({} if bare else {"GIT_WORK_TREE": str(root)})

    @cached_property
    def config(self) -> Config:
        return load_config(self.root, self.state_dir)

    def run(
        self,
        *arguments: str,
        stdin: str | bytes = b"",
        env: Mapping[str, str] | None = None,
        check: bool = True,
        online: bool = False,
    ) -> "subprocess.CompletedProcess[bytes]":
        done = subprocess.run(
            ["git", *arguments],
            cwd=self.root,
            env=self._environment(env, online),
            input=stdin if isinstance(stdin, bytes) else stdin.encode(errors="surrogateescape"),
            capture_output=True,
        )
        if check and done.returncode:
            raise GitError(arguments, done.stderr)
        return done

    def text(self, *arguments: str, stdin: str | bytes = b"", env: Mapping[str, str] | None = None) -> str:
        """Output without its last newline. Bytes that are not UTF-8 survive being passed back to git."""
        return self.run(*arguments, stdin=stdin, env=env).stdout.decode(errors="surrogateescape").removesuffix("\n")

    def ask(self, *arguments: str) -> str | None:
        """For questions that git answers by failing: the output, or None."""
        done = self.run(*arguments, check=False)
        return None if done.returncode else done.stdout.decode(errors="surrogateescape").removesuffix("\n")

    @contextmanager
    def streaming(
        self, *arguments: str, stdin: IO[bytes] | None = None, env: Mapping[str, str] | None = None
    ) -> Iterator[IO[bytes]]:
        """Output too large to hold. Git is stopped if the reader leaves early, and a failure shows as a short read."""
        with subprocess.Popen(
            ["git", *arguments],
            cwd=self.root,
            env=self._environment(env, online=False),
            stdin=stdin or subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            # Room for git to work ahead of the reader.
            pipesize=1024 * 1024 if stdin else -1,
        ) as process:
            assert process.stdout
            try:
                yield process.stdout
            finally:
                process.kill()

    def path_in_repo(self, typed: str) -> str:
        """A path as the user typed it in the current folder, from the top of the work tree."""
        if not os.path.isabs(typed) and not Path.cwd().is_relative_to(self.root):
            return typed
        path = Path(os.path.abspath(typed))
        for spelling in (path, path.resolve()):
            if spelling.is_relative_to(self.root):
                return spelling.relative_to(self.root).as_posix()
        raise EvolveError(f"{typed} is outside the repository")

    def _environment(self, extra: Mapping[str, str] | None, online: bool) -> dict[str, str]:
        return {**self._env, **({} if online else OFFLINE), **(extra or {})}


def outside_env() -> dict[str, str]:
    """The environment without what ties it to one repository or one hook."""
    return {k: v for k, v in os.environ.items() if not k.startswith(HOOK_VARIABLES) and k not in LOCATION_VARIABLES}


def open_repo(folder: Path | None = None) -> Repo:
    """The repository that holds `folder`, by default the current one."""
    question = ("rev-parse", "--path-format=absolute", "--is-bare-repository", "--git-dir", "--git-common-dir")
    try:
        done = subprocess.run(["git", *question, "--show-toplevel"], cwd=folder, capture_output=True)
    except FileNotFoundError as error:
        raise EvolveError(f"cannot find {error.filename}", "gitevolve needs git 2.39 or later") from None
    # With no work tree, git answers the other questions and then fails.
    answers = os.fsdecode(done.stdout).splitlines()
    if len(answers) < 3:
        if b"not a git repository" in done.stderr:
            raise EvolveError("not in a git repository", "run this inside one, or start one with `git init`")
        raise GitError(question, done.stderr)
    _, git_dir, common_dir, *top = answers
    return Repo(Path(top[0] if top else git_dir), Path(git_dir), Path(common_dir), bare=not top)
