"""What the author of a commit message says about other commits and about lessons.

The guard asks on every commit, so each function first looks for a word that most messages lack.
"""

import re
from functools import lru_cache

from gitevolve.git.messages import parse_message

SHA = r"(?:commit\s+)?(?:https?://\S+/commit/)?\b([0-9a-f]{7,64})\b"
CAUSE = (
    r"(?:^[ \t]*(?:fixes|fixed|fix|amends):?|regress(?:ion|ed)\s+(?:from|since|in|by|with)"
    r"|introduced\s+(?:in|by|with)|broken?\s+(?:by|since|in)|(?:caused|broken|regressed)[ -]by:?)\s+" + SHA
)
# Git's words, and Azure's "Reverted commit `1a2b3c4d`".
REVERTED = r"(?:(?:^[ \t]*|\bthis\s+)reverts?\s+|^reverted commit `)" + SHA
ACKNOWLEDGED = r"([a-z0-9][a-z0-9_.-]{3,79})(?:[ \t]+(keep|retire)\b)?"
CITED_RULE = r"(?ai)\[rule:\s*([\w.-]{1,80})\s*\]"
AUTOSQUASH_PREFIXES = ("fixup! ", "amend! ", "squash! ")


def find_cited_causes(message: str) -> list[str]:
    """Return the ids, as written, of the commits that the message blames."""
    return list(_find_ids(CAUSE, message))


def find_reverted_commits(message: str) -> list[str]:
    """Return the ids, as written, of the commits that the message says it reverts."""
    return list(_find_ids(REVERTED, message)) if "evert" in message else []


def find_fixup_subject(message: str) -> str | None:
    """Return the subject or id that `git commit --fixup` named."""
    if "fixup! " not in message:
        return None
    subject = parse_message(message).subject
    if not subject.startswith("fixup! "):
        return None
    while subject.startswith(AUTOSQUASH_PREFIXES):
        subject = subject.partition(" ")[2]
    return subject


def find_acknowledgements(message: str) -> dict[str, str]:
    """Return each id in an `Evolve-Ack:` trailer, with the word after it: keep, retire or nothing."""
    if "evolve-ack" not in message.lower():
        return {}
    # With no subject written yet, `git commit --trailer` leaves the trailer as the first line.
    if message.lstrip().lower().startswith("evolve-ack"):
        message = f"No subject\n\n{message}"
    found: dict[str, str] = {}
    for value in parse_message(message).trailer_values("evolve-ack"):
        found.update(re.findall(ACKNOWLEDGED, value.lower()))
    return found


def find_cited_rules(message: str) -> list[str]:
    """Return the id in each `[Rule: ID]` of the message."""
    if "[rule:" not in message.lower():
        return []
    # In front of a type, a citation is one more prefix, which the reader takes off.
    first_line = message.partition("\n")[0]
    below = parse_message(message).own_text.partition("\n")[2]
    return re.findall(CITED_RULE, f"{first_line}\n{below}")


# Classifying, distilling and relating each ask about the same message.
@lru_cache(maxsize=256)
def _find_ids(pattern: str, message: str) -> tuple[str, ...]:
    # Most messages hold no id at all, and this search is far cheaper to compile and run.
    if not re.search(r"[0-9a-fA-F]{7}", message):
        return ()
    names = re.findall(pattern, parse_message(message).own_text, re.IGNORECASE | re.MULTILINE)
    return tuple(dict.fromkeys(name.lower() for name in names))
