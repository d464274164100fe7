"""Warnings for cherry-picks whose originals were later fixed or reverted on another branch."""

import re
import time
from collections.abc import Sequence
from typing import NamedTuple

from gitevolve.classify.citations import find_cited_causes
from gitevolve.core.text import one_line
from gitevolve.git.change import Change
from gitevolve.git.commits import Commit, commit_graph, find_commits
from gitevolve.git.repo import Repo
from gitevolve.guard.backports.copies import match_copies
from gitevolve.guard.backports.elsewhere import Elsewhere, select_touching
from gitevolve.guard.backports.names import ID_PREFIX_LENGTH, Catalogue, find_picked_ids, find_title
from gitevolve.guard.backports.needs import TRACED
from gitevolve.guard.backports.patches import Patch, make_patch, read_local_patches
from gitevolve.guard.backports.reverts import find_revert_targets, find_undone
from gitevolve.guard.warnings import REASON_WIDTH, GuardWarning
from gitevolve.memory.index.database import Index
from gitevolve.memory.outcomes import carriers_of

LACKS_FOLLOW_UP = "lacks_follow_up"
# To find an original, a follow-up or its copy by lines alone: the commits that are searched, and of those that change
# the same files, the ones that are read. A citation is found at any distance.
MAX_SEARCHED = 1_500
MAX_NEIGHBOURS = 60
# A large feature is fixed for years, so of the fixes that do not cite it only the first are named.
MAX_TRACED = 3


class FollowUp(NamedTuple):
    patch: Patch
    # What it did to the original, as in "fixed" or "reverted".
    verb: str
    is_traced: bool = False


def check_commits(repo: Repo, index: Index | None, commits: Sequence[Commit], tip: str) -> list[GuardWarning]:
    """Return the warnings of `check_picks` for a branch's commits, oldest first, any of which may be a pick."""
    patches = read_local_patches(repo, [commit.sha for commit in commits if len(commit.parents) < 2])
    undone = find_undone(find_revert_targets(repo, patches))
    return check_picks(repo, index, [patch for patch in patches if patch.sha not in undone], tip)


def check_picks(
    repo: Repo, index: Index | None, picks: Sequence[Patch], tip: str, coming: Sequence[str] = ()
) -> list[GuardWarning]:
    """Return a warning for each later fix or revert of a picked commit that the branch at `tip` lacks.

    It reads git's history, and needs no memory. `coming` names the commits that are about to be picked as well.
    """
    if not picks:
        return []
    elsewhere = Elsewhere(repo, tip)
    coming_ids = set(find_commits(repo, coming).values())
    warnings: dict[str, GuardWarning] = {}
    for original, pick in _find_originals(repo, elsewhere, picks):
        aliases = _list_aliases(repo, index, original) | elsewhere.list_copies(original.sha)
        follow_ups = _find_follow_ups(repo, elsewhere, original, aliases)
        held = _find_held(repo, tip, picks, original, follow_ups) | coming_ids
        for follow_up in follow_ups:
            if follow_up.patch.sha not in held:
                warnings.setdefault(follow_up.patch.sha, _make_warning(pick, original, follow_up))
    return list(warnings.values())


def _find_originals(repo: Repo, elsewhere: Elsewhere, picks: Sequence[Patch]) -> list[tuple[Patch, Patch]]:
    """Return each commit that was picked, with its pick."""
    names = [name for pick in picks for name in find_picked_ids(pick.commit.message)]
    candidates = list(find_commits(repo, names).values())
    unnamed = [pick for pick in picks if not find_picked_ids(pick.commit.message)]
    if unnamed or len(candidates) < len(set(names)):
        catalogue = Catalogue(elsewhere.commits.values())
        for pick in picks:
            candidates += catalogue.find_requested(pick.commit)
            candidates += catalogue.find_alike(pick.commit)[:MAX_NEIGHBOURS]
        candidates += _list_contemporaries(repo, elsewhere, unnamed)
    originals = elsewhere.read_patches(candidates)
    copies = match_copies(picks, originals)
    picks_by_id = {pick.sha: pick for pick in picks}
    return [(original, picks_by_id[copies[original.sha][0]]) for original in originals if original.sha in copies]


def _list_contemporaries(repo: Repo, elsewhere: Elsewhere, picks: list[Patch]) -> list[str]:
    """Return the commits that change the same files as these picks, the nearest in time first."""
    if not picks:
        return []
    picked_at = picks[-1].commit.time
    nearest = sorted(elsewhere.commits.values(), key=lambda commit: abs(commit.time - picked_at))[:MAX_SEARCHED]
    paths = {edit.path for pick in picks for edit in pick.edits}
    return select_touching(repo, [commit.sha for commit in nearest], paths)[:MAX_NEIGHBOURS]


def _list_aliases(repo: Repo, index: Index | None, original: Patch) -> set[str]:
    """Return the ids under which a fix may cite a commit: its own, its earlier ones, and those that a merge brought."""
    aliases = {original.sha, *find_commits(repo, find_picked_ids(original.commit.message)).values()}
    parents = original.commit.parents
    if len(parents) > 1:
        aliases.update(commit_graph(repo, parents[1:], parents[:1]))
    if index:
        aliases.update(carriers_of(index, original.sha))
    return aliases


def _find_follow_ups(repo: Repo, elsewhere: Elsewhere, original: Patch, aliases: set[str]) -> list[FollowUp]:
    """Return the later commits that fix or revert a commit and were not reverted themselves, the surest first."""
    later = _read_later_patches(repo, elsewhere, original, aliases)
    targets = find_revert_targets(repo, [original, *later])
    undone = find_undone(targets)
    written = {(edit.path, line) for edit in original.edits for line in edit.added if line in original.added}
    # By title, since each release branch may have a copy.
    found: dict[str, FollowUp] = {}
    for patch in later:
        if patch.sha in undone or patch.sha in aliases:
            continue
        title = find_title(patch.commit.message)
        cited = find_cited_causes(patch.commit.message)
        if patch.sha in targets:
            if not aliases.isdisjoint(targets[patch.sha]):
                found.setdefault(title, FollowUp(patch, "reverted"))
            continue
        if any(alias.startswith(name) for alias in aliases for name in cited):
            found.setdefault(title, FollowUp(patch, "fixed"))
        elif not cited and _repairs_lines(patch, written):
            found.setdefault(title, FollowUp(patch, "repaired", is_traced=True))
    stated = [follow_up for follow_up in found.values() if not follow_up.is_traced]
    traced = [follow_up for follow_up in found.values() if follow_up.is_traced]
    return stated + traced[:MAX_TRACED]


def _read_later_patches(repo: Repo, elsewhere: Elsewhere, original: Patch, aliases: set[str]) -> list[Patch]:
    """Return the later commits that name a commit or change its files and, by their messages alone, all reverts."""
    later = [commit for commit in elsewhere.list_later(aliases) if len(commit.parents) < 2]
    prefixes = "|".join(alias[:ID_PREFIX_LENGTH] for alias in aliases)
    naming = [commit.sha for commit in later if re.search(prefixes, commit.message)]
    searched = [commit.sha for commit in later if commit.time >= original.commit.author_time][:MAX_SEARCHED]
    neighbours = select_touching(repo, searched, {edit.path for edit in original.edits})[:MAX_NEIGHBOURS]
    read = {patch.sha: patch for patch in elsewhere.read_patches(naming + neighbours)}
    patches = []
    for commit in later:
        if commit.sha in read:
            patches.append(read[commit.sha])
        elif "revert" in commit.subject.lower():
            patches.append(make_patch(commit, Change([]), repo.config))
    return patches


def _repairs_lines(patch: Patch, written: set[tuple[str, int]]) -> bool:
    """Tell whether a commit says that it fixes a fault, and does so mostly in these lines."""
    if not (patch.is_fix and patch.states_fault):
        return False
    repaired = patch.list_repaired_lines()
    return sum(line in written for line in repaired) > TRACED * len(repaired)


def _find_held(repo: Repo, tip: str, picks: Sequence[Patch], original: Patch, follow_ups: list[FollowUp]) -> set[str]:
    """Return the follow-ups that the branch has picked already, or holds within these picks."""
    if not follow_ups:
        return set()
    patches = [follow_up.patch for follow_up in follow_ups]
    paths = {edit.path for patch in (original, *patches) for edit in patch.edits}
    since_fork = list(commit_graph(repo, [tip], [patch.sha for patch in patches]))
    touching = select_touching(repo, since_fork[-MAX_SEARCHED:], paths)
    own = read_local_patches(repo, touching)
    undone = find_undone(find_revert_targets(repo, own))
    standing = [patch for patch in own if patch.sha not in undone]
    return set(match_copies([*standing, *picks], [original, *patches]))


def _make_warning(pick: Patch, original: Patch, follow_up: FollowUp) -> GuardWarning:
    commit = follow_up.patch.commit
    short = commit.sha[:10]
    date = time.strftime("%Y-%m-%d", time.gmtime(commit.time))
    relation = "whose lines the fix" if follow_up.is_traced else "which"
    what = f"this picks {original.sha[:10]}, {relation} {short} {follow_up.verb} on {date}"
    if follow_up.verb == "reverted":
        advice = f"Leave the pick out, or see why with `git show {short}`."
    else:
        advice = f"Pick that too: `git cherry-pick -x {short}`"
    why = [one_line(commit.subject, REASON_WIDTH), advice]
    path, line = pick.start
    return GuardWarning(LACKS_FOLLOW_UP, commit.sha, short, path, line, what, why)
