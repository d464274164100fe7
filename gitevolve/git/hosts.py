"""Where a repository's commits can be read on the web, as far as its remote's address tells."""

import re
from collections.abc import Collection
from typing import NamedTuple

from gitevolve.git.commits import reachable
from gitevolve.git.refs import read_refs
from gitevolve.git.repo import Repo

# The user and password are matched only to be left out. An address with anything else in it gives no link.
HOST_NAME = r"(?P<host>(?:[a-z0-9-]+\.)+[a-z]+)"
PROJECT = r"/?(?P<project>[\w~][\w.~%-]*(?:/[\w~.][\w.~%-]*)+)/*"
ADDRESS_FORMS = (
    rf"(?P<scheme>https?)://(?:[^/?#]*@)?{HOST_NAME}(?P<port>:\d+)?/{PROJECT}",
    rf"(?:ssh|git|git\+ssh)://(?:[^/?#]*@)?{HOST_NAME}(?::\d+)?/{PROJECT}",
    rf"(?:[^/:]*@)?{HOST_NAME}:{PROJECT}",
)
# The names that hosts answer to for SSH on port 443.
SSH_HOSTS = {"ssh.github.com": "github.com", "altssh.gitlab.com": "gitlab.com", "altssh.bitbucket.org": "bitbucket.org"}
# What comes between a project's address and a commit's id, by the host's name...
COMMIT_PAGES = {
    "bitbucket.org": "commits",
    "codeberg.org": "commit",
    "dev.azure.com": "commit",
    "git.sr.ht": "commit",
    "gitee.com": "commit",
}
# ...or by its first word, since these products are also run as gitlab.example.com and the like.
COMMIT_PAGES_OF_PRODUCTS = {"github": "commit", "gitlab": "-/commit", "gitea": "commit", "forgejo": "commit"}


class Host(NamedTuple):
    remote: str
    # A commit's id, added to this, gives its page.
    commit_url: str


def find_host(repo: Repo) -> Host | None:
    """Return the host of `origin`, or else of the first remote whose address gives one."""
    remotes = repo.text("remote").split()
    for remote in sorted(remotes, key=lambda name: name != "origin"):
        address = repo.ask("remote", "get-url", "--", remote) or ""
        commit_url = derive_commit_url(address)
        if commit_url:
            return Host(remote, commit_url)
    return None


def find_unpushed(repo: Repo, host: Host, commits: Collection[str]) -> set[str]:
    """Return the commits that the host is not known to have. Before a first fetch or push, nothing is known."""
    tips = read_refs(repo, f"refs/remotes/{host.remote}/").values()
    if not tips:
        return set()
    return set(commits) - reachable(repo, commits, tips)


def derive_commit_url(address: str) -> str | None:
    """Return the start of the web address of a remote's commits, or None where that would be a guess."""
    for form in ADDRESS_FORMS:
        found = re.fullmatch(form, address, re.ASCII | re.IGNORECASE)
        if found:
            return _join_commit_url(found.groupdict(""))
    return None


def _join_commit_url(parts: dict[str, str]) -> str | None:
    host = parts["host"].lower().removeprefix("www.")
    host = SSH_HOSTS.get(host, host)
    product = host.partition(".")[0]
    page = COMMIT_PAGES.get(host) or COMMIT_PAGES_OF_PRODUCTS.get(product)
    if not page:
        return None
    scheme = parts.get("scheme", "https").lower()
    port = parts.get("port", "")
    project = parts["project"].removesuffix(".git")
    return f"{scheme}://{host}{port}/{project}/{page}/"
