"""The English by which commit messages tell of a failure, a cause or a remedy, or of nothing worth keeping."""

import re
from collections.abc import Iterable
from functools import lru_cache

from gitevolve.classify.words import stem, word_set, words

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
    whoops modernize vet vetshadow golint golangci staticcheck gosec godoc godocs jsdoc
""")
# Words that are a chore in "fix comments" and the subject matter in "parse comments inside strings".
CHORE_ALONE = word_set("""
    whitespace indent format formatting style styling comment comments type types typing annotation annotations hint
    hints ci pipeline build review feedback conflict conflicts rebase cleanup unused warning warnings prettier imports
    markup link links example examples name naming test tests testcase testcases testsuite
""")
CHORE_PHRASE = re.compile(
    r"^(?:document|clarify|rename|clean(?:ed)? ?up|refactor\w*|tidy|merged|feature request)\b"
    r"|^(?:ci|deps|types?|typing|style|tests?):"
    r"|\btype[ -](?:hint|annotation|check|signature)|\btyping\b|\b(?:review|pr) (?:comment|feedback)"
    r"|\b(?:merge conflict|pre-commit|unused (?:import|var)|(?:compiler|build) warning|cod(?:e|ing) style)"
    r"|\bfix(?:e[sd]|ing)? (?:\w+ ){0,2}test(?:s|cases?|suite)?\b(?: (?:for|on|in|with|under)\b|$)|\b(?:in|on|for) ci\b"
    r"|\blog(?:ging)? levels?\b|\bfix(?:e[sd]|ing)? (?:\w+ )?"
    r"(?:docum|annotations?(?:$| (?:for|of|on)\b)|comments?$|whitespace$|markup|name of\b)"
    r"|^(?:fix|improv|better|clarif|reword|correct|updat)\w* (?:\w+ )?(?:help|(?:error|warning|log) messages?)"
    r"(?:$| (?:text|for|in|on|of)\b)"
    r"|^remov\w+ (?:\w+ )?(?:debug|print|stray|leftover"
    r"|unnecessary|redundant|useless|dead|unused|unneeded|meaningless)\b"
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
PLAIN_FAILURE = re.compile(r"\b(?:fail(?:s|ed)?|breaks|broke|throws|threw|aborts|r[au]ns? out of|time[sd] out)\b")
LATER_CLAUSE = re.compile(r"(?<=\w\w) (?:when|whenever|after|until|unless) .*")
# A sentence with any of these may tell of the fix, or leans on another, so it is not surely a symptom.
NOT_A_SYMPTOM = re.compile(
    r"^(?:th(?:is|at|ese|ose)|it|so|also|but|otherwise|since|because|as|found|there)\b"
    r"|\b(?:fix\w*|avoid\w*|prevent\w*|ensur\w+|should|must|needs?|now|instead|no longer|patch|commit|never|if)\b"
)
CAUSE_OPENING = re.compile(
    r"the (?:root )?(?:cause|reason|culprit)\b"
    r"|(?:this|that|it)(?: \w+)? (?:is|was|happen\w+|occur\w+) (?:caused by|due to|because|a result of)\b"
)
# In a comment, these give a reason; other comments only say what the code does.
NECESSITY = word_set("""
    because since due assumed assumes assumption expects requires reason must need needs otherwise cannot cant may
    might workaround bug doesnt wont so avoid prevent ensure would could but dont
""")
NOTES_TO_SELF = word_set("todo xxx fixme copyright")
THE_FAULT = r"(?:this|that|it|these|them|th(?:e|is|at|ese) (?:\w+ )?(?:issue|problem|bug|crash|leak|race)s?)"
THIS_CHANGE = r"th(?:is|e) (?:patch|commit|change|pr|fix)"
REMEDY_OPENING = re.compile(
    rf"the (?:\w+ )?(?:fix|solution) (?:here )?(?:is|was) (?:to|simply|just)\b"
    rf"|to (?:fix|avoid|solve|address) {THE_FAULT},? "
    rf"|(?:{THIS_CHANGE} |we )?(?:fix|solve|avoid|address|resolve)\w* (?:{THE_FAULT} )?by \w+ing "
    r"|(?:this|that|it) is (?:fixed|solved|avoided) by "
)
THIS_CHANGE_DOES = re.compile(rf"{THIS_CHANGE} (\w+?)(e?)s ")
# About the commit or its author, and not about the code.
ASIDE = re.compile(
    r"(?:also,? )?(?:add|update|adjust|extend|fix|make)\w* (?:\w+ ){0,3}"
    r"(?:test(?:s|cases?)?|changelog|changes|docs?|typos?)\b"
    r"|(?:(?:a |the |unit |regression |new )*tests?(?: cases?)? (?:is|are|was|were|has|have|added)|closes|related)\b"
    r"|this (?:commit |patch |change )?(?:fixes|corrects|solves) (?:it|this|that|the \w+)(?: \(.*\))?\.?$"
    r"|(?:steps )?(?:to )?reproduce\b|(?:\w+ ){0,3}(?:suggested|requested) (?:by|during|in)\b"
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
# Many of those verbs are nouns too. Before one of these words, they are verbs.
OBJECT_OPENERS = word_set("""
    a an the this that these those it them its their all any each every both only some sure for to from on up out
    whether if with no none
""")
ONLY_VERBS = word_set("add adjust allow avoid convert ensure ignore initialize make prevent remove replace skip treat")
LEADING = word_set(
    "also so just simply always only never explicitly properly correctly therefore then and please instead"
)
# After one of these, the first word was a noun: "Import fails on Windows".
PREDICATES = word_set("is was are were of has can would will fails failed does did doesnt crashes crashed hangs")
SAFEGUARDS = word_set("check checks guard lock timeout retry limit validation fallback workaround back null nil none")
SECRET_NOUNS = ("secret", "passw", "passphrase", "credential", "creds")
EXPOSURE = word_set("hardcod hard-cod leak expos rotat revok remov delet scrub committed") | {"hard cod"}
OCCASIONS = word_set("when if on with without before after while during unless instead")
CONDITIONS = OCCASIONS | {"for", "in"}
ENGLISH = EMPTY | VERBS | FAILURE | CHORE | LEADING | CONDITIONS | NECESSITY
FIRST_UNSPACED_LETTER = "\u2e80"


@lru_cache(maxsize=256)
def split_words(text: str) -> tuple[str, ...]:
    return tuple(words(text))


def list_content_words(text: str) -> list[str]:
    """Return a text's words, without numbers and those that any message has."""
    return [word for word in split_words(text) if _is_content(word)]


def says_something(text: str, least: int = 1) -> bool:
    """Tell whether a text has at least this many words of content."""
    return _has_words(split_words(text), least)


def adds_to(said: str, sentence: str) -> bool:
    """Tell whether a sentence is more than what is already said, in the same or nearly the same words."""
    known = _list_stems(said)
    return _has_words((word for word in split_words(sentence) if stem(word) not in known), 2)


def mentions(text: str, vocabulary: frozenset[str]) -> bool:
    return not vocabulary.isdisjoint(split_words(text))


def is_chore(title: str) -> bool:
    if mentions(title, CHORE) or CHORE_PHRASE.search(title.lower()):
        return True
    subjects = [word for word in list_content_words(title) if word not in VERBS]
    return mentions(title, CHORE_ALONE) and CHORE_ALONE.issuperset(subjects)


def is_about_upkeep(sentence: str) -> bool:
    return mentions(sentence, CHORE | {"test", "tests", "ci", "comment", "comments"})


def is_aside(sentence: str) -> bool:
    return bool(ASIDE.match(sentence.lower())) and not tells_of_harm(sentence)


def tells_of_harm(text: str) -> bool:
    return mentions(text, HARM) or bool(ERROR_NAME.search(text))


def tells_of_failure(text: str) -> bool:
    return mentions(text, FAILURE) or bool(ERROR_NAME.search(text) or FAILURE_PHRASE.search(text.lower()))


def weigh_failure(sentence: str) -> int:
    """Return how plainly a sentence tells of a failure, from 0 to 2."""
    if tells_of_harm(sentence) or PLAIN_FAILURE.search(sentence.lower()):
        return 2
    return int(tells_of_failure(sentence))


def tells_of_exposed_secret(message: str) -> bool:
    """Tell whether a message speaks of a secret that was in the code."""
    about = message.lower()
    if not any(noun in about for noun in SECRET_NOUNS):
        # Long messages speak of other keys and tokens too, so those words count only on the line of the verb.
        about = "\n".join(line for line in about.split("\n") if "token" in line or "key" in line)
    return any(verb in about for verb in EXPOSURE)


def states_symptom(sentence: str) -> bool:
    """Tell whether a sentence surely says what went wrong, and nothing of the fix."""
    lowered = sentence.lower()
    if NOT_A_SYMPTOM.search(lowered) or _find_verb(sentence)[0] in VERBS or not says_something(sentence, 2):
        return False
    # "When it fails, show the line" is an instruction.
    _, _, main_clause = lowered.partition(", ")
    if lowered.startswith("when ") and _find_verb(main_clause)[0] in VERBS:
        return False
    # In "It is logged twice when a build fails", the failure is only the occasion.
    claim = LATER_CLAUSE.sub("", sentence)
    return weigh_failure(claim) == 2


def states_cause(sentence: str) -> bool:
    """Tell whether a sentence says that it gives the cause of what was told before it."""
    return bool(CAUSE_OPENING.match(sentence.lower()))


def announces_remedy(sentence: str) -> bool:
    """Tell whether a sentence opens as "The fix is to", "Fix this by" or "This patch closes" do."""
    lowered = sentence.lower()
    if REMEDY_OPENING.match(lowered):
        return True
    does = THIS_CHANGE_DOES.match(lowered)
    return bool(does and not VERBS.isdisjoint((does[1], does[1] + does[2])) and does[1] not in ("resolv", "revert"))


def opens_with_verb(title: str) -> bool:
    """Tell whether a title most likely says what was done, or what should be so."""
    verb, _ = _find_verb(title)
    return verb in VERBS or verb in ("dont", "do") or "should" in split_words(title)


def is_instruction(sentence: str) -> bool:
    """Tell whether a sentence surely opens as "Close the socket" or "Do not close the socket" do."""
    if sentence.lower().startswith(("also ", "and ")):
        return False
    verb, following = _find_verb(sentence)
    if verb == "dont" or (verb, following) == ("do", "not"):
        return True
    if verb not in VERBS or following in PREDICATES or not re.match(r"[A-Za-z']++,? ", sentence):
        return False
    return verb in ONLY_VERBS or following in OBJECT_OPENERS


def gives_reason(comment: str) -> bool:
    """Tell whether a comment says why the code is as it is. Most only say what it does."""
    if mentions(comment, NOTES_TO_SELF) or not says_something(comment, 5):
        return False
    return mentions(comment, NECESSITY) or weigh_failure(comment) == 2


def capitalise(text: str) -> str:
    """Return a text with a capital, if its first word is known to be English: `snprintf` keeps its case."""
    first = text.partition(" ")[0].replace("'", "")
    return text[0].upper() + text[1:] if first in ENGLISH else text


def _is_content(word: str) -> bool:
    return word not in EMPTY and not word.rstrip("stndrh").isdigit()


def _has_words(said: Iterable[str], least: int) -> bool:
    count = 0
    for word in filter(_is_content, said):
        # Scripts without spaces count a word for every two characters.
        count += 1 if word[-1] < FIRST_UNSPACED_LETTER else len(word) // 2
        if count >= least:
            return True
    return False


@lru_cache(maxsize=8)
def _list_stems(text: str) -> frozenset[str]:
    return frozenset(map(stem, split_words(text)))


def _find_verb(sentence: str) -> tuple[str, str]:
    """Return the word that would be the verb of an instruction, and the one after it."""
    opening = list(split_words(sentence)[:5])
    while opening and opening[0] in LEADING:
        del opening[0]
    verb, following, *_ = [*opening, "", ""]
    return verb, following
