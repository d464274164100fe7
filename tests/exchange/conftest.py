"""A stand-in for the Hub and the Proxy on loopback. Every test here points at it, so none can reach the real Hub."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import pytest

from gitevolve.cli.main import run_command


class StandIn(HTTPServer):
    """`routes` maps "METHOD /path" to a body, (status, body, headers), a function, or a list of these in turn."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.routes, self.requests = {}, []
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def __exit__(self, *details):
        self.shutdown()
        self.server_close()

    @property
    def last(self):
        return self.requests[-1]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, content = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        fields = json.loads(content) if content else dict(parse_qsl(url.query))
        request = SimpleNamespace(route=f"{self.command} {url.path}", fields=fields, headers=self.headers)
        self.server.requests.append(request)
        answer = self.server.routes.get(request.route, (404, {"error": "no such route"}, {}))
        answer = answer.pop(0) if isinstance(answer, list) else answer
        answer = answer(request) if callable(answer) else answer
        if answer is None:
            return
        status, body, headers = answer if isinstance(answer, tuple) else (200, answer, {})
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    do_POST = do_GET

    def log_message(self, *details):
        pass


@pytest.fixture(autouse=True)
def hub(home, monkeypatch):
    with StandIn() as server:
        monkeypatch.setenv("A2A_HUB_URL", server.url)
        yield server


@pytest.fixture
def proxy(home):
    with StandIn() as server:
        server.routes["GET /proxy/status"] = {"status": "running", "node_id": "node_proxy", "inbound_pending": 2}
        (home / ".evolver").mkdir()
        settings = {"proxy": {"url": server.url, "pid": 1, "token": "proxy-token-1"}}
        (home / ".evolver/settings.json").write_text(json.dumps(settings))
        yield server


class Cli:
    """`git evolve` in this process, which is several times cheaper than a new one."""

    def __init__(self, capsys):
        self.capsys = capsys

    def __call__(self, *arguments, code=0):
        actual = run_command([str(word) for word in arguments])
        printed = self.capsys.readouterr()
        assert actual == code, printed
        return printed

    def json(self, *arguments, **options):
        return [json.loads(line) for line in self(*arguments, "--json", **options).out.splitlines()]

    def refusal(self, *arguments):
        """The last line, since what would be sent is shown before it."""
        line = self(*arguments, code=1).err.splitlines()[-1]
        assert "internal error" not in line
        return line


@pytest.fixture
def cli(repo, capsys, monkeypatch):
    monkeypatch.chdir(repo.path)
    return Cli(capsys)


@pytest.fixture
def store(tmp_path):
    """Writes a file of a store outside the repository: text as it is, records as JSON or JSONL."""

    def write(name, content):
        path = tmp_path / "store" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str | bytes):
            lines = name.endswith(".jsonl")
            content = "".join(json.dumps(one) + "\n" for one in content) if lines else json.dumps(content, indent=2)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def fix(repo, cli):
    """A learned fix that the remote's default branch has."""
    source = "export function send(socket, data) {\n  socket.write(data);\n%s}\n"
    repo.commit("Add the client", {"net/client.js": source % ""})
    message = "Fix a socket leak on timeout\n\nThe pool ran dry because a timed-out socket was never closed."
    sha = repo.commit(message, {"net/client.js": source % "  socket.on('timeout', closeSocket);\n"})
    repo.git("remote", "add", "origin", str(repo.path))
    repo.git("fetch", "-q", "origin")
    repo.git("remote", "set-head", "origin", "main")
    cli("learn")
    return sha
