"""Signals: what a change is about, in Evolver's vocabulary and the user's own.

They come from the message and from added code. Removed lines, context and comments raise none.
"""

from gitevolve.classify import vocabulary as terms
from gitevolve.classify.added import first_added
from gitevolve.classify.kind import Kind
from gitevolve.classify.words import Wording, words
from gitevolve.core.config import Config, CustomSignal
from gitevolve.core.patterns import matches
from gitevolve.git.change import Change, FileChange

REPAIRS = ("fix", "revert")
# What a fix mends, by the foremost path class that it changes.
MENDED = {"code": "log_error", "test": "test_failure", "build": "deployment_issue", "ci": "deployment_issue"}
LONGEST_NAME = 40


def built_in_signals(wording: Wording, kind: Kind, live: str, by_class: dict[str, list[FileChange]]) -> dict[str, str]:
    """`live` is the foremost path class that really changed."""
    signals = {name: f'message: "{phrase}"' for name, phrase in _said(wording, kind.name, live).items() if phrase}
    if kind.stated_by and (implied := _implied(kind.name, live, signals)):
        signals.setdefault(implied, f'message: "{kind.stated_by}"')
    for name, (path_class, texts) in terms.CODE_SIGNS.items():
        wanted = name not in signals and (kind.name == "feat" or name != "user_feature_request")
        if wanted and (place := first_added(by_class.get(path_class, []), texts)):
            signals[name] = place
    return signals


def custom_signals(change: Change, message: str, config: Config) -> dict[str, str]:
    return {signal.name: why for signal in config.custom_signals() if (why := _custom_reason(signal, change, message))}


def _said(wording: Wording, kind: str, live: str) -> dict[str, str]:
    return {
        "log_error": _error(wording) if kind in REPAIRS and live == "code" else "",
        "perf_bottleneck": wording.find(terms.SLOWNESS) if kind in (*REPAIRS, "perf") else "",
        "capability_gap": wording.find(terms.GAPS) if live == "code" else "",
        "user_feature_request": wording.find(terms.REQUESTS),
        "test_failure": _test_failure(wording, kind),
        "deployment_issue": _deployment_issue(wording, live) if kind != "feat" else "",
        "recurring_error": _recurrence(wording, kind),
    }


def _implied(kind: str, live: str, signals: dict[str, str]) -> str:
    if kind == "fix" and signals.keys().isdisjoint(("perf_bottleneck", "test_failure", "deployment_issue")):
        return MENDED[live]
    return {"feat": "user_feature_request", "perf": "perf_bottleneck"}.get(kind, "")


def _error(wording: Wording) -> str:
    names = (word for word in wording.words if word.endswith(("error", "exception")) and len(word) < LONGEST_NAME)
    return wording.find(terms.ERRORS) or next((name for name in names if name.isalpha() and name != "error"), "")


def _recurrence(wording: Wording, kind: str) -> str:
    if kind == "feat":
        return ""
    again = "fix ... again" if kind == "fix" and wording.verb in terms.MENDS and "again" in wording.summary[-1:] else ""
    return wording.find(terms.RECURRENCE) or wording.find(terms.RETRYING, subject_only=True) or again


def _test_failure(wording: Wording, kind: str) -> str:
    # A new test "that fails on bad input" reports no failure; a test that is repaired does.
    if kind == "feat" or (kind == "test" and wording.verb in terms.TEST_WRITING_VERBS):
        return ""
    failing = wording.near(terms.TESTS, terms.FAILS, 2) or wording.near(terms.FAILING, terms.TESTS, 2)
    if failing or kind != "test":
        return failing or wording.near(terms.MENDS, terms.TESTS, 1)
    return wording.find(terms.FLAKY) or (wording.verb if wording.verb in terms.MENDS else "")


def _deployment_issue(wording: Wording, live: str) -> str:
    broken = wording.near(terms.PIPELINE, terms.FAILS, 2) or wording.near(terms.FAILING, terms.PIPELINE, 1)
    mended = wording.near(terms.MENDS, terms.PIPELINE, 2)
    return broken or mended or (wording.verb if live in ("ci", "build") and wording.verb in terms.MENDS else "")


def _custom_reason(signal: CustomSignal, change: Change, message: str) -> str:
    said = f" {' '.join(words(message))} " if signal.message else ""
    for phrase in signal.message:
        wanted = " ".join(words(phrase))
        # Chinese and Japanese put no spaces between words.
        if wanted and (wanted if wanted[0] >= "\u2e80" else f" {wanted} ") in said:
            return f'message: "{wanted}"'
    touched = (path for file in change.files for path in (file.path, file.old_path) if matches(signal.paths, path))
    return (signal.added and first_added(change.files, signal.added)) or next(touched, "")
