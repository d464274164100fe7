"""Finding the error in a command's output, and knowing it again when paths, numbers and timings have changed."""

import re
from typing import NamedTuple

from gitevolve.core.text import one_line, printable
from gitevolve.memory.events.legacy import content_id
from gitevolve.memory.redact import redact

# Of each end of the output: a compiler says it first, and a test runner last.
READ_CHARACTERS = 64 * 1024
READ_WIDTH = 500
ERROR_WIDTH = 200

# The most telling kind of line first.
ERROR_LINES = (
    r"^E {3,}+\S|^(?:Uncaught |Caused by: )?[\w.$]*(?:Error|Exception)(?: \[\w++\])?(?:: \S|$)"
    r"|\b(?:error|ERROR|panic|fatal)(?:\[\w++\]| [A-Z]++\d++)?: \S|undefined reference|^\S+\.go:\d++(?::\d++)?: \S",
    r"(?:Error|Exception)\b|(?i:assertion|segmentation fault|not found|no such file|denied|undefined|cannot|panicked)",
    r"(?i)\b(?:error|fail(?:ed|ure|s)?|fatal|not ok|invalid|missing|unexpected|expected)\b|^\S+:\d++:"
    r"|^(?-i:[A-Z]{1,4}\d{3,4}) ",
)
# What a tool says after any failure, and source code that it quotes.
NO_NEWS = (
    r"(?i)^(?:g?make(?:\[\d++\])?: \*\*\* \[|npm (?:err!|error) |(?:raise|throw|except|catch) |>|\d++ +\|)"
    r"|error: (?:could not compile|aborting due|test failed|ld returned|command failed)"
    r"|^found \d++ errors?|\b0 (?:errors?|fail)|(?:\bok|\bpassed|\[ *\d++%\])$|\bwarning\b"
)
FAILED_TEST = (
    r"^(?:FAILED \S+?::(\S++)|(?:--- )?(?:FAIL|ERROR): (\S++) \(|test (\S++) \.\.\. FAILED|not ok \d++ - (.+)"
    r"|[\u25cf\u2716] (.+))"
)
# Every failing test says this much, so it tells nothing without the test's name.
GENERIC = r"(?i)assert|\bexpect(?:\(|ed:)|\bwant\b|panicked|^\S*+$"
ABSOLUTE_FOLDER = r"(?<![\w.:/\\~>)*])(?:[A-Za-z]:)?(?:[/\\][^\s/\\:'\"`]++(?=[/\\]))++"
NAMES_A_FILE = r"(?i)no such file|not found|cannot (?:find|open)|does not exist"
LOCATION = r"^\S+?\.\w{1,8}(?::\d++|\(\d++,\d++\))++:? "
TIMESTAMP = r"\[?\d{4}-\d\d-\d\d[T ][\d:.,]++Z?\]?"
NUMBER = r"\b0x[\da-f]++|\b(?=[a-f]*+\d)[\da-f-]{7,}+\b|\btmp\w++|(?<![\w.])\d[\d.,]*+(?: ?(?:[mn\u00b5]?s|sec\w*+)\b)?"


class Signature(NamedTuple):
    # The same for every showing of one error.
    key: str
    # The error as it read, redacted; "" if the command printed nothing.
    error: str
    # Whether it would mean the same from any command.
    specific: bool


def signature(command: str, output: str) -> Signature:
    lines = _lines(output)
    error = _error_line(lines)
    if re.search("|".join(ERROR_LINES[:2]), error) and not re.search(GENERIC, masked(error)):
        return Signature(content_id(masked(error)), error, True)
    test = next((found[found.lastindex or 0] for line in lines if (found := re.match(FAILED_TEST, line))), "")
    test = storable(test.partition(" (")[0], ERROR_WIDTH)
    worded = f"{error} (in {test})" if test and test not in error else error
    return Signature(content_id(masked(error), test or command), worded, False)


def cure_id(key: str) -> str:
    """The id of the lesson that an error's cure gives."""
    return content_id("command", key)


def storable(text: str, width: int) -> str:
    """A command or an error, without secrets and without this machine's folders."""
    return one_line(re.sub(ABSOLUTE_FOLDER, "...", redact(text)), width)


def masked(error: str) -> str:
    """Without what changes from one run or one machine to the next."""
    text = re.sub(LOCATION, "", re.sub(TIMESTAMP, "", error).strip()).lower()
    is_about_a_file = bool(re.search(NAMES_A_FILE, text))
    words = (_without_folders(word, is_about_a_file) for word in text.split())
    return re.sub(NUMBER, "0", " ".join(words))


def _without_folders(word: str, is_about_a_file: bool) -> str:
    """A path mostly says where the error was met. In quotes, or when a file is missing, its name is the news."""
    name = re.split(r"[/\\]", word)[-1]
    if is_about_a_file or word[0] in "'\"`":
        return name.strip("'\"`")
    return word if name == word else "path"


def _lines(output: str) -> list[str]:
    if len(output) > 2 * READ_CHARACTERS:
        output = f"{output[:READ_CHARACTERS]}\n{output[-READ_CHARACTERS:]}"
    lines = (printable(line[: 4 * READ_WIDTH]).strip()[:READ_WIDTH] for line in output.splitlines())
    return [line for line in lines if line]


def _error_line(lines: list[str]) -> str:
    # Of chained exceptions, the last is the one that was not handled.
    chained = [number for number, line in enumerate(lines) if line.startswith("Traceback (most recent")]
    if chained and any("above exception" in line for line in lines):
        lines = lines[chained[-1] :]
    telling = [line for line in lines if not re.search(NO_NEWS, line)] or lines
    found = (line for pattern in ERROR_LINES for line in telling if re.search(pattern, line))
    line = next(found, telling[-1] if telling else "")
    return storable(line.removeprefix("E   "), ERROR_WIDTH)
