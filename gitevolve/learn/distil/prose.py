"""Which sentences of a message give the symptom, the cause and the remedy.

Sentences are chosen and trimmed, never composed, so every word of the result is its author's.
"""

import re
from typing import NamedTuple

from gitevolve.learn.distil import phrases as words
from gitevolve.learn.distil.message import FIELDS, Account, statement

FIELD_WIDTH = 320
BACKGROUND = "background"

FIX_VERB = re.compile(
    r"(?i)(?:this (?:\w++ )??)?(?:(?:bug|hot)?fix(?:e[sd]?|ing)?|solve[sd]?)\b:? (?:for )?"
    r"(?:(?:an? |the )?(?:bug|issue|problem|regression) (?:where|that(?= (?:the|an?|it|we) )|in which) )?"
)
POINTER = re.compile(r"(?i)(?:it|this|that|these|them|by|is|was|the (?:issue|problem|bug) by)\b")
BECAUSE = re.compile(r",? (?:because(?! of)|caused by|due to) ")
BY_DOING = re.compile(r",? by (?=[a-z]{2,}ing )")
AVERTED = re.compile(r"(?i)(?:^| to )(?:avoid|prevent|fix)(?:s|ed)? (?!\w+ing )(.+)")


class Explanation(NamedTuple):
    symptom: str
    cause: str
    remedy: str


def explain(account: Account, changelog: list[str] | None = None) -> Explanation:
    """The author's own labels speak first, then the body, the changelog and the title."""
    title = statement(account.title)
    body = _sort([text for text in account.sentences if words.words_of(text) != words.words_of(title)])
    sources = (account.labelled, body, _sort_changelog(changelog or []), _sort_title(title))
    symptom, cause, remedy = (next((found[field] for found in sources if found.get(field)), []) for field in FIELDS)
    if account.error and account.error not in " ".join(symptom):
        return Explanation(f"{joined(symptom[:1])} {account.error}".strip(), joined(cause), joined(remedy))
    return Explanation(joined(symptom), joined(cause), joined(remedy))


def joined(sentences: list[str]) -> str:
    """The first sentence, and as many more as fit whole."""
    text = ""
    for sentence in sentences[:3]:
        if text and len(text) + len(sentence) >= FIELD_WIDTH:
            break
        text += " " + words.capitalised(sentence.rstrip(":,; ")) + ("" if sentence[-1] in ".!?\u3002" else ".")
    return text.strip()


def _sort(sentences: list[str]) -> dict[str, list[str]]:
    """Bodies mostly run from how things stood, to what went wrong, to what was done; so place counts beside cues."""
    found: dict[str, list[str]] = {field: [] for field in (*FIELDS, BACKGROUND)}
    for sentence in sentences:
        for field, text in _roles(sentence).items():
            if field == BACKGROUND and found["remedy"]:
                field = "remedy"
            elif field == "symptom" and found["symptom"]:
                if found["remedy"]:
                    continue
                # "The key is not checked. This causes a crash."
                if words.CONSEQUENCE.match(text.lower()) and not found["cause"]:
                    found["cause"], found["symptom"] = found["symptom"], []
            elif field == "symptom":
                found[BACKGROUND] = found[BACKGROUND][-2:]
            found[field].append(text)
    found["cause"] = found["cause"] or found[BACKGROUND]
    return found


def _sort_changelog(sentences: list[str]) -> dict[str, list[str]]:
    """An entry names the failure that was fixed, or else describes the new behaviour."""
    if sentences and FIX_VERB.match(sentences[0]):
        return _sort_title(sentences[0])
    return {"remedy": sentences}


def _sort_title(title: str) -> dict[str, list[str]]:
    found = _roles(title)
    if "remedy" in found and (averted := AVERTED.search(title)) and words.tells_of_failure(averted[1]):
        found.setdefault("symptom", averted[1])
    return {field: [text] for field, text in found.items() if field != "cause" or "symptom" in found}


def _roles(sentence: str) -> dict[str, str]:
    """The field that each part of a sentence fills."""
    fix, lowered = FIX_VERB.match(sentence), sentence.lower()
    rest = sentence[fix.end() :] if fix else sentence
    if not words.says_something(rest) or (words.ASIDE.match(lowered) and not words.tells_of_harm(rest)):
        return {}
    if fix and not POINTER.match(rest):
        trouble, *means = BY_DOING.split(rest, 1)
        names_trouble = words.tells_of_failure(trouble) or fix[0].endswith(("where ", "that ", "which "))
        return (_symptom_and_cause(trouble) if names_trouble else {}) | ({"remedy": sentence} if means else {})
    if fix or words.tells_of_remedy(statement(sentence)):
        return {"remedy": sentence}
    if words.CAUSE_OPENING.match(lowered):
        return {"cause": sentence}
    if words.tells_of_failure(sentence):
        return _symptom_and_cause(sentence)
    # A sentence that ends in a colon only introduces pasted text.
    if sentence.endswith(":") or not words.says_something(sentence, 2):
        return {}
    return {"cause" if words.mentions(sentence, words.CAUSE) else BACKGROUND: sentence}


def _symptom_and_cause(sentence: str) -> dict[str, str]:
    symptom, *cause = BECAUSE.split(sentence, 1)
    if cause and symptom.count(" ") >= 2 and cause[0].count(" ") >= 2:
        return {"symptom": symptom, "cause": cause[0]}
    return {"symptom": sentence}
