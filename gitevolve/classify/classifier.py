"""From a change and its message to kind, signals and significance."""

from gitevolve.classify import citations
from gitevolve.classify.comments import is_comment
from gitevolve.classify.paths import path_class
from gitevolve.classify.reading import KINDS, NO_SIGNAL, Classification
from gitevolve.classify.words import word_set, words
from gitevolve.core.config import Config
from gitevolve.git.change import Change

FIX_WORDS = word_set("fix fixes fixed crash leak avoid prevent handle close correct bug")


def classify(change: Change, message: str, config: Config) -> Classification:
    """`message` is empty for a staged change."""
    classes = {path_class(path, config) for path in change.paths}
    live = [file for file in change.files if path_class(file.path, config) not in ("docs", "lock", "generated")]
    significant = any(
        not file.edits or any(line.strip() and not is_comment(line, file.path) for line in file.added + file.removed)
        for file in live
    )
    subject = words(message.partition("\n")[0])
    if citations.reverted_commits(message):
        kind = "revert"
    elif subject and subject[0] in KINDS:
        kind = subject[0]
    elif not significant:
        kind = "docs"
    elif len(classes) == 1 and classes <= {"test", "ci", "build"}:
        kind = classes.pop()
    elif FIX_WORDS.intersection(subject) or citations.cited_causes(message):
        kind = "fix"
    else:
        kind = "feat"
    signals = {"log_error": "message"} if kind == "fix" else {NO_SIGNAL: "no other signal"}
    return Classification(kind, signals, significant, "changes code" if significant else "documentation only")
