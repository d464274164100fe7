"""The two sides of a fork: what the main line did since a branch left it, and what of that the branch took."""

from dataclasses import dataclass

from gitevolve.classify.citations import find_cited_causes
from gitevolve.core.errors import EvolveError
from gitevolve.git.commits import commit_graph, find_commits, reachable, shallow_boundary
from gitevolve.git.repo import Repo
from gitevolve.guard.backports.patches import Patch, read_patches
from gitevolve.guard.backports.picked import match_copies
from gitevolve.guard.backports.taken_back import find_revert_targets, find_undone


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
        copies = self.copies.get(sha, [])
        return any(copy not in self.undone_on_branch for copy in copies)

    def has_inherited(self, sha: str) -> bool:
        """Tell whether the branch descends from a commit, and has neither reverted it nor picked its revert."""
        if sha not in self.inherited or sha in self.undone_on_branch:
            return False
        return not self._has_picked_revert(sha)

    def _has_picked_revert(self, sha: str) -> bool:
        reverts = [revert for revert, targets in self.revert_targets.items() if sha in targets]
        return any(self.has_picked(revert) for revert in reverts)


def read_fork(repo: Repo, source: str, tip: str) -> Fork:
    """Compare the main line at `source` with the branch at `tip`."""
    graph = commit_graph(repo, [source], [tip])
    landings = _list_landings(graph, source)
    branch_graph = commit_graph(repo, [tip], _find_fork_point(graph, landings, source))
    _require_history(repo, source, tip, {*graph, *branch_graph})

    members = _find_members(graph, landings)
    patches_with_merges = list(read_patches(repo, _order_as_landed(landings, members)))
    patches = [patch for patch in patches_with_merges if patch.sha not in members]
    own_shas = [sha for sha, parents in branch_graph.items() if len(parents) < 2]
    own_patches = list(read_patches(repo, own_shas))

    copies = match_copies(own_patches, patches_with_merges)
    _extend_copies_to_members(copies, members)

    cited = _resolve_citations(repo, patches)
    targets = find_revert_targets(repo, patches)
    own_targets = find_revert_targets(repo, own_patches)
    named: set[str] = set()
    named.update(*cited.values())
    named.update(*targets.values())

    return Fork(
        patches=patches,
        members=members,
        copies=copies,
        times={patch.sha: patch.commit.time for patch in own_patches},
        cited=cited,
        revert_targets=targets,
        undone_on_main=_add_members(find_undone(targets), members),
        undone_on_branch=_add_members(find_undone(own_targets), members),
        inherited=reachable(repo, named - graph.keys(), [tip]),
    )


def _find_fork_point(graph: dict[str, list[str]], landings: list[str], source: str) -> list[str]:
    """Return the commit at which the main line left the branch, or none if it starts from a root of its own.

    This is not the merge base: the branch may have been merged back since.
    """
    if not landings:
        return [source]
    parents_of_oldest = graph[landings[0]]
    return parents_of_oldest[:1]


def _order_as_landed(landings: list[str], members: dict[str, list[str]]) -> list[str]:
    """Return the landings, with the commits that each merge brought just before it."""
    order: list[str] = []
    for landing in landings:
        order += members.get(landing, [])
        order.append(landing)
    return order


def _extend_copies_to_members(copies: dict[str, list[str]], members: dict[str, list[str]]) -> None:
    """Count the pick of a merge as a pick of each commit that the merge brought."""
    for merge, brought in members.items():
        if merge not in copies:
            continue
        for sha in brought:
            copies.setdefault(sha, copies[merge])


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
        without_merges = [sha for sha in brought if len(graph[sha]) < 2]
        members[merge] = sorted(without_merges, key=lambda sha: position[sha])
    return members


def _add_members(shas: set[str], members: dict[str, list[str]]) -> set[str]:
    """Return these commits, and all that the merges among them brought."""
    with_members = set(shas)
    for sha in shas:
        with_members.update(members.get(sha, []))
    return with_members


def _resolve_citations(repo: Repo, patches: list[Patch]) -> dict[str, list[str]]:
    """Return the full ids of the commits that each message blames, as far as this clone has them."""
    names_by_commit = {}
    all_names: list[str] = []
    for patch in patches:
        names = find_cited_causes(patch.commit.message)
        names_by_commit[patch.sha] = names
        all_names += names

    full_ids = find_commits(repo, all_names)
    cited = {}
    for sha, names in names_by_commit.items():
        cited[sha] = [full_ids[name] for name in names if name in full_ids]
    return cited
