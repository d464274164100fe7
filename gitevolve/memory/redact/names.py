"""Reading a name, such as `dbPass` or `API_KEY_PROD`, for what it says of the value beside it."""

import re
from enum import IntEnum

from gitevolve.memory.redact.literals import PIECE


class Holds(IntEnum):
    """What a name says that its value is, from the least sure to the most."""

    NOTHING = 0
    # `cookie`, `STRIPE_KEY`: a secret if it looks generated.
    MAYBE_KEY = 1
    # `token_for_ci`, `login(...)`: a secret if it looks like a password.
    MAYBE_PASSWORD = 2
    # `api_key`, `token`, `password_replica`: a secret if it is a literal.
    TOKEN = 3
    # `password`, `secret`: a secret even if it is a plain word.
    PASSWORD = 4


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Every name that holds anything has one of these in it.
HINTS = (
    *("pass", "pw", "psw", "psk", "secret", "token", "key", "cred", "auth", "salt", "pepper", "sig", "hmac", "jwt"),
    *("cookie", "pdo", "sess", "_pat", "pin", "login", "connect", "mnemonic"),
    *("kennwort", "senha", "contrase", "wachtwoord"),
)
# These may be glued to what comes before, as in `PGPASSWORD`.
PASSWORD_ENDINGS = (
    *("password", "passwd", "passphrase", "passcode", "pwd", "pass", "secret", "rootpw", "bindpw"),
    *("passwort", "kennwort", "wachtwoord", "motdepasse", "contrasena", "senha", "secreto", "secrete"),
)
PASSWORD_WORDS = _words("pw psw pswd psk hashpw checkpw")
NOT_PASSWORDS = _words(
    "bypass compass encompass surpass multipass subpass lowpass highpass xpass oldpwd askpass sshpass chpasswd htpasswd"
)
TOKEN_ENDINGS = ("token", "credential", "credentials", "creds")
SECRET_KEY_KINDS = _words(
    "api access account admin app auth client consumer crypto decryption deploy encryption hmac jwt licence license"
    " master priv private secret service shared sign signing subscription"
)
MAYBE_KEY_WORDS = _words("keys salt pepper sig signature hmac cookie session sessionid jsessionid phpsessid pat")
MAYBE_PASSWORD_WORDS = _words(
    "auth jwt passwords secrets pin pincode mnemonic login authenticate connect connection pdo"
)
# Before `key`, `token` or `pass`, these make it something that is no secret.
HARMLESS_KINDS = _words(
    "public pub primary foreign cache sort partition idempotency object hash gpg host hot map lookup"
    " next prev last first second current start end open close eof eos bos pad unk sep mask cancel cancellation"
    " page design render compiler single should must will to not"
)
# After the telling word, these leave it the secret itself: `DB_PASSWORD_PROD`, `secret_key_base`.
NEUTRAL_ENDINGS = _words(
    "key value val base str string text plain raw b hex data phrase code confirm confirmation old new default"
    " prod production live dev development staging stage test qa local admin root db backup v"
)
# And these make it a fact about the secret: `password_file`, `token_url`.
DESCRIBING_ENDINGS = _words(
    "file filename path dir url uri endpoint name field label type kind length len size count id ids regex pattern"
    " prompt error message env var param algorithm format index version fingerprint timeout reset policy strength"
    " hint input placeholder title view form template class method mode help required changed ref manager store"
)


def read_name(name: str, word_before: str = "") -> Holds:
    """Return what the name holds. `word_before` is the word before it in a sentence, as in "API key"."""
    words = [piece.lower() for piece in re.findall(PIECE, name) if not piece.isdigit()]
    best = Holds.NOTHING
    for position, word in enumerate(words):
        previous = words[position - 1] if position else ""
        holds = _read_word(word, previous, word_before.lower())
        if holds:
            best = max(best, _weaken_by_endings(holds, word, words[position + 1 :]))
    return best


def _read_word(word: str, previous: str, word_before: str) -> Holds:
    if word in NOT_PASSWORDS:
        return Holds.NOTHING
    if word in ("key", "token", "pass") and previous in HARMLESS_KINDS:
        return Holds.NOTHING
    if word.endswith(PASSWORD_ENDINGS) or word in PASSWORD_WORDS:
        return Holds.PASSWORD
    if word.endswith(TOKEN_ENDINGS):
        return Holds.TOKEN
    if word.endswith("key"):
        kind = word.removesuffix("key") or previous or word_before
        return Holds.TOKEN if kind in SECRET_KEY_KINDS else Holds.MAYBE_KEY
    if word in MAYBE_PASSWORD_WORDS:
        return Holds.MAYBE_PASSWORD
    return Holds.MAYBE_KEY if word in MAYBE_KEY_WORDS else Holds.NOTHING


def _weaken_by_endings(holds: Holds, word: str, endings: list[str]) -> Holds:
    if NEUTRAL_ENDINGS.issuperset(endings):
        return holds
    if endings[-1] in DESCRIBING_ENDINGS:
        return Holds.NOTHING
    # `password_replica` is a password, but `pass_through` and `token_stream` are not.
    if word.endswith(("password", "passwd")) and DESCRIBING_ENDINGS.isdisjoint(endings):
        return Holds.TOKEN
    return min(holds, Holds.MAYBE_PASSWORD)
