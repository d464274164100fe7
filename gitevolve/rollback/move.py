"""Taking HEAD, the files and the index from one state to another. Only the paths that the states name are touched."""

import os
from pathlib import Path

from gitevolve.core.errors import EvolveError
from gitevolve.git.refs import move_refs, operation_under_way
from gitevolve.git.repo import Repo
from gitevolve.rollback.permissions import list_parents, make_folders, set_permissions
from gitevolve.rollback.state import ASSUMED, INTENT, SKIPPED, State, is_file
from gitevolve.rollback.trees import (
    EXECUTABLE_MODE,
    REGULAR_MODE,
    SYMLINK_MODE,
    Entries,
    ScratchIndex,
    format_index_info,
    is_submodule,
    join_nul,
    scratch_index,
    write_tree,
)

NO_CONVERSION = "* -text -filter -ident -working-tree-encoding\n"
FULL_INDEX = ("-c", "index.sparse=false")


def check_at_rest(repo: Repo) -> None:
    """Refuse if there is no work tree, or if git is in the middle of something."""
    if repo.bare:
        raise EvolveError("this repository has no work tree", "run this in one")
    operation = operation_under_way(repo)
    if operation:
        raise EvolveError(f"a {operation} is under way", "finish or abort it first")


def check_way(repo: Repo, present: State, target: State) -> None:
    """Refuse a move that would stop half way or remove anything unsaved. Git itself overwrites ignored files."""
    lock = repo.git_dir / "index.lock"
    if lock.exists():
        raise EvolveError("another git process holds the index", f"wait for it or, if it has died, remove {lock}")
    if os.environ.get("PRE_COMMIT"):
        raise EvolveError("pre-commit is holding unstaged edits aside", "run this outside its hooks")

    to_write = _find_files_to_write(repo, present, target)
    leaving = {path for path in to_write if present.files[path]}
    for path, entry in to_write.items():
        if not entry or path in leaving:
            continue
        obstacle = _find_obstacle(repo, path, leaving)
        if obstacle:
            raise EvolveError(f"{obstacle} is in the way of {path}", "move it and try again")
    for path in to_write:
        folder = _find_nearest_folder(repo, path)
        if not os.access(folder, os.W_OK):
            raise EvolveError(f"cannot write in {folder}", "check its permissions")


def move(repo: Repo, present: State, target: State, why: str) -> None:
    """Bring HEAD, the files and the index to the target state. `why` goes in the reflog."""
    # HEAD goes first: if someone has just committed, this fails before any file has changed.
    if present.head != target.head:
        move_refs(repo, {"HEAD": (present.head, target.head)}, why)
    # Before the files, so that none lies in an open folder even briefly.
    make_folders(repo, target.folders)
    _write_files(repo, present, _find_files_to_write(repo, present, target))
    _write_verbatim(repo, _find_verbatim_to_write(present, target))
    # Git removes each folder that it empties.
    make_folders(repo, target.folders)
    set_permissions(repo, target.permissions | target.folders)
    _write_index(repo, target)


def _find_verbatim_to_write(present: State, target: State) -> dict[str, str]:
    """Return the blobs of the files whose own bytes are not on the disk already."""
    blobs = {}
    for path, blob in target.verbatim.items():
        is_same_entry = present.files[path] == target.files[path]
        is_same_bytes = present.verbatim.get(path) == blob
        if not (is_same_entry and is_same_bytes):
            blobs[path] = blob
    return blobs


def _find_files_to_write(repo: Repo, present: State, target: State) -> Entries:
    """Return the target's entries for the files that must be written or removed."""
    to_write = {}
    for path, entry in target.files.items():
        if entry == present.files[path]:
            continue
        # A submodule gets an empty folder only if it has none.
        if is_submodule(entry) and _is_folder(repo, path):
            continue
        to_write[path] = entry
    return to_write


def _is_folder(repo: Repo, path: str) -> bool:
    place = repo.root / path
    return place.is_dir() and not place.is_symlink()


def _find_nearest_folder(repo: Repo, path: str) -> Path:
    """Return the nearest folder above a path that exists."""
    for parent in list_parents(path):
        if (repo.root / parent).is_dir():
            return repo.root / parent
    return repo.root


def _find_obstacle(repo: Repo, path: str, leaving: set[str]) -> str | None:
    """Return what git would destroy or enter to create a file. The files in `leaving` are saved, and may go."""
    for parent in reversed(list_parents(path)):
        if not _is_folder(repo, parent):
            if os.path.lexists(repo.root / parent) and parent not in leaving:
                return parent
            return None
        if (repo.root / parent / ".git").exists():
            return f"the repository {parent}"
    if _is_folder(repo, path):
        return _find_unsaved_file(repo, path, leaving)
    if os.path.lexists(repo.root / path):
        return "a special file"
    return None


def _find_unsaved_file(repo: Repo, top: str, leaving: set[str]) -> str | None:
    """Return a file or a link below a folder that is not among those leaving."""
    for folder, inner_folders, files in os.walk(repo.root / top):
        links = [name for name in inner_folders if Path(folder, name).is_symlink()]
        for name in files + links:
            path = Path(folder, name).relative_to(repo.root).as_posix()
            if path not in leaving:
                return path
    return None


def _write_files(repo: Repo, present: State, to_write: Entries) -> None:
    """Check out between two small trees. Git stops before it writes if a file has changed since it was saved."""
    if not to_write:
        return
    saved = {path: present.files[path] for path in to_write}
    with scratch_index(repo, saved) as index:
        index.git("update-index", "-q", "--refresh")
        old_tree = index.write_tree()
        new_tree = write_tree(repo, None, to_write)
        place = {"GIT_DIR": str(repo.git_dir), "GIT_WORK_TREE": str(repo.root)}
        checkout = ScratchIndex(_start_in_users_folder(repo, to_write), index.folder)
        checkout.git("read-tree", "-m", "-u", "--no-recurse-submodules", old_tree, new_tree, env=place)
    # Git only warns of a file that it could not remove.
    for path, entry in to_write.items():
        if not entry and is_file(repo, path):
            raise EvolveError(f"cannot remove {path}")


def _start_in_users_folder(repo: Repo, to_write: Entries) -> Repo:
    """Return the repository with git set to start in the user's folder, which git then spares even if it empties it."""
    here = Path.cwd()
    for path in to_write:
        # A folder that becomes a file cannot be spared.
        if here.is_relative_to(repo.root / path):
            return repo
    return Repo(here, repo.git_dir, repo.common_dir, bare=False)


def _write_verbatim(repo: Repo, blobs: dict[str, str]) -> None:
    """Write files byte for byte, with no filter and no change of line ends."""
    if not blobs:
        return
    entries = {}
    for path, blob in blobs.items():
        mode = EXECUTABLE_MODE if os.access(repo.root / path, os.X_OK) else REGULAR_MODE
        entries[path] = f"{mode} {blob}"
    with scratch_index(repo, entries) as index:
        objects = index.git("rev-parse", "--path-format=absolute", "--git-path", "objects")
        object_format = index.git("rev-parse", "--show-object-format")
        # Only a git directory's own attributes outrank the project's, so this checkout borrows an empty one.
        git_dir = index.folder / "plain"
        place = {"GIT_DIR": str(git_dir), "GIT_WORK_TREE": str(repo.root)}
        index.git("init", "--template=", f"--object-format={object_format}", env=place)
        (git_dir / "info").mkdir(exist_ok=True)
        (git_dir / "info" / "attributes").write_text(NO_CONVERSION)
        index.git("checkout-index", "--all", "--force", env=place | {"GIT_OBJECT_DIRECTORY": objects})


def _write_index(repo: Repo, target: State) -> None:
    """Give the user's index the target's entries and their marks."""
    if not target.staged:
        return
    repo.run(*FULL_INDEX, "update-index", "-z", "--index-info", stdin=format_index_info(repo, target.staged))
    _add_intended(repo, target)
    repo.run("update-index", "-q", "--refresh", check=False)
    for mark in (SKIPPED, ASSUMED):
        marked = [path for path in target.marks if target.has(path, mark) and target.staged[path]]
        if marked:
            repo.run(*FULL_INDEX, "update-index", f"--{mark}", "-z", "--stdin", stdin=join_nul(marked))


def _add_intended(repo: Repo, target: State) -> None:
    """Make the index's intent-to-add entries."""
    paths = [path for path in target.marks if target.has(path, INTENT)]
    if not paths:
        return
    # Only `git add` makes such an entry, from a file that may since have gone or changed: so it gets stand-ins.
    with scratch_index(repo) as index:
        for path in paths:
            _make_stand_in(index.folder / path, target.marks[path])
        elsewhere = (f"--work-tree={index.folder}", "-c", "core.fsmonitor=false", "--literal-pathspecs")
        options = ("--intent-to-add", "--force", "--sparse", "--pathspec-from-file=-", "--pathspec-file-nul")
        repo.run(*elsewhere, "add", *options, stdin=join_nul(paths))


def _make_stand_in(place: Path, marks: list[str]) -> None:
    """Make an empty file or a link, of the mode that is among the marks."""
    place.parent.mkdir(parents=True, exist_ok=True)
    if SYMLINK_MODE in marks:
        place.symlink_to("nothing")
    elif EXECUTABLE_MODE in marks:
        place.touch(0o755)
    else:
        place.touch(0o644)
