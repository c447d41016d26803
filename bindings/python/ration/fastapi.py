"""Limits for FastAPI's routes, as dependencies.

    @app.get("/search", dependencies=[Depends(limit("5/min", key=Depends(user_id)))])

A dependency never sees the response, nor when a stream ends. So importing this module wraps the
layer of Starlette that turns exceptions into responses, which lies inside all middleware.
"""

from __future__ import annotations

import functools
from inspect import Parameter, Signature
from typing import Any

from fastapi import HTTPException, params
from starlette.middleware.exceptions import ExceptionMiddleware
from starlette.requests import HTTPConnection

from ._gate import Gate
from ._hold import Hold, RefusedError
from ._visit import Visit
from .asgi import Receive, Scope, Send, cached_place, serve

__all__ = ["limit"]


class limit(Gate[Any]):
    """For Depends(). Its value is the request's Hold, which lasts until the response has ended.

    `key`, `tier`, `cost` and `skip` may each be a Depends() too.
    """

    def _prepare(self) -> None:
        self.__signature__ = Signature([
            Parameter("connection", Parameter.KEYWORD_ONLY, annotation=HTTPConnection),
            *(Parameter(name, Parameter.KEYWORD_ONLY, default=term)
              for name, term in self._terms.items() if isinstance(term, params.Depends)),
        ])

    async def __call__(self, *, connection: HTTPConnection, **known: Any) -> Hold:
        scope = connection.scope
        visit = Visit.open_in(scope)
        if visit is None:
            raise RuntimeError("limit() is for the routes of a FastAPI application")
        try:
            return await self._admit_async(visit, scope, connection, **known)
        except RefusedError as error:
            if self._on_refused is not None or scope["type"] == "websocket":
                raise
            raise HTTPException(429, "Too many requests", error.headers) from None

    def _place(self, request: HTTPConnection) -> str:
        return cached_place(self._places, request.scope)


def _see_responses() -> None:
    handle = ExceptionMiddleware.__call__

    @functools.wraps(handle)
    async def within_a_visit(self: Any, scope: Scope, receive: Receive, send: Send) -> None:
        await serve(functools.partial(handle, self), scope, receive, send)

    setattr(ExceptionMiddleware, "__call__", within_a_visit)


_see_responses()
