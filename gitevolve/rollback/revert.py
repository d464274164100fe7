"""A revert commit, made away from the work tree, so that a conflict leaves no trace."""

from gitevolve.core.errors import EvolveError
from gitevolve.git.commits import Commit, is_ancestor
from gitevolve.git.repo import OWN_IDENTITY, GitError, Repo
from gitevolve.rollback.trees import commit_of, nothing, split


def reverted_tree(repo: Repo, commit: Commit, head: str | None) -> str:
    """HEAD's tree without a commit's change. A merge is taken against its first parent."""
    name = commit.sha[:10]
    if not head or not is_ancestor(repo, commit.sha, head):
        raise EvolveError(f"{name} is not on this branch", "switch to a branch that has it")
    # Before git 2.40 merge-tree cannot be told its base, so both sides are made children of the commit.
    undone = f"{commit.parents[0]}^{{tree}}" if commit.parents else nothing(repo)
    sides = [commit_of(repo, tree, "One side of a revert", commit.sha) for tree in (f"{head}^{{tree}}", undone)]
    arguments = ("merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", *sides)
    merged = repo.run(*arguments, check=False, online=True)
    if not merged.stdout:
        raise GitError(arguments, merged.stderr)
    tree, *conflicts = split(merged.stdout.decode(errors="replace"))
    if merged.returncode:
        where = f" in {', '.join(conflicts[:3])}" if conflicts else ""
        by_hand = f"git revert {'-m 1 ' if len(commit.parents) > 1 else ''}{name}"
        raise EvolveError(f"reverting {name} conflicts{where}, so nothing was changed", f"resolve it with `{by_hand}`")
    return tree


def revert_commit(repo: Repo, commit: Commit, tree: str, head: str, reason: str) -> str:
    """Worded as git words it, and signed if the user's commits are."""
    merge = f", reversing\nchanges made to {commit.parents[0]}" if len(commit.parents) > 1 else ""
    paragraphs = (f'Revert "{commit.subject}"', reason, f"This reverts commit {commit.sha}{merge}.\n")
    signing = ["-S"] if repo.query("config", "--type=bool", "commit.gpgSign") == "true" else []
    return repo.text(
        *("-c", "i18n.commitEncoding=UTF-8", "commit-tree", *signing, "-p", head, tree),
        stdin="\n\n".join(filter(None, paragraphs)),
        env=None if has_identity(repo) else OWN_IDENTITY,
    )


def has_identity(repo: Repo) -> bool:
    return all(repo.ask("var", f"GIT_{role}_IDENT") for role in ("AUTHOR", "COMMITTER"))
