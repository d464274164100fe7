"""Installing and removing the hooks of a repository."""

from pathlib import Path
from typing import NamedTuple

from gitevolve.core.disk import make_folder, share_tree
from gitevolve.core.errors import EvolveError
from gitevolve.core.files import replace_file
from gitevolve.git.repo import Repo
from gitevolve.install.hook_files import (
    Manager,
    add_shim,
    choose_shim_file,
    find_manager,
    has_other_hook,
    list_files_with_shim,
    list_stranded_hooks,
    read_script,
    remove_shim,
)
from gitevolve.install.hook_folders import (
    explain_sharing,
    find_hooks_folder,
    has_config_hooks,
    locate_config_folder,
    locate_default_folder,
)
from gitevolve.install.shims import HOOKS, make_own_script, make_shim
from gitevolve.learn.catch_up import start
from gitevolve.learn.queue import QUEUE


class Installed(NamedTuple):
    folder: Path
    through_config: bool = False
    # Hooks that were there before, and still run.
    kept: tuple[str, ...] = ()
    # A tool that will drop the shims when it next writes its own hooks.
    overwriter: str | None = None
    # Why the folder reaches beyond this clone, if it does.
    shared: str | None = None


class Removed(NamedTuple):
    hooks: list[str]
    # The user's hooks that could not be put back, since another has taken their place.
    stranded: list[Path]


def install_hooks(repo: Repo, allow_shared: bool = False) -> Installed:
    """Set the hooks, and make ready the folder that they write to."""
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
    """Remove the shims from every place that may hold them, and put the user's hooks back."""
    folders = [find_hooks_folder(repo)]
    # A tool that set core.hooksPath after us has left our shims behind in the default folder.
    if locate_default_folder(repo) not in folders:
        folders.append(locate_default_folder(repo))
    for folder in folders:
        if _list_shimmed_hooks(folder) and not allow_shared:
            _refuse_if_shared(folder, explain_sharing(repo, folder))

    removed = set()
    stranded = []
    for folder in folders:
        for hook in HOOKS:
            if remove_shim(folder, hook):
                removed.add(hook)
        stranded += list_stranded_hooks(folder)
    removed.update(_remove_from_config(repo))
    return Removed([hook for hook in HOOKS if hook in removed], stranded)


def is_in_the_way_of_lfs(repo: Repo, installed: Installed) -> bool:
    """Return whether the repository uses Git LFS, whose installer refuses a hook file that is not wholly its own."""
    if installed.through_config:
        return False
    post_commit = read_script(choose_shim_file(installed.folder, "post-commit"))
    if b"git lfs post-commit" in post_commit:
        return True
    return b"filter=lfs" in read_script(repo.root / ".gitattributes")


def _place_shims(repo: Repo, allow_shared: bool) -> Installed:
    """Write hook files where they will last, since every git runs those; otherwise use git's configuration."""
    folder = find_hooks_folder(repo)
    shared = explain_sharing(repo, folder)
    overwriter = _find_overwriter(folder)
    is_forbidden = bool(shared) and not allow_shared
    # As with core.hooksPath=/dev/null.
    is_switched_off = folder.exists() and not folder.is_dir()
    will_be_overwritten = bool(overwriter) and not shared

    # Someone has installed there with --shared already, and that serves this clone too.
    if is_forbidden and _list_shimmed_hooks(folder):
        return Installed(folder, shared=shared)
    if (is_forbidden or is_switched_off or will_be_overwritten) and has_config_hooks(repo):
        return _install_in_config(repo, folder)
    if is_switched_off:
        raise EvolveError(f"hooks are switched off, since {folder} is not a folder", "unset core.hooksPath")
    if not allow_shared:
        _refuse_if_shared(folder, shared)

    for hook in HOOKS:
        add_shim(folder, hook)
    kept = tuple(hook for hook in HOOKS if has_other_hook(folder, hook))
    return Installed(folder, kept=kept, overwriter=overwriter, shared=shared)


def _list_shimmed_hooks(folder: Path) -> list[str]:
    return [hook for hook in HOOKS if list_files_with_shim(folder, hook)]


def _find_overwriter(folder: Path) -> Manager | None:
    """Return the tool that will drop our shims when it next writes this folder, if there is one."""
    for hook in (*HOOKS, "pre-commit", "pre-push"):
        manager = find_manager(folder / hook)
        if manager in (Manager.HUSKY, Manager.LEFTHOOK):
            return manager
    return None


def _refuse_if_shared(folder: Path, shared: str | None) -> None:
    if shared:
        raise EvolveError(f"the hooks folder {folder} is {shared}", "pass --shared to change it all the same")


def _install_in_config(repo: Repo, folder: Path) -> Installed:
    """Name the shims in git's configuration, in place of any in the hooks folder."""
    for hook in _list_shimmed_hooks(folder):
        remove_shim(folder, hook)
    for hook in HOOKS:
        path = locate_config_folder(repo) / hook
        replace_file(path, make_own_script(make_shim(hook)))
        section = f"hook.gitevolve-{hook}"
        repo.run("config", "--local", "--replace-all", f"{section}.command", _make_config_command(repo, path))
        repo.run("config", "--local", "--replace-all", f"{section}.event", hook)
    return Installed(locate_config_folder(repo), through_config=True)


def _make_config_command(repo: Repo, script: Path) -> str:
    """Return a command that reads the script into the shell which git starts anyway.

    It holds no absolute path, so the repository can move.
    """
    inside = script.relative_to(repo.common_dir).as_posix()
    return f'f=.git/{inside}; [ -f "$f" ] || f=$(git rev-parse --git-common-dir)/{inside}; [ ! -f "$f" ] || . "$f"; :'


def _remove_from_config(repo: Repo) -> list[str]:
    """Take our hooks out of git's configuration, and return those that were there."""
    keys = repo.ask("config", "--local", "--name-only", "--get-regexp", r"^hook\.gitevolve-") or ""
    removed = []
    for hook in HOOKS:
        section = f"hook.gitevolve-{hook}"
        if f"{section}." not in keys:
            continue
        repo.run("config", "--local", "--remove-section", section)
        script = locate_config_folder(repo) / hook
        script.unlink(missing_ok=True)
        removed.append(hook)
    return removed
