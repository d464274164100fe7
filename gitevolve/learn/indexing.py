"""What the index takes from git's objects and not from the journal: lines, renames and words."""

from collections.abc import Iterable

from gitevolve.git.commits import find_commits, shallow_boundary
from gitevolve.git.repo import Repo
from gitevolve.git.subjects import remove_host_prefix
from gitevolve.learn.analysed import AnalysedCommit
from gitevolve.memory.events.lesson_events import SEARCHED_PATHS
from gitevolve.memory.index.changes import Indexed, find_incomplete, mark_indexed, read_indexed
from gitevolve.memory.index.database import Index
from gitevolve.memory.index.lines import add_lines, add_vocabulary
from gitevolve.memory.index.places import add_rename
from gitevolve.memory.index.precedents import UNDOES_FIX, add_precedent
from gitevolve.memory.index.search import add_document, insert_document
from gitevolve.memory.outcomes import find_own_outcome


def find_arrived(index: Index, shas: Iterable[str]) -> list[str]:
    """Return those of the commits whose outcome came by sync before their objects did."""
    return [sha for sha in shas if read_indexed(index, sha) == Indexed.WITHOUT_OBJECTS]


def find_readable(repo: Repo, keys: list[str]) -> list[str]:
    """Return the keys that are commits whose change this clone can see."""
    boundary = shallow_boundary(repo)
    readable = []
    for key, sha in find_commits(repo, keys).items():
        # The id of uncommitted work could pass for an abbreviation.
        if key == sha and sha not in boundary:
            readable.append(key)
    return readable


def index_commit(index: Index, analysed: AnalysedCommit) -> None:
    """Enter the lines, renames and words of a commit that has an outcome, unless they are there already."""
    commit = analysed.commit
    row = find_incomplete(index, commit.sha)
    if row is None:
        return
    parent = commit.parents[0] if commit.parents else None
    mark_indexed(index, commit.sha, Indexed.WHOLE, parent)

    for file in analysed.change.files:
        if file.old_path != file.path:
            add_rename(index, file.old_path, file.path)
    add_lines(index, row.number, analysed.hashed.all_edits, analysed.hashed.hash_symbols())
    add_vocabulary(index, row.number, analysed.vocabulary)
    if analysed.document:
        insert_document(index, commit.sha, analysed.document)
    add_precedent(index, UNDOES_FIX, commit.sha, analysed.undoing)


def index_without_objects(index: Index, key: str) -> None:
    """Let recall find a change that is still pending by what its outcome says, since there is no commit to read."""
    if read_indexed(index, key) != Indexed.PENDING:
        return
    mark_indexed(index, key, Indexed.WITHOUT_OBJECTS)
    outcome = find_own_outcome(key, index.about(key))
    if outcome and outcome.significant:
        title = remove_host_prefix(outcome.note)
        add_document(index, key, title, "", outcome.paths[:SEARCHED_PATHS], [])
