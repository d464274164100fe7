import pytest

from gitevolve.core.config import Config, load_config
from gitevolve.syntax.comments import is_comment
from gitevolve.syntax.paths import path_class

PATHS = {
    "code": """
        src/app.py lib/url.c data/words.txt app/docs/views.py src/history.py src/license.js lib/libz.so.1 Latest.java
        templates/welcome.md docs/src/search.js examples/client.rs src/contest.py pkg/lock/lock.go bin/install
        src/version.h.in
    """,
    "test": """
        tests/test_app.py tests/fixtures/page.md testdata/yarn.lock pkg/a_test.go src/a.spec.ts conftest.py
        src/test/java/A.java src/ParserTest.kt tests/docs/input.rst
    """,
    "docs": """
        README README.MD readme.txt LICENSE docs/conf.py docs/logo.png docs/tests/guide.md pkg/doc/api.txt man/tool.1
        tests/README.md .github/PULL_REQUEST_TEMPLATE.md CHANGES.rst
    """,
    "ci": ".github/workflows/test.yml .gitlab-ci.yml Jenkinsfile .circleci/config.yml",
    "build": """
        requirements.txt requirements-dev.txt requirements/base.txt docs/requirements.txt CMakeLists.txt
        docs/CMakeLists.txt Makefile Dockerfile pyproject.toml web/package.json go.mod rpm/tool.spec.in Config.cmake.in
        MANIFEST.in
    """,
    "lock": "uv.lock Cargo.lock web/package-lock.json pnpm-lock.yaml go.sum",
    "generated": "api/user.pb.go user_pb2.py static/app.min.js dist/index.js src/__generated__/types.ts",
}


@pytest.mark.parametrize("expected", PATHS)
def test_built_in_classes(expected):
    paths = PATHS[expected].split()
    assert {path: path_class(path, Config()) for path in paths} == dict.fromkeys(paths, expected)


def test_the_users_patterns_win(tmp_path):
    (tmp_path / ".gitevolve.toml").write_text('[paths]\ncode = ["rules/*.md"]\ngenerated = ["api/", "!api/own.py"]\n')
    config = load_config(tmp_path, tmp_path / "state")
    classes = [path_class(path, config) for path in ("rules/a.md", "api/client.py", "api/own.py", "b.md")]
    assert classes == ["code", "generated", "code", "docs"]


@pytest.mark.parametrize(
    ("path", "comments", "code"),
    [
        (
            "a.c",
            ["// why", "/* why */", " * why;", " */", "/*"],
            ["#include <a.h>", "*ptr = 1;", "  * ptr = 1;", "/* why */ free(p);", "", "#define A 1"],
        ),
        (
            "a.py",
            ["# why", "  #why"],
            ["#!/usr/bin/env python", "# type: ignore", "x = 1  # why", "// 2", "*rest, a = b"],
        ),
        ("a.go", ["// Note: why", "//TODO: why", "//https://example.com"], ["//go:build linux", "//nolint:errcheck"]),
        ("a.rs", ["/// Why.", "//! Why."], ["#[test]"]),
        ("a.sql", ["-- why"], ["# 1"]),
        ("Dockerfile.dev", ["# why"], ["# syntax=docker/dockerfile:1"]),
        ("a.unknown", [], ["# heading", "// text"]),
    ],
)
def test_a_comment_is_judged_by_its_language(path, comments, code):
    assert [line for line in comments + code if is_comment(line, path)] == comments
