"""Reading blobs in batches, and writing a commit without an index or a ref."""

import time
from collections.abc import Iterable, Mapping, Sequence

from gitevolve.git.repo import OWN_IDENTITY, Repo

# In a diff, the modes of a side that has no blob: a file that is not there, and a submodule.
MODES_WITHOUT_BLOB = (b"000000", b"160000")


def read_blobs(repo: Repo, names: Sequence[str], lenient: bool = False) -> list[bytes | None]:
    """Return the content of each blob, or None where there is no such blob. A name is an id or `REV:PATH`.

    In a partial clone some gits die at the first blob that they may not fetch; `lenient` reads the rest as None.
    """
    if not names:
        return []
    request = "".join(name.replace("\n", " ") + "\n" for name in names)
    output = repo.run("cat-file", "--batch", stdin=request, check=not lenient).stdout
    return _parse_batch(output, len(names))


def _parse_batch(output: bytes, count: int) -> list[bytes | None]:
    """Return the blobs in `count` answers of `cat-file --batch`. Those that git did not get to are None."""
    blobs: list[bytes | None] = [None] * count
    start = 0
    for number in range(count):
        header_end = output.find(b"\n", start)
        if header_end < 0:
            break
        # The header is `ID KIND SIZE`, or else the name and a reason, with no content after it.
        header = output[start:header_end]
        *_, kind, size = header.split(b" ")
        start = header_end + 1
        if not size.isdigit():
            continue
        content_end = start + int(size)
        if kind == b"blob":
            blobs[number] = output[start:content_end]
        start = content_end + 1
    return blobs


def write_commit(
    repo: Repo, parent: str | None, message: str, files: Mapping[str, bytes], deleted: Iterable[str] = ()
) -> str:
    """Write a commit with the parent's tree and some files changed. Paths are ours, so they need no quoting."""
    branch = b"refs/evolve/unwritten"
    stream = [
        b"commit %s\nmark :1\ncommitter gitevolve <gitevolve@localhost> %d +0000\n" % (branch, time.time()),
        _frame_data(f"{message}\n".encode()),
    ]
    if parent:
        stream.append(b"from %s\n" % parent.encode())
    for path in deleted:
        stream.append(b"D %s\n" % path.encode())
    for path, content in files.items():
        stream.append(b"M 100644 inline %s\n" % path.encode())
        stream.append(_frame_data(content))
    # A branch that ends up reset to nothing is never written.
    stream.append(b"\nget-mark :1\nreset %s\n\ndone\n" % branch)
    return repo.text("fast-import", "--quiet", "--done", stdin=b"".join(stream))


def write_root(repo: Repo, files: str, message: str, seconds: int | None = None) -> str:
    """Write a commit with no parent and the files of a commit or tree. With `seconds`, its id is always the same."""
    if seconds is None:
        seconds = int(time.time())
    date = f"@{seconds} +0000"
    identity = OWN_IDENTITY | {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
    return repo.text("commit-tree", "--no-gpg-sign", "-m", message, f"{files}^{{tree}}", env=identity)


def fetch_missing_blobs(repo: Repo, commits: Sequence[str]) -> None:
    """In a partial clone, get what these commits' diffs need in one request; git would make one for each."""
    promisors = repo.ask("config", "--get-regexp", r"^remote\..*\.promisor$", "true")
    if not promisors or not commits:
        return
    first_key = promisors.split()[0]
    remote = first_key.removeprefix("remote.").removesuffix(".promisor")
    missing = _list_diffed_blobs(repo, commits) - _list_held_objects(repo)
    if not missing:
        return
    fetch = ("fetch", remote, "--no-tags", "--no-write-fetch-head", "--recurse-submodules=no", "--filter=blob:none")
    request = b"\n".join([*missing, b""])
    repo.run("-c", "fetch.negotiationAlgorithm=noop", *fetch, "--stdin", stdin=request, online=True, check=False)


def _list_diffed_blobs(repo: Repo, commits: Sequence[str]) -> set[bytes]:
    """Return the ids of the blobs on both sides of these commits' diffs."""
    listing = ("diff-tree", "--stdin", "--root", "--no-commit-id", "-r", "--no-abbrev", "--diff-merges=first-parent")
    request = "\n".join([*commits, ""])
    entries = repo.run(*listing, stdin=request, online=True, check=False).stdout
    blobs = set()
    for entry in entries.splitlines():
        old_mode, new_mode, old_blob, new_blob, *_ = entry.lstrip(b":").split()
        if old_mode not in MODES_WITHOUT_BLOB:
            blobs.add(old_blob)
        if new_mode not in MODES_WITHOUT_BLOB:
            blobs.add(new_blob)
    return blobs


def _list_held_objects(repo: Repo) -> set[bytes]:
    listing = repo.run("cat-file", "--batch-all-objects", "--unordered", "--batch-check=%(objectname)")
    return set(listing.stdout.split())


def _frame_data(content: bytes) -> bytes:
    """Return content as `git fast-import` reads it, after its length."""
    return b"data %d\n%s\n" % (len(content), content)
