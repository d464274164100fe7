"""A change's kind: what its author declared, else what plain evidence shows, else the model's guess."""

from typing import NamedTuple

from gitevolve.classify import citations
from gitevolve.classify import vocabulary as terms
from gitevolve.classify.features import features
from gitevolve.classify.model import scores
from gitevolve.classify.reading import KINDS
from gitevolve.classify.significance import Significance
from gitevolve.classify.words import Wording
from gitevolve.git.change import FileChange

PREFIXES = {kind: kind for kind in KINDS} | {
    "bugfix": "fix", "hotfix": "fix", "feature": "feat", "performance": "perf",
    "tests": "test", "doc": "docs", "deps": "build",
}
# For a change with nothing live in it. The first that applies decides.
INERT_KINDS = {"documentation": "docs", "comments": "docs", "lockfiles": "build", "formatting": "style"}
# Only a change to the program is its fix or its feature.
POSSIBLE_KINDS = {"test": ("test", "build", "docs"), "ci": ("build", "docs")}
MERGES = ("Merge branch ", "Merge pull request ", "Merge remote-tracking ", "Merge tag ", "Merge commit ")
# The themes in which a message itself states a kind.
STATING_THEMES = {"fix": ("mend", "harm", "wrong"), "perf": ("speed", "thrift"), "feat": ("option",)}


class Kind(NamedTuple):
    name: str
    # Words of the message that say so; nothing for a guess from the diff.
    stated_by: str = ""


def find_kind(message: str, wording: Wording, by_class: dict[str, list[FileChange]], judged: Significance) -> Kind:
    if declared := _declared(message):
        return declared
    if message.startswith(MERGES) or _names_a_release(wording):
        return Kind("chore")
    if not judged.live:
        return Kind(next((kind for what, kind in INERT_KINDS.items() if what in judged.inert), "chore"))
    if judged.live == "code" and (evidence := _fix_evidence(message, wording)):
        return Kind("fix", evidence)
    ranked = scores(features(wording, by_class, judged))
    name = max(POSSIBLE_KINDS.get(judged.live, ranked), key=ranked.__getitem__)
    if name == "build" and len(by_class.get("ci", [])) > len(by_class.get("build", [])):
        return Kind("ci")
    if name in ("refactor", "fix") and wording.find(terms.STYLE, subject_only=True):
        return Kind("style")
    themes = STATING_THEMES.get(name, ())
    return Kind(name, next((word for word in wording.summary if terms.THEMES.get(word) in themes), ""))


def _declared(message: str) -> Kind | None:
    # A squashed branch lists the reverts of its own steps.
    if message.startswith(('Revert "', "Revert '")) or (
        citations.reverted_commits(message) and "* Revert " not in message
    ):
        return Kind("revert", "revert")
    head, colon, _ = message.partition("\n")[0].partition(":")
    word, bracket, _ = head.rstrip("! ").lower().partition("(")
    if colon and word.strip() in PREFIXES and (not bracket or ")" in message.partition("\n")[0]):
        return Kind(PREFIXES[word.strip()], word.strip())
    return None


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
    if terms.THEMES.get(wording.verb) in ("mend", "guard") or wording.verb in ("dont", "do", "stop", "plug"):
        return wording.find(terms.DEFECTS, subject_only=True)
    return ""
