"""The answer to "why is this here?": the fixes and reverts that shaped some lines, newest first."""

from collections import defaultdict
from itertools import groupby
from typing import NamedTuple

from gitevolve.core.plain_words import name_kind, short_id
from gitevolve.core.text import one_line
from gitevolve.git.commits import Commit, head_commit, read_commits
from gitevolve.git.listing import printable_path
from gitevolve.git.repo import Repo
from gitevolve.memory.branch import BranchHistory
from gitevolve.memory.events.base import format_time
from gitevolve.memory.events.fields import Json
from gitevolve.memory.index.database import Index
from gitevolve.memory.lessons import ACTIVE
from gitevolve.recall.chain import PASSIVE, Step
from gitevolve.recall.lesson_text import list_lesson_fields
from gitevolve.recall.why.alignment import has_words
from gitevolve.recall.why.file_history import WORK_TREE, DiffReader
from gitevolve.recall.why.line_sources import Effect
from gitevolve.recall.why.shapers import Shaper, read_shapers
from gitevolve.recall.why.targets import Target
from gitevolve.recall.why.tracing import Touch, Trace, trace_committed_lines, trace_lines
from gitevolve.recall.why.walk_cache import refresh_walk_cache

EFFECT_WORDS = {
    Effect.ADDED: "added",
    Effect.RESTORED: "put back",
    Effect.CHANGED: "changed",
    Effect.MOVED: "moved or indented",
    Effect.CUT: "took out code below",
}
# The lesson's own place is that of the whole fix, and the lines say it better.
LEFT_OUT_FIELDS = ("Where", "Before")
MAX_ORIGINS = 3
MAX_RUNS = 6
MAX_LINKS = 4
ACTIVE_RELATIONS = {passive: active for active, passive in PASSIVE.items()}
SUBJECT_WIDTH = 100


class Reason(NamedTuple):
    """One commit, and what it did to the lines that were asked about."""

    shaper: Shaper
    # Today's name of the file.
    path: str
    touches: list[Touch]

    @property
    def commit(self) -> str:
        return self.shaper.commit.sha

    @property
    def date(self) -> str:
        return format_time(self.shaper.commit.time)[:10]

    @property
    def heading(self) -> str:
        return f"{short_id('', self.commit)}  {self.shaper.title} ({name_kind(self.shaper.kind)}, {self.date})"

    def list_fields(self) -> list[tuple[str, str]]:
        """Return the label and text of its lines, its lesson and its chain."""
        fields = [("Lines", self.describe_lines())]
        lesson = self.shaper.lesson
        if lesson:
            for label, text in list_lesson_fields(lesson):
                if label not in LEFT_OUT_FIELDS and text.rstrip(".").lower() not in self.shaper.title.lower():
                    fields.append((label, text))
        fields += _describe_chain(self.shaper)
        if lesson and lesson.state != ACTIVE:
            fields.append(("Lesson", f"{lesson.state}: {lesson.why}"))
        return fields

    def describe_lines(self) -> str:
        """Return a phrase such as "added 10-12; changed 20, then in old.py"."""
        phrases = []
        for effect, words in EFFECT_WORDS.items():
            lines = {touch.line for touch in self.touches if touch.effect == effect}
            if lines:
                phrases.append(f"{words} {format_runs(lines)}")
        former = sorted({touch.path for touch in self.touches} - {self.path})
        place = f", then in {' and '.join(former)}" if former else ""
        return "; ".join(phrases) + place

    def as_json(self) -> Json:
        shaper = self.shaper
        lines = sorted({touch.line for touch in self.touches})
        lesson = shaper.lesson
        return {
            "commit": self.commit,
            "title": shaper.title,
            "path": printable_path(self.path),
            "line": lines[0],
            "lines": lines,
            "kind": shaper.kind,
            "date": self.date,
            "why": self.describe_lines(),
            "learned": shaper.outcome is not None,
            "lesson": lesson.as_json() if lesson else None,
            "tests": lesson.event.tests if lesson else [],
            "chain": [step.as_json() for step in shaper.chain],
        }


class Answer(NamedTuple):
    target: Target
    # The fixes and reverts.
    reasons: list[Reason]
    # The other commits that first wrote some of the lines, those with the most first.
    origins: list[Reason]
    uncommitted: set[int]
    is_cut_short: bool

    def list_remarks(self) -> list[str]:
        """Return a sentence for each other commit that wrote many of the lines, and on what history cannot tell."""
        remarks = []
        if not self.reasons:
            remarks.append(f"No fix or revert shaped {self.target.label}.")
        for origin in self.origins[:MAX_ORIGINS]:
            lines = format_runs({touch.line for touch in origin.touches})
            source = f"{short_id('', origin.commit)} of {origin.date}"
            remarks.append(f"First written in {source} ({lines}): {one_line(origin.shaper.title, SUBJECT_WIDTH)}")
        if self.uncommitted:
            remarks.append(f"Edited and not yet committed: {format_runs(self.uncommitted)}.")
        if self.is_cut_short:
            remarks.append("Some lines are older than this shallow clone; `git fetch --unshallow` gets the rest.")
        return remarks


def explain_lines(repo: Repo, index: Index, target: Target, online: bool = False) -> Answer:
    """Return why some lines are there. If `online`, a partial clone fetches the old files that it lacks."""
    lines = _choose_lines(target)
    head = head_commit(repo)
    if not head or not lines:
        return Answer(target, [], [], set(lines), is_cut_short=False)
    refresh_walk_cache(repo, index, head)
    trace = _trace(DiffReader(repo, online), index, head, target, lines)

    touches = defaultdict(list)
    for touch in sorted(trace.touches):
        touches[touch.commit].append(touch)
    uncommitted = {touch.line for touch in touches.pop(WORK_TREE, []) if touch.effect != Effect.CUT}
    # A merge's message is about its branch, whose own commits are followed.
    commits = [commit for commit in read_commits(repo, list(touches)) if len(commit.parents) < 2]

    reasons = []
    origins = []
    for shaper in read_shapers(BranchHistory(repo, index), _sort_newest_first(repo, commits), online):
        own = touches[shaper.commit.sha]
        added = [touch for touch in own if touch.effect == Effect.ADDED]
        if _is_reason(repo, shaper, target.path):
            reasons.append(Reason(shaper, target.path, own))
        elif added:
            origins.append(Reason(shaper, target.path, added))
    origins.sort(key=lambda origin: -len(origin.touches))
    return Answer(target, reasons, origins, uncommitted, trace.is_cut_short)


def format_runs(lines: set[int]) -> str:
    """Return line numbers as in "3-5, 9"."""
    runs: list[list[int]] = []
    for line in sorted(lines):
        if runs and line == runs[-1][-1] + 1:
            runs[-1].append(line)
        else:
            runs.append([line])
    names = [str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs]
    more = " and more" if len(names) > MAX_RUNS else ""
    return ", ".join(names[:MAX_RUNS]) + more


def _choose_lines(target: Target) -> list[int]:
    """Return the lines that have words. A blank line or a lone bracket has no history but that of the code above."""
    lines = [line for line in range(target.first, target.last + 1) if has_words(target.text[line - 1])]
    if lines:
        return lines
    for line in range(target.first - 1, 0, -1):
        if has_words(target.text[line - 1]):
            return [line]
    return []


def _trace(reader: DiffReader, index: Index, head: str, target: Target, lines: list[int]) -> Trace:
    if target.is_on_disk:
        return trace_lines(reader, index, head, target.path, target.text, lines)
    return trace_committed_lines(reader, index, head, target.path, lines)


def _is_reason(repo: Repo, shaper: Shaper, path: str) -> bool:
    """Return whether a commit is a fix or a revert. In code, one that left the program as it was is neither."""
    if not shaper.is_repair:
        return False
    if shaper.significant or shaper.cites_cause:
        return True
    from gitevolve.syntax.paths import path_class

    return path_class(path, repo.config) != "code"


def _sort_newest_first(repo: Repo, commits: list[Commit]) -> list[Commit]:
    """Order by date and, within one second, children first: a rebase gives many commits the same date."""
    ordered = []
    by_date = sorted(commits, key=lambda commit: -commit.time)
    for time, group in groupby(by_date, key=lambda commit: commit.time):
        tied = {commit.sha: commit for commit in group}
        if len(tied) > 1:
            listing = repo.text("rev-list", "--date-order", f"--max-age={time}", "--stdin", stdin="\n".join(tied))
            ordered += [tied.pop(sha) for sha in listing.split() if sha in tied]
        ordered += tied.values()
    return ordered


def _describe_chain(shaper: Shaper) -> list[tuple[str, str]]:
    """Return a field for each of the first few commits that this one answers, or that answer it."""
    own_commit = shaper.outcome.commit if shaper.outcome else shaper.commit.sha
    commits = [step.commit for step in shaper.chain]
    if own_commit not in commits:
        return []
    place = commits.index(own_commit)
    own = shaper.chain[place]
    fields = []
    if place:
        fields.append(("Chain", f"{own.relation} {_name_step(shaper.chain[place - 1])}"))
    below = [step for step in shaper.chain[place + 1 :] if step.depth == own.depth + 1]
    for step in below[:MAX_LINKS]:
        if step.relation in ACTIVE_RELATIONS:
            fields.append(("Chain", f"{ACTIVE_RELATIONS[step.relation]} {_name_step(step)}"))
        else:
            fields.append(("Later", f"{_name_step(step)} {step.relation} it"))
    return fields


def _name_step(step: Step) -> str:
    name = short_id("", step.commit)
    if not step.outcome:
        return name
    return f"{name} ({one_line(step.outcome.note, SUBJECT_WIDTH)})"
