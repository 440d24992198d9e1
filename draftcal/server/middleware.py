"""What every request passes first: the token, the limit on size, and the access log."""

import hmac
import re
import time
from collections.abc import Collection
from http import HTTPMethod

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pipeline.progress import log
from pipeline.text.decode import size_in_words

MAX_BODY = 1 << 20
OPEN_PATH = "/version"  # Draftmancer sends no token there


def refusal(status: int, cause: str) -> Response:
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return JSONResponse({"success": False, "error": cause.encode(errors="replace").decode()}, status, headers)


class AuthMiddleware:
    def __init__(self, app: ASGIApp, paths: Collection[str], token: str | None, has_access_log: bool) -> None:
        self.app, self.paths, self.token, self.has_access_log = app, paths, token, has_access_log

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Draftmancer's default address ends in a slash, and it adds another.
        scope["path"] = re.sub("/+", "/", scope["path"]).rstrip("/") or "/"
        started = time.perf_counter()

        async def send_and_log(message: Message) -> None:
            if self.has_access_log and message["type"] == "http.response.start":
                milliseconds = 1000 * (time.perf_counter() - started)
                log.info("%s %d %.1f ms", self._harmless_name(scope), message["status"], milliseconds)
            await send(message)

        try:
            answer, body = await self._admit(Request(scope, receive))
        except ClientDisconnect:
            return

        async def receive_again() -> Message:
            return {"type": "http.request", "body": body}

        # Every body is JSON, whatever the client calls it.
        headers = [header for header in scope["headers"] if header[0] != b"content-type"]
        scope["headers"] = [*headers, (b"content-type", b"application/json")]
        await answer(scope, receive_again, send_and_log)

    async def _admit(self, request: Request) -> tuple[ASGIApp, bytes]:
        """Read the body, and choose who answers: the routes, or a refusal."""
        if self.token and request.scope["path"] != OPEN_PATH and not _carries(request, self.token):
            cause = "The token is missing or wrong. Send it as ?auth_token=… or as Authorization: Bearer …"
            return refusal(401, cause), b""
        body, announced = bytearray(), int(request.headers.get("content-length", 0))
        if announced <= MAX_BODY:
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_BODY:
                    break
        if max(announced, len(body)) > MAX_BODY:
            return refusal(413, f"The request is larger than the limit of {size_in_words(MAX_BODY)}."), b""
        return self.app, bytes(body)

    def _harmless_name(self, scope: Scope) -> str:
        """Name a request for the log, in no words of the client's, since any may be the token."""
        method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "(other method)"
        return f"{method} {scope['path'] if scope['path'] in self.paths else '(other path)'}"


def _carries(request: Request, token: str) -> bool:
    scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
    offered = [
        *request.query_params.getlist("auth_token"),
        bearer.strip() if scheme.lower() == "bearer" else "",
    ]
    return any(hmac.compare_digest(each.encode(), token.encode()) for each in offered)
