"""Where git looks for hooks, and which of gitevolve's it will find."""

import os
from pathlib import Path

from gitevolve.git.repo import Repo
from gitevolve.install.hook_files import is_executable, place_for, script_at
from gitevolve.install.shims import has_shim, interpreter_of


def hooks_folder(repo: Repo) -> Path:
    return (repo.root / repo.text("rev-parse", "--git-path", "hooks")).resolve()


def default_folder(repo: Repo) -> Path:
    return (repo.common_dir / "hooks").resolve()


def config_folder(repo: Repo) -> Path:
    """For the shims that git's configuration names, where the hooks folder is not ours to write."""
    return repo.state_dir / "hooks"


def sharing(repo: Repo, folder: Path) -> str | None:
    """Why a change to the folder would reach beyond this clone, if it would."""
    if folder.is_relative_to(repo.common_dir.resolve()):
        return None
    if folder.is_relative_to(repo.root.resolve()):
        return "tracked" if repo.query("--literal-pathspecs", "ls-files", "--", str(folder)) else None
    setting = repo.ask("config", "--show-scope", "core.hooksPath") or ""
    if not setting.startswith(("local", "worktree")):
        return "shared with other repositories"
    return "tracked" if repo.ask("-C", str(folder), "ls-files") else None


def has_config_hooks(repo: Repo) -> bool:
    """Whether this git runs hooks that are named in its configuration."""
    probe = ("-c", "hook.probe.event=post-commit", "-c", "hook.probe.command=true")
    return repo.ask(*probe, "hook", "list", "post-commit") is not None


def config_hook_names(repo: Repo, hook: str) -> list[str]:
    return (repo.ask("hook", "list", hook) or "").split("\n")


def active_shim(repo: Repo, hook: str) -> Path | None:
    """The file whose shim git runs for this hook."""
    folder, configured = hooks_folder(repo), config_folder(repo) / hook
    path = place_for(folder, hook)
    if has_shim(script_at(path)) and is_executable(path) and is_executable(folder / hook):
        return path
    return configured if configured.is_file() and f"gitevolve-{hook}" in config_hook_names(repo, hook) else None


def is_served_natively(repo: Repo, hook: str) -> bool:
    """Whether a shim, with its Python still there, does this hook's work."""
    path = active_shim(repo, hook)
    return bool(path and os.path.exists(interpreter_of(script_at(path)) or ""))
