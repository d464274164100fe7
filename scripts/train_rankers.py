"""Fit the weights that rank causes and recalled commits: train_rankers.py causes|recall CLONE...

Each clone must have learned its history (`git evolve learn -n 8000`). The labels are the commits that a project's own
authors cited in later messages. Prints the weights to paste into learn/causes.py or advise/recall/ranking.py, and
the share of right answers for each clone, both with it in the training set and left out. Needs numpy and scipy.
"""

import random
import re
import sys
from pathlib import Path

import numpy
from scipy.optimize import minimize

from gitevolve.classify.citations import cited_causes
from gitevolve.git.commits import read_commits
from gitevolve.git.diffs import commit_changes
from gitevolve.git.repo import open_repo
from gitevolve.learn import causes
from gitevolve.learn.analysed import analyse_commit
from gitevolve.learn.candidates import find_candidates
from gitevolve.memory.index.database import open_index
from gitevolve.recall import ranking
from gitevolve.recall.query import read_query

CITATION = re.compile(r"\b([0-9a-f]{7,40})\b(\s*\((?:[^()]|\([^()]*\))*\))?")
QUESTIONS = 4_500
MAX_CASES = 700
# Half of the questions are asked of a memory that is behind by up to this many commits.
MAX_LAG = 1_500
PENALTY = 0.002


def cases(repo, index, cited):
    """Each commit that cites learned ones, with their ids and the newest change that memory may know of."""
    rows = index.execute("SELECT key, n, time FROM changes ORDER BY n").fetchall()
    by_prefix, chance = {key[:7]: (key, n) for key, n, _ in rows}, random.Random(0)
    numbers, found = {key: n for key, n, _ in rows}, []
    for commit in read_commits(repo, [key for key, _, _ in rows[-QUESTIONS:]]):
        horizon = numbers[commit.sha] - 1 - chance.choice([0, chance.randrange(MAX_LAG)])
        named = (by_prefix.get(name[:7], ("", 0)) for name in cited(commit))
        if (answers := {key for key, n in named if key and n <= horizon}) and "revert" not in commit.message.lower():
            found.append((commit, answers, rows[horizon - 1]))
    return chance.sample(found, min(len(found), MAX_CASES))


def cause_questions(repo, index):
    asked = cases(repo, index, lambda commit: cited_causes(commit.message))
    for (commit, answers, (_, _, time)), change in zip(
        asked, commit_changes(repo, [c[0].sha for c in asked]), strict=True
    ):
        blind = commit._replace(message=CITATION.sub("", commit.message), time=time)
        candidates = find_candidates(index, analyse_commit(blind, change, repo.config))
        yield {candidate.commit.key: candidate.features for candidate in candidates}, answers


def recall_questions(repo, index):
    asked = cases(repo, index, lambda commit: [name for name, _ in CITATION.findall(commit.message)])
    for (commit, answers, (_, n, _)), change in zip(
        asked, commit_changes(repo, [c[0].sha for c in asked]), strict=True
    ):
        found = ranking.ranked(index, read_query(index, commit.subject).terms, change.paths[:20], n + 1)
        yield {key: candidate.features for key, candidate in found[:400]}, answers


def matrices(questions, names):
    return [
        (
            numpy.array([[features.get(name, 0) for name in names] for features in found.values()], float),
            numpy.array([key in answers for key in found], bool),
        )
        for found, answers in questions
    ]


def fit(questions, size):
    answerable = [(rows, right) for rows, right in questions if right.any()]

    def loss(weights):
        total, gradient = PENALTY * weights @ weights, 2 * PENALTY * weights
        for rows, right in answerable:
            scores = rows @ weights
            odds = numpy.exp(scores - scores.max()) + 1e-300
            total -= numpy.log(odds[right].sum() / odds.sum()) / len(answerable)
            gradient += (odds @ rows / odds.sum() - odds[right] @ rows[right] / odds[right].sum()) / len(answerable)
        return total, gradient

    return minimize(loss, numpy.zeros(size), jac=True, method="L-BFGS-B").x


def share_right(questions, weights, top):
    return sum(right.any() and right[numpy.argsort(-(rows @ weights))[:top]].any() for rows, right in questions) / len(
        questions
    )


def main(job, *clones):
    ask, names, top = (
        (cause_questions, list(causes.WEIGHTS), 1) if job == "causes" else (recall_questions, list(ranking.WEIGHTS), 3)
    )
    repos = {clone: open_repo(Path(clone)) for clone in clones}
    sets = {clone: matrices(ask(repo, open_index(repo.state_dir)), names) for clone, repo in repos.items()}
    weights = fit([question for questions in sets.values() for question in questions], len(names))
    print({name: round(float(weight), 2) for name, weight in zip(names, weights, strict=True)})
    for clone, questions in sets.items():
        others = fit([question for other in sets if other != clone for question in sets[other]], len(names))
        print(
            f"{clone}: {len(questions)} cases, among the candidates {share_right(questions, weights, 1000):.3f}, "
            f"right {share_right(questions, weights, top):.3f}, left out {share_right(questions, others, top):.3f}"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
