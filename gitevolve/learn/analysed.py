"""All that can be said of one commit without its history. Pure, so that it can be done in another process."""

import re
from array import array
from typing import NamedTuple

from gitevolve.classify.citations import find_cited_causes
from gitevolve.classify.classification import NO_SIGNAL, Classification
from gitevolve.classify.classifier import classify
from gitevolve.classify.diffhash import diff_hash
from gitevolve.core.config import Config
from gitevolve.core.text import one_line
from gitevolve.git.blob_reader import ReadLines
from gitevolve.git.change import Change, FileChange
from gitevolve.git.commits import Commit
from gitevolve.git.messages import Message, parse_message, remove_bot_body
from gitevolve.learn.distil.lesson import LessonText, distil_fix
from gitevolve.learn.hashed_change import NAME, HashedChange, hash_change, hash_names
from gitevolve.learn.mentions import NamedIds, find_named_ids
from gitevolve.learn.searched_text import make_document
from gitevolve.memory.events.base import content_id
from gitevolve.memory.events.change_events import Evidence, OutcomeEvent
from gitevolve.memory.events.stored_edits import limit_edits
from gitevolve.memory.index.search import Document
from gitevolve.memory.redact import redact
from gitevolve.syntax.fingerprints import HashedEdit, hash_comment_edit, select_code_files

MAX_REASON_LENGTH = 300
REPAIR = r"(?i)\A[^\n]*\bfix|\nfixes:(?! *(?:#|http))|\bregression (?:from|since|in)\b"


class AnalysedCommit(NamedTuple):
    """A commit that has been read and classified."""

    # With no id for a change that is not committed yet.
    commit: Commit
    # Its message, read here so that the one process that writes need not read it again.
    parsed: Message
    named_ids: NamedIds
    # Only a revert, which is read again with history at hand, keeps its lines.
    change: Change
    classification: Classification
    is_repair: bool
    diff_hash: str | None
    hashed: HashedChange
    fix_lesson: LessonText | None
    # What undoing it would look like, for the guard; empty unless it is surely a repair.
    undoing: list[HashedEdit]
    # For recall; None if there is nothing to find it for.
    document: Document | None
    # For finding causes: the packed hashes of all its names.
    vocabulary: bytes

    @property
    def note(self) -> str:
        return make_note(self.commit)

    def with_signal(self, name: str, reason: str) -> "AnalysedCommit":
        """Return a copy that has one more signal."""
        signals = dict(self.classification.signals)
        signals.pop(NO_SIGNAL, None)
        signals[name] = reason
        classification = self.classification._replace(signals=dict(sorted(signals.items())))
        return self._replace(classification=classification)

    def make_outcome(self, event_id: str = "", evidence: str = Evidence.COMMITTED) -> OutcomeEvent:
        """Return its outcome event. Uncommitted work needs an `event_id`; a commit's follows from its own."""
        classification = self.classification
        outcome = OutcomeEvent.for_change(
            event_id or make_outcome_id(self.commit.sha),
            self.commit.time,
            commit=self.commit.sha or None,
            note=self.note,
            signals=list(classification.signals),
            diff_hash=self.diff_hash,
            evidence=evidence,
            paths=self.change.paths,
            kind=classification.kind,
            significant=classification.significant,
        )
        signal_reasons = {}
        for name, reason in classification.signals.items():
            if name != NO_SIGNAL:
                signal_reasons[name] = one_line(redact(reason))
        outcome.reason = one_line(redact(classification.reason), MAX_REASON_LENGTH)
        outcome.signal_reasons = signal_reasons
        outcome.file_count = len(self.change.files)
        return outcome


def make_note(commit: Commit) -> str:
    return one_line(redact(commit.subject))


def make_outcome_id(sha: str) -> str:
    return content_id("outcome", sha)


def analyse_commit(
    commit: Commit, change: Change, config: Config, read_lines: ReadLines | None = None, description: str = ""
) -> AnalysedCommit:
    """Classify a commit, fingerprint its lines and, if it is a fix, distil it.

    `read_lines` gives a file's whole text, and `description` is that of the commit's pull request.
    """
    message = remove_bot_body(commit.message, commit.author)
    parsed = parse_message(message)
    classification = classify(change, message, config)
    is_revert = classification.kind == "revert"

    # A repair of a test, the build or a manual has that kind, and still has a cause and can be undone.
    says_repair = _says_repair(message, classification)
    is_repair = says_repair or classification.kind == "fix"
    is_certain = _is_certain(says_repair, classification)

    hashed = hash_change(change, config, guarded=is_repair or is_revert)
    lesson = None
    if _is_significant_fix(classification):
        lesson = distil_fix(message, change, config, is_certain, description, read_lines)

    undoing = []
    if is_certain or lesson:
        if classification.significant:
            undoing = hashed.invert_guarded()
        elif find_cited_causes(message):
            # A comment is worth guarding only if it was wrong enough for its fix to name the commit that wrote it.
            undoing = _invert_comments(change, config)

    symbols = [symbol for _, symbol in hashed.symbols]
    document = make_document(commit.subject, message, change, config, symbols, classification.significant)
    names = hash_names(hashed.added_names + NAME.findall(parsed.subject))
    if not is_repair:
        # Only the search for a cause needs them, and they would have to cross a pipe.
        hashed = hashed._replace(added_names=[], removed_names=[])

    return AnalysedCommit(
        commit=commit._replace(message=message),
        parsed=parsed,
        named_ids=find_named_ids(message),
        change=change if is_revert else _drop_lines(change),
        classification=classification,
        is_repair=is_repair,
        diff_hash=diff_hash(change),
        hashed=hashed,
        fix_lesson=lesson,
        undoing=limit_edits(undoing),
        document=document,
        vocabulary=array("I", names).tobytes(),
    )


def distil_commit(message: str, change: Change, classification: Classification, config: Config) -> LessonText | None:
    """Return the lesson that `analyse_commit` would give a fix, without the cost of its hashes and searched text."""
    if not _is_significant_fix(classification):
        return None
    is_certain = _is_certain(_says_repair(message, classification), classification)
    return distil_fix(message, change, config, is_certain)


def _is_significant_fix(classification: Classification) -> bool:
    return classification.significant and classification.kind == "fix"


def _is_certain(says_repair: bool, classification: Classification) -> bool:
    """Return whether a commit is surely a repair. A fix with no signal is only the model's guess."""
    return says_repair or (_is_significant_fix(classification) and NO_SIGNAL not in classification.signals)


def _says_repair(message: str, classification: Classification) -> bool:
    """Return whether the author calls the commit a repair, whatever its kind."""
    if classification.kind == "revert" or classification.is_bump:
        return False
    if find_cited_causes(message):
        return True
    return bool(re.search(REPAIR, parse_message(message).own_text))


def _invert_comments(change: Change, config: Config) -> list[HashedEdit]:
    """Return the edits that would take back a change of comments."""
    inverted = []
    for file in select_code_files(change, config):
        for edit in file.edits:
            hashed = hash_comment_edit(edit, file.path)
            if hashed:
                inverted.append(hashed.inverse())
    return inverted


def _drop_lines(change: Change) -> Change:
    files = []
    for file in change.files:
        files.append(FileChange(file.path, file.old_path, file.status, [], truncated=file.truncated))
    return Change(files)
