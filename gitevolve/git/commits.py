"""Naming, listing and reading commits."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from gitevolve.core.errors import EvolveError
from gitevolve.git.repo import Repo

MAX_MESSAGE_LENGTH = 20_000


class Commit(NamedTuple):
    sha: str
    parents: tuple[str, ...]
    time: int
    # Survives amend, rebase and cherry-pick, unlike `time`.
    author_time: int
    message: str

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]


def read_commits(repo: Repo, shas: Sequence[str]) -> list[Commit]:
    """Commits by full id, in the order asked."""
    if not shas:
        return []
    options = ("--no-walk=unsorted", "--stdin", "--no-commit-header", "--encoding=UTF-8")
    output = repo.run("rev-list", *options, "--format=%x00%H %ct %at %P%x00%B", stdin=_lines(shas)).stdout
    fields, found = output.decode(errors="replace").split("\0")[1:], {}
    for header, message in zip(fields[::2], fields[1::2], strict=True):
        sha, time, author_time, *parents = header.split(" ")
        text = message[:MAX_MESSAGE_LENGTH].replace("\r\n", "\n").lstrip("\ufeff").strip()
        found[sha] = Commit(sha, tuple(filter(None, parents)), int(time or 0), int(author_time or 0), text)
    return [found[sha] for sha in shas]


def find_commits(repo: Repo, names: Iterable[str]) -> dict[str, str]:
    """The full id of each name that is a commit here; other names are left out."""
    asked = [name for name in dict.fromkeys(names) if name and "\n" not in name]
    if not asked:
        return {}
    answers = repo.text("cat-file", "--batch-check=%(objectname)", stdin=_lines(f"{name}^{{commit}}" for name in asked))
    return {name: sha for name, sha in zip(asked, answers.split("\n"), strict=True) if " " not in sha}


def resolve_commits(repo: Repo, revisions: Sequence[str]) -> list[str]:
    """What a user typed, in order. A range gives its non-merge commits, oldest first."""
    found, shas = find_commits(repo, [name for name in revisions if ".." not in name]), []
    for name in revisions:
        listed = found.get(name)
        if ".." in name:
            listed = repo.ask("rev-list", "--reverse", "--topo-order", "--no-merges", "--end-of-options", name, "--")
        if listed is None:
            raise EvolveError(f"{name} names no commit in this repository")
        shas += listed.split()
    return shas


def head_commit(repo: Repo) -> str | None:
    return repo.ask("rev-parse", "-q", "--verify", "HEAD")


def commit_graph(repo: Repo, tips: Iterable[str], known: Iterable[str] = ()) -> dict[str, list[str]]:
    """The parents of each commit that `tips` reach and `known` do not, parents before children."""
    request = _lines([*tips, *(f"^{sha}" for sha in known)])
    listed = repo.text(
        "rev-list", "--ignore-missing", "--reverse", "--topo-order", "--parents", "--stdin", stdin=request
    )
    return {sha: parents for sha, *parents in map(str.split, listed.splitlines())}


def newest_graph(repo: Repo, tip: str, count: int) -> dict[str, list[str]]:
    """As `commit_graph`, for the commits of `git log --no-merges -n COUNT` and the merges among them."""
    window: dict[str, list[str]] = {}
    # Not --topo-order, which would walk the whole history before its first line.
    with repo.streaming("rev-list", "--parents", tip, "--") as output:
        while count and (line := output.readline()):
            sha, *parents = line.decode().split()
            window[sha] = parents
            count -= len(parents) < 2
    graph: dict[str, list[str]] = {}
    stack = [tip] if window else []
    while stack:
        if waiting := next((p for p in window[stack[-1]] if p in window and p not in graph), None):
            stack.append(waiting)
        else:
            sha = stack.pop()
            graph[sha] = window[sha]
    return graph


def reachable(repo: Repo, shas: Collection[str], tips: Iterable[str]) -> set[str]:
    """Those of `shas` that `tips` reach. The cost is that of the ones they do not."""
    present = set(find_commits(repo, shas).values())
    return present - commit_graph(repo, present, tips).keys() if present else present


def is_ancestor(repo: Repo, older: str, newer: str) -> bool:
    """A commit counts as its own ancestor."""
    return repo.ask("merge-base", "--is-ancestor", older, newer) is not None


def shallow_boundary(repo: Repo) -> set[str]:
    """Commits whose parents a shallow clone lacks: they only seem to add every file."""
    path = repo.common_dir / "shallow"
    listed = path.read_text().split() if path.exists() else []
    return {sha for sha in listed if "\nparent " in (repo.ask("cat-file", "commit", sha) or "").partition("\n\n")[0]}


def _lines(items: Iterable[str]) -> str:
    return "".join(f"{item}\n" for item in items)
