"""From a project's lesson to the draft of a rule that holds anywhere."""

import re
import time
from collections.abc import Collection

from gitevolve.classify.words import stem, word_set
from gitevolve.core.errors import EvolveError
from gitevolve.core.patterns import matches, translate
from gitevolve.core.text import one_line
from gitevolve.git.repo import Repo
from gitevolve.learn.distil.phrases import EMPTY, LEADING, VERBS
from gitevolve.library.details import Details
from gitevolve.library.naming import slug
from gitevolve.library.rules import Rule
from gitevolve.library.triggers import words_of
from gitevolve.memory.events.legacy_evidence import Event
from gitevolve.memory.index.search import UNSPACED, searchable
from gitevolve.memory.lessons import Lesson
from gitevolve.syntax.languages import language_of, suffix

DEFAULT_LEVEL = "G2"
MAX_KEYWORDS = 4
MAX_PAIRS = 12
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


def draft_rule(repo: Repo, lesson: Lesson, kept: Collection[str] = ()) -> Rule:
    """`kept` are words to leave in although they look like the project's own."""
    event = lesson.event
    details = Details(repo, event["paths"], event["symbols"], kept)
    instead = one_line(str(event.get("instead", "")))
    for code in (*event["avoid"], instead):
        if name := details.name_in(code):
            raise EvolveError(f"`{code}` names this project", f"if other projects use it too, add --keep {name}")
    title, rationale, body = (_sentence(details.stripped(text)) for text in _words(event))
    title, paths = one_line(title).rstrip("."), _file_types(repo, event)
    rule_id = slug(f"avoid {event['avoid'][0]}" if event["avoid"] and re.search(r"\w", event["avoid"][0]) else title)
    languages = [language for path in paths or event["paths"] if (language := language_of(path))]
    if event["avoid"]:
        triggers = [*languages, *_code_names(event["avoid"])] or keywords(title, body)
    else:
        triggers = keywords(title, f"{rationale} {body}") or keywords(f"{body} {rationale}", "") or languages
    return Rule(
        id=rule_id,
        level=DEFAULT_LEVEL,
        title=title or rule_id,
        rationale=one_line(rationale, 1000) or _standing(lesson),
        body=body,
        file=f"{rule_id}.md",
        triggers=list(dict.fromkeys(triggers)),
        avoid=event["avoid"],
        instead=instead,
        paths=paths,
        date=time.strftime("%Y-%m-%d", time.gmtime()),
    )


def subject_words(text: str) -> list[str]:
    """Those that say what a text is about."""
    spaced = re.sub(UNSPACED, " ", text.replace("'", ""))
    words = [word for word in words_of(spaced) if len(word) > 2 and not word[0].isdigit()]
    pairs = [pair for run in re.findall(UNSPACED, text) for pair in searchable(run).split()]
    return list(dict.fromkeys([word for word in words if word not in GLUE and word not in LEADING] + pairs))


def keywords(title: str, rest: str) -> list[str]:
    """The title's nouns, as near as can be told; first those that the rest repeats, then names, then longer ones."""
    repeated = set(map(stem, subject_words(rest)))
    words = [word for word in subject_words(title) if not _is_vague(word)]
    names = {name.casefold() for name in re.findall(r"(?<=\w )[A-Z]\w+|\b\w+[A-Z]\w*", title)}
    words.sort(key=lambda word: (stem(word) not in repeated, word not in names, -len(word)))
    return [_singular(word, title) for word in words[: MAX_PAIRS if re.search(UNSPACED, title) else MAX_KEYWORDS]]


def _is_vague(word: str) -> bool:
    """Only an inflected word goes by its stem: "stripped" is the verb, and "Stripe" is not."""
    vague = EMPTY | VERBS | COMMONPLACE
    return word in vague or (word.endswith(("s", "ed", "ing")) and stem(word) in map(stem, vague))


def _singular(word: str, title: str) -> str:
    """A trigger also matches its plural."""
    is_name = word[1:] not in title or not word.isalpha()
    if is_name or len(word) <= 4 or word.endswith(("ss", "us", "is")):
        return word
    return re.sub(r"(?<=ss|ch|sh)es$|(?<=x)es$|s$", "", re.sub(r"ies$", "y", word))


def _words(event: Event) -> tuple[str, str, str]:
    """A title, the reason and the advice. The quoted lines and the tests are the project's code, and stay behind."""
    title, remedy = event["title"], event["remedy"]
    if event["origin"] == "proposal":
        # The rest of its cause lists the commits, and its remedy repeats `instead`.
        return title, event["cause"].partition(", last in ")[0], "" if event.get("instead") else remedy
    if remedy.startswith(f"{title}\n"):
        remedy = remedy.removeprefix(title)
    elif diff := re.fullmatch(DIFF_AS_ADVICE, remedy):
        remedy = diff[1].capitalize() + diff[2] if len(diff[2]) <= MAX_QUOTED_CODE else ""
    # A terse commit fills its lesson's fields with parts of its subject.
    symptom, cause, remedy = (
        "" if text.lower().strip("'\". ") in title.lower() else text
        for text in (event["symptom"], event["cause"], remedy)
    )
    return title, f"{_sentence(symptom)} {_sentence(cause)}", remedy


def _sentence(text: str) -> str:
    text = re.sub(r"^(?:a (?:file|folder|function|ticket)|the project|project): ", "", text.strip())
    text = re.sub(r"(?:^|(?<=\w\w\. ))(?:an?|the|someone) ", lambda found: found[0].capitalize(), text)
    return f"{text}." if re.search(r"[\w`]$", text) and text[-1].isascii() else text


def _standing(lesson: Lesson) -> str:
    if lesson.event["origin"] in ("revert", "rollback"):
        return "A change that went against this had to be taken back."
    if lesson.event["origin"] == "fix":
        return "This went wrong in an earlier project, and had to be fixed."
    return "It proved its worth in an earlier project."


def _file_types(repo: Repo, event: Event) -> list[str]:
    """A guard rule's folders and files become the kinds of file in them. Other rules keep only what already is one."""
    patterns = [path for path in event["paths"] if not path.startswith("!")]
    if not event["avoid"]:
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


def _code_names(texts: list[str]) -> list[str]:
    """`yaml.load(` is about yaml."""
    firsts = (re.search(r"[^\W\d_][\w]{2,}", text) for text in texts)
    return [found[0].lower() for found in firsts if found]
