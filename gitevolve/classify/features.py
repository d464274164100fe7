"""What the kind model sees of a change and its message: a set of short names.

After any change here, train the model again with scripts/train_kinds.py.
"""

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from gitevolve.classify.significance import FilesByClass, Significance
from gitevolve.classify.vocabulary import THEMES
from gitevolve.classify.words import WORD, MessageWords, stem
from gitevolve.git.change import Edit, FileChange
from gitevolve.syntax.languages import suffix
from gitevolve.syntax.line_kinds import BRANCHES, COMMENTS, DECLARATIONS, DOC_COMMENTS

# The model samples a change: so many files, and so many edits and lines of those.
MAX_FILES = 8
MAX_EDITS = 30
MAX_LINES = 60
MAX_SUBJECT_WORDS = 24
MAX_MAGNITUDE = 10
LINE_STARTS = {"declared": DECLARATIONS, "branches": BRANCHES, "documented": DOC_COMMENTS}


class Size(NamedTuple):
    """Counts of lines."""

    added: int
    removed: int


def find_message_features(wording: MessageWords, live: str) -> set[str]:
    """Return the features of a message: its gist, and the words of its subject and body."""
    subject = [stem(word) for word in wording.summary[:MAX_SUBJECT_WORDS]]
    if not subject:
        return {"no-message"}

    gist = {f"first:{subject[0]}", f"first-theme:{THEMES.get(wording.verb, '')}"}
    for word in wording.summary:
        if word in THEMES:
            gist.add(f"theme:{THEMES[word]}")
    features = set(gist)
    # "Fix" and "add" say what happened to code; of a test or a build file they say little.
    if live == "code":
        features |= _prefix_all("in-code:", gist)

    features.add(f"length:{len(subject) // 3}")
    features |= _prefix_all("subject:", map(stem, wording.area))
    features |= _prefix_all("subject:", subject)
    for first, second in pairwise(subject):
        features.add(f"pair:{first}_{second}")
    for word in set(wording.body):
        features.add(f"body:{stem(word)}")
        if word in THEMES:
            features.add(f"body-theme:{THEMES[word]}")
    return features


def find_change_features(by_class: FilesByClass, significance: Significance) -> set[str]:
    """Return the features of a change: the shape of each path class, and a closer look at the foremost."""
    classes = "+".join(sorted(by_class))
    features = {f"classes:{classes}", f"live:{significance.live}"}
    for what in significance.inert:
        features.add(f"inert:{what.split()[0]}")

    sizes = {name: _measure(files) for name, files in by_class.items()}
    total_lines = sum(size.added + size.removed for size in sizes.values())
    for name, files in by_class.items():
        shape = _describe_shape(files, sizes[name], total_lines)
        features |= _prefix_all(f"shape:{name}-", shape)

    foremost = by_class.get(significance.live, [])[:MAX_FILES]
    features |= _describe_paths(foremost)
    if significance.live == "code":
        features |= _describe_code(foremost)
    return features


def _prefix_all(prefix: str, names: Iterable[str]) -> set[str]:
    return {prefix + name for name in names}


def _measure(files: list[FileChange]) -> Size:
    added = 0
    removed = 0
    for file in files:
        for edit in file.edits:
            added += len(edit.added)
            removed += len(edit.removed)
    return Size(added, removed)


def _describe_shape(files: list[FileChange], size: Size, total_lines: int) -> set[str]:
    changed = size.added + size.removed
    statuses = {file.status for file in files}
    return statuses | {
        "any",
        f"files{_magnitude(len(files))}",
        f"added{_magnitude(size.added)}",
        f"net{_magnitude(size.added - size.removed)}",
        f"growth{_fifths(size.added, changed)}",
        f"part{_fifths(changed, total_lines)}",
    }


def _describe_paths(files: list[FileChange]) -> set[str]:
    paths = " ".join(file.path for file in files)
    words = re.findall(WORD, paths.lower().replace("_", " "))
    features = _prefix_all("path:", words)
    for file in files:
        extension = suffix(file.path)
        if extension.isalnum():
            features.add(f"suffix:{extension}")
    return features


def _describe_code(files: list[FileChange]) -> set[str]:
    """Return what sorts of line come and go, and how much merely moves."""
    edits: list[Edit] = []
    for file in files:
        edits += file.edits[: MAX_EDITS - len(edits)]
    added = _sample_lines([edit.added for edit in edits])
    removed = _sample_lines([edit.removed for edit in edits])
    changed = added + removed

    inserts = [edit for edit in edits if not edit.removed]
    distinct_added = set(added)
    moved = distinct_added.intersection(removed)
    new_words = set(" ".join(added).split())
    old_words = set(" ".join(removed).split())
    comment_count = _count_starting(changed, COMMENTS)
    features = {
        f"edits:{_magnitude(len(edits))}",
        f"inserts:{_fifths(len(inserts), len(edits))}",
        f"moved:{_fifths(len(moved), len(distinct_added))}",
        f"fresh:{_fifths(len(new_words - old_words), len(new_words))}",
        f"gone:{_fifths(len(old_words - new_words), len(old_words))}",
        f"remarks:{_fifths(comment_count, len(changed))}",
    }
    for name, starts in LINE_STARTS.items():
        growth = _count_starting(added, starts) - _count_starting(removed, starts)
        features.add(f"{name}:{_magnitude(growth)}")
    return features


def _sample_lines(sides: list[list[str]]) -> list[str]:
    """Return the first lines of one side of some edits, stripped."""
    lines = []
    for side in sides:
        lines += side[:MAX_LINES]
    return list(map(str.strip, lines[: 2 * MAX_LINES]))


def _count_starting(lines: list[str], starts: tuple[str, ...]) -> int:
    return len([line for line in lines if line.startswith(starts)])


def _magnitude(count: int) -> int:
    """Return a count's number of binary digits, with its sign."""
    digits = min(count.bit_length(), MAX_MAGNITUDE)
    return -digits if count < 0 else digits


def _fifths(part: int, whole: int) -> int:
    return round(5 * part / (whole or 1))
