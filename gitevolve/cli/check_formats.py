"""The results of `check` for a code host: annotations, a summary, or SARIF. Commit text stays text in each."""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote

from gitevolve import __version__
from gitevolve.core.code_spans import fence_code, split_code_spans
from gitevolve.core.text import counted, one_line, printable
from gitevolve.guard.checking import CheckResult

SARIF_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
TITLES = {
    "undoes_fix": "Undoes a fix",
    "repeats_failure": "Repeats a change that failed",
    "breaks_rule": "Breaks a rule",
    "lacks_follow_up": "Lacks the follow-up to a cherry-pick",
    "weakens_fix": "Takes out part of a fix",
}
MAX_TEXT_LENGTH = 2_000
MARKDOWN_MARKS = r"[\\`*\[\]<>&|~#$]|(?<![^\W_])_|_(?![^\W_])"
# A host makes a mention or a link of these, however they are escaped. An invisible character after them stops it.
LINK_STARTS = r"@|:(?=//)|\bwww(?=\.)"
WORD_JOINER = "&#8288;"


class Remark(NamedTuple):
    """A warning or a reminder, as a host shows it."""

    type: str
    # What an `Evolve-Ack` trailer names.
    id: str
    path: str
    line: int
    # Without the place, which a host shows by itself.
    lines: list[str]
    is_warning: bool

    @property
    def title(self) -> str:
        return TITLES.get(self.type, self.type.replace("_", " ").capitalize())


def format_github(results: Sequence[CheckResult], strict: bool) -> str:
    """Return the workflow commands that put each remark on its line. Those that fail the check are errors."""
    failing = "error" if strict else "warning"
    commands = []
    for remark in _list_remarks(results):
        level = failing if remark.is_warning else "notice"
        place = f"file={_escape_property(remark.path)},line={remark.line}"
        text = _escape_data("\n".join(remark.lines))
        commands.append(f"::{level} {place},title={_escape_property(remark.title)}::{text}")
    for gap in _list_gaps(results):
        commands.append(f"::{failing} title=Not fully checked::{_escape_data(gap)}")
    return "\n".join(commands)


def format_markdown(results: Sequence[CheckResult], strict: bool) -> str:
    """Return a summary for a pull request."""
    remarks = _list_remarks(results)
    gaps = _list_gaps(results)
    warnings = sum(remark.is_warning for remark in remarks)
    counts = []
    if warnings:
        counts.append(counted(warnings, "warning"))
    if gaps:
        counts.append("not fully checked")
    if not counts:
        counts.append("no warnings")
    if len(remarks) > warnings:
        counts.append(counted(len(remarks) - warnings, "reminder"))

    lines = [f"### gitevolve: {', '.join(counts)}"]
    for remark in remarks:
        label = "Warning" if remark.is_warning else "Reminder"
        place = fence_code(f"{one_line(remark.path, MAX_TEXT_LENGTH)}:{remark.line}")
        first, *details = remark.lines
        lines += ["", f"**{label}** at {place}: {_escape_markdown(first)}"]
        if details:
            lines += ["", *(f"- {_escape_markdown(detail)}" for detail in details)]
    for gap in gaps:
        lines += ["", f"**Not fully checked:** {_escape_markdown(gap)}"]
    return "\n".join(lines)


def format_sarif(results: Sequence[CheckResult], strict: bool) -> str:
    """Return a SARIF 2.1.0 log with one run."""
    remarks = _list_remarks(results)
    gaps = _list_gaps(results)
    titles = {remark.type: remark.title for remark in remarks}
    rules = [{"id": name, "shortDescription": {"text": title}} for name, title in titles.items()]
    notifications = [{"level": "error", "message": {"text": _escape_sarif(gap)}} for gap in gaps]
    run = {
        "tool": {"driver": {"name": "gitevolve", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": not gaps, "toolExecutionNotifications": notifications}],
        "results": [_make_sarif_result(remark, strict) for remark in remarks],
    }
    return json.dumps({"$schema": SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2)


FORMATS = {"github": format_github, "markdown": format_markdown, "sarif": format_sarif}


def _list_remarks(results: Sequence[CheckResult]) -> list[Remark]:
    """Return the warnings of all results, and then the reminders."""
    warnings = []
    reminders = []
    for result in results:
        # Of several commits, each remark says which it is about.
        source = [f"In {result.commit.sha[:10]}"] if result.commit and len(results) > 1 else []
        for warning in result.warnings:
            lines = _clean_lines([warning.what, *source, *warning.lines[1:]])
            warnings.append(Remark(warning.type, warning.id, warning.path, max(warning.line, 1), lines, True))
        for reminder in result.reminders:
            lines = _clean_lines([reminder.text.removeprefix(f"{reminder.path}:{reminder.line}: "), *source])
            reminders.append(Remark(reminder.type, reminder.id, reminder.path, max(reminder.line, 1), lines, False))
    return warnings + reminders


def _list_gaps(results: Sequence[CheckResult]) -> list[str]:
    return _clean_lines(list(dict.fromkeys(result.unchecked for result in results if result.unchecked)))


def _clean_lines(lines: list[str]) -> list[str]:
    return [one_line(line, MAX_TEXT_LENGTH) for line in lines]


def _make_sarif_result(remark: Remark, strict: bool) -> dict[str, object]:
    failing = "error" if strict else "warning"
    uri = quote(remark.path, errors="surrogateescape")
    location = {"artifactLocation": {"uri": uri, "uriBaseId": "%SRCROOT%"}, "region": {"startLine": remark.line}}
    return {
        "ruleId": remark.type,
        "level": failing if remark.is_warning else "note",
        "message": {"text": _escape_sarif("\n".join(remark.lines))},
        "locations": [{"physicalLocation": location}],
        "partialFingerprints": {"precedent/v1": remark.id},
    }


def _escape_data(text: str) -> str:
    return printable(text).replace("%", "%25").replace("\n", "%0A")


def _escape_property(text: str) -> str:
    return _escape_data(text).replace(":", "%3A").replace(",", "%2C")


def _escape_markdown(text: str) -> str:
    """Return a line in which nothing is markup, a link or a mention, except that code spans stay."""
    parts = []
    for span in split_code_spans(text):
        if span.is_code:
            parts.append(fence_code(span.text))
        else:
            escaped = re.sub(MARKDOWN_MARKS, r"\\\g<0>", span.text)
            parts.append(re.sub(LINK_STARTS, rf"\g<0>{WORD_JOINER}", escaped))
    # At the start of a line, these would open a list.
    return re.sub(r"^(\d*)([-+.)])", r"\1\\\2", "".join(parts))


def _escape_sarif(text: str) -> str:
    """In a SARIF message, square brackets make a link and braces a placeholder."""
    without_links = re.sub(r"[\\\[\]]", r"\\\g<0>", text)
    return without_links.replace("{", "{{").replace("}", "}}")
