"""From a change and its message to kind, signals and significance."""

from gitevolve.classify.classification import NO_SIGNAL, Classification
from gitevolve.classify.kind import Kind, find_kind
from gitevolve.classify.signals import built_in_signals, custom_signals
from gitevolve.classify.significance import files_by_class, judge
from gitevolve.classify.words import Wording
from gitevolve.core.config import Config
from gitevolve.git.change import Change
from gitevolve.git.messages import Message, parse_message


def classify(change: Change, message: str, config: Config) -> Classification:
    """Return the kind, signals and significance of a change. `message` is empty for a staged change."""
    by_class = files_by_class(change, config)
    judged = judge(by_class)
    parsed = parse_message(message)
    wording = Wording(message)
    kind = find_kind(message, wording, by_class, judged)
    is_bump = _is_bump(parsed, judged.live)
    # Bots label a bump `fix(deps)` to set off a release.
    if is_bump and kind.name == "fix":
        kind = Kind("build")
    signals = built_in_signals(wording, kind, judged.live, by_class) if judged.live else {}
    signals |= custom_signals(change, parsed.own_text, config)
    signals = dict(sorted(signals.items())) or {NO_SIGNAL: "no other signal"}
    return Classification(kind.name, signals, bool(judged.live), judged.reason, is_bump)


def _is_bump(message: Message, live: str) -> bool:
    """Tell whether a change is a dependency bump. In code, "Update the limit to 10" needs more to be one."""
    if not message.names_bump:
        return False
    subject = message.subject.lower()
    return live != "code" or message.has_bot_text or "deps" in subject or "dependenc" in subject
