"""Moved to `gitevolve.syntax`."""

from gitevolve.syntax.fingerprints import MAX_WRAPS as MAX_WRAPS
from gitevolve.syntax.fingerprints import Spot as Spot
from gitevolve.syntax.fingerprints import comment_spot as comment_spot
from gitevolve.syntax.fingerprints import fingerprints as fingerprints
from gitevolve.syntax.fingerprints import is_distinctive as is_distinctive
from gitevolve.syntax.fingerprints import join_wrapped
from gitevolve.syntax.fingerprints import only_reorders as only_reorders
from gitevolve.syntax.fingerprints import spot_of as spot_of
from gitevolve.syntax.fingerprints import spots as spots
from gitevolve.syntax.fingerprints import statement_spot as statement_spot
from gitevolve.syntax.fingerprints import traced_files as traced_files

joined = join_wrapped
