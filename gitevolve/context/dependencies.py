"""The names of a project's dependencies, from its manifests."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from gitevolve.core.errors import EvolveError
from gitevolve.core.files import read_text

MAX_MANIFEST_BYTES = 512 * 1024
NAME = r"[@A-Za-z0-9][\w./@-]{0,200}"
# Keys under which JSON and TOML manifests list what they need.
LISTS_NEEDS = r"(?i)dependenc|^requires?(?:-dev)?$|^(?:dev-)?packages$"
# For manifests that are programs or free text, the shape of a dependency in them.
SHAPES = {
    "requirements.txt": rf"(?m)^({NAME})",
    "setup.py": rf"""["']({NAME})(?:\[[\w,]*\])? ?[<>=~!]=?""",
    "setup.cfg": rf"(?m)^[ \t]++({NAME})(?:\[[\w,]*\])?(?: ?[<>=~!]|$)",
    "go.mod": rf"(?m)^(?:require)?[ \t]++[\w.-]++/({NAME}) v\S++$",
    "gemfile": rf"""(?m)^[ \t]*+gem[ (]["']({NAME})""",
    "pom.xml": rf"<artifactId>({NAME})<",
    "build.gradle": rf"""["'][\w.-]++:({NAME})""",
    "build.gradle.kts": rf"""["'][\w.-]++:({NAME})""",
    "project.csproj": rf'<PackageReference Include="({NAME})',
    "mix.exs": rf"\{{:({NAME}),",
    "pubspec.yaml": rf"(?m)^  ({NAME}): ?[\^\d]",
}
JSON_MANIFESTS = ("package.json", "composer.json", "vcpkg.json")
TOML_MANIFESTS = ("pyproject.toml", "cargo.toml", "pipfile")
ENDINGS = (".txt", ".csproj", *SHAPES, *JSON_MANIFESTS, *TOML_MANIFESTS)


def manifests_among(files: list[str]) -> list[str]:
    return [file for file in files if file.lower().endswith(ENDINGS) and _kind(file)]


def _kind(path: str) -> str | None:
    name = path.rpartition("/")[2].lower()
    if name.startswith("requirements") and name.endswith(".txt"):
        return "requirements.txt"
    if name.endswith(".csproj"):
        return "project.csproj"
    return name if name in SHAPES or name in JSON_MANIFESTS or name in TOML_MANIFESTS else None


def dependencies_in(path: Path) -> list[str]:
    """A manifest that is half edited names none; saying so is the job of the project's own tools."""
    kind = _kind(path.name) or ""
    try:
        if not path.is_file() or path.stat().st_size > MAX_MANIFEST_BYTES:
            return []
        text = read_text(path)
        return re.findall(SHAPES[kind], text) if kind in SHAPES else list(_listed(_parser(kind)(text)))
    except (EvolveError, OSError, ValueError, RecursionError):
        return []


def _parser(kind: str) -> Callable[[str], Any]:
    if kind in JSON_MANIFESTS:
        return json.loads
    import tomllib

    return tomllib.loads


def _listed(table: Any) -> Iterator[str]:
    for key, value in table.items() if isinstance(table, dict) else ():
        if not re.search(LISTS_NEEDS, key):
            yield from _listed(value)
        elif isinstance(value, dict):
            # A list under a name is a group of requirements; anything else is that name's version.
            for name, inner in value.items():
                yield from _names(inner if isinstance(inner, list) else [name])
        elif isinstance(value, list):
            yield from _names(value)


def _names(requirements: list[Any]) -> Iterator[str]:
    return (found[0] for text in requirements if isinstance(text, str) and (found := re.match(NAME, text)))
