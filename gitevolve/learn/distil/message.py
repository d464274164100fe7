"""The author's words in a commit message as a title and sentences, without templates, asides and pasted output."""

import re
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

from gitevolve.core.text import one_line
from gitevolve.git.messages import parse_message
from gitevolve.git.subjects import remove_prefixes
from gitevolve.learn.distil.phrases import capitalise
from gitevolve.learn.distil.withholding import scrub

MAX_SENTENCES = 20
MAX_LINES = 120
MAX_PARAGRAPH_LENGTH = 2000
MAX_ERROR_LENGTH = 160
# A subject longer than this may have been wrapped onto the next line.
WRAPPED_SUBJECT_LENGTH = 50

# Credit, references and accounts of testing, which explain nothing.
ASIDE = re.compile(
    r"(?i)(?:bug|links?|refs?|url|see(?: also)?|issue|pr|cve|test(?:s|ed| plan)?):|\[\d+\]|\W*+generated with"
    r"|(?:reported|reviewed|tested|assisted|pointed out) by|thanks|follow-?up to |(?:\w++ ){1,2}#\d++\.?$"
    r"|\(?cherry.picked from|conflicts:|--HG--|\w++ : \S++$"
)
TEMPLATE = re.compile(r"#++ |[-*] \[[ xX]\]|[-=_*~]{3,}+$|\*\*[^*]++\*\*:?$|<|\||>|!\[")
# What follows a heading of this kind is not about the fault.
OTHER_HEADING = re.compile(r"(?i)(?:#++ |\*\*)\W*+(?:how (?:to|has|was)|test|verif|checklist|screenshot|valid)")
LABEL = re.compile(
    r"(?i)[#* ]*+(?:the )?(?:(?P<symptom>symptoms?|problem)|(?P<cause>(?:root[ -])?cause|reason for revert)"
    r"|(?P<remedy>fix|solution|remedy))\**+(?::\**+ *+|$)(?!#\d)"
)
ITEM = re.compile(r"(?:[-*+]|\d[.)]) ++")
OUTPUT = re.compile(
    r"```|Traceback \(|\$ |#\d++ ++0x|==\d++==|at \S++ \(|File \"|\d{4}-\d\d-\d\d\S|\S+?\.\w++:(?:\d| In )|In f\w+ '"
    r"|[^ ]*+\|[^ ]*+\||\d++ ++0x|@@ |\^|(?:Direct|Indirect) leak of|SUMMARY: |\w++=\S++$"
    r"|\w++ \(\S+?:\d++\)$|(?:at|by|Address) 0x|\d++ in \w"
)
ERROR_LINE = re.compile(r"(?:Error|Exception|Warning|Sanitizer|\berror|ERROR|\bwarning|panic|fatal)(?:\[\w++\])?: \S")
WRAPPED_REST = re.compile(r"(?!at |from |in )[a-z]++,? [a-z]++\b")
LEADING_FOLDERS = re.compile(r"^[^\s:|]*/(?=[\w.-]++:\d)")
TICKET = r"(?:(?:issues?|bugs?|pr|ticket) ?#?\d++|(?:[\w.-]{1,40}/[\w.-]{1,40})?#\d++|gh-\d++|https?://\S++)"
REFERENCES = re.compile(
    rf"(?i)\[rule:[^\]]{{0,90}}\]|\[(?:skip ci|ci skip|squash|svn r\d++)\]"
    rf"|\((?:\w++:? )?{TICKET}(?:,? (?:\w++ )?{TICKET})*+\)"
    rf"|\b(?:(?:this|which|that|and) )?(?:also |should )?(?:fix(?:e[sd])?|close[sd]?|resolve[sd]?|refs?|see|re)"
    rf"(?: for)?[.:]? {TICKET}(?:(?:,| and)? {TICKET}){{0,9}}+(?:[.,;]? ?$|[.;:,](?= )| -(?= ))"
)
REFERENCE_HINTS = ("#", "[", "://", "ssue", "gh-")
REVERT_NOTICE = re.compile(
    r"(?i)this (?:partially |partly )?reverts\s++(?:commit\s++)?[0-9a-f]{7,64}(?:\s++\(\"[^\"]*+\"\))?"
    r"(?:, reversing\s++changes made to \w++)?(?:[.,]|$|(?=\n))|reverted commit `[0-9a-f]{7,64}`\.?"
)
PREFIX = re.compile(r"(?i)(?:(?:bug|hot)?fix|revert|chore|perf|feat)(?:\(([^()]{1,40})\))?!?: *+|\[\w*fix\] *+")
AREA = re.compile(r"\[[^\]]{1,30}\]:? |[\w./*,-]++(?: [\w./*,-]++){0,2}: ")
SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\.\.\.) (?=[A-Z`\"'_]|\w++[(.]|[a-z]++_|(?:this|it|we|the) )"
)
UPSTREAM_HEADER = re.compile(r"(?m)^ *+commit [0-9a-f]{12,}\n *+Author: .*\n *+Date: .*\n\n( ++)\S.*\n")
BOLD = re.compile(r"(?<!\S)\*\*(\w[\w ]*+)\*\*")
PULL_REQUEST_NUMBER = re.compile(r"\([#!]\d++\)\s*+$")


class Kind(Enum):
    """What a line of a message is."""

    BLANK = auto()
    LABEL = auto()
    ASIDE = auto()
    OUTPUT = auto()
    TEMPLATE = auto()
    ITEM = auto()
    PROSE = auto()


class Paragraph(NamedTuple):
    # The field that its author's label names, or "".
    field: str
    lines: list[str]


class Account(NamedTuple):
    """What an author tells of a change."""

    title: str
    sentences: list[str]
    # The sentences under a heading such as "Cause:", by field.
    labelled: dict[str, list[str]]
    # The first error message in pasted output.
    error: str


def read_account(message: str, secrets: list[str], description: str = "") -> Account:
    """Return the title and sentences of a message and of its pull request, redacted and without these secrets."""
    parsed = parse_message(message)
    body = _remove_squashed_steps(parsed.subject, parsed.body)
    body = _unquote_upstream(body)
    text = scrub(f"{parsed.subject}\n{body}\n\n{description}", secrets)
    if "evert" in text:
        text = REVERT_NOTICE.sub("", text)
    subject, *lines = text.split("\n")[:MAX_LINES]
    while lines and _goes_on_from(subject, lines[0]):
        subject += " " + lines.pop(0)

    title, *sentences = split_sentences(subject) or [""]
    paragraphs, error = _read_paragraphs(lines)
    labelled: dict[str, list[str]] = {}
    for paragraph in paragraphs:
        found = split_sentences(" ".join(paragraph.lines))
        if paragraph.field and paragraph.field not in labelled:
            labelled[paragraph.field] = found
        else:
            sentences += [sentence for sentence in found if " " in sentence or not sentence.isascii()]
    distinct = list(dict.fromkeys(sentences))
    return Account(make_title(title), distinct[:MAX_SENTENCES], labelled, error)


def make_title(subject: str) -> str:
    """Return a subject without its prefixes and its Conventional Commit type. The type's scope stays."""
    subject = remove_prefixes(subject)
    prefix = PREFIX.match(subject)
    if prefix:
        scope = f"{prefix[1]}: " if prefix[1] else ""
        subject = scope + subject[prefix.end() :]
    return capitalise(subject.rstrip(".,: ").removesuffix(" -"))


def remove_area(title: str) -> str:
    """Return a title without the area that it starts with, as in `parser: ...`."""
    area = AREA.match(title)
    if not area or ERROR_LINE.search(title[: area.end() + 1]):
        return title
    return title[area.end() :]


def split_sentences(paragraph: str) -> list[str]:
    """Return a paragraph's sentences, without their references to tickets."""
    text = " ".join(paragraph[:MAX_PARAGRAPH_LENGTH].split())
    # reStructuredText doubles the backticks around code. Markdown does so only for code that holds one.
    text = re.sub(r"(?<!`)``([^`]+)``(?!`)", r"`\1`", text)
    text = BOLD.sub(r"\1", text)
    if any(hint in text for hint in REFERENCE_HINTS):
        # Twice, for a reference that is at the end only once the pull request's number is gone.
        for _ in range(2):
            text = " ".join(REFERENCES.sub("", text).split())
        text = re.sub(r" (?=[.,](?: |$))", "", text)
    sentences = [part.strip(" ,;") for part in SENTENCE_END.split(text)]
    return [sentence for sentence in sentences if sentence.strip(".")]


def _goes_on_from(subject: str, line: str) -> bool:
    """Tell whether an author ran the body on from the subject, with no blank line between them."""
    return line[:1].islower() and len(subject) > WRAPPED_SUBJECT_LENGTH and not ASIDE.match(line)


def _unquote_upstream(body: str) -> str:
    """Return a backport's body with the message that it quotes, as `git log` prints one, as its own."""
    header = UPSTREAM_HEADER.search(body) if "Author:" in body else None
    if not header:
        return body
    quoted = re.sub(f"(?m)^{header[1]}", "", body[header.end() :])
    return f"{body[: header.start()]}\n{quoted}"


def _remove_squashed_steps(subject: str, body: str) -> str:
    """Return a body without the commits that a squash lists: they answer its review, and may not have lasted."""
    body, _, _ = body.partition("Squashed commit of the following:")
    if not PULL_REQUEST_NUMBER.search(subject):
        return body
    opening, *steps = re.split(r"(?:\A\s*+|\n\n)\* ", body)
    if not steps or re.match(r"[^\n]*+\n[^\n]", steps[0]):
        # A step's subject is one line, with a blank one below it. Any other list is the author's own.
        return body
    if opening.strip():
        return opening
    # The first step is the change itself, and its body tells why.
    _, _, first_body = steps[0].partition("\n\n")
    return f"\n{first_body}"


def _read_paragraphs(lines: list[str]) -> tuple[list[Paragraph], str]:
    """Return each paragraph or list item, and the first line of a pasted error."""
    paragraphs = [Paragraph("", [])]
    error = ""
    is_fenced = False
    is_off_topic = False
    kind = Kind.BLANK
    for line, below in pairwise([*lines, ""]):
        text = line.strip()[:MAX_PARAGRAPH_LENGTH]
        if text.startswith("```"):
            is_fenced = not is_fenced
        kind = Kind.OUTPUT if is_fenced else _judge_line(line, text, kind)
        if kind in (Kind.TEMPLATE, Kind.LABEL) and text.startswith(("#", "**")):
            is_off_topic = bool(OTHER_HEADING.match(text))
        if is_off_topic:
            continue
        if kind is Kind.OUTPUT and not error:
            error = _read_error(text, below.strip())
        _add_line(paragraphs, text, kind)
    return [paragraph for paragraph in paragraphs if any(paragraph.lines)], error


def _read_error(text: str, below: str) -> str:
    """Return the error that a line of output holds, with its rest if it was wrapped; or else ""."""
    # A sanitizer's summary has only the place, and its own line has the fault.
    if not ERROR_LINE.search(text) or text.startswith("SUMMARY: "):
        return ""
    if text[-1].isalpha() and WRAPPED_REST.match(below):
        text += f" {below}"
    return one_line(LEADING_FOLDERS.sub("", text), MAX_ERROR_LENGTH)


def _add_line(paragraphs: list[Paragraph], text: str, kind: Kind) -> None:
    current = paragraphs[-1]
    has_text = any(current.lines)
    label = LABEL.match(text) if kind is Kind.LABEL else None
    if label:
        paragraphs.append(Paragraph(label.lastgroup or "", [text[label.end() :]]))
    elif kind is Kind.ITEM:
        field = "" if has_text else current.field
        paragraphs.append(Paragraph(field, [ITEM.sub("", text, count=1)]))
    elif kind is Kind.PROSE:
        current.lines.append(text)
    elif has_text or kind is not Kind.BLANK:
        paragraphs.append(Paragraph("", []))


def _judge_line(line: str, text: str, above: Kind) -> Kind:
    if not text:
        return Kind.BLANK
    if LABEL.match(text) and above is not Kind.OUTPUT and not (above is Kind.PROSE and text[0].islower()):
        return Kind.LABEL
    item = ITEM.match(text)
    continues_prose = above in (Kind.PROSE, Kind.ITEM, Kind.LABEL)
    if ASIDE.match(text, item.end() if item else 0) and not (continues_prose and text[0].islower()):
        return Kind.ASIDE
    if _is_output(line, text, continues_prose):
        return Kind.OUTPUT
    if TEMPLATE.match(text):
        return Kind.TEMPLATE
    if item:
        return Kind.ITEM
    # The rest of a wrapped aside is no prose either, and nor is the rest of pasted output.
    if above is Kind.ASIDE or (above is Kind.OUTPUT and not re.match(r"[A-Z][a-z]*+,? [a-z]++ [a-z]", text)):
        return above
    return Kind.PROSE


def _is_output(line: str, text: str, continues_prose: bool) -> bool:
    if OUTPUT.match(text) or text.endswith(("{", "}", ");")):
        return True
    if ITEM.match(text):
        return False
    if continues_prose:
        return line.startswith(("    ", "\t")) and not text[0].islower()
    first_word, _, _ = text.partition(" ")
    return line.startswith(("  ", "\t")) or bool(ERROR_LINE.search(text[: len(first_word) + 2]))
