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
from gitevolve.install.hook_files import files_with_shim, is_executable, manager_of, script_at, stranded_hooks
from gitevolve.install.places import active_shim, config_folder, config_hook_names, default_folder, hooks_folder
from gitevolve.install.shims import HOOKS, interpreter_of

PRE_COMMIT_FILES = (".pre-commit-config.yaml", ".pre-commit-config.yml", "prek.toml")
LEFTHOOK_NAMES = ("lefthook", ".lefthook", ".config/lefthook")
LEFTHOOK_FORMATS = ("yml", "yaml", "toml", "json", "jsonc")
SHIM_ROUTES = ("native", "config")
GUARD_HOOK = "prepare-commit-msg"
UNWIRED = "the guard is not wired"
INSTALL_AGAIN = "run `git evolve install`"
PROBE_SECONDS = 20


class Route(NamedTuple):
    """`via` is native, config, pre-commit, prek, husky, lefthook, or script for a call in the user's own hook."""

    hook: str
    via: str
    file: Path


def routes(repo: Repo) -> list[Route]:
    folder = hooks_folder(repo)
    return [route for hook in HOOKS for route in _routes_of(repo, folder, hook)]


def route_problems(repo: Repo, found: list[Route]) -> Iterator[EvolveError]:
    """Yield what keeps git from running gitevolve, or the user's earlier hooks."""
    folder = hooks_folder(repo)
    shims = [route for route in found if route.via in SHIM_ROUTES]
    yield from _idle_hook_problems(repo, folder, found)
    yield from _blocking_problems(repo, found)
    for python in {interpreter_of(script_at(route.file)) or "" for route in shims}:
        if not _has_gitevolve(repo, python):
            yield EvolveError(f"the hooks start {python}, which no longer has gitevolve", INSTALL_AGAIN)
    for path in stranded_hooks(folder):
        yield EvolveError(f"nothing runs your earlier hook {path}", f"move it back to {folder}")


def _idle_hook_problems(repo: Repo, folder: Path, found: list[Route]) -> Iterator[EvolveError]:
    """Yield a problem for each hook that should run gitevolve and does not."""
    served = {route.hook for route in found}
    idle = [hook for hook in HOOKS if hook not in served]
    unwired = not _reaches_guard(found)
    consequence = f", so {UNWIRED}" if unwired else ""
    for hook in idle:
        if file := _pre_commit_file(repo, hook):
            cause = f"{file.name} has a gitevolve hook at {hook}, but that stage is not installed"
            if hook == GUARD_HOOK:
                cause += consequence
            yield EvolveError(cause, f"run `pre-commit install --hook-type {hook}`")
    if idle and _was_installed_natively(repo, folder, found):
        yield EvolveError(f"git no longer runs gitevolve at {', '.join(idle)}{consequence}", INSTALL_AGAIN)
    elif found and unwired and not _pre_commit_file(repo, GUARD_HOOK) and _setting(repo, "guard.enabled"):
        cause = f"{UNWIRED}: nothing runs gitevolve at {GUARD_HOOK}, so no commit gets a warning"
        yield EvolveError(cause, _how_to_add(found[0], GUARD_HOOK))


def _blocking_problems(repo: Repo, found: list[Route]) -> Iterator[EvolveError]:
    """Yield a problem if guard.block is on, and a hook manager has no hook that could refuse a commit."""
    if not found or any(route.hook == "commit-msg" or route.via in SHIM_ROUTES for route in found):
        return
    if _setting(repo, "guard.block") and not _pre_commit_file(repo, "commit-msg"):
        cause = "guard.block is on but not wired: nothing runs gitevolve at commit-msg, so no commit is refused"
        yield EvolveError(cause, _how_to_add(found[0], "commit-msg"))


def _reaches_guard(found: list[Route]) -> bool:
    """Return whether a commit gets checked. The shim at commit-msg acts only on what the guard's hook left for it."""
    for route in found:
        if route.hook == GUARD_HOOK or (route.hook == "commit-msg" and route.via not in SHIM_ROUTES):
            return True
    return False


def _was_installed_natively(repo: Repo, folder: Path, found: list[Route]) -> bool:
    if found:
        return any(route.via in SHIM_ROUTES for route in found)
    left_behind = any(files_with_shim(place, hook) for place in (folder, default_folder(repo)) for hook in HOOKS)
    return left_behind or any(config_folder(repo).glob("*"))


def _setting(repo: Repo, key: str) -> bool:
    """Return a switch's value, or its default if the configuration is broken, which is a problem of its own."""
    try:
        return bool(repo.config[key])
    except EvolveError:
        return bool(Config()[key])


def _how_to_add(route: Route, hook: str) -> str:
    """Return how to run one more hook in the way that this route runs its own."""
    if route.via in ("pre-commit", "prek"):
        return f"add `id: {_pre_commit_id(hook)}` to {route.file.name} and run `{route.via} install --hook-type {hook}`"
    return f"{INSTALL_AGAIN}, or have your {hook} hook call `git evolve hook {hook}` with git's arguments"


def _routes_of(repo: Repo, folder: Path, hook: str) -> Iterator[Route]:
    if path := active_shim(repo, hook):
        yield Route(hook, "config" if path.parent == config_folder(repo) else "native", path)
    manager = manager_of(folder / hook) if is_executable(folder / hook) else None
    if file := _pre_commit_file(repo, hook):
        if manager in ("pre-commit", "prek"):
            yield Route(hook, manager, file)
        elif any(name.startswith("prek") for name in config_hook_names(repo, hook)):
            yield Route(hook, "prek", file)
    if manager == "husky":
        callers = [folder.parent / hook]
    elif manager == "lefthook":
        callers = _lefthook_files(repo, hook)
    else:
        callers = [folder / hook] if is_executable(folder / hook) else []
    if file := _first_with(callers, _call_of(hook)):
        yield Route(hook, manager or "script", file)


def _lefthook_files(repo: Repo, hook: str) -> list[Path]:
    """Return every file from which lefthook may take a hook's commands: its settings, then its scripts."""
    files = []
    if named := os.environ.get("LEFTHOOK_CONFIG"):
        files.append(repo.root / named)
    for name, variant, extension in product(LEFTHOOK_NAMES, ("", "-local"), LEFTHOOK_FORMATS):
        files.append(repo.root / f"{name}{variant}.{extension}")
    return files + sorted(repo.root.glob(f".lefthook*/{hook}/*"))


def _pre_commit_file(repo: Repo, hook: str) -> Path | None:
    return _first_with([repo.root / name for name in PRE_COMMIT_FILES], f"{_pre_commit_id(hook)}|{_call_of(hook)}")


def _pre_commit_id(hook: str) -> str:
    return "gitevolve-check" if hook == "commit-msg" else f"gitevolve-{hook}"


def _call_of(hook: str) -> str:
    """Return a pattern for a command that runs this hook."""
    names = "commit-msg|check" if hook == "commit-msg" else hook
    return f"evolve hook (?:--unless-native )?(?:{names})"


def _first_with(paths: list[Path], pattern: str) -> Path | None:
    """Return the first file that has the pattern outside a `#` or `//` comment."""
    wanted = re.compile(f"^(?![ \t]*//)[^#\n]*(?:{pattern})".encode(), re.MULTILINE)
    return next((path for path in paths if wanted.search(script_at(path))), None)


def _has_gitevolve(repo: Repo, python: str) -> bool:
    try:
        return not run_program([python, "-P", "-E", "-c", "import gitevolve"], repo.root, PROBE_SECONDS).code
    except (EvolveError, OSError):
        return False
