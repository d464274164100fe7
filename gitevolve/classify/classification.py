"""What classifying a change gives."""

from typing import NamedTuple

KINDS = ("fix", "feat", "perf", "refactor", "test", "docs", "ci", "build", "style", "chore", "revert")
NO_SIGNAL = "stable_success_plateau"


class Classification(NamedTuple):
    kind: str
    # Each signal with its reason: a file and line, or words of the message.
    signals: dict[str, str]
    significant: bool
    # Why the change is significant or not, and whether only a part of it was read.
    reason: str
    # Whether it only moves dependencies to other versions, with no reason given. That repairs nothing.
    is_bump: bool = False
