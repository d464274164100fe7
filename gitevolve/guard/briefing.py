"""What the author of a commit is told while writing its message."""

from gitevolve.classify.classification import NO_SIGNAL
from gitevolve.classify.classifier import classify
from gitevolve.core.config import Config
from gitevolve.core.text import age, one_line
from gitevolve.git.change import Change
from gitevolve.git.repo import Repo
from gitevolve.guard.warnings import GuardWarning
from gitevolve.memory.index.database import Index
from gitevolve.memory.index.search import one_word
from gitevolve.memory.usage import log_shown
from gitevolve.syntax.symbols import heading_function

MAX_LESSONS = 2
MAX_FUNCTIONS = 8


def headline(change: Change, message: str, config: Config) -> str:
    """Empty for a change that is not significant."""
    written = "\n".join(line for line in message.split("\n") if not line.startswith(("#", ";"))).strip()
    found = classify(change, written, config)
    signals = [name for name in found.signals if name != NO_SIGNAL]
    # With no message yet, the kind is only a guess; the signals have their reasons.
    kind = found.kind if written else "significant change"
    return (f"{kind} ({', '.join(signals)})" if signals else kind) if found.significant else ""


def template_lines(
    repo: Repo, index: Index | None, change: Change, summary: str, warnings: list[GuardWarning]
) -> list[str]:
    lines = [f"evolve: {summary}"] if summary else []
    for warning in warnings:
        heading, *details = warning.lines
        lines += [f"evolve: warning: {heading}", *details]
    if index and summary:
        from gitevolve.recall.hits import recall

        warned = {warning.lesson for warning in warnings}
        found = recall(repo, index, _functions(change), [file.old_path for file in change.files], 2 * MAX_LESSONS)
        hits = [hit for hit in found if hit.lesson and hit.id not in warned]
        lines += [f"evolve: lesson {hit.id[:8]} ({age(hit.time)}): {hit.title}" for hit in hits[:MAX_LESSONS]]
        log_shown(repo.state_dir, [hit.id for hit in hits[:MAX_LESSONS]], "template")
    return [line[: len(line) - len(line.lstrip())] + one_line(line, 400) for line in lines]


def _functions(change: Change) -> str:
    """Return the functions that the hunks' headings name, as a query."""
    headings = [edit.heading for file in change.files for edit in file.edits if "(" in edit.heading][:MAX_FUNCTIONS]
    names = filter(None, map(heading_function, headings))
    # A name's parts are common words: slow to rank, and no evidence.
    return " ".join(map(one_word, names)).lower()
