"""Importing what `gh pr list --state merged --json number,title,body,mergeCommit` prints."""

from collections.abc import Set

from gitevolve.core.errors import EvolveError
from gitevolve.core.text import counted
from gitevolve.exchange.importers.descriptions import find_own_words, read_template_lines
from gitevolve.exchange.importers.merged_commits import find_main_commit
from gitevolve.exchange.intake import PURGED, Intake, Skipped
from gitevolve.exchange.records import ForeignRecord, clean_lines
from gitevolve.git.commits import Commit, find_commits, read_commits
from gitevolve.learn.analysed import make_outcome_id
from gitevolve.memory.events.base import is_commit_id, next_revision, of_type
from gitevolve.memory.events.description_event import DescriptionEvent
from gitevolve.memory.events.fields import COUNT

FIELDS = ("number", "title", "body", "mergeCommit")
MAX_BODY_LENGTH = 4_000

NOT_MERGED = "not merged"
NO_WORDS = "with no description beyond a template, links or a bot's text"
NOT_HERE = "whose commits this clone lacks (fetch them, and import again)"


def is_pull_request(record: ForeignRecord) -> bool:
    return record.has("mergeCommit") or (record.has("number") and record.has("title"))


def take_pull_requests(intake: Intake, records: list[ForeignRecord]) -> None:
    """Keep each request's description with its main commit. Its lesson is reworded at the next catch-up."""
    repo = intake.memory.repo
    named = [sha for sha in map(_read_merge_commit, records) if is_commit_id(sha)]
    present = list(find_commits(repo, named))
    commits = dict(zip(present, read_commits(repo, present), strict=True))
    template_lines = read_template_lines(repo, present)

    described = set()
    for record in records:
        with intake.handling(record):
            description = _make_description(intake, record, commits, template_lines)
            _add_description(intake, description)
            described.add(description.commit)
    _add_notes(intake, described)


def _read_merge_commit(record: ForeignRecord) -> str:
    return record.plain("mergeCommit.oid", "mergeCommit").lower()


def _make_description(
    intake: Intake, record: ForeignRecord, commits: dict[str, Commit], template_lines: Set[str]
) -> DescriptionEvent:
    _check_fields(record)
    sha = _read_merge_commit(record)
    if not sha:
        raise Skipped(NOT_MERGED)
    if sha not in commits:
        raise Skipped(NOT_HERE)
    own_words = find_own_words(record.plain("body"), template_lines)
    body = clean_lines(own_words, MAX_BODY_LENGTH, intake.project.folders).strip()
    if not body:
        raise Skipped(NO_WORDS)

    title = record.text("title")
    commit = find_main_commit(intake.memory.repo, commits[sha], title, commits.keys())
    if commit is None:
        raise Skipped(NOT_HERE)
    return DescriptionEvent.for_request(commit.sha, commit.time, _read_number(record), title, body)


def _check_fields(record: ForeignRecord) -> None:
    for field in FIELDS:
        if not record.has(field):
            raise EvolveError(f'a pull request has no "{field}" (list them with --json {",".join(FIELDS)})')
    if record.get("mergeCommit") is not None and not is_commit_id(_read_merge_commit(record)):
        raise EvolveError(f'the "mergeCommit" of #{_read_number(record)} has no full commit id')


def _read_number(record: ForeignRecord) -> int:
    number = record.number("number")
    if number is None or not COUNT.fits(int(number)):
        raise EvolveError('the "number" of a pull request is not a number')
    return int(number)


def _add_description(intake: Intake, description: DescriptionEvent) -> None:
    memory = intake.memory
    if memory.is_purged(make_outcome_id(description.commit)):
        raise Skipped(PURGED)
    earlier = of_type(memory.index.about(description.commit), DescriptionEvent)
    description.revision = next_revision(earlier)
    intake.add_once(description)


def _add_notes(intake: Intake, described: set[str]) -> None:
    unlearned = [sha for sha in described if not intake.memory.index.knows(sha)]
    if unlearned:
        intake.notes.append(f"Waiting for `git evolve learn`: {counted(len(unlearned), 'description')}.")
    if intake.imported[DescriptionEvent.TYPE]:
        intake.notes.append("`git evolve sync` shares a description with any remote that has its commit.")
