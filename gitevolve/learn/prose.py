"""Reading a commit message: its title, and which of its sentences give the symptom, the cause and the remedy.

Sentences are chosen and trimmed, never composed, so every word of the result is its author's.
"""

import re
from typing import NamedTuple

from gitevolve.learn import vocabulary as words

MAX_SENTENCES = 16
MAX_LINES = 120
FIELD_WIDTH = 320

TRAILER = re.compile(
    r"(?i)(?:[a-z]++(?:-[a-z]++)++ ?:|(?:cc|bug|links?|refs?|url|see(?: also)?|issue|pr|fixes|closes|resolves|cve):"
    r"|evolve:|\[\d+\]|\(cherry picked from|this reverts commit|conflicts:|\W*generated with|https?://\S++$"
    r"|(?:reported|reviewed|tested|found|spotted|assisted|pointed out) by|thanks|follow-?up to \S++$)"
)
TEMPLATE = re.compile(r"(?i)#|[-*] \[[ x]\]|[-=_*~]{3,}+$|\*\*[^*]++\*\*:?$|<|\||>")
LABEL = re.compile(
    r"(?i)[#* ]*+(?:(symptoms?|problem|impact)|((?:root )?cause|reason|why)|(fix|solution|remedy))\**+(?::\**+ *+|$)"
)
TICKET = r"(?:(?:issues?|bugs?|pr|ticket) ?#?\d++|(?:[\w.-]{1,40}/[\w.-]{1,40})?#\d++|gh-\d++|https?://\S++)"
REFERENCES = re.compile(
    rf"(?i)\[rule:[^\]]{{0,90}}\]|\[(?:skip ci|ci skip|\d)\]|\((?:\w++:? )?{TICKET}(?:, (?:\w++ )?{TICKET})*+\)"
    rf"|\b(?:(?:this|which|that|and) )?(?:also |should )?(?:fix(?:e[sd])?|close[sd]?|resolve[sd]?|refs?|see|re)"
    rf"(?: for)?[.:]? {TICKET}(?:(?:,| and) {TICKET})*+(?=[.,;]? ?$|[.;] )\.?"
)
PREFIX = re.compile(
    r"(?i)(?:(?:bug|hot)?fix|revert|chore|perf|feat|refactor)(?:\(([^()]{1,40})\))?!?: *+|\[\w*fix\] *+"
)
AREA = re.compile(r"(?:\[[^\]]{1,30}\]:? |[\w./*, -]{1,30}: )")
FIX_VERB = re.compile(
    rf"(?i)(?:this (?:\w++ )??)?(?:(?:bug|hot)?fix(?:e[sd]|ing)?|resolve[sd]?|solve[sd]?)\b:? (?:for )?(?:{TICKET}[:,]? (?:- )?)?"
    r"(?:(?:an? |the )?(?:bug|issue|problem) (?:where|that|in which) )?"
)
SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\.\.\.) (?=[A-Z`\"_]|\w+[_(])")
ERROR_LINE = re.compile(r"\w(?:Error|Exception|Warning): |\b(?:error|ERROR|panic|fatal)(?:\[\w+\]| \w+)?: |Sanitizer: ")
BECAUSE = re.compile(r",? (?:because(?! of)|caused by|due to) ")
BY_DOING = re.compile(r",? by (?=[a-z]{2,}ing )")


class Account(NamedTuple):
    """A message without its trailers, templates and ticket numbers."""

    title: str
    sentences: list[str]
    # What the author put under a heading such as "Cause:", by field.
    labelled: dict[str, str]
    # The first error message in pasted output.
    error: str


class Explanation(NamedTuple):
    symptom: str
    cause: str
    remedy: str


def read_message(message: str) -> Account:
    subject, *body = message.strip().split("\n", MAX_LINES)[:MAX_LINES]
    # Some authors run the body on from the subject, with no blank line between them.
    while body and body[0][:1].islower() and len(subject) > 50 and not TRAILER.match(body[0]):
        subject += " " + body.pop(0)
    title, *sentences = split_sentences("" if subject.startswith("evolve:") else subject) or [""]
    paragraphs, error = _paragraphs(body)
    labelled = {}
    for field, paragraph in paragraphs:
        found = split_sentences(paragraph)
        if field and found and field not in labelled:
            labelled[field] = joined(found)
        sentences += [sentence for sentence in found if sentence.count(" ") >= 2]
    return Account(plain_title(title), list(dict.fromkeys(sentences))[:MAX_SENTENCES], labelled, error)


def plain_title(subject: str) -> str:
    """Without a Conventional Commit type; its scope stays."""
    if prefix := PREFIX.match(subject):
        subject = (f"{prefix[1]}: " if prefix[1] else "") + subject[prefix.end() :]
    return capitalised(subject.rstrip(".,: "))


def split_sentences(paragraph: str) -> list[str]:
    text = " ".join(paragraph[:2000].split())
    if any(hint in text for hint in ("#", "[", "://", "ssue", "gh-")):
        text = " ".join(REFERENCES.sub("", text).split()).replace(" .", ".", text.endswith(" ."))
    return [sentence for part in SENTENCE_END.split(text) if (sentence := part.strip(" ,;"))]


def explain(account: Account) -> Explanation:
    """The body speaks first; the title fills what it leaves empty."""
    fields: dict[str, list[str]] = {"symptom": [], "cause": [], "remedy": [], "": []}
    for sentence in account.sentences:
        if statement(sentence).lower().rstrip(".") == statement(account.title).lower():
            continue
        for field, text in _roles(sentence).items():
            fields[field].append(text)
    # What an author describes beside a failure, without saying "because", is how it came about.
    if not fields["cause"]:
        fields["cause"] = fields[""][:2] or fields["symptom"][1:3]
        if not fields[""]:
            fields["cause"], fields["symptom"] = [], fields["symptom"][:3]
    for field, text in _roles(statement(account.title), is_title=True).items():
        fields[field] = fields[field] or [text]
    found = {field: account.labelled.get(field) or joined(fields[field]) for field in Explanation._fields}
    if account.error and account.error not in found["symptom"]:
        found["symptom"] = f"{joined(fields['symptom'][:1])} {account.error}".strip()
    return Explanation(**found)


def statement(title: str) -> str:
    """A title without the area that it starts with, as in `parser: ...`."""
    area = AREA.match(title)
    return title[area.end() :] if area and area[0].count(" ") <= 3 else title


def joined(sentences: list[str]) -> str:
    """The first sentence, and as many more as fit whole."""
    text = ""
    for sentence in sentences[:3]:
        if text and len(text) + len(sentence) >= FIELD_WIDTH:
            break
        text += " " + capitalised(sentence.rstrip(":,; ")) + ("" if sentence.endswith((".", "!", "?")) else ".")
    return text.strip()


def capitalised(text: str) -> str:
    """Identifiers and areas keep their case."""
    first = text.partition(" ")[0]
    return text[0].upper() + text[1:] if first.isalpha() and first.islower() else text


def _paragraphs(lines: list[str]) -> tuple[list[tuple[str, str]], str]:
    """Each paragraph or list item with the field that its label names, and the first line of a pasted error."""
    paragraphs: list[tuple[str, list[str]]] = [("", [])]
    error, fenced, skipping = "", False, False
    for line in re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", "\n".join(lines)).split("\n"):
        text = line.strip()[:2000]
        field, current = paragraphs[-1]
        fenced ^= text.startswith("```")
        item = re.match(r"(?:[-*+]|\d[.)]) ++", text)
        pasted = fenced or text.startswith(("```", "Traceback (", "$ ")) or _is_pasted(line, text, bool(current))
        if (
            not error
            and ERROR_LINE.search(text)
            and (pasted or not current or ERROR_LINE.search(text.split()[0] + " "))
        ):
            error, pasted = text[:160], True
        if not pasted and (label := LABEL.match(text)) and not re.match(TICKET, text[label.end() :]):
            paragraphs.append((Explanation._fields[(label.lastindex or 1) - 1], [text[label.end() :]]))
            skipping = False
        elif not text or pasted or TEMPLATE.match(text) or TRAILER.match(text[item.end() :] if item else text):
            # The rest of a wrapped trailer is no prose either.
            skipping = bool(text) and (skipping or bool(TRAILER.match(text)))
            if any(current):
                paragraphs.append(("", []))
        elif item:
            paragraphs.append(("" if any(current) else field, [text[item.end() :]]))
        elif not skipping:
            current.append(text)
    return [(field, " ".join(parts)) for field, parts in paragraphs if any(parts)], error


def _is_pasted(line: str, text: str, continues_prose: bool) -> bool:
    """Code or a program's output."""
    if line.startswith(("  ", "\t")) and not continues_prose and not text.startswith(("- ", "* ")):
        return True
    return text.endswith(("{", "}", ");")) or bool(
        re.match(r"#\d+ +0x|==\d+==|at \S+ ?\(|File \"|\d{4}-\d\d-\d\d\S", text)
    )


def _roles(sentence: str, is_title: bool = False) -> dict[str, str]:
    """The field that each part of a sentence fills; "" for description that has no cue."""
    fix = FIX_VERB.match(sentence)
    rest = sentence[fix.end() :] if fix else sentence
    if not words.says_something(rest) or words.ASIDE.search(sentence.lower()):
        return {}
    if fix and not re.match(r"(?i)(?:it|this|that|these|them|by|is|was|the (?:issue|problem|bug) by)\b", rest):
        trouble, *means = BY_DOING.split(rest, 1)
        found = _symptom_and_cause(trouble) if words.tells_of_failure(trouble) else {}
        return found | ({"remedy": sentence} if means or (not found and words.is_instruction(rest)) else {})
    if fix or words.is_instruction(sentence) or words.REMEDY.search(sentence.lower()):
        return {"remedy": sentence}
    if words.tells_of_failure(sentence) and not words.CAUSE_OPENING.match(sentence.lower()):
        return _symptom_and_cause(sentence)
    if is_title:
        return {}
    return {"cause" if words.CAUSE.search(sentence.lower()) else "": sentence}


def _symptom_and_cause(sentence: str) -> dict[str, str]:
    symptom, *cause = BECAUSE.split(sentence, 1)
    if cause and symptom.count(" ") >= 2 and cause[0].count(" ") >= 2:
        is_pointer = re.match(r"(?i)(?:this|that|it) (?:is|was|happen|occur)", symptom)
        return {"cause": sentence} if is_pointer else {"symptom": symptom, "cause": cause[0]}
    return {"symptom": sentence}
