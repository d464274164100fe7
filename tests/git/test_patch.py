"""The hooks' own patch cutter, held to unidiff on patches that real git wrote."""

import random
from itertools import groupby

import pytest
from unidiff import PatchSet

from gitevolve.git.change import ADVISORY
from gitevolve.git.patch import CONTEXT_LINES, END_OF_LISTING, FORMAT, SETTINGS, parse_change

PLAIN = ["", " ", "a", "b", "def f():", "    return 1", "é = '日本'", "x\fy", "x\ry", "x\u2028y", "\ttab"]
LIKE_A_PATCH = [
    "-",
    "+",
    "--- a/f",
    "+++ b/f",
    "-- x",
    "@@ -1 +1 @@",
    "diff --git a/x b/x",
    "\\ No newline",
    "Binary files ",
]
FILES = 60


def random_lines(chance, most):
    return [chance.choice([*PLAIN, *LIKE_A_PATCH, f"line {chance.random()}"]) for _ in range(chance.randint(0, most))]


def as_file(chance, lines, line_end):
    return line_end.join(lines) + chance.choice([line_end, line_end, ""])


def random_patch(repo, seed):
    """Git's output for many files that are added, deleted or edited in several places."""
    chance = random.Random(seed)
    before, after = {}, {}
    for number in range(FILES):
        name, line_end = f"f{number:02}.py", chance.choice(["\n", "\n", "\r\n"])
        lines = random_lines(chance, 50)
        if number % 10:
            before[name] = as_file(chance, lines, line_end)
        for _ in range(chance.randint(1, 4)):
            start = chance.randint(0, len(lines))
            lines[start : start + chance.randint(0, 3)] = random_lines(chance, 3)
        after[name] = None if number % 10 == 1 else as_file(chance, lines, line_end)
    old, new = repo.commit("Before", before), repo.commit("After", after)
    return repo.open().run(*SETTINGS, "diff-tree", *FORMAT, old, new).stdout


def edits_by_unidiff(file):
    edits = []
    for hunk in file:
        lines = [line for line in hunk if line.is_added or line.is_removed or line.is_context]
        runs = [list(run) for _, run in groupby(lines, key=lambda line: line.is_context)]
        old_line, new_line = hunk.source_start, hunk.target_start
        for number, run in enumerate(runs):
            removed = texts(line for line in run if not line.is_added)
            added = texts(line for line in run if not line.is_removed)
            if not run[0].is_context:
                before = texts(runs[number - 1])[-CONTEXT_LINES:] if number else []
                after = texts(runs[number + 1])[:CONTEXT_LINES] if number + 1 < len(runs) else []
                edits.append((old_line, new_line, removed, added, before, after, hunk.section_header.strip()))
            old_line += len(removed)
            new_line += len(added)
    return edits


def texts(lines):
    return [line.value.removesuffix("\n").removesuffix("\r") for line in lines]


@pytest.mark.parametrize("seed", range(3))
def test_every_edit_is_as_unidiff_reads_it(repo, seed):
    output = random_patch(repo, seed)
    patch = output.partition(END_OF_LISTING)[2]
    theirs = PatchSet(line.decode() + "\n" for line in patch.split(b"\n")[:-1])
    ours = parse_change(output)
    assert len(ours.files) > FILES // 2 and not ours.truncated
    assert [(file.path, file.edits) for file in ours.files] == [(file.path, edits_by_unidiff(file)) for file in theirs]


def test_a_cut_anywhere_leaves_only_whole_edits(repo):
    output = random_patch(repo, seed=3)
    whole = parse_change(output)
    chance = random.Random(3)
    patch_start = output.index(END_OF_LISTING) + len(END_OF_LISTING)
    by_bytes = [parse_change(output[:cut], False) for cut in chance.sample(range(patch_start, len(output)), 150)]
    by_lines = [parse_change(output, limits=ADVISORY._replace(file_lines=most)) for most in range(30)]
    for part in by_bytes + by_lines:
        assert part.truncated and part.paths == whole.paths
        for cut, full in zip(part.files, whole.files, strict=True):
            if not cut.truncated:
                assert cut == full
            elif cut.status in "AD":
                assert cut.added == full.added[: len(cut.added)] and cut.removed == full.removed[: len(cut.removed)]
            else:
                assert [edit[:4] for edit in cut.edits] == [edit[:4] for edit in full.edits[: len(cut.edits)]]
