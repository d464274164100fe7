"""What the messages of a branch or of a patch series, taken together, say in answer to the guard."""

from collections.abc import Sequence

from gitevolve.classify.citations import find_acknowledgements, find_reverted_commits
from gitevolve.git.commits import Commit


def merge_messages(messages: Sequence[str]) -> str:
    """Return one message with every revert that these name, and every acknowledgement that they make."""
    reverts = []
    trailers = []
    for message in messages:
        reverts += [f"This reverts commit {name}." for name in find_reverted_commits(message)]
        trailers += [f"Evolve-Ack: {name} {how}".rstrip() for name, how in find_acknowledgements(message).items()]
    return "\n".join(["Several commits", "", *reverts, "", *trailers])


def list_standing_commits(commits: Sequence[Commit]) -> list[Commit]:
    """Return a branch's commits, parents first, less each one that the branch takes back and the revert that does."""
    standing: dict[str, Commit] = {}
    # For each revert that has cancelled commits of the branch, those commits.
    cancelled: dict[str, list[Commit]] = {}
    for commit in commits:
        taken_back = []
        is_internal = False
        for name in find_reverted_commits(commit.message):
            for sha in [sha for sha in standing if sha.startswith(name)]:
                taken_back.append(standing.pop(sha))
            # Reverting such a revert brings its commits back.
            for sha in [sha for sha in cancelled if sha.startswith(name)]:
                is_internal = True
                standing |= {restored.sha: restored for restored in cancelled.pop(sha)}
        if taken_back:
            cancelled[commit.sha] = taken_back
        is_pure_revert = (taken_back or is_internal) and not find_acknowledgements(commit.message)
        if not is_pure_revert:
            standing[commit.sha] = commit
    return list(standing.values())
