"""How much smaller `git evolve context` is than a whole library, and whether it loses a matching rule.

    python benchmarks/context_size.py [--rules 200] [--tasks 100] [--budget TOKENS]

The library and the tasks are generated from a seed, in a temporary home. Each rule is about one subject, and each
task is built from known subjects, so what ought to match is known without asking the router.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import tempfile
from contextlib import chdir
from pathlib import Path
from typing import NamedTuple

from gitevolve.context.assembly import FULL, build_context
from gitevolve.context.budget import estimate_tokens
from gitevolve.context.entries import format_rule
from gitevolve.git.repo import open_repo
from gitevolve.library import markdown
from gitevolve.library.builtin import BUILT_IN
from gitevolve.library.folder import library_dir
from gitevolve.library.loading import read_library
from gitevolve.library.rules import Rule

# Several subjects are parts of others (go and django, java and javascript, sql and sqlite, log and login).
LANGUAGES = {"python": "py", "go": "go", "rust": "rs", "java": "java", "javascript": "js", "ruby": "rb", "c++": "cpp"}
PACKAGES = {
    "python": ("requirements.txt", "{}>=1.0\n", "django flask pandas numpy celery sqlalchemy pydantic"),
    "go": ("go.mod", "require example.com/{} v1.0.0\n", "gin cobra gorm zap"),
    "rust": ("Cargo.toml", 'dependencies.{} = "1"\n', "tokio serde axum clap"),
    "java": ("pom.xml", "<artifactId>{}</artifactId>\n", "spring hibernate jackson junit"),
    "ruby": ("Gemfile", 'gem "{}"\n', "rails sidekiq rspec puma"),
}
TOPICS = """
    auth cache cookie cron csv deploy dns docker email encoding graphql grpc index kafka kubernetes locale lock log
    login metric migration oauth pagination password payment postgres proxy queue redis regex retry schema search
    session socket sql sqlite thread timeout timezone tls transaction upload webhook websocket xml yaml zip
""".split()  # noqa: SIM905
SENTENCES = (
    "Check the result before using it, and report a failure with the value that caused it.",
    "Keep the setting in one place, so that a change cannot reach only half of the callers.",
    "Cover the empty case and the largest case with a test before changing the behaviour.",
    "Prefer the documented call to a workaround, and note the version that it needs.",
    "Release what was acquired on every path out, including the ones that raise.",
    "Measure before and after, on input of the size that production sees.",
)


class Task(NamedTuple):
    files: dict[str, str]
    folder: str
    query: str
    path: str
    subjects: set[str]


def write_library(count: int, dice: random.Random) -> dict[str, str]:
    """Gives each generated rule's subject. With the built-in rules there are `count`."""
    subjects = [*LANGUAGES, *(name for *_, names in PACKAGES.values() for name in names.split()), *TOPICS]
    about: dict[str, str] = {}
    library_dir().mkdir(parents=True)
    for number in range(count - len(BUILT_IN)):
        subject, name = dice.choice(subjects), f"rule-{number:03}"
        rule = Rule(
            id=name,
            level=dice.choice(["G1", "G2", "G2", "G3", "G3"]),
            title=f"Take care with {subject}",
            rationale=dice.choice(SENTENCES),
            body=" ".join(dice.sample(SENTENCES, dice.randint(1, 4))),
            file=f"{name}.md",
            triggers=[subject],
            depends_on=[dice.choice(list(about))] if about and dice.random() < 0.25 else [],
        )
        (library_dir() / rule.file).write_text(markdown.format_rule(rule), encoding="utf-8")
        about[name] = subject
    return about


def make_task(dice: random.Random) -> Task:
    """One language, two of its packages, and a topic each in the folder, the touched path and the query."""
    language = dice.choice(list(LANGUAGES))
    folder, touched, asked = dice.sample(TOPICS, 3)
    files, packages = {f"{folder}/main.{LANGUAGES[language]}": ""}, []
    if language in PACKAGES:
        manifest, line, names = PACKAGES[language]
        packages = dice.sample(names.split(), 2)
        files[manifest] = "".join(map(line.format, packages))
    query = dice.choice(["Why does {} fail?", "Tidy the {} handling", "{}: add a test"]).format(asked.title())
    path = f"src/{touched}_helper.{LANGUAGES[language]}"
    return Task(files, folder, query, path, {language, *packages, folder, touched, asked})


def run_task(task: Task, about: dict[str, str], root: Path, budget: int | None) -> dict[str, int]:
    for name, text in task.files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com"]
    for command in (["init", "-q"], ["add", "-A"], [*identity, "commit", "-qm", "Start"]):
        subprocess.run(["git", *command], cwd=root, check=True)
    with chdir(root / task.folder):
        context = build_context(open_repo(), None, task.query, [task.path], budget)
    wanted = {"safety", *(name for name, subject in about.items() if subject in task.subjects)}
    full = {entry.id for entry, form in context.entries if form == FULL}
    return {
        "tokens": estimate_tokens(context.text),
        "matching": len(wanted),
        "not_in_full": len(wanted - full),
        "lost": sum(name not in context.text for name in wanted),
        "unwanted": len(full - wanted),
    }


def measure(scratch: Path, rules: int, tasks: int, budget: int | None = None, seed: int = 1) -> dict[str, float]:
    dice = random.Random(seed)
    about = write_library(rules, dice)
    everything = estimate_tokens("\n\n".join(map(format_rule, read_library().rules)))
    runs = [run_task(make_task(dice), about, scratch / f"task{number}", budget) for number in range(tasks)]
    savings = [1 - run["tokens"] / everything for run in runs]
    return {
        "rules": len(read_library().rules),
        "tasks": tasks,
        "tokens_of_every_rule": everything,
        "tokens_mean": round(statistics.mean(run["tokens"] for run in runs)),
        "smaller_mean": round(statistics.mean(savings), 3),
        "smaller_worst": round(min(savings), 3),
        **{name: sum(run[name] for run in runs) for name in ("matching", "not_in_full", "lost", "unwanted")},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name, default in (("rules", 200), ("tasks", 100), ("budget", None), ("seed", 1)):
        parser.add_argument(f"--{name}", type=int, default=default)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(dict.fromkeys(("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"), scratch))
        print(json.dumps(measure(Path(scratch).resolve(), **vars(parser.parse_args()))))


if __name__ == "__main__":
    main()
