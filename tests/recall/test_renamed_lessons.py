"""A file keeps its lessons when it is renamed."""

from gitevolve.learn.catch_up import start


def client(limit):
    return f"def connect(host):\n    connection = open_socket(host, timeout={limit})\n    return connection\n"


def test_a_renamed_file_keeps_the_lessons_of_its_fixes_and_reverts(repo):
    start(repo.open())
    repo.commit("Add the client", {"net.py": client(1)})
    repo.commit("Fix the crash when a slow host times out", {"net.py": client(5)})
    repo.commit("Close connections early", {"net.py": client(5) + "\n\ndef close(link):\n    link.abort()\n"})
    repo.git("revert", "--no-edit", "HEAD")
    repo.commit("Move the client", {"net.py": None, "lib/client.py": client(5)})
    for path in ("lib/client.py", "lib"):
        assert [lesson["origin"] for lesson in repo.json("lessons", "--path", path)] == ["revert", "fix"]
    assert repo.json("lessons", "--path", "other.py") == []
