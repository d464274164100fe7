"""From matching lines to a warning: does the earlier fix or failure still stand, and what is there to say of it?"""

from gitevolve.advise.guard.repeats import Repeat
from gitevolve.advise.guard.warnings import GuardWarning
from gitevolve.core.text import one_line
from gitevolve.git.commits import Commit, find_commits, is_ancestor
from gitevolve.git.repo import Repo
from gitevolve.memory.evidence import Event, latest
from gitevolve.memory.index import Index
from gitevolve.memory.lessons import FORGOTTEN, Lesson, lessons_from
from gitevolve.memory.lines import REPEATS_FAILURE, UNDOES_FIX
from gitevolve.memory.outcomes import Outcome, outcome_of, reverts_in_force, standing

MAX_WARNINGS = 5
FAILED_AS = {"rolled_back": "was rolled back", "validation_failed": "failed validation"}


def warnings_for(repo: Repo, index: Index, repeats: list[Repeat], commit: Commit | None) -> list[GuardWarning]:
    warnings: dict[str, GuardWarning] = {}
    for repeat in repeats:
        judge = _undone_fix if repeat.mistake.type == UNDOES_FIX else _repeated_failure
        if len(warnings) < MAX_WARNINGS and (warning := judge(repo, index, repeat, commit)):
            warnings.setdefault(warning.id, warning)
    return list(warnings.values())


def _undone_fix(repo: Repo, index: Index, repeat: Repeat, commit: Commit | None) -> GuardWarning | None:
    fix = outcome_of(index, repeat.mistake.key)
    if not fix or fix.rewound or (commit and commit.sha in fix.events):
        return None
    lessons = lessons_from(index, fix)
    # A fixup that was squashed into its feature is no longer a fix of anything.
    is_still_a_fix = fix.key == repeat.mistake.key or fix.line["kind"] == "fix" or lessons
    if not is_still_a_fix or reverts_in_force(index, fix) or fix.line["evidence"] == "rolled_back":
        return None
    sha = _in_history(repo, fix, commit)
    if not sha or _dismissed(index, [event for about in fix.events.values() for event in about], lessons):
        return None
    what = f"this undoes the fix {sha[:10]} of {fix.line['timestamp'][:10]}"
    return _warning(UNDOES_FIX, sha, repeat, what, [fix.note], lessons)


def _repeated_failure(repo: Repo, index: Index, repeat: Repeat, commit: Commit | None) -> GuardWarning | None:
    key = repeat.mistake.key
    failure = outcome_of(index, key)
    about = [event for events in failure.events.values() for event in events] if failure else index.about(key)
    if commit and failure and commit.sha in failure.events:
        return None
    # A reverted merge, or a commit older than what was learned, has no outcome: only the link names it.
    links = [e for e in about if e["type"] == "link" and e["rel"] == "reverts" and e["target"] == key]
    reverts = (outcome_of(index, link["commit"]) for link in standing(index, links))
    revert = next((found for found in reverts if found and not reverts_in_force(index, found)), None)
    if revert and (not commit or commit.sha not in revert.events) and (sha := _in_history(repo, revert, commit)):
        lessons = lessons_from(index, revert)
        what = f"this repeats {key[:10]}, which {sha[:10]} reverted on {revert.line['timestamp'][:10]}"
        said = [failure.note if failure else revert.note]
    elif failure and (how := FAILED_AS.get(failure.line["evidence"])) and _is_same_attempt(repeat, failure):
        lessons = lessons_from(index, failure)
        when = latest(failure.of_type("verdict") or [failure.line])["timestamp"][:10]
        what = f"this repeats {key[:10] if failure.commit else 'an attempt'}, which {how} on {when}"
        said = [failure.note, failure.line.get("verdict_reason", "")]
    else:
        return None
    if _dismissed(index, about, lessons):
        return None
    warning = _warning(REPEATS_FAILURE, key, repeat, what, said, lessons)
    return warning if len(key) >= 40 else warning._replace(commit=None)


def _is_same_attempt(repeat: Repeat, failure: Outcome) -> bool:
    """After a failed validation, the natural next step is the same work with a correction."""
    return repeat.exact or failure.line["evidence"] != "validation_failed"


def _in_history(repo: Repo, outcome: Outcome, commit: Commit | None) -> str | None:
    """The commit that carries `outcome` below the change. One that this clone lacks is taken on its lines alone."""
    base = (commit.parents[0] if commit.parents else None) if commit else "HEAD"
    carriers = [key for key in dict.fromkeys([outcome.key, *outcome.events]) if len(key) >= 40]
    found = next((sha for sha in carriers if base and is_ancestor(repo, sha, base)), None)
    return found or (None if find_commits(repo, carriers) else outcome.commit)


def _dismissed(index: Index, about: list[Event], lessons: list[Lesson]) -> bool:
    acks = [e for e in about if e["type"] == "link" and e["rel"] == "acknowledges" and e.get("how") == "retire"]
    own = {event.get("commit") for event in about if event["type"] == "outcome"}
    return bool(standing(index, [ack for ack in acks if ack["commit"] not in own])) or (
        bool(lessons) and all(lesson.state == FORGOTTEN for lesson in lessons)
    )


def _warning(kind: str, key: str, repeat: Repeat, what: str, said: list[str], lessons: list[Lesson]) -> GuardWarning:
    lesson = next((lesson for lesson in lessons if lesson.state != FORGOTTEN), None)
    if lesson:
        texts = {name: lesson.event[name] for name in ("symptom", "cause", "remedy")}
        # A terse message gives fields that only repeat its subject.
        news = [name for name, text in texts.items() if text.rstrip(".").lower() not in said[0].lower()]
        told = [f"{name.title()}: {texts[name]}" for name in news if name != "remedy" or len(news) == 1]
        said = [said[0], *(told or said[1:])]
        said += [f"Covered by {lesson.event['tests'][0]}"] if lesson.event["tests"] else []
    why = [one_line(line, 300) for line in said if line]
    return GuardWarning(kind, key, key[:10], repeat.path, repeat.line, what, why, lesson.id if lesson else None)
