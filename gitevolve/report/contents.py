"""Gathering what the page shows. It holds no absolute path and no query, so that it can be passed on."""

from collections import defaultdict

from gitevolve import __version__
from gitevolve.core.code_spans import Span
from gitevolve.core.plain_words import COMMIT_DIGITS, short_id
from gitevolve.core.text import one_line, printable
from gitevolve.git.commits import head_commit
from gitevolve.git.hosts import find_host, find_unpushed
from gitevolve.git.repo import Repo
from gitevolve.library.loading import read_library
from gitevolve.library.rules import LEVELS, Rule, keys, with_status
from gitevolve.memory.events.base import format_time
from gitevolve.memory.index.database import Index
from gitevolve.memory.index.lines import names_of
from gitevolve.memory.outcomes import Outcome
from gitevolve.memory.selection import Selection, selected
from gitevolve.proposals.decisions import GUARD, PENDING, ROUTING, Proposal, proposals
from gitevolve.proposals.reasons import evidence_fields
from gitevolve.proposals.rebuilding import word_accept_command
from gitevolve.report.lesson_entries import PATH_WIDTH, describe_outcome, gather_lessons, split_prose
from gitevolve.report.records import Field, HotFile, Links, ProposalEntry, Report, RuleEntry, Style
from gitevolve.report.timeline import build_timeline, tally_outcome
from gitevolve.syntax.paths import path_class

HOT_FILES = 12
LATEST_FIXES = 5
FIELD_WIDTH = 1000


def gather_report(repo: Repo, index: Index) -> Report:
    head = head_commit(repo)
    present = _list_paths(repo, head) if head else set()
    tallies = []
    fixes = []
    for outcome in selected(index, Selection()):
        tallies.append(tally_outcome(outcome))
        if tallies[-1].kind == "fix" and not outcome.failed:
            fixes.append(outcome)
    days = sorted(tally.day.isoformat() for tally in tallies)
    lessons, lapsed = gather_lessons(repo, index, present)
    report = Report(
        name=one_line(repo.root.name),
        head=head or "",
        made=format_time()[:10],
        version=__version__,
        span=days[:1] + days[-1:],
        timeline=build_timeline(tallies),
        files=_find_hot_files(repo, index, fixes, present),
        lessons=lessons,
        lapsed=lapsed,
        proposals=[_describe_proposal(proposal) for proposal in proposals(index) if proposal.status == PENDING],
        levels=list(LEVELS.values()),
        rules=[_describe_rule(rule) for rule in with_status(read_library().rules)],
        links=Links("", []),
    )
    host = find_host(repo)
    if host:
        unpushed = find_unpushed(repo, host, _list_commits(report))
        report.links = Links(host.commit_url, sorted(unpushed))
    return report


def _list_paths(repo: Repo, commit: str) -> set[str]:
    listed = repo.run("ls-tree", "-r", "-z", "--name-only", commit).stdout
    return set(listed.decode(errors="backslashreplace").split("\0"))


def _list_commits(report: Report) -> set[str]:
    """Return every commit that the page names."""
    commits = {report.head}
    for lesson in report.lessons + report.lapsed:
        commits.add(lesson.commit)
        commits.update(related.commit for related in lesson.chain + lesson.earlier)
    for file in report.files:
        commits.update(fix.commit for fix in file.latest)
    for proposal in report.proposals:
        commits.update(field.commit for field in proposal.fields)
    return commits - {""}


def _find_hot_files(repo: Repo, index: Index, fixes: list[Outcome], present: set[str]) -> list[HotFile]:
    """Return the code files with the most fixes, under today's names. One fix does not make a file hot."""
    paths = {path for fix in fixes for path in fix.line.paths}
    names_today = {path: _find_name_today(index, path, present) for path in paths}
    fixes_by_file = defaultdict(list)
    for fix in fixes:
        for name in {names_today[path] for path in fix.line.paths}:
            if name:
                fixes_by_file[name].append(fix)

    files = []
    for name, own_fixes in fixes_by_file.items():
        if len(own_fixes) > 1 and path_class(name, repo.config) == "code":
            again = sum("recurring_error" in fix.line.signals for fix in own_fixes)
            latest = [describe_outcome(fix) for fix in own_fixes[:LATEST_FIXES]]
            files.append(HotFile(one_line(name, PATH_WIDTH), len(own_fixes), again, latest))
    files.sort(key=lambda file: (-file.fixes, file.path))
    return files[:HOT_FILES]


def _find_name_today(index: Index, path: str, present: set[str]) -> str | None:
    if path in present:
        return path
    return min(present.intersection(names_of(index, path).values()), default=None)


def _describe_proposal(proposal: Proposal) -> ProposalEntry:
    shown_id = short_id(proposal.id)
    command = word_accept_command(proposal)
    target = Field("Target", [Span(one_line(proposal.target, FIELD_WIDTH))], Style.PATHS)
    return ProposalEntry(
        id=shown_id,
        type=one_line(proposal.type, 20),
        title=split_prose(proposal.title),
        fields=[target, *_describe_evidence(proposal)],
        draft=printable(proposal.draft),
        command=command or f"git evolve accept {shown_id}",
        is_local=command is None,
    )


def _describe_evidence(proposal: Proposal) -> list[Field]:
    if proposal.type == ROUTING:
        # Only the counts: the queries are the user's own.
        without_queries = proposal._replace(evidence=proposal.evidence | {"samples": []})
        lines = evidence_fields(without_queries)[:1]
    else:
        lines = evidence_fields(proposal)
    commits = {}
    if proposal.type == GUARD:
        commits = {fix["commit"][:COMMIT_DIGITS]: fix["commit"] for fix in proposal.evidence.get("commits", [])}

    fields = []
    for label, line in lines:
        first_word, _, rest = line.partition(" ")
        if first_word in commits:
            fields.append(Field(label, split_prose(rest, FIELD_WIDTH), commit=commits[first_word]))
        else:
            fields.append(Field(label, [Span(one_line(line, FIELD_WIDTH))], Style.PATHS))
    return fields


def _describe_rule(rule: Rule) -> RuleEntry:
    texts = {
        "Id": f"`{rule.id}` ({LEVELS[rule.level].lower()}, {rule.status})",
        "Why": rule.rationale,
        "Triggers": ", ".join(rule.triggers),
        "Needs": ", ".join(rule.depends_on),
        "Replaces": ", ".join(rule.supersedes),
    }
    return RuleEntry(
        key=rule.key,
        id=one_line(rule.id),
        level=list(LEVELS).index(rule.level),
        title=split_prose(rule.title),
        status=rule.status,
        fields=[Field(label, split_prose(text, FIELD_WIDTH)) for label, text in texts.items() if text],
        depends_on=keys(rule.depends_on),
        supersedes=keys(rule.supersedes),
    )
