import pytest

from hosting import PATH, STALE, Host
from stories import with_fix
from team import Member


@pytest.fixture
def repo(repo):
    return Member(repo.path)


@pytest.fixture
def fix(repo):
    return with_fix(repo)[1]


@pytest.fixture
def host(tmp_path):
    return Host(tmp_path)


@pytest.fixture
def conflicting_fix(host):
    """The id of a fix on main that conflicts with the author's branch."""
    host.author.commit("Return bytes on a timeout", {PATH: STALE})
    return host.land_fix()
