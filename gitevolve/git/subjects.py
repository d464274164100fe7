"""The subject of a commit message: what hosts and teams put in front of it, and whether it names a dependency bump.

Patterns here are plain strings, so that a hook compiles only those that its message calls for.
"""

import re

# Prefixes are looked for in this much of a subject.
MAX_SUBJECT_LENGTH = 400
MAX_PREFIXES = 8

TYPE_WORDS = "fix|bugfix|hotfix|feat|feature|perf|performance|refactor|tests?|docs?|ci|build|deps|style|chore|revert"
TYPE = rf"(?i:{TYPE_WORDS}) ?(?:\([^()]*+\))?!? ?: *+"
# What a subject starts with once its prefixes are gone.
OPENING = rf"{TYPE}|Revert [\"']|(?:fixup|amend|squash)! "
SEPARATOR = r"(?: *+[:|,\u2013\u2014-]++ ++|: *+| ++)"

# Azure, Bitbucket Server, Gitee, and the mirrors that import pull requests.
HOST = r"(?:Merged PR \d++|Pull request #\d++|PR #?\d++|!\d++)" + SEPARATOR
EMOJI = (
    r"(?:[\u200d\u203c\u2049\u2139\u2190-\u2bff\u3030\u303d\u3297\u3299\ufe0f\U0001f000-\U0001faff]++"
    r"|[#*\d]\ufe0f?\u20e3|:[a-z0-9_+-]{1,40}:)(?: *+[:|-] )? *+"
)
# These have the shape of a ticket, and are what the commit is about.
STANDARDS = "UTF|UCS|SHA|ISO|RFC|CVE|CWE|PEP|AES|RSA|CRC|TLS|HTTP|IEEE|ECMA|GPT|GCC|LLVM|MD|X86|ARM|RS|CP|BASE"
TICKET = rf"(?:(?!(?:{STANDARDS})-)[A-Z][A-Z0-9_]{{1,14}}-\d++|(?:gh|bpo|sc)-\d++|(?:AB|[\w.-]++/[\w.-]++)?#\d++)"
BRANCH = r"(?:feature|feat|bugfix|hotfix|fix|release|releases|task|story|topic|chore|users)/[\w./#-]++"
LINE_OF_WORK = r"(?:main|master|develop|trunk|v?\d++\.[\dx][\w.]*+)"
LABEL = rf"(?:{TICKET}(?:[, /]++{TICKET})*+|{BRANCH})"
# Prefixes whatever follows them.
SURE_PREFIX = (
    rf"{HOST}|{EMOJI}|{LABEL}{SEPARATOR}|(?:Bug|Issue|Ticket) #?\d++(?::| -) ++"
    rf"|[\[(](?:{LABEL}|{LINE_OF_WORK})[\])]{SEPARATOR}?|(?:Draft|UPSTREAM|BACKPORT|FROMLIST|FROMGIT): ++"
)
# Prefixes only in front of a type. Anywhere else they may name the area, as in "[parser] Close the file".
POSSIBLE_PREFIX = (
    rf"(?:\[[^\]]{{1,60}}\]|\([^()]{{1,60}}\)){SEPARATOR}?"
    rf"|(?:(?i:backport|cherry-pick|bug|issue|ticket) )?(?=[\w.#!-]*[/\d])[\w./#!-]++{SEPARATOR}"
    r"|(?i:main|master|develop|dev|trunk|stable|staging|wip|draft|backport|no-?(?:ticket|jira|issue)):? ++"
    # Any other word, unless a second area follows it, as in "net: test: Add a case".
    r"|[\w.-]++(?::| [|-]) (?!(?i:tests?|docs?|ci|build|deps|style|perf): )"
)

VERSION = r"`?(?:[v^~=<>]++ ?\d[\w.+:-]*+|\d++\.\d[\w.+:-]*+|[0-9a-f]{7,64})`?"
# What is moved, and where to.
BUMPED = (
    rf"\S++(?: \S++){{0,3}}? (?:from \S++ to (?:{VERSION}|\d++)|to (?:version )?{VERSION})",
    r"(?:\S++ in )?the \S++ group\b.*",
    r"(?:\S++ ){0,3}?(?:dependenc(?:y|ies)|deps|monorepo|packages|digests?)",
    r"(?:dependency|module|rust crate) \S++",
)
BUMP_SUMMARIES = (
    r"(?:bump|update|upgrade|pin|roll back|roll)[sd]? (?:" + "|".join(BUMPED) + ")",
    r"bump \S++(?: and \S++|(?<=,) \S++)*+",
    r"lock ?file maintenance|pre-commit autoupdate|flake\.lock: update|.* to reduce vulnerabilities",
)
BUMP_LABELS = r"(?:\[[^\]]*+\]:? |[\w./-]++(?:\([^()]*+\))?!?: ){0,3}"
BUMP_REMARKS = r"(?: in the \S++ group\b.*| in \S++| \([^()]*+\)| \[[^\]]*+\]| - autoclosed)*+\.?$"
BUMP = "(?i)" + BUMP_LABELS + "(?:" + "|".join(BUMP_SUMMARIES) + ")" + BUMP_REMARKS
BUMP_WORDS = ("bump", "updat", "upgrad", "pin", "roll", "maintenance", "vulnerabilities")


def remove_prefixes(subject: str) -> str:
    """Return the subject without the tickets, branches, emoji and host's words that lead it or follow its type."""
    subject = subject.strip()
    # The message is still empty when git opens an editor.
    if not subject or _is_plain(subject):
        return subject
    subject = _find_opening(subject) or _remove_sure_prefixes(subject)
    conventional_type = re.match(TYPE, subject)
    if not conventional_type:
        return subject
    return conventional_type[0] + _remove_sure_prefixes(subject[conventional_type.end() :])


def remove_host_prefix(subject: str) -> str:
    """Return the subject without the words that a host put in front of it."""
    if not subject.startswith(("Merged PR", "Pull request", "PR ", "!")):
        return subject
    return re.sub(f"^{HOST}", "", subject)


def names_bump(subject: str) -> bool:
    """Tell whether a subject says that a dependency moves to another version, and nothing more."""
    lowered = subject.lower()
    if len(subject) > MAX_SUBJECT_LENGTH or not any(word in lowered for word in BUMP_WORDS):
        return False
    return bool(re.match(BUMP, subject))


def _is_plain(subject: str) -> bool:
    """Tell, without compiling a pattern, that a subject such as "Close the file" or "fix: close it" has no prefix."""
    head, colon, rest = subject.partition(": ")
    if not colon:
        return _starts_with_words(subject) and ":" not in subject
    is_type = head.partition("(")[0].rstrip("!") in TYPE_WORDS.split("|")
    return is_type and _starts_with_words(rest)


def _starts_with_words(text: str) -> bool:
    first_words = "".join(text.split()[:2])
    return first_words.isascii() and first_words.isalpha() and "Revert" not in text[1:]


def _find_opening(subject: str) -> str:
    """Return the subject from its type or its "Revert" on, if only prefixes stand before that, or else ""."""
    for _ in range(MAX_PREFIXES + 1):
        if re.match(OPENING, subject):
            return subject
        start = subject[:MAX_SUBJECT_LENGTH]
        prefix = re.match(SURE_PREFIX, start) or re.match(POSSIBLE_PREFIX, start)
        if not prefix:
            break
        subject = subject[prefix.end() :]
    return ""


def _remove_sure_prefixes(subject: str) -> str:
    for _ in range(MAX_PREFIXES):
        prefix = re.match(SURE_PREFIX, subject[:MAX_SUBJECT_LENGTH])
        # A subject that is only a ticket or an emoji keeps it.
        if not prefix or prefix.end() == len(subject):
            break
        subject = subject[prefix.end() :]
    return subject
