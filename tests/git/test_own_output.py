"""The real output of commands and hooks, pasted into a message in each way that people paste."""

import textwrap

from gitevolve.classify.citations import find_acknowledgements
from gitevolve.cli.main import run_command
from gitevolve.git.messages import parse_message

BUGGY = "def parse(text):\n    words = text.split()\n    first = words[0]\n    return first.lower()\n"
FIXED = BUGGY.replace("    first =", "    if not words:\n        return None\n    first =")
COMMANDS = (
    *("learn", "learn", "install", "remember Parse,never,evaluate --avoid eval(", "recall crash", "recall evaluate"),
    *("recall cache", "recall zebra", "recall", "lessons", "lessons --markdown", "log", "show HEAD", "show HEAD~1"),
    *("show HEAD~2", "classify HEAD~2 HEAD", "check", "check --strict", "check HEAD", "context crash", "context"),
    *("stats", "status", "analyze", "list", "config", "export", "recall crash --json", "check --json"),
    *("why parse.py", "why parse.py:1", "why cache.py"),
    *("lessons --json", "context --json", "rollback --dry-run", "rollback --reason slow", "rollback --undo"),
)


def rewrap(text, width):
    return "\n\n".join(textwrap.fill(" ".join(part.split()), width) for part in text.split("\n\n"))


def fold(text):
    return "\n".join(textwrap.fill(line, 72) for line in text.split("\n"))


def quote(text):
    return textwrap.indent(text, "> ", lambda line: True)


WAYS = {
    "as it is": lambda text: text,
    "quoted": quote,
    "indented": lambda text: textwrap.indent(text, "    "),
    "commented": lambda text: textwrap.indent(text, "# "),
    "fenced": lambda text: f"```\n{text}\n```",
    "folded": fold,
    "rewrapped": lambda text: rewrap(text, 72),
    "rewrapped and quoted": lambda text: quote(rewrap(text, 50)),
}


def output_of(command, capsys):
    run_command(command.split())
    printed = capsys.readouterr()
    return printed.out + printed.err


def real_outputs(repo, capsys):
    cause = repo.commit("Add the parser", {"parse.py": BUGGY, "cache.py": "size = compute_size(1)\n"})
    story = "The importer raised IndexError because the parser assumed one word at least."
    repo.commit(f"Fix crash on empty input\n\n{story}\n\nFixes: {cause}", {"parse.py": FIXED})
    repo.commit("Grow the cache", {"cache.py": "size = compute_size(1000)\n"})
    repo.git("revert", "--no-edit", "HEAD")
    repo.stage({"parse.py": BUGGY, "run.py": "eval(text)\n", "cache.py": "size = compute_size(1000)\n"})
    outputs = [(command, output_of(command, capsys)) for command in COMMANDS]
    repo.write({".git/evolve/config.toml": "[guard]\nblock = true\n[hooks]\nbackground = false\n"})
    refused = repo.run("git", "commit", "-m", "Simplify", code=1)
    return [*outputs, ("hooks", refused.stderr)]


def test_nothing_of_a_paste_is_read_as_the_authors(repo, monkeypatch, capsys):
    monkeypatch.chdir(repo.path)
    outputs = real_outputs(repo, capsys)
    assert "IndexError" in dict(outputs)["recall crash"] and "Evolve-Ack" in dict(outputs)["hooks"]
    leaks = {}
    for command, output in outputs:
        for way, paste in WAYS.items():
            message = parse_message(f"Subject\n\nAbove.\n\n{paste(output.strip())}\n\nBelow.\n\nEvolve-Ack: abcd")
            if message.body.replace("```", "").split() != ["Above.", "Below."] or len(message.trailers) != 1:
                leaks.setdefault(command, (way, message.body, message.trailers))
    assert leaks == {}


def test_a_warning_acknowledges_nothing_however_it_is_wrapped():
    warning = "evolve: warning: a.py:1: this undoes\n  If you mean it, add this trailer to the commit message:"
    for width in range(30, 100):
        message = "Simplify\n\n" + rewrap(f"{warning}  Evolve-Ack: abcd1234", width)
        assert find_acknowledgements(message) == {}, width
        assert find_acknowledgements(f"{message}\nEvolve-Ack: 5678abcd keep") == {"5678abcd": "keep"}, width


def test_the_authors_words_around_a_paste_stay():
    body = "I was told:\n> evolve: warning: a.py:1: this undoes\n>   Cause: a crash\nThat no longer holds."
    assert parse_message(f"Simplify\n\n{body}").body.split() == ["I", "was", "told:", "That", "no", "longer", "holds."]


def test_the_authors_own_labels_and_ids_are_no_paste():
    body = "\nSymptom: a crash.\nCause: no check.\nWhy: matches were lost.\n\nabcd1234 broke `git evolve log` (today)."
    assert parse_message(f"Fix it\n{body}").body == body
