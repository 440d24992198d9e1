"""A Prefect server on loopback that lives only as long as its standard input, and so never outlives its parent.

It prints its port. With `--scheduler` it also runs the service that turns schedules into runs.
"""

import gc
import os
import socket
import sys
import threading
import time

GRACE_SECONDS = 10


def main() -> None:
    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    gc.disable()  # Prefect's start makes many objects and no garbage
    import uvicorn
    from prefect.server.api.server import create_app

    app = create_app(ephemeral="--scheduler" not in sys.argv, final=True)
    gc.freeze()
    gc.enable()
    server = uvicorn.Server(uvicorn.Config(app, log_level="error", timeout_graceful_shutdown=2))

    def stop_with_parent() -> None:
        sys.stdin.buffer.read()
        server.should_exit = True
        time.sleep(GRACE_SECONDS)
        os._exit(1)

    threading.Thread(target=stop_with_parent, daemon=True).start()
    server.run([listener])
    os._exit(0)


if __name__ == "__main__":
    main()
