"""What the author of a commit is told while writing its message."""

from gitevolve.classify.classification import NO_SIGNAL
from gitevolve.classify.classifier import classify
from gitevolve.core.config import Config
from gitevolve.core.plain_words import name_kind, name_signal, short_id
from gitevolve.core.text import age, one_line
from gitevolve.git.change import Change
from gitevolve.git.repo import Repo
from gitevolve.guard.staged import Findings
from gitevolve.memory.index.database import Index
from gitevolve.memory.index.search import one_word
from gitevolve.memory.usage import log_shown
from gitevolve.syntax.symbols import heading_function

MAX_LESSONS = 2
MAX_FUNCTIONS = 8
LINE_WIDTH = 600
COMMENT_MARKS = ("#", ";")


def summarise_change(change: Change, message: str, config: Config) -> str:
    """Return a change's kind and signals in a few words. Empty for a change that is not significant."""
    lines = [line for line in message.split("\n") if not line.startswith(COMMENT_MARKS)]
    written = "\n".join(lines).strip()
    classification = classify(change, written, config)
    if not classification.significant:
        return ""
    # With no message yet, the kind is only a guess; the signals have their reasons.
    kind = name_kind(classification.kind) if written else "significant change"
    signals = [name_signal(name) for name in classification.signals if name != NO_SIGNAL]
    signals = [name for name in signals if name != kind]
    if not signals:
        return kind
    return f"{kind} ({', '.join(signals)})"


def build_comments(repo: Repo, index: Index | None, change: Change, summary: str, findings: Findings) -> list[str]:
    """Return the lines for the editor's template: the summary, what the guard says, and lessons about the same code."""
    lines = []
    if summary:
        lines.append(f"evolve: {summary}")
    for warning in findings.warnings:
        heading, *details = warning.lines
        lines += [f"evolve: warning: {heading}", *details]
    for reminder in findings.reminders:
        lines.append(f"evolve: reminder: {reminder.text}")
    if index and summary:
        lines += _recall_lessons(repo, index, change, findings)
    return [_shorten(line) for line in lines]


def _recall_lessons(repo: Repo, index: Index, change: Change, findings: Findings) -> list[str]:
    """Return a line for each of the best lessons that the guard has not told, and count them as shown."""
    from gitevolve.recall.hits import recall_lessons_first

    warned = {warning.lesson for warning in findings.warnings}
    warned |= {reminder.lesson for reminder in findings.reminders}
    paths = [file.old_path for file in change.files]
    hits = recall_lessons_first(repo, index, _build_query(change), paths, MAX_LESSONS + len(warned))
    shown = [hit for hit in hits if hit.lesson and hit.id not in warned][:MAX_LESSONS]
    log_shown(repo.state_dir, [hit.id for hit in shown], "template")
    return [f"evolve: lesson {short_id(hit.id, hit.commit)} ({age(hit.time)}): {hit.title}" for hit in shown]


def _build_query(change: Change) -> str:
    """Return the functions that the hunks' headings name, as a query."""
    headings = []
    for file in change.files:
        headings += [edit.heading for edit in file.edits if "(" in edit.heading]
    words = []
    for heading in headings[:MAX_FUNCTIONS]:
        name = heading_function(heading)
        if name:
            # A name's parts are common words: slow to rank, and no evidence.
            words.append(one_word(name))
    return " ".join(words).lower()


def _shorten(line: str) -> str:
    """Return text as one short line, with its indentation kept."""
    indentation = line.removesuffix(line.lstrip())
    return indentation + one_line(line, LINE_WIDTH)
