"""The words and phrases that rules look for, written as `words.words` gives them."""

from gitevolve.classify.words import phrase_set, word_set

FIX_VERBS = word_set("fix fixes fixed fixing bugfix hotfix repair repairs repaired")
# By their start, in Chinese, Japanese, Russian, Spanish, Portuguese and French.
FOREIGN_FIX_VERBS = ("修复", "修正", "исправ", "arregl", "correg", "corrig")
SAFEGUARDS = phrase_set("null check, null checks, nil check, none check, bounds check, missing check, overflow check")
# Harm that a change can only be said to prevent or mend.
DEFECTS = phrase_set("""
    crash, crashes, crashed, crashing, segfault, segfaults, segv, sigsegv, deadlock, deadlocks, livelock, leak, leaks,
    leaked, leaking, memleak, corruption, overrun, underflow, hang, hangs, npe, oob, uaf, deref, dereference,
    uninitialized, uninitialised, buffer overflow, integer overflow, stack overflow, after free, double free,
    null pointer, race condition, data race, infinite loop, endless loop, off by one, out of bounds, by zero
""")
ERRORS = DEFECTS | phrase_set("""
    error, errors, exception, exceptions, panic, panics, traceback, overflow, regression, race, abort, fails,
    failed, failing, failure, broken
""")
SLOWNESS = phrase_set("""
    slow, slower, slowly, slowness, slowdown, faster, speedup, speed up, speeds up, latency, bottleneck, performance,
    throughput, quadratic, oom, out of memory, memory usage, memory use, cpu usage, high cpu, busy loop, timed out,
    times out, timing out
""")
GAPS = phrase_set("""
    unsupported, unimplemented, not supported, not yet supported, not implemented, not yet implemented, not support,
    doesnt support, didnt support, no support, missing feature, missing support, lacks support
""")
REQUESTS = phrase_set("""
    feature request, requested feature, users asked, user request for, please add, as requested by, requested by users
""")
RECURRENCE = phrase_set("""
    still fails, still fail, still failing, still failed, still broken, still crashes, still crashing, still leaks,
    still leaking, still hangs, still happens, still flaky, still wrong, still not working, still doesnt work,
    keeps failing, keep failing, keeps crashing, same error, same bug, same crash, same failure, not fixed,
    not fully fixed, fails again, failing again, broken again, broke again, crashes again, fix again, incomplete fix,
    really fix, fails repeatedly, refix, reappeared
""")
# In a body these tell of what the program does; in a subject, of the author.
RETRYING = phrase_set("another attempt, second attempt, third attempt, another try, yet again, once again")
TESTS = word_set("test tests testcase testcases testsuite unittest unittests spec specs pytest e2e")
PIPELINE = word_set("build builds ci deploy deploys deployment pipeline rollout compilation packaging")
FLAKY = word_set("flaky flakey flake flakes flakiness deflake")
FAILING = FLAKY | word_set("failing failed broken broke breaks")
FAILS = FAILING | word_set("fail fails failure failures breakage")
MENDS = FIX_VERBS | word_set("unbreak stabilize stabilise")
TEST_WRITING_VERBS = word_set("add adds added write test tests cover check verify assert ensure")
RELEASE_WORDS = word_set(
    "release released bump bumped version number prepare start for to the new dev dev0 alpha beta rc"
)
STYLE = phrase_set("""
    coding style, code style, codestyle, style fixes, style fix, style issues, reformat, reindent, code formatting,
    fix indentation, fix indent, whitespace fixes, whitespace cleanup, pep8, pep 8, gofmt, rustfmt, clang format
""")
# After "fix", these leave it open whether the program's behaviour was at fault.
NOT_THE_PROGRAM = TESTS | word_set("""
    build ci typo typos spelling grammar doc docs documentation docstring docstrings javadoc comment comments readme
    example examples lint linter linting style formatting indentation indent whitespace warning warnings flaky slow
    performance
""")
# Each signal that added code can raise: in which path class, and by what text.
CODE_SIGNS = {
    "log_error": (
        "code",
        ("logger.error(", "logging.error(", "log.error(", ".exception(", "console.error(", "log.Error"),
    ),
    "capability_gap": (
        "code",
        (
            "todo!(",
            "unimplemented!(",
            "raise NotImplementedError",
            "new NotImplementedException",
            "not implemented",
            "Not implemented",
        ),
    ),
    "perf_bottleneck": ("code", ("@lru_cache", "@functools.lru_cache", "@functools.cache", "useMemo(")),
    "user_feature_request": ("code", ("def ", "class ", "func ", "pub fn ", "function ", "public ")),
    "test_failure": ("test", ("mark.flaky", "@flaky", "@Flaky")),
}

# Words that the model weighs as one, so that a rare word gains from what is learned of its common fellows.
THEME_WORDS = {
    "mend": "fix fixes fixed fixing bugfix hotfix repair correct corrected resolve resolves workaround unbreak restore",
    "guard": "avoid prevent ensure handle guard protect respect preserve reject escape clamp sanitize tolerate honor "
    "check verify validate close free release reset clear initialize init terminate unlock cap",
    "harm": "crash crashes crashing segfault deadlock leak leaks leaking memleak corruption corrupt overflow underflow "
    "overrun hang hangs panic panics race regression bug npe oob uaf deref dereference uninitialized infinite cve xss",
    "wrong": "wrong incorrect incorrectly invalid broken bad missing stale properly correctly unexpected malformed "
    "spurious mismatch accidentally forgot forgotten lost erroneous bogus mistake",
    "error": "error errors fail fails failed failing failure failures exception timeout",
    "edge": "null nil none empty undefined negative zero nan nullptr eof",
    "when": "when if on after before while during unless even",
    "deny": "dont not never doesnt cannot cant only always",
    "new": "add adds added adding support supports implement implements implemented introduce introduces new allow "
    "allows enable expose provide offer create initial",
    "option": "option options flag flags setting parameter command feature api configurable customize custom ability",
    "speed": "fast faster speed speedup slow slower optimize optimise optimized optimization optimizations "
    "performance perf efficient efficiently quicker quadratic latency throughput overhead accelerate cheaper",
    "thrift": "cache caching cached memoize lazy lazily parallel parallelize batch alloc allocs allocation allocations "
    "preallocate reduce reuse copy copies clone cloning simd vectorize precompute",
    "tidy": "refactor refactored refactoring rename renamed move moved extract simplify simplified cleanup clean tidy "
    "split reorganize restructure consolidate unify dedupe deduplicate inline rework rewrite factor reorder",
    "idle": "unused dead unreachable obsolete redundant unnecessary unneeded useless legacy leftover "
    "helper helpers internal",
    "prose": "doc docs documentation document readme typo typos comment comments docstring docstrings javadoc jsdoc "
    "spelling grammar wording example examples sample samples clarify",
    "test": "test tests testing spec specs coverage flaky e2e fixture fixtures",
    "build": "build builds ci bump upgrade dependency dependencies deps cmake makefile compile compiler workflow",
}
THEMES = {word: theme for theme, listed in THEME_WORDS.items() for word in listed.split()}


def themed(*themes: str) -> frozenset[str]:
    return word_set(" ".join(THEME_WORDS[theme] for theme in themes))
