"""Set up the development environment and run the tests. Arguments go to pytest; the git on PATH is the one tested."""

import subprocess
import sys

from environment import PYTHON, ROOT, prepare

if __name__ == "__main__":
    prepare(for_development=True)
    # As pip does. Under PYTHONDONTWRITEBYTECODE, every command that a test runs would compile the checkout anew.
    subprocess.call([PYTHON, "-m", "compileall", "-q", "gitevolve"], cwd=ROOT)
    sys.exit(subprocess.call([PYTHON, "-m", "pytest", "-n", "auto", "--dist", "loadgroup", *sys.argv[1:]], cwd=ROOT))
