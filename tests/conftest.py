"""Every test runs sealed: its own HOME, no system config, and this checkout's `git evolve` first on PATH."""

import os
import sysconfig

import pytest
from hypothesis import HealthCheck, settings

from sandbox import Sandbox

LEAKY_PREFIXES = (
    "GIT_",
    "XDG_",
    "GITEVOLVE_",
    "EVOLVER_",
    "EVOMAP_",
    "A2A_",
    "PRE_COMMIT",
    "CLAUDE_",
    "GEMINI_",
    "CODEX_",
)
GITCONFIG = """\
[user]
name = Test
email = test@example.com
[gc]
auto = 0
[maintenance]
auto = false
[protocol "file"]
allow = always
"""

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    home = tmp_path / "home"
    home.mkdir()
    (home / ".gitconfig").write_text(GITCONFIG)
    for name in [name for name in os.environ if name.startswith(LEAKY_PREFIXES)]:
        monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path))
    monkeypatch.setenv("GIT_EDITOR", "false")
    monkeypatch.setenv("COLUMNS", "160")
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)
    return home


@pytest.fixture
def repo(tmp_path):
    """An empty repository on `main`."""
    return Sandbox.create(tmp_path / "repo")


@pytest.fixture
def installed(repo):
    """An empty repository with the hooks set. They work in the foreground, so that no worker outlives the test."""
    repo.evolve("install")
    repo.write({".git/evolve/config.toml": "[hooks]\nbackground = false\n"})
    return repo
