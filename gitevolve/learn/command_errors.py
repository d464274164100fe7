"""Finding the error in a command's output, and knowing it again when paths, numbers and timings have changed."""

import re
from typing import NamedTuple

from gitevolve.core.text import one_line, printable
from gitevolve.memory.events.base import content_id
from gitevolve.memory.redact import redact

# Of each end of the output: a compiler says it first, and a test runner last.
READ_CHARACTERS = 64 * 1024
READ_WIDTH = 500
ERROR_WIDTH = 200
QUOTES = "'\"`"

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
    """The error of a failed command."""

    # The same for every showing of one error.
    key: str
    # The error as it read, redacted; "" if the command printed nothing.
    error: str
    # Whether it would mean the same from any command.
    specific: bool


def find_signature(command: str, output: str) -> Signature:
    """Return the error in a failed command's output, with a key to know it again by."""
    lines = _split_output(output)
    error = _find_error_line(lines)
    masked = mask_error(error)
    is_telling = re.search("|".join(ERROR_LINES[:2]), error)
    if is_telling and not re.search(GENERIC, masked):
        return Signature(content_id(masked), error, specific=True)

    # A vague error is only the same one in the same test, or else from the same command.
    test = _find_failed_test(lines)
    if test and test not in error:
        error = f"{error} (in {test})"
    return Signature(content_id(masked, test or command), error, specific=False)


def cure_id(key: str) -> str:
    """Return the id of the lesson that an error's cure gives."""
    return content_id("command", key)


def make_storable(text: str, width: int) -> str:
    """Return a command or an error on one line, without secrets and without this machine's folders."""
    without_folders = re.sub(ABSOLUTE_FOLDER, "...", redact(text))
    return one_line(without_folders, width)


def mask_error(error: str) -> str:
    """Return an error without what changes from one run or one machine to the next."""
    text = re.sub(TIMESTAMP, "", error).strip()
    text = re.sub(LOCATION, "", text).lower()
    is_about_a_file = bool(re.search(NAMES_A_FILE, text))
    words = [_mask_path(word, is_about_a_file) for word in text.split()]
    return re.sub(NUMBER, "0", " ".join(words))


def _mask_path(word: str, is_about_a_file: bool) -> str:
    """Return a word with any path masked, since a path mostly says where the error was met."""
    name = re.split(r"[/\\]", word)[-1]
    # In quotes, or when a file is missing, its name is the news.
    if is_about_a_file or word[0] in QUOTES:
        return name.strip(QUOTES)
    if name == word:
        return word
    return "path"


def _split_output(output: str) -> list[str]:
    """Return the lines at both ends of the output, printable and bounded, without the blank ones."""
    if len(output) > 2 * READ_CHARACTERS:
        output = f"{output[:READ_CHARACTERS]}\n{output[-READ_CHARACTERS:]}"
    lines = []
    for raw_line in output.splitlines():
        # Colour codes may take up most of a raw line.
        line = printable(raw_line[: 4 * READ_WIDTH]).strip()
        if line:
            lines.append(line[:READ_WIDTH])
    return lines


def _find_error_line(lines: list[str]) -> str:
    """Return the line that best says what went wrong, fit to be stored."""
    # Of chained exceptions, the last is the one that was not handled.
    tracebacks = [number for number, line in enumerate(lines) if line.startswith("Traceback (most recent")]
    is_chained = any("above exception" in line for line in lines)
    if tracebacks and is_chained:
        lines = lines[tracebacks[-1] :]
    news = [line for line in lines if not re.search(NO_NEWS, line)]
    line = _pick_most_telling(news or lines)
    return make_storable(line.removeprefix("E   "), ERROR_WIDTH)


def _pick_most_telling(lines: list[str]) -> str:
    for pattern in ERROR_LINES:
        for line in lines:
            if re.search(pattern, line):
                return line
    return lines[-1] if lines else ""


def _find_failed_test(lines: list[str]) -> str:
    """Return the name of the first test that failed, or ""."""
    for line in lines:
        match = re.match(FAILED_TEST, line)
        if match:
            # Each runner has its own group in the pattern.
            name = match[match.lastindex or 0]
            return make_storable(name.partition(" (")[0], ERROR_WIDTH)
    return ""
