"""A secret that is typed or committed reaches none of our files."""

import sys

import pytest

from gitevolve.memory.index.database import discard_index
from team import Team, lesson_line

PASSWORD = "Sx1eak00Qz"
SEND = "def send(mail):\n    smtp = connect(HOST)\n%s    smtp.send(mail)\n"


def test_no_way_in_keeps_a_secret(tmp_path):
    ours = Team(tmp_path).first
    assignment = f'smtpPass = "{PASSWORD}"'
    ours.commit("Add mail", {"mail.py": SEND % ""})
    message = f"Fix crash in mail with {assignment}\n\nThe server refused us because {assignment} was missing."
    ours.commit(message, {"mail.py": SEND % f"    # It must be {assignment} for now\n    {assignment}\n"})
    ours.remember(f"Log in with {assignment}")
    ours.do("recall", f"quokka zebra dbPwd={PASSWORD}")
    ours.write({"mail.py": SEND % f'    smtp.login("bob", "{PASSWORD}")\n'})
    ours.do("rollback", "--reason", f"It sent {assignment}")
    ours.evolve("run", "--", sys.executable, "-c", f"raise SystemExit('Error: bad {assignment}')", code=1)
    ours.do("report", "--output", str(tmp_path / "report.html"))

    files = [path for path in (ours.path / ".git/evolve").rglob("*") if path.is_file()]
    contents = {path.name: path.read_bytes() for path in (*files, tmp_path / "report.html")}
    contents["journal"] = b"\n".join(ours.lines())
    contents["notes"] = ours.git("log", "--notes=evolve", "--format=%N").encode()
    assert b"[redacted]" in contents["journal"]
    assert [name for name, content in contents.items() if PASSWORD.lower().encode() in content.lower()] == []


@pytest.mark.parametrize("origin", ["remember", "command"])
def test_a_lesson_stored_with_a_secret_leaves_without_it(tmp_path, origin):
    team = Team(tmp_path)
    ours = team.first
    ours.plant(lesson_line(f'Use pwd = "{PASSWORD}" here', origin=origin, quote=[f"+ mysql -p{PASSWORD}"]))
    (stored,) = ours.journal("lesson")

    assert ours.sync("--share", stored["id"])["sent"] >= 1
    discard_index(ours.open().state_dir)
    assert ours.sync()["sent"] == 0
    assert PASSWORD not in team.remote.every_object()
    assert team.joined("second").titles() == {'Use pwd = "[redacted]" here'}
    assert stored in ours.journal("lesson") and len(ours.rows("lessons")) == 1


def test_a_fix_stored_with_a_secret_leaves_without_it(tmp_path, monkeypatch):
    team = Team(tmp_path)
    ours = team.first
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr("gitevolve.memory.redact._hide_secrets", lambda text: text)
        fix = ours.fix("csv", f'Fix crash in csv with pwd = "{PASSWORD}"')
    assert PASSWORD.encode() in b"".join(ours.lines())

    ours.push()
    ours.sync()
    assert PASSWORD.encode() not in b"".join(team.remote.lines())
    assert PASSWORD not in team.remote.git("notes", "--ref=evolve", "show", fix)
    assert [event["commit"] for event in team.remote.journal("outcome")].count(fix) == 1
    assert [lesson["commit"] for lesson in team.remote.journal("lesson")] == [fix]
    assert ours.sync()["sent"] == 0
