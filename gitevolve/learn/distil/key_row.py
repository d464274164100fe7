"""Which line of a change most likely carries the fix, judged by its look and by the words of the lesson."""

import re
from collections import Counter
from itertools import pairwise

from gitevolve.classify.words import stem
from gitevolve.learn.distil import phrases
from gitevolve.learn.distil.excerpts import Role, fold_line
from gitevolve.learn.distil.stretches import NAME, Row, find_changed
from gitevolve.syntax.comments import is_comment
from gitevolve.syntax.languages import language_of

MAX_CUES = 24
BRANCH = re.compile(r"\b(?:if|elif|unless|while|except|catch|finally|defer)\b|&&|\|\||\?\?")
HANDLER = re.compile(r"[\s}]*+(?:except|catch|finally|defer)\b")
# Lines that follow from a fix more often than they make it: signatures, declarations, lone arguments and logging.
MINOR = re.compile(
    r"\s*+(?:(?:export |async |static |pub )*+(?:def|func|function|fn|class) |@|f?[\"'`]"
    r"|[\w.*&]++,?$|\w++\??: [\w\[\]<>|. ]++,?$"
    r"|[A-Z]\w*+ ++[\w.*\[\]]++$|(?:\w++ \**+)++\w++(?:\[\w*+\])?;|(?:log(?:ger)?\.|console\.|debug\b|VLOG_|print))"
)
C_SIGNATURE = re.compile(r"\w[\w *]*+(?:\(|$)")
SENTENCE_IN_QUOTES = re.compile(r"""(["'`])\w++:? \w++ \w++ .*?\1""")
DEFINITION = re.compile(r"\s*+(?:export |static |func |def |class |(?:async )?function |@)|\w[\w *]*+(?:\(|$)")
NAME_PART = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}(?![a-z])")
CODE_NAME = re.compile(r"\b(?:\w+_\w+|[A-Za-z][a-z]+[A-Z]\w+)")


def list_cues(title: str, prose: str) -> dict[str, float]:
    """Return the words to look for in the code, in lower case, each with its weight."""
    cues: dict[str, float] = {}
    for name in CODE_NAME.findall(f"{title} {prose}"):
        cues[name.lower()] = 2
    for text, weight in ((title, 2), (prose, 0.7)):
        for part in NAME_PART.findall(text):
            word = part.lower()
            if word not in phrases.EMPTY and word not in phrases.CONDITIONS:
                cues.setdefault(stem(word), weight)
    return dict(list(cues.items())[:MAX_CUES])


def find_key_row(stretches: list[list[Row]], cues: dict[str, float]) -> tuple[list[Row], int]:
    """Return the stretch and the index of the row that most likely carries the fix."""
    texts = [_join_changed(rows) for rows in stretches]
    # A word that is all over the change tells little.
    all_text = "\n".join(texts)
    cues = {cue: weight / all_text.count(cue) ** 0.3 for cue, weight in cues.items() if cue in all_text}
    repeats: Counter[str] = Counter()
    for rows in stretches:
        repeats.update(fold_line(row.text) for row in rows if row.is_changed)

    best_score = float("-inf")
    best = (stretches[0], 0)
    for rows, text in zip(stretches, texts, strict=True):
        stretch_score = _score_stretch(rows) + score_cues(text, cues) / 2
        kept_names = _find_names(rows, "+") & _find_names(rows, "-")
        explained = find_explained_lines(rows)
        for index in find_changed(rows):
            score = stretch_score + _score_row(rows[index], cues, kept_names)
            if rows[index].sign == "-" and Role.CODE in rows[index].excerpt.added_roles:
                # What replaces it matters more, and a quote reaches back from there.
                score -= 3
            if rows[index].text in explained:
                score += 3
            # It was moved, or the same edit was made in many places.
            if repeats[fold_line(rows[index].text)] > 1:
                score -= 1.5
            if score > best_score:
                best_score = score
                best = (rows, index)
    return best


def score_cues(text: str, cues: dict[str, float]) -> float:
    return sum(weight for cue, weight in cues.items() if cue in text)


def _join_changed(rows: list[Row]) -> str:
    """Return the changed code of a stretch, in lower case."""
    lines = [row.text for row in rows if row.is_changed]
    return _remove_sentences("\n".join(lines)).lower()


def _remove_sentences(code: str) -> str:
    """Return code without its messages, which repeat the words of a fix and are seldom the fix."""
    return SENTENCE_IN_QUOTES.sub("", code)


def _find_names(rows: list[Row], sign: str) -> set[str]:
    return set(NAME.findall("\n".join(row.text for row in rows if row.sign == sign)))


def _score_stretch(rows: list[Row]) -> float:
    """Return how much a stretch looks like the heart of a fix, whatever its words."""
    signs = {row.sign for row in rows}
    score = min(len(find_changed(rows)), 6) / 3
    if "+" in signs:
        score += 2
    if "+" in signs and "-" in signs:
        score += 0.5
    if not language_of(rows[0].excerpt.file.path):
        score -= 1
    # A new helper says less than the place that now calls it.
    if "-" not in signs and any(row.sign == "+" and C_SIGNATURE.match(row.text) for row in rows):
        score -= 1.5
    return score


def find_explained_lines(rows: list[Row]) -> set[str]:
    """Return the added lines that stand right below a new comment. Authors explain the line that matters."""
    explained = set()
    excerpts = {id(row.excerpt): row.excerpt for row in rows}
    for excerpt in excerpts.values():
        path = excerpt.file.path
        # A comment that replaces another may only be renumbered or wrapped anew.
        if Role.PROSE not in excerpt.added_roles or any(is_comment(line, path) for line in excerpt.edit.removed):
            continue
        for above, line in pairwise(excerpt.edit.added[: len(excerpt.added_roles)]):
            if is_comment(above, path) and not DEFINITION.match(line):
                explained.add(line)
    return explained


def _score_row(row: Row, cues: dict[str, float], kept_names: set[str]) -> float:
    """Return how much a row looks like the fix. `kept_names` are on both sides of its stretch, and count less."""
    code = _remove_sentences(row.text)
    score = score_cues(code.lower(), cues)
    if score and kept_names:
        new_names = " ".join(name for name in NAME.findall(code) if name not in kept_names)
        score = (score + score_cues(new_names.lower(), cues)) / 2
    if row.sign == "+":
        score += 0.7
    if BRANCH.search(row.text):
        score += 2 if HANDLER.match(row.text) else 1.5
    elif MINOR.match(row.text) or C_SIGNATURE.match(row.text):
        score = score / 2 - 1.5
    return score
