"""One project's life, told through the command line, so that any release can play it.

Dates and contents are fixed, so every release must give it the same ids. Add to the end only: the fixtures of
earlier releases were made from the steps that are here.
"""

import json
import os
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

ENVIRONMENT = {
    **{f"GIT_{role}_NAME": "Test" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "test@example.com" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_DATE": "2026-03-02T00:00:00Z" for role in ("AUTHOR", "COMMITTER")},
}
WHEN = "2026-03-01T00:00:00Z"
CLIENTS = ("claude", "gemini", "codex", "cursor")
OWN_SETTINGS = '{\n  "hooks": {}\n}\n'

LEAKY = """\
def fetch(address, request):
    connection = connect(address, timeout=5)
    try:
        return connection.exchange(request)
    except TimeoutError:
        return None
"""
CLOSING = LEAKY.replace("        return None\n", "        connection.close()\n        return None\n")
FIX_MESSAGE = """\
Fix socket leak when a request times out

The server ran out of file descriptors under load, because fetch returned without closing its connection.
"""
POOL = """\
def open_pool(settings):
    # One pool for each process.
    pool = create_pool(settings.address, size=4)
    register_for_shutdown(pool)
    return pool


def drain(pool):
    for connection in pool.connections:
        connection.close()
    pool.mark_as_drained()
"""
# A statement over several lines, a short line, single quotes, and an edit of indentation alone.
WRAPPED_CALL = "create_pool(\n        settings.address,\n        size=4096,\n        name='café',\n    )\n    n = 0"
HUGE_POOL = POOL.replace("create_pool(settings.address, size=4)", WRAPPED_CALL).replace("    pool.m", "        pool.m")
RETRY = "def retry(action):\n    for attempt in range(3):\n        action(attempt)\n"
ENDLESS_RETRY = RETRY.replace("for attempt in range(3)", "for attempt in itertools.count()")
READER = "def read(stream):\n    return yaml.{}(stream)\n"
APP = 'def port(config):\n    return config["{}"]\n\n\nport({{"port": 1}})\n'
SHARED_LESSON = "Invoices round to whole cents"
FORGOTTEN_LESSON = "Deploy only on Mondays"
PURGED_TEXT = "Rotate the quartz passphrase"

FOREIGN_STORES = {
    "memory/evolution/memory_graph.jsonl": {
        "timestamp": WHEN,
        "gene_id": "ad_hoc",
        "signals": ["log_error"],
        "outcome": {"status": "failed", "score": 0.3, "note": "The queue overflowed"},
    },
    "assets/gep/genes.json": {
        "genes": [{"type": "Gene", "id": "gene_drain", "signals_match": ["queue_full"], "strategy": ["Drain it"]}]
    },
    ".memory/evolution_ledger.json": [
        {"timestamp": WHEN, "status": "PROCESSED", "type": "barrier", "payload": {"rule": "Migrate in a transaction."}}
    ],
    ".kodelythecc/memory/memories.jsonl": {
        "id": "00112233aabbccdd",
        "captured_at": WHEN,
        "problem": "Webhook: the signature check fails",
        "approach": "Verify against the raw body.",
    },
}


class Story:
    """Plays in `folder`, which gets `repo` and `remote.git`.

    `run(arguments)` runs the program in the current folder, and returns its exit code, stdout and stderr.
    """

    def __init__(self, folder, run):
        self.folder, self.repo, self.run = Path(folder), Path(folder) / "repo", run
        # What tests need to refer to: commits, lessons and proposals.
        self.ids = {}
        self.json_keys = defaultdict(set)
        self.minute = 0

    def play(self):
        """Changes the current folder."""
        self.repo.mkdir()
        os.chdir(self.repo)
        self.git("init", "-q", "-b", "main", "--template=")
        self.git("init", "-q", "-b", "main", "--template=", "--bare", "../remote.git")
        self.git("remote", "add", "origin", "../remote.git")
        self.fill_an_archive()
        self.fix_and_revert()
        self.remember_and_forget()
        self.rewrite_history()
        self.review_proposals()
        self.import_other_tools()
        self.promote_rules()
        self.git("push", "-q", "origin", "main")
        self.json("sync")
        self.cure_a_command()
        self.validate_and_roll_back()
        self.read_everything()
        self.install()

    def fill_an_archive(self):
        """With lines of a type that no release knows."""
        line = {"v": 1, "type": "unheard_of", "timestamp": WHEN, "padding": "x" * 50_000}
        lines = [line | {"id": f"padding-{number}"} for number in range(3)]
        lines.append(line | {"id": "quoting", "padding": PURGED_TEXT})
        self.write({"../lines.jsonl": "".join(json.dumps(one) + "\n" for one in lines)})
        self.json("import", "../lines.jsonl")

    def fix_and_revert(self):
        readers = {f"read_{name}.py": READER.format("load") for name in "abc"}
        start = {"client.py": LEAKY, "pool.py": POOL, "retry.py": RETRY, "app.py": APP.format("port"), **readers}
        self.ids["cause"] = self.commit("Add a network client", start)
        self.ids["fix"] = self.commit(f"{FIX_MESSAGE}\nFixes: {self.ids['cause'][:12]}", {"client.py": CLOSING})
        failure = self.ids["failure"] = self.commit("Enlarge the pool", {"pool.py": HUGE_POOL})
        reason = "The database refused connections, because the pool outgrew its limit."
        self.commit(f'Revert "Enlarge the pool"\n\nThis reverts commit {failure}.\n\n{reason}', {"pool.py": POOL})
        for name in "ab":
            self.commit(f"Fix unsafe parsing in {name}", {f"read_{name}.py": READER.format("safe_load")})
        self.commit("Add a logo", {"logo.png": "\0\1\2"})
        self.git("mv", "logo.png", "icon.png")
        self.commit("Rename the logo", {})
        self.ids["purged commit"] = self.commit(PURGED_TEXT, {"vault.py": "ROTATIONS = 2\n"})
        self.json("learn")

    def remember_and_forget(self):
        self.ids["lesson"] = self.json("remember", SHARED_LESSON, "--avoid", "round(total)", "--path", "*.py")[0]["id"]
        self.ids["forgotten"] = self.json("remember", FORGOTTEN_LESSON)[0]["id"]
        self.json("forget", self.ids["forgotten"])
        purged = self.json("remember", f"{PURGED_TEXT} every week")[0]["id"]
        self.json("forget", purged, "--purge")
        self.json("forget", self.ids["purged commit"], "--purge")

    def rewrite_history(self):
        self.commit("Add a clock", {"clock.py": "def now():\n    return time.monotonic()\n"})
        self.json("learn")
        self.git("commit", "-q", "--amend", "-m", "Add a monotonic clock")
        self.commit("Add a draft", {"draft.py": "def draft():\n    return unfinished()\n"})
        self.json("learn")
        self.git("reset", "-q", "--hard", "HEAD~")
        acknowledged = f"Add an estimate\n\nEvolve-Ack: {self.ids['lesson']}"
        self.commit(acknowledged, {"estimate.py": "def estimate(total):\n    return round(total)\n"})

    def review_proposals(self):
        for query in ("feature flags audit", "feature flags in checkout", "feature flags cleanup"):
            self.json("recall", query)
        proposals = {one["type"]: one["id"] for one in self.json("analyze")}
        self.json("accept", proposals["guard"])
        self.json("reject", proposals["routing"], "--note", "Not ours")

    def import_other_tools(self):
        self.write({f"../stores/{name}": json.dumps(content) + "\n" for name, content in FOREIGN_STORES.items()})
        self.json("import", "../stores")

    def promote_rules(self):
        self.json("promote", self.ids["lesson"])
        # A title with no Latin letters gives a rule that is named by a hash.
        lesson = self.json("remember", "Закрывайте соединение после ошибки")[0]["id"]
        self.json("promote", lesson, "--new", "--trigger", "соединение")

    def cure_a_command(self):
        command = ("run", "--", sys.executable, "-S", "app.py")
        self.write({"app.py": APP.format("prot")})
        self.evolve(*command, code=1)
        self.write({"app.py": APP.format("port")})
        self.evolve(*command)

    def validate_and_roll_back(self):
        self.json("config", "validate.commands", '["git version"]')
        self.write({"clock.py": "def now():\n    return time.monotonic_ns()\n"})
        self.json("solidify", "--summary", "Count nanoseconds")
        self.commit("Count nanoseconds", {})
        self.write({"retry.py": ENDLESS_RETRY, "notes.txt": "Untracked work\n"})
        self.json("rollback", "--reason", "Retrying for ever hid the outage")
        self.json("rollback", "--undo")
        self.json("rollback", "--reason", "Retrying for ever hid the outage")

    def read_everything(self):
        self.write({"client.py": LEAKY})
        self.git("add", "client.py")
        self.json("check")
        self.git("reset", "-q", "--hard")
        self.json("recall", "socket leak on timeout")
        self.json("classify", self.ids["fix"])
        self.json("show", self.ids["fix"])
        self.json("show", self.ids["lesson"])
        self.json("context", "socket leak")
        self.json("report", "--output", "../report.html")
        self.json("completion", "bash")
        self.json("sync", "--dry-run")
        self.json("library show", self.json("library list")[0]["id"])
        for command in ("log", "lessons", "stats", "list", "weave", "library log", "library diff", "library path"):
            self.json(command)

    def install(self):
        self.write({".claude/settings.json": OWN_SETTINGS})
        for client in CLIENTS:
            self.json("agent install", client)
        self.json("agent install", "claude", "--user")
        self.json("install")
        self.json("status")

    def git(self, *arguments, **variables):
        return subprocess.check_output(
            ["git", *arguments], cwd=self.repo, env=os.environ | variables, text=True
        ).strip()

    def write(self, files):
        for name, text in files.items():
            (self.repo / name).parent.mkdir(parents=True, exist_ok=True)
            (self.repo / name).write_bytes(text.encode())

    def commit(self, message, files):
        self.write(files)
        self.minute += 1
        date = f"2026-03-01T10:{self.minute:02}:00Z"
        self.git("add", "-A")
        self.git("commit", "-q", "-m", message, GIT_AUTHOR_DATE=date, GIT_COMMITTER_DATE=date)
        return self.git("rev-parse", "HEAD")

    def evolve(self, *arguments, code=0):
        ended, out, err = self.run(list(arguments))
        assert ended == code, f"git evolve {' '.join(arguments)} exited {ended}\n{out}{err}"
        return out

    def json(self, command, *arguments):
        """Returns the command's records, and notes their keys."""
        records = [json.loads(line) for line in self.evolve(*command.split(), "--json", *arguments).splitlines()]
        for record in records:
            self.json_keys[command].update(key_paths(record))
        return records


def key_paths(value, prefix=""):
    """Yields the dotted path of every key, two levels deep."""
    if isinstance(value, list):
        for item in value:
            yield from key_paths(item, prefix)
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield prefix + key
            if not prefix:
                yield from key_paths(inner, f"{key}.")
