"""A linear model of kinds. scripts/train_kinds.py writes its weights."""

import os
from collections.abc import Iterable
from functools import cache

MODEL_KINDS = ("fix", "feat", "perf", "refactor", "test", "docs", "build")
# A line for each feature: its name, a tab, and a weight in hundredths for each of MODEL_KINDS.
WEIGHTS_FILE = os.path.join(os.path.dirname(__file__), "kinds.tsv")
BIAS = "bias"


def scores(features: Iterable[str]) -> dict[str, int]:
    """The highest is the likeliest kind."""
    rows = map(_weights, _rows().keys() & {BIAS, *features})
    return dict(zip(MODEL_KINDS, map(sum, zip(*rows, strict=True)), strict=True))


@cache
def _rows() -> dict[str, str]:
    with open(WEIGHTS_FILE, encoding="utf-8") as file:
        fields = file.read().replace("\n", "\t").split("\t")
    return dict(zip(fields[::2], fields[1::2], strict=False))


@cache
def _weights(feature: str) -> tuple[int, ...]:
    # Parsed on demand: a hook needs a few dozen of the thousands of rows.
    return tuple(map(int, _rows()[feature].split()))
