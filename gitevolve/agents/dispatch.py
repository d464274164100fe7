"""From a moment to the calls that answer it. Here the index is only read; all writing to memory goes to a child."""

import os
from contextlib import closing, nullcontext
from pathlib import Path
from typing import NamedTuple

from gitevolve.agents.moments import Edited, Moment, Prompt, Ran, Start
from gitevolve.context.coaching import advice as coaching
from gitevolve.context.coaching.conversation import Conversation
from gitevolve.core.errors import swallowing
from gitevolve.git.repo import Repo, open_repo
from gitevolve.memory.index.database import INDEX_FILE, Index, open_index


class Place(NamedTuple):
    folder: str
    session: str
    subagent: str


def respond(moment: Moment, place: Place, limit: int) -> str:
    """What to tell the agent. Raises outside a repository, where there is no log to write to."""
    folder = _folder(moment, place)
    repo = open_repo(folder)
    if repo.bare:
        return ""
    if not _is_started(repo):
        return coaching.joined([coaching.at_start(repo, None, None, limit)], limit) if isinstance(moment, Start) else ""
    with swallowing(repo.state_dir, "agent-hook"):
        index, talk = open_index(repo.state_dir), Conversation(repo.state_dir, place.session, place.subagent)
        with closing(index.database) if index else nullcontext():
            return coaching.joined(_advice(repo, index, talk, moment, place, limit), limit)
    return ""


def _advice(repo: Repo, index: Index | None, talk: Conversation, moment: Moment, place: Place, limit: int) -> list[str]:
    match moment:
        case Start(blank):
            if not index:
                _hand_over(repo, job="catch_up")
            return [coaching.at_start(repo, index, talk, limit)] if talk.begin(blank) else []
        case Prompt(text, feedback):
            recalled = coaching.on_prompt(repo, index, talk, text, bool(feedback)) if index and text else ""
            return [coaching.nudge(talk, feedback, text), recalled, coaching.new_rules(repo, index, talk, text)]
        case Edited(paths):
            return coaching.after_edit(repo, index, talk, _inside(repo, place.folder, paths))
        case Ran():
            return _after_command(repo, index, talk, moment, (_inside(repo, place.folder, [moment.folder]) or ["."])[0])
    _hand_over(repo, job="turn")
    return []


def _after_command(repo: Repo, index: Index | None, talk: Conversation, ran: Ran, folder: str) -> list[str]:
    # Output that looks like an error is enough for advice. A lesson needs a real exit code.
    in_trouble = coaching.looks_failed(ran.output) if ran.failed is None else ran.failed
    if not (result := talk.note_result(ran.call, f"{folder} {' '.join(ran.command.split())}", in_trouble)):
        return []
    if ran.failed or (ran.failed is False and result.failed_before):
        job = "failed" if ran.failed else "passed"
        _hand_over(repo, job=job, command=ran.command, output=ran.output, folder=folder, session=talk.session or "")
    if not (in_trouble and index):
        return []
    from gitevolve.watch.diagnosis import diagnose

    recalled = coaching.after_failure(repo, index, talk, *diagnose(index, ran.command, ran.output))
    return [coaching.STUCK if result.stuck else "", recalled]


def _folder(moment: Moment, place: Place) -> Path:
    """An edit belongs to the repository of its file, which may be a submodule or another worktree."""
    if isinstance(moment, Edited):
        return next(folder for folder in Path(place.folder, moment.paths[0]).parents if folder.is_dir())
    return Path(place.folder, moment.folder if isinstance(moment, Ran) else "")


def _inside(repo: Repo, folder: str, paths: list[str]) -> list[str]:
    """From the top of the work tree, without those that lie outside it."""
    real = (Path(os.path.realpath(Path(folder, path))) for path in paths)
    return [path.relative_to(repo.root).as_posix() for path in real if path.is_relative_to(repo.root)]


def _is_started(repo: Repo) -> bool:
    if (repo.state_dir / INDEX_FILE).exists():
        return True
    from gitevolve.learn.catch_up import is_started

    return is_started(repo)


def _hand_over(repo: Repo, **job: str) -> None:
    from gitevolve.agents.background import hand_over

    hand_over(repo, job)
