"""Reading a patch that comes from outside git, and that need not apply."""

import codecs
from pathlib import PurePosixPath
from typing import NamedTuple

from unidiff.errors import UnidiffParseError
from unidiff.patch import PatchedFile, PatchSet

from gitevolve.core.errors import EvolveError
from gitevolve.core.text import one_line
from gitevolve.git.change import MIB, Change, Edit, FileChange
from gitevolve.git.commits import head_commit
from gitevolve.git.listing import printable_path
from gitevolve.git.patch import parse_edits
from gitevolve.git.patch_series import split_patches
from gitevolve.git.repo import Repo
from gitevolve.git.series import combine_files

MAX_PATCH_FILE_BYTES = 16 * MIB
NO_FILE = "/dev/null"
# The lines by which git says that a file with no hunks has changed all the same.
HEADERS_OF_CHANGE = ("rename to ", "copy to ", "new mode ", "new file mode ", "deleted file mode ")
FORMS = "give the output of `git diff`, `git format-patch` or `diff -u`, in UTF-8 and without colour"


class PatchSeries(NamedTuple):
    change: Change
    # Those of its patches, in order.
    messages: list[str]
    # Files that it changes, and that HEAD does not have.
    strangers: list[str]


def parse_patch_file(repo: Repo, content: bytes, name: str) -> PatchSeries:
    """Return the net change of all the patches in a file. `name` is what an error calls it."""
    if len(content) > MAX_PATCH_FILE_BYTES:
        cure = "apply it on a branch, and use `check --base`"
        raise EvolveError(f"{name} is larger than {MAX_PATCH_FILE_BYTES // MIB} MiB", cure)
    if not content.strip():
        raise EvolveError(f"{name} is empty", "there is nothing to check")

    patches = split_patches(content)
    tracked = _list_tracked(repo)
    known = set(tracked)
    files = []
    for patch in patches:
        for patched in _parse_diff(patch.diff, name):
            file = _read_file(patched, known)
            known.add(file.path)
            files.append(file)
    if not files:
        raise EvolveError(f"{name} holds no unified diff", FORMS)

    net = combine_files(files)
    strangers = [file.old_path for file in net if file.status != "A" and file.old_path not in tracked]
    return PatchSeries(Change(net), [patch.message for patch in patches], strangers)


def _list_tracked(repo: Repo) -> set[str]:
    if not head_commit(repo):
        return set()
    listing = repo.text("ls-tree", "-r", "-z", "--name-only", "HEAD")
    return {printable_path(path) for path in listing.split("\0") if path}


def _parse_diff(diff: str, name: str) -> list[PatchedFile]:
    try:
        files = PatchSet(diff)
    except (UnidiffParseError, ValueError) as error:
        raise EvolveError(f"{name} is damaged or cut short ({one_line(str(error), 100)})", FORMS) from None
    for file in files:
        # Such as a merge's combined diff, whose hunks unidiff passes over.
        if not (file or file.is_binary_file or _has_header(file, HEADERS_OF_CHANGE)):
            raise EvolveError(f"{name} has no hunk that can be read for {one_line(file.path)}", FORMS)
    return list(files)


def _has_header(file: PatchedFile, starts: str | tuple[str, ...]) -> bool:
    return any(line.startswith(starts) for line in file.patch_info or ())


def _read_file(file: PatchedFile, known: set[str]) -> FileChange:
    old_name = _unquote(file.source_file)
    new_name = _unquote(file.target_file)
    edits = _read_edits(file)
    old_path, path = _remove_prefixes(file, old_name, new_name)

    if _has_header(file, "copy to "):
        # The original keeps the lines that its copy loses.
        status = "A"
        edits = [edit._replace(removed=[]) for edit in edits]
    elif _has_header(file, "rename to "):
        return FileChange(path, old_path, "R", edits, binary=file.is_binary_file)
    elif file.is_added_file:
        status = "A"
    else:
        # Without context, the removal of a file's first lines looks like that of the file.
        is_deleted = new_name == NO_FILE or (file.is_removed_file and not _has_header(file, "diff --git "))
        status = "D" if is_deleted else "M"
        path = _locate([path, old_path], known)
    return FileChange(path, path, status, edits, binary=file.is_binary_file)


def _read_edits(file: PatchedFile) -> list[Edit]:
    """Cut the hunks into edits just as git's own output is cut."""
    lines = []
    for hunk in file:
        lines.append(f"\n@@ -{hunk.source_start} +{hunk.target_start} @@ {hunk.section_header}")
        for line in hunk:
            if line.is_added or line.is_removed or line.is_context:
                lines.append("\n" + line.line_type + line.value.removesuffix("\n"))
    return parse_edits("".join(lines).encode())


def _unquote(name: str) -> str:
    """Return a file's name without the quotes and C escapes that git and diff give to an unusual one."""
    if not (name.startswith('"') and name.endswith('"')):
        return name.rstrip()
    try:
        raw = codecs.decode(name[1:-1].encode(), "unicode_escape").encode("latin-1")
    except UnicodeError:
        return name
    return raw.decode(errors="backslashreplace")


def _remove_prefixes(file: PatchedFile, old_name: str, new_name: str) -> tuple[str, str]:
    """Return both names without the folders that only tell the two sides apart, such as a/ and b/."""
    if NO_FILE in (old_name, new_name):
        path = _unquote(file.path)
        return path, path
    old_top, _, old_rest = old_name.partition("/")
    new_top, _, new_rest = new_name.partition("/")
    is_git_prefix = len(old_top) == len(new_top) == 1
    if old_rest and new_rest and old_top != new_top and (is_git_prefix or old_rest == new_rest):
        return old_rest, new_rest
    return old_name, new_name


def _locate(names: list[str], known: set[str]) -> str:
    """Return the repository's file that one of the names stands for, or else the first name.

    A plain diff names files from wherever it was run: above the top of the repository, or below it.
    """
    candidates = []
    for name in names:
        parts = PurePosixPath(name.replace("\\", "/")).parts
        candidates += [name, *("/".join(parts[start:]) for start in range(len(parts)))]
    # The longest match first, so that src/app.py is not taken for app.py.
    for candidate in sorted(candidates, key=len, reverse=True):
        if candidate in known:
            return candidate
    for name in names:
        ending = "/" + name.removeprefix("./")
        matches = [path for path in known if path.endswith(ending)]
        if len(matches) == 1:
            return matches[0]
    return names[0]
