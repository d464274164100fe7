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
from gitevolve.exchange.records import ForeignRecord

DEFAULT_HUB = "https://evomap.ai"
HUB_VARIABLES = ("A2A_HUB_URL", "EVOMAP_HUB_URL", "EVOLVER_DEFAULT_HUB_URL")
EXPIRY_MARGIN_SECONDS = 60
WELL_FORMED_SECRET = r"[0-9a-fA-F]{64}"
WELL_FORMED_VERSION = r"[1-9][0-9]*"
# No user name, query or backslash, so that every URL parser finds the same host.
PLAIN_URL = r"(?ai)https?://[\w.:\[\]-]+(?:/[\w./~-]*)?"
OWNER_ONLY = 0o600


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


NO_SECRET = NodeSecret("", "")


class Credentials(NamedTuple):
    node_id: str
    node_secret: str
    # Empty once it has expired.
    oauth_token: str
    oauth_expired: bool
    secret_version: str = ""

    @property
    def kind(self) -> str:
        """The name of the credential that is sent to the Hub; empty if there is none."""
        if self.oauth_token:
            return "oauth_token"
        if self.node_secret:
            return "node_secret"
        return ""


def is_loopback(url: str) -> bool:
    if not re.fullmatch(PLAIN_URL, url):
        return False
    try:
        host = urlsplit(url).hostname or ""
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def read_hub_url() -> str:
    """Return the Hub's address, from the first variable that is set."""
    for name in HUB_VARIABLES:
        stated = _read_variable(name)
        if not stated:
            continue
        url = stated.rstrip("/")
        if not _is_plain_https(url) and not is_loopback(url):
            cause = f"{name} is not a plain https or loopback address"
            raise EvolveError(cause, "credentials are sent to no other kind")
        return url
    return DEFAULT_HUB


def read_proxy_address() -> Address | None:
    """Return the address that the Proxy has stated, which a crash leaves stale.

    Read it for every call, since the token changes when the Proxy restarts.
    """
    path = _find_proxy_settings()
    settings = _read_json_file(path)
    url = settings.plain("proxy.url").rstrip("/")
    if not url:
        return None
    if not is_loopback(url):
        raise EvolveError(f"the Proxy's address in {path} is not on loopback", "correct or remove it")
    token = settings.plain("proxy.token")
    _check_fit_to_send(token, "the Proxy's token")
    return Address("Proxy", url, token)


def find_credentials_dir() -> Path:
    return Path(os.environ.get("EVOLVER_HOME") or Path.home() / ".evomap")


def read_credentials() -> Credentials:
    """Return the node's id, its current secret and the OAuth token, as Evolver would choose them."""
    folder = find_credentials_dir()
    store_dir = Path(os.environ.get("EVOLVER_PROXY_STORE") or folder / "mailbox")
    store = _read_json_file(store_dir / "state.json")
    secret = _choose_secret(store)
    node_id = secret.node_id or _read_variable("A2A_NODE_ID") or _read_node_file("node_id") or store.plain("node_id")
    oauth = _read_json_file(folder / "oauth_token.json")
    token = oauth.plain("access_token")

    _check_fit_to_send(token, "the OAuth token")
    _check_fit_to_send(node_id, "node_id")
    _check_fit_to_send(secret.value, "node_secret")
    is_expired = bool(token) and _has_expired(oauth)
    has_version = re.fullmatch(WELL_FORMED_VERSION, secret.version)
    return Credentials(
        node_id=node_id,
        node_secret=secret.value,
        oauth_token="" if is_expired else token,
        oauth_expired=is_expired,
        secret_version=secret.version if has_version else "",
    )


def store_node(node_id: str, node_secret: str, secret_version: str = "") -> None:
    """Write the node's files where Evolver looks for them, readable by their owner alone."""
    # The version is written even when there is none, so that an earlier secret's is not sent with this one.
    files = {"node_secret": node_secret, "node_id": node_id, "node_secret_version": secret_version}
    for name, value in files.items():
        path = find_credentials_dir() / name
        path.touch(OWNER_ONLY)
        path.chmod(OWNER_ONLY)
        path.write_text(value, encoding="utf-8")


def _is_plain_https(url: str) -> bool:
    return url.lower().startswith("https://") and bool(re.fullmatch(PLAIN_URL, url))


def _find_proxy_settings() -> Path:
    folder = Path(os.environ.get("EVOLVER_SETTINGS_DIR") or Path.home() / ".evolver")
    return Path(os.environ.get("EVOLVER_PROXY_SETTINGS_FILE") or folder / "settings.json")


def _has_expired(oauth: ForeignRecord) -> bool:
    milliseconds = oauth.number("expires_at")
    if milliseconds is None:
        return False
    return milliseconds / 1000 < time.time() + EXPIRY_MARGIN_SECONDS


def _choose_secret(store: ForeignRecord) -> NodeSecret:
    """Return the secret that the Hub is likeliest to know: a rotated one, or else the environment's, or a stored one.

    A shell goes on exporting the old secret after the Proxy has rotated it, which is why a rotated one comes first.
    """
    in_store = _read_stored_secret(store.plain)._replace(node_id=store.plain("node_id"))
    in_files = _read_stored_secret(_read_node_file)
    rotated = [secret for secret in (in_store, in_files) if secret.is_rotated]
    exported = _read_exported_secret([in_store, in_files])
    refused = store.plain("node_secret_env_suppressed") or _read_node_file("node_secret_env_suppressed")
    if _is_marked_refused(exported.value, refused.lower()):
        exported = NO_SECRET

    candidates = [secret for secret in (*rotated, exported, in_files, in_store) if secret.value]
    for secret in candidates:
        if re.fullmatch(WELL_FORMED_SECRET, secret.value):
            return secret
    return candidates[0] if candidates else NO_SECRET


def _read_stored_secret(read: Callable[[str], str]) -> NodeSecret:
    """Return one place's secret. The Proxy's store has a key for each part, and the credentials folder a file."""
    return NodeSecret(
        value=read("node_secret"),
        version=read("node_secret_version"),
        is_rotated=read("node_secret_source") == "hub_rotate",
    )


def _read_exported_secret(stored: list[NodeSecret]) -> NodeSecret:
    """Return the environment's secret. It takes a stored version only from a copy of the same secret."""
    value = _read_variable("A2A_NODE_SECRET") or _read_variable("EVOMAP_NODE_SECRET")
    version = _read_variable("A2A_NODE_SECRET_VERSION") or _read_variable("EVOMAP_NODE_SECRET_VERSION")
    for secret in stored:
        if not version and secret.value == value:
            version = secret.version
    return NodeSecret(value, version)


def _is_marked_refused(secret: str, mark: str) -> bool:
    """Tell whether Evolver has noted that the Hub refuses this secret: by its hash, or with a yes for any."""
    digest = hashlib.sha256(os.fsencode(secret.lower())).hexdigest()
    return mark in ("1", "true", "yes", "on", f"sha256:{digest}")


def _read_variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def _read_node_file(name: str) -> str:
    path = find_credentials_dir() / name
    if not path.is_file():
        return ""
    return read_text(path).strip()


def _read_json_file(path: Path) -> ForeignRecord:
    if not path.is_file():
        return ForeignRecord({})
    try:
        return ForeignRecord(json.loads(read_text(path)))
    except (ValueError, RecursionError):
        raise EvolveError(f"{path} is not valid JSON", "repair or remove it") from None


def _check_fit_to_send(value: str, name: str) -> None:
    """Refuse a value that no header can hold, since an HTTP library would quote it in its error."""
    if not re.fullmatch(r"[!-~]*", value):
        raise EvolveError(f"{name} has a space or a character that is not ASCII", "store it again")
