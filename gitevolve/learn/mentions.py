"""The commits that a message names by their ids: as causes, as reverted, or in passing."""

import re
from typing import NamedTuple

from gitevolve.classify.citations import find_cited_causes, find_reverted_commits
from gitevolve.git.messages import parse_message

# An id that stands alone, or ends the address of a commit's page.
COMMIT_ID = r"(?:(?<![\w/#.-])|(?<=/commit/)|(?<=/commits/))[0-9a-f]{7,64}\b(?!-)"
MAX_MENTIONS = 10


class NamedIds(NamedTuple):
    """The ids in a message, as written."""

    causes: list[str]
    reverted: list[str]
    mentioned: list[str]


def find_named_ids(message: str) -> NamedIds:
    return NamedIds(find_cited_causes(message), find_reverted_commits(message), find_mentioned_ids(message))


def find_mentioned_ids(message: str) -> list[str]:
    """Return, as written, what may be commits' ids in the author's own text, less the causes that it cites."""
    # Most messages hold no id, and this spares parsing them.
    if not re.search("[0-9a-f]{7}", message):
        return []
    cited = find_cited_causes(message)
    names = dict.fromkeys(re.findall(COMMIT_ID, parse_message(message).own_text))
    return [name for name in names if name not in cited][:MAX_MENTIONS]
