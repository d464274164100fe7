"""Recall for paths that may name lines, as in `app.py:10`. For those it gives what `why` does."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from gitevolve.git.listing import printable_path
from gitevolve.git.repo import Repo
from gitevolve.memory.index.database import Index
from gitevolve.recall.hits import Hit, recall
from gitevolve.recall.why.targets import PathResolver, find_target, names_lines

if TYPE_CHECKING:
    from gitevolve.recall.why.answers import Reason

# That a fix wrote the very lines is better evidence than any likeness of words.
LINE_SCORE = 100.0


def recall_typed_paths(
    repo: Repo, index: Index, query: str, typed_paths: Sequence[str], resolve: PathResolver, limit: int
) -> list[Hit]:
    """Return the fixes and reverts that shaped any named lines, and then the hits for the query and the other paths."""
    hits: list[Hit] = []
    paths = []
    for typed in typed_paths:
        if not names_lines(repo, typed, resolve):
            paths.append(printable_path(resolve(typed)))
            continue
        from gitevolve.recall.why.answers import explain_lines

        answer = explain_lines(repo, index, find_target(repo, typed, resolve))
        hits += map(_make_hit, answer.reasons)
    hits.sort(key=lambda hit: -hit.time)
    if query.strip() or paths:
        hits += recall(repo, index, query, paths, limit)

    distinct: dict[str, Hit] = {}
    for hit in hits:
        distinct.setdefault(hit.id, hit)
    return list(distinct.values())[:limit]


def _make_hit(reason: "Reason") -> Hit:
    shaper = reason.shaper
    hit_id = reason.commit
    title = shaper.title
    if shaper.lesson:
        hit_id = shaper.lesson.id
        title = shaper.lesson.title
    elif shaper.outcome:
        hit_id = shaper.outcome.line.id
    return Hit(
        id=hit_id,
        title=title,
        commit=reason.commit,
        score=LINE_SCORE,
        why=f"in {reason.path} it {reason.describe_lines()}",
        time=shaper.commit.time,
        lesson=shaper.lesson,
        outcome=shaper.outcome,
    )
