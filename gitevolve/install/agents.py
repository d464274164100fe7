"""Adding gitevolve to a coding agent's settings, and removing it. No file is written until all have been read."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tomlkit.exceptions import TOMLKitError

from gitevolve.core.errors import EvolveError
from gitevolve.core.files import read_text, replace_file
from gitevolve.install import client_json, client_toml
from gitevolve.install.clients import (
    CLIENTS,
    NAME,
    BadSettings,
    Client,
    locate_files,
    make_hook_entries,
    make_server_entry,
)
from gitevolve.install.receipts import drop_receipt, keep_receipt, restore_original

SKILL_SOURCE = Path(__file__).with_name("agent_skill.md")
# Whoever deletes the line with these words has made the skill their own.
SKILL_MARK = "Written by `git evolve agent install`"
MAX_SETTINGS_BYTES = 32 * 1024 * 1024
# Those that an install may have made. They go once they are empty.
OWN_FOLDERS = (NAME, "skills", ".agents", *(f".{name}" for name in CLIENTS))
BOM = "\ufeff"

Rewrite = Callable[[str], str]


class Part(StrEnum):
    """What we put in a client's files."""

    HOOKS = "hooks"
    SERVER = "server"
    SKILL = "skill"


class Action(StrEnum):
    CREATED = "created"
    UPDATED = "updated"
    REMOVED = "removed"
    UNCHANGED = "unchanged"
    # Left as it is, for a reason that the user is told.
    KEPT = "kept"


class Step(NamedTuple):
    """One file, and its text before and after. None is no file."""

    path: Path
    parts: list[Part]
    before: str | None
    after: str | None
    # Why a skill is left as it is.
    kept: str = ""

    @property
    def action(self) -> Action:
        if self.before == self.after:
            return Action.KEPT if self.kept else Action.UNCHANGED
        if self.before is None:
            return Action.CREATED
        if self.after is None:
            return Action.REMOVED
        return Action.UPDATED

    def as_json(self) -> dict[str, object]:
        return {"path": str(self.path), "parts": self.parts, "action": self.action, "why": self.kept}


class Receipt(NamedTuple):
    path: Path
    original: str | None
    # What removing our entries again would leave.
    stripped: str


def install_agent(client: Client, project: Path | None, with_server: bool = True) -> list[Step]:
    """Add our parts to a client's files. `project` is the top of a work tree, or None for the user's own settings."""
    steps = []
    receipts = []
    for path, parts in _list_settings_files(client, project).items():
        before = _read_file(path)
        wanted = [part for part in parts if with_server or part == Part.HOOKS]
        if not wanted:
            continue
        after = _add_parts(client, path, before, wanted, shared=bool(project))
        steps.append(Step(path, wanted, before, after))
        # On a later install, the receipt of the first is the one that tells how the file was.
        if not _holds_parts(client, path, before, parts):
            receipts.append(Receipt(path, before, _strip_parts(client, path, after, parts)))
    skill_file = locate_files(client, project).skill
    steps.append(_plan_skill(skill_file, read_text(SKILL_SOURCE)))

    for receipt in receipts:
        keep_receipt(receipt.path, receipt.original, receipt.stripped)
    for step in steps:
        _apply_step(step, project)
    return steps


def uninstall_agent(client: Client, project: Path | None) -> list[Step]:
    """Take our parts out of a client's files, and leave those as they were before."""
    steps = []
    for path, parts in _list_settings_files(client, project).items():
        before = _read_file(path)
        after = before
        if _holds_parts(client, path, before, parts):
            after = restore_original(path, _strip_parts(client, path, before, parts))
        steps.append(Step(path, parts, before, after))
    steps.append(_plan_skill_removal(client, project))

    for step in steps:
        _apply_step(step, project)
        drop_receipt(step.path)
    return steps


def find_our_files(client: Client, project: Path | None) -> list[Path]:
    """Return the client's settings files that hold our hooks or server, then our skill if it goes with them."""
    found = []
    for path, parts in _list_settings_files(client, project).items():
        # A file that cannot be read holds nothing for its client either.
        with suppress(OSError, EvolveError):
            if _holds_parts(client, path, _read_file(path), parts):
                found.append(path)
    skill_file = locate_files(client, project).skill
    with suppress(OSError, EvolveError):
        if found and SKILL_MARK in read_text(skill_file):
            found.append(skill_file)
    return found


def _list_settings_files(client: Client, project: Path | None) -> dict[Path, list[Part]]:
    """Return a client's settings files, each with the parts that belong in it."""
    files = locate_files(client, project)
    if files.hooks == files.server:
        return {files.hooks: [Part.HOOKS, Part.SERVER]}
    return {files.hooks: [Part.HOOKS], files.server: [Part.SERVER]}


def _holds_parts(client: Client, path: Path, text: str | None, parts: list[Part]) -> bool:
    """Return whether a file's text has any of these parts."""
    return _strip_parts(client, path, text, parts) != (text or "")


def _add_parts(client: Client, path: Path, text: str | None, parts: list[Part], shared: bool) -> str:
    rewrites: list[Rewrite] = []
    if Part.HOOKS in parts:
        entries = make_hook_entries(client, shared)
        rewrites.append(partial(client_json.with_hooks, entries=entries, versioned=client.name == "cursor"))
    if Part.SERVER in parts:
        with_server = client_toml.with_server if path.suffix == ".toml" else client_json.with_server
        rewrites.append(partial(with_server, entry=make_server_entry(shared)))
    return _rewrite_text(client, path, text, rewrites)


def _strip_parts(client: Client, path: Path, text: str | None, parts: list[Part]) -> str:
    rewrites: list[Rewrite] = []
    if Part.HOOKS in parts:
        rewrites.append(client_json.without_hooks)
    if Part.SERVER in parts:
        without_server = client_toml.without_server if path.suffix == ".toml" else client_json.without_server
        rewrites.append(without_server)
    return _rewrite_text(client, path, text, rewrites)


def _rewrite_text(client: Client, path: Path, saved: str | None, rewrites: Sequence[Rewrite]) -> str:
    """Return a file's text after these rewrites. They see plain text, and the file keeps its BOM and line ends."""
    saved = saved or ""
    bom = BOM if saved.startswith(BOM) else ""
    line_end = _find_line_end(saved)
    text = saved.removeprefix(bom).replace(line_end, "\n")
    with _refusing_bad_file(path):
        if path.suffix == ".json":
            # The rewrites let comments pass, which this client may not.
            client_json.parse_settings(text, client.allows_comments)
        for rewrite in rewrites:
            text = rewrite(text)
    return bom + text.replace("\n", line_end)


def _find_line_end(text: str) -> str:
    """Return CRLF if every line ends so. A file that mixes the two is edited as it stands."""
    if "\n" in text and text.count("\n") == text.count("\r\n"):
        return "\r\n"
    return "\n"


def _plan_skill(path: Path, wanted: str | None) -> Step:
    """Return the step that gives the skill this text, or removes it, unless the user has made it their own."""
    before = _read_file(path)
    if before is not None and SKILL_MARK not in before:
        return Step(path, [Part.SKILL], before, after=before, kept="it is your own")
    # Git may have checked the file out with other line ends.
    if before and read_text(path) == wanted:
        return Step(path, [Part.SKILL], before, after=before)
    return Step(path, [Part.SKILL], before, after=wanted)


def _plan_skill_removal(client: Client, project: Path | None) -> Step:
    """Return the step that removes the skill, unless another client that has our hooks reads the same file."""
    step = _plan_skill(locate_files(client, project).skill, None)
    if step.action != Action.REMOVED:
        return step
    users = []
    for other in CLIENTS.values():
        if other == client:
            continue
        files = locate_files(other, project)
        if _has_our_hooks(files.hooks) and files.skill.resolve() == step.path.resolve():
            users.append(other.title)
    if not users:
        return step
    return step._replace(after=step.before, kept=f"still used by {' and '.join(users)}")


def _has_our_hooks(path: Path) -> bool:
    try:
        return client_json.has_hooks(read_text(path))
    except (OSError, ValueError, RecursionError, BadSettings, EvolveError):
        # A file that cannot be read holds none for its client either.
        return False


def _read_file(path: Path) -> str | None:
    """Return a file's text exactly as it is saved; None if there is no file."""
    if not path.exists():
        return None
    with _refusing_bad_file(path):
        if path.stat().st_size > MAX_SETTINGS_BYTES:
            raise BadSettings(f"it is over {MAX_SETTINGS_BYTES // 2**20} MiB")
        return path.read_bytes().decode()


@contextmanager
def _refusing_bad_file(path: Path) -> Iterator[None]:
    """Turn what we or a parser find wrong with a file into one line that names it."""
    try:
        yield
    except UnicodeDecodeError:
        reason = "it is not UTF-8"
    except RecursionError:
        reason = "it is nested too deeply"
    # The JSON parser raises ValueError.
    except (BadSettings, TOMLKitError, ValueError) as error:
        reason = str(error)
    else:
        return
    raise EvolveError(f"cannot edit {path}: {reason}", "nothing was changed; correct it and try again") from None


def _apply_step(step: Step, project: Path | None) -> None:
    if step.after == step.before:
        return
    if step.after is None:
        step.path.unlink()
        _remove_empty_folders(step.path, project)
    else:
        replace_file(step.path, step.after)


def _remove_empty_folders(file: Path, project: Path | None) -> None:
    """Remove the folders above a deleted file that an install may have made, as far as they are empty."""
    for folder in file.parents:
        if folder.name not in OWN_FOLDERS or folder == project:
            return
        try:
            folder.rmdir()
        except OSError:
            return
