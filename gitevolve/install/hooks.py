"""Installing and removing the hooks of a repository."""

from pathlib import Path
from typing import NamedTuple

from gitevolve.core.errors import EvolveError
from gitevolve.core.files import replace_file
from gitevolve.git.repo import Repo
from gitevolve.install.hook_files import add_shim, files_with_shim, manager_of, remove_shim, stranded_hooks
from gitevolve.install.places import CONFIG_SHIMS, config_key, default_folder, has_config_hooks, hooks_folder, sharing
from gitevolve.install.shims import HOOKS, own_script, shim
from gitevolve.learn.catch_up import start
from gitevolve.learn.queue import QUEUE


class Installed(NamedTuple):
    folder: Path
    through_config: bool = False
    # Hooks of the user's own, which still run.
    kept: tuple[str, ...] = ()
    # A tool that will overwrite the shims when it next sets its own hooks.
    overwriter: str | None = None
    shared: str | None = None


class Removed(NamedTuple):
    hooks: list[str]
    stranded: list[Path]


def install_hooks(repo: Repo, allow_shared: bool = False) -> Installed:
    if repo.bare:
        raise EvolveError("nothing is committed in a bare repository", "use `git evolve learn`, or install in a clone")
    folder = hooks_folder(repo)
    shared = sharing(repo, folder)
    overwriter = _overwriter(folder)
    has_shims = any(files_with_shim(folder, hook) for hook in HOOKS)
    if (shared or overwriter or not _is_usable(folder)) and not (allow_shared or has_shims) and has_config_hooks(repo):
        installed = _install_in_config(repo)
    else:
        _check_writable(folder, shared, allow_shared)
        kept = tuple(hook for hook in HOOKS if add_shim(folder, hook))
        _remove_from_config(repo)
        installed = Installed(folder, False, kept, overwriter, shared)
    (repo.state_dir / QUEUE).mkdir(parents=True, exist_ok=True)
    start(repo)
    return installed


def uninstall_hooks(repo: Repo, allow_shared: bool = False) -> Removed:
    # A tool that set core.hooksPath after us has left our shims behind in the default folder.
    folders = list(dict.fromkeys([hooks_folder(repo), default_folder(repo)]))
    for folder in folders:
        if any(files_with_shim(folder, hook) for hook in HOOKS):
            _check_writable(folder, sharing(repo, folder), allow_shared)
    removed = {hook for folder in folders for hook in HOOKS if remove_shim(folder, hook)}
    removed.update(_remove_from_config(repo))
    return Removed([hook for hook in HOOKS if hook in removed], [p for f in folders for p in stranded_hooks(f)])


def _overwriter(folder: Path) -> str | None:
    managers = map(manager_of, (folder / hook for hook in HOOKS))
    return next((name for name in managers if name in ("husky", "lefthook")), None)


def _is_usable(folder: Path) -> bool:
    return folder.is_dir() or not folder.exists()


def _check_writable(folder: Path, shared: str | None, allow_shared: bool) -> None:
    if not _is_usable(folder):
        raise EvolveError(f"hooks are switched off: {folder} is not a folder", "unset core.hooksPath")
    if shared and not allow_shared:
        raise EvolveError(f"the hooks folder {folder} is {shared}", "pass --shared to change it all the same")


def _install_in_config(repo: Repo) -> Installed:
    folder = repo.state_dir / CONFIG_SHIMS
    for hook in HOOKS:
        replace_file(folder / hook, own_script(shim(hook)))
        # Sourced by the shell that git starts anyway. The path is asked for only where it is not the usual one.
        command = (
            f'f=.git/evolve/{CONFIG_SHIMS}/{hook}; [ -f "$f" ] || '
            f'f=$(git rev-parse --git-common-dir)/evolve/{CONFIG_SHIMS}/{hook}; [ ! -f "$f" ] || . "$f"; :'
        )
        repo.run("config", "--local", "--replace-all", f"{config_key(hook)}.command", command)
        repo.run("config", "--local", "--replace-all", f"{config_key(hook)}.event", hook)
    return Installed(folder, through_config=True)


def _remove_from_config(repo: Repo) -> list[str]:
    folder = repo.state_dir / CONFIG_SHIMS
    removed = [hook for hook in HOOKS if repo.ask("config", "--local", "--remove-section", config_key(hook)) == ""]
    for hook in HOOKS:
        (folder / hook).unlink(missing_ok=True)
    return removed
