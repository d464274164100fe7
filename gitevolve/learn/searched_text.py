"""The words by which recall finds a commit: those that someone who meets its bug would use. All are redacted."""

import re
from collections.abc import Iterable
from itertools import chain

from gitevolve.core.config import Config
from gitevolve.core.text import one_line
from gitevolve.git.change import Change, Edit
from gitevolve.git.messages import parse_message
from gitevolve.git.subjects import remove_host_prefix
from gitevolve.learn.distil.phrases import tells_of_exposed_secret
from gitevolve.learn.distil.withholding import SECRET_SOURCES, SECRETS_FILE
from gitevolve.learn.hashed_change import PRODUCT_CLASSES
from gitevolve.memory.events.lesson_events import SEARCHED_PATHS
from gitevolve.memory.index.search import Document
from gitevolve.memory.redact import redact
from gitevolve.syntax.changelogs import read_entries
from gitevolve.syntax.paths import path_class

MAX_FILES = 50
MAX_EDITS = 60
MAX_SYMBOLS = 12
# In characters. Redaction is the cost, and a fix is seldom larger.
MAX_PROSE_LENGTH = 2_000
MAX_ADDED_LENGTH = 2_000
MAX_REMOVED_LENGTH = 1_000
URL = r"https?://\S+"
WORD = re.compile(r"\w\w+")


def make_document(
    subject: str, message: str, change: Change, config: Config, symbols: list[str], significant: bool
) -> Document | None:
    """Return what recall searches of a commit; None if it neither changes behaviour nor adds to a changelog."""
    entries = [entry.text for entry in read_entries(change)]
    if not significant and not entries:
        return None
    product, tests = _list_edits(change, config)
    if tells_of_exposed_secret(message):
        # It need have no shape or name that redaction knows.
        product, tests = [], []
    added = _find_words((edit.added for edit in product), MAX_ADDED_LENGTH)
    removed = _find_words((edit.removed for edit in product if not _moves_secret(edit)), MAX_REMOVED_LENGTH)
    test_words = _find_words((edit.added for edit in tests), MAX_ADDED_LENGTH)
    return Document(
        title=remove_host_prefix(one_line(redact(subject))),
        body=_clean_prose(parse_message(message).body),
        places=redact(" ".join(change.paths[:SEARCHED_PATHS] + symbols[:MAX_SYMBOLS])),
        code=" ".join(dict.fromkeys(added + removed)),
        changelog=_clean_prose("\n".join(entries)),
        tests=" ".join(dict.fromkeys(test_words)),
    )


def _list_edits(change: Change, config: Config) -> tuple[list[Edit], list[Edit]]:
    """Return the first edits of the product and of its tests, leaving out the files that are made to hold secrets."""
    product: list[Edit] = []
    tests: list[Edit] = []
    for file in change.files[:MAX_FILES]:
        if SECRETS_FILE.search(file.path):
            continue
        file_class = path_class(file.path, config)
        if file_class == "test":
            tests += file.edits
        elif file_class in PRODUCT_CLASSES:
            product += file.edits
    return product[:MAX_EDITS], tests[:MAX_EDITS]


def _moves_secret(edit: Edit) -> bool:
    """Return whether a value in the code may have given way to one from outside it."""
    if not edit.removed:
        return False
    added = "\n".join(edit.added).lower()
    return any(source in added for source in SECRET_SOURCES)


def _find_words(runs: Iterable[list[str]], limit: int) -> list[str]:
    """Return the words in the first `limit` characters of some runs of lines, comments and strings included."""
    lines = []
    length = 0
    for line in chain.from_iterable(runs):
        lines.append(line.strip())
        length += len(lines[-1])
        # Whole lines only: half of a secret may not look like one.
        if length >= limit:
            break
    if not lines:
        return []
    return WORD.findall(redact("\n".join(lines)))


def _clean_prose(text: str) -> str:
    """Return the start of a text, without addresses and secrets."""
    if not text:
        return ""
    without_urls = re.sub(URL, "", text[: 2 * MAX_PROSE_LENGTH])
    return redact(without_urls)[:MAX_PROSE_LENGTH]
