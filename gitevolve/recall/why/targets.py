"""From what a user typed, such as `app.py:10-20` or `read_header`, to the lines of one file."""

import re
from collections.abc import Callable
from typing import NamedTuple

from gitevolve.core.errors import EvolveError
from gitevolve.core.text import counted
from gitevolve.git.change import MIB
from gitevolve.git.objects import read_blobs
from gitevolve.git.repo import Repo

# Also as other tools write them: `:10,20`, `:10:5` with a column, and a web page's `#L10-L20`.
WITH_LINES = r"(?s)(.+?)(?::|#L)([0-9]{1,9})(?:[-,]L?([0-9]{1,9})|:[0-9]+)?:?"
NAME = r"[\w$~!?]+(?:(?:\.|::|#)[\w$~!?]+)*(?:\(\))?"
MAX_FILE_BYTES = 4 * MIB
# As git does, take a file with a NUL in this many first bytes for binary.
BINARY_PROBE_BYTES = 8000
MAX_SEARCHED_FILES = 200
MAX_CHOICES = 5

# Turns a typed path into one from the top of the work tree.
PathResolver = Callable[[str], str]


class Target(NamedTuple):
    """The lines that are asked about."""

    path: str
    first: int
    last: int
    # All the lines of the file.
    text: list[str]
    # False for a file that only HEAD has, as in a bare or sparse clone.
    is_on_disk: bool
    # The definition's, if the lines were asked for by one.
    name: str = ""

    @property
    def label(self) -> str:
        if not self.text:
            return self.path
        if self.first == self.last:
            return f"{self.path}:{self.first}"
        return f"{self.path}:{self.first}-{self.last}"


def names_lines(repo: Repo, typed: str, resolve: PathResolver) -> bool:
    """Return whether a typed path goes on to lines or a name, and is not just a file with a colon in its own."""
    path, colon, name = typed.rpartition(":")
    has_name = bool(path and colon and re.fullmatch(NAME, name))
    if not has_name and not re.fullmatch(WITH_LINES, typed):
        return False
    return not (repo.root / resolve(typed)).exists()


def find_target(repo: Repo, typed: str, resolve: PathResolver) -> Target:
    """Return the lines that PATH, PATH:LINE, PATH:LINE-LINE, PATH:NAME or NAME stands for."""
    if not names_lines(repo, typed, resolve):
        file = _read_file(repo, resolve(typed))
        if file:
            return file
        if not re.fullmatch(NAME, typed):
            raise _no_such_file(typed)
        return _search_definition(repo, typed)

    with_lines = re.fullmatch(WITH_LINES, typed)
    if with_lines:
        path, first, last = with_lines.groups()
        return _select_lines(_require_file(repo, path, resolve), int(first), int(last or first))

    # The first single colon, since a name may hold `::` and a Windows path starts with a drive.
    parts = re.fullmatch(rf"(.+?)::?({NAME})", typed)
    path, name = parts.groups() if parts else (typed, "")
    file = _read_file(repo, resolve(path))
    if file:
        return _pick_one(_find_definitions(file, name), name, f"{file.path} defines no {name}")
    if "::" in typed and re.fullmatch(NAME, typed):
        return _search_definition(repo, typed)
    raise _no_such_file(path)


def _require_file(repo: Repo, typed: str, resolve: PathResolver) -> Target:
    file = _read_file(repo, resolve(typed))
    if not file:
        raise _no_such_file(typed)
    return file


def _no_such_file(typed: str) -> EvolveError:
    return EvolveError(f"there is no file {typed} in the work tree or in HEAD")


def _read_file(repo: Repo, path: str) -> Target | None:
    """Return the whole of a file as it is on disk or, failing that, in HEAD. None if there is no such file."""
    file = repo.root / path
    if file.is_dir() and not repo.bare:
        raise EvolveError(f"{path} is a folder", "name a file, or try `git evolve recall --path FOLDER`")
    is_on_disk = file.is_file() and not repo.bare
    content: bytes | None
    if is_on_disk:
        # Git knows a link's history, and the user means that of the lines which it shows.
        real_file = file.resolve()
        if not real_file.is_relative_to(repo.root):
            raise EvolveError(f"{path} leads out of the repository")
        path = real_file.relative_to(repo.root).as_posix()
        with real_file.open("rb") as stream:
            content = stream.read(MAX_FILE_BYTES + 1)
    else:
        (content,) = read_blobs(repo, [f"HEAD:{path}"])
    if content is None:
        return None
    if len(content) > MAX_FILE_BYTES:
        raise EvolveError(f"{path} is over {MAX_FILE_BYTES // MIB} MiB", "try `git log -L` for a file of this size")
    if b"\0" in content[:BINARY_PROBE_BYTES]:
        raise EvolveError(f"{path} is binary, so it has no lines", "try `git evolve recall --path FILE`")
    text = split_lines(content)
    return Target(path, 1, len(text), text, is_on_disk)


def split_lines(content: bytes) -> list[str]:
    """Return a file's lines as git numbers them: only LF ends one."""
    text = content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
    return text.removesuffix("\n").split("\n") if text else []


def _select_lines(file: Target, first: int, last: int) -> Target:
    first, last = sorted((first, last))
    if first < 1:
        raise EvolveError("lines are numbered from 1")
    if first > file.last:
        raise EvolveError(f"{file.path} has only {counted(file.last, 'line')}")
    return file._replace(first=first, last=min(last, file.last))


def _split_name(name: str) -> list[str]:
    return re.split(r"\.|::|#", name.removesuffix("()"))


def _find_definitions(file: Target, name: str) -> list[Target]:
    """Return the definitions whose names end in this one. Those that follow each other, as overloads do, are joined."""
    from gitevolve.syntax.definitions import list_definitions

    wanted = _split_name(name)
    found: list[Target] = []
    for definition in list_definitions(file.text, file.path):
        if _split_name(definition.name)[-len(wanted) :] != wanted:
            continue
        if found and found[-1].name == definition.name:
            found[-1] = found[-1]._replace(last=max(found[-1].last, definition.last_line))
        else:
            found.append(file._replace(first=definition.first_line, last=definition.last_line, name=definition.name))
    exact = [target for target in found if _split_name(target.name) == wanted]
    return exact or found


def _search_definition(repo: Repo, name: str) -> Target:
    """Return the one definition of a name in the repository. One in the product goes before those in tests."""
    from gitevolve.syntax.paths import path_class

    where = "HEAD" if repo.bare else "--untracked"
    word = _split_name(name)[-1]
    listing = repo.query("grep", "--no-color", "-l", "-z", "-I", "-w", "-F", "-e", word, where, "--") or ""
    product = []
    others = []
    for listed in listing.split("\0")[:-1]:
        path = listed.removeprefix("HEAD:") if repo.bare else listed
        kind = path_class(path, repo.config)
        if kind == "code":
            product.append(path)
        elif kind not in ("docs", "lock", "generated"):
            others.append(path)
    if len(product) > MAX_SEARCHED_FILES:
        raise EvolveError(f"{word} is in over {MAX_SEARCHED_FILES} files", f"name the file too, as PATH:{name}")

    found = _search_files(repo, product, name) or _search_files(repo, others[:MAX_SEARCHED_FILES], name)
    return _pick_one(found, name, f"{name} is no file, and no function or class that is defined here")


def _search_files(repo: Repo, paths: list[str], name: str) -> list[Target]:
    found = []
    for path in paths:
        try:
            file = _read_file(repo, path)
        except EvolveError:
            # Too large to be followed anyway.
            continue
        if file:
            found += _find_definitions(file, name)
    return found


def _pick_one(found: list[Target], name: str, complaint: str) -> Target:
    if not found:
        raise EvolveError(complaint, "give a path and lines, as PATH:LINE-LINE")
    if len(found) == 1:
        return found[0]
    choices = ", ".join(f"{target.path}:{target.name}" for target in found[:MAX_CHOICES])
    more = " and others" if len(found) > MAX_CHOICES else ""
    raise EvolveError(f"{name} is defined in {len(found)} places", f"choose one of {choices}{more}")
