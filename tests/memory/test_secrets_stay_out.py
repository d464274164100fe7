"""A secret that is typed or committed reaches none of our files."""

import sys

from team import Team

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
