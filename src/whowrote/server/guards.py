"""What every request passes first: the checks of its host, origin and size."""

import sys
import traceback
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from whowrote.server.settings import Access

_POLICY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'unsafe-inline'; img-src data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"no-store"),
]


def too_large(access: Access, what: str = "The request") -> HTTPException:
    return HTTPException(
        413, f"{what} is over the limit of {access.max_megabytes:g} MB. Send less, or raise --max-megabytes."
    )


@dataclass(frozen=True)
class Guard:
    app: ASGIApp
    access: Access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > self.access.most_bytes:
                raise too_large(self.access)
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        if refusal := self._refusal(scope):
            response = JSONResponse({"detail": refusal.detail}, refusal.status_code)
            return await response(scope, receive, send_with_headers)
        try:
            await self.app(scope, receive_within_limit, send_with_headers)
        except Exception as error:
            # Its message could quote a text, so the log gets only its kind and its place.
            frames = "".join(traceback.format_tb(error.__traceback__))
            print(f"A request failed with {type(error).__name__}:\n{frames}", file=sys.stderr)

    def _refusal(self, scope: Scope) -> HTTPException | None:
        headers = {name.decode("latin-1"): value.decode("latin-1").lower() for name, value in scope["headers"]}
        host = headers.get("host", "")
        if not self.access.answers_to(name := _host_name(f"//{host}")):
            return HTTPException(
                403, f"This server does not answer to the name {name[:100]!r}. Start it with --allow-host to add one."
            )
        if scope["method"] not in ("GET", "HEAD") and not self._from_own_page(headers, host):
            return HTTPException(403, "Another web page cannot send requests to this server.")
        size = headers.get("content-length", "")
        return too_large(self.access) if size.isdecimal() and float(size) > self.access.most_bytes else None

    def _from_own_page(self, headers: dict[str, str], host: str) -> bool:
        """Or from no page at all: only a browser sends these headers, and a page cannot change them."""
        if headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
            return False
        origin = headers.get("origin")
        # A proxy may put its own name in `Host`.
        proxied = (f"{scheme}://{name.lower()}" for name in self.access.allowed_hosts for scheme in ("http", "https"))
        return origin in (None, f"http://{host}", f"https://{host}") or origin in proxied


def _host_name(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""
