"""The English by which commit messages tell of a failure, a cause or a remedy, or of nothing worth keeping."""

import re


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


# A message made of these alone says that something was fixed, and not what.
EMPTY = _set("""
    a an the this that these those it its some few several various more another other again also too and or but of in on
    to for with from at by as is was be been are i we my our me up out all one two not no now just really finally actually
    hopefully maybe should try trying attempt final last previous recent new old minor small little tiny quick simple
    silly stupid dumb bad possible potential fix fixes fixed fixing fixup bugfix bugfixes hotfix bug bugs issue issues
    problem problems error errors mistake mistakes thing things stuff code commit commits change changes changed update
    updates updated tweak tweaks oops whoops ups wip tmp temp todo misc work works working broken correct properly
    test tests testing testcase testsuite failing failure failures case cases edge logic regression revert reverted
    pr gh ticket closes refs see please thanks sorry make made it's merge squash amend
""")
# Tidying, and keeping tools content: real work, but nobody needs to be told of it later.
CHORE = re.compile(
    r"\b(?:typos?|spell\w*|misspel\w*|grammar|wording|punctuation|whitespaces?|indent\w*|(?:re)?formatting|code ?style|style"
    r"|cosmetic|nits?|lint\w*|eslint|pylint|flake8?|pyflakes|pep ?-?8|ruff|clippy|prettier|gofmt|checksrc|checkpatch|codespell"
    r"|mypy|pyright|typing|type[ -](?:hint|annotation|check|error|definition|signature)\w*|types|annotations?"
    r"|docs?|docstrings?|documentation|readme|changelog|comments?|ci|travis|rtd|coverage|pre-commit"
    r"|review|feedback|merge conflicts?|rebase|clean(?:ed)? ?-?ups?|unused|(?:compiler|build) warnings?|wip|oops|whoops)\b"
)
# Failures that make even a typo worth remembering.
HARM = _set("""
    crash crashes crashed crashing segfault segfaults segv panic panics panicked hang hangs hanging hung deadlock deadlocks
    leak leaks leaked leaking overflow overflows underflow corrupt corrupts corrupted corruption race races traceback
    infinite vulnerability injection xss overrun overread freeze freezes
""")
FAILURE = HARM | _set("""
    fail fails failed failing failure failures error errors exception exceptions raises raised throws thrown threw
    break breaks broke broken breaking breakage wrong wrongly incorrect incorrectly invalid unexpected unexpectedly
    missing missed lost loses losing ignored dropped stale stuck duplicate duplicated twice regression regressed
    cannot can't couldn't wouldn't won't doesn't didn't wasn't weren't isn't aren't unable impossible never
    undefined uninitialized uninitialised dereference abort aborts aborted assertion timeouts slow flaky bogus spurious
    misleading confusing inconsistent mismatch erroneously accidentally mistakenly silently truncated garbage unsafe
    warning warnings complains rejected overwritten previously otherwise
""")
FAILURE_PHRASE = re.compile(
    r"[a-z](?:error|exception|warning)\b|\b(?:was|were|is|are|does|did|would|could|will|may|might) not\b"
    r"|\b(?:result(?:s|ed|ing)? in|lead(?:s|ing)? to|led to|caus(?:es|ing)|used to|time[sd] out|not \w+ing"
    r"|use.after.free|double.free|out.of.bounds|off.by.one|by zero|null pointer|data loss)\b"
)
CAUSE_OPENING = re.compile(
    r"(?:because|since|the (?:root )?(?:cause|reason|culprit)|the (?:problem|issue|bug) (?:is|was) that|it turns out"
    r"|(?:this|that|it) (?:is|was) (?:caused by|due to))\b"
)
CAUSE = re.compile(r"\b(?:because|since|due to|caused by|assum\w+|expects?|requires?|forgot|reason|turns out)\b")
REMEDY = re.compile(
    r"^(?:this|the) (?:patch|commit|change|pr|fix|solution)\b|^(?:instead|now|to (?:fix|avoid|solve|prevent|address))\b"
    r"|^with this\b|^let'?s |\b(?:we|is|are|will|it) now\b|\bnow \w+s\b|\b(?:fixed|solved?|fix \w+) by\b"
    r"|^(?:we|it) (?:should|must|need to|have to)\b|^this (?:makes|ensures|avoids|prevents|adds|allows)\b"
)
# About the commit or its author, and not about the code.
ASIDE = re.compile(
    r"^(?:also,? )?(?:add|update|adjust|extend|fix)\w* (?:\w+ ){0,3}(?:tests?|changelog|changes|docs?|documentation|typos?)\b"
    r"|^(?:thanks|sorry|tested|verified|i (?:verified|tested|also|have tested)|(?:found|detected|reported|spotted) (?:by|with))\b"
    r"|^(?:test \d+|follow-?up to|regression (?:from|since) [0-9a-f]{7})"
)
VERBS = _set("""
    accept add adjust allow apply assign avoid block bump call cancel cap cast catch change check clamp clear close compare
    convert copy correct decode defer delay delete detect disable disallow discard drop emit enable encode enforce ensure
    escape exclude fall fallback filter flush force forward free guard handle hold honor honour ignore implement import
    include increase inherit init initialise initialize invalidate keep let limit load lock look make mark move normalise
    normalize omit parse pass pin prefer preserve prevent propagate protect provide put quote raise read reduce refuse
    register reject release reload remove rename reorder replace report require reset resolve respect restore restrict retry
    return reuse revert rewrite run sanitize save send set show skip sort split stop store strip support swap switch take
    throw track treat trim unset update use validate verify wait warn wrap write
""")
LEADING = _set("also so just simply always only never explicitly properly correctly therefore then we and please")


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\W\d][\w']*+", text.lower())


def says_something(text: str, least: int = 1) -> bool:
    """Scripts without spaces count a word for every two characters."""
    found = [word for word in words_of(text) if word not in EMPTY]
    return sum(1 if word[0] < "\u2e80" else len(word) // 2 for word in found) >= least


def is_chore(text: str) -> bool:
    return bool(CHORE.search(text.lower()))


def tells_of_harm(text: str) -> bool:
    return not HARM.isdisjoint(words_of(text)) or bool(re.search(r"[a-z](?:Error|Exception)\b", text))


def tells_of_failure(text: str) -> bool:
    return not FAILURE.isdisjoint(words_of(text)) or bool(FAILURE_PHRASE.search(text.lower()))


def is_instruction(sentence: str) -> bool:
    """Whether it opens as "Close the socket", "Closed the socket" or "Do not close the socket" do."""
    opening = [word.strip(",") for word in sentence.lower().split(" ", 5)[:5]]
    while len(opening) > 1 and opening[0] in LEADING:
        del opening[0]
    first, second = [*opening, ""][:2]
    if second in ("is", "was", "are", "were", "of", "has", "can", "would", "fails", "failed", "does", "did"):
        return False
    past = first.endswith("ed") and not VERBS.isdisjoint((first[:-1], first[:-2], first[:-3]))
    return past or first in VERBS or first in ("don't", "dont", "made") or (first, second) == ("do", "not")
