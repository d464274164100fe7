"""The moments of a conversation, as every client's payloads are read."""

from typing import NamedTuple


class Start(NamedTuple):
    # Whether the model's context is empty: new, cleared or compacted, and not resumed.
    blank: bool


class Prompt(NamedTuple):
    text: str
    # Praise or a correction, once `sifted` has looked.
    feedback: str = ""


class Edited(NamedTuple):
    # Absolute, or from the payload's folder.
    paths: list[str]


class Ran(NamedTuple):
    command: str
    # None where the client does not say.
    failed: bool | None
    output: str
    # The client's name for this one call.
    call: str
    # Where it ran, if not in the payload's folder.
    folder: str = ""


class TurnEnd(NamedTuple):
    pass


Moment = Start | Prompt | Edited | Ran | TurnEnd


def sifted(moment: Moment | None) -> Moment | None:
    """None where there is nothing to do, so that no repository is opened."""
    match moment:
        case Prompt(text):
            from gitevolve.context.coaching.feedback import feedback_in, is_trivial

            kept = Prompt("" if is_trivial(text) else text, feedback_in(text))
            return kept if any(kept) else None
        # To fail without a word is how grep, test and diff answer no.
        case Edited([]) | Ran(command="") | Ran(failed=True, output=""):
            return None
    return moment
