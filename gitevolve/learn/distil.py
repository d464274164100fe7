"""From a fix, a revert or a rollback to the words of a lesson. Most commits give none."""

import re
from typing import NamedTuple

from gitevolve.classify.symbols import changed_symbols
from gitevolve.core.config import Config
from gitevolve.core.text import one_line
from gitevolve.git.change import Change, FileChange
from gitevolve.learn import excerpts, prose
from gitevolve.learn import vocabulary as words
from gitevolve.learn.excerpts import CodeEdit
from gitevolve.learn.prose import Account, Explanation
from gitevolve.memory.redact import redact, without_secrets

TITLE_WIDTH = 120
FIELD_WIDTH = 400
MESSAGE_READ = 6000
MAX_PATHS = 8
MAX_SYMBOLS = 6
# Changed lines of code up to which a quote can stand in for an explanation.
SMALL_CHANGE = 12
ABOUT_A_SECRET = re.compile(
    r"(?is)(?=.*(?:secret|passw|passphrase|credential|\btokens?\b|\bkeys?\b))"
    r".*(?:hard.?cod|leak|expos|rotat|revok|remov|delet|scrub|commit|plain.?text)"
)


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


def distil_fix(message: str, change: Change, config: Config) -> LessonText | None:
    if message.startswith(("fixup! ", "squash! ")):
        return None
    classes = excerpts.files_by_class(change, config)
    edits = excerpts.main_edits(excerpts.code_edits(classes.get("code", [])))
    in_product = bool(edits)
    edits = edits or excerpts.code_edits(classes.get("build", []) + classes.get("test", []))
    if not edits:
        return None
    account = _account(_safe(message, edits), change)
    told = prose.explain(account)
    if not _worth_keeping(account, told, edits, in_product):
        return None
    shown = _shown(message, edits)
    told = told._replace(cause=told.cause or prose.joined(prose.split_sentences(excerpts.added_comment(shown))))
    if not told.remedy and len(shown) == len(edits):
        told = told._replace(remedy=excerpts.described(shown))
    tests = excerpts.covering_tests(classes.get("test", []))
    return _lesson(account.title, told, _files(edits), tests, excerpts.quote(shown, account.title))


def distil_revert(message: str, change: Change, config: Config, reverted_subject: str) -> LessonText | None:
    """`change` is the reverting commit's own diff. The quote shows the attempt, as it was made."""
    files, edits = _attempt(change.inverse(), config)
    if not files:
        return None
    account = prose.read_message(_safe(message, edits))
    named = re.match(r"(?i)revert\w*:? \"?(.*?)\"?$", account.title)
    tried = prose.read_message(_safe(reverted_subject or (named[1] if named else account.title), edits)).title
    own_title = (
        reverted_subject and not re.match(r'(?i)revert "', message) and tried.lower() not in account.title.lower()
    )
    reasons = [account.title] * bool(own_title and words.says_something(account.title, 2)) + account.sentences
    told = _why_taken_back(account._replace(title=tried, sentences=reasons))
    quote = excerpts.quote(_shown(f"{message}\n{reverted_subject}", edits), tried)
    return _lesson(f"Reverted: {tried or _place(files)}", told, files, [], quote)


def distil_rollback(reason: str, change: Change, config: Config, subject: str = "") -> LessonText | None:
    """`change` is the work rolled back; `reason` is a person's words, or a failed command with its error."""
    files, edits = _attempt(change, config)
    files = files or change.files
    lines = [line for line in _safe(reason, edits).split("\n") if not line.lstrip().startswith("evolve:")]
    why = " ".join(" ".join(lines).split())
    if not files or not why:
        return None
    tried = prose.read_message(_safe(subject, edits)).title
    symptom, _, cause = why.partition(" because ")
    title = f"Rolled back: {tried}" if words.says_something(tried) else f"Rolled back {_place(files)}: {why}"
    quote = excerpts.quote(_shown(f"{reason}\n{subject}", edits), f"{tried} {why}")
    return _lesson(title, Explanation(symptom.rstrip(","), prose.capitalised(cause), ""), files, [], quote)


def _account(message: str, change: Change) -> Account:
    """The message, helped out by the changelog where it says little."""
    account = prose.read_message(message)
    if len(account.sentences) < 2:
        account.sentences.extend(prose.split_sentences(redact(excerpts.changelog_entry(change))))
    if words.says_something(prose.statement(account.title)):
        return account
    better = next((sentence for sentence in account.sentences if words.says_something(sentence, 2)), "")
    return account._replace(title=prose.plain_title(better))


def _worth_keeping(account: Account, told: Explanation, edits: list[CodeEdit], in_product: bool) -> bool:
    if not account.title or (
        words.is_chore(account.title) and not words.tells_of_harm(f"{account.title} {told.symptom}")
    ):
        return False
    if not in_product:
        return bool(account.sentences and told.symptom and (told.cause or told.remedy))
    if told.remedy or told.cause or (told.symptom and words.says_something(told.symptom, 3)):
        return True
    return excerpts.size(edits) <= SMALL_CHANGE


def _why_taken_back(account: Account) -> Explanation:
    """Whatever a revert says is its reason, though it may not sound like a failure."""
    told = prose.explain(account._replace(title=""))
    if told.symptom or told.cause:
        return told
    return Explanation("", prose.joined([text for text in account.sentences if words.says_something(text)]), "")


def _attempt(change: Change, config: Config) -> tuple[list[FileChange], list[CodeEdit]]:
    """The files and edits that matter most in work that was taken back; none if it was only documentation."""
    classes = excerpts.files_by_class(change, config)
    for name in ("code", "build", "ci", "test", "lock"):
        files = classes.get(name, [])
        if edits := excerpts.main_edits(excerpts.code_edits(files)):
            return _files(edits), edits
        if name == "code" and (lineless := [file for file in files if not file.edits]):
            return lineless, []
    return [], []


def _safe(text: str, edits: list[CodeEdit]) -> str:
    """Redacted, also of secrets that only the diff shows to be secrets."""
    text = redact(text[:MESSAGE_READ])
    code = "\n".join(line for edit in edits[:8] for line in edit.removed[:8] + edit.added[:8])
    if (hidden := without_secrets(code)) != code:
        for value in sorted(set(re.findall(r"[^\s\"'`=:,;()]{5,}", code)), key=lambda value: (-len(value), value)):
            text = text if value in hidden else text.replace(value, "[redacted]")
    return text


def _shown(message: str, edits: list[CodeEdit]) -> list[CodeEdit]:
    return [] if ABOUT_A_SECRET.match(message[:MESSAGE_READ]) else excerpts.quotable(edits)


def _files(edits: list[CodeEdit]) -> list[FileChange]:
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
