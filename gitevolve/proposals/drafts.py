"""The text that accepting a proposal writes. A draft carries its proposal's id, to be known by once committed."""

import re
import unicodedata

from gitevolve.core.plain_words import short_id
from gitevolve.core.text import counted, one_line
from gitevolve.memory.lessons import Lesson
from gitevolve.proposals.misses import Cluster
from gitevolve.proposals.replacements import Replacement
from gitevolve.proposals.reuse import Reuse
from gitevolve.recall.lesson_text import escape_markdown, list_lesson_fields, list_quote_lines

# The format allows 64, and a name that is taken gains a hyphen and 8 characters.
MAX_NAME_LENGTH = 55
MAX_DESCRIPTION_LENGTH = 1_024
DESCRIBED_PATHS = 4
DESCRIBED_SYMBOLS = 3
# Wide enough that YAML never folds a line.
YAML_WIDTH = 10_000
MAX_TRIGGERS = 6
# An agent reads the file raw, where an escaped path or call would mislead it.
LITERAL_FIELDS = ("Avoid", "Where", "Test")
NO_AGENT = "TODO-agent"


def marker(proposal_id: str) -> str:
    """Return the comment by which a proposal's draft is known."""
    return f"<!-- gitevolve proposal {proposal_id} -->"


def name_skill(lesson: Lesson) -> str:
    """Return a name of lower-case letters, digits and single hyphens, as the Agent Skills format asks."""
    decomposed = unicodedata.normalize("NFKD", lesson.title)
    letters = decomposed.encode("ascii", "ignore").decode()
    words = re.findall(r"[a-z0-9]+", letters.lower().replace("'", ""))
    name = "-".join(words)
    if len(name) > MAX_NAME_LENGTH:
        name, _, _cut_word = name[: MAX_NAME_LENGTH + 1].rpartition("-")
    return name or "lesson"


def draft_skill(proposal_id: str, name: str, reuse: Reuse) -> str:
    """Return the SKILL.md for a lesson."""
    lesson = reuse.lesson
    sections = [
        _format_front_matter(name, lesson),
        marker(proposal_id),
        f"# {escape_markdown(lesson.title)}",
        _format_facts(lesson),
        _format_quote(lesson),
        _format_origin(reuse),
    ]
    return "\n\n".join(section for section in sections if section) + "\n"


def draft_routing(proposal_id: str, cluster: Cluster) -> str:
    """Return the routing entry for a cluster of missed queries.

    It is meant to be committed, so it holds the words that the queries share and none of the queries.
    """
    triggers = cluster.words[:MAX_TRIGGERS]
    heading = escape_markdown(" ".join(triggers))
    quoted = ", ".join(f"`{word}`" for word in triggers)
    return (
        f"{marker(proposal_id)}\n"
        f"### {NO_AGENT}: {heading}\n\n"
        f"Requests about: {quoted}\n\n"
        f"Route to: `{NO_AGENT}`. This entry routes nothing until that name is replaced with an agent or a skill.\n"
    )


def draft_guard(rule: Replacement) -> str:
    """Return what accepting a guard rule will do, in words."""
    scope = ", ".join(rule.scope)
    return f"Warn when a line added to {scope} has `{rule.old}`, and suggest `{rule.new}`.\n"


def _format_front_matter(name: str, lesson: Lesson) -> str:
    # Slow to import, and only a skill needs it.
    import yaml

    fields = {"name": name, "description": _describe_skill(lesson)}
    text = yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, width=YAML_WIDTH)
    return f"---\n{text}---"


def _describe_skill(lesson: Lesson) -> str:
    """Return the line that tells an agent when to use a skill."""
    subjects = lesson.event.paths[:DESCRIBED_PATHS] + lesson.event.symbols[:DESCRIBED_SYMBOLS]
    if subjects:
        when = f"Use when working on {', '.join(subjects)}."
    else:
        when = "Use when a task touches this subject."
    text = f"{lesson.title.rstrip('.')}. {when}"
    # Some clients end the front matter at any three hyphens, and some refuse angle brackets here.
    text = re.sub(r"-{3,}", "-", text)
    text = re.sub(r"[<>]", " ", text)
    return one_line(text, MAX_DESCRIPTION_LENGTH)


def _format_facts(lesson: Lesson) -> str:
    lines = []
    for label, value in list_lesson_fields(lesson, beside_quote=True):
        if label in LITERAL_FIELDS:
            value = f"`{value}`"
        lines.append(f"- **{label}:** {escape_markdown(value)}")
    return "\n".join(lines)


def _format_quote(lesson: Lesson) -> str:
    if not lesson.event.quote:
        return ""
    lines = [f"    {line}" for line in list_quote_lines(lesson.event)]
    return "## What changed\n\n" + "\n".join(lines)


def _format_origin(reuse: Reuse) -> str:
    lesson = reuse.lesson
    name = escape_markdown(short_id(lesson.id, lesson.commit))
    source = f"The lesson of commit {name}" if lesson.commit else f"Lesson {name}"
    times = counted(reuse.uses, "time")
    sessions = counted(reuse.sessions, "session")
    return f"## Origin\n\n{source}, used {times} in {sessions}. A commit that follows it should cite `[Rule: {name}]`."
