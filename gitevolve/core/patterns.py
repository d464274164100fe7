"""Gitignore-style path patterns, translated once so that hooks can match without importing pathspec."""

import re
from collections.abc import Iterable

from gitevolve.core.errors import EvolveError

# Pairs of a regular expression and whether it includes; plain data, so it can be cached as JSON.
Patterns = list[tuple[str, bool]]
# Matching backtracks once for each wildcard, and patterns may come from other people.
MAX_WILDCARDS = 4


def translate(globs: Iterable[str]) -> Patterns:
    """Return the patterns as regular expressions. Raises if one is malformed, or too costly to match."""
    patterns = []
    for glob in globs:
        # Slow to import, and most callers have no pattern at all.
        import pathspec

        if len(re.findall(r"\*+", glob)) > MAX_WILDCARDS:
            raise EvolveError(f"the path pattern {glob!r} has over {MAX_WILDCARDS} wildcards")
        try:
            compiled = pathspec.PathSpec.from_lines("gitignore", [glob]).patterns
        except (ValueError, re.error):
            raise EvolveError(f"{glob!r} is not a path pattern") from None
        for pattern in compiled:
            # A comment or a blank line has no expression.
            if pattern.regex:
                patterns.append((pattern.regex.pattern, bool(pattern.include)))
    return patterns


def matches(patterns: Patterns, path: str) -> bool:
    """Return whether the patterns include a path. As in .gitignore, the last one that matches decides."""
    for regex, includes in reversed(patterns):
        if re.search(regex, path):
            return includes
    return False
