"""Judging a value by its looks: a stand-in, a piece of code, a word, or something that was made to be a secret."""

import re
from functools import lru_cache

MARK = "[redacted]"
# Where a secret starts and ends in a text.
Span = tuple[int, int]

PIECE = r"[A-Z]?[a-z]++|[A-Z]++|[0-9]++"
SHORTEST_PASSWORD = 6
SHORTEST_KEY = 8

# Each of these stands where a secret would, and is none.
STAND_INS = (
    r"\[redacted|\W*+$|[xX.*]++$",
    # A variable of a shell or a template, or a hole in a format.
    r"[$%#][{(]|\{[{%$]|<[%?]|\$(?:[a-z_]++|[a-z]++(?:[A-Z][a-z]++)++|[A-Z_][A-Z\d_]*+|\d)(?:$|[-/:.\[\\])|\$env:",
    r"%\w++%$|%[-.*\d]*+[a-z](?![A-Za-z\d])|\{[\w.:\[\]]*+(?:\}|!r|$)|<[\w -]++>|\[[A-Za-z_ :-]++\]|@\w++@$|\\[nrt0]$",
    # A version, after a package's name.
    r"[\^~]\d++\.\d|\d{1,3}\.\d{1,3}\.\d{1,3}$",
    # A path or an address: the secret is kept there.
    r"(?:~|\.\.?|<tmp>)/|/[a-z._-]++(?:/|$)|[a-z+]++://|[\w./-]+\.(?:pem|key|crt|txt|json|ya?ml|html|[jt]sx?|py|[ch])$",
    r"(?i:none|null|nil|nullptr|true|false|undefined|yes|no|on|off|required|optional"
    r"|inherit|include|omit|same-origin|x-oauth-basic"
    r"|read|write|str|string|secretstr|bytes|int|bool|boolean|number|any|await|new|\d{1,2})\W*+$",
)
CODE = (
    r"(?i)[(\[{]|[*&!]?(?:[a-z_][\w.:>-]*+(?:\[|\((?!\w*+[^\w\s(),.:&*\[\]>=-]))"
    r"|(?:self|this|os|process|config|settings|args|options|opts|var)(?:\.|->))"
)
VARIABLE = (
    r"[*&]?(?:[A-Za-z_]++(?:\??\.|->|::|<)[A-Za-z_]++\b"
    r"|(?:[A-Za-z_]{0,40}(?:_|(?=[A-Z])))?(?i:password|passwd|pwd|secret|token|key|credential)s?\b)"
)
# Technical words, numbers with a unit, versions, ticket numbers and the like.
ORDINARY_WITH_DIGITS = (
    r"(?i)(?:sha|md|utf|base|rfc|oauth|argon|pbkdf|x|v|u?int|ipv|http|aes|rsa|cve|tlsv?|ssl|pkcs|ed|[ehr]s|ntlmv"
    r"|python|win|latin|iso|float|secp|#)?[-\d./#:_]++(?:[a-z]{0,2}|bits?|bytes?|_t)$|0x[\da-f]{1,8}$"
)
# A name with a technical word in it, a name in snake or kebab case, or a user's or a host's.
NAME_WITH_DIGITS = (
    r"(?i:oauth[12]|utf-?(?:8|16)|base(?:32|64)|sha-?(?:1|256|512)|md5|x509|ipv[46]|http[123]|(?:int|win|amd|arm)(?:32|64)"
    r"|i18n|k8s|sqlite3|psycopg2|urllib3|boto3|auth0|^(?:s3|ec2|user|test|host|db)|^token\d$|v\d$)"
    r"|^(?:[a-z\d_-]*[_-][a-z\d]*|[A-Z\d_-]+(?:-[a-z]++)?|[A-Za-z\d]*+(?:[_-][A-Za-z\d]++){2,})$"
)
# With this many different signs, a value is neither a name nor an address.
SIGNS_IN_A_JUMBLE = 6


def is_stand_in(value: str) -> bool:
    """Tell whether the value is a placeholder, a path, a type or a constant."""
    return bool(re.match("|".join(STAND_INS), value))


def is_code(value: str) -> bool:
    """Tell whether an unquoted value is a call, a subscript or a member of a well-known object."""
    return bool(re.match(CODE, value))


def is_variable(value: str) -> bool:
    """Tell whether an unquoted value reads as a variable, such as `form.password` or `new_token`."""
    return bool(re.match(VARIABLE, value))


def is_unlike_a_word(value: str) -> bool:
    """Tell whether the value is a long number, or mixes letters with digits or signs as a password does."""
    if len(value) < SHORTEST_PASSWORD or " " in value:
        return False
    if value.isdigit() or _is_jumble(value):
        return True
    is_mixed = re.search(r"[A-Za-z]", value) and re.search(r"\d|\w[!@#$%^*]\w", value)
    return bool(is_mixed) and not re.match(ORDINARY_WITH_DIGITS, value)


def looks_like_a_password(value: str) -> bool:
    """Tell whether the value is unlike a word, and also unlike a name, an address or a number."""
    if looks_generated(value) or _is_jumble(value):
        return True
    if not is_unlike_a_word(value) or value.isdigit():
        return False
    is_address_or_code = re.search(r"[/\\:=,(){}<>\[\]]|\.[a-z_]", value)
    return not is_address_or_code and not re.search(NAME_WITH_DIGITS, value)


def _is_jumble(value: str) -> bool:
    """Tell whether the value has more kinds of sign than text has, and is not a regular expression or a template."""
    signs = set(re.findall(r"[^\w\s]", value))
    return len(signs) >= SIGNS_IN_A_JUMBLE and not re.search(r"[\s\\]|a-z|0-9|\(\?|\$\{[\w.]++\}|://", value)


def looks_generated(value: str) -> bool:
    """Tell whether the value is long hexadecimal, or changes between letters and digits as no name does."""
    if len(value) < SHORTEST_KEY or re.search(r"[\s(){}<>\[\],\\]", value) or re.match(ORDINARY_WITH_DIGITS, value):
        return False
    if re.search(r"(?i)[\da-f]{16}|[\da-f]{8}(?:-[\da-f]{4}){3}", value):
        return True
    return any(_is_choppy(part) for part in re.split(r"[-_./:=]", value))


def _is_choppy(part: str) -> bool:
    pieces = re.findall(PIECE, part)
    numbers = sum(piece.isdigit() for piece in pieces)
    if len(part) < SHORTEST_KEY or len(pieces) < 4:
        return False
    if numbers >= 2:
        return len(part) < 3.5 * len(pieces)
    return len(part) < 2.5 * len(pieces)


# The same paths and long names come up in commit after commit.
@lru_cache(maxsize=1024)
def looks_random(run: str) -> bool:
    """Tell whether a long run is random enough to be hidden with no name beside it."""
    if "_" in run and (run.isupper() or run.islower()):
        return False
    # Hexadecimal is left out of the count: commit ids and checksums are public.
    rest = re.sub(r"(?<![A-Za-z0-9])[Ig]?(?:[0-9a-f]{4,}+|[0-9A-F]{4,}+)(?![A-Za-z0-9])", "", run)
    # Names and paths are made of words; random text changes between capitals, small letters and digits at once.
    pieces = re.findall(PIECE, rest)
    length = sum(map(len, pieces))
    separators = len(rest) - length
    return length >= 22 and separators * 7 < length and length < 2.9 * len(pieces)
