"""Messages, tasks and direct messages. Through the Proxy, what is sent is only queued."""

from collections.abc import Sequence
from typing import Any

from gitevolve.core.errors import EvolveError
from gitevolve.exchange.hub.client import Hub, Request, listed
from gitevolve.exchange.hub.node import heartbeat
from gitevolve.exchange.records import Record
from gitevolve.memory.redact import redact

PAGE_SIZE = 100
MAX_MESSAGES_READ = 10_000
MAX_MESSAGE_LENGTH = 8_000


def poll(hub: Hub, message_type: str | None, limit: int) -> list[Record]:
    """Oldest first. The Proxy repeats them until they are acknowledged."""
    if hub.proxy_status:
        query = {"limit": limit, **({"type": message_type} if message_type else {})}
        return listed(hub.via_proxy(Request("POST", "/mailbox/poll", query)), "messages")
    # All of them, whatever the limit: the Hub may not send them twice.
    events = listed(heartbeat(hub), "pending_events", "events")
    return [event for event in events if message_type in (None, event.plain("type"))]


def acknowledge(hub: Hub, message_ids: Sequence[str]) -> Record:
    return hub.via_proxy(Request("POST", "/mailbox/ack", {"message_ids": message_ids}))


def tasks(hub: Hub, limit: int) -> list[Record]:
    if not hub.proxy_status:
        return listed(hub.direct(Request("GET", "/a2a/task/list", {"limit": limit})), "tasks")[:limit]
    messages = listed(hub.via_proxy(Request("GET", "/task/list", {"limit": limit})), "tasks")
    return [Record(task) if isinstance(task := message.get("payload"), dict) else message for message in messages]


def claim(hub: Hub, task_id: str) -> Record:
    return _about_task(hub, "/task/claim", {"task_id": task_id}, "Claim this task?")


def complete(hub: Hub, task_id: str, asset_id: str) -> Record:
    fields = {"task_id": task_id, "asset_id": asset_id}
    return _about_task(hub, "/task/complete", fields, "Submit this asset as the task's answer?")


def send_message(hub: Hub, recipient: str, text: str) -> Record:
    if not text.strip() or len(text) > MAX_MESSAGE_LENGTH:
        raise EvolveError(f"a message has 1 to {MAX_MESSAGE_LENGTH:,} characters")
    message = {"recipient_node_id": recipient, "content": redact(text)}
    if message["content"] != text:
        hub.notify("A secret, a private path or a control character was taken out of the message.")
    if hub.proxy_status:
        return hub.via_proxy(Request("POST", "/dm/send", message))
    return hub.direct(Request("POST", "/a2a/dm", {"sender_id": hub.node_id, **message}))


def inbox(hub: Hub, limit: int) -> list[Record]:
    """Return the direct messages that this node has received, newest first."""
    if not hub.proxy_status:
        reply = hub.direct(Request("GET", "/a2a/dm/inbox", {"node_id": hub.node_id}))
        return _keep_inbound(listed(reply, "messages"))[:limit]
    # The Proxy lists what was sent along with what was received.
    received: list[Record] = []
    for offset in range(0, MAX_MESSAGES_READ, PAGE_SIZE):
        reply = hub.via_proxy(Request("GET", "/dm/list", {"limit": PAGE_SIZE, "offset": offset}))
        page = listed(reply, "messages")
        received += _keep_inbound(page)
        if len(received) >= limit or len(page) < PAGE_SIZE:
            break
    else:
        hub.notify(f"Only the newest {MAX_MESSAGES_READ:,} messages were read.")
    return received[:limit]


def _keep_inbound(messages: list[Record]) -> list[Record]:
    return [message for message in messages if message.word("direction") != "outbound"]


def gist(message: Record) -> tuple[str, str, str]:
    """A direct message's id, sender and text. The Proxy keeps the last two in a payload."""
    body = Record(payload) if isinstance(payload := message.get("payload"), dict) else message
    sender = next(filter(None, map(body.plain, ("sender_node_id", "from_node_id", "sender_id", "from"))), "")
    return message.plain("id"), sender, body.text("content", 500)


def _about_task(hub: Hub, path: str, fields: dict[str, Any], question: str) -> Record:
    if hub.proxy_status:
        return hub.via_proxy(Request("POST", path, fields), question)
    return hub.direct(Request("POST", f"/a2a{path}", fields | {"node_id": hub.node_id}), question)
