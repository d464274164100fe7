"""Reading blobs in batches, and writing a commit without an index or a ref."""

import time
from collections.abc import Iterable, Mapping, Sequence

from gitevolve.git.repo import OWN_IDENTITY, Repo


def read_blobs(repo: Repo, names: Sequence[str], lenient: bool = False) -> list[bytes | None]:
    """Each name is an id or `REV:PATH`; None where there is no such blob.

    In a partial clone some gits die at the first blob that they may not fetch; `lenient` reads the rest as None.
    """
    if not names:
        return []
    request = "".join(name.replace("\n", " ") + "\n" for name in names)
    output, start = repo.run("cat-file", "--batch", stdin=request, check=not lenient).stdout, 0
    blobs: list[bytes | None] = []
    for _ in names:
        if (end := output.find(b"\n", start)) < 0:
            return blobs + [None] * (len(names) - len(blobs))
        *_, kind, size = output[start:end].split(b" ")
        start = end + 1
        if size.isdigit():
            blobs.append(output[start : start + int(size)] if kind == b"blob" else None)
            start += int(size) + 1
        else:
            blobs.append(None)
    return blobs


def write_commit(
    repo: Repo, parent: str | None, message: str, files: Mapping[str, bytes], deleted: Iterable[str] = ()
) -> str:
    """The parent's tree with some files changed. Paths are ours, so they need no quoting."""
    branch = b"refs/evolve/unwritten"
    stream = [
        b"commit %s\nmark :1\ncommitter gitevolve <gitevolve@localhost> %d +0000\n" % (branch, time.time()),
        _data(f"{message}\n".encode()),
        b"from %s\n" % parent.encode() if parent else b"",
        *(b"D %s\n" % path.encode() for path in deleted),
        *(b"M 100644 inline %s\n%s" % (path.encode(), _data(content)) for path, content in files.items()),
        # A branch that ends up reset to nothing is never written.
        b"\nget-mark :1\nreset %s\n\ndone\n" % branch,
    ]
    return repo.text("fast-import", "--quiet", "--done", stdin=b"".join(stream))


def write_root(repo: Repo, files: str, message: str, seconds: int | None = None) -> str:
    """Write a commit with no parent and the files of a commit or tree. With `seconds`, its id is always the same."""
    date = f"@{int(time.time()) if seconds is None else seconds} +0000"
    identity = OWN_IDENTITY | {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
    return repo.text("commit-tree", "--no-gpg-sign", "-m", message, f"{files}^{{tree}}", env=identity)


def fetch_missing_blobs(repo: Repo, commits: Sequence[str]) -> None:
    """In a partial clone, get what these commits' diffs need in one request; git would make one for each."""
    promisors = repo.ask("config", "--get-regexp", r"^remote\..*\.promisor$", "true")
    if not promisors or not commits:
        return
    remote = promisors.split()[0].removeprefix("remote.").removesuffix(".promisor")
    listing = ("diff-tree", "--stdin", "--root", "--no-commit-id", "-r", "--no-abbrev", "--diff-merges=first-parent")
    entries = repo.run(*listing, stdin="\n".join([*commits, ""]), online=True, check=False).stdout
    sides = (fields[side : side + 3 : 2] for fields in map(bytes.split, entries.splitlines()) for side in (0, 1))
    wanted = {blob for mode, blob in sides if mode.lstrip(b":") not in (b"000000", b"160000")}
    held = set(repo.run("cat-file", "--batch-all-objects", "--unordered", "--batch-check=%(objectname)").stdout.split())
    if wanted - held:
        fetch = ("fetch", remote, "--no-tags", "--no-write-fetch-head", "--recurse-submodules=no", "--filter=blob:none")
        request = b"\n".join([*wanted - held, b""])
        repo.run("-c", "fetch.negotiationAlgorithm=noop", *fetch, "--stdin", stdin=request, online=True, check=False)


def _data(content: bytes) -> bytes:
    return b"data %d\n%s\n" % (len(content), content)
