"""The text that accepting a proposal writes. A draft carries its proposal's id, to be known by once committed."""

import re
import unicodedata

from gitevolve.core.text import counted, one_line
from gitevolve.memory.lessons import Lesson
from gitevolve.proposals.misses import Cluster
from gitevolve.proposals.replacements import Replacement
from gitevolve.proposals.reuse import Reuse
from gitevolve.recall.lesson_text import lesson_fields, markdown_text

# The format allows 64, and a name that is taken gains a hyphen and 8 characters.
MAX_NAME_LENGTH = 55
MAX_DESCRIPTION_LENGTH = 1_024
MAX_TRIGGERS = 6
# An agent reads the file raw, where an escaped path or call would mislead it.
LITERAL_FIELDS = ("Avoid", "Where", "Test")
NO_AGENT = "TODO-agent"


def marker(proposal_id: str) -> str:
    return f"<!-- gitevolve proposal {proposal_id} -->"


def skill_name(lesson: Lesson) -> str:
    """Lower-case letters, digits and single hyphens, as the Agent Skills format asks."""
    letters = unicodedata.normalize("NFKD", lesson.title).encode("ascii", "ignore").decode().lower()
    name = "-".join(re.findall(r"[a-z0-9]+", letters.replace("'", "")))
    if len(name) > MAX_NAME_LENGTH:
        name = name[: MAX_NAME_LENGTH + 1].rpartition("-")[0]
    return name or "lesson"


def skill_draft(proposal_id: str, name: str, used: Reuse) -> str:
    import yaml

    lesson = used.lesson
    front = yaml.safe_dump(
        {"name": name, "description": _description(lesson)}, sort_keys=False, allow_unicode=True, width=10_000
    )
    facts = [
        f"- **{label}:** {markdown_text(f'`{value}`' if label in LITERAL_FIELDS else value)}"
        for label, value in lesson_fields(lesson)
    ]
    quote = [f"    {one_line(line)}" for line in lesson.event["quote"]]
    commit = f", from commit {lesson.commit[:10]}" if lesson.commit else ""
    sections = [
        f"---\n{front}---",
        marker(proposal_id),
        f"# {markdown_text(lesson.title)}",
        "\n".join(facts),
        "## What changed\n\n" + "\n".join(quote) if quote else "",
        "## Origin",
        f"Lesson {markdown_text(lesson.id[:8])}{commit}, used {counted(used.uses, 'time')} in "
        f"{counted(used.sessions, 'session')}. A commit that follows it should cite `[Rule: {lesson.id[:8]}]`.",
    ]
    return "\n\n".join(filter(None, sections)) + "\n"


def routing_draft(proposal_id: str, cluster: Cluster) -> str:
    """It is meant to be committed, so it holds the words that the queries share and none of the queries."""
    triggers = cluster.words[:MAX_TRIGGERS]
    return (
        f"{marker(proposal_id)}\n"
        f"### {NO_AGENT}: {markdown_text(' '.join(triggers))}\n\n"
        f"Requests about: {', '.join(f'`{word}`' for word in triggers)}\n\n"
        f"Route to: `{NO_AGENT}`. This entry routes nothing until that name is replaced with an agent or a skill.\n"
    )


def guard_title(rule: Replacement) -> str:
    return f"Use `{rule.new}` instead of `{rule.old}`"


def guard_draft(rule: Replacement) -> str:
    return f"Warn when a line added to {', '.join(rule.scope)} has `{rule.old}`, and suggest `{rule.new}`.\n"


def _description(lesson: Lesson) -> str:
    places = [*lesson.event["paths"][:4], *lesson.event["symbols"][:3]]
    when = f"Use when working on {', '.join(places)}." if places else "Use when a task touches this subject."
    # Some clients refuse angle brackets here, and some end the front matter at any three hyphens.
    text = re.sub(r"[<>]", " ", re.sub(r"-{3,}", "-", f"{lesson.title.rstrip('.')}. {when}"))
    return one_line(text, MAX_DESCRIPTION_LENGTH)
