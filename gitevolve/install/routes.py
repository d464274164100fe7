"""Every way by which a git hook reaches gitevolve, and what is wrong with the ways that do not."""

import os
import re
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple

from gitevolve.core.config import Config
from gitevolve.core.errors import EvolveError
from gitevolve.core.programs import run_program
from gitevolve.git.repo import Repo
from gitevolve.install.hook_files import (
    PRE_COMMIT_MANAGERS,
    Manager,
    find_manager,
    is_executable,
    list_files_with_shim,
    list_stranded_hooks,
    read_script,
)
from gitevolve.install.hook_folders import (
    find_active_shim,
    find_hooks_folder,
    list_config_hooks,
    locate_config_folder,
    locate_default_folder,
)
from gitevolve.install.shims import HOOKS, read_interpreter

PRE_COMMIT_FILES = (".pre-commit-config.yaml", ".pre-commit-config.yml", "prek.toml")
LEFTHOOK_NAMES = ("lefthook", ".lefthook", ".config/lefthook")
LEFTHOOK_FORMATS = ("yml", "yaml", "toml", "json", "jsonc")
# The ways that need no hook manager: a shim in the hooks folder or in git's configuration, or a call in a user's hook.
NATIVE = "native"
CONFIG = "config"
SCRIPT = "script"
BLOCKING_HOOK = "commit-msg"
GUARD_HOOK = "prepare-commit-msg"
UNWIRED = "the guard is not wired"
INSTALL_AGAIN = "run `git evolve install`"
PROBE_SECONDS = 20


class Route(NamedTuple):
    """One way in which a hook runs gitevolve."""

    hook: str
    # NATIVE, CONFIG, SCRIPT or a Manager.
    via: str
    file: Path

    @property
    def is_shim(self) -> bool:
        return self.via in (NATIVE, CONFIG)


def find_routes(repo: Repo) -> list[Route]:
    folder = find_hooks_folder(repo)
    routes = []
    for hook in HOOKS:
        shim = _find_shim_route(repo, folder, hook)
        pre_commit = _find_pre_commit_route(repo, folder, hook)
        call = _find_call_route(repo, folder, hook)
        routes += [route for route in (shim, pre_commit, call) if route]
    return routes


def find_route_problems(repo: Repo, routes: list[Route]) -> Iterator[EvolveError]:
    """Yield what keeps git from running gitevolve, or the user's earlier hooks."""
    folder = find_hooks_folder(repo)
    yield from _find_idle_hook_problems(repo, folder, routes)
    yield from _find_blocking_problems(repo, routes)
    pythons = {read_interpreter(read_script(route.file)) for route in routes if route.is_shim}
    for python in pythons:
        if not _has_gitevolve(repo, python):
            yield EvolveError(f"the hooks start {python}, which no longer has gitevolve", INSTALL_AGAIN)
    for path in list_stranded_hooks(folder):
        yield EvolveError(f"nothing runs your earlier hook {path}", f"move it back to {folder}")


def _find_idle_hook_problems(repo: Repo, folder: Path, routes: list[Route]) -> Iterator[EvolveError]:
    """Yield a problem for each hook that should run gitevolve and does not."""
    served = {route.hook for route in routes}
    idle = [hook for hook in HOOKS if hook not in served]
    is_unwired = not _reaches_guard(routes)
    consequence = f", so {UNWIRED}" if is_unwired else ""

    for hook in idle:
        file = _find_pre_commit_file(repo, hook)
        if not file:
            continue
        cause = f"{file.name} has a gitevolve hook at {hook}, but that stage is not installed"
        if hook == GUARD_HOOK:
            cause += consequence
        yield EvolveError(cause, f"run `pre-commit install --hook-type {hook}`")

    if idle and _was_installed_natively(repo, folder, routes):
        yield EvolveError(f"git no longer runs gitevolve at {', '.join(idle)}{consequence}", INSTALL_AGAIN)
        return
    # If pre-commit's settings name the guard's hook, that was reported above.
    if not routes or not is_unwired or _find_pre_commit_file(repo, GUARD_HOOK):
        return
    if _is_switched_on(repo, "guard.enabled"):
        cause = f"{UNWIRED}: nothing runs gitevolve at {GUARD_HOOK}, so no commit gets a warning"
        yield EvolveError(cause, _explain_how_to_add(routes[0], GUARD_HOOK))


def _find_blocking_problems(repo: Repo, routes: list[Route]) -> Iterator[EvolveError]:
    """Yield a problem if guard.block is on, and a hook manager has no hook that could refuse a commit."""
    if not routes:
        return
    for route in routes:
        if route.hook == BLOCKING_HOOK or route.is_shim:
            return
    if _is_switched_on(repo, "guard.block") and not _find_pre_commit_file(repo, BLOCKING_HOOK):
        cause = "guard.block is on but not wired: nothing runs gitevolve at commit-msg, so no commit is refused"
        yield EvolveError(cause, _explain_how_to_add(routes[0], BLOCKING_HOOK))


def _reaches_guard(routes: list[Route]) -> bool:
    """Return whether a commit gets checked."""
    for route in routes:
        if route.hook == GUARD_HOOK:
            return True
        # The shim at commit-msg acts only on what the guard's hook left for it.
        if route.hook == BLOCKING_HOOK and not route.is_shim:
            return True
    return False


def _was_installed_natively(repo: Repo, folder: Path, routes: list[Route]) -> bool:
    if routes:
        return any(route.is_shim for route in routes)
    # Nothing runs gitevolve now, but shims may have been left behind.
    for place, hook in product((folder, locate_default_folder(repo)), HOOKS):
        if list_files_with_shim(place, hook):
            return True
    return any(locate_config_folder(repo).glob("*"))


def _is_switched_on(repo: Repo, key: str) -> bool:
    """Return a switch's value, or its default if the configuration is broken, which is a problem of its own."""
    try:
        return bool(repo.config[key])
    except EvolveError:
        return bool(Config()[key])


def _explain_how_to_add(route: Route, hook: str) -> str:
    """Return how to run one more hook in the way that this route runs its own."""
    if route.via in PRE_COMMIT_MANAGERS:
        hook_id = _name_pre_commit_hook(hook)
        return f"add `id: {hook_id}` to {route.file.name} and run `{route.via} install --hook-type {hook}`"
    return f"{INSTALL_AGAIN}, or have your {hook} hook call `git evolve hook {hook}` with git's arguments"


def _find_shim_route(repo: Repo, folder: Path, hook: str) -> Route | None:
    path = find_active_shim(repo, folder, hook)
    if not path:
        return None
    if path.parent == locate_config_folder(repo):
        return Route(hook, CONFIG, path)
    return Route(hook, NATIVE, path)


def _find_pre_commit_route(repo: Repo, folder: Path, hook: str) -> Route | None:
    """Return the route through pre-commit or prek, if its settings name this hook and that stage is installed."""
    file = _find_pre_commit_file(repo, hook)
    if not file:
        return None
    manager = _find_active_manager(folder / hook)
    if manager and manager in PRE_COMMIT_MANAGERS:
        return Route(hook, manager, file)
    # prek can also install itself in git's configuration.
    for name in list_config_hooks(repo, hook):
        if name.startswith(Manager.PREK):
            return Route(hook, Manager.PREK, file)
    return None


def _find_call_route(repo: Repo, folder: Path, hook: str) -> Route | None:
    """Return the route through a call of `git evolve hook` that the user wrote."""
    script = folder / hook
    if not is_executable(script):
        return None
    manager = find_manager(script)
    if manager == Manager.HUSKY:
        callers = [folder.parent / hook]
    elif manager == Manager.LEFTHOOK:
        callers = _list_lefthook_files(repo, hook)
    else:
        callers = [script]
    file = _find_file_with(callers, _make_call_pattern(hook))
    if not file:
        return None
    return Route(hook, manager or SCRIPT, file)


def _find_active_manager(script: Path) -> Manager | None:
    if not is_executable(script):
        return None
    return find_manager(script)


def _list_lefthook_files(repo: Repo, hook: str) -> list[Path]:
    """Return every file from which lefthook may take a hook's commands: its settings, then its scripts."""
    files = []
    named = os.environ.get("LEFTHOOK_CONFIG")
    if named:
        files.append(repo.root / named)
    for name, variant, extension in product(LEFTHOOK_NAMES, ("", "-local"), LEFTHOOK_FORMATS):
        files.append(repo.root / f"{name}{variant}.{extension}")
    scripts = repo.root.glob(f".lefthook*/{hook}/*")
    return files + sorted(scripts)


def _find_pre_commit_file(repo: Repo, hook: str) -> Path | None:
    """Return the settings of pre-commit or prek that run gitevolve at this hook, if any do."""
    files = [repo.root / name for name in PRE_COMMIT_FILES]
    return _find_file_with(files, f"{_name_pre_commit_hook(hook)}|{_make_call_pattern(hook)}")


def _name_pre_commit_hook(hook: str) -> str:
    if hook == BLOCKING_HOOK:
        return "gitevolve-check"
    return f"gitevolve-{hook}"


def _make_call_pattern(hook: str) -> str:
    """Return a pattern for a command that runs this hook."""
    names = "commit-msg|check" if hook == BLOCKING_HOOK else hook
    return f"evolve hook (?:--unless-native )?(?:{names})"


def _find_file_with(paths: list[Path], pattern: str) -> Path | None:
    """Return the first file that has the pattern outside a `#` or `//` comment."""
    uncommented = f"^(?![ \t]*//)[^#\n]*(?:{pattern})"
    for path in paths:
        if re.search(uncommented.encode(), read_script(path), re.MULTILINE):
            return path
    return None


def _has_gitevolve(repo: Repo, python: str) -> bool:
    command = [python, "-P", "-E", "-c", "import gitevolve"]
    try:
        return run_program(command, repo.root, PROBE_SECONDS).code == 0
    except (EvolveError, OSError):
        return False
