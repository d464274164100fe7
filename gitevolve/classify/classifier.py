"""From a change and its message to kind, signals and significance."""

from gitevolve.classify.classification import NO_SIGNAL, Classification
from gitevolve.classify.kind import Kind, find_kind
from gitevolve.classify.signals import find_built_in_signals, find_custom_signals
from gitevolve.classify.significance import group_by_class, judge_significance
from gitevolve.classify.words import MessageWords
from gitevolve.core.config import Config
from gitevolve.git.change import Change
from gitevolve.git.messages import Message, parse_message


def classify(change: Change, message: str, config: Config) -> Classification:
    """Return the kind, signals and significance of a change. `message` is empty for a staged change."""
    by_class = group_by_class(change, config)
    significance = judge_significance(by_class)
    parsed = parse_message(message)
    wording = MessageWords(message)
    kind = find_kind(message, wording, by_class, significance)
    is_bump = _is_bump(parsed, significance.live)
    # Bots label a bump `fix(deps)` to set off a release.
    if is_bump and kind.name == "fix":
        kind = Kind("build")

    signals = {}
    if significance.live:
        signals = find_built_in_signals(wording, kind, significance.live, by_class)
    signals |= find_custom_signals(change, parsed.own_text, config)
    if not signals:
        signals = {NO_SIGNAL: "no other signal"}

    return Classification(
        kind=kind.name,
        signals=dict(sorted(signals.items())),
        significant=bool(significance.live),
        reason=significance.reason,
        is_bump=is_bump,
    )


def _is_bump(message: Message, live: str) -> bool:
    """Return whether a change is a dependency bump. In code, "Update the limit to 10" needs more to be one."""
    if not message.names_bump:
        return False
    subject = message.subject.lower()
    return live != "code" or message.has_bot_text or "deps" in subject or "dependenc" in subject
