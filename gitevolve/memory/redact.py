"""Removing secrets and private paths from text before it is stored or sent anywhere.

Every repetition here is bounded or possessive and starts at a boundary, so time grows with the text and no faster.
"""

import re

from gitevolve.core.text import printable

MARK = "[redacted]"
SHORTEST_TOKEN = 16
# One replacement can uncover the next, as when a path ends in an assignment.
MAX_PASSES = 4

KEY_FENCE = r"[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
PRIVATE_KEY = (
    rf"(?s)-----BEGIN {KEY_FENCE}(?:(?:(?!-----).)*+-----END {KEY_FENCE}|(?:[\s\"',\\]*+[A-Za-z0-9+/=]{{16,}}+)*+)"
)
VENDOR_TOKEN = (
    r"(?<![\w-])(?:"
    r"(?:gh[pousr]_|github_pat_|gl(?:pat|ptt|rt|dt)-|xox[a-z]-|xapp-|[sr]k_(?:live|test)_|whsec_|AIza|GOCSPX-|ya29\."
    r"|dckr_pat_|shp(?:at|ca|pa|ss)_|do[opr]_v1_|lin_api_|pypi-AgE|AGE-SECRET-KEY-|hv[sb]\.)[\w-]{12,}+"
    r"|(?:npm|hf|gsk|r8|sbp)_[A-Za-z0-9]{30,}+"
    r"|sk-(?:(?:ant|proj|or|svcacct|admin)-[\w-]{12,}+|[A-Za-z0-9]{20,}+)"
    r"|(?:AKIA|ASIA)[A-Z0-9]{16}\b"
    r"|SG\.[\w-]{16,}+\.[\w-]{16,}+"
    r"|eyJ[\w-]{8,}+\.[\w-]{2,}+(?:\.[\w-]*+)++"
    r")"
)
LONG_RUN = r"[A-Za-z0-9_+/-]{24,}+={0,2}"
WEBHOOK = r"(hooks\.slack\.com/services/|discord(?:app)?\.com/api/webhooks/)[\w/-]++"
URL_CREDENTIALS = r"(?<=://)(?:([^\s/:@\[]{0,100}+:)[^\s/]{1,300}|[\w-]{20,300}+)(?=@[\w\[])"
USER_OPTION = r"((?<!\S)(?:-u|--(?:proxy-)?user)[ =][\"']?[A-Za-z][\w.@-]{0,60}+:)(?![$<\[/])[^\s\"']++"
AUTHORIZATION = (
    r"(?i)(authorization[\"']?\]? ?[:=,] ?[\"']?(?:(?:basic|bearer|token|digest|negotiate|apikey) )?+|\bbearer )"
    r"([\w.~+/=-]{6,}+)(?![(\[])"
)

SECRET_HINTS = ("pass", "pwd", "secret", "token", "key", "credential")
PASSWORD = r"pass(?:word|wd|phrase)|(?<=[a-z]_)(?:pass|pwd)|(?<=;)pwd|secret"
SECRET_NAME = (
    rf"(?P<name>(?:{PASSWORD}|token|credentials?|(?:api|access|account|auth|encryption|licen[cs]e|master|private|signing)"
    r"[ _-]?key)(?:[_-]?(?:key|value|base)){0,2})"
)
VALUE = r"(?P<value>\"[^\"\n]{0,500}+\"|'[^'\n]{0,500}+'|`[^`\n]{1,500}+`|[\"']?[^\s\"'`,;&]++)"
NAMED_SECRETS = (
    rf"(?i){SECRET_NAME}[\"']?\]?(?P<sign>(?:: ?str(?:ing)?)?[ \t]{{0,40}}(?:={{1,3}}>?|:=?)[ \t]{{0,40}})"
    rf"(?:b(?=[\"']))?{VALUE}",
    rf"(?i)(?<![\w-])--[a-z-]{{0,30}}?{SECRET_NAME}(?P<sign> )(?!-){VALUE}",
    rf"(?i){SECRET_NAME}(?P<sign>(?: for \S{{1,40}})?\s(?:is|was|to)(?: now| set to)?:?\s| ){VALUE}",
)
# A variable, a template's hole, a type or a constant: it stands where a secret would, and is none.
STAND_IN = (
    r"(?i)\[redacted\]|[$%](?:[{(]|[a-z_]++%?$|(?-i:[A-Z_][A-Z\d_]*+)%?$)|[{<(\[]|\W*+$"
    r"|(?:none|null|nil|true|false|undefined|str|string|bytes|int|bool|boolean|any|await|new|yes|no)\W*+$"
)
CODE = r"(?i)[*&!]?(?:[a-z_][\w.:>-]*+[(\[]|(?:self|this|os|process|config|settings|args|options|opts)(?:\.|->))"
VARIABLE = r"(?i)[*&]?(?:[a-z_]++(?:\.|->|::|<)[a-z_]++\b|_?(?:[a-z]++_)*(?:password|passwd|secret|token|key)s?+\b)"
ORDINARY_WITH_DIGITS = (
    r"(?i)(?:sha|md|utf|base|rfc|oauth|argon|pbkdf|x|v|u?int|ipv|http|aes|rsa|cve|#)?[-\d./]++[a-z]{0,2}$"
)

PATH_HINTS = ("/home/", "users", "/root/", "/tmp/", "/var/folders/")
PATH_START = r"(?:(?<![\w.~/\\>}\]-])|(?<=-[IL])|(?<=file://))"
PATH_PART = r"[^\s/\\:\"'`<>()\[\],;]++"
HOME_FOLDER = rf"{PATH_START}(?:(?:(?:/mnt)?/[a-z](?=/Users)|/var)?/(?:home|Users)/{PATH_PART}|/root(?=/))"
WINDOWS_HOME = rf"(?i)\b[a-z]:[\\/]{{1,2}}Users[\\/]{{1,2}}(?:\w++ (?=\w++[\\/]))?{PATH_PART}"
TEMP_FOLDER = rf"{PATH_START}(?:/private)?(?:(?:/var)?/tmp|/var/folders)(?:/{PATH_PART}(?=/))*+(?=/)"


def redact(text: str) -> str:
    """Printable text in which secrets read `[redacted]`, a home folder `~` and a temporary folder `<tmp>`."""
    # Escapes go first: one in the middle of a token would hide it.
    text = printable(text)
    for _ in range(MAX_PASSES):
        before, text = text, _without_private_paths(without_secrets(text))
        if text == before:
            break
    return text


def without_secrets(text: str) -> str:
    """Substring tests come first, so that ordinary text compiles no pattern."""
    lowered = text.lower()
    if "private key" in lowered:
        text = re.sub(PRIVATE_KEY, MARK, text)
    if "://" in text:
        text = re.sub(URL_CREDENTIALS, rf"\1{MARK}", text) if "@" in text else text
        text = re.sub(WEBHOOK, rf"\1{MARK}", text) if "hooks" in text else text
    if "curl " in text:
        text = re.sub(USER_OPTION, rf"\1{MARK}", text)
    if "authorization" in lowered or "bearer " in lowered:
        text = re.sub(AUTHORIZATION, _hide_authorization, text)
    if long_words := " ".join([word for word in text.split() if len(word) >= SHORTEST_TOKEN]):
        if re.search(VENDOR_TOKEN, long_words):
            text = re.sub(VENDOR_TOKEN, MARK, text)
        if any(map(_looks_random, re.findall(LONG_RUN, long_words))):
            text = re.sub(LONG_RUN, lambda run: MARK if _looks_random(run[0]) else run[0], text)
    if any(hint in lowered for hint in SECRET_HINTS) and re.search(SECRET_NAME, lowered):
        for pattern in NAMED_SECRETS:
            text = _hide_named(pattern, text)
    return text


def _without_private_paths(text: str) -> str:
    lowered = text.lower()
    if not any(hint in lowered for hint in PATH_HINTS):
        return text
    return re.sub(TEMP_FOLDER, "<tmp>", re.sub(HOME_FOLDER, "~", re.sub(WINDOWS_HOME, "~", text)))


def _hide_authorization(found: re.Match[str]) -> str:
    value = found[2].rstrip(".")
    is_word = re.fullmatch(r"[A-Za-z]?[a-z_.-]{1,20}|[A-Z_]++", value)
    return found[0] if is_word else found[1] + MARK


def _hide_named(pattern: str, text: str) -> str:
    pieces, kept_from, position = [], 0, 0
    search = re.compile(pattern).search
    while found := search(text, position):
        # A harmless value may hold the next name, as in `token: "password=..."`; only a short one is read twice.
        position = found.start("value") if len(found["value"]) < 200 else found.end()
        if span := _secret_span(found):
            pieces += [text[kept_from : span[0]], MARK]
            kept_from = position = span[1]
    return "".join(pieces) + text[kept_from:]


def _secret_span(found: re.Match[str]) -> tuple[int, int] | None:
    """Where the secret lies in a value that follows a name such as `password`, if it is one."""
    value, sign, start = found["value"], found["sign"], found.start("value")
    quoted = value[0] in "\"'`"
    value = value[1:].removesuffix(value[0]) if quoted else value.rstrip(".)}") or value
    if re.match(STAND_IN, value) or (not quoted and re.match(CODE, value)):
        return None
    # Settings and URLs have no spaces around `=`. Code mostly has, except in `connect(password=password)`.
    if not quoted and (value.lower() == found["name"].lower() if sign == "=" else re.match(VARIABLE, value)):
        return None
    is_password = re.match(PASSWORD, found["name"].lower()) or found["name"].lower() in ("pass", "pwd")
    if "=" in sign or sign.strip() == ":":
        ends_line = found.string[found.end() : found.end() + 1] in ("", "\n")
        certain = quoted or sign == "=" or bool(is_password and ends_line)
    elif found[0].startswith("--"):
        certain = not re.fullmatch(r"(?:option|flag|argument|and|or|is|to|in|for|when|with|was|now)s?", value)
    else:
        certain = quoted and sign != " " and bool(is_password)
    return (start + quoted, start + quoted + len(value)) if certain or _unlike_a_word(value) else None


def _unlike_a_word(value: str) -> bool:
    mixed = re.search(r"[A-Za-z]", value) and re.search(r"\d|[!@#$%^*]\w", value)
    return len(value) >= 6 and bool(value.isdigit() or (mixed and not re.match(ORDINARY_WITH_DIGITS, value)))


def _looks_random(run: str) -> bool:
    """Names and paths are made of words; random text changes between capitals, small letters and digits at once."""
    if "_" in run and (run.isupper() or run.islower()):
        return False
    # Hexadecimal is left out of the count: commit ids and checksums are public.
    rest = re.sub(r"(?<![A-Za-z0-9])I?(?:[0-9a-f]{4,}+|[0-9A-F]{4,}+)(?![A-Za-z0-9])", "", run)
    pieces = re.findall(r"[A-Z]?[a-z]++|[A-Z]++|[0-9]++", rest)
    length = sum(map(len, pieces))
    separators = len(rest) - length
    return length >= 22 and separators * 7 < length and length < 2.9 * len(pieces)
