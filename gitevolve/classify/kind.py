"""A change's kind: what its author declared, else what plain evidence shows, else the model's guess."""

from typing import NamedTuple

from gitevolve.classify import citations
from gitevolve.classify import vocabulary as terms
from gitevolve.classify.classification import KINDS
from gitevolve.classify.features import find_change_features, find_message_features
from gitevolve.classify.model import MODEL_KINDS, score_kinds
from gitevolve.classify.significance import FilesByClass, Significance
from gitevolve.classify.words import MessageWords
from gitevolve.git.messages import parse_message
from gitevolve.git.subjects import remove_prefixes
from gitevolve.syntax.changelogs import find_fix_fragment

PREFIXES = {kind: kind for kind in KINDS} | {
    "bugfix": "fix",
    "hotfix": "fix",
    "feature": "feat",
    "performance": "perf",
    "tests": "test",
    "doc": "docs",
    "deps": "build",
}
# For a change with nothing live in it. The first that applies decides.
INERT_KINDS = {"documentation": "docs", "comments": "docs", "lockfiles": "build", "formatting": "style"}
# Only a change to the program is its fix or its feature.
POSSIBLE_KINDS = {"test": ("test", "build", "docs"), "ci": ("build", "docs")}
MERGES = ("Merge branch ", "Merge pull request ", "Merge remote-tracking ", "Merge tag ", "Merge commit ")
FAULT_WORDS = terms.themed("mend", "harm", "wrong", "error")
TEST_WORDS = terms.themed("test") | {"bench", "benchmark", "benchmarks", "fuzz"}
PROSE_WORDS = terms.themed("prose")
IDLE_WORDS = terms.themed("idle")
TIDY_VERBS = terms.themed("tidy") - {"move", "moved", "reorder", "clean", "split"}
ADDING_WORDS = terms.themed("new")
FEATURE_WORDS = terms.themed("option") | {"support", "function", "module", "endpoint"}
FEATURE_VERBS = ("implement", "implements", "implemented", "introduce", "support")
# Words by which a subject itself states a kind, the most telling first.
STATING_WORDS = {"fix": (FAULT_WORDS,), "perf": (terms.themed("speed"), terms.themed("thrift"))}
# These state a fix only as the instruction: "Close the socket" does, and "Let the pool close it" does not.
GUARD_VERBS = terms.themed("guard")


class Kind(NamedTuple):
    name: str
    # Words of the message that say so; nothing for a guess from the diff.
    stated_by: str = ""


def find_kind(message: str, wording: MessageWords, by_class: FilesByClass, significance: Significance) -> Kind:
    """Return a change's kind, from the first of these rules that applies."""
    declared = _find_declared(message)
    if declared:
        return declared
    if parse_message(message).subject.startswith(MERGES) or _names_a_release(wording):
        return Kind("chore")
    if not significance.live:
        return _find_inert_kind(significance.inert)
    if significance.live == "code":
        evidence = _find_fix_evidence(message, wording) or _find_fragment(by_class)
        if evidence:
            return Kind("fix", evidence)
    name = _guess_kind(wording, by_class, significance)
    return Kind(name, _find_stating_words(name, wording))


def _find_declared(message: str) -> Kind | None:
    """Return the kind that the message states by a revert's words or by its Conventional Commit type."""
    parsed = parse_message(message)
    if parsed.subject.startswith(('Revert "', "Revert '")):
        return Kind("revert", "revert")
    if citations.find_reverted_commits(message) and not _lists_revert(parsed.body):
        return Kind("revert", "revert")

    head, colon, _ = parsed.subject.partition(":")
    prefix, bracket, _ = head.rstrip("! ").lower().partition("(")
    prefix = prefix.strip()
    has_open_bracket = bracket and ")" not in parsed.subject
    if colon and prefix in PREFIXES and not has_open_bracket:
        return Kind(PREFIXES[prefix], prefix)
    return None


def _lists_revert(body: str) -> bool:
    """Return whether the body is that of a squashed branch, which lists the reverts of its own steps."""
    for line in map(str.strip, body.split("\n")):
        if line.startswith("* ") and remove_prefixes(line[2:]).startswith("Revert "):
            return True
    return False


def _names_a_release(wording: MessageWords) -> bool:
    """Return whether a subject names a release, as "Release 2.1.0" and "Bump version" do and "Release the lock" not."""
    said = wording.area + wording.summary
    plain_words = {word for word in said if not _is_version_part(word)}
    if not plain_words <= terms.RELEASE_WORDS:
        return False
    return len(plain_words) < len(said) or {"bump", "version"} <= plain_words


def _is_version_part(word: str) -> bool:
    return word.lstrip("v")[:1].isdigit()


def _find_inert_kind(inert: list[str]) -> Kind:
    for what, name in INERT_KINDS.items():
        if what in inert:
            return Kind(name)
    return Kind("chore")


def _find_fix_evidence(message: str, wording: MessageWords) -> str:
    """Return the words that plainly show a change of code to be a fix, or nothing."""
    if citations.find_fixup_subject(message):
        return "fixup!"
    causes = citations.find_cited_causes(message)
    if causes:
        return f"fixes {causes[0][:12]}"

    verb = wording.verb
    if verb in terms.FIX_VERBS and terms.NOT_THE_PROGRAM.isdisjoint(wording.summary):
        return verb
    for foreign_verb in terms.FOREIGN_FIX_VERBS:
        if verb.startswith(foreign_verb):
            return foreign_verb
    if verb in ("add", "adds", "added"):
        return wording.find(terms.SAFEGUARDS, subject_only=True)
    if terms.THEMES.get(verb) in ("mend", "guard") or verb in ("dont", "do", "stop", "plug"):
        return wording.find(terms.DEFECTS, subject_only=True)
    return ""


def _find_fragment(by_class: FilesByClass) -> str:
    """Return the path of a changelog fragment that marks the change as a fix, or nothing."""
    # A fragment in YAML has the class of code.
    return find_fix_fragment(by_class.get("docs", []) + by_class["code"])


def _guess_kind(wording: MessageWords, by_class: FilesByClass, significance: Significance) -> str:
    """Return the model's best guess, refined into the kinds that the model does not know."""
    live = significance.live
    features = find_message_features(wording, live) | find_change_features(by_class, significance)
    scores = score_kinds(features)
    possible = _list_possible_kinds(wording, by_class, live)
    name = max(possible, key=lambda kind: scores[kind])

    if name == "build" and len(by_class.get("ci", [])) > len(by_class.get("build", [])):
        return "ci"
    if name in ("refactor", "fix") and wording.find(terms.STYLE, subject_only=True):
        return "style"
    # Many authors label any small change a fix, and the model has learned their habit.
    if name == "fix" and live == "code" and _only_tidies(wording):
        return "refactor"
    return name


def _list_possible_kinds(wording: MessageWords, by_class: FilesByClass, live: str) -> list[str]:
    """Return the kinds that have some ground, in the paths or in the subject."""
    subject = wording.area + wording.summary
    groundless = set()
    if "test" not in by_class and TEST_WORDS.isdisjoint(subject):
        groundless.add("test")
    if "docs" not in by_class and PROSE_WORDS.isdisjoint(subject):
        groundless.add("docs")
    only_adds_files = all(file.status == "A" for file in by_class[live])
    if only_adds_files and FAULT_WORDS.isdisjoint(subject):
        groundless.add("fix")
    return [kind for kind in POSSIBLE_KINDS.get(live, MODEL_KINDS) if kind not in groundless]


def _only_tidies(wording: MessageWords) -> bool:
    if not FAULT_WORDS.isdisjoint(wording.words):
        return False
    if wording.verb in TIDY_VERBS:
        return True
    return wording.verb in ("remove", "drop", "delete") and not IDLE_WORDS.isdisjoint(wording.summary)


def _find_stating_words(kind: str, wording: MessageWords) -> str:
    """Return the words of the message that bear out a guessed kind, or nothing."""
    if kind == "feat":
        addition = wording.find_pair(ADDING_WORDS, FEATURE_WORDS, reach=4)
        return addition or wording.find_verb(FEATURE_VERBS)
    for words in STATING_WORDS.get(kind, ()):
        found = wording.find(words, subject_only=True)
        if found:
            return found
    if kind == "fix":
        for word in wording.summary[:2]:
            if word in GUARD_VERBS:
                return word
    return ""
