"""Which of a node's secrets reaches the stand-in Hub, and which messages `hub inbox` lists."""

import hashlib
import json

import pytest

from gitevolve.exchange.hub.traffic import find_traffic_log

STORED, EXPORTED, IN_FILE = "a1" * 32, "b2" * 32, "c3" * 32
SEEDED = {"node_id": "node_store", "node_secret": STORED, "node_secret_version": "3", "node_secret_source": "env_seed"}
ROTATED = SEEDED | {"node_secret_source": "hub_rotate"}
REFUSED = {"node_secret_env_suppressed": "sha256:" + hashlib.sha256(EXPORTED.encode()).hexdigest()}
VERSION_HEADER = "X-EvoMap-Node-Secret-Version"


def write_store(folder, state):
    folder.mkdir(parents=True)
    (folder / "state.json").write_text(json.dumps(state))


@pytest.fixture
def search(cli, hub):
    """Searches the Hub, and gives the secret and the version that were sent."""

    def run():
        hub.routes["GET /a2a/assets/semantic-search"] = {}
        cli("hub", "search", "leak")
        return hub.last.headers["Authorization"].removeprefix("Bearer "), hub.last.headers[VERSION_HEADER]

    return run


@pytest.mark.parametrize(
    ("state", "variables", "expected"),
    [
        (ROTATED, {"A2A_NODE_SECRET": EXPORTED, "A2A_NODE_SECRET_VERSION": "2"}, (STORED, "3")),
        (ROTATED | {"node_secret": "cut"}, {"A2A_NODE_SECRET": EXPORTED}, (EXPORTED, None)),
        (SEEDED, {"A2A_NODE_SECRET": EXPORTED, "EVOMAP_NODE_SECRET": IN_FILE}, (EXPORTED, None)),
        (SEEDED, {"EVOMAP_NODE_SECRET": EXPORTED, "EVOMAP_NODE_SECRET_VERSION": "7"}, (EXPORTED, "7")),
        (SEEDED, {"A2A_NODE_SECRET": STORED}, (STORED, "3")),
        (SEEDED, {"A2A_NODE_SECRET": "cut"}, (STORED, "3")),
        (SEEDED | REFUSED, {"A2A_NODE_SECRET": EXPORTED}, (STORED, "3")),
        (SEEDED | REFUSED, {"A2A_NODE_SECRET": IN_FILE}, (IN_FILE, None)),
        (SEEDED | {"node_secret_version": 4}, {}, (STORED, "4")),
        (SEEDED | {"node_secret_version": "4\r\nX: y"}, {}, (STORED, None)),
    ],
)
def test_the_secret_is_chosen_in_evolvers_order(search, home, monkeypatch, state, variables, expected):
    write_store(home / ".evomap/mailbox", state)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert search() == expected
    assert expected[0] not in find_traffic_log().read_text()


def test_a_moved_store_is_read_and_its_rotated_secret_beats_the_file(search, cli, hub, home, monkeypatch):
    write_store(home / "elsewhere", ROTATED)
    (home / ".evomap").mkdir()
    (home / ".evomap/node_secret").write_text(IN_FILE)
    (home / ".evomap/node_id").write_text("node_file")
    assert search() == (IN_FILE, None)

    monkeypatch.setenv("EVOLVER_PROXY_STORE", str(home / "elsewhere"))
    assert search() == (STORED, "3")
    hub.routes["POST /a2a/heartbeat"] = {}
    assert cli.json("hub", "status")[0]["node_id"] == "node_store"


def test_an_oauth_token_goes_without_a_version(search, home):
    write_store(home / ".evomap/mailbox", ROTATED)
    (home / ".evomap/oauth_token.json").write_text(json.dumps({"access_token": "oauth-1"}))
    assert search() == ("oauth-1", None)


def test_registering_keeps_the_secrets_version(search, cli, hub):
    hub.routes["POST /a2a/hello"] = {"your_node_id": "node_9", "node_secret": STORED, "node_secret_version": 1}
    cli("hub", "register", "--yes")
    assert search() == (STORED, "1")


def test_the_inbox_reads_past_sent_messages_and_lists_none_of_them(cli, proxy):
    sent = [{"id": f"out{number}", "direction": "outbound"} for number in range(130)]
    received = [{"id": f"in{number}", "direction": "inbound"} for number in range(3)]
    stored = [received[0], *sent, *received[1:]]

    def list_page(request):
        return {"messages": stored[int(request.fields["offset"]) :][: int(request.fields["limit"])]}

    proxy.routes["GET /dm/list"] = list_page
    assert cli.json("hub", "inbox") == received
    assert cli.json("hub", "inbox", "-n", "2") == received[:2]
