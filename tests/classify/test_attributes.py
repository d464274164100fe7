"""Linguist's attributes in the path classes."""

import pytest

from gitevolve.git.attributes import Attributes
from gitevolve.syntax.paths import path_class

PATTERNS = ("*.go", "/a.go", "api", "api/", "api/*", "api/**", "**/v1/*.go", "api/**/b.js", "[^a].*", '"my dir/*"')
PATHS = ("a.go", "b.js", "api/a.go", "api/b.js", "api/v1/b.js", "api/v1/a.go", "x/api", "x/api/a.go", "my dir/c")


@pytest.mark.parametrize("folder", ["", "api/"])
def test_patterns_match_as_git_matches_them(repo, folder):
    repo.write({f"{folder}.gitattributes": "".join(f"{glob} mark-{n}\n" for n, glob in enumerate(PATTERNS))})
    fields = repo.run("git", "check-attr", "-z", "--all", *PATHS).stdout.split("\0")
    attributes = Attributes(repo.path, "mark-")
    found = {(path, name) for path in PATHS for name in attributes.find_values(path)}
    assert found == set(zip(fields[::3], fields[1::3], strict=False))


def test_attributes_correct_the_built_in_classes_and_the_users_patterns_win(repo):
    lines = (
        *("\ufeffapi/** linguist-generated=true", "# src/** linguist-generated", "", "third/** linguist-vendored"),
        *("samples/** text linguist-documentation", "dist/** -linguist-generated", "*.lock linguist-generated"),
        *("docs/** linguist-documentation=false", "third/ours.c !linguist-vendored"),
    )
    (repo.path / ".gitattributes").write_bytes("\r\n".join(lines).encode())
    repo.write(
        {"api/.gitattributes": "hand.py -linguist-generated\n", ".gitevolve.toml": '[paths]\ncode = ["api/own.py"]\n'}
    )
    by_class = {
        "generated": "api/client.py third/zlib.c",
        "docs": "samples/demo.py docs/guide.md",
        "lock": "uv.lock",
        "code": "src/a.py api/hand.py api/own.py third/ours.c dist/app.js docs/tool.py",
    }
    config = repo.open().config
    expected = {path: name for name, paths in by_class.items() for path in paths.split()}
    assert {path: path_class(path, config) for path in expected} == expected
