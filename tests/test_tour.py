"""The commands of docs/tour.md print what the page shows.

They run on a small history with the same names in it. To run them on Flask, name a clone in GITEVOLVE_TEST_FLASK.
"""

import os
import re
from pathlib import Path

from sandbox import Sandbox

PAGE = (Path(__file__).parents[1] / "docs/tour.md").read_text(encoding="utf-8")
ADDRESS = "https://github.com/pallets/flask"
# Read at import, since every test's environment is sealed.
REAL_FLASK = os.environ.get("GITEVOLVE_TEST_FLASK")

APP = """\
class Flask:
    def create_url_adapter(self, request):
        wanted_host = self.settings.configured_host
        return self.url_map.bind_request(request, wanted_host)
"""
HOST_CHECK = "        if self.url_map.host_matching:\n            wanted_host = request.actual_host\n"
CLI = """\
class SeparatedPathType:
    def convert(self, text):
        names = text.split(self.separator)
        return [super().check_path(name) for name in names]
"""


def make_small_flask(path):
    repo = Sandbox.create(path)
    repo.commit("Start", {"src/flask/app.py": APP, "src/flask/cli.py": CLI})
    fixed_cli = CLI.replace("        return [super().", "        parent_type = super()\n        return [parent_type.")
    repo.commit(
        "fix super call in list comprehension\n\n`flask run --extra-files` raised a TypeError.",
        {"src/flask/cli.py": fixed_cli},
    )
    repo.commit(
        "fix subdomain_matching=False behavior\n\nRequests for any other host failed with a 404.",
        {
            "src/flask/app.py": APP.replace("        return", HOST_CHECK + "        return"),
            "tests/test_basic.py": "def test_server_name_matching(app):\n    assert app.create_url_adapter(None)\n",
        },
    )
    repo.git("tag", "3.1.0")
    return repo.path


def comparable(text):
    """Without the ids and line numbers, which only Flask itself has."""
    if not REAL_FLASK:
        text = re.sub(r"\b[0-9a-f]{10}\b|(?<=\.py:)\d+", "", text)
    return " ".join(text.split())


def test_the_tour_runs_as_written(tmp_path):
    source = REAL_FLASK or make_small_flask(tmp_path / "upstream")
    (set_up,) = re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)
    Sandbox(tmp_path).run("sh", "-ec", set_up.replace(ADDRESS, f"'{source}' flask"))
    flask = Sandbox(tmp_path / "flask")
    # No worker may outlive the test.
    flask.evolve("config", "hooks.background", "false")

    steps = re.findall(r"(?m)^\$ (.*)\n((?:[^$`\n].*\n)*)", PAGE)
    assert len(steps) == 7
    for command, shown in steps:
        done = flask.run("sh", "-c", command, code=1 if "--strict" in command else 0)
        printed = comparable(done.stdout + done.stderr)
        for line in shown.splitlines():
            assert comparable(line) in printed, command
