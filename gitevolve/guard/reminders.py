"""From a weakening to a reminder: does the fix stand in this history, how grave is it, and what is there to say?"""

import re
from zlib import crc32

from gitevolve.core.text import one_line
from gitevolve.guard.losses import ARGUMENT, BOUND, CALL, CONDITION, HANDLER
from gitevolve.guard.precedents import StandingFix, find_standing_fix
from gitevolve.guard.warnings import Reminder
from gitevolve.guard.weakening import Weakening
from gitevolve.memory.branch import BranchHistory
from gitevolve.memory.outcomes import carriers_of
from gitevolve.syntax.statements import spell_tokens

WEAKENS_FIX = "weakens_fix"
CODE_WIDTH = 60
TEXT_WIDTH = 160
# What a fix says that it prevented, the gravest first.
HARMS = (
    r"secur|vulnerab|\bcve-|\bghsa-|inject|travers|bypass|\bxss|\bcsrf|overflow|out.of.bound|after.free|double.free",
    r"crash|segfault|panic|corrupt|data loss|deadlock|\bhang|leak|\brace\b|null pointer|infinite",
)
NOUNS = {CONDITION: "the check", HANDLER: "the handler", CALL: "the call to", ARGUMENT: "the argument"}


def build_reminders(history: BranchHistory, weakenings: list[Weakening], own_commit: str | None) -> list[Reminder]:
    """Return one reminder for each fix that stands in `history`, the gravest first.

    The weakenings come in the order of their kinds. `own_commit` holds the change, if one does.
    """
    gravest: dict[str, Weakening] = {}
    for weakening in weakenings:
        gravest.setdefault(weakening.key, weakening)
    standing = []
    for key, weakening in gravest.items():
        if own_commit in carriers_of(history.index, key):
            continue
        fix = find_standing_fix(history, key)
        if fix:
            standing.append((fix, weakening))
    standing.sort(key=lambda pair: _rank_harm(pair[0]))

    # A fix and its picked copy are one fix.
    reminders: dict[str, Reminder] = {}
    for fix, weakening in standing:
        reminders.setdefault(fix.commit, _make_reminder(fix, weakening))
    return list(reminders.values())


def _rank_harm(fix: StandingFix) -> int:
    """Return 0 for a fix of security, 1 for one of a crash or the like, and 2 for any other."""
    texts = [fix.outcome.note]
    if fix.lesson:
        texts += [fix.lesson.event.symptom, fix.lesson.event.cause, fix.lesson.event.details]
    said = " ".join(texts).lower()
    for rank, pattern in enumerate(HARMS):
        if re.search(pattern, said):
            return rank
    return len(HARMS)


def _make_reminder(fix: StandingFix, weakening: Weakening) -> Reminder:
    origin = f"from the fix {fix.commit[:10]} of {fix.outcome.line.date}"
    what = f"this {_describe_loss(weakening)} {origin}"
    sentences = [_make_sentence(text) for text in _list_reasons(fix)]
    lesson_id = fix.lesson.id if fix.lesson else None
    lines_hash = crc32("".join("".join(weakening.lines).split()).encode())
    return Reminder(WEAKENS_FIX, fix.commit, weakening.path, weakening.line, what, sentences, lesson_id, lines_hash)


def _make_sentence(text: str) -> str:
    """Return a text's first sentences, as many as fit, or else the start of the first."""
    sentence = one_line(text, len(text))
    if len(sentence) > TEXT_WIDTH:
        end = sentence.rfind(". ", 0, TEXT_WIDTH)
        sentence = sentence[: end + 1] if end > 0 else sentence[:TEXT_WIDTH].rpartition(" ")[0] + "..."
    # A cut may leave a quotation or a span of code open.
    for mark in '`"':
        if sentence.count(mark) % 2:
            sentence += mark
    return sentence if sentence.rstrip('"`').endswith((".", "!", "?", "…")) else f"{sentence}."


def _describe_loss(weakening: Weakening) -> str:
    code = one_line(spell_tokens(weakening.code), CODE_WIDTH)
    if weakening.kind == BOUND:
        return f"alters `{code}`"
    verb = "replaces" if weakening.is_replaced else "takes out"
    if weakening.kind in NOUNS:
        return f"{verb} {NOUNS[weakening.kind]} `{code}`"
    return f"{verb} `{code}`"


def _list_reasons(fix: StandingFix) -> list[str]:
    """Return the fix's subject, what it prevented if that says more, and the test that covers it."""
    subject = fix.outcome.note
    reasons = [subject]
    if not fix.lesson:
        return reasons
    event = fix.lesson.event
    prevented = event.symptom or event.cause or event.details
    if prevented.rstrip(".").lower() not in subject.lower():
        reasons.append(prevented)
    if event.tests:
        reasons.append(f"Covered by {event.tests[0]}")
    return reasons
