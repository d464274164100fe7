"""The earlier commits that a fix names by their ids, without blaming them in so many words."""

import re

from gitevolve.classify.citations import find_cited_causes
from gitevolve.git.messages import parse_message

# An id that stands alone, or ends the address of a commit's page.
COMMIT_ID = r"(?:(?<![\w/#.-])|(?<=/commit/)|(?<=/commits/))[0-9a-f]{7,64}\b(?!-)"
MAX_MENTIONS = 10


def find_mentioned_ids(message: str) -> list[str]:
    """Return, as written, what may be commits' ids in the author's own text, less the causes that it cites."""
    # Most messages hold no id, and this spares parsing them.
    if not re.search("[0-9a-f]{7}", message):
        return []
    cited = find_cited_causes(message)
    names = dict.fromkeys(re.findall(COMMIT_ID, parse_message(message).own_text))
    return [name for name in names if name not in cited][:MAX_MENTIONS]
