"""All of draftcal's outgoing HTTP: time-outs, bounded retries, rate limits and resuming."""

import json
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self, TypeVar

import httpx
from socksio import SOCKSError

from pipeline.download.receipts import read_json, receipt_of, write_json
from pipeline.errors import DraftcalError
from pipeline.progress import log, progress

ATTEMPTS = 4
TIMEOUT = httpx.Timeout(60, connect=10)
BLOCKED_SECONDS = 30  # after a 429, at least
MAX_WAIT_SECONDS = 120
MAX_JSON_BYTES = 32 << 20
BAD_PROXY = "A proxy's address must begin with http://, https:// or socks5://. Mend ALL_PROXY or HTTPS_PROXY"

_VALIDATORS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}

T = TypeVar("T")


class DownloadError(DraftcalError):
    """One thing could not be fetched. The run goes on with what it has."""


class AbsentError(DownloadError):
    """The service does not have it."""


class ForbiddenError(DownloadError):
    """A 403, which from 17Lands means that the file is not published."""


class UnreachableError(DownloadError):
    """The service is not to be asked again in this run."""


class _CannotResumeError(DownloadError):
    """The part that was kept is not the start of the file that the service now has."""


class UnchangedError(Exception):
    """A 304: the local copy is current."""


@dataclass(frozen=True)
class Clock:
    now: Callable[[], float] = time.time
    sleep: Callable[[float], None] = time.sleep


class Service:
    """One host. `interval` is the least time from an answer to the next request."""

    def __init__(self, name: str, base_url: str, clock: Clock, interval: float = 0) -> None:
        self.name = name
        self.clock = clock
        self._interval = interval
        self._base_url = base_url.rstrip("/")
        self._ready_at = 0.0
        self._failure: UnreachableError | None = None

    def __enter__(self) -> Self:
        headers = {"User-Agent": f"draftcal/{version('draftcal')}"}
        client = partial(httpx.Client, headers=headers, timeout=TIMEOUT, follow_redirects=True)
        try:
            self._client = client()
        except (ValueError, httpx.InvalidURL, OSError) as error:  # whose text can hold the proxy's password
            fault = "SSL_CERT_FILE cannot be read. Mend it" if isinstance(error, OSError) else BAD_PROXY
            self._client = client(trust_env=False)  # it sends nothing
            self._failure = UnreachableError(fault)
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def json(self, path: str, *, params: Mapping[str, str] | None = None, body: object = None) -> Any:
        """Fetch JSON with a GET, or with a POST if there is a body."""
        method = "GET" if body is None else "POST"
        headers = {"Accept": "application/json"}
        return self._request(method, path, self._read_json, headers.copy, params=params, json=body)

    def path_of(self, url: str) -> str:
        """Return the path of a link in an answer, refusing one that leaves the service."""
        if not url.startswith(f"{self._base_url}/"):
            raise DownloadError(f"{self.name} linked to another host, which draftcal does not follow")
        return url.removeprefix(self._base_url)

    def save(self, path: str, file: Path, validators: Mapping[str, str]) -> dict[str, str]:
        """Write `file` and return its validators. Raises UnchangedError if those given are still current.

        What an earlier attempt or run left in `file` is kept, if it is the start of the same version.
        """
        conditions = {header: validators[name] for name, header in _VALIDATORS.items() if name in validators}

        def headers() -> dict[str, str]:
            has_start = file.exists() and read_json(receipt_of(file), dict)
            rest = {"Range": f"bytes={file.stat().st_size}-"} if has_start else {}
            return {"Accept-Encoding": "identity", **conditions, **rest}

        def write(response: httpx.Response) -> dict[str, str]:
            if response.status_code == HTTPStatus.NOT_MODIFIED and validators:
                raise UnchangedError
            return _write(response, file, f"Downloading {path.rpartition('/')[2]}")

        try:
            return self._request("GET", path, write, headers)
        except _CannotResumeError:
            discard_partial(file)
            return self._request("GET", path, write, headers)

    def _request(
        self,
        method: str,
        path: str,
        read: Callable[[httpx.Response], T],
        headers: Callable[[], Mapping[str, str]],
        **options: Any,
    ) -> T:
        if self._failure:
            raise self._failure
        for attempt in range(ATTEMPTS):
            self.clock.sleep(min(max(self._ready_at - self.clock.now(), 0), MAX_WAIT_SECONDS))
            pause: float = 2**attempt
            try:
                with self._client.stream(
                    method, self._base_url + path, headers=headers(), **options
                ) as response:
                    status = response.status_code
                    if status != HTTPStatus.TOO_MANY_REQUESTS and not response.is_server_error:
                        pause = 0
                        return read(self._checked(response))
                    pause = max(pause, _wait_asked(response))
                    fault = self._describe_status(status)
            except (httpx.InvalidURL, httpx.UnsupportedProtocol):
                fault = UnreachableError(f"{self.name}'s address is not a URL. Mend it in draftcal.toml")
                break
            except (httpx.RequestError, SOCKSError) as error:
                pause = 2**attempt
                fault = self._describe_error(error)
            finally:
                self._ready_at = self.clock.now() + max(pause, self._interval)
            if pause > MAX_WAIT_SECONDS:
                fault = UnreachableError(f"{self.name} asks for a pause of {pause:.0f} s. Try again later")
                break
            if attempt + 1 < ATTEMPTS:
                log.info("A request to %s failed; trying again in %.0f s", self.name, pause)
        if isinstance(fault, UnreachableError):
            self._failure = fault
        raise fault

    def _checked(self, response: httpx.Response) -> httpx.Response:
        if response.status_code == HTTPStatus.NOT_FOUND:
            raise AbsentError(f"{self.name} answered 404. Check its address")
        if response.status_code == HTTPStatus.FORBIDDEN:
            raise ForbiddenError(f"{self.name} refused the request (403). Check the network")
        if response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            raise _CannotResumeError(f"{self.name} answered 416. Try again later")
        if response.status_code not in (HTTPStatus.OK, HTTPStatus.PARTIAL_CONTENT, HTTPStatus.NOT_MODIFIED):
            raise self._describe_status(response.status_code)
        return response

    def _read_json(self, response: httpx.Response) -> Any:
        body = bytearray()
        for block in response.iter_bytes():
            body += block
            if len(body) > MAX_JSON_BYTES:
                raise DownloadError(f"{self.name} sent an answer that is far too long. Check its address")
        try:
            return json.loads(body)
        except (ValueError, RecursionError):
            raise DownloadError(f"{self.name} did not answer with JSON. Check the network") from None

    def _describe_status(self, status: int) -> DownloadError:
        if status == HTTPStatus.TOO_MANY_REQUESTS:
            return UnreachableError(f"{self.name} is limiting requests (429). Try again later")
        if status == HTTPStatus.PROXY_AUTHENTICATION_REQUIRED:
            return UnreachableError("The proxy wants a password (407). Put it in the proxy's address")
        remedy = "Try again later" if status >= 500 else "Check its address, and update draftcal"
        return DownloadError(f"{self.name} answered {status}. {remedy}")

    def _describe_error(self, error: Exception) -> DownloadError:
        if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError | SOCKSError):
            return UnreachableError(
                f"No network: {self.name} cannot be reached ({error}). Check the connection, or use --offline"
            )
        if isinstance(error, httpx.TimeoutException):
            return UnreachableError(f"{self.name} timed out. Try again later")
        return DownloadError(f"the transfer from {self.name} broke off. Try again later")


def discard_partial(file: Path) -> None:
    """Remove an unfinished download, and the note of its version."""
    for path in (file, receipt_of(file)):
        path.unlink(missing_ok=True)


def _write(response: httpx.Response, file: Path, label: str) -> dict[str, str]:
    """Write a whole file, or append its rest, and return its validators."""
    found = {name: response.headers.get(name, "") for name in _VALIDATORS}
    version = {name: value for name, value in found.items() if value and value.isascii()}
    if response.status_code == HTTPStatus.PARTIAL_CONTENT:
        start = file.stat().st_size if file.exists() else 0
        is_rest = response.headers.get("Content-Range", "").startswith(f"bytes {start}-")
        if not is_rest or version != read_json(receipt_of(file), dict):
            raise _CannotResumeError("the answer was the wrong part of the file. Try again later")
    else:
        start = 0
        discard_partial(file)
        write_json(receipt_of(file), version)
    size = response.headers.get("Content-Length", "")
    with file.open("ab") as out, progress(label, start + int(size) if size.isdecimal() else None) as advance:
        advance(start)
        for block in response.iter_raw():
            advance(out.write(block))
    return version


def _wait_asked(response: httpx.Response) -> float:
    asked = response.headers.get("Retry-After", "")
    least = BLOCKED_SECONDS if response.status_code == HTTPStatus.TOO_MANY_REQUESTS else 0
    return max(least, int(asked[:9]) if asked.isdecimal() else 0)
