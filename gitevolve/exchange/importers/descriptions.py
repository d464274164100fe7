"""A pull request's description without what its author did not write: the template, checklists and bots' text."""

import re
from collections.abc import Iterable, Set
from typing import NamedTuple

from gitevolve.core.text import printable
from gitevolve.git import boilerplate
from gitevolve.git.objects import read_blobs
from gitevolve.git.own_output import remove_own_output
from gitevolve.git.repo import Repo

# GitHub's own limit.
MAX_READ_LENGTH = 65_536
# A file, or a folder of them, in any of the places where GitHub looks.
TEMPLATE_PATHS = tuple(f":(top,icase){folder}pull_request_template*" for folder in ("", ".github/", "docs/"))
MAX_TEMPLATE_COMMITS = 200

# Bots put what they add between two comments.
BOT_BLOCKS = (
    r"<!--[^<>]{0,80}?\b(?:start|begin)\b[^<>]{0,80}-->(?:(?!<!--).)*+<!--[^<>]{0,80}?\bend\b[^<>]{0,80}-->",
    r"<!-- ?(?P<name>[\w-]{1,40}) ?-->(?:(?!<!--).)*+<!-- ?/(?P=name) ?-->",
)
PICTURE = r"!\[[^\[\]\n]*+\]\([^()\s]*+\)|</?(?:img|picture|source|video|details|summary|br|sub|sup)\b[^<>]*+>"
LINK = r"\[([^\[\]\n]*+)\]\(https?://[^()\s]*+\)"
FENCE = r"\s*+(?:```|~~~)"
HEADING = r"#{1,6} |\*\*[^*]++\*\*:?$"
CHECKBOX = r"\s*+(?:[-*+]|\d++\.) ++\[[ xX]?\]"
RULE = r"\s*+[-*_=]{3,}$"
# Such a line points elsewhere, and says nothing itself.
POINTER = r"(?i)[-* ]*+(?:(?:fix|close|resolve|ref|see)\w*+:? *+)?(?:(?:#\d++|https?://\S++)[,. ]*+)++$"
# These sections tell of the review, and not of the change.
REVIEW_HEADING = (
    r"(?i)\W*+(?:(?:\w++ ){0,2}checklist|test(?:s|ing| plan)?\W*+$|how (?:has|was|did|to)\b.*\btest|screenshots?\b"
    r"|types? of change|summary by \w++\W*+$|walkthrough\W*+$)"
)
# Even where it is the template's, such a heading says what the text below it is.
LABEL_HEADING = r"(?i).*\b(?:symptom|problem|bug|cause|why|fix|solution|remedy|behaviou?r)\b"


class Section(NamedTuple):
    heading: str
    lines: list[str]


def read_template_lines(repo: Repo, commits: Iterable[str]) -> set[str]:
    """Return the folded lines of every pull request template that these commits or their ancestors have had."""
    tips = "".join(f"{sha}\n" for sha in commits)
    if not tips:
        return set()
    changing = repo.text("rev-list", f"-n{MAX_TEMPLATE_COMMITS}", "--stdin", "--", *TEMPLATE_PATHS, stdin=tips)
    options = ("--stdin", "-r", "--root", "--no-commit-id", "--no-renames")
    listing = repo.text("diff-tree", *options, "--", *TEMPLATE_PATHS, stdin=f"{changing}\n")
    # Each line has two modes, and then the old and the new blob.
    blobs = [line.split()[3] for line in listing.split("\n") if line.startswith(":")]

    lines: set[str] = set()
    for content in read_blobs(repo, blobs, lenient=True):
        text = (content or b"").decode("utf-8-sig", errors="replace")[:MAX_READ_LENGTH]
        # With its comments too, since an author may take away only their marks.
        for form in (text, _remove_hidden(text)):
            lines.update(map(_fold, form.split("\n")))
    return lines - {""}


def find_own_words(description: str, template_lines: Set[str]) -> str:
    """Return the author's own part of a description, still as Markdown."""
    text = _remove_hidden(description[:MAX_READ_LENGTH])
    text = text[: boilerplate.find_bot_text(text)]
    lines = remove_own_output(text).split("\n")

    kept = []
    has_heading = False
    for section in _split_sections(lines, template_lines):
        body = "\n".join(section.lines).strip("\n")
        if not body.strip() or re.match(REVIEW_HEADING, section.heading):
            continue
        is_templates = _fold(section.heading) in template_lines and not re.match(LABEL_HEADING, section.heading)
        # After a heading that was kept, the next is needed to end its section.
        if section.heading and (has_heading or not is_templates):
            kept.append(section.heading)
            has_heading = True
        kept.append(body)
    return re.sub(r"\n{3,}", "\n\n", "\n\n".join(kept))


def _remove_hidden(text: str) -> str:
    """Return a text without comments, the blocks that bots add, pictures and the addresses of links."""
    text = printable(text.replace("\r\n", "\n").replace("\r", "\n"))
    text = re.sub("(?is)" + "|".join(BOT_BLOCKS), "", text)
    text = boilerplate.remove_hidden_blocks(text)
    text = re.sub(PICTURE, "", text)
    return re.sub(LINK, r"\1", text)


def _split_sections(lines: list[str], template_lines: Set[str]) -> list[Section]:
    """Group the author's lines under their headings. Code is kept as it stands."""
    sections = [Section("", [])]
    in_code = False
    in_checklist = False
    for line in map(str.rstrip, lines):
        is_fence = bool(re.match(FENCE, line))
        if is_fence:
            in_code = not in_code
        if is_fence or in_code:
            sections[-1].lines.append(line)
            continue
        continues_item = in_checklist and line.startswith((" ", "\t"))
        in_checklist = continues_item or bool(re.match(CHECKBOX, line))
        if re.match(HEADING, line):
            sections.append(Section(line, []))
        elif in_checklist or _is_boilerplate(line, template_lines):
            sections[-1].lines.append("")
        else:
            sections[-1].lines.append(line)
    return sections


def _is_boilerplate(line: str, template_lines: Set[str]) -> bool:
    if _fold(line) in template_lines or re.match(RULE, line) or re.match(POINTER, line):
        return True
    return boilerplate.remove_host_lines([line]) == [""]


def _fold(line: str) -> str:
    return " ".join(line.casefold().split())
