"""What a prompt to a coding agent is: too slight to look up, praise, or a correction. In English."""

import re
from itertools import dropwhile

from gitevolve.classify.words import phrase_set, word_set, words

PRAISE, CORRECTION = "praise", "correction"
# A reaction comes first; what follows is the next task, or pasted output.
READ_CHARACTERS = 400
SUBJECT_CHARACTERS = 4000
MAX_PHRASE_WORDS = 4
SLASH_COMMAND = r"/[\w:-]+"
QUOTED = r'`[^`]*`|"[^"]*"'
SENTENCE = r"[^.!?\n]+[.!?]*"
CLAUSE_BREAK = "[,;:\u2014]| - "

# The words of a clause, after any lead-in such as "ok".
Clause = list[str]

# Words that name no subject.
SMALL_TALK = word_set("""
    a about again ahead all also an and any are awesome be can carry commit continue cool could did do does done dont
    excellent fine fix for from go going good great have hello help hey hi how i in is it its job just keep let lets
    lgtm look looks me more much my next nice no nope not now of ok okay on one perfect please proceed push right run
    same see should so sounds stop sure thank thanks that thats the them then these this those to too try undo up very
    wait was we well what whats why will with work worked works would wrong yeah yep yes you your
""")
LEAD_INS = word_set("ok okay oh ah wow hmm yes yeah yep and but so now please also thanks actually")
ASKING = word_set("what why how when where which who whats is are was does did can could should would will shall")
DENYING = word_set("not no never isnt wasnt doesnt didnt dont hardly almost nearly if unless until far but except only")
STILL_WRONG = word_set("still but except")

# Praise only as a whole clause: "a perfect hash" and "exactly three" are none.
CHEERS = word_set("perfect excellent awesome brilliant exactly great fantastic beautiful")
CHEER_PADDING = word_set("that thats this is it its looks absolutely just really thanks thank you work job right now")
PRAISING = phrase_set("""
    good job, nice work, nice job, good work, well done, nicely done, nailed it, spot on, that worked, that works,
    it worked, this worked, it works now, works now, works perfectly, works great, that fixed it, that did it,
    that did the trick, that solved it, exactly what i, thats it
""")
CORRECTING = phrase_set("""
    thats wrong, that is wrong, this is wrong, its wrong, it is wrong, youre wrong, you are wrong, thats incorrect,
    that is incorrect, this is incorrect, thats not right, that is not right, thats not what, that is not what,
    this is not what, not what i, thats not how, that is not how, not like that, i told you, i already told, i said,
    undo that, undo it, undo this, revert that, you broke, you forgot, you shouldnt, you should not, you should never,
    you should always, you should have, you must never, you must always, we never, we always, we dont use, from now on,
    remember that, remember to, in future, in the future always, next time, never, always, dont ever, stop using,
    stop doing, dont do that, do not do that, dont use, do not use, we use, we do not use, you should use
""")
REFUSALS = word_set("no nope wrong")
DIRECTING = word_set("use dont do put keep we you thats that not never always it")


def is_trivial(prompt: str) -> bool:
    """Return whether a prompt names too little to look up."""
    text = prompt[:SUBJECT_CHARACTERS].strip()
    if re.fullmatch(SLASH_COMMAND, text):
        return True
    all_words = words(text)
    subjects = [word for word in all_words if word not in SMALL_TALK and not word.isdigit()]
    if not subjects:
        return True
    if len(subjects) > 1 or len(all_words) >= 3:
        return False
    # One plain word is a reply. An identifier is a subject, and so is a sentence in a script without spaces.
    is_identifier = re.search("_|[a-z][A-Z]", text)
    is_sentence = not subjects[0].isascii() and len(subjects[0]) > 4
    return not (is_identifier or is_sentence)


def find_feedback(prompt: str) -> str:
    """Return PRAISE, CORRECTION or nothing. Questions, quotations and code say neither."""
    opening = prompt[:READ_CHARACTERS].partition("```")[0]
    text = re.sub(QUOTED, " code ", opening)
    clauses = _split_clauses(text)
    if not clauses:
        return ""
    if any(map(_is_correction, clauses)) or _is_redirection(clauses):
        return CORRECTION
    if any(map(_is_praise, clauses)):
        return PRAISE if STILL_WRONG.isdisjoint(words(text)) else ""
    return CORRECTION if _is_refusal(clauses) else ""


def _split_clauses(text: str) -> list[Clause]:
    """Return the clauses of the sentences that are not questions."""
    clauses = []
    for sentence in re.findall(SENTENCE, text):
        if _is_question(sentence):
            continue
        for part in re.split(CLAUSE_BREAK, sentence):
            clause = _read_clause(part)
            if clause:
                clauses.append(clause)
    return clauses


def _read_clause(text: str) -> Clause:
    return list(dropwhile(lambda word: word in LEAD_INS, words(text)))


def _is_question(sentence: str) -> bool:
    if "?" in sentence:
        return True
    clause = _read_clause(sentence)
    return bool(clause) and clause[0] in ASKING


def _opens_with(clause: Clause, phrases: frozenset[str]) -> bool:
    return any(" ".join(clause[:length]) in phrases for length in range(1, MAX_PHRASE_WORDS + 1))


def _is_correction(clause: Clause) -> bool:
    if len(clause) < 2 or clause[:2] == ["never", "mind"]:
        return False
    return _opens_with(clause, CORRECTING)


def _is_redirection(clauses: list[Clause]) -> bool:
    """Return whether they go like "use tabs instead", or "use pnpm, not npm"."""
    first = clauses[0]
    second = clauses[1] if len(clauses) > 1 else []
    if first[0] != "use":
        return False
    return "instead" in first + second or second[:1] == ["not"]


def _is_refusal(clauses: list[Clause]) -> bool:
    """Return whether they go like "no, keep the old name"."""
    if len(clauses) < 2:
        return False
    first, second = clauses[:2]
    return len(first) == 1 and first[0] in REFUSALS and second[0] in DIRECTING


def _is_praise(clause: Clause) -> bool:
    if not DENYING.isdisjoint(clause):
        return False
    is_only_cheering = not CHEERS.isdisjoint(clause) and set(clause) <= CHEERS | CHEER_PADDING
    if is_only_cheering or _opens_with(clause, PRAISING):
        return True
    return clause[0] == "thats" and _opens_with(clause[1:], PRAISING)
