"""The lesson from an error and the change that made its command pass."""

from gitevolve.core.text import one_line
from gitevolve.git.change import Change
from gitevolve.git.repo import Repo
from gitevolve.learn.distil import excerpts
from gitevolve.learn.distil.lesson import TITLE_WIDTH, unworded_lesson
from gitevolve.memory.events.legacy import lesson_event
from gitevolve.memory.events.legacy_evidence import latest, next_revision
from gitevolve.memory.lessons import revisions_of
from gitevolve.memory.redact import redact
from gitevolve.memory.store import open_memory
from gitevolve.watch.signature import storable

COMMAND_WIDTH = 80
EARLIER_CURES = 5


def record_cure(repo: Repo, lesson_id: str, command: str, error: str, change: Change) -> None:
    """An error has one lesson: its newest cure, with the earlier ones beside it."""
    edits = excerpts.code_edits(change.files)
    secrets = excerpts.secrets_in(edits)
    shown, error = storable(excerpts.scrubbed(command, secrets), COMMAND_WIDTH), excerpts.scrubbed(error, secrets)
    words = unworded_lesson(error, change, repo.config)._asdict()
    quotable = excerpts.quotable(edits, error)
    remedy = excerpts.described(edits) if quotable == edits and len(change.files) == 1 else ""
    del words["title"]
    words |= {
        "symptom": f"`{shown}` failed" + (f" with: {error}" if error else " and printed nothing."),
        "remedy": remedy or redact(f"It passed after a change to {_named(change.paths)}."),
        "quote": words["quote"] or excerpts.quote(quotable, error),
    }
    with open_memory(repo) as memory, memory.writing():
        revisions = revisions_of(memory.index, lesson_id)
        earlier = [latest(revisions)["remedy"], *latest(revisions).get("earlier", [])] if revisions else []
        words |= {"earlier": [text for text in earlier if text != words["remedy"]][:EARLIER_CURES]}
        title = one_line(error or f"`{shown}` fails", TITLE_WIDTH)
        memory.record(lesson_event(lesson_id, "command", title, revision=next_revision(revisions), **words))


def _named(paths: list[str]) -> str:
    return ", ".join(paths[:3]) + (f" and {len(paths) - 3} more" if len(paths) > 3 else "")
