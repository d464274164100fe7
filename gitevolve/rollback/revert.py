"""A revert commit, made away from the work tree, so that a conflict leaves no trace."""

from gitevolve.core.errors import EvolveError
from gitevolve.git.commits import Commit, is_ancestor
from gitevolve.git.repo import OWN_IDENTITY, GitError, Repo
from gitevolve.rollback.trees import empty_tree_id, split_nul, write_own_commit


def write_reverted_tree(repo: Repo, commit: Commit, head: str | None) -> str:
    """Write HEAD's tree without a commit's change, and return its id. A merge is taken against its first parent."""
    if not head or not is_ancestor(repo, commit.sha, head):
        raise EvolveError(f"{commit.sha[:10]} is not on this branch", "switch to a branch that has it")
    # Before git 2.40 merge-tree cannot be told its base, so both sides are made children of the commit.
    parent_tree = f"{commit.parents[0]}^{{tree}}" if commit.parents else empty_tree_id(repo)
    ours = write_own_commit(repo, f"{head}^{{tree}}", "One side of a revert", commit.sha)
    theirs = write_own_commit(repo, parent_tree, "One side of a revert", commit.sha)
    arguments = ("merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs)
    merged = repo.run(*arguments, check=False, online=True)
    if not merged.stdout:
        raise GitError(arguments, merged.stderr)
    tree, *conflicts = split_nul(merged.stdout.decode(errors="replace"))
    if merged.returncode:
        raise _explain_conflict(commit, conflicts)
    return tree


def _explain_conflict(commit: Commit, paths: list[str]) -> EvolveError:
    name = commit.sha[:10]
    where = f" in {', '.join(paths[:3])}" if paths else ""
    command = f"git revert -m 1 {name}" if len(commit.parents) > 1 else f"git revert {name}"
    return EvolveError(f"reverting {name} conflicts{where}, so nothing was changed", f"resolve it with `{command}`")


def write_revert_commit(repo: Repo, commit: Commit, tree: str, head: str, reason: str) -> str:
    """Write the revert commit, signed if the user's commits are, and return its id."""
    options = ["-p", head]
    if repo.query("config", "--type=bool", "commit.gpgSign") == "true":
        options.append("-S")
    identity = None if has_identity(repo) else OWN_IDENTITY
    message = _make_message(commit, reason)
    return repo.text("-c", "i18n.commitEncoding=UTF-8", "commit-tree", *options, tree, stdin=message, env=identity)


def _make_message(commit: Commit, reason: str) -> str:
    """Return a revert's message as git words it, with the reason in between."""
    message = f'Revert "{commit.subject}"\n\n'
    if reason:
        message += f"{reason}\n\n"
    message += f"This reverts commit {commit.sha}"
    if len(commit.parents) > 1:
        message += f", reversing\nchanges made to {commit.parents[0]}"
    return f"{message}.\n"


def has_identity(repo: Repo) -> bool:
    return all(repo.ask("var", f"GIT_{role}_IDENT") for role in ("AUTHOR", "COMMITTER"))
