"""Signals: what a change is about, in Evolver's vocabulary and the user's own.

They come from the message and from added code. Removed lines, context and comments raise none.
"""

from collections.abc import Iterable

from gitevolve.classify import vocabulary as terms
from gitevolve.classify.added import find_added_text
from gitevolve.classify.kind import Kind
from gitevolve.classify.significance import FilesByClass
from gitevolve.classify.words import MessageWords, words
from gitevolve.core.config import Config, CustomSignal
from gitevolve.core.patterns import matches
from gitevolve.git.change import Change

REPAIRS = ("fix", "revert")
# What a fix mends, by the foremost path class that it changes.
MENDED = {"code": "log_error", "test": "test_failure", "build": "deployment_issue", "ci": "deployment_issue"}
# A fix with one of these has said what it mends.
PARTICULAR_FAULTS = ("perf_bottleneck", "test_failure", "deployment_issue")
IMPLIED = {"feat": "user_feature_request", "perf": "perf_bottleneck"}
LONGEST_NAME = 40
FIRST_CJK_CHARACTER = "\u2e80"


def find_built_in_signals(wording: MessageWords, kind: Kind, live: str, by_class: FilesByClass) -> dict[str, str]:
    """Return each of Evolver's signals with its reason. `live` is the foremost path class that really changed."""
    signals = {}
    for name, phrase in _find_phrases(wording, kind.name, live).items():
        if phrase:
            signals[name] = f'message: "{phrase}"'

    if kind.stated_by:
        implied = _find_implied(kind.name, live, signals)
        if implied:
            signals.setdefault(implied, f'message: "{kind.stated_by}"')

    for name, (path_class, texts) in terms.CODE_SIGNS.items():
        if name in signals:
            continue
        if name == "user_feature_request" and kind.name != "feat":
            continue
        place = find_added_text(by_class.get(path_class, []), texts)
        if place:
            signals[name] = place
    return signals


def find_custom_signals(change: Change, message: str, config: Config) -> dict[str, str]:
    """Return each of the user's own signals with its reason."""
    signals = {}
    for signal in config.custom_signals():
        reason = _find_custom_reason(signal, change, message)
        if reason:
            signals[signal.name] = reason
    return signals


def _find_phrases(wording: MessageWords, kind: str, live: str) -> dict[str, str]:
    """Return, for each signal that such a change can have, the words that raise it or nothing."""
    phrases = {"user_feature_request": wording.find(terms.REQUESTS)}
    if kind in REPAIRS and live == "code":
        phrases["log_error"] = _find_error(wording)
    if kind in REPAIRS or kind == "perf":
        phrases["perf_bottleneck"] = wording.find(terms.SLOWNESS)
    if live == "code":
        phrases["capability_gap"] = wording.find(terms.GAPS)
    if kind != "feat":
        phrases["test_failure"] = _find_test_failure(wording, kind)
        phrases["deployment_issue"] = _find_deployment_issue(wording, live)
        phrases["recurring_error"] = _find_recurrence(wording, kind)
    return phrases


def _find_implied(kind: str, live: str, signals: dict[str, str]) -> str:
    """Return the signal that goes with a kind that the author has stated, or nothing."""
    if kind == "fix" and signals.keys().isdisjoint(PARTICULAR_FAULTS):
        return MENDED[live]
    return IMPLIED.get(kind, "")


def _find_error(wording: MessageWords) -> str:
    phrase = wording.find(terms.ERRORS)
    if phrase:
        return phrase
    # The name of an exception, such as KeyError.
    for word in wording.words:
        if not word.endswith(("error", "exception")) or word == "error":
            continue
        if word.isalpha() and len(word) < LONGEST_NAME:
            return word
    return ""


def _find_recurrence(wording: MessageWords, kind: str) -> str:
    phrase = wording.find(terms.RECURRENCE) or wording.find(terms.RETRYING, subject_only=True)
    if phrase:
        return phrase
    if kind == "fix" and wording.verb in terms.MENDS and wording.summary[-1] == "again":
        return "fix ... again"
    return ""


def _find_test_failure(wording: MessageWords, kind: str) -> str:
    # A new test "that fails on bad input" reports no failure; a test that is repaired does.
    if kind == "test" and wording.verb in terms.TEST_WRITING_VERBS:
        return ""
    failing = wording.find_pair(terms.TESTS, terms.FAILS, reach=2)
    if not failing:
        failing = wording.find_pair(terms.FAILING, terms.TESTS, reach=2)
    if failing:
        return failing
    if kind == "test":
        return wording.find(terms.FLAKY) or wording.find_verb(terms.MENDS)
    return wording.find_pair(terms.MENDS, terms.TESTS, reach=1)


def _find_deployment_issue(wording: MessageWords, live: str) -> str:
    phrase = (
        wording.find_pair(terms.PIPELINE, terms.FAILS, reach=2)
        or wording.find_pair(terms.FAILING, terms.PIPELINE, reach=1)
        or wording.find_pair(terms.MENDS, terms.PIPELINE, reach=2)
    )
    if not phrase and live in ("ci", "build"):
        return wording.find_verb(terms.MENDS)
    return phrase


def _find_custom_reason(signal: CustomSignal, change: Change, message: str) -> str:
    """Return what raises a user's signal: words of the message, an added line or a path; or nothing."""
    if signal.message:
        phrase = _find_custom_phrase(signal.message, message)
        if phrase:
            return f'message: "{phrase}"'
    if signal.added:
        place = find_added_text(change.files, signal.added)
        if place:
            return place
    for file in change.files:
        for path in (file.path, file.old_path):
            if matches(signal.paths, path):
                return path
    return ""


def _find_custom_phrase(phrases: Iterable[str], message: str) -> str:
    said = f" {' '.join(words(message))} "
    for phrase in phrases:
        wanted = " ".join(words(phrase))
        if not wanted:
            continue
        # Chinese and Japanese put no spaces between words.
        needle = wanted if wanted[0] >= FIRST_CJK_CHARACTER else f" {wanted} "
        if needle in said:
            return wanted
    return ""
