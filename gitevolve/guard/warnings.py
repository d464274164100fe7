"""What the guard says."""

from typing import NamedTuple

BREAKS_RULE = "breaks_rule"
# What `Evolve-Ack` names to pass a binding check with a change that is too large to read in full.
UNREAD = "unread"


class GuardWarning(NamedTuple):
    # undoes_fix, repeats_failure or breaks_rule.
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
    def lines(self) -> list[str]:
        way_on = f"If you mean it, add this trailer to the commit message:  Evolve-Ack: {self.id}"
        return [f"{self.path}:{self.line}: {self.what}", *(f"  {line}" for line in (*self.why, way_on))]

    def is_named_by(self, abbreviation: str) -> bool:
        """By its commit, its lesson or its rule. Only hashes may be abbreviated."""
        names = [name.lower() for name in (self.id, self.commit, self.lesson) if name]
        is_hash = not abbreviation.strip("0123456789abcdef")
        return any(name.startswith(abbreviation) if is_hash else name == abbreviation for name in names)

    def as_json(self) -> dict[str, object]:
        return self._asdict() | {"message": "\n".join(self.lines)}
