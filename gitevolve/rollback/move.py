"""Taking HEAD, the files and the index from one state to another. Only the paths that the states name are touched."""

import os
from pathlib import Path

from gitevolve.core.errors import EvolveError
from gitevolve.git.refs import move_refs, operation_under_way
from gitevolve.git.repo import Repo
from gitevolve.rollback.permissions import make_folders, parents, set_permissions
from gitevolve.rollback.state import ASSUMED, INTENT, SKIPPED, State, is_file
from gitevolve.rollback.trees import Entries, Scratch, index_info, is_submodule, joined, scratch, tree_with

NO_CONVERSION = "* -text -filter -ident -working-tree-encoding\n"
FULL_INDEX = ("-c", "index.sparse=false")


def check_at_rest(repo: Repo) -> None:
    if repo.bare:
        raise EvolveError("this repository has no work tree", "run this in one")
    if operation := operation_under_way(repo):
        raise EvolveError(f"a {operation} is under way", "finish or abort it first")


def check_way(repo: Repo, present: State, target: State) -> None:
    """Refuse a move that would stop half way or remove anything unsaved. Git itself overwrites ignored files."""
    if (lock := repo.git_dir / "index.lock").exists():
        raise EvolveError("another git process holds the index", f"wait for it or, if it has died, remove {lock}")
    if os.environ.get("PRE_COMMIT"):
        raise EvolveError("pre-commit is holding unstaged edits aside", "run this outside its hooks")
    changes = _file_changes(repo, present, target)
    leaving = {path for path in changes if present.files[path]}
    for path in (path for path, entry in changes.items() if entry and not present.files[path]):
        if obstacle := _obstacle(repo, path, leaving):
            raise EvolveError(f"{obstacle} is in the way of {path}", "move it and try again")
    for path in changes:
        folder = next((repo.root / up for up in parents(path) if (repo.root / up).is_dir()), repo.root)
        if not os.access(folder, os.W_OK):
            raise EvolveError(f"cannot write in {folder}", "check its permissions")


def move(repo: Repo, present: State, target: State, why: str) -> None:
    # HEAD goes first: if someone has just committed, this fails before any file has changed.
    if present.head != target.head:
        move_refs(repo, {"HEAD": (present.head, target.head)}, why)
    # Before the files, so that none lies in an open folder even briefly.
    make_folders(repo, target.folders)
    _write_files(repo, present, _file_changes(repo, present, target))
    _write_verbatim(repo, {path: blob for path, blob in target.verbatim.items() if _is_new(path, present, target)})
    # Git removes each folder that it empties.
    make_folders(repo, target.folders)
    set_permissions(repo, target.permissions | target.folders)
    _write_index(repo, target)


def _is_new(path: str, present: State, target: State) -> bool:
    return present.files[path] != target.files[path] or present.verbatim.get(path) != target.verbatim[path]


def _file_changes(repo: Repo, present: State, target: State) -> Entries:
    """A submodule gets an empty folder if it has none."""
    changes = {path: entry for path, entry in target.files.items() if entry != present.files[path]}
    return {path: entry for path, entry in changes.items() if not (is_submodule(entry) and _is_folder(repo, path))}


def _is_folder(repo: Repo, path: str) -> bool:
    return (repo.root / path).is_dir() and not (repo.root / path).is_symlink()


def _obstacle(repo: Repo, path: str, leaving: set[str]) -> str | None:
    for up in reversed(parents(path)):
        if not _is_folder(repo, up):
            return up if os.path.lexists(repo.root / up) and up not in leaving else None
        if (repo.root / up / ".git").exists():
            return f"the repository {up}"
    if not _is_folder(repo, path):
        return "a special file" if os.path.lexists(repo.root / path) else None
    for folder, folders, files in os.walk(repo.root / path):
        for name in [*files, *(name for name in folders if Path(folder, name).is_symlink())]:
            if (inner := Path(folder, name).relative_to(repo.root).as_posix()) not in leaving:
                return inner
    return None


def _write_files(repo: Repo, present: State, changes: Entries) -> None:
    """A checkout between two small trees, which stops before it writes if a file has changed since it was saved."""
    if not changes:
        return
    with scratch(repo, {path: present.files[path] for path in changes}) as own:
        own.git("update-index", "-q", "--refresh")
        trees = (own.tree(), tree_with(repo, None, changes))
        place = {"GIT_DIR": str(repo.git_dir), "GIT_WORK_TREE": str(repo.root)}
        checkout = Scratch(_from_users_folder(repo, changes), own.folder)
        checkout.git("read-tree", "-m", "-u", "--no-recurse-submodules", *trees, env=place)
    # Git only warns of a file that it could not remove.
    if stuck := next((path for path, entry in changes.items() if not entry and is_file(repo, path)), None):
        raise EvolveError(f"cannot remove {stuck}")


def _from_users_folder(repo: Repo, changes: Entries) -> Repo:
    """Git spares the folder that it starts in, even when it empties it. One that becomes a file cannot be spared."""
    here = Path.cwd()
    is_replaced = any(here.is_relative_to(repo.root / path) for path in changes)
    return repo if is_replaced else Repo(here, repo.git_dir, repo.common_dir, bare=False)


def _write_verbatim(repo: Repo, blobs: dict[str, str]) -> None:
    """Only a git directory's own attributes outrank the project's, so this checkout borrows an empty one."""
    if not blobs:
        return
    modes = {path: "100755" if os.access(repo.root / path, os.X_OK) else "100644" for path in blobs}
    with scratch(repo, {path: f"{modes[path]} {blob}" for path, blob in blobs.items()}) as own:
        plain, objects = own.folder / "plain", own.git("rev-parse", "--path-format=absolute", "--git-path", "objects")
        place = {"GIT_DIR": str(plain), "GIT_WORK_TREE": str(repo.root)}
        own.git("init", "--template=", f"--object-format={own.git('rev-parse', '--show-object-format')}", env=place)
        (plain / "info").mkdir(exist_ok=True)
        (plain / "info" / "attributes").write_text(NO_CONVERSION)
        own.git("checkout-index", "--all", "--force", env=place | {"GIT_OBJECT_DIRECTORY": objects})


def _write_index(repo: Repo, target: State) -> None:
    if not target.staged:
        return
    repo.run(*FULL_INDEX, "update-index", "-z", "--index-info", stdin=index_info(repo, target.staged))
    _intend(repo, {path: held for path, held in target.marks.items() if INTENT in held})
    repo.run("update-index", "-q", "--refresh", check=False)
    for mark in (SKIPPED, ASSUMED):
        if marked := [path for path in target.marks if target.has(path, mark) and target.staged[path]]:
            repo.run(*FULL_INDEX, "update-index", f"--{mark}", "-z", "--stdin", stdin=joined(marked))


def _intend(repo: Repo, marks: dict[str, list[str]]) -> None:
    """Only `git add` makes such an entry, from a file that may since have gone or changed: so it gets stand-ins."""
    if not marks:
        return
    with scratch(repo) as own:
        for path, held in marks.items():
            (stand_in := own.folder / path).parent.mkdir(parents=True, exist_ok=True)
            stand_in.symlink_to("nothing") if "120000" in held else stand_in.touch(0o755 if "100755" in held else 0o644)
        options = ("--intent-to-add", "--force", "--sparse", "--pathspec-from-file=-", "--pathspec-file-nul")
        elsewhere = (f"--work-tree={own.folder}", "-c", "core.fsmonitor=false", "--literal-pathspecs")
        repo.run(*elsewhere, "add", *options, stdin=joined(marks))
