"""Middleware for every ASGI application on asyncio. ration.fastapi limits single routes."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterable, MutableMapping
from typing import Any

from ._gate import TOO_MANY_REQUESTS, Middleware, Rejection, as_refusal, settled
from ._hold import RefusedError
from ._places import place_in_starlette, target_of
from ._visit import Visit

__all__ = ["RateLimitMiddleware"]

Scope = MutableMapping[str, Any]
Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
Application = Callable[[Scope, Receive, Send], Awaitable[None]]

_STATUSES = {"websocket.accept": 101, "websocket.close": 403}


class RateLimitMiddleware(Middleware[Application]):
    """Answers 429 in the application's place. The Result is in scope["ration.result"].

    Its functions are given the scope, and `on_refused` may return an ASGI application.
    """

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await serve(self._admit_and_run, scope, receive, send)

    async def _admit_and_run(self, scope: Scope, receive: Receive, send: Send) -> None:
        if (visit := Visit.open_in(scope)) is not None:
            await self._admit_async(visit, scope, scope)
        await self.app(scope, receive, send)

    def _place(self, request: Scope) -> str:
        return self._own_place or cached_place(self._places, request)


async def serve(app: Application, scope: Scope, receive: Receive, send: Send) -> None:
    """Runs the application within a Visit, and answers the refusals that it raises."""
    if scope["type"] not in ("http", "websocket"):
        return await app(scope, receive, send)
    if (joined := Visit.open_in(scope)) is not None:
        return await _answer(joined, app, scope, receive, send)
    visit = Visit(scope)

    async def send_with_fields(message: Message) -> None:
        if message["type"].endswith("http.response.start"):
            headers = list(message.get("headers", ()))
            own = [(bytes(name).decode("latin-1"), value) for name, value in headers]
            fields = visit.respond(message["status"], own)
            message = {**message, "headers": headers + _encoded(fields)}
        elif visit.status is None and message["type"] in _STATUSES:
            visit.respond(_STATUSES[message["type"]], ())
        await send(message)

    try:
        await _answer(visit, app, scope, receive, send_with_fields)
    finally:
        await visit.finish_async()


async def _answer(
    visit: Visit, app: Application, scope: Scope, receive: Receive, send: Send
) -> None:
    try:
        await app(scope, receive, send)
    except Rejection as rejection:
        await _send(rejection, scope, send)
    except RefusedError as error:
        if visit.status is not None:
            raise
        own = await settled(visit.refuse(error))
        if own is None or scope["type"] == "websocket":
            return await _send(TOO_MANY_REQUESTS, scope, send)
        await as_refusal(own)(scope, receive, send)


def cached_place(places: dict[object, str], scope: Scope) -> str:
    """Routes last as long as their application, but have no hash."""
    identity = id(scope.get("app")), id(target_of(scope))
    return places.get(identity) or places.setdefault(identity, place_in_starlette(scope))


def _encoded(headers: Iterable[tuple[str, str]]) -> list[tuple[bytes, bytes]]:
    return [(name.lower().encode(), value.encode()) for name, value in headers]


async def _send(response: Rejection, scope: Scope, send: Send) -> None:
    if scope["type"] == "websocket":
        return await send({"type": "websocket.close"})  # The server answers the handshake with 403.
    headers = _encoded(response.headers.items())
    await send({"type": "http.response.start", "status": response.status.value, "headers": headers})
    await send({"type": "http.response.body", "body": response.body})
