"""Whether a fix has something to teach."""

from gitevolve.learn.distil import phrases
from gitevolve.learn.distil.message import remove_area
from gitevolve.learn.distil.prose import Explanation

# Changed lines of code up to which a quote shows all that was done.
SMALL_CHANGE = 12
WISHES = ("add ", "added ", "implement", "support ")


def is_noise(title: str, told: Explanation) -> bool:
    """Tell whether a fix's own words call it a chore. Harm makes even a typo worth remembering."""
    if not title:
        return True
    if phrases.tells_of_harm(f"{title} {told.symptom}"):
        return False
    return phrases.is_chore(title) and not phrases.tells_of_harm(told.details) and not (told.symptom and told.cause)


def names_fault(title: str, told: Explanation) -> bool:
    """Tell whether the words say what went wrong."""
    return bool(told.symptom or told.cause) or phrases.tells_of_failure(f"{title} {told.details}")


def can_be_acted_on(title: str, told: Explanation, changed_lines: int, is_tested: bool) -> bool:
    """Tell whether a reader learns what went wrong or when. The larger the change, the more the words must say."""
    statement = remove_area(title)
    has_fault = names_fault(title, told)
    is_specific = has_fault or phrases.mentions(statement, phrases.CONDITIONS | phrases.SAFEGUARDS)
    is_small = changed_lines <= SMALL_CHANGE
    # "Add a flag (fixes #12)" answers a wish, and nothing had gone wrong.
    if statement.lower().startswith(WISHES) and not has_fault:
        return is_specific and is_small
    if any(told):
        return True
    if is_small:
        return phrases.says_something(title, 1 if is_specific else 2)
    return phrases.says_something(statement, 3 if is_specific or is_tested else 4)
