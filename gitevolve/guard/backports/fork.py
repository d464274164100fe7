"""The two sides of a fork: what the main line did since a branch left it, and what of that the branch took."""

from dataclasses import dataclass

from gitevolve.classify.citations import find_cited_causes
from gitevolve.core.errors import EvolveError
from gitevolve.git.commits import commit_graph, find_commits, reachable, shallow_boundary
from gitevolve.git.repo import Repo
from gitevolve.guard.backports.copies import match_copies
from gitevolve.guard.backports.patches import Patch, read_patches
from gitevolve.guard.backports.reverts import find_revert_targets, find_undone


@dataclass
class Fork:
    # The main line's commits that the branch does not reach, in the order in which they landed. No merges.
    patches: list[Patch]
    # The commits that each merge into the main line brought.
    members: dict[str, list[str]]
    # The branch's copies of each main-line commit that it picked.
    copies: dict[str, list[str]]
    # When each of the branch's own commits was made.
    times: dict[str, int]
    # The commits that each one's message blames, as far as this clone has them.
    cited: dict[str, list[str]]
    # What each revert on the main line takes back.
    revert_targets: dict[str, list[str]]
    undone_on_main: set[str]
    undone_on_branch: set[str]
    # Those of the cited and reverted commits that the branch descends from.
    inherited: set[str]

    def has_picked(self, sha: str) -> bool:
        """Tell whether the branch picked a commit, and has not reverted it."""
        if sha in self.undone_on_branch:
            return False
        return any(copy not in self.undone_on_branch for copy in self.copies.get(sha, ()))

    def has_inherited(self, sha: str) -> bool:
        return sha in self.inherited and sha not in self.undone_on_branch and not self._has_picked_revert(sha)

    def _has_picked_revert(self, sha: str) -> bool:
        return any(sha in targets and self.has_picked(revert) for revert, targets in self.revert_targets.items())


def read_fork(repo: Repo, source: str, tip: str) -> Fork:
    """Compare the main line at `source` with the branch at `tip`."""
    graph = commit_graph(repo, [source], [tip])
    landings = _list_landings(graph, source)
    # From where the main line left, and not from the merge base: the branch may have been merged back since.
    fork_point = graph[landings[0]][:1] if landings else [source]
    branch_graph = commit_graph(repo, [tip], fork_point)
    _require_history(repo, source, tip, {*graph, *branch_graph})

    members = _find_members(graph, landings)
    order = [sha for landing in landings for sha in (*members.get(landing, ()), landing)]
    main_patches = list(read_patches(repo, order))
    patches = [patch for patch in main_patches if patch.sha not in members]
    own_patches = list(read_patches(repo, [sha for sha, parents in branch_graph.items() if len(parents) < 2]))

    copies = match_copies(own_patches, main_patches)
    for merge, brought in members.items():
        for sha in brought if merge in copies else ():
            copies.setdefault(sha, copies[merge])

    cited = _resolve_citations(repo, patches)
    targets = find_revert_targets(repo, patches)
    undone_on_main = _add_members(find_undone(targets), members)
    undone_on_branch = _add_members(find_undone(find_revert_targets(repo, own_patches)), members)
    named = {sha for shas in (*cited.values(), *targets.values()) for sha in shas}
    inherited = reachable(repo, named - graph.keys(), [tip])
    times = {patch.sha: patch.commit.time for patch in own_patches}
    return Fork(patches, members, copies, times, cited, targets, undone_on_main, undone_on_branch, inherited)


def _require_history(repo: Repo, source: str, tip: str, compared: set[str]) -> None:
    if compared & shallow_boundary(repo):
        raise EvolveError("this shallow clone lacks the history of the two branches", "run `git fetch --unshallow`")
    if not repo.query("merge-base", source, tip):
        raise EvolveError("the two branches have no history in common", "name the main line with --from")


def _list_landings(graph: dict[str, list[str]], source: str) -> list[str]:
    """Return the main line's own commits, by first parents, oldest first."""
    landings = []
    parents = [source]
    while parents and parents[0] in graph:
        landings.append(parents[0])
        parents = graph[parents[0]]
    return landings[::-1]


def _find_members(graph: dict[str, list[str]], landings: list[str]) -> dict[str, list[str]]:
    """Return the commits that each merge among the landings brought, oldest first, without merges."""
    position = {sha: number for number, sha in enumerate(graph)}
    seen = set(landings)
    members = {}
    for merge in landings:
        waiting = graph[merge][1:]
        if not waiting:
            continue
        brought = []
        while waiting:
            sha = waiting.pop()
            if sha in graph and sha not in seen:
                seen.add(sha)
                waiting += graph[sha]
                brought.append(sha)
        members[merge] = sorted((sha for sha in brought if len(graph[sha]) < 2), key=position.__getitem__)
    return members


def _add_members(shas: set[str], members: dict[str, list[str]]) -> set[str]:
    return shas.union(*(members.get(sha, ()) for sha in shas))


def _resolve_citations(repo: Repo, patches: list[Patch]) -> dict[str, list[str]]:
    names = {patch.sha: find_cited_causes(patch.commit.message) for patch in patches}
    found = find_commits(repo, [name for cited in names.values() for name in cited])
    return {sha: [found[name] for name in cited if name in found] for sha, cited in names.items()}
