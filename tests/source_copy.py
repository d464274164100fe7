"""This checkout as others would fetch it, uncommitted edits included."""

import os
import shutil
from pathlib import Path

import pytest

from sandbox import Sandbox

ROOT = Path(__file__).parents[1]
SHIPPED = ("gitevolve", "hook_templates", "man", "pyproject.toml", "README.md", "LICENSE", ".pre-commit-hooks.yaml")


def committed_copy(path):
    for name in SHIPPED:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, path / name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(ROOT / name, path)
    # A module's fixture comes before the seal that each test gets.
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        source = Sandbox.create(path)
        source.git("add", "-A")
        source.git("-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-qm", "Source")
    return source
