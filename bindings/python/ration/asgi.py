"""Middleware for FastAPI, Starlette, Django and every other ASGI application on asyncio."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterable, MutableMapping
from typing import Any

from ._core import StoreError
from ._gate import Gate, Response
from ._hold import RefusedError

__all__ = ["RateLimitMiddleware"]

Scope = MutableMapping[str, Any]
Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
Application = Callable[[Scope, Receive, Send], Awaitable[None]]


class RateLimitMiddleware(Gate[Application]):
    """Answers 429 in the application's place. The Result is in scope["ration.result"]."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] not in ("http", "websocket"):
            return await self.app(scope, receive, send)
        hold = self._hold(
            scope.get("method", "GET"),
            scope["path"].encode(errors="replace"),
            scope.get("query_string", b""),
            (scope.get("client") or [""])[0] or "",
            list(scope["headers"]),
        )
        try:
            scope["ration.result"] = (await hold.__aenter__()).result
        except StoreError as error:
            return await _send(self._failure(error), scope, send)
        except RefusedError as error:
            return await _send(self._refusal(error), scope, send)
        self._report(hold.result.error)
        status = 500

        async def send_with_fields(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                headers = [*message.get("headers", ()), *_encoded(hold._group.headers().items())]
                message = {**message, "headers": headers}
            await send(message)

        try:
            await self.app(scope, receive, send_with_fields)
        finally:
            await hold._finish_async(status)


def _encoded(headers: Iterable[tuple[str, str]]) -> list[tuple[bytes, bytes]]:
    return [(name.lower().encode(), value.encode()) for name, value in headers]


async def _send(response: Response, scope: Scope, send: Send) -> None:
    if scope["type"] == "websocket":
        return await send({"type": "websocket.close"})  # The server answers the handshake with 403.
    headers = _encoded(response.headers)
    await send({"type": "http.response.start", "status": response.status.value, "headers": headers})
    await send({"type": "http.response.body", "body": response.body})
