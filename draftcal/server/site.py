"""Serves the files of a release's site, and gives a browser the cookie that lets it follow their links."""

import hashlib
import hmac

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from draftcal.server.store import LoadedRelease

MEDIA_TYPES = {".html": "text/html", ".js": "text/javascript", ".json": "application/json"}
COOKIE = "draftcal_site"


def site_response(release: LoadedRelease, path: str, if_none_match: str) -> Response:
    """Answer with one of the site's files, if it still has its checksum."""
    if not release.site:
        raise HTTPException(404, "This release has no site. `draftcal run` adds it.")
    file = release.site.get(path)
    if not file:
        raise HTTPException(404, "The site has no such file. /site/index.html has links to them all.")
    try:
        content = file.path.read_bytes()
    except OSError:
        content = b""
    if hashlib.sha256(content).hexdigest() != file.checksum:
        raise HTTPException(503, f"The site's {path} is damaged or missing. `draftcal run` mends it.")
    return cacheable(content, MEDIA_TYPES[file.path.suffix], f'"{file.checksum}"', if_none_match)


def cacheable(content: bytes, media_type: str, etag: str, if_none_match: str) -> Response:
    """Answer with the content, or with 304 if the client has it already."""
    known = [tag.strip().removeprefix("W/") for tag in if_none_match.split(",")]
    headers = {"ETag": etag, "Cache-Control": "no-cache"}
    if etag in known or "*" in known:
        return Response(status_code=304, headers=headers)
    return Response(content, headers=headers, media_type=media_type)


def is_of_site(request: Request) -> bool:
    path = request.scope["path"]
    return path in ("/", "/site") or path.startswith("/site/")


def site_cookie(token: str) -> bytes:
    """Give the Set-Cookie header for a browser that has shown the token. A page's links cannot carry that."""
    return f"{COOKIE}={_pass_for(token)}; Path=/; HttpOnly; SameSite=Lax".encode()


def carries_site_cookie(request: Request, token: str) -> bool:
    """Tell whether a request is for the site and has its cookie, which opens no other route."""
    offered = request.cookies.get(COOKIE, "")
    return is_of_site(request) and hmac.compare_digest(offered.encode(), _pass_for(token).encode())


def _pass_for(token: str) -> str:
    return hmac.new(token.encode(), COOKIE.encode(), hashlib.sha256).hexdigest()
