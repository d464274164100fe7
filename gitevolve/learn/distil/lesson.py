"""From a fix, a revert or a rollback to the words of a lesson. Most commits give none."""

import re
from typing import NamedTuple

from gitevolve.classify.citations import AUTOSQUASH_PREFIXES
from gitevolve.core.config import Config
from gitevolve.core.text import one_line
from gitevolve.git.blob_reader import ReadLines
from gitevolve.git.change import Change, FileChange
from gitevolve.git.messages import parse_message
from gitevolve.git.own_output import remove_own_output
from gitevolve.learn.distil import phrases, worth
from gitevolve.learn.distil.diff_words import describe_edit, list_comments
from gitevolve.learn.distil.excerpts import (
    Excerpt,
    count_lines,
    group_files,
    is_example,
    read_excerpts,
    select_code,
    select_with_imports,
)
from gitevolve.learn.distil.message import Account, make_title, read_account, remove_area, split_sentences
from gitevolve.learn.distil.places import list_symbols, list_tests
from gitevolve.learn.distil.prose import (
    DETAILS_WIDTH,
    FIELD_WIDTH,
    Explanation,
    explain,
    join_sentences,
    select_telling,
)
from gitevolve.learn.distil.quotes import Quote, choose_quote
from gitevolve.learn.distil.revert_titles import word_revert
from gitevolve.learn.distil.sources import Sources
from gitevolve.learn.distil.withholding import find_secrets, scrub, select_quotable
from gitevolve.memory.redact import redact
from gitevolve.syntax.changelogs import Entry, is_changelog, read_entries
from gitevolve.syntax.paths import path_class

TITLE_WIDTH = 120
TEST_WIDTH = 240
MAX_PATHS = 8
MANUAL_PAGE = re.compile(r"\.(?:\d\.xml|\d\.in|man)$")
# The path classes that a revert or a rollback may be about, the foremost first.
SUBSTANCE = ("code", "build", "ci", "test", "lock")


class LessonText(NamedTuple):
    """A lesson's words, redacted and bounded. A field is "" where the evidence does not say."""

    title: str
    symptom: str
    cause: str
    remedy: str
    paths: list[str]
    symbols: list[str]
    tests: list[str]
    quote: list[str]
    # The author's sentences that have no sure label.
    details: str = ""


class Substance(NamedTuple):
    """The part of a change that a lesson is about."""

    paths: list[str]
    excerpts: list[Excerpt]


def distil_fix(
    message: str,
    change: Change,
    config: Config,
    is_certain: bool = True,
    description: str = "",
    read_lines: ReadLines | None = None,
) -> LessonText | None:
    """Return a fix's lesson, or None for a chore and for a fix that leaves its reader guessing.

    If the commit is not certain to be a fix, its words must tell what went wrong, or when. `description` is that of
    its pull request. Without `read_lines`, functions and tests are named from the diff alone.
    """
    if parse_message(message).subject.startswith(AUTOSQUASH_PREFIXES):
        return None
    classes = group_files(change, config)
    sources = Sources(read_lines)
    product_files = [file for file in classes.get("code", []) if _is_product(file)]
    product = read_excerpts(product_files, sources)
    code = select_code(product)
    excerpts = code or select_with_imports(product) or _read_other_code(classes, sources)
    if not excerpts:
        return None

    secrets = find_secrets(excerpts)
    entries = read_entries(change)
    changelog = _read_changelog(entries, secrets)
    account = _choose_title(read_account(message, secrets, description), changelog)
    told = explain(account, changelog)
    # With no description this is the very message, which has been parsed already.
    whole_text = f"{message}\n\n{description}" if description else message
    fix = worth.Fix(
        title=account.title,
        path=excerpts[0].file.path,
        changed_lines=count_lines(excerpts),
        changes_product=bool(code),
        is_certain=is_certain,
        is_called_fix=worth.is_called_fix(whole_text, entries),
        is_announced=bool(changelog) and any(entry.is_fix for entry in entries),
    )
    if not worth.is_real_fix(fix, told):
        return None

    quotable = select_quotable(excerpts, f"{message}\n{description}")
    quote = choose_quote(quotable, remove_area(fix.title), " ".join(told))
    if quote.is_guess and (any(told) or fix.changed_lines > worth.LARGE_CHANGE // 2):
        # The author's words are better alone than beside lines that may not be the fix.
        quote = Quote([], None)
    told = _add_comment(told, fix.title, quote, secrets)
    is_scattered = bool(quotable) and not quote.lines
    if not worth.can_be_acted_on(fix, told, is_scattered):
        return None
    if not told.remedy and len(quotable) == len(excerpts):
        told = told._replace(remedy=describe_edit(excerpts))
    tests = list_tests(classes.get("test", []), product, sources, fix.title)
    if not any(told) and not tests and worth.is_too_terse(fix.title):
        return None
    return _make_text(fix.title, told, _make_substance(excerpts), quote, tests)


def distil_revert(
    message: str,
    change: Change,
    config: Config,
    reverted_subject: str,
    description: str = "",
    read_lines: ReadLines | None = None,
) -> LessonText | None:
    """Return a revert's lesson. `change` is the revert's own diff; the quote shows the attempt, as it was made."""
    substance = _find_substance(_invert(change), config, Sources(read_lines))
    if not substance.paths:
        return None
    secrets = find_secrets(substance.excerpts)
    account = read_account(message, secrets, description)
    reverted_title = read_account(reverted_subject, secrets).title
    quotable = select_quotable(substance.excerpts, f"{message}\n{reverted_subject}\n{description}")
    quote = choose_quote(quotable, reverted_title or account.title)

    place = _name_place(_order_paths(substance, quote))
    title, remark = word_revert(parse_message(message).own_text, account.title, reverted_title, place)
    sentences = [remark, *account.sentences] if remark else account.sentences
    told = explain(account._replace(title="", sentences=sentences), [])
    if not any(told) and path_class(substance.paths[0], config) in ("test", "ci", "lock"):
        return None
    if not told.remedy and len(quotable) == len(substance.excerpts):
        told = told._replace(remedy=describe_edit(quotable, taken_back=True))
    return _make_text(title, told, substance, quote, [])


def distil_rollback(
    reason: str, change: Change, config: Config, subject: str = "", fate: str = "Rolled back"
) -> LessonText | None:
    """Return the lesson of work that was rolled back. `reason` is a person's words, or a command with its error."""
    substance = _find_substance(change, config, Sources())
    substance = substance._replace(paths=substance.paths or change.paths)
    secrets = find_secrets(substance.excerpts)
    why = " ".join(scrub(remove_own_output(reason), secrets).split())
    if not substance.paths or not why:
        return None
    tried = read_account(subject, secrets).title
    if phrases.says_something(tried):
        title = f"{fate}: {tried}"
    else:
        title = f"{fate} {_name_place(substance.paths)}: {why}"
    symptom, _, cause = why.partition(" because ")
    told = Explanation(symptom.rstrip(","), phrases.capitalise(cause))
    quotable = select_quotable(substance.excerpts, f"{reason}\n{subject}")
    return _make_text(title, told, substance, choose_quote(quotable, tried, why), [])


def unworded_lesson(message: str, change: Change, config: Config) -> LessonText:
    """Return only what the diff shows, for a change whose words someone else will supply."""
    sources = Sources()
    substance = _find_substance(change, config, sources)
    substance = substance._replace(paths=substance.paths or change.paths)
    tests = list_tests(group_files(change, config).get("test", []), substance.excerpts, sources)
    quote = choose_quote(select_quotable(substance.excerpts, message), "", message)
    return _make_text("", Explanation(), substance, quote, tests)


def _is_product(file: FileChange) -> bool:
    is_tool_setting = file.path.startswith(".") and "/" not in file.path
    return not (is_example(file) or is_changelog(file.path) or is_tool_setting or MANUAL_PAGE.search(file.path))


def _read_other_code(classes: dict[str, list[FileChange]], sources: Sources) -> list[Excerpt]:
    """Return the edits to examples, settings, the build and tests."""
    others = [file for file in classes.get("code", []) if is_example(file) or file.path.startswith(".")]
    files = others or classes.get("build", []) + classes.get("test", [])
    return select_code(read_excerpts(files, sources))


def _read_changelog(entries: list[Entry], secrets: list[str]) -> list[str]:
    """Return the sentences of the one changelog entry that is about a fix. Of several, none is sure to be."""
    if len(entries) > 1:
        entries = [entry for entry in entries if entry.is_fix]
    texts = {entry.text for entry in entries}
    if len(texts) != 1:
        return []
    return split_sentences(scrub(texts.pop(), secrets))


def _choose_title(account: Account, changelog: list[str]) -> Account:
    """Return the account with a sentence that says something in place of a subject such as "Fix #12"."""
    statement = remove_area(account.title)
    is_weak = not phrases.says_something(statement, 2) or phrases.is_chore(account.title)
    if changelog and is_weak and not phrases.is_chore(changelog[0]):
        return account._replace(title=make_title(changelog[0]))
    if phrases.says_something(statement):
        return account
    for sentence in select_telling([*account.labelled.get("symptom", []), *account.sentences], ""):
        return account._replace(title=make_title(sentence))
    return account._replace(title="")


def _add_comment(told: Explanation, title: str, quote: Quote, secrets: list[str]) -> Explanation:
    """Return the explanation with the reason that a new comment gives for the quoted code, if there is room."""
    if not quote.excerpt:
        return told
    for comment in list_comments(quote.excerpt):
        if not phrases.gives_reason(comment) or not phrases.adds_to(" ".join([title, *told]), comment):
            continue
        sentences = select_telling(split_sentences(scrub(comment, secrets)), "")
        details = f'{told.details} A comment in the fix: "{join_sentences(sentences)}"'.lstrip()
        if sentences and len(details) <= DETAILS_WIDTH:
            return told._replace(details=details)
    return told


def _invert(change: Change) -> Change:
    """Return the change that a revert takes back, with the ids of its files as they were then."""
    return Change([file.inverse()._replace(new_blob=file.old_blob) for file in change.files])


def _find_substance(change: Change, config: Config, sources: Sources) -> Substance:
    """Return the files and edits that matter most in a change; none if it was only documentation."""
    classes = group_files(change, config)
    for name in SUBSTANCE:
        files = classes.get(name, [])
        product_files = [file for file in files if _is_product(file)]
        edits = read_excerpts(product_files or files, sources)
        excerpts = select_code(edits) or select_with_imports(edits)
        if excerpts:
            return _make_substance(excerpts)
        lineless = [file.path for file in files if not file.edits]
        if name == "code" and lineless:
            return Substance(lineless, [])
    return Substance([], [])


def _make_substance(excerpts: list[Excerpt]) -> Substance:
    paths = dict.fromkeys(excerpt.file.path for excerpt in excerpts)
    return Substance(list(paths), excerpts)


def _order_paths(substance: Substance, quote: Quote) -> list[str]:
    """Return the paths with the quoted one first."""
    quoted = [quote.excerpt.file.path] if quote.excerpt else []
    return list(dict.fromkeys(quoted + substance.paths))


def _name_place(paths: list[str]) -> str:
    if len(paths) == 1:
        return f"a change to {paths[0]}"
    name = paths[0].rpartition("/")[2]
    return f"a change to {name} and {len(paths) - 1} more"


def _make_text(title: str, told: Explanation, substance: Substance, quote: Quote, tests: list[str]) -> LessonText:
    """Return a lesson's words, redacted and bounded. The place of the quote comes first among its places."""
    quoted = [quote.excerpt] if quote.excerpt else []
    return LessonText(
        title=_clean(title, TITLE_WIDTH),
        symptom=_clean(told.symptom, FIELD_WIDTH),
        cause=_clean(told.cause, FIELD_WIDTH),
        remedy=_clean(told.remedy, FIELD_WIDTH),
        paths=_order_paths(substance, quote)[:MAX_PATHS],
        symbols=redact("\n".join(list_symbols(quoted + substance.excerpts))).splitlines(),
        tests=[_clean(test, TEST_WIDTH) for test in tests],
        quote=quote.lines,
        details=_clean(told.details, DETAILS_WIDTH),
    )


def _clean(text: str, width: int) -> str:
    return one_line(redact(text), width) if text else ""
