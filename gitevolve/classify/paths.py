"""Moved to `gitevolve.syntax`."""

from gitevolve.syntax.languages import suffix as suffix
from gitevolve.syntax.paths import path_class as path_class
