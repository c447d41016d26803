"""Middleware for every WSGI application. ration.flask and ration.django limit single routes."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from ._gate import Middleware, Rejection, as_refusal, not_awaitable, too_many_requests
from ._hold import RefusedError
from ._visit import Arrival, Visit

__all__ = ["RateLimitMiddleware"]

Environ = dict[str, Any]
StartResponse = Callable[..., Any]
Application = Callable[[Environ, StartResponse], Iterable[bytes]]


class RateLimitMiddleware(Middleware[Application]):
    """Answers 429 in the application's place. The Result is in environ["ration.result"].

    Its functions are given the environ, and `on_refused` may return a WSGI application.
    """

    def __call__(self, environ: Environ, start_response: StartResponse) -> Iterable[bytes]:
        if (joined := Visit.open_in(environ)) is not None:
            return self._serve(joined, environ, start_response)
        visit = Visit(environ)

        def start_with_fields(status: str, headers: list[tuple[str, str]], *more: Any) -> Any:
            fields = visit.respond(int(status[:3]), (name for name, _ in headers))
            return start_response(status, [*headers, *fields], *more)

        try:
            body = self._serve(visit, environ, start_with_fields)
        except BaseException:
            visit.status = 500
            visit.finish()
            raise
        return _Body(body, visit) if visit.needs_finish or visit.status is None else body

    def _serve(self, visit: Visit, environ: Environ, start: StartResponse) -> Iterable[bytes]:
        try:
            self._admit(visit, environ, environ)
            return self.app(environ, start)
        except Rejection as rejection:
            return _send(rejection, environ, start)
        except RefusedError as error:
            if visit.status is not None:
                raise
            own: Application | None = not_awaitable(visit.refuse(error), "on_refused")
            if own is None:
                return _send(too_many_requests(), environ, start)
            return as_refusal(own)(environ, start)

    def _arrival(self, request: Mapping[str, Any]) -> Arrival:
        return arrival_of(request)


class _Body:
    """Keeps a request's leases until the server has sent the whole body."""

    def __init__(self, body: Iterable[bytes], visit: Visit) -> None:
        self._body = body
        self._visit = visit

    def __iter__(self) -> Iterator[bytes]:
        return iter(self._body)

    def close(self) -> None:
        try:
            if hasattr(self._body, "close"):
                self._body.close()
        finally:
            self._visit.finish()


def arrival_of(environ: Mapping[str, Any]) -> Arrival:
    return Arrival(
        environ["REQUEST_METHOD"],
        _raw(environ.get("SCRIPT_NAME", "")),
        _raw(environ.get("PATH_INFO", "")),
        _raw(environ.get("QUERY_STRING", "")),
        environ.get("REMOTE_ADDR", ""),
        [(field, _raw(value)) for name, value in environ.items() if (field := _field_of(name))],
    )


@functools.lru_cache(maxsize=1024)
def _field_of(variable: str) -> bytes | None:
    if not variable.startswith(("HTTP_", "CONTENT_")):
        return None
    return _raw(variable.removeprefix("HTTP_").replace("_", "-").lower())


def _raw(text: object) -> bytes:
    """WSGI gives the request's bytes as Latin-1 text."""
    return str(text).encode("latin-1", "backslashreplace")


def _send(response: Rejection, environ: Environ, start_response: StartResponse) -> list[bytes]:
    start_response(f"{response.status.value} {response.status.phrase}", [*response.headers.items()])
    return [] if environ["REQUEST_METHOD"] == "HEAD" else [response.body]
