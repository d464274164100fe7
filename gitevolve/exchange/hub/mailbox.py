"""Messages, tasks and direct messages. Through the Proxy, what is sent is only queued."""

from collections.abc import Sequence
from typing import NamedTuple

from gitevolve.core.errors import EvolveError
from gitevolve.exchange.hub.client import Hub
from gitevolve.exchange.hub.node import read_pending_messages, send_heartbeat
from gitevolve.exchange.hub.transport import Request, read_list
from gitevolve.exchange.records import ForeignRecord
from gitevolve.memory.events.fields import Json
from gitevolve.memory.redact import redact

PAGE_SIZE = 100
MAX_MESSAGES_READ = 10_000
MAX_MESSAGE_LENGTH = 8_000
SENDER_KEYS = ("sender_node_id", "from_node_id", "sender_id", "from")


class DirectMessage(NamedTuple):
    id: str
    sender: str
    text: str


def poll_messages(hub: Hub, message_type: str | None, limit: int) -> list[ForeignRecord]:
    """Return the waiting messages, oldest first. The Proxy repeats them until they are acknowledged."""
    if hub.has_proxy:
        query: Json = {"limit": limit}
        if message_type:
            query["type"] = message_type
        reply = hub.call_proxy(Request("POST", "/mailbox/poll", query))
        return read_list(reply, "messages")
    # All of them, whatever the limit: the Hub may not send them twice.
    messages = read_pending_messages(send_heartbeat(hub))
    if message_type is None:
        return messages
    return [message for message in messages if message.plain("type") == message_type]


def acknowledge_messages(hub: Hub, message_ids: Sequence[str]) -> ForeignRecord:
    return hub.call_proxy(Request("POST", "/mailbox/ack", {"message_ids": message_ids}))


def list_tasks(hub: Hub, limit: int) -> list[ForeignRecord]:
    if hub.has_proxy:
        reply = hub.call_proxy(Request("GET", "/task/list", {"limit": limit}))
        return [_unwrap_payload(message) for message in read_list(reply, "tasks")]
    reply = hub.call_direct(Request("GET", "/a2a/task/list", {"limit": limit}))
    return read_list(reply, "tasks")[:limit]


def claim_task(hub: Hub, task_id: str) -> ForeignRecord:
    return _post_about_task(hub, "/task/claim", {"task_id": task_id}, "Claim this task?")


def complete_task(hub: Hub, task_id: str, asset_id: str) -> ForeignRecord:
    fields = {"task_id": task_id, "asset_id": asset_id}
    return _post_about_task(hub, "/task/complete", fields, "Submit this asset as the task's answer?")


def send_message(hub: Hub, recipient: str, text: str) -> ForeignRecord:
    if not text.strip() or len(text) > MAX_MESSAGE_LENGTH:
        raise EvolveError(f"a message has 1 to {MAX_MESSAGE_LENGTH:,} characters")
    content = redact(text)
    if content != text:
        hub.notify("A secret, a private path or a control character was taken out of the message.")
    message = {"recipient_node_id": recipient, "content": content}
    if hub.has_proxy:
        return hub.call_proxy(Request("POST", "/dm/send", message))
    return hub.call_direct(Request("POST", "/a2a/dm", {"sender_id": hub.node_id, **message}))


def read_inbox(hub: Hub, limit: int) -> list[ForeignRecord]:
    """Return the direct messages that this node has received, newest first."""
    if not hub.has_proxy:
        reply = hub.call_direct(Request("GET", "/a2a/dm/inbox", {"node_id": hub.node_id}))
        return _keep_inbound(read_list(reply, "messages"))[:limit]
    # The Proxy lists what was sent along with what was received.
    received: list[ForeignRecord] = []
    for offset in range(0, MAX_MESSAGES_READ, PAGE_SIZE):
        reply = hub.call_proxy(Request("GET", "/dm/list", {"limit": PAGE_SIZE, "offset": offset}))
        page = read_list(reply, "messages")
        received += _keep_inbound(page)
        if len(received) >= limit or len(page) < PAGE_SIZE:
            return received[:limit]
    hub.notify(f"Only the newest {MAX_MESSAGES_READ:,} messages were read.")
    return received


def summarise_message(message: ForeignRecord) -> DirectMessage:
    body = _unwrap_payload(message)
    return DirectMessage(message.plain("id"), body.plain(*SENDER_KEYS), body.text("content", width=500))


def _unwrap_payload(message: ForeignRecord) -> ForeignRecord:
    """Return what a message says. The Proxy keeps that in a payload, and the Hub does not."""
    return message.nested("payload") or message


def _keep_inbound(messages: list[ForeignRecord]) -> list[ForeignRecord]:
    return [message for message in messages if message.word("direction") != "outbound"]


def _post_about_task(hub: Hub, path: str, fields: Json, question: str) -> ForeignRecord:
    if hub.has_proxy:
        return hub.call_proxy(Request("POST", path, fields), question)
    return hub.call_direct(Request("POST", f"/a2a{path}", {**fields, "node_id": hub.node_id}), question)
