"""Taking a project's details out of a lesson's words: its files, commits, tickets, addresses, name and people."""

import re
from collections.abc import Collection, Iterable

from gitevolve.classify.words import word_set
from gitevolve.git.objects import read_blobs
from gitevolve.git.repo import Repo
from gitevolve.memory.redact import redact
from gitevolve.syntax.paths import path_class

MAX_COMMITS_READ = 20_000
MANIFESTS = ("pyproject.toml", "package.json", "Cargo.toml", "composer.json", "go.mod")
PACKAGE_NAME = r"""(?m)(?:^name ?= ?["']|"name": ?"|^module )([@\w./-]{1,200})"""
# A project, an owner or a person may be called one of these, but in a sentence it is far likelier just a word.
COMMON_NAMES = word_set("""
    api app backend build client code com core demo dev docs frontend git lib library main master project repo
    repository server service site src test tests tmp tool tools user web work workspace
""")
# Given names that are also words, as which they may open a sentence.
WORDLIKE_NAMES = word_set("will per mark may bill grant max pat rob art chase drew frank long page read the not just")
# Runtimes and frameworks that are spelt like files.
PRODUCTS = r"(?i)(?:node|next|nuxt|vue|react|three|d3|express)\.js"
STANDARDS = "UTF|SHA|ISO|RFC|CVE|CWE|AES|RSA|PEP|TLS|CRC|UCS|IEEE|GPL|HTTP|ECMA|BASE"
TICKET = rf"(?:[\w.-]++/[\w.-]++)?#\d++|\b(?!(?:{STANDARDS})-)[A-Z]{{2,10}}-\d++\b"
TICKET_WORD = "(?i:issue|ticket|bug|PR)"
COMMIT = r"\b(?=[a-f]*+\d)(?=\d*+[a-f])[0-9a-f]{7,64}\b|\b\d{10}(?:\d{30})?(?= \(\d{4}-)"
URL = r"\b(?:[a-z+]{2,12}://|www\.|git@)[^\s<>`)]*[^\s<>`).,;:]"
# With what a sentence usually puts before one, so that what is left still reads well.
REPLACEMENTS = (
    (rf"(?: ?\b(?:[Ss]ee|at))? ?\(?<?(?:{URL})>?\)?", " (link removed)"),
    (r"<?(?<![\w.+-])[\w.+-]++@[\w-]++(?:\.[\w-]++)++>?", "someone"),
    (r"(?<=\b(?:by|to|cc) )@[\w-]++|(?<=\b(?:from|with) )@[\w-]++|(?<=[Tt]hanks )@[\w-]++", "someone"),
    (rf" ?[(\[](?:{TICKET}|{COMMIT})[)\]]", ""),
    (rf"(?:\b{TICKET_WORD} )?(?<![\w.-])(?:{TICKET})|#\d++|\b{TICKET_WORD} \d++", "a ticket"),
    (rf"(?:\b[Cc]ommit )?`?(?:{COMMIT})`?(?: \((?:\d{{4}}-\d\d-\d\d|\"[^\"]{{0,200}}\")\))?", "an earlier commit"),
)
# A path, a file's name or a dotted identifier, perhaps as code, with a line number or as a call.
TOKEN = r"(?<![\w./\\~-])(`?)((?:<tmp>|[A-Za-z]:(?=\\))?[\w./\\~-]*\w/?)((?::\d+){1,2}|::\w+|\(\))?\1"


class Details:
    """What belongs to one project. `kept` are words that the user says do not."""

    def __init__(self, repo: Repo, paths: Iterable[str], symbols: Iterable[str], kept: Collection[str] = ()) -> None:
        self._kept = {word.lower() for word in kept}
        self._files: set[str] = set()
        self._folders: set[str] = set()
        self._paths: set[str] = set()
        tracked = (repo.query("ls-files", "-z") or "").split("\0")
        for path in (*tracked, *paths):
            if path and "*" not in path:
                self._add_path(repo, path)
        # What a subject may start with, as in "parser: ...".
        self._areas = {_plain(name.partition(".")[0]) for name in self._files | self._folders}
        self._areas.discard("")
        self._symbols: set[str] = set()
        for symbol in symbols:
            self._symbols.update([symbol, *symbol.split(".")])
        self._names = [name for name in _find_project_names(repo) if name not in self._kept]
        self._people = _find_people(repo)

    def _add_path(self, repo: Repo, path: str) -> None:
        *folders, name = path.split("/")
        self._folders.update(folders)
        if folders:
            self._paths.add(path.strip("/"))
        # Every project has its package.json, so that name alone gives nothing away.
        is_common = path_class(path, repo.config) in ("build", "lock", "ci")
        if "." in name[1:] and not is_common:
            self._files.add(name)

    def stripped(self, text: str) -> str:
        """Return a text with general words in the place of the project's details."""
        text = redact(text)
        area, colon, rest = text.partition(": ")
        if colon and _plain(area) in self._areas:
            text = rest
        for pattern, general in REPLACEMENTS:
            text = self._replaced(pattern, general, text)
        text = self._without_people(re.sub(TOKEN, self._general_token, text))
        for name in self._names:
            text = re.sub(
                rf"(?i)(?:\b(?:the|our) )?(?<![\w.`/-]){_make_spelling_pattern(name)}(?![\w(`-]|\.\w)",
                "the project",
                text,
            )
            text = re.sub(_inside_a_name(name), lambda found: _in_case_of(found[0], "project"), text)
        text = re.sub(r"\b(a (?:file|folder|function|ticket)|someone)(?:(?:,| and|, and)? \1\b)+", r"\1", text)
        return re.sub(r"(?i)\b(?:the|an?) (?=a (?:file|folder|function)\b)", "", text).strip()

    def name_in(self, code: str) -> str | None:
        """Return the project's name, if this code has it."""
        for name in self._names:
            if re.search(_inside_a_name(name), code):
                return name
        return None

    def _replaced(self, pattern: str, general: str, text: str) -> str:
        def replace(found: re.Match[str]) -> str:
            word = found[0].strip(" `()<>").lower()
            return found[0] if word in self._kept else general

        return re.sub(pattern, replace, text)

    def _general_token(self, found: re.Match[str]) -> str:
        quoted, word, ending = found.groups()
        parts = re.split(r"[/\\]", word.removeprefix("./").rstrip("/"))
        if word.lower() in self._kept or re.fullmatch(PRODUCTS, word):
            return found[0]
        if parts[-1] in self._files or self._is_path(word, parts):
            return "a file" if "." in parts[-1] or word in self._paths else "a folder"
        is_code = quoted or ending == "()" or re.search(r"[_.]|[a-z][A-Z]", word)
        if is_code and word in self._symbols:
            return "a constant" if word.isupper() else "a function"
        return found[0]

    def _is_path(self, word: str, parts: list[str]) -> bool:
        """Return whether a word is a path: not "read/write", nor one that every machine has, such as /dev/null."""
        if word.startswith(("~/", "~\\", "<tmp>", "./", "../")) or word in self._paths:
            return True
        if len(parts) == 1:
            return word.endswith("/") and parts[0] in self._folders
        if word.startswith(("/dev/", "/etc/", "/proc/", "/sys/", "/usr/", "/bin/")):
            return False
        has_ending = re.search(r"[^\W\d]\w{0,40}\.[A-Za-z]\w{0,4}$", parts[-1])
        return bool(has_ending) or (not parts[0] and len(parts) > 2) or self._folders.issuperset(parts)

    def _without_people(self, text: str) -> str:
        """Replace each author who is named in full, by handle, or by one name with its capital."""
        lowered = text.lower()
        people = sorted((name for name in self._people if name.lower() in lowered), key=lambda name: (-len(name), name))
        for name in people:
            text = self._replaced(_make_mention_pattern(name), "someone", text)
        return text


def _find_project_names(repo: Repo) -> list[str]:
    """Return the names of the project's folder, its package and its remotes; the longest first."""
    home = repo.common_dir.parent if repo.common_dir.name == ".git" else repo.common_dir
    usable = set()
    for name in (home.name, repo.root.name, *_read_package_names(repo), *_read_remote_names(repo)):
        name = name.lower().removesuffix(".git")
        if len(name) > 2 and name not in COMMON_NAMES and re.search(r"[^\W_]", name):
            usable.add(name)
    return sorted(usable, key=lambda name: (-len(name), name))


def _read_package_names(repo: Repo) -> list[str]:
    names: list[str] = []
    for manifest in read_blobs(repo, [f"HEAD:{name}" for name in MANIFESTS], lenient=True):
        text = (manifest or b"").decode(errors="replace")
        declared = re.search(PACKAGE_NAME, text)
        if declared:
            parts = declared[1].lstrip("@").split("/")
            names += parts[-2:]
    return names


def _read_remote_names(repo: Repo) -> list[str]:
    """Return the name in each remote's address, and the owner in a hosted one's."""
    names = []
    settings = repo.query("config", "--get-regexp", r"^remote\..*\.url$") or ""
    for line in settings.splitlines():
        address = line.partition(" ")[2].rstrip("/")
        parts = re.split(r"[/:\\]", address)
        is_hosted = re.match(r"(?!file:)[\w.@+-]{2,}:", address)
        names += parts[-2:] if is_hosted else parts[-1:]
    return names


def _plain(name: str) -> str:
    return name.lower().replace("-", "_")


def _in_case_of(model: str, word: str) -> str:
    if model.isupper():
        return word.upper()
    if model[0].isupper():
        return word.title()
    return word


def _make_spelling_pattern(name: str) -> str:
    """`acme-billing` is also written acme_billing, AcmeBilling and Acme Billing."""
    return "[-_. ]?".join(map(re.escape, re.findall(r"[^\W_]+", name)))


def _inside_a_name(name: str) -> str:
    start = r"(?:(?<![^\W_])|(?<=\blib)|(?<=[a-z])(?=[A-Z]))"
    return rf"{start}(?:(?i:{_make_spelling_pattern(name)})(?![a-z])|{_make_spelling_pattern(name.upper())}(?=[a-z]))"


def _make_mention_pattern(name: str) -> str:
    case = "(?i)" if " " in name or name.startswith("@") else ""
    mid_sentence = r"(?<=[\w,] )" if name.lower() in WORDLIKE_NAMES else ""
    return rf"{case}{mid_sentence}(?<![\w`.]){re.escape(name)}(?![\w(`]|\.\w)"


def _find_people(repo: Repo) -> set[str]:
    """Return the authors' full names, single names and handles."""
    log = repo.ask("log", "--no-show-signature", f"-{MAX_COMMITS_READ}", "--format=%an%x00%al") or ""
    people = set()
    for line in set(log.split("\n")):
        name, _, account = line.partition("\0")
        people.add(name if " " in name else f"@{name}")
        # GitHub's private addresses put a number and a plus before the handle.
        people.add(f"@{account.rpartition('+')[2]}")
        people.update(part for part in name.split() if part.istitle())
    return {name for name in people if len(name) > 2 and name.lower() not in COMMON_NAMES}
