"""Whether a fix has something to teach."""

import re

from gitevolve.classify.words import word_set
from gitevolve.git.messages import parse_message
from gitevolve.learn.distil import phrases
from gitevolve.learn.distil.message import remove_area
from gitevolve.learn.distil.prose import Explanation
from gitevolve.syntax.changelogs import Entry

# Changed lines of code up to which a quote shows all that was done, the heart of it, and more than a sliver.
SMALL_CHANGE = 12
MODEST_CHANGE = 30
LARGE_CHANGE = 150

FIX_WORD = re.compile(r"(?i)\b(?:bug|hot)?fix(?:e[sd]?|ing)?\b|\bbugs?\b|regress|reported-by|[^\x00-\u036f]")
# Many teams call every small change a fix. One that opens so needs to name a fault.
UPKEEP = word_set("""
    add added adds implement implemented support introduce improve improved improves improvements better update updated
    updates upgrade bump deprecate deprecated rename renamed move moved simplify cleanup tweak adjust expose export log
    logs logging reword migrate replace refactor
""")
# What a program only says to its user.
TALK = word_set("log logs logging message messages msg wording help hint debug deprecation")


def is_noise(title: str, told: Explanation) -> bool:
    """Tell whether a fix's own words call it a chore. Harm makes even a typo worth remembering."""
    if not title:
        return True
    if phrases.tells_of_harm(f"{title} {told.symptom} {told.details}"):
        return False
    return phrases.is_chore(title) and not (told.symptom and told.cause)


def is_called_fix(message: str, entries: list[Entry]) -> bool:
    """Tell whether the author calls a change a fix. A message in another script has the benefit of the doubt."""
    if FIX_WORD.search(parse_message(message).own_text):
        return True
    return any(entry.is_fix or FIX_WORD.search(entry.text) for entry in entries)


def reads_as_fix(title: str, told: Explanation, changed_lines: int, is_certain: bool) -> bool:
    """Tell whether a change that nobody calls a fix says what went wrong, or is small and says when."""
    if names_fault(title, told):
        return changed_lines <= LARGE_CHANGE
    return changed_lines <= SMALL_CHANGE and (is_certain or phrases.mentions(title, phrases.CONDITIONS))


def names_fault(title: str, told: Explanation) -> bool:
    """Tell whether the words say what went wrong."""
    return bool(told.symptom or told.cause) or phrases.tells_of_failure(f"{title} {told.details} {told.remedy}")


def can_be_acted_on(title: str, told: Explanation, changed_lines: int) -> bool:
    """Tell whether a reader learns what went wrong or when. The larger the change, the more the words must say."""
    statement = remove_area(title)
    has_fault = names_fault(title, told)
    has_occasion = phrases.mentions(statement, phrases.OCCASIONS | phrases.SAFEGUARDS)
    is_upkeep = not UPKEEP.isdisjoint(phrases.split_words(statement)[:1])
    if is_upkeep and not has_fault:
        return has_occasion and changed_lines <= MODEST_CHANGE
    if any(told):
        return True
    if phrases.mentions(statement, TALK) and not has_occasion and not phrases.tells_of_harm(title):
        return False
    is_specific = has_fault or has_occasion or phrases.opens_with_verb(statement)
    if changed_lines <= SMALL_CHANGE // 2:
        return phrases.says_something(title)
    if changed_lines <= SMALL_CHANGE:
        return phrases.says_something(title, 2 if is_specific else 3)
    if changed_lines > LARGE_CHANGE:
        return is_specific and phrases.says_something(statement, 4)
    return phrases.says_something(statement, 3 if is_specific else 4)
