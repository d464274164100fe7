"""Secrets that show by where they stand: in a URL, a connection string, a header, a command line or a statement."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from gitevolve.memory.redact.literals import Span, is_stand_in, is_unlike_a_word, looks_generated


class Slot(NamedTuple):
    # Lower-case text, one of which must be there before the pattern is compiled.
    hints: tuple[str, ...]
    # Its group `secret` is the secret, with its quotes if it has any.
    pattern: str
    # Where innocent text can match too, the test that the value must pass.
    looks_secret: Callable[[str], bool] = bool
    # Whether the pattern matches only where there is a short option, such as `-p`.
    needs_option: bool = False


QUOTED = r"\"[^\"\n]{1,300}+\"|'[^'\n]{1,300}+'"
ARGUMENT = rf"(?P<secret>{QUOTED}|(?![-<>|])[^\s\"'`]++)"
# The rest of one command, which may go on after a backslash.
SAME_COMMAND = r"(?:[^\n|;&]|(?<=\\)\n){0,200}?"
PASSWORD_IN_OTHER_SCRIPTS = ("пароль", "密码", "密碼", "パスワード", "비밀번호", "contraseña")
HOST = r"[\w\[$%{]"


def _after_option(programs: str, option: str) -> Slot:
    """Return the slot that follows `option` on the command line of one of the programs."""
    names = programs.split()
    hints = tuple(f"{name} " for name in names)
    pattern = rf"\b(?:{'|'.join(names)})\b{SAME_COMMAND}(?<=\s)(?:{option}){ARGUMENT}"
    return Slot(hints, pattern, needs_option=option.startswith("-"))


ADDRESSES = (
    # The user may be an e-mail address, and the password may hold an `@`.
    Slot(("://",), rf"://[^\s/:\[]{{0,100}}+:(?P<secret>[^\s/\"'`]{{1,300}})@{HOST}"),
    # A password with a slash in it, which a port and a path must not be taken for.
    Slot(("://",), rf"://[\w.@-]{{1,100}}+:(?!\d*+/|[$%{{<])(?P<secret>[^\s@\"'`]{{1,100}}+)@{HOST}"),
    Slot(("://",), rf"://(?P<secret>[\w-]{{20,300}}+)(?::x-oauth-basic|:)?@{HOST}"),
    Slot(("://",), rf"://(?P<secret>\w{{8,19}}+)@{HOST}", looks_secret=looks_generated),
    Slot(("@tcp(", "@unix(", "@/"), r"(?<![\w.-])[\w.-]++:(?P<secret>[^\s\"'`]{1,100})@(?:tcp\(|unix\(|/\w)"),
    Slot(
        ("@",),
        r"(?<![^\s\"'`=(])(?!mailto|npm|sips?:|xmpp)[A-Za-z][\w.-]{0,60}+:(?P<secret>[^\s/:\"'`<]{6,100})"
        r"@(?!sha\d)[\w-]++[.:/]",
        looks_secret=is_unlike_a_word,
    ),
    Slot(
        ("oracle:", "sqlplus", "expdp", "impdp"),
        r"(?:oracle:\w{1,9}:|\b(?:sqlplus|expdp|impdp) (?:-\w )?)\w++/(?P<secret>[^\s@]++)",
    ),
    Slot(
        ("hooks.", "/webhook"),
        r"(?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks"
        r"|\.office\.com/webhook(?:b2)?|hooks\.zapier\.com/hooks/catch)/(?P<secret>[\w/@-]++)",
    ),
)
HEADERS = (
    Slot(
        ("authorization", "bearer "),
        r"(?i)(?:authorization\\?[\"']?\]? ?(?:=>|[:=,]) ?\\?[\"']?"
        r"(?:(?:basic|bearer|token|digest|negotiate|ntlm|api-?key|bot|ssws) )?+|\bbearer )"
        # Not a word, a constant's name or a call.
        r"(?!(?-i:[A-Za-z]?[a-z_.-]{1,20}|[A-Z_]++|(?:[A-Z]?[a-z]{3,}+\.?)++)(?![\w~+/=]))"
        r"(?P<secret>[\w.~+/=:-]{6,}+)(?![(\[])",
    ),
    Slot(("basic ",), r"[\"']Basic (?P<secret>[A-Za-z\d+/]{8,}+=*+)[\"']", looks_secret=is_unlike_a_word),
)
COMMANDS = (
    _after_option("mysql mysqldump mysqladmin mysqlimport mysqlcheck mariadb 7z 7za rar unrar", "-p"),
    _after_option("mongo mongosh mongodump mongorestore mongoexport mongoimport twine psexec", "-p ++"),
    Slot(("sshpass",), rf"\bsshpass -p *+{ARGUMENT}"),
    Slot((" login ",), rf"\b(?:docker|podman|buildah|skopeo|registry|az|oc|cf) login\b{SAME_COMMAND} -p[ =]{ARGUMENT}"),
    _after_option("sqlcmd bcp isql osql ipmitool mosquitto_pub mosquitto_sub zip unzip", "-P *+"),
    _after_option("redis-cli valkey-cli", "-a ++"),
    _after_option("ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldappasswd", "-w ++"),
    _after_option("openssl", r"-k ++|-pass(?:in|out|word)? pass:"),
    _after_option("smbclient rpcclient", r"-U ?[\w\\/.-]{1,60}+%"),
    _after_option("lftp", r"-u [\w.@-]{1,60}+,"),
    _after_option("htpasswd", r"-[A-Za-z]{0,4}b[A-Za-z]{0,4} (?:\S{0,100}[./]\S{1,100} )?[\w.@-]++ "),
    _after_option("rabbitmqctl", r"(?:add_user|change_password) \S++ "),
    Slot(
        ("curl ", "http ", "--user", "--auth"),
        rf"(?:\b(?:curl|http)\b{SAME_COMMAND} -[A-Za-z]{{0,4}}[uUa] ?|--(?:proxy-user|user|auth)[ =])"
        r"[\"']?[A-Za-z$][\w.@${}-]{0,60}+:(?!/)(?P<secret>[^\s\"'`]++)",
    ),
    # Any other program. A capital is asked for, since `git log -p` is followed by a commit's id.
    Slot((" -p", " -w "), r" -(?:[pP] ?|[wW] )(?=\w{0,20}[A-Z])(?P<secret>[\w!@#%^*]++)(?![./-]\w)", looks_generated),
    Slot(("chpasswd",), r"\becho [\"']?[\w.-]++:(?P<secret>[^\s\"']{1,100}+)[\"']? ?\| ?(?:sudo )?chpasswd"),
    Slot(
        ("sudo -s", "-stdin"),
        rf"\becho (?:-n )?(?P<secret>{QUOTED}|[^\s|]{{1,300}}+) ?\| ?(?:sudo -S|{SAME_COMMAND}-stdin\b)",
    ),
    Slot(("securestring",), rf"(?i)ConvertTo-SecureString (?:-String )?(?P<secret>{QUOTED})"),
    Slot(("/user:",), rf"(?i)\bnet use {SAME_COMMAND}/user:\S++ (?!/){ARGUMENT}"),
)
STATEMENTS = (
    # A call that takes a user and a password.
    Slot(
        ("credential(", "credentials(", "auth(", "auth=(", "auth = (", "login(", "authenticate("),
        r"(?i)(?:credentials?|auth ?=? ?|login|authenticate)\("
        rf"\s{{0,40}}(?:{QUOTED}|[\w.]{{1,60}}+),\s{{0,40}}(?P<secret>{QUOTED})\s{{0,40}}\)",
    ),
    Slot(
        ("identified ",),
        r"(?:IDENTIFIED|(?i:(?:['\"`]|\b(?:user|to) \S{1,60}+)\s{1,20}identified))"
        rf"(?i: (?:with \w++ )?(?:by|as) (?:password )?)(?P<secret>{QUOTED})",
    ),
    Slot(("identified by",), r"(?i)\b(?:user \S{1,60}+ identified by) (?P<secret>[\w#$!@]++)"),
    Slot(("password '",), rf"(?i)\b(?:with|encrypted|login|(?:user|role) \w++) password (?P<secret>{QUOTED})"),
    Slot(
        PASSWORD_IN_OTHER_SCRIPTS,
        rf"(?i:{'|'.join(PASSWORD_IN_OTHER_SCRIPTS)}) ?[:=\uff1a]? ?[\"']?(?P<secret>[!#-&(-+\--~]++)",
        looks_secret=is_unlike_a_word,
    ),
    # A line of a Dockerfile, `.netrc`, `redis.conf` or `.pgpass`.
    Slot(("env ",), rf"\bENV \w{{0,60}}(?:PASSWORD|PASS|SECRET|TOKEN|API_KEY) {ARGUMENT}"),
    Slot(("machine ",), r"\bmachine \S++\s++login \S++\s++password (?P<secret>\S++)"),
    Slot(("requirepass", "masterauth"), rf"(?m)\b(?:requirepass|masterauth) {ARGUMENT}$"),
    Slot((":5432:",), r":5432:[\w*-]++:[\w*-]++:(?P<secret>\S++)"),
)
SLOTS = (*ADDRESSES, *HEADERS, *COMMANDS, *STATEMENTS)
# One flat list, since a loop within a loop would double the cost of ordinary text.
HINTED_SLOTS = [(hint, slot) for slot in SLOTS for hint in slot.hints]
# The names of programs are nearly half of the hints, and most text has no option for them.
HINTED_WITHOUT_OPTION = [(hint, slot) for hint, slot in HINTED_SLOTS if not slot.needs_option]
SHORT_OPTION = r"-(?<=\s-)[A-Za-z]"


def find_secrets_in_slots(text: str) -> Iterator[Span]:
    """Yield what stands in a place that is meant for a secret, unless it is a stand-in."""
    lowered = text.lower()
    has_option = "-" in text and re.search(SHORT_OPTION, text)
    possible = HINTED_SLOTS if has_option else HINTED_WITHOUT_OPTION
    hinted = {slot for hint, slot in possible if hint in lowered}
    for slot in hinted:
        for found in re.finditer(slot.pattern, text):
            start, end = found.span("secret")
            if text[start] in "\"'" and text[end - 1] == text[start]:
                start, end = start + 1, end - 1
            value = text[start:end]
            if not is_stand_in(value) and slot.looks_secret(value):
                yield start, end
