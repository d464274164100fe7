"""Making one call: choosing the Proxy or the Hub, asking first, waiting out a 429, and logging."""

import json
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from http import HTTPStatus

from gitevolve.core.errors import EvolveError
from gitevolve.core.text import counted
from gitevolve.exchange.hub.access import Address, read_credentials, read_hub_url, read_proxy_address
from gitevolve.exchange.hub.refusals import REGISTER, explain_refusal, is_refusal
from gitevolve.exchange.hub.traffic import hide_secrets, log_traffic
from gitevolve.exchange.hub.transport import Reply, Request, make_envelope, send_request
from gitevolve.exchange.records import ForeignRecord
from gitevolve.memory.events.fields import Json

PROBE_SECONDS = 3
REPLY_SECONDS = 30
ATTEMPTS = 3
LONGEST_WAIT_SECONDS = 15
# A longer Retry-After is no wait worth naming.
RETRY_AFTER_DIGITS = 7

# Given a question and what would be sent, it returns only if the user agrees.
Confirm = Callable[[str, str], None]


class Hub:
    """The way to the Hub for one command. A call that has a `question` is sent only if the user agrees."""

    def __init__(self, confirm: Confirm, notify: Callable[[str], None]) -> None:
        try:
            import httpx  # noqa: F401
        except ImportError:
            cure = 'run `pip install ".[hub]"` in a clone of gitevolve'
            raise EvolveError("the hub commands need the hub extra", cure) from None
        self.confirm = confirm
        self.notify = notify
        self.credentials = read_credentials()
        # Every secret met so far, to be kept out of the log and the output.
        self._secrets = {self.credentials.node_secret, self.credentials.oauth_token}

    @cached_property
    def proxy_status(self) -> ForeignRecord | None:
        """None unless a Proxy answers as one. Settled before anything is sent, so that nothing is sent twice."""
        proxy = read_proxy_address()
        if not proxy:
            return None
        with suppress(EvolveError):
            reply = self._send_and_log(proxy, Request("GET", "/proxy/status", {}), PROBE_SECONDS)
            if reply.status == HTTPStatus.OK and reply.record.word("status") == "running":
                return self._check_reply(proxy, reply)
        self.notify(f"No Proxy answers at {proxy.url} with the stored token; its address may be stale.")
        return None

    @property
    def has_proxy(self) -> bool:
        return self.proxy_status is not None

    @property
    def node_id(self) -> str:
        if not self.credentials.node_id:
            raise EvolveError("there is no node id on this machine", "run `git evolve hub register`")
        return self.credentials.node_id

    def call_proxy(self, request: Request, question: str = "") -> ForeignRecord:
        proxy = read_proxy_address() if self.has_proxy else None
        if not proxy:
            raise EvolveError("this needs Evolver's local Proxy, which is not running", "start it, then try again")
        reply = self._ask_and_send(proxy, request, question)
        return self._check_reply(proxy, reply)

    def call_direct(self, request: Request, question: str = "") -> ForeignRecord:
        address = self._choose_hub_address()
        reply = self._ask_and_send(address, request, question)
        return self._check_reply(address, reply)

    def say_hello(self, payload: Json, question: str) -> tuple[ForeignRecord, str]:
        """Return the reply and the new node's secret, which no other reply is allowed to carry."""
        address = Address("Hub", read_hub_url(), self.credentials.oauth_token)
        envelope = make_envelope("hello", self.credentials.node_id, payload)
        reply = self._ask_and_send(address, Request("POST", "/a2a/hello", envelope), question)
        return self._check_reply(address, reply), reply.record.plain("node_secret")

    def _choose_hub_address(self) -> Address:
        credentials = self.credentials
        if credentials.oauth_token:
            return Address("Hub", read_hub_url(), credentials.oauth_token)
        if credentials.node_secret:
            return Address("Hub", read_hub_url(), credentials.node_secret, credentials.secret_version)
        if credentials.oauth_expired:
            raise EvolveError("the stored OAuth token has expired", "run `evolver login`")
        raise EvolveError("there are no Hub credentials on this machine", REGISTER)

    def _ask_and_send(self, address: Address, request: Request, question: str) -> Reply:
        if question:
            fields = json.dumps(request.fields, indent=2, ensure_ascii=False)
            self.confirm(question, f"{request.method} {address.url}{request.path}\n{fields}")
        reply = self._send_and_log(address, request, REPLY_SECONDS)
        attempts = 1
        # Only a 429 is tried again: after any other failure the Hub may already have acted.
        while reply.status == HTTPStatus.TOO_MANY_REQUESTS:
            wait = _read_wait_seconds(reply)
            if wait is None or wait > LONGEST_WAIT_SECONDS or attempts == ATTEMPTS:
                raise _explain_rate_limit(wait)
            self.notify(f"The Hub is limiting requests; waiting {wait:g} s.")
            time.sleep(wait)
            reply = self._send_and_log(address, request, REPLY_SECONDS)
            attempts += 1
        return reply

    def _send_and_log(self, address: Address, request: Request, seconds: float) -> Reply:
        entry = {
            "via": address.name.lower(),
            "method": request.method,
            "url": address.url + request.path,
            "sent": request.fields,
        }
        self._secrets.add(address.token)
        try:
            reply = send_request(address, request, seconds)
        except EvolveError as error:
            log_traffic({**entry, "error": error.cause}, self._secrets)
            raise
        self._secrets.add(reply.record.plain("node_secret"))
        log_traffic({**entry, "status": reply.status, "received": reply.body}, self._secrets)
        return reply

    def _check_reply(self, address: Address, reply: Reply) -> ForeignRecord:
        """Return a reply's body without its secrets, or raise if it is no success."""
        body = ForeignRecord(hide_secrets(reply.record.data, self._secrets))
        if HTTPStatus.MULTIPLE_CHOICES <= reply.status < HTTPStatus.BAD_REQUEST:
            raise EvolveError(f"the {address.name} answered with a redirect", "none is followed; check its address")
        if reply.status >= HTTPStatus.BAD_REQUEST or is_refusal(body):
            raise explain_refusal(address.name, reply.status, body)
        if reply.body is None:
            raise EvolveError(f"the reply from {address.url} is not JSON", f"check the {address.name}'s address")
        return body


def _read_wait_seconds(reply: Reply) -> float | None:
    """Return how long a 429 asks us to wait. None if it does not say, as the Proxy's never does."""
    milliseconds = reply.record.number("retry_after_ms")
    if milliseconds is not None and milliseconds >= 0:
        return milliseconds / 1000
    if reply.retry_after.isdecimal() and len(reply.retry_after) <= RETRY_AFTER_DIGITS:
        return int(reply.retry_after)
    return None


def _explain_rate_limit(wait: float | None) -> EvolveError:
    cure = "try again later"
    if wait is not None and wait >= 1:
        cure = f"try again in {counted(round(wait), 'second')}"
    return EvolveError("the Hub is limiting requests (HTTP 429)", cure)
