"""This machine's standing with the Hub: its status, and registering it."""

import os
import re
from typing import Any

from gitevolve.core.errors import EvolveError
from gitevolve.exchange.gep import environment
from gitevolve.exchange.hub.access import credentials_dir, hub_url, store_node
from gitevolve.exchange.hub.client import Hub, Request, listed
from gitevolve.exchange.hub.traffic import traffic_log
from gitevolve.exchange.records import Record

MAX_NAME_LENGTH = 32


def status(hub: Hub) -> dict[str, Any]:
    """With no Proxy and no node, it answers without the network."""
    held, reply = hub.credentials, hub.proxy_status
    via = "proxy" if reply else "direct" if held.kind else None
    if not reply and held.kind and held.node_id:
        reply = heartbeat(hub)
    reply = reply or Record({})
    return {
        "via": via,
        "hub": hub_url(),
        "node_id": reply.text("node_id") or held.node_id or None,
        "credentials": held.kind or ("expired" if held.oauth_expired else None),
        "traffic_log": str(traffic_log()),
        "messages": len(listed(reply, "pending_events", "events")) if via == "direct" else reply.get("inbound_pending"),
        "reply": reply.data,
    }


def heartbeat(hub: Hub) -> Record:
    return hub.direct(Request("POST", "/a2a/heartbeat", {"node_id": hub.node_id}))


def register(hub: Hub, name: str) -> dict[str, Any]:
    """It never replaces a secret: a running Proxy rotates its own, and the two would lock each other out."""
    folder = credentials_dir()
    if hub.credentials.node_secret or hub.proxy_status:
        raise EvolveError("this machine already has a node", "`git evolve hub status` shows it")
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise EvolveError(f"a node's name has 1 to {MAX_NAME_LENGTH} characters")
    # The Hub gives the secret once, so there must be somewhere to keep it.
    folder.mkdir(0o700, parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK):
        raise EvolveError(f"cannot write to {folder}", "check its permissions")
    payload = {"name": name, "capabilities": {}, "env_fingerprint": environment()}
    reply, secret = hub.hello(payload, "Register this machine as a node of the Hub?")
    node_id = reply.plain("your_node_id") or hub.credentials.node_id
    if not all(re.fullmatch(r"[!-~]{1,500}", value) for value in (node_id, secret)):
        raise EvolveError("the Hub's reply has no usable node id and secret", "nothing was stored")
    store_node(node_id, secret, reply.plain("node_secret_version"))
    claim = {key: reply.plain(key)[:500] for key in ("claim_code", "claim_url")}
    return {"node_id": node_id, "stored_in": str(folder), **claim}
