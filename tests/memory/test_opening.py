import pytest

from gitevolve.core.errors import ERROR_LOG, EvolveError, log_error, read_errors
from gitevolve.git.repo import Repo
from gitevolve.memory.index.database import INDEX_FILE, DamagedIndex
from gitevolve.memory.store import IndexDiscarded, open_memory
from team import Member, Team


def test_opening_a_synced_memory_takes_two_git_calls(tmp_path, monkeypatch):
    ours = Team(tmp_path).first
    for title in ("Close the socket", "Flush the log"):
        ours.remember(title)
        ours.sync()
    repo = ours.open()
    # The first opening reads the remote's journal through once.
    with open_memory(repo):
        pass

    calls = []
    run = Repo.run

    def run_counted(self, *arguments, **options):
        calls.append(arguments)
        return run(self, *arguments, **options)

    monkeypatch.setattr(Repo, "run", run_counted)
    with open_memory(repo):
        assert len(calls) == 2, calls


def test_an_index_that_is_reported_damaged_is_discarded_and_nothing_is_lost(tmp_path):
    ours = Member.create(tmp_path / "ours")
    ours.remember("Close the socket")
    with pytest.raises(IndexDiscarded), open_memory(ours.open()):
        raise DamagedIndex("a line in the index does not match its digest")
    assert not (ours.open().state_dir / INDEX_FILE).exists()
    assert ours.titles() == {"Close the socket"}


@pytest.mark.parametrize("padding", [0, 470])
def test_the_error_log_keeps_no_secret_nor_part_of_one(tmp_path, padding):
    token = "ghp_" + "Ab3dEf6hIj9kLm2nOp5qRs8tUv1wXy4zAb7c"
    log_error(tmp_path, "worker", EvolveError(f"{'x' * padding} git said {token}", f"revoke {token}"))
    assert token[:8] not in (tmp_path / ERROR_LOG).read_text()
    assert read_errors(tmp_path)[0]["cause"].endswith("git said [redacted]")
