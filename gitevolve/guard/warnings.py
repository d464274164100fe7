"""What the guard is asked, and what it says."""

from typing import NamedTuple

from gitevolve.git.change import Change
from gitevolve.git.commits import Commit
from gitevolve.git.repo import Repo
from gitevolve.memory.index.database import Index

# What `Evolve-Ack` names to pass a binding check that could not read all that it should.
UNREAD = "unread"
REASON_WIDTH = 300
HEX_DIGITS = "0123456789abcdef"
# What `Evolve-Ack` does, by the type of the warning.
ACKNOWLEDGING = {
    "undoes_fix": "An acknowledgement retires the whole fix, with its lesson. ",
    "repeats_failure": "An acknowledgement retires this warning, with its lesson. ",
    "breaks_rule": "An acknowledgement retires nothing: the rule stays. ",
}


class Case:
    """A change to be judged, with all that a check may need."""

    def __init__(
        self, repo: Repo, index: Index | None, change: Change, message: str, commit: Commit | None, base: str | None
    ) -> None:
        self.repo = repo
        # None where there is no memory, or no usable index.
        self.index = index
        self.change = change
        self.message = message
        # The commit that holds the change, if one does.
        self.commit = commit
        # The revision whose history the change is judged by; None below a root commit.
        self.base = base


class GuardWarning(NamedTuple):
    # Such as undoes_fix. Each check names its own.
    type: str
    # The earlier commit; None for a rule, or for work that was never committed.
    commit: str | None
    # What an `Evolve-Ack` trailer names.
    id: str
    path: str
    line: int
    # What this change does, naming the earlier commit and its date.
    what: str
    why: list[str]
    # The lesson or library rule behind it, if there is one.
    lesson: str | None = None

    @property
    def heading(self) -> str:
        return f"{self.path}:{self.line}: {self.what}"

    @property
    def lines(self) -> list[str]:
        effect = ACKNOWLEDGING.get(self.type, "")
        way_on = f"{effect}If you mean it, add this trailer to the commit message:  Evolve-Ack: {self.id}"
        details = [f"  {line}" for line in (*self.why, way_on)]
        return [self.heading, *details]

    def is_named_by(self, abbreviation: str) -> bool:
        """Return whether an acknowledgement names its commit, lesson or rule. Only hashes may be abbreviated."""
        return _is_among(abbreviation, (self.id, self.commit, self.lesson))

    def as_json(self) -> dict[str, object]:
        return self._asdict() | {"message": "\n".join(self.lines)}


class Reminder(NamedTuple):
    """The fact that a change takes out or weakens something that a fix put in. It needs no answer."""

    type: str
    # The fix.
    commit: str
    path: str
    line: int
    # What this change does, naming the fix and its date.
    what: str
    # Sentences: the fix's subject, what it prevented, and its test.
    why: list[str]
    lesson: str | None = None
    # A checksum of the lines that go, by which the reminder is known again.
    lines_hash: int = 0

    @property
    def id(self) -> str:
        return self.commit[:10]

    @property
    def text(self) -> str:
        """All of it on one line."""
        return f"{self.path}:{self.line}: {self.what}: {' '.join(self.why)}"

    def is_named_by(self, abbreviation: str) -> bool:
        return _is_among(abbreviation, (self.commit, self.lesson))

    def as_json(self) -> dict[str, object]:
        place = {"path": self.path, "line": self.line}
        return {
            "type": self.type,
            "commit": self.commit,
            "message": self.text,
            **place,
            "id": self.id,
            "lesson": self.lesson,
        }


class Judgement(NamedTuple):
    """What the guard says of a change."""

    warnings: list[GuardWarning]
    reminders: list[Reminder]


def _is_among(abbreviation: str, ids: tuple[str | None, ...]) -> bool:
    names = [name.lower() for name in ids if name]
    is_hash = not abbreviation.strip(HEX_DIGITS)
    if is_hash:
        return any(name.startswith(abbreviation) for name in names)
    return abbreviation in names
