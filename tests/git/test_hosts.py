"""From a remote's address to the web address of its commits."""

import pytest

from gitevolve.git.hosts import derive_commit_url

GITHUB = "https://github.com/vitejs/vite/commit/"


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        ("https://github.com/vitejs/vite", GITHUB),
        ("https://GitHub.com/vitejs/vite.git/", GITHUB),
        ("https://me:p@ss@github.com/vitejs/vite.git", GITHUB),
        ("https://token@github.com/vitejs/vite.git", GITHUB),
        ("git@github.com:vitejs/vite.git", GITHUB),
        ("ssh://git@ssh.github.com:443/vitejs/vite.git", GITHUB),
        ("git://github.com/vitejs/vite.git", GITHUB),
        ("git@github.com:mrdoob/three.js.git", "https://github.com/mrdoob/three.js/commit/"),
        ("ssh://git@gitlab.example.com:2222/a/b/c.git", "https://gitlab.example.com/a/b/c/-/commit/"),
        ("http://gitea.example.com:3000/a/b.git", "http://gitea.example.com:3000/a/b/commit/"),
        ("https://me@bitbucket.org/a/b.git", "https://bitbucket.org/a/b/commits/"),
        ("git@git.sr.ht:~a/b", "https://git.sr.ht/~a/b/commit/"),
        ("https://a@dev.azure.com/a/b%20c/_git/d", "https://dev.azure.com/a/b%20c/_git/d/commit/"),
    ],
)
def test_an_address_of_a_known_host_gives_a_link_without_credentials(address, expected):
    assert derive_commit_url(address) == expected


@pytest.mark.parametrize(
    "address",
    [
        "",
        "/srv/git/github.com/a/b.git",
        "../b",
        "C:/work/a/b",
        "file:///srv/a/b.git",
        "git@github-work:a/b.git",
        "git@github.com-work:a/b.git",
        "https://git.example.com/a/b.git",
        "https://github.com/a/b.git?token=secret",
        "https://github.com:1/secret@example.com/a/b.git",
        'https://github.com/a/b"><b>',
        "ext::ssh github.com a/b",
    ],
)
def test_any_other_address_gives_none(address):
    assert derive_commit_url(address) is None
