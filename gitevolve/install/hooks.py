"""Installing and removing the hooks of a repository."""

from pathlib import Path
from typing import NamedTuple

from gitevolve.core.disk import make_folder, share_tree
from gitevolve.core.errors import EvolveError
from gitevolve.core.files import replace_file
from gitevolve.git.repo import Repo
from gitevolve.install.hook_files import (
    add_shim,
    files_with_shim,
    has_other_hook,
    manager_of,
    place_for,
    remove_shim,
    script_at,
    stranded_hooks,
)
from gitevolve.install.places import config_folder, default_folder, has_config_hooks, hooks_folder, sharing
from gitevolve.install.shims import HOOKS, own_script, shim
from gitevolve.learn.catch_up import start
from gitevolve.learn.queue import QUEUE


class Installed(NamedTuple):
    folder: Path
    through_config: bool = False
    # Hooks that were there before, and still run.
    kept: tuple[str, ...] = ()
    # A tool that will drop the shims when it next writes its own hooks.
    overwriter: str | None = None
    shared: str | None = None


class Removed(NamedTuple):
    hooks: list[str]
    stranded: list[Path]


def install_hooks(repo: Repo, allow_shared: bool = False) -> Installed:
    if repo.bare:
        raise EvolveError("nothing is committed in a bare repository", "use `git evolve learn`, or install in a clone")
    installed = _place_shims(repo, allow_shared)
    if not installed.through_config:
        _remove_from_config(repo)
    make_folder(repo.state_dir / QUEUE)
    # The repository may have become a shared one since these files were made.
    share_tree(repo.state_dir)
    start(repo)
    return installed


def uninstall_hooks(repo: Repo, allow_shared: bool = False) -> Removed:
    # A tool that set core.hooksPath after us has left our shims behind in the default folder.
    folders = list(dict.fromkeys([hooks_folder(repo), default_folder(repo)]))
    for folder in folders:
        if _shimmed(folder) and not allow_shared and (shared := sharing(repo, folder)):
            raise _shared_refusal(folder, shared)
    removed = {hook for folder in folders for hook in HOOKS if remove_shim(folder, hook)}
    removed.update(_remove_from_config(repo))
    stranded = [path for folder in folders for path in stranded_hooks(folder)]
    return Removed([hook for hook in HOOKS if hook in removed], stranded)


def is_in_the_way_of_lfs(repo: Repo, installed: Installed) -> bool:
    """Return whether the repository uses Git LFS, whose installer refuses a hook file that is not wholly its own."""
    if installed.through_config:
        return False
    has_lfs_hook = b"git lfs post-commit" in script_at(place_for(installed.folder, "post-commit"))
    return has_lfs_hook or b"filter=lfs" in script_at(repo.root / ".gitattributes")


def _place_shims(repo: Repo, allow_shared: bool) -> Installed:
    """Files where they will last, since every git runs those; otherwise git's configuration, if it can."""
    folder = hooks_folder(repo)
    shared, overwriter = sharing(repo, folder), _overwriter(folder)
    forbidden, switched_off = shared and not allow_shared, folder.exists() and not folder.is_dir()
    if forbidden and _shimmed(folder):
        return Installed(folder, shared=shared)
    if (forbidden or switched_off or (overwriter and not shared)) and has_config_hooks(repo):
        return _install_in_config(repo, folder)
    if switched_off:
        raise EvolveError(f"hooks are switched off, since {folder} is not a folder", "unset core.hooksPath")
    if shared and forbidden:
        raise _shared_refusal(folder, shared)
    for hook in HOOKS:
        add_shim(folder, hook)
    return Installed(folder, False, tuple(hook for hook in HOOKS if has_other_hook(folder, hook)), overwriter, shared)


def _shimmed(folder: Path) -> list[str]:
    return [hook for hook in HOOKS if files_with_shim(folder, hook)]


def _overwriter(folder: Path) -> str | None:
    managers = (manager_of(folder / hook) for hook in (*HOOKS, "pre-commit", "pre-push"))
    return next((name for name in managers if name in ("husky", "lefthook")), None)


def _shared_refusal(folder: Path, shared: str) -> EvolveError:
    return EvolveError(f"the hooks folder {folder} is {shared}", "pass --shared to change it all the same")


def _install_in_config(repo: Repo, folder: Path) -> Installed:
    for hook in _shimmed(folder):
        remove_shim(folder, hook)
    for hook in HOOKS:
        path = config_folder(repo) / hook
        replace_file(path, own_script(shim(hook)))
        # Read by the shell that git starts anyway. It holds no absolute path, so the repository can move.
        inside = path.relative_to(repo.common_dir).as_posix()
        command = (
            f'f=.git/{inside}; [ -f "$f" ] || f=$(git rev-parse --git-common-dir)/{inside}; [ ! -f "$f" ] || . "$f"; :'
        )
        repo.run("config", "--local", "--replace-all", f"hook.gitevolve-{hook}.command", command)
        repo.run("config", "--local", "--replace-all", f"hook.gitevolve-{hook}.event", hook)
    return Installed(config_folder(repo), through_config=True)


def _remove_from_config(repo: Repo) -> list[str]:
    named = repo.ask("config", "--local", "--name-only", "--get-regexp", r"^hook\.gitevolve-") or ""
    hooks = [hook for hook in HOOKS if f"hook.gitevolve-{hook}." in named]
    for hook in hooks:
        repo.run("config", "--local", "--remove-section", f"hook.gitevolve-{hook}")
        (config_folder(repo) / hook).unlink(missing_ok=True)
    return hooks
