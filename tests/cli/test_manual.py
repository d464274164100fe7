"""`help`, and completion in the real shells that are installed."""

import shlex
import shutil
from pathlib import Path

import pytest

GIT_COMPLETION = Path("/usr/share/bash-completion/completions/git")
OFFERS = [
    ("git evolve unins", ["uninstall"]),
    ("git -C . evolve uninstall --pur", ["--purge"]),
    ("git evolve agent unin", ["uninstall"]),
    ("git evolve completion z", ["zsh"]),
    ("git evolve rollback --mode rev", ["revert"]),
]


def test_help_is_the_same_as_dash_h(repo):
    for names in ([], ["agent", "install"]):
        assert repo.evolve("help", *names).stdout == repo.evolve(*names, "-h").stdout
    assert repo.json("help", "status")[0]["command"] == "git evolve status"
    assert "No such command 'nonsense'" in repo.evolve("help", "status", "nonsense", code=2).stderr


@pytest.mark.skipif(not GIT_COMPLETION.exists(), reason="git's bash completion is not installed")
def test_bash_through_gits_own_completion(repo):
    script = f'. {GIT_COMPLETION}; eval "$(git evolve completion bash)"\n'
    # Bash splits a word at `=`.
    offers = [*OFFERS, ("git evolve rollback --mode = rev", ["revert"])]
    for line, _ in offers:
        script += f"COMP_WORDS=({line}); COMP_CWORD={len(line.split()) - 1}; COMPREPLY=()\n"
        script += '__git_wrap__git_main; echo "${COMPREPLY[*]}"\n'
    lines = repo.run("bash", "-c", script).stdout.splitlines()
    assert [line.split() for line in lines] == [expected for _, expected in offers]


@pytest.mark.skipif(not shutil.which("fish"), reason="fish is not installed")
def test_fish(repo):
    script = "git evolve completion fish | source\n"
    script += "".join(f"complete -C {shlex.quote(line)}\n" for line, _ in OFFERS)
    lines = repo.run("fish", "-c", script).stdout.splitlines()
    assert [line.split()[:1] for line in lines] == [expected for _, expected in OFFERS]


@pytest.mark.skipif(not shutil.which("zsh"), reason="zsh is not installed")
def test_zsh(repo):
    # zsh completes only in its line editor. Ctrl-T prints the line as it stands, and empties it.
    repo.write(
        {
            "setup.zsh": 'autoload -U compinit; compinit -uD; eval "$(git evolve completion zsh)"; bindkey -e\n'
            "show() { print -r -- \"<$BUFFER>\" >>lines; print 'SH''OWN'; BUFFER=; }; zle -N show; bindkey '^T' show\n"
            "print 'REA''DY'\n"
        }
    )
    script = "zmodload zsh/zpty; zpty z zsh -fi; zpty -w z '. ./setup.zsh'; zpty -r z out '*READY*'\n"
    script += "".join(f"zpty -wn z $'{line}\\t\\C-t'; zpty -r z out '*SHOWN*'\n" for line, _ in OFFERS)
    repo.run("zsh", "-fc", script + "zpty -d z", env={"TERM": "xterm"})
    assert [line.strip("<>").split()[-1:] for line in repo.read("lines").splitlines()] == [e for _, e in OFFERS]
