import sys
from pathlib import Path

if Path.cwd() != Path(__file__).parents[1]:  # `python -m` searches the working folder first, for `flows` too
    sys.path[:] = [entry for entry in sys.path if Path(entry) != Path.cwd()]

from draftcal.cli import main

main()
