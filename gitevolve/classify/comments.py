"""How each language writes comments, and whether one line is a comment."""

from functools import lru_cache
from typing import NamedTuple

from gitevolve.classify.paths import suffix


class Syntax(NamedTuple):
    line: tuple[str, ...] = ()
    block: tuple[str, ...] = ()
    # What white space means. free: nothing; python: blocks; words: it parts words and lines; exact: anything.
    layout: str = "exact"
    # Quotes whose strings may span lines.
    long_quotes: tuple[str, ...] = ()
    # Whether 'text' and "text" are the same thing.
    either_quote: bool = False


C_BLOCK = ("/*", "*/")
UNKNOWN = Syntax()
FAMILIES = {
    "c h cc cpp cxx hpp hh hxx m mm cu ino proto rs zig sol glsl scss less jsonc json5 json": Syntax(
        ("//",), C_BLOCK, "free"
    ),
    "java kt kts scala groovy gradle cs swift dart jenkinsfile": Syntax(("//",), C_BLOCK, "free", ('"""',)),
    "go": Syntax(("//",), C_BLOCK, "free", ("`",)),
    "js jsx mjs cjs ts tsx mts cts vue svelte astro": Syntax(("//",), C_BLOCK, "free", ("`",), True),
    "php tf hcl": Syntax(("//", "#"), C_BLOCK, "free"),
    "css": Syntax((), C_BLOCK, "words"),
    "py pyi pyx pyw bzl bazel star": Syntax(("#",), (), "python", ('"""', "'''"), True),
    "sh bash zsh fish bats rb rake gemspec pl pm r jl ex exs ps1 nix cmake toml tcl awk dockerfile gemfile rakefile "
    "cmakelists.txt requirements.txt .gitignore .gitattributes .dockerignore": Syntax(("#",), (), "words"),
    "yml yaml mk am ac makefile gnumakefile justfile nim coffee conf properties": Syntax(("#",)),
    "ini cfg .editorconfig": Syntax(("#", ";")),
    "sql": Syntax(("--",), C_BLOCK, "free"),
    "lua": Syntax(("--",), ("--[[", "]]"), "free"),
    "hs elm": Syntax(("--",), ("{-", "-}")),
    "ml mli": Syntax((), ("(*", "*)"), "words"),
    "el lisp clj cljs scm rkt": Syntax((";",), (), "words"),
    "erl hrl tex": Syntax(("%",), (), "words"),
    "m4": Syntax(("dnl ", "#")),
    "html htm xml svg xsl csproj props": Syntax((), ("<!--", "-->"), "words"),
}
SYNTAXES = {name: syntax for names, syntax in FAMILIES.items() for name in names.split()}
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


@lru_cache(maxsize=8192)
def syntax_of(path: str) -> Syntax:
    name = path.rpartition("/")[2].lower().removesuffix(".in")
    return SYNTAXES.get(name) or SYNTAXES.get(suffix(name)) or SYNTAXES.get(name.partition(".")[0], UNKNOWN)


def is_comment(line: str, path: str) -> bool:
    """Whether the line, seen alone, holds a comment and nothing else. A directive is code."""
    text, syntax = line.strip(), syntax_of(path)
    if syntax.block and (text.startswith(syntax.block) or (syntax.block == C_BLOCK and continues_block(line))):
        return not text.partition(syntax.block[1])[2].strip() and not is_directive(text)
    return text.startswith(syntax.line) and not is_directive(text)


def continues_block(line: str) -> bool:
    """Whether the line has the margin of stars of a /* comment */, and is not `*ptr = 1;` or `* factor;`."""
    text = line.strip()
    if not text.startswith("*") or text.lstrip("*")[:1] not in ("", " ", "\t", "/"):
        return False
    # The margin stands one column right of the code, so its indentation is odd.
    margin = line[: line.index("*")].rpartition("\t")[2]
    return len(margin) % 2 == 1 or not (text.endswith((";", "{", ")", ",")) or " = " in text)


def is_directive(comment: str) -> bool:
    if comment.startswith(("#!", "#[", "/*+", "//export ", "// #include")):
        return True
    # Go's convention for any tool: //name:argument, with no space.
    tool, _, argument = comment[2:].partition(":")
    if comment.startswith("//") and tool.isalpha() and tool.islower() and argument[:1].isalpha():
        return True
    return comment.lstrip("/*#-{;% \t").startswith(DIRECTIVE_STARTS) or any(part in comment for part in DIRECTIVE_PARTS)
