"""What stands between any request and the personal data."""

import secrets
from typing import NamedTuple
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from drillwise.language import _, later, speaking
from drillwise.web.folder.uploads import MOST_UPLOAD_BYTES
from drillwise.web.links import Links
from drillwise.web.rendering import browser_language

MOST_FORM_BYTES = 2**20
HEADERS = {
    "content-security-policy": "default-src 'none'; style-src 'self'; script-src 'self'; "
    "connect-src 'self'; img-src data:; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    # With no-referrer, browsers would send our own forms from the origin "null".
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cross-origin-resource-policy": "same-origin",
    "cross-origin-opener-policy": "same-origin",
    "cache-control": "no-store",
}
_UPLOADS = ("/upload", "/fill", "/api/files")
_NO_TOKEN = later("Open the link that drillwise printed when it started. It changes at each start.")
_REVOKED = later("If you were given a unit's link, open it again, or ask for a new one.")
_FOREIGN = later("This request did not come from drillwise's own address, so it was refused.")


class Sites(NamedTuple):
    officer: ASGIApp
    instructor: ASGIApp
    """For a unit's link. It has routes of its own, so a new page is closed until added there."""
    links: Links


class Guard:
    """Wraps the whole app, so that no route can be added outside it."""

    def __init__(self, sites: Sites, token: str, origins: list[str]) -> None:
        self.sites, self.token = sites, token
        self.origins = {urlsplit(origin).netloc: origin for origin in origins}
        # Browsers share cookies among the ports of a host.
        self.cookie = f"drillwise-{urlsplit(origins[0]).port or 0}"
        # Kept apart, so that an officer who tries a unit's link is not locked out.
        self.unit_cookie = f"{self.cookie}-unit"
        self._ticket: str | None = None

    def ticket(self) -> str:
        """Stands for the token in one link, once."""
        self._ticket = secrets.token_urlsafe(32)
        return self._ticket

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.sites.officer(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        request = Request(scope)
        return await self._answerer(request)(scope, _capped(request, receive), send_with_headers)

    def _answerer(self, request: Request) -> ASGIApp:
        headers = request.headers
        origin = self.origins.get(headers.get("host", "").lower())
        is_reading = request.method in ("GET", "HEAD")
        is_from_elsewhere = headers.get("sec-fetch-site") in ("same-site", "cross-site")
        if not origin or headers.get("origin", origin) != origin:
            return _refusal(request, 403, _FOREIGN)
        if is_from_elsewhere and not is_reading:
            return _refusal(request, 403, _FOREIGN)
        scheme, _space, bearer = headers.get("authorization", "").partition(" ")
        cookies = request.cookies.get(self.cookie), request.cookies.get(self.unit_cookie)
        own, lent = (bearer, bearer) if scheme.lower() == "bearer" else cookies
        is_officer = _matches(own, self.token)
        if is_reading and (linked := request.query_params.get("token")):
            return self._follow(request, origin, linked, is_officer)
        if (unit := self.sites.links.unit_of(lent)) is not None:
            request.scope.update(unit=unit, is_officer=is_officer)
            return self.sites.instructor
        return self.sites.officer if is_officer else _refusal(request, 401, _NO_TOKEN, _REVOKED)

    def _follow(self, request: Request, origin: str, linked: str, is_officer: bool) -> Response:
        """The token leaves the address before any page is shown, and so is in no Referer."""
        url = request.url.remove_query_params("token")
        path = "/" + url.path.lstrip("/")
        response = RedirectResponse(origin + path + f"?{url.query}" * bool(url.query), 303)
        if _matches(linked, self._ticket):
            self._ticket, is_officer = None, True
        if self.sites.links.unit_of(linked) is not None:
            cookie, value = self.unit_cookie, linked
        elif is_officer or _matches(linked, self.token):
            cookie, value = self.cookie, self.token
        else:
            return _refusal(request, 401, _NO_TOKEN, _REVOKED)
        # A strict cookie would be withheld after a click on another site, such as web mail.
        is_tls = origin.startswith("https")
        response.set_cookie(cookie, value, httponly=True, samesite="lax", secure=is_tls)
        if cookie == self.cookie and self.unit_cookie in request.cookies:
            response.delete_cookie(self.unit_cookie)
        return response


def _matches(given: str | None, secret: str | None) -> bool:
    return bool(given and secret and secrets.compare_digest(given.encode(), secret.encode()))


def _refusal(request: Request, status: int, *english: str) -> Response:
    with speaking(browser_language(request)):
        challenge = {"www-authenticate": "Bearer"} if status == 401 else None
        return PlainTextResponse("\n".join(map(_, english)), status, challenge)


def _capped(request: Request, receive: Receive) -> Receive:
    """Counts bytes as they arrive, since a body need not say how long it is."""
    most = MOST_UPLOAD_BYTES if request.scope["path"] in _UPLOADS else MOST_FORM_BYTES
    declared, n_bytes = int(request.headers.get("content-length", 0)), 0

    async def counted() -> Message:
        nonlocal n_bytes
        if declared <= most:
            message = await receive()
            n_bytes += len(message.get("body", b""))
            if n_bytes <= most:
                return message
        raise HTTPException(413)

    return counted
