"""From a moment to the calls that answer it. Here the index is only read; all writing to memory goes to a child."""

import os
from contextlib import closing, nullcontext
from pathlib import Path

from gitevolve.agents.background import Job, Task, hand_over
from gitevolve.agents.moments import Edited, Facing, Moment, Place, Prompt, Ran, Start, TurnEnd
from gitevolve.context.coaching.advice import Coach, advise_without_memory, join_advice
from gitevolve.context.coaching.conversation import Conversation
from gitevolve.context.coaching.file_parts import FilePart
from gitevolve.core.errors import log_error, swallowing
from gitevolve.git.repo import Repo, open_repo
from gitevolve.memory.index.database import INDEX_FILE, open_index


def respond(moment: Moment, place: Place, limit: int) -> str:
    """Return what to tell the agent. Raises outside a repository, where there is no log to write to."""
    repo = open_repo(_find_folder(moment, place))
    if repo.bare:
        return ""
    parts = []
    if _is_started(repo):
        with swallowing(repo.state_dir, "agent-hook"):
            parts = _advise(repo, moment, place, limit)
    elif isinstance(moment, Start):
        parts = [advise_without_memory(repo, limit)]
    return join_advice(parts, limit)


def _advise(repo: Repo, moment: Moment, place: Place, limit: int) -> list[str]:
    conversation = Conversation(repo.state_dir, place.session, place.subagent)
    try:
        index = open_index(repo.state_dir, for_advice=True)
        with closing(index) if index else nullcontext():
            return _dispatch(Coach(repo, index, conversation), moment, place, limit)
    except Exception as error:
        if not isinstance(moment, Edited):
            raise
        # After an edit, silence would read as "no warnings".
        log_error(repo.state_dir, "agent-hook", error)
        return [Coach(repo, None, conversation).admit_failure(error)]


def _dispatch(coach: Coach, moment: Moment, place: Place, limit: int) -> list[str]:
    match moment:
        case Start(blank):
            if not coach.index:
                hand_over(coach.repo, Job(Task.CATCH_UP))
            return coach.advise_on_start(blank, limit)
        case Prompt(text, feedback):
            return coach.advise_on_prompt(text, feedback)
        case Facing(parts, will_edit):
            return coach.advise_on_parts(_resolve_parts(coach.repo, place, parts), will_edit)
        case Edited(paths):
            return coach.advise_on_edit(_resolve_paths(coach.repo, place, paths))
        case Ran():
            return _dispatch_command(coach, moment, place) + _dispatch_printing(coach, moment, place)
        case TurnEnd():
            hand_over(coach.repo, Job(Task.RECORD_TURN))
            return []


def _dispatch_command(coach: Coach, ran: Ran, place: Place) -> list[str]:
    folders = _resolve_paths(coach.repo, place, [ran.folder])
    folder = folders[0] if folders else "."
    verdict = coach.judge_command(ran.call, ran.command, folder, ran.failed, ran.output)
    if verdict.worth_recording:
        session = coach.conversation.session or ""
        hand_over(coach.repo, Job(Task.RECORD_COMMAND, ran.command, bool(ran.failed), ran.output, folder, session))
    if not verdict.needs_advice or not coach.index:
        return []
    from gitevolve.watch.diagnosis import diagnose

    diagnosis = diagnose(coach.index, ran.command, ran.output)
    return coach.advise_on_failure(diagnosis.error, diagnosis.cure, verdict.stuck)


def _dispatch_printing(coach: Coach, ran: Ran, place: Place) -> list[str]:
    """Take a command such as `cat app.py` for a reading of the file."""
    if ran.failed:
        return []
    from gitevolve.agents.shell_reads import find_printed_parts

    parts = find_printed_parts(ran.command, ran.folder)
    return coach.advise_on_parts(_resolve_parts(coach.repo, place, parts), will_edit=False)


def _find_folder(moment: Moment, place: Place) -> Path:
    """Return a folder in the repository that a moment is about."""
    if isinstance(moment, Ran):
        return Path(place.folder, moment.folder)
    if isinstance(moment, Edited):
        return _find_folder_of_file(place, moment.paths[0])
    if isinstance(moment, Facing):
        return _find_folder_of_file(place, moment.parts[0].path)
    return Path(place.folder)


def _find_folder_of_file(place: Place, path: str) -> Path:
    """Return the nearest folder above a file, whose repository may be a submodule or another worktree."""
    for folder in Path(place.folder, path).parents:
        if folder.is_dir():
            return folder
    return Path(place.folder)


def _resolve_parts(repo: Repo, place: Place, parts: list[FilePart]) -> list[FilePart]:
    resolved = []
    for part in parts:
        resolved += [part._replace(path=path) for path in _resolve_paths(repo, place, [part.path])]
    return resolved


def _resolve_paths(repo: Repo, place: Place, paths: list[str]) -> list[str]:
    """Return the paths from the top of the work tree, without those that lie outside it."""
    inside = []
    for path in paths:
        real_path = Path(os.path.realpath(Path(place.folder, path)))
        if real_path.is_relative_to(repo.root):
            inside.append(real_path.relative_to(repo.root).as_posix())
    return inside


def _is_started(repo: Repo) -> bool:
    # The usual case needs no import.
    if (repo.state_dir / INDEX_FILE).exists():
        return True
    from gitevolve.learn.catch_up import is_started

    return is_started(repo)
