"""Where the Hub and the Proxy are, and the credentials that Evolver keeps for them."""

import ipaddress
import json
import os
import re
import time
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from gitevolve.core.errors import EvolveError
from gitevolve.core.files import read_text
from gitevolve.exchange.records import Record

DEFAULT_HUB = "https://evomap.ai"
HUB_VARIABLES = ("A2A_HUB_URL", "EVOMAP_HUB_URL", "EVOLVER_DEFAULT_HUB_URL")
EXPIRY_MARGIN_SECONDS = 60
# No user name, query or backslash, so that every URL parser finds the same host.
PLAIN_URL = r"(?i)https?://[\w.:\[\]-]+(?:/[\w./~-]*)?"


class Address(NamedTuple):
    # "Proxy" or "Hub".
    name: str
    url: str
    token: str


class Credentials(NamedTuple):
    node_id: str
    node_secret: str
    # Empty once it has expired.
    oauth_token: str
    oauth_expired: bool

    @property
    def kind(self) -> str:
        return "oauth_token" if self.oauth_token else "node_secret" if self.node_secret else ""


def is_loopback(url: str) -> bool:
    try:
        host = urlsplit(url).hostname if re.fullmatch(PLAIN_URL, url, re.ASCII) else None
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def hub_url() -> str:
    name = next((name for name in HUB_VARIABLES if os.environ.get(name, "").strip()), "")
    url = os.environ.get(name, DEFAULT_HUB).strip().rstrip("/")
    if not (is_loopback(url) or (re.fullmatch(PLAIN_URL, url, re.ASCII) and url.lower().startswith("https://"))):
        raise EvolveError(f"{name} is not a plain https or loopback address", "credentials are sent to no other kind")
    return url


def proxy_settings_file() -> Path:
    folder = Path(os.environ.get("EVOLVER_SETTINGS_DIR") or Path.home() / ".evolver")
    return Path(os.environ.get("EVOLVER_PROXY_SETTINGS_FILE") or folder / "settings.json")


def stated_proxy() -> Address | None:
    """Read for every call, since the token changes when the Proxy restarts. A crash leaves a stale address."""
    settings = _json_file(proxy_settings_file())
    url = settings.plain("proxy.url").rstrip("/")
    if url and not is_loopback(url):
        raise EvolveError(f"the Proxy's address in {proxy_settings_file()} is not on loopback", "correct or remove it")
    return Address("Proxy", url, _fit_to_send(settings.plain("proxy.token"), "the Proxy's token")) if url else None


def credentials_dir() -> Path:
    return Path(os.environ.get("EVOLVER_HOME") or Path.home() / ".evomap")


def credentials() -> Credentials:
    folder = credentials_dir()
    state, oauth = _json_file(folder / "mailbox" / "state.json"), _json_file(folder / "oauth_token.json")

    def stored(name: str) -> str:
        in_file = read_text(folder / name).strip() if (folder / name).is_file() else ""
        return _fit_to_send(os.environ.get(f"A2A_{name.upper()}", "").strip() or in_file or state.plain(name), name)

    token, expiry = _fit_to_send(oauth.plain("access_token"), "the OAuth token"), oauth.number("expires_at")
    expired = expiry is not None and expiry < (time.time() + EXPIRY_MARGIN_SECONDS) * 1000
    return Credentials(stored("node_id"), stored("node_secret"), "" if expired else token, bool(token) and expired)


def store_node(node_id: str, node_secret: str) -> None:
    """Where Evolver looks for them, readable by their owner alone."""
    for name, value in (("node_secret", node_secret), ("node_id", node_id)):
        path = credentials_dir() / name
        path.touch(0o600)
        path.chmod(0o600)
        path.write_text(value, encoding="utf-8")


def _json_file(path: Path) -> Record:
    try:
        return Record(json.loads(read_text(path)) if path.is_file() else {})
    except (ValueError, RecursionError):
        raise EvolveError(f"{path} is not valid JSON", "repair or remove it") from None


def _fit_to_send(value: str, name: str) -> str:
    """An HTTP library would quote an unfit value in its error."""
    if not re.fullmatch(r"[!-~]*", value):
        raise EvolveError(f"{name} has a space or a character that is not ASCII", "store it again")
    return value
