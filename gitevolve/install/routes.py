"""Every way by which a git hook reaches gitevolve, and what is wrong with the ways that do not."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gitevolve.core.errors import EvolveError
from gitevolve.core.programs import run_program
from gitevolve.git.repo import Repo
from gitevolve.install.hook_files import files_with_shim, is_executable, manager_of, script_at, stranded_hooks
from gitevolve.install.places import active_shim, config_folder, config_hook_names, default_folder, hooks_folder
from gitevolve.install.shims import HOOKS, interpreter_of

PRE_COMMIT_FILES = (".pre-commit-config.yaml", ".pre-commit-config.yml", "prek.toml")
LEFTHOOK_FILES = ("lefthook.yml", "lefthook.yaml", ".lefthook.yml", "lefthook-local.yml")
INSTALL_AGAIN = "run `git evolve install`"
PROBE_SECONDS = 20


class Route(NamedTuple):
    """`via` is native, config, pre-commit, prek, husky or lefthook."""

    hook: str
    via: str
    file: Path


def routes(repo: Repo) -> list[Route]:
    folder = hooks_folder(repo)
    return [route for hook in HOOKS for route in _routes_of(repo, folder, hook)]


def route_problems(repo: Repo, found: list[Route]) -> Iterator[EvolveError]:
    folder, served = hooks_folder(repo), {route.hook for route in found}
    shims = [route for route in found if route.via in ("native", "config")]
    for hook in HOOKS:
        if hook not in served and (file := _pre_commit_file(repo, hook)):
            cure = f"run `pre-commit install --hook-type {hook}`"
            yield EvolveError(f"{file.name} has a gitevolve hook at {hook}, but that stage is not installed", cure)
    left_behind = any(files_with_shim(place, hook) for place in (folder, default_folder(repo)) for hook in HOOKS)
    idle = [hook for hook in HOOKS if hook not in served]
    if idle and (shims or (not found and (left_behind or any(config_folder(repo).glob("*"))))):
        yield EvolveError(f"git no longer runs gitevolve at {', '.join(idle)}", INSTALL_AGAIN)
    for python in {interpreter_of(script_at(route.file)) or "" for route in shims}:
        if not _has_gitevolve(repo, python):
            yield EvolveError(f"the hooks start {python}, which no longer has gitevolve", INSTALL_AGAIN)
    for path in stranded_hooks(folder):
        yield EvolveError(f"nothing runs your earlier hook {path}", f"move it back to {folder}")


def _routes_of(repo: Repo, folder: Path, hook: str) -> Iterator[Route]:
    if path := active_shim(repo, hook):
        yield Route(hook, "config" if path.parent == config_folder(repo) else "native", path)
    manager = manager_of(folder / hook) if is_executable(folder / hook) else None
    if file := _pre_commit_file(repo, hook):
        if manager in ("pre-commit", "prek"):
            yield Route(hook, manager, file)
        elif any(name.startswith("prek") for name in config_hook_names(repo, hook)):
            yield Route(hook, "prek", file)
    settings = {"husky": [folder.parent / hook], "lefthook": [repo.root / name for name in LEFTHOOK_FILES]}
    if manager and (file := _first_with(settings.get(manager, []), _call_of(hook))):
        yield Route(hook, manager, file)


def _pre_commit_file(repo: Repo, hook: str) -> Path | None:
    hook_id = "gitevolve-check" if hook == "commit-msg" else f"gitevolve-{hook}"
    return _first_with([repo.root / name for name in PRE_COMMIT_FILES], f"{hook_id}|{_call_of(hook)}")


def _call_of(hook: str) -> str:
    return f"evolve hook (?:--unless-native )?{hook}"


def _first_with(paths: list[Path], pattern: str) -> Path | None:
    """Comments do not count."""
    wanted = re.compile(f"^[^#\n]*(?:{pattern})".encode(), re.MULTILINE)
    return next((path for path in paths if wanted.search(script_at(path))), None)


def _has_gitevolve(repo: Repo, python: str) -> bool:
    try:
        return not run_program([python, "-P", "-E", "-c", "import gitevolve"], repo.root, PROBE_SECONDS).code
    except (EvolveError, OSError):
        return False
