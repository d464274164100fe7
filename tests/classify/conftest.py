import pytest

from gitevolve.classify.classifier import classify
from gitevolve.core.config import load_config
from gitevolve.git.diffs import commit_changes


@pytest.fixture
def change_of(repo):
    """The change from some files to others, as git reports it."""

    def change(before, after):
        repo.commit("Start", before)
        return next(commit_changes(repo.open(), [repo.commit("Change", after)]))

    return change


@pytest.fixture
def classified(repo, change_of):
    def run(before, after, message=""):
        return classify(change_of(before, after), message, load_config(repo.path, repo.path / ".git" / "evolve"))

    return run
