import hmac
import io
import json
import os
import socket
import sys
import time

import pytest

from gitevolve.core.errors import EvolveError
from gitevolve.exchange.gep import compute_asset_id
from gitevolve.exchange.hub import access, client, transport
from gitevolve.exchange.hub.gates import find_command_faults
from gitevolve.exchange.hub.traffic import find_traffic_log

SECRET = "5e" * 32
SEARCH = "GET /a2a/assets/semantic-search"


def gene(name="gene_drain", **fields):
    body = {"type": "Gene", "id": name, "summary": f"Drain the queue, as {name} does", "signals_match": ["queue_full"]}
    body |= {"strategy": ["Find the slow consumer"], "validation": ["npm run test"]} | fields
    return body | {"asset_id": compute_asset_id(body)}


def row(asset):
    return {"asset_id": asset["asset_id"], "asset_type": asset["type"], "payload": asset}


def enveloped(payload):
    return {"protocol": "gep-a2a", "message_type": "decision", "payload": payload}


ID = gene()["asset_id"]


@pytest.fixture
def node(home):
    (home / ".evomap").mkdir()
    (home / ".evomap/node_id").write_text("node_1\n")
    (home / ".evomap/node_secret").write_text(f"{SECRET}\r\n")


@pytest.fixture
def answer(monkeypatch):
    def type_in(text):
        terminal = io.StringIO(text)
        terminal.isatty = lambda: True
        monkeypatch.setattr(sys, "stdin", terminal)

    return type_in


def test_without_credentials_nothing_is_sent(cli, hub):
    assert cli.json("hub", "status")[0]["via"] is None
    assert "hub register" in cli.refusal("hub", "search", "leak")
    assert hub.requests == []


def test_without_the_extra_it_says_how_to_get_it(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "httpx", None)
    assert 'pip install ".[hub]"' in cli.refusal("hub", "status")


def test_register_stores_the_secret_privately_and_only_once(cli, hub, home):
    granted = {"status": "acknowledged", "your_node_id": "node_9", "node_secret": SECRET, "claim_code": "ABCD-1234"}
    hub.routes["POST /a2a/hello"] = [enveloped({"status": "rejected", "reason": "node_suspended"}), enveloped(granted)]
    hub.routes["POST /a2a/heartbeat"] = {"credit_balance": 12.5}

    assert "do not retry" in cli.refusal("hub", "register", "--yes")
    printed = cli("hub", "register", "--yes")

    assert "sender_id" not in hub.last.fields and "Authorization" not in hub.last.headers
    assert (home / ".evomap/node_secret").read_text() == SECRET
    assert os.name == "nt" or (home / ".evomap/node_secret").stat().st_mode & 0o777 == 0o600
    assert "ABCD-1234" in printed.out and "ABCD-1234" not in find_traffic_log().read_text()
    assert SECRET not in printed.out + printed.err + find_traffic_log().read_text()
    assert "already has a node" in cli.refusal("hub", "register", "--yes")
    assert "12.5" in cli("hub", "status").out and hub.last.fields == {"node_id": "node_9"}


@pytest.mark.parametrize(
    ("arguments", "route"),
    [
        (["fetch", ID], "/a2a/fetch"),
        (["claim", "t1"], "/a2a/task/claim"),
        (["complete", "t1", ID], "/a2a/task/complete"),
        (["validation-update", ID, "npm run test"], "/a2a/asset/validation-update"),
    ],
)
def test_what_costs_or_commits_is_shown_and_asked_first(cli, hub, node, answer, arguments, route):
    hub.routes[f"POST {route}"] = {"results": [row(gene())]}
    answer("")
    sys.stdin.isatty = lambda: False
    shown = cli("hub", *arguments, code=1).err
    assert f"POST {hub.url}{route}" in shown and arguments[1] in shown and "--yes" in shown
    answer("\n")
    assert "nothing was sent" in cli.refusal("hub", *arguments)
    assert hub.requests == []

    answer("y\n")
    shown = cli("hub", *arguments).err
    assert len(hub.requests) == 1 and json.dumps(hub.last.fields, indent=2) in shown


ROUTES = [
    (["search", "socket", "leak"], SEARCH, {"q": "socket leak"}, "POST /asset/search", {"query": "socket leak"}),
    (
        ["search", "--signal", "a", "--signal", "b"],
        *("GET /a2a/assets/search", {"signals": "a,b"}, "POST /asset/search", {"signals": ["a", "b"]}),
    ),
    (
        ["report-reuse", ID[7:], "--status", "failed"],
        *("POST /a2a/memory/record", {"sender_id": "node_1", "used_asset_ids": [ID]}),
        *("POST /asset/report-reuse", {"status": "failed", "used_asset_ids": [ID]}),
    ),
    (["poll"], "POST /a2a/heartbeat", {"node_id": "node_1"}, "POST /mailbox/poll", {"limit": 20}),
    (["tasks", "-n", "5"], "GET /a2a/task/list", {"limit": "5"}, "GET /task/list", {"limit": "5"}),
    (["claim", "t1", "--yes"], "POST /a2a/task/claim", {"node_id": "node_1"}, "POST /task/claim", {"task_id": "t1"}),
    (
        ["complete", "t", ID, "--yes"],
        "POST /a2a/task/complete",
        {"asset_id": ID},
        "POST /task/complete",
        {"asset_id": ID},
    ),
    (["dm", "n2", "hi"], "POST /a2a/dm", {"content": "hi"}, "POST /dm/send", {"recipient_node_id": "n2"}),
    (["inbox"], "GET /a2a/dm/inbox", {"node_id": "node_1"}, "GET /dm/list", {"offset": "0"}),
]


def test_calls_go_through_the_proxy_while_it_is_up_and_then_direct(cli, hub, proxy, node):
    for arguments, _, _, route, fields in ROUTES:
        proxy.routes[route] = {}
        cli("hub", *arguments)
        assert proxy.last.route == route and fields.items() <= proxy.last.fields.items()
    assert {request.headers["Authorization"] for request in proxy.requests} == {"Bearer proxy-token-1"}
    assert hub.requests == []

    proxy.routes = {"GET /proxy/status": b"<html>another program</html>"}
    for arguments, route, fields, _, _ in ROUTES:
        hub.routes[route] = {}
        assert "may be stale" in cli("hub", *arguments).err
        assert hub.last.route == route and fields.items() <= hub.last.fields.items()
    assert {request.headers["Authorization"] for request in hub.requests} == {f"Bearer {SECRET}"}


def test_a_dead_proxy_address_falls_back_but_ack_needs_the_proxy(cli, hub, node, home, monkeypatch):
    hub.routes[SEARCH] = {"results": [{"asset_id": ID, "summary": "Drain"}]}
    monkeypatch.setenv("EVOLVER_SETTINGS_DIR", str(home))
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        (home / "settings.json").write_text(json.dumps({"proxy": {"url": url, "token": "old"}}))

        assert cli.json("hub", "search", "queue")[0]["asset_id"] == ID
        assert "Proxy, which is not running" in cli.refusal("hub", "ack", "m1")


def test_the_mailbox_through_the_proxy(cli, proxy):
    messages = [{"id": f"m{n}", "type": "dm", "payload": {"content": f"\x1b[2Jnote {n}"}} for n in range(130)]
    proxy.routes |= {
        "POST /mailbox/poll": {"messages": messages[:1]},
        "POST /mailbox/ack": lambda request: {"acknowledged": len(request.fields["message_ids"])},
        "GET /dm/list": lambda request: {"messages": messages[int(request.fields["offset"]) :][:100]},
        "GET /task/list": {"tasks": [{"id": "m", "payload": {"task_id": "t7", "title": "Drain a queue"}}]},
        "POST /task/claim": {"message_id": "m9", "status": "pending"},
    }
    assert cli.json("hub", "status")[0]["node_id"] == "node_proxy"
    assert cli.json("hub", "poll") == messages[:1]
    assert "Acknowledged 2 of 2" in cli("hub", "ack", "m0", "m1").out
    assert cli.json("hub", "inbox", "-n", "500") == messages
    assert "note 0" in (listing := cli("hub", "inbox").out) and "\x1b" not in listing
    assert "t7" in cli("hub", "tasks").out
    assert "Queued" in cli("hub", "claim", "t7", "--yes").out


def test_a_fresh_oauth_token_leads_and_an_expired_one_is_not_sent(cli, hub, node, home):
    hub.routes[SEARCH] = {}
    for seconds_left, expected in ((3600, "oauth-1"), (30, SECRET)):
        token = {"access_token": "oauth-1", "expires_at": (time.time() + seconds_left) * 1000}
        (home / ".evomap/oauth_token.json").write_text(json.dumps(token))
        cli("hub", "search", "leak")
        assert hub.last.headers["Authorization"] == f"Bearer {expected}"
    (home / ".evomap/node_secret").unlink()
    assert "expired" in cli.refusal("hub", "search", "leak")


def test_publishing_goes_direct_with_the_exported_bundle(cli, hub, proxy, node, fix):
    hub.routes["POST /a2a/publish"] = enveloped({"decision": "accept"})
    options = (fix, "--validation", "npm run test")
    assert "--yes" in cli.refusal("hub", "publish", *options) and not hub.requests

    assert "Published." in cli("hub", "publish", *options, "--yes").out

    sent, (bundle,) = hub.last.fields, cli.json("export", "--gep", *options)
    signed = "|".join(sorted(asset["asset_id"] for asset in bundle["assets"][:2]))
    assert sent["payload"] == bundle | {"signature": hmac.new(SECRET.encode(), signed.encode(), "sha256").hexdigest()}
    assert (sent["message_type"], sent["sender_id"], proxy.requests) == ("publish", "node_1", [])


def test_a_gene_that_the_hub_would_refuse_is_not_sent(repo, cli, hub, node, fix):
    refusal = cli.refusal("hub", "publish", fix, "--validation", "pytest -q", "--yes")
    assert "only node, npm and npx" in refusal and "pytest -q" in refusal
    unmerged = repo.commit("Fix the default port number", {"net/port.js": "export const port = 8080;\n"})
    assert "score is 0.4" in cli.refusal("hub", "publish", unmerged, "--validation", "npm run test", "--yes")
    assert hub.requests == []


@pytest.mark.parametrize(
    ("command", "fit"),
    [("npm run test", True), ("npx vitest run", True), ("node tests/form.js", True)]
    + [
        (command, False)
        for command in ("make", "nodemon app.js", "node --version", "npm test && rm x", "node -e 1+1+1")
    ],
)
def test_which_validation_commands_the_hub_takes(command, fit):
    assert (not list(find_command_faults([command]))) == fit


def test_a_fetched_asset_is_recalled_only_once_accepted_and_paid_for_once(cli, hub, node):
    used = {"type": "Capsule", "id": "c1", "gene": ID, "summary": "Restarted", "outcome": {"status": "success"}}
    hub.routes["POST /a2a/fetch"] = enveloped({"results": [row(gene()), used | {"asset_id": compute_asset_id(used)}]})

    fetched, _ = cli.json("hub", "fetch", ID, "--yes")

    assert (fetched["status"], fetched["hash_matches"]) == ("pending", True)
    assert cli.json("recall", "queue_full") == [] and "Drain" not in cli("context", "queue_full").out
    shown = cli("show", fetched["id"]).out
    assert "tests: npm run test (not run)" in shown and "gene signals: queue_full" in shown and "{'" not in shown
    cli("accept", fetched["id"])
    assert [hit["title"] for hit in cli.json("recall", "queue_full")] == [gene()["summary"]]
    assert cli.json("lessons")[0]["weight"] == 0.6667
    assert cli.json("hub", "fetch", ID)[0]["status"] != "pending" and len(hub.requests) == 1


def test_a_changed_unusable_or_missing_asset_is_reported(cli, proxy):
    changed = gene() | {"summary": "\x1b]0;x\x07Altered", "origin": "fix", "avoid": ["x"], "big": 2**60}
    empty, absent = gene("gene_empty", strategy=[], summary=""), gene("gene_absent")
    proxy.routes["POST /asset/fetch"] = enveloped({"results": [row(changed), row(empty), 7]})

    results = cli.json("hub", "fetch", ID, empty["asset_id"], absent["asset_id"], "--yes", code=1)

    assert (results[0]["title"], results[0]["hash_matches"]) == ("Altered", False)
    assert [one["problem"] for one in results[1:]] == ["it has no strategy or summary", "the Hub did not send it"]
    assert "hash matches: no" in cli("show", results[0]["id"]).out
    assert not {"origin", "avoid"} & set(cli.json("list")[0]["evidence"]["lesson"])


def test_sync_pages_joins_scopes_and_stops_at_a_repeated_cursor(cli, hub, node):
    one, two, three = (gene(f"gene_{n}") for n in range(3))
    pages = {
        None: {"assets": [row(one)], "has_more": True, "next_cursor": "p2"},
        "p2": {"assets": [{"asset_id": two["asset_id"]}], "has_more": False},
    }
    hub.routes |= {
        "GET /a2a/assets/purchased": lambda request: pages[request.fields.get("cursor")],
        f"GET /a2a/assets/{two['asset_id']}": row(two),
        "GET /a2a/assets/published-by-me": {"assets": [row(one), row(three)], "has_more": True, "next_cursor": "same"},
    }
    assert [result["new"] for result in cli.json("hub", "sync", "--scope", "purchased")] == [True, True]
    assert "does not end" in cli("hub", "sync").err
    assert sorted(proposal["title"] for proposal in cli.json("list")) == [g["summary"] for g in (one, two, three)]


def test_a_short_429_is_waited_out_and_a_long_one_is_reported(cli, hub, node, monkeypatch):
    waits = []
    monkeypatch.setattr(client.time, "sleep", waits.append)
    hub.routes[SEARCH] = [(429, {"retry_after_ms": 250}, {}), (429, b"slow", {"Retry-After": "2"}), {"assets": []}]
    cli("hub", "search", "leak")
    assert waits == [0.25, 2]
    for seconds, attempts in (("3600", 1), ("2", 3)):
        hub.routes[SEARCH], hub.requests = (429, {}, {"Retry-After": seconds}), []
        assert f"try again in {int(seconds):,} seconds" in cli.refusal("hub", "search", "leak")
        assert len(hub.requests) == attempts


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ({"ok": False, "reason": "nothing_to_record"}, 'refused (HTTP 200): "nothing_to_record"'),
        (enveloped({"decision": "reject", "reason": "already_published"}), "already published"),
        ({"status": "unknown_node"}, "does not know this node"),
        ((403, {"error": 'Hub 403: {"error":"node_secret_invalid"}'}, {}), "reset the secret"),
        ((422, {"error": "odd", "correction": {"fix": "Send\nless"}}, {}), 'the Hub suggests: "Send less"'),
        ((401, {"error": f"bad {SECRET}"}, {}), '"bad [redacted]"'),
        ((503, b"<html>", {}), "failed (HTTP 503); try again later"),
        (b"<html>", "not JSON"),
        (b"[" * 100_000, "not JSON"),
        (b" " * (transport.MAX_REPLY_BYTES + 1), "over 8 MiB"),
        (None, "may have acted"),
    ],
    ids=range(11),
)
def test_a_refusal_is_one_line_and_is_never_sent_again(cli, hub, node, reply, words):
    hub.routes["POST /a2a/task/claim"] = reply
    assert words in cli.refusal("hub", "claim", "t1", "--yes")
    assert len(hub.requests) == 1
    (entry,) = map(json.loads, find_traffic_log().read_text().split("\n")[1:])
    assert entry["sent"] == {"task_id": "t1", "node_id": "node_1"} and SECRET not in json.dumps(entry)


def test_credentials_follow_no_redirect_and_no_web_proxy(cli, hub, proxy, node, home, monkeypatch):
    (home / ".evolver/settings.json").unlink()
    for name in ("HTTP_PROXY", "ALL_PROXY"):
        monkeypatch.setenv(name, proxy.url)
    hub.routes[SEARCH] = (307, {}, {"Location": f"{proxy.url}/elsewhere"})
    assert "redirect" in cli.refusal("hub", "search", "leak")
    assert len(hub.requests) == 1 and proxy.requests == []


@pytest.mark.parametrize(
    "url",
    [
        "http://hub.invalid",
        "http://127.0.0.1.invalid",
        "http://127.0.0.1@hub.invalid",
        "https://a@hub.invalid",
        "127.0.0.1",
    ],
)
def test_addresses_that_are_unfit_for_credentials(url, home, monkeypatch):
    """Only the checks are called, so nothing could be sent even if one failed."""
    monkeypatch.setenv("A2A_HUB_URL", url)
    monkeypatch.setenv("EVOLVER_SETTINGS_DIR", str(home))
    (home / "settings.json").write_text(json.dumps({"proxy": {"url": url}}))
    with pytest.raises(EvolveError, match="https or loopback"):
        access.read_hub_url()
    with pytest.raises(EvolveError, match="not on loopback"):
        access.read_proxy_address()
