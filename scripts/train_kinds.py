#!/usr/bin/env python3
"""Train the model that guesses a commit's kind, from clones whose authors write Conventional Commit prefixes.

Needs gitevolve and scikit-learn. See docs/classification.md.
"""

import argparse
import re
from collections import Counter, defaultdict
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
NO_MESSAGE = "no-message"


class Example(NamedTuple):
    project: int
    kind: str
    message_features: set[str]
    change_features: set[str]

    @property
    def features(self):
        return self.message_features | self.change_features

    @property
    def silent_features(self):
        """Its features as a staged change would have them."""
        return self.change_features | {NO_MESSAGE}


def draw_commits(repo, excluded):
    """Return up to PER_KIND commits of each kind, with their kinds."""
    log = repo.text("log", "--min-parents=1", "--no-merges", "--format=%H %s")
    seen = Counter()
    kinds = {}
    # Taking them in order of id is a fair draw, and the same every time.
    for line in sorted(log.split("\n")):
        sha, _, subject = line.partition(" ")
        prefix = PREFIX.match(subject)
        if not prefix or sha in excluded:
            continue
        label = prefix[2].lower()
        kind = LABELS.get(label, label)
        seen[kind] += 1
        if kind in MODEL_KINDS and seen[kind] <= PER_KIND:
            kinds[sha] = kind
    return kinds


def read_examples(project, clone, excluded):
    repo = open_repo(clone)
    kinds = draw_commits(repo, excluded)
    shas = list(kinds)
    for commit, change in zip(read_commits(repo, shas), commit_changes(repo, shas), strict=True):
        if change:
            message = PREFIX.sub(r"\1", commit.message)
            yield make_example(project, kinds[commit.sha], message, change)


def make_example(project, kind, message, change):
    by_class = group_by_class(change, Config())
    significance = judge_significance(by_class)
    return Example(
        project,
        kind,
        find_message_features(MessageWords(message), significance.live),
        find_change_features(by_class, significance),
    )


def scale(feature):
    family, _, _ = feature.partition(":")
    return SCALES.get(family, 1.0)


def weigh_examples(examples):
    """Return a weight for each example, so that each kind has its share of the whole."""
    counts = Counter(case.kind for case in examples)
    weights = np.array([KIND_SHARES.get(case.kind, 1) / counts[case.kind] for case in examples])
    return weights / weights.mean()


def find_widespread(examples):
    """Return the features that enough projects have."""
    projects = defaultdict(set)
    for case in examples:
        for name in case.features:
            projects[name].add(case.project)
    enough = min(MIN_PROJECTS, len({case.project for case in examples}))
    return {name for name, having in projects.items() if len(having) >= enough}


def train(examples):
    """Return each kept feature with its weights, in hundredths and in the order of MODEL_KINDS."""
    usable = find_widespread(examples) | {NO_MESSAGE}
    rows = [case.features for case in examples]
    rows += [case.silent_features for case in examples]
    kinds = [MODEL_KINDS.index(case.kind) for case in examples] * 2
    example_weights = weigh_examples(examples)
    row_weights = np.concatenate([example_weights, example_weights * SILENT_WEIGHT])

    vectorizer = DictVectorizer(dtype=np.float32)
    matrix = vectorizer.fit_transform({name: scale(name) for name in row & usable} for row in rows)
    names = np.array(vectorizer.feature_names_)
    model = LogisticRegression(C=REGULARISATION, max_iter=300)
    model.fit(matrix, kinds, row_weights)

    # Keep the features that most tell the kinds apart and are met most often, and fit again with those alone.
    contrast = np.ptp(model.coef_, axis=0) * [scale(name) for name in names]
    worth = contrast * matrix.getnnz(axis=0) ** 0.25
    kept = np.argsort(-worth, kind="stable")[:KEPT_FEATURES]
    model.fit(matrix[:, kept], kinds, row_weights)

    table = {BIAS: model.intercept_}
    for name, column in zip(names[kept], model.coef_.T, strict=True):
        table[str(name)] = column * scale(name)
    return {name: np.rint(100 * row).astype(int) for name, row in table.items()}


def predict(table, features):
    scores = sum(table[name] for name in {BIAS, *features} if name in table)
    return MODEL_KINDS[scores.argmax()]


def cross_validate(examples, folds):
    """Print the macro-F1 of the model alone, on projects that it was not trained on."""
    held, with_message, without = [], [], []
    for fold in range(folds):
        table = train([case for case in examples if case.project % folds != fold])
        cases = [case for case in examples if case.project % folds == fold]
        held += cases
        with_message += [predict(table, case.features) for case in cases]
        without += [predict(table, case.silent_features) for case in cases]
    for title, guesses in (("with the message", with_message), ("without it", without)):
        figure = f1_score([case.kind for case in held], guesses, average="macro", sample_weight=weigh_examples(held))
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
    excluded = set()
    if args.exclude:
        excluded.update(re.findall(r"[0-9a-f]{40,64}", args.exclude.read_text(encoding="utf-8")))
    examples = []
    for project, clone in enumerate(args.clones):
        examples += read_examples(project, clone, excluded)
    print(f"{len(examples):,} commits of {len(args.clones)} projects")
    if args.folds:
        cross_validate(examples, args.folds)
    else:
        write(train(examples), args.output)


if __name__ == "__main__":
    main()
