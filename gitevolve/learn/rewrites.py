"""Joining a rewritten commit to its successor when their diffs differ: from git's own map, the reflog, or content."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import pairwise
from typing import NamedTuple

from gitevolve.git.commits import Commit, find_commits, read_commits
from gitevolve.git.repo import Repo
from gitevolve.learn.squashes import find_squashes
from gitevolve.learn.tips import Tips
from gitevolve.memory.events.base import content_id, next_revision, of_type
from gitevolve.memory.events.change_events import LinkEvent, Relation, RewoundEvent
from gitevolve.memory.index.changes import find_change
from gitevolve.memory.index.database import Index
from gitevolve.memory.outcomes import is_rewound

REFLOG_DEPTH = 50

# An old commit, and the one that took its place.
Pair = tuple[str, str]


class Rewrite(NamedTuple):
    successor: str
    # The successor's.
    time: int
    # More than one in a squash.
    originals: list[str]


def find_rewrites(
    repo: Repo, index: Index, reported: list[Pair], gained: list[str], left: Collection[str], tips: Tips
) -> list[Rewrite]:
    """Return the rewrites among learned commits: those that git reported, and those that the commits show.

    `gained` and `left` are the commits that have joined and left the branches since the last visit.
    """
    if left:
        reported = reported + _read_amends(repo)
    pairs = []
    paired = set()
    for old, new in dict.fromkeys(reported):
        if old != new and index.knows(old) and index.knows(new):
            pairs.append((old, new))
            paired.update([old, new])

    def keep_unpaired(shas: Iterable[str]) -> list[str]:
        return [sha for sha in shas if sha not in paired and index.knows(sha)]

    arrivals = read_commits(repo, keep_unpaired(gained))
    # git filter-repo prunes the commits that it replaces.
    still_present = find_commits(repo, keep_unpaired(sorted(left)))
    departures = read_commits(repo, list(still_present))

    branch_ends = {commit.sha for commit in departures}
    branch_ends.update(tips.values())
    pairs += find_squashes(repo, index, arrivals, branch_ends)
    pairs += _pair_by_authorship(arrivals, departures)
    return _group_by_successor(index, pairs)


def link_rewrite(index: Index, rewrite: Rewrite) -> list[LinkEvent]:
    """Return the links of a rewrite that the journal does not have yet."""
    links = []
    for original in rewrite.originals:
        link = LinkEvent.between(rewrite.successor, Relation.REWRITES, original, rewrite.time)
        if not index.with_id(link.id):
            links.append(link)
    return links


def make_rewound_marks(index: Index, shas: Iterable[str], rewound: bool) -> list[RewoundEvent]:
    """Return the events that mark learned commits as rewound, or as back, where that is news."""
    marks = []
    for sha in sorted(filter(index.knows, shas)):
        events = index.about(sha)
        if is_rewound(events) == rewound:
            continue
        revision = next_revision(of_type(events, RewoundEvent))
        mark = RewoundEvent.create(content_id("rewound", sha, revision))
        mark.commit = sha
        mark.rewound = rewound
        mark.revision = revision
        marks.append(mark)
    return marks


def _read_amends(repo: Repo) -> list[Pair]:
    """Return the recent amends, oldest first, from the reflog: the pre-commit framework passes no map to a hook."""
    reflog = repo.ask("log", "-g", f"-n{REFLOG_DEPTH}", "--no-show-signature", "--format=%H %gs", "HEAD", "--") or ""
    amends = []
    for before, after in pairwise(reversed(reflog.split("\n"))):
        old, _, _ = before.partition(" ")
        new, _, action = after.partition(" ")
        if action.startswith("commit (amend)"):
            amends.append((old, new))
    return amends


def _pair_by_authorship(arrivals: list[Commit], departures: list[Commit]) -> list[Pair]:
    """Pair commits by subject and the time of writing, which a rebase keeps even when it changes their lines."""
    successors = {(commit.author_time, commit.subject): commit.sha for commit in arrivals}
    pairs = []
    for old in departures:
        new = successors.get((old.author_time, old.subject))
        if new:
            pairs.append((old.sha, new))
    return pairs


def _group_by_successor(index: Index, pairs: list[Pair]) -> list[Rewrite]:
    originals = defaultdict(list)
    for old, new in dict.fromkeys(pairs):
        originals[new].append(old)
    rewrites = []
    for successor, its_originals in originals.items():
        row = find_change(index, successor)
        if row:
            rewrites.append(Rewrite(successor, row.time, its_originals))
    return rewrites
