"""What a prompt to a coding agent is: too slight to look up, praise, or a correction. In English."""

import re

from gitevolve.classify.words import phrase_set, word_set, words

PRAISE, CORRECTION = "praise", "correction"
# A reaction comes first; what follows is the next task, or pasted output.
READ_CHARACTERS = 400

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
    """Whether it names too little to look up: one plain word is a reply, though one file or identifier is a subject."""
    text = prompt[:4000].strip()
    if re.fullmatch(r"/[\w:-]+", text):
        return True
    subjects = [word for word in words(text) if word not in SMALL_TALK and not word.isdigit()]
    if len(subjects) != 1:
        return not subjects
    is_a_sentence = not subjects[0].isascii() and len(subjects[0]) > 4
    return len(words(text)) < 3 and not (is_a_sentence or re.search("_|[a-z][A-Z]", text))


def feedback_in(prompt: str) -> str:
    """PRAISE, CORRECTION or nothing. Questions, quotations and code say neither."""
    text = re.sub(r'`[^`]*`|"[^"]*"', " code ", prompt[:READ_CHARACTERS].partition("```")[0])
    sentences = [one for one in re.findall(r"[^.!?\n]+[.!?]*", text) if not _is_question(one)]
    clauses = [said for one in sentences for part in re.split("[,;:\u2014]| - ", one) if (said := _clause(part))]
    if not clauses:
        return ""
    refused = len(clauses) > 1 and len(clauses[0]) == 1 and clauses[0][0] in REFUSALS and clauses[1][0] in DIRECTING
    if any(map(_corrects, clauses)) or _redirects(clauses) or (refused and not any(map(_praises, clauses))):
        return CORRECTION
    return PRAISE if any(map(_praises, clauses)) and STILL_WRONG.isdisjoint(words(text)) else ""


def _is_question(sentence: str) -> bool:
    said = _clause(sentence)
    return "?" in sentence or bool(said and said[0] in ASKING)


def _clause(text: str) -> list[str]:
    said = words(text)
    return said[next((number for number, word in enumerate(said) if word not in LEAD_INS), len(said)) :]


def _opens_with(said: list[str], phrases: frozenset[str]) -> bool:
    return any(" ".join(said[:length]) in phrases for length in range(1, 5))


def _corrects(said: list[str]) -> bool:
    return len(said) > 1 and said[:2] != ["never", "mind"] and _opens_with(said, CORRECTING)


def _redirects(clauses: list[list[str]]) -> bool:
    """As in "use tabs instead", or "use pnpm, not npm"."""
    said = [word for clause in clauses[:2] for word in clause]
    return said[0] == "use" and ("instead" in said or any(clause[0] == "not" for clause in clauses[1:2]))


def _praises(said: list[str]) -> bool:
    if not DENYING.isdisjoint(said):
        return False
    cheering = not CHEERS.isdisjoint(said) and set(said) <= CHEERS | CHEER_PADDING
    return cheering or _opens_with(said, PRAISING) or _opens_with(said[1:] if said[0] == "thats" else [], PRAISING)
