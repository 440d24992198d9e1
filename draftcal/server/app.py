"""The routes."""

from importlib.metadata import version
from typing import Annotated, Literal
from urllib.parse import urlencode

from fastapi import FastAPI, Header, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.openapi.docs import get_swagger_ui_html
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

from draftcal.server.draftmancer import DraftReply, DraftRequest, pick_scores
from draftcal.server.middleware import AuthMiddleware, refusal
from draftcal.server.scores import Answer, Question, answer
from draftcal.server.store import BotStore, ServedSet
from pipeline.errors import DraftcalError
from pipeline.play.seating import personality_named
from pipeline.settings import Settings

FAULTS_SHOWN = 5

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
    """Make the routes. They are async, because a pick takes less time than handing it to a thread would."""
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
        """The sets whose cards have oracle ids. This route needs no token."""
        return Models(
            models=sorted(code.lower() for code, each in store.release.sets.items() if each.by_oracle_id)
        )

    @app.post("/draft", tags=["Draftmancer"])
    async def draft(request: DraftRequest, model_type: str, auth_token: Token = None) -> DraftReply:
        """Scores with the guard rails, the bot's personality and its noise already in."""
        return DraftReply(scores=pick_scores(served_set(model_type), store.pod, request.drafterState))

    @app.post("/scores", tags=["draftcal"])
    async def scores(question: Question, auth_token: Token = None) -> Answer:
        """Each card's score, term by term."""
        served, pod = served_set(question.set), question.pod or store.pod
        name = None if question.personality is None else str(question.personality)
        return answer(served, pod, question, personality_named(name, served.rated.bot(pod), settings))

    @app.get("/sets/{code}/ratings.json", tags=["draftcal"], responses={304: {"description": "Unchanged."}})
    @app.head("/sets/{code}/ratings.json", include_in_schema=False)
    async def ratings(
        code: str, if_none_match: Annotated[str, Header()] = "", auth_token: Token = None
    ) -> Response:
        """The set's ratings.json, with an ETag. Send that back as If-None-Match to be told if it is unchanged."""
        served, known = served_set(code), [tag.strip().removeprefix("W/") for tag in if_none_match.split(",")]
        headers = {"ETag": served.etag, "Cache-Control": "no-cache"}
        if served.etag in known or "*" in known:
            return Response(status_code=304, headers=headers)
        return Response(served.file, headers=headers, media_type="application/json")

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
    routes = ". The routes are GET /version, /health, /docs and /sets/SET/ratings.json, and POST /draft and /scores."
    response = refusal(error.status_code, error.detail + routes if is_bare else error.detail)
    response.headers.update(error.headers or {})
    return response
