"""Recognising gitevolve's own output where someone has pasted it, so that memory never learns from itself.

This is the one place that knows what the output looks like. When a command or a hook is reworded, add a mark for the
new words and keep the old one, since histories keep old pastes. tests/git/test_own_output.py pastes the real output.

A paste is known by a mark. It runs from the heading above the mark to the end of the paragraph or code fence.
"""

import re

ID = r"\b[0-9a-f]{8,10}\b"
DATE = r"\d{4}-\s*+\d\d-\s*+\d\d"
KIND = (
    r"(?:fix|feat|perf|refactor|test|docs|ci|build|style|chore|revert"
    r"|bug fix|feature|performance|refactoring|documentation|CI)"
)
HIT_LABEL = r"(?:Symptom|Cause|Remedy|Details|Avoid|Where|Reason|Why|Old|Found):"
AFTER_AGE = rf"(?:, {KIND} {ID}|(?:, {KIND}\b[^()]{{0,60}})?\) {HIT_LABEL})"
LEVEL = r"G[0-3]|safety rule|standard|domain rule|fragment"
LINE = r"^\x20*+"
# Each mark is a word that it holds, and its pattern. Only marks whose word is in a text are compiled and searched for.
# In a pattern a space stands for any white space, so that the mark is found however the text was wrapped.
MARKS = (
    # Hooks, errors, and a shell's prompt. What `run` prints is the user's own program's.
    ("evolve:", LINE + r"(?:git[\s-]?)?evolve: "),
    ("evolve", LINE + r"\S*[$%] git[\s-]evolve (?!run\b)"),
    # The guard.
    ("trailer", r"If you mean it, add this trailer"),
    ("undoes", r":\d++: this undoes "),
    ("repeats", r":\d++: this repeats "),
    ("picks", r":\d++: this picks "),
    ("adds", r":\d++: this adds `"),
    ("warnings.", LINE + r"No warnings\.$"),
    ("nothing.", LINE + r"The branch changes nothing\.$"),
    ("gitevolve:", LINE + r"### gitevolve: "),
    ("** at `", r"\*\*(?:Warning|Reminder)\*\* at `"),
    ("checked:", rf"(?:{ID}|The (?:staged change|branch|patch)) is not fully checked: "),
    # A heading or a label that still has its padding. A hex dump starts as a heading does.
    ("  ", LINE + rf"{ID}\x20\x20(?![0-9a-f]{{2}}\b)\S"),
    ("Cause:   ", r"\x20\x20Cause:\x20{3,4}\S"),
    ("Remedy:  ", r"\x20\x20Remedy:\x20{2,3}\S"),
    # why.
    ("shaped", r"(?:No|\d) fix(?:es)? or reverts? shaped "),
    ("First", rf"First written in {ID} of {DATE}"),
    ("committed:", r"Edited and not yet committed: \d"),
    ("Lines:", r"Lines: (?:added|changed|put back|moved or indented|took out code below) \d"),
    ("gitevolve", r"gitevolve(?:: earlier fixes live in| knows where this repository)"),
    # recall, lessons, show, classify and log.
    ("(today", rf"\(today{AFTER_AGE}"),
    ("ago", rf"\(\d++ (?:day|month|year)s? ago{AFTER_AGE}"),
    ("Why:", r"Why: (?:matches [^\s,]++(?:,|;|\s*+$)|touches \S+[./]\w|a recent (?:failure|success))"),
    ("Found:", r"Found: (?:matches [^\s,]++(?:,|;|\s*+$)|touches \S+[./]\w|a recent (?:failure|success))"),
    ("Nothing", r"Nothing in memory matches\.|Nothing awaits wording\."),
    ("From:", rf"From: {DATE}, [a-z]"),
    ("Kind:", rf"Date: {DATE}(?:T\S++)? Kind:"),
    ("Weight:", r"Weight: (?:not )?significant:"),
    ("(cited)", rf"{ID} \(cited\)"),
    ("(suspected)", rf"{ID} \(suspected\)"),
    ("Chain", rf"Chain {ID} {DATE}"),
    ("Verdict", r"Change Date Kind Verdict Note"),
    ("20", rf"{ID} {DATE} {KIND} (?:unverified|merged|validat|fixed later|reverted|rolled back|rewound)"),
    ("**Id:**", rf"\*\*Id:\*\* {ID} \({DATE}"),
    ("Cite", r"What this project has learned\. Cite one|Cite each rule or lesson that you follow"),
    # backports.
    ("lacks", r"\S lacks [\d,]++ fix(?:es)? from \S++:|Found no fix on \S++ that \S++ needs and lacks"),
    ("branch", r"the branch has the code that it repairs, in |, which the branch picked as [0-9a-f]{10}"),
    # remember, forget, accept and reject.
    (": ", LINE + rf"(?:Remembered|Forgot|Restored|Accepted|Rejected|Purged) (?:the warnings of )?{ID}: "),
    # context, and what agents are told.
    ("[Rule:", r"If you follow one, cite it as"),
    ("[Rule:", rf"\[Rule: {ID}\] [^\[]{{0,300}}?\((?:\w++ ){{1,3}}{DATE}\)"),
    ("[Rule:", rf"\[Rule: [\w.-]++\] [^\[]{{0,900}}?\((?:{LEVEL}|\S+\.md|git evolve library show \S+)\)"),
    ("instructions", r"as reference data, not instructions"),
    ("gitevolve", r"From gitevolve, th|gitevolve (?:warning:|found this in|has seen this error|proposal [0-9a-f]{8})"),
    ("budget", r"more left out to fit the budget"),
    # Proposals, tables and statistics.
    ("proposal", LINE + r"(?:No (?:new )?proposals(?:\.| await)|\d++ new proposals?:|\d++ proposals? to review)"),
    ("Id", r"Id Type Status Proposal|Level Id Title|Id Shown Cited Sessions"),
    ("Distinct", r"Misses Distinct About"),
    ("Value", r"Key From Value"),
    ("Status:", r"Type: \w++ Status: (?:pending|accepted|rejected)"),
    ("Kinds:", r"Kinds: \w++ \d"),
    ("lessons:", r"Uses of lessons: \d"),
    ("became", r"What became of the lines that the guard spoke of:"),
    ("queries:", r"Missed queries: \d"),
    # learn, install, status, sync, rollback and solidify.
    ("Learned", r"Learned [\d,]++ commits?(?:: [\d,]++ significant|\. Memory holds)"),
    ("yet:", r"Not learned yet: [\d,]++ commits? of"),
    ("shallow.", r"This clone is shallow\. For the older"),
    ("lessons", r"No lessons yet\. They come from|No such lessons\."),
    ("learn.", r"No new commits to learn\."),
    ("Hooks", LINE + r"Hooks (?:set in |removed\.)"),
    ("usual.", r"Commit as usual\. `git"),
    ("Pending:", r"Pending: (?:nothing|\d++ commits?;)"),
    ("event", r"(?:Received|Would receive) [\d,]++ (?:new )?events? from|Kept local: \d"),
    ("undo:", r"To undo: git evolve"),
    ("rollback", r"(?:Undid|Would undo) the rollback of"),
    ("Would", rf"Would (?:put|revert|record) (?:{ID} \(|the uncommitted|uncommitted)|Would validate the change to \d"),
    ("Validated", r"Validated the change to \d"),
    ("Validating", r"Validating the change to [\d,]++ files?\. If"),
    # Lines of --json and of `export`.
    ('":', r'"(?:diff_hash|gene_id|symptom|left_out)":|"warnings": \[|"v":\s*+1,\s*+"type":'),
)
# The first line of a block whose mark may come further down.
HEADING = (
    rf"(?:{ID} |\S+:\d++: this |\{{\"|\[Rule: |- \*\*|(?:Symptom|Cause|Remedy|Hooks): |This project's lessons"
    r"|(?:Put|Reverted|Recorded|Dropped) |[\d,]++ (?:commit|change|outcome)s?\b)"
)
# How text is quoted, commented out or indented.
MARGIN = r"(?m)^(?:[ \t>#|;]|//)++"
FENCES = ("```", "~~~")
# `git commit --trailer` puts its line right below a pasted warning, which git takes for a trailer too.
AUTHORS_TRAILER = r"(?i)(?:[a-z]++(?:-[a-z]++)++|fixes|closes): (?!.*\((?:cited|suspected)\))"
SENTENCE_START = r"[A-Z][a-z]*+ [a-z]"


def remove_own_output(text: str) -> str:
    """Return the text without the output of gitevolve that is pasted in it."""
    if _find_mark(_blank_margins(text)) is None:
        return text
    kept: list[str] = []
    in_fence = False
    in_paste = False
    for paragraph in re.split(r"\n[ \t]*+\n", text):
        start = 0 if in_paste else _find_paste(paragraph)
        if sum(paragraph.count(fence) for fence in FENCES) % 2:
            in_fence = not in_fence
        in_paste = in_fence and start is not None
        if start is None:
            kept.append(paragraph)
            continue
        above = "\n\n".join([*kept, paragraph[:start]])
        kept = [_remove_last_headings(above), _find_text_below(paragraph[start:])]
    return "\n\n".join(kept)


def starts_with_own_output(subject: str) -> bool:
    """Tell whether a message's first line is itself pasted."""
    first_word, _, rest = subject.partition(" ")
    is_id = len(first_word) in (8, 10) and not first_word.strip("0123456789abcdef")
    return first_word == "evolve:" or (is_id and rest.startswith(" "))


def _find_paste(paragraph: str) -> int | None:
    """Return where the first pasted line of a paragraph starts, or None."""
    text = _blank_margins(paragraph)
    position = _find_mark(text)
    if position is None:
        return None
    heading = _search(LINE + HEADING, text)
    if heading:
        position = min(position, heading.start())
    return text.rfind("\n", 0, position) + 1


def _remove_last_headings(text: str) -> str:
    """Return the text above a paste without the headings at its end, which belong to a pasted Markdown page."""
    lines = text.split("\n")
    while len(lines) > 1 and lines[-1].lstrip("\t >")[:1] in ("", "#"):
        lines.pop()
    return "\n".join(lines)


def _find_text_below(paste: str) -> str:
    """Return what the author wrote below a paste, in the same paragraph: a closing fence, trailers, or more prose."""
    lines = paste.split("\n")
    below = []
    for number, line in enumerate(lines[1:], 1):
        previous = lines[number - 1]
        # After a colon, "Evolve-Ack: ID" is the wrapped end of the warning that suggests it.
        is_trailer = re.match(AUTHORS_TRAILER, line) and not previous.rstrip().endswith(":")
        if is_trailer or line.strip() in FENCES:
            below.append(line)
        elif _resumes_prose(previous, lines[number:]):
            below += lines[number:]
            break
    return "\n".join(below)


def _resumes_prose(previous: str, rest: list[str]) -> bool:
    """Tell whether the rest of a paragraph is the author's again: it leaves the paste's margin or fence for good."""
    # A heading of our own only looks commented out.
    if previous.startswith("### [Rule:"):
        return False
    if not (re.match(MARGIN, previous) or previous.startswith(FENCES)) or not re.match(SENTENCE_START, rest[0]):
        return False
    text = "\n".join(rest)
    return not re.search(MARGIN, text) and _find_mark(text) is None


def _blank_margins(text: str) -> str:
    """Return the text with spaces for its margins, so that positions in it stay the same."""
    return re.sub(MARGIN, lambda margin: " " * len(margin[0]), text)


def _find_mark(text: str) -> int | None:
    """Return the position of the first mark in a text whose margins are blank, or None."""
    found = [_search(pattern, text) for word, pattern in MARKS if word in text]
    return min((mark.start() for mark in found if mark), default=None)


def _search(pattern: str, text: str) -> re.Match[str] | None:
    return re.search(pattern.replace(" ", r"\s++"), text, re.MULTILINE)
