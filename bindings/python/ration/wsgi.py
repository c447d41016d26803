"""Middleware for Flask, Django and every other WSGI application."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from typing import Any

from ._core import StoreError
from ._gate import Gate, Response
from ._hold import RefusedError

__all__ = ["RateLimitMiddleware"]

Environ = dict[str, Any]
StartResponse = Callable[..., Any]
Application = Callable[[Environ, StartResponse], Iterable[bytes]]


class RateLimitMiddleware(Gate[Application]):
    """Answers 429 in the application's place. The Result is in environ["ration.result"]."""

    def __call__(self, environ: Environ, start_response: StartResponse) -> Iterable[bytes]:
        hold = self._hold(
            environ["REQUEST_METHOD"],
            _raw(environ.get("SCRIPT_NAME", "") + environ.get("PATH_INFO", "")),
            _raw(environ.get("QUERY_STRING", "")),
            environ.get("REMOTE_ADDR", ""),
            [
                (_raw(name[len("HTTP_"):].replace("_", "-")), _raw(value))
                for name, value in environ.items()
                if name.startswith("HTTP_")
            ],
        )
        try:
            environ["ration.result"] = hold.__enter__().result
        except StoreError as error:
            return _send(self._failure(error), environ, start_response)
        except RefusedError as error:
            return _send(self._refusal(error), environ, start_response)
        self._report(hold.result.error)
        statuses = [500]

        def start_with_fields(status: str, headers: list[tuple[str, str]], *more: Any) -> Any:
            statuses.append(int(status[:3]))
            return start_response(status, [*headers, *hold._group.headers().items()], *more)

        if not hold._needs_finish:
            return self.app(environ, start_with_fields)
        with ExitStack() as cleanup:
            cleanup.callback(lambda: hold._finish(statuses[-1]))
            body = _LeasedBody(self.app(environ, start_with_fields), cleanup.pop_all())
        return body


class _LeasedBody:
    """Keeps a request's leases until the server has sent the whole body."""

    def __init__(self, body: Iterable[bytes], cleanup: ExitStack) -> None:
        self._body = body
        if hasattr(body, "close"):
            cleanup.callback(body.close)
        self.close = cleanup.close

    def __iter__(self) -> Iterator[bytes]:
        return iter(self._body)


def _raw(text: str) -> bytes:
    """WSGI gives the request's bytes as Latin-1 text."""
    return text.encode("latin-1", "backslashreplace")


def _send(response: Response, environ: Environ, start_response: StartResponse) -> list[bytes]:
    start_response(f"{response.status.value} {response.status.phrase}", response.headers)
    return [] if environ["REQUEST_METHOD"] == "HEAD" else [response.body]
