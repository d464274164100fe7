"""Lessons as the page shows them, each with its chain and the earlier fixes that it replaces."""

from collections import Counter

from gitevolve.core.code_spans import Span, split_code_spans
from gitevolve.core.plain_words import name_origin, short_id
from gitevolve.core.text import one_line
from gitevolve.git.repo import Repo
from gitevolve.memory.branch import BranchHistory
from gitevolve.memory.events.change_events import Relation
from gitevolve.memory.events.lesson_events import Origin
from gitevolve.memory.index.database import Index
from gitevolve.memory.lessons import ACTIVE, FORGOTTEN, SUPERSEDED, Lesson, lessons
from gitevolve.memory.outcomes import Outcome, describe_verdict
from gitevolve.recall.chain import Step, build_chain
from gitevolve.recall.lesson_text import list_lesson_fields, list_quote_lines
from gitevolve.recall.relevance import retire_outdated
from gitevolve.recall.renamed_files import find_file_names
from gitevolve.report.page_data import Field, LessonEntry, Related, Style
from gitevolve.report.timeline import find_day

MAX_STEPS = 12
PATH_WIDTH = 500
FIELD_STYLES = {"Avoid": Style.LITERAL, "Signals": Style.LITERAL, "Where": Style.PATHS, "Test": Style.PATHS}
SEQUELS = {
    "fixes": "fixed by",
    "probably fixes": "probably fixed by",
    "reverts": "reverted by",
    "relands": "landed again in",
    "mentions": "mentioned by",
    # Of a change's further causes, which are listed after it.
    "fixed by": "also fixes",
    "probably fixed by": "probably also fixes",
    "reverted by": "also reverts",
    "relanded by": "lands again",
    "mentioned by": "mentions",
}


def gather_lessons(repo: Repo, index: Index, present: set[str]) -> tuple[list[LessonEntry], list[LessonEntry]]:
    """Return the lessons that apply and, in brief, those that no longer do. `present` is the paths at HEAD."""
    every_lesson = retire_outdated(repo, index, lessons(index, BranchHistory(repo, index)))
    active = [lesson for lesson in every_lesson if lesson.state == ACTIVE]
    lapsed = {lesson.id: lesson for lesson in every_lesson if _may_show_as_lapsed(lesson)}
    file_names = find_file_names(index, active)
    lessons_by_commit = Counter(lesson.commit for lesson in active)

    entries = []
    replaced_ids: set[str] = set()
    for lesson in active:
        entry = _describe_briefly(lesson)
        if lessons_by_commit[lesson.commit] > 1:
            entry.address = short_id(lesson.id)
        replaced = _find_replaced(lesson, lapsed)
        replaced_ids.update(old.id for old in replaced)
        entry.earlier = [_describe_replaced(old) for old in replaced]
        _add_details(entry, index, lesson)
        _add_files(entry, lesson, file_names, present)
        entries.append(entry)
    return entries, [_describe_briefly(old) for old in lapsed.values() if old.id not in replaced_ids]


def describe_outcome(outcome: Outcome) -> Related:
    related = Related(one_line(outcome.commit or ""), find_day(outcome).isoformat(), split_prose(outcome.note))
    if outcome.failed:
        related.failure = describe_verdict(outcome)
    return related


def split_prose(text: str, width: int = 200) -> list[Span]:
    """Return anyone's text as one safe line of words and code."""
    return split_code_spans(one_line(text, width))


def _may_show_as_lapsed(lesson: Lesson) -> bool:
    """Return False for an active lesson, and for words that their author took back by forgetting or amending them."""
    if lesson.state in (ACTIVE, FORGOTTEN) or not lesson.source or lesson.source.rewound:
        return False
    was_amended = lesson.state == SUPERSEDED and lesson.event.commit != lesson.commit
    return not was_amended


def _find_replaced(lesson: Lesson, lapsed: dict[str, Lesson]) -> list[Lesson]:
    """Return the lessons that this one supersedes, and those that they did, newest first."""
    replaced: dict[str, Lesson] = {}
    heirs = [lesson]
    while heirs:
        source = heirs.pop(0).source
        if not source:
            continue
        for link in source.links_out(Relation.SUPERSEDES):
            old = lapsed.get(link.target)
            if old and old.id not in replaced:
                replaced[old.id] = old
                heirs.append(old)
    return list(replaced.values())


def _describe_briefly(lesson: Lesson) -> LessonEntry:
    event = lesson.event
    shown_id = one_line(short_id(lesson.id, lesson.commit))
    return LessonEntry(
        id=shown_id,
        address=shown_id,
        aliases=_list_aliases(lesson),
        commit=one_line(lesson.commit or ""),
        subject=split_prose(lesson.source.note) if lesson.source else [],
        title=split_prose(lesson.title),
        date=event.date,
        origin=one_line(name_origin(event.origin), 20),
        is_failure=event.origin in (Origin.REVERT, Origin.ROLLBACK),
        lapse=one_line(lesson.why),
    )


def _describe_replaced(lesson: Lesson) -> Related:
    brief = _describe_briefly(lesson)
    return Related(brief.commit, brief.date, brief.subject, aliases=brief.aliases)


def _list_aliases(lesson: Lesson) -> list[str]:
    aliases = {lesson.id}
    if lesson.commit:
        aliases.add(lesson.commit)
    if lesson.source:
        aliases.update(lesson.source.events)
    return sorted(aliases)


def _add_details(entry: LessonEntry, index: Index, lesson: Lesson) -> None:
    entry.quote = list_quote_lines(lesson.event)
    for label, text in list_lesson_fields(lesson, beside_quote=True):
        if label == "Before" and entry.earlier:
            continue
        if label in FIELD_STYLES:
            entry.fields.append(Field(label, [Span(text)], FIELD_STYLES[label]))
        else:
            entry.fields.append(Field(label, split_code_spans(text)))
    steps = build_chain(index, lesson.source) if lesson.source else []
    if len(steps) > 1:
        entry.chain = [_describe_step(step) for step in steps[:MAX_STEPS]]


def _add_files(entry: LessonEntry, lesson: Lesson, file_names: dict[str, set[str]], present: set[str]) -> None:
    """Give an entry its files, with today's names for those that were renamed."""
    paths = lesson.event.paths
    files = set(paths)
    new_names = set()
    for path in paths:
        names_today = file_names[path] & present
        files.update(names_today)
        if path not in present:
            new_names.update(names_today)
    entry.files = [one_line(path, PATH_WIDTH) for path in sorted(files)]
    if new_names:
        listed = one_line(", ".join(sorted(new_names)), 4000)
        entry.fields.append(Field("Now in", [Span(listed)], Style.PATHS))


def _describe_step(step: Step) -> Related:
    if step.outcome:
        related = describe_outcome(step.outcome)
    else:
        related = Related(one_line(step.commit or ""), "", [Span("a commit that was not learned")])
    related.relation = SEQUELS.get(step.relation, step.relation)
    related.depth = step.depth
    return related
