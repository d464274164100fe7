"""Warnings for cherry-picks whose originals were later fixed or reverted on another branch."""

import re
import time
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from gitevolve.classify.citations import find_cited_causes
from gitevolve.core.text import one_line
from gitevolve.git.change import Change
from gitevolve.git.commits import Commit, commit_graph, find_commits
from gitevolve.git.repo import Repo
from gitevolve.guard.backports.elsewhere import Elsewhere, select_touching
from gitevolve.guard.backports.needs import TRACED
from gitevolve.guard.backports.patches import Patch, make_patch, read_local_patches
from gitevolve.guard.backports.pick_names import ID_PREFIX_LENGTH, Catalogue, find_picked_ids, find_title
from gitevolve.guard.backports.picked import match_copies
from gitevolve.guard.backports.taken_back import find_revert_targets, find_undone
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


class Verb(StrEnum):
    """What a follow-up did to the original, as the warning says it."""

    REVERTED = "reverted"
    # Its message cites the original as the cause.
    FIXED = "fixed"
    # It cites nothing, but is a fix to lines that the original wrote.
    REPAIRED = "repaired"


class FollowUp(NamedTuple):
    patch: Patch
    verb: Verb


class Picked(NamedTuple):
    """A commit of another branch, and its copy on this one."""

    original: Patch
    pick: Patch


def check_commits(repo: Repo, index: Index | None, commits: Sequence[Commit], tip: str) -> list[GuardWarning]:
    """Return the warnings of `check_picks` for a branch's commits, oldest first, any of which may be a pick."""
    shas = [commit.sha for commit in commits if not _is_merge(commit)]
    picks = _read_unreverted(repo, shas)
    return check_picks(repo, index, picks, tip)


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
            sha = follow_up.patch.sha
            if sha not in held and sha not in warnings:
                warnings[sha] = _make_warning(pick, original, follow_up)
    return list(warnings.values())


def _is_merge(commit: Commit) -> bool:
    return len(commit.parents) > 1


def _read_unreverted(repo: Repo, shas: list[str]) -> list[Patch]:
    """Return the patches of these commits, without those that another of them takes back."""
    patches = read_local_patches(repo, shas)
    targets = find_revert_targets(repo, patches)
    undone = find_undone(targets)
    return [patch for patch in patches if patch.sha not in undone]


def _list_paths(patches: Sequence[Patch]) -> set[str]:
    paths: set[str] = set()
    for patch in patches:
        paths.update(edit.path for edit in patch.edits)
    return paths


def _find_originals(repo: Repo, elsewhere: Elsewhere, picks: Sequence[Patch]) -> list[Picked]:
    """Return each commit that was picked, with its first pick."""
    candidates = elsewhere.read_patches(_list_candidates(repo, elsewhere, picks))
    copies = match_copies(picks, candidates)
    picks_by_id = {pick.sha: pick for pick in picks}
    found = []
    for candidate in candidates:
        if candidate.sha in copies:
            first_copy = copies[candidate.sha][0]
            found.append(Picked(candidate, picks_by_id[first_copy]))
    return found


def _list_candidates(repo: Repo, elsewhere: Elsewhere, picks: Sequence[Patch]) -> list[str]:
    """Return the commits that the picks may have been made from."""
    names: list[str] = []
    unnamed = []
    for pick in picks:
        picked_ids = find_picked_ids(pick.commit.message)
        names += picked_ids
        if not picked_ids:
            unnamed.append(pick)

    candidates = list(find_commits(repo, names).values())
    has_every_named = len(candidates) >= len(set(names))
    if has_every_named and not unnamed:
        return candidates

    catalogue = Catalogue(elsewhere.commits.values())
    for pick in picks:
        candidates += catalogue.find_requested(pick.commit)
        candidates += catalogue.find_alike(pick.commit)[:MAX_NEIGHBOURS]
    return candidates + _list_contemporaries(repo, elsewhere, unnamed)


def _list_contemporaries(repo: Repo, elsewhere: Elsewhere, picks: list[Patch]) -> list[str]:
    """Return the commits that change the same files as these picks, the nearest in time first."""
    if not picks:
        return []
    picked_at = picks[-1].commit.time

    def measure_distance(commit: Commit) -> int:
        return abs(commit.time - picked_at)

    nearest_first = sorted(elsewhere.commits.values(), key=measure_distance)
    searched = [commit.sha for commit in nearest_first[:MAX_SEARCHED]]
    touching = select_touching(repo, searched, _list_paths(picks))
    return touching[:MAX_NEIGHBOURS]


def _list_aliases(repo: Repo, index: Index | None, original: Patch) -> set[str]:
    """Return the ids under which a fix may cite a commit: its own, its earlier ones, and those that a merge brought."""
    picked_ids = find_picked_ids(original.commit.message)
    earlier = find_commits(repo, picked_ids)
    aliases = {original.sha, *earlier.values()}
    if _is_merge(original.commit):
        first_parent, *merged_parents = original.commit.parents
        aliases.update(commit_graph(repo, merged_parents, [first_parent]))
    if index:
        aliases.update(carriers_of(index, original.sha))
    return aliases


def _find_follow_ups(repo: Repo, elsewhere: Elsewhere, original: Patch, aliases: set[str]) -> list[FollowUp]:
    """Return the later commits that fix or revert a commit and were not reverted themselves, the surest first."""
    later = _read_later_patches(repo, elsewhere, original, aliases)
    targets = find_revert_targets(repo, [original, *later])
    undone = find_undone(targets)
    written = _list_written_lines(original)

    # By title, since each release branch may have a copy.
    found: dict[str, FollowUp] = {}
    for patch in later:
        if patch.sha in undone or patch.sha in aliases:
            continue
        verb = _judge_later_patch(patch, targets, aliases, written)
        if verb:
            title = find_title(patch.commit.message)
            found.setdefault(title, FollowUp(patch, verb))

    stated = []
    traced = []
    for follow_up in found.values():
        if follow_up.verb == Verb.REPAIRED:
            traced.append(follow_up)
        else:
            stated.append(follow_up)
    return stated + traced[:MAX_TRACED]


def _list_written_lines(patch: Patch) -> set[tuple[str, int]]:
    """Return the path and the fingerprint of each line that a commit wrote."""
    written = set()
    for edit in patch.edits:
        for line in patch.added.intersection(edit.added):
            written.add((edit.path, line))
    return written


def _judge_later_patch(
    patch: Patch, revert_targets: dict[str, list[str]], aliases: set[str], written: set[tuple[str, int]]
) -> Verb | None:
    """Return what a commit did to the original that has these ids and wrote these lines, or None if nothing.

    A commit that says what it reverts or fixes is taken at its word. Only the others are judged by their lines.
    """
    if patch.sha in revert_targets:
        reverts_other = aliases.isdisjoint(revert_targets[patch.sha])
        return None if reverts_other else Verb.REVERTED

    cited = find_cited_causes(patch.commit.message)
    for abbreviation in cited:
        if any(alias.startswith(abbreviation) for alias in aliases):
            return Verb.FIXED

    if not cited and _repairs_lines(patch, written):
        return Verb.REPAIRED
    return None


def _read_later_patches(repo: Repo, elsewhere: Elsewhere, original: Patch, aliases: set[str]) -> list[Patch]:
    """Return the later commits that name a commit or change its files and, by their messages alone, all reverts."""
    later = [commit for commit in elsewhere.list_later(aliases) if not _is_merge(commit)]
    shas = _select_naming(later, aliases) + _select_neighbours(repo, later, original)
    read = {patch.sha: patch for patch in elsewhere.read_patches(shas)}
    patches = []
    for commit in later:
        if commit.sha in read:
            patches.append(read[commit.sha])
        elif "revert" in commit.subject.lower():
            patches.append(make_patch(commit, Change([]), repo.config))
    return patches


def _select_naming(commits: list[Commit], aliases: set[str]) -> list[str]:
    """Return the commits whose messages have the start of any of these ids."""
    any_prefix = "|".join(alias[:ID_PREFIX_LENGTH] for alias in aliases)
    return [commit.sha for commit in commits if re.search(any_prefix, commit.message)]


def _select_neighbours(repo: Repo, commits: list[Commit], original: Patch) -> list[str]:
    """Return the first of the commits that changed the original's files after it was written."""
    written_at = original.commit.author_time
    newer = [commit.sha for commit in commits if commit.time >= written_at]
    touching = select_touching(repo, newer[:MAX_SEARCHED], _list_paths([original]))
    return touching[:MAX_NEIGHBOURS]


def _repairs_lines(patch: Patch, written: set[tuple[str, int]]) -> bool:
    """Tell whether a commit says that it fixes a fault, and does so mostly in these lines."""
    if not patch.is_fix or not patch.states_fault:
        return False
    repaired = patch.list_repaired_lines()
    among_written = [line for line in repaired if line in written]
    return len(among_written) > TRACED * len(repaired)


def _find_held(repo: Repo, tip: str, picks: Sequence[Patch], original: Patch, follow_ups: list[FollowUp]) -> set[str]:
    """Return the follow-ups that the branch has picked already, or holds within these picks."""
    if not follow_ups:
        return set()
    patches = [follow_up.patch for follow_up in follow_ups]
    wanted = [original, *patches]
    shas = [patch.sha for patch in patches]
    since_fork = list(commit_graph(repo, [tip], shas))
    touching = select_touching(repo, since_fork[-MAX_SEARCHED:], _list_paths(wanted))
    on_branch = _read_unreverted(repo, touching)
    copies = match_copies([*on_branch, *picks], wanted)
    return set(copies)


def _make_warning(pick: Patch, original: Patch, follow_up: FollowUp) -> GuardWarning:
    commit = follow_up.patch.commit
    short = commit.sha[:10]
    date = time.strftime("%Y-%m-%d", time.gmtime(commit.time))
    relation = "whose lines the fix" if follow_up.verb == Verb.REPAIRED else "which"
    what = f"this picks {original.sha[:10]}, {relation} {short} {follow_up.verb} on {date}"
    if follow_up.verb == Verb.REVERTED:
        advice = f"Leave the pick out, or see why with `git show {short}`."
    else:
        advice = f"Pick that too: `git cherry-pick -x {short}`"
    why = [one_line(commit.subject, REASON_WIDTH), advice]
    path, line = pick.start
    return GuardWarning(LACKS_FOLLOW_UP, commit.sha, short, path, line, what, why)
