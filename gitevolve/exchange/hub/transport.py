"""One HTTP request to the Hub or the Proxy, and the envelope that their messages travel in."""

import json
import os
import time
from typing import NamedTuple

from gitevolve import __version__
from gitevolve.core.errors import EvolveError
from gitevolve.exchange.hub.access import Address, is_loopback
from gitevolve.exchange.records import ForeignRecord
from gitevolve.memory.events.base import format_time
from gitevolve.memory.events.fields import Json

MAX_REPLY_MIB = 8
MAX_REPLY_BYTES = MAX_REPLY_MIB * 1024 * 1024
# Where a reply that is a bare list is put, so that every reply is an object.
BARE_LIST_KEY = "items"


class Request(NamedTuple):
    method: str
    path: str
    # The query of a GET, or the body of a POST.
    fields: Json


class Reply(NamedTuple):
    status: int
    # Out of its envelope. None if it was not JSON.
    body: Json | None
    retry_after: str

    @property
    def record(self) -> ForeignRecord:
        """Its body as it came, with any secret still in it."""
        return ForeignRecord(self.body or {})


def make_envelope(message_type: str, sender: str, payload: Json) -> Json:
    milliseconds = time.time_ns() // 1_000_000
    envelope: Json = {
        "protocol": "gep-a2a",
        "protocol_version": "1.0.0",
        "message_type": message_type,
        "message_id": f"msg_{milliseconds}_{os.urandom(4).hex()}",
        "timestamp": format_time(),
    }
    if sender:
        envelope["sender_id"] = sender
    envelope["payload"] = payload
    return envelope


def read_list(reply: ForeignRecord, *keys: str) -> list[ForeignRecord]:
    """Return the objects in a reply's list. The Hub's clients disagree on where that is, so each key is tried."""
    for key in (*keys, BARE_LIST_KEY):
        items = reply.get(key)
        if isinstance(items, list):
            return [ForeignRecord(item) for item in items if isinstance(item, dict)]
    return []


def send_request(address: Address, request: Request, seconds: float) -> Reply:
    """Send a request once, and return the reply whatever its status."""
    # An optional extra, which `Hub` has checked for.
    import httpx

    try:
        return _stream_reply(address, request, seconds)
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.InvalidURL) as error:
        raise EvolveError(f"cannot reach the {address.name} at {address.url}: {error}", "nothing was sent") from None
    except httpx.HTTPError as error:
        cause = f"no whole reply from the {address.name} at {address.url}: {error}"
        raise EvolveError(cause, "it may have acted on the request, so check before you repeat it") from None


def _stream_reply(address: Address, request: Request, seconds: float) -> Reply:
    import httpx

    url = address.url + request.path
    headers = _make_headers(address)
    query = None
    content = None
    if request.method == "GET":
        query = request.fields
    else:
        content = json.dumps(request.fields)
    # A web proxy named in the environment must not see plain-http loopback traffic, with its token.
    may_use_web_proxy = not is_loopback(address.url)

    received = bytearray()
    deadline = time.monotonic() + seconds
    with (
        httpx.Client(trust_env=may_use_web_proxy, timeout=seconds, follow_redirects=False) as client,
        client.stream(request.method, url, params=query, content=content, headers=headers) as response,
    ):
        for chunk in response.iter_bytes():
            received += chunk
            if len(received) > MAX_REPLY_BYTES or time.monotonic() > deadline:
                raise EvolveError(f"the {address.name}'s reply is over {MAX_REPLY_MIB} MiB, or too slow")
    return Reply(response.status_code, _parse_body(bytes(received)), response.headers.get("Retry-After", ""))


def _make_headers(address: Address) -> dict[str, str]:
    headers = {"User-Agent": f"gitevolve/{__version__}", "Content-Type": "application/json"}
    if address.token:
        headers["Authorization"] = f"Bearer {address.token}"
    if address.secret_version:
        headers["X-EvoMap-Node-Secret-Version"] = address.secret_version
    return headers


def _parse_body(content: bytes) -> Json | None:
    try:
        body = json.loads(content or b"{}", parse_constant=str)
    except (ValueError, RecursionError):
        return None
    if isinstance(body, list):
        return {BARE_LIST_KEY: body}
    if not isinstance(body, dict):
        return None
    is_envelope = "protocol" in body or "message_type" in body
    payload = body.get("payload")
    if is_envelope and isinstance(payload, dict):
        return payload
    return body
