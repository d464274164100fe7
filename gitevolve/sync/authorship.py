"""Commits that leave for a remote are the user's, since a host may take only known committers or signed commits."""

from gitevolve.core.errors import EvolveError
from gitevolve.git.commits import commit_graph, read_commits
from gitevolve.git.repo import OWN_IDENTITY, GitError, Repo


def as_user(repo: Repo, tip: str, base: str | None = None) -> str:
    """Write the commits after `base` again as the user, signed if the user signs commits. Returns the new tip."""
    identity = _identity(repo)
    # Unlike `git commit`, `commit-tree` does not read this setting.
    signs = repo.ask("config", "--type=bool", "commit.gpgSign") == "true"
    signing = "--gpg-sign" if signs else "--no-gpg-sign"
    for commit in read_commits(repo, list(commit_graph(repo, [tip], [base] if base else []))):
        parent = ("-p", base) if base else ()
        tree = f"{commit.sha}^{{tree}}"
        try:
            base = repo.text("commit-tree", signing, *parent, "-m", commit.message, tree, env=identity)
        except GitError as error:
            if not signs:
                raise
            cause = f"cannot sign the journal's commit, as commit.gpgSign asks ({error.cause})"
            raise EvolveError(cause, "nothing was lost; get `git commit` to sign, then sync again") from None
    return base or tip


def _identity(repo: Repo) -> dict[str, str]:
    """Return the variables that make git's committer the author too; gitevolve's own if git knows of none."""
    committer = repo.ask("var", "GIT_COMMITTER_IDENT")
    if not committer:
        return OWN_IDENTITY
    name, _, rest = committer.partition(" <")
    return {"GIT_AUTHOR_NAME": name, "GIT_AUTHOR_EMAIL": rest.partition(">")[0]}
