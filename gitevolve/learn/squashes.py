"""Recognising a commit whose lines are those of a whole run of commits elsewhere, whoever made it and however."""

from collections import defaultdict
from typing import NamedTuple

from gitevolve.classify.diffhash import diff_hash
from gitevolve.core.config import Config
from gitevolve.git.change import Change
from gitevolve.git.commits import Commit, commit_graph, find_commits, is_ancestor
from gitevolve.git.diffs import commit_changes, tree_change
from gitevolve.git.repo import Repo
from gitevolve.learn.hashed_change import hash_change
from gitevolve.memory.index.changes import find_changes
from gitevolve.memory.index.database import Index
from gitevolve.memory.index.lines import find_sightings
from gitevolve.memory.index.places import find_names

# Only the newest commits of a visit are searched for squashes, and only against the likeliest branches.
MAX_SQUASHES = 200
MAX_CANDIDATES = 4
# The longest run that one commit is taken to squash.
MAX_SQUASHED = 250
# The share of lines that two changes must have in common.
SAME_CONTENT = 0.8
END_OF_TIME = 2**40


class ChangedLine(NamedTuple):
    path: str
    fingerprint: int
    added: bool


def find_squashes(repo: Repo, index: Index, arrivals: list[Commit], branch_ends: set[str]) -> list[tuple[str, str]]:
    """Return each learned commit that one of the `arrivals` squashes, paired with that one."""
    commits = arrivals[-MAX_SQUASHES:]
    changes = commit_changes(repo, [commit.sha for commit in commits])
    pairs = []
    for commit, change in zip(commits, changes, strict=True):
        if not change or not commit.parents:
            continue
        for squashed in _find_squashed_run(repo, index, commit, change, branch_ends):
            if index.knows(squashed):
                pairs.append((squashed, commit.sha))
    return pairs


def _find_squashed_run(repo: Repo, index: Index, commit: Commit, change: Change, branch_ends: set[str]) -> list[str]:
    sharers = _find_sharers(index, commit, _list_lines(change, repo.config))
    if not sharers:
        return []
    for end in _find_run_ends(repo, commit, sharers, branch_ends):
        run = commit_graph(repo, [end], commit.parents)
        if commit.sha not in run and _is_squash(repo, index, change, run, sharers):
            return list(run)
    return []


def _find_sharers(index: Index, commit: Commit, lines: set[ChangedLine]) -> list[str]:
    """Return the other commits with lines of this one, newest first; none unless together they have most of them."""
    fingerprints_by_path = defaultdict(list)
    for line in lines:
        fingerprints_by_path[line.path].append(line.fingerprint)

    covered = set()
    learning_order = {}
    for path, fingerprints in fingerprints_by_path.items():
        for sighting in find_sightings(index, find_names(index, path), fingerprints, END_OF_TIME):
            line = ChangedLine(path, sighting.fingerprint, bool(sighting.added))
            if sighting.key != commit.sha and line in lines:
                covered.add(line)
                learning_order[sighting.key] = sighting.number
    if len(covered) < SAME_CONTENT * len(lines):
        return []
    return sorted(learning_order, key=lambda key: learning_order[key], reverse=True)


def _find_run_ends(repo: Repo, commit: Commit, sharers: list[str], branch_ends: set[str]) -> list[str]:
    """Return where a squashed run may end: at a commit elsewhere that shares lines with it, or at its branch's tip."""
    present = find_commits(repo, sharers[:MAX_CANDIDATES])
    elsewhere = [sha for sha in present if not is_ancestor(repo, sha, commit.sha)]
    if not elsewhere:
        return []

    # The run may close with commits that have no lines to share, such as one that adds an image.
    newest = elsewhere[0]
    onward = [newest]
    for sha, parents in commit_graph(repo, branch_ends, [newest, commit.sha]).items():
        if len(onward) <= MAX_SQUASHED and not set(parents).isdisjoint(onward):
            onward.append(sha)
    tips = [sha for sha in onward if sha in branch_ends]
    return list(dict.fromkeys(tips[:MAX_CANDIDATES] + elsewhere))


def _is_squash(repo: Repo, index: Index, change: Change, run: dict[str, list[str]], sharers: list[str]) -> bool:
    """Return whether a change is the sum of a run of commits."""
    if not 1 < len(run) <= MAX_SQUASHED:
        return False
    own_hash = diff_hash(change)
    members = find_changes(index, run)
    if any(member.diff_hash == own_hash for member in members):
        # A cherry-pick of one of them.
        return False
    whole = _read_net_change(repo, run)
    if diff_hash(whole) == own_hash:
        return True

    # Conflicts were resolved, or the base had moved: then every commit must have left some of its lines.
    if any(member.added_lines and member.key not in sharers for member in members):
        return False
    if not set(whole.paths) <= set(change.paths):
        return False
    ours = _list_lines(change, repo.config)
    theirs = _list_lines(whole, repo.config)
    shared = ours & theirs
    return bool(shared) and len(shared) >= SAME_CONTENT * len(ours | theirs)


def _read_net_change(repo: Repo, run: dict[str, list[str]]) -> Change:
    """Return the change from the last commit that a run builds on, to its end."""
    base = None
    for parents in run.values():
        for parent in parents:
            if parent not in run:
                base = parent
    end = list(run)[-1]
    return tree_change(repo, base, end)


def _list_lines(change: Change, config: Config) -> set[ChangedLine]:
    lines = set()
    for edit in hash_change(change, config).all_edits:
        for fingerprint in edit.removed:
            lines.add(ChangedLine(edit.path, fingerprint, False))
        for fingerprint in edit.added:
            lines.add(ChangedLine(edit.path, fingerprint, True))
    return lines
