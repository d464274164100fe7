"""Which commit brought the fault that a fix repairs, and whether the same place was fixed before."""

from collections import Counter, defaultdict
from typing import NamedTuple

from gitevolve.classify.fingerprints import is_distinctive
from gitevolve.git.ancestry import Ancestry
from gitevolve.learn.study import Study
from gitevolve.memory.index import Index
from gitevolve.memory.lines import Sighting, names_of, sightings

RECURRENCE_SECONDS = 180 * 86400


class Suspects(NamedTuple):
    # Likeliest first.
    causes: list[str]
    # An earlier fix of the same lines.
    fixed_before: str | None


def suspects(index: Index, ancestry: Ancestry, fix: Study) -> Suspects:
    votes: Counter[str] = Counter()
    seen: dict[str, Sighting] = {}
    weights: dict[str, dict[int, float]] = defaultdict(dict)
    for spot in fix.trace.main[:40]:
        weights[spot.path] |= dict.fromkeys(spot.before + spot.after, 0.3) | dict.fromkeys(spot.removed, 1.0)
    for path, lines in weights.items():
        newest: dict[int, Sighting] = {}
        for one in sightings(index, names_of(index, path), lines):
            if one.added and one.time <= fix.commit.time and one.key != fix.commit.sha:
                newest[one.fingerprint] = max(one, newest.get(one.fingerprint, one), key=lambda s: (s.time, s.n))
        for line, one in newest.items():
            votes[one.key] += lines[line] * (1 if is_distinctive(line) else 0.2)  # type: ignore[assignment]
            seen[one.key] = one
    parent = fix.commit.parents[0] if fix.commit.parents else ""
    causes = [key for key, _ in votes.most_common(3) if ancestry.precedes(key, parent)]
    again = (k for k in causes if seen[k].kind == "fix" and fix.commit.time - seen[k].time < RECURRENCE_SECONDS)
    return Suspects(causes, next(again, None))
