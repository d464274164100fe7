"""Fit the weights that rank causes and recalled commits: train_rankers.py causes|recall CLONE...

Each clone must have learned its history (`git evolve learn -n 8000`). The labels are the commits that a project's own
authors cited in later messages. Prints the weights to paste into learn/causes.py or recall/ranking.py, and
the share of right answers for each clone, both with it in the training set and left out. Needs numpy and scipy.
"""

import random
import re
import sys
from pathlib import Path
from typing import NamedTuple

import numpy
from scipy.optimize import minimize

from gitevolve.classify.citations import find_cited_causes
from gitevolve.git.commits import Commit, read_commits
from gitevolve.git.diffs import commit_changes
from gitevolve.git.repo import open_repo
from gitevolve.learn import causes
from gitevolve.learn.analysed import analyse_commit
from gitevolve.learn.candidates import find_candidates
from gitevolve.memory.index.changes import ChangeRow, list_changes
from gitevolve.memory.index.database import open_index
from gitevolve.recall import ranking
from gitevolve.recall.query import read_query

CITATION = re.compile(r"\b([0-9a-f]{7,40})\b(\s*\((?:[^()]|\([^()]*\))*\))?")
QUESTIONS = 4_500
MAX_CASES = 700
# Half of the questions are asked of a memory that is behind by up to this many commits.
MAX_LAG = 1_500
PENALTY = 0.002
ID_LENGTH = 7
MAX_PATHS = 20
MAX_RECALLED = 400
EVERY_CANDIDATE = 1_000


class Case(NamedTuple):
    """A commit that cites learned ones."""

    commit: Commit
    answers: set[str]
    # The newest change that memory may know of when it is asked.
    horizon: ChangeRow


class Question(NamedTuple):
    # A row for each candidate, and a column for each feature.
    features: numpy.ndarray
    # Whether each candidate is a right answer.
    is_right: numpy.ndarray


def draw_cases(repo, index, find_citations):
    """Return a sample of the newest commits that cite learned ones. It is the same every time."""
    rows = sorted(list_changes(index), key=lambda row: row.number)
    by_prefix = {row.key[:ID_LENGTH]: row for row in rows}
    numbers = {row.key: row.number for row in rows}
    chance = random.Random(0)
    cases = []
    for commit in read_commits(repo, [row.key for row in rows[-QUESTIONS:]]):
        lag = chance.choice([0, chance.randrange(MAX_LAG)])
        horizon = numbers[commit.sha] - 1 - lag
        answers = set()
        for name in find_citations(commit.message):
            cited = by_prefix.get(name[:ID_LENGTH])
            if cited and cited.number <= horizon:
                answers.add(cited.key)
        if answers and "revert" not in commit.message.lower():
            cases.append(Case(commit, answers, rows[horizon - 1]))
    return chance.sample(cases, min(len(cases), MAX_CASES))


def pair_with_changes(repo, cases):
    changes = commit_changes(repo, [case.commit.sha for case in cases])
    return zip(cases, changes, strict=True)


def find_any_citations(message):
    return [name for name, _ in CITATION.findall(message)]


def ask_for_causes(repo, index):
    """Yield a question for each fix that names its cause, with that name hidden."""
    for case, change in pair_with_changes(repo, draw_cases(repo, index, find_cited_causes)):
        blind = case.commit._replace(message=CITATION.sub("", case.commit.message), time=case.horizon.time)
        candidates = find_candidates(index, analyse_commit(blind, change, repo.config))
        features = {candidate.commit.key: candidate.features for candidate in candidates}
        yield make_question(features, case.answers, causes.WEIGHTS)


def ask_recall(repo, index):
    """Yield a question for each commit that cites another, asked with its subject and paths."""
    for case, change in pair_with_changes(repo, draw_cases(repo, index, find_any_citations)):
        query = read_query(index, case.commit.subject)
        found = ranking.rank_candidates(index, query, change.paths[:MAX_PATHS], case.horizon.number + 1)
        features = {key: candidate.features for key, candidate in list(found.items())[:MAX_RECALLED]}
        yield make_question(features, case.answers, ranking.WORK_WEIGHTS)


def make_question(features_by_key, answers, names):
    rows = []
    for features in features_by_key.values():
        rows.append([features.get(name, 0) for name in names])
    is_right = [key in answers for key in features_by_key]
    return Question(numpy.array(rows, float), numpy.array(is_right, bool))


def fit(questions, feature_count):
    """Return the weights that give the right answers the largest share of the odds."""
    answerable = [question for question in questions if question.is_right.any()]

    def compute_loss(weights):
        loss = PENALTY * weights @ weights
        gradient = 2 * PENALTY * weights
        for features, is_right in answerable:
            scores = features @ weights
            odds = numpy.exp(scores - scores.max()) + 1e-300
            right_odds = odds[is_right]
            loss -= numpy.log(right_odds.sum() / odds.sum()) / len(answerable)
            mean_of_all = odds @ features / odds.sum()
            mean_of_right = right_odds @ features[is_right] / right_odds.sum()
            gradient += (mean_of_all - mean_of_right) / len(answerable)
        return loss, gradient

    return minimize(compute_loss, numpy.zeros(feature_count), jac=True, method="L-BFGS-B").x


def measure(questions, weights, top):
    """Return the share of questions with a right answer among the first `top`."""
    hits = 0
    for features, is_right in questions:
        if not is_right.any():
            continue
        best_first = numpy.argsort(-(features @ weights))
        if is_right[best_first[:top]].any():
            hits += 1
    return hits / len(questions)


def pool_questions(questions_by_clone, left_out=None):
    pooled = []
    for clone, questions in questions_by_clone.items():
        if clone != left_out:
            pooled += questions
    return pooled


def main(job, *clones):
    if job == "causes":
        ask, names, top = ask_for_causes, list(causes.WEIGHTS), 1
    else:
        ask, names, top = ask_recall, list(ranking.WORK_WEIGHTS), 3
    questions_by_clone = {}
    for clone in clones:
        repo = open_repo(Path(clone))
        questions_by_clone[clone] = list(ask(repo, open_index(repo.state_dir)))

    weights = fit(pool_questions(questions_by_clone), len(names))
    print({name: round(float(weight), 2) for name, weight in zip(names, weights, strict=True)})
    for clone, questions in questions_by_clone.items():
        weights_of_others = fit(pool_questions(questions_by_clone, left_out=clone), len(names))
        print(
            f"{clone}: {len(questions)} cases, "
            f"among the candidates {measure(questions, weights, EVERY_CANDIDATE):.3f}, "
            f"right {measure(questions, weights, top):.3f}, "
            f"left out {measure(questions, weights_of_others, top):.3f}"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
