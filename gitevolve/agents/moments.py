"""The moments of a conversation, as every client's payloads are read."""

from typing import NamedTuple

from gitevolve.context.coaching.file_parts import FilePart


class Start(NamedTuple):
    # Whether the model's context is empty: new, cleared or compacted, and not resumed.
    blank: bool


class Prompt(NamedTuple):
    text: str
    # Praise or a correction, once `sift_moment` has looked.
    feedback: str = ""


class Facing(NamedTuple):
    """The agent has read some lines, or is about to change them."""

    # Their paths are absolute, or from the payload's folder.
    parts: list[FilePart]
    will_edit: bool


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


class Place(NamedTuple):
    """Where a moment happened."""

    folder: str
    session: str
    # Empty unless a subagent is at work.
    subagent: str


Moment = Start | Prompt | Facing | Edited | Ran | TurnEnd


def sift_moment(moment: Moment | None) -> Moment | None:
    """Return a moment without what needs no answer, or None if that is all of it, so that no repository is opened."""
    match moment:
        case Prompt(text):
            return _sift_prompt(text)
        case Facing(parts=[]) | Edited(paths=[]) | Ran(command=""):
            return None
        # To fail without a word is how grep, test and diff answer no.
        case Ran(failed=True, output=""):
            return None
    return moment


def _sift_prompt(text: str) -> Prompt | None:
    from gitevolve.context.coaching.feedback import find_feedback, is_trivial

    feedback = find_feedback(text)
    if not is_trivial(text):
        return Prompt(text, feedback)
    return Prompt("", feedback) if feedback else None
