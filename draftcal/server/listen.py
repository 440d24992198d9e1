"""Starting the server."""

import asyncio
import gc
import ipaddress
import os
import socket
import sys

import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from draftcal.server.app import build_app
from draftcal.server.store import BotStore
from pipeline.errors import DraftcalError, NotPublishedError, UsageError
from pipeline.home import Home
from pipeline.progress import log
from pipeline.settings import load_settings

KEEP_ALIVE_SECONDS = 120  # a pod's bots wait on its humans, and a request sent as we hang up would be lost
SWITCH_SECONDS = 0.0002  # Python's 5 ms would let the thread that loads a release starve the requests
REQUEST_SECONDS = 10  # from a request's first byte to its answer


class _DroppingStalledRequests(H11Protocol):
    """Uvicorn's protocol, with a time limit on each request. Uvicorn limits only the wait between two."""

    _limit: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._start_limit()

    def data_received(self, data: bytes) -> None:
        self._start_limit()
        super().data_received(data)

    def on_response_complete(self) -> None:
        if self._limit:
            self._limit.cancel()
        self._limit = None
        super().on_response_complete()

    def _start_limit(self) -> None:
        self._limit = self._limit or self.loop.call_later(REQUEST_SECONDS, self.transport.abort)


def run_server(home: Home, pod: str, host: str, port: int, token: str | None, has_access_log: bool) -> None:
    """Serve until interrupted. The port opens only once the bots are compiled."""
    if not token and not is_loopback(host):
        raise UsageError(
            f"{host!r} is not a loopback address, so it needs a token. Set DRAFTCAL_TOKEN to a long random text."
        )
    if token and "#" in token:
        log.warning(
            "Draftmancer cannot send a token with # in it. If it is to call this server, choose another."
        )
    settings = load_settings(home.settings_file)
    store = BotStore(home, pod, settings.cards.aliases)
    store.refresh()
    if not store.release.sets:
        raise NotPublishedError(
            f"{home.root} has no ratings to serve for the {pod} pod. Run `draftcal run`, or `draftcal calibrate`."
        )
    config = uvicorn.Config(
        build_app(store, settings, token, has_access_log),
        # Uvicorn's own lines for requests and for WebSockets would hold the query, and so the token.
        access_log=False,
        http=_DroppingStalledRequests,
        ws="none",
        log_level="warning",
        lifespan="off",
        server_header=False,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=5,
    )
    sys.setswitchinterval(SWITCH_SECONDS)
    gc.freeze()  # a full collection of the compiler's objects would stall every request in flight
    with _listening(host, port) as listener, store.following():
        address = f"[{host}]" if ":" in host else host
        print(f"Listening on http://{address}:{listener.getsockname()[1]}", flush=True)
        uvicorn.Server(config).run([listener])


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _listening(host: str, port: int) -> socket.socket:
    # asyncio turns off Nagle's delay only on a socket that names its protocol.
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    try:
        if os.name == "posix":  # on Windows it would let two servers share the port
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((host, port))
        listener.listen(socket.SOMAXCONN)
    except OSError as error:
        listener.close()
        raise DraftcalError(
            f"Cannot listen on {host}, port {port} ({error.strerror}). Choose another --port or --host."
        ) from error
    return listener
