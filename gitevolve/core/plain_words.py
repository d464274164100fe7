"""What people read in place of the names that JSON, filters and the journal use."""

COMMIT_DIGITS = 10
ID_DIGITS = 8

SIGNAL_NAMES = {
    "log_error": "bug fix",
    "recurring_error": "fixed here before",
    "perf_bottleneck": "performance",
    "capability_gap": "missing capability",
    "user_feature_request": "new feature",
    "test_failure": "failing test",
    "deployment_issue": "build or deployment",
    "stable_success_plateau": "no signal",
}
# A "fix" stays that: it may mend a test or a build, and "bug fix" names the signal.
KIND_NAMES = {
    "feat": "feature",
    "perf": "performance",
    "refactor": "refactoring",
    "docs": "documentation",
    "ci": "CI",
}
# Where a lesson came from.
ORIGIN_NAMES = {
    "fix": "bug fix",
    "remember": "note",
    "command": "failed command",
    "proposal": "accepted proposal",
    "import": "imported",
}


def name_signal(signal: str) -> str:
    """Return a signal's plain name. A user's own signal keeps the name that they gave it."""
    return SIGNAL_NAMES.get(signal, signal)


def read_signal(typed: str) -> str:
    """Return the signal that a user means, by its own name or its plain one."""
    signals = {name: signal for signal, name in SIGNAL_NAMES.items()}
    return signals.get(typed.lower(), typed.lower())


def name_kind(kind: str) -> str:
    """Return the plain name of a kind of change."""
    return KIND_NAMES.get(kind, kind)


def name_origin(origin: str) -> str:
    """Return the plain name of what a lesson came from."""
    return ORIGIN_NAMES.get(origin, origin)


def list_classification_fields(
    significant: bool, reason: str, signals: list[str], signal_reasons: dict[str, str]
) -> list[tuple[str, str]]:
    """Return the labelled lines that say whether a change matters, and what raised each of its signals."""
    weight = "significant" if significant else "not significant"
    rows = [("Weight", f"{weight}: {reason}")]
    for signal in signals:
        text = name_signal(signal)
        if signal_reasons.get(signal):
            text += f" ({signal_reasons[signal]})"
        rows.append(("Signal", text))
    return rows


def short_id(own_id: str, commit: str | None = None) -> str:
    """Return the one id that an item is shown under: its commit's where it has one, else its own."""
    if commit:
        return commit[:COMMIT_DIGITS]
    return own_id[:ID_DIGITS]
