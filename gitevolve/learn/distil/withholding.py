"""What a lesson must leave out: secrets that only the diff gives away, and edits that may hold one."""

import re

from gitevolve.learn.distil.excerpts import Excerpt
from gitevolve.learn.distil.phrases import tells_of_exposed_secret
from gitevolve.memory.redact import MARK, redact, without_secrets

MAX_TEXT_LENGTH = 6000
# How much of a change is searched for secrets that its message may repeat.
MAX_EDITS = 8
MAX_LINES = 8

SECRETS_FILE = re.compile(
    r"(?i)(?:^|/)(?:\.env[^/]*|\.\w*(?:netrc|npmrc|pypirc|pgpass)|id_\w+)$|secret|credential|\.(?:pem|key)$"
)
SECRET_SOURCES = ("environ[", "environ.", "getenv", "env.", "env[", "env(", "env::var", "secrets.", "keyring", "vault")
VALUE = r"[^\s\"'`=:,;()@]{5,}"


def find_secrets(excerpts: list[Excerpt]) -> list[str]:
    """Return the secrets in these edits. A message may repeat one with nothing around it to show what it is."""
    lines = []
    for excerpt in excerpts[:MAX_EDITS]:
        lines += excerpt.removed[:MAX_LINES] + excerpt.added[:MAX_LINES]
    code = "\n".join(lines)
    hidden = without_secrets(code)
    if hidden == code:
        return []
    values = dict.fromkeys(re.findall(VALUE, code))
    return [value for value in values if value not in hidden]


def scrub(text: str, secrets: list[str]) -> str:
    """Return the start of a text, redacted and without these secrets."""
    text = redact(text)[:MAX_TEXT_LENGTH]
    for secret in secrets:
        text = text.replace(secret, MARK)
    return text


def select_quotable(excerpts: list[Excerpt], message: str) -> list[Excerpt]:
    """Return the edits that may be quoted.

    A secret with no telling shape or name still shows by the message, by its file, or by what replaces it.
    """
    if tells_of_exposed_secret(message):
        return []
    return [excerpt for excerpt in excerpts if not _may_hold_secret(excerpt)]


def _may_hold_secret(excerpt: Excerpt) -> bool:
    if SECRETS_FILE.search(excerpt.file.path):
        return True
    edit = excerpt.edit
    old = "\n".join(excerpt.removed).lower()
    new = "\n".join(excerpt.added).lower()
    context = "\n".join(edit.before + edit.after).lower()
    if "private key-" in old + new + context:
        return True
    # A value in the code gave way to one from outside it.
    return bool(old) and any(source in new and source not in old for source in SECRET_SOURCES)
