"""Adding gitevolve to a coding agent's settings, and removing it. No file is written until all have been read."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from tomlkit.exceptions import TOMLKitError

from gitevolve.core.errors import EvolveError
from gitevolve.core.files import read_text, replace_file
from gitevolve.install import client_json, client_toml
from gitevolve.install.clients import CLIENTS, NAME, Client, files_of, hook_entries, server_entry
from gitevolve.install.receipts import as_it_was, drop_receipt, keep_receipt

SKILL_SOURCE = Path(__file__).with_name("agent_skill.md")
# Whoever deletes the line with these words has made the skill their own.
SKILL_MARK = "Written by `git evolve agent install`"
MAX_SETTINGS_BYTES = 32 * 1024 * 1024
# Those that an install may have made. They go once they are empty.
OWN_FOLDERS = (NAME, "skills", ".agents", *(f".{name}" for name in CLIENTS))
BOM = "\ufeff"

Edit = Callable[[str], str]


class Step(NamedTuple):
    """One file, and its text before and after. None is no file."""

    path: Path
    parts: list[str]
    before: str | None
    after: str | None
    # Why a skill is left as it is.
    kept: str = ""

    @property
    def action(self) -> str:
        if self.before == self.after:
            return "kept" if self.kept else "unchanged"
        return "created" if self.before is None else "removed" if self.after is None else "updated"

    def as_json(self) -> dict[str, object]:
        return {"path": str(self.path), "parts": self.parts, "action": self.action, "why": self.kept}


def install_agent(client: Client, project: Path | None, with_server: bool = True) -> list[Step]:
    """`project` is the top of a work tree, or None for the user's own settings."""
    steps, receipts = [], []
    for path, parts in _settings_files(client, project).items():
        before = _read(path)
        wanted = [part for part in parts if with_server or part == "hooks"]
        if not wanted:
            continue
        after = _edited(client, path, before, [_adding(client, path, part, bool(project)) for part in wanted])
        steps.append(Step(path, wanted, before, after))
        if _stripped(client, path, before, parts) == (before or ""):
            receipts.append((path, before, _stripped(client, path, after, parts)))
    steps.append(_skill_step(files_of(client, project).skill, read_text(SKILL_SOURCE)))
    for receipt in receipts:
        keep_receipt(*receipt)
    for step in steps:
        _apply(step, project)
    return steps


def uninstall_agent(client: Client, project: Path | None) -> list[Step]:
    steps = []
    for path, parts in _settings_files(client, project).items():
        before = _read(path)
        stripped = _stripped(client, path, before, parts)
        steps.append(Step(path, parts, before, before if stripped == (before or "") else as_it_was(path, stripped)))
    skill = _skill_step(files_of(client, project).skill, None)
    others = [other for other in installed_clients(project) if other != client]
    users = [other.title for other in others if files_of(other, project).skill.resolve() == skill.path.resolve()]
    if users and skill.action == "removed":
        skill = skill._replace(after=skill.before, kept=f"still used by {' and '.join(users)}")
    for step in (*steps, skill):
        _apply(step, project)
        drop_receipt(step.path)
    return [*steps, skill]


def installed_clients(project: Path | None) -> Iterator[Client]:
    """Those whose settings hold our hooks. A file that cannot be read holds none for its client either."""
    for client in CLIENTS.values():
        with suppress(OSError, ValueError, RecursionError, EvolveError):
            if client_json.has_hooks(read_text(files_of(client, project).hooks)):
                yield client


def files_naming_us(client: Client, project: Path | None) -> list[Path]:
    """Return the client's settings files that hold our hooks or server, then our skill if it goes with them."""
    found = []
    for path, parts in _settings_files(client, project).items():
        # A file that cannot be read holds nothing for its client either.
        with suppress(OSError, EvolveError):
            text = _read(path)
            if text and _stripped(client, path, text, parts) != text:
                found.append(path)
    skill = files_of(client, project).skill
    with suppress(OSError, EvolveError):
        if found and SKILL_MARK in read_text(skill):
            found.append(skill)
    return found


def _settings_files(client: Client, project: Path | None) -> dict[Path, list[str]]:
    files = files_of(client, project)
    if files.hooks == files.server:
        return {files.hooks: ["hooks", "server"]}
    return {files.hooks: ["hooks"], files.server: ["server"]}


def _adding(client: Client, path: Path, part: str, shared: bool) -> Edit:
    if part == "hooks":
        return partial(client_json.with_hooks, entries=hook_entries(client, shared), versioned=client.name == "cursor")
    add = client_toml.with_server if path.suffix == ".toml" else client_json.with_server
    return partial(add, entry=server_entry(shared))


def _stripped(client: Client, path: Path, text: str | None, parts: list[str]) -> str:
    without_server = client_toml.without_server if path.suffix == ".toml" else client_json.without_server
    removals = [client_json.without_hooks if part == "hooks" else without_server for part in parts]
    return _edited(client, path, text, removals)


def _edited(client: Client, path: Path, saved: str | None, edits: Sequence[Edit]) -> str:
    """The edits see plain text. The file keeps its BOM and its line ends."""
    saved = saved or ""
    line_end = "\r\n" if 0 < saved.count("\n") == saved.count("\r\n") else "\n"
    text = saved.removeprefix(BOM).replace(line_end, "\n")
    with _refusing(path):
        if path.suffix == ".json":
            client_json.settings_in(text, client.allows_comments)
        for edit in edits:
            text = edit(text)
    return (BOM if saved.startswith(BOM) else "") + text.replace("\n", line_end)


def _skill_step(path: Path, wanted: str | None) -> Step:
    before = _read(path)
    if before is not None and SKILL_MARK not in before:
        return Step(path, ["skill"], before, before, "it is your own")
    # Git may have checked the file out with other line ends.
    return Step(path, ["skill"], before, before if before and read_text(path) == wanted else wanted)


def _read(path: Path) -> str | None:
    if not path.exists():
        return None
    with _refusing(path):
        if path.stat().st_size > MAX_SETTINGS_BYTES:
            raise ValueError(f"it is over {MAX_SETTINGS_BYTES // 2**20} MiB")
        return path.read_bytes().decode()


@contextmanager
def _refusing(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, RecursionError, TOMLKitError) as error:
        reasons = {UnicodeDecodeError: "it is not UTF-8", RecursionError: "it is nested too deeply"}
        reason = reasons.get(type(error), str(error))
        raise EvolveError(f"cannot edit {path}: {reason}", "nothing was changed; correct it and try again") from None


def _apply(step: Step, project: Path | None) -> None:
    if step.after == step.before:
        return
    if step.after is not None:
        replace_file(step.path, step.after)
        return
    step.path.unlink()
    with suppress(OSError):
        for folder in takewhile(lambda folder: folder.name in OWN_FOLDERS and folder != project, step.path.parents):
            folder.rmdir()
