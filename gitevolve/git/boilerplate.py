"""The parts of a commit message that its author did not write: a host's lines, a bot's text, release notes."""

import re

# A bot's text runs from one of these to the end of the message. A space matches a line break too, as hosts wrap bodies.
BOT_OPENINGS = (
    r"This (?:PR|MR) contains the following updates",
    r"(?:\[!\[)?(?:Mend )?Renovate\]",
    r"Bumps (?:\[|the \S+ group|\S+ from \S+ to )",
    r"Updates the requirements on \[",
    r"Updates `\S+` from \S+ to ",
    r"(?:\[!\[)?Dependabot (?:compatibility|will resolve)",
    r"\[//\]: # \(dependabot|\W{0,9}+Dependabot is rebasing",
    r"updated-dependencies:",
    r"\| (?:datasource|Package) \|",
    r"(?:<h3>)?Snyk has created this PR",
    r"The following vulnerabilities are fixed (?:with an upgrade|by pinning)",
    r"Here is everything you need to know about this (?:update|upgrade)",
    r"This PR (?:updates|pins) \[\S+ (?:from|to) ",
    r"## About this PR \W+Updates",
    r"updates: - \[?(?:https://)?git",
    r"Flake lock file updates:",
)
BOT_TEXT = "(?m)^[ \t]*+(?:" + "|".join(BOT_OPENINGS).replace(" ", r"\s++") + ")"
# Each opening holds one of these, in lower case.
BOT_WORDS = ("update", "upgrade", "bumps", "renovate", "dependabot", "snyk", "vulnerabilities", "pins", "| ")
BOT_NAME = r"(?i)\[bot\]|\bbot\b|renovate|dependabot|greenkeeper|depfu|snyk|pyup|scala.steward|autoroll"

HIDDEN_BLOCKS = (
    r"<!-- This is an auto-generated comment.*?end of auto-generated comment.*?-->",
    r"<!--(?:(?!<!--).)*?-->",
    r"^[ \t]*+<!--.*",
    r"<details>\s*+<summary>[^<]{0,80}?(?:release\s++notes|changelog|commits).*?(?:</details>|\Z)",
)
HOST_LINES = (
    # GitHub.
    r"-{9}$|Reverts [\w.-]*+/?[\w.-]*+[#!]\d++\.?$|[-*] \[[ xX]\] |\W*+Generated with \[|\[//\]: #",
    r"Merge pull request #\d++ (?:from|in) ",
    # GitLab.
    r"See merge request \S*!\d|This reverts merge request !\d|Merge branch '\S++ into ",
    # Azure.
    r"Related work items: |Cherry[- ]picked from (?:commit `|!\d)",
    # Bitbucket.
    r"Merge in \S++ from \S++ to |Merged in \S++ \(pull request|\* commit '[0-9a-f]{40}':",
    # Gerrit.
    r"Original (?:change|issue)'s description:|# Not skipping CQ checks|(?:BUG|TBR|TEST|R|NO[A-Z]++)=",
    r"Reason for revert: <INSERT|This is a reland of |Reverted changes: ?/q/",
    # Git itself.
    r"\(cherry picked from commit |Squashed commit of the following:|commit [0-9a-f]{40,64}$",
    r"Author: .*>$|Date: ++\w{3} \w{3} \d|(?:# )?Conflicts:$|#\t",
)
HOST_LINE = "|".join(HOST_LINES)

NOTES = r"(?:release[ -]notes|change ?log|what[\u2019']s changed|upstream changes)"
NOTES_HEADING = (
    rf"(?i)[#>*_ ]*+(?:(?:\S++ ){{0,4}}?{NOTES}(?: \S+){{0,5}}?:[*_]*+"
    rf"|(?:[\w@/.-]++ v?\d\S*+ )?{NOTES}(?: (?:for|of|from|in) \S++(?: \S++)?| \(.*\))?[*_]*+"
    r"|changes (?:in|since|from) (?:\S++ )?v?\d\S*:)$"
    r"|[> ]*+#++ \[?(?:\S++ )?`?v?\d++\.\d++\.\d"
)
NOTES_WORDS = ("notes", "change", "# ")
# Lists, headings, quotations, tables, markup, indented text and versions.
NOTES_LINE = r"[-*+#>|<\[`\u2022 \t]|v?\d|(?:\w++ ){0,2}\w++:?$"
AUTHORS_HEADING = (
    r"(?i)[#* ]*+(?:symptom|problem|(?:root )?cause|why|fix|solution|remedy|summary|description)\**+(?::|$)"
)


def find_bot_text(body: str) -> int | None:
    """Return where the text of a dependency bot starts in a body, or None."""
    lowered = body.lower()
    if not any(word in lowered for word in BOT_WORDS):
        return None
    opening = re.search(BOT_TEXT, body)
    return opening.start() if opening else None


def is_bot(person: str) -> bool:
    """Tell whether a name and address, as in an author line or a trailer, are a bot's."""
    return bool(re.search(BOT_NAME, person))


def remove_hidden_blocks(body: str) -> str:
    """Return the body without HTML comments and folded release notes."""
    if "<!--" not in body and "<details>" not in body:
        return body
    return re.sub("(?ims)" + "|".join(HIDDEN_BLOCKS), "", body)


def remove_host_lines(lines: list[str]) -> list[str]:
    """Return the lines with a blank in place of each that a host or git wrote."""
    kept = []
    in_original = False
    for line in lines:
        # Gerrit quotes the whole message of the change that is reverted or landed again.
        if line.startswith("Original ") and line.endswith("description:"):
            in_original = True
        elif line and not line.startswith(">"):
            in_original = False
        is_hosts = in_original or (line and re.match(HOST_LINE, line.strip()))
        kept.append("" if is_hosts else line)
    return kept


def remove_release_notes(lines: list[str], to_the_end: bool) -> list[str]:
    """Return the lines without quoted release notes: their heading, and what follows it until plain prose resumes.

    With `to_the_end`, for the body of a dependency bump, prose does not end them.
    """
    kept = []
    in_notes = False
    previous = ""
    after_heading = False
    for line in lines:
        if _is_notes_heading(line, previous):
            in_notes = after_heading = True
        elif in_notes and line and not to_the_end:
            starts_paragraph = not previous and not after_heading
            is_prose = starts_paragraph and not re.match(NOTES_LINE, line)
            in_notes = not (is_prose or re.match(AUTHORS_HEADING, line))
            after_heading = line.startswith("#")
        kept.append("" if in_notes else line)
        previous = line
    return kept


def _is_notes_heading(line: str, previous: str) -> bool:
    lowered = line.lower()
    if not any(word in lowered for word in NOTES_WORDS):
        return False
    # The last words of a wrapped sentence are no heading.
    continues_sentence = previous[-1:].isalnum() and line[:1].islower()
    return not continues_sentence and bool(re.match(NOTES_HEADING, line))
