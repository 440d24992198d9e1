"""The routes, and what every request passes first: the token, the limit on size and the access log."""

import hmac
import re
import time
from collections.abc import Collection
from http import HTTPMethod
from importlib.metadata import version
from typing import Annotated, Literal, cast
from urllib.parse import unquote_to_bytes, urlencode

from fastapi import FastAPI, Header, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.openapi.docs import get_swagger_ui_html
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from draftcal.server.draftmancer import DraftReply, DraftRequest, pick_scores
from draftcal.server.scores import Answer, Question, answer
from draftcal.server.site import cacheable, carries_site_cookie, is_of_site, site_cookie, site_response
from draftcal.server.store import BotStore, ServedSet
from pipeline.errors import DraftcalError
from pipeline.play.personalities import personality_named
from pipeline.progress import log
from pipeline.settings import Difficulty, Settings
from pipeline.text.decode import size_in_words

FAULTS_SHOWN = 5
ROUTES = "The routes are GET /version, /health, /docs, /site and /sets/SET/ratings.json, and POST /draft and /scores."
OTHER_DIFFICULTIES = ("easy", "hard")

Token = Annotated[str | None, Query(description="The server's token, if it has one.")]


class Models(BaseModel):
    models: list[str]


class Health(BaseModel):
    status: Literal["ok", "degraded"] = Field(description="Degraded while the newest release has problems.")
    release: str | None
    sets: dict[str, str] = Field(description="The run that each set is served from.")
    problems: list[str]


class Refusal(BaseModel):
    success: Literal[False]
    error: str


def build_app(
    store: BotStore, settings: Settings, token: str | None, has_access_log: bool = False
) -> ASGIApp:
    """Make the routes. Those that read no file are async, because a pick takes less time than a thread would."""
    app = FastAPI(
        title="draftcal",
        summary="Draft bots that pick as skilled humans do.",
        version=version("draftcal"),
        docs_url=None,
        redoc_url=None,
        responses={"4XX": {"model": Refusal, "description": "Refused, with the cause."}},
    )

    def served_set(code: str) -> ServedSet:
        sets = store.release.sets
        if code.upper() not in sets:
            raise HTTPException(
                404, f"There are no ratings for {code[:40]!r}. Sets served: {', '.join(sets)}."
            )
        return sets[code.upper()]

    @app.get("/version", tags=["Draftmancer"])
    async def models() -> Models:
        """The sets whose cards have oracle ids, and then each with -easy and -hard. This route needs no token."""
        codes = sorted(code.lower() for code, each in store.release.sets.items() if each.by_oracle_id)
        return Models(models=codes + [f"{code}-{level}" for code in codes for level in OTHER_DIFFICULTIES])

    @app.post("/draft", tags=["Draftmancer"])
    async def draft(request: DraftRequest, model_type: str, auth_token: Token = None) -> DraftReply:
        """Scores with the guard rails, the bot's personality and its noise already in."""
        code, _, suffix = model_type.rpartition("-")
        if model_type.upper() in store.release.sets or suffix.lower() not in OTHER_DIFFICULTIES:
            code = model_type
            suffix = "normal"
        difficulty = cast(Difficulty, suffix.lower())
        return DraftReply(scores=pick_scores(served_set(code), store.pod, difficulty, request.drafterState))

    @app.post("/scores", tags=["draftcal"])
    async def scores(question: Question, auth_token: Token = None) -> Answer:
        """Each card's score, term by term."""
        served = served_set(question.set)
        pod = question.pod or store.pod
        name = None if question.personality is None else str(question.personality)
        return answer(served, pod, question, personality_named(name, served.rated.bot(pod), settings))

    @app.get("/sets/{code}/ratings.json", tags=["draftcal"], responses={304: {"description": "Unchanged."}})
    @app.head("/sets/{code}/ratings.json", include_in_schema=False)
    async def ratings(
        code: str, if_none_match: Annotated[str, Header()] = "", auth_token: Token = None
    ) -> Response:
        """The set's ratings.json, with an ETag. Send that back as If-None-Match to be told if it is unchanged."""
        served = served_set(code)
        return cacheable(served.file, "application/json", served.etag, if_none_match)

    @app.get("/", include_in_schema=False)
    @app.get("/site", include_in_schema=False)
    async def first_page() -> Response:
        return RedirectResponse("/site/index.html")

    @app.get("/site/{path:path}", tags=["draftcal"], responses={304: {"description": "Unchanged."}})
    @app.head("/site/{path:path}", include_in_schema=False)
    def site(path: str, if_none_match: Annotated[str, Header()] = "", auth_token: Token = None) -> Response:
        """A file of the release's site, such as index.json or draftcal.js, with an ETag."""
        return site_response(store.release, path, if_none_match)

    @app.get("/health", tags=["draftcal"])
    async def health(auth_token: Token = None) -> Health:
        """What is being served."""
        release = store.release
        return Health(
            status="degraded" if release.problems else "ok",
            release=release.name,
            sets={code: served.rated.run_id for code, served in release.sets.items()},
            problems=list(release.problems),
        )

    @app.get("/docs", include_in_schema=False)
    async def docs(auth_token: Token = None) -> Response:
        query = f"?{urlencode({'auth_token': auth_token})}" if auth_token else ""
        return get_swagger_ui_html(openapi_url=f"/openapi.json{query}", title="draftcal")

    for kind in (HTTPException, RequestValidationError, DraftcalError):
        app.add_exception_handler(kind, _refuse)
    return AuthMiddleware(app, {getattr(route, "path", "") for route in app.routes}, token, has_access_log)


async def _refuse(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        faults = error.errors()
        if faults[0]["type"] == "json_invalid":
            return refusal(400, f"The body is not valid JSON: {faults[0]['ctx']['error']}.")
        causes = (
            f"{'.'.join(map(str, fault['loc']))[:200]}: {fault['msg']}" for fault in faults[:FAULTS_SHOWN]
        )
        return refusal(422, "; ".join(causes))
    if not isinstance(error, HTTPException):
        return refusal(422, str(error))
    if error.status_code == 400:  # all that FastAPI says is that there was an error
        return refusal(
            400, "The body is not usable JSON: it is nested too deeply, not UTF-8, or has a vast number."
        )
    is_bare = error.detail in ("Not Found", "Method Not Allowed")
    response = refusal(error.status_code, f"{error.detail}. {ROUTES}" if is_bare else error.detail)
    response.headers.update(error.headers or {})
    return response


MAX_BODY = 1 << 20
OPEN_PATH = "/version"  # Draftmancer sends no token there
WRONG_TOKEN = (
    "A pick was refused for its token. Draftmancer gives such picks to SimpleBot and tells no player. "
    "Set its DRAFTMANCER_AI_AUTH_TOKEN to this server's token."
)


def refusal(status: int, cause: str) -> Response:
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return JSONResponse({"success": False, "error": cause.encode(errors="replace").decode()}, status, headers)


class AuthMiddleware:
    def __init__(self, app: ASGIApp, paths: Collection[str], token: str | None, has_access_log: bool) -> None:
        self.app = app
        self.paths = paths
        self.token = token
        self.has_access_log = has_access_log
        self.has_refused_a_pick = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Draftmancer's default address ends in a slash, and it adds another.
        scope["path"] = re.sub("/+", "/", scope["path"]).rstrip("/") or "/"
        started = time.perf_counter()

        async def send_and_log(message: Message) -> None:
            if self.has_access_log and message["type"] == "http.response.start":
                milliseconds = 1000 * (time.perf_counter() - started)
                log.info("%s %d %.1f ms", self._harmless_name(scope), message["status"], milliseconds)
            if message["type"] == "http.response.start" and self._earns_cookie(Request(scope)):
                message["headers"] = [*message["headers"], (b"set-cookie", site_cookie(self.token or ""))]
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
        if not self._may_enter(request):
            if request.scope["path"] == "/draft" and not self.has_refused_a_pick:
                self.has_refused_a_pick = True
                log.warning(WRONG_TOKEN)
            cause = "The token is missing or wrong. Send it as ?auth_token=… or as Authorization: Bearer …"
            return refusal(401, cause), b""
        body = bytearray()
        announced = int(request.headers.get("content-length", 0))
        if announced <= MAX_BODY:
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_BODY:
                    break
        if max(announced, len(body)) > MAX_BODY:
            return refusal(413, f"The request is larger than the limit of {size_in_words(MAX_BODY)}."), b""
        return self.app, bytes(body)

    def _may_enter(self, request: Request) -> bool:
        if not self.token or request.scope["path"] == OPEN_PATH:
            return True
        return _carries(request, self.token) or carries_site_cookie(request, self.token)

    def _earns_cookie(self, request: Request) -> bool:
        return bool(self.token and is_of_site(request) and _carries(request, self.token))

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
    return _carries_unescaped(request.scope["query_string"], token) or any(
        hmac.compare_digest(each.encode(), token.encode()) for each in offered
    )


def _carries_unescaped(query: bytes, token: str) -> bool:
    """Tell whether the token was pasted into the query as it is, as Draftmancer does, with any +, & or %."""
    offered = unquote_to_bytes(query.partition(b"auth_token=")[2]) + b"&"
    wanted = unquote_to_bytes(token) + b"&"
    return hmac.compare_digest(offered[: len(wanted)], wanted)
