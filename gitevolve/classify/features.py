"""What the kind model sees of a change and its message: a set of short names.

After any change here, train the model again with scripts/train_kinds.py.
"""

import re
from itertools import pairwise

from gitevolve.classify.significance import Significance
from gitevolve.classify.vocabulary import THEMES
from gitevolve.classify.words import WORD, Wording, stem
from gitevolve.git.change import FileChange
from gitevolve.syntax.languages import suffix
from gitevolve.syntax.line_kinds import BRANCHES, COMMENTS, DECLARATIONS, DOC_COMMENTS

# The model samples a change: so many files, and so many edits and lines of those.
MAX_FILES = 8
MAX_EDITS = 30
MAX_LINES = 60
MAX_SUBJECT_WORDS = 24


def features(wording: Wording, by_class: dict[str, list[FileChange]], judged: Significance) -> set[str]:
    return message_features(wording, judged.live) | change_features(by_class, judged)


def message_features(wording: Wording, live: str) -> set[str]:
    subject = [stem(word) for word in wording.summary[:MAX_SUBJECT_WORDS]]
    if not subject:
        return {"no-message"}
    gist = {f"first:{subject[0]}", *(f"theme:{THEMES[word]}" for word in wording.summary if word in THEMES)}
    gist.add(f"first-theme:{THEMES.get(wording.verb, '')}")
    body = set(wording.body)
    return {
        *gist,
        # "Fix" and "add" say what happened to code; of a test or a build file they say little.
        *(f"in-code:{name}" for name in gist if live == "code"),
        f"length:{len(subject) // 3}",
        *(f"subject:{word}" for word in [*map(stem, wording.area), *subject]),
        *(f"pair:{first}_{second}" for first, second in pairwise(subject)),
        *(f"body:{stem(word)}" for word in body),
        *(f"body-theme:{THEMES[word]}" for word in THEMES.keys() & body),
    }


def change_features(by_class: dict[str, list[FileChange]], judged: Significance) -> set[str]:
    found = {f"classes:{'+'.join(sorted(by_class))}", f"live:{judged.live}"}
    found |= {f"inert:{what.split()[0]}" for what in judged.inert}
    sizes = {name: _size(files) for name, files in by_class.items()}
    total = sum(map(sum, sizes.values())) or 1
    for name, files in by_class.items():
        found |= {f"shape:{name}-{feature}" for feature in _shape(files, *sizes[name], total)}
    foremost = by_class.get(judged.live, [])[:MAX_FILES]
    paths = " ".join(file.path for file in foremost).lower().replace("_", " ")
    found |= {f"path:{word}" for word in re.findall(WORD, paths)}
    found |= {f"suffix:{extension}" for file in foremost if (extension := suffix(file.path)).isalnum()}
    return found | _code_features(foremost) if judged.live == "code" else found


def _size(files: list[FileChange]) -> tuple[int, int]:
    edits = [edit for file in files for edit in file.edits]
    return sum([len(edit.added) for edit in edits]), sum([len(edit.removed) for edit in edits])


def _shape(files: list[FileChange], added: int, removed: int, total: int) -> set[str]:
    return {
        "any",
        f"files{_magnitude(len(files))}",
        f"added{_magnitude(added)}",
        f"net{_magnitude(added - removed)}",
        f"growth{_fifths(added, added + removed)}",
        f"part{_fifths(added + removed, total)}",
        *(file.status for file in files),
    }


def _code_features(files: list[FileChange]) -> set[str]:
    """What sorts of line come and go, and how much merely moves."""
    edits = [edit for file in files for edit in file.edits[:MAX_EDITS]][:MAX_EDITS]
    added = list(map(str.strip, [line for edit in edits for line in edit.added[:MAX_LINES]][: 2 * MAX_LINES]))
    removed = list(map(str.strip, [line for edit in edits for line in edit.removed[:MAX_LINES]][: 2 * MAX_LINES]))
    new, old = set(" ".join(added).split()), set(" ".join(removed).split())
    return {
        f"edits:{_magnitude(len(edits))}",
        f"inserts:{_fifths(sum(not edit.removed for edit in edits), len(edits))}",
        f"moved:{_fifths(len(set(added) & set(removed)), len(set(added)))}",
        f"fresh:{_fifths(len(new - old), len(new))}",
        f"gone:{_fifths(len(old - new), len(old))}",
        f"remarks:{_fifths(_starting(added + removed, COMMENTS), len(added + removed))}",
        *(
            f"{name}:{_magnitude(_starting(added, starts) - _starting(removed, starts))}"
            for name, starts in (("declared", DECLARATIONS), ("branches", BRANCHES), ("documented", DOC_COMMENTS))
        ),
    }


def _starting(lines: list[str], starts: tuple[str, ...]) -> int:
    return len([line for line in lines if line.startswith(starts)])


def _magnitude(count: int) -> int:
    return min(count.bit_length(), 10) * (-1 if count < 0 else 1)


def _fifths(part: int, whole: int) -> int:
    return round(5 * part / (whole or 1))
