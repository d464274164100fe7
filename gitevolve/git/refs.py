"""Reading refs, moving them safely, and telling what git is in the middle of."""

from collections.abc import Mapping

from gitevolve.git.repo import Repo

OPERATION_MARKERS = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "sequencer": "cherry-pick or revert",
}
# In a reftable repository these are not files.
OPERATION_REFS = {"CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert"}


def read_refs(repo: Repo, *prefixes: str) -> dict[str, str]:
    listed = repo.text("for-each-ref", "--format=%(refname) %(objectname)", *prefixes)
    return dict(line.split(" ") for line in listed.split("\n") if line)


def move_refs(repo: Repo, moves: Mapping[str, tuple[str | None, str | None]], reason: str = "gitevolve") -> None:
    """All of `{ref: (expected, new)}` or none; None is an absent ref. Raises if any ref is not as expected."""
    commands = ["start"]
    for ref, (expected, new) in moves.items():
        if new and expected:
            commands.append(f"update {ref} {new} {expected}")
        elif new:
            commands.append(f"create {ref} {new}")
        elif expected:
            commands.append(f"delete {ref} {expected}")
    repo.run("update-ref", "--create-reflog", "-m", reason, "--stdin", stdin="\n".join([*commands, "commit\n"]))


def current_branch(repo: Repo) -> str | None:
    """Return the full name of the branch that is checked out; None if HEAD is detached."""
    return repo.query("symbolic-ref", "-q", "HEAD")


def is_rebasing(repo: Repo) -> bool:
    return any((repo.git_dir / name).exists() for name, meaning in OPERATION_MARKERS.items() if meaning == "rebase")


def operation_under_way(repo: Repo) -> str | None:
    """Return the name of what git is in the middle of, such as "rebase"."""
    for name, operation in OPERATION_MARKERS.items():
        if (repo.git_dir / name).exists():
            return operation
    for ref, operation in OPERATION_REFS.items():
        if repo.query("rev-parse", "-q", "--verify", ref):
            return operation
    return None
