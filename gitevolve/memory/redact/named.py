"""Secrets that show by a name beside them, in any language's syntax or in a sentence.

A *link* is what joins the name to its value. The surer the name and the link, the less the value's looks matter.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gitevolve.memory.redact import literals as values
from gitevolve.memory.redact.literals import MARK, Span
from gitevolve.memory.redact.names import HINTS, Holds, read_name

NAME = r"(?<![\w.-])[\w.-]++"
LONGEST_NAME = 100
LONGEST_WORD_BEFORE = 16
# A harmless value may hold the next name, as in `token: "password=..."`. Only a short one is read twice.
LONGEST_REREAD = 200
# How far from a name a literal counts as near.
REACH = 120
KEY_LENGTHS = frozenset(range(20, 200)) - {40}

GAP = r"[ \t]{0,40}+"
NAME_END = r"(?:\\{0,3}[\"'`]|\*\*)?\]?"
# `: &'static str`, `: Optional[str]`, ` string`, ` As String`, `[32]`.
TYPE = r"(?:\??: ?(?:&'static |&)?[A-Za-z][\w.\[\]<>?| ]{0,30}(?= =)|: ?str| (?:string|As String)|\[\w{0,20}\])"
# A formatter moves a long literal to the next line.
NEXT_LINE = r"(?:\(?\n[+-]?[ \t]{1,40}+(?=[\"']))?"
LINKS = {
    # `<add key="password" value="..."/>`, and the `name:` and `value:` lines of YAML.
    "value": rf"{NAME_END}(?:,| \{{)?[\s+-]{{1,40}}+[\"']?(?:value|content|default)[\"']?{GAP}[:=]{GAP}",
    "element": r"(?:[\"']|(?: \w{1,20}=\"[^\"]{0,40}\"){0,3}|</key>\s{0,40}<string)>\s{0,40}(?:<!\[CDATA\[)?"
    r"(?=[^<>\s]{1,300}+\s{0,40}(?:>\s{0,40})?>?</)",
    "comparison": rf"{NAME_END}{GAP}[=!]==?{GAP}",
    "assignment": rf"{NAME_END}{TYPE}?{GAP}(?:=>|:=|<-|(?:\|\||\?\??)?=){GAP}{NEXT_LINE}",
    "block": rf":{GAP}[|>][-+]?\s{{1,40}}+",
    "colon": rf"{NAME_END}{GAP}(?::(?!:)-?|\uff1a)(?:\*\* )?{GAP}",
    "default": rf"{NAME_END}\)?{GAP}(?:\|\||\?\?|\?:|or ){GAP}(?=[\"'`])",
    "argument": rf"(?:\\?[\"']\)?,{GAP}(?:default ?= ?)?|\()(?=\\?[\"'])",
    "sentence": r"(?: (?:for|of|on)(?: \S{1,40}+){1,4}?)?\s(?:is|was|to)(?: now| set to| changed to)?:?\s",
    "space": r"[ \t]{1,40}+",
}
ANY_LINK = "|".join(f"(?P<{link}>{pattern})" for link, pattern in LINKS.items())
# What may stand before a literal: `b"..."`, `@"..."`, JSX's brace, or a conversion such as `[]byte(`.
WRAPPER = r"(?:(?:new )?(?:\[\]byte|String(?:::from)?|Some|Secret(?:Str)?|Buffer\.from)?\(|\{|[bruLN@]|u8|r#)?"
QUOTED_VALUE = rf"{WRAPPER}(?P<quote>\"\"\"|'''|\\{{0,3}}[\"'`])(?P<text>(?:(?!(?P=quote))\\?.){{0,2000}}+)(?P=quote)"
# A comma, semicolon or ampersand ends the value only where a space or the next setting follows.
BARE_VALUE = r"[\"']?(?P<text>(?:(?!</|\]\]>|\\n)[^\s\"'`,;&]|[,;&](?![\w. -]{1,30}[=:])(?=[^\s\"'`,;&]))++)"
NEARBY_LITERALS = (
    # In quotes, unless it is said to be the user's name.
    r"(?<!user )(?<!user=)(?<!user: )[\"'`]([^\s\"'`\\]{6,200}+)(?=\\?[\"'`])",
    # In Perl's or Ruby's `q(...)`, Lua's `[[...]]` or ODBC's `={...}`, or in an encoded query.
    r"(?:\b[qQ]{1,2}[({]|\[\[|=\{|%3[Dd])([\w!@#^*]{6,200}+)(?![.(\[])",
)
# The text between two literals, as in `"password=" + value + "&"`.
BETWEEN_LITERALS = r"\s|[,;)\]}]|[+.].*[+.]$"
WORDS_AFTER_AN_OPTION = r"(?:option|flag|argument|parameter|and|or|is|are|to|in|on|for|when|with|was|now|as|if)s?"


class Pair(NamedTuple):
    """A name and the value that is linked to it."""

    name: str
    holds: Holds
    # A key of LINKS, and the text that it matched.
    link: str
    link_text: str
    value: str
    span: Span
    is_quoted: bool
    ends_line: bool


def find_named_secrets(text: str) -> Iterator[Span]:
    """Yield the values that are linked to a secret's name, and the password-like literals that are near one."""
    read_until = 0
    for name in _find_hinted_names(text):
        if name.start() < read_until:
            continue
        name_end = name[0][-LONGEST_NAME:]
        holds = read_name(name_end, _read_word_before(text, name.start()))
        # Random text spells `pw` or `key` now and then.
        if not holds or values.looks_random(name_end):
            continue
        pair = _read_pair(text, name, holds)
        if pair and _is_secret(pair):
            read_until = pair.span[1]
            yield pair.span
            continue
        if pair and len(pair.value) > LONGEST_REREAD:
            read_until = pair.span[1]
        yield from _find_nearby_literals(text, name, holds)


def _find_hinted_names(text: str) -> Iterator[re.Match[str]]:
    """Yield the names that have one of HINTS in them, without a look at the names on other lines."""
    lowered = text.lower()
    hints = [hint for hint in HINTS if hint in lowered]
    if not hints:
        return
    start = 0
    for line in text.split("\n"):
        end = start + len(line)
        if _has_hint(line, hints):
            for name in re.compile(NAME).finditer(text, start, end):
                if _has_hint(name[0], hints):
                    yield name
        start = end + 1


def _has_hint(text: str, hints: list[str]) -> bool:
    return any(map(text.lower().__contains__, hints))


def _read_word_before(text: str, position: int) -> str:
    start = max(position - LONGEST_WORD_BEFORE, 0)
    before = text[start:position].removesuffix(" ")
    _, _, word = before.rpartition(" ")
    return word


def _read_pair(text: str, name: re.Match[str], holds: Holds) -> Pair | None:
    link = re.compile(ANY_LINK).match(text, name.end())
    # A name that ends a sentence is linked to nothing.
    if not link or name[0].endswith("."):
        return None
    quoted = re.compile(QUOTED_VALUE).match(text, link.end())
    found = quoted or re.compile(BARE_VALUE).match(text, link.end())
    if not found:
        return None
    value = found["text"]
    if not quoted:
        value = value.rstrip(".)}")
    start = found.start("text")
    end = found.end()
    return Pair(
        name=name[0],
        holds=holds,
        link=str(link.lastgroup),
        link_text=link[0],
        value=value,
        span=(start, start + len(value)),
        is_quoted=bool(quoted),
        ends_line=end == len(text) or text.startswith(("\n", "\r", " #"), end),
    )


def _is_secret(pair: Pair) -> bool:
    if values.is_stand_in(pair.value) or _is_about_the_secret(pair):
        return False
    if pair.holds == Holds.MAYBE_KEY:
        return _fits_a_key(pair)
    if pair.holds == Holds.MAYBE_PASSWORD:
        return _fits_an_unsure_name(pair)
    if _is_sure_link(pair):
        return True
    if _is_label(pair) or _may_be_an_identifier(pair):
        return values.looks_like_a_password(pair.value)
    if pair.link in ("space", "sentence", "argument") and not pair.value.isdigit():
        return _fits_a_sentence(pair)
    return values.is_unlike_a_word(pair.value)


def _may_be_an_identifier(pair: Pair) -> bool:
    """Tell whether the value may be a variable or a constant with a digit in it, as in `token = next_arg4;`."""
    return pair.link in ("assignment", "comparison") and not pair.is_quoted and "_" in pair.value


def _is_label(pair: Pair) -> bool:
    """Tell whether the name may begin a line of a program's output, as in `PASS: test_login`."""
    return pair.link == "colon" and pair.name.lower() in ("pass", "pwd")


def _fits_a_key(pair: Pair) -> bool:
    # In a sentence, "key" may well come before a commit's id or a public fingerprint, which have other lengths.
    if pair.link in ("space", "argument") and len(pair.value) not in KEY_LENGTHS:
        return False
    is_number = pair.value.startswith("0x") and len(pair.value) < 40
    return not is_number and values.looks_generated(pair.value)


def _fits_an_unsure_name(pair: Pair) -> bool:
    if pair.link in ("space", "sentence", "argument"):
        return False
    is_pin = pair.name.lower().endswith(("pin", "pincode", "pin_code")) and pair.value.isdigit()
    return (is_pin and len(pair.value) >= 4) or values.looks_like_a_password(pair.value)


def _fits_a_sentence(pair: Pair) -> bool:
    # Here "pass" is a verb.
    if pair.name.lower() == "pass":
        return values.looks_generated(pair.value) and not pair.value.islower()
    return values.looks_like_a_password(pair.value)


def _is_about_the_secret(pair: Pair) -> bool:
    """Tell whether the value is code that gets the secret, another name for it, or a message about it."""
    value = pair.value
    if value.lower() == pair.name.lower():
        return True
    if re.fullmatch(r"[A-Z_]*_[A-Z_]*", value) and read_name(value):
        return True
    if pair.is_quoted:
        is_message = " " in value and re.search(r"(?i)\b(?:password|token|your|the|is|not|must)\b|[.:] ?$", value)
        return bool(is_message or re.match(BETWEEN_LITERALS, value))
    # Settings and URLs have no spaces around `=`. Code mostly has.
    is_setting = pair.link_text == "=" or pair.link == "element"
    return values.is_code(value) or (not is_setting and values.is_variable(value))


def _is_sure_link(pair: Pair) -> bool:
    """Tell whether the value is a secret whatever it looks like."""
    is_password = pair.holds == Holds.PASSWORD
    if pair.link in ("value", "element", "block", "default"):
        return True
    if pair.link in ("assignment", "colon"):
        names_a_key = pair.name.lower().endswith("key")
        is_whole_setting = pair.ends_line and (is_password or names_a_key) and not _is_label(pair)
        return pair.is_quoted or pair.link_text == "=" or is_whole_setting
    if pair.link == "comparison":
        # A parser compares its tokens with words.
        return pair.is_quoted and not pair.name.lower().endswith(("token", "pass"))
    if pair.link == "argument":
        return _is_sure_argument(pair)
    if pair.link == "space":
        return _is_sure_after_space(pair)
    return pair.is_quoted and is_password and pair.name.lower() != "pass"


def _is_sure_argument(pair: Pair) -> bool:
    """Tell `setPassword("x")` and `define("DB_PASSWORD", "x")` from `getPassword("bob")` and a list of names."""
    if pair.link_text == "(":
        method = pair.name.rpartition(".")[2].lower()
        return method.startswith(("set", "with")) or method == "password"
    is_setting_name = pair.name.isupper() or "." in pair.name
    return is_setting_name and not pair.value.isupper()


def _is_sure_after_space(pair: Pair) -> bool:
    """Tell `--token x`, `#define PASSWORD "x"` and `ENV DB_PASSWORD x` from a sentence."""
    is_option = pair.name.startswith("--") or pair.name.lower() in ("-password", "-storepass", "-keypass")
    if is_option:
        return not pair.value.startswith("-") and not re.fullmatch(WORDS_AFTER_AN_OPTION, pair.value)
    if pair.is_quoted:
        return pair.name.isupper() or "_" in pair.name or (pair.ends_line and pair.name == "password")
    return False


def _find_nearby_literals(text: str, name: re.Match[str], holds: Holds) -> Iterator[Span]:
    """Yield the password-like literals on the name's line, for the syntax that no link describes."""
    if holds == Holds.MAYBE_KEY or name[0].lower() == "pass":
        return
    # What lies beyond a mark is left alone: each pass would otherwise reach a little further than the last.
    before = text[max(name.start() - REACH, 0) : name.start()].rpartition("\n")[2].rpartition(MARK)[2]
    after = text[name.end() : name.end() + REACH].partition(MARK)[0]
    line, _, rest = after.partition("\n")
    if line.endswith(("=", "(", ":", "{", "[")):
        line += "\n" + rest.partition("\n")[0]
    start = name.start() - len(before) if holds >= Holds.TOKEN else name.start()
    for pattern in NEARBY_LITERALS:
        for literal in re.compile(pattern).finditer(text, start, name.end() + len(line)):
            if values.looks_like_a_password(literal[1]) and not values.is_stand_in(literal[1]):
                yield literal.span(1)
