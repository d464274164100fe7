"""The names of a project's dependencies, from its manifests."""

import json
import re
from pathlib import Path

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


def find_manifests(files: list[str]) -> list[str]:
    # Endings are the cheaper test, and a large repository has many files.
    return [file for file in files if file.lower().endswith(ENDINGS) and _find_kind(file)]


def read_dependencies(path: Path) -> list[str]:
    """Return the names that a manifest lists. One that is half edited lists none: saying so is its own tools' job."""
    try:
        if not path.is_file() or path.stat().st_size > MAX_MANIFEST_BYTES:
            return []
        return _parse_manifest(_find_kind(path.name), read_text(path))
    except (EvolveError, OSError, ValueError, RecursionError):
        return []


def _find_kind(path: str) -> str:
    """Return the name under which a manifest's format is known; empty for any other file."""
    name = path.rpartition("/")[2].lower()
    if name.startswith("requirements") and name.endswith(".txt"):
        return "requirements.txt"
    if name.endswith(".csproj"):
        return "project.csproj"
    if name in SHAPES or name in JSON_MANIFESTS or name in TOML_MANIFESTS:
        return name
    return ""


def _parse_manifest(kind: str, text: str) -> list[str]:
    if kind in SHAPES:
        return re.findall(SHAPES[kind], text)
    if kind in JSON_MANIFESTS:
        return _search_table(json.loads(text))
    import tomllib

    return _search_table(tomllib.loads(text))


def _search_table(table: object) -> list[str]:
    """Return the dependencies that a table lists, at any depth."""
    if not isinstance(table, dict):
        return []
    names = []
    for key, value in table.items():
        if not re.search(LISTS_NEEDS, key):
            names += _search_table(value)
        elif isinstance(value, list):
            names += _read_names(value)
        elif isinstance(value, dict):
            for name, inner in value.items():
                # A list under a name is a group of requirements; anything else is that name's version.
                requirements = inner if isinstance(inner, list) else [name]
                names += _read_names(requirements)
    return names


def _read_names(requirements: list[object]) -> list[str]:
    """Return the name that each requirement starts with, as `click` in `click>=8`."""
    names = []
    for requirement in requirements:
        if not isinstance(requirement, str):
            continue
        name = re.match(NAME, requirement)
        if name:
            names.append(name[0])
    return names
