from gitevolve.core.errors import read_errors
from gitevolve.learn import commit_reader
from stories import with_fix


def test_a_commit_that_cannot_be_analysed_is_logged_and_holds_up_no_other(repo, monkeypatch):
    cause, fix = with_fix(repo)
    analyse = commit_reader.analyse_commit
    monkeypatch.setattr(
        commit_reader, "analyse_commit", lambda commit, *rest: analyse(commit, *rest) if commit.sha == fix else 1 / 0
    )
    first, second = commit_reader.analyse_commits(repo.open(), [cause, fix])
    assert first is None and second.commit.sha == fix
    assert [error["where"] for error in read_errors(repo.open().state_dir)] == [f"learning {cause[:10]}"]
