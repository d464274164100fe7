"""Where git looks for hooks, and which of gitevolve's it will find."""

import os
from pathlib import Path

from gitevolve.git.repo import Repo
from gitevolve.install.hook_files import choose_shim_file, is_executable, read_script
from gitevolve.install.shims import has_shim, read_interpreter

# Why a change to a hooks folder would reach beyond this clone. Both are shown to the user.
TRACKED = "tracked"
GLOBAL = "shared with other repositories"


def find_hooks_folder(repo: Repo) -> Path:
    """Return the folder in which git looks for hooks, which core.hooksPath may have moved."""
    configured = repo.text("rev-parse", "--git-path", "hooks")
    return (repo.root / configured).resolve()


def locate_default_folder(repo: Repo) -> Path:
    return (repo.common_dir / "hooks").resolve()


def locate_config_folder(repo: Repo) -> Path:
    """Return the folder for the shims that git's configuration names, where the hooks folder is not ours to write."""
    return repo.state_dir / "hooks"


def explain_sharing(repo: Repo, folder: Path) -> str | None:
    """Return why a change to the folder would reach beyond this clone, if it would."""
    if folder.is_relative_to(repo.common_dir.resolve()):
        return None
    if folder.is_relative_to(repo.root.resolve()):
        tracked_files = repo.query("--literal-pathspecs", "ls-files", "--", str(folder))
        return TRACKED if tracked_files else None
    setting = repo.ask("config", "--show-scope", "core.hooksPath") or ""
    if not setting.startswith(("local", "worktree")):
        return GLOBAL
    # It may lie in another work tree.
    if repo.ask("-C", str(folder), "ls-files"):
        return TRACKED
    return None


def has_config_hooks(repo: Repo) -> bool:
    """Return whether this git runs hooks that are named in its configuration."""
    probe = ("-c", "hook.probe.event=post-commit", "-c", "hook.probe.command=true")
    return repo.ask(*probe, "hook", "list", "post-commit") is not None


def list_config_hooks(repo: Repo, hook: str) -> list[str]:
    """Return the names of the entries in git's configuration that run at this hook."""
    listed = repo.ask("hook", "list", hook) or ""
    return listed.split("\n")


def find_active_shim(repo: Repo, folder: Path, hook: str) -> Path | None:
    """Return the file whose shim git runs for this hook, if there is one. `folder` is where git looks for hooks."""
    path = choose_shim_file(folder, hook)
    # Under pre-commit these are two files, and git must reach both.
    if has_shim(read_script(path)) and is_executable(path) and is_executable(folder / hook):
        return path
    configured = locate_config_folder(repo) / hook
    if configured.is_file() and f"gitevolve-{hook}" in list_config_hooks(repo, hook):
        return configured
    return None


def is_served_natively(repo: Repo, hook: str) -> bool:
    """Return whether a shim, with its Python still there, does this hook's work."""
    path = find_active_shim(repo, find_hooks_folder(repo), hook)
    if not path:
        return False
    python = read_interpreter(read_script(path))
    return os.path.exists(python)
