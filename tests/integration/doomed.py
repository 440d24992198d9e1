"""`python -m tests.integration.doomed MODULE FUNCTION N ARGS...` is draftcal, until `kill -9` at the Nth call."""

import importlib
import itertools
import os
import signal
import sys

if __name__ == "__main__":
    module = importlib.import_module(sys.argv[1])
    name = sys.argv[2]
    number = int(sys.argv[3])
    function = getattr(module, name)
    calls = itertools.count(1)

    def doomed(*args, **options):
        if next(calls) == number:
            os.kill(os.getpid(), signal.SIGKILL)
        return function(*args, **options)

    setattr(module, name, doomed)
    del sys.argv[1:4]
    importlib.import_module("draftcal.cli").main()
