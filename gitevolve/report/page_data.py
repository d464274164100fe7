"""All that the page is given, as records. The scripts read these fields by name."""

from dataclasses import dataclass, field
from enum import StrEnum

from gitevolve.core.code_spans import Span
from gitevolve.report.timeline import Timeline


class Style(StrEnum):
    """How a line is set. Only in prose do backticks mark code."""

    PROSE = "prose"
    LITERAL = "literal"
    PATHS = "paths"


@dataclass
class Field:
    # Empty on a line that continues a list.
    label: str
    spans: list[Span]
    style: Style = Style.PROSE
    # The full id of a commit that the line is about.
    commit: str = ""


@dataclass
class Related:
    """A change that is shown with a lesson: a step of its chain, or an earlier fix whose lesson it replaces."""

    commit: str
    date: str
    subject: list[Span]
    # How it stands to the step above it, and how far down the chain it is.
    relation: str = ""
    depth: int = 0
    # Such as "reverted"; empty unless the change failed.
    failure: str = ""
    # The other ids that find it.
    aliases: list[str] = field(default_factory=list)


@dataclass
class LessonEntry:
    # The one id that it is shown under.
    id: str
    # What names it in the page's address: `id`, unless its commit has other lessons too.
    address: str
    # Every full id that finds it: its own, and that of each commit that has carried its change.
    aliases: list[str]
    commit: str
    subject: list[Span]
    title: list[Span]
    date: str
    origin: str
    # Whether it tells of a change that was taken back, so that `quote` is the code that failed.
    is_failure: bool
    # Why it no longer applies; empty while it does.
    lapse: str
    # Its files as it names them, and as they are called today.
    files: list[str] = field(default_factory=list)
    fields: list[Field] = field(default_factory=list)
    quote: list[str] = field(default_factory=list)
    chain: list[Related] = field(default_factory=list)
    earlier: list[Related] = field(default_factory=list)


@dataclass
class HotFile:
    path: str
    fixes: int
    # How many of those changed lines that had been fixed before.
    again: int
    # Newest first.
    latest: list[Related]


@dataclass
class ProposalEntry:
    id: str
    type: str
    title: list[Span]
    fields: list[Field]
    draft: str
    command: str
    # Whether the command works only in the clone that made the page.
    is_local: bool


@dataclass
class RuleEntry:
    key: str
    id: str
    # The position of its level among `Report.levels`.
    level: int
    title: list[Span]
    status: str
    fields: list[Field]
    depends_on: list[str]
    supersedes: list[str]


@dataclass
class Links:
    # A commit's id, added to this, gives its page on the host. Empty where there is no such host.
    commit_url: str
    unpushed: list[str]


@dataclass
class Report:
    name: str
    head: str
    made: str
    version: str
    # The days of the first and the last change; empty if there is none.
    span: list[str]
    timeline: Timeline
    files: list[HotFile]
    lessons: list[LessonEntry]
    # Lessons that no longer apply, in brief, so that a search for one can say what became of it.
    lapsed: list[LessonEntry]
    proposals: list[ProposalEntry]
    levels: list[str]
    rules: list[RuleEntry]
    links: Links
