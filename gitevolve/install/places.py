"""Where git looks for hooks, and which of gitevolve's it will find."""

import os
from pathlib import Path

from gitevolve.git.repo import Repo
from gitevolve.install.hook_files import place_for, script_at
from gitevolve.install.shims import interpreter_of

# Under the state directory: the shims that `hook.NAME.command` runs.
CONFIG_SHIMS = "hooks"


def hooks_folder(repo: Repo) -> Path:
    return (repo.root / repo.text("rev-parse", "--git-path", "hooks")).resolve()


def default_folder(repo: Repo) -> Path:
    return (repo.common_dir / "hooks").resolve()


def sharing(repo: Repo, folder: Path) -> str | None:
    """Why a change to the folder would reach beyond this clone, if it would."""
    if folder.is_relative_to(repo.common_dir.resolve()):
        return None
    if not folder.is_relative_to(repo.root.resolve()):
        return "outside this repository"
    tracked = repo.ask("--literal-pathspecs", "ls-files", "--", str(folder))
    ignored = repo.ask("check-ignore", "--", str(folder / "post-commit"))
    return None if ignored and not tracked else "part of the work tree"


def config_key(hook: str) -> str:
    return f"hook.gitevolve-{hook}"


def has_config_hooks(repo: Repo) -> bool:
    """Whether this git runs hooks that are named in its configuration."""
    probe = ("-c", "hook.probe.event=post-commit", "-c", "hook.probe.command=true", "hook", "list", "post-commit")
    return repo.ask(*probe) is not None


def active_shim(repo: Repo, hook: str) -> Path | None:
    """The file whose shim git runs for this hook."""
    folder, configured = hooks_folder(repo), repo.state_dir / CONFIG_SHIMS / hook
    path = place_for(folder, hook)
    if interpreter_of(script_at(path)) and os.access(path, os.X_OK) and os.access(folder / hook, os.X_OK):
        return path
    if configured.is_file() and f"gitevolve-{hook}" in (repo.ask("hook", "list", hook) or "").split("\n"):
        return configured
    return None


def is_served_natively(repo: Repo, hook: str) -> bool:
    """Whether a shim, with its Python still there, does this hook's work."""
    path = active_shim(repo, hook)
    return bool(path and os.path.exists(interpreter_of(script_at(path)) or ""))
