"""What redaction misses, and what it harms.

    python benchmarks/redaction.py harm CLONE... [--commits 1000] [--skip 0] [--show]
    python benchmarks/redaction.py misses GITLEAKS_CLONE DETECT_SECRETS_CLONE NOSEY_PARKER_CLONE [--show]
    python benchmarks/redaction.py growth

`harm` redacts the messages and the distinct changed lines of a history's newest commits, and counts those that change.
That is an upper bound, since some hold real passwords or home folders: `--show` prints them to be read.

`misses` uses other people's forms. From gitleaks it takes each rule's pattern and draws seeded random text that fits
it, and its templates of ways to write a named secret. From detect-secrets it takes the lines that its keyword detector
is tested on, and from Nosey Parker the examples of its rules.
A secret is missed if half of it, in one piece, is still there.

`growth` gives the CPU time of repetitive text against that of a quarter as much: 4 is linear.
"""

import argparse
import ast
import difflib
import json
import random
import re
import string
import subprocess
import time
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from re import _parser  # type: ignore[attr-defined]
from typing import Any

import yaml

from gitevolve.core.text import printable
from gitevolve.memory.redact import redact

LONGEST_LINE = 500
DRAWS = 5
REPEATED = ("password=", "token is ", "a://b:@", "/tmp/a", "eyJa-", "secret='", "mysql ", "key.", "sk-a.", "/home/a ")
CATEGORIES = {"CATEGORY_DIGIT": string.digits, "CATEGORY_SPACE": " "}
WORD_CHARACTERS = string.ascii_letters + string.digits

# A text, and the secret in it.
Case = tuple[str, str]


def git(clone: str, *arguments: str) -> str:
    return subprocess.check_output(["git", "-C", clone, *arguments]).decode(errors="replace")


def measure_harm(clone: str, commits: int, skip: int, show: bool) -> dict[str, object]:
    log = ("log", "--no-merges", f"-{commits}", f"--skip={skip}")
    messages = git(clone, *log, "-z", "--format=%B").split("\0")[:-1]
    patch = git(clone, *log, "-p", "-U0", "--no-renames", "--format=")
    changed = re.findall(r"(?m)^[-+](?!\+\+ |-- )(.*)", patch)
    lines = sorted({line.strip() for line in changed if len(line) <= LONGEST_LINE})
    figures: dict[str, object] = {"clone": clone}
    for kind, texts in (("messages", messages), ("lines", lines)):
        started = time.process_time()
        altered = [text for text in texts if redact(text) != printable(text)]
        microseconds = 1e6 * (time.process_time() - started) / len(texts)
        figures[kind] = {"read": len(texts), "altered": len(altered), "microseconds_each": round(microseconds)}
        for text in altered if show else ():
            show_alteration(text)
    return figures


def show_alteration(text: str) -> None:
    kept = redact(text).splitlines()
    for line in text.splitlines():
        if line not in kept:
            print(f"  {line.strip()[:150]}")


def draw(pattern: Any, chance: random.Random) -> str:
    """Return random text that fits a parsed pattern."""
    text = ""
    for operator, argument in pattern:
        if operator.name == "LITERAL":
            text += chr(argument)
        elif operator.name == "IN":
            text += chance.choice(list_characters(argument))
        elif operator.name in ("ANY", "NOT_LITERAL"):
            text += chance.choice(WORD_CHARACTERS)
        elif operator.name == "BRANCH":
            text += draw(chance.choice(argument[1]), chance)
        elif operator.name == "SUBPATTERN":
            inner = draw(argument[3], chance)
            # The first group is the secret.
            text += f"\0{inner}\0" if argument[0] == 1 else inner
        elif operator.name in ("MAX_REPEAT", "MIN_REPEAT"):
            least, most, item = argument
            count = chance.randint(least, min(most, least + 20)) if least else 0
            text += "".join(draw(item, chance) for _ in range(count))
    return text


def list_characters(members: Any) -> str:
    characters = ""
    for operator, argument in members:
        if operator.name == "NEGATE":
            return WORD_CHARACTERS
        if operator.name == "LITERAL":
            characters += chr(argument)
        elif operator.name == "RANGE":
            characters += "".join(map(chr, range(argument[0], argument[1] + 1)))
        else:
            characters += CATEGORIES.get(argument.name, WORD_CHARACTERS)
    return characters


def draw_vendor_cases(gitleaks: str) -> Iterator[Case]:
    """Yield each rule's tokens: in a sentence, or as `VENDOR_API_KEY=...` if the rule asks for the vendor's name."""
    chance = random.Random(0)
    for rule in tomllib.loads(git(gitleaks, "show", "HEAD:config/gitleaks.toml"))["rules"]:
        if "regex" not in rule or re.search(r"-id$|pub|generic|curl|kubernetes", rule["id"]):
            continue
        pattern = rule["regex"].replace("(?i)", "").replace(r"\z", "$").replace("[:alnum:]", "A-Za-z0-9")
        for _ in range(DRAWS):
            parts = draw(_parser.parse(pattern), chance).split("\0")
            whole = "".join(parts)
            secret = parts[1] if len(parts) > 1 and len(parts[1]) >= 8 else whole
            if "{0,50}?" in pattern:
                yield f"{rule['id'].upper().replace('-', '_')}={secret}", secret
            else:
                yield f"it printed {whole} twice", secret


def list_template_cases(gitleaks: str) -> Iterator[Case]:
    source = git(gitleaks, "show", "HEAD:cmd/generate/config/utils/generate.go")
    chance = random.Random(0)
    for quoted in re.findall(r'(?m)^\s*"[^"]+":\s+(".*\{s\}.*"|`.*\{s\}.*`),', source):
        template = quoted[1:-1] if quoted.startswith("`") else json.loads(quoted)
        secret = "".join(chance.choices("0123456789abcdef", k=32))
        yield template.replace("{i}", "acme").replace("{s}", secret), secret


def list_keyword_cases(detect_secrets: str) -> Iterator[Case]:
    """Yield the pairs `("line with {}".format(NAME), NAME)` of the tests, which are read and not run."""
    source = ast.parse(git(detect_secrets, "show", "HEAD:tests/plugins/keyword_test.py"))
    constants = {}
    for node in source.body:
        if isinstance(node, ast.Assign) and isinstance(node.value, ast.Constant):
            constants[ast.unparse(node.targets[0])] = str(node.value.value)
    for pair in ast.walk(source):
        match pair:
            case ast.Tuple([ast.Call(ast.Attribute(ast.Constant(str(line))), [_]), ast.Name(name)]):
                yield line.format(constants[name]), constants[name]


def list_example_cases(nosey_parker: str) -> Iterator[Case]:
    """Yield the examples of each rule for a secret, with the secret that the rule's own pattern captures."""
    paths = git(nosey_parker, "ls-tree", "-r", "--name-only", "HEAD").splitlines()
    for path in paths:
        if not re.search(r"builtin/rules/.*\.yml$", path):
            continue
        for rule in yaml.safe_load(git(nosey_parker, "show", f"HEAD:{path}"))["rules"]:
            examples = rule.get("examples", []) if "secret" in rule.get("categories", []) else []
            for example in examples:
                # Some of the patterns are in a syntax that Python lacks.
                with suppress(re.error):
                    found = re.search(rule["pattern"], example)
                    if found and found.lastindex:
                        # Where there are several parts, a user comes first and a host last.
                        yield example, found[min(found.lastindex, 2)]


def is_missed(text: str, secret: str) -> bool:
    left = count_shared(secret, redact(text))
    # The name beside a secret such as "mypassword" shares half of it, even once it is gone.
    left_at_best = count_shared(secret, text.replace(secret, ""))
    return 2 * left >= len(secret) and left > left_at_best


def count_shared(secret: str, text: str) -> int:
    return difflib.SequenceMatcher(None, secret, text, autojunk=False).find_longest_match().size


def measure_misses(gitleaks: str, detect_secrets: str, nosey_parker: str, show: bool) -> dict[str, object]:
    sources = {
        "gitleaks rules": draw_vendor_cases(gitleaks),
        "gitleaks templates": list_template_cases(gitleaks),
        "detect-secrets keywords": list_keyword_cases(detect_secrets),
        "Nosey Parker examples": list_example_cases(nosey_parker),
    }
    figures: dict[str, object] = {}
    for source, drawn in sources.items():
        cases = list(dict.fromkeys(drawn))
        missed = [text for text, secret in cases if is_missed(text, secret)]
        figures[source] = {"cases": len(cases), "missed": len(missed)}
        for text in missed if show else ():
            print(f"  {text[:200]!r}")
    return figures


def time_redaction(text: str) -> float:
    started = time.process_time()
    redact(text)
    return time.process_time() - started


def measure_growth() -> dict[str, float]:
    ratios = {}
    for part in REPEATED:
        redact(part * 10)
        ratios[part] = round(time_redaction(part * 8000) / time_redaction(part * 2000), 1)
    return ratios


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("figure", choices=("harm", "misses", "growth"))
    parser.add_argument("clones", nargs="*")
    parser.add_argument("--commits", type=int, default=1000)
    parser.add_argument("--skip", type=int, default=0)
    parser.add_argument("--show", action="store_true")
    options = parser.parse_args()
    if options.figure == "harm":
        for clone in options.clones:
            print(json.dumps(measure_harm(clone, options.commits, options.skip, options.show)))
    elif options.figure == "misses":
        gitleaks, detect_secrets, nosey_parker = options.clones
        print(json.dumps(measure_misses(gitleaks, detect_secrets, nosey_parker, options.show)))
    else:
        print(json.dumps(measure_growth()))


if __name__ == "__main__":
    main()
