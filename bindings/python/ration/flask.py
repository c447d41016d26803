"""Limits for Flask's routes, as decorators.

    @app.get("/search")
    @limit("5/min", key=lambda request: session.get("user_id"))
"""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, cast

from flask import Blueprint, Flask, Request, abort, after_this_request, current_app, g, request
from werkzeug.exceptions import TooManyRequests
from werkzeug.wrappers import Response

from ._gate import Gate, Rejection, as_refusal, not_awaitable
from ._hold import RefusedError
from ._places import application_of
from ._visit import Visit

__all__ = ["handle_refusal", "limit"]

F = TypeVar("F", bound=Callable[..., Any])


class limit(Gate[Request]):
    """Decorates a view, below its route. The request's Hold is `g.ration`."""

    _whole: str | None = None

    def __call__(self, view: F) -> F:
        @functools.wraps(view)
        def limited(*arguments: Any, **keywords: Any) -> Any:
            self._check()
            with _answering():
                return current_app.ensure_sync(view)(*arguments, **keywords)

        return cast(F, limited)

    def init_app(self, app: Flask | Blueprint) -> None:
        """Makes it one limit for all the routes of an application or a blueprint."""
        self._whole = app.name if isinstance(app, Blueprint) else ""
        app.before_request(self._check)
        app.register_error_handler(RefusedError, handle_refusal)

    def _check(self) -> None:
        with _answering():
            g.ration = self._admit(_visit(), request.environ, request)

    def _place(self, request: Request) -> str:
        """A view with several routes has one limit."""
        route = self._whole
        if route is None:
            rule = min(current_app.url_map.iter_rules(request.endpoint), key=str)
            route = f"{','.join(sorted(rule.methods or ()))} {rule}"
        return f"{application_of(current_app.import_name)} {route}"


def handle_refusal(error: RefusedError) -> Any:
    """For app.register_error_handler(RefusedError, handle_refusal): any view's refusal is a 429."""
    own = _own_refusal(error)
    return current_app.handle_http_exception(TooManyRequests()) if own is None else own


def _own_refusal(error: RefusedError) -> Response | None:
    own = not_awaitable(_visit().refuse(error), "on_refused")
    return None if own is None else as_refusal(current_app.make_response(own))


@contextlib.contextmanager
def _answering() -> Iterator[None]:
    """By an exception still, so that the decorators further out know that the view has failed."""
    try:
        yield
    except Rejection as rejection:
        abort(Response(rejection.body, rejection.status, rejection.headers))
    except RefusedError as error:
        abort(_own_refusal(error) or 429)


def _visit() -> Visit:
    visit = Visit.open_in(request.environ)
    if visit is None:
        visit = Visit(request.environ)
        after_this_request(functools.partial(_respond, visit))
        if _end_unanswered not in current_app.teardown_request_funcs[None]:
            current_app.teardown_request_funcs[None].append(_end_unanswered)
    return visit


def _respond(visit: Visit, response: Response) -> Response:
    response.headers.extend(visit.respond(response.status_code, response.headers.items()))
    if visit.needs_finish and response.is_streamed and response.status_code < 400:
        response.direct_passthrough = False  # or a file's response would never be closed
        response.call_on_close(visit.finish)
    else:
        visit.finish()
    return response


def _end_unanswered(error: BaseException | None) -> None:
    if (visit := Visit.open_in(request.environ)) is not None:
        visit.finish()
