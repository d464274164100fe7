"""Which of an author's sentences a lesson keeps, and which of those surely give the symptom, cause or remedy.

Sentences are chosen and trimmed, never composed, so every word of the result is its author's.
"""

import re
from typing import NamedTuple

from gitevolve.learn.distil import phrases
from gitevolve.learn.distil.message import Account

FIELD_WIDTH = 400
DETAILS_WIDTH = 500
# A message with more instructions than this lists its steps, and none of them is the remedy by itself.
MAX_INSTRUCTIONS = 2

BECAUSE = re.compile(r",? because (?!of )")
# A sentence with these leans on pasted text or a link, which a lesson leaves out.
POINTS_AT_OUTPUT = re.compile(r"(?i)\b(?:the|as) (?:above|below)\b|^(?:below|here) (?:is|are)\b|https?://\S*+$")
CLAUSE_WITHOUT_ITS_LINK = re.compile(r", [^,]{1,60} (?:to|at|in|see|from)$")
LEANS_BACK = re.compile(r"(?i)(?:this|that|these|it|so|however|but|for this|as a result|in th(?:is|at) case)\b")
LAST_WORDS_OF_A_LEAD_IN = re.compile(
    r"(?:,? (?:with|like|as|is|was|are|in|to|by|of|from|for|says?|saying|and|then|this|so|such|follows|the|following"
    r"|below|e\.g|example|shown|seen)\b\.?)++:$| (?:with|like|saying)$"
)


class Explanation(NamedTuple):
    symptom: str = ""
    cause: str = ""
    remedy: str = ""
    # Sentences that bear on the change, and have no sure label.
    details: str = ""


def explain(account: Account, changelog: list[str]) -> Explanation:
    """Return what a message and the sentences of its changelog entry add to its title."""
    sentences = select_telling(account.sentences, account.title)
    labelled = {field: join_sentences(found) for field, found in account.labelled.items()}
    symptom = labelled.get("symptom", "")
    cause = labelled.get("cause", "")
    remedy = labelled.get("remedy", "")

    if not remedy:
        remedy, sentences = _take_remedy(sentences)
    if not symptom and not cause and sentences:
        symptom, cause = _read_symptom(sentences[0])
        sentences = sentences[1:] if symptom else sentences
    if symptom and not cause and sentences and phrases.states_cause(sentences[0]):
        cause = join_sentences(sentences[:1])
        sentences = sentences[1:]
    if account.error and account.error not in symptom:
        symptom = f"{symptom} {account.error}".strip()

    # An entry is kept whole, since its later sentences lean on the first.
    changelog = changelog[:1] + [sentence for sentence in changelog[1:] if not phrases.is_aside(sentence)]
    entry = join_sentences(changelog) if select_telling(changelog, account.title) else ""
    if changelog and changelog[0].rstrip(".") == account.title:
        entry = join_sentences(changelog[1:])
    if entry:
        sentences = select_telling(sentences, f"{account.title} {entry}")
    body = _pick_run(sentences, DETAILS_WIDTH - len(entry), needs_one=not entry)
    return Explanation(symptom, cause, remedy, f"{entry} {body}".strip())


def select_telling(sentences: list[str], said: str) -> list[str]:
    """Return the sentences that are about the code, stand by themselves, and add to what is already said."""
    telling = []
    for sentence in sentences:
        if POINTS_AT_OUTPUT.search(sentence) or phrases.is_aside(sentence) or not phrases.adds_to(said, sentence):
            continue
        if sentence.endswith(":") and not phrases.tells_of_failure(sentence):
            continue
        sentence = CLAUSE_WITHOUT_ITS_LINK.sub("", sentence)
        telling.append(LAST_WORDS_OF_A_LEAD_IN.sub("", sentence))
    return telling


def join_sentences(sentences: list[str], width: int = FIELD_WIDTH) -> str:
    """Return the first sentence, and as many more as fit whole."""
    text = ""
    for sentence in sentences:
        sentence = phrases.capitalise(sentence.rstrip(":,; "))
        if not sentence.endswith((".", ".)", "!", "?", "\u3002")):
            sentence += "."
        if text and len(text) + len(sentence) >= width:
            break
        text = f"{text} {sentence}".lstrip()
    return text


def _take_remedy(sentences: list[str]) -> tuple[str, list[str]]:
    """Return the sentence that surely tells what was done, and those that lead up to it."""
    announced = [index for index, sentence in enumerate(sentences) if phrases.announces_remedy(sentence)]
    instructions = [index for index, sentence in enumerate(sentences) if phrases.is_instruction(sentence)]
    if len(instructions) > MAX_INSTRUCTIONS:
        instructions = []
    candidates = announced or instructions
    if not candidates:
        return "", sentences
    index = candidates[0]
    before = sentences[:index]
    after = sentences[index + 1 :]
    # What follows it often leans on it, so they stay together.
    if after and not any(map(phrases.tells_of_failure, before)):
        return "", sentences
    # An instruction may be one more step, after the one that was the fix.
    if not announced and (any(map(phrases.opens_with_verb, before)) or phrases.is_about_upkeep(sentences[index])):
        return "", sentences
    return join_sentences([sentences[index]]), before


def _read_symptom(sentence: str) -> tuple[str, str]:
    """Return the failure that a sentence surely tells of, and the reason that it gives. Either may be ""."""
    failure, *reasons = BECAUSE.split(sentence, maxsplit=1)
    if reasons and phrases.states_symptom(failure) and reasons[0].count(" ") >= 2:
        return join_sentences([failure]), join_sentences(reasons)
    if phrases.states_symptom(sentence):
        return join_sentences([sentence]), ""
    return "", ""


def _pick_run(sentences: list[str], width: int, needs_one: bool) -> str:
    """Return as many sentences in a row as fit, starting late enough to reach the one that best tells of a failure."""
    start = 0
    if len(" ".join(sentences)) >= width and sentences:
        gravities = [phrases.weigh_failure(sentence) for sentence in sentences]
        gravest = gravities.index(max(gravities))
        while start < gravest and len(" ".join(sentences[start : gravest + 1])) >= width:
            start += 1
        if start and LEANS_BACK.match(sentences[start]):
            start -= 1
    text = join_sentences(sentences[start:], width)
    return text if needs_one or len(text) < width else ""
