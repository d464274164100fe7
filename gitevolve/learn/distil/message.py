"""The author's words in a commit message as a title and sentences, without templates, asides and pasted output."""

import re
from typing import NamedTuple

from gitevolve.git.messages import parse_message
from gitevolve.git.subjects import remove_prefixes
from gitevolve.learn.distil.excerpts import scrubbed
from gitevolve.learn.distil.phrases import capitalised

MAX_SENTENCES = 14
MAX_LINES = 100
MAX_PARAGRAPH = 2000
FIELDS = ("symptom", "cause", "remedy")

# Credit, references and accounts of testing, which explain nothing.
ASIDE = re.compile(
    r"(?i)(?:bug|links?|refs?|url|see(?: also)?|issue|pr|cve|test(?:s|ed| plan)?):|\[\d+\]|\W*+generated with"
    r"|(?:reported|reviewed|tested|assisted|pointed out) by|thanks|follow-?up to "
)
TEMPLATE = re.compile(r"#++ |[-*] \[[ xX]\]|[-=_*~]{3,}+$|\*\*[^*]++\*\*:?$|<|\||>")
LABEL = re.compile(
    r"(?i)[#* ]*+(?:(symptoms?|problem|impact)|((?:root[ -])?cause|reason|why)|(fix|solution|remedy))"
    r"\**+(?::\**+ *+|$)(?!#\d)"
)
ITEM = re.compile(r"(?:[-*+]|\d[.)]) ++")
OUTPUT = re.compile(
    r"```|Traceback \(|\$ |#\d++ ++0x|==\d++==|at \S++ \(|File \"|\d{4}-\d\d-\d\d\S|\S+?\.\w++:(?:\d| In )|In f\w+ '"
)
ERROR_LINE = re.compile(r"(?:Error|Exception|Warning|Sanitizer|\berror|ERROR|\bwarning|panic|fatal)(?:\[\w++\])?: \S")
TICKET = r"(?:(?:issues?|bugs?|pr|ticket) ?#?\d++|(?:[\w.-]{1,40}/[\w.-]{1,40})?#\d++|gh-\d++|https?://\S++)"
REFERENCES = re.compile(
    rf"(?i)\[rule:[^\]]{{0,90}}\]|\[(?:skip ci|ci skip)\]|\((?:\w++:? )?{TICKET}(?:, (?:\w++ )?{TICKET})*+\)"
    rf"|\b(?:(?:this|which|that|and) )?(?:also |should )?(?:fix(?:e[sd])?|close[sd]?|resolve[sd]?|refs?|see|re)"
    rf"(?: for)?[.:]? {TICKET}(?:(?:,| and) {TICKET}){{0,9}}+(?:[.,;]? ?$|[.;:,](?= )| -(?= ))"
)
REVERT_NOTICE = re.compile(
    r"(?i)this (?:partially )?reverts\s++(?:commit\s++)?[0-9a-f]{7,64}(?:, reversing\s++changes made to \w++)?[.,]?"
    r"|reverted commit `[0-9a-f]{7,64}`\.?|reason for revert: *+"
)
PREFIX = re.compile(r"(?i)(?:(?:bug|hot)?fix|revert|chore|perf|feat)(?:\(([^()]{1,40})\))?!?: *+|\[\w*fix\] *+")
AREA = re.compile(r"\[[^\]]{1,30}\]:? |[\w./*,-]++(?: [\w./*,-]++){0,2}: ")
SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\.\.\.) (?=[A-Z`\"_]|\w++[(.]|[a-z]++_)")


class Account(NamedTuple):
    title: str
    sentences: list[str]
    # The sentences under a heading such as "Cause:", by field.
    labelled: dict[str, list[str]]
    # The first error message in pasted output.
    error: str


def read_account(message: str, secrets: list[str]) -> Account:
    """Return the title and sentences of a message, redacted and without these secrets."""
    parsed = parse_message(message)
    text = scrubbed(f"{parsed.subject}\n{parsed.body}", secrets)
    subject, *body = text.split("\n", MAX_LINES)[:MAX_LINES]
    # Some authors run the body on from the subject, with no blank line between them.
    while body and body[0][:1].islower() and len(subject) > 50 and not ASIDE.match(body[0]):
        subject += " " + body.pop(0)
    title, *sentences = split_sentences(subject) or [""]
    paragraphs, error = _paragraphs(_without_boilerplate(subject, body))
    labelled: dict[str, list[str]] = {}
    for field, paragraph in paragraphs:
        if field:
            labelled.setdefault(field, split_sentences(paragraph))
        elif len(sentences) < MAX_SENTENCES:
            sentences += [text for text in split_sentences(paragraph) if " " in text or not text.isascii()]
    return Account(plain_title(title), list(dict.fromkeys(sentences))[:MAX_SENTENCES], labelled, error)


def plain_title(subject: str) -> str:
    """Return a subject without its prefixes and its Conventional Commit type. The type's scope stays."""
    subject = remove_prefixes(subject)
    if prefix := PREFIX.match(subject):
        subject = (f"{prefix[1]}: " if prefix[1] else "") + subject[prefix.end() :]
    return capitalised(subject.rstrip(".,: "))


def statement(title: str) -> str:
    """Without the area that it starts with, as in `parser: ...`."""
    area = AREA.match(title)
    return title[area.end() :] if area and not ERROR_LINE.search(title[: area.end() + 1]) else title


def split_sentences(paragraph: str) -> list[str]:
    text = " ".join(paragraph[:MAX_PARAGRAPH].split()).replace("``", "`")
    if any(hint in text for hint in ("#", "[", "://", "ssue", "gh-")):
        text = re.sub(r" (?=[.,](?: |$))", "", " ".join(REFERENCES.sub("", text).split()))
    return [sentence for part in SENTENCE_END.split(text) if (sentence := part.strip(" ,;")).strip(".")]


def _without_boilerplate(subject: str, lines: list[str]) -> list[str]:
    body = "\n".join(lines).strip("\n")
    # A squashed pull request lists the subjects of its commits; after the first, they answer its review.
    if subject.endswith(")") and body.startswith("* ") and "\n\n* " in body:
        body = re.sub(r"(?m)(?<=\n\n)\* .{0,50}+$", "", body)
    return (REVERT_NOTICE.sub("", body) if "evert" in body else body).split("\n")


def _paragraphs(lines: list[str]) -> tuple[list[tuple[str, str]], str]:
    """Each paragraph or list item with the field that its label names, and the first line of a pasted error."""
    paragraphs: list[tuple[str, list[str]]] = [("", [])]
    error, fenced, in_aside = "", False, False
    for line in lines:
        text, (field, current) = line.strip()[:MAX_PARAGRAPH], paragraphs[-1]
        fenced ^= text.startswith("```")
        role = "output" if fenced else _role_of_line(line, text, any(current))
        # The rest of a wrapped aside is no prose either.
        in_aside = role == "aside" or (in_aside and role == "prose")
        if role == "output" and not error and ERROR_LINE.search(text):
            error = text[:160]
        if role == "label" and (label := LABEL.match(text)):
            paragraphs.append((FIELDS[(label.lastindex or 1) - 1], [text[label.end() :]]))
        elif role == "item":
            paragraphs.append(("" if any(current) else field, [ITEM.sub("", text, 1)]))
        elif role == "prose" and not in_aside:
            current.append(text)
        elif any(current):
            paragraphs.append(("", []))
    return [(field, " ".join(parts)) for field, parts in paragraphs if any(parts)], error


def _role_of_line(line: str, text: str, continues_prose: bool) -> str:
    if not text:
        return "blank"
    item = ITEM.match(text)
    if LABEL.match(text):
        return "label"
    if ASIDE.match(text, item.end() if item else 0):
        return "aside"
    if OUTPUT.match(text) or text.endswith(("{", "}", ");")):
        return "output"
    if TEMPLATE.match(text):
        return "template"
    if item:
        return "item"
    is_set_off = line.startswith(("    ", "\t")) or (line.startswith("  ") and not continues_prose)
    opens_with_error = ": " in text and not continues_prose and ERROR_LINE.search(text[: text.find(" ") + 2])
    return "output" if opens_with_error or (is_set_off and not (continues_prose and text[0].islower())) else "prose"
