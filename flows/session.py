"""Prefect's settings, its server and its workers.

Prefect reads its settings when it is imported. The user's server and proxies go into the environment, which every
process of a run inherits.
"""

import os
import secrets
import subprocess
import sys
import threading
import tomllib
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit
from urllib.request import getproxies

import httpx
from dotenv import dotenv_values

from pipeline.errors import DraftcalError, describe
from pipeline.home import Home
from pipeline.progress import log, progress

if TYPE_CHECKING:
    from distributed import Client
    from prefect.task_runners import TaskRunner

START_SECONDS = 300
DASK_SECONDS = 30
LOOPBACK = ("127.0.0.1", "localhost", "::1")

_DEFAULTS = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
    "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",  # the server still gets every line
}
_OWN_SERVER = {
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_SERVER_UI_ENABLED": "false",
    "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
    "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "WARNING",
}

_NO_DASK = "A Dask scheduler needs the dask extra: install draftcal[dask]."
_PROXY_SCHEMES = ("http", "https", "socks5", "socks5h")


def configure(home: Home, *, is_local: bool = False) -> None:
    """Set Prefect's defaults, before it is imported. The user's values stand, but `is_local` ignores a far server."""
    export_prefect_settings()
    for name, value in _DEFAULTS.items():
        os.environ.setdefault(name, value)
    url = os.environ.get("PREFECT_API_URL")
    if not url or (is_local and urlsplit(url).hostname not in LOOPBACK):
        os.environ.pop("PREFECT_API_URL", None)
        os.environ.setdefault("PREFECT_HOME", str(home.prefect))
        home.prefect.mkdir(parents=True, exist_ok=True)
    keep_loopback_unproxied()


@contextmanager
def connected(home: Home, *, with_scheduler: bool = False) -> Iterator[None]:
    """Connect the block's flows to the user's Prefect server, or else to one that ends with the block."""
    with ExitStack() as stack:
        url = os.environ.get("PREFECT_API_URL", "")
        if not url:
            # A server can make its runner run code, so other users and web pages must not reach it.
            password = f"draftcal:{secrets.token_hex()}"
            os.environ["PREFECT_API_AUTH_STRING"] = password
            url = stack.enter_context(own_server(home, password, with_scheduler=with_scheduler))

        from prefect.client.orchestration import get_client
        from prefect.events.worker import EventsWorker
        from prefect.logging.handlers import APILogWorker
        from prefect.settings import PREFECT_API_URL, temporary_settings

        stack.enter_context(temporary_settings({PREFECT_API_URL: url}))
        try:
            with get_client(sync_client=True) as client:
                client.hello()
        except (httpx.HTTPError, httpx.InvalidURL, RuntimeError) as error:
            raise DraftcalError(
                f"The Prefect server at {url} does not answer ({type(error).__name__}). Start it, or unset "
                "PREFECT_API_URL, in the environment, .env, prefect.toml and your Prefect profile, "
                "and draftcal starts its own."
            ) from error
        for sender in (EventsWorker, APILogWorker):
            stack.callback(sender.drain_all, timeout=10)
        yield


@contextmanager
def own_server(home: Home, password: str, *, with_scheduler: bool) -> Iterator[str]:
    """Start a server, and give its address."""
    home.prefect.mkdir(parents=True, exist_ok=True)
    log_file = home.prefect / "server.log"
    defaults = _DEFAULTS | {"PREFECT_HOME": str(home.prefect)}
    with (
        log_file.open("wb") as server_log,
        subprocess.Popen(
            [sys.executable, "-P", "-m", "flows.server", *(["--scheduler"] if with_scheduler else [])],
            env=defaults | os.environ | _OWN_SERVER | {"PREFECT_SERVER_API_AUTH_STRING": password},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=server_log,
            start_new_session=True,  # so that Ctrl-C reaches the flow first, which has a state to report
        ) as server,
    ):
        with progress("Starting a Prefect server, which can take half a minute"):
            assert server.stdout
            try:
                url = f"http://127.0.0.1:{int(server.stdout.readline())}/api"
                for module in ("prefect.flow_engine", "pipeline.night"):  # slow too, so do it meanwhile
                    import_module(module)
                httpx.get(f"{url}/health", timeout=START_SECONDS, trust_env=False).raise_for_status()
            except BaseException as error:
                server.kill()
                if isinstance(error, httpx.HTTPError | ValueError):
                    raise DraftcalError(
                        f"Prefect's server did not start; {log_file} says why. Check the free disk space, "
                        f"or delete {home.prefect}, which holds only Prefect's own records."
                    ) from error
                raise
        yield url


@contextmanager
def dask_client(address: str) -> Iterator["Client"]:
    """Connect to a Dask cluster that has a worker."""
    try:
        from distributed import Client
    except ImportError:
        raise DraftcalError(_NO_DASK) from None
    with ExitStack() as stack:
        try:
            client = stack.enter_context(Client(address, timeout=DASK_SECONDS, set_as_default=False))
            client.wait_for_workers(1, timeout=DASK_SECONDS)
        except (OSError, ValueError) as error:
            raise DraftcalError(
                f"No Dask worker answers at {address} ({error}). Start the cluster, or run without it."
            ) from error
        log.info("Dask workers: %d", len(client.nthreads()))
        yield client


def dask_runner(address: str) -> tuple["TaskRunner", int]:
    """Give a task runner for a Dask cluster, and the number of its workers."""
    try:
        from prefect_dask import DaskTaskRunner
    except ImportError:
        raise DraftcalError(_NO_DASK) from None
    with dask_client(address) as client:
        workers = len(client.nthreads())
    return DaskTaskRunner(address=address, client_kwargs={"timeout": DASK_SECONDS}), workers


@contextmanager
def dask_executor(address: str, check: Callable[[], None]) -> Iterator[Executor]:
    """Give an executor on a cluster whose workers pass a check. Work not started when the block ends is dropped."""
    with dask_client(address) as client:
        from distributed import KilledWorker

        try:
            client.run(check)
        except Exception as error:
            raise DraftcalError(
                f"A worker at {address} cannot do the work ({describe(error)}). "
                "Give each worker the same versions of everything."
            ) from error
        executor = client.get_executor(pure=False)
        is_done = threading.Event()
        threading.Thread(
            target=_cancel_without_workers, args=(client, executor, is_done), daemon=True
        ).start()
        try:
            yield executor
        except (CancelledError, KilledWorker) as error:
            raise DraftcalError(
                f"The Dask cluster at {address} stopped working. Start it, and run the command again to finish."
            ) from error
        finally:
            is_done.set()
            executor.shutdown(wait=False)


def _cancel_without_workers(client: "Client", executor: Executor, is_done: threading.Event) -> None:
    """Cancel an executor's work once its cluster has had no worker for a while, since Dask would wait for ever."""
    with suppress(Exception):  # a client that is closed, or has lost its scheduler, cancels its work itself
        while not is_done.wait(1):
            try:
                client.wait_for_workers(1, timeout=DASK_SECONDS)
            except TimeoutError:
                executor.shutdown(wait=False)


def export_prefect_settings() -> None:
    """Export the server's address and credentials from the files that Prefect reads, in its order."""
    dotenv = dotenv_values(".env") if Path(".env").is_file() else {}
    tables = _table("prefect.toml", "api"), _table("pyproject.toml", "tool", "prefect", "api")
    for name in ("PREFECT_HOME", "PREFECT_PROFILE", "PREFECT_PROFILES_PATH"):
        value = dotenv.get(name)
        if value:
            os.environ.setdefault(name, value)
    folder = Path(os.environ.get("PREFECT_HOME", "~/.prefect"))
    profiles = os.environ.get("PREFECT_PROFILES_PATH", folder / "profiles.toml")
    active = os.environ.get("PREFECT_PROFILE") or _table(profiles).get("active")
    profile = _table(profiles, "profiles", str(active))
    for key in ("url", "key", "auth_string"):
        name = f"PREFECT_API_{key.upper()}"
        values = (
            os.environ.get(name),
            dotenv.get(name),
            *(table.get(key) for table in tables),
            profile.get(name),
        )
        value = next(filter(None, values), None)
        if value:
            os.environ[name] = str(value)


def keep_loopback_unproxied() -> None:
    """Add loopback to `no_proxy`. Python then ignores the system's proxies, so those are exported first."""
    proxies = getproxies()
    unproxied = proxies.get("no", "")
    if unproxied == "*":
        return
    for kind in proxies.keys() & {"http", "https", "all"}:
        scheme, _, address = proxies[kind].rpartition("://")
        scheme = {"": "http", "socks": "socks5"}.get(scheme, scheme)  # GNOME writes socks://
        if scheme.lower() not in _PROXY_SCHEMES:
            raise DraftcalError(
                f"A {scheme} proxy cannot be used. Set {kind.upper()}_PROXY to an http://, https:// or socks5:// "
                "address, or unset it."
            )
        os.environ[f"{kind}_proxy"] = f"{scheme}://{address}"
    os.environ["no_proxy"] = f"{unproxied},127.0.0.1".lstrip(",")


def _table(path: str | Path, *keys: str) -> dict[str, Any]:
    """Read a table of a TOML file; an empty one if it is missing. Prefect itself reports a damaged file."""
    try:
        table = tomllib.loads(Path(path).expanduser().read_text(encoding="utf-8"))
        for key in keys:
            table = table[key]
        return dict(table)
    except (OSError, ValueError, LookupError, TypeError, RuntimeError):
        return {}
