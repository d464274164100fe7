#!/usr/bin/env python3
"""Train the model that guesses a commit's kind, from clones whose authors write Conventional Commit prefixes.

Needs gitevolve and scikit-learn. See docs/classification.md.
"""

import argparse
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

from gitevolve.classify.features import find_change_features, find_message_features
from gitevolve.classify.model import BIAS, MODEL_KINDS, WEIGHTS_FILE
from gitevolve.classify.significance import group_by_class, judge_significance
from gitevolve.classify.words import MessageWords
from gitevolve.core.config import Config
from gitevolve.git.commits import read_commits
from gitevolve.git.diffs import commit_changes
from gitevolve.git.repo import open_repo

# A squashed commit repeats its prefixes in the body, where they would give the answer away.
PREFIX = re.compile(
    r"^([\s*-]*)(fix|feat|perf|refactor|tests?|docs?|ci|build|chore|style)(?:\([^)\n]*\))?!?:\s*", re.I | re.M
)
LABELS = {"tests": "test", "doc": "docs", "ci": "build"}
PER_KIND = 600
# A feature of fewer projects than this is somebody's jargon.
MIN_PROJECTS = 5
KEPT_FEATURES = 4000
REGULARISATION = 0.05
# A smaller scale holds a family's weights closer to zero.
SCALES = {"subject": 1.3, "pair": 1.1, "body": 0.5, "shape": 0.5, "suffix": 0.5, "path": 0.4}
# Kinds count equally, except that real histories hold few perf commits.
KIND_SHARES = {"perf": 0.6}
# Each commit is also shown without its message, as a staged change is.
SILENT_WEIGHT = 0.15


class Example(NamedTuple):
    project: int
    kind: str
    said: set[str]
    done: set[str]


def labelled_commits(repo, excluded):
    """Up to PER_KIND commits of each kind. Taking them in order of id is a fair draw, and the same every time."""
    taken, labels = Counter(), {}
    for line in sorted(repo.text("log", "--min-parents=1", "--no-merges", "--format=%H %s").split("\n")):
        sha, _, subject = line.partition(" ")
        if (prefix := PREFIX.match(subject)) and sha not in excluded:
            kind = LABELS.get(prefix[2].lower(), prefix[2].lower())
            taken[kind] += 1
            if kind in MODEL_KINDS and taken[kind] <= PER_KIND:
                labels[sha] = kind
    return labels


def examples_of(project, clone, excluded):
    repo = open_repo(clone)
    labels = labelled_commits(repo, excluded)
    for commit, change in zip(read_commits(repo, list(labels)), commit_changes(repo, list(labels)), strict=True):
        if change:
            yield example(project, labels[commit.sha], PREFIX.sub(r"\1", commit.message), change)


def example(project, kind, message, change):
    by_class = group_by_class(change, Config())
    significance = judge_significance(by_class)
    return Example(
        project,
        kind,
        find_message_features(MessageWords(message), significance.live),
        find_change_features(by_class, significance),
    )


def scale(feature):
    return SCALES.get(feature.partition(":")[0], 1.0)


def kind_weights(examples):
    counts = Counter(case.kind for case in examples)
    weights = np.array([KIND_SHARES.get(case.kind, 1) / counts[case.kind] for case in examples])
    return weights / weights.mean()


def train(examples):
    """Each kept feature with its weights, in hundredths and in the order of MODEL_KINDS."""
    spread = Counter(name for name, _ in {(name, case.project) for case in examples for name in case.said | case.done})
    enough = min(MIN_PROJECTS, len({case.project for case in examples}))
    rows = [case.said | case.done for case in examples] + [case.done | {"no-message"} for case in examples]
    vectorizer = DictVectorizer(dtype=np.float32)
    matrix = vectorizer.fit_transform(
        {name: scale(name) for name in row if spread[name] >= enough or name == "no-message"} for row in rows
    )
    names = np.array(vectorizer.feature_names_)
    kinds = [MODEL_KINDS.index(case.kind) for case in examples] * 2
    weights = np.concatenate([kind_weights(examples), kind_weights(examples) * SILENT_WEIGHT])
    model = LogisticRegression(C=REGULARISATION, max_iter=300).fit(matrix, kinds, weights)
    worth = np.ptp(model.coef_, axis=0) * [scale(name) for name in names] * matrix.getnnz(axis=0) ** 0.25
    kept = np.argsort(-worth, kind="stable")[:KEPT_FEATURES]
    model.fit(matrix[:, kept], kinds, weights)
    table = {str(name): column * scale(name) for name, column in zip(names[kept], model.coef_.T, strict=True)}
    return {name: np.rint(100 * row).astype(int) for name, row in (table | {BIAS: model.intercept_}).items()}


def predict(table, features):
    return MODEL_KINDS[sum(table[name] for name in {BIAS, *features} if name in table).argmax()]


def cross_validate(examples, folds):
    """Macro-F1 of the model alone, on projects that it was not trained on."""
    held, with_message, without = [], [], []
    for fold in range(folds):
        table = train([case for case in examples if case.project % folds != fold])
        cases = [case for case in examples if case.project % folds == fold]
        held += cases
        with_message += [predict(table, case.said | case.done) for case in cases]
        without += [predict(table, case.done | {"no-message"}) for case in cases]
    for title, guesses in (("with the message", with_message), ("without it", without)):
        figure = f1_score([case.kind for case in held], guesses, average="macro", sample_weight=kind_weights(held))
        print(f"macro-F1 {title}: {figure:.3f}")


def write(table, path):
    lines = (f"{name}\t{' '.join(map(str, table[name]))}\n" for name in sorted(table))
    path.write_text("".join(lines), encoding="utf-8", newline="\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path, nargs="+")
    parser.add_argument("--exclude", type=Path, help="a file; no commit whose full id is in it is trained on")
    parser.add_argument(
        "--folds", type=int, help="measure instead of writing; one fold a clone leaves each out in turn"
    )
    parser.add_argument("--output", type=Path, default=Path(WEIGHTS_FILE))
    args = parser.parse_args()
    excluded = set(re.findall(r"[0-9a-f]{40,64}", args.exclude.read_text(encoding="utf-8"))) if args.exclude else set()
    examples = [case for number, clone in enumerate(args.clones) for case in examples_of(number, clone, excluded)]
    print(f"{len(examples):,} commits of {len(args.clones)} projects")
    if args.folds:
        cross_validate(examples, args.folds)
    else:
        write(train(examples), args.output)


if __name__ == "__main__":
    main()
