from gitevolve.core.errors import logged_errors
from gitevolve.learn import studies
from stories import with_fix


def test_a_commit_that_cannot_be_studied_is_logged_and_holds_up_no_other(repo, monkeypatch):
    cause, fix = with_fix(repo)
    study = studies.study
    monkeypatch.setattr(studies, "study", lambda commit, *rest: study(commit, *rest) if commit.sha == fix else 1 / 0)
    first, second = studies.studies(repo.open(), [cause, fix])
    assert first is None and second.commit.sha == fix
    assert [error["where"] for error in logged_errors(repo.open().state_dir)] == [f"learning {cause[:10]}"]
