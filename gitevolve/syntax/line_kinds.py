"""What sort of line a line is, judged by its look: a declaration, a branch, an import or a docstring's."""

import re

# How each sort starts, in most languages. The kind model was trained on these.
DECLARATIONS = ("def ", "class ", "func ", "fn ", "pub ", "export ", "public ", "function ", "fun ", "#define ")
BRANCHES = ("if ", "if(", "elif ", "else", "} else", "try", "except", "} catch")
DOC_COMMENTS = ("/**", "///", '"""', "* ", ":param")
COMMENTS = (*DOC_COMMENTS, "//", "# ", "/*", "*/", "--")

IMPORT = r"\s*+(?:import |from \S++ import |#\s*+include|use \S++;|using \S++;)"
IMPORTED_NAMES = r"\s*+(?:\w++, *+)++(?:\w++|\\)?\)?|\)"
DOCSTRING_QUOTES = ('"""', 'r"""')
DOCSTRING_MARKUP = r"\s*+(?:\.\. \w|:(?:param|return|raise|r?type)|>>> )|[^\"'#=]*?(?::\w++:`|``)"
PLAIN_WORDS = r"(?i)\s*+(?:[^\s\"'#=(]++ )*?(?:the|an|to|of|be|this|that|will|are) [a-z]++ [a-z]"
STATEMENT_STARTS = ("if ", "elif ", "return ", "while ", "for ", "assert ", "yield ")


def are_imports(lines: list[str]) -> bool:
    """Tell whether the lines are import statements and nothing else."""
    if not re.match(IMPORT, lines[0]):
        return False
    return all(re.match(IMPORT, line) or re.fullmatch(IMPORTED_NAMES, line) for line in lines)


def remove_docstrings(lines: list[str], before: list[str]) -> list[str]:
    """Return the lines of Python that are outside docstrings. `before` are the lines just above them.

    An edit seldom shows where a docstring opens, so its lines are known by their look.
    """
    code = []
    inside = False
    for number, line in enumerate(before + lines):
        text = line.strip()
        if text.startswith(DOCSTRING_QUOTES) and not inside:
            # Quotes alone on a line more often close a docstring than open one.
            inside = text.count('"""') == 1 and text != '"""'
        elif inside or _looks_like_docstring(text):
            inside = '"""' not in text
        elif number >= len(before):
            code.append(line)
    return code


def _looks_like_docstring(text: str) -> bool:
    if re.match(DOCSTRING_MARKUP, text):
        return True
    return bool(re.match(PLAIN_WORDS, text)) and not text.startswith(STATEMENT_STARTS)
