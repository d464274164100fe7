"""From a change and its message to kind, signals and significance."""

from gitevolve.classify.kind import find_kind
from gitevolve.classify.reading import NO_SIGNAL, Classification
from gitevolve.classify.signals import built_in_signals, custom_signals
from gitevolve.classify.significance import files_by_class, judge
from gitevolve.classify.words import Wording
from gitevolve.core.config import Config
from gitevolve.git.change import Change


def classify(change: Change, message: str, config: Config) -> Classification:
    """`message` is empty for a staged change."""
    by_class, wording = files_by_class(change, config), Wording(message)
    judged = judge(by_class)
    kind = find_kind(message.lstrip(), wording, by_class, judged)
    signals = built_in_signals(wording, kind, judged.live, by_class) if judged.live else {}
    signals |= custom_signals(change, message, config)
    return Classification(
        kind.name, dict(sorted(signals.items())) or {NO_SIGNAL: "no other signal"}, bool(judged.live), judged.reason
    )
