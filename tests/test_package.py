"""The built package, installed and used away from the checkout."""

import os
import shutil
import sys
import sysconfig
import venv

import pytest

from source_copy import committed_copy

# Nothing is fetched: the build tools and the dependencies are this environment's.
PIP_INSTALL = ("-m", "pip", "install", "--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed")


@pytest.fixture(params=["wheel from the sdist", "git+file"])
def package(request, tmp_path, monkeypatch):
    """The source and the folder that it is installed in, whose programs come first on PATH."""
    (tmp_path / "source").mkdir()
    source, prefix = committed_copy(tmp_path / "source"), tmp_path / "venv"
    venv.create(prefix, symlinks=True)
    libraries = next(prefix.glob("lib/*/site-packages"))
    # A plain path, so that the editable install's own .pth file in it is not followed.
    (libraries / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    wanted = f"git+{source.path.as_uri()}"
    if request.param != "git+file":
        source.run(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path / "dist")
        (wanted,) = tmp_path.glob("dist/*.whl")
    source.run(prefix / "bin/python", *PIP_INSTALL, "--no-compile", wanted)
    monkeypatch.setenv("PATH", str(prefix / "bin"), prepend=os.pathsep)
    monkeypatch.delenv("MANPATH", raising=False)
    return source, libraries


def test_it_is_whole_and_does_the_main_job(package, repo):
    source, libraries = package
    shipped = source.git("ls-files", "gitevolve").split("\n")
    assert [name for name in shipped if not (libraries / name).exists()] == []
    where = repo.run("python", "-c", "import gitevolve; print(gitevolve.__file__)").stdout
    assert where.startswith(str(libraries))

    repo.evolve("install")
    repo.evolve("config", "hooks.background", "false")
    head = repo.commit("Fix the crash on empty input", {"app.py": "x = 1\n"})
    assert head in repo.git("show", "refs/notes/evolve:memory_graph.jsonl")
    (status,) = repo.json("status")
    assert status["errors"] == status["problems"] == []

    assert (libraries.parents[2] / "share/man/man1/git-evolve.1").exists()
    # Some slim systems have a `man` that only apologises.
    if shutil.which("man") and repo.run("man", "-w", "git", code=None).stdout.startswith("/"):
        assert "git evolve install" in repo.evolve("--help", env={"MANWIDTH": "200"}).stdout
