"""What is known of the commits that shaped some lines: from memory, or read afresh where it has not learned them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gitevolve.git.commits import Commit, find_commits
from gitevolve.git.objects import fetch_missing_blobs
from gitevolve.git.repo import Repo
from gitevolve.memory.branch import BranchHistory
from gitevolve.memory.events.change_events import How, Relation
from gitevolve.memory.lessons import ACTIVE, FORGOTTEN, Lesson, lessons_from
from gitevolve.memory.outcomes import Outcome, find_own_outcome, outcome_of
from gitevolve.recall.chain import Step, build_chain


class Shaper(NamedTuple):
    """A commit that did something to the lines."""

    commit: Commit
    # Redacted.
    title: str
    kind: str
    significant: bool
    # Whether its message names a commit that it repairs, which makes it a fix whatever its kind.
    cites_cause: bool
    # None for a commit that memory has not learned.
    outcome: Outcome | None
    lesson: Lesson | None = None
    chain: Sequence[Step] = ()

    @property
    def is_repair(self) -> bool:
        return self.kind in ("fix", "revert") or self.cites_cause


def read_shapers(history: BranchHistory, commits: list[Commit], online: bool) -> list[Shaper]:
    """Return what is known of each commit, in the order given. Nothing is recorded."""
    shapers = {}
    for commit in commits:
        learned = _recall_shaper(history, commit)
        if learned:
            shapers[commit.sha] = learned
    unlearned = [commit for commit in commits if commit.sha not in shapers]
    if unlearned:
        if online:
            fetch_missing_blobs(history.repo, [commit.sha for commit in unlearned])
        for shaper in _analyse_shapers(history.repo, unlearned):
            shapers[shaper.commit.sha] = shaper
    return [shapers[commit.sha] for commit in commits]


def _recall_shaper(history: BranchHistory, commit: Commit) -> Shaper | None:
    outcome = outcome_of(history.index, commit.sha)
    if not outcome:
        return None
    # Another commit may carry the change today, under another message.
    own = find_own_outcome(commit.sha, outcome.events[commit.sha]) or outcome.line
    cites_cause = any(link.how == How.CITED for link in outcome.links_out(Relation.FIXES))
    shaper = Shaper(commit, own.note, own.kind, own.significant, cites_cause, outcome)
    if not shaper.is_repair:
        return shaper
    lessons = [lesson for lesson in lessons_from(history.index, outcome, history) if lesson.state != FORGOTTEN]
    return shaper._replace(lesson=lessons[0] if lessons else None, chain=build_chain(history.index, outcome))


def _analyse_shapers(repo: Repo, commits: list[Commit]) -> Iterator[Shaper]:
    """Classify and distil commits as `learn` would."""
    # Slow to import, and not needed where memory has the whole history.
    from gitevolve.classify.citations import find_cited_causes, find_reverted_commits
    from gitevolve.classify.classifier import classify
    from gitevolve.classify.diffhash import diff_hash
    from gitevolve.git.change import Change
    from gitevolve.git.diffs import commit_changes
    from gitevolve.git.messages import remove_bot_body
    from gitevolve.learn.analysed import distil_commit, make_note
    from gitevolve.learn.commit_lessons import make_lesson, make_lesson_id
    from gitevolve.learn.distil.lesson import distil_revert

    cited = []
    for commit in commits:
        cited += find_reverted_commits(commit.message) + find_cited_causes(commit.message)
    ids_by_name = find_commits(repo, cited)

    changes = commit_changes(repo, [commit.sha for commit in commits])
    for commit, read in zip(commits, changes, strict=True):
        change = read or Change([])
        message = remove_bot_body(commit.message, commit.author)
        classification = classify(change, message, repo.config)
        kind = classification.kind
        if kind == "revert":
            text = distil_revert(commit.message, change, repo.config, "")
            chain = _name_cause(ids_by_name, commit, Relation.REVERTS, find_reverted_commits(commit.message))
        else:
            text = distil_commit(message, change, classification, repo.config)
            chain = _name_cause(ids_by_name, commit, Relation.FIXES, find_cited_causes(commit.message))
        lesson = None
        if text:
            event = make_lesson(make_lesson_id(diff_hash(change), commit), kind, text, commit.sha, commit.time)
            lesson = Lesson(event, ACTIVE, why="", source=None, strength=1)
        # A diff that cannot be read is not known to be cosmetic.
        significant = classification.significant or read is None
        yield Shaper(commit, make_note(commit), kind, significant, bool(chain), None, lesson, chain)


def _name_cause(ids_by_name: dict[str, str], commit: Commit, relation: Relation, names: list[str]) -> list[Step]:
    """Return the chain that a commit's own message gives: the first commit that it names, and then itself."""
    causes = [ids_by_name[name] for name in names if name in ids_by_name]
    if not causes:
        return []
    return [Step(0, "", causes[0], None), Step(1, relation, commit.sha, None)]
