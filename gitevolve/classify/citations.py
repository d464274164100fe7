"""What a commit message says about other commits and about lessons."""

import re

SHA = r"(?:commit\s+)?(?:https?://\S+/commit/)?\b([0-9a-f]{7,64})\b"
CAUSE = (
    r"(?:^[ \t]*(?:fixes|fixed|fix|amends):?|regress(?:ion|ed)\s+(?:from|since|in|by|with)"
    r"|introduced\s+(?:in|by|with)|broken?\s+(?:by|since|in)|(?:caused|broken|regressed)[ -]by:?)\s+" + SHA
)
REVERTED = r"(?:^[ \t]*|\bthis\s+)reverts?\s+" + SHA
AUTOSQUASH_PREFIXES = ("fixup! ", "amend! ", "squash! ")


def cited_causes(message: str) -> list[str]:
    """Ids, as written, of the commits that the message blames."""
    return _ids(CAUSE, message)


def reverted_commits(message: str) -> list[str]:
    return _ids(REVERTED, message) if "evert" in message else []


def fixup_subject(message: str) -> str | None:
    """The subject or id that `git commit --fixup` named."""
    subject = message.partition("\n")[0]
    if not subject.startswith("fixup! "):
        return None
    while subject.startswith(AUTOSQUASH_PREFIXES):
        subject = subject.partition(" ")[2]
    return subject


def acknowledgements(message: str) -> dict[str, str]:
    """Each id in an `Evolve-Ack:` trailer, with the word after it: keep, retire or nothing."""
    found: dict[str, str] = {}
    if "evolve-ack" in (lowered := message.lower()):
        for value in re.findall(r"(?m)^[ \t]*evolve-ack[ \t]*:(.*)$", lowered):
            found |= dict(re.findall(r"([a-z0-9][a-z0-9_.-]{3,79})(?:[ \t]+(keep|retire)\b)?", value))
    return found


def cited_rules(message: str) -> list[str]:
    return re.findall(r"(?ai)\[rule:\s*([\w.-]{1,80})\s*\]", message) if "[" in message else []


def _ids(pattern: str, message: str) -> list[str]:
    # Most messages hold no id at all, and this search is far cheaper to compile and run.
    if not re.search(r"[0-9a-fA-F]{7}", message):
        return []
    return list(dict.fromkeys(name.lower() for name in re.findall(pattern, message, re.IGNORECASE | re.MULTILINE)))
