"""What the guard says."""

from typing import NamedTuple

BREAKS_RULE = "breaks_rule"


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

    def as_json(self) -> dict[str, object]:
        return self._asdict() | {"message": "\n".join(self.lines)}
