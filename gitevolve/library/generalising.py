"""From a project's lesson to the draft of a rule that holds anywhere."""

import re
import time
from collections.abc import Collection
from typing import NamedTuple

from gitevolve.classify.words import stem, word_set
from gitevolve.core.errors import EvolveError
from gitevolve.core.patterns import matches, translate
from gitevolve.core.text import one_line
from gitevolve.git.repo import Repo
from gitevolve.learn.distil.phrases import EMPTY, LEADING, VERBS
from gitevolve.library.details import Details
from gitevolve.library.naming import make_slug
from gitevolve.library.rules import Rule
from gitevolve.library.triggers import words_of
from gitevolve.memory.events.lesson_events import LessonEvent, Origin
from gitevolve.memory.index.search import UNSPACED, searchable
from gitevolve.memory.lessons import Lesson
from gitevolve.syntax.languages import language_of, suffix

DEFAULT_LEVEL = "G2"
MAX_KEYWORDS = 4
MAX_PAIRS = 12
MAX_RATIONALE_LENGTH = 1_000
FILE_TYPE = r"\*\.[\w+]+"
# A remedy that is only the fix's diff. A few words of code may hold elsewhere; whole statements do not.
DIFF_AS_ADVICE = r"In \S+, (\w+)( .*`.*)"
MAX_QUOTED_CODE = 90
# So many tasks have these words that a rule triggered by one would come up for nothing.
COMMONPLACE = word_set("""
    app body data default directly input lib line list longer message method missing mode name output raw request
    result text tool type user value way
""")
# Glue, and the words that stand in for a project's details.
GLUE = word_set("""
    about after again all any are because been before being between but can cannot could did does dont each every for
    from had has have how instead into its may more must not now off once one our out over own rather same should than
    that their them there these they this those through too under until very was were what when where which while why
    will with without would you your
    across against along among around during inside onto outside per since unless upon via within
    commit constant earlier file folder function link project redacted removed someone ticket
""")


class RuleWords(NamedTuple):
    title: str
    rationale: str
    body: str


def draft_rule(repo: Repo, lesson: Lesson, kept: Collection[str] = ()) -> Rule:
    """Return a lesson as a rule. `kept` are words to leave in although they look like the project's own."""
    event = lesson.event
    details = Details(repo, event.paths, event.symbols, kept)
    instead = one_line(event.instead)
    for code in (*event.avoid, instead):
        name = details.name_in(code)
        if name:
            raise EvolveError(f"`{code}` names this project", f"if other projects use it too, add --keep {name}")

    words = _generalise_words(_choose_words(event), details)
    paths = _find_file_types(repo, event)
    rule_id = _make_rule_id(event, words.title)
    triggers = _choose_triggers(event, words, paths or event.paths)
    return Rule(
        id=rule_id,
        level=DEFAULT_LEVEL,
        title=words.title or rule_id,
        rationale=one_line(words.rationale, MAX_RATIONALE_LENGTH) or _explain_origin(event),
        body=words.body,
        file=f"{rule_id}.md",
        triggers=list(dict.fromkeys(triggers)),
        avoid=event.avoid,
        instead=instead,
        paths=paths,
        date=time.strftime("%Y-%m-%d", time.gmtime()),
    )


def _generalise_words(words: RuleWords, details: Details) -> RuleWords:
    title, rationale, body = (_make_sentence(details.stripped(text)) for text in words)
    return RuleWords(one_line(title).rstrip("."), rationale, body)


def _make_rule_id(event: LessonEvent, title: str) -> str:
    if event.avoid and re.search(r"\w", event.avoid[0]):
        return make_slug(f"avoid {event.avoid[0]}")
    return make_slug(title)


def _choose_triggers(event: LessonEvent, words: RuleWords, paths: list[str]) -> list[str]:
    """Return a guard rule's languages and names, or another rule's keywords. Each falls back on the other."""
    languages = list(filter(None, map(language_of, paths)))
    if event.avoid:
        return languages + _find_code_names(event.avoid) or choose_keywords(words.title, words.body)
    from_title = choose_keywords(words.title, f"{words.rationale} {words.body}")
    return from_title or choose_keywords(f"{words.body} {words.rationale}", "") or languages


def find_subject_words(text: str) -> list[str]:
    """Return the words that say what a text is about. A script with no spaces gives pairs of characters."""
    found = []
    for word in words_of(re.sub(UNSPACED, " ", text.replace("'", ""))):
        is_glue = word in GLUE or word in LEADING
        if len(word) > 2 and not word[0].isdigit() and not is_glue:
            found.append(word)
    for run in re.findall(UNSPACED, text):
        found += searchable(run).split()
    return list(dict.fromkeys(found))


def choose_keywords(title: str, rest: str) -> list[str]:
    """The title's nouns, as near as can be told; first those that the rest repeats, then names, then longer ones."""
    repeated = set(map(stem, find_subject_words(rest)))
    words = [word for word in find_subject_words(title) if not _is_vague(word)]
    names = {name.casefold() for name in re.findall(r"(?<=\w )[A-Z]\w+|\b\w+[A-Z]\w*", title)}
    words.sort(key=lambda word: (stem(word) not in repeated, word not in names, -len(word)))
    limit = MAX_PAIRS if re.search(UNSPACED, title) else MAX_KEYWORDS
    return [_make_singular(word, title) for word in words[:limit]]


def _is_vague(word: str) -> bool:
    """Only an inflected word goes by its stem: "stripped" is the verb, and "Stripe" is not."""
    vague = EMPTY | VERBS | COMMONPLACE
    return word in vague or (word.endswith(("s", "ed", "ing")) and stem(word) in map(stem, vague))


def _make_singular(word: str, title: str) -> str:
    """A trigger also matches its plural."""
    is_name = word[1:] not in title or not word.isalpha()
    if is_name or len(word) <= 4 or word.endswith(("ss", "us", "is")):
        return word
    return re.sub(r"(?<=ss|ch|sh)es$|(?<=x)es$|s$", "", re.sub(r"ies$", "y", word))


def _choose_words(event: LessonEvent) -> RuleWords:
    """Return a title, the reason and the advice. The quoted lines and tests are the project's code, and stay behind."""
    if event.origin == Origin.PROPOSAL:
        # The rest of its cause lists the commits, and its remedy repeats `instead`.
        cause, _, _commits = event.cause.partition(", last in ")
        advice = "" if event.instead else event.remedy
        return RuleWords(event.title, cause, advice)
    symptom = _make_sentence(_drop_echo(event.symptom, event.title))
    cause = _make_sentence(_drop_echo(event.cause, event.title))
    details = _make_sentence(_drop_echo(event.details, event.title))
    advice = _drop_echo(_find_advice(event), event.title)
    reason = " ".join(text for text in (symptom, cause, details) if text)
    return RuleWords(event.title, reason, advice)


def _find_advice(event: LessonEvent) -> str:
    if event.remedy.startswith(f"{event.title}\n"):
        return event.remedy.removeprefix(event.title)
    diff = re.fullmatch(DIFF_AS_ADVICE, event.remedy)
    if not diff:
        return event.remedy
    verb, code = diff.groups()
    if len(code) > MAX_QUOTED_CODE:
        return ""
    return verb.capitalize() + code


def _drop_echo(text: str, title: str) -> str:
    """Return a text unless the title has it. A terse commit fills its lesson's fields with parts of its subject."""
    if text.lower().strip("'\". ") in title.lower():
        return ""
    return text


def _make_sentence(text: str) -> str:
    text = re.sub(r"^(?:a (?:file|folder|function|ticket)|the project|project): ", "", text.strip())
    text = re.sub(r"(?:^|(?<=\w\w\. ))(?:an?|the|someone) ", lambda found: found[0].capitalize(), text)
    return f"{text}." if re.search(r"[\w`]$", text) and text[-1].isascii() else text


def _explain_origin(event: LessonEvent) -> str:
    if event.origin in (Origin.REVERT, Origin.ROLLBACK):
        return "A change that went against this had to be taken back."
    if event.origin == Origin.FIX:
        return "This went wrong in an earlier project, and had to be fixed."
    return "It proved its worth in an earlier project."


def _find_file_types(repo: Repo, event: LessonEvent) -> list[str]:
    """A guard rule's folders and files become the kinds of file in them. Other rules keep only what already is one."""
    patterns = [path for path in event.paths if not path.startswith("!")]
    if not event.avoid:
        return [path for path in patterns if re.fullmatch(FILE_TYPE, path)]
    files = (repo.query("ls-files", "-z") or "").split("\0")
    names = {file.rpartition("/")[2] for file in files}
    types, folders = [], []
    for pattern in patterns:
        name = pattern.rstrip("/").rpartition("/")[2]
        if suffix(name):
            types.append(f"*.{name.rpartition('.')[2]}")
        elif name and name in names:
            types.append(name)
        else:
            folders.append(pattern)
    if scope := translate(folders):
        types += sorted(f"*.{suffix(file)}" for file in files if language_of(file) and matches(scope, file))
    return list(dict.fromkeys(types))


def _find_code_names(texts: list[str]) -> list[str]:
    """`yaml.load(` is about yaml."""
    firsts = (re.search(r"[^\W\d_][\w]{2,}", text) for text in texts)
    return [found[0].lower() for found in firsts if found]
