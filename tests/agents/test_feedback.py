import pytest

from gitevolve.context.coaching.feedback import CORRECTION, PRAISE, find_feedback, is_trivial

PRAISES = [
    "Perfect!",
    "that's perfect, thanks. Now add the docs",
    "Good job",
    "Yes, exactly.",
    "ok that worked",
    "That\u2019s exactly what I wanted",
    "great, works now. Can you commit it?",
]
CORRECTIONS = [
    "that is wrong, undo it",
    "No, use pnpm here",
    "I told you not to touch the migrations",
    "Never edit generated files by hand.",
    "Nice work, but from now on run the linter first",
    "we don't use mocks in this project",
    "That's not what I asked for",
    "Don't use print, use logging",
    "Actually, we use pnpm here",
    "use tabs instead of spaces",
    "Use pathlib, not os.path",
]
NEITHER = [
    "this is not perfect",
    "what exactly broke?",
    "what exactly is broken",
    "should I use the standard library?",
    "almost perfect",
    "perfect, but it still crashes",
    "write a perfect hash with exactly three probes",
    "the parser should reject empty input",
    "is that wrong?",
    'print "good job" when `that is wrong` is false',
    "no worries, use whichever you like",
    "never mind",
    "don't worry about it",
    "use the parser to list files that are not empty",
    "it works now only on Linux",
    "check that works on Windows",
    "",
]


@pytest.mark.parametrize(("prompts", "expected"), [(PRAISES, PRAISE), (CORRECTIONS, CORRECTION), (NEITHER, "")])
def test_feedback(prompts, expected):
    assert {prompt: find_feedback(prompt) for prompt in prompts} == dict.fromkeys(prompts, expected)


def test_replies_are_trivial_and_subjects_are_not():
    replies = [
        "",
        "yes",
        "ok, go ahead",
        "Thanks!",
        "2",
        "/compact",
        "try again please",
        "why?",
        "danke",
        "\u597d\u7684",
    ]
    subjects = [
        "fix the upload",
        "read_header",
        "upload.py",
        "/review the parser",
        "\u4e0a\u4f20\u65f6\u7a0b\u5e8f\u5d29\u6e83",
    ]
    assert [prompt for prompt in replies + subjects if is_trivial(prompt)] == replies
