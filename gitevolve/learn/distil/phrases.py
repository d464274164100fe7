"""The English by which commit messages tell of a failure, a cause or a remedy, or of nothing worth keeping."""

import re
from functools import lru_cache

from gitevolve.classify.words import word_set, words

# A message made of these alone says that something was fixed, and not what.
EMPTY = word_set("""
    a an the this that these those it its some few several various more another other again also too and or but of in
    on to for with from at by as is was be been are i we my our me up out all one two not no now just really finally
    actually hopefully maybe should try trying attempt final last previous recent new old minor small little tiny
    quick simple silly stupid dumb bad possible potential fix fixes fixed fixing fixup bugfix bugfixes hotfix bug bugs
    issue issues problem problems error errors mistake mistakes thing things stuff code commit commits change changes
    changed update updates updated tweak tweaks improvements oops whoops ups wip tmp temp todo misc work works working
    broken correct properly test tests testing testcase testcases testsuite failing failure failures case cases edge
    logic regression revert reverted reverts pr gh ticket closes refs see please thanks sorry make made merge squash
    amend broke same smaller couple bunch
""")
# Tidying, and keeping tools content: real work, but nobody needs to be told of it later.
CHORE = word_set("""
    typo typos spelling misspelled misspelling grammar wording punctuation indentation cosmetic nit nits codestyle
    lint lints linter linting eslint pylint flake8 pyflakes pep8 ruff clippy gofmt checksrc checkpatch codespell mypy
    pyright typecheck doc docs docstring docstrings documentation documented readme changelog rst travis rtd wip oops
    whoops modernize
""")
# Words that are a chore in "fix comments" and the subject matter in "parse comments inside strings".
CHORE_ALONE = word_set("""
    whitespace indent format formatting style styling comment comments type types typing annotation annotations hint
    hints ci pipeline build review feedback conflict conflicts rebase cleanup unused warning warnings prettier imports
    markup link links example examples name naming test tests testcase testcases testsuite
""")
CHORE_PHRASE = re.compile(
    r"^(?:document|rename|clean(?:ed)? ?up|refactor\w*|tidy|merged|feature request)\b"
    r"|^(?:ci|deps|types?|typing|style|tests?):"
    r"|\btype[ -](?:hint|annotation|check|signature)|\btyping\b|\b(?:review|pr) (?:comment|feedback)"
    r"|\b(?:merge conflict|pre-commit|unused (?:import|var)|(?:compiler|build) warning|cod(?:e|ing) style)"
    r"|\bfix\w* (?:\w+ ){0,2}test(?:s|cases?|suite)?\b(?: (?:for|on|in|with|under)\b|$)|\b(?:in|on|for) ci\b"
    r"|\bfix\w* (?:\w+ )?(?:docum|annotations?(?:$| (?:for|of|on)\b)|comments?$|whitespace$|markup|name of\b)"
    r"|^(?:fix|improv|better|clarif|reword|correct|updat)\w* (?:\w+ )?(?:help|(?:error|warning|log) messages?)"
    r"(?:$| (?:text|for|in|on|of)\b)"
    r"|^remov\w+ (?:\w+ )?(?:debug|print|stray|leftover|unnecessary|redundant|useless|dead)\b"
)
# Failures that make even a typo worth remembering.
HARM = word_set("""
    crash crashes crashed crashing segfault segfaults segv panic panics panicked hang hangs hanging hung deadlock
    deadlocks leak leaks leaked leaking overflow overflows underflow corrupt corrupts corrupted corruption race races
    infinite vulnerability injection xss traversal deref overrun overread freeze freezes
""")
FAILURE = HARM | word_set("""
    fail fails failed failing failure failures error errors exception raises raised throws thrown threw traceback
    break breaks broke broken breaking breakage wrong wrongly incorrect incorrectly invalid unexpected unexpectedly
    missing missed lost loses losing ignored dropped stale stuck duplicate duplicated twice regression regressed
    cannot cant couldnt wouldnt wont doesnt didnt wasnt werent unable impossible undefined uninitialized uninitialised
    dereference abort aborts aborted assertion slow flaky bogus spurious misleading confusing inconsistent mismatch
    erroneously accidentally mistakenly silently truncated garbage unsafe warning warnings complain complains rejected
    overwritten previously refused
""")
FAILURE_PHRASE = re.compile(
    r"\b(?:(?:was|were|does|did|would|could|will) not|result(?:s|ed|ing)? in|lead(?:s|ing)? to|led to|caus(?:e[sd]|ing)"
    r"|tim(?:e[sd]?|ing) out|not \w+ing|use.after.free|double.free|out.of.(?:bounds?|memory|range)|off.by.one|by zero"
    r"|null pointer|data loss|r[au]n(?:s|ning)? out of|forever|too many)\b"
)
ERROR_NAME = re.compile(r"[a-z](?:Error|Exception|Warning)\b")
CONSEQUENCE = re.compile(
    r"(?:as a result|so|thus|hence|therefore|consequently)\b"
    r"|(?:this|that|which) (?:\w+ ){0,2}(?:caus|lead|led|result|mean|ma[dk]e|br[eo]a?k|trigger)"
)
CAUSE_OPENING = re.compile(
    r"(?:because|since|caused by|due to|the (?:root )?(?:cause|reason|culprit)"
    r"|the (?:problem|issue|bug) (?:is|was) that|it turn\w+ out"
    r"|(?:this|that|it)(?: \w+)? (?:is|was|happen\w+|occur\w+) (?:caused by|due to|because|a result of))\b"
)
CAUSE = word_set("because since due assumed assumes assumption expects requires forgot reason")
# In a comment, these give a reason; other comments only say what the code does.
NECESSITY = CAUSE | word_set("must need needs otherwise cannot cant may might workaround bug doesnt wont")
REMEDY = re.compile(
    r"(?:(?:this|the) (?:patch|commit|change|pr|fix|solution)|instead|now|to (?:fix|avoid|solve|prevent|address)"
    r"|with this|let'?s|(?:we|it) (?:should|must|need to|have to)|(?:this )?(?:ensures|avoids|prevents|adds))\b"
)
PRESENT_STATE = re.compile(r"\b(?<!right )(?<!for )(?<!until )now\b|\b(?:fixed|solved?|fix \w+) by\b")
# About the commit or its author, and not about the code.
ASIDE = re.compile(
    r"(?:also,? )?(?:add|update|adjust|extend|fix|make)\w* (?:\w+ ){0,3}"
    r"(?:test(?:s|cases?)?|changelog|changes|docs?|typos?)\b"
    r"|(?:thanks|sorry|tested|verified|i(?:'ve| have)? (?:verified|tested|also))\b"
    r"|(?:test \d+|follow-?up|while at it)\b"
    r"|(?:clean(?:ed)? ?up (?:the )?(?:code|syntax)|remove (?:unnecessary|unused))\b"
    r"|(?:\w+ ){0,3}(?:found|detected|reported|spotted|discovered) (?:by|with|in|for|using)(?: \S+){1,5}$"
)
VERBS = word_set("""
    accept add adjust exit hoist inject insert invert print recompute refresh round shut sync unlock allow apply
    assign avoid block bump cache call cancel cap cast catch change check clamp clear close collect compare consider
    convert copy correct create decode defer delay delete deny detect determine disable disallow discard drop emit
    enable encode enforce ensure escape exclude extend fall fallback filter flush force forward free guard handle hold
    honor honour ignore implement import include increase inherit init initialise initialize introduce invalidate
    invoke keep let limit load lock look make mark move normalise normalize omit order parse pass pin pop prefer
    preserve prevent propagate protect provide push put quote raise read reduce refactor refuse register reject
    release reload remove rename reorder replace report require reraise reset resolve respect restore restrict retry
    return reuse revert rewrite run sanitize save send set show simplify skip sort split stop store strip support swap
    switch take throw track treat trim unset update use validate verify wait warn work wrap write
""")
LEADING = word_set("also so just simply always only never explicitly properly correctly therefore then and please")
# After one of these, the first word was a noun: "Import fails on Windows".
PREDICATES = word_set("is was are were of has can would will fails failed does did doesnt crashes crashed hangs")
SAFEGUARDS = word_set("check checks guard lock timeout retry limit validation fallback workaround back null nil none")
SECRET_NOUNS = ("secret", "passw", "passphrase", "credential", "creds")
EXPOSURE = word_set("hardcod hard-cod leak expos rotat revok remov delet scrub committed") | {"hard cod"}
CONDITIONS = word_set("when if on with without before after while during for unless instead in")


@lru_cache(maxsize=256)
def words_of(text: str) -> tuple[str, ...]:
    return tuple(words(text))


def content(text: str) -> list[str]:
    return [word for word in words_of(text) if word not in EMPTY and not word.rstrip("stndrh").isdigit()]


def says_something(text: str, least: int = 1) -> bool:
    """Scripts without spaces count a word for every two characters."""
    return sum(1 if word[-1] < "\u2e80" else len(word) // 2 for word in content(text)) >= least


def mentions(text: str, vocabulary: frozenset[str]) -> bool:
    return not vocabulary.isdisjoint(words_of(text))


def is_chore(title: str) -> bool:
    if mentions(title, CHORE) or CHORE_PHRASE.search(title.lower()):
        return True
    return all(word in CHORE_ALONE or word in VERBS for word in content(title)) and mentions(title, CHORE_ALONE)


def tells_of_harm(text: str) -> bool:
    return mentions(text, HARM) or bool(ERROR_NAME.search(text))


def tells_of_failure(text: str) -> bool:
    return mentions(text, FAILURE) or bool(ERROR_NAME.search(text) or FAILURE_PHRASE.search(text.lower()))


def tells_of_exposed_secret(message: str) -> bool:
    """Long messages speak of other keys and tokens too, so those words count only on the line of the verb."""
    lowered = message.lower()
    lines = [line for line in lowered.split("\n") if "token" in line or "key" in line]
    about = lowered if any(noun in lowered for noun in SECRET_NOUNS) else "\n".join(lines)
    return any(verb in about for verb in EXPOSURE)


def is_instruction(sentence: str) -> bool:
    """Whether it opens as "Close the socket", "Closed the socket" or "Do not close the socket" do."""
    opening = list(words_of(sentence)[:5])
    while opening and opening[0] in LEADING:
        del opening[0]
    first, second = [*opening, "", ""][:2]
    if second in PREDICATES or sentence.startswith("`") or sentence.startswith(("(", "."), len(first)):
        return False
    past = first.endswith("ed") and not VERBS.isdisjoint((first[:-1], first[:-2], first[:-3]))
    return past or first in VERBS or first in ("dont", "made") or (first, second) == ("do", "not")


def tells_of_remedy(sentence: str) -> bool:
    lowered = sentence.lower()
    if is_instruction(sentence) or REMEDY.match(lowered):
        return True
    return ("now" in lowered or " by " in lowered) and bool(PRESENT_STATE.search(lowered)) and "fail" not in lowered


def capitalised(text: str) -> str:
    """Only a word known to be English: `snprintf` keeps its case."""
    first = text.partition(" ")[0].replace("'", "")
    known = any(first in vocabulary for vocabulary in (EMPTY, VERBS, FAILURE, CHORE, LEADING, CONDITIONS, NECESSITY))
    return text[0].upper() + text[1:] if known else text
