"""The functions, classes and constants of a file, found by its indentation.

That works for any language, and costs a small part of what parsing the file would.
"""

import math
import re
from functools import cache, cached_property
from typing import NamedTuple

from gitevolve.syntax.comments import is_comment
from gitevolve.syntax.languages import JAVA, JAVASCRIPT, PYTHON, C, language_of, syntax_of

LINE_WIDTH = 240
MAX_SIGNATURE_LINES = 40
TAB_WIDTH = 8
# A line that starts so belongs to the block above it, though it stands as far left as that block's first line.
TAIL_STARTS = ("{", "}", ")", "]", ">")
TAIL_WORDS = ("end", "where")
BLOCK_ENDS = ("}", "};", "})", "});")
PREPROCESSOR = ("#if", "#el", "#endif", "#pragma", "#undef", "#define", "#include")

NAME = r"((?:[^\W\d]|\$)[\w$]*+)"
MODIFIERS = (
    r"(?:(?:export|default|declare|async|pub(?:\(\w+\))?|public|private|protected|internal|static|final|abstract"
    r"|override|open|data|sealed|suspend|unsafe|local|typedef|readonly|const(?= (?:fn|enum) )) )*+"
)
STATEMENT = r"(?:if|else|for|foreach|while|switch|catch|do|try|return|new|throw|await|with|case|using|synchronized)\b"
FUNCTION_VALUE = r"(?:async )?(?:function\b|(?:<.*>)?\(.*\)(?:: .+)? =>|\w++ =>)"
# Each of these is matched against a line without its indentation.
KEYWORD_FORMS = (
    rf"func \((?:\w++ )?\*?{NAME}[^()]*+\) {NAME}",
    rf"{MODIFIERS}(?:defp?|func|function ?\*?|fn|fun|sub) (?:\w++[.:])?{NAME}[?!]?\s*+(?:[(<\[{{]|$)",
    rf"{MODIFIERS}(?:class|interface|trait|module|record) {NAME}\s*+(?:[(<:{{\[]|extends|implements|$)",
    rf"{MODIFIERS}(?:struct|enum|union|mod) {NAME}(?:<.*>)?\s*+\{{",
    rf"impl(?:<.*?>)? (?:.* for )?{NAME}",
)
ASSIGNED_FUNCTIONS = (
    rf"{MODIFIERS}(?:const|let|var) {NAME}(?:: [^=]++| )= {FUNCTION_VALUE}",
    rf"{MODIFIERS}(?:[\w$]++\.)*+{NAME}(?::| =) {FUNCTION_VALUE}.*\{{$",
)
METHOD = (
    rf"(?!{STATEMENT}|(?:async )?function\b|async \()(?:[\w<>\[\],.?*&]++ )*+[*#~]?{NAME}(?:<.*>)?"
    r"\((?:[^;()]|\([^()]*+\))*+\)(?:: .+| throws [\w, ]++| const | )\{$"
)
MARGIN_FORMS = (
    rf"{MODIFIERS}(?:const|let|var|type|#\s*+define) {NAME}(?=\(| ?[=:<\\]| \S+$| struct| interface| [\d(\"])",
    rf"{NAME}(?:: [^=]++| )= ",
)
C_MARGIN_FORMS = (
    rf"(?!{STATEMENT})(?:[\w:<>]++[ *&]++)*(?:{NAME}::)*+{NAME} ?\([^;]*+$",
    rf"(?:\w++[ *]++)++{NAME}(?:\[\w*+\])* =",
    rf"\w[\w ]* {NAME} \{{$",
)
RETURN_TYPE = r"[a-z][\w *]*+"
TRIPLE_QUOTED = r"\"\"\"(?:[^\"]++|\"(?!\"\"))*+\"\"\"|'''(?:[^']++|'(?!''))*+'''"


class Definition(NamedTuple):
    # With the names around it, as in `Reader.close`.
    name: str
    # Counted from 1, and both inside it.
    first_line: int
    last_line: int


class Outline:
    """The blocks of one file. Its methods count lines from 0."""

    def __init__(self, lines: list[str], path: str) -> None:
        self.lines = lines
        self.path = path
        self._syntax = syntax_of(path)
        self._headers: dict[tuple[int, int], int | None] = {}
        self._inner_forms, self._margin_forms = _compile_forms(language_of(path), self._syntax)

    @cached_property
    def long_strings(self) -> dict[int, int]:
        """For each line of a string in triple quotes, the line on which that string opens."""
        if self._syntax is not PYTHON:
            return {}
        text = "\n".join(self.lines)
        openings: dict[int, int] = {}
        first = position = 0
        for string in re.finditer(TRIPLE_QUOTED, text):
            first += text.count("\n", position, string.start())
            position = string.start()
            last = first + string[0].count("\n")
            openings.update(dict.fromkeys(range(first, last + 1), first))
        return openings

    def is_in_string(self, index: int) -> bool:
        """Tell whether a line goes on with a string that opened above it."""
        return self.long_strings.get(index, index) != index

    def is_docstring(self, index: int) -> bool:
        if index not in self.long_strings:
            return False
        opening = self.long_strings[index]
        if not self.lines[opening].lstrip().lstrip("ru").startswith(('"""', "'''")):
            return False
        return opening == 0 or not self.lines[opening - 1].rstrip().endswith(("(", ",", "\\", "["))

    def climb(self, index: int, depth: int | None = None) -> list[int]:
        """Return the first line of each block around a line, the innermost first.

        Without a `depth` the line itself comes first. With one, it stands for a line of that depth just above `index`.
        """
        headers = []
        if depth is None:
            index = self._skip_decorators(self.long_strings.get(index, index))
            depth = measure_depth(self.lines[index])
            headers.append(index)
        macro = self._find_macro(index)
        if macro is not None:
            return [*headers, macro]
        while depth:
            if (index, depth) not in self._headers:
                self._headers[index, depth] = self._find_header(index, depth)
            header = self._headers[index, depth]
            if header is None:
                break
            headers.append(header)
            index = header
            depth = measure_depth(self.lines[header])
        return headers

    def name_place(self, index: int, depth: int | None = None) -> str:
        """Return the dotted name of the definitions around a line, or "". See `climb` for `depth`."""
        names = [self.read_name(header) for header in self.climb(index, depth)]
        return ".".join(name for name in reversed(names) if name)

    def read_name(self, index: int) -> str:
        """Return the name that a line defines, or ""."""
        line = self.lines[index][:LINE_WIDTH]
        forms = self._inner_forms if line[:1].isspace() else self._margin_forms
        text = line.strip()
        found = forms.match(text)
        if not found:
            rest = self._find_rest_of_header(index, text)
            found = forms.match(text + rest) if rest else None
        if not found or self.is_in_string(index):
            return ""
        return ".".join(part for part in found.groups() if part)

    def find_end(self, index: int) -> int:
        """Return the last line of the block that a line opens."""
        depth = measure_depth(self.lines[index])
        last = index
        if self.lines[index].startswith("#"):
            while self.lines[last].endswith("\\") and last + 1 < len(self.lines):
                last += 1
            return last
        for below in range(index + 1, len(self.lines)):
            line = self.lines[below]
            if self.is_in_string(below):
                last = below
            elif self._is_structure(below):
                if measure_depth(line) <= depth:
                    break
                last = below
                if line in BLOCK_ENDS:
                    break
        return last

    def _find_macro(self, index: int) -> int | None:
        """Return the `#define` that a line goes on from, if there is one."""
        first = index
        while first and self.lines[first - 1].endswith("\\"):
            first -= 1
        return first if first < index and self.lines[first].startswith("#define") else None

    def _find_header(self, index: int, depth: int) -> int | None:
        """Return the nearest line above that is less deep, or None if the block there has ended."""
        indents = (" " * depth, "\t" * math.ceil(depth / TAB_WIDTH))
        for above in range(index - 1, -1, -1):
            line = self.lines[above]
            # This quick look passes over most lines, whether they are indented by spaces or by tabs.
            if not line or line.startswith(indents):
                continue
            if line in BLOCK_ENDS:
                return None
            if measure_depth(line) < depth and self._is_structure(above):
                return above
        return None

    def _is_structure(self, index: int) -> bool:
        """Tell whether a line's indentation says which block it is in."""
        line = self.lines[index]
        text = line.strip()
        if not text or text.startswith(PREPROCESSOR) or is_comment(line, self.path) or self.is_in_string(index):
            return False
        if self._syntax is PYTHON:
            return True
        is_label = text.endswith(":") and text[:-1].isidentifier()
        if is_label or not self._syntax.long_quotes or line[0].isspace():
            return not is_label
        # Any other line at the margin is most likely the text of a string.
        return text.startswith(TAIL_STARTS) or text.endswith(("{", "(", "[", "=", ";")) or bool(self.read_name(index))

    def _skip_decorators(self, index: int) -> int:
        """Return the line that a decorator or a C return type is for, or else the same line."""
        line = self.lines[index]
        if self._syntax == C and re.fullmatch(RETURN_TYPE, line) and index + 1 < len(self.lines):
            return index + 1
        if not line.lstrip().startswith(("@", "#[")):
            return index
        depth = measure_depth(line)
        for below in range(index + 1, min(index + MAX_SIGNATURE_LINES, len(self.lines))):
            if measure_depth(self.lines[below]) == depth and self.read_name(below):
                return below
        return index

    def _find_rest_of_header(self, index: int, text: str) -> str:
        """Return the brace below a line, or the line that closes the parameters which it opens; or else ""."""
        if not text.endswith(("(", "({", ",")) or text.count("(") <= text.count(")"):
            below = "".join(self.lines[index + 1 : index + 2])
            return " {" if below.strip() == "{" else ""
        indent = measure_depth(self.lines[index])
        for line in self.lines[index + 1 : index + MAX_SIGNATURE_LINES]:
            ending = line.strip()
            if ending and measure_depth(line) <= indent + 1:
                return ending if ending.startswith(TAIL_STARTS) else ""
            if text.endswith(",") and ending.endswith(("{", ";")):
                return ending
        return ""


def list_definitions(lines: list[str], path: str) -> list[Definition]:
    """Return a file's definitions in their order, each outer one before those inside it."""
    outline = Outline(lines, path)
    definitions: list[Definition] = []
    around: list[Definition] = []
    for index in range(len(lines)):
        name = outline.read_name(index)
        if not name:
            continue
        around = [outer for outer in around if outer.last_line > index]
        if around:
            name = f"{around[-1].name}.{name}"
        definition = Definition(name, index + 1, outline.find_end(index) + 1)
        definitions.append(definition)
        around.append(definition)
    return definitions


def find_enclosing(lines: list[str], line_number: int, path: str) -> Definition | None:
    """Return the innermost definition that holds a line, which is counted from 1."""
    for definition in reversed(list_definitions(lines, path)):
        if definition.first_line <= line_number <= definition.last_line:
            return definition
    return None


def measure_depth(line: str) -> int:
    """Return a line's indentation, and one more if it only closes or continues a line with that indentation."""
    text = line.lstrip()
    indent = len(line) - len(text)
    if "\t" in line:
        indent = len(line[:indent].expandtabs(TAB_WIDTH))
    is_tail = text.startswith(TAIL_STARTS) or text.rstrip() in TAIL_WORDS
    return indent + 1 if is_tail else indent


@cache
def _compile_forms(language: str | None, syntax: object) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """Return how a language writes a definition: inside a block, and at the margin."""
    inner = list(KEYWORD_FORMS)
    if syntax == JAVASCRIPT:
        inner += ASSIGNED_FUNCTIONS
    if syntax in (JAVASCRIPT, JAVA) or language == "c++":
        inner.append(METHOD)
    margin = [*inner, *MARGIN_FORMS]
    if syntax == C and language != "rust":
        margin += C_MARGIN_FORMS
    return re.compile("|".join(inner)), re.compile("|".join(margin))
