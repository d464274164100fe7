"""The library as a git repository. Every change goes through `Library.apply`, which asks before touching G0 or G1."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import pygit2
from pygit2.enums import CheckoutStrategy, FileMode, FileStatus, MergeFlag, RepositoryOpenFlag, RepositoryState

from gitevolve.core.disk import retry_while_open
from gitevolve.core.errors import EvolveError
from gitevolve.core.files import read_text, replace_file, user_data_dir
from gitevolve.core.lock import locked
from gitevolve.core.text import one_line
from gitevolve.git.repo import OWN_IDENTITY
from gitevolve.library.builtin import BUILT_IN
from gitevolve.library.folder import has_history, is_rule_file, library_dir
from gitevolve.library.loading import read_library
from gitevolve.library.markdown import format_rule, parse_rule
from gitevolve.library.rules import PROTECTED_LEVELS, RULE_NAMES, Contents, Rule, keep_in_force
from gitevolve.library.weaver import WOVEN_FILES, find_problems, write_woven

FIRST_MESSAGE = "Start the library"
LOCK_WAIT_SECONDS = 60
MAX_FILES_NAMED = 3

# Told what would happen to each G0 and G1 rule. It raises to refuse.
Confirm = Callable[[list[str]], None]


def refuse(changes: list[str]) -> None:
    raise EvolveError(
        f"this would {', '.join(changes)}", "safety rules and standards change only on confirmation: add --yes"
    )


class Library:
    def __init__(self, git: pygit2.Repository) -> None:
        self.git = git

    @property
    def head(self) -> pygit2.Commit:
        return self.git.head.peel(pygit2.Commit)

    def save(self, texts: Mapping[str, str], message: str, confirm: Confirm = refuse) -> None:
        """Write files by name, as one change."""
        tree = self.tree_of(texts, self.head.tree)
        if tree.id != self.head.tree_id:
            self.apply(self.commit(tree, message, [self.head.id]), confirm)

    def apply(self, commit: pygit2.Commit, confirm: Confirm) -> None:
        """Make a commit the library's present state. If we die halfway, the files are later kept as hand edits."""
        changes = self.protected_changes(commit.tree)
        if changes:
            confirm(changes)
        for name in changed_files(self.head.tree, commit.tree):
            _wait_until_closed(library_dir() / name)
        carefully = CheckoutStrategy.SAFE | CheckoutStrategy.DONT_OVERWRITE_IGNORED
        self.git.checkout_tree(commit, strategy=carefully)  # type: ignore[no-untyped-call]
        self.git.head.set_target(commit.id)
        contents = read_library()
        if not find_problems(contents):
            write_woven(contents.rules)

    def protected_changes(self, tree: pygit2.Tree) -> list[str]:
        """Return, in words, what a tree would do to G0 and G1 rules.

        It is judged by the rules in force before and after, so superseding, demoting or breaking one counts too.
        """
        before = read_library().rules
        files = changed_files(self.head.tree, tree)
        after = [rule for rule in before if rule.file not in files]
        for name in files:
            rule = read_rule_in(tree, name)
            if rule:
                after.append(rule)
        return _describe_changes(_group_protected(before), _group_protected(after))

    def commit(self, tree: pygit2.Tree, message: str, parents: list[pygit2.Oid]) -> pygit2.Commit:
        """Make a commit that is on no branch until it is applied."""
        author = pygit2.Signature(OWN_IDENTITY["GIT_AUTHOR_NAME"], OWN_IDENTITY["GIT_AUTHOR_EMAIL"])
        commit_id = self.git.create_commit(None, author, author, f"{message}\n", tree.id, parents)
        return self.git[commit_id].peel(pygit2.Commit)

    def tree_of(self, texts: Mapping[str, str], base: pygit2.Tree | None = None) -> pygit2.Tree:
        index = pygit2.Index()
        if base is not None:
            index.read_tree(base)
        for name, text in texts.items():
            index.add(pygit2.IndexEntry(name, self.git.create_blob(text.encode()), FileMode.BLOB))
        return self.tree_from(index)

    def merge(self, past: pygit2.Tree, theirs: pygit2.Tree) -> pygit2.Index:
        """Merge with no guessing at renames: short rules look so alike that an edit would land in the wrong one."""
        return self.git.merge_trees(past, self.head.tree, theirs, flags=MergeFlag(0))

    def tree_from(self, index: pygit2.Index) -> pygit2.Tree:
        return self.git[index.write_tree(self.git)].peel(pygit2.Tree)


@contextmanager
def open_library() -> Iterator[Library]:
    """Lock the library, start it if there is none, and commit any edits made by hand."""
    with locked(user_data_dir() / "library.lock", LOCK_WAIT_SECONDS):
        try:
            library = Library(_open_repository())
            if library.git.head_is_unborn:
                _start(library)
            _commit_hand_edits(library)
            yield library
        except pygit2.GitError as error:
            raise EvolveError(
                f"cannot use the library's history: {error}", f"see `git status` in {library_dir()}"
            ) from None


def weave_library() -> Contents:
    """Check the rules and write the woven files. With any problem nothing is written, not even to the history."""
    contents = read_library(cached=False)
    problems = find_problems(contents)
    if not problems:
        with open_library():
            write_woven(contents.rules)
    return Contents(contents.rules, problems)


def changed_files(old: pygit2.Tree, new: pygit2.Tree) -> list[str]:
    return [delta.new_file.path for delta in old.diff_to_tree(new).deltas]


def read_rule_in(tree: pygit2.Tree, name: str) -> Rule | None:
    """Return the rule in a tree's file, if it has such a file and that is a sound rule."""
    if name not in tree or not is_rule_file(name):
        return None
    blob = tree[name]
    if not isinstance(blob, pygit2.Blob):
        return None
    try:
        return parse_rule(blob.data.decode(), name)
    except (EvolveError, UnicodeDecodeError):
        return None


def name_some(names: list[str]) -> str:
    """Return the first few names, and how many more there are."""
    text = ", ".join(one_line(name) for name in names[:MAX_FILES_NAMED])
    if len(names) > MAX_FILES_NAMED:
        text += f" and {len(names) - MAX_FILES_NAMED} more"
    return text


def _wait_until_closed(path: Path) -> None:
    """On Windows, wait until a file can be replaced. Renaming it to itself changes nothing, but fails if it is open."""
    # If it stays open, or is not there yet, the checkout has the last word.
    with suppress(OSError):
        retry_while_open(lambda: path.replace(path))


def _describe_changes(old: dict[str, list[Rule]], new: dict[str, list[Rule]]) -> list[str]:
    changes = []
    for key, rules in (old | new).items():
        if key not in old:
            verb = "add"
        elif key not in new:
            verb = "remove"
        elif old[key] != new[key]:
            verb = "change"
        else:
            continue
        changes.append(f"{verb} the {RULE_NAMES[rules[0].level]} {rules[0].id}")
    return changes


def _group_protected(rules: list[Rule]) -> dict[str, list[Rule]]:
    """Return what each G0 and G1 rule says, by id, whatever its file or date. Two files may claim one id."""
    found: dict[str, list[Rule]] = {}
    for rule in sorted(keep_in_force(rules), key=lambda rule: rule.file):
        if rule.level in PROTECTED_LEVELS:
            found.setdefault(rule.key, []).append(rule._replace(file="", date="", scope=[]))
    return found


def _open_repository() -> pygit2.Repository:
    if has_history():
        git = pygit2.Repository(library_dir(), RepositoryOpenFlag.NO_SEARCH)
    else:
        git = _create_repository()
    _exclude_woven_files()
    return git


def _create_repository() -> pygit2.Repository:
    for rule in read_library().rules:
        if rule in BUILT_IN:
            replace_file(library_dir() / rule.file, format_rule(rule))
    git = pygit2.init_repository(library_dir(), initial_head="main")
    git.config["core.autocrlf"] = False
    return git


def _exclude_woven_files() -> None:
    """Keep derived files out of the history, where they would only conflict."""
    exclude = library_dir() / ".git" / "info" / "exclude"
    lines = read_text(exclude).splitlines() if exclude.exists() else []
    missing = [f"/{name}" for name in WOVEN_FILES if f"/{name}" not in lines]
    if missing:
        replace_file(exclude, "\n".join([*lines, *missing, ""]))


def _start(library: Library) -> None:
    """The first commit holds the built-in rules alone, so that it can serve as any two libraries' common past."""
    present = [rule for rule in BUILT_IN if (library_dir() / rule.file).exists()]
    first = library.commit(library.tree_of({rule.file: format_rule(rule) for rule in present}), FIRST_MESSAGE, [])
    library.git.index.read_tree(first.tree)
    library.git.index.write()
    library.git.references.create(str(library.git.references["HEAD"].target), first.id)


def _commit_hand_edits(library: Library) -> None:
    """Commit what the user changed. Editors' backups and other strays are left out, since the history may be shared."""
    git = library.git
    if git.state() != RepositoryState.NONE or git.index.conflicts or git.head_is_detached:
        raise EvolveError(f"git is in the middle of something in {library_dir()}", "see `git status` there")
    states = {name: state for name, state in git.status().items() if name.isprintable()}
    edited = [name for name, state in states.items() if state != FileStatus.WT_NEW or is_rule_file(name)]
    if not edited:
        return
    for name in edited:
        if states[name] & FileStatus.WT_DELETED:
            git.index.remove(name)
        elif (library_dir() / name).is_file():
            git.index.add(name)
    git.index.write()
    tree = library.tree_from(git.index)
    files = changed_files(library.head.tree, tree)
    if files:
        commit = library.commit(tree, f"Edit by hand: {name_some(files)}", [library.head.id])
        git.head.set_target(commit.id)
