"""A lesson in words: as labelled fields, and all of a project's as a Markdown page."""

import re
from collections import defaultdict

from gitevolve.core.text import one_line
from gitevolve.memory.lessons import Lesson

SECTIONS = {
    **dict.fromkeys(("remember", "conversation", "proposal"), "Rules"),
    **dict.fromkeys(("fix", "command"), "Fixes"),
    **dict.fromkeys(("revert", "rollback"), "Taken back"),
}


def lesson_fields(lesson: Lesson) -> list[tuple[str, str]]:
    """Only those that have a value."""
    event = lesson.event
    symbols = f" ({', '.join(event['symbols'])})" if event["symbols"] else ""
    fields = [
        ("Symptom", event["symptom"]),
        ("Cause", event["cause"]),
        ("Remedy", event["remedy"]),
        ("Avoid", ", ".join(event["avoid"])),
        ("Where", ", ".join(event["paths"][:8]) + symbols if event["paths"] else ""),
        ("Signals", "" if event["paths"] else ", ".join(event["symbols"])),
        ("Test", ", ".join(event["tests"])),
        ("Before", "; ".join(event.get("earlier", [])[:3])),
        ("Wording", "written by a model" if event["wording"] == "model" else ""),
    ]
    return [(label, one_line(value, 4000)) for label, value in fields if value.strip()]


def patterns_page(lessons: list[Lesson]) -> str:
    sections = defaultdict(list)
    for lesson in sorted(lessons, key=lambda lesson: -lesson.strength):
        sections[SECTIONS.get(lesson.event["origin"], "Other lessons")].append(lesson)
    lines = ["# Patterns", "", "What this project has learned. Cite one in a commit message as `[Rule: <id>]`."]
    for title in [title for title in dict.fromkeys([*SECTIONS.values(), *sections]) if title in sections]:
        lines += ["", f"## {title}"]
        for lesson in sections[title]:
            origin = f", commit {lesson.commit[:10]}" if lesson.commit else ""
            lines += ["", f"### {markdown_text(lesson.title)}", ""]
            lines += [f"- **{label}:** {markdown_text(value)}" for label, value in lesson_fields(lesson)]
            lines.append(f"- **Id:** {markdown_text(lesson.id[:8])} ({lesson.event['timestamp'][:10]}{origin})")
    return "\n".join(lines)


def markdown_text(text: str) -> str:
    """One line that no renderer takes for markup. Code spans stay as they are, since nothing in them is."""
    code_or_markup = r"(?<!`)(`[^`]+`)(?!`)|([\\`*\[\]<>&|~#]|(?<![^\W_])_|_(?![^\W_]))"
    return re.sub(code_or_markup, lambda found: found[1] or f"\\{found[2]}", one_line(text, 4000))
