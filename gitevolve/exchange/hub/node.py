"""This machine as a node of the Hub: its status, and registering it."""

import os
import re
from typing import NamedTuple

from gitevolve.core.errors import EvolveError
from gitevolve.exchange.gep import describe_environment
from gitevolve.exchange.hub.access import find_credentials_dir, read_hub_url, store_node
from gitevolve.exchange.hub.client import Hub
from gitevolve.exchange.hub.traffic import find_traffic_log
from gitevolve.exchange.hub.transport import Request, read_list
from gitevolve.exchange.records import ForeignRecord
from gitevolve.memory.events.fields import Json

MAX_NAME_LENGTH = 32
MAX_CLAIM_LENGTH = 500
USABLE_CREDENTIAL = r"[!-~]{1,500}"
VIA_PROXY = "proxy"
VIA_DIRECT = "direct"


class NodeStatus(NamedTuple):
    """The fields are the keys of `hub status --json`."""

    # None if this machine has no way to the Hub.
    via: str | None
    hub: str
    node_id: str | None
    # Their kind, or "expired".
    credentials: str | None
    traffic_log: str
    # How many are waiting. The Proxy's figure is passed on as it came.
    messages: object
    reply: Json


class Registration(NamedTuple):
    """The fields are the keys of `hub register --json`."""

    node_id: str
    stored_in: str
    claim_code: str
    claim_url: str


def read_status(hub: Hub) -> NodeStatus:
    """Return how the Hub is reached. With no Proxy and no node, this does not use the network."""
    credentials = hub.credentials
    via = None
    reply = ForeignRecord({})
    waiting = None
    if hub.proxy_status is not None:
        via = VIA_PROXY
        reply = hub.proxy_status
        waiting = reply.get("inbound_pending")
    elif credentials.kind:
        via = VIA_DIRECT
        if credentials.node_id:
            reply = send_heartbeat(hub)
        waiting = len(read_pending_messages(reply))

    login = credentials.kind
    if not login and credentials.oauth_expired:
        login = "expired"
    return NodeStatus(
        via=via,
        hub=read_hub_url(),
        node_id=reply.text("node_id") or credentials.node_id or None,
        credentials=login or None,
        traffic_log=str(find_traffic_log()),
        messages=waiting,
        reply=reply.data,
    )


def send_heartbeat(hub: Hub) -> ForeignRecord:
    return hub.call_direct(Request("POST", "/a2a/heartbeat", {"node_id": hub.node_id}))


def read_pending_messages(heartbeat_reply: ForeignRecord) -> list[ForeignRecord]:
    return read_list(heartbeat_reply, "pending_events", "events")


def register_node(hub: Hub, name: str) -> Registration:
    """Register this machine, and store the id and secret that the Hub gives it."""
    # A secret is never replaced: a running Proxy rotates its own, and the two would lock each other out.
    if hub.credentials.node_secret or hub.has_proxy:
        raise EvolveError("this machine already has a node", "`git evolve hub status` shows it")
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise EvolveError(f"a node's name has 1 to {MAX_NAME_LENGTH} characters")
    # The Hub gives the secret once, so there must be somewhere to keep it.
    folder = find_credentials_dir()
    folder.mkdir(0o700, parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK):
        raise EvolveError(f"cannot write to {folder}", "check its permissions")

    payload = {"name": name, "capabilities": {}, "env_fingerprint": describe_environment()}
    reply, secret = hub.say_hello(payload, "Register this machine as a node of the Hub?")
    node_id = reply.plain("your_node_id") or hub.credentials.node_id
    if not re.fullmatch(USABLE_CREDENTIAL, node_id) or not re.fullmatch(USABLE_CREDENTIAL, secret):
        raise EvolveError("the Hub's reply has no usable node id and secret", "nothing was stored")
    store_node(node_id, secret, reply.plain("node_secret_version"))
    return Registration(
        node_id=node_id,
        stored_in=str(folder),
        claim_code=reply.plain("claim_code")[:MAX_CLAIM_LENGTH],
        claim_url=reply.plain("claim_url")[:MAX_CLAIM_LENGTH],
    )
