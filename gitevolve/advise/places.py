"""Where a tree's code has some literal text, by the same test that the guard puts to a new line."""

import re
from typing import NamedTuple

from gitevolve.advise.avoidance import holds
from gitevolve.classify.comments import is_comment
from gitevolve.classify.paths import path_class
from gitevolve.git.repo import Repo


class Place(NamedTuple):
    path: str
    line: int
    text: str


def places_of(repo: Repo, revision: str, literal: str, scope: list[str]) -> list[Place]:
    options = ("--no-color", "--no-column", "--no-recurse-submodules", "--full-name", "-I", "-n", "-z", "-F")
    output = repo.run("grep", *options, "-e", literal, revision, "--", *scope, check=False).stdout
    found = re.findall(r"([^\0]*)\0(\d+)\0([^\n]*)\n", output.decode(errors="replace"))
    places = (Place(name.removeprefix(f"{revision}:"), int(line), text) for name, line, text in found)
    return [
        place
        for place in places
        if holds(place.text, literal)
        and not is_comment(place.text, place.path)
        and path_class(place.path, repo.config) not in ("docs", "generated")
    ]
