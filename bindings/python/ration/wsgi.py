"""Middleware for every WSGI application. ration.flask and ration.django limit single routes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ._gate import TOO_MANY_REQUESTS, Middleware, Rejection, as_refusal, not_awaitable
from ._hold import RefusedError
from ._visit import Visit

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
            fields = visit.respond(int(status[:3]), headers)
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
                return _send(TOO_MANY_REQUESTS, environ, start)
            return as_refusal(own)(environ, start)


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


def _send(response: Rejection, environ: Environ, start_response: StartResponse) -> list[bytes]:
    start_response(f"{response.status.value} {response.status.phrase}", [*response.headers.items()])
    return [] if environ["REQUEST_METHOD"] == "HEAD" else [response.body]
