"""Gathering what the page shows. It holds no absolute path and no query, so that it can be passed on."""

from gitevolve import __version__
from gitevolve.core.text import one_line
from gitevolve.git.commits import head_commit
from gitevolve.git.hosts import find_host, find_unpushed
from gitevolve.git.repo import Repo
from gitevolve.library.loading import read_library
from gitevolve.library.rules import LEVELS, Rule, keys, mark_superseded
from gitevolve.memory.events.base import format_time
from gitevolve.memory.index.database import Index
from gitevolve.memory.selection import Selection, select_outcomes
from gitevolve.report.hot_files import find_hot_files
from gitevolve.report.lesson_entries import gather_lessons, split_prose
from gitevolve.report.page_data import Field, Links, Report, RuleEntry
from gitevolve.report.proposal_entries import FIELD_WIDTH, gather_proposals
from gitevolve.report.timeline import build_timeline, tally_outcome


def gather_report(repo: Repo, index: Index) -> Report:
    head = head_commit(repo)
    present = _list_paths(repo, head) if head else set()
    tallies = []
    fixes = []
    for outcome in select_outcomes(index, Selection()):
        tally = tally_outcome(outcome)
        tallies.append(tally)
        if tally.kind == "fix" and not outcome.failed:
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
        files=find_hot_files(repo, index, fixes, present),
        lessons=lessons,
        lapsed=lapsed,
        proposals=gather_proposals(index),
        levels=list(LEVELS.values()),
        rules=[_describe_rule(rule) for rule in mark_superseded(read_library().rules)],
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


def _describe_rule(rule: Rule) -> RuleEntry:
    texts = {
        "Id": f"`{rule.id}` ({LEVELS[rule.level].lower()}, {rule.status})",
        "Why": rule.rationale,
        "Triggers": ", ".join(rule.triggers),
        "Needs": ", ".join(rule.depends_on),
        "Replaces": ", ".join(rule.supersedes),
    }
    fields = []
    for label, text in texts.items():
        if text:
            fields.append(Field(label, split_prose(text, FIELD_WIDTH)))
    return RuleEntry(
        key=rule.key,
        id=one_line(rule.id),
        level=list(LEVELS).index(rule.level),
        title=split_prose(rule.title),
        status=rule.status,
        fields=fields,
        depends_on=keys(rule.depends_on),
        supersedes=keys(rule.supersedes),
    )
