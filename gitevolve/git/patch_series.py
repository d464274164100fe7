"""Splitting a patch file into its patches, each with the message that its commit would get."""

import codecs
import email
import email.policy
import re
import textwrap
from typing import NamedTuple

# The line that starts each mail of a mailbox, as in "From 1a2b3c4d Mon Sep 17 00:00:00 2001".
MAIL_START = rb"(?m)^From \S+ +\w{3} \w{3} +\d+ [\d:]+ .*\d{4}.*\n"
MAIL_HEADERS = rb"(?i)(?:[\w-]+:.*\n(?:[ \t].*\n)*)*?subject:"
COMMIT_START = r"(?m)^commit [0-9a-f]{40,64}\b.*\n(?:\w+:.*\n)+"
GIT_DIFF_START = r"(?m)^diff --(?:git|cc|combined) "
MESSAGE_END = r"(?m)^(?:---[ \t]*$|--- \S.*\n\+\+\+ |diff -|Index: )"
COVER_LETTER = r"\[[^]]*\b0+/\d+\]"
SUBJECT_TAGS = r"^(?:\[[^]]*\]\s*)+"


class PatchText(NamedTuple):
    message: str
    diff: str


def split_patches(content: bytes) -> list[PatchText]:
    """Return the patches of a mailbox, of `git show` or of a bare diff, in order."""
    content = content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").lstrip()
    if re.match(MAIL_START, content) or re.match(MAIL_HEADERS, content):
        return [_read_mail(mail) for mail in re.split(MAIL_START, content) if mail.strip()]
    return [_split_message(text) for text in re.split(COMMIT_START, _decode(content))]


def _read_mail(content: bytes) -> PatchText:
    mail = email.message_from_bytes(content, policy=email.policy.default)
    parts = []
    for part in mail.walk():
        payload = part.get_payload(decode=True)
        if isinstance(payload, bytes) and part.get_content_type() != "text/html":
            parts.append(_decode(payload))
    body = _split_message("\n".join(parts).replace("\r\n", "\n"))

    subject = str(mail.get("Subject", ""))
    message = re.sub(SUBJECT_TAGS, "", subject) + "\n\n" + body.message
    # A cover letter is never committed, and a diff in it compares two versions of the series.
    if re.match(COVER_LETTER, subject):
        return PatchText("", "")
    return PatchText(message, body.diff)


def _split_message(text: str) -> PatchText:
    """Cut text where its message ends. What git puts between the message and the diff is left out."""
    message_end = re.search(MESSAGE_END, text)
    cut = message_end.start() if message_end else len(text)
    # `git show` indents the message.
    message = textwrap.dedent(text[:cut]).strip()
    diff = text[cut:]
    git_start = re.search(GIT_DIFF_START, diff)
    if git_start and re.match(r"---[ \t]*\n", diff):
        diff = diff[git_start.start() :]
    return PatchText(message, diff)


def _decode(content: bytes) -> str:
    # As the lines of a commit are read, so that a file in another encoding matches its own history.
    return content.decode(errors="backslashreplace")
