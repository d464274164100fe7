"""Whether a line is a comment, and whether a comment is one that a tool obeys."""

from gitevolve.syntax.languages import C_BLOCK, Syntax, syntax_of

# Comments that a compiler, a checker or the system obeys: by how they start, and by what they hold.
DIRECTIVE_STARTS = (
    *("+build", "+kubebuilder", "cgo ", "<reference", "type: ", "syntax="),
    *("pragma", "noqa", "nolint", "nosec", "pylint:", "mypy:", "pyright:", "ruff:", "fmt:", "isort:", "cython:"),
    *("rubocop:", "frozen_string_literal", "shellcheck ", "eslint-", "eslint ", "biome-ignore", "prettier-ignore"),
    *("istanbul ", "c8 ignore", "v8 ignore", "@ts-", "@jsx", "@flow", "@vite", "@jest-", "-*-", "coding:", "coding="),
    *("NOLINT", "clang-format ", "FALLTHROUGH", "swiftlint:", "LANGUAGE ", "SBATCH", "Output:", "sourceMappingURL"),
)
DIRECTIVE_PARTS = (
    "__PURE__",
    "__NO_SIDE_EFFECTS__",
    "webpackChunkName",
    "webpackIgnore",
    "@type {",
    "@typedef",
    "---@",
)
# Tags that change what a compiler emits or warns of; the prose around them is still a comment.
TOOL_TAGS = frozenset(("@internal", "@alpha", "@beta", "@deprecated", "@nocollapse"))


def is_comment(line: str, path: str) -> bool:
    """Tell whether the line, seen alone, holds a comment and nothing else. A directive is code."""
    text = line.strip()
    syntax = syntax_of(path)
    if _is_in_block_comment(line, syntax):
        after_comment = text.partition(syntax.block[1])[2]
        return not after_comment.strip() and not is_directive(text)
    return text.startswith(syntax.line) and not is_directive(text)


def _is_in_block_comment(line: str, syntax: Syntax) -> bool:
    if line.strip().startswith(syntax.block):
        return True
    return syntax.block == C_BLOCK and continues_block(line)


def continues_block(line: str) -> bool:
    """Tell whether the line has the margin of stars of a /* comment */, and is not `*ptr = 1;` or `* factor;`."""
    text = line.strip()
    if not text.startswith("*") or text.lstrip("*")[:1] not in ("", " ", "\t", "/"):
        return False
    # The margin stands one column right of the code, so its indentation is odd.
    margin = line[: line.index("*")].rpartition("\t")[2]
    looks_like_code = text.endswith((";", "{", ")", ",")) or " = " in text
    return len(margin) % 2 == 1 or not looks_like_code


def is_directive(comment: str) -> bool:
    """Tell whether a compiler, a checker or the system obeys this comment."""
    if comment.startswith(("#!", "#[", "/*+", "//export ", "// #include")):
        return True
    # Go's convention for any tool: //name:argument, with no space.
    tool, _, argument = comment[2:].partition(":")
    if comment.startswith("//") and tool.isalpha() and tool.islower() and argument[:1].isalpha():
        return True
    words = comment.lstrip("/*#-{;% \t")
    return words.startswith(DIRECTIVE_STARTS) or any(part in comment for part in DIRECTIVE_PARTS)
