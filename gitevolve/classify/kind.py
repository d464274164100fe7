"""A change's kind: what its author declared, else what plain evidence shows, else the model's guess."""

from typing import NamedTuple

from gitevolve.classify import citations
from gitevolve.classify import vocabulary as terms
from gitevolve.classify.classification import KINDS
from gitevolve.classify.features import features
from gitevolve.classify.model import MODEL_KINDS, scores
from gitevolve.classify.significance import Significance
from gitevolve.classify.words import Wording
from gitevolve.git.change import FileChange
from gitevolve.git.messages import parse_message
from gitevolve.git.subjects import remove_prefixes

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


def find_kind(message: str, wording: Wording, by_class: dict[str, list[FileChange]], judged: Significance) -> Kind:
    if declared := _declared(message):
        return declared
    if parse_message(message).subject.startswith(MERGES) or _names_a_release(wording):
        return Kind("chore")
    if not judged.live:
        return Kind(next((kind for what, kind in INERT_KINDS.items() if what in judged.inert), "chore"))
    if judged.live == "code" and (evidence := _fix_evidence(message, wording)):
        return Kind("fix", evidence)
    name = _guess(wording, by_class, judged)
    return Kind(name, _stating_words(name, wording))


def _guess(wording: Wording, by_class: dict[str, list[FileChange]], judged: Significance) -> str:
    ranked = scores(features(wording, by_class, judged))
    name = max(_possible_kinds(wording, by_class, judged.live), key=ranked.__getitem__)
    if name == "build" and len(by_class.get("ci", [])) > len(by_class.get("build", [])):
        return "ci"
    if name in ("refactor", "fix") and wording.find(terms.STYLE, subject_only=True):
        return "style"
    # Many authors label any small change a fix, and the model has learned their habit.
    if name == "fix" and judged.live == "code" and _only_tidies(wording):
        return "refactor"
    return name


def _possible_kinds(wording: Wording, by_class: dict[str, list[FileChange]], live: str) -> list[str]:
    """A kind needs some ground, in the paths or in the subject."""
    subject = {*wording.area, *wording.summary}
    grounds = {
        "test": "test" in by_class or subject & TEST_WORDS,
        "docs": "docs" in by_class or subject & PROSE_WORDS,
        "fix": subject & FAULT_WORDS or any(file.status != "A" for file in by_class[live]),
    }
    return [kind for kind in POSSIBLE_KINDS.get(live, MODEL_KINDS) if grounds.get(kind, True)]


def _only_tidies(wording: Wording) -> bool:
    removes = wording.verb in ("remove", "drop", "delete") and not IDLE_WORDS.isdisjoint(wording.summary)
    return (removes or wording.verb in TIDY_VERBS) and FAULT_WORDS.isdisjoint(wording.words)


def _stating_words(kind: str, wording: Wording) -> str:
    if kind == "feat":
        return wording.near(ADDING_WORDS, FEATURE_WORDS, 4) or (wording.verb if wording.verb in FEATURE_VERBS else "")
    found = (wording.find(words, subject_only=True) for words in STATING_WORDS.get(kind, ()))
    instructions = (word for word in wording.summary[:2] if kind == "fix" and word in GUARD_VERBS)
    return next(filter(None, found), "") or next(instructions, "")


def _declared(message: str) -> Kind | None:
    """Return the kind that the message states by a revert's words or by its Conventional Commit type."""
    parsed = parse_message(message)
    if parsed.subject.startswith(('Revert "', "Revert '")):
        return Kind("revert", "revert")
    if citations.reverted_commits(message) and not _lists_revert(parsed.body):
        return Kind("revert", "revert")
    head, colon, _ = parsed.subject.partition(":")
    word, bracket, _ = head.rstrip("! ").lower().partition("(")
    if colon and word.strip() in PREFIXES and (not bracket or ")" in parsed.subject):
        return Kind(PREFIXES[word.strip()], word.strip())
    return None


def _lists_revert(body: str) -> bool:
    """Tell whether the body is that of a squashed branch, which lists the reverts of its own steps."""
    steps = [line.strip()[2:] for line in body.split("\n") if line.strip().startswith("* ")]
    return any(remove_prefixes(step).startswith("Revert ") for step in steps)


def _names_a_release(wording: Wording) -> bool:
    """As "Release 2.1.0" and "Bump version" do, and "Release the lock" does not."""
    said = [*wording.area, *wording.summary]
    others = {word for word in said if not word.lstrip("v")[:1].isdigit()}
    return others <= terms.RELEASE_WORDS and (len(others) < len(said) or {"bump", "version"} <= others)


def _fix_evidence(message: str, wording: Wording) -> str:
    if citations.fixup_subject(message):
        return "fixup!"
    if causes := citations.cited_causes(message):
        return f"fixes {causes[0][:12]}"
    if wording.verb in terms.FIX_VERBS and terms.NOT_THE_PROGRAM.isdisjoint(wording.summary):
        return wording.verb
    if foreign := next((verb for verb in terms.FOREIGN_FIX_VERBS if wording.verb.startswith(verb)), ""):
        return foreign
    if wording.verb in ("add", "adds", "added"):
        return wording.find(terms.SAFEGUARDS, subject_only=True)
    if terms.THEMES.get(wording.verb) in ("mend", "guard") or wording.verb in ("dont", "do", "stop", "plug"):
        return wording.find(terms.DEFECTS, subject_only=True)
    return ""
