"""Finding a repository and running git in it."""

import os
import subprocess
from collections.abc import Mapping
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path
from typing import IO

from gitevolve.core.config import Config, load_config
from gitevolve.core.disk import register_git_dir
from gitevolve.core.errors import EvolveError
from gitevolve.git.attributes import RepoConfig
from gitevolve.git.process import GitError as GitError
from gitevolve.git.process import git_command, stream_git

# Git sets these for a hook. Left in place they would redirect our calls, or date our commits.
HOOK_VARIABLES = ("GIT_INDEX_FILE", "GIT_PREFIX", "GIT_AUTHOR_", "GIT_REFLOG_ACTION", "GIT_DIFF_OPTS")
LOCATION_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR")
# A partial clone would otherwise fetch a missing object unasked.
OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
# Some failures differ only in their words. This outranks the locale, and changes nothing but messages.
UNTRANSLATED = {"LANGUAGE": "en"}
# These would change what a path that we pass to git means.
PATHSPEC_VARIABLES = ("GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS")
# For commits that gitevolve makes for itself, which must not need or reveal a user's identity.
OWN_IDENTITY = {
    "GIT_AUTHOR_NAME": "gitevolve",
    "GIT_AUTHOR_EMAIL": "gitevolve@localhost",
    "GIT_COMMITTER_NAME": "gitevolve",
    "GIT_COMMITTER_EMAIL": "gitevolve@localhost",
}
# The exit code with which git answers "no". It fails with others.
ANSWER_IS_NO = 1


class Repo:
    """Git runs at the top of the work tree, and off the network unless a call says `online`."""

    def __init__(self, root: Path, git_dir: Path, common_dir: Path, bare: bool) -> None:
        self.root = root
        self.git_dir = git_dir
        self.common_dir = common_dir
        self.bare = bare
        self.state_dir = common_dir / "evolve"
        # `commit -a` and `commit PATH` show their hooks a temporary index.
        index = os.environ.get("GIT_INDEX_FILE")
        self.hook_index = os.path.abspath(index) if index else None
        self._env = outside_env() | UNTRANSLATED
        for name in PATHSPEC_VARIABLES:
            self._env.pop(name, None)
        if "GIT_DIR" in os.environ:
            self._env["GIT_DIR"] = str(git_dir)
            if not bare:
                self._env["GIT_WORK_TREE"] = str(root)

    @cached_property
    def config(self) -> Config:
        return RepoConfig(load_config(self.root, self.state_dir), self.root)

    def with_env(self, variables: Mapping[str, str]) -> "Repo":
        """Return the same repository, with these variables set for every call."""
        other = Repo(self.root, self.git_dir, self.common_dir, self.bare)
        other._env = {**self._env, **variables}
        return other

    def without_network(self) -> "Repo":
        """Return the same repository, in which even a call that says `online` fetches nothing."""
        other = self.with_env(OFFLINE)
        other.state_dir = self.state_dir
        return other

    def run(
        self,
        *arguments: str,
        stdin: str | bytes = b"",
        env: Mapping[str, str] | None = None,
        check: bool = True,
        online: bool = False,
    ) -> "subprocess.CompletedProcess[bytes]":
        """Run git to its end. With `check` off, the caller must look at the exit code before it trusts the output."""
        if isinstance(stdin, str):
            stdin = stdin.encode(errors="surrogateescape")
        done = subprocess.run(
            git_command(arguments), cwd=self.root, env=self._environment(env, online), input=stdin, capture_output=True
        )
        if check and done.returncode:
            raise GitError(arguments, done.stderr)
        return done

    def text(self, *arguments: str, stdin: str | bytes = b"", env: Mapping[str, str] | None = None) -> str:
        """Return git's output without its last newline. Bytes that are not UTF-8 survive being passed back to git."""
        return _as_text(self.run(*arguments, stdin=stdin, env=env).stdout)

    def query(self, *arguments: str) -> str | None:
        """Return git's output, or None if it answers "no" with exit code 1. Any other failure raises."""
        done = self.run(*arguments, check=False)
        if done.returncode == ANSWER_IS_NO:
            return None
        if done.returncode:
            raise GitError(arguments, done.stderr)
        return _as_text(done.stdout)

    def ask(self, *arguments: str) -> str | None:
        """Return git's output, or None if it fails in any way. Only for what is harmless to go without."""
        done = self.run(*arguments, check=False)
        return None if done.returncode else _as_text(done.stdout)

    def streaming(
        self,
        *arguments: str,
        stdin: IO[bytes] | None = None,
        env: Mapping[str, str] | None = None,
        cpu_seconds: float | None = None,
    ) -> AbstractContextManager[IO[bytes]]:
        """Open output that is too large to hold. Leaving the block raises if git failed or ran out of time."""
        return stream_git(arguments, self.root, self._environment(env, online=False), stdin, cpu_seconds)

    def path_in_repo(self, typed: str) -> str:
        """Return a path that the user typed in the current folder, from the top of the work tree."""
        if not os.path.isabs(typed) and not Path.cwd().is_relative_to(self.root):
            return typed
        path = Path(os.path.abspath(typed))
        for spelling in (path, Path(os.path.realpath(path))):
            if spelling.is_relative_to(self.root):
                return spelling.relative_to(self.root).as_posix()
        raise EvolveError(f"{typed} is outside the repository")

    def read_sharing(self) -> str | None:
        """Return the value of core.sharedRepository."""
        value = self.ask("config", "core.sharedRepository")
        if value == "":
            # A key with no value at all means true.
            return self.ask("config", "--type=bool", "core.sharedRepository")
        return value

    def _environment(self, extra: Mapping[str, str] | None, online: bool) -> dict[str, str]:
        env = dict(self._env)
        if not online:
            env |= OFFLINE
        env.update(extra or {})
        return env


def outside_env() -> dict[str, str]:
    """Return the environment without what ties it to one repository or one hook."""
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(HOOK_VARIABLES) and name not in LOCATION_VARIABLES
    }


def open_repo(folder: Path | None = None) -> Repo:
    """Return the repository that holds `folder`, by default the current one."""
    question = ("rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir", "--show-toplevel")
    try:
        done = subprocess.run(git_command(question), cwd=folder, env=os.environ | UNTRANSLATED, capture_output=True)
    except FileNotFoundError as error:
        raise EvolveError(f"cannot find {error.filename}") from None
    # With no work tree, git answers the first two questions and then fails.
    answers = [Path(os.fsdecode(line)) for line in done.stdout.splitlines()]
    if len(answers) < 2:
        if b"not a git repository (or any" in done.stderr:
            raise EvolveError("not in a git repository", "run this inside one, or start one with `git init`")
        raise GitError(question, done.stderr)
    git_dir, common_dir, *top = answers
    repo = Repo(top[0] if top else git_dir, git_dir, common_dir, bare=not top)
    # Not for every Repo: that of a temporary worktree may be gone by the time the setting is wanted.
    register_git_dir(common_dir, repo.read_sharing)
    return repo


def _as_text(output: bytes) -> str:
    return output.decode(errors="surrogateescape").removesuffix("\n")
