"""Learning, for one check, the part of history that bears on a change and that memory lacks. Nothing of it is kept.

The guard finds a precedent by the lines that it shares with the change. Reading a commit's lines in the changed files
costs a small part of learning it, so only the commits that share some are learned.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import NamedTuple

from gitevolve.core.config import Config
from gitevolve.git.change import Change, Edit
from gitevolve.git.commits import commit_graph, read_commits, shallow_boundary
from gitevolve.git.diffs import commit_changes
from gitevolve.git.listing import printable_path, raw_path
from gitevolve.git.repo import Repo
from gitevolve.git.touching import Touching, limit_to_paths, list_file_commits
from gitevolve.learn.links import link_acknowledged
from gitevolve.learn.new_commits import Graph, find_unlearned
from gitevolve.learn.pipeline import index_pending, learn_graph
from gitevolve.learn.progress import Progress, no_progress
from gitevolve.memory.index.database import Index
from gitevolve.memory.read_only import private_state
from gitevolve.memory.store import Memory
from gitevolve.syntax.fingerprints import (
    fingerprints,
    hash_comment_edit,
    hash_edit,
    hash_statement_edit,
    is_distinctive,
    select_code_files,
)

# Short lines could be anywhere, so a commit that shares no other counts only if they are this share of its own.
COMMON_LINES_SHARE = 0.2


class Footprint:
    """The lines that some changes edit, or edit next to."""

    def __init__(self, config: Config) -> None:
        self._config = config
        # Their fingerprints, by each path of their file.
        self.lines: dict[str, set[int]] = defaultdict(set)
        self.adds_files = False

    def add(self, change: Change) -> None:
        for file in select_code_files(change, self._config):
            self.adds_files |= file.status == "A"
            for edit in file.edits:
                with_context = edit._replace(removed=edit.before + edit.removed + edit.after)
                lines = _hash_lines(edit, file.path) | _hash_lines(with_context, file.path)
                self.lines[file.path] |= lines
                self.lines[file.old_path] |= lines


class FileHistory(NamedTuple):
    """The commits that bear on the files of a footprint."""

    # All the commits that were looked through, so that learning need not ask git about their ancestry.
    graph: Graph
    touching: Touching
    # A commit can acknowledge a warning without changing any file.
    acknowledging: list[str]
    # Whether a shallow clone ends before the files' history does.
    is_cut_off: bool


def find_file_history(repo: Repo, tips: Sequence[str], footprint: Footprint, below: Sequence[str] = ()) -> FileHistory:
    """Return what bears on the files among the commits that `tips` reach and `below` do not."""
    if not tips or not footprint.lines:
        return FileHistory({}, Touching(set(), []), [], is_cut_off=False)
    revisions = [*tips, *(f"^{sha}" for sha in below)]
    graph = commit_graph(repo, tips, below)
    touching = list_file_commits(repo, revisions, map(raw_path, footprint.lines))
    search = ("rev-list", "--no-merges", "--regexp-ignore-case", "--grep=evolve-ack", "--stdin")
    acknowledging = repo.text(*search, stdin="\n".join(revisions) + "\n").split()

    # The commit at a shallow clone's edge seems to add every file that it has, and a new file may be an old one.
    edges = shallow_boundary(repo) & graph.keys()
    is_cut_off = bool(edges & touching.commits) or (bool(edges) and footprint.adds_files)
    return FileHistory(graph, touching, acknowledging, is_cut_off)


def choose_commits(repo: Repo, index: Index, history: FileHistory, footprint: Footprint) -> list[str]:
    """Return the commits that a check needs and the index does not know, oldest first."""
    lines = defaultdict(set, footprint.lines)
    for rename in history.touching.renames:
        old_path = printable_path(rename.old_path)
        lines[old_path] = lines[old_path] | lines[printable_path(rename.path)]

    needed = {rename.commit for rename in history.touching.renames}
    needed.update(history.acknowledging)
    graph = {sha: parents for sha, parents in history.graph.items() if sha in history.touching.commits or sha in needed}
    unknown = find_unlearned(repo, index, graph)
    changes = commit_changes(repo, unknown, only=limit_to_paths([raw_path(path) for path in lines]))
    for sha, change in zip(unknown, changes, strict=True):
        if change is None or _shares_lines(change, lines):
            needed.add(sha)
    return [sha for sha in unknown if sha in needed]


@contextmanager
def borrow_index(
    repo: Repo, history: FileHistory, commits: Sequence[str], progress: Progress = no_progress
) -> Iterator[Index]:
    """Give a temporary index that holds all of the repository's memory, if it has one, and these commits besides."""
    with private_state(repo) as private, closing(Memory(private, read_only=True)) as memory:
        memory.refresh()
        with memory.catching_up():
            index_pending(memory, progress)
            learn_graph(memory, history.graph, progress, only=set(commits))
            # One that was learned earlier may name a fix that was not known then.
            for commit in read_commits(repo, history.acknowledging):
                memory.record(*link_acknowledged(memory.index, commit))
        yield memory.index


def _shares_lines(change: Change, lines: dict[str, set[int]]) -> bool:
    """Return whether an earlier change has enough of these lines to be a precedent, or to have taken one back."""
    for file in change.files:
        wanted = lines.get(file.path)
        if not wanted:
            continue
        if file.truncated:
            return True
        own = {line for edit in file.edits for line in _hash_lines(edit, file.path)}
        shared = own & wanted
        if any(map(is_distinctive, shared)) or (shared and len(shared) >= COMMON_LINES_SHARE * len(own)):
            return True
    return False


def _hash_lines(edit: Edit, path: str) -> set[int]:
    """Return every fingerprint by which the guard may know an edit, under any wrapping."""
    hashed = hash_edit(edit, path, len(edit.removed) + len(edit.added), guarded=True)
    if hashed:
        lines = {*hashed.removed, *hashed.added, *(wrap[0] for wrap in hashed.wraps)}
        other = hash_statement_edit(hashed, edit)
    else:
        lines = set(fingerprints(edit.removed + edit.added, path))
        other = hash_comment_edit(edit, path)
    if other:
        lines.update(other.removed, other.added)
    return lines
