"""From a fix, a revert or a rollback to the words of a lesson. Most commits give none."""

import re
from typing import NamedTuple

from gitevolve.classify.citations import AUTOSQUASH_PREFIXES
from gitevolve.core.config import Config
from gitevolve.core.text import one_line
from gitevolve.git.change import Change, FileChange
from gitevolve.git.messages import parse_message
from gitevolve.git.own_output import remove_own_output
from gitevolve.learn.distil import excerpts, prose
from gitevolve.learn.distil import phrases as words
from gitevolve.learn.distil.excerpts import Excerpt, scrubbed
from gitevolve.learn.distil.message import Account, plain_title, read_account, split_sentences, statement
from gitevolve.learn.distil.prose import Explanation
from gitevolve.memory.redact import redact
from gitevolve.syntax.paths import path_class
from gitevolve.syntax.symbols import changed_symbols

TITLE_WIDTH = 120
FIELD_WIDTH = 400
MAX_PATHS = 8
MAX_SYMBOLS = 6
# Changed lines of code up to which a quote can stand in for an explanation.
SMALL_CHANGE = 12


class LessonText(NamedTuple):
    """Redacted and bounded. A field is "" where the evidence does not say."""

    title: str
    symptom: str
    cause: str
    remedy: str
    paths: list[str]
    symbols: list[str]
    tests: list[str]
    quote: list[str]


def distil_fix(message: str, change: Change, config: Config, is_certain: bool = True) -> LessonText | None:
    """None for a fix that teaches nothing: a chore, or one whose message and diff both leave the reader guessing.

    Where its kind is only a guess, the message must tell what went wrong, or when.
    """
    classes = excerpts.files_by_class(change, config)
    product = excerpts.main_edits(excerpts.code_edits(classes.get("code", [])))
    edits = product or excerpts.code_edits(classes.get("build", []) + classes.get("test", []))
    if not edits or parse_message(message).subject.startswith(AUTOSQUASH_PREFIXES):
        return None
    secrets = excerpts.secrets_in(edits)
    changelog = split_sentences(scrubbed(excerpts.changelog_entry(change), secrets))
    account = _titled(read_account(message, secrets), changelog)
    told = prose.explain(account, changelog)
    # Outside the product itself, only a fix that explains itself is worth a reader's time.
    in_product = product and not excerpts.EXAMPLE.search(product[0].file.path)
    if _is_noise(account, told) or not (in_product or (account.sentences and told.symptom and any(told[1:]))):
        return None
    if not (is_certain or told.symptom or told.cause or words.mentions(account.title, words.CONDITIONS)):
        return None
    shown = excerpts.quotable(edits, message)
    told = told._replace(cause=told.cause or _reason_in_comment(shown))
    if shown == edits and not _adds_to(account.title, told.remedy):
        told = told._replace(remedy=excerpts.described(shown) or told.remedy)
    tests = excerpts.covering_tests(classes.get("test", []))
    if not _can_be_acted_on(account.title, told, excerpts.size(edits), bool(tests)):
        return None
    return _lesson(account.title, told, _files(edits), tests, excerpts.quote(shown, account.title))


def distil_revert(message: str, change: Change, config: Config, reverted_subject: str) -> LessonText | None:
    """`change` is the reverting commit's own diff. The quote shows the attempt, as it was made."""
    files, edits = _substance(change.inverse(), config)
    if not files:
        return None
    secrets = excerpts.secrets_in(edits)
    account = read_account(message, secrets)
    named, remark = _revert_title(account.title)
    tried = read_account(reverted_subject, secrets).title or plain_title(named or remark)
    if words.says_something(remark, 2) and words.words_of(remark) != words.words_of(tried):
        account.sentences.insert(0, remark)
    told = _why_taken_back(account)
    if not any(told) and path_class(files[0].path, config) in ("test", "ci", "lock"):
        return None
    shown = excerpts.quotable(edits, f"{message}\n{reverted_subject}")
    told = told._replace(remedy=told.remedy or (excerpts.described(shown, taken_back=True) if shown == edits else ""))
    tried = re.sub(r'^Revert "(.*)"$', r"the revert of \1", tried)
    title = f"Reverted: {tried if words.says_something(tried) else _place(files)}"
    return _lesson(title, told, files, [], excerpts.quote(shown, tried))


def distil_rollback(
    reason: str, change: Change, config: Config, subject: str = "", fate: str = "Rolled back"
) -> LessonText | None:
    """`change` is the work rolled back; `reason` is a person's words, or a failed command with its error."""
    files, edits = _substance(change, config)
    files = files or change.files
    secrets = excerpts.secrets_in(edits)
    why = " ".join(scrubbed(remove_own_output(reason), secrets).split())
    if not files or not why:
        return None
    tried = read_account(subject, secrets).title
    symptom, _, cause = why.partition(" because ")
    title = f"{fate}: {tried}" if words.says_something(tried) else f"{fate} {_place(files)}: {why}"
    quote = excerpts.quote(excerpts.quotable(edits, f"{reason}\n{subject}"), f"{tried} {why}")
    return _lesson(title, Explanation(symptom.rstrip(","), words.capitalised(cause), ""), files, [], quote)


def unworded_lesson(message: str, change: Change, config: Config) -> LessonText:
    """Only what the diff shows, for a change whose words someone else will supply."""
    files, edits = _substance(change, config)
    tests = excerpts.covering_tests(excerpts.files_by_class(change, config).get("test", []))
    quote = excerpts.quote(excerpts.quotable(edits, message), message)
    return _lesson("", Explanation("", "", ""), files or change.files, tests, quote)


def _titled(account: Account, changelog: list[str]) -> Account:
    """In place of a subject such as "Fix #12", the first sentence that says something."""
    if words.says_something(statement(account.title)):
        return account
    sentences = [*account.labelled.get("symptom", []), *account.sentences, *changelog]
    return account._replace(title=plain_title(next((text for text in sentences if words.says_something(text, 2)), "")))


def _is_noise(account: Account, told: Explanation) -> bool:
    if not account.title:
        return True
    if words.tells_of_harm(f"{account.title} {told.symptom}"):
        return False
    return words.is_chore(account.title) and not (account.sentences and told.symptom and told.cause)


def _can_be_acted_on(title: str, told: Explanation, changed_lines: int, tested: bool) -> bool:
    """A reader needs to know what went wrong or when, and a small diff can show what to do about it."""
    explained = [text for text in told if _adds_to(title, text)]
    # "Add a flag (fixes #12)" answers a wish, and nothing had gone wrong.
    if statement(title).lower().startswith(("add ", "added ", "implement")) and not told.symptom:
        is_repair = words.mentions(title, words.CONDITIONS | words.FAILURE | words.SAFEGUARDS)
        return is_repair and (changed_lines <= SMALL_CHANGE or bool(told.cause))
    # With nothing but its title to go on, a reader needs to see the whole of the change.
    is_told = explained or told.symptom or words.mentions(title, words.CONDITIONS | words.FAILURE | words.SAFEGUARDS)
    if changed_lines <= (SMALL_CHANGE if is_told else excerpts.QUOTED_LINES):
        return True
    if len(explained) > 1 or (explained and (told.symptom or told.remedy)):
        return True
    is_specific = told.symptom or words.mentions(title, words.CONDITIONS) or (tested and told.remedy)
    return words.says_something(statement(title), 3 if is_specific else 5)


def _adds_to(title: str, text: str) -> bool:
    return not set(words.words_of(text)) <= set(words.words_of(title))


def _reason_in_comment(edits: list[Excerpt]) -> str:
    comment = excerpts.added_comment(edits)
    gives_reason = words.mentions(comment, words.NECESSITY) and not words.mentions(comment, frozenset({"todo", "xxx"}))
    return prose.joined(split_sentences(redact(comment))) if gives_reason and comment.count(" ") >= 4 else ""


def _revert_title(title: str) -> tuple[str, str]:
    """The subject that a revert's title quotes, and what it says besides."""
    if quoted := re.search(r'(?i)\brevert\w*+[:,]? "(.*)"[ :,-]*+(.*)', title):
        return quoted[1], quoted[2]
    return "", re.sub(r"(?i)^revert\w*+ ", "", title)


def _why_taken_back(account: Account) -> Explanation:
    """Whatever a revert says is its reason, though it may not sound like a failure."""
    told = prose.explain(account._replace(title=""))
    if told.symptom or told.cause:
        return told
    return Explanation("", prose.joined([text for text in account.sentences if words.says_something(text)]), "")


def _substance(change: Change, config: Config) -> tuple[list[FileChange], list[Excerpt]]:
    """The files and edits that matter most in a change; none if it was only documentation."""
    classes = excerpts.files_by_class(change, config)
    for name in ("code", "build", "ci", "test", "lock"):
        files = classes.get(name, [])
        if edits := excerpts.main_edits(excerpts.code_edits(files)):
            return _files(edits), edits
        if name == "code" and (lineless := [file for file in files if not file.edits]):
            return lineless, []
    return [], []


def _files(edits: list[Excerpt]) -> list[FileChange]:
    """Each file with only its edits of code."""
    files: dict[str, FileChange] = {}
    for edit in edits:
        if edit.file.path not in files:
            files[edit.file.path] = edit.file._replace(edits=[])
        files[edit.file.path].edits.append(edit.edit)
    return list(files.values())


def _place(files: list[FileChange]) -> str:
    return f"a change to {files[0].path}" + (f" and {len(files) - 1} more" if len(files) > 1 else "")


def _lesson(title: str, told: Explanation, files: list[FileChange], tests: list[str], quote: list[str]) -> LessonText:
    symptom, cause, remedy = (one_line(redact(text), FIELD_WIDTH) for text in told)
    return LessonText(
        one_line(redact(title), TITLE_WIDTH),
        symptom,
        cause,
        remedy,
        [file.path for file in files[:MAX_PATHS]],
        [redact(name) for name in changed_symbols(files, MAX_SYMBOLS)],
        [one_line(redact(test), 200) for test in tests],
        quote,
    )
