"""Where the Hub and the Proxy are, and the credentials that Evolver keeps for them."""

import hashlib
import ipaddress
import json
import os
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from gitevolve.core.errors import EvolveError
from gitevolve.core.files import read_text
from gitevolve.exchange.records import Record

DEFAULT_HUB = "https://evomap.ai"
HUB_VARIABLES = ("A2A_HUB_URL", "EVOMAP_HUB_URL", "EVOLVER_DEFAULT_HUB_URL")
EXPIRY_MARGIN_SECONDS = 60
WELL_FORMED_SECRET = r"[0-9a-fA-F]{64}"
# No user name, query or backslash, so that every URL parser finds the same host.
PLAIN_URL = r"(?i)https?://[\w.:\[\]-]+(?:/[\w./~-]*)?"


class Address(NamedTuple):
    # "Proxy" or "Hub".
    name: str
    url: str
    token: str
    # Of a node's secret, which the Hub numbers at each rotation. Empty for any other token.
    secret_version: str = ""


class NodeSecret(NamedTuple):
    """A node's secret as one place holds it."""

    value: str
    version: str
    # Whether the Hub gave it in exchange for an earlier one.
    is_rotated: bool = False
    # The node that it belongs to, where the place says so.
    node_id: str = ""


class Credentials(NamedTuple):
    node_id: str
    node_secret: str
    # Empty once it has expired.
    oauth_token: str
    oauth_expired: bool
    secret_version: str = ""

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
    """Return the node's id, its current secret and the OAuth token, as Evolver would choose them."""
    store_dir = Path(os.environ.get("EVOLVER_PROXY_STORE") or credentials_dir() / "mailbox")
    store = _json_file(store_dir / "state.json")
    secret = _choose_secret(store)
    node_id = secret.node_id or _read_variable("A2A_NODE_ID") or _read_node_file("node_id") or store.plain("node_id")

    oauth = _json_file(credentials_dir() / "oauth_token.json")
    token = _fit_to_send(oauth.plain("access_token"), "the OAuth token")
    expiry = oauth.number("expires_at")
    expired = expiry is not None and expiry < (time.time() + EXPIRY_MARGIN_SECONDS) * 1000
    return Credentials(
        node_id=_fit_to_send(node_id, "node_id"),
        node_secret=_fit_to_send(secret.value, "node_secret"),
        oauth_token="" if expired else token,
        oauth_expired=bool(token) and expired,
        secret_version=secret.version if re.fullmatch(r"[1-9][0-9]*", secret.version) else "",
    )


def _choose_secret(store: Record) -> NodeSecret:
    """Return the secret that the Hub is likeliest to know: a rotated one, or else the environment's, or a stored one.

    A shell goes on exporting the old secret after the Proxy has rotated it, which is why a rotated one comes first.
    """
    in_store = _read_stored_secret(store.plain)._replace(node_id=store.plain("node_id"))
    in_files = _read_stored_secret(_read_node_file)
    rotated = [secret for secret in (in_store, in_files) if secret.is_rotated]
    exported = _read_exported_secret([in_store, in_files])
    refused = store.plain("node_secret_env_suppressed") or _read_node_file("node_secret_env_suppressed")
    if _is_marked_refused(exported.value, refused.lower()):
        exported = NodeSecret("", "")

    candidates = [secret for secret in (*rotated, exported, in_files, in_store) if secret.value]
    well_formed = [secret for secret in candidates if re.fullmatch(WELL_FORMED_SECRET, secret.value)]
    return next(iter(well_formed or candidates), NodeSecret("", ""))


def _read_stored_secret(read: Callable[[str], str]) -> NodeSecret:
    """The Proxy's store has a key for each part, and the credentials folder a file of the same name."""
    return NodeSecret(read("node_secret"), read("node_secret_version"), read("node_secret_source") == "hub_rotate")


def _read_exported_secret(stored: list[NodeSecret]) -> NodeSecret:
    """Return the environment's secret. It takes a stored version only from a copy of the same secret."""
    value = _read_variable("A2A_NODE_SECRET") or _read_variable("EVOMAP_NODE_SECRET")
    versions = [_read_variable("A2A_NODE_SECRET_VERSION"), _read_variable("EVOMAP_NODE_SECRET_VERSION")]
    versions += [secret.version for secret in stored if secret.value == value]
    return NodeSecret(value, next(filter(None, versions), ""))


def _is_marked_refused(secret: str, mark: str) -> bool:
    """Tell whether Evolver has noted that the Hub refuses this secret: by its hash, or with a yes for any."""
    digest = hashlib.sha256(os.fsencode(secret.lower())).hexdigest()
    return mark in ("1", "true", "yes", "on", f"sha256:{digest}")


def _read_variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def _read_node_file(name: str) -> str:
    path = credentials_dir() / name
    return read_text(path).strip() if path.is_file() else ""


def store_node(node_id: str, node_secret: str, secret_version: str = "") -> None:
    """Write the node's files where Evolver looks for them, readable by their owner alone."""
    # The version is written even when there is none, so that an earlier secret's is not sent with this one.
    files = {"node_secret": node_secret, "node_id": node_id, "node_secret_version": secret_version}
    for name, value in files.items():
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
