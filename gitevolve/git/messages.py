"""The one reader of a commit message: its subject without prefixes, its author's own body, and its trailers."""

import re
from functools import lru_cache
from typing import NamedTuple

from gitevolve.git import boilerplate, subjects
from gitevolve.git.own_output import remove_own_output, starts_with_own_output

# These keys make a trailer wherever they stand, and in any case.
KNOWN_KEY = r"(?i)(?:[a-z]++-)+(?:by|at|id|on|to|ack|url|with|from|change)|cc|fixes|closes|resolves"
# These also start sentences, so they make a trailer only in front of a reference.
PLAIN_KEYS = ("bug", "link", "links", "ref", "refs", "url", "see", "see also", "issue", "pr")
REFERENCE = r"\S++$|#\d|https?://"
# Any other key has a hyphen, and does not go on from a line of prose. "Root-cause:" labels the author's words.
OTHER_KEY = r"(?!Root-[Cc]ause)[A-Z][A-Za-z]*+(?:-[A-Za-z]++)++"
KEY_AND_VALUE = r"(?:[-*] )?([A-Za-z][A-Za-z-]*+(?: also)?) ?:(?!//) *+(.*)"
BARE_REFERENCE = r"(?i)(?:(closes|fixes|resolves) )?((?(1)#\d++|https?://\S++))\.?$"


class Trailer(NamedTuple):
    # In lower case. "Closes #12" has the key "closes", and a URL on a line of its own has "link".
    key: str
    value: str


class Message(NamedTuple):
    """What the author of a commit wrote, without the words of hosts, bots, other projects and gitevolve itself."""

    # Without tickets, branches, emoji and a host's words. A Conventional Commit type stays.
    subject: str
    # All below the subject's line, with a blank line in place of whatever was taken out.
    body: str
    trailers: tuple[Trailer, ...]
    # The subject, body and trailers as they stood, without quotations: where to look for what the author claims.
    own_text: str
    # Whether it names a dependency bump, and nobody added a word of their own.
    names_bump: bool = False
    has_bot_text: bool = False

    def trailer_values(self, key: str) -> list[str]:
        return [trailer.value for trailer in self.trailers if trailer.key == key]


@lru_cache(maxsize=256)
def parse_message(text: str) -> Message:
    """Read a commit message. The result is cached, so each user may ask for its own."""
    first_line, rest = _split_subject(text)
    subject = subjects.remove_prefixes(first_line)
    names_bump = subjects.names_bump(subject)
    if not rest.strip():
        return Message(subject, "", (), subject, names_bump)

    rest = remove_own_output(rest)
    bot_start = boilerplate.find_bot_text(rest)
    lines = _find_own_lines(rest[:bot_start], subject, names_bump)
    lines += _find_closing_trailers(rest, lines)
    body_lines, trailers = _split_trailers(lines)
    body = "\n".join(body_lines).rstrip()
    unquoted = [line for line in lines if not line.lstrip().startswith(">")]
    own_text = "\n".join([subject, *unquoted]).rstrip()
    if names_bump and any(_is_explanation(line) for line in body_lines):
        names_bump = False
    return Message(subject, body, tuple(trailers), own_text, names_bump, bot_start is not None)


def remove_bot_body(text: str, author: str) -> str:
    """Return only the subject of a bump that a bot wrote, whatever its body looks like; any other message whole."""
    first_line, _ = _split_subject(text)
    if subjects.names_bump(subjects.remove_prefixes(first_line)) and boilerplate.is_bot(author):
        return first_line
    return text


def _split_subject(text: str) -> tuple[str, str]:
    """Return the line that is the author's subject, and all below it."""
    text = text.replace("\r\n", "\n").lstrip("\ufeff \t\n")
    first_line, _, rest = text.partition("\n")
    if starts_with_own_output(first_line):
        return "", text
    # Bitbucket squashes a pull request under a subject of its own, with the title below it.
    if first_line.startswith("Merged in ") and "(pull request #" in first_line and rest.strip():
        first_line, _, rest = rest.lstrip().partition("\n")
    return first_line, rest


def _find_own_lines(body: str, subject: str, names_bump: bool) -> list[str]:
    body = boilerplate.remove_hidden_blocks(body)
    lines = [line.rstrip() for line in body.split("\n")]
    lines = boilerplate.remove_host_lines(lines)
    lines = boilerplate.remove_release_notes(lines, to_the_end=names_bump)
    return ["" if _repeats_subject(line, subject) else line for line in lines]


def _find_closing_trailers(body: str, own_lines: list[str]) -> list[str]:
    """Return the trailers that end a body, if they were cut off with the release notes or the bot's text above them."""
    closing = body.strip().rpartition("\n\n")[2].split("\n")
    if closing[-1].rstrip() in own_lines or not all(_parse_trailer(line, False) for line in closing):
        return []
    unlisted = [line for line in closing if line[0].isalpha() and line not in own_lines]
    return ["", *unlisted]


def _repeats_subject(line: str, subject: str) -> bool:
    """Tell whether a line is the subject again, as hosts repeat it in the body of a squash."""
    return bool(subject) and line.endswith(subject) and subjects.remove_prefixes(line.lstrip("* ")) == subject


def _is_explanation(line: str) -> bool:
    """Tell whether a line in the body of a bump may give a reason, as a quotation or one more bump does not."""
    text = line.strip(" \t*-")
    return bool(text) and not text.startswith(">") and not subjects.names_bump(text)


def _split_trailers(lines: list[str]) -> tuple[list[str], list[Trailer]]:
    """Return the lines with a blank for each trailer, and the trailers. A squash has them after each of its parts."""
    body: list[str] = []
    trailers: list[Trailer] = []
    in_trailer = False
    for line in lines:
        follows_prose = bool(body and body[-1])
        trailer = _parse_trailer(line.strip(), follows_prose)
        if trailer:
            trailers.append(trailer)
            in_trailer = True
        elif in_trailer and _continues_trailer(line, trailers[-1]):
            trailers[-1] = Trailer(trailers[-1].key, f"{trailers[-1].value} {line.strip()}".strip())
        else:
            in_trailer = False
        body.append("" if in_trailer else line)
    return body, trailers


def _parse_trailer(line: str, follows_prose: bool) -> Trailer | None:
    if ":" not in line and "#" not in line:
        return None
    bare = re.match(BARE_REFERENCE, line)
    if bare:
        return Trailer((bare[1] or "link").lower(), bare[2])
    parts = re.match(KEY_AND_VALUE, line)
    if not parts:
        return None
    key, value = parts.groups()
    is_known = re.fullmatch(KNOWN_KEY, key)
    is_reference = key.lower() in PLAIN_KEYS and re.match(REFERENCE, value)
    is_other = not follows_prose and line.startswith(key) and value and re.fullmatch(OTHER_KEY, key)
    return Trailer(key.lower(), value) if is_known or is_reference or is_other else None


def _continues_trailer(line: str, trailer: Trailer) -> bool:
    """Tell whether a line is the wrapped rest of the trailer above it. A link or an id has no rest."""
    if not line or trailer.key in ("link", "evolve-ack"):
        return False
    has_open_bracket = trailer.value.count("(") > trailer.value.count(")")
    return has_open_bracket or line[0] in " \t<(" or line[0].islower()
