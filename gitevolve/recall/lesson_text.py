"""A lesson in words: as labelled fields, and all of a project's as a Markdown page."""

import re

from gitevolve.core.code_spans import fence_code, split_code_spans
from gitevolve.core.plain_words import name_signal, short_id
from gitevolve.core.text import one_line, printable
from gitevolve.memory.events.lesson_events import LessonEvent, Origin, Wording
from gitevolve.memory.lessons import Lesson

OTHER_SECTION = "Other lessons"
SECTIONS: dict[str, str] = {
    Origin.REMEMBER: "Rules",
    Origin.CONVERSATION: "Rules",
    Origin.PROPOSAL: "Rules",
    Origin.FIX: "Fixes",
    Origin.COMMAND: "Fixes",
    Origin.REVERT: "Taken back",
    Origin.ROLLBACK: "Taken back",
}
MAX_PATHS = 8
MAX_EARLIER = 3
MAX_TEXT_LENGTH = 4000
MAX_QUOTE_WIDTH = 200
TAB_WIDTH = 4
# A tiny diff, put into words for the places that show no quote.
EDIT_AS_REMEDY = r"In \S+, (?:use|add|remove|keep|leave out) `.*`\."
# An underscore inside a word is no markup.
MARKUP = r"[\\`*\[\]<>&|~#]|(?<![^\W_])_|_(?![^\W_])"


def list_lesson_fields(lesson: Lesson, beside_quote: bool = False) -> list[tuple[str, str]]:
    """Return the label and text of each field that has a value. Beside the quote, none only repeats it."""
    event = lesson.event
    remedy = event.remedy
    if beside_quote and event.quote and re.fullmatch(EDIT_AS_REMEDY, remedy):
        remedy = ""
    where = ", ".join(event.paths[:MAX_PATHS])
    signals = ""
    if not event.paths:
        # With no paths, the symbols name no code.
        signals = ", ".join(map(name_signal, event.symbols))
    elif event.symbols:
        where += f" ({', '.join(event.symbols)})"
    fields = [
        ("Symptom", event.symptom),
        ("Cause", event.cause),
        ("Details", event.details),
        ("Remedy", remedy),
        ("Avoid", ", ".join(event.avoid)),
        ("Where", where),
        ("Signals", signals),
        ("Test", ", ".join(event.tests)),
        ("Before", "; ".join(event.earlier[:MAX_EARLIER])),
    ]
    if event.wording == Wording.MODEL:
        fields.append(("Wording", "written by a model"))
    return [(label, one_line(text, MAX_TEXT_LENGTH)) for label, text in fields if text.strip()]


def list_quote_lines(event: LessonEvent) -> list[str]:
    """Return the lines of a lesson's quote, safe to print and with their indentation."""
    lines = []
    for line in event.quote:
        text = " ".join(printable(line).splitlines())
        lines.append(text.expandtabs(TAB_WIDTH)[:MAX_QUOTE_WIDTH].rstrip())
    return lines


def format_patterns_page(lessons: list[Lesson]) -> str:
    """Return a Markdown page of these lessons, by their origin and the strongest first."""
    sections: dict[str, list[Lesson]] = {title: [] for title in (*SECTIONS.values(), OTHER_SECTION)}
    for lesson in sorted(lessons, key=lambda lesson: -lesson.strength):
        title = SECTIONS.get(lesson.event.origin, OTHER_SECTION)
        sections[title].append(lesson)
    lines = ["# Patterns", "", "What this project has learned. Cite one in a commit message as `[Rule: <id>]`."]
    for title, members in sections.items():
        if members:
            lines += ["", f"## {title}"]
        for lesson in members:
            lines += _format_lesson(lesson)
    return "\n".join(lines)


def escape_markdown(text: str) -> str:
    """Return one line that no renderer takes for markup. Code spans stay as they are, since nothing in them is."""
    parts = []
    for span in split_code_spans(one_line(text, MAX_TEXT_LENGTH)):
        if span.is_code:
            parts.append(fence_code(span.text))
        else:
            parts.append(re.sub(MARKUP, r"\\\g<0>", span.text))
    return "".join(parts)


def _format_lesson(lesson: Lesson) -> list[str]:
    lines = ["", f"### {escape_markdown(lesson.title)}", ""]
    for label, text in list_lesson_fields(lesson):
        lines.append(f"- **{label}:** {escape_markdown(text)}")
    shown_id = escape_markdown(short_id(lesson.id, lesson.commit))
    lines.append(f"- **Id:** {shown_id} ({lesson.event.date})")
    return lines
