"""Sending one request: choosing the Proxy or the Hub, asking first, waiting out a 429, and logging."""

import json
import os
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from gitevolve import __version__
from gitevolve.core.errors import EvolveError
from gitevolve.core.text import counted
from gitevolve.exchange.hub.access import Address, credentials, hub_url, is_loopback, stated_proxy
from gitevolve.exchange.hub.refusals import REGISTER, is_refusal, refusal
from gitevolve.exchange.hub.traffic import log_traffic, scrubbed
from gitevolve.exchange.records import Record
from gitevolve.memory.events.legacy import timestamp

PROTOCOL = {"protocol": "gep-a2a", "protocol_version": "1.0.0"}
PROBE_SECONDS = 3
REPLY_SECONDS = 30
MAX_REPLY_BYTES = 8 * 1024 * 1024
ATTEMPTS = 3
LONGEST_WAIT_SECONDS = 15


class Request(NamedTuple):
    method: str
    path: str
    # The query of a GET, or the body of a POST.
    fields: dict[str, Any]


class Reply(NamedTuple):
    status: int
    # Out of its envelope. None if it was not JSON.
    body: dict[str, Any] | None
    retry_after: str


# Given a question and what would be sent, it returns only if the user agrees.
Confirm = Callable[[str, str], None]


class Hub:
    def __init__(self, confirm: Confirm, notify: Callable[[str], None]) -> None:
        try:
            import httpx  # noqa: F401
        except ImportError:
            cure = 'run `pip install ".[hub]"` in a clone of gitevolve'
            raise EvolveError("the hub commands need the hub extra", cure) from None
        self.confirm, self.notify = confirm, notify
        self.credentials = credentials()
        self._secrets = {self.credentials.node_secret, self.credentials.oauth_token}

    @cached_property
    def proxy_status(self) -> Record | None:
        """None unless a Proxy answers as one. Settled before anything is sent, so that nothing is sent twice."""
        if not (proxy := stated_proxy()):
            return None
        with suppress(EvolveError):
            reply = self._exchange(proxy, Request("GET", "/proxy/status", {}), PROBE_SECONDS)
            if reply.status == 200 and Record(reply.body or {}).word("status") == "running":
                return self._checked(proxy, reply)
        self.notify(f"No Proxy answers at {proxy.url} with the stored token; its address may be stale.")
        return None

    @property
    def node_id(self) -> str:
        if not self.credentials.node_id:
            raise EvolveError("there is no node id on this machine", "run `git evolve hub register`")
        return self.credentials.node_id

    def via_proxy(self, request: Request, question: str = "") -> Record:
        if not self.proxy_status or not (proxy := stated_proxy()):
            raise EvolveError("this needs Evolver's local Proxy, which is not running", "start it, then try again")
        return self._checked(proxy, self._send(proxy, request, question))

    def direct(self, request: Request, question: str = "") -> Record:
        token = self.credentials.oauth_token or self.credentials.node_secret
        if not token and self.credentials.oauth_expired:
            raise EvolveError("the stored OAuth token has expired", "run `evolver login`")
        if not token:
            raise EvolveError("there are no Hub credentials on this machine", REGISTER)
        secret_version = "" if self.credentials.oauth_token else self.credentials.secret_version
        address = Address("Hub", hub_url(), token, secret_version)
        return self._checked(address, self._send(address, request, question))

    def hello(self, payload: dict[str, Any], question: str) -> tuple[Record, str]:
        """The reply and the new node's secret, which no other reply is allowed to carry."""
        address = Address("Hub", hub_url(), self.credentials.oauth_token)
        request = Request("POST", "/a2a/hello", envelope("hello", self.credentials.node_id, payload))
        reply = self._send(address, request, question)
        return self._checked(address, reply), Record(reply.body or {}).plain("node_secret")

    def _send(self, address: Address, request: Request, question: str) -> Reply:
        if question:
            fields = json.dumps(request.fields, indent=2, ensure_ascii=False)
            self.confirm(question, f"{request.method} {address.url}{request.path}\n{fields}")
        # Only a 429 is tried again: after any other failure the Hub may already have acted.
        for attempts_left in reversed(range(ATTEMPTS)):
            reply = self._exchange(address, request, REPLY_SECONDS)
            if reply.status != 429:
                break
            wait = _wait_seconds(reply)
            if wait is None or wait > LONGEST_WAIT_SECONDS or not attempts_left:
                when = f"in {counted(round(wait), 'second')}" if wait and wait >= 1 else "later"
                raise EvolveError("the Hub is limiting requests (HTTP 429)", f"try again {when}")
            self.notify(f"The Hub is limiting requests; waiting {wait:g} s.")
            time.sleep(wait)
        return reply

    def _exchange(self, address: Address, request: Request, seconds: float) -> Reply:
        entry = {"via": address.name.lower(), "method": request.method, "url": address.url + request.path}
        self._secrets.add(address.token)
        try:
            reply = _http(address, request, seconds)
        except EvolveError as error:
            log_traffic(entry | {"sent": request.fields, "error": error.cause}, self._secrets)
            raise
        self._secrets.add(Record(reply.body or {}).plain("node_secret"))
        log_traffic(entry | {"sent": request.fields, "status": reply.status, "received": reply.body}, self._secrets)
        return reply

    def _checked(self, address: Address, reply: Reply) -> Record:
        body = Record(scrubbed(reply.body or {}, self._secrets))
        if 300 <= reply.status < 400:
            raise EvolveError(f"the {address.name} answered with a redirect", "none is followed; check its address")
        if reply.status >= 400 or is_refusal(body):
            raise refusal(address.name, reply.status, body)
        if reply.body is None:
            raise EvolveError(f"the reply from {address.url} is not JSON", f"check the {address.name}'s address")
        return body


def envelope(message_type: str, sender: str, payload: dict[str, Any]) -> dict[str, Any]:
    message_id = f"msg_{time.time_ns() // 1_000_000}_{os.urandom(4).hex()}"
    header = {"message_type": message_type, "message_id": message_id, "timestamp": timestamp()}
    return PROTOCOL | header | ({"sender_id": sender} if sender else {}) | {"payload": payload}


def listed(reply: Record, *keys: str) -> list[Record]:
    """The Hub's clients disagree on where a reply keeps its list, so each of `keys` is tried."""
    items = next((value for key in (*keys, "items") if isinstance(value := reply.get(key), list)), [])
    return [Record(item) for item in items if isinstance(item, dict)]


def _http(address: Address, request: Request, seconds: float) -> Reply:
    import httpx

    headers = {"User-Agent": f"gitevolve/{__version__}", "Content-Type": "application/json"}
    headers |= {"Authorization": f"Bearer {address.token}"} if address.token else {}
    if address.secret_version:
        headers["X-EvoMap-Node-Secret-Version"] = address.secret_version
    content, query = (None, request.fields) if request.method == "GET" else (json.dumps(request.fields), None)
    received, deadline = bytearray(), time.monotonic() + seconds
    try:
        # A web proxy named in the environment must not see plain-http loopback traffic, with its token.
        with (
            httpx.Client(trust_env=not is_loopback(address.url), timeout=seconds, follow_redirects=False) as client,
            client.stream(
                request.method, address.url + request.path, params=query, content=content, headers=headers
            ) as response,
        ):
            for chunk in response.iter_bytes():
                received += chunk
                if len(received) > MAX_REPLY_BYTES or time.monotonic() > deadline:
                    raise EvolveError(f"the {address.name}'s reply is over {MAX_REPLY_BYTES >> 20} MiB, or too slow")
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.InvalidURL) as error:
        raise EvolveError(f"cannot reach the {address.name} at {address.url}: {error}", "nothing was sent") from None
    except httpx.HTTPError as error:
        cause = f"no whole reply from the {address.name} at {address.url}: {error or type(error).__name__}"
        raise EvolveError(cause, "it may have acted on the request, so check before you repeat it") from None
    return Reply(response.status_code, _body(bytes(received)), response.headers.get("Retry-After", ""))


def _body(content: bytes) -> dict[str, Any] | None:
    try:
        body = json.loads(content or b"{}", parse_constant=str)
    except (ValueError, RecursionError):
        return None
    if isinstance(body, dict) and isinstance(body.get("payload"), dict) and {"protocol", "message_type"} & set(body):
        body = body["payload"]
    return body if isinstance(body, dict) else {"items": body} if isinstance(body, list) else None


def _wait_seconds(reply: Reply) -> float | None:
    """None if the reply does not say, as the Proxy's never does."""
    milliseconds = Record(reply.body or {}).number("retry_after_ms")
    if milliseconds is not None and milliseconds >= 0:
        return milliseconds / 1000
    return int(reply.retry_after) if reply.retry_after.isdecimal() and len(reply.retry_after) < 8 else None
