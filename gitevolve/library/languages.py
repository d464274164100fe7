"""Programming languages, by the endings of their files."""

from gitevolve.classify.paths import suffix

# Each language's name, the other names that a trigger may use for it, and its endings.
LANGUAGES = {
    "python": ("", "py pyi pyx"),
    "javascript": ("js node nodejs", "js mjs cjs jsx"),
    "typescript": ("ts javascript js", "ts mts cts tsx"),
    "go": ("golang", "go"),
    "rust": ("", "rs"),
    "c": ("", "c h"),
    "c++": ("cpp", "cc cpp cxx hh hpp hxx"),
    "c#": ("csharp dotnet", "cs"),
    "f#": ("fsharp dotnet", "fs"),
    "java": ("jvm", "java"),
    "kotlin": ("jvm", "kt kts"),
    "scala": ("jvm", "scala"),
    "clojure": ("jvm", "clj cljs cljc"),
    "swift": ("", "swift"),
    "objective-c": ("objc", "m mm"),
    "ruby": ("", "rb rake"),
    "php": ("", "php"),
    "perl": ("", "pl pm"),
    "lua": ("", "lua"),
    "shell": ("bash sh", "sh bash zsh"),
    "powershell": ("", "ps1 psm1"),
    "elixir": ("", "ex exs"),
    "erlang": ("", "erl"),
    "haskell": ("", "hs"),
    "ocaml": ("", "ml mli"),
    "lisp": ("elisp", "el lisp"),
    "dart": ("", "dart"),
    "zig": ("", "zig"),
    "julia": ("", "jl"),
    "r": ("", "r"),
    "sql": ("", "sql"),
    "vue": ("", "vue"),
    "svelte": ("", "svelte"),
    "css": ("", "css scss less"),
    "html": ("", "html"),
    "terraform": ("", "tf"),
    "nix": ("", "nix"),
}
BY_ENDING = {ending: name for name, (_, endings) in LANGUAGES.items() for ending in endings.split()}


def language_of(path: str) -> str | None:
    """Of a file, or of a pattern such as `*.py`."""
    return BY_ENDING.get(suffix(path))


def names_of(language: str) -> list[str]:
    return [language, *LANGUAGES[language][0].split()]
