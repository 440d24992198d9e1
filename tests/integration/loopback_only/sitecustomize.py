"""With this folder in PYTHONPATH, no Python process can look past loopback. Attempts go to $OUTSIDE_CALLS."""

import os
import sys

HERE = (None, "127.0.0.1", "::1", "localhost")


def host_of(event, args):
    if event in ("socket.connect", "socket.sendto"):
        return args[1][0] if isinstance(args[1], tuple) else None
    return args[0] if event in ("socket.getaddrinfo", "socket.gethostbyname") else None


def refuse_other_hosts(event, args):
    host = host_of(event, args)
    if (host.decode() if isinstance(host, bytes) else host) not in HERE:
        with open(os.environ["OUTSIDE_CALLS"], "a") as calls:  # noqa: PTH123
            print(event, host, "from", *sys.orig_argv, file=calls)
        raise OSError(f"{host} is not on loopback")


sys.addaudithook(refuse_other_hosts)
