"""Shortening home and temporary folders, while web routes that begin the same way stay as they are."""

import os
import re

HINTS = ("/home/", "/users/", "\\users\\", "/root/", "/tmp/", "/var/folders/")
START = r"(?:(?<![\w.~/\\>}\]#-])|(?<=-[IL])|(?<=file://))"
PART = r"[^\s/\\:\"'`<>()\[\]{},;?*$]++"
HOME_FOLDER = rf"{START}(?:(?:(?:/mnt)?/[a-z](?=/Users)|/var)?/(?:home|Users)/(?P<user>{PART})|/root(?=/))"
WINDOWS_HOME = rf"(?i)\b[a-z]:[\\/]{{1,2}}Users[\\/]{{1,2}}(?:\w++ (?=\w++[\\/]))?{PART}"
TEMP_FOLDER = rf"{START}(?:/private)?(?:(?:/var)?/tmp|/var/folders)(?:/{PART}(?=/))*+(?=/)"

# How much of the line, on each side of a path, is read to tell a folder from a route.
REACH = 80
PAGE_NAME = (
    r"(?i)(?:feed|dashboard|index|main|about|profile|settings|account|login|logout|sign[-_]?(?:in|up|out)|search|news"
    r"|inbox|overview|welcome|list|edit|new|create|delete|details?|me|api|assets|static|images|posts|messages|\d+)\.?"
    r"|.*\.(?:html?|php|aspx?|jsp)\.?"
)
# What follows the user's name in a path on disk: a hidden folder, a usual one, or a source file.
ON_DISK = (
    r"(?i)/\.\w|/(?:src|projects?|work|workspace|code|dev|git|repos?|go|bin|lib|library|include|build|venv"
    r"|node_modules|documents|downloads|desktop)\b|\.(?!html?\b|php|aspx?|jsp|json)[a-z]{1,4}\b"
)
DISK_WORDS = r"(?i)(?:\b|_)(?:cd|ls|rm|cp|mkdir|chown|chmod|workdir|dir|directory|folder|file|denied)\b|home ?=|-[IL]$"
WEB_WORDS = r"(?i:rout(?:e|ing)|redirect|navigat|href|url|link|endpoint|mapping|xpath|\bpages?\b|\b40\d\b)|\bGET |POST "
WEB_CALL = r"(?:\b(?:get|post|put|delete|push|fetch|visit|goto)\(|\b(?:to|action)=)[\"'`]$"


def shorten_private_paths(text: str) -> str:
    """Return the text with `~` for each home folder and `<tmp>` for each temporary one."""
    lowered = text.lower()
    if not any(hint in lowered for hint in HINTS):
        return text
    text = re.sub(WINDOWS_HOME, "~", text)
    text = re.sub(HOME_FOLDER, _shorten_home, text)
    return re.sub(TEMP_FOLDER, "<tmp>", text)


def _shorten_home(found: re.Match[str]) -> str:
    return "~" if _is_home_folder(found) else found[0]


def _is_home_folder(found: re.Match[str]) -> bool:
    """Tell `/home/ada/app` from the route `/home/feed`, by the name, the rest of the path and the words around it."""
    if found["user"] and found[0].rstrip(".") == os.path.expanduser("~"):
        return True
    if re.fullmatch(PAGE_NAME, found["user"] or ""):
        return False
    before = found.string[max(found.start() - REACH, 0) : found.start()].rpartition("\n")[2]
    after = found.string[found.end() : found.end() + REACH].partition("\n")[0]
    rest_of_path = re.split(r"[\s\"'`),;]", after)[0]
    if re.search(ON_DISK, rest_of_path):
        return True
    if re.search(WEB_WORDS, before + after) or re.search(WEB_CALL, before):
        return False
    is_deep = rest_of_path.startswith("/") and len(rest_of_path) > 1
    return is_deep or "/Users/" in found[0] or bool(re.search(DISK_WORDS, before))
