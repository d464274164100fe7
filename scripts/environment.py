"""Make .venv with gitevolve in it, unless that is done. Run alone, it adds the development tools too."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = PROGRAMS / ("python.exe" if os.name == "nt" else "python")
PIP_INSTALL = (PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check")
OLDEST_PYTHON = (3, 11)


def prepare(for_development: bool = False) -> None:
    """Afterwards the environment's programs come first on PATH, for git to find `git-evolve`."""
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(f"gitevolve needs Python 3.11 or later; this is {sys.version.split()[0]}")
    if not shutil.which("git"):
        sys.exit("gitevolve needs git 2.39 or later on PATH")
    # Debian's Python, without python3-venv, stops half way: an interpreter and no pip.
    if not (PYTHON.exists() and shutil.which("pip", path=PROGRAMS)):
        print(f"Setting up {VENV}", file=sys.stderr, flush=True)
        _step("make the environment", sys.executable, "-m", "venv", VENV)
    # Pip leaves a satisfied requirement alone, but would install the project itself again every time.
    _step("install the dependencies", *PIP_INSTALL, *_requirements(for_development))
    if not _runs_this_checkout():
        _step("install gitevolve", *PIP_INSTALL, "--no-deps", "--editable", ".")
    os.environ["PATH"] = f"{PROGRAMS}{os.pathsep}{os.environ.get('PATH', '')}"


def _requirements(for_development: bool) -> list[str]:
    import tomllib

    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = project["optional-dependencies"].values() if for_development else ()
    return project["dependencies"] + [name for extra in extras for name in extra if not name.startswith("gitevolve")]


def _runs_this_checkout() -> bool:
    probe = "import gitevolve, os, sys; sys.exit(not os.path.samefile(gitevolve.__path__[0], 'gitevolve'))"
    return not subprocess.run([PYTHON, "-I", "-c", probe], cwd=ROOT, capture_output=True).returncode


def _step(purpose: str, *command: object) -> None:
    if subprocess.call([str(word) for word in command], cwd=ROOT, stdout=sys.stderr):
        sys.exit(f"could not {purpose}; the reason is above")


if __name__ == "__main__":
    prepare(for_development=True)
