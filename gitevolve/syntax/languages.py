"""The one table of languages: their names, their files, and how they write comments and strings."""

from functools import lru_cache
from typing import NamedTuple

# What white space means in a language.
FREE = "free"  # Nothing.
BLOCKS = "blocks"  # Indentation makes blocks, as in Python.
WORDS = "words"  # It parts words and lines.
EXACT = "exact"  # Anything.


class Syntax(NamedTuple):
    # What starts a comment that runs to the end of the line.
    line: tuple[str, ...] = ()
    # What opens and what closes a block comment.
    block: tuple[str, ...] = ()
    layout: str = EXACT
    # Quotes whose strings may span lines.
    long_quotes: tuple[str, ...] = ()
    # Whether 'text' and "text" are the same thing.
    either_quote: bool = False


class Language(NamedTuple):
    # Empty for files that are read by their syntax, and that no rule can name as a language.
    name: str
    # File endings or whole file names, parted by spaces.
    files: str
    syntax: Syntax
    # Other names that a rule's trigger may use.
    aliases: str = ""


C_BLOCK = ("/*", "*/")
LUA_BLOCK = ("--[[", "]]")
UNKNOWN = Syntax()
C = Syntax(("//",), C_BLOCK, FREE)
JAVA = Syntax(("//",), C_BLOCK, FREE, ('"""',))
JAVASCRIPT = Syntax(("//",), C_BLOCK, FREE, ("`",), either_quote=True)
PHP = Syntax(("//", "#"), C_BLOCK, FREE)
PYTHON = Syntax(("#",), (), BLOCKS, ('"""', "'''"), either_quote=True)
SHELL = Syntax(("#",), (), WORDS)
HASKELL = Syntax(("--",), ("{-", "-}"))
LISP = Syntax((";",), (), WORDS)
ERLANG = Syntax(("%",), (), WORDS)
MARKUP = Syntax((), ("<!--", "-->"), WORDS)

# Comments have no fingerprint, so another syntax for a file changes the fingerprints that memory has stored for it.
LANGUAGES = (
    Language("python", "py pyi pyx", PYTHON),
    Language("javascript", "js mjs cjs jsx", JAVASCRIPT, "js node nodejs"),
    Language("typescript", "ts mts cts tsx", JAVASCRIPT, "ts javascript js"),
    Language("go", "go", Syntax(("//",), C_BLOCK, FREE, ("`",)), "golang"),
    Language("rust", "rs", C),
    Language("c", "c h", C),
    Language("c++", "cc cpp cxx hh hpp hxx", C, "cpp"),
    Language("c#", "cs", JAVA, "csharp dotnet"),
    Language("f#", "fs", UNKNOWN, "fsharp dotnet"),
    Language("java", "java", JAVA, "jvm"),
    Language("kotlin", "kt kts", JAVA, "jvm"),
    Language("scala", "scala", JAVA, "jvm"),
    Language("clojure", "clj cljs", LISP, "jvm"),
    Language("clojure", "cljc", UNKNOWN),
    Language("swift", "swift", JAVA),
    Language("objective-c", "m mm", C, "objc"),
    Language("ruby", "rb rake", SHELL),
    Language("php", "php", PHP),
    Language("perl", "pl pm", SHELL),
    Language("lua", "lua", Syntax(("--",), LUA_BLOCK, FREE)),
    Language("shell", "sh bash zsh", SHELL, "bash sh"),
    Language("powershell", "ps1", SHELL),
    Language("powershell", "psm1", UNKNOWN),
    Language("elixir", "ex exs", SHELL),
    Language("erlang", "erl", ERLANG),
    Language("haskell", "hs", HASKELL),
    Language("ocaml", "ml mli", Syntax((), ("(*", "*)"), WORDS)),
    Language("lisp", "el lisp", LISP, "elisp"),
    Language("dart", "dart", JAVA),
    Language("zig", "zig", C),
    Language("julia", "jl", SHELL),
    Language("r", "r", SHELL),
    Language("sql", "sql", Syntax(("--",), C_BLOCK, FREE)),
    Language("vue", "vue", JAVASCRIPT),
    Language("svelte", "svelte", JAVASCRIPT),
    Language("css", "css", Syntax((), C_BLOCK, WORDS)),
    Language("css", "scss less", C),
    Language("html", "html", MARKUP),
    Language("terraform", "tf", PHP),
    Language("nix", "nix", SHELL),
    Language("", "cu ino proto sol glsl jsonc json5 json", C),
    Language("", "groovy gradle jenkinsfile", JAVA),
    Language("", "astro", JAVASCRIPT),
    Language("", "hcl", PHP),
    Language("", "pyw bzl bazel star", PYTHON),
    Language("", "fish bats gemspec cmake toml tcl awk dockerfile gemfile rakefile", SHELL),
    Language("", "cmakelists.txt requirements.txt .gitignore .gitattributes .dockerignore", SHELL),
    Language("", "yml yaml mk am ac makefile gnumakefile justfile nim coffee conf properties", Syntax(("#",))),
    Language("", "ini cfg .editorconfig", Syntax(("#", ";"))),
    Language("", "elm", HASKELL),
    Language("", "scm rkt", LISP),
    Language("", "hrl tex", ERLANG),
    Language("", "m4", Syntax(("dnl ", "#"))),
    Language("", "htm xml svg xsl csproj props", MARKUP),
)
BY_FILE = {file: language for language in LANGUAGES for file in language.files.split()}
# Languages that share their libraries and idioms with another.
FAMILIES = {"typescript": "javascript", "vue": "javascript", "svelte": "javascript"}


def suffix(path: str) -> str:
    """Return the last extension, in lower case and without its dot, or "" if there is none."""
    stem, _, extension = path.rpartition("/")[2].rpartition(".")
    return extension.lower() if stem else ""


@lru_cache(maxsize=8192)
def syntax_of(path: str) -> Syntax:
    """Return a file's syntax: by its whole name, its extension, or its first part, as for `Dockerfile.dev`."""
    # A template, such as config.h.in, has the syntax of the file that is made from it.
    name = path.rpartition("/")[2].lower().removesuffix(".in")
    for key in (name, suffix(name), name.partition(".")[0]):
        if key in BY_FILE and BY_FILE[key].syntax is not UNKNOWN:
            return BY_FILE[key].syntax
    return UNKNOWN


def language_of(path: str) -> str | None:
    """Return the name of the language of a file, or of a pattern such as `*.py`."""
    language = BY_FILE.get(suffix(path))
    return language.name if language and language.name else None


def names_of(language: str) -> list[str]:
    """Return the name of a language, and then its other names."""
    names = [language]
    for row in LANGUAGES:
        if row.name == language:
            names += row.aliases.split()
    return names


def family_of(language: str) -> str:
    """Return the language whose libraries and idioms this one uses; most often itself."""
    return FAMILIES.get(language, language)


def endings_of_family(family: str) -> tuple[str, ...]:
    """Return the file endings, with their dots, of all the languages of a family."""
    return tuple(f".{ending}" for ending, language in BY_FILE.items() if family_of(language.name) == family)
