"""A linear model of kinds. scripts/train_kinds.py writes its weights."""

import os
from collections.abc import Iterable
from functools import cache

MODEL_KINDS = ("fix", "feat", "perf", "refactor", "test", "docs", "build")
# A line for each feature: its name, a tab, and a weight in hundredths for each of MODEL_KINDS.
WEIGHTS_FILE = os.path.join(os.path.dirname(__file__), "kinds.tsv")
BIAS = "bias"


def score_kinds(features: Iterable[str]) -> dict[str, int]:
    """Return a score for each kind. The highest is the likeliest."""
    known = _read_rows().keys() & {BIAS, *features}
    rows = map(_parse_weights, known)
    totals = map(sum, zip(*rows, strict=True))
    return dict(zip(MODEL_KINDS, totals, strict=True))


@cache
def _read_rows() -> dict[str, str]:
    """Return each feature's weights, as text."""
    with open(WEIGHTS_FILE, encoding="utf-8") as file:
        fields = file.read().replace("\n", "\t").split("\t")
    names = fields[::2]
    weights = fields[1::2]
    return dict(zip(names, weights, strict=False))


@cache
def _parse_weights(feature: str) -> tuple[int, ...]:
    # Parsed on demand: a hook needs a few dozen of the thousands of rows.
    weights = _read_rows()[feature].split()
    return tuple(map(int, weights))
