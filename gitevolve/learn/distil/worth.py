"""Whether a fix has something to teach."""

import re
from typing import NamedTuple

from gitevolve.classify.words import word_set
from gitevolve.git.messages import parse_message
from gitevolve.learn.distil import phrases
from gitevolve.learn.distil.message import remove_area
from gitevolve.learn.distil.prose import Explanation
from gitevolve.syntax.changelogs import Entry

# Sizes in changed lines of code. A quote shows all of a small change, and only a sliver of a large one.
TINY_CHANGE = 6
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
# A step within a pull request, whose title says nothing of the fault.
FOLLOW_UP = re.compile(
    r"(?i)^add\w* (?:an? )?tests? for\b|\bcode review\b|^(?:address|appl)\w* .*\b(?:review|feedback)"
    r"|\b(?:previous|last) commit|\bunwanted change"
)
NO_EFFECT = re.compile(r"(?i)\bno (?:functional|behaviou?r(?:al)?) changes?\b")
MENDED_IMPORT = re.compile(r"(?i)\b(?:missing|circular|wrong|broken) (?:\w++ )?(?:import|include|export)")
PREVENTION = word_set("avoid prevent dont when")
CHECKERS = word_set("mypy pyright pylint flake8 eslint linter")
# What a program only says to its user.
TALK = word_set("log logs logging message messages msg wording help hint debug deprecation")


class Fix(NamedTuple):
    """The facts by which a fix is judged, besides its explanation."""

    title: str
    # The first file that it changes.
    path: str
    changed_lines: int
    # Whether it changes the product's own code, and more than its imports and types.
    changes_product: bool
    # Whether its kind rests on more than the model's guess.
    is_certain: bool
    is_called_fix: bool
    # Whether a changelog tells users of it as a fix.
    is_announced: bool


def is_called_fix(message: str, entries: list[Entry]) -> bool:
    """Tell whether the author calls a change a fix. A message in another script has the benefit of the doubt."""
    if FIX_WORD.search(parse_message(message).own_text):
        return True
    return any(entry.is_fix or FIX_WORD.search(entry.text) for entry in entries)


def is_real_fix(fix: Fix, told: Explanation) -> bool:
    """Tell whether a change repairs something, and is neither a chore nor a feature that was taken for a fix."""
    if not fix.title:
        return False
    if fix.is_announced and fix.changes_product:
        return True
    if _is_chore(fix, told):
        return False
    # Outside the product's own code, only a fix that explains itself is worth a reader's time.
    mends_import = fix.changed_lines <= TINY_CHANGE and bool(MENDED_IMPORT.search(fix.title))
    if not (fix.changes_product or mends_import or _names_fault("", told)):
        return False
    statement = remove_area(fix.title)
    is_talk = phrases.mentions(statement, TALK) and not phrases.tells_of_harm(" ".join([fix.title, *told]))
    if is_talk and not UPKEEP.isdisjoint(phrases.split_words(statement)[:1]):
        return False
    if fix.is_called_fix:
        return True
    if is_talk or phrases.mentions(" ".join(told), CHECKERS):
        return False
    if _names_fault(fix.title, told):
        return fix.changed_lines <= LARGE_CHANGE
    says_when = phrases.mentions(statement, phrases.OCCASIONS)
    is_instruction = fix.is_certain and phrases.opens_with_verb(statement)
    return fix.changed_lines <= SMALL_CHANGE and (says_when or is_instruction)


def can_be_acted_on(fix: Fix, told: Explanation, is_scattered: bool) -> bool:
    """Tell whether a reader learns what went wrong or when. The larger the change, the more the words must say.

    A scattered change has no few lines that could be quoted for it.
    """
    if fix.is_announced:
        return True
    statement = remove_area(fix.title)
    has_fault = _names_fault(fix.title, told)
    has_occasion = phrases.mentions(statement, phrases.OCCASIONS | phrases.SAFEGUARDS)
    first_words = phrases.split_words(statement)[:1]
    if not has_fault and not UPKEEP.isdisjoint(first_words):
        widens_input = first_words == ("support",) and fix.is_called_fix and phrases.says_something(statement, 3)
        return (has_occasion or widens_input) and fix.changed_lines <= MODEST_CHANGE
    if any(told):
        return True
    if phrases.mentions(statement, TALK) and not has_occasion and not phrases.tells_of_harm(fix.title):
        return False
    is_specific = has_fault or has_occasion or phrases.opens_with_verb(statement)
    if is_scattered and not has_fault and not phrases.mentions(statement, PREVENTION):
        return False
    return _title_says_enough(fix, is_specific)


def is_too_terse(title: str) -> bool:
    """Tell whether a title such as "Fix cast" leaves a reader guessing, if nothing else explains it."""
    return not phrases.says_something(title, 3) and not phrases.tells_of_failure(title)


def _title_says_enough(fix: Fix, is_specific: bool) -> bool:
    """Tell whether a title has enough words to explain a change of its size, with only a quote to help it."""
    if fix.changed_lines <= TINY_CHANGE:
        # An area and one word, as in "parser: plural", is a note to oneself.
        has_area = remove_area(fix.title) != fix.title
        return phrases.says_something(fix.title, 3 if has_area and not is_specific else 1)
    extra = 0 if is_specific else 1
    if fix.changed_lines <= SMALL_CHANGE:
        return phrases.says_something(fix.title, 2 + extra)
    statement = remove_area(fix.title)
    if fix.changed_lines <= LARGE_CHANGE:
        return phrases.says_something(statement, 3 + extra)
    return is_specific and phrases.says_something(statement, 4)


def _is_chore(fix: Fix, told: Explanation) -> bool:
    """Tell whether a fix's own words call it a chore. Harm makes even a typo worth remembering."""
    title = remove_area(fix.title)
    area_words = phrases.split_words(fix.title.removesuffix(title))
    # In a program that writes changelogs, "changelog:" names a part of it.
    if not fix.changes_product or not any(word in fix.path.lower() for word in area_words):
        title = fix.title
    if FOLLOW_UP.search(title) or NO_EFFECT.search(told.details):
        return True
    if not phrases.is_chore(title) or (told.symptom and told.cause):
        return False
    return not phrases.tells_of_harm(f"{title} {told.symptom} {told.details}")


def _names_fault(title: str, told: Explanation) -> bool:
    """Tell whether the words say what went wrong."""
    return bool(told.symptom or told.cause) or phrases.tells_of_failure(f"{title} {told.details} {told.remedy}")
