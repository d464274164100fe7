"""Naming, listing and reading commits."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from gitevolve.core.errors import EvolveError
from gitevolve.git.repo import GitError, Repo

MAX_MESSAGE_LENGTH = 20_000
COMMIT_FORMAT = "%x00%H %ct %at %P%n%an <%ae>%x00%B"


class Commit(NamedTuple):
    sha: str
    parents: tuple[str, ...]
    time: int
    # Survives amend, rebase and cherry-pick, unlike `time`.
    author_time: int
    message: str
    # As `Name <address>`.
    author: str = ""

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]


def read_commits(repo: Repo, shas: Sequence[str]) -> list[Commit]:
    """Return the commits with these full ids, in the order asked."""
    if not shas:
        return []
    options = ("--no-walk=unsorted", "--stdin", "--no-commit-header", "--encoding=UTF-8")
    output = repo.run("rev-list", *options, f"--format={COMMIT_FORMAT}", stdin=_lines(shas)).stdout
    fields = output.decode(errors="replace").split("\0")[1:]
    found = {}
    for header, message in zip(fields[::2], fields[1::2], strict=True):
        commit = _parse_commit(header, message)
        found[commit.sha] = commit
    return [found[sha] for sha in shas]


def find_commits(repo: Repo, names: Iterable[str]) -> dict[str, str]:
    """Return the full id of each name that is a commit here. Other names are left out."""
    asked = [name for name in dict.fromkeys(names) if name and "\n" not in name]
    if not asked:
        return {}
    request = _lines(f"{name}^{{commit}}" for name in asked)
    answers = repo.text("cat-file", "--batch-check=%(objectname)", stdin=request).split("\n")
    # Any other answer is the name, a space and a reason.
    return {name: answer for name, answer in zip(asked, answers, strict=True) if " " not in answer}


def resolve_commits(repo: Repo, revisions: Sequence[str]) -> list[str]:
    """Return the ids of what a user typed, in order. A range gives its non-merge commits, oldest first."""
    found = find_commits(repo, [name for name in revisions if ".." not in name])
    shas = []
    for name in revisions:
        if ".." in name:
            shas += _commits_in_range(repo, name)
        elif name in found:
            shas.append(found[name])
        else:
            raise _no_such_commit(name)
    return shas


def head_commit(repo: Repo) -> str | None:
    """Return the id of HEAD, or None before the branch's first commit."""
    sha = repo.query("rev-parse", "-q", "--verify", "HEAD")
    if not sha:
        # A damaged branch gives the same answer as an unborn one, but only it fails here.
        repo.query("symbolic-ref", "-q", "HEAD")
    return sha


def commit_graph(repo: Repo, tips: Iterable[str], known: Iterable[str] = ()) -> dict[str, list[str]]:
    """Return the parents of each commit that `tips` reach and `known` do not, parents before children."""
    request = _lines(tips) + _lines(f"^{sha}" for sha in known)
    options = ("--ignore-missing", "--reverse", "--topo-order", "--parents", "--stdin")
    graph = {}
    for line in repo.text("rev-list", *options, stdin=request).splitlines():
        sha, *parents = line.split()
        graph[sha] = parents
    return graph


def newest_graph(repo: Repo, tip: str, count: int) -> dict[str, list[str]]:
    """Return the same as `commit_graph`, for the commits of `git log --no-merges -n COUNT` and their merges."""
    newest: dict[str, list[str]] = {}
    # Not --topo-order, which would walk the whole history before its first line.
    with repo.streaming("rev-list", "--parents", tip, "--") as output:
        for line in output:
            if not count:
                break
            sha, *parents = line.decode().split()
            newest[sha] = parents
            if len(parents) < 2:
                count -= 1
    return _parents_first(newest, tip) if newest else {}


def reachable(repo: Repo, shas: Collection[str], tips: Iterable[str]) -> set[str]:
    """Return those of `shas` that `tips` reach. The cost is that of the ones they do not."""
    present = set(find_commits(repo, shas).values())
    if not present:
        return set()
    return present - commit_graph(repo, present, tips).keys()


def is_ancestor(repo: Repo, older: str, newer: str) -> bool:
    """Tell whether `newer` descends from `older`, or is it. A commit that this clone lacks is related to none."""
    try:
        return repo.query("merge-base", "--is-ancestor", older, newer) is not None
    except GitError:
        if find_commits(repo, [older, newer]).keys() == {older, newer}:
            raise
        return False


def shallow_boundary(repo: Repo) -> set[str]:
    """Return the commits whose parents a shallow clone lacks: they only seem to add every file."""
    path = repo.common_dir / "shallow"
    if not path.exists():
        return set()
    return {sha for sha in path.read_text().split() if _names_a_parent(repo, sha)}


def _parse_commit(header: str, message: str) -> Commit:
    numbers, _, author = header.partition("\n")
    # A root commit has an empty last field, and a damaged date an empty time.
    sha, time, author_time, *parents = numbers.split(" ")
    text = message[:MAX_MESSAGE_LENGTH].replace("\r\n", "\n").lstrip("\ufeff").strip()
    return Commit(sha, tuple(filter(None, parents)), int(time or 0), int(author_time or 0), text, author)


def _commits_in_range(repo: Repo, name: str) -> list[str]:
    try:
        return repo.text("rev-list", "--reverse", "--topo-order", "--no-merges", "--end-of-options", name, "--").split()
    except GitError:
        ends = {end for end in name.replace("...", "..").split("..") if end}
        if find_commits(repo, ends).keys() == ends:
            raise
        raise _no_such_commit(name) from None


def _no_such_commit(name: str) -> EvolveError:
    return EvolveError(f"{name} names no commit in this repository")


def _parents_first(graph: dict[str, list[str]], tip: str) -> dict[str, list[str]]:
    """Return the same graph, with each commit after its parents."""
    ordered: dict[str, list[str]] = {}
    stack = [tip]
    while stack:
        sha = stack[-1]
        waiting = [parent for parent in graph[sha] if parent in graph and parent not in ordered]
        if waiting:
            stack.append(waiting[0])
        else:
            ordered[stack.pop()] = graph[sha]
    return ordered


def _names_a_parent(repo: Repo, sha: str) -> bool:
    # The list of shallow commits may outlast a commit that was pruned.
    content = repo.ask("cat-file", "commit", sha) or ""
    header = content.partition("\n\n")[0]
    return "\nparent " in header


def _lines(items: Iterable[str]) -> str:
    return "".join(f"{item}\n" for item in items)
